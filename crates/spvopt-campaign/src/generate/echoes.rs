//! Selections that repeat something: a condition, a selector, their arms' work, a store or a sample.
//! Chance alone seldom makes them.

use super::{Context, Generator};
use crate::tree::{Action, Expression, Jump, Statement};
use crate::types::{BOOL, Scalar, Type, UINT};
use spvopt_format::{Op, SelectionControl};

fn selection(condition: Expression, arms: [Vec<Statement>; 2]) -> Statement {
    Statement::new(Action::If(SelectionControl::None), [condition]).holding(arms)
}

impl Generator {
    pub fn echo(&mut self, out: &mut Vec<Statement>) {
        match self.random.below(9) {
            0 => self.repeated_condition(out),
            1 => self.flagged(out),
            2 => self.twin_arms(out),
            3 => self.nested_conditions(out),
            4 => self.repeated_selector(out),
            5 => self.small_switch(out),
            6 if self.features.textures => self.repeated_sample(out),
            7 if self.features.vectors => self.rewritten_components(out),
            _ => self.overwritten_store(out),
        }
    }

    fn arm(&mut self) -> Vec<Statement> {
        let context = Context { is_in_if: true, is_converged: false, ..self.context };
        if self.random.one_in(3) { Vec::new() } else { self.block(context, 1) }
    }

    fn repeated_condition(&mut self, out: &mut Vec<Statement>) {
        let (condition, kept) = (self.condition(1), self.new_local(BOOL, false));
        out.push(Statement::assign(kept.clone(), condition));
        for _ in 0..self.random.pick(&[2, 2, 3]) {
            let condition = if self.random.one_in(3) { kept.clone().not() } else { kept.clone() };
            out.push(selection(condition, [self.arm(), self.arm()]));
            out.extend(self.random.one_in(3).then(|| self.assignment()));
        }
    }

    /// One selection sets a flag that the next tests.
    fn flagged(&mut self, out: &mut Vec<Statement>) {
        let (condition, flag) = (self.condition(1), self.new_local(UINT, false));
        let set = |bits| Statement::assign(flag.clone(), Expression::constant(UINT, bits));
        out.extend([set(0), selection(condition, [[vec![set(1)], self.arm()].concat(), self.arm()])]);
        let is_set = flag.compare(Op::INotEqual, Expression::constant(UINT, 0));
        out.push(selection(is_set, [self.arm(), self.arm()]));
    }

    fn twin_arms(&mut self, out: &mut Vec<Statement>) {
        let (condition, first, target) = (self.condition(1), self.assignment(), self.target());
        let arms = [(); 2].map(|()| {
            let last = Statement::assign(target.clone(), self.expression(target.ty, 1));
            let mut arm = [vec![first.clone()], self.arm(), vec![last]].concat();
            if self.random.one_in(4) {
                arm.swap(0, 1);
            }
            arm
        });
        out.push(selection(condition, arms));
        out.extend(self.random.one_in(3).then_some(first));
    }

    fn nested_conditions(&mut self, out: &mut Vec<Statement>) {
        let mut body = self.arm();
        for _ in 0..self.random.pick(&[2, 2, 3]) {
            let arms = if self.random.one_in(4) { [Vec::new(), body] } else { [body, Vec::new()] };
            body = vec![selection(self.condition(0), arms)];
        }
        out.extend(body);
    }

    /// A value from -1 to 2, so that most labels are met, and a negative one too.
    fn selector(&mut self) -> Expression {
        let ty = self.integer_type();
        self.expression(ty, 0).with_constant(Op::BitwiseAnd, 3).with_constant(Op::ISub, 1)
    }

    fn repeated_selector(&mut self, out: &mut Vec<Statement>) {
        let selector = self.selector();
        let kept = self.new_local(selector.ty, false);
        let switch = |this: &mut Self| {
            let count = 1 + this.random.below(3);
            this.switch_on(kept.clone(), count)
        };
        let mut outer = switch(self);
        outer.bodies.iter_mut().for_each(|body| body.insert(0, switch(self)));
        out.extend([Statement::assign(kept, selector), outer]);
    }

    /// A switch that only chooses a value, with cases that are empty or cheap enough to flatten.
    fn small_switch(&mut self, out: &mut Vec<Statement>) {
        let (selector, local) = (self.selector(), self.new_local(UINT, true));
        let count = 1 + self.random.below(4);
        let default = Some(self.random.below(count + 1)).filter(|&index| index < count);
        let mut unused = vec![0, 1, 2, u64::MAX, 3, 4, 5, 6];
        let (mut labels, mut bodies) = (Vec::new(), Vec::new());
        for index in 0..count {
            let mut body = Vec::new();
            body.extend((!self.random.one_in(3)).then(|| Statement::assign(local.clone(), self.expression(UINT, 1))));
            body.extend((!self.random.one_in(6)).then(|| Statement::new(Action::Jump(Jump::Break), [])));
            let wanted = self.random.pick(&[1, 1, 1, 2]) - usize::from(default == Some(index));
            labels.push((0..wanted).map(|_| unused.remove(self.random.below(unused.len().min(4)))).collect());
            bodies.push(body);
        }
        out.extend([Statement::new(Action::Switch { labels, default }, [selector]).holding(bodies), self.trace(local)]);
    }

    fn overwritten_store(&mut self, out: &mut Vec<Statement>) {
        let target = self.target();
        let store = |this: &mut Self| Statement::assign(target.clone(), this.expression(target.ty, 1));
        out.extend([store(self), selection(self.condition(1), [self.arm(), self.arm()]), store(self)]);
    }

    fn repeated_sample(&mut self, out: &mut Vec<Statement>) {
        let sample = self.sampled(UINT, 0);
        let arms = [(); 2].map(|()| [self.arm(), vec![self.trace(sample.clone())]].concat());
        out.extend([self.trace(sample), selection(self.condition(1), arms)]);
    }

    /// Stores a vector whole, and then updates its components, with other statements between.
    fn rewritten_components(&mut self, out: &mut Vec<Statement>) {
        let ty = Type::Vector(Scalar::Unsigned(32), 4);
        let place = self.place(ty, 1, |variable| variable.is_assignable);
        let whole = place.unwrap_or_else(|| self.new_local(ty, false));
        out.push(Statement::assign(whole.clone(), self.expression(ty, 1)));
        for _ in 0..self.random.pick(&[1, 2, 3]) {
            let [read, written] = [(); 2].map(|()| whole.clone().part(self.random.below(4) as u32));
            let update = Statement::assign(written, read.binary(Op::IAdd, self.expression(UINT, 1)));
            match self.random.below(5) {
                0 => out.push(selection(self.condition(1), [vec![update], self.arm()])),
                1 => out.extend([self.assignment(), update]),
                2 => out.extend([self.trace(whole.clone()), update]),
                _ => out.push(update),
            }
        }
        out.push(self.trace(whole));
    }
}
