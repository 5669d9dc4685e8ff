//! What an entry point is lowered to: steps on scalar registers.
//!
//! SPIR-V has no recursion, so every value has a register of its own and every variable a fixed address. Constants are
//! registers that start out defined. Blocks are laid out so that a construct comes before its continue target, and
//! that before its merge block: of two invocations that have parted, the one at the earlier step is the one behind.

use crate::float::Rounding;
use crate::refusal::Refusal;
use crate::scalar::Cell;
use crate::types::Image;
use crate::{Format, Resource, Scalar};
use spvopt_format::{BuiltIn, Decoration, ExecutionModel};
use std::fmt;

pub type Register = u32;
pub type BlockId = u32;

/// Takes two operands and their width. Like the other functions here, it gives `None` for an undefined result.
pub type IntegerFunction = fn(u64, u64, u32) -> Option<u64>;
pub type FieldFunction = fn([u64; 4], u32) -> Option<u64>;
pub type FloatFunction = fn(f64, f64, f64) -> Option<f64>;
pub type FloatTest = fn(f64, f64) -> bool;

/// How an integer operation treats undefined operands and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    /// An undefined operand makes the result undefined.
    Plain,
    /// The same, but one operand of zero settles the result.
    ZeroSettles,
    /// The same, but one operand of all ones settles the result.
    OnesSettle,
    /// An undefined divisor or result is undefined behaviour.
    Division,
}

/// The rules under which one floating-point step runs.
#[derive(Clone, Copy, Debug)]
pub struct FloatMode {
    pub format: Format,
    pub rounding: Rounding,
    pub flushes_denormals: bool,
    /// Whether an optimizer may assume that there are no NaNs or infinities, and ignore the sign of zero.
    pub ignores_special_values: bool,
    /// Whether an optimizer may round otherwise.
    pub is_approximate: bool,
}

/// A step that only reads and writes registers.
#[derive(Clone, Copy, Debug)]
pub enum Pure {
    Copy {
        to: Register,
        from: Register,
        count: u32,
    },
    Integer {
        to: Register,
        operands: [Register; 2],
        function: IntegerFunction,
        width: u8,
        result_width: u8,
        strictness: Strictness,
    },
    Field {
        to: Register,
        operands: [Register; 4],
        function: FieldFunction,
        width: u8,
    },
    Float {
        to: Register,
        operands: [Register; 3],
        function: FloatFunction,
        mode: FloatMode,
    },
    Test {
        to: Register,
        operands: [Register; 2],
        function: FloatTest,
        mode: FloatMode,
    },
    /// Between any two numeric types. The mode is that of the floating-point side, or of the result if both are.
    Convert {
        to: Register,
        from: Register,
        source: Scalar,
        target: Scalar,
        mode: FloatMode,
        saturates: bool,
    },
    Select {
        to: Register,
        condition: Register,
        if_true: Register,
        if_false: Register,
    },
    /// Moves a pointer by a signed index, which must be below `count` unless that is zero.
    Index {
        to: Register,
        base: Register,
        index: Register,
        width: u8,
        count: u32,
        stride: u64,
    },
}

/// A step that waits for other invocations.
#[derive(Clone, Copy, Debug)]
pub enum Collective {
    Barrier,
    /// Only waits.
    Meet,
    /// Gives zero where all of a quad is present, and elsewhere an undefined value.
    Quad {
        to: Register,
    },
    /// Takes a value from the invocation at an index in the scope.
    Read {
        to: Register,
        value: Register,
        lane: Register,
    },
    /// Puts every lane's value, in order, into each one's private memory.
    Share {
        value: Register,
        offset: u32,
        size: u8,
    },
    /// Folds values with one of the program's combiners.
    Fold {
        to: Register,
        value: Register,
        identity: Register,
        combiner: u32,
        span: Span,
    },
}

