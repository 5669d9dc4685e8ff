//! Simplifying one instruction from its operands' definitions.
//!
//! An instruction whose operands are constants is [evaluated](evaluate). Any other goes to the rules for its opcode,
//! which are grouped in a file for each topic. Rules only go downhill: none adds an instruction, and each makes the
//! instruction simpler, more canonical or dependent on earlier values, so rewriting ends. They know nothing of uses.
//! A rule on floats names the [`Licence`] that it needs.

mod aggregate;
pub mod evaluate;
mod policy;
mod site;
mod vector;

pub use policy::{FloatPolicy, Licence};

use evaluate::Operation;
use policy::Modes;
use site::{Outcome, Site};
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::{Body, Contents, Editor, Query, Value};

/// What folding made of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    Unchanged,
    /// It was rewritten in place, perhaps with new instructions before it. They and it may fold further.
    Rewritten,
    /// It equals this value, which may be a new instruction before it. The caller replaces it.
    Equals(Value),
}

/// The most parts of a constant that an insertion copies, so that filling a large array stays linear.
const MAX_COPIED_PARTS: u32 = 16;

/// Folds the instructions of one function. One is made for each sweep.
#[derive(Debug)]
pub struct Folder {
    modes: Modes,
}

impl Folder {
    pub fn new(policy: &FloatPolicy, body: Body<'_>) -> Self {
        Self { modes: policy.modes_of(body.value()) }
    }

    /// Simplifies an instruction that is neither a phi nor a terminator, and whose operands are resolved.
    #[inline]
    pub fn fold(&mut self, editor: &mut Editor<'_>, value: Value) -> Folded {
        let inst = editor.inst(value);
        match (inst.op(), inst.ty(), inst.args()) {
            (Op::Load, ..) | (_, None, _) => Folded::Unchanged,
            (Op::CopyObject, _, &[source]) => Folded::Equals(source),
            (Op::Undef, Some(ty), _) => Folded::Equals(editor.globals.undef(ty)),
            (op, Some(ty), _) => self.apply_rules(editor, value, op, ty).unwrap_or(Folded::Unchanged),
        }
    }

    fn apply_rules(&self, editor: &mut Editor<'_>, value: Value, op: Op, ty: Value) -> Outcome {
        let args = editor.inst(value).args();
        if args.iter().all(|arg| arg.is_global()) && args.last().is_some_and(|&arg| evaluate::is_known(editor, arg)) {
            let args = SmallVec::<[Value; 8]>::from_slice(args);
            if let Some(constant) = self.evaluate(editor, value, &args) {
                return Some(Folded::Equals(constant));
            }
        }
        let (contents, marks) = (editor.contents(ty), editor.marks(value));
        let is_exotic = contents.contains(Contents::ENCODED_FLOAT) || editor.is_storage_only(ty);
        if is_exotic || !marks.is_empty() && site::is_altered(editor, value) {
            return None;
        }
        let site = &mut Site { editor, modes: &self.modes, value, op, ty, marks };
        match op {
            Op::CompositeExtract => aggregate::extract(site),
            Op::CompositeInsert => aggregate::insert(site),
            Op::CompositeConstruct => aggregate::construct(site),
            Op::CopyLogical => aggregate::copy_logical(site),
            Op::VectorShuffle => vector::rebuild(site),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => vector::dynamic_index(site),
            _ => None,
        }
    }

    /// The constant that a local instruction gives when its id operands are the global values `args`.
    pub fn evaluate(&self, editor: &mut Editor<'_>, value: Value, args: &[Value]) -> Option<Value> {
        let inst = editor.inst(value);
        let (op, ty, literals) = (inst.op(), inst.ty()?, SmallVec::<[u32; 8]>::from_slice(inst.literals()));
        if op == Op::CompositeInsert {
            literals.iter().try_fold(ty, |whole, &index| {
                editor.part_count(whole).filter(|&count| count <= MAX_COPIED_PARTS).and(editor.part_type(whole, index))
            })?;
        }
        if site::is_altered(editor, value) {
            return None;
        }
        let licence = self.modes.licence(editor, value);
        evaluate::evaluate(editor.globals, Operation { op, ty, args, literals: &literals }, licence)
    }
}
