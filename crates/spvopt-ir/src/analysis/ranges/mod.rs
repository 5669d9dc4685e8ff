//! What values an integer can have: known bits and ranges together, from a few instructions' worth of definitions,
//! from built-ins, and from the branches that dominate the place of asking.
//!
//! Nothing is computed ahead or kept, so an answer is right in the middle of an edit, and costs nothing until asked for.

mod built_ins;
mod guards;
mod known;
mod operations;

pub(crate) use built_ins::WorkgroupSize;
pub use known::Known;

use super::{Dominators, Relation};
use crate::integer::signed;
use crate::{Block, Body, Form, Inst, Marks, Query, Type, Value};
use guards::{Guard, Guards};
use spvopt_format::Op;

/// How many definitions deep a question goes. Each level may double its cost, and index arithmetic is rarely deeper.
const MAX_DEPTH: u32 = 5;
/// The same for the questions that are seldom decided: two variables compared, and a loop counter's direction.
const SHALLOW_DEPTH: u32 = 3;
/// The most inputs of a phi, or parts of a vector, that are looked at, since each multiplies the cost.
const MAX_ALTERNATIVES: usize = 4;

impl Known {
    /// What holds for an integer, or a vector of them, wherever it is used.
    pub fn of(body: Body<'_>, value: Value) -> Option<Self> {
        Question { body, dominators: None, guards: &[], phi: None }.answer(value, MAX_DEPTH)
    }

    /// What holds for it in one block. `dominators` may be from before edges were removed.
    pub fn at(body: Body<'_>, value: Value, block: Block, dominators: &Dominators) -> Option<Self> {
        let mut guards = Guards::new();
        guards::add_at(&mut guards, body, dominators, block);
        Question { body, dominators: Some(dominators), guards: &guards, phi: None }.answer(value, MAX_DEPTH)
    }
}

impl Relation {
    /// The ways that one integer may stand to another in one block, in each component.
    pub fn at(
        body: Body<'_>,
        pair: [Value; 2],
        is_signed: bool,
        block: Block,
        dominators: &Dominators,
    ) -> Option<Self> {
        let mut guards = Guards::new();
        guards::add_at(&mut guards, body, dominators, block);
        let [left, right] = pair.map(|value| body.resolve(value));
        let tested = guards.iter().filter(|guard| (guard.subject, guard.bound) == (left, right));
        let possible = tested.fold(Self::all(), |possible, guard| possible & guard.relation_when(is_signed));
        let question = Question { body, dominators: Some(dominators), guards: &guards, phi: None };
        let bound = Question { dominators: None, ..question }.answer(right, SHALLOW_DEPTH)?;
        // Next to nothing is decided against a bound that may be anything, so the other side is not worth asking about.
        if bound == Known::anything(bound.width) {
            return Some(possible);
        }
        let depth = if bound.constant().is_some() { MAX_DEPTH } else { SHALLOW_DEPTH };
        let known = question.answer(left, depth).filter(|known| known.width == bound.width)?;
        Some(possible & known.relation_to(bound, is_signed))
    }
}

#[derive(Clone, Copy)]
struct Question<'a> {
    body: Body<'a>,
    dominators: Option<&'a Dominators>,
    guards: &'a [Guard],
    /// The phi whose input is in question, and what is assumed of its earlier values.
    phi: Option<(Value, Known)>,
}

