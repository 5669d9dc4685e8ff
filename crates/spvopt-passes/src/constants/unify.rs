//! Merging equal constants, and the types that this makes equal.
//!
//! Operations and composites of specialization constants are merged too. What an id, a built-in or a linkage name
//! identifies stays.

use crate::Options;
use hashbrown::{HashTable, hash_table::Entry};
use rustc_hash::FxHasher;
use spvopt_format::Op;
use spvopt_ir::{Globals, Inst, Marks, Module, Query, Section, Value};
use std::hash::{Hash, Hasher};

pub fn unify(module: &mut Module, _: &Options) {
    let globals = &mut module.globals;
    // A constant that a pass asked for may stand after its users, so those without operands go first.
    let merged_scalars = merge(globals, |inst| is_mergeable_constant(inst.op()) && inst.args().is_empty());
    let merged_others = merge(globals, |inst| is_mergeable_constant(inst.op()) && !inst.args().is_empty());
    if merged_scalars || merged_others {
        merge_unique_types(module);
    }
}

fn is_mergeable_constant(op: Op) -> bool {
    super::plan::is_derived(op)
        || matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull | Op::Undef)
        || matches!(op, Op::ConstantComposite | Op::ConstantCompositeReplicateEXT)
}

/// Merges the types that may not be declared twice, such as cooperative matrices whose sizes have become one constant.
/// Equal arrays and pointers may, and `OpCopyLogical` needs its two types to stay apart.
pub fn merge_unique_types(module: &mut Module) {
    let may_repeat = |op| matches!(op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer);
    let is_unique =
        |inst: Inst<'_>| inst.op().is_type() && !may_repeat(inst.op()) && inst.op() != Op::TypeForwardPointer;
    merge(&mut module.globals, |inst| !inst.args().is_empty() && is_unique(inst));
    module.resolve_aliases();
}

/// Replaces each chosen declaration with the first that equals it. Returns whether any was.
fn merge(globals: &mut Globals, is_chosen: impl Fn(Inst<'_>) -> bool) -> bool {
    let identifying = Marks::SPEC_ID | Marks::BUILT_IN | Marks::LINKAGE;
    let chosen = globals.section(Section::Declarations).filter(|&inst| is_chosen(inst)).map(Inst::value);
    let chosen: Vec<Value> = chosen.filter(|&value| !globals.marks(value).intersects(identifying)).collect();
    let (mut seen, mut has_merged) = (HashTable::with_capacity(chosen.len()), false);
    for value in chosen {
        match seen.entry(hash(globals, value), |&other| are_equal(globals, value, other), |&other| hash(globals, other))
        {
            Entry::Vacant(place) => _ = place.insert(value),
            Entry::Occupied(_) if globals.is_pinned(value) => {}
            Entry::Occupied(first) => {
                globals.replace(value, *first.get());
                has_merged = true;
            }
        }
    }
    has_merged
}

fn operands(globals: &Globals, value: Value) -> impl Iterator<Item = Value> {
    let inst = globals.inst(value);
    inst.ty().into_iter().chain(inst.args().iter().copied()).map(|operand| globals.resolve(operand))
}

fn hash(globals: &Globals, value: Value) -> u64 {
    let (inst, mut hasher) = (globals.inst(value), FxHasher::default());
    (inst.op(), inst.literals(), inst.notes().decorations).hash(&mut hasher);
    operands(globals, value).for_each(|operand| operand.hash(&mut hasher));
    hasher.finish()
}

fn are_equal(globals: &Globals, a: Value, b: Value) -> bool {
    let key = |inst| (Inst::op(inst), Inst::literals(inst), Inst::notes(inst).decorations);
    key(globals.inst(a)) == key(globals.inst(b)) && operands(globals, a).eq(operands(globals, b))
}
