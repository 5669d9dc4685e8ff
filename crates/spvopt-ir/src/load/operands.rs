//! Telling an instruction's ids from its literals, and noting what the grammar lacks.

use super::{Definition, Loader, Result, Unknown, fail};
use crate::arena::REMOVED;
use crate::{Query, Type};
use spvopt_format::binary::{Context, Instruction};
use spvopt_format::grammar::Tail;
use spvopt_format::{ExtSet, Op, OperandKind};

impl<'a> Loader<'a> {
    #[inline]
    pub(super) fn read(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let Some(info) = instruction.op.info() else { return self.read_mixed(instruction) };
        let Some((ids, rest)) = instruction.operands.split_at_checked(info.leading_ids.into()) else {
            return self.read_mixed(instruction);
        };
        match info.tail {
            Tail::Ids => self.place(instruction, instruction.operands, &[]),
            Tail::Integers => self.place(instruction, ids, rest),
            Tail::Optional if rest.is_empty() => self.place(instruction, ids, &[]),
            _ => self.read_mixed(instruction),
        }
    }

    /// Reads an instruction whose ids and literals only the grammar can tell apart.
    fn read_mixed(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        match (instruction.op, instruction.operands) {
            // The commonest cases, in which the grammar has nothing to say.
            (Op::Function, &[control @ 0..=0xF, function_type]) => {
                return self.place(instruction, &[function_type], &[control]);
            }
            (Op::Phi, pairs) if pairs.len() % 2 == 0 => return self.place(instruction, pairs, &[]),
            _ => {}
        }
        let (mut ids, mut literals) = std::mem::take(&mut self.scratch);
        ids.clear();
        literals.clear();
        let (mut opaque, mut last_known) = (0, None);
        let is_known = instruction.visit_operands(self, |operand| {
            match (operand.kind.is_id(), operand.words) {
                (true, &[id]) => ids.push(id),
                (_, &[word]) => literals.push(word),
                (_, words) => literals.extend_from_slice(words),
            }
            match operand.kind {
                OperandKind::Unknown => opaque += operand.words.len(),
                kind => last_known = Some((kind, operand.words[0])),
            }
        })?;
        if !is_known {
            self.note_unknown(instruction, last_known, &literals[literals.len() - opaque..])?;
        }
        let result = self.place(instruction, &ids, &literals);
        self.scratch = (ids, literals);
        result
    }

    #[cold]
    fn note_unknown(
        &mut self,
        instruction: &Instruction<'a>,
        culprit: Option<(OperandKind, u32)>,
        words: &[u32],
    ) -> Result<()> {
        let (kind, number) = culprit.unzip();
        let unknown = Unknown { position: instruction.line, kind, number: number.unwrap_or(instruction.op.0.into()) };
        if instruction.op == REMOVED {
            return fail(instruction.line, format_args!("{unknown}"));
        }
        self.module.unknown.push(unknown);
        let takes_only_literals =
            matches!(instruction.op, Op::Decorate | Op::MemberDecorate | Op::DecorateString | Op::ExecutionMode);
        if !takes_only_literals && !words.is_empty() {
            self.module.has_opaque_ids = true;
            self.opaque_words.extend_from_slice(words);
        }
        if let Some(function) = self.module.functions.last_mut().filter(|_| self.open.is_some()) {
            function.is_frozen = true;
        }
        Ok(())
    }
}

impl Context for Loader<'_> {
    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        self.module.globals.ext_set(self.ids.global(id)?)
    }

    fn integer_width(&self, id: u32) -> Option<u32> {
        let globals = &self.module.globals;
        let ty = match self.ids.get(id) {
            Definition::Global(value) => globals.type_of(value),
            Definition::Local(function, value) => self.module.functions[function as usize].arena.inst(value).ty(),
            _ => None,
        };
        match ty.map(|ty| globals.ty(ty)) {
            Some(Type::Int { width, .. }) => Some(width),
            None if self.module.has_opaque_ids => Some(32),
            _ => None,
        }
    }
}
