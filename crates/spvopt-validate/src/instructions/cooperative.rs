//! Cooperative matrices and vectors, and the tensor layouts and views that address them.

use super::memory;
use crate::context::{Def, Site};
use crate::holdings::Holdings;
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{
    Capability, ComponentType, CooperativeMatrixLayout, CooperativeMatrixUse as Use, Decoration, MemoryAccess, Op,
    Scope, StorageClass as S,
};
use spvopt_ir::{Query, Type};

pub const MATRIX: Pattern = Pattern::of_type(Op::TypeCooperativeMatrixKHR);
const MATRIX_NV: Pattern = Pattern::of_type(Op::TypeCooperativeMatrixNV);
const VECTOR: Pattern = Pattern::of_type(Op::TypeVectorIdEXT);
const LAYOUT: Pattern = Pattern::of_type(Op::TypeTensorLayoutNV);
const VIEW: Pattern = Pattern::of_type(Op::TypeTensorViewNV);
const SETTING: Pattern = I32.constant();
const OFFSET: Pattern = I32.or_width(64);

/// A matrix type's operands, as far as they are known before specialization.
#[derive(Clone, Copy)]
pub struct Dimensions {
    pub scope: Option<u64>,
    pub rows: Option<u64>,
    pub columns: Option<u64>,
    pub role: Option<Use>,
}

impl Dimensions {
    pub fn of(ty: Ty<'_>) -> Self {
        let [_, scope, rows, columns, role] = settings(ty);
        Self { scope, rows, columns, role: role.map(|role| Use(role as u32)) }
    }

    /// Whether an element-wise instruction can make it of the source. A conversion may transpose, turn an accumulator
    /// into an operand, and under the EXT capability the reverse.
    fn may_come_from(self, source: Self, site: &Site<'_>) -> bool {
        let converts = site.op.class() == spvopt_format::Class::Conversion || site.op == Op::CooperativeMatrixConvertNV;
        let is_accumulator = |matrix: Self| may_equal(matrix.role, Some(Use::MatrixAccumulatorKHR));
        let may_change_use = site.cx.has(Capability::CooperativeMatrixConversionsNV) && is_accumulator(source)
            || site.cx.has(Capability::CooperativeMatrixConversionsEXT)
                && (is_accumulator(source) || is_accumulator(self));
        let is_transposed = site.has(Decoration::CooperativeMatrixTransposeEXT);
        let (rows, columns) = if is_transposed { (source.columns, source.rows) } else { (source.rows, source.columns) };
        may_equal(source.scope, self.scope)
            && may_equal(rows, self.rows)
            && may_equal(columns, self.columns)
            && (may_equal(source.role, self.role) || converts && may_change_use)
    }
}

/// The constant operands of a type.
pub fn settings<const N: usize>(ty: Ty<'_>) -> [Option<u64>; N] {
    let operands = ty.declaration().map_or(&[][..], |def| def.inst.args());
    std::array::from_fn(|index| ty.cx.globals.scalar(*operands.get(index)?))
}

pub fn may_equal<T: PartialEq>(first: Option<T>, second: Option<T>) -> bool {
    first.is_none() || second.is_none() || first == second
}

