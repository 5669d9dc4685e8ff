//! Turning ids into values, including the ids that are used before they are defined.

use super::{Definition, Loader, Result, fail};
use crate::{Query, Section, Value};
use spvopt_format::binary::Instruction;
use spvopt_format::{ExtSet, Op};

/// An id operand that was not yet defined when it was read.
pub(super) struct Forward {
    /// The function whose pool holds the operand, or none for the globals'.
    function: Option<usize>,
    pub slot: usize,
    id: u32,
    op: Op,
    position: usize,
}

impl<'a> Loader<'a> {
    /// The global value that an id already names.
    #[inline]
    pub(super) fn global(&mut self, id: u32, position: usize) -> Result<Value> {
        self.ids.global(id).map_or_else(|| self.resolve(id, None, position), Ok)
    }

    /// The value that an id names, as seen from a function or from the globals.
    fn resolve(&mut self, id: u32, function: Option<usize>, position: usize) -> Result<Value> {
        match self.ids.get(id) {
            Definition::Global(value) => Ok(value),
            Definition::Local(owner, value) if Some(owner as usize) == function => Ok(value),
            Definition::Local(..) => fail(position, format_args!("%{id} is used outside the function that defines it")),
            Definition::Label(..) => fail(position, format_args!("%{id} is a label, where a value is needed")),
            Definition::Group | Definition::Location => {
                fail(position, format_args!("%{id} cannot be used as an operand"))
            }
            Definition::None if self.module.has_opaque_ids && self.opaque_words.contains(&id) => {
                self.stand_in(id, position)
            }
            Definition::None => fail(position, format_args!("%{id} is used but not defined before it is needed")),
        }
    }

    /// Makes an `OpNop` that stands for the result of an unknown instruction, and is never written.
    fn stand_in(&mut self, id: u32, position: usize) -> Result<Value> {
        let globals = &mut self.module.globals;
        let value = Value::global(globals.arena.push(Op::Nop, None, &[], &[]));
        globals.arena.records[value.index()].id = id;
        globals.arena.positions.push(position as u32);
        globals.sections[Section::Declarations as usize].push(value);
        self.ids.define(id, Definition::Global(value), position)?;
        Ok(value)
    }

    /// Resolves an operand that is not a usual one. If it has yet to be defined, it is noted to be filled in later,
    /// and the value only holds its place.
    pub(super) fn refer_forward(
        &mut self,
        instruction: &Instruction<'a>,
        id: u32,
        function: Option<usize>,
    ) -> Result<Value> {
        let Instruction { op, line: position, .. } = *instruction;
        if self.ids.get(id) != Definition::None {
            return self.resolve(id, function, position);
        }
        let slot = self.arena(function).args.len();
        self.forwards.push(Forward { function, slot, id, op, position });
        Ok(Value::global(0))
    }

    /// Fills in the operands that were read before their definitions.
    pub(super) fn resolve_forwards(&mut self) -> Result<()> {
        let has_forward_pointers = self.forwards.iter().any(|forward| forward.op.is_type());
        for forward in std::mem::take(&mut self.forwards) {
            let value = self.resolve(forward.id, forward.function, forward.position)?;
            let is_among_extended =
                forward.op == Op::ExtInst && forward.function.is_none() && self.module.globals.op(value).is_extended();
            if is_among_extended && !self.may_refer_forward(&forward, value) {
                // A pass exists to mend this, so it is left for validation to refuse.
                self.module.unmarked_forward_reference.get_or_insert(forward.position);
            } else if !self.may_refer_forward(&forward, value) {
                return fail(
                    forward.position,
                    format_args!("{} uses %{} before its definition", forward.op, forward.id),
                );
            }
            self.arena(forward.function).args[forward.slot] = value;
        }
        if has_forward_pointers {
            // What a type contains was worked out before these parts of it were known.
            let globals = &mut self.module.globals;
            globals.values_in(Section::Declarations).into_iter().for_each(|declaration| globals.index(declaration));
        }
        Ok(())
    }

    fn may_refer_forward(&self, forward: &Forward, target: Value) -> bool {
        let globals = &self.module.globals;
        let target_op = if target.is_global() { Some(globals.op(target)) } else { None };
        let imports = |set| globals.import_of(set).is_some();
        match forward.op {
            _ if target_op == Some(Op::Nop) => true,
            Op::Phi | Op::TypeForwardPointer | Op::ExtInstWithForwardRefsKHR | Op::GraphEntryPointARM => true,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL | Op::ExecutionMode | Op::ExecutionModeId => true,
            Op::ConditionalCapabilityINTEL | Op::ConditionalExtensionINTEL => true,
            Op::ExtInst => {
                forward.function.is_none() && (imports(ExtSet::OpenClDebugInfo) || imports(ExtSet::DebugInfo))
            }
            op if op.is_type() => self.forward_pointers.contains(&forward.id),
            _ => target_op == Some(Op::Function),
        }
    }
}
