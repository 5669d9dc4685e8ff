//! The usual names, decorations, strings and declarations.

use super::Parts;
use crate::load::{Loader, Pending, Stage};
use crate::{Section, Value};
use spvopt_format::binary::{Context, is_one_string};
use spvopt_format::grammar::{OperandSpec, Tail};
use spvopt_format::{Op, OperandKind};

impl Loader<'_> {
    #[inline(never)]
    pub(super) fn read_usual_annotations(&mut self) {
        while let Some((op, operands, rest)) = self.rest.split_first() {
            let is_usual = match (op, operands) {
                (Op::Name, [_, name @ ..]) | (Op::MemberName, [_, _, name @ ..]) => {
                    self.stage == Stage::Names && is_one_string(name)
                }
                (Op::Decorate, [_, decoration @ ..]) | (Op::MemberDecorate, [_, _, decoration @ ..]) => {
                    self.stage == Stage::Annotations && is_plain_decoration(decoration)
                }
                _ => false,
            };
            if !is_usual {
                return;
            }
            self.annotations.push(Pending { op, operands, position: rest.count_read() as u32 });
            self.rest = rest;
        }
    }

    #[inline(never)]
    pub(super) fn read_usual_globals(&mut self) {
        while let Some((op, words, rest)) = self.rest.split_first() {
            let position = rest.count_read() as u32;
            let added = match self.stage {
                Stage::Sources => self.add_source(op, words, position),
                _ => self.add_declaration(op, words, position),
            };
            if added.is_none() {
                return;
            }
            self.rest = rest;
        }
    }

    #[inline(always)]
    fn add_source(&mut self, op: Op, words: &[u32], position: u32) -> Option<Value> {
        let (parts, text) = match (op, words) {
            (Op::String, &[id, ref text @ ..]) => (Parts { op, result: Some(id), ..Parts::default() }, text),
            (Op::SourceExtension | Op::SourceContinued, text) => (Parts::of_statement(op, &[], &[]), text),
            (Op::Source, &[language, _, _, ref text @ ..]) => {
                OperandKind::SourceLanguage.enumerant(language)?;
                (Parts::of_statement(op, &words[2..3], &words[..2]), text)
            }
            _ => return None,
        };
        let later_literals = is_one_string(text).then_some(text)?;
        self.add_global(Section::Sources, Parts { later_literals, ..parts }, position)
    }

    #[inline(always)]
    fn add_declaration(&mut self, op: Op, words: &[u32], position: u32) -> Option<Value> {
        let is_known = |storage: u32| OperandKind::StorageClass.enumerant(storage).is_some();
        let of_type = |id, ids, literals| Parts { op, result: Some(id), ids, literals, ..Parts::default() };
        let parts = match (op, words) {
            (Op::Constant, &[ty, id, number]) => {
                return self.add_global(Section::Declarations, Parts::of_value(op, ty, id, &[], &[number]), position);
            }
            (Op::Constant | Op::SpecConstant, &[ty, id, _, ..]) => Parts::of_value(op, ty, id, &[], &words[2..]),
            (Op::SpecConstantOp, &[ty, id, operation, ref operands @ ..]) => {
                let info = Op(operation.try_into().ok()?).info()?;
                (info.tail == Tail::Optional && usize::from(info.leading_ids) == operands.len()).then_some(())?;
                Parts::of_value(op, ty, id, operands, &words[2..3])
            }
            (Op::ConstantComposite, &[ty, id, ref parts @ ..]) => Parts::of_value(op, ty, id, parts, &[]),
            (Op::Variable, &[ty, id, storage]) if is_known(storage) => Parts::of_value(op, ty, id, &[], &words[2..]),
            (Op::ExtInst, &[ty, id, set, _, ref later_ids @ ..]) if self.ext_set(set)?.is_non_semantic() => {
                Parts { later_ids, ..Parts::of_value(op, ty, id, &words[2..3], &words[3..4]) }
            }
            (Op::TypePointer, &[id, storage, _]) if is_known(storage) => of_type(id, &words[2..], &words[1..2]),
            (Op::TypeVoid | Op::TypeBool, &[id]) => of_type(id, &[], &[]),
            (Op::TypeInt, &[id, _, _]) | (Op::TypeFloat, &[id, _]) => of_type(id, &[], &words[1..]),
            (Op::Undef | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantNull, &[ty, id]) => {
                Parts::of_value(op, ty, id, &[], &[])
            }
            (Op::TypeVector | Op::TypeMatrix, &[id, _, _]) => of_type(id, &words[1..2], &words[2..]),
            (Op::TypeStruct, &[id, ..])
            | (Op::TypeFunction, &[id, _, ..])
            | (Op::TypeArray, &[id, _, _])
            | (Op::TypeRuntimeArray, &[id, _]) => of_type(id, &words[1..], &[]),
            _ => return None,
        };
        let value = self.add_global(Section::Declarations, parts, position)?;
        if parts.ty.is_none() {
            self.module.globals.index(value);
        }
        Some(value)
    }

    #[inline(always)]
    fn add_global(&mut self, section: Section, parts: Parts<'_>, position: u32) -> Option<Value> {
        let globals = &mut self.module.globals;
        let (location, value) = (self.location.id(globals), Value::global(globals.value_count()));
        let mut record = parts.record(&mut self.ids, &mut globals.arena, None)?;
        record.location = location;
        globals.arena.records.push(record);
        globals.arena.positions.push(position);
        globals.sections[section as usize].push(value);
        Some(value)
    }
}

/// Whether some words are a known decoration followed by the one-word integers that it takes.
#[inline]
fn is_plain_decoration(words: &[u32]) -> bool {
    let Some((&decoration, operands)) = words.split_first() else { return false };
    OperandKind::Decoration.enumerant(decoration).is_some_and(|info| {
        let is_integer = |spec: &OperandSpec| spec.kind == OperandKind::LiteralInteger;
        info.parameters().len() == operands.len() && info.parameters().iter().all(is_integer)
    })
}
