//! Sampling, and storage images.

use super::Lowering;
use super::declarations::Id;
use super::places::Pointer;
use crate::tree::{Expression, Kind, Texture};
use crate::types::{FLOAT, INT, IVEC2, Scalar, Type, UINT, VEC4};
use spvopt_format::{Capability, Dim, ImageFormat, ImageOperands, Op, StorageClass};

/// Buffers have the bindings below these. Each is so far from the next that its array can be split.
const SAMPLER_BINDING: u32 = 16;
const STORAGE_IMAGE_BINDING: u32 = 17;
const FIRST_TEXTURE_BINDING: u32 = 20;
const TEXTURE_SPACING: u32 = 4;

const UVEC4: Type = Type::Vector(Scalar::Unsigned(32), 4);

impl Lowering<'_> {
    fn image_type(&mut self, is_storage: bool) -> Id {
        let (texel, usage, format) =
            if is_storage { (UINT, 2, ImageFormat::R32ui) } else { (FLOAT, 1, ImageFormat::Unknown) };
        let texel = self.module.ty(texel);
        self.module.opaque_type(Op::TypeImage, &[texel, Dim::Dim2D.0, 0, 0, 0, usage, format.0])
    }

    /// Loads an image or a sampler. Each view of a binding is a variable of its own.
    fn handle(&mut self, ty: Id, binding: u32, view: u32, index: Option<Id>) -> Id {
        let storage = StorageClass::UniformConstant;
        let variable = self.handles.get(&(binding, view)).copied().unwrap_or_else(|| {
            self.resource(storage, ty, [0, binding], index.map(|_| Capability::SampledImageArrayDynamicIndexing))
        });
        self.handles.insert((binding, view), variable);
        let Pointer { id: mut pointer, .. } = variable;
        if let Some(index) = index {
            let pointer_type = self.module.pointer(storage, ty);
            pointer = self.derive(Op::AccessChain, pointer_type, &[pointer, index]);
            if self.non_uniform.contains(&pointer) {
                self.module.require(Capability::SampledImageArrayNonUniformIndexing);
            }
        }
        self.derive(Op::Load, ty, &[pointer])
    }

    pub fn sample(&mut self, op: Op, texture: Texture, [index, coordinate, extra]: [&Expression; 3]) -> Id {
        // These may branch, and a handle must be loaded in the block that uses it.
        let is_constant = matches!(extra.kind, Kind::Constant(_));
        let (coordinate, extra) = (self.value(coordinate), self.value(extra));
        let index = texture.is_array.then(|| self.value(index));

        let image = self.image_type(false);
        let combined = self.module.opaque_type(Op::TypeSampledImage, &[image]);
        let ordinal = 2 * u32::from(texture.is_array) + u32::from(texture.is_separate);
        let held = if texture.is_separate { image } else { combined };
        let mut handle = self.handle(held, FIRST_TEXTURE_BINDING + TEXTURE_SPACING * ordinal, 0, index);
        match (op == Op::ImageFetch, texture.is_separate) {
            (true, false) => handle = self.derive(Op::Image, image, &[handle]),
            (false, true) => {
                let sampler = self.module.opaque_type(Op::TypeSampler, &[]);
                let sampler = self.handle(sampler, SAMPLER_BINDING, 0, None);
                handle = self.derive(Op::SampledImage, combined, &[handle, sampler]);
            }
            _ => {}
        }
        let rest = match op {
            Op::ImageSampleImplicitLod if is_constant => vec![],
            Op::ImageSampleImplicitLod => vec![ImageOperands::Bias.0, extra],
            Op::ImageSampleExplicitLod => vec![ImageOperands::Lod.0, extra],
            Op::ImageFetch => vec![ImageOperands::Lod.0, self.apply(Op::CompositeExtract, INT, &[extra, 0])],
            _ => {
                self.module.require(Capability::ImageGatherExtended);
                vec![self.module.word(1), ImageOperands::Offset.0, extra]
            }
        };
        self.apply(op, VEC4, &[&[handle, coordinate], &rest[..]].concat())
    }

    /// A write gives the value that it wrote.
    pub fn texel(&mut self, op: Op, view: u32, column: &Expression, value: &Expression) -> Id {
        let (column, value) = (self.value(column), self.value(value));
        let row = if self.dialect.invocations > 1 { self.invocation() } else { self.module.word(0) };
        let coordinate = self.apply(Op::CompositeConstruct, IVEC2.with(Scalar::Unsigned(32)), &[column, row]);
        let coordinate = self.apply(Op::Bitcast, IVEC2, &[coordinate]);
        let ty = self.image_type(true);
        let image = self.handle(ty, STORAGE_IMAGE_BINDING, view, None);
        if op == Op::ImageRead {
            let texel = self.apply(op, UVEC4, &[image, coordinate]);
            return self.apply(Op::CompositeExtract, UINT, &[texel, 0]);
        }
        let texel = self.apply(Op::CompositeConstruct, UVEC4, &[value; 4]);
        self.emit(op, &[image, coordinate, texel]);
        value
    }
}
