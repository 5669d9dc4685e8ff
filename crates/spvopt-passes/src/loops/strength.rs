//! Replacing multiplications and divisions with cheaper operations.
//!
//! ```text
//! x * 8,  x / 8u,  x % 8u               →    x << 3,  x >> 3,  x & 7
//! for (i = a; ; i += s) use(i * k);     →    for (i = a, p = a * k; ; i += s, p += s * k) use(p);
//! ```

use super::for_each_nest;
use rustc_hash::FxHashMap;
use spvopt_format::Op;
use spvopt_ir::analysis::{Loop, LoopNest};
use spvopt_ir::{Block, Body, Cap, Editor, Marks, Query, Type, Value};

/// Each takes a register for the whole loop.
const NEW_COUNTERS: Cap = Cap::new(4, "new counters in one loop");

pub fn reduce_strength(editor: &mut Editor<'_>) {
    editor.all_values().for_each(|value| _ = use_bit_operation(editor, value));
    for_each_nest(editor, add_counters);
}

/// Inner loops go first, since the start of a new counter may be a multiple of an outer loop's.
fn add_counters(editor: &mut Editor<'_>, nest: &LoopNest) {
    let mut multiples = Multiples::default();
    for (position, block, _) in nest.looped_blocks() {
        editor.insts(block).for_each(|inst| multiples.file(editor.body(), inst.value(), (position, Side::In)));
    }
    let loops: Vec<Loop> = nest.headers().iter().filter_map(|&header| nest.at(editor, header)).collect();
    let first_new_block = editor.block_count();
    for of_loop in loops.iter().rev() {
        // A new block that matters to this loop is the preheader of one inside it.
        let is_inside = |block: Block| of_loop.contains(block) || block.index() >= first_new_block;
        let is_invariant = |value| !editor.inst(value).block().is_some_and(is_inside);
        let products = multiples.take(of_loop).filter(|&value| editor.is_present(value));
        let products = products.filter_map(|value| Product::of(editor.body(), of_loop, value, is_invariant));
        let products: Vec<Product> = products
            .zip(1..)
            .map_while(|(product, count)| NEW_COUNTERS.admits(count, editor).then_some(product))
            .collect();
        if !products.is_empty() && of_loop.entries(editor).next().is_some() {
            let (preheader, first_new_value) = (editor.ensure_preheader(of_loop), editor.value_count());
            products.into_iter().for_each(|product| product.make_counter(editor, of_loop, preheader));
            let place = (of_loop.span().start, Side::Before);
            editor.values_since(first_new_value).for_each(|value| multiples.file(editor.body(), value, place));
        }
    }
}

/// For each block, the multiplications of its phis.
#[derive(Default)]
struct Multiples(FxHashMap<Block, Vec<(Place, Value)>>);

/// By the position of a block in the nest's sequence, which has none for a new preheader.
type Place = (usize, Side);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Before,
    In,
}

impl Multiples {
    fn file(&mut self, body: Body<'_>, value: Value, place: Place) {
        let (Op::IMul, &[left, right]) = (body.op(value), body.inst(value).args()) else { return };
        let [left, right] =
            [left, right].map(|operand| body.inst(operand).block().filter(|_| body.op(operand) == Op::Phi));
        for header in left.into_iter().chain(right.filter(|_| right != left)) {
            self.0.entry(header).or_default().push((place, value));
        }
    }

    /// Those of a loop's phis that are inside it, in order.
    fn take(&mut self, of_loop: &Loop) -> impl Iterator<Item = Value> + use<> {
        let (mut multiples, span) = (self.0.remove(&of_loop.header).unwrap_or_default(), of_loop.span());
        multiples.retain(|(place, _)| ((span.start, Side::In)..(span.end, Side::Before)).contains(place));
        multiples.sort_by_key(|&(place, _)| place);
        multiples.into_iter().map(|(_, value)| value)
    }
}

