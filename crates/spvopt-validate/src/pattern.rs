//! What an operand's type must be. The tables of signatures are written in these, and messages are made from them.

use crate::context::{Def, Site};
use crate::report::{Result, one_of};
use crate::shape::Ty;
use spvopt_format::{Op, StorageClass};
use std::fmt::{self, Display};

/// A type has at most one bit of each group, and a pattern has all that it allows.
pub mod bits {
    pub const BOOL: u32 = 1;
    pub const SIGNED: u32 = 1 << 1;
    pub const UNSIGNED: u32 = 1 << 2;
    pub const FLOAT: u32 = 1 << 3;
    pub const POINTER: u32 = 1 << 4;
    pub const STRUCT: u32 = 1 << 5;
    pub const ARRAY: u32 = 1 << 6;
    pub const IMAGE: u32 = 1 << 7;
    pub const SAMPLER: u32 = 1 << 8;
    pub const SAMPLED_IMAGE: u32 = 1 << 9;
    pub const ACCELERATION_STRUCTURE: u32 = 1 << 10;
    pub const VOID: u32 = 1 << 11;
    pub const OTHER: u32 = 1 << 12;
    pub const NO_TYPE: u32 = 1 << 13;
    pub const KINDS: u32 = (1 << 14) - 1;

    pub const SCALAR: u32 = 1 << 14;
    pub const VECTOR: u32 = 1 << 15;
    pub const MATRIX: u32 = 1 << 16;
    /// A cooperative matrix.
    pub const COOPERATIVE: u32 = 1 << 17;
    pub const FORMS: u32 = 0xF << 14;

    pub const WIDTHS: u32 = 0x1F << 18;
    pub const LANES: u32 = 0x1F << 23;

    /// A float that is not one of IEEE 754's, such as bfloat16.
    pub const ENCODED: u32 = 1 << 28;

    pub const fn of_width(width: u32) -> u32 {
        match width {
            8 | 16 | 32 | 64 => (width / 8) << 18,
            _ => 1 << 22,
        }
    }

    pub const fn of_lanes(lanes: u32) -> u32 {
        match lanes {
            0 => 0,
            1..=4 => 1 << (22 + lanes),
            _ => 1 << 27,
        }
    }
}

/// How an operand is tied to the result, or to the first operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    None,
    ResultType,
    ResultLanes,
    ResultLanesAndWidth,
    ResultComponent,
    FirstType,
    FirstLanesAndWidth,
    Constant,
    /// Its type is declared by this opcode.
    Type(Op),
    PointerTo(Op),
}

#[derive(Clone, Copy)]
pub struct Pattern {
    pub allowed: u32,
    tie: Tie,
}

pub const BOOL: Pattern = Pattern::of(bits::BOOL);
pub const INT: Pattern = Pattern::of(bits::SIGNED | bits::UNSIGNED);
pub const UINT: Pattern = Pattern::of(bits::UNSIGNED);
pub const FLOAT: Pattern = Pattern::of(bits::FLOAT);
pub const NUMBER: Pattern = INT.or(FLOAT);
pub const SCALAR: Pattern = NUMBER.or(BOOL);
pub const POINTER: Pattern = Pattern::of(bits::POINTER);
pub const STRUCT: Pattern = Pattern::of(bits::STRUCT);
pub const ARRAY: Pattern = Pattern::of(bits::ARRAY);
pub const IMAGE: Pattern = Pattern::of(bits::IMAGE);
pub const SAMPLER: Pattern = Pattern::of(bits::SAMPLER);
pub const SAMPLED_IMAGE: Pattern = Pattern::of(bits::SAMPLED_IMAGE);
pub const ACCELERATION_STRUCTURE: Pattern = Pattern::of(bits::ACCELERATION_STRUCTURE);
pub const VOID: Pattern = Pattern::of(bits::VOID);
/// Any type that has values.
pub const VALUE: Pattern = Pattern { allowed: !(bits::NO_TYPE | bits::VOID), tie: Tie::None };
/// Anything, such as the result of an instruction that has none.
pub const ANY: Pattern = Pattern { allowed: !0, tie: Tie::None };

// A plural is a scalar or a vector.
pub const BOOLS: Pattern = BOOL.or_vector();
pub const INTS: Pattern = INT.or_vector();
pub const UINTS: Pattern = UINT.or_vector();
pub const FLOATS: Pattern = FLOAT.or_vector();
pub const NUMBERS: Pattern = NUMBER.or_vector();
pub const SCALARS: Pattern = SCALAR.or_vector();

