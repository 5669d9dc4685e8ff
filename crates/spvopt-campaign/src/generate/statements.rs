//! Random statements, other than loops.

use super::{Context, Generator, MAX_WEIGHT, OUTPUT};
use crate::Profile;
use crate::tree::{Action, Expression, Home, Jump, Kind, Statement, Variable};
use crate::types::{Scalar, UINT};
use spvopt_format::{Op, SelectionControl};

const MAX_DEPTH: usize = 5;

impl Generator {
    pub fn statement(&mut self, out: &mut Vec<Statement>) {
        self.budget = self.budget.saturating_sub(1);
        if self.profile == Profile::FrontEnd && !self.random.one_in(3) {
            return out.push(self.plain_statement());
        }
        let may_nest = self.budget > 0 && self.context.depth < MAX_DEPTH;
        let may_repeat = may_nest && self.context.weight * 4 <= MAX_WEIGHT;
        let has_barriers = self.dialect.invocations > 1 && !self.dialect.is_graphics();
        let has_waterfalls = self.features.descriptor_arrays && self.dialect.has_subgroups();
        let statement = match self.random.below(40) {
            0..2 if may_nest => return self.echo(out),
            2..6 if may_nest => Some(self.selection()),
            6..8 if may_nest => Some(self.switch()),
            8..10 if may_nest => Some(self.wrapper()),
            10..15 if may_repeat => return self.random_loop(out),
            15 if may_repeat && self.dialect.is_kernel() => return self.graph(out),
            15..19 => self.conditional_jump(),
            19..22 => self.call(1, |_| true).map(|call| self.trace(call)),
            22 if self.context.is_converged && has_barriers => return self.exchange(out),
            23..25 if self.features.references => Some(self.bind()),
            25..27 => {
                let ty = self.any_type();
                let value = self.expression(ty, 1);
                Some(self.trace(value))
            }
            27..29 if self.features.discards => Some(self.discard()),
            29..32 if may_repeat && has_waterfalls => return self.waterfall(out),
            32..36 if self.features.textures => self.keep_for_later(|this, ty| Some(this.sampled(ty, 1))),
            36..38 if self.features.floats => self.keep_for_later(|this, ty| this.derivative(ty, 1)),
            38.. if self.features.texels => {
                let texel = self.texel(1);
                Some(self.trace(texel))
            }
            _ => None,
        };
        out.push(statement.unwrap_or_else(|| self.assignment()));
    }

    /// The statements of a construct.
    pub fn block(&mut self, context: Context, most: usize) -> Vec<Statement> {
        let outer = std::mem::replace(&mut self.context, Context { depth: context.depth + 1, ..context });
        self.weight = self.weight.max(context.weight);
        let mut body = Vec::new();
        for _ in 0..(1 + self.random.below(most)).min(self.budget.max(1)) {
            self.statement(&mut body);
        }
        if self.random.one_in(if context.is_in_if { 3 } else { 12 }) {
            body.extend(self.jump());
            if self.random.one_in(4) {
                body.push(self.assignment());
            }
        }
        self.context = outer;
        body
    }

    pub fn assignment(&mut self) -> Statement {
        let target = self.target();
        let depth = self.random.pick(&[0, 1, 1, 2]);
        let value = self.expression(target.ty, depth);
        if matches!(target.ty.scalar(), Some(Scalar::Signed(_) | Scalar::Unsigned(_))) && self.random.one_in(2) {
            let op = self.random.pick(&[Op::IAdd, Op::IAdd, Op::ISub, Op::BitwiseXor]);
            return Statement::assign(target.clone(), target.binary(op, value));
        }
        Statement::assign(target, value)
    }

    /// Mixes a value into the output, so that the order and number of evaluations show.
    pub fn trace(&mut self, value: Expression) -> Statement {
        let slot = self.global(OUTPUT).part(self.random.below(4) as u32);
        if matches!(value.kind, Kind::Call(callee) if self.functions[callee].result.is_none() || self.random.one_in(4))
        {
            return Statement::new(Action::Evaluate, [value]);
        }
        let digest = Expression::new(UINT, Kind::Digest, [value]);
        Statement::assign(slot.clone(), digest.binary(Op::IAdd, slot.with_constant(Op::IMul, 3)))
    }

    fn bind(&mut self) -> Statement {
        let place = self.any_place(1, |variable| variable.is_assignable && variable.home != Home::Register);
        self.declare(Variable { ty: place.ty, home: Home::Reference, initial: None, is_assignable: true });
        Statement::new(Action::Bind(self.locals.len() - 1), [place])
    }

