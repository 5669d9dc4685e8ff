//! Reading the parts of structs and arrays from where they were made, through any inserts, phis and selects.
//!
//! ```text
//! t = insert(x, s, 2);  u = phi(s, t);  use(u.2, u.5);    →    p = phi(s.2, x);  use(p, s.5);
//! u = phi(S(a, b), S(a, c));                              →    u = S(a, phi(b, c));
//! ```
//!
//! Each aggregate is seen as a [`Version`]: another one, with some parts changed. Where versions of one base meet, only
//! the parts that differ get phis, so the work follows the writes and not the width. A part that is an aggregate
//! itself is split in the next round. What is no longer read is left for dead code removal.

use super::part_maps::{PartMap, PartMaps};
use crate::debug::Description;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::{Block, BlockMap, Body, Cap, Contents, Editor, Form, Inst, Marks, Query, Value, ValueMap};

/// Splitting may take this many steps, and some more for each operand in the function. A wide aggregate at a join of
/// many edges is smaller whole.
const STEPS: usize = 1024;
const STEPS_PER_OPERAND: usize = 4;

/// Returns whether any part is now read more directly.
pub fn split_values(editor: &mut Editor<'_>) -> bool {
    let is_in_the_way = |inst: Inst<'_>| {
        matches!(inst.op(), Op::CompositeInsert | Op::Phi | Op::Select) && has_separable_parts(editor, inst)
    };
    if !editor.all_insts().any(is_in_the_way) {
        return false;
    }
    editor.tidy();
    let first_new = editor.value_count();
    let mut splitter = Splitter::new(editor.body());
    for value in editor.values_in_order() {
        splitter.visit(editor, value);
    }
    if splitter.has_gained {
        splitter.finish(editor);
    } else {
        editor.values_since(first_new).for_each(|unused| editor.remove(unused));
    }
    splitter.has_gained
}

#[inline]
fn has_separable_parts(code: &impl Query, inst: Inst<'_>) -> bool {
    inst.ty().is_some_and(|ty| {
        matches!(code.op(ty), Op::TypeStruct | Op::TypeArray)
            && code.part_count(ty).is_some()
            && code.allows_phi(ty)
            && !code.contents(ty).intersects(Contents::POINTER | Contents::PHYSICAL_POINTER | Contents::RUNTIME_ARRAY)
    })
}

/// An aggregate that equals `base`, but for some parts. All those values are available wherever it is.
#[derive(Clone, Copy, Debug)]
struct Version {
    base: Value,
    changes: PartMap,
}

/// An operand that a phi or a select chooses.
#[derive(Clone, Copy, Debug)]
enum Input {
    Known(Version),
    /// It comes round a loop, and has not been visited.
    Later(Value),
    Unreachable,
}

struct Splitter {
    maps: PartMaps,
    versions: ValueMap<Option<Version>>,
    is_needed_whole: ValueMap<bool>,
    is_extracted_from: ValueMap<bool>,
    /// The extracts that were made, by aggregate and index.
    extracts: FxHashMap<(Value, u32), Value>,
    after_phis: BlockMap<Option<Value>>,
    /// A part's phi, the place of its input, the aggregate that comes round the loop, and the part's index.
    open_inputs: Vec<(Value, usize, Value, u32)>,
    descriptions: Vec<Value>,
    credit: usize,
    has_gained: bool,
}

impl Splitter {
    fn new(body: Body<'_>) -> Self {
        let passes_on =
            |inst: Inst<'_>| matches!(inst.op(), Op::CompositeInsert | Op::CompositeConstruct | Op::Phi | Op::Select);
        let (mut is_needed_whole, mut is_extracted_from) = (body.value_map(false), body.value_map(false));
        let (mut pending, mut operands) = (Vec::new(), 0);
        for inst in body.all_insts().filter(|&inst| !body.globals.is_debug_inst(inst)) {
            operands += inst.args().len();
            match inst.form() {
                Form::Extract { composite, .. } if composite.is_local() => is_extracted_from[composite] = true,
                _ if passes_on(inst) && has_separable_parts(&body, inst) => {}
                _ => pending.extend_from_slice(inst.args()),
            }
            while let Some(value) = pending.pop() {
                if value.is_local() && !std::mem::replace(&mut is_needed_whole[value], true) {
                    pending.extend(Some(body.inst(value)).filter(|&inst| passes_on(inst)).map_or(&[][..], Inst::args));
                }
            }
        }
        Self {
            maps: PartMaps::new(),
            versions: body.value_map(None),
            is_needed_whole,
            is_extracted_from,
            extracts: FxHashMap::default(),
            after_phis: body.block_map(None),
            open_inputs: Vec::new(),
            descriptions: Vec::new(),
            credit: STEPS + STEPS_PER_OPERAND * operands,
            has_gained: false,
        }
    }