#[rustfmt::skip]
fn signature(op: Op) -> Signature {
    const FLAG: Pattern = BOOL.constant();
    match op {
        Op::CooperativeMatrixLoadKHR => takes!(POINTER, INT.constant(), INT => MATRIX),
        Op::CooperativeMatrixStoreKHR => takes!(POINTER, MATRIX, INT.constant(), INT),
        Op::CooperativeMatrixMulAddKHR => takes!(MATRIX, MATRIX, MATRIX => MATRIX),
        Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => takes!(=> U32),
        Op::CooperativeMatrixLoadNV => takes!(POINTER, INT, FLAG => MATRIX_NV),
        Op::CooperativeMatrixStoreNV => takes!(POINTER, MATRIX_NV, INT, FLAG),
        Op::CooperativeMatrixMulAddNV => takes!(MATRIX_NV, MATRIX_NV, MATRIX_NV => MATRIX_NV),
        Op::CooperativeMatrixConvertNV | Op::CooperativeMatrixTransposeNV | Op::CooperativeMatrixReduceNV => {
            takes!(MATRIX => MATRIX)
        }
        Op::CooperativeMatrixGetCoordinateEXT => takes!(MATRIX, I32 => I32.vec(2)),
        Op::CooperativeMatrixLoadTensorNV => takes!(POINTER, SAME, LAYOUT => MATRIX),
        Op::CooperativeMatrixStoreTensorNV => takes!(POINTER, MATRIX, LAYOUT),

        Op::CreateTensorLayoutNV => takes!(=> LAYOUT),
        Op::CreateTensorViewNV => takes!(=> VIEW),
        Op::TensorLayoutSetDimensionNV | Op::TensorLayoutSetStrideNV | Op::TensorLayoutSetBlockSizeNV
        | Op::TensorLayoutSliceNV | Op::TensorLayoutSetClampValueNV => takes!(SAME => LAYOUT),
        Op::TensorViewSetDimensionNV | Op::TensorViewSetStrideNV | Op::TensorViewSetClipNV => takes!(SAME => VIEW),

        Op::CooperativeVectorLoadNV => takes!(POINTER, OFFSET => VECTOR),
        Op::CooperativeVectorStoreNV | Op::CooperativeVectorReduceSumAccumulateNV => takes!(POINTER, OFFSET, VECTOR),
        Op::CooperativeVectorOuterProductAccumulateNV => takes!(POINTER, OFFSET, VECTOR, VECTOR, I32, I32, I32),
        Op::CooperativeVectorMatrixMulNV => {
            takes!(VALUE, SETTING, POINTER, OFFSET, SETTING, SETTING, SETTING, SETTING, FLAG => VECTOR)
        }
        Op::CooperativeVectorMatrixMulAddNV => {
            takes!(VALUE, SETTING, POINTER, OFFSET, SETTING, POINTER, OFFSET, SETTING,
                SETTING, SETTING, SETTING, FLAG => VECTOR)
        }
        _ => &[],
    }
}

pub fn check(site: &Site<'_>) -> Result {
    let op = site.op;
    site.expect_signature(&op, signature(op))?;
    match (op, site.operands) {
        (Op::CooperativeMatrixLoadKHR, &[pointer, layout, ref stride @ ..])
        | (Op::CooperativeMatrixStoreKHR, &[pointer, _, layout, ref stride @ ..]) => {
            check_elements(site, pointer)?;
            let is_strided = |layout| layout <= CooperativeMatrixLayout::ColumnMajorKHR.0.into();
            require!(site, !stride.is_empty() || !layout.integer().is_some_and(is_strided), "{op} needs a stride");
        }
        (Op::CooperativeMatrixLoadNV | Op::CooperativeMatrixStoreNV, &[pointer, ..]) => check_elements(site, pointer)?,
        (Op::CooperativeMatrixLoadTensorNV | Op::CooperativeMatrixStoreTensorNV, &[pointer, ..]) => {
            check_memory(site, pointer)?;
        }
        (Op::CooperativeMatrixMulAddKHR | Op::CooperativeMatrixMulAddNV, &[a, b, c]) => check_product(site, [a, b, c])?,
        (Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV, &[ty]) => {
            require!(site, ty.as_type().is_cooperative(), "{op} takes the type of a cooperative matrix, not {ty:#}");
        }
        (Op::CooperativeMatrixConvertNV | Op::CooperativeMatrixTransposeNV, &[source]) => {
            check_change_of_use(site, source)?;
        }
        (
            Op::TensorLayoutSetDimensionNV | Op::TensorLayoutSetStrideNV | Op::TensorLayoutSetBlockSizeNV,
            [_, values @ ..],
        )
        | (Op::TensorViewSetDimensionNV | Op::TensorViewSetStrideNV, [_, values @ ..]) => check_axes(site, values, 1)?,
        (Op::TensorLayoutSliceNV, [_, values @ ..]) => check_axes(site, values, 2)?,
        (Op::TensorLayoutSetClampValueNV | Op::TensorViewSetClipNV, [_, values @ ..]) => {
            values.iter().try_for_each(|&value| site.expect("value", value, I32))?;
        }
        (Op::CooperativeVectorLoadNV | Op::CooperativeVectorStoreNV, &[array, ..])
        | (Op::CooperativeVectorReduceSumAccumulateNV, &[array, ..])
        | (Op::CooperativeVectorOuterProductAccumulateNV, &[array, ..]) => {
            check_array(site, array)?;
        }
        (Op::CooperativeVectorMatrixMulNV, &[input, packing, matrix, _, _, rows, columns, ..]) => {
            check_vector_product(site, [input, packing], matrix, [rows, columns])?;
        }
        (Op::CooperativeVectorMatrixMulAddNV, &[input, packing, matrix, _, _, bias, _, _, rows, columns, ..]) => {
            check_vector_product(site, [input, packing], matrix, [rows, columns])?;
            check_array(site, bias)?;
        }
        _ => {}
    }
    Ok(())
}

