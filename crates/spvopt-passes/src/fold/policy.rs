//! What may be done to floating-point code, by function, width and instruction.

use crate::Options;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Capability, Decoration, ExecutionMode, FPFastMathMode};
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Globals, Inst, Marks, Module, Query, Section, Type, Value};

bitflags::bitflags! {
    /// Every bit is a permission, so the strictest of several licences is their intersection.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Licence: u8 {
        /// Results may be rounded to the nearest, ties to even.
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
        const FINITE = Self::NO_NAN.bits() | Self::NO_INF.bits();
        /// The algebra of real numbers.
        const FAST = Self::FINITE.bits() | Self::NO_SIGNED_ZERO.bits() | Self::REASSOCIATE.bits();
    }
}

impl Licence {
    /// The licence with its algebraic permissions replaced by those of a fast-math mask.
    fn with_fast_math(self, mask: FPFastMathMode) -> Self {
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

/// The licences of one function, for half, single and double precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Modes {
    /// For an instruction without decorations.
    default: [Licence; 3],
    /// The most that any instruction gets.
    limit: [Licence; 3],
}

fn slot_of(width: u32) -> Option<usize> {
    [16, 32, 64].iter().position(|&known| known == width)
}

impl Modes {
    fn of_environment(globals: &Globals, options: &Options) -> Self {
        let has = |capability| globals.has_capability(capability);
        let default = if has(Capability::Shader) { Licence::all() } else { Licence::EXACT };
        let limit = if has(Capability::FunctionFloatControlINTEL) || has(Capability::RoundToInfinityINTEL) {
            Licence::empty()
        } else if options.strict_floats {
            Licence::EXACT
        } else {
            Licence::all()
        };
        Self { default: [default; 3], limit: [limit; 3] }
    }

    fn meet(self, other: Self) -> Self {
        let both = |a: [Licence; 3], b: [Licence; 3]| std::array::from_fn(|slot| a[slot] & b[slot]);
        Self { default: both(self.default, other.default), limit: both(self.limit, other.limit) }
    }

    fn forbid(&mut self, permissions: Licence) {
        self.limit = self.limit.map(|limit| limit - permissions);
    }