    fn visit(&mut self, editor: &mut Editor<'_>, value: Value) {
        let inst = editor.inst(value);
        match inst.form() {
            Form::Extract { composite, path } => {
                let path = SmallVec::<[u32; 4]>::from_slice(path);
                self.read(editor, value, editor.resolve(composite), &path);
            }
            Form::Insert { object, composite, path }
                if has_separable_parts(editor, inst) && Cap::AGGREGATE_DEPTH.admits(path.len(), editor) =>
            {
                let path = SmallVec::<[u32; 4]>::from_slice(path);
                self.versions[value] = self.write(editor, value, composite, &path, object);
            }
            Form::Phi { .. } | Form::Select { .. }
                if has_separable_parts(editor, inst) && (editor.marks(value) - Marks::RELAXED_PRECISION).is_empty() =>
            {
                self.split_choice(editor, value);
            }
            _ if editor.globals.is_debug_inst(inst) => self.descriptions.push(value),
            _ => {}
        }
    }

    fn version(&self, code: &impl Query, value: Value) -> Version {
        let value = code.resolve(value);
        let known = if value.is_local() { self.versions[value] } else { None };
        known.unwrap_or(Version { base: value, changes: PartMap::default() })
    }

    /// A part that can be had without an instruction.
    fn known_part(&self, editor: &mut Editor<'_>, version: Version, index: u32) -> Option<Value> {
        let base = editor.inst(version.base);
        match (self.maps.get(version.changes, index), base.form()) {
            (Some(part), _) => Some(part),
            _ if !has_separable_parts(editor, base) => None,
            (_, Form::Construct { parts }) => parts.get(index as usize).copied(),
            _ if version.base.is_global() => editor.globals.constant_part(version.base, index),
            _ => None,
        }
        .map(|part| editor.resolve(part))
    }

    /// Any part. An extract goes right after its aggregate, where it stands for all those that are equal to it.
    fn part(&mut self, editor: &mut Editor<'_>, version: Version, index: u32) -> Value {
        let base = version.base;
        if let Some(part) = self.known_part(editor, version, index).or(self.extracts.get(&(base, index)).copied()) {
            return part;
        }
        let anchor = match editor.inst(base).block() {
            Some(block) if editor.op(base) == Op::Phi => self.after_phis(editor, block),
            Some(_) => editor.next(base).expect("a block ends with a terminator"),
            None => editor.first_after_phis(editor.entry()),
        };
        let ty = editor.type_of(base).and_then(|ty| editor.part_type(ty, index));
        let part = editor.insert(anchor, Op::CompositeExtract, ty, &[base], &[index]);
        inherit_part_precision(editor, part, base, index);
        self.extracts.insert((base, index), part);
        part
    }

    /// The first instruction after a block's phis, which are not counted afresh for each new one.
    fn after_phis(&mut self, editor: &Editor<'_>, block: Block) -> Value {
        let known = self.after_phis[block].filter(|&anchor| editor.is_present(anchor));
        let mut anchor = known.unwrap_or_else(|| editor.first_after_phis(block));
        while let Some(earlier) = editor.previous(anchor).filter(|&earlier| editor.op(earlier) != Op::Phi) {
            anchor = earlier;
        }
        *self.after_phis[block].insert(anchor)
    }

    fn read(&mut self, editor: &mut Editor<'_>, extract: Value, composite: Value, mut path: &[u32]) {
        let mut whole = composite;
        while let [index, rest @ ..] = path {
            let version = self.version(editor, whole);
            let Some(part) = self.known_part(editor, version, *index) else {
                whole = version.base;
                break;
            };
            (whole, path) = (part, rest);
        }
        if whole == composite || whole == extract {
            return;
        }
        self.has_gained = true;
        if path.is_empty() {
            editor.forward(extract, whole);
        } else {
            editor.rewrite(extract, Op::CompositeExtract, &[whole], path);
        }
    }

