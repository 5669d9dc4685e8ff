//! Merging equal constants, and the types that this makes equal.
//!
//! Operations and composites of specialization constants are merged too. So are two with one id and one default,
//! unless each has a name of its own to be set by. What a built-in or a linkage name identifies stays.

use crate::Options;
use hashbrown::{HashTable, hash_table::Entry};
use rustc_hash::FxHasher;
use spvopt_format::{Decoration, Op};
use spvopt_ir::{Annotations, Globals, Inst, Marks, Module, Query, Section, Value};
use std::hash::{Hash, Hasher};

pub fn unify(module: &mut Module, _: &Options) {
    let globals = &mut module.globals;
    let constants = globals
        .section(Section::Declarations)
        .filter(|inst| is_mergeable_constant(inst.op()) || is_specialized_by_id(globals, *inst));
    let (scalars, others): (Vec<Value>, Vec<Value>) =
        constants.map(Inst::value).partition(|&constant| globals.inst(constant).args().is_empty());
    // A constant that a pass asked for may stand after its users, so those without operands go first.
    let (merged_scalars, merged_others) = (merge(globals, &scalars), merge(globals, &others));
    if merged_scalars || merged_others {
        merge_unique_types(module);
    }
}

fn is_mergeable_constant(op: Op) -> bool {
    super::plan::is_derived(op)
        || matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull | Op::Undef)
        || matches!(op, Op::ConstantComposite | Op::ConstantCompositeReplicateEXT)
}

fn is_specialized_by_id(globals: &Globals, inst: Inst<'_>) -> bool {
    matches!(inst.op(), Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
        && globals.marks(inst.value()).contains(Marks::SPEC_ID)
}

/// Merges the types that may not be declared twice, such as cooperative matrices whose sizes have become one constant.
/// Equal arrays and pointers may, and `OpCopyLogical` needs its two types to stay apart.
pub fn merge_unique_types(module: &mut Module) {
    let may_repeat = |op| matches!(op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer);
    let is_unique =
        |inst: Inst<'_>| inst.op().is_type() && !may_repeat(inst.op()) && inst.op() != Op::TypeForwardPointer;
    let declarations = module.globals.section(Section::Declarations);
    let types: Vec<Value> = declarations
        .filter(|&inst| inst.ty().is_none() && !inst.args().is_empty() && is_unique(inst))
        .map(Inst::value)
        .collect();
    merge(&mut module.globals, &types);
    module.resolve_aliases();
}

/// Replaces each chosen declaration with the first that equals it. Returns whether any was.
fn merge(globals: &mut Globals, chosen: &[Value]) -> bool {
    let identifying = Marks::BUILT_IN | Marks::LINKAGE;
    let (mut seen, mut has_merged) = (HashTable::with_capacity(chosen.len()), false);
    for &value in chosen {
        if globals.marks(value).intersects(identifying) {
            continue;
        }
        match seen.entry(hash(globals, value), |&other| are_equal(globals, value, other), |&other| hash(globals, other))
        {
            Entry::Vacant(place) => _ = place.insert(value),
            Entry::Occupied(_) if globals.is_pinned(value) => {}
            Entry::Occupied(first) if !can_share_name(globals, *first.get(), value) => {}
            Entry::Occupied(first) => {
                if globals.marks(value).contains(Marks::SPEC_ID) && globals.name(value).is_some() {
                    globals.set_notes(*first.get(), globals.inst(value).notes());
                }
                globals.replace(value, *first.get());
                has_merged = true;
            }
        }
    }
    has_merged
}

fn can_share_name(globals: &Globals, a: Value, b: Value) -> bool {
    !globals.marks(a).contains(Marks::SPEC_ID) || globals.name(a).zip(globals.name(b)).is_none_or(|(a, b)| a == b)
}

fn operands(globals: &Globals, value: Value) -> impl Iterator<Item = Value> {
    let inst = globals.inst(value);
    inst.ty().into_iter().chain(inst.args().iter().copied()).map(|operand| globals.resolve(operand))
}

/// Equal for constants that are decorated alike. Each `SpecId` has a list of its own, so a lone one goes by its number.
fn decorations(globals: &Globals, inst: Inst<'_>) -> Result<u32, Annotations> {
    let list = inst.notes().decorations;
    let is_lone = globals.marks_in(list).contains(Marks::SPEC_ID) && globals.annotations(list).count() == 1;
    is_lone.then(|| globals.decoration_word(inst.value(), Decoration::SpecId)).flatten().ok_or(list)
}

fn hash(globals: &Globals, value: Value) -> u64 {
    let (inst, mut hasher) = (globals.inst(value), FxHasher::default());
    inst.op().hash(&mut hasher);
    decorations(globals, inst).hash(&mut hasher);
    inst.literals().iter().for_each(|&word| hasher.write_u32(word));
    operands(globals, value).for_each(|operand| operand.hash(&mut hasher));
    hasher.finish()
}

fn are_equal(globals: &Globals, a: Value, b: Value) -> bool {
    let key = |inst| (Inst::op(inst), Inst::literals(inst), decorations(globals, inst));
    key(globals.inst(a)) == key(globals.inst(b)) && operands(globals, a).eq(operands(globals, b))
}
