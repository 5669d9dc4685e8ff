//! Attaching names and decorations to their targets.

use super::{Definition, Loader, Result, fail};
use crate::annotation::AnnotationPool;
use crate::{Annotation, Notes, Query, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Decoration, Op};

/// The most decorations that groups may expand to.
const MAX_GROUP_EXPANSION: usize = 1 << 20;

const VARIABLE_DECORATIONS: [Decoration; 4] =
    [Decoration::Constant, Decoration::Binding, Decoration::DescriptorSet, Decoration::InputAttachmentIndex];

/// A name or a decoration whose target may not exist yet.
pub(super) struct Pending<'a> {
    pub op: Op,
    pub operands: &'a [u32],
    pub position: u32,
}

impl Pending<'_> {
    fn position(&self) -> usize {
        self.position as usize
    }
}

impl<'a> Loader<'a> {
    pub(super) fn attach_annotations(&mut self) -> Result<()> {
        let annotations = std::mem::take(&mut self.annotations);
        self.module.globals.annotation_pool.reserve(annotations.len());
        let mut groups: FxHashMap<u32, Vec<&Pending<'a>>> = FxHashMap::default();
        for instruction in &annotations {
            match (instruction.op, instruction.operands) {
                (Op::DecorationGroup | Op::GroupDecorate | Op::GroupMemberDecorate, _) => self.module.had_groups = true,
                (
                    Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT,
                    operands,
                ) => {
                    if let &[target, member, ref rest @ ..] = operands {
                        self.attach(instruction.op, target, Some(member), rest, instruction.position())?;
                    }
                }
                (op, &[target, ..]) if self.ids.get(target) == Definition::Group => {
                    self.module.group_decorations.push(instruction.position);
                    groups.entry(target).or_default().extend((op != Op::Name).then_some(instruction));
                }
                // With the opcode known, the commonest case compiles to much less.
                (Op::Name, &[target, ref name @ ..]) => {
                    self.attach(Op::Name, target, None, name, instruction.position())?
                }
                (op, &[target, ref rest @ ..]) => self.attach(op, target, None, rest, instruction.position())?,
                _ => {}
            }
        }

        if !self.module.had_groups {
            return Ok(());
        }
        // A group may repeat a decoration that its target has, which two plain decorations may not.
        let mut present = FxHashSet::default();
        for instruction in annotations.iter().filter(|_| !groups.is_empty()) {
            match (instruction.op, instruction.operands) {
                (Op::Decorate, &[target, ref words @ ..]) => _ = present.insert((target, None, words)),
                (Op::MemberDecorate, &[target, member, ref words @ ..]) => {
                    _ = present.insert((target, Some(member), words))
                }
                _ => {}
            }
        }
        let mut expansion = 0;
        for instruction in
            annotations.iter().filter(|found| matches!(found.op, Op::GroupDecorate | Op::GroupMemberDecorate))
        {
            let Some((&group, targets)) = instruction.operands.split_first() else { continue };
            if self.ids.get(group) != Definition::Group {
                return fail(instruction.position(), format_args!("%{group} is not a decoration group"));
            }
            let decorations = groups.get(&group).map_or(&[][..], Vec::as_slice);
            expansion += decorations.len() * targets.len();
            if expansion > MAX_GROUP_EXPANSION {
                return fail(
                    instruction.position(),
                    format_args!("groups expand to over {MAX_GROUP_EXPANSION} decorations"),
                );
            }
            for target in targets.chunks(if instruction.op == Op::GroupDecorate { 1 } else { 2 }) {
                let (target, member) = (target[0], target.get(1).copied());
                self.notes_of(target, member, instruction.position())?;
                for decoration in
                    decorations.iter().filter(|entry| present.insert((target, member, &entry.operands[1..])))
                {
                    // Through a group it may land on anything, where it means nothing; said directly it would be
                    // invalid.
                    let is_for_variables = decoration
                        .operands
                        .get(1)
                        .is_some_and(|&kind| VARIABLE_DECORATIONS.contains(&Decoration(kind)));
                    if is_for_variables && member.is_none() && !self.is_variable(target) {
                        continue;
                    }
                    let op = match (decoration.op, member) {
                        (op, None) => op,
                        (Op::DecorateString, _) => Op::MemberDecorateString,
                        (Op::DecorateId, _) => Op::MemberDecorateIdEXT,
                        _ => Op::MemberDecorate,
                    };
                    self.attach(op, target, member, &decoration.operands[1..], decoration.position())?;
                }
            }
        }
        Ok(())
    }

    /// Adds the annotation whose words after the target and the member are `words`.
    #[inline(always)]
    fn attach(&mut self, op: Op, target: u32, member: Option<u32>, words: &[u32], position: usize) -> Result<()> {
        let has_ids = matches!(op, Op::DecorateId | Op::MemberDecorateIdEXT);
        let (literals, ids) = words.split_at(if has_ids { words.len().min(1) } else { words.len() });
        let mut args = Vec::new();
        for &id in ids {
            args.push(self.global(id, position)?);
        }
        let annotation = Annotation { op, member, args: &args, literals };
        if let Some((notes, pool)) = self.notes_of(target, member, position)? {
            let list = if annotation.is_name() { &mut notes.names } else { &mut notes.decorations };
            *list = pool.add(*list, annotation, position as u32);
        }
        Ok(())
    }

    /// Where a target keeps its annotations, and their pool. What became an attachment itself keeps none.
    #[inline(always)]
    fn notes_of(
        &mut self,
        target: u32,
        member: Option<u32>,
        position: usize,
    ) -> Result<Option<(&mut Notes, &mut AnnotationPool)>> {
        if let Some(member) = member {
            let ty = self.global(target, position)?;
            match self.module.globals.ty(ty) {
                Type::Struct { members } if member as usize >= members.len() && !self.continues_structs() => {
                    return fail(position, format_args!("the struct %{target} has no member {member}"));
                }
                Type::Struct { .. } => {}
                _ => return fail(position, format_args!("%{target} has no members: it is not a struct type")),
            }
        }
        let notes = match self.ids.get(target) {
            Definition::Local(owner, value) => {
                &mut self.module.functions[owner as usize].arena.records[value.index()].notes
            }
            Definition::Label(owner, block) => &mut self.module.functions[owner as usize].data_mut(block).notes,
            Definition::Location => return Ok(None),
            _ => {
                let value = self.global(target, position)?;
                &mut self.module.globals.arena.records[value.index()].notes
            }
        };
        Ok(Some((notes, &mut self.module.globals.annotation_pool)))
    }

    fn is_variable(&self, id: u32) -> bool {
        let op = match self.ids.get(id) {
            Definition::Global(value) => self.module.globals.op(value),
            Definition::Local(owner, value) => self.module.functions[owner as usize].arena.inst(value).op(),
            _ => return false,
        };
        matches!(op, Op::Variable | Op::UntypedVariableKHR)
    }

    fn continues_structs(&self) -> bool {
        self.module.globals.has_capability(spvopt_format::Capability::LongCompositesINTEL)
    }
}
