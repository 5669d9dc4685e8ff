//! The one way to change a function.
//!
//! Each edit keeps predecessors, phis and merge declarations in step, and drops the analyses that it outdates.
//! An edit may leave work for [`Editor::tidy`], which also runs when the editor is dropped. A tidy function has:
//!
//! - no unreachable block, except empty ones that a reachable header declares;
//! - no selection header that ends in `OpBranch`, and no conditional branch with two equal targets;
//! - no use of a replaced value.
//!
//! An editor is opened on a tidy function. `invariants.rs` lists what else always holds.

mod aliases;
mod blocks;
mod build;
mod clone;
mod compact;
mod edges;
mod exits;
mod graft;
mod handles;
mod headers;
mod invariants;
mod loops;
mod non_uniform;
mod novelty;
mod phis;
mod placement;
mod repair;
mod ssa;
mod tidy;
mod wrappers;

pub use clone::Copies;
pub use exits::Exit;
pub use graft::Graft;
pub(crate) use novelty::Novelty;
pub use ssa::{Access, AccessKind, SsaPlan, SsaVariable};

use crate::{Block, Body, Function, Globals, Inst, LocationId, Marks, Notes, Query, Value};
use spvopt_format::{Op, StorageClass};
use std::ops::Deref;

pub struct Editor<'a> {
    pub globals: &'a mut Globals,
    function: &'a mut Function,
    opened_at: u64,
}

impl Query for Editor<'_> {
    #[inline]
    fn globals(&self) -> &Globals {
        self.globals
    }

    #[inline(always)]
    fn inst(&self, value: Value) -> Inst<'_> {
        self.function.lookup(self.globals, value)
    }
}

impl Deref for Editor<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() && self.function.revision != self.opened_at {
            self.close();
        }
        self.globals.note_edited_function(None);
    }
}

impl<'a> Editor<'a> {
    pub(crate) fn open(globals: &'a mut Globals, function: &'a mut Function) -> Self {
        let mut editor = Self::resume(globals, function);
        if !editor.is_suspended {
            editor.tidy();
        }
        editor
    }

    pub(crate) fn resume(globals: &'a mut Globals, function: &'a mut Function) -> Self {
        assert!(!function.is_frozen);
        globals.note_edited_function(Some(function.value));
        Self { opened_at: function.revision, globals, function }
    }

    /// Lets go of the function as it stands, for the next editor to carry on with.
    pub(crate) fn suspend(mut self) {
        self.function.is_suspended |= self.function.revision != self.opened_at;
        self.opened_at = self.function.revision;
    }

    pub(crate) fn close(&mut self) {
        self.tidy();
        self.anchor_handles();
        self.spread_non_uniform();
        if cfg!(debug_assertions) {
            self.check_invariants();
        }
        (self.function.is_suspended, self.opened_at) = (false, self.function.revision);
    }

