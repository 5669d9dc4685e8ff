//! Telling a debugger where a source variable is, after it has been split, moved or turned into values.

use super::Set;
use smallvec::SmallVec;
use spvopt_format::{DebugOp, ExtSet, Op};
use spvopt_ir::{Editor, Globals, LocationId, Query, Value};

/// A `DebugDeclare` or a `DebugValue`: where a source variable, or a part of one, can be found.
#[derive(Clone, Debug)]
pub struct Description {
    set: Set,
    op: DebugOp,
    source_variable: Value,
    /// The value, or the variable that holds it.
    pub subject: Value,
    expression: Value,
    indices: SmallVec<[Value; 2]>,
    location: LocationId,
}

impl Description {
    #[inline]
    pub fn of(code: &impl Query, instruction: Value) -> Option<Self> {
        let (op @ (DebugOp::Declare | DebugOp::Value), &[source_variable, subject, expression, ref indices @ ..]) =
            code.debug_info(instruction)?
        else {
            return None;
        };
        let (set, location) = (Set::of(code, instruction)?, code.inst(instruction).location());
        Some(Self {
            set,
            op,
            source_variable,
            subject: code.resolve(subject),
            expression,
            indices: indices.into(),
            location,
        })
    }

    pub fn is_value(&self) -> bool {
        self.op == DebugOp::Value
    }

    /// The source variable, and the inlined call that it belongs to.
    pub(super) fn variable(&self, globals: &Globals) -> (Value, Option<Value>) {
        (self.source_variable, inlined_at(globals, self.location))
    }

    /// The path to the part of the variable that it is about.
    pub(super) fn indices(&self) -> &[Value] {
        &self.indices
    }

    pub(super) fn content(&self) -> (Value, Value) {
        (self.subject, self.expression)
    }

    /// The same statement, of another subject and about a part.
    fn of_part(&self, globals: &mut Globals, subject: Value, path: &[u32]) -> Self {
        let mut description = Self { subject, ..self.clone() };
        description.indices.extend(path.iter().map(|&index| globals.u32_constant(index)));
        description
    }

    /// Says, just before `anchor`, that a part of the value which this describes is `piece`.
    pub fn emit_piece(&self, editor: &mut Editor<'_>, anchor: Value, piece: Value, path: &[u32]) {
        self.of_part(editor.globals, piece, path).emit(editor, anchor);
    }

    fn emit(&self, editor: &mut Editor<'_>, anchor: Value) {
        let mut args =
            SmallVec::<[Value; 8]>::from_slice(&[self.set.import, self.source_variable, self.subject, self.expression]);
        args.extend_from_slice(&self.indices);
        let instruction = editor.insert(anchor, Op::ExtInst, Some(self.set.void), &args, &[self.op.0]);
        editor.set_location(instruction, self.location);
    }

    /// Says, just before `anchor`, that the variable which this declares, or a part of it, now has a value.
    pub fn emit_value(&self, editor: &mut Editor<'_>, anchor: Value, value: Value, path: &[u32]) {
        let here = editor.inst(anchor).location();
        let scope_of = |location| editor.globals.location(location).scope.map(|scope| scope.inlined_at);
        let location = if scope_of(here) == scope_of(self.location) { here } else { self.location };
        // A `DebugValue` of a variable reads through it, and one of a value must not.
        let expression = if self.is_value() {
            self.set.intern(editor.globals, DebugOp::Expression, &[], &[])
        } else {
            self.expression
        };
        Self { op: DebugOp::Value, expression, location, ..self.of_part(editor.globals, value, path) }
            .emit(editor, anchor);
    }

    /// Says, just before `anchor`, that a part of the variable which this declares lives in `part`.
    pub fn emit_part(&self, editor: &mut Editor<'_>, anchor: Value, part: Value, path: &[u32]) {
        let mut description = self.of_part(editor.globals, part, path);
        if !self.set.is_non_semantic(editor.globals) {
            // In the older sets only `DebugValue` takes indices.
            (description.op, description.expression) =
                (DebugOp::Value, self.set.dereferencing_expression(editor.globals));
        }
        description.emit(editor, anchor);
    }
}

fn inlined_at(globals: &Globals, location: LocationId) -> Option<Value> {
    globals.location(location).scope?.inlined_at
}

/// The variable that a `DebugGlobalVariable` describes.
pub fn described_global(globals: &Globals, instruction: Value) -> Option<Value> {
    match globals.debug_info(instruction)? {
        (DebugOp::GlobalVariable, &[_, _, _, _, _, _, _, variable, _, ..] | &[_, _, _, _, _, variable, ..]) => {
            Some(variable)
        }
        _ => None,
    }
}

/// Turns a `DebugGlobalVariable` into a local one, and declares that it lives in `variable`.
pub fn make_local(editor: &mut Editor<'_>, instruction: Value, variable: Value) {
    let Some(set) = Set::of(editor, instruction) else { return };
    let inst = editor.inst(instruction);
    let number = DebugOp::LocalVariable.0;
    let (args, literals) = match (inst.args(), inst.literals()) {
        (&[import, name, ty, source, line, column, parent, _, _, flags, ..], [_]) => {
            (vec![import, name, ty, source, line, column, parent, flags], vec![number])
        }
        (&[import, name, ty, source, parent, ..], &[_, line, column, flags])
            if editor.globals.ext_set(import) == Some(ExtSet::OpenClDebugInfo) =>
        {
            (vec![import, name, ty, source, parent], vec![number, line, column, flags])
        }
        _ => return,
    };
    editor.globals.rewrite(instruction, Op::ExtInst, &args, &literals);
    let expression = set.intern(editor.globals, DebugOp::Expression, &[], &[]);
    let anchor = editor.first_after_phis(editor.entry());
    let location = editor.inst(anchor).location();
    Description {
        set,
        op: DebugOp::Declare,
        source_variable: instruction,
        subject: variable,
        expression,
        indices: SmallVec::new(),
        location,
    }
    .emit(editor, anchor);
}