/// Whose values a fold takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    All,
    Cluster(u16),
    Inclusive,
    Exclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    Subgroup,
    Workgroup,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Pure(Pure),
    Load {
        to: Register,
        pointer: Register,
        offset: u64,
        scalar: Scalar,
        atomic: bool,
    },
    Store {
        from: Register,
        pointer: Register,
        offset: u64,
        scalar: Scalar,
        atomic: bool,
    },
    CopyBytes {
        target: Register,
        source: Register,
        count: Register,
    },
    /// Makes private memory undefined.
    Forget {
        offset: u32,
        size: u32,
    },
    /// Orders what follows after all that came before this invocation's last atomic access.
    Acquire,
    ArrayLength {
        to: Register,
        block: Register,
        offset: u32,
        stride: u32,
    },
    /// The width, height and depth or layer count of an image, in three registers.
    ImageExtent {
        to: Register,
        image: Register,
    },
    /// The address of the texel at the coordinates in three registers, or zero if it is outside the image.
    Texel {
        to: Register,
        image: Register,
        coordinates: Register,
        kind: Image,
    },
    BuiltIn {
        to: Register,
        built_in: BuiltIn,
        component: u8,
    },
    /// Evaluates one of the program's stand-ins.
    StandIn(u32),
    Collective(Team, Collective),
    /// Waits for the lanes that are behind, if lanes run in step.
    Meet,
    /// An access through this pointer or handle, in which all lanes must choose the same descriptor.
    Descriptor(Register),
    /// The index of the invocation whose flat inputs this one has.
    Primitive {
        to: Register,
    },
    Demote,
    /// Skips some steps if the condition is false.
    Guard {
        condition: Register,
        skipped: u32,
    },
    /// Begins an iteration of the loop that this block heads.
    Iterate,
    /// Leaves the loop with this header.
    LeaveLoop(BlockId),
    Jump(BlockId),
    Branch {
        condition: Register,
        if_true: BlockId,
        if_false: BlockId,
    },
    Switch {
        selector: Register,
        table: u32,
    },
    Call(BlockId),
    Return,
    Kill,
    Finish,
    Unreachable,
    Refuse(Refusal),
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The lines of its label and of its terminator.
    pub line: u32,
    pub last_line: u32,
    pub start: u32,
    /// The fuel that running it takes.
    pub cost: u32,
    pub successors: Vec<BlockId>,
}

#[derive(Clone, Debug)]
pub struct SwitchTable {
    /// Sorted by value.
    pub cases: Vec<(u64, BlockId)>,
    pub default: BlockId,
}

impl SwitchTable {
    pub fn target(&self, selector: u64) -> BlockId {
        let case = self.cases.binary_search_by_key(&selector, |&(value, _)| value);
        case.map_or(self.default, |case| self.cases[case].1)
    }
}

/// A fixed, smooth function that takes the place of an operation that is not modelled.
#[derive(Clone, Debug)]
pub struct StandIn {
    /// Tells operations apart.
    pub key: u64,
    /// Each operand, with a key that gives it its weight.
    pub terms: Vec<(Register, Scalar, u64)>,
    pub results: Vec<(Register, Scalar)>,
}

/// Two values that the program compares. Making them meet may lead to new blocks.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub block: BlockId,
    pub line: u32,
    pub operands: [Register; 2],
    pub scalar: Scalar,
}

/// A specialization constant, and the value that it took.
#[derive(Clone, Copy, Debug)]
pub struct SpecConstant {
    pub id: u32,
    pub line: u32,
    pub scalar: Scalar,
    pub bits: u64,
}

/// The decorations of an input or output that the stages around it can tell.
pub const QUALIFIERS: [Decoration; 11] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
    Decoration::PerVertexKHR,
    Decoration::PerPrimitiveEXT,
    Decoration::ExplicitInterpAMD,
    Decoration::Invariant,
    Decoration::XfbBuffer,
    Decoration::XfbStride,
    Decoration::Offset,
];

/// The operand of each of [`QUALIFIERS`] that is present.
pub type Qualifiers = [Option<u32>; QUALIFIERS.len()];

/// A scalar of an input or output. It displays as what it is declared to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    pub resource: Resource,
    pub component: u32,
    pub scalar: Scalar,
    pub qualifiers: Qualifiers,
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (kind, operand) in QUALIFIERS.into_iter().zip(self.qualifiers) {
            match (kind, operand) {
                (_, None) => {}
                (Decoration::XfbBuffer | Decoration::XfbStride | Decoration::Offset, Some(operand)) => {
                    write!(f, "{kind} {operand} ")?
                }
                _ => write!(f, "{kind} ")?,
            }
        }
        let kind = match self.scalar {
            Scalar::Float(_) => "float",
            Scalar::Signed(_) => "int",
            _ => "uint",
        };
        write!(f, "{kind}{}", self.scalar.width())
    }
}

#[derive(Default)]
pub struct Program {
    pub model: ExecutionModel,
    pub steps: Vec<Step>,
    /// The line of the instruction that each step comes from.
    pub lines: Vec<u32>,
    /// The first sets up an invocation, calls the entry point and hands over its outputs.
    pub blocks: Vec<Block>,
    pub registers: Vec<Cell>,
    pub private_size: u32,
    /// Where each variable begins in private memory, in order.
    pub variables: Vec<u32>,
    pub workgroup_size: [u32; 3],
    pub subgroup_size: u32,
    /// Where a fragment's discard flag is kept.
    pub discard_flags: Option<u64>,
    pub switches: Vec<SwitchTable>,
    /// Steps that combine registers 0 and 1 into register 0.
    pub combiners: Vec<Pure>,
    pub stand_ins: Vec<StandIn>,
    pub comparisons: Vec<Comparison>,
    pub spec_constants: Vec<SpecConstant>,
    /// The inputs and outputs that it uses.
    pub ports: Vec<Port>,
    /// Whether it has a [`Step::Descriptor`].
    pub checks_descriptors: bool,
    /// Whether it has a loop in which one invocation might wait for another.
    pub may_wait: bool,
}
