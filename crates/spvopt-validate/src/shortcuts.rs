//! Quick tests that accept the commonest instructions, so that the rules need only see the rest.
//!
//! A shortcut never refuses: whatever it is unsure of goes to the rules, which alone say what is wrong. A debug build
//! also runs them on everything that is accepted here, and tests compare whole verdicts with those under
//! `Options::skips_shortcuts`. Decorations are left to the caller.

use crate::context::Context;
use crate::holdings::Holdings;
use crate::instructions::composites::is_homogeneous;
use crate::instructions::{FIRST_EXTENSION, debug};
use crate::pattern::*;
use crate::shape::{Shape, Ty};
use crate::stages::{MESH_EXT, NOWHERE, Stages};
use crate::variable_uses::VariableUses;
use spvopt_format::{
    AddressingModel, Capability, Class, DebugOp, ExtSet, FunctionControl, Glsl, MemoryAccess, Op, StorageClass,
};
use spvopt_ir::analysis::Dominators;
use spvopt_ir::{Block, Function, Inst, Query, Value};

/// How many instructions that passed the rules are remembered, as a power of two.
const REMEMBERED_BITS: u32 = 7;

/// What a user needs to know of a value that the walk has passed.
#[derive(Clone, Copy)]
struct Operand<'a> {
    /// Its type, if that is [plain](Shape::is_plain) and any instruction may take the value.
    shape: Option<&'a Shape>,
    block: Option<Block>,
    op: Op,
    is_global_variable: bool,
    is_negative: bool,
}

impl Operand<'_> {
    const UNSEEN: Self = Self { shape: None, block: None, op: Op::Nop, is_global_variable: false, is_negative: false };
}

pub struct Shortcuts<'a> {
    cx: &'a Context<'a>,
    /// The globals, and then the values of the current function.
    operands: Vec<Operand<'a>>,
    global_count: usize,
    /// The current function's tree, unless it has only one block.
    dominators: Option<&'a Dominators>,
    stages: Stages,
    /// The block of the current instruction.
    block: Option<Block>,
    /// The opcodes, types and literals of some instructions that have gone to the rules.
    remembered: [u128; 1 << REMEMBERED_BITS],
    /// For each core storage class, whether a pointer type into it has gone to the rules.
    pointer_classes: [bool; StorageClass::StorageBuffer.0 as usize + 1],
    pub variables: VariableUses,
}

