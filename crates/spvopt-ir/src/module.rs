//! A whole module.

use crate::{Block, BlockMap, Body, Editor, Function, Globals, Notes, Query, Unknown, Value, ValueMap};
use spvopt_format::{FunctionControl, Op};

#[derive(Clone, Debug)]
pub struct Module {
    pub globals: Globals,
    pub(crate) functions: Vec<Function>,
    pub(crate) generator: u32,
    pub(crate) schema: u32,
    pub(crate) input_bound: u32,
    pub(crate) input_words: usize,
    /// One more than the largest id that the input uses.
    pub(crate) first_free_id: u32,
    pub(crate) unknown: Vec<Unknown>,
    pub(crate) has_opaque_ids: bool,
    pub(crate) had_groups: bool,
    /// The positions in the input of the decorations of groups, in order.
    pub(crate) group_decorations: Vec<u32>,
    pub(crate) unmarked_forward_reference: Option<usize>,
    pub(crate) renumbers: bool,
}

/// The functions of a module, while one of them is being edited.
#[derive(Clone, Copy, Debug)]
pub struct Others<'a> {
    before: &'a [Function],
    after: &'a [Function],
}

impl<'a> Others<'a> {
    /// The function at an index, unless it is the one being edited.
    pub fn get(self, index: usize) -> Option<&'a Function> {
        self.before.get(index).or_else(|| self.after.get(index.checked_sub(self.before.len() + 1)?))
    }
}

impl Function {
    /// An edited copy of an [editable](Self::is_editable) function. It is in no module, and serves to copy code from.
    pub fn edited_copy(&self, globals: &mut Globals, edit: impl FnOnce(&mut Editor<'_>)) -> Self {
        let mut copy = self.clone();
        edit(&mut Editor::open(globals, &mut copy));
        copy
    }
}

impl Module {
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The function at an index of [`Module::functions`], for reading.
    pub fn body(&self, index: usize) -> Body<'_> {
        Body { globals: &self.globals, function: &self.functions[index] }
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body<'_>> + Clone {
        self.functions.iter().map(|function| Body { globals: &self.globals, function })
    }

