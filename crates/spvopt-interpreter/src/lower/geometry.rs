//! Vector and matrix arithmetic, spelled out in scalar operations that each round.

use super::{Lowering, MALFORMED, Registers, Value};
use crate::Format;
use crate::program::Register;
use crate::refusal::Result;
use crate::types::{Kind, Sequence};
use smallvec::smallvec;
use spvopt_format::{Glsl, Op};

#[derive(Clone)]
pub struct Matrix {
    columns: Vec<Registers>,
}

impl Matrix {
    fn column(vector: Value) -> Self {
        Self { columns: vec![vector.registers().collect()] }
    }

    fn rows(&self) -> usize {
        self.columns.first().map_or(0, Registers::len)
    }

    pub fn transposed(&self) -> Self {
        Self { columns: (0..self.rows()).map(|row| self.columns.iter().map(|column| column[row]).collect()).collect() }
    }

    fn without(&self, column: usize, row: usize) -> Self {
        let mut columns = self.columns.clone();
        columns.remove(column);
        columns.iter_mut().for_each(|column| _ = column.remove(row));
        Self { columns }
    }

    pub fn registers(self) -> Registers {
        self.columns.into_iter().flatten().collect()
    }
}

impl Lowering<'_> {
    pub(super) fn matrix(&self, value: Value) -> Result<Matrix> {
        let Kind::Sequence { shape: Sequence::Matrix, count, .. } = self.types[value.ty].kind else {
            return Err(MALFORMED);
        };
        let (registers, rows) = (value.registers().collect::<Registers>(), value.len / count as u32);
        if !(1..=4).contains(&rows) || rows * count as u32 != value.len {
            return Err(MALFORMED);
        }
        Ok(Matrix { columns: registers.chunks(rows as usize).map(Registers::from).collect() })
    }

    fn dot(&mut self, format: Format, a: &[Register], b: &[Register]) -> Result<Register> {
        self.spend(0)?;
        let products: Registers = a.iter().zip(b).map(|(&a, &b)| self.multiply(format, a, b)).collect();
        products
            .into_iter()
            .reduce(|sum, next| self.add(format, sum, next))
            .filter(|_| a.len() == b.len())
            .ok_or(MALFORMED)
    }

    pub(super) fn product(&mut self, op: Op, [a, b]: [Value; 2]) -> Result<Registers> {
        // The rows of the left factor, and the columns of the right.
        let (left, right) = match op {
            Op::Dot => (Matrix::column(a), Matrix::column(b)),
            Op::VectorTimesMatrix => (Matrix::column(a), self.matrix(b)?),
            Op::MatrixTimesVector => (self.matrix(a)?.transposed(), Matrix::column(b)),
            Op::OuterProduct => (Matrix::column(a).transposed(), Matrix::column(b).transposed()),
            _ => (self.matrix(a)?.transposed(), self.matrix(b)?),
        };
        let mut registers = Registers::new();
        for column in &right.columns {
            for row in &left.columns {
                registers.push(self.dot(a.format()?, row, column)?);
            }
        }
        Ok(registers)
    }

    fn cofactor(&mut self, format: Format, matrix: &Matrix, column: usize, row: usize) -> Result<Register> {
        let minor = self.determinant(format, &matrix.without(column, row))?;
        Ok(if (column + row).is_multiple_of(2) { minor } else { self.negate(format, minor) })
    }

    fn determinant(&mut self, format: Format, matrix: &Matrix) -> Result<Register> {
        match &matrix.columns[..] {
            columns if columns.is_empty() || columns.len() != matrix.rows() => Err(MALFORMED),
            [only] => Ok(only[0]),
            columns => {
                let cofactors = (0..columns.len()).map(|row| self.cofactor(format, matrix, 0, row));
                let cofactors = cofactors.collect::<Result<Registers>>()?;
                self.dot(format, &columns[0], &cofactors)
            }
        }
    }

    fn inverse(&mut self, format: Format, matrix: &Matrix) -> Result<Registers> {
        let (determinant, size) = (self.determinant(format, matrix)?, matrix.rows());
        let mut registers = Registers::new();
        for index in 0..size * size {
            let cofactor = self.cofactor(format, matrix, index % size, index / size)?;
            registers.push(self.float(format, [cofactor, determinant], |a, b, _| (b != 0.0).then(|| a / b)));
        }
        Ok(registers)
    }

    fn magnitude(&mut self, format: Format, vector: &[Register]) -> Result<Register> {
        if let &[only] = vector {
            return Ok(self.absolute(format, only));
        }
        let square = self.dot(format, vector, vector)?;
        Ok(self.float(format, [square], |a, _, _| Some(a.sqrt())))
    }

    /// `a - scale * b`.
    fn less_scaled(&mut self, format: Format, a: &[Register], scale: Register, b: &[Register]) -> Registers {
        let component = |(&a, &b)| {
            let scaled = self.multiply(format, scale, b);
            self.subtract(format, a, scaled)
        };
        a.iter().zip(b).map(component).collect()
    }

    pub(super) fn geometric(&mut self, function: Glsl, operands: &[u32]) -> Result<Registers> {
        let [first] = self.values(operands)?;
        let format = first.format()?;
        let vectors = operands.iter().take(3).map(|&id| Ok(self.value(id)?.registers().collect()));
        let vectors = vectors.collect::<Result<Vec<Registers>>>()?;
        let vectors: Vec<&[Register]> = vectors.iter().map(|vector| &vector[..]).collect();
        Ok(match (function, &vectors[..]) {
            (Glsl::Determinant, _) => smallvec![self.determinant(format, &self.matrix(first)?)?],
            (Glsl::MatrixInverse, _) => self.inverse(format, &self.matrix(first)?)?,
            (Glsl::Length, [x]) => smallvec![self.magnitude(format, x)?],
            (Glsl::Distance, [from, to]) => {
                let difference: Registers = from.iter().zip(*to).map(|(&a, &b)| self.subtract(format, a, b)).collect();
                smallvec![self.magnitude(format, &difference)?]
            }
            (Glsl::Normalize, [x]) => {
                let length = self.magnitude(format, x)?;
                x.iter().map(|&component| self.divide(format, component, length)).collect()
            }
            (Glsl::Cross, [a @ [_, _, _, padding @ ..], b @ [_, _, _, ..]]) => {
                let component = |(i, j): (usize, usize)| {
                    let (plus, minus) = (self.multiply(format, a[i], b[j]), self.multiply(format, b[i], a[j]));
                    self.subtract(format, plus, minus)
                };
                let mut cross: Registers = [(1, 2), (2, 0), (0, 1)].into_iter().map(component).collect();
                cross.extend(padding.iter().map(|_| self.constant(0)));
                cross
            }
            (Glsl::FaceForward, [normal, incident, reference]) => {
                let cosine = self.dot(format, reference, incident)?;
                let faces = self.test(format, [cosine; 2], |cosine, _| cosine < 0.0);
                let component = |&forward| {
                    let backward = self.negate(format, forward);
                    self.select(faces, forward, backward)
                };
                normal.iter().map(component).collect()
            }
            (Glsl::Reflect, [incident, normal]) => {
                let cosine = self.dot(format, normal, incident)?;
                let twice = self.add(format, cosine, cosine);
                self.less_scaled(format, incident, twice, normal)
            }
            (Glsl::Refract, &[incident, normal, &[eta]]) => {
                let [_, _, ratio] = self.values(operands)?;
                let eta = self.convert(eta, ratio.scalar, first.scalar);
                self.refract(format, incident, normal, eta)?
            }
            _ => return Err(MALFORMED),
        })
    }

    fn refract(
        &mut self,
        format: Format,
        incident: &[Register],
        normal: &[Register],
        eta: Register,
    ) -> Result<Registers> {
        let cosine = self.dot(format, normal, incident)?;
        let k = self.float(format, [eta, cosine], |eta, cosine, _| Some(1.0 - eta * eta * (1.0 - cosine * cosine)));
        let scale = self.float(format, [eta, cosine, k], |eta, cosine, k| Some(eta * cosine + k.sqrt()));
        let scaled: Registers = incident.iter().map(|&component| self.multiply(format, eta, component)).collect();
        let refracted = self.less_scaled(format, &scaled, scale, normal);
        let (is_reflected, zero) = (self.test(format, [k; 2], |k, _| k < 0.0), self.constant(0));
        Ok(refracted.into_iter().map(|component| self.select(is_reflected, zero, component)).collect())
    }
}
