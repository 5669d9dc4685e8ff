//! Makes a failing case small: tries each smaller case in turn, and keeps those that fail in the same way.

use crate::Flag;
use crate::tree::{Action, Dialect, Expression, Habits, Home, Kind, Program, Statement, Variable};

/// Counts off the places where a tree could be made smaller, until it gets to the chosen one.
struct Countdown(usize);

impl Countdown {
    fn is_due(&mut self) -> bool {
        self.0 = self.0.wrapping_sub(1);
        self.0 == usize::MAX
    }
}

pub fn shrink(program: &mut Program, flags: &mut Vec<&Flag>, mut fails: impl FnMut(&Program, &[&Flag]) -> bool) {
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for index in (0..flags.len()).rev() {
            let flag = flags.remove(index);
            if fails(program, flags) {
                has_shrunk = true;
            } else {
                flags.insert(index, flag);
            }
        }
        let mut position = 0;
        while let Some(smaller) = reduced(program, position) {
            if fails(&smaller, flags) {
                (*program, has_shrunk) = (smaller, true);
            } else {
                position += 1;
            }
        }
    }
}

/// The program with one of its reductions made, if it has that many.
fn reduced(program: &Program, position: usize) -> Option<Program> {
    let (mut program, at) = (program.clone(), &mut Countdown(position));
    let is_reduced = reduce_dialect(&mut program.dialect, at)
        || program.functions.iter_mut().rev().any(|function| {
            let locals = &mut function.locals[function.parameters..];
            reduce_statements(&mut function.body, at)
                || function.result.as_mut().is_some_and(|result| reduce_expression(result, at))
                || reduce_locals(locals, at)
        });
    is_reduced.then_some(program)
}

/// Moves a local from memory to a register.
fn reduce_locals(locals: &mut [Variable], at: &mut Countdown) -> bool {
    let Some(local) = locals.iter_mut().find(|it| it.home == Home::Function && at.is_due()) else { return false };
    local.home = Home::Register;
    true
}

fn reduce_dialect(dialect: &mut Dialect, at: &mut Countdown) -> bool {
    let habits = (0..u32::BITS).map(|bit| Dialect { habits: Habits(dialect.habits.0 & !(1 << bit)), ..*dialect });
    let invocations = if dialect.is_graphics() { dialect.invocations } else { 1 };
    let others = [Dialect { invocations, ..*dialect }, Dialect { version: 3, ..*dialect }];
    let Some(plainer) = habits.chain(others).find(|plainer| plainer != dialect && at.is_due()) else { return false };
    *dialect = plainer;
    true
}

fn reduce_statements(statements: &mut Vec<Statement>, at: &mut Countdown) -> bool {
    if let Some(index) = (0..statements.len()).rev().find(|_| at.is_due()) {
        statements.remove(index);
        return true;
    }
    for index in 0..statements.len() {
        let Statement { action, operands, bodies } = &mut statements[index];
        if let Some(body) = bodies.iter_mut().find(|_| at.is_due()).map(std::mem::take) {
            statements.splice(index..=index, body);
            return true;
        }
        if let Action::Switch { labels, default } = action
            && let Some(case) = (0..bodies.len()).find(|_| at.is_due())
        {
            labels.remove(case);
            bodies.remove(case);
            *default = default.filter(|&default| default != case).map(|default| default - usize::from(default > case));
            return true;
        }
        if bodies.iter_mut().any(|body| reduce_statements(body, at))
            || operands.iter_mut().any(|operand| reduce_expression(operand, at))
        {
            return true;
        }
    }
    false
}

fn reduce_expression(expression: &mut Expression, at: &mut Countdown) -> bool {
    let ty = expression.ty;
    let mut smaller = None;
    if !matches!(expression.kind, Kind::Constant(_)) {
        smaller = (0..2).find(|_| at.is_due()).map(|bits| Expression::constant(ty, bits));
    }
    for operand in &expression.operands {
        operand.walk(&mut |within| {
            if smaller.is_none() && within.ty == ty && at.is_due() {
                smaller = Some(within.clone());
            }
        });
    }
    if let Some(smaller) = smaller {
        *expression = smaller;
        return true;
    }
    expression.operands.iter_mut().any(|operand| reduce_expression(operand, at))
}
