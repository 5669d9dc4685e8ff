//! What may be done to floating-point code, by function, width and instruction.

use super::evaluate::to_float;
use super::licence::Licence;
use crate::Options;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Capability, Decoration, ExecutionMode, FPFastMathMode, Op};
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Globals, Inst, Marks, Module, Query, Section, Type, Value};
use std::cell::Cell;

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
            return at_precision(licence & of_width(0), marks);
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
        at_precision(licence, marks)
    }
}

/// A relaxed instruction may round to fewer bits than its type has, so nothing about it is exact.
fn at_precision(licence: Licence, marks: Marks) -> Licence {
    let must_be_exact = !licence.contains(Licence::NEAREST);
    if must_be_exact && marks.contains(Marks::RELAXED_PRECISION) { Licence::empty() } else { licence }
}

/// What each function of a module may do to floating-point code. It stays right while functions are inlined or removed.
#[derive(Debug)]
pub struct FloatPolicy {
    strictest: Modes,
    /// Filled only where entry points differ.
    by_function: FxHashMap<Value, Modes>,
    /// How many globals, from the first, are known to spell neither an infinity nor a NaN.
    finite_globals: Cell<usize>,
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
            // What feeds the output may pass through calls and variables, so the whole stage is held exact. Another
            // shader may leave to the device what this one could fold, so no constant is rounded here either.
            if entry.interface.iter().any(|variable| invariant.contains(variable)) {
                modes.forbid(!Licence::IDENTITY);
            }
            (entry.function, modes)
        });
        let entries: Vec<(Value, Modes)> = entries.collect();
        let strictest = entries.iter().fold(environment, |all, &(_, modes)| all.meet(modes));
        let differ = entries.iter().any(|&(_, modes)| modes != strictest);
        let by_function = if differ { spread(module, entries) } else { FxHashMap::default() };
        Self { strictest, by_function, finite_globals: Cell::new(0) }
    }

    /// Whether a module shows that it means to have infinities or NaNs, by testing for them or by spelling one out.
    /// They may travel through any call or variable, so no rule anywhere may then assume them away.
    pub(super) fn expects_non_finite(&self, globals: &Globals) -> bool {
        // Folding declares constants, so the search goes on from where it stopped.
        let found = globals.values_since(self.finite_globals.get()).find(|&value| spells_non_finite(globals, value));
        self.finite_globals.set(found.map_or(globals.value_count(), Value::index));
        found.is_some() || globals.has_float_tests()
    }

    /// What holds for every width in every function, and so for the module's own constants.
    pub fn common_licence(&self) -> Licence {
        self.strictest.limit.iter().fold(Licence::EXACT, |all, &limit| all & limit)
    }

    pub(super) fn modes_of(&self, function: Value) -> Modes {
        self.by_function.get(&function).copied().unwrap_or(self.strictest)
    }
}

/// Whether a global is an infinity or a NaN, or an integer that a bit cast would make an infinity.
fn spells_non_finite(globals: &Globals, value: Value) -> bool {
    let inst = globals.inst(value);
    if !matches!(inst.op(), Op::Constant | Op::SpecConstant) {
        return false;
    }
    let bits = inst.literals().iter().rev().fold(0, |high, &word| high << 32 | u64::from(word));
    match globals.value_type(value) {
        Type::Float { width, encoding: None } => !to_float(bits, width).is_finite(),
        Type::Int { width, .. } => to_float(bits, width).is_infinite(),
        _ => false,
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
    for inst in globals.section(Section::Declarations).take_while(|_| globals.has_marks(Marks::INVARIANT)) {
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
