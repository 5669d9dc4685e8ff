//! Splitting the arrays and matrices between stages into a variable for each element, at the same locations.
//!
//! ```text
//! out v[2] at location 3;  v[1] = x;    →    out `v[0]` at 3, `v[1]` at 4;  `v[1]` = x;
//! ```

use super::accesses::{Access, Accesses, Path};
use super::interface::{is_captured, location_counts, per_vertex_type};
use super::variables::*;
use crate::Options;
use rustc_hash::FxHashMap;
use spvopt_format::{Decoration, ExecutionModel, Op, StorageClass};
use spvopt_ir::{Cap, Editor, Form, Globals, Module, Query, Type, Value};

/// More elements or vertices than any device's interface has.
const ELEMENTS: Cap = Cap::new(4096, "elements in an input or output");

#[derive(Debug)]
struct Split {
    /// 1 if the first index chooses a vertex, which each new variable then also takes.
    vertex_indices: usize,
    lengths: Vec<u32>,
    element: Value,
}

pub fn split_interface(module: &mut Module, options: &Options) {
    let globals = &module.globals;
    // A variable that stages of different kinds list has no one shape.
    let mut models: FxHashMap<Value, Option<ExecutionModel>> = FxHashMap::default();
    for entry in globals.entry_points() {
        for &variable in entry.interface {
            models.entry(variable).or_insert(Some(entry.model)).take_if(|&mut model| model != entry.model);
        }
    }
    let mut variables = variables_where(globals, |variable| models.contains_key(&variable));
    let splits: FxHashMap<Value, Split> = variables
        .iter()
        .filter_map(|&variable| Some((variable, Split::of(globals, models[&variable]?, variable)?)))
        .collect();
    variables.retain(|variable| splits.contains_key(variable));
    let mut accesses = Accesses::of(module, &variables);
    accesses.keep_fit(module, &mut variables, |access| {
        splits[&access.variable].can_follow(&module.body(access.function), access)
    });
    if variables.is_empty() {
        return;
    }

    let counts = location_counts(&module.globals);
    let mut heirs = FxHashMap::default();
    for variable in variables {
        let split = &splits[&variable];
        heirs.insert(variable, split.declare(&mut module.globals, variable, counts[split.element]));
    }
    accesses.rewrite(module, |editor, access| {
        let (split, parts) = (&splits[&access.variable], heirs[&access.variable].as_slice());
        if access.path.len() >= split.depth() {
            let (part, path) = split.locate(editor, parts, &access.path);
            return access.repoint(editor, part, &path);
        }
        let whole = editor.pointee(access.pointer).expect("the pointer is typed");
        let stored = if let Form::Store { value, .. } = editor.form(access.user) { Some(value) } else { None };
        match split.transfer(editor, access, parts, &mut access.path.clone(), whole, stored) {
            Some(loaded) => editor.replace(access.user, loaded),
            None => editor.remove(access.user),
        }
    });
    retire_variables(module, &heirs);
    crate::module::remove_dead_types(module, options);
}

impl Split {
    fn of(globals: &Globals, model: ExecutionModel, variable: Value) -> Option<Self> {
        let (mut element, vertex_indices) = per_vertex_type(globals, model, variable);
        let mut lengths = Vec::new();
        while let Type::Array { element: part, .. } | Type::Matrix { column: part, .. } = globals.ty(element) {
            lengths.push(globals.part_count(element)?);
            element = part;
        }
        let is_fit = matches!(globals.storage_class(variable), Some(StorageClass::Input | StorageClass::Output))
            && globals.decoration(variable, Decoration::Location).is_some()
            && globals.initializer(variable).is_none()
            && !is_captured(globals, variable)
            && !lengths.is_empty()
            && Cap::AGGREGATE_DEPTH.admits(lengths.len(), globals)
            && ELEMENTS.admits(globals.part_count(held_type(globals, variable))? as usize, globals)
            && ELEMENTS
                .admits(lengths.iter().try_fold(1u32, |all, &length| all.checked_mul(length))? as usize, globals);
        is_fit.then_some(Self { vertex_indices, lengths, element })
    }

    fn depth(&self) -> usize {
        self.vertex_indices + self.lengths.len()
    }

    fn can_follow(&self, code: &impl Query, access: &Access) -> bool {
        let is_transfer = match code.form(access.user) {
            Form::Load { pointer, .. } | Form::Store { pointer, .. } => pointer == access.pointer,
            _ => false,
        };
        let mut indices = access.path.iter().skip(self.vertex_indices).zip(&self.lengths);
        indices.all(|(&index, &length)| code.constant_index(index).is_some_and(|index| index < length))
            && (access.path.len() >= self.depth() || is_transfer)
    }

    fn declare(&self, globals: &mut Globals, variable: Value, locations_each: u32) -> Vec<Value> {
        let first = globals.decoration_word(variable, Decoration::Location).unwrap_or(0);
        let ty = if self.vertex_indices == 0 {
            self.element
        } else {
            array_like(globals, held_type(globals, variable), self.element)
        };
        let suffixes = self.lengths.iter().fold(vec![String::new()], |outer, &length| {
            outer.iter().flat_map(|outer| (0..length).map(move |index| format!("{outer}[{index}]"))).collect()
        });
        let declare = |(suffix, number): (&String, u32)| {
            let part = derive_variable(globals, variable, ty, suffix);
            redecorate(
                globals,
                part,
                Decoration::Location,
                first.saturating_add(number.saturating_mul(locations_each)),
            );
            part
        };
        suffixes.iter().zip(0..).map(declare).collect()
    }

    /// The new variable that a path leads into, and the path from there.
    fn locate(&self, code: &impl Query, parts: &[Value], path: &[Value]) -> (Value, Path) {
        let (vertex, rest) = path.split_at(self.vertex_indices);
        let (indices, inner) = rest.split_at(self.lengths.len());
        let number = indices
            .iter()
            .zip(&self.lengths)
            .fold(0, |outer, (&index, length)| outer * length + code.constant_index(index).unwrap_or(0));
        (parts[number as usize], vertex.iter().chain(inner).copied().collect())
    }

    /// Loads the `ty` at `path` piece by piece and returns it, or stores `stored` there.
    fn transfer(
        &self,
        editor: &mut Editor<'_>,
        access: &Access,
        parts: &[Value],
        path: &mut Path,
        ty: Value,
        stored: Option<Value>,
    ) -> Option<Value> {
        let user = access.user;
        if path.len() == self.depth() {
            let (part, path) = self.locate(editor, parts, path);
            let (pointer, piece) = (editor.insert_chain(user, part, &path), editor.insert_copy(user, user));
            [pointer].into_iter().chain(stored).enumerate().for_each(|(place, arg)| editor.set_arg(piece, place, arg));
            if stored.is_some() {
                return None;
            }
            editor.set_type(piece, ty);
            return Some(piece);
        }
        let (part_type, mut pieces) = (editor.part_type(ty, 0)?, Vec::new());
        for index in 0..editor.part_count(ty)? {
            let piece =
                stored.map(|whole| editor.insert(user, Op::CompositeExtract, Some(part_type), &[whole], &[index]));
            path.push(editor.globals.u32_constant(index));
            pieces.extend(self.transfer(editor, access, parts, path, part_type, piece));
            path.pop();
        }
        stored.is_none().then(|| editor.insert(user, Op::CompositeConstruct, Some(ty), &pieces, &[]))
    }
}
