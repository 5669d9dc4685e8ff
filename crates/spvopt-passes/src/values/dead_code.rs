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
use spvopt_ir::analysis::{Constructs, Effects, Move, effects_of, may_move, root_of};
use spvopt_ir::{Block, BlockMap, Body, Editor, Form, Inst, LocalSet, Query, Subject, Value, ValueMap};

pub fn remove_dead_code(editor: &mut Editor<'_>) {
    editor.tidy();
    let constructs = editor.constructs().clone();
    let mut marker = Marker {
        body: editor.body(),
        constructs: &constructs,
        is_live: editor.local_set(true),
        is_live_block: editor.block_map(false),
        is_live_construct: editor.block_map(false),
        earlier_store: ValueMap::new(if editor.variables().next().is_some() { editor.value_count() } else { 0 }, None),
        queue: vec![editor.value(); editor.value_count() + 1],
        queued: 0,
        done: 0,
    };
    let reads = marker.mark_roots();
    marker.mark_all_needs();
    // Most reads are needed by now, which spares asking about their memory.
    for read in reads {
        if !marker.is_live.contains(read) && may_move(marker.body, read, Move::DISCARD_READ).is_err() {
            marker.mark(read);
        }
    }
    marker.mark_all_needs();
    let Marker { is_live, is_live_construct, queue: mut dead, .. } = marker;

    let is_dead = |inst: &Inst<'_>| {
        !is_live.contains(inst.value())
            && !inst.op().is_terminator()
            && inst.op() != Op::FunctionParameter
            && !editor.globals.is_debug_inst(*inst)
    };
    dead.clear();
    editor.all_insts().filter(is_dead).for_each(|inst| dead.push(inst.value()));
    if editor.globals.has_debug_info() {
        let parameters = editor.parameters().to_vec();
        salvage_descriptions(editor, |value| !is_live.contains(value) && !parameters.contains(&value));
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

struct Marker<'a> {
    body: Body<'a>,
    constructs: &'a Constructs,
    is_live: LocalSet,
    is_live_block: BlockMap<bool>,
    is_live_construct: BlockMap<bool>,
    /// For a local variable, its last store; for a store, the one before.
    earlier_store: ValueMap<Option<Value>>,
    /// The live values in the order that they were found, and room for the rest.
    queue: Vec<Value>,
    queued: usize,
    /// How many of those have had their needs marked.
    done: usize,
}

impl Marker<'_> {
    /// Marks what has an effect. Returns the reads, which have one only if their memory is volatile.
    fn mark_roots(&mut self) -> Vec<Value> {
        let (body, mut reads) = (self.body, Vec::with_capacity(self.body.inst_count() / 2));
        let is_local = |pointer| {
            Some(root_of(&body, pointer)).is_some_and(|root| root.is_local() && body.op(root) == Op::Variable)
        };
        for inst in body.all_insts() {
            let (value, effects) = (inst.value(), effects_of(&body, inst));
            if !effects.intersects(Effects::SIDE_EFFECTS | Effects::READS | Effects::READS_IMAGE) {
                continue;
            }
            if !effects.has_side_effects() {
                reads.push(value);
                continue;
            }
            let is_root = match (inst.form(), inst.block()) {
                (_, Some(block)) if inst.op().is_terminator() => {
                    let is_reached = |block| block == body.entry() || !body.predecessors(block).is_empty();
                    let never_joins = body.header(block).is_some_and(|header| !is_reached(header.merge));
                    !body.is_structured() || never_joins || body.successors(block).is_empty() && is_reached(block)
                }
                _ if effects.contains(Effects::OBSERVABLE) => true,
                (Form::Store { pointer, .. } | Form::CopyMemory { target: pointer, .. }, _)
                    if is_local(pointer) && Move::DISCARD_READ.check(body, inst, effects).is_ok() =>
                {
                    self.defer_store(value, pointer);
                    false
                }
                _ => true,
            };
            if is_root {
                self.mark(value);
            }
        }
        reads
    }

    fn mark_all_needs(&mut self) {
        while self.done < self.queued {
            self.mark_needs(self.queue[self.done]);
            self.done += 1;
        }
    }

    fn defer_store(&mut self, store: Value, pointer: Value) {
        let variable = root_of(&self.body, pointer);
        self.earlier_store[store] = self.earlier_store[variable].replace(store);
    }

    #[inline]
    fn mark(&mut self, value: Value) {
        // Whether a value is new is hard to predict, so this does not branch on it.
        self.queue[self.queued] = value;
        self.queued += usize::from(self.is_live.insert(value));
    }

    #[inline]
    fn mark_needs(&mut self, value: Value) {
        let body = self.body;
        let inst = body.function.local(value);
        inst.args().iter().for_each(|&arg| self.mark(arg));
        let Some(block) = inst.block() else {
            // Whatever needs a variable may read it.
            let mut next = self.earlier_store[value];
            while let Some(store) = next {
                self.mark(store);
                next = self.earlier_store[store];
            }
            return;
        };
        if !std::mem::replace(&mut self.is_live_block[block], true) {
            if body.is_loop_header(block) {
                self.mark_construct(block);
            }
            if let Some(header) = self.constructs.around(block).header.filter(|&outer| !self.is_live_construct[outer]) {
                self.mark_construct(header);
            }
        }
        if inst.op() == Op::Phi {
            self.mark_edges_into(block);
        } else if body.next(value).is_none() && body.header(block).is_some() {
            self.mark_construct(block);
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
