//! Grows random trees. Each program draws its own subset of features, so that rare ones meet often.
//!
//! Results are defined by construction: loops are counted, indices and shifts are bounded, divisors are not zero,
//! invocations keep to their own memory between barriers, and variables are written before they are read.

mod descriptors;
mod dispatch;
mod echoes;
mod expressions;
mod front_end;
mod globals;
mod graphics;
mod loops;
mod nests;
mod places;
mod statements;

use crate::Profile;
use crate::random::Random;
use crate::tree::{Dialect, Expression, Function, Habit, Habits, Home, Kind, Program, Stage, Statement, Variable};
use crate::types::{BOOL, FLOAT, INT, Scalar, Type, UINT};
use spvopt_format::FunctionControl;

const WORDS: Type = Type::Array(&UINT, 16);
const UVEC2: Type = Type::Vector(Scalar::Unsigned(32), 2);
const PAIR: Type = Type::Struct(&[UINT, INT]);
const TRIPLE: Type = Type::Array(&UINT, 3);
const RECORD: Type = Type::Struct(&[UINT, TRIPLE, UVEC2, Type::Array(&PAIR, 2), FLOAT]);

const AGGREGATES: &[Type] = &[
    PAIR,
    TRIPLE,
    TRIPLE,
    Type::Array(&PAIR, 2),
    Type::Array(&TRIPLE, 2),
    Type::Array(&UVEC2, 2),
    Type::Array(&INT, 1),
    Type::Struct(&[BOOL, PAIR, TRIPLE]),
    Type::Struct(&[UVEC2, Type::SpecializedArray(&UINT)]),
];

/// The globals that every program has.
const INPUT: usize = 0;
const OUTPUT: usize = 1;

/// Roughly how many times one statement may run.
const MAX_WEIGHT: usize = 100;

/// One program of the general profile in this many is an uber-shader, which costs as much as several others.
const DISPATCH_INTERVAL: u64 = 53;

struct Features {
    floats: bool,
    widths: bool,
    vectors: bool,
    aggregates: bool,
    specialization: bool,
    atomics: bool,
    references: bool,
    textures: bool,
    texels: bool,
    descriptor_arrays: bool,
    discards: bool,
    /// Out of four locals, how many are in registers.
    registers: usize,
}

/// What surrounds the statement that is being made.
#[derive(Clone, Copy, Default)]
struct Context {
    depth: usize,
    weight: usize,
    may_break: bool,
    may_continue: bool,
    may_return: bool,
    is_in_if: bool,
    /// Whether all invocations get here together.
    is_converged: bool,
}

struct Generator {
    profile: Profile,
    random: Random,
    dialect: Dialect,
    features: Features,
    globals: Vec<Variable>,
    functions: Vec<Function>,
    /// For each function, the greatest weight in it.
    weights: Vec<usize>,

    locals: Vec<Variable>,
    /// How many parameters most conditions are to test.
    keys: usize,
    result: Option<Type>,
    context: Context,
    weight: usize,
    /// How many more statements the function may have.
    budget: usize,
    /// Expressions to repeat, so that there is something to reuse and forward.
    recent: Vec<Expression>,
    /// In a waterfall loop, the descriptor index that the lanes there agree on.
    agreed_index: Option<Expression>,
}

pub fn generate(seed: u64, profile: Profile) -> Program {
    let is_dispatch = profile == Profile::General && seed.is_multiple_of(DISPATCH_INTERVAL);
    let profile = if is_dispatch { Profile::Dispatch } else { profile };
    let mut generator = Generator::new(Random::new(seed), profile);
    let callees = generator.random.pick(match profile {
        Profile::Loops => &[0, 0, 0, 1],
        Profile::FrontEnd => &[2, 4, 8, 12, 20],
        Profile::General | Profile::Dispatch => &[0, 1, 1, 2, 3],
    });
    for _ in 0..callees {
        generator.callee();
    }
    if profile == Profile::Dispatch {
        generator.dispatcher();
    }
    generator.main(profile);
    Program { dialect: generator.dialect, globals: generator.globals, functions: generator.functions }
}