fn check_vector_product(
    site: &Site<'_>,
    [input, packing]: [Def<'_>; 2],
    matrix: Def<'_>,
    [rows, columns]: [Def<'_>; 2],
) -> Result {
    check_array(site, matrix)?;
    let fits = may_equal(site.ty.count().map(u64::from), rows.integer());
    require!(site, fits, "a matrix of {rows} rows cannot give {}", site.ty);
    let packed = [ComponentType::SignedInt8PackedNV, ComponentType::UnsignedInt8PackedNV];
    let is_plain = packing.integer().is_some_and(|packing| !packed.contains(&ComponentType(packing as u32)));
    let fits = !is_plain || may_equal(input.ty.count().map(u64::from), columns.integer());
    require!(site, fits, "a matrix of {columns} columns cannot take {input:#}");
    Ok(())
}

fn check_memory(site: &Site<'_>, pointer: Def<'_>) -> Result {
    let (cx, op) = (site.cx, site.op);
    let is_shared = matches!(pointer.ty.storage(), S::Workgroup | S::StorageBuffer | S::PhysicalStorageBuffer);
    let is_free = !cx.is_vulkan && matches!(op, Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR);
    require!(site, is_shared || is_free, [cx.vuid("Pointer-08973")]
        "{op} needs a buffer or Workgroup memory, not {pointer:#}");
    Ok(())
}

fn check_elements(site: &Site<'_>, pointer: Def<'_>) -> Result {
    check_memory(site, pointer)?;
    let is_numeric = pointer.ty.pointee().is_none_or(|ty| ty.is(NUMBERS));
    require!(site, is_numeric, "{} needs a pointer to a scalar or a vector, not {pointer:#}", site.op);
    memory::check_alignment(site, site.literals)?;
    let access = MemoryAccess(site.literals.first().copied().unwrap_or(0));
    let forbidden =
        if site.ty.exists() { MemoryAccess::MakePointerAvailable } else { MemoryAccess::MakePointerVisible };
    memory::check_visibility(site, &[pointer], access, &site.operands[site.operands.len() - 1..], forbidden)
}

fn check_array(site: &Site<'_>, pointer: Def<'_>) -> Result {
    check_memory(site, pointer)?;
    let is_array = pointer.ty.pointee().is_none_or(|ty| ty.is_array() && ty.part().is(NUMBERS));
    require!(site, is_array, "{} needs a pointer to an array of numbers, not {pointer:#}", site.op);
    Ok(())
}

fn check_product(site: &Site<'_>, operands: [Def<'_>; 3]) -> Result {
    let ([a, b, c], result) = (operands.map(|operand| Dimensions::of(operand.ty)), Dimensions::of(site.ty));
    let roles = [Use::MatrixAKHR, Use::MatrixBKHR, Use::MatrixAccumulatorKHR];
    for (matrix, (role, name)) in [a, b, c].into_iter().zip(roles.into_iter().zip(["A", "B", "C"])) {
        require!(site, may_equal(matrix.role, Some(role)), "the matrix {name} of {} must have the use {role}", site.op);
    }
    let agreements: [(&str, &[Option<u64>]); 4] = [
        ("scope", &[a.scope, b.scope, c.scope, result.scope]),
        ("M", &[a.rows, c.rows, result.rows]),
        ("N", &[b.columns, c.columns, result.columns]),
        ("K", &[a.columns, b.rows]),
    ];
    for (name, values) in agreements {
        let known = || values.iter().flatten();
        require!(site, known().min() == known().max(), "the matrices of {} disagree about {name}", site.op);
    }
    Ok(())
}

/// Checks that the matrices among the operands of element-wise work have the size of the result.
pub fn check_elementwise(site: &Site<'_>) -> Result {
    let (op, result) = (site.op, Dimensions::of(site.ty));
    for operand in site.operands.iter().filter(|operand| operand.ty.is_cooperative()) {
        let fits = operand.ty.op == site.ty.op && result.may_come_from(Dimensions::of(operand.ty), site);
        require!(site, fits, "{op} cannot change the scope, size or use of {operand:#} to those of {}", site.ty);
    }
    Ok(())
}

fn check_change_of_use(site: &Site<'_>, source: Def<'_>) -> Result {
    let (op, from, to) = (site.op, Dimensions::of(source.ty), Dimensions::of(site.ty));
    if op == Op::CooperativeMatrixTransposeNV {
        let is_transposed = may_equal(from.rows, to.columns)
            && may_equal(from.columns, to.rows)
            && may_equal(from.role, Some(Use::MatrixAccumulatorKHR))
            && may_equal(to.role, Some(Use::MatrixBKHR));
        require!(site, is_transposed, "{op} turns an accumulator into a B matrix with its rows and columns swapped");
    } else {
        let keeps_bits = source.ty.part() == site.ty.part()
            || source.ty.part().is(INT) && site.ty.part().is(INT) && source.ty.width == site.ty.width;
        let changes_use = from.role.is_none() || from.role != to.role;
        let fits = keeps_bits && changes_use && to.may_come_from(from, site);
        require!(site, fits, "{op} can only change the use of {source:#}, from or to that of an accumulator");
    }
    Ok(())
}

fn check_axes(site: &Site<'_>, values: &[Def<'_>], per_axis: u64) -> Result {
    let [axes] = settings(site.ty);
    let is_complete = may_equal(axes.map(|axes| axes.saturating_mul(per_axis)), Some(values.len() as u64));
    require!(
        site,
        is_complete,
        "{} needs {per_axis} for each dimension of {}, not {} in all",
        site.op,
        site.ty,
        values.len()
    );
    values.iter().try_for_each(|&value| site.expect("value", value, I32))
}

