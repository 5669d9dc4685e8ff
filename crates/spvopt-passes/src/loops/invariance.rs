//! What can be computed before a loop instead of in it.

use crate::control::is_always_there;
use rustc_hash::FxHashSet;
use spvopt_format::Op;
use spvopt_ir::analysis::{Effects, Loop, Memory, Place, Region, RegionFacts, effects, is_in_bounds, pointer_operands};
use spvopt_ir::{Body, ChainKind, Form, Marks, Query, Value};

/// The most instructions that one condition may take with it.
const MAX_SLICE: usize = 32;

pub struct Invariance<'a> {
    body: Body<'a>,
    of_loop: &'a Loop,
    memory: &'a Memory<'a>,
    /// The regions that the loop writes, and the facts of any region that it may change besides.
    written: FxHashSet<Region>,
    changed: RegionFacts,
}

impl<'a> Invariance<'a> {
    pub fn new(body: Body<'a>, of_loop: &'a Loop, memory: &'a Memory<'a>) -> Self {
        let (mut written, mut changed) = (FxHashSet::default(), RegionFacts::VOLATILE);
        for value in of_loop.blocks.iter().flat_map(|&block| body.insts(block)).map(|inst| inst.value()) {
            let found = effects(&body, value);
            if found.contains(Effects::CLOBBERS) {
                changed |= RegionFacts::EXPOSED;
            }
            if found.intersects(Effects::SYNCHRONIZES | Effects::WRITES_IMAGE) {
                changed |= RegionFacts::SHARED;
            }
            for pointer in pointer_operands(&body, value).filter(|_| found.contains(Effects::WRITES)) {
                let Place { region, facts, .. } = memory.place(&body, pointer);
                written.insert(region);
                written.extend(facts.contains(RegionFacts::EXPOSED).then_some(Region::Unknown));
                changed.set(RegionFacts::EXPOSED, changed.contains(RegionFacts::EXPOSED) || region == Region::Unknown);
            }
        }
        Self { body, of_loop, memory, written, changed }
    }

    /// Whether an instruction may move before the loop once its operands have. `is_certain` says that it runs
    /// whenever the loop is entered.
    pub fn can_hoist(&self, value: Value, is_certain: bool) -> bool {
        let (body, found) = (self.body, effects(&self.body, value));

        let inst = body.inst(value);
        // A decoration may promise what holds only where the instruction stands.
        if inst.ty().is_none() || inst.op() == Op::Phi || !is_certain && body.marks(value).contains(Marks::OTHER) {
            return false;
        }
        match inst.form() {
            Form::Chain { kind: ChainKind::Plain, .. } => is_certain || is_in_bounds(&body, value),
            Form::Load { pointer, .. } if found.is_plain_load() => {
                let Place { region, facts, .. } = self.memory.place(&body, pointer);
                let is_unchanged = facts.contains(RegionFacts::CONSTANT)
                    || !facts.intersects(self.changed) && !self.written.contains(&region);
                is_unchanged && (is_certain || is_always_there(body, pointer))
            }
            _ if body.involves_handle(value) => false,
            _ => found.is_speculatable() || is_certain && found == Effects::GUARDED,
        }
    }

    /// The loop's instructions that a condition is made from, each after its operands, if all can be hoisted and it
    /// is safe to branch on sooner.
    pub fn slice(&self, condition: Value) -> Option<Vec<Value>> {
        let (mut slice, mut seen, mut pending) = (Vec::new(), Vec::new(), vec![(condition, false)]);
        while let Some((value, has_operands)) = pending.pop() {
            let inst = self.body.inst(value);
            if has_operands {
                slice.push(inst.value());
            } else if self.of_loop.defines(&self.body, value) && !seen.contains(&inst.value()) {
                (seen.len() < MAX_SLICE && self.can_hoist(value, false)).then_some(())?;
                seen.push(inst.value());
                pending.push((value, true));
                pending.extend(inst.args().iter().map(|&arg| (arg, false)));
            }
        }
        (!looks_undefined(self.body, condition)).then_some(slice)
    }
}

/// Whether a value's nearest sources include one that may never have been set.
fn looks_undefined(body: Body<'_>, value: Value) -> bool {
    let (mut sources, mut next) = (vec![value], 0);
    while let Some(&source) = sources.get(next).filter(|_| next < 2 * MAX_SLICE) {
        match body.form(source) {
            _ if body.is_undef(source) => return true,
            Form::Load { .. } => {}
            _ => sources.extend(body.inst(source).args().iter().take(MAX_SLICE)),
        }
        next += 1;
    }
    false
}