fn dialect(random: &mut Random) -> Dialect {
    let stage = match random.below(20) {
        0..2 => Stage::Kernel,
        2..10 => Stage::Compute,
        10..13 => Stage::Vertex,
        _ => Stage::Fragment,
    };
    let (version, is_kernel, mut habits) = (random.below(7) as u8, stage == Stage::Kernel, random.bits() as u32);
    let mut drop = |habit: Habit, is_dropped: bool| habits &= !(u32::from(is_dropped) << habit as u32);
    use Habit::*;
    // These are rarer than the rest.
    for habit in [Lines, DebugInfo, DeadBlocks, IdlePhis, NullConstants, Names, Precise, PreservesSpecialFloats] {
        drop(habit, !random.one_in(3));
    }
    for habit in [DebugInfo, Reconverges, Relaxed, Precise, PreservesSpecialFloats] {
        drop(habit, is_kernel);
    }
    let invocations = match stage {
        Stage::Vertex | Stage::Fragment => 4,
        Stage::Compute if random.one_in(4) => random.pick(&[2, 2, 4]),
        _ => 1,
    };
    let has_variable_pointers = is_kernel || version >= 3 && random.one_in(8);
    Dialect { version, stage, invocations, has_variable_pointers, has_strict_floats: false, habits: Habits(habits) }
}

impl Generator {
    fn new(mut random: Random, profile: Profile) -> Self {
        let dialect = dialect(&mut random);
        let floats = match dialect.stage {
            Stage::Kernel => false,
            Stage::Compute => random.one_in(3),
            Stage::Vertex | Stage::Fragment => !random.one_in(5),
        };
        let dialect = Dialect { has_strict_floats: floats && random.one_in(3), ..dialect };
        let features = Features {
            floats,
            widths: random.one_in(4),
            vectors: random.one_in(3),
            aggregates: random.one_in(2),
            specialization: random.one_in(5),
            atomics: random.one_in(5),
            references: random.one_in(4),
            textures: floats && !random.one_in(4),
            texels: !dialect.is_kernel() && random.one_in(6),
            descriptor_arrays: !dialect.is_kernel() && random.one_in(if dialect.invocations > 1 { 2 } else { 8 }),
            discards: dialect.stage == Stage::Fragment && !random.one_in(3),
            registers: random.pick(if profile == Profile::Loops { &[0, 3, 4, 4, 4] } else { &[0, 0, 2, 3, 4] }),
        };
        let (dialect, features) =
            if profile == Profile::FrontEnd { front_end::style(&mut random) } else { (dialect, features) };
        let mut generator = Self {
            profile,
            random,
            dialect,
            features,
            globals: Vec::new(),
            functions: Vec::new(),
            weights: Vec::new(),
            locals: Vec::new(),
            keys: 0,
            result: None,
            context: Context::default(),
            weight: 1,
            budget: 0,
            recent: Vec::new(),
            agreed_index: None,
        };
        generator.declare_globals();
        generator
    }

    fn global(&self, index: usize) -> Expression {
        Expression::new(self.globals[index].ty, Kind::Global(index), [])
    }

    fn variable(&mut self, home: Home) -> Variable {
        Variable { ty: self.any_type(), home, initial: Some(self.random.below(6) as u64), is_assignable: true }
    }

    fn local_home(&mut self) -> Home {
        if self.random.below(4) < self.features.registers { Home::Register } else { Home::Function }
    }

    fn declare(&mut self, local: Variable) -> Expression {
        self.locals.push(local);
        Expression::new(local.ty, Kind::Local(self.locals.len() - 1), [])
    }

    fn new_local(&mut self, ty: Type, is_assignable: bool) -> Expression {
        let (home, initial) = (self.local_home(), Some(self.random.below(3) as u64));
        self.declare(Variable { ty, home, initial, is_assignable })
    }

    fn integer_type(&mut self) -> Type {
        let width = if self.features.widths { self.random.pick(&[8, 16, 32, 64]) } else { 32 };
        Type::Scalar(if self.random.one_in(4) { Scalar::Signed(width) } else { Scalar::Unsigned(width) })
    }