pub const I32: Pattern = INT.width(32);
pub const U32: Pattern = UINT.width(32);
pub const F32: Pattern = FLOAT.width(32);

/// The result's type.
pub const SAME: Pattern = VALUE.tied(Tie::ResultType);
/// The type of the result's components.
pub const COMPONENT: Pattern = VALUE.tied(Tie::ResultComponent);
/// The first operand's type.
pub const AS_FIRST: Pattern = VALUE.tied(Tie::FirstType);

impl Pattern {
    const fn of(kinds: u32) -> Self {
        Self { allowed: kinds | bits::SCALAR | bits::WIDTHS | bits::LANES | bits::ENCODED, tie: Tie::None }
    }

    pub const fn of_type(op: Op) -> Self {
        VALUE.tied(Tie::Type(op))
    }

    pub const fn pointer_to(op: Op) -> Self {
        POINTER.tied(Tie::PointerTo(op))
    }

    const fn with(self, group: u32, allowed: u32) -> Self {
        Self { allowed: self.allowed & !group | allowed, ..self }
    }

    pub const fn or(self, other: Self) -> Self {
        self.with(0, other.allowed)
    }

    pub const fn or_vector(self) -> Self {
        self.with(0, bits::VECTOR)
    }

    pub const fn or_cooperative(self) -> Self {
        self.with(0, bits::COOPERATIVE)
    }

    pub const fn vector(self) -> Self {
        self.with(bits::FORMS, bits::VECTOR)
    }

    pub const fn matrix(self) -> Self {
        self.with(bits::FORMS, bits::MATRIX)
    }

    pub const fn cooperative(self) -> Self {
        self.with(bits::FORMS, bits::COOPERATIVE)
    }

    /// A vector of up to four components.
    pub const fn vec(self, lanes: u32) -> Self {
        self.vector().with(bits::LANES, bits::of_lanes(lanes))
    }

    pub const fn width(self, width: u32) -> Self {
        self.with(bits::WIDTHS, bits::of_width(width))
    }

    pub const fn or_width(self, width: u32) -> Self {
        self.with(0, bits::of_width(width))
    }

    /// Without the floats that may only be moved, converted and multiplied as matrices.
    pub const fn ieee(self) -> Self {
        self.with(bits::ENCODED, 0)
    }

    pub const fn tied(self, tie: Tie) -> Self {
        Self { tie, ..self }
    }

    /// With as many components as the result.
    pub const fn per_lane(self) -> Self {
        self.tied(Tie::ResultLanes)
    }

    /// With as many components as the result, of the same width.
    pub const fn like_result(self) -> Self {
        self.tied(Tie::ResultLanesAndWidth)
    }

    pub const fn constant(self) -> Self {
        self.tied(Tie::Constant)
    }

