//! Opcodes and enumerants as open newtypes: their constants can be matched on, and they hold unknown values too.

#![allow(non_upper_case_globals)]

use super::OperandKind;
use std::{fmt, ops};

macro_rules! newtype {
    ($name:ident($word:ty): $($constant:ident = $value:literal,)*) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $word);

        impl $name {
            $(pub const $constant: Self = Self($value);)*
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

macro_rules! opcodes {
    ($name:ident: $($constants:tt)*) => {
        newtype!($name(u16): $($constants)*);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.info() {
                    Some(info) => f.write_str(info.name()),
                    None => write!(f, "opcode {}", self.0),
                }
            }
        }
    };
}

macro_rules! extended {
    ($name:ident: $($constants:tt)*) => {
        newtype!($name(u32): $($constants)*);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match Self::SET.instruction(self.0) {
                    Some(info) => f.write_str(info.name()),
                    None => write!(f, "{}", self.0),
                }
            }
        }
    };
}

macro_rules! enumeration {
    ($name:ident: $($constants:tt)*) => {
        newtype!($name(u32): $($constants)*);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                OperandKind::$name.write_value(f, self.0)
            }
        }
    };
}

macro_rules! mask {
    ($name:ident: $($constants:tt)*) => {
        enumeration!($name: $($constants)*);

        impl $name {
            /// Whether all of `bits` are set.
            pub const fn contains(self, bits: Self) -> bool {
                self.0 & bits.0 == bits.0
            }

            /// Whether any of `bits` is set.
            pub const fn intersects(self, bits: Self) -> bool {
                self.0 & bits.0 != 0
            }

            pub const fn without(self, bits: Self) -> Self {
                Self(self.0 & !bits.0)
            }
        }

        impl ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}

include!("generated/constants.rs");
