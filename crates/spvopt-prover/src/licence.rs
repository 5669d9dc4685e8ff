//! The float modes that expressions are folded under.

use spvopt_format::FPFastMathMode;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Licence {
    /// `--float-mode=strict`.
    Strict,
    /// An `FPFastMathDefault` that grants these, and no reassociation.
    Granted { no_nan: bool, no_inf: bool, no_signed_zero: bool },
    /// What every shader has unless it says otherwise: all of those, and reassociation.
    Vulkan,
}

impl Licence {
    /// The most that can be assumed in a proof.
    pub const ASSUMABLE: Self = Self::Granted { no_nan: true, no_inf: true, no_signed_zero: true };

    /// With these, a rule that asks for one permission too few is applied where that one is missing.
    pub const ALL: [Self; 7] = [
        Self::Strict,
        Self::Granted { no_nan: false, no_inf: false, no_signed_zero: false },
        Self::Granted { no_nan: false, no_inf: true, no_signed_zero: true },
        Self::Granted { no_nan: true, no_inf: false, no_signed_zero: true },
        Self::Granted { no_nan: true, no_inf: true, no_signed_zero: false },
        Self::ASSUMABLE,
        Self::Vulkan,
    ];

    /// What a proof assumes.
    pub fn assumptions(self) -> FPFastMathMode {
        let flag = |is_granted, flag| if is_granted { flag } else { FPFastMathMode::None };
        match self {
            Self::Strict => FPFastMathMode::None,
            Self::Granted { no_nan, no_inf, no_signed_zero } => {
                flag(no_nan, FPFastMathMode::NotNaN)
                    | flag(no_inf, FPFastMathMode::NotInf)
                    | flag(no_signed_zero, FPFastMathMode::NSZ)
            }
            Self::Vulkan => Self::ASSUMABLE.assumptions(),
        }
    }
}

impl fmt::Display for Licence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Strict => f.write_str("strict"),
            Self::Vulkan => f.write_str("Vulkan"),
            Self::Granted { no_nan, no_inf, no_signed_zero } => {
                let names = [(no_nan, "NotNaN"), (no_inf, "NotInf"), (no_signed_zero, "NSZ")];
                let granted: Vec<&str> = names.iter().filter(|entry| entry.0).map(|entry| entry.1).collect();
                write!(f, "fast math {{{}}}", granted.join(", "))
            }
        }
    }
}
