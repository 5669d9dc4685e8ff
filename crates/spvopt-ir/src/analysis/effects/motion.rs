//! May this instruction move there, or stand for that one?
//!
//! An instruction has [`Ties`] to its place: its effects, and what its memory, its operands and its decorations add.
//! Each kind of [`Move`] breaks some ties, and is allowed to an instruction that has none of those.

use super::{Effects, effects_of};
use crate::analysis::descriptors::{may_be_coherent, needs_uniform_index};
use crate::analysis::{RegionFacts, is_in_bounds, may_be_poison, pointer_operands, root_of};
use crate::{Body, ChainKind, Contents, Form, Inst, Marks, Query, Type, Value};
use spvopt_format::{Decoration, Op, StorageClass};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Ties: u32 {
        /// It reads memory that can change.
        const READS = Effects::READS.union(Effects::READS_IMAGE).bits() as u32;
        const WRITES = Effects::WRITES.union(Effects::WRITES_IMAGE).bits() as u32;
        const SYNCHRONIZES = Effects::SYNCHRONIZES.bits() as u32;
        /// It is a call, or as unknown as one, so it may even end the invocation.
        const CALLS = Effects::CLOBBERS.bits() as u32;
        const OBSERVABLE = Effects::OBSERVABLE.bits() as u32;
        const CONVERGENT = Effects::CONVERGENT.bits() as u32;
        const GUARDED = Effects::GUARDED.bits() as u32;
        const VARIES = Effects::VARIES.bits() as u32;
        const ANCHORED = Effects::ANCHORED.bits() as u32;
        const DEBUG = Effects::DEBUG.bits() as u32;
        const SIGNALS = Effects::SIGNALS.bits() as u32;
        /// A phi, a terminator or a declaration, which its place gives its meaning.
        const FIXED = 1 << 16;
        /// It needs a value to be the same in all the lanes that run it, as an index into descriptors must be.
        const UNIFORM = 1 << 17;
        /// It touches memory that other invocations can write.
        const SHARED = 1 << 18;
        /// See [`RegionFacts::BOUND_TWICE`].
        const BOUND_TWICE = 1 << 19;
        /// See [`RegionFacts::DROPS_STORES`].
        const MAY_BE_DROPPED = 1 << 20;
        /// It takes or gives an image or a sampler, which belong in the block that loads them.
        const HANDLES = 1 << 21;
        /// Its result [may be poison](may_be_poison).
        const POISON = 1 << 22;
    }
}

/// A way to move an instruction, or to let one stand for another. It holds the ties that this breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move(Ties);

/// What makes it matter how often an instruction runs.
const COUNTED: Ties =
    Ties::SYNCHRONIZES.union(Ties::CALLS).union(Ties::OBSERVABLE).union(Ties::VARIES).union(Ties::SIGNALS);

impl Move {
    /// An access is replaced by another to the same place, is taken apart, or changes places with other accesses.
    /// The caller has compared the places.
    pub const REGROUP_ACCESS: Self = Self(COUNTED.union(Ties::CONVERGENT));
    /// A load takes the value of the store before it.
    pub const FORWARD_STORE: Self = Self::REGROUP_ACCESS.and(Ties::MAY_BE_DROPPED);
    /// A read that nothing uses goes, perhaps with the loop around it.
    pub const DISCARD_READ: Self = Self(Ties::OBSERVABLE.union(Ties::SIGNALS));

    /// It stands for an equal instruction later in its block.
    pub const REUSE_IN_BLOCK: Self = Self(COUNTED.union(Ties::READS).union(Ties::WRITES).union(Ties::DEBUG));
    /// It stands for an equal instruction in another block.
    pub const REUSE: Self = Self::REUSE_IN_BLOCK.and(Ties::CONVERGENT).and(Ties::ANCHORED);

    /// It runs earlier, with the same lanes, in a place from which they are certain to reach it.
    pub const HOIST: Self = Self::REUSE.and(Ties::FIXED).and(Ties::HANDLES);
    /// It runs earlier, once for the lanes of several branches that were each certain to reach an equal one.
    pub const UNITE: Self = Self::HOIST.and(Ties::UNIFORM);
    /// It runs earlier, also in lanes that would not have run it.
    pub const SPECULATE: Self = Self::HOIST.and(Ties::GUARDED).and(Ties::UNIFORM);
    /// Its result decides a branch in lanes where it did not.
    pub const BRANCH_ON: Self = Self(Ties::POISON);

