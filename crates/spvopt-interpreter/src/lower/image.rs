//! Reading, writing and measuring images. Sampling is left to a stand-in.

use super::{Lowering, MALFORMED, NOT_MODELLED, Registers, Value};
use crate::program::{Register, Step};
use crate::random::mix;
use crate::refusal::Result;
use crate::types::{Image, Kind, Leaf};
use crate::{Format, Scalar};
use smallvec::smallvec;
use spvopt_format::grammar::set_bits;
use spvopt_format::{Dim, ImageOperands, Op, OperandKind};

fn has_implicit_level(op: Op) -> bool {
    op == Op::ImageQueryLod || op.info().is_some_and(|info| info.name().ends_with("ImplicitLod"))
}

/// The sample that gives the same, given the gradients. Projection is left out, since its coordinate is divided first.
fn with_explicit_level(op: Op) -> Option<Op> {
    match op {
        Op::ImageSampleImplicitLod => Some(Op::ImageSampleExplicitLod),
        Op::ImageSampleDrefImplicitLod => Some(Op::ImageSampleDrefExplicitLod),
        Op::ImageSparseSampleImplicitLod => Some(Op::ImageSparseSampleExplicitLod),
        Op::ImageSparseSampleDrefImplicitLod => Some(Op::ImageSparseSampleDrefExplicitLod),
        _ => None,
    }
}

fn operand_key(kind: ImageOperands, is_second_gradient: bool) -> u64 {
    u64::from(kind.0) << 16 | u64::from(is_second_gradient)
}

impl Image {
    /// How many coordinates address a texel. The faces of a cube count as layers.
    fn axes(self) -> usize {
        match self.dim {
            Dim::Dim1D | Dim::Buffer => 1 + usize::from(self.arrayed),
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2 + usize::from(self.arrayed),
        }
    }

    fn channels(self) -> usize {
        let name = OperandKind::ImageFormat.enumerant(self.format.0).map_or("", |format| format.name());
        match name.as_bytes() {
            [b'R', b'1', b'1', ..] => 3,
            [b'R', b'g', b'0'..=b'9', ..] => 2,
            [b'R', b'0'..=b'9', ..] => 1,
            _ => 4,
        }
    }

    /// A texel is kept as four channels of 32 or 64 bits, whatever its format.
    pub fn channel_bytes(self) -> u64 {
        self.texel.bytes().max(4) as u64
    }

