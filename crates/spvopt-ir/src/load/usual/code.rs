//! The usual instructions of a function.

use super::Parts;
use crate::load::body::{Expecting, OpenFunction, is_float_test};
use crate::load::locations::{CurrentLocation, gives_location};
use crate::load::{Definition, Ids, Loader};
use crate::{Block, Function, Globals, Line, Value};
use spvopt_format::grammar::{InstructionInfo, Tail};
use spvopt_format::{Class, DebugOp, ExtSet, MemoryAccess, Op, StorageClass};

/// The parts of the loader that a function's instructions change.
struct Code<'a> {
    ids: &'a mut Ids,
    globals: &'a mut Globals,
    location: &'a mut CurrentLocation,
    open: &'a mut OpenFunction,
    function: &'a mut Function,
    /// The function's index, and the position of the instruction being read.
    index: u32,
    position: usize,
}

impl Loader<'_> {
    #[inline(never)]
    pub(super) fn read_usual_code(&mut self) {
        let Self { ids, module, location, open: Some(open), .. } = self else { return };
        let index = module.functions.len() as u32 - 1;
        let Some(function) = module.functions.last_mut().filter(|_| open.early.is_empty()) else { return };
        let mut code = Code { ids, globals: &mut module.globals, location, open, function, index, position: 0 };
        let mut unread = self.rest.clone();
        while let Some((op, words, rest)) = unread.split_first() {
            code.position = rest.count_read();
            if code.read(op, words).is_none() {
                break;
            }
            unread = rest;
        }
        self.rest = unread;
    }
}