    /// It runs later, in some of the same lanes and in the same iteration of every loop.
    pub const DELAY: Self = Self::REUSE_IN_BLOCK.and(Ties::FIXED).and(Ties::CONVERGENT).and(Ties::BOUND_TWICE);
    /// The same, and its operands stay behind.
    pub const SINK: Self = Self::DELAY.and(Ties::ANCHORED).and(Ties::HANDLES);
    /// It runs again anywhere later, even after its loop.
    pub const RECOMPUTE: Self = Self::DELAY.and(Ties::UNIFORM);

    /// It enters a branch that only some of its lanes take, and that the others soon rejoin.
    pub const DIVERGE: Self = Self(Ties::CONVERGENT);
    /// It runs with the same lanes, which no longer wait for those that took another branch before it.
    pub const OVERTAKE: Self = Self(Ties::SIGNALS);
    /// Its lanes are sent through separate copies of its loop, one group after the other.
    pub const PART_LANES: Self = Self::DIVERGE.and(Ties::SIGNALS);
    /// It moves into a merge block or a continue target, where its lanes meet others.
    pub const JOIN: Self = Self::PART_LANES.and(Ties::UNIFORM).and(Ties::OBSERVABLE).and(Ties::SYNCHRONIZES);
    /// It runs together with lanes that were in other iterations.
    pub const MIX_ITERATIONS: Self = Self::PART_LANES.and(Ties::UNIFORM);
    /// It moves from a loop's way out to its merge block, and so waits for all the iterations of other lanes.
    pub const LEAVE_LOOP: Self = Self::JOIN.and(Ties::SHARED);
    /// It moves from the end of a loop's body into the continue construct, with the same lanes.
    pub const CONTINUE: Self = Self(Ties::CALLS);

    const fn and(self, ties: Ties) -> Self {
        Self(self.0.union(ties))
    }

    /// The same move, where the caller has found that nothing on the way writes what the instruction reads.
    #[must_use]
    pub const fn past_no_writes(self) -> Self {
        Self(self.0.difference(Ties::READS))
    }

    /// The same, where that includes every buffer that may be bound in its place.
    #[must_use]
    pub const fn past_no_aliases(self) -> Self {
        Self(self.past_no_writes().0.difference(Ties::BOUND_TWICE))
    }

    /// [`may_move`] for a caller that has the effects at hand.
    #[inline(always)]
    pub fn check(self, body: Body<'_>, inst: Inst<'_>, effects: Effects) -> Result<(), Ties> {
        let mut ties = Ties::from_bits_retain(effects.bits().into());
        if ties.intersects(Ties::READS | Ties::WRITES) {
            ties = with_memory(&body, inst, effects);
        }
        let of_place = self.0 & (Ties::FIXED | Ties::GUARDED | Ties::UNIFORM | Ties::HANDLES | Ties::POISON);
        if !of_place.is_empty() {
            ties = with_place(&body, inst, ties, of_place);
        }
        if ties.intersects(self.0) { Err(ties & self.0) } else { Ok(()) }
    }

    /// The same for one that has a load's or a store's effects and its memory's facts.
    #[inline(always)]
    pub fn allows_access(self, effects: Effects, facts: RegionFacts) -> bool {
        !Ties::from_bits_retain(effects.bits().into()).union(Ties::of_memory(facts)).intersects(self.0)
    }
}

/// Whether an instruction may be moved in this way, once its operands are available. If not, the ties that hold it.
#[inline]
pub fn may_move(body: Body<'_>, value: Value, how: Move) -> Result<(), Ties> {
    let inst = body.inst(value);
    how.check(body, inst, effects_of(&body, inst))
}

impl Ties {
    #[inline(always)]
    fn of_memory(facts: RegionFacts) -> Self {
        let tie_if = |fact, ties| if facts.contains(fact) { ties } else { Self::empty() };
        tie_if(RegionFacts::VOLATILE, Self::VARIES)
            | tie_if(RegionFacts::VOLATILE | RegionFacts::SHARED, Self::SIGNALS)
            | tie_if(RegionFacts::SHARED, Self::SHARED)
            | tie_if(RegionFacts::BOUND_TWICE, Self::BOUND_TWICE)
            | tie_if(RegionFacts::DROPS_STORES, Self::MAY_BE_DROPPED)
    }

