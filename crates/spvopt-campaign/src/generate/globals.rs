//! A program's global variables, and how its results reach them.

use super::{Generator, INPUT, OUTPUT, PAIR, RECORD, TRIPLE, UVEC2, WORDS};
use crate::tree::{Expression, Home, Kind, Stage, Statement, Variable};
use crate::types::{FLOAT, INT, Scalar, Type, UINT, VEC4};

/// The global that a program with floats writes them to.
const COLOUR: usize = 2;

/// Types of one size, as which buffers that overlap see the same bytes.
const SMALL_VIEWS: &[Type] = &[TRIPLE, TRIPLE, Type::Struct(&[PAIR, UINT]), Type::Array(&INT, 3)];
const LARGE_VIEWS: &[Type] = &[RECORD, RECORD, Type::Array(&UINT, 12), Type::Array(&UVEC2, 6)];

const OVERLAPPING_BINDING: u32 = 2;
/// Those below are for nests of loops.
const COLOUR_BINDING: u32 = 9;
const ARRAY_BINDING: u32 = 10;

impl Generator {
    pub fn declare_globals(&mut self) {
        let buffer = |binding| Home::Buffer { binding, is_aliased: false, is_array: false };
        let is_graphics = self.dialect.is_graphics();
        let [reads_stage, writes_stage] = [2, 4].map(|odds| is_graphics && !self.random.one_in(odds));
        self.add_global(WORDS, if reads_stage { Home::Input { location: 0 } } else { buffer(0) });
        self.globals[INPUT].is_assignable = false;
        self.add_global(WORDS, if writes_stage { Home::Output { location: 0 } } else { buffer(1) });
        if self.features.floats {
            let location = WORDS.count();
            let home = match self.dialect.stage {
                Stage::Vertex => Home::Position,
                Stage::Fragment => Home::Output { location },
                _ => buffer(COLOUR_BINDING),
            };
            self.add_global(VEC4, home);
            if is_graphics {
                self.add_global(VEC4, Home::Input { location });
            }
        }
        if self.random.one_in(2) {
            let views = if self.features.aggregates { LARGE_VIEWS } else { SMALL_VIEWS };
            let is_aliased = self.random.one_in(2);
            for _ in 0..self.random.pick(&[1, 2, 2, 3]) {
                let ty = self.random.pick(views);
                self.buffer(ty, OVERLAPPING_BINDING, is_aliased);
            }
        }
        if self.features.descriptor_arrays {
            self.add_global(TRIPLE, Home::Buffer { binding: ARRAY_BINDING, is_aliased: false, is_array: true });
        }
        for _ in 0..self.random.below(3) {
            let is_shared = self.dialect.is_kernel() || !is_graphics && self.random.one_in(4);
            let global = self.variable(if is_shared { Home::Workgroup } else { Home::Private });
            self.globals.push(global);
        }
    }

    fn add_global(&mut self, ty: Type, home: Home) -> Expression {
        let initial = matches!(home, Home::Output { .. } | Home::Position).then_some(0);
        self.globals.push(Variable { ty, home, initial, is_assignable: !matches!(home, Home::Input { .. }) });
        self.global(self.globals.len() - 1)
    }

    pub fn buffer(&mut self, ty: Type, binding: u32, is_aliased: bool) -> Expression {
        self.add_global(ty, Home::Buffer { binding, is_aliased, is_array: false })
    }

    /// Writes most variables to the output. The others leave code dead.
    pub fn show_variables(&mut self, body: &mut Vec<Statement>) {
        let is_internal = |variable: &Expression| {
            self.variable_of(variable).is_some_and(|it| {
                matches!(it.home, Home::Register | Home::Reference | Home::Function | Home::Private | Home::Workgroup)
            })
        };
        let variables: Vec<Expression> = self.variables().filter(is_internal).collect();
        let mut channels = 0..if self.features.floats { VEC4.count() } else { 0 };
        for (slot, variable) in (4..15).zip(variables) {
            if self.random.one_in(4) {
                continue;
            }
            // A digest keeps only a float's whole part.
            if matches!(variable.ty, Type::Scalar(Scalar::Float(_)))
                && let Some(channel) = channels.next()
            {
                body.push(Statement::assign(self.global(COLOUR).part(channel), variable.convert(FLOAT)));
            } else {
                let digest = Expression::new(UINT, Kind::Digest, [variable]);
                body.push(Statement::assign(self.global(OUTPUT).part(slot), digest));
            }
        }
    }
}
