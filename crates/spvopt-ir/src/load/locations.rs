//! Turning line and scope instructions into attachments of the instructions that they cover.

use super::{Definition, Ids, Loader, Result};
use crate::{DebugLine, Globals, Line, Location, LocationId, Query, Scope};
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
        self.id.unwrap_or_else(|| self.enter(globals))
    }

    #[cold]
    fn enter(&mut self, globals: &mut Globals) -> LocationId {
        *self.id.insert(globals.add_location(self.location))
    }

    #[inline]
    pub fn set_line(&mut self, line: Option<Line>) {
        (self.location.line, self.id) = (line, None);
    }

    /// Follows an instruction of a debug-information set, if it is a well-formed line or scope instruction.
    #[inline]
    pub fn follow(
        &mut self,
        globals: &Globals,
        ids: &Ids,
        void: u32,
        set: u32,
        op: DebugOp,
        operands: &[u32],
    ) -> Option<()> {
        let (location, global) = (&mut self.location, |id| ids.global(id));
        let (void, set) = (global(void).filter(|&ty| globals.op(ty) == Op::TypeVoid)?, global(set)?);
        match (op, operands) {
            (DebugOp::Scope, &[scope]) => {
                location.scope = Some(Scope { void, set, scope: global(scope)?, inlined_at: None });
            }
            (DebugOp::Scope, &[scope, call]) => {
                location.scope = Some(Scope { void, set, scope: global(scope)?, inlined_at: Some(global(call)?) });
            }
            (DebugOp::Line, &[source, first_line, last_line, first_column, last_column]) => {
                let lines = [global(first_line)?, global(last_line)?];
                let columns = [global(first_column)?, global(last_column)?];
                location.debug_line = Some(DebugLine { void, set, source: global(source)?, lines, columns });
            }
            (DebugOp::NoScope, []) => location.scope = None,
            (DebugOp::NoLine, []) => location.debug_line = None,
            _ => return None,
        }
        self.id = None;
        Some(())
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
    #[inline]
    pub(super) fn track_location(
        &mut self,
        instruction: &Instruction<'_>,
        ids: &[u32],
        literals: &[u32],
    ) -> Result<bool> {
        match (instruction.op, ids, literals) {
            (Op::Line, &[file], &[line, column]) => {
                let file = self.global(file, instruction.line)?;
                self.location.set_line(Some(Line { file, line, column }));
            }
            (Op::NoLine, ..) => self.location.set_line(None),
            (Op::ExtInst, &[set, ref operands @ ..], &[number]) if self.open.is_some() => {
                let (op, Some(void), Some(id)) = (DebugOp(number), instruction.result_type, instruction.result) else {
                    return Ok(false);
                };
                let is_location = self.ext_set(set).is_some_and(|set| gives_location(set, op));
                if !is_location
                    || self.location.follow(&self.module.globals, &self.ids, void, set, op, operands).is_none()
                {
                    return Ok(false);
                }
                self.ids.define(id, Definition::Location, instruction.line)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

#[inline]
pub(super) fn gives_location(set: ExtSet, op: DebugOp) -> bool {
    match op {
        DebugOp::Scope | DebugOp::NoScope => set.is_debug_info(),
        DebugOp::Line | DebugOp::NoLine => set == ExtSet::ShaderDebugInfo,
        _ => false,
    }
}