    /// Reads another invocation's memory, between barriers.
    fn exchange(&mut self, out: &mut Vec<Statement>) {
        let mut place = self.any_place(0, |variable| {
            variable.is_assignable && matches!(variable.home, Home::Workgroup | Home::Buffer { .. })
        });
        let own = place.clone();
        let mut root = &mut place;
        while matches!(root.kind, Kind::Part(_) | Kind::Element) {
            root = &mut root.operands[0];
        }
        if let Kind::Global(global) = root.kind {
            root.kind = Kind::Neighbour(global);
        }
        let (copy, barrier) = (self.new_local(place.ty, true), Statement::new(Action::Barrier, []));
        for _ in 0..self.random.pick(&[1, 2]) {
            out.push(Statement::assign(own.clone(), self.expression(own.ty, 1)));
            out.extend([barrier.clone(), Statement::assign(copy.clone(), place.clone()), barrier.clone()]);
            out.push(self.trace(copy.clone()));
        }
    }

    fn jump(&mut self) -> Option<Statement> {
        let Context { may_break, may_continue, may_return, is_in_if, .. } = self.context;
        let jumps = [
            (may_break, Some(Jump::Break)),
            (may_break, Some(Jump::Break)),
            (may_continue, Some(Jump::BreakLoop)),
            (may_continue, Some(Jump::Continue)),
            (may_continue, Some(Jump::Continue)),
            (is_in_if && self.random.one_in(3), Some(Jump::LeaveIf)),
            (may_return && !self.context.is_converged && self.random.one_in(2), None),
            (may_return && self.result.is_some(), None),
        ];
        Some(match self.random.choose(jumps.iter().filter(|(is_allowed, _)| *is_allowed))?.1 {
            Some(jump) => Statement::new(Action::Jump(jump), []),
            None => {
                let operands = self.result.map(|ty| self.expression(ty, 1)).into_iter().collect();
                Statement { action: Action::Return, operands, bodies: Vec::new() }
            }
        })
    }

    fn conditional_jump(&mut self) -> Option<Statement> {
        let jump = self.jump()?;
        let condition = self.condition(1);
        Some(self.jump_if(condition, jump))
    }

    pub fn jump_if(&mut self, condition: Expression, jump: Statement) -> Statement {
        let selection = Action::If(SelectionControl::None);
        match (self.random.below(4), &jump.action) {
            (0..2, Action::Jump(_)) | (_, Action::Jump(Jump::LeaveIf)) => Statement::new(jump.action, [condition]),
            (2, _) => Statement::new(selection, [condition.not()]).holding([vec![], vec![jump]]),
            _ => Statement::new(selection, [condition]).holding([vec![jump], vec![]]),
        }
    }

    fn selection(&mut self) -> Statement {
        let condition = self.condition(2);
        let context = Context { is_in_if: true, is_converged: false, ..self.context };
        let arms = [10, 2].map(|odds| if self.random.one_in(odds) { Vec::new() } else { self.block(context, 2) });
        let control = match self.random.below(10) {
            0 => SelectionControl::Flatten,
            1 => SelectionControl::DontFlatten,
            _ => SelectionControl::None,
        };
        Statement::new(Action::If(control), [condition]).holding(arms)
    }

    fn switch(&mut self) -> Statement {
        let ty = self.integer_type();
        let selector = match self.random.below(6) {
            1.. if self.keys > 0 => match self.key() {
                key if matches!(key.ty.scalar(), Some(Scalar::Signed(_) | Scalar::Unsigned(_))) => key,
                key => key.convert(ty),
            },
            0 => Expression::constant(ty, self.random.below(4) as u64),
            1 => self.expression(ty, 1),
            _ => self.expression(ty, 0).with_constant(Op::BitwiseAnd, 3),
        };
        let count = 1 + self.random.below(4);
        self.switch_on(selector, count)
    }

    /// A switch with this many bodies.
    pub fn switch_on(&mut self, selector: Expression, count: usize) -> Statement {
        let default = Some(self.random.below(count + 2)).filter(|&index| index < count);
        let mut unused = vec![0, 1, 2, 3, 4, 5, u64::MAX, 100];
        let context = Context { may_break: true, is_in_if: false, is_converged: false, ..self.context };
        let (mut labels, mut bodies) = (Vec::new(), Vec::new());
        for index in 0..count {
            let wanted = self.random.pick(&[1, 1, 1, 2]) - usize::from(default == Some(index));
            labels.push((0..wanted).map(|_| unused.remove(self.random.below(unused.len().min(4)))).collect());
            let mut body = if self.random.one_in(8) { Vec::new() } else { self.block(context, 2) };
            body.extend((!self.random.one_in(3)).then(|| Statement::new(Action::Jump(Jump::Break), [])));
            bodies.push(body);
        }
        Statement::new(Action::Switch { labels, default }, [selector]).holding(bodies)
    }
}