    /// Opens an [editable](Function::is_editable) function.
    pub fn edit(&mut self, index: usize) -> Editor<'_> {
        Editor::open(&mut self.globals, &mut self.functions[index])
    }

    /// Edits a function without closing the editor, so that a series of edits pays for that once. Nothing but more
    /// such edits may follow, until [`Module::close_editors`].
    pub fn edit_in_series<T>(&mut self, index: usize, edit: impl FnOnce(&mut Editor<'_>) -> T) -> T {
        let mut editor = self.edit(index);
        let result = edit(&mut editor);
        editor.suspend();
        result
    }

    /// Ends every [series of edits](Module::edit_in_series).
    pub fn close_editors(&mut self) {
        for function in self.functions.iter_mut().filter(|function| function.is_suspended) {
            Editor::resume(&mut self.globals, function).close();
        }
    }

    /// Opens one function for editing, and the others for copying from.
    pub fn edit_among(&mut self, index: usize) -> (Editor<'_>, Others<'_>) {
        let (before, rest) = self.functions.split_at_mut(index);
        let (function, after) = rest.split_first_mut().expect("the index is a function's");
        (Editor::open(&mut self.globals, function), Others { before, after })
    }

    /// Runs `edit` on each editable function.
    pub fn edit_each(&mut self, mut edit: impl FnMut(&mut Editor<'_>)) {
        for function in self.functions.iter_mut().filter(|function| function.is_editable()) {
            edit(&mut Editor::open(&mut self.globals, function));
        }
    }

    /// [Tidies](Editor::tidy) each editable function, so that a survey of the module meets no unreachable code.
    pub fn tidy(&mut self) {
        self.edit_each(|editor| editor.tidy());
    }

    /// Adds a function whose entry block is `OpUnreachable`, and returns its index.
    pub fn add_function(&mut self, result: Value, parameters: &[Value], control: FunctionControl) -> usize {
        let ty = self.globals.function_type(result, parameters);
        let value = Value::global(self.globals.arena.push(Op::Function, Some(result), &[ty], &[control.0]));
        let mut function = Function::new(value, self.globals.is_structured());
        let mut parameter = |&ty| Value::local(function.arena.push(Op::FunctionParameter, Some(ty), &[], &[]));
        function.parameters = parameters.iter().map(&mut parameter).collect();
        function.is_untidy = false;
        Editor::open(&mut self.globals, &mut function).add_block();
        self.functions.push(function);
        self.functions.len() - 1
    }

    /// Removes the functions that `keep` rejects. Later functions' indices shift.
    pub fn retain_functions(&mut self, mut keep: impl FnMut(&Function) -> bool) {
        self.functions.retain(|function| {
            let is_kept = keep(function);
            if !is_kept {
                self.globals.remove(function.value);
            }
            is_kept
        });
    }

    /// Rewrites every use of a replaced global value.
    pub fn resolve_aliases(&mut self) {
        if !self.globals.has_aliases {
            return;
        }
        self.globals.resolve_aliases();
        let resolved: Vec<Value> =
            (0..self.globals.value_count()).map(|index| self.globals.resolve(Value::global(index))).collect();
        let resolve = |value: &mut Value| *value = *resolved.get(value.global_index()).unwrap_or(value);
        for function in &mut self.functions {
            let types = function.arena.records.iter_mut().filter_map(|record| record.ty.as_mut());
            types.for_each(resolve);
            function.arena.args.iter_mut().for_each(resolve);
        }
    }

    /// Passes the names and decorations of every result that has any through `map`, in every function.
    pub fn map_notes(&mut self, mut map: impl FnMut(&mut Globals, Notes) -> Notes) {
        for value in (0..self.globals.value_count()).map(Value::global) {
            let inst = self.globals.arena.inst(value);
            if let Some(notes) = Some(inst.notes()).filter(|&notes| notes != Notes::default() && !inst.is_removed()) {
                let notes = map(&mut self.globals, notes);
                self.globals.set_notes(value, notes);
            }
        }
        self.globals.revision += 1;
        for function in &mut self.functions {
            let of_values = function
                .arena
                .records
                .iter_mut()
                .filter(|record| record.op != crate::arena::REMOVED)
                .map(|record| &mut record.notes);
            for notes in of_values
                .chain(function.blocks.iter_mut().map(|block| &mut block.notes))
                .filter(|notes| **notes != Notes::default())
            {
                let new = map(&mut self.globals, *notes);
                function.revision += u64::from(std::mem::replace(notes, new) != new);
            }
        }
    }

    /// Gives results other ids, if that is allowed: the globals', and each function's values and labels. All must
    /// differ.
    pub fn assign_ids(&mut self, of_global: impl Fn(Value) -> u32, of_functions: &[(ValueMap<u32>, BlockMap<u32>)]) {
        if !self.allows_renumbering() {
            return;
        }
        let mut largest = 0;
        let mut assign = |slot: &mut u32, id: u32| (*slot, largest) = (id, largest.max(id));
        for (index, record) in self.globals.arena.records.iter_mut().enumerate() {
            assign(&mut record.id, of_global(Value::global(index)));
        }
        for (function, (values, labels)) in self.functions.iter_mut().zip(of_functions) {
            function
                .arena
                .records
                .iter_mut()
                .enumerate()
                .for_each(|(index, record)| assign(&mut record.id, values[Value::local(index)]));
            function
                .blocks
                .iter_mut()
                .enumerate()
                .for_each(|(index, block)| assign(&mut block.id, labels[Block::new(index)]));
        }
        (self.first_free_id, self.renumbers, self.globals.changed) = (largest + 1, false, true);
    }

    /// The position of a global `OpExtInst` that refers to a later instruction without saying so, which is invalid.
    pub fn unmarked_forward_reference(&self) -> Option<usize> {
        self.unmarked_forward_reference
    }

    /// Whether anything was edited since loading.
    pub fn is_changed(&self) -> bool {
        self.globals.changed || self.functions.iter().any(|function| function.revision > 0)
    }

    /// The id bound in the input's header.
    pub fn input_bound(&self) -> u32 {
        self.input_bound
    }

    /// The length of the input.
    pub fn input_words(&self) -> usize {
        self.input_words
    }

    /// What the input holds that the grammar lacks.
    pub fn unknown(&self) -> &[Unknown] {
        &self.unknown
    }

    /// Whether the input has decoration groups.
    pub fn has_decoration_groups(&self) -> bool {
        self.had_groups
    }

    /// Whether the decoration at this position of the input reached its targets through a group.
    #[inline]
    pub fn decorates_group(&self, position: usize) -> bool {
        self.had_groups && self.group_decorations.binary_search(&(position as u32)).is_ok()
    }

    /// Makes the output drop the input's decoration groups, which any other change also does.
    pub fn flatten_decoration_groups(&mut self) {
        self.globals.changed |= self.had_groups;
    }

    /// Whether ids may be changed. They may not while an unknown instruction could hold one.
    pub fn allows_renumbering(&self) -> bool {
        !self.has_opaque_ids
    }

    /// Makes the writer number all results afresh, from 1 and without gaps, if that is allowed.
    pub fn renumber_on_write(&mut self) {
        self.renumbers = self.allows_renumbering();
        self.globals.changed |= self.renumbers;
    }
}
