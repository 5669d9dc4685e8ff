//! Turning local variables into SSA values.
//!
//! ```text
//! v = a;  if (c) v = b;  use(v);    →    if (c) { }  use(phi(a, b));
//! ```
//!
//! A variable qualifies when it is only loaded and stored, whole or through constant indices. A part is then read
//! with an extract and written with an insert; a vector's component may also have a run-time index.

use crate::debug::Description;
use smallvec::SmallVec;
use spvopt_format::{Decoration, Op};
use spvopt_ir::analysis::{Lists, PointerUse, VariableUses, is_ordinary_variable, visit_pointer_uses};
use spvopt_ir::edit::{Access, AccessKind, SsaPlan, SsaVariable};
use spvopt_ir::{Block, BlockMap, Body, Contents, Editor, Form, Marks, Notes, Query, Type, Value, ValueMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promotion {
    All,
    WithoutPhis,
    /// All, even with phis of resources, which the caller must then remove. Those have their variables' names.
    AlsoResources,
    /// The variables that have an access chain.
    Indexed,
}

/// What a pointer into a candidate variable names.
#[derive(Clone, Debug)]
struct Part {
    variable: u32,
    ty: Value,
    path: SmallVec<[u32; 4]>,
    /// A run-time index into the vector of type `ty` that `path` names.
    component: Option<Value>,
}

struct Survey {
    variables: Vec<Value>,
    is_promotable: Vec<bool>,
    is_indexed: Vec<bool>,
    /// What any of the variables is marked with.
    marks: Marks,
    /// The variables' own parts come first, in their order.
    parts: Vec<Part>,
    part_of: ValueMap<Option<u32>>,
    accesses: Vec<Access>,
    /// The load or store that makes each access, and its part.
    accessors: Vec<(Value, u32)>,
    /// The chains, copies, lifetimes and debug declarations that go with each variable.
    followers: Vec<(u32, Value)>,
}

/// Returns whether any variable went that was loaded or stored.
pub fn promote(editor: &mut Editor<'_>, which: Promotion) -> bool {
    editor.tidy();
    promote_with(editor, &VariableUses::new(editor.body()), which)
}

pub(super) fn promote_with(editor: &mut Editor<'_>, uses: &VariableUses, which: Promotion) -> bool {
    let mut survey = Survey::of(editor.body(), uses);
    if which == Promotion::Indexed {
        survey
            .is_promotable
            .iter_mut()
            .zip(&survey.is_indexed)
            .for_each(|(promotable, indexed)| *promotable &= indexed);
    }
    if !survey.is_promotable.contains(&true) {
        return false;
    }
    if survey.is_promotable.contains(&false) {
        survey.accesses.retain(|access| survey.is_promotable[access.variable as usize]);
        survey.accessors.retain(|&(_, part)| survey.is_promotable[survey.parts[part as usize].variable as usize]);
    }
    let may_stay = |number: u32| !editor.is_resource(survey.parts[number as usize].ty);
    let plan = SsaPlan::in_proportion(editor.body(), survey.variables.len(), &survey.accesses, may_stay);

    let mut relaxed = Notes::default();
    if survey.marks.contains(Marks::RELAXED_PRECISION) {
        relaxed = editor.globals.with_decoration(relaxed, Decoration::RelaxedPrecision, &[]);
    }
    let describe = |(&variable, number): (&Value, u32)| {
        let (ty, inst) = (survey.parts[number as usize].ty, editor.inst(variable));
        let is_forced = which == Promotion::AlsoResources && editor.is_resource(ty);
        let has_phis_if_needed =
            is_forced || !plan.needs_phi(number) || which != Promotion::WithoutPhis && editor.allows_phi(ty);
        let notes = if editor.globals.marks_in(inst.notes().decorations).contains(Marks::RELAXED_PRECISION) {
            relaxed
        } else {
            Notes::default()
        };
        let notes = if is_forced { Notes { names: inst.notes().names, ..notes } } else { notes };
        (survey.is_promotable[number as usize] && has_phis_if_needed && !plan.is_too_costly(number))
            .then_some(SsaVariable { ty, initial: inst.args().first().copied(), notes })
    };
    let variables: Vec<Option<SsaVariable>> = survey.variables.iter().zip(0..).map(describe).collect();
    survey.followers.retain(|&(variable, _)| variables[variable as usize].is_some());
    let (descriptions, declared) = declarations(editor, &survey, &variables);
    let announce = |editor: &mut Editor<'_>, variable: u32, anchor: Value, value: Value, path: &[u32]| {
        declared
            .get(variable as usize)
            .iter()
            .for_each(|&number| descriptions[number].emit_value(editor, anchor, value, path));
    };

    let phis = plan.apply(editor, &variables, |editor, number, whole| {
        let (instruction, part) = survey.accessors[number];
        let part = &survey.parts[part as usize];
        let variable = survey.variables[part.variable as usize];
        let Form::Store { value: stored, .. } = editor.local(instruction).form() else {
            read(editor, instruction, variable, part, whole?);
            return None;
        };
        let value = whole.map_or(stored, |whole| write(editor, instruction, variable, part, whole, stored));
        if !descriptions.is_empty() && !editor.is_undef(value) {
            // A struct or an array is seldom needed whole, so only its parts will last.
            let is_aggregate = matches!(editor.value_type(value), Type::Struct { .. } | Type::Array { .. });
            let (news, path) =
                if is_aggregate && part.component.is_none() { (stored, &part.path[..]) } else { (value, &[][..]) };
            announce(editor, part.variable, instruction, news, path);
        }
        editor.remove(instruction);
        Some(value)
    });
    let mut anchors = BlockMap::new(0, None);
    for (variable, phi) in phis.into_iter().filter(|&(variable, _)| !declared.get(variable as usize).is_empty()) {
        if let Some(block) = editor.inst(phi).block() {
            let anchor = *anchors[block].get_or_insert_with(|| editor.first_after_phis(block));
            announce(editor, variable, anchor, phi, &[]);
        }
    }

    survey.followers.iter().for_each(|&(_, follower)| editor.remove(follower));
    let promoted = survey.variables.iter().zip(&variables).filter(|entry| entry.1.is_some());
    promoted.for_each(|(&variable, _)| editor.remove(variable));
    survey.accesses.iter().any(|access| variables[access.variable as usize].is_some())
}