    /// The version that an insert makes. It recurses once for each index.
    fn write(
        &mut self,
        editor: &mut Editor<'_>,
        insert: Value,
        composite: Value,
        path: &[u32],
        mut object: Value,
    ) -> Option<Version> {
        let (version, (&index, rest)) = (self.version(editor, composite), path.split_first()?);
        let ty = editor.part_type(editor.type_of(composite)?, index)?;
        if !rest.is_empty() {
            let old = self.part(editor, version, index);
            let new = editor.insert(insert, Op::CompositeInsert, Some(ty), &[object, old], rest);
            inherit_part_precision(editor, new, insert, index);
            if has_separable_parts(editor, editor.inst(new)) {
                self.versions[new] = self.write(editor, new, old, rest, object);
            }
            object = new;
        }
        Some(Version { changes: self.maps.with(version.changes, index, editor.resolve(object)), ..version })
    }

    fn inputs(&self, body: Body<'_>, choice: Inst<'_>, block: Block) -> Vec<Input> {
        let by_edge = |(&input, &pred): (&Value, &Block)| match pred {
            _ if !body.dominators().is_reachable(pred) => Input::Unreachable,
            _ if body.order().is_forward(pred, block) => Input::Known(self.version(&body, input)),
            _ => Input::Later(input),
        };
        match choice.form() {
            Form::Select { if_true, if_false, .. } => {
                [if_true, if_false].map(|input| Input::Known(self.version(&body, input))).to_vec()
            }
            _ => choice.args().iter().zip(body.predecessors(block)).map(by_edge).collect(),
        }
    }

    /// Gives a phi or a select a choice for each part that needs one, if that pays.
    fn split_choice(&mut self, editor: &mut Editor<'_>, choice: Value) -> Option<()> {
        let (block, ty) = editor.inst(choice).block().zip(editor.type_of(choice))?;
        let inputs = self.inputs(editor.body(), editor.inst(choice), block);
        let is_needed_whole = self.is_needed_whole[choice];
        if let Some((mut version, indices)) = self.common_base(editor.body(), choice, &inputs) {
            if is_needed_whole {
                return None;
            }
            self.spend(editor, indices.len() * inputs.len())?;
            for index in indices {
                let part = self.choose_part(editor, choice, &inputs, index)?;
                version.changes = self.maps.with(version.changes, index, part);
            }
            self.versions[choice] = Some(version);
            return Some(());
        }

        // The extracts from the choice may move to one input, but must not multiply.
        let opaque = opaque_bases(editor.body(), &inputs);
        let pays = if is_needed_whole { opaque == 0 && self.is_extracted_from[choice] } else { opaque <= 1 };
        let count = editor.part_count(ty).filter(|&count| pays && Cap::PARTS.admits(count as usize, editor))?;
        self.spend(editor, count as usize * inputs.len())?;
        let parts: Vec<Value> =
            (0..count).map(|index| self.choose_part(editor, choice, &inputs, index)).collect::<Option<_>>()?;
        let anchor = if editor.op(choice) == Op::Phi { self.after_phis(editor, block) } else { choice };
        let whole = editor.insert(anchor, Op::CompositeConstruct, Some(ty), &parts, &[]);
        editor.inherit_precision(whole, choice);
        editor.replace(choice, whole);
        self.has_gained = true;
        Some(())
    }

    fn spend(&mut self, code: &impl Query, steps: usize) -> Option<()> {
        let cap = Cap::new(self.credit, "more steps in splitting phis of aggregates");
        cap.admits(steps, code).then(|| self.credit -= steps)
    }

    /// If all the inputs are versions of one base: one of them, and the parts in which the others may differ from it.
    fn common_base(&mut self, body: Body<'_>, choice: Value, inputs: &[Input]) -> Option<(Version, Vec<u32>)> {
        let (mut first, mut indices) = (None, Vec::new());
        for &input in inputs {
            match input {
                Input::Known(version) => {
                    let first = Some(*first.get_or_insert(version)).filter(|first| first.base == version.base)?;
                    self.maps.differences([first.changes, version.changes], &mut self.credit, &mut indices)?;
                }
                Input::Later(value) => self.written_since(body, choice, value, &mut indices)?,
                Input::Unreachable => {}
            }
        }
        indices.sort_unstable();
        indices.dedup();
        Some((first?, indices))
    }