    fn channel(self, index: usize, accessed_as: Scalar) -> Leaf {
        let width = 8 * self.channel_bytes() as u8;
        let scalar = match accessed_as {
            Scalar::Float(_) => Scalar::Float(Format::Single),
            Scalar::Signed(_) => Scalar::Signed(width),
            _ => Scalar::Unsigned(width),
        };
        Leaf { offset: index as u64 * self.channel_bytes(), scalar }
    }
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let [image] = self.values(operands)?;
        match (op, operands) {
            (Op::SampledImage, &[_, sampler]) => {
                Ok(image.registers().chain(self.value(sampler)?.registers()).collect())
            }
            (Op::Image, _) => Ok(image.registers().take(1).collect()),
            (Op::ImageTexelPointer, &[_, coordinate, sample]) => {
                let ty = self.pointee(image)?;
                let handle = self.load(image.first, ty)?;
                let handle = self.gather(ty, &handle)?;
                let texel = self.texel(handle, self.value(coordinate)?, Some(self.value(sample)?))?;
                Ok(smallvec![texel])
            }
            (Op::ImageRead, &[_, coordinate, ref extras @ ..]) if self.image_type(image)?.dim != Dim::SubpassData => {
                self.read_texel(image, self.value(coordinate)?, extras)
            }
            (Op::ImageWrite, &[_, coordinate, texel, ref extras @ ..]) => {
                self.write_texel(image, self.value(coordinate)?, self.value(texel)?, extras)?;
                Ok(Registers::new())
            }
            (Op::ImageQuerySize | Op::ImageQuerySizeLod, &[_, ref level @ ..]) => self.image_size(image, level.first()),
            _ => self.sample(op, operands),
        }
    }

    fn image_type(&self, image: Value) -> Result<Image> {
        if let (&Kind::Image(kind), 1) = (&self.types[image.ty].kind, image.len) { Ok(kind) } else { Err(MALFORMED) }
    }

    fn image_size(&mut self, image: Value, level: Option<&u32>) -> Result<Registers> {
        let (kind, width) = (self.image_type(image)?, self.result_scalar()?.width());
        let (zero, count) = (self.constant(0), self.result_len()?.min(3));
        let level = level.map_or(Ok(zero), |&level| self.value(level)?.single())?;
        let [to, _, _] = [(); 3].map(|()| self.register());
        self.emit(Step::ImageExtent { to, image: image.first });
        let at_level = |axis| {
            let level = if kind.arrayed && axis == count - 1 { zero } else { level };
            self.integer(width, [to + axis, level], |extent, level, _| (level < 32).then(|| (extent >> level).max(1)))
        };
        Ok((0..count).map(at_level).collect())
    }

    /// The address of a texel. Samples and levels lie along the third axis.
    fn texel(&mut self, image: Value, coordinate: Value, layer: Option<Value>) -> Result<Register> {
        let (kind, zero) = (self.image_type(image)?, self.constant(0));
        let mut axes = [zero; 3];
        for (axis, from) in axes.iter_mut().zip(coordinate.registers().take(kind.axes())) {
            *axis = self.convert(from, coordinate.scalar.as_signed(), Scalar::Signed(64));
        }
        if let Some(layer) = layer {
            axes[2] =
                self.integer(64, [axes[2], layer.single()?], |z, layer, _| Some(z.wrapping_add(layer.wrapping_mul(3))));
        }
        let coordinates = axes.map(|_| self.register());
        coordinates.into_iter().zip(axes).for_each(|(to, from)| self.copy(to, from, 1));
        Ok(self.produce(|to| Step::Texel { to, image: image.first, coordinates: coordinates[0], kind }))
    }

    /// The address of a texel that is read or written, and whether it is inside the image.
    fn accessed_texel(&mut self, image: Value, coordinate: Value, extras: &[u32]) -> Result<(Register, Register)> {
        let extras = self.image_operands(extras)?;
        let layer = extras.iter().find(|(kind, _)| matches!(*kind, ImageOperands::Sample | ImageOperands::Lod));
        let texel = self.texel(image, coordinate, layer.map(|&(_, value)| value))?;
        Ok((texel, self.integer(64, [texel; 2], |texel, _, _| Some((texel != 0).into()))))
    }

    fn read_texel(&mut self, image: Value, coordinate: Value, extras: &[u32]) -> Result<Registers> {
        let (kind, scalar) = (self.image_type(image)?, self.result_scalar()?);
        let (texel, is_inside) = self.accessed_texel(image, coordinate, extras)?;
        let (zero, one) =
            (self.constant(0), self.constant(if let Scalar::Float(format) = scalar { format.encode(1.0) } else { 1 }));
        let mut channels = Registers::from([zero, zero, zero, one]);
        channels.truncate(self.result_len()? as usize);
        for (index, channel) in channels.iter_mut().enumerate().take(kind.channels()) {
            let (leaf, mut read) = (kind.channel(index, scalar), zero);
            self.guarded(is_inside, |this| {
                let stored = this.load_leaf(texel, leaf);
                read = this.convert(stored, leaf.scalar, scalar);
            });
            *channel = self.select(is_inside, read, zero);
        }
        Ok(channels)
    }

    fn write_texel(&mut self, image: Value, coordinate: Value, value: Value, extras: &[u32]) -> Result<()> {
        let kind = self.image_type(image)?;
        let (texel, is_inside) = self.accessed_texel(image, coordinate, extras)?;
        self.guarded(is_inside, |this| {
            for (index, from) in value.registers().enumerate().take(kind.channels()) {
                let leaf = kind.channel(index, value.scalar);
                let stored = this.convert(from, value.scalar, leaf.scalar);
                this.store_leaf(texel, leaf, stored);
            }
        });
        Ok(())
    }

    /// The optional operands of an image instruction. A constant offset is the same as any other offset.
    fn image_operands(&self, words: &[u32]) -> Result<Vec<(ImageOperands, Value)>> {
        let Some((&present, mut ids)) = words.split_first() else { return Ok(Vec::new()) };
        let mut operands = Vec::new();
        for bit in set_bits(present) {
            let kind = if ImageOperands(bit) == ImageOperands::ConstOffset {
                ImageOperands::Offset
            } else {
                ImageOperands(bit)
            };
            for _ in OperandKind::ImageOperands.enumerant(bit).ok_or(NOT_MODELLED)?.parameters() {
                operands.push((kind, self.value(*ids.split_off_first().ok_or(MALFORMED)?)?));
            }
        }
        Ok(operands)
    }

    fn sample(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let required = op.info().map_or(0, |info| info.leading_ids.into());
        let (required, optional) = operands.split_at_checked(required).ok_or(MALFORMED)?;
        let mut terms = self.terms(required)?;
        let (mut previous, mut bias) = (None, None);
        let explicit = with_explicit_level(op);
        for (kind, value) in self.image_operands(optional)? {
            if kind == ImageOperands::Bias && explicit.is_some() {
                bias = Some(value);
                continue;
            }
            let is_second_gradient = previous.replace(kind) == Some(kind);
            self.add_terms(&mut terms, value, operand_key(kind, is_second_gradient))?;
        }
        if let (Some(_), &[image, coordinate, ..]) = (explicit, required) {
            for (derivative, is_second) in [(Op::DPdx, false), (Op::DPdy, true)] {
                let gradient = self.gradient(derivative, self.value(image)?, self.value(coordinate)?, bias)?;
                let key = operand_key(ImageOperands::Grad, is_second);
                terms.extend((0..).zip(gradient).map(|(axis, (register, scalar))| (register, scalar, mix(key, axis))));
            }
        } else if has_implicit_level(op) {
            terms.push((self.zero_if_quad_is_whole(), Scalar::Bool, 0));
        }
        self.stand_in(explicit.unwrap_or(op).0.into(), terms)
    }

    /// The gradient that a sample with an implicit level of detail takes for itself.
    fn gradient(
        &mut self,
        derivative: Op,
        image: Value,
        coordinate: Value,
        bias: Option<Value>,
    ) -> Result<Vec<(Register, Scalar)>> {
        let kind = self.types.part(image.ty, 0).map(|member| &self.types[member.ty].kind);
        let Some(&Kind::Image(Image { dim, .. })) = kind else { return Err(MALFORMED) };
        let axes = match dim {
            Dim::Dim1D => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        };
        let format = coordinate.format()?;
        let scale = bias.map(|bias| self.float(format, [bias.first], |bias, _, _| Some(libm::exp2(bias))));
        let slopes = self.derivative_of(derivative, Value { len: coordinate.len.min(axes), ..coordinate })?;
        let scaled = slopes.into_iter().map(|slope| scale.map_or(slope, |scale| self.multiply(format, slope, scale)));
        Ok(scaled.map(|slope| (slope, coordinate.scalar)).collect())
    }
}