/// The debug declarations of the promoted variables, listed by variable. An initializer is announced where it is
/// declared.
fn declarations(
    editor: &mut Editor<'_>,
    survey: &Survey,
    variables: &[Option<SsaVariable>],
) -> (Vec<Description>, Lists<usize>) {
    let (mut descriptions, mut pairs) = (Vec::new(), Vec::new());
    for &(variable, follower) in if editor.globals.has_debug_info() { &survey.followers[..] } else { &[] } {
        let Some(description) =
            Description::of(editor, follower).filter(|found| found.subject == survey.variables[variable as usize])
        else {
            continue;
        };
        if let Some(initial) = variables[variable as usize].and_then(|variable| variable.initial) {
            description.emit_value(editor, follower, initial, &[]);
        }
        pairs.push((variable, descriptions.len()));
        descriptions.push(description);
    }
    (descriptions, Lists::group(variables.len(), &pairs))
}

fn read(editor: &mut Editor<'_>, load: Value, variable: Value, part: &Part, whole: Value) {
    match part.component {
        Some(index) => {
            let vector = extract(editor, load, variable, part, whole);
            editor.rewrite(load, Op::VectorExtractDynamic, &[vector, index], &[]);
        }
        None if part.path.is_empty() => _ = editor.forward(load, whole),
        None => editor.rewrite(load, Op::CompositeExtract, &[whole], &part.path),
    }
}

/// Returns the variable's new value.
fn write(editor: &mut Editor<'_>, store: Value, variable: Value, part: &Part, whole: Value, mut value: Value) -> Value {
    if let Some(index) = part.component {
        let vector = extract(editor, store, variable, part, whole);
        value = editor.insert(store, Op::VectorInsertDynamic, Some(part.ty), &[vector, value, index], &[]);
        editor.inherit_precision(value, variable);
    }
    if !part.path.is_empty() {
        value = editor.insert(store, Op::CompositeInsert, editor.type_of(whole), &[value, whole], &part.path);
        editor.inherit_precision(value, variable);
    }
    value
}

fn extract(editor: &mut Editor<'_>, anchor: Value, variable: Value, part: &Part, whole: Value) -> Value {
    if part.path.is_empty() {
        return whole;
    }
    let value = editor.insert(anchor, Op::CompositeExtract, Some(part.ty), &[whole], &part.path);
    editor.inherit_precision(value, variable);
    value
}

