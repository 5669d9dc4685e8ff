//! Statements become blocks.

use super::Lowering;
use super::blocks::{Block, NONE};
use crate::tree::{Action, Expression, Habit, Jump, Kind, Loop, Statement, Test};
use crate::types::Scalar;
use spvopt_format::{LoopControl, MemorySemantics, Op, Scope, SelectionControl};

/// What a statement can be inside of.
#[derive(Clone, Copy)]
pub enum Construct {
    If {
        merge: Block,
    },
    Switch {
        merge: Block,
    },
    Loop {
        merge: Block,
        continuing: Block,
    },
    /// Nothing jumps or returns out of this.
    Sealed,
}

impl Lowering<'_> {
    pub fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.blocks.current.is_none() {
                if !self.dialect.habits.has(Habit::DeadBlocks) || !statement.is_straight() {
                    return;
                }
                let dead = self.block();
                self.open(dead);
            }
            self.next_line();
            self.statement(statement);
        }
    }

    pub fn is_sealed(&self) -> bool {
        self.constructs.iter().any(|construct| matches!(construct, Construct::Sealed))
    }

    fn within(&mut self, construct: Construct, statements: &[Statement]) {
        self.constructs.push(construct);
        self.statements(statements);
        self.constructs.pop();
    }

    fn statement(&mut self, statement: &Statement) {
        match (&statement.action, &statement.operands[..], &statement.bodies[..]) {
            (Action::Assign, [place, value], _) => self.assign(place, value),
            (Action::Evaluate, [value], _) => _ = self.value(value),
            (&Action::Bind(local), [place], _) => self.bind(local, place),
            (Action::Barrier, ..) => {
                let memory = MemorySemantics::WorkgroupMemory | MemorySemantics::AcquireRelease;
                let memory = if self.dialect.is_kernel() { memory } else { memory | MemorySemantics::UniformMemory };
                let operands = [Scope::Workgroup.0, Scope::Workgroup.0, memory.0].map(|word| self.module.word(word));
                self.emit(Op::ControlBarrier, &operands);
            }
            (&Action::If(control), [condition], [yes, no]) => self.selection(control, condition, [yes, no]),
            (Action::Switch { labels, default }, [selector], bodies) => self.switch(selector, labels, *default, bodies),
            (&Action::Loop(shape), [test], [body, continuing]) => {
                self.repeat(shape, &self.changed_by(statement), test, body, continuing);
            }
            (&Action::Jump(jump), condition, _) => self.jump(jump, condition.first()),
            (Action::Return, value, _) => {
                if !self.is_sealed() {
                    self.leave(value.first());
                }
            }
            (&Action::Discard(op), ..) => self.discard(op),
            (Action::Demote, ..) => {
                self.require_demotion();
                self.emit(Op::DemoteToHelperInvocation, &[]);
            }
            (Action::Graph(targets), conditions, bodies) => {
                // An idle phi gives a new name to a value that does not change.
                let mut changed = self.changed_by(statement);
                for (changes, &ty) in changed.iter_mut().zip(&self.blocks.slot_types) {
                    *changes |= ty != NONE && self.dialect.habits.has(Habit::IdlePhis);
                }
                self.graph(&changed, targets, conditions, bodies);
            }
            _ => unreachable!("malformed statement {statement:?}"),
        }
    }

    pub fn leave(&mut self, value: Option<&Expression>) {
        match value.filter(|_| self.blocks.current.is_some()).map(|value| self.value(value)) {
            Some(value) => self.terminate(Op::ReturnValue, &[value], &[]),
            None => self.terminate(Op::Return, &[], &[]),
        }
    }

    fn target(&self, jump: Jump) -> Option<Block> {
        for &construct in self.constructs.iter().rev() {
            match (construct, jump) {
                (Construct::If { merge }, Jump::LeaveIf)
                | (Construct::Switch { merge }, Jump::Break)
                | (Construct::Loop { merge, .. }, Jump::Break | Jump::BreakLoop) => return Some(merge),
                (Construct::Loop { continuing, .. }, Jump::Continue) => return Some(continuing),
                (Construct::Sealed, _) | (_, Jump::LeaveIf) => return None,
                _ => {}
            }
        }
        None
    }

    fn jump(&mut self, jump: Jump, condition: Option<&Expression>) {
        let Some(target) = self.target(jump) else { return };
        let Some(condition) = condition else { return self.branch(target) };
        let next = self.block();
        let (condition, targets) = match (condition.kind, &condition.operands[..]) {
            (Kind::Op(Op::LogicalNot), [opposite]) => (opposite, [next, target]),
            _ => (condition, [target, next]),
        };
        let condition = self.value(condition);
        self.branch_on(condition, targets);
        self.open(next);
    }

    fn selection(&mut self, control: SelectionControl, condition: &Expression, arms: [&[Statement]; 2]) {
        let condition = self.value(condition);
        let merge = self.block();
        let is_direct = self.dialect.habits.has(Habit::DirectBranches);
        let [yes, no] = arms.map(|arm| match arm {
            [] => Some(merge),
            [Statement { action: Action::Jump(jump), operands, .. }] if operands.is_empty() && is_direct => {
                if *jump == Jump::LeaveIf { Some(merge) } else { self.target(*jump) }
            }
            _ => None,
        });
        let direct = [yes.filter(|_| is_direct && yes != no), no];
        let targets = direct.map(|target| target.unwrap_or_else(|| self.block()));
        self.merge(Op::SelectionMerge, &[merge], &[control.0]);
        self.branch_on(condition, targets);
        for index in (0..2).filter(|&index| direct[index].is_none()) {
            self.open(targets[index]);
            self.within(Construct::If { merge }, arms[index]);
            self.branch(merge);
        }
        self.open_merge(merge);
    }

    fn switch(
        &mut self,
        selector: &Expression,
        labels: &[Vec<u64>],
        default: Option<usize>,
        bodies: &[Vec<Statement>],
    ) {
        let scalar = selector.ty.scalar().unwrap_or(Scalar::Bool);
        let selector = self.value(selector);
        let blocks: Vec<Block> = (0..=bodies.len()).map(|_| self.block()).collect();
        let merge = blocks[bodies.len()];
        let default = default.map_or(merge, |index| blocks[index]);
        let (mut operands, mut targets) = (vec![selector, self.blocks.label(default)], vec![default]);
        for (labels, &block) in labels.iter().zip(&blocks) {
            for &label in labels {
                operands.extend(self.module.literal(scalar, label));
                operands.push(self.blocks.label(block));
                targets.push(block);
            }
        }
        self.merge(Op::SelectionMerge, &[merge], &[0]);
        self.terminate(Op::Switch, &operands, &targets);
        for (index, body) in bodies.iter().enumerate() {
            self.open(blocks[index]);
            self.within(Construct::Switch { merge }, body);
            self.branch(blocks[index + 1]);
        }
        self.open_merge(merge);
    }

    /// Marks the locals that a statement may give new values.
    fn changed_by(&self, statement: &Statement) -> Vec<bool> {
        let mut changed = vec![false; self.blocks.slots.len()];
        statement.walk(&mut |statement| {
            let mut mark = |root| {
                if let Kind::Local(local) = root {
                    changed[local] |= self.blocks.slot_types[local] != NONE;
                }
            };
            for operand in &statement.operands {
                operand.walk(&mut |expression| {
                    if let Kind::Call(_) = expression.kind {
                        expression.operands.iter().for_each(|argument| mark(argument.root()));
                    }
                });
            }
            match (&statement.action, statement.operands.first()) {
                (Action::Assign, Some(place)) => mark(place.root()),
                (&Action::Bind(local), _) => changed[local] = true,
                _ => {}
            }
        });
        changed
    }

    fn repeat(&mut self, shape: Loop, changed: &[bool], test: &Expression, body: &[Statement], tail: &[Statement]) {
        let [header, merge] = [self.block(), self.block()];
        let is_all_continuing = shape.test == Test::AfterContinuingBody;
        let is_single = is_all_continuing && test.is_straight() && body.iter().chain(tail).all(Statement::is_straight);
        let continuing = if is_single { header } else { self.block() };
        let declare = |this: &mut Self| {
            let count = shape.control.contains(LoopControl::PartialCount).then_some(2);
            let control: Vec<u32> = [shape.control.0].into_iter().chain(count).collect();
            this.merge(Op::LoopMerge, &[merge, continuing], &control);
        };
        let go_on = |this: &mut Self, test, next| {
            this.branch_on(test, if shape.exits_on { [merge, next] } else { [next, merge] });
        };
        self.branch(header);
        self.open_with(header, changed);
        let at_header = self.blocks.slots.clone();

        if is_single {
            self.statements(body);
            self.statements(tail);
            let test = self.value(test);
            declare(self);
            go_on(self, test, header);
            return self.open(merge);
        }

        let first = if body.is_empty() || is_all_continuing { continuing } else { self.block() };
        if shape.test == Test::InHeader && test.is_straight() {
            let test = self.value(test);
            declare(self);
            go_on(self, test, first);
        } else if matches!(shape.test, Test::InHeader | Test::AfterHeader) {
            let testing = self.block();
            declare(self);
            self.branch(testing);
            self.open(testing);
            let test = self.value(test);
            go_on(self, test, first);
        } else {
            declare(self);
            self.branch(first);
        }
        if first != continuing {
            self.open(first);
            self.within(Construct::Loop { merge, continuing }, body);
            self.branch(continuing);
        }
        self.blocks.slots = at_header;
        self.open(continuing);
        if self.blocks.has_edges(continuing) {
            self.within(Construct::Sealed, if is_all_continuing { body } else { &[] });
            self.within(Construct::Sealed, tail);
            if matches!(shape.test, Test::AtBottom | Test::AfterContinuingBody) && self.blocks.current.is_some() {
                let test = self.value(test);
                go_on(self, test, header);
            }
        }
        self.branch(header);
        self.open_merge(merge);
    }

    fn graph(&mut self, changed: &[bool], targets: &[usize], conditions: &[Expression], bodies: &[Vec<Statement>]) {
        let blocks: Vec<Block> = (0..=bodies.len()).map(|_| self.block()).collect();
        self.branch(blocks[0]);
        for (index, body) in bodies.iter().enumerate() {
            self.open_with(blocks[index], changed);
            self.within(Construct::Sealed, body);
            if self.blocks.current.is_some() {
                let condition = self.value(&conditions[index]);
                self.branch_on(condition, [blocks[targets[index]], blocks[index + 1]]);
            }
        }
        self.open_merge(blocks[bodies.len()]);
    }
}
