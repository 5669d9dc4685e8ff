//! Splitting an instruction's words into operands.

use super::{DecodeError, Instruction, Problem, decode_string, string_length};
use crate::{ExtSet, FPEncoding, Op, OperandKind, grammar::Signature};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub kind: OperandKind,
    /// One word, except for strings and wide numbers.
    pub words: &'a [u32],
}

/// The two things that decoding an instruction needs to know about earlier ones.
pub trait Context {
    /// The set that this id imports.
    fn ext_set(&self, id: u32) -> Option<ExtSet>;

    /// The width in bits of this value, if it is a scalar integer.
    fn integer_width(&self, id: u32) -> Option<u32>;
}

impl<'a> Instruction<'a> {
    /// Visits each operand after the result. Returns whether the grammar knows the opcode and every enumerant; the
    /// words after one that it does not know come as [`OperandKind::Unknown`].
    #[inline]
    pub fn visit_operands(
        &self,
        context: &impl Context,
        mut visit: impl FnMut(Operand<'a>),
    ) -> Result<bool, DecodeError> {
        let mut signature = Signature::of(self.op);
        let mut known = self.op.info().is_some();
        let mut rest = self.operands;
        while let Some(&word) = rest.first() {
            let kind = signature.take().ok_or_else(|| self.error(Problem::ExtraOperands))?;
            let leading_id = self.operands[0];
            let length = match kind {
                OperandKind::IdRef | OperandKind::LiteralInteger => 1,
                OperandKind::LiteralString => {
                    string_length(rest).ok_or_else(|| self.error(Problem::UnterminatedString))?
                }
                OperandKind::LiteralContextDependentNumber if self.op == Op::Switch => {
                    let width = context.integer_width(leading_id);
                    width.ok_or_else(|| self.error(Problem::Selector(leading_id)))?.div_ceil(32).max(1) as usize
                }
                OperandKind::LiteralContextDependentNumber => rest.len(),
                OperandKind::LiteralExtInstInteger => {
                    let set =
                        context.ext_set(leading_id).ok_or_else(|| self.error(Problem::NotAnImport(leading_id)))?;
                    known &= signature.follow_extended(set, word);
                    1
                }
                _ => {
                    known &= signature.follow(kind, word);
                    1
                }
            };
            let words = rest.split_off(..length).ok_or_else(|| self.error(Problem::MissingOperand(kind)))?;
            visit(Operand { kind, words });
        }
        signature.missing().map_or(Ok(known), |kind| Err(self.error(Problem::MissingOperand(kind))))
    }
}

/// A scalar numeric type, which says how to read a literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberType {
    Integer { width: u32, signed: bool },
    Float { width: u32, encoding: Option<FPEncoding> },
}

/// A [`Context`] for readers that keep no tables of their own.
#[derive(Clone, Debug, Default)]
pub struct Definitions {
    sets: FxHashMap<u32, ExtSet>,
    numbers: FxHashMap<u32, NumberType>,
}

impl Definitions {
    /// Takes note of the next instruction of the module.
    pub fn record(&mut self, instruction: &Instruction<'_>) {
        let Some(id) = instruction.result else { return };
        let number = match (instruction.op, instruction.operands) {
            (Op::ExtInstImport, name) => {
                self.sets.insert(id, ExtSet::named(&decode_string(name)));
                None
            }
            (Op::TypeInt, &[width, signed]) => Some(NumberType::Integer { width, signed: signed != 0 }),
            (Op::TypeFloat, &[width, ref encoding @ ..]) => {
                Some(NumberType::Float { width, encoding: encoding.first().copied().map(FPEncoding) })
            }
            _ => instruction.result_type.and_then(|ty| self.number_type(ty)),
        };
        self.numbers.extend(number.map(|number| (id, number)));
    }

    /// The numeric type that this id is, or has.
    pub fn number_type(&self, id: u32) -> Option<NumberType> {
        self.numbers.get(&id).copied()
    }
}

impl Context for Definitions {
    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        self.sets.get(&id).copied()
    }

    fn integer_width(&self, id: u32) -> Option<u32> {
        match self.number_type(id)? {
            NumberType::Integer { width, .. } => Some(width),
            NumberType::Float { .. } => None,
        }
    }
}