    fn number_type(&mut self) -> Type {
        if self.features.floats && self.random.one_in(2) {
            Type::Scalar(Scalar::Float(if self.features.widths { self.random.pick(&[16, 32, 64]) } else { 32 }))
        } else {
            self.integer_type()
        }
    }

    fn any_type(&mut self) -> Type {
        match self.random.below(10) {
            0 => BOOL,
            1..4 if self.features.vectors => {
                let scalar = self.number_type().scalar().filter(|_| !self.random.one_in(8)).unwrap_or(Scalar::Bool);
                Type::Vector(scalar, self.random.pick(&[2, 2, 3, 4]))
            }
            4 if self.features.aggregates && self.features.floats => Type::Matrix,
            4..8 if self.features.aggregates => self.random.pick(AGGREGATES),
            _ => self.number_type(),
        }
    }

    /// Declares a few locals, and gives most of them values that are not constant.
    fn begin(&mut self, budget: usize) -> Vec<Statement> {
        (self.budget, self.weight) = (budget, 1);
        self.recent.clear();
        let mut body = Vec::new();
        for _ in 0..1 + self.random.below(3) {
            let (ty, keeps_constant) = (self.any_type(), self.random.one_in(3));
            let value = (!keeps_constant).then(|| self.expression(ty, 1));
            let local = self.new_local(ty, true);
            if let Some(value) = value {
                let newest = self.locals.len() - 1;
                self.locals[newest].initial = None;
                body.push(Statement::assign(local, value));
            }
        }
        body
    }

    fn callee(&mut self) {
        let (parameters, is_aliased) = (self.random.below(4), self.random.one_in(3));
        for _ in 0..parameters {
            let private =
                self.random.choose(self.globals.iter().filter(|global| global.home == Home::Private)).copied();
            let parameter = match (self.random.below(4), private) {
                (0, Some(private)) if is_aliased => private,
                (0..2, _) => Variable { is_assignable: !self.random.one_in(3), ..self.variable(Home::Function) },
                _ => self.variable(Home::Register),
            };
            self.declare(parameter);
        }
        self.result = (!self.random.one_in(3)).then(|| self.any_type());
        self.context = Context { weight: 1, may_return: true, ..Context::default() };
        let budget = self.random.pick(if self.profile == Profile::FrontEnd { &[1, 3, 8, 20] } else { &[1, 3, 5, 8] });
        let mut body = self.begin(budget);
        self.fill(&mut body);
        let result = self.result.map(|ty| self.expression(ty, 2));
        let control = match self.random.below(12) {
            0 => FunctionControl::DontInline,
            1 => FunctionControl::Inline,
            _ => FunctionControl::None,
        };
        self.end(Function { locals: Vec::new(), parameters, is_aliased, control, body, result });
    }

    fn main(&mut self, profile: Profile) {
        self.result = None;
        let may_return = self.dialect.invocations == 1 || self.dialect.is_graphics();
        self.context = Context { weight: 1, may_return, is_converged: true, ..Context::default() };
        let budget = self.random.pick(&[3, 6, 10, 16]);
        let mut body = self.begin(budget);
        body.push(Statement::assign(self.global(OUTPUT).part(15), Expression::constant(UINT, 1)));
        match profile {
            Profile::General => self.fill(&mut body),
            Profile::Loops => self.nests(&mut body),
            Profile::Dispatch => self.dispatches(&mut body),
            Profile::FrontEnd => self.call_many(&mut body),
        }
        self.show_variables(&mut body);
        let control = FunctionControl::None;
        self.end(Function { locals: Vec::new(), parameters: 0, is_aliased: false, control, body, result: None });
    }

    fn fill(&mut self, body: &mut Vec<Statement>) {
        while self.budget > 0 {
            self.statement(body);
        }
    }

    fn end(&mut self, function: Function) {
        self.functions.push(Function { locals: std::mem::take(&mut self.locals), ..function });
        self.weights.push(self.weight);
    }
}
