//! Cooperative matrices and vectors, and the tensor layouts and views that address them.

use super::memory;
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{Capability, CooperativeMatrixLayout, CooperativeMatrixUse as Use, Op, Scope, StorageClass as S};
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
}

/// The constant operands of a type.
fn settings<const N: usize>(ty: Ty<'_>) -> [Option<u64>; N] {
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
    let (op, result) = (site.op, site.ty);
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
        (Op::CooperativeVectorMatrixMulNV, &[_, _, matrix, _, _, rows, ..])
        | (Op::CooperativeVectorMatrixMulAddNV, &[_, _, matrix, _, _, _, _, _, rows, ..]) => {
            check_array(site, matrix)?;
            let fits = may_equal(result.count().map(u64::from), rows.integer());
            require!(site, fits, "a matrix of {rows} rows cannot give {result}");
        }
        _ => {}
    }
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
    memory::check_alignment(site, site.literals).map(drop)
}

fn check_array(site: &Site<'_>, pointer: Def<'_>) -> Result {
    check_memory(site, pointer)?;
    let is_array = pointer.ty.pointee().is_none_or(|ty| ty.is_array());
    require!(site, is_array, "{} needs a pointer to an array, not {pointer:#}", site.op);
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
    let may_change_use =
        op.class() == spvopt_format::Class::Conversion && site.cx.has(Capability::CooperativeMatrixConversionsNV);
    let may_transpose = may_change_use && site.inst.notes().decorations != Default::default();
    for operand in site.operands.iter().filter(|operand| operand.ty.is_cooperative()) {
        let source = Dimensions::of(operand.ty);
        let fits = operand.ty.op == site.ty.op
            && may_equal(source.scope, result.scope)
            && (may_transpose || may_equal(source.rows, result.rows) && may_equal(source.columns, result.columns))
            && (may_change_use || may_equal(source.role, result.role));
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
        let is_alike =
            source.ty.part() == site.ty.part() && may_equal(from.rows, to.rows) && may_equal(from.columns, to.columns);
        require!(site, is_alike, "{op} can change only the use of {source:#}");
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
            if let Type::Float { width, encoding: Some(_) } = component.as_type().view() {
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
            let scope = scope.integer().filter(|_| cx.is_vulkan).map_or(Scope::Subgroup, |scope| Scope(scope as u32));
            let is_allowed = matches!(scope, Scope::Workgroup | Scope::Subgroup);
            require!(site, is_allowed, ["Scope-12243"] "a cooperative matrix cannot have the scope {scope}");
        }
        _ => {}
    }
    Ok(())
}
