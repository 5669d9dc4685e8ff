//! What each instruction does besides computing its result. Whatever is not listed does everything.

mod motion;
mod opcodes;

use crate::{Contents, Inst, Query, Type, Value};
pub use motion::{Move, Ties, may_move};
pub use opcodes::needs_derivatives;
use opcodes::{is_gather, of_extended, of_opcode};
use spvopt_format::{Capability, Class, ExtSet, ImageOperands, MemoryAccess, Op, StorageClass};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u16 {
        /// Reads what its [pointer operands](super::pointer_operands) point to.
        const READS = 1;
        /// Writes what its pointer operands point to.
        const WRITES = 1 << 1;
        const READS_IMAGE = 1 << 2;
        const WRITES_IMAGE = 1 << 3;
        /// Lets other invocations see this one's writes, or this one see theirs.
        const SYNCHRONIZES = 1 << 4;
        /// May read and write any memory that has not stayed within the function.
        const CLOBBERS = 1 << 5;
        /// Must happen even if nothing uses its result or reads what it writes.
        const OBSERVABLE = 1 << 6;
        /// Depends on which invocations run it together.
        const CONVERGENT = 1 << 7;
        /// May be undefined or costly where the program would not have run it, so it is never speculated.
        const GUARDED = 1 << 8;
        /// May give another result each time, whatever its operands.
        const VARIES = 1 << 9;
        /// Its result must be used in its own block.
        const ANCHORED = 1 << 10;
        /// Debug information, which neither keeps code alive nor counts against a budget.
        const DEBUG = 1 << 11;
        /// Another invocation may be waiting for it, or it may be waiting for another.
        const SIGNALS = 1 << 12;
        /// It varies only with which invocations are active, and with their operands.
        const POLLS = 1 << 13;

        /// What keeps an unused instruction from being removed.
        const SIDE_EFFECTS = Self::WRITES.bits() | Self::WRITES_IMAGE.bits() | Self::SYNCHRONIZES.bits()
            | Self::CLOBBERS.bits() | Self::OBSERVABLE.bits();
        const EVERYTHING = Self::SIDE_EFFECTS.bits() | Self::READS.bits() | Self::READS_IMAGE.bits()
            | Self::CONVERGENT.bits() | Self::GUARDED.bits() | Self::VARIES.bits() | Self::SIGNALS.bits();
    }
}

impl Effects {
    #[inline]
    pub fn has_side_effects(self) -> bool {
        self.intersects(Self::SIDE_EFFECTS)
    }

    /// Whether other invocations may be active after it than before.
    #[inline]
    pub fn may_change_lanes(self) -> bool {
        self.intersects(Self::CLOBBERS | Self::SYNCHRONIZES)
    }

    /// Whether its result follows from its operands and it does nothing else, though it may need its guard.
    #[inline]
    pub fn is_pure(self) -> bool {
        Self::GUARDED.contains(self)
    }
}

/// More than any opcode that did not come with an extension.
pub(super) const CORE_OPCODES: usize = 512;

const PURE: Effects = Effects::empty();
const LOAD: Effects = Effects::READS.union(Effects::GUARDED);
const STORE: Effects = Effects::WRITES.union(Effects::GUARDED);
const COHERENT: Effects = Effects::VARIES.union(Effects::SIGNALS);
const VOLATILE: Effects = COHERENT.union(Effects::OBSERVABLE);
const DERIVATIVE: Effects = Effects::CONVERGENT.union(Effects::GUARDED);
const ACROSS_INVOCATIONS: Effects = DERIVATIVE.union(Effects::VARIES);
const POLL: Effects = ACROSS_INVOCATIONS.union(Effects::POLLS);
const RENDEZVOUS: Effects = Effects::SYNCHRONIZES.union(Effects::CONVERGENT).union(Effects::SIGNALS);

/// The effects of an instruction. Terminators are observable; a phi has none, but cannot be moved.
///
/// What it may be moved past also depends on its memory and its decorations: ask [`may_move`].
#[inline(always)]
pub fn effects(code: &impl Query, value: Value) -> Effects {
    effects_of(code, code.inst(value))
}

/// The same for an instruction that is at hand.
#[inline(always)]
pub fn effects_of(code: &impl Query, inst: Inst<'_>) -> Effects {
    let is_ordinary = |unusual: Contents| {
        !code.globals().all_contents.intersects(unusual)
            || inst.ty().is_none_or(|ty| !code.contents(ty).intersects(unusual))
    };
    match CORE_EFFECTS.get(usize::from(inst.op().0)) {
        Some(&Some(effects)) if is_ordinary(Contents::COOPERATIVE) => effects,
        _ if inst.op() == Op::Load && inst.literals().is_empty() && is_ordinary(Contents::HANDLE) => LOAD,
        _ if inst.op() == Op::Store && inst.literals().is_empty() => STORE,
        _ if inst.op() == Op::ExtInst => of_call(code, inst),
        _ => examine(code, inst.value()),
    }
}

