//! Removing the instructions and constructs that cannot affect a result.
//!
//! ```text
//! x = a + b;  if (c) v = x;  out = a;    →    out = a;
//! ```
//!
//! Everything is dead until something with an effect needs it. A construct is needed when a block in it is, and then
//! so is every branch that leaves it. A store to a local variable is needed when the variable is read. A loop with no
//! effect is taken to end, as shaders must; in a kernel every branch stays.

use crate::debug::{remove_repeats, salvage_descriptions};
use spvopt_format::Op;
use spvopt_ir::analysis::{Constructs, Effects, Move, Needs, effects, effects_of, may_move, root_of};
use spvopt_ir::{Block, BlockMap, Body, Editor, Form, Inst, Query, Subject, Value, ValueMap};

pub fn remove_dead_code(editor: &mut Editor<'_>) {
    editor.tidy();
    let constructs = editor.constructs().clone();
    let mut marker = Marker {
        body: editor.body(),
        constructs: &constructs,
        needs: Needs::new(editor),
        is_live_block: editor.block_map(false),
        is_live_construct: editor.block_map(false),
        other_store: ValueMap::default(),
    };
    let mut dead = marker.walk();
    // Most reads are needed by now, which spares asking about their memory.
    for &value in &dead {
        let is_read = || effects(&marker.body, value).intersects(Effects::READS | Effects::READS_IMAGE);
        if !marker.is_live(value) && is_read() && may_move(marker.body, value, Move::DISCARD_READ).is_err() {
            marker.mark(value);
        }
    }
    marker.revisit();
    dead.retain(|&value| !marker.is_live(value));
    let Marker { needs, is_live_construct, .. } = marker;

    if editor.globals.has_debug_info() && !dead.is_empty() {
        let parameters = editor.parameters().to_vec();
        salvage_descriptions(editor, |value| needs.of(value) == 0 && !parameters.contains(&value));
    }
    dead.into_iter().for_each(|value| editor.remove(value));
    let is_outermost_dead = |&block: &Block| {
        !is_live_construct[block] && constructs.around(block).header.is_none_or(|outer| is_live_construct[outer])
    };
    let dead: Vec<Block> =
        editor.blocks().filter(|&block| editor.header(block).is_some()).filter(is_outermost_dead).collect();
    for header in dead {
        let Some(declaration) = editor.header(header) else { continue };
        let subject = if declaration.is_loop() { Subject::Loop(header) } else { Subject::Branch(header) };
        editor.body().remark(subject, "removed", || "it has no effect".into());
        editor.set_header(header, None);
        editor.jump(header, declaration.merge);
    }
    editor.tidy();
    if editor.globals.has_debug_info() {
        remove_repeats(editor);
    }
}

/// Whether a block's terminator is needed even if nothing that it leads to is.
fn always_stays(body: Body<'_>, block: Block) -> bool {
    let is_reached = |block| block == body.entry() || !body.predecessors(block).is_empty();
    let never_joins = body.header(block).is_some_and(|header| !is_reached(header.merge));
    !body.is_structured() || never_joins || body.successors(block).is_empty() && is_reached(block)
}

struct Marker<'a> {
    body: Body<'a>,
    constructs: &'a Constructs,
    needs: Needs,
    is_live_block: BlockMap<bool>,
    is_live_construct: BlockMap<bool>,
    /// Lists the stores that wait for a local variable to be needed: for it the first, and for each store the next.
    other_store: ValueMap<Option<Value>>,
}

impl Marker<'_> {
    /// Marks what has an effect, and what that needs. Returns what could go and was not needed when it was passed.
    fn walk(&mut self) -> Vec<Value> {
        let body = self.body;
        let mut unneeded: Vec<Value> = body.variables().collect();
        for &block in body.order().blocks().iter().rev() {
            let (mut insts, mut is_needed) = (body.insts_backward(block), false);
            if let Some(terminator) = insts.next() {
                self.needs.pass(terminator.value(), 0);
                if self.is_live(terminator.value()) || always_stays(body, block) {
                    self.needs.pass(terminator.value(), Needs::WHOLE);
                    self.mark_needs(terminator);
                }
            }
            for inst in insts {
                if self.is_live(inst.value()) || self.is_root(inst) {
                    self.needs.pass(inst.value(), Needs::WHOLE);
                    self.needs.add_operands(inst);
                    is_needed = true;
                    if inst.op() == Op::Phi {
                        self.mark_edges_into(block);
                    }
                } else {
                    self.needs.pass(inst.value(), 0);
                    unneeded.extend((!body.globals.is_debug_inst(inst)).then_some(inst.value()));
                }
            }
            if is_needed {
                self.mark_block(block);
            }
            self.revisit();
        }
        unneeded
    }

    /// Whether an instruction has an effect. A store to a local variable has one only once the variable is needed.
    fn is_root(&mut self, inst: Inst<'_>) -> bool {
        let (body, effects) = (self.body, effects_of(&self.body, inst));
        if !effects.has_side_effects() {
            return false;
        }
        let (Form::Store { pointer, .. } | Form::CopyMemory { target: pointer, .. }) = inst.form() else { return true };
        let variable = root_of(&body, pointer);
        let waits = !self.is_live(variable)
            && body.op(variable) == Op::Variable
            && Move::DISCARD_READ.check(body, inst, effects).is_ok();
        if waits {
            self.other_store[inst.value()] = self.other_store[variable].replace(inst.value());
        }
        !waits
    }

    fn revisit(&mut self) {
        while let Some(value) = self.needs.next_late() {
            self.mark_needs(self.body.function.local(value));
        }
    }

    #[inline]
    fn is_live(&self, value: Value) -> bool {
        self.needs.of(value) != 0
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        self.needs.add(value, Needs::WHOLE);
    }

    fn mark_needs(&mut self, inst: Inst<'_>) {
        self.needs.add_operands(inst);
        let Some(block) = inst.block() else {
            // Whatever needs a variable may read it.
            let mut next = self.other_store[inst.value()];
            while let Some(store) = next {
                self.mark(store);
                next = self.other_store[store];
            }
            return;
        };
        self.mark_block(block);
        if inst.op() == Op::Phi {
            self.mark_edges_into(block);
        } else if self.body.next(inst.value()).is_none() && self.body.header(block).is_some() {
            self.mark_construct(block);
        }
    }

    #[inline]
    fn mark_block(&mut self, block: Block) {
        if std::mem::replace(&mut self.is_live_block[block], true) {
            return;
        }
        if self.body.is_loop_header(block) {
            self.mark_construct(block);
        }
        if let Some(header) = self.constructs.around(block).header.filter(|&outer| !self.is_live_construct[outer]) {
            self.mark_construct(header);
        }
    }

    fn mark_construct(&mut self, header: Block) {
        let body = self.body;
        let Some(declaration) =
            body.header(header).filter(|_| !std::mem::replace(&mut self.is_live_construct[header], true))
        else {
            return;
        };
        self.mark(body.terminator(header).value());
        self.mark_edges_into(declaration.merge);
        if let Some(continue_target) = declaration.continue_target {
            self.mark_edges_into(continue_target);
        } else if body.terminator(header).op() == Op::Switch {
            // One case may fall into another.
            let mut targets = body.successors(header).to_vec();
            targets.dedup();
            targets.into_iter().filter(|&case| case != declaration.merge).for_each(|case| self.mark_edges_into(case));
        }
    }

    fn mark_edges_into(&mut self, block: Block) {
        let body = self.body;
        body.predecessors(block).iter().for_each(|&pred| self.mark(body.terminator(pred).value()));
    }
}