    /// Applies the execution modes of one entry point.
    fn obey(&mut self, globals: &Globals, execution_modes: &[Inst<'_>]) {
        let mut fast_math = None;
        for inst in execution_modes {
            let Some((&mode, operands)) = inst.literals().split_first() else { continue };
            let forbidden = match (ExecutionMode(mode), inst.args()) {
                (ExecutionMode::DenormFlushToZero, _) => Licence::DENORMALS,
                (ExecutionMode::RoundingModeRTZ, _) => Licence::NEAREST,
                (ExecutionMode::SignedZeroInfNanPreserve, _) => Licence::FINITE | Licence::NO_SIGNED_ZERO,
                (ExecutionMode::ContractionOff, _) => {
                    self.forbid(Licence::REASSOCIATE);
                    continue;
                }
                (ExecutionMode::FPFastMathDefault, &[_, ty, mask]) => {
                    let masks = fast_math.get_or_insert([FPFastMathMode::None; 3]);
                    if let Type::Float { width, encoding: None } = globals.ty(ty)
                        && let Some(slot) = slot_of(width)
                    {
                        masks[slot] = FPFastMathMode(globals.scalar(mask).unwrap_or(0) as u32);
                    }
                    continue;
                }
                _ => continue,
            };
            if let Some(slot) = operands.first().copied().and_then(slot_of) {
                self.limit[slot] -= forbidden;
            }
        }
        if let Some(masks) = fast_math {
            self.default = std::array::from_fn(|slot| self.default[slot].with_fast_math(masks[slot]));
        }
    }

    /// The licence of an instruction: the strictest for the floats that it takes and gives.
    pub fn licence(&self, code: &impl Query, value: Value) -> Licence {
        let (inst, marks) = (code.inst(value), code.marks(value));
        let mask = marks.contains(Marks::OTHER).then(|| code.decoration_word(value, Decoration::FPFastMathMode));
        let mut licence = if marks.contains(Marks::NO_CONTRACTION) { Licence::EXACT } else { Licence::all() };
        let of_width = |slot: usize| self.default[slot] & self.limit[slot];
        if mask.is_none() && (1..self.default.len()).all(|slot| of_width(slot) == of_width(0)) {
            return licence & of_width(0);
        }
        for mut ty in inst.ty().into_iter().chain(inst.args().iter().filter_map(|&arg| code.type_of(arg))) {
            while let Type::Vector { component: part, .. } | Type::Matrix { column: part, .. } = code.ty(ty) {
                ty = part;
            }
            if let Type::Float { width, .. } = code.ty(ty) {
                let Some(slot) = slot_of(width) else { return Licence::empty() };
                let default = self.default[slot];
                licence &= self.limit[slot];
                licence &= mask.flatten().map_or(default, |mask| default.with_fast_math(FPFastMathMode(mask)));
            }
        }
        licence
    }
}

/// What each function of a module may do to floating-point code. It stays right while functions are inlined or removed.
#[derive(Debug)]
pub struct FloatPolicy {
    strictest: Modes,
    /// Filled only where entry points differ.
    by_function: FxHashMap<Value, Modes>,
}

impl FloatPolicy {
    pub fn new(module: &Module, options: &Options) -> Self {
        let globals = &module.globals;
        let environment = Modes::of_environment(globals, options);
        let mut execution_modes = FxHashMap::<Value, Vec<Inst<'_>>>::default();
        for inst in globals.section(Section::ExecutionModes) {
            if let Some(&function) = inst.args().first() {
                execution_modes.entry(function).or_default().push(inst);
            }
        }
        let invariant = invariant_declarations(globals);
        let entries = globals.entry_points().map(|entry| {
            let mut modes = environment;
            modes.obey(globals, execution_modes.get(&entry.function).map_or(&[], Vec::as_slice));
            // What feeds the output may pass through calls and variables, so the whole stage is held exact.
            if entry.interface.iter().any(|variable| invariant.contains(variable)) {
                modes.forbid(!Licence::EXACT);
            }
            (entry.function, modes)
        });
        let entries: Vec<(Value, Modes)> = entries.collect();
        let strictest = entries.iter().fold(environment, |all, &(_, modes)| all.meet(modes));
        let differ = entries.iter().any(|&(_, modes)| modes != strictest);
        Self { strictest, by_function: if differ { spread(module, entries) } else { FxHashMap::default() } }
    }

    /// What holds for every width in every function, and so for the module's own constants.
    pub fn common_licence(&self) -> Licence {
        self.strictest.limit.iter().fold(Licence::EXACT, |all, &limit| all & limit)
    }

    pub(super) fn modes_of(&self, function: Value) -> Modes {
        self.by_function.get(&function).copied().unwrap_or(self.strictest)
    }
}

/// Gives each function the strictest modes of the entry points that reach it.
fn spread(module: &Module, mut pending: Vec<(Value, Modes)>) -> FxHashMap<Value, Modes> {
    let (calls, mut by_function) = (CallGraph::new(module), FxHashMap::<Value, Modes>::default());
    while let Some((function, modes)) = pending.pop() {
        let modes = by_function.get(&function).map_or(modes, |known| known.meet(modes));
        if by_function.insert(function, modes) != Some(modes) {
            let callees = calls.index_of(function).into_iter().flat_map(|index| calls.callees(index));
            pending.extend(callees.map(|callee| (module.functions()[callee].value(), modes)));
        }
    }
    by_function
}

/// The types and variables that are `Invariant`, in whole or in part.
fn invariant_declarations(globals: &Globals) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    for inst in globals.section(Section::Declarations) {
        let decorations = inst.notes().decorations;
        let inherits = || inst.ty().iter().chain(inst.args()).any(|part| found.contains(part));
        if (globals.marks_in(decorations) | globals.member_marks_in(decorations)).contains(Marks::INVARIANT)
            || !found.is_empty() && inherits()
        {
            found.insert(inst.value());
        }
    }
    found
}