    /// Adds the parts that a loop writes on the way from its phi to `value`, if that is made from the phi alone.
    fn written_since(&mut self, body: Body<'_>, phi: Value, value: Value, indices: &mut Vec<u32>) -> Option<()> {
        let (mut pending, mut seen) = (vec![value], FxHashSet::from_iter([phi]));
        while let Some(inst) = pending.pop().map(|value| body.inst(value)) {
            self.credit = self.credit.checked_sub(1)?;
            match inst.form() {
                _ if !seen.insert(inst.value()) => {}
                Form::Insert { composite, path: &[index, ..], .. } => {
                    indices.push(index);
                    pending.push(composite);
                }
                Form::Phi { inputs } => pending.extend_from_slice(inputs),
                Form::Select { if_true, if_false, .. } => pending.extend([if_true, if_false]),
                _ => return None,
            }
        }
        Some(())
    }

    /// What a phi or a select gives for one part.
    fn choose_part(&mut self, editor: &mut Editor<'_>, choice: Value, inputs: &[Input], index: u32) -> Option<Value> {
        let (block, ty) = (editor.inst(choice).block()?, editor.part_type(editor.type_of(choice)?, index)?);
        let mut part_of = |input: &Input| match *input {
            Input::Known(version) => self.part(editor, version, index),
            Input::Later(_) | Input::Unreachable => editor.globals.undef(ty),
        };
        let parts: SmallVec<[Value; 4]> = inputs.iter().map(&mut part_of).collect();
        if inputs.iter().zip(&parts).all(|(input, &part)| matches!(input, Input::Known(_)) && part == parts[0]) {
            return parts.first().copied();
        }
        let part = match (editor.form(choice), parts.as_slice()) {
            (Form::Select { condition, .. }, &[if_true, if_false]) => {
                editor.insert(choice, Op::Select, Some(ty), &[condition, if_true, if_false], &[])
            }
            _ => editor.add_phi(block, ty, &parts),
        };
        inherit_part_precision(editor, part, choice, index);
        for (place, input) in inputs.iter().enumerate() {
            if let Input::Later(whole) = *input {
                self.open_inputs.push((part, place, whole, index));
            }
        }
        Some(part)
    }

    /// Closes the loops, and describes by their parts the aggregates that are about to go.
    fn finish(&mut self, editor: &mut Editor<'_>) {
        for (phi, place, whole, index) in std::mem::take(&mut self.open_inputs) {
            let part = self.part(editor, self.version(editor, whole), index);
            editor.set_arg(phi, place, part);
        }
        for &old in &self.descriptions {
            let Some(description) = Description::of(editor, old).filter(Description::is_value) else { continue };
            let (subject, mut indices) = (description.subject, Vec::new());
            let Version { base, changes } = self.version(editor, subject);
            let maps = [changes, PartMap::default()];
            if base != subject
                && !self.is_needed_whole[subject]
                && self.maps.differences(maps, &mut { Cap::EXPRESSION.most }, &mut indices).is_some()
            {
                indices.sort_unstable();
                description.emit_piece(editor, old, base, &[]);
                for (index, part) in indices.into_iter().filter_map(|at| Some((at, self.maps.get(changes, at)?))) {
                    description.emit_piece(editor, old, part, &[index]);
                }
                editor.remove(old);
            }
        }
    }
}

/// How many different aggregates would have to be taken apart with extracts.
fn opaque_bases(body: Body<'_>, inputs: &[Input]) -> usize {
    let opaque = |input: &Input| match *input {
        Input::Known(Version { base, .. }) if base.is_local() && body.op(base) != Op::CompositeConstruct => Some(base),
        Input::Later(value) => Some(body.resolve(value)).filter(|&value| {
            value.is_local()
                && !matches!(body.op(value), Op::CompositeConstruct | Op::CompositeInsert | Op::Phi | Op::Select)
        }),
        _ => None,
    };
    inputs.iter().filter_map(opaque).collect::<FxHashSet<Value>>().len()
}

/// Gives what stands for a part of `whole` the precision of that, or of its member.
fn inherit_part_precision(editor: &mut Editor<'_>, part: Value, whole: Value, index: u32) {
    editor.inherit_precision(part, whole);
    if editor.type_of(whole).is_some_and(|ty| editor.is_relaxed_member(ty, index)) {
        editor.mark_relaxed(part);
    }
}
