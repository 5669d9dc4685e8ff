//! Random variables, and paths into them.

use super::{Generator, INPUT};
use crate::tree::{Expression, Home, Kind, Variable};
use crate::types::{Type, UINT};
use spvopt_format::Op;

impl Generator {
    pub fn variables(&self) -> impl Iterator<Item = Expression> + Clone {
        let locals =
            self.locals.iter().enumerate().map(|(index, local)| Expression::new(local.ty, Kind::Local(index), []));
        locals.chain((0..self.globals.len()).map(|index| self.global(index)))
    }

    pub fn variable_of(&self, place: &Expression) -> Option<&Variable> {
        match place.root() {
            Kind::Local(index) => self.locals.get(index),
            Kind::Global(index) => self.globals.get(index),
            _ => None,
        }
    }

    pub fn choose_variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Expression> {
        let all = self.locals.iter().chain(&self.globals).enumerate();
        let (index, variable) = self.random.choose(all.filter(|(_, variable)| fits(variable)))?;
        let kind = index.checked_sub(self.locals.len()).map_or(Kind::Local(index), Kind::Global);
        let Variable { ty, home, .. } = *variable;
        let element = matches!(home, Home::Buffer { is_array: true, .. }).then(|| self.descriptor_index());
        Some(Expression::new(ty, kind, Vec::from_iter(element)))
    }

    /// A place of some type in a variable that fits.
    pub fn place(&mut self, ty: Type, depth: usize, fits: impl Fn(&Variable) -> bool) -> Option<Expression> {
        let mut place = self.choose_variable(|variable| variable.ty.contains(ty) && fits(variable))?;
        while place.ty != ty {
            place = self.step_into(place, depth, |part| part.contains(ty));
        }
        Some(place)
    }

    /// A place of any type.
    pub fn any_place(&mut self, depth: usize, fits: impl Fn(&Variable) -> bool) -> Expression {
        let mut place = self.choose_variable(fits).unwrap_or_else(|| self.new_local(UINT, true));
        while place.ty.count() > 4 || place.ty.count() > 0 && !self.random.one_in(3) {
            place = self.step_into(place, depth, |_| true);
        }
        place
    }

    /// A place to write to, which is often one that was just used.
    pub fn target(&mut self) -> Expression {
        if let Some(recent) = self.random.choose(self.recent.iter())
            && self.variable_of(recent).is_some_and(|variable| variable.is_assignable)
            && self.random.one_in(3)
        {
            return recent.clone();
        }
        let target = self.any_place(1, |variable| variable.is_assignable);
        let target = self.or_another_place(target, true);
        self.remember(target)
    }

    /// Sometimes chooses between a place in a buffer and another, through a variable pointer.
    pub fn or_another_place(&mut self, place: Expression, is_written: bool) -> Expression {
        let is_buffer = |it: &Variable| {
            matches!(it.home, Home::Buffer { is_array: false, .. }) && (it.is_assignable || !is_written)
        };
        if self.dialect.has_variable_pointers
            && self.variable_of(&place).is_some_and(is_buffer)
            && self.random.one_in(3)
            && let Some(home) = self.variable_of(&place).map(|variable| variable.home)
            && let is_kernel = self.dialect.is_kernel()
            && let Some(other) = self.place(place.ty, 0, |it| is_buffer(it) && (is_kernel || it.home == home))
            && (is_kernel || other.root() == place.root())
        {
            let kind = Kind::EitherPlace { branches: self.random.one_in(2) };
            return Expression::new(place.ty, kind, [self.condition(1), place, other]);
        }
        place
    }

    fn step_into(&mut self, whole: Expression, depth: usize, fits: impl Fn(Type) -> bool) -> Expression {
        let count = whole.ty.count().min(4);
        if matches!(whole.ty, Type::Struct(_)) || depth == 0 || !self.random.one_in(3) {
            let reach = if let Type::Struct(_) = whole.ty { whole.ty.count() } else { count };
            let index = self.random.choose((0..reach).filter(|&index| fits(whole.ty.part(index))));
            return whole.part(index.unwrap_or(0));
        }
        let index = self.expression(UINT, depth - 1);
        let (op, bound) = if count.is_power_of_two() { (Op::BitwiseAnd, count - 1) } else { (Op::UMod, count) };
        whole.element(index.with_constant(op, bound.into()))
    }

    pub fn input(&mut self) -> Expression {
        self.global(INPUT).part(self.random.below(6) as u32)
    }
}
