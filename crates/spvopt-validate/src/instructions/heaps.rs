//! Descriptor heaps.

use crate::context::{Def, Site};
use crate::holdings::Holdings;
use crate::pattern::*;
use crate::report::Result;
use spvopt_format::{BuiltIn, Decoration, Op, StorageClass as S};

pub fn check(site: &Site<'_>) -> Result {
    let op = site.op;
    let is_buffer = |storage| matches!(storage, S::Uniform | S::StorageBuffer);
    match (op, site.operands) {
        (Op::TypeBufferEXT, _) => {
            let storage = S(site.literals.first().copied().unwrap_or_default());
            require!(site, is_buffer(storage), "a buffer's data cannot be in {storage}");
        }
        (Op::ConstantSizeOfEXT, &[ty]) => {
            site.expect_result(I32.or_width(64))?;
            let is_descriptor = ty.as_type().has(Holdings::DESCRIPTOR) && !ty.as_type().is(STRUCT.or(ARRAY));
            require!(site, is_descriptor, "{op} takes the type of a descriptor, not {ty:#}");
        }
        (Op::BufferPointerEXT, &[buffer]) => {
            require!(
                site,
                is_buffer(site.ty.storage()),
                "{op} must give a pointer to a buffer's data, not {}",
                site.ty
            );
            site.expect("buffer", buffer, Pattern::of_type(Op::TypeUntypedPointerKHR))?;
            check_origin(site, buffer, BuiltIn::ResourceHeapEXT, "")?;
        }
        _ => {}
    }
    Ok(())
}

/// Checks that a descriptor which has no binding is loaded from the heap of its kind.
pub fn check_load(site: &Site<'_>, pointer: Def<'_>) -> Result {
    let (heap, vuid) = match site.ty.op {
        Op::TypeSampler => (BuiltIn::SamplerHeapEXT, "Result-11336"),
        Op::TypeImage => (BuiltIn::ResourceHeapEXT, "Result-11337"),
        Op::TypeAccelerationStructureKHR => (BuiltIn::ResourceHeapEXT, "Result-11339"),
        _ => return Ok(()),
    };
    let is_bound = site.root_of(pointer).has(Decoration::Binding) || pointer.ty.storage() != S::UniformConstant;
    if is_bound { Ok(()) } else { check_origin(site, pointer, heap, vuid) }
}

fn check_origin(site: &Site<'_>, pointer: Def<'_>, heap: BuiltIn, vuid: &str) -> Result {
    let root = site.root_of(pointer);
    let fits = !root.is_variable() || root.word(Decoration::BuiltIn) == Some(heap.0);
    require!(site, fits, [vuid] "{pointer} must point into the built-in {heap}, not into {root}");
    Ok(())
}
