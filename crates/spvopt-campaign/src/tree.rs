//! A random program, as a small tree.
//!
//! Lowering makes sense of any well-typed tree: a jump with nowhere to go, or an assignment to something that is no
//! place, does nothing. So a tree can be shrunk without regard to what surrounds the part that goes.

use crate::types::{BOOL, Type};
use spvopt_format::{FunctionControl, Glsl, LoopControl, Op, SelectionControl};

#[derive(Clone, Debug)]
pub struct Program {
    pub dialect: Dialect,
    pub globals: Vec<Variable>,
    /// Each calls only earlier ones, and the last is the entry point.
    pub functions: Vec<Function>,
}

/// The environment of a program, and the habits of the front end that it seems to come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// The minor version of SPIR-V.
    pub version: u8,
    pub stage: Stage,
    /// How many run together. Each invocation has its own slice of every buffer and Workgroup variable.
    pub invocations: u32,
    pub has_variable_pointers: bool,
    /// Whether it is optimized and compared with `--float-mode=strict`.
    pub has_strict_floats: bool,
    pub habits: Habits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Kernel,
    Compute,
    Vertex,
    Fragment,
}

impl Dialect {
    pub fn is_kernel(self) -> bool {
        self.stage == Stage::Kernel
    }

    pub fn is_graphics(self) -> bool {
        matches!(self.stage, Stage::Vertex | Stage::Fragment)
    }

    pub fn has_subgroups(self) -> bool {
        self.invocations > 1 && self.version >= 3
    }
}

/// The length of every array of descriptors.
pub const DESCRIPTORS: u32 = 4;
/// The descriptor set that holds the same buffers as set 0, though nothing in the module says so.
pub const TWIN_SET: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Habits(pub u32);

#[derive(Clone, Copy)]
pub enum Habit {
    Lines,
    DebugInfo,
    /// An arm that is empty or only jumps has no block.
    DirectBranches,
    /// Phis with one operand, or that change nothing.
    IdlePhis,
    /// What follows a jump is kept, in a block that nothing branches to.
    DeadBlocks,
    /// An access chain for each index.
    ShortChains,
    CopyMemory,
    Initializers,
    NullConstants,
    SpecConstantOps,
    /// A shader asks for maximal reconvergence, which has stricter rules for control flow.
    Reconverges,
    /// Variables, functions and some results have names.
    Names,
    /// Some results and variables are `RelaxedPrecision`.
    Relaxed,
    /// Some arithmetic is `NoContraction`, and the position is `Invariant`.
    Precise,
    /// `SignedZeroInfNanPreserve` for single precision.
    PreservesSpecialFloats,
    /// A buffer that has its binding to itself is `Restrict`.
    Restricts,
    /// Of the buffers that share a binding, all but the first are in the [`TWIN_SET`].
    BindsTwice,
}

impl Habits {
    pub fn has(self, habit: Habit) -> bool {
        self.0 >> habit as u32 & 1 == 1
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    /// The parameters come first. Those that are not in a register are pointers.
    pub locals: Vec<Variable>,
    pub parameters: usize,
    /// Whether its pointer parameters are `Aliased`.
    pub is_aliased: bool,
    pub control: FunctionControl,
    pub body: Vec<Statement>,
    /// What it returns at its end.
    pub result: Option<Expression>,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub ty: Type,
    pub home: Home,
    /// The constant that it starts as, if any.
    pub initial: Option<u64>,
    /// Whether random assignments may change it, which they may not for an input or a loop's counter.
    pub is_assignable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// An SSA value, with phis.
    Register,
    /// The pointer from a [`Action::Bind`], wherever only one such pointer arrives.
    Reference,
    Function,
    Private,
    Workgroup,
    Buffer {
        binding: u32,
        is_aliased: bool,
        /// Whether it is an array of descriptors, each for a buffer of the variable's type.
        is_array: bool,
    },
    Input {
        location: u32,
    },
    Output {
        location: u32,
    },
    Position,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub action: Action,
    pub operands: Vec<Expression>,
    pub bodies: Vec<Vec<Statement>>,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// A place and a value.
    Assign,
    Evaluate,
    /// Makes a local refer to a place.
    Bind(usize),
    Barrier,
    /// A condition and two arms.
    If(SelectionControl),
    /// A selector, and a body for each list of labels. Bodies fall through, as in C.
    Switch {
        labels: Vec<Vec<u64>>,
        default: Option<usize>,
    },
    /// A test, the body, and the continue construct.
    Loop(Loop),
    /// With an operand, a conditional branch that has no merge.
    Jump(Jump),
    Return,
    /// `OpKill` or `OpTerminateInvocation`.
    Discard(Op),
    Demote,
    /// Unstructured control flow. After each body, its condition leads to its target, or else to the next.
    Graph(Vec<usize>),
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub test: Test,
    /// The value of the test that ends the loop.
    pub exits_on: bool,
    pub control: LoopControl,
}

/// Where a loop's test stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    AfterHeader,
    InHeader,
    AtBottom,
    /// At the bottom of a loop whose whole body is its continue construct. It is a single block if it can be.
    AfterContinuingBody,
    Nowhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    /// Out of the innermost loop or switch.
    Break,
    BreakLoop,
    Continue,
    /// To the merge block of the `if` that directly holds it.
    LeaveIf,
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub ty: Type,
    pub kind: Kind,
    pub operands: Vec<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An integer's bits, a float in quarters, or the seed of a composite's parts.
    Constant(u64),
    /// A specialization constant, with its default.
    Specialized(u64),
    Invocation,
    Local(usize),
    /// With an operand, that element of an array of descriptors, and otherwise the first.
    Global(usize),
    /// Another invocation's slice of a global.
    Neighbour(usize),
    Part(u32),
    /// A composite and an index.
    Element,
    /// A condition and two places in buffers, chosen by a select or a phi.
    EitherPlace {
        branches: bool,
    },
    /// A new part and a composite.
    Replace(u32),
    Shuffle([u32; 4]),
    Op(Op),
    Glsl(Glsl),
    /// Between scalars or vectors of any kind.
    Convert,
    /// A word that depends on every part of its operand.
    Digest,
    /// A condition and two arms, of which only one is evaluated.
    Conditional,
    Call(usize),
    /// A place and a value.
    Atomic(Op),
    Subgroup(Op),
    /// A descriptor index that may differ between lanes.
    NonUniform,
    /// A descriptor index, a coordinate, and a level, a bias or an offset.
    Sample(Op, Texture),
    /// Reads or writes one of two views of a storage image. It takes a column of the invocation's row, and a value.
    Texel {
        op: Op,
        view: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    pub is_array: bool,
    /// Whether its sampler is a variable of its own.
    pub is_separate: bool,
}

impl Statement {
    pub fn new<const N: usize>(action: Action, operands: [Expression; N]) -> Self {
        Self { action, operands: operands.into(), bodies: Vec::new() }
    }

