//! Value numbering: finding an earlier instruction that computes the same.

use spvopt_ir::{Body, Inst, Query, Value};

/// The instructions seen so far in a walk of the dominator tree.
///
/// This is the optimizer's hottest table. With linear probing and no removal it takes half the time of a general one.
pub struct Numbering {
    /// A power of two of them, each with its instruction's hash. At most half are taken.
    slots: Vec<(u32, Option<Value>)>,
    taken: usize,
}

impl Numbering {
    pub fn with_capacity(instructions: usize) -> Self {
        Self { slots: vec![(0, None); (2 * instructions).next_power_of_two().max(16)], taken: 0 }
    }

    /// An equal instruction that `is_available`, or else none, and `inst` takes its place: once the walk has
    /// left a subtree, nothing in it is of use again.
    #[inline(always)]
    pub fn find_or_add(
        &mut self,
        body: Body<'_>,
        inst: Inst<'_>,
        is_available: impl FnOnce(Inst<'_>) -> bool,
    ) -> Option<Value> {
        let (hash, mask) = (hash(inst), self.slots.len() - 1);
        let mut index = hash as usize & mask;
        while let (other_hash, Some(other)) = self.slots[index] {
            if other_hash == hash
                && let earlier = body.inst(other)
                && are_equal(inst, earlier)
            {
                if earlier.value() != inst.value() && earlier.block().is_some() && is_available(earlier) {
                    return Some(earlier.value());
                }
                self.slots[index].1 = Some(inst.value());
                return None;
            }
            index = (index + 1) & mask;
        }
        self.slots[index] = (hash, Some(inst.value()));
        self.taken += 1;
        if 2 * self.taken > mask {
            self.grow();
        }
        None
    }

    #[cold]
    fn grow(&mut self) {
        let mask = 4 * self.slots.len() - 1;
        let old = std::mem::replace(&mut self.slots, vec![(0, None); mask + 1]);
        for entry in old.into_iter().filter(|entry| entry.1.is_some()) {
            let mut index = entry.0 as usize & mask;
            while self.slots[index].1.is_some() {
                index = (index + 1) & mask;
            }
            self.slots[index] = entry;
        }
    }
}

#[inline(always)]
fn hash(inst: Inst<'_>) -> u32 {
    let mix = |hash: u64, word: u32| (hash.rotate_left(26) ^ u64::from(word)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let start = u64::from(inst.op().0) << 20 ^ u64::from(inst.ty().map_or(0, Value::bits));
    // The usual one or two operands take no loop, whose end would be hard to predict.
    let (args, literals) = (inst.args(), inst.literals());
    let ends = [args.first(), args.last()].map(|arg| arg.map_or(0, |arg| arg.bits()));
    let mut hash = mix(mix(start ^ u64::from(literals.first().copied().unwrap_or(0)) << 40, ends[0]), ends[1]);
    if args.len() > 2 || literals.len() > 1 {
        hash = args.iter().fold(hash, |hash, &arg| mix(hash, arg.bits()));
        hash = literals.iter().fold(hash, |hash, &literal| mix(hash, literal));
    }
    (hash >> 32) as u32
}

#[inline]
fn are_equal(a: Inst<'_>, b: Inst<'_>) -> bool {
    a.op() == b.op()
        && a.ty() == b.ty()
        && a.args().iter().eq(b.args())
        && a.literals().iter().eq(b.literals())
        && a.notes().decorations == b.notes().decorations
}
