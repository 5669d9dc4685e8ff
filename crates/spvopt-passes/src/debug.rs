//! Keeping debug information true as code moves: call sites for inlined code, and values for variables.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::{DebugOp, ExtSet, Op};
use spvopt_ir::{Editor, Globals, Location, LocationId, Query, Section, Value};

/// The `DebugOperation` that reads through a pointer.
const DEREF: u32 = 0;

/// An imported debug-information set, and the void type that its instructions have.
#[derive(Clone, Copy, Debug)]
struct Set {
    import: Value,
    void: Value,
}

impl Set {
    fn of(code: &impl Query, instruction: Value) -> Option<Self> {
        let inst = code.inst(instruction);
        Some(Self { import: *inst.args().first()?, void: inst.ty()? })
    }

    /// Whether numbers are ids of constants, rather than literals.
    fn is_non_semantic(self, globals: &Globals) -> bool {
        globals.ext_set(self.import) == Some(ExtSet::ShaderDebugInfo)
    }

    fn declare(self, globals: &mut Globals, op: DebugOp, operands: &[Value], literals: &[u32]) -> Value {
        let (args, literals) = ([&[self.import], operands].concat(), [&[op.0], literals].concat());
        globals.append(Section::Declarations, Op::ExtInst, Some(self.void), &args, &literals)
    }

    fn intern(self, globals: &mut Globals, op: DebugOp, operands: &[Value], literals: &[u32]) -> Value {
        let (args, literals) = ([&[self.import], operands].concat(), [&[op.0], literals].concat());
        globals.intern(Op::ExtInst, Some(self.void), &args, &literals)
    }

    fn dereferencing_expression(self, globals: &mut Globals) -> Value {
        let operation = self.intern(globals, DebugOp::Operation, &[], &[DEREF]);
        self.intern(globals, DebugOp::Expression, &[operation], &[])
    }
}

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

    /// Whether both describe the same part of the same variable, in the same inlined call.
    pub fn is_superseded_by(&self, later: &Self, globals: &Globals) -> bool {
        (self.op, self.source_variable, &self.indices) == (later.op, later.source_variable, &later.indices)
            && inlined_at(globals, self.location) == inlined_at(globals, later.location)
    }

    fn emit(&self, editor: &mut Editor<'_>, anchor: Value) {
        let mut args =
            SmallVec::<[Value; 8]>::from_slice(&[self.set.import, self.source_variable, self.subject, self.expression]);
        args.extend_from_slice(&self.indices);
        let instruction = editor.insert(anchor, Op::ExtInst, Some(self.set.void), &args, &[self.op.0]);
        editor.set_location(instruction, self.location);
    }

    /// Says, just before `anchor`, that the variable which this declares now has a value.
    pub fn emit_value(&self, editor: &mut Editor<'_>, anchor: Value, value: Value) {
        let here = editor.inst(anchor).location();
        let scope_of = |location| editor.globals.location(location).scope.map(|scope| scope.inlined_at);
        let location = if scope_of(here) == scope_of(self.location) { here } else { self.location };
        // A `DebugValue` of a variable reads through it, and one of a value must not.
        let expression = if self.is_value() {
            self.set.intern(editor.globals, DebugOp::Expression, &[], &[])
        } else {
            self.expression
        };
        Self { op: DebugOp::Value, subject: value, expression, location, ..self.clone() }.emit(editor, anchor);
    }

    /// Says, just before `anchor`, that a part of the variable which this declares lives in `part`.
    pub fn emit_part(&self, editor: &mut Editor<'_>, anchor: Value, part: Value, path: &[u32]) {
        let mut description = Self { subject: part, ..self.clone() };
        description.indices.extend(path.iter().map(|&index| editor.globals.u32_constant(index)));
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

/// Makes global debug instructions say `DebugInfoNone` where they name a function or variable that was removed.
pub fn forget_removed(globals: &mut Globals) {
    let names_removed = |value: &Value| {
        globals.is_debug_info(*value) && globals.inst(*value).args().iter().any(|&arg| globals.inst(arg).is_removed())
    };
    let all = [Section::Declarations, Section::Trailer].into_iter().flat_map(|section| globals.section(section));
    for instruction in all.map(|inst| inst.value()).filter(names_removed).collect::<Vec<_>>() {
        let Some(set) = Set::of(globals, instruction) else { continue };
        let none = set.intern(globals, DebugOp::InfoNone, &[], &[]);
        let args: Vec<Value> = globals
            .inst(instruction)
            .args()
            .iter()
            .map(|&arg| if globals.inst(arg).is_removed() { none } else { arg })
            .collect();
        globals.set_args(instruction, &args);
    }
}

/// Moves the scopes of inlined code under one call.
#[derive(Debug)]
pub struct CallSite {
    call: Location,
    /// What each chain of `DebugInlinedAt` in the callee became.
    chains: FxHashMap<Option<Value>, Value>,
    locations: FxHashMap<LocationId, LocationId>,
}

impl CallSite {
    /// `None` if the call has no scope, and so there is nothing to say.
    pub fn at(globals: &Globals, call: LocationId) -> Option<Self> {
        let call = *globals.location(call);
        call.scope.map(|_| Self { call, chains: FxHashMap::default(), locations: FxHashMap::default() })
    }

    /// The location that a callee's instruction has once it is inlined.
    pub fn relocate(&mut self, globals: &mut Globals, id: LocationId) -> LocationId {
        if let Some(&known) = self.locations.get(&id) {
            return known;
        }
        let mut location = *globals.location(id);
        match &mut location.scope {
            Some(scope) => scope.inlined_at = self.extend_chain(globals, scope.inlined_at),
            None => location.scope = self.call.scope,
        }
        *self.locations.entry(id).or_insert(globals.add_location(location))
    }

    fn extend_chain(&mut self, globals: &mut Globals, chain: Option<Value>) -> Option<Value> {
        let scope = self.call.scope?;
        let set = Set { import: scope.set, void: scope.void };
        // The operands of a link before its optional link to the next.
        let fixed = if set.is_non_semantic(globals) { 2 } else { 1 };
        let mut links = SmallVec::<[Value; 8]>::new();
        let mut rest = chain;
        while let Some(link) = rest.filter(|_| !self.chains.contains_key(&rest) && links.len() < globals.value_count())
        {
            links.push(link);
            rest = globals.debug_info(link)?.1.get(fixed).copied();
        }

        let mut outer = *self.chains.entry(rest).or_insert_with(|| {
            let first_line = self.call.debug_line.map(|line| line.lines[0]);
            let line = first_line
                .and_then(|line| globals.scalar(line))
                .or(self.call.line.map(|line| line.line.into()))
                .unwrap_or(0) as u32;
            let line_id = set.is_non_semantic(globals).then(|| globals.u32_constant(line));
            let operands: SmallVec<[Value; 3]> =
                line_id.into_iter().chain([scope.scope]).chain(scope.inlined_at).collect();
            set.declare(globals, DebugOp::InlinedAt, &operands, line_id.map_or(Some(line), |_| None).as_slice())
        });
        for &link in links.iter().rev() {
            let operands: SmallVec<[Value; 3]> =
                globals.debug_info(link)?.1.iter().copied().take(fixed).chain([outer]).collect();
            let line = globals.inst(link).literals().get(1).copied();
            outer = set.declare(globals, DebugOp::InlinedAt, &operands, line.as_slice());
            self.chains.insert(Some(link), outer);
        }
        Some(outer)
    }
}