    pub fn assign(place: Expression, value: Expression) -> Self {
        Self::new(Action::Assign, [place, value])
    }

    pub fn holding(self, bodies: impl Into<Vec<Vec<Self>>>) -> Self {
        Self { bodies: bodies.into(), ..self }
    }

    /// Visits it and every statement within.
    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.bodies.iter().flatten().for_each(|statement| statement.walk(visit));
    }

    /// Whether it is lowered without a branch.
    pub fn is_straight(&self) -> bool {
        matches!(self.action, Action::Assign | Action::Evaluate | Action::Bind(_) | Action::Barrier | Action::Demote)
            && self.operands.iter().all(Expression::is_straight)
    }
}

impl Function {
    pub fn walk_expressions(&self, visit: &mut impl FnMut(&Expression)) {
        for statement in &self.body {
            statement.walk(&mut |statement| statement.operands.iter().for_each(|operand| operand.walk(visit)));
        }
        self.result.iter().for_each(|result| result.walk(visit));
    }
}

impl Expression {
    pub fn new(ty: Type, kind: Kind, operands: impl Into<Vec<Self>>) -> Self {
        Self { ty, kind, operands: operands.into() }
    }

    pub fn constant(ty: Type, bits: u64) -> Self {
        Self::new(ty, Kind::Constant(bits), [])
    }

    pub fn binary(self, op: Op, other: Self) -> Self {
        Self::new(self.ty, Kind::Op(op), [self, other])
    }

    pub fn with_constant(self, op: Op, bits: u64) -> Self {
        let constant = Self::constant(self.ty, bits);
        self.binary(op, constant)
    }

    pub fn compare(self, op: Op, other: Self) -> Self {
        Self::new(self.ty.with(crate::types::Scalar::Bool), Kind::Op(op), [self, other])
    }

    pub fn not(self) -> Self {
        Self::new(BOOL, Kind::Op(Op::LogicalNot), [self])
    }

    pub fn convert(self, ty: Type) -> Self {
        if self.ty == ty { self } else { Self::new(ty, Kind::Convert, [self]) }
    }

    pub fn part(self, index: u32) -> Self {
        Self::new(self.ty.part(index), Kind::Part(index), [self])
    }

    pub fn element(self, index: Self) -> Self {
        Self::new(self.ty.part(0), Kind::Element, [self, index])
    }

    /// What a place is a part of.
    pub fn root(&self) -> Kind {
        match (self.kind, &self.operands[..]) {
            (Kind::Part(_) | Kind::Element, [whole, ..]) => whole.root(),
            (kind, _) => kind,
        }
    }

    /// Visits it and every expression within.
    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.operands.iter().for_each(|operand| operand.walk(visit));
    }

    pub fn is_straight(&self) -> bool {
        !matches!(self.kind, Kind::Conditional | Kind::EitherPlace { branches: true })
            && self.operands.iter().all(Self::is_straight)
    }
}