impl Survey {
    fn of(body: Body<'_>, uses: &VariableUses) -> Self {
        let count = body.variables().size_hint().1.unwrap_or(0);
        let mut survey = Self {
            variables: Vec::with_capacity(count),
            is_promotable: Vec::with_capacity(count),
            is_indexed: vec![false; count],
            marks: Marks::empty(),
            parts: Vec::with_capacity(count + uses.len() / 2),
            part_of: body.value_map(None),
            accesses: Vec::with_capacity(uses.len()),
            accessors: Vec::with_capacity(uses.len()),
            followers: Vec::with_capacity(uses.len() / 2),
        };
        for variable in body.variables().filter(|&variable| body.op(variable) == Op::Variable) {
            let Some(ty) = body.pointee(variable) else { continue };
            let number = survey.variables.len() as u32;
            survey.part_of[variable] = Some(number);
            survey.parts.push(Part { variable: number, ty, path: SmallVec::new(), component: None });
            survey.variables.push(variable);
            let marks = body.marks(variable);
            survey.marks |= marks;
            survey.is_promotable.push(is_ordinary_variable(&body, variable) && !body.is_storage_only(ty));
        }

        for inst in uses.iter(body) {
            let (user, Some(block)) = (inst.value(), inst.block()) else { continue };
            visit_pointer_uses(&body, inst, |pointer, how| match how {
                PointerUse::Load { is_plain: true } => survey.note_access(user, pointer, |_| AccessKind::Read, block),
                PointerUse::Store { is_plain: true, .. } => survey.note_access(user, pointer, Part::write_kind, block),
                PointerUse::Part(indices) => survey.note_chain(body, user, pointer, indices),
                PointerUse::Lifetime | PointerUse::Debug => {
                    let subject = survey.part(pointer).map(|part| part.variable);
                    survey.followers.extend(subject.map(|variable| (variable, user)));
                }
                _ => survey.reject(pointer),
            });
        }
        survey
    }

    #[inline]
    fn part(&self, pointer: Value) -> Option<&Part> {
        self.part_of[pointer].map(|number| &self.parts[number as usize])
    }

    #[inline]
    fn reject(&mut self, pointer: Value) {
        if let Some(&Part { variable, .. }) = self.part(pointer) {
            self.is_promotable[variable as usize] = false;
        }
    }

    #[inline]
    fn note_access(&mut self, user: Value, pointer: Value, kind: impl Fn(&Part) -> AccessKind, block: Block) {
        let Some(number) = self.part_of[pointer] else { return };
        let part = &self.parts[number as usize];
        self.accesses.push(Access { variable: part.variable, block, kind: kind(part) });
        self.accessors.push((user, number));
    }

    fn note_chain(&mut self, body: Body<'_>, chain: Value, base: Value, indices: &[Value]) {
        let Some(mut part) = self.part(base).filter(|part| self.is_promotable[part.variable as usize]).cloned() else {
            return;
        };
        self.is_indexed[part.variable as usize] = true;
        if indices.iter().all(|&index| part.descend(body, index)) && !body.marks(chain).contains(Marks::VOLATILE) {
            self.followers.push((part.variable, chain));
            self.part_of[chain] = Some(self.parts.len() as u32);
            self.parts.push(part);
        } else {
            self.is_promotable[part.variable as usize] = false;
        }
    }
}

impl Part {
    fn write_kind(&self) -> AccessKind {
        if self.path.is_empty() && self.component.is_none() { AccessKind::Write } else { AccessKind::Update }
    }

    /// Moves to the part at an index, if an extract can name it.
    fn descend(&mut self, body: Body<'_>, index: Value) -> bool {
        let constant = body.constant_index(index);
        // A part of a composite of opaque things or pointers is for splitting to separate.
        let is_data = !body.contents(self.ty).intersects(Contents::OPAQUE | Contents::POINTER);
        match constant.filter(|&index| body.part_count(self.ty).is_some_and(|count| index < count)) {
            _ if self.component.is_some() || !is_data => return false,
            Some(index) => {
                self.ty = body.part_type(self.ty, index).unwrap_or(self.ty);
                self.path.push(index);
            }
            None if constant.is_none() && matches!(body.ty(self.ty), Type::Vector { .. }) => {
                self.component = Some(index)
            }
            None => return false,
        }
        true
    }
}
