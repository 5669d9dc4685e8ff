//! Shaders that resemble a front end's unoptimized output, in size and in what their code mostly is.

use super::{Features, Generator};
use crate::random::Random;
use crate::tree::{Dialect, Habit, Habits, Stage, Statement};

/// glslang's habits, and the features that most shaders use.
pub fn style(random: &mut Random) -> (Dialect, Features) {
    let stage = random.pick(&[Stage::Compute, Stage::Compute, Stage::Fragment, Stage::Fragment, Stage::Vertex]);
    let odds = [(Habit::Names, 1), (Habit::SpecConstantOps, 1), (Habit::Lines, 8), (Habit::DebugInfo, 6)];
    let habits = odds.iter().map(|&(habit, odds)| u32::from(random.one_in(odds)) << habit as u32).sum();
    let dialect = Dialect {
        version: random.pick(&[0, 3, 5, 5, 6]),
        stage,
        invocations: 4,
        has_variable_pointers: false,
        has_strict_floats: false,
        habits: Habits(habits),
    };
    let features = Features {
        floats: true,
        widths: random.one_in(5),
        vectors: true,
        aggregates: !random.one_in(3),
        specialization: random.one_in(4),
        atomics: random.one_in(8),
        references: false,
        textures: !random.one_in(3),
        texels: random.one_in(4),
        descriptor_arrays: random.one_in(8),
        discards: stage == Stage::Fragment && random.one_in(4),
        registers: 0,
    };
    (dialect, features)
}

impl Generator {
    /// An assignment, or a declaration with its value.
    pub fn plain_statement(&mut self) -> Statement {
        if self.random.one_in(2) {
            return self.assignment();
        }
        let ty = self.any_type();
        let value = self.expression(ty, 2);
        let local = self.new_local(ty, true);
        // Outside any construct, every later use comes after this assignment.
        if let Some(variable) = self.locals.last_mut().filter(|_| self.context.depth == 0) {
            variable.initial = None;
        }
        Statement::assign(local, value)
    }

    /// The entry point's statements, with about as many calls as there are functions.
    pub fn call_many(&mut self, body: &mut Vec<Statement>) {
        for _ in 0..self.functions.len() {
            self.budget = self.random.pick(&[1, 2, 6]);
            self.fill(body);
            if let Some(call) = self.call(1, |_| true) {
                body.push(self.trace(call));
            }
        }
    }
}
