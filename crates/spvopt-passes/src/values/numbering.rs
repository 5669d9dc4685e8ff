//! Value numbering: finding an earlier instruction that computes the same.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use spvopt_ir::{Block, Body, Inst, Query, Value};

/// The instructions seen so far in a walk of the dominator tree.
pub struct Numbering {
    table: HashTable<(u32, Value)>,
}

impl Numbering {
    pub fn with_capacity(instructions: usize) -> Self {
        Self { table: HashTable::with_capacity(instructions) }
    }

    /// An equal instruction whose block `is_available`, or else none, and `value` takes its place: once the walk has
    /// left a subtree, nothing in it is of use again.
    #[inline]
    pub fn find_or_add(&mut self, body: Body<'_>, value: Value, is_available: impl Fn(Block) -> bool) -> Option<Value> {
        let inst = body.inst(value);
        let hash = hash(inst);
        let is_equal = |&(other_hash, other): &(u32, Value)| other_hash == hash && are_equal(inst, body.inst(other));
        match self.table.entry(widen(hash), is_equal, |entry| widen(entry.0)) {
            Entry::Occupied(mut found) => {
                let earlier = body.inst(found.get().1);
                if earlier.value() != value && earlier.block().is_some_and(is_available) {
                    return Some(earlier.value());
                }
                found.get_mut().1 = value;
            }
            Entry::Vacant(slot) => _ = slot.insert((hash, value)),
        }
        None
    }
}

#[inline]
fn hash(inst: Inst<'_>) -> u32 {
    let mix = |hash: u64, word: u64| (hash.rotate_left(26) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let word = |value: Value| (value.index() as u64) << 1 | u64::from(value.is_global());
    let start = mix(inst.op().0.into(), inst.ty().map_or(0, word) << 16);
    let with_args = inst.args().iter().fold(start, |hash, &arg| mix(hash, word(arg)));
    (inst.literals().iter().fold(with_args, |hash, &literal| mix(hash, literal.into())) >> 32) as u32
}

/// The table takes its buckets from the low bits and its tags from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

#[inline]
fn are_equal(a: Inst<'_>, b: Inst<'_>) -> bool {
    a.op() == b.op()
        && a.ty() == b.ty()
        && a.args() == b.args()
        && a.literals().iter().eq(b.literals())
        && a.notes().decorations == b.notes().decorations
}