fn use_bit_operation(editor: &mut Editor<'_>, value: Value) -> Option<()> {
    let inst = editor.is_present(value).then(|| editor.inst(value))?;
    let power = |operand| editor.splat(operand).filter(|bits| bits.is_power_of_two());
    let (op, base, bits) = match (inst.op(), inst.args()) {
        (Op::IMul, &[left, right]) => {
            let (base, factor) = power(right).map(|factor| (left, factor)).or_else(|| Some((right, power(left)?)))?;
            // The top bit is a negative factor, so a promise not to wrap would mean something else of a shift.
            let width = editor.ty(editor.scalar_type(inst.ty()?)).width()?;
            let is_alike = factor.ilog2() + 1 < width || !editor.marks(value).contains(Marks::OTHER);
            is_alike.then_some((Op::ShiftLeftLogical, base, factor.ilog2().into()))?
        }
        (Op::UDiv, &[base, divisor]) => (Op::ShiftRightLogical, base, power(divisor)?.ilog2().into()),
        (Op::UMod, &[base, divisor]) => (Op::BitwiseAnd, base, power(divisor)? - 1),
        _ => return None,
    };
    let ty = inst.ty().filter(|&ty| matches!(editor.ty(editor.scalar_type(ty)), Type::Int { .. }))?;
    let constant = editor.globals.splat_constant(ty, bits);
    editor.rewrite(value, op, &[base, constant], &[]);
    Some(())
}

/// A counter times an invariant.
struct Product {
    value: Value,
    counter: Value,
    factor: Value,
    /// The counter's update adds or subtracts `step`.
    update: Op,
    step: Value,
}

impl Product {
    fn of(body: Body<'_>, of_loop: &Loop, value: Value, is_invariant: impl Fn(Value) -> bool) -> Option<Self> {
        let (Op::IMul, &[left, right]) = (body.op(value), body.inst(value).args()) else { return None };
        let (counter, factor) =
            if is_invariant(right) { (body.resolve(left), right) } else { (body.resolve(right), left) };
        let is_counter = body.op(counter) == Op::Phi && body.inst(counter).block() == Some(of_loop.header);
        let is_plain = body.marks(value).is_empty() && body.type_of(value).is_some_and(|ty| body.allows_select(ty));
        let update = body.inst((is_counter && is_plain).then(|| body.phi_input(counter, of_loop.latch))??);
        let step = match (update.op(), update.args()) {
            (Op::IAdd | Op::ISub, &[base, step]) if body.resolve(base) == counter => step,
            (Op::IAdd, &[step, base]) if body.resolve(base) == counter => step,
            _ => return None,
        };
        (is_invariant(factor) && is_invariant(step)).then_some(Self {
            value,
            counter,
            factor,
            update: update.op(),
            step,
        })
    }

    fn make_counter(self, editor: &mut Editor<'_>, of_loop: &Loop, preheader: Block) {
        let ty = editor.type_of(self.value);
        let initial = editor.body().phi_input(self.counter, preheader).expect("the edge exists");
        let [start, step] =
            [initial, self.step].map(|operand| match (editor.scalar(operand), editor.scalar(self.factor), ty) {
                (Some(a), Some(b), Some(ty)) => editor.globals.scalar_constant(ty, a.wrapping_mul(b)),
                (Some(0), _, Some(ty)) => editor.globals.null_constant(ty),
                (Some(1), ..) if editor.type_of(self.factor) == ty => self.factor,
                _ => editor.append(preheader, Op::IMul, ty, &[operand, self.factor], &[]),
            });
        let phi = editor.add_phi_like(of_loop.header, start);
        let next = editor.append(of_loop.latch, self.update, ty, &[phi, step], &[]);
        editor.set_phi_input(phi, of_loop.latch, next);
        editor.set_notes(phi, editor.inst(self.value).notes());
        editor.replace(self.value, phi);
    }
}