impl<'a> Shortcuts<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        let global_count = cx.globals.value_count();
        let most_locals = cx.module.functions().iter().map(Function::value_count).max().unwrap_or(0);
        let mut operands = Vec::with_capacity(global_count + most_locals);
        operands.resize(global_count, Operand::UNSEEN);
        Self {
            cx,
            operands,
            global_count,
            dominators: None,
            stages: NOWHERE,
            block: None,
            remembered: [0; 1 << REMEMBERED_BITS],
            pointer_classes: Default::default(),
            variables: VariableUses::new(global_count),
        }
    }

    /// Begins a function's body.
    pub fn enter(&mut self, function: &Function, dominators: Option<&'a Dominators>, stages: Stages) {
        self.operands.truncate(self.global_count);
        self.operands.resize(self.global_count + function.value_count(), Operand::UNSEEN);
        (self.dominators, self.stages, self.block) = (dominators, stages, None);
    }

    /// Whether a global instruction is surely valid. If not, it must go to the rules.
    #[inline(always)]
    pub fn accepts_global(&mut self, inst: Inst<'_>) -> bool {
        let (cx, op, result) = (self.cx, inst.op(), self.cx.ty(inst.ty()));
        let is_global_variable = matches!(op, Op::Variable | Op::UntypedVariableKHR);
        let shape = (result.is_plain & (op != Op::Function)).then_some(result.shape);
        self.operands[inst.value().index()] =
            Operand { shape, block: None, op, is_global_variable, is_negative: cx.def(inst).is_negative() };
        let is_earlier_type = |&ty: &Value| ty < inst.value() && cx.ty(ty).is_plain;
        match (op, inst.args(), inst.literals()) {
            (Op::Constant | Op::SpecConstant, _, [_]) => result.is(NUMBER.width(32)),
            (Op::Constant, _, [_, _]) => result.is(NUMBER.width(64)),
            (Op::SpecConstantOp, args, _) => {
                !args.iter().any(|arg| self.operands[arg.index()].is_global_variable)
                    && self.repeats(inst, false, args, result) == Some(true)
            }
            (Op::ConstantComposite, parts, _) => {
                let part_type = result.part().value;
                let is_part = |part: &Value| {
                    let part = self.operands[part.index()];
                    part.shape.is_some_and(|shape| shape.value == part_type)
                        && matches!(part.op, Op::Constant | Op::ConstantComposite)
                };
                result.is_plain
                    && matches!(result.op, Op::TypeVector | Op::TypeArray)
                    && result.count() == Some(parts.len() as u32)
                    && parts.iter().all(is_part)
            }
            (Op::TypePointer, [pointee], &[storage]) if is_earlier_type(pointee) => {
                self.pointer_classes.get_mut(storage as usize).is_some_and(|is_met| std::mem::replace(is_met, true))
            }
            (Op::TypeFunction, [returned, parameters @ ..], _) => {
                (is_earlier_type(returned) || *returned < inst.value() && cx.ty(*returned).is(VOID))
                    && parameters.iter().all(is_earlier_type)
                    && parameters.len() <= cx.options.limits.function_arguments as usize
            }
            (Op::Function, &[function_type], &[control]) => {
                let hints = FunctionControl::Inline
                    | FunctionControl::DontInline
                    | FunctionControl::Pure
                    | FunctionControl::Const;
                result.exists() && cx.ty(function_type).exists() && hints.contains(FunctionControl(control))
            }
            (Op::ExtInst, &[import, ref operands @ ..], &[number]) => {
                cx.globals.ext_set(import) == Some(ExtSet::ShaderDebugInfo)
                    && !debug::is_local(DebugOp(number))
                    && self.describes(DebugOp(number), operands, result)
            }
            (Op::String | Op::SourceExtension, ..) => true,
            (Op::ModuleProcessed, ..) => cx.is_at_least(1),
            _ => false,
        }
    }

    /// Whether an instruction of the current function is surely valid. If not, it must go to the rules.
    #[inline(always)]
    pub fn accepts_local(&mut self, inst: Inst<'_>, function: &Function) -> bool {
        let (op, result) = (inst.op(), self.cx.ty(inst.ty()));
        self.block = inst.block();
        let is_accepted = self.judge(inst, result, function) == Some(true);
        let shape = (result.is_plain & (op != Op::SampledImage)).then_some(result.shape);
        self.operands[self.global_count + inst.value().index()] =
            Operand { shape, block: self.block, op, is_global_variable: false, is_negative: false };
        is_accepted
    }

    /// Each arm looks its operands up from left to right, since that notes the variables among them.
    #[inline(always)]
    fn judge(&mut self, inst: Inst<'_>, result: Ty<'a>, function: &Function) -> Option<bool> {
        use StorageClass as S;
        let (cx, op, args) = (self.cx, inst.op(), inst.args());
        let returned = || cx.ty(cx.globals.type_of(function.value()));
        Some(match (op, args) {
            (Op::Load, &[pointer]) => {
                let pointer = self.accessed(pointer, inst)?;
                let is_hidden = self.stages.meets(MESH_EXT) && pointer.storage() == S::Output;
                pointer.part() == result && result.is_plain && !is_hidden
            }
            (Op::Store, &[pointer, object]) => {
                let (pointer, object) = (self.accessed(pointer, inst)?, self.type_of(object)?);
                let is_writable = matches!(
                    pointer.storage(),
                    S::Function | S::Private | S::Workgroup | S::CrossWorkgroup | S::StorageBuffer | S::Output
                );
                is_writable && pointer.part() == object && object.is(SCALARS.or(STRUCT).or(POINTER))
            }
            (Op::Variable, []) => {
                let ty = result.pointee()?;
                let may_hold = |ty: Ty<'_>| !ty.has(Holdings::POINTER) || !cx.is_logical(S::Function);
                inst.literals() == [S::Function.0] && result.storage() == S::Function && ty.is_plain && may_hold(ty)
            }
            (Op::FunctionParameter, _) => result.exists(),
            (Op::AccessChain | Op::InBoundsAccessChain, &[base, ref indices @ ..]) => {
                let base = self.type_of(base)?;
                self.leads_to(base, indices, result)?
            }
            (Op::InBoundsPtrAccessChain, &[base, element, ref indices @ ..]) => {
                let is_physical = cx.addressing != AddressingModel::Logical && cx.has(Capability::Addresses);
                let (base, element) = (self.type_of(base)?, self.type_of(element)?);
                is_physical
                    && !cx.is_shader
                    && !cx.is_vulkan
                    && element.is(INT)
                    && self.leads_to(base, indices, result)?
            }
            (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv, &[left, right]) => {
                self.type_of(left)? == result && self.type_of(right)? == result && result.is(FLOATS.ieee())
            }
            (Op::IAdd | Op::ISub | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr, &[left, right])
                if self.type_of(left)? == result && self.type_of(right)? == result =>
            {
                result.is(INTS)
            }
            (Op::CompositeExtract, &[composite]) if self.type_of(composite)?.op == Op::TypeVector => {
                let vector = self.type_of(composite)?;
                matches!(*inst.literals(), [lane] if lane < vector.lanes)
                    && vector.part() == result
                    && result.is(SCALAR)
            }
            (Op::Branch, _) => true,
            (Op::BranchConditional, &[condition]) => {
                let targets = function.successors(self.block?);
                self.type_of(condition)?.is(BOOL) && inst.literals().is_empty() && targets.first() != targets.last()
            }
            (Op::Return, _) => returned().is(VOID),
            (Op::ReturnValue, &[value]) => self.type_of(value)? == returned() && !returned().is_pointer(),
            (Op::FunctionCall, &[callee, ref arguments @ ..]) => self.matches_callee(callee, arguments, result)?,
            (Op::ExtInst, &[import, ref operands @ ..]) => {
                let (set, &number) = (cx.globals.ext_set(import)?, inst.literals().first()?);
                match set {
                    ExtSet::Glsl
                        if (Glsl::InterpolateAtCentroid..=Glsl::InterpolateAtOffset).contains(&Glsl(number)) =>
                    {
                        false
                    }
                    ExtSet::Glsl | ExtSet::OpenCl => self.repeats(inst, set == ExtSet::OpenCl, operands, result)?,
                    ExtSet::ShaderDebugInfo => {
                        debug::is_local(DebugOp(number)) && self.describes(DebugOp(number), operands, result)
                    }
                    _ => false,
                }
            }
            _ => is_judged_by_types(op) && self.repeats(inst, false, args, result)?,
        })
    }

    /// An operand whose definition dominates the current instruction.
    #[inline(always)]
    fn available(&self, value: Value) -> Option<Operand<'a>> {
        let operand = self.operands[value.index() + if value.is_local() { self.global_count } else { 0 }];
        let source = operand.block.or(self.block);
        (source == self.block || self.dominators?.dominates(source?, self.block?)).then_some(operand)
    }

    /// The same, for an instruction that uses the value and does not just describe it.
    #[inline(always)]
    fn operand(&mut self, value: Value) -> Option<Operand<'a>> {
        let operand = self.available(value)?;
        if operand.is_global_variable {
            self.variables.note(value);
        }
        Some(operand)
    }

    #[inline(always)]
    fn type_of(&mut self, value: Value) -> Option<Ty<'a>> {
        Some(Ty { cx: self.cx, shape: self.operand(value)?.shape? })
    }

    /// The type of a pointer that a load or a store may go through, given its memory operands.
    #[inline(always)]
    fn accessed(&mut self, pointer: Value, access: Inst<'_>) -> Option<Ty<'a>> {
        let pointer = self.operand(pointer)?;
        let ty = Ty { cx: self.cx, shape: pointer.shape? };
        let is_pointer = matches!(pointer.op, Op::Variable | Op::AccessChain | Op::FunctionParameter)
            || self.cx.addressing != AddressingModel::Logical;
        let is_simple = match *access.literals() {
            [] => true,
            [mask, alignment] => MemoryAccess(mask) == MemoryAccess::Aligned && alignment.is_power_of_two(),
            _ => false,
        };
        let is_typed = ty.op == Op::TypePointer && ty.storage() != StorageClass::PhysicalStorageBuffer;
        (is_pointer && is_simple && is_typed).then_some(ty)
    }

    /// Whether indices lead from one pointer type to another.
    #[inline]
    fn leads_to(&mut self, base: Ty<'a>, indices: &[Value], result: Ty<'a>) -> Option<bool> {
        let (cx, mut ty) = (self.cx, base.pointee()?);
        for &index in indices {
            let shape = self.operand(index).filter(|index| !index.is_negative)?.shape?;
            Ty { cx, shape }.is(INT).then_some(())?;
            ty = if ty.op == Op::TypeStruct {
                let number = cx.globals.scalar(index.is_global().then_some(index)?)?;
                cx.ty(*ty.members().get(usize::try_from(number).ok()?)?)
            } else {
                is_homogeneous(ty).then(|| ty.part())?
            };
        }
        let is_short = indices.len() <= cx.options.limits.access_chain_indices as usize;
        Some(is_short && base.storage() == result.storage() && ty == result.pointee()?)
    }

    fn matches_callee(&mut self, callee: Value, arguments: &[Value], result: Ty<'a>) -> Option<bool> {
        let cx = self.cx;
        let callee = cx.globals.inst(callee.is_global().then_some(callee)?);
        let (Op::Function, &[function_type]) = (callee.op(), callee.args()) else { return None };
        let function_type = cx.globals.inst(function_type);
        let (Op::TypeFunction, &[returned, ref parameters @ ..]) = (function_type.op(), function_type.args()) else {
            return None;
        };
        for (&argument, &parameter) in arguments.iter().zip(parameters) {
            let (argument, ty) = (self.operand(argument)?, cx.ty(parameter));
            let may_pass = !ty.is_pointer()
                || cx.addressing != AddressingModel::Logical
                || ty.storage() == StorageClass::Function
                    && matches!(argument.op, Op::Variable | Op::FunctionParameter);
            if argument.shape?.value != Some(parameter) || !may_pass {
                return None;
            }
        }
        Some(result.value == Some(returned) && !result.is_pointer() && arguments.len() == parameters.len())
    }

    /// Whether a debug instruction has the operands that it should.
    fn describes(&self, op: DebugOp, operands: &[Value], result: Ty<'a>) -> bool {
        let fits = |(kind, &value): (debug::Kind, &Value)| {
            self.available(value).is_some_and(|operand| {
                let ty = operand.shape.map_or(self.cx.ty(None), |shape| Ty { cx: self.cx, shape });
                kind.accepts(value, operand.op, ty)
            })
        };
        result.is(VOID) && debug::kinds(ExtSet::ShaderDebugInfo, op).zip(operands).all(fits)
    }

    /// Whether an instruction with the same opcode, set, types and literals has passed the rules. If none has, this one
    /// is remembered at once, because the walk ends if it fails them.
    #[inline]
    fn repeats(&mut self, inst: Inst<'_>, is_opencl: bool, args: &[Value], result: Ty<'a>) -> Option<bool> {
        /// A key has eight fields of 16 bits, of which a heading and the result type take two.
        const MOST_OPERANDS: usize = 6;

        if args.len() + inst.literals().len() > MOST_OPERANDS || !result.is_plain {
            return None;
        }
        let heading =
            u16::from_le_bytes([u8::try_from(inst.op().0).ok()?, (args.len() as u8) << 1 | u8::from(is_opencl)]);
        let (mut key, mut all_fields) = (u128::from(heading), 0);
        let mut push = |field: u32| (key, all_fields) = (key << u16::BITS | u128::from(field), all_fields | field);
        push(result.value?.index() as u32);
        for &arg in args {
            push(self.type_of(arg)?.value?.index() as u32);
        }
        // This keeps a shuffle's undefined lane small.
        inst.literals().iter().for_each(|literal| push(literal.wrapping_add(1)));
        u16::try_from(all_fields).ok()?;
        let hash = (key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Some(std::mem::replace(&mut self.remembered[(hash >> (u64::BITS - REMEMBERED_BITS)) as usize], key) == key)
    }
}

/// Whether the rules of an opcode ask about nothing but its literals, its type and the types of its operands.
#[inline]
fn is_judged_by_types(op: Op) -> bool {
    op < FIRST_EXTENSION
        && matches!(
            op.class(),
            Class::Arithmetic | Class::Bit | Class::Conversion | Class::RelationalAndLogical | Class::Composite
        )
}
