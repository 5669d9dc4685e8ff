//! How two integers stand to one another, and the opcodes that ask.

use spvopt_format::Op;
use std::cmp::Ordering;

bitflags::bitflags! {
    /// A set of ways that one number may stand to another.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Relation: u8 {
        const LESS = 1;
        const EQUAL = 1 << 1;
        const GREATER = 1 << 2;
        const UNEQUAL = Self::LESS.bits() | Self::GREATER.bits();
    }
}

impl Relation {
    pub fn of(ordering: Ordering) -> Self {
        match ordering {
            Ordering::Less => Self::LESS,
            Ordering::Equal => Self::EQUAL,
            Ordering::Greater => Self::GREATER,
        }
    }

    /// The same relation with its operands exchanged.
    pub fn mirrored(self) -> Self {
        if self.is_ordering() { self ^ Self::UNEQUAL } else { self }
    }

    /// Whether it tells less from greater.
    pub fn is_ordering(self) -> bool {
        self.contains(Self::LESS) != self.contains(Self::GREATER)
    }

    /// The relation that an integer comparison tests, and whether it is signed.
    pub fn tested_by(op: Op) -> Option<(Self, bool)> {
        Self::OPCODES.into_iter().find(|entry| entry.0 == op).map(|(_, relation, is_signed)| (relation, is_signed))
    }

    /// The comparison that tests the relation, unless it always or never holds.
    pub fn opcode(self, is_signed: bool) -> Option<Op> {
        let wanted = (self, is_signed && self.is_ordering());
        Self::OPCODES.into_iter().find(|entry| (entry.1, entry.2) == wanted).map(|entry| entry.0)
    }

    /// Each integer comparison, and whether it is signed.
    const OPCODES: [(Op, Self, bool); 10] = [
        (Op::IEqual, Self::EQUAL, false),
        (Op::INotEqual, Self::UNEQUAL, false),
        (Op::ULessThan, Self::LESS, false),
        (Op::SLessThan, Self::LESS, true),
        (Op::ULessThanEqual, Self::LESS.union(Self::EQUAL), false),
        (Op::SLessThanEqual, Self::LESS.union(Self::EQUAL), true),
        (Op::UGreaterThan, Self::GREATER, false),
        (Op::SGreaterThan, Self::GREATER, true),
        (Op::UGreaterThanEqual, Self::GREATER.union(Self::EQUAL), false),
        (Op::SGreaterThanEqual, Self::GREATER.union(Self::EQUAL), true),
    ];
}