    /// The most telling of them, as what the instruction does.
    pub fn reason(self) -> &'static str {
        const REASONS: [(Ties, &str); 9] = [
            (Ties::CALLS, "may do anything"),
            (Ties::CONVERGENT, "depends on which invocations run it together"),
            (Ties::SIGNALS, "may be how invocations wait for one another"),
            (Ties::UNIFORM, "needs an operand that is the same in all invocations"),
            (Ties::WRITES.union(Ties::OBSERVABLE).union(Ties::SYNCHRONIZES), "has a side effect"),
            (Ties::READS.union(Ties::SHARED).union(Ties::BOUND_TWICE), "reads memory that may change"),
            (Ties::VARIES, "may give another result each time"),
            (Ties::POISON, "may give poison where a guard hid it"),
            (Ties::GUARDED, "is not safe to run regardless"),
        ];
        REASONS.iter().find(|entry| self.intersects(entry.0)).map_or("must stay in its block", |entry| entry.1)
    }
}

/// The ties of an instruction that touches memory.
#[inline]
fn with_memory(code: &impl Query, inst: Inst<'_>, effects: Effects) -> Ties {
    let mut ties = Ties::from_bits_retain(effects.bits().into());
    if effects.contains(Effects::ANCHORED) && ties.intersects(COUNTED) {
        // Whatever its mask says, a descriptor does not change.
        ties -= COUNTED;
    }
    if effects.intersects(Effects::READS_IMAGE | Effects::WRITES_IMAGE) {
        let is_coherent = inst.args().first().is_some_and(|&image| may_be_coherent(code, image));
        ties |= if is_coherent { Ties::SHARED | Ties::SIGNALS | Ties::VARIES } else { Ties::SHARED };
    }
    let mut is_constant = !effects.contains(Effects::CLOBBERS);
    for pointer in pointer_operands(code, inst.value()) {
        let root = root_of(code, pointer);
        let (_, facts) = code.globals().memory().region(code, root);
        is_constant &= facts.contains(RegionFacts::CONSTANT);
        ties |= Ties::of_memory(facts);
        if facts.contains(RegionFacts::VOLATILE) && code.marks(root).contains(Marks::VOLATILE) {
            ties |= Ties::OBSERVABLE;
        }
    }
    if is_constant { ties - Ties::from_bits_retain(Effects::READS.bits().into()) } else { ties }
}

/// Adds those of the `asked` ties that take a closer look.
fn with_place(code: &Body<'_>, inst: Inst<'_>, mut ties: Ties, asked: Ties) -> Ties {
    let value = inst.value();
    let is_decorated = code.marks(value).contains(Marks::OTHER);
    if inst.block().is_none() || matches!(inst.op(), Op::Phi | Op::Undef | Op::Nop) || inst.op().is_terminator() {
        ties |= Ties::FIXED;
    }
    if asked.contains(Ties::UNIFORM) {
        let promises = |decoration| is_decorated && code.decoration(value, decoration).is_some();
        let may_index = ties.contains(Ties::GUARDED) && needs_uniform_index(code, inst);
        ties.set(Ties::UNIFORM, may_index || promises(Decoration::Uniform) || promises(Decoration::UniformId));
    }
    if asked.contains(Ties::GUARDED) {
        let needs_guard = match inst.form() {
            Form::Chain { kind: ChainKind::Plain, .. } => !is_in_bounds(code, value),
            Form::Load { pointer, .. } => !is_always_there(code, pointer),
            _ => ties.contains(Ties::GUARDED),
        };
        // A decoration may promise what holds only where the instruction stands.
        ties.set(Ties::GUARDED, needs_guard || is_decorated);
    }
    if asked.contains(Ties::HANDLES) && code.globals().all_contents.contains(Contents::HANDLE) {
        ties.set(Ties::HANDLES, code.involves_handle(value));
    }
    if asked.contains(Ties::POISON) {
        ties.set(Ties::POISON, may_be_poison(*code, value, None));
    }
    ties
}

/// Whether a pointer can be read, cheaply, even where the program would not have read it.
fn is_always_there(code: &impl Query, pointer: Value) -> bool {
    let is_aggregate = |ty| matches!(code.ty(ty), Type::Struct { .. } | Type::Array { .. });
    let is_bound = match code.storage_class(pointer) {
        Some(StorageClass::PushConstant | StorageClass::Private | StorageClass::Function) => true,
        // A patch may have fewer vertices than its array has elements.
        Some(StorageClass::Input) => {
            code.pointee(root_of(code, pointer)).is_some_and(|ty| code.element_of(ty).is_none())
        }
        _ => false,
    };
    is_bound && code.pointee(pointer).is_some_and(|ty| !is_aggregate(ty)) && is_in_bounds(code, pointer)
}