    #[inline]
    pub fn body(&self) -> Body<'_> {
        Body { globals: self.globals, function: self.function }
    }

    /// The function for reading, beside the globals for declaring constants.
    pub fn globals_and_function(&mut self) -> (&mut Globals, &Function) {
        (self.globals, self.function)
    }

    /// Tries an edit, and undoes all of it unless it returns true. This costs a copy of the function.
    pub fn attempt(&mut self, edit: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = self.function.clone();
        let is_kept = edit(self);
        if !is_kept {
            *self.function = before;
        }
        is_kept
    }

    #[inline]
    fn create(&mut self, op: Op, ty: Option<Value>, args: &[Value], literals: &[u32]) -> Value {
        self.function.revision += 1;
        Value::local(self.function.arena.push(op, ty, args, literals))
    }

    /// Notes that an instruction changes, and returns its record.
    #[inline]
    fn record(&mut self, value: Value) -> &mut crate::arena::Record {
        debug_assert!(value.is_local());
        self.function.revision += 1;
        let record = &mut self.function.arena.records[value.local_index()];
        record.novelty = Novelty::EDITED;
        record
    }

    /// Adds an instruction before `anchor`, at the same source location.
    #[inline]
    pub fn insert(&mut self, anchor: Value, op: Op, ty: Option<Value>, args: &[Value], literals: &[u32]) -> Value {
        let value = self.create(op, ty, args, literals);
        self.record(value).location = self.function.arena.inst(anchor).location();
        self.move_before(value, anchor);
        value
    }

    /// Adds an instruction before a block's terminator.
    pub fn append(&mut self, block: Block, op: Op, ty: Option<Value>, args: &[Value], literals: &[u32]) -> Value {
        self.insert(self.terminator(block).value(), op, ty, args, literals)
    }

    /// Adds a copy of an instruction before `anchor`, with its location, names and decorations.
    pub fn insert_copy(&mut self, anchor: Value, original: Value) -> Value {
        let original = self.inst(original);
        let (op, ty, location, notes) = (original.op(), original.ty(), original.location(), original.notes());
        let (args, literals) =
            (smallvec::SmallVec::<[Value; 8]>::from_slice(original.args()), original.record.literals());
        let copy = self.insert(anchor, op, ty, &args, &[]);
        let record = self.record(copy);
        record.set_literals(literals);
        (record.location, record.notes) = (location, notes);
        copy
    }

    /// Adds a local variable that holds a `pointee`.
    pub fn add_variable(&mut self, pointee: Value, initializer: Option<Value>) -> Value {
        let ty = self.globals.pointer_type(StorageClass::Function, pointee);
        let variable = self.create(Op::Variable, Some(ty), initializer.as_slice(), &[StorageClass::Function.0]);
        self.function.variables.push(variable);
        variable
    }

    /// Leaves a local variable without an initializer, and returns the one that it had.
    #[inline]
    pub fn take_initializer(&mut self, variable: Value) -> Option<Value> {
        let inst = self.local(variable);
        // An untyped variable's first operand is the type of its data.
        let kept = usize::from(inst.op() != Op::Variable);
        let initializer = *inst.args().get(kept)?;
        self.record(variable).args.len = kept as u32;
        Some(initializer)
    }

    /// Gives an instruction another opcode and other operands. It keeps its type, id, location and decorations.
    #[inline]
    pub fn rewrite(&mut self, value: Value, op: Op, args: &[Value], literals: &[u32]) {
        debug_assert!(value.is_local() && !op.is_terminator());
        self.function.revision += 1;
        self.function.arena.rewrite(value, op, args, literals);
    }

    /// Passes each id operand of an instruction through `map`.
    #[inline]
    pub fn map_args(&mut self, value: Value, mut map: impl FnMut(Value) -> Value) {
        let mut has_changed = false;
        for arg in self.function.arena.args_mut(value) {
            let new = map(*arg);
            has_changed |= std::mem::replace(arg, new) != new;
        }
        if has_changed {
            self.record(value);
        }
    }

    /// Makes one instruction use `new` wherever it uses `old`.
    pub fn replace_arg(&mut self, value: Value, old: Value, new: Value) {
        self.map_args(value, |arg| if arg == old { new } else { arg });
    }

    /// Sets one id operand, counted as in [`Inst::args`].
    #[inline]
    pub fn set_arg(&mut self, value: Value, index: usize, arg: Value) {
        if std::mem::replace(&mut self.function.arena.args_mut(value)[index], arg) != arg {
            self.record(value);
        }
    }

    pub fn set_type(&mut self, value: Value, ty: Value) {
        self.record(value).ty = Some(ty);
    }

    pub fn set_notes(&mut self, value: Value, notes: Notes) {
        if self.inst(value).notes() != notes {
            self.record(value).notes = notes;
        }
    }

    pub fn set_location(&mut self, value: Value, location: LocationId) {
        if self.inst(value).location() != location {
            self.record(value).location = location;
        }
    }

    /// Moves an instruction to just before `anchor`, in any block.
    #[inline]
    pub fn move_before(&mut self, value: Value, anchor: Value) {
        let block = self.function.arena.inst(anchor).block().expect("the anchor is in a block");
        self.function.revision += 1;
        self.function.unlink(value);
        self.function.link(value, block, Some(anchor));
    }

    /// Moves an instruction to just before a block's terminator.
    pub fn move_to_end(&mut self, value: Value, block: Block) {
        self.move_before(value, self.terminator(block).value());
    }

    /// Removes an instruction or a variable. Debug instructions may still use it, and go with it.
    #[inline]
    pub fn remove(&mut self, value: Value) {
        self.retire(value, None);
    }

    /// Removes `old` and makes it an alias of `new`: every [`Query`] about it is then about `new`, and its uses are
    /// rewritten by [`Editor::resolve_aliases`].
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        assert!(old != new);
        self.retire(old, Some(new));
    }

    /// Like [`Editor::replace`], but `old` stays as a copy if only it is `NonUniform`. Returns whether it went.
    #[inline]
    pub fn forward(&mut self, old: Value, new: Value) -> bool {
        let is_non_uniform = |value| self.marks(value).contains(Marks::NON_UNIFORM);
        if !is_non_uniform(old) || is_non_uniform(new) || self.is_constant(new) {
            self.replace(old, new);
            return true;
        }
        if !matches!(self.op(old), Op::CopyObject | Op::Phi) {
            self.drop_wrap_promises(old);
            self.rewrite(old, Op::CopyObject, &[new], &[]);
        }
        false
    }

    #[inline(always)]
    fn retire(&mut self, value: Value, replacement: Option<Value>) {
        self.function.unlink(value);
        self.function.removed_count += usize::from(!self.local(value).is_removed());
        self.record(value).remove(replacement);
        self.function.has_removals = true;
        self.function.has_aliases |= replacement.is_some();
    }

    /// Removes a parameter that nothing uses, or whose uses become `replacement`.
    /// Then [update the signature](Self::update_signature).
    pub fn remove_parameter(&mut self, parameter: Value, replacement: Option<Value>) {
        self.function.parameters.retain(|&other| other != parameter);
        self.retire(parameter, replacement);
    }

    /// Gives the function the type that its parameters now call for.
    pub fn update_signature(&mut self) {
        let parameters: Vec<Value> =
            self.parameters().iter().filter_map(|&parameter| self.type_of(parameter)).collect();
        let result = self.type_of(self.value()).expect("a function has a result type");
        let signature = self.globals.function_type(result, &parameters);
        self.globals.set_args(self.function.value, &[signature]);
    }

    /// Adds a parameter at an index. Then [update the signature](Self::update_signature).
    pub fn insert_parameter(&mut self, index: usize, ty: Value) -> Value {
        let parameter = self.create(Op::FunctionParameter, Some(ty), &[], &[]);
        self.function.parameters.insert(index, parameter);
        parameter
    }
}