impl Question<'_> {
    fn answer(&self, value: Value, depth: u32) -> Option<Known> {
        let inst = self.body.inst(value);
        let Type::Int { width: width @ 1..=64, .. } = self.body.ty(self.body.scalar_type(inst.ty()?)) else {
            return None;
        };
        if let Some(bits) = inst.value().is_global().then(|| self.body.splat(value)).flatten() {
            return Some(Known::exactly(bits, width));
        }
        if depth == 0 || inst.op() == Op::Undef || !self.is_as_defined(inst) {
            return Some(Known::anything(width));
        }
        let defined = self.by_definition(inst, width, depth - 1).filter(|known| known.width == width);
        let mut known = defined.map_or(Known::anything(width), Known::sharpened);
        for guard in self.guards.iter().filter(|guard| guard.subject == inst.value()) {
            // Guards that bound one another would otherwise be followed in every order.
            let bound = Self { guards: &[], ..*self }.answer(guard.bound, depth - 1);
            if let Some(bound) = bound.filter(|bound| bound.width == width) {
                known = known.assuming(guard.relation, bound, guard.is_signed).sharpened();
            }
        }
        Some(known)
    }

    /// Whether an instruction gives just what its opcode says. A relaxed result may be computed in fewer bits and then
    /// sign-extended.
    #[inline]
    fn is_as_defined(&self, inst: Inst<'_>) -> bool {
        inst.notes().decorations.is_empty()
            || !self.body.marks(inst.value()).contains(Marks::RELAXED_PRECISION) && !self.body.is_altered(inst.value())
    }

    #[inline]
    fn by_definition(&self, inst: Inst<'_>, width: u32, depth: u32) -> Option<Known> {
        let body = self.body;
        let loaded = |pointer, component| Some(Known::wrapping(built_ins::loaded(body, pointer, component)?, width));
        let (op, operands) = match inst.form() {
            Form::Load { pointer, .. } => return loaded(pointer, None),
            Form::Phi { inputs } => return self.of_phi(inst, inputs, width, depth),
            Form::Extract { composite, path: &[lane] } => {
                return match body.form(composite) {
                    Form::Load { pointer, .. } if self.is_as_defined(body.inst(composite)) => {
                        loaded(pointer, Some(lane))
                    }
                    _ => self.answer(composite, depth),
                };
            }
            Form::SpecConstantOp { op, operands, .. } => (op, operands),
            _ => (inst.op(), inst.args()),
        };
        match op {
            Op::CompositeConstruct | Op::ConstantComposite => {
                one_of(operands.iter().map(|&part| self.answer(part, depth)))
            }
            Op::ExtInst => {
                let (function, operands) = body.glsl(inst.value())?;
                operations::glsl(function, width, |index| self.answer(*operands.get(index)?, depth))
            }
            _ => operations::core(op, width, |index| self.answer(*operands.get(index)?, depth)),
        }
    }

    fn of_phi(&self, phi: Inst<'_>, inputs: &[Value], width: u32, depth: u32) -> Option<Known> {
        if let Some((_, assumed)) = self.phi.filter(|&(own, _)| own == phi.value()) {
            return Some(assumed);
        }
        let block = phi.block()?;
        // An input may be from an earlier iteration than the guards are about, so it gets those of its own edge.
        let assuming = |assumed: Known| {
            one_of(inputs.iter().zip(self.body.predecessors(block)).map(|(&input, &from)| {
                let mut guards = Guards::new();
                if let Some(dominators) = self.dominators.filter(|_| !self.body.is_constant(input)) {
                    guards::add_on_edge(&mut guards, self.body, from, block);
                    guards::add_at(&mut guards, self.body, dominators, from);
                }
                Question { guards: &guards, phi: Some((phi.value(), assumed)), ..*self }.answer(input, depth)
            }))
        };
        // By induction, bounds hold if every input is within them whenever the phi's earlier values were.
        let proven = self
            .guess_for_counter(phi, width)
            .filter(|_| depth >= MAX_DEPTH - SHALLOW_DEPTH)
            .and_then(|guess| assuming(guess).filter(|known| guess.interval(true).includes(known.interval(true))));
        proven.or_else(|| assuming(Known::anything(width)))
    }

    /// That a counter never gets behind its constant start. Only a loop's test can show that it does not wrap.
    fn guess_for_counter(&self, phi: Inst<'_>, width: u32) -> Option<Known> {
        let (body, &[first, second]) = (self.dominators.map(|_| self.body)?, phi.args()) else { return None };
        let (start, next) =
            body.scalar(first).map(|bits| (bits, second)).or_else(|| Some((body.scalar(second)?, first)))?;
        let (op @ (Op::IAdd | Op::ISub), &[counter, step]) = (body.op(next), body.inst(next).args()) else {
            return None;
        };
        let goes_up = (op == Op::IAdd) == body.scalar(step).is_none_or(|step| signed(step, width) >= 0);
        let relation = Relation::EQUAL | if goes_up { Relation::GREATER } else { Relation::LESS };
        let guess = || Known::anything(width).assuming(relation, Known::exactly(start, width), true).sharpened();
        (body.resolve(counter) == phi.value()).then(guess)
    }
}

fn one_of(mut alternatives: impl ExactSizeIterator<Item = Option<Known>>) -> Option<Known> {
    let mut all = (alternatives.len() <= MAX_ALTERNATIVES).then(|| alternatives.next())???;
    while all != Known::anything(all.width)
        && let Some(other) = alternatives.next()
    {
        all = all.or_else(other.filter(|other| other.width == all.width)?);
    }
    Some(all)
}
