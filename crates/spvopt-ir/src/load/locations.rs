//! Turning line and scope instructions into attachments of the instructions that they cover.

use super::{Definition, Loader, Result};
use crate::{DebugLine, Globals, Line, Location, LocationId, Scope, Value};
use smallvec::SmallVec;
use spvopt_format::binary::{Context, Instruction};
use spvopt_format::{DebugOp, ExtSet, Op};

/// The location in force, entered in the module's table when an instruction first needs it.
#[derive(Default)]
pub(super) struct CurrentLocation {
    location: Location,
    id: Option<LocationId>,
}

impl CurrentLocation {
    #[inline]
    pub fn id(&mut self, globals: &mut Globals) -> LocationId {
        *self.id.get_or_insert_with(|| globals.add_location(self.location))
    }

    #[inline]
    pub fn end_block(&mut self) {
        if self.id != Some(LocationId::NONE) {
            *self = Self::default();
        }
    }
}

impl Loader<'_> {
    /// Takes the instruction if it only says where the following ones come from.
    #[inline(always)]
    pub(super) fn track_location(
        &mut self,
        instruction: &Instruction<'_>,
        ids: &[u32],
        literals: &[u32],
    ) -> Result<bool> {
        let may_locate = matches!(instruction.op, Op::Line | Op::NoLine | Op::ExtInst);
        Ok(may_locate && self.change_location(instruction, ids, literals)?)
    }

    fn change_location(&mut self, instruction: &Instruction<'_>, ids: &[u32], literals: &[u32]) -> Result<bool> {
        match (instruction.op, ids, literals) {
            (Op::Line, &[file], &[line, column]) => {
                self.location.location.line = Some(Line { file: self.global(file, instruction.line)?, line, column });
            }
            (Op::NoLine, ..) => self.location.location.line = None,
            (Op::ExtInst, _, &[number]) if self.open.is_some() => {
                if !self.track_debug_location(instruction, ids, DebugOp(number))? {
                    return Ok(false);
                }
            }
            _ => return Ok(false),
        }
        self.location.id = None;
        Ok(true)
    }

    fn track_debug_location(&mut self, instruction: &Instruction<'_>, ids: &[u32], op: DebugOp) -> Result<bool> {
        let is_location = match (op, ids.first().and_then(|&set| self.ext_set(set))) {
            (DebugOp::Scope | DebugOp::NoScope, Some(set)) => set.is_debug_info(),
            (DebugOp::Line | DebugOp::NoLine, Some(set)) => set == ExtSet::ShaderDebugInfo,
            _ => false,
        };
        if !is_location {
            return Ok(false);
        }
        let mut values = SmallVec::<[Value; 8]>::new();
        for &id in instruction.result_type.iter().chain(ids) {
            let Definition::Global(value) = self.ids.get(id) else { return Ok(false) };
            values.push(value);
        }
        let location = &mut self.location.location;
        match (op, values.as_slice()) {
            (DebugOp::Scope, &[void, set, scope, ref inlined_at @ ..]) if inlined_at.len() <= 1 => {
                location.scope = Some(Scope { void, set, scope, inlined_at: inlined_at.first().copied() });
            }
            (DebugOp::Line, &[void, set, source, first_line, last_line, first_column, last_column]) => {
                let (lines, columns) = ([first_line, last_line], [first_column, last_column]);
                location.debug_line = Some(DebugLine { void, set, source, lines, columns });
            }
            (DebugOp::NoScope, [_, _]) => location.scope = None,
            (DebugOp::NoLine, [_, _]) => location.debug_line = None,
            _ => return Ok(false),
        }
        instruction.result.map_or(Ok(()), |id| self.ids.define(id, Definition::Location, instruction.line))?;
        Ok(true)
    }
}
