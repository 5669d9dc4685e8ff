//! Cooperative matrices. Elements are dealt to a subgroup's invocations in row-major order, one each in turn.

use super::{Lowering, MALFORMED, NOT_MODELLED, Registers, Value};
use crate::Scalar;
use crate::program::{Pure, Register, Step, Team};
use crate::refusal::Result;
use crate::types::{Kind, Leaf, Sequence, TypeId};
use smallvec::smallvec;
use spvopt_format::{CooperativeMatrixLayout, CooperativeMatrixOperands, Op};

impl Lowering<'_> {
    pub(super) fn cooperative(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        match (op, operands) {
            (Op::CooperativeMatrixLengthKHR, &[ty]) => {
                let share = self.types.registers(self.ty(ty)?)?;
                Ok(smallvec![self.constant(share.into())])
            }
            (Op::CooperativeMatrixLoadKHR, &[pointer, layout, stride, ..]) => {
                let leaf = Leaf { offset: 0, scalar: self.result_scalar()? };
                let addresses = self.element_addresses(self.result_type()?, pointer, layout, stride)?;
                Ok(addresses.into_iter().map(|address| self.load_leaf(address, leaf)).collect())
            }
            (Op::CooperativeMatrixStoreKHR, &[pointer, matrix, layout, stride, ..]) => {
                let matrix = self.value(matrix)?;
                let addresses = self.element_addresses(matrix.ty, pointer, layout, stride)?;
                for (address, from) in addresses.into_iter().zip(matrix.registers()) {
                    self.store_leaf(address, Leaf { offset: 0, scalar: matrix.scalar }, from);
                }
                Ok(Registers::new())
            }
            (Op::CooperativeMatrixMulAddKHR, &[_, _, _, ref flags @ ..]) => {
                let flags = CooperativeMatrixOperands(flags.first().copied().unwrap_or(0));
                self.multiply_add(self.values(operands)?, flags)
            }
            _ => Err(NOT_MODELLED),
        }
    }

    fn columns(&self, ty: TypeId) -> Result<u64> {
        match self.types[ty].kind {
            Kind::Sequence { shape: Sequence::Cooperative { columns, .. }, .. } => Ok(columns.into()),
            _ => Err(MALFORMED),
        }
    }

    /// The row and the column of each element that this invocation holds.
    fn positions(&mut self, ty: TypeId) -> Result<Vec<[Register; 2]>> {
        let (columns, lane, lanes) =
            (self.columns(ty)?, self.lane(Team::Subgroup), u64::from(self.program.subgroup_size));
        let share = self.types.registers(ty)?;
        let position = |turn| {
            let index = self.integer_by(64, lane, u64::from(turn) * lanes, |lane, dealt, _| Some(lane + dealt));
            let row = self.integer_by(64, index, columns, |index, columns, _| Some(index / columns));
            [row, self.integer_by(64, index, columns, |index, columns, _| Some(index % columns))]
        };
        Ok((0..share).map(position).collect())
    }

    fn element_addresses(&mut self, ty: TypeId, pointer: u32, layout: u32, stride: u32) -> Result<Registers> {
        let (pointer, stride) = (self.value(pointer)?, self.value(stride)?.single()?);
        let is_row_major = match CooperativeMatrixLayout(self.constant_operand(layout)? as u32) {
            CooperativeMatrixLayout::RowMajorKHR => true,
            CooperativeMatrixLayout::ColumnMajorKHR => false,
            _ => return Err(NOT_MODELLED),
        };
        let (unit, size) = (self.element_stride(pointer)?, self.types[ty].scalar.bytes() as u64);
        let advance = |this: &mut Self, base, index, stride| {
            this.produce(|to| Step::Pure(Pure::Index { to, base, index, width: 64, count: 0, stride }))
        };
        let positions = self.positions(ty)?;
        let address = |[row, column]: [Register; 2]| {
            let (major, minor) = if is_row_major { (row, column) } else { (column, row) };
            let line = self.integer(64, [major, stride], |major, stride, _| major.checked_mul(stride));
            let line = advance(self, pointer.first, line, unit);
            advance(self, line, minor, size)
        };
        Ok(positions.into_iter().map(address).collect())
    }

    /// Copies all of a matrix into this invocation's private memory, in row-major order, and returns a pointer to it.
    fn collect(&mut self, matrix: Value) -> Result<Register> {
        let lanes = u64::from(self.program.subgroup_size);
        let whole = self.types.sequence(Sequence::Array, matrix.ty, lanes, None)?;
        let address = self.allocate(whole)?;
        let (pointer, size) = (self.constant(address), matrix.scalar.bytes() as u64);
        for (turn, value) in (0..).zip(matrix.registers()) {
            let offset = (address + turn * lanes * size) as u32;
            self.emit(Step::Collective(
                Team::Subgroup,
                crate::program::Collective::Share { value, offset, size: size as u8 },
            ));
        }
        Ok(pointer)
    }

    fn multiply_add(&mut self, [a, b, c]: [Value; 3], flags: CooperativeMatrixOperands) -> Result<Registers> {
        use CooperativeMatrixOperands as Flags;
        if flags.contains(Flags::SaturatingAccumulationKHR) {
            return Err(NOT_MODELLED);
        }
        let read_as = |scalar: Scalar, flag| match scalar {
            Scalar::Float(_) => scalar,
            _ if flags.contains(flag) => scalar.as_signed(),
            _ => scalar.as_unsigned(),
        };
        let a_scalar = read_as(a.scalar, Flags::MatrixASignedComponentsKHR);
        let b_scalar = read_as(b.scalar, Flags::MatrixBSignedComponentsKHR);
        let (c_scalar, target) = (read_as(c.scalar, Flags::MatrixCSignedComponentsKHR), self.result_scalar()?);
        let (depth, columns) = (self.columns(a.ty)?, self.columns(b.ty)?);
        let (a_size, b_size) = (a_scalar.bytes() as u64, b_scalar.bytes() as u64);
        let (a_whole, b_whole) = (self.collect(a)?, self.collect(b)?);
        let mut sums = Registers::new();
        for ([row, column], addend) in self.positions(c.ty)?.into_iter().zip(c.registers()) {
            let [row, column] =
                [(a_whole, row, depth * a_size), (b_whole, column, b_size)].map(|(base, index, stride)| {
                    self.produce(|to| Step::Pure(Pure::Index { to, base, index, width: 64, count: 0, stride }))
                });
            let mut sum = self.convert(addend, c_scalar, target);
            for k in 0..depth {
                let x = self.load_leaf(row, Leaf { offset: k * a_size, scalar: a_scalar });
                let y = self.load_leaf(column, Leaf { offset: k * columns * b_size, scalar: b_scalar });
                let (x, y) = (self.convert(x, a_scalar, target), self.convert(y, b_scalar, target));
                sum = match target {
                    Scalar::Float(format) => self.float(format, [x, y, sum], super::emit::fused_multiply_add(format)),
                    _ => self.field(target.width(), [x, y, sum, sum], |[x, y, sum, _], _| {
                        Some(x.wrapping_mul(y).wrapping_add(sum))
                    }),
                };
            }
            sums.push(sum);
        }
        Ok(sums)
    }
}
