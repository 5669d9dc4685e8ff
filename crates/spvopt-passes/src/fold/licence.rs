//! The permissions that a rule on floats may need.

use spvopt_format::FPFastMathMode;

bitflags::bitflags! {
    /// Every bit is a permission, so the strictest of several licences is their intersection.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Licence: u8 {
        /// A result may be worked out ahead of the device, and rounded to the nearest, ties to even.
        const NEAREST = 1;
        /// Denormals need not be flushed to zero.
        const DENORMALS = 1 << 1;
        /// A function that IEEE 754 does not pin down may give any accurate result.
        const APPROXIMATE = 1 << 2;
        const NO_NAN = 1 << 3;
        const NO_INF = 1 << 4;
        const NO_SIGNED_ZERO = 1 << 5;
        const REASSOCIATE = 1 << 6;

        /// Plain IEEE 754 arithmetic.
        const EXACT = Self::NEAREST.bits() | Self::DENORMALS.bits();
        /// For a rewrite that gives the same bits however results are rounded. Dropping an operation also drops its
        /// flushing of a denormal operand.
        const IDENTITY = Self::DENORMALS.bits();
        const FINITE = Self::NO_NAN.bits() | Self::NO_INF.bits();
        /// The algebra of real numbers.
        const FAST = Self::FINITE.bits() | Self::NO_SIGNED_ZERO.bits() | Self::REASSOCIATE.bits();
    }
}

impl Licence {
    /// The licence with its algebraic permissions replaced by those of a fast-math mask.
    pub(super) fn with_fast_math(self, mask: FPFastMathMode) -> Self {
        let grants = [
            (FPFastMathMode::NotNaN, Self::NO_NAN),
            (FPFastMathMode::NotInf, Self::NO_INF),
            (FPFastMathMode::NSZ, Self::NO_SIGNED_ZERO),
            (FPFastMathMode::AllowReassoc, Self::REASSOCIATE),
            (FPFastMathMode::Fast, Self::FAST),
        ];
        grants.iter().filter(|(bit, _)| mask.contains(*bit)).fold(self - Self::FAST, |all, &(_, grant)| all | grant)
    }
}
