//! Replacing multiplications and divisions with cheaper operations.
//!
//! ```text
//! x * 8,  x / 8u,  x % 8u               →    x << 3,  x >> 3,  x & 7
//! for (i = a; ; i += s) use(i * k);     →    for (i = a, p = a * k; ; i += s, p += s * k) use(p);
//! ```

use super::whole_loop;
use spvopt_format::Op;
use spvopt_ir::analysis::{Loop, LoopNest};
use spvopt_ir::{Block, Body, Cap, Editor, Marks, Query, Type, Value};

/// Each takes a register for the whole loop.
const NEW_COUNTERS: Cap = Cap::new(4, "new counters in one loop");

pub fn reduce_strength(editor: &mut Editor<'_>) {
    editor.all_values().for_each(|value| _ = use_bit_operation(editor, value));
    let nest = LoopNest::new(editor);
    for &header in nest.headers().iter().rev() {
        let Ok(of_loop) = whole_loop(editor.body(), &nest, header) else { continue };
        let code = of_loop.blocks.iter().flat_map(|&block| editor.insts(block));
        let products = code.filter_map(|inst| Product::of(editor.body(), &of_loop, inst.value()));
        let products: Vec<Product> = products
            .zip(1..)
            .map_while(|(product, count)| NEW_COUNTERS.admits(count, editor).then_some(product))
            .collect();
        if !products.is_empty() && of_loop.entries(editor).next().is_some() {
            let preheader = editor.ensure_preheader(&of_loop);
            products.into_iter().for_each(|product| product.make_counter(editor, &of_loop, preheader));
        }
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
    fn of(body: Body<'_>, of_loop: &Loop, value: Value) -> Option<Self> {
        let (Op::IMul, &[left, right]) = (body.op(value), body.inst(value).args()) else { return None };
        let is_invariant = |value| !of_loop.defines(&body, value);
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
