//! Which operand comes next. An instruction's operands depend on the values of its earlier ones.

use super::{Category, ExtSet, InstructionInfo, OperandKind, OperandSpec, Quantity, set_bits};
use crate::Op;
use smallvec::SmallVec;

const ANY_IDS: &[OperandSpec] = &[OperandSpec { kind: OperandKind::IdRef, quantity: Quantity::Any }];
const UNKNOWN: &[OperandSpec] = &[OperandSpec { kind: OperandKind::Unknown, quantity: Quantity::Any }];

/// The operands that an instruction may still take. The decoder, the encoder and the assembler all walk it.
#[derive(Clone, Debug)]
pub struct Signature {
    /// Parameters of the last enumerant, or a pair's second half. The next one is last.
    inserted: SmallVec<[OperandSpec; 8]>,
    declared: &'static [OperandSpec],
}

impl Signature {
    /// The operands after the result type and the result.
    #[inline]
    pub fn of(op: Op) -> Self {
        Self { inserted: SmallVec::new(), declared: op.info().map_or(UNKNOWN, InstructionInfo::operands) }
    }

    /// The kind of the next operand, if the instruction can take another. Pairs come one half at a time, and a
    /// switch's case is a [`OperandKind::LiteralContextDependentNumber`].
    #[inline]
    pub fn take(&mut self) -> Option<OperandKind> {
        let spec = match self.inserted.last() {
            Some(&spec) if spec.quantity == Quantity::Any => spec,
            Some(_) => self.inserted.pop()?,
            None => {
                let (&spec, rest) = self.declared.split_first()?;
                if spec.quantity != Quantity::Any {
                    self.declared = rest;
                }
                spec
            }
        };
        let (first, second) = match spec.kind {
            OperandKind::PairLiteralIntegerIdRef => (OperandKind::LiteralContextDependentNumber, OperandKind::IdRef),
            OperandKind::PairIdRefLiteralInteger => (OperandKind::IdRef, OperandKind::LiteralInteger),
            OperandKind::PairIdRefIdRef => (OperandKind::IdRef, OperandKind::IdRef),
            kind => return Some(kind),
        };
        self.inserted.push(OperandSpec { kind: second, quantity: Quantity::One });
        Some(first)
    }

    /// The next operand, if the instruction cannot end without it.
    #[inline]
    pub fn missing(&self) -> Option<OperandKind> {
        let next = self.inserted.last().or(self.declared.first())?;
        (next.quantity == Quantity::One).then_some(next.kind)
    }

    /// Accounts for the value of the operand just taken: an enumerant brings its parameters, and the opcode in
    /// `OpSpecConstantOp` its operands. Returns false for a value that the grammar lacks; the rest is then unknown.
    #[inline]
    pub fn follow(&mut self, kind: OperandKind, word: u32) -> bool {
        let known = match kind.category() {
            Category::ValueEnum => self.insert_parameters(kind, word),
            Category::BitEnum => set_bits(word).rev().all(|bit| self.insert_parameters(kind, bit)),
            _ if kind == OperandKind::LiteralSpecConstantOpInteger => {
                let info = u16::try_from(word).ok().and_then(|number| Op(number).info());
                info.inspect(|info| self.declared = info.operands()).is_some()
            }
            _ => true,
        };
        if !known {
            self.inserted.clear();
            self.declared = UNKNOWN;
        }
        known
    }

    /// Continues with the operands of an extended instruction. Returns false for one that the grammar lacks.
    /// A non-semantic instruction takes any ids, since its set may be newer than the grammar.
    pub fn follow_extended(&mut self, set: ExtSet, number: u32) -> bool {
        let operands =
            if set.is_non_semantic() { Some(ANY_IDS) } else { set.instruction(number).map(|i| i.operands()) };
        self.declared = operands.unwrap_or(UNKNOWN);
        operands.is_some()
    }

    fn insert_parameters(&mut self, kind: OperandKind, value: u32) -> bool {
        let Some(found) = kind.enumerant(value) else { return false };
        found.parameters().iter().rev().for_each(|&parameter| self.inserted.push(parameter));
        true
    }
}