    #[inline(always)]
    fn accepts(self, operand: &Def<'_>, result: Ty<'_>, first: &Def<'_>) -> bool {
        let ty = operand.ty;
        ty.is(self)
            && match self.tie {
                Tie::None => true,
                Tie::ResultType => ty.matches(result),
                Tie::ResultLanes => ty.has_lanes_of(result),
                Tie::ResultLanesAndWidth => ty.has_lanes_of(result) && ty.width == result.width,
                Tie::ResultComponent => ty == result.component(),
                Tie::FirstType => ty.matches(first.ty),
                Tie::FirstLanesAndWidth => ty.has_lanes_of(first.ty) && ty.width == first.ty.width,
                Tie::Constant => operand.is_constant(),
                Tie::Type(op) => ty.op == op,
                Tie::PointerTo(op) => ty.pointee().is_none_or(|pointee| pointee.op == op),
            }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let has = |bit: u32| self.allowed & bit != 0;
        let names = |table: &[(u32, &str)]| one_of(table.iter().filter(|row| has(row.0)).map(|row| row.1));
        let tie = match self.tie {
            Tie::ResultType => return f.write_str("of the result's type"),
            Tie::ResultComponent => return f.write_str("of the result's component type"),
            Tie::FirstType => return f.write_str("of the first operand's type"),
            Tie::Type(op) => return write!(f, "of an {op}"),
            Tie::PointerTo(op) => return write!(f, "a pointer to an {op}"),
            Tie::None => "",
            Tie::ResultLanes => " with as many components as the result",
            Tie::ResultLanesAndWidth => " with the result's width and number of components",
            Tie::FirstLanesAndWidth => " with the first operand's width and number of components",
            Tie::Constant => " constant",
        };
        if has(bits::OTHER) {
            return write!(f, "a value{tie}");
        }
        let mut words = Vec::new();
        if self.allowed & bits::LANES != bits::LANES {
            words.push(one_of((1..=4).filter(|&lanes| has(bits::of_lanes(lanes)))) + "-component");
        }
        if self.allowed & bits::WIDTHS != bits::WIDTHS {
            words.push(one_of([8, 16, 32, 64].into_iter().filter(|&width| has(bits::of_width(width)))) + "-bit");
        }
        words.push(names(&[
            (bits::BOOL, "Boolean"),
            (bits::UNSIGNED, if has(bits::SIGNED) { "integer" } else { "unsigned integer" }),
            (bits::FLOAT, if has(bits::ENCODED) { "float" } else { "IEEE float" }),
            (bits::POINTER, "pointer"),
            (bits::STRUCT, "struct"),
            (bits::ARRAY, "array"),
            (bits::IMAGE, "image"),
            (bits::SAMPLER, "sampler"),
            (bits::SAMPLED_IMAGE, "sampled image"),
            (bits::ACCELERATION_STRUCTURE, "acceleration structure"),
            (bits::VOID, "void"),
        ]));
        if has(SCALAR.allowed & bits::KINDS) {
            let cooperative = if has(bits::SCALAR) { 0 } else { bits::COOPERATIVE };
            let forms = [(bits::SCALAR, "scalar"), (bits::VECTOR, "vector"), (bits::MATRIX, "matrix")];
            words.push(names(&[&forms[..], &[(cooperative, "cooperative matrix")]].concat()));
        }
        let text = words.join(" ");
        write!(f, "{} {text}{tie}", if text.starts_with(['a', 'i', 'I', 'u', '8']) { "an" } else { "a" })
    }
}

/// The pattern of a result, and then those of the operands. Operands beyond the last are free.
pub type Signature = &'static [Pattern];

/// Makes a [`Signature`] from `operands => result`.
macro_rules! takes {
    ($($operand:expr),* => $result:expr) => {
        const { &[$result, $($operand),*] as $crate::pattern::Signature }
    };
    ($($operand:expr),*) => {
        takes!($($operand),* => $crate::pattern::ANY)
    };
}
pub(crate) use takes;

impl Site<'_> {
    /// Checks the result and the operands of the instruction that messages call `name`.
    #[inline]
    pub fn expect_signature(&self, name: &dyn Display, signature: Signature) -> Result {
        let Some((&result, patterns)) = signature.split_first() else { return Ok(()) };
        let is_accepted = self.ty.is(result) && !matches!(result.tie, Tie::Type(op) if op != self.ty.op);
        require!(self, is_accepted, "the result of {name} must be {result}, not {}", self.ty);
        for (index, (operand, pattern)) in self.operands.iter().zip(patterns).enumerate() {
            let is_accepted = pattern.accepts(operand, self.ty, &self.operands[0]);
            require!(self, is_accepted, "operand {} of {name} must be {pattern}, not {operand:#}", index + 1);
        }
        Ok(())
    }

    /// Checks the operand that has this role.
    #[inline]
    pub fn expect(&self, role: &str, operand: Def<'_>, pattern: Pattern) -> Result {
        let is_accepted = pattern.accepts(&operand, self.ty, self.operands.first().unwrap_or(&operand));
        require!(self, is_accepted, "the {role} of {} must be {pattern}, not {operand:#}", self.op);
        Ok(())
    }

    #[inline]
    pub fn expect_type(&self, role: &str, operand: Def<'_>, ty: Ty<'_>) -> Result {
        require!(self, operand.ty == ty, "the {role} of {} must have the type {ty}, not be {operand:#}", self.op);
        Ok(())
    }

    pub fn expect_variable(&self, operand: Def<'_>, classes: &[StorageClass]) -> Result {
        let fits = operand.is_variable() && classes.contains(&operand.ty.storage());
        require!(self, fits, "{} needs a variable in {}, not {operand:#}", self.op, one_of(classes));
        Ok(())
    }

    #[inline]
    pub fn expect_result(&self, pattern: Pattern) -> Result {
        require!(self, self.ty.is(pattern), "the result of {} must be {pattern}, not {}", self.op, self.ty);
        Ok(())
    }

    #[inline]
    pub fn expect_result_type(&self, ty: Ty<'_>) -> Result {
        require!(self, self.ty == ty, "the result of {} must have the type {ty}, not {}", self.op, self.ty);
        Ok(())
    }
}