impl Code<'_> {
    /// Each arm that knows the number of its operands compiles to code without loops.
    #[inline(always)]
    fn read(&mut self, op: Op, words: &[u32]) -> Option<()> {
        const ALIGNED: u32 = MemoryAccess::Aligned.0;
        let expecting = self.open.expecting;
        if !expecting.takes_code() {
            return self.read_boundary(op, words);
        }
        match (op, words) {
            (Op::Load, &[ty, id, pointer]) => self.append(Parts::of_value(op, ty, id, &[pointer], &[])),
            (Op::Load, &[ty, id, pointer, ALIGNED, alignment]) => {
                self.append(Parts::of_value(op, ty, id, &[pointer], &[ALIGNED, alignment]))
            }
            (Op::Store, &[pointer, object]) => self.append(Parts::of_statement(op, &[pointer, object], &[])),
            (Op::Store, &[pointer, object, ALIGNED, alignment]) => {
                self.append(Parts::of_statement(op, &[pointer, object], &[ALIGNED, alignment]))
            }
            (Op::CompositeExtract, &[ty, id, composite, index]) => {
                self.append(Parts::of_value(op, ty, id, &[composite], &[index]))
            }
            (Op::Phi, &[ty, id, first, first_parent, second, second_parent]) if expecting == Expecting::Phis => {
                let phi = self.add(Parts::of_value(op, ty, id, &[first, second], &[]), Some(self.block()))?;
                self.open.name_parents(phi, self.block(), &[first_parent, second_parent], self.position);
                Some(())
            }
            (Op::Variable, &[ty, id, storage]) => {
                (expecting == Expecting::Variables && StorageClass(storage) == StorageClass::Function).then_some(())?;
                let variable = self.add(Parts::of_value(op, ty, id, &[], &[storage]), None)?;
                self.function.variables.push(variable);
                Some(())
            }
            (Op::SelectionMerge, &[_, control @ 0]) | (Op::LoopMerge, &[_, _, control @ 0..=2]) => {
                self.open.name_labels(op, self.block(), &words[..words.len() - 1], self.position);
                self.open.declare(self.function, op, self.block(), control, &[]);
                Some(())
            }
            (Op::Branch, [_]) => self.end_block(op, &[], words),
            (Op::BranchConditional, [_, _, _]) => self.end_block(op, &words[..1], &words[1..]),
            (Op::Return, []) | (Op::ReturnValue, [_]) => self.end_block(op, words, &[]),
            (Op::Line, &[file, line, column]) => {
                self.location.set_line(Some(Line { file: self.ids.global(file)?, line, column }));
                Some(())
            }
            (Op::ExtInst, &[ty, id, import, number, ref operands @ ..]) => {
                let set = self.globals.ext_set(self.ids.global(import)?)?;
                if gives_location(set, DebugOp(number)) && set.is_non_semantic() {
                    self.location.follow(self.globals, self.ids, ty, import, DebugOp(number), operands)?;
                    return self.ids.try_define(id, Definition::Location);
                }
                let takes_only_ids = |info: &InstructionInfo| {
                    info.tail == Tail::Optional && usize::from(info.leading_ids) == operands.len()
                };
                let is_usual = match set {
                    ExtSet::Glsl | ExtSet::OpenCl => takes_only_ids(set.instruction(number)?),
                    _ => set.is_non_semantic() && expecting == Expecting::Anything,
                };
                is_usual.then_some(())?;
                self.append(Parts { later_ids: operands, ..Parts::of_value(op, ty, id, &[import], &[number]) })
            }
            _ if is_float_test(op) => None,
            (_, &[ty, id, ref operands @ ..]) => {
                let info = op.info().filter(|info| is_ordinary_value(info))?;
                let (leading, rest) = operands.split_at_checked(info.leading_ids.into())?;
                match (info.tail, leading, rest) {
                    (Tail::Optional, &[left, right], []) => {
                        self.append(Parts::of_value(op, ty, id, &[left, right], &[]))
                    }
                    (Tail::Optional, _, []) | (Tail::Ids, ..) => {
                        self.append(Parts::of_value(op, ty, id, operands, &[]))
                    }
                    (Tail::Integers, ..) => self.append(Parts::of_value(op, ty, id, leading, rest)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Reads what stands after a merge instruction, or outside the blocks.
    #[inline(always)]
    fn read_boundary(&mut self, op: Op, words: &[u32]) -> Option<()> {
        match (self.open.expecting, op, words) {
            (Expecting::Label, Op::Label, &[id]) => {
                self.ids.try_define(id, Definition::Label(self.index, Block::new(self.function.block_count())))?;
                self.open.begin_block(self.function, id);
                Some(())
            }
            (Expecting::Label, Op::FunctionParameter, &[ty, id]) if !self.function.has_body() => {
                let parameter = self.add(Parts::of_value(op, ty, id, &[], &[]), None)?;
                self.function.parameters.push(parameter);
                Some(())
            }
            (Expecting::LoopBranch, Op::Branch, [_]) => self.end_block(op, &[], words),
            (Expecting::LoopBranch | Expecting::SelectionBranch, Op::BranchConditional, [_, _, _]) => {
                self.end_block(op, &words[..1], &words[1..])
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn block(&self) -> Block {
        Block::new(self.function.block_count() - 1)
    }

    #[inline(always)]
    fn end_block(&mut self, op: Op, ids: &[u32], labels: &[u32]) -> Option<()> {
        self.append(Parts::of_statement(op, ids, &[]))?;
        if !labels.is_empty() {
            self.open.name_labels(op, self.block(), labels, self.position);
        }
        self.open.expecting = Expecting::Label;
        self.location.end_block();
        Some(())
    }

    /// Adds an instruction at the end of the last block.
    #[inline(always)]
    fn append(&mut self, parts: Parts<'_>) -> Option<()> {
        self.add(parts, Some(self.block()))?;
        self.open.expecting = Expecting::Anything;
        Some(())
    }

    #[inline(always)]
    fn add(&mut self, parts: Parts<'_>, block: Option<Block>) -> Option<Value> {
        let Function { arena, blocks, .. } = self.function;
        let (location, value) = (self.location.id(self.globals), Value::local(arena.records.len()));
        let mut record = parts.record(self.ids, arena, Some(self.index))?;
        (record.location, record.block) = (location, block);
        if let Some(data) = blocks.last_mut().filter(|_| block.is_some()) {
            record.prev = data.last.replace(value);
            *record.prev.map_or(&mut data.first, |prev| &mut arena.records[prev.local_index()].next) = Some(value);
        }
        arena.records.push(record);
        arena.positions.push(self.position as u32);
        Some(value)
    }
}

/// Whether an instruction has a type and a result, may stand anywhere in a block, and says nothing about control flow.
#[inline(always)]
fn is_ordinary_value(info: &InstructionInfo) -> bool {
    let is_ordinary = match info.class {
        Class::Arithmetic | Class::Bit | Class::RelationalAndLogical | Class::Conversion | Class::Composite => true,
        Class::Memory | Class::Image | Class::Derivative | Class::Atomic => true,
        _ => Op(info.number) == Op::FunctionCall,
    };
    is_ordinary && info.has_type && info.has_result
}
