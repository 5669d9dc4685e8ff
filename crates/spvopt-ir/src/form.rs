//! Names for the operands of the instructions that passes look into.

use crate::{Inst, Value};
use spvopt_format::{ExecutionModel, FunctionControl, MemoryAccess, Op, StorageClass};

/// An instruction with its operands named. Arithmetic has no form: match its [`Inst::args`] as `&[left, right]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form<'a> {
    Variable {
        storage: StorageClass,
        initializer: Option<Value>,
    },
    Load {
        pointer: Value,
        access: MemoryAccess,
    },
    Store {
        pointer: Value,
        value: Value,
        access: MemoryAccess,
    },
    /// `access` is the target's mask, and also the source's unless that has one of its own.
    CopyMemory {
        target: Value,
        source: Value,
        access: MemoryAccess,
    },
    /// An access chain of any opcode. Its indices are its last operands.
    Chain {
        base: Value,
        indices: &'a [Value],
        kind: ChainKind,
    },
    /// `OpCopyObject`.
    Copy {
        source: Value,
    },
    Construct {
        parts: &'a [Value],
    },
    Extract {
        composite: Value,
        path: &'a [u32],
    },
    Insert {
        object: Value,
        composite: Value,
        path: &'a [u32],
    },
    Shuffle {
        first: Value,
        second: Value,
        lanes: &'a [u32],
    },
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    /// One input for each predecessor of the block.
    Phi {
        inputs: &'a [Value],
    },
    Function {
        control: FunctionControl,
        function_type: Value,
    },
    Call {
        callee: Value,
        arguments: &'a [Value],
    },
    /// The block's successors are the targets for true and for false.
    BranchConditional {
        condition: Value,
    },
    /// The block's successors are the default and then one for each case, which has one word or two.
    Switch {
        selector: Value,
        case_words: &'a [u32],
    },
    /// `OpReturn` or `OpReturnValue`.
    Return {
        value: Option<Value>,
    },
    SpecConstantOp {
        op: Op,
        operands: &'a [Value],
        literals: &'a [u32],
    },
    Other,
}

/// Where an access chain's indices start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChainKind {
    /// From what its base points to, so it names a part of that.
    Plain,
    /// From one of an array of such things.
    Ptr,
    /// From the same memory taken as another type, or from one of an array of that type.
    Untyped { base_type: Value },
    /// It has an offset in bytes instead.
    Raw,
}

impl<'a> Inst<'a> {
    #[inline(always)]
    pub fn form(self) -> Form<'a> {
        let access = || MemoryAccess(self.literals().first().copied().unwrap_or(0));
        match (self.op(), self.args()) {
            (Op::Load, &[pointer, ..]) => Form::Load { pointer, access: access() },
            (Op::Store, &[pointer, value, ..]) => Form::Store { pointer, value, access: access() },
            (Op::CopyMemory, &[target, source, ..]) => Form::CopyMemory { target, source, access: access() },
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..]) => {
                Form::Chain { base, indices, kind: ChainKind::Plain }
            }
            (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, _element, ref indices @ ..]) => {
                Form::Chain { base, indices, kind: ChainKind::Ptr }
            }
            (Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR, &[base_type, base, ref indices @ ..])
            | (
                Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR,
                &[base_type, base, _, ref indices @ ..],
            ) => Form::Chain { base, indices, kind: ChainKind::Untyped { base_type } },
            (Op::RawAccessChainNV, &[base, ..]) => Form::Chain { base, indices: &[], kind: ChainKind::Raw },
            (Op::CopyObject, &[source]) => Form::Copy { source },
            (Op::CompositeConstruct, parts) => Form::Construct { parts },
            (Op::CompositeExtract, &[composite]) => Form::Extract { composite, path: self.literals() },
            (Op::CompositeInsert, &[object, composite]) => Form::Insert { object, composite, path: self.literals() },
            (Op::VectorShuffle, &[first, second]) => Form::Shuffle { first, second, lanes: self.literals() },
            (Op::Select, &[condition, if_true, if_false]) => Form::Select { condition, if_true, if_false },
            (Op::Phi, inputs) => Form::Phi { inputs },
            (Op::FunctionCall, &[callee, ref arguments @ ..]) => Form::Call { callee, arguments },
            (Op::BranchConditional, &[condition]) => Form::BranchConditional { condition },
            (Op::Switch, &[selector]) => Form::Switch { selector, case_words: self.literals() },
            (Op::Return | Op::ReturnValue, value) => Form::Return { value: value.first().copied() },
            (op @ (Op::Variable | Op::Function | Op::SpecConstantOp), args) => match (op, args, self.literals()) {
                (Op::Variable, _, &[storage, ..]) => {
                    Form::Variable { storage: StorageClass(storage), initializer: args.first().copied() }
                }
                (Op::Function, &[function_type], &[control]) => {
                    Form::Function { control: FunctionControl(control), function_type }
                }
                (Op::SpecConstantOp, operands, &[op, ref literals @ ..]) => {
                    Form::SpecConstantOp { op: Op(op as u16), operands, literals }
                }
                _ => Form::Other,
            },
            _ => Form::Other,
        }
    }
}

/// An `OpEntryPoint` with its operands named.
#[derive(Clone, Copy, Debug)]
pub struct EntryPoint<'a> {
    pub value: Value,
    pub model: ExecutionModel,
    pub function: Value,
    /// A literal string.
    pub name: &'a [u32],
    pub interface: &'a [Value],
}

impl<'a> EntryPoint<'a> {
    pub fn of(inst: Inst<'a>) -> Option<Self> {
        match (inst.op(), inst.args(), inst.literals()) {
            (Op::EntryPoint, &[function, ref interface @ ..], &[model, ref name @ ..]) => {
                Some(Self { value: inst.value(), model: ExecutionModel(model), function, name, interface })
            }
            _ => None,
        }
    }
}
