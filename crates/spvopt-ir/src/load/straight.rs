//! The loader's inner loop: runs of ordinary instructions in the middle of a block.
//!
//! It reports nothing. Whatever is unusual or wrong ends the run, and is then read by the general code.

use super::{Definition, Ids, Loader};
use crate::arena::{Record, Span};
use crate::{Block, Globals, Value};
use spvopt_format::binary::Instruction;
use spvopt_format::grammar::{InstructionInfo, Tail};
use spvopt_format::{Class, ExtSet, MemoryAccess, Op};

/// An instruction's operands after its result, in order.
struct Operands<'a> {
    ids: &'a [u32],
    literals: &'a [u32],
    later_ids: &'a [u32],
}

impl Loader<'_> {
    /// Adds instructions to the last block of the open function.
    #[inline(never)]
    pub(super) fn read_straight_code(&mut self) {
        let owner = self.module.functions.len() as u32 - 1;
        let (globals, Some(function)) = (&mut self.module.globals, self.module.functions.last_mut()) else { return };
        let block = Block::new(function.blocks.len() - 1);
        let (arena, data) = (&mut function.arena, &mut function.blocks[block.index()]);
        let mut ahead = self.rest.clone();
        while let Some(Ok(instruction)) = ahead.next()
            && let Some(operands) = Operands::of(&instruction, &self.ids, globals)
        {
            let ty = match instruction.result_type.map(|id| self.ids.get(id)) {
                None => None,
                Some(Definition::Global(ty)) => Some(ty),
                Some(_) => return,
            };
            let (start, value) = (arena.args.len(), Value::local(arena.records.len()));
            let mut push = |&id: &u32| self.ids.visible(id, owner).map(|arg| arena.args.push(arg)).is_some();
            let is_read = operands.ids.iter().all(&mut push)
                && operands.later_ids.iter().all(&mut push)
                && instruction.result.is_none_or(|id| self.ids.try_define(id, Definition::Local(owner, value)));
            if !is_read {
                return arena.args.truncate(start);
            }

            let (args, literals) =
                (Span::since(&arena.args, start), Span::push(&mut arena.literals, operands.literals));
            let mut record = Record::new(instruction.op, ty, args, literals);
            (record.location, record.id) = (self.location.id(globals), instruction.result.unwrap_or(0));
            (record.block, record.prev) = (Some(block), data.last.replace(value));
            *record.prev.map_or(&mut data.first, |prev| &mut arena.records[prev.index()].next) = Some(value);
            arena.records.push(record);
            arena.positions.push(instruction.line as u32);
            self.rest = ahead.clone();
        }
    }
}

impl<'a> Operands<'a> {
    #[inline(always)]
    fn of(instruction: &Instruction<'a>, ids: &Ids, globals: &Globals) -> Option<Self> {
        let info = instruction.op.info()?;
        let (leading, rest) = instruction.operands.split_at_checked(info.leading_ids.into())?;
        let split = |literals, later_ids| Some(Self { ids: leading, literals, later_ids });
        if !is_ordinary(info) {
            return None;
        }
        match (info.tail, rest) {
            (Tail::Optional, []) | (Tail::Integers, _) => split(rest, &[]),
            (Tail::Ids, _) => split(&[], rest),
            (_, &[access, _])
                if matches!(instruction.op, Op::Load | Op::Store) && MemoryAccess(access) == MemoryAccess::Aligned =>
            {
                split(rest, &[])
            }
            (_, [number, operands @ ..]) if instruction.op == Op::ExtInst => {
                let Definition::Global(import) = ids.get(*leading.first()?) else { return None };
                let set = globals.ext_set(import).filter(|set| matches!(set, ExtSet::Glsl | ExtSet::OpenCl))?;
                let info = set.instruction(*number)?;
                let has_only_ids = info.tail == Tail::Optional && usize::from(info.leading_ids) == operands.len();
                split(std::slice::from_ref(number), operands).filter(|_| has_only_ids)
            }
            _ => None,
        }
    }
}

/// Whether an instruction may stand anywhere in a block, and says nothing about control flow.
#[inline(always)]
fn is_ordinary(info: &InstructionInfo) -> bool {
    match info.class {
        Class::Arithmetic | Class::Bit | Class::RelationalAndLogical | Class::Conversion | Class::Composite => true,
        Class::Memory | Class::Image | Class::Derivative | Class::Atomic | Class::Barrier => true,
        _ => matches!(Op(info.number), Op::ExtInst | Op::FunctionCall),
    }
}