pub fn check_type(site: &Site<'_>) -> Result {
    const MAX_AXES: u64 = 5;
    let (cx, op) = (site.cx, site.op);
    match (op, site.operands) {
        (Op::TypeVectorIdEXT, &[component, count]) => {
            require!(site, component.as_type().is(SCALAR), "the component of {op} must be a scalar");
            site.expect("count", count, SETTING)?;
            require!(site, count.integer() != Some(0), "a vector cannot have 0 components");
        }
        (Op::TypeTensorLayoutNV | Op::TypeTensorViewNV, &[axes, setting, ref order @ ..]) => {
            site.expect("number of dimensions", axes, I32)?;
            site.expect("second operand", setting, if op == Op::TypeTensorViewNV { BOOL } else { I32 })?;
            order.iter().try_for_each(|&axis| site.expect("permutation", axis, I32))?;
            let Some(axes) = axes.integer() else { return Ok(()) };
            require!(site, (1..=MAX_AXES).contains(&axes), "a tensor has 1 to {MAX_AXES} dimensions, not {axes}");
            let is_permutation = order.len() as u64 == axes
                && (0..axes).all(|axis| order.iter().any(|entry| may_equal(entry.integer(), Some(axis))));
            require!(site, is_permutation || op == Op::TypeTensorLayoutNV, "a view must list each dimension once");
        }
        (_, &[component, scope, ref sizes @ ..]) => {
            require!(site, component.as_type().is(NUMBER), "the component of {op} must be a number");
            if let Type::Float { width, encoding: Some(_) } = component.as_type().view()
                && !component.as_type().has(Holdings::MICROSCALING)
            {
                let needed = if width == 8 {
                    Capability::Float8CooperativeMatrixEXT
                } else {
                    Capability::BFloat16CooperativeMatrixKHR
                };
                require!(site, cx.has(needed), "a cooperative matrix of {component} needs the capability {needed}");
            }
            [scope]
                .iter()
                .chain(sizes)
                .try_for_each(|&size| site.expect("scope, size or use", size, INT.constant()))?;
            let scope = scope
                .integer()
                .filter(|_| cx.is_vulkan || op == Op::TypeCooperativeMatrixKHR)
                .map_or(Scope::Subgroup, |scope| Scope(scope as u32));
            let is_allowed = matches!(scope, Scope::Workgroup | Scope::Subgroup);
            require!(site, is_allowed, [cx.vuid("Scope-12243")] "a cooperative matrix cannot have the scope {scope}");
        }
        _ => {}
    }
    Ok(())
}