#[inline]
fn of_call(code: &impl Query, inst: Inst<'_>) -> Effects {
    match (inst.args().first().and_then(|&import| code.globals().ext_set(import)), inst.literals()) {
        (Some(set @ (ExtSet::Glsl | ExtSet::ShaderDebugInfo)), &[number]) => of_extended(set, number, || true),
        _ => examine(code, inst.value()),
    }
}

/// The effects of each core opcode, unless [`examine`] needs to see its operands.
static CORE_EFFECTS: [Option<Effects>; CORE_OPCODES] = {
    let (mut table, mut number) = ([None; CORE_OPCODES], 0);
    while number < CORE_OPCODES {
        table[number] = match Op(number as u16) {
            Op::Load | Op::Store | Op::CopyMemory | Op::CopyMemorySized | Op::SampledImage | Op::ExtInst => None,
            Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod | Op::ImageTexelPointer => None,
            op if matches!(op.class(), Class::Image) => None,
            op => Some(of_opcode(op)),
        };
        number += 1;
    }
    table
};

#[inline(never)]
fn examine(code: &impl Query, value: Value) -> Effects {
    let inst = code.inst(value);
    let is_handle = || inst.ty().is_some_and(|ty| code.contents(ty).contains(Contents::HANDLE));
    let is_anchored = || is_handle() && !matches!(code.value_type(value), Type::Struct { .. } | Type::Array { .. });
    let access = || match inst.literals().first() {
        Some(&mask) => of_access(MemoryAccess(mask)),
        None => PURE,
    };
    match inst.op() {
        Op::Load if is_anchored() && code.globals().is_structured() => LOAD | access() | Effects::ANCHORED,
        Op::Load => LOAD | access(),
        Op::Store => STORE | access(),
        Op::CopyMemory | Op::CopyMemorySized if inst.literals().len() > 2 => {
            LOAD | STORE | VOLATILE | Effects::SYNCHRONIZES
        }
        Op::CopyMemory | Op::CopyMemorySized => {
            inst.literals().iter().fold(LOAD | STORE, |all, &word| all | of_access(MemoryAccess(word)))
        }
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV => LOAD | ACROSS_INVOCATIONS | access(),
        Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV => {
            STORE | Effects::CONVERGENT | Effects::OBSERVABLE | access()
        }
        Op::SampledImage => Effects::ANCHORED,
        // Before legalization it may point to a copy of the image, and then takes the one that is there now.
        Op::ImageTexelPointer => match inst.args().first().and_then(|&image| code.storage_class(image)) {
            Some(StorageClass::Function | StorageClass::Private) => LOAD,
            _ => of_opcode(inst.op()),
        },
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => {
            let is_unsigned = matches!(inst.op(), Op::UDiv | Op::UMod);
            let is_safe = |&divisor: &Value| {
                let width = code.type_of(divisor).and_then(|ty| code.ty(code.scalar_type(ty)).width()).unwrap_or(64);
                code.splat(divisor)
                    .is_some_and(|bits| bits != 0 && (is_unsigned || crate::integer::signed(bits, width) != -1))
            };
            if inst.args().last().is_some_and(is_safe) { PURE } else { Effects::GUARDED }
        }
        op if op.class() == Class::Image => {
            let operands = ImageOperands(inst.literals().first().copied().unwrap_or(0));
            // With AMD's extension a gather may choose its level of detail as a sample does.
            let may_derive = is_gather(op) && code.globals().has_capability(Capability::ImageGatherBiasLodAMD);
            of_opcode(op) | of_texel_access(op, operands) | if may_derive { DERIVATIVE } else { PURE }
        }
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
            code.extended(value).map_or(Effects::EVERYTHING, |(set, number, operands)| {
                of_extended(set, number, || operands.iter().any(|&operand| code.storage_class(operand).is_some()))
            })
        }
        op => {
            let effects = of_opcode(op);
            let is_cooperative = || inst.ty().is_some_and(|ty| code.contents(ty).contains(Contents::COOPERATIVE));
            let spans_invocations =
                effects == PURE && op.class() != Class::Composite && op != Op::Phi && is_cooperative();
            if spans_invocations { Effects::CONVERGENT | Effects::GUARDED } else { effects }
        }
    }
}

fn of_texel_access(op: Op, operands: ImageOperands) -> Effects {
    let shared = if op == Op::ImageWrite { Effects::WRITES_IMAGE } else { Effects::READS_IMAGE };
    if operands.contains(ImageOperands::VolatileTexel) {
        shared | VOLATILE
    } else if operands.intersects(ImageOperands::MakeTexelVisible | ImageOperands::MakeTexelAvailable) {
        shared | COHERENT
    } else if operands.contains(ImageOperands::NonPrivateTexel) {
        shared
    } else {
        PURE
    }
}

fn of_access(access: MemoryAccess) -> Effects {
    let mut effects = PURE;
    if access.contains(MemoryAccess::Volatile) {
        effects |= VOLATILE;
    }
    if access.intersects(MemoryAccess::MakePointerVisible | MemoryAccess::MakePointerAvailable) {
        effects |= COHERENT;
    }
    effects
}
