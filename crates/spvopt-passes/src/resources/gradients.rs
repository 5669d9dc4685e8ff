//! Giving a sample the derivatives that it would have taken itself, so that it may run in divergent control flow.
//!
//! ```text
//! sample(t, uv, bias)    →    sample(t, uv, gradients: dx(uv) * exp2(bias), dy(uv) * exp2(bias))
//! ```

use spvopt_format::{Dim, Glsl, ImageOperands, Op};
use spvopt_ir::{Editor, Query, Type, Value};

/// Fails, with no change, for anything but a sample without projection at 32-bit coordinates.
pub fn make_gradients_explicit(editor: &mut Editor<'_>, sample: Value) -> Option<()> {
    let inst = editor.inst(sample);
    let explicit = match inst.op() {
        Op::ImageSampleImplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSampleDrefImplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSparseSampleImplicitLod => Op::ImageSparseSampleExplicitLod,
        Op::ImageSparseSampleDrefImplicitLod => Op::ImageSparseSampleDrefExplicitLod,
        _ => return None,
    };
    let (fixed, optional) = inst.args().split_at_checked(inst.op().info()?.leading_ids.into())?;
    let &[sampled_image, coordinate, ..] = fixed else { return None };
    let Type::SampledImage { image } = editor.value_type(sampled_image) else { return None };
    let Type::Image { dim, .. } = editor.ty(image) else { return None };
    let axes = match Dim(dim) {
        Dim::Dim1D => 1,
        Dim::Dim2D => 2,
        Dim::Dim3D | Dim::Cube => 3,
        _ => return None,
    };
    let float =
        Some(editor.scalar_type(editor.type_of(coordinate)?)).filter(|&ty| editor.ty(ty).width() == Some(32))?;
    let mask = ImageOperands(inst.literals().first().copied().unwrap_or(0));
    let (bias, later) = optional.split_at_checked(mask.contains(ImageOperands::Bias).into())?;
    let (fixed, bias, later) = (fixed.to_vec(), bias.first().copied(), later.to_vec());
    if bias.is_some_and(|bias| editor.type_of(bias) != Some(float)) {
        return None;
    }

    // The coordinate may go on with a layer.
    let ty = editor.globals.vector_type(float, axes);
    let position = match axes {
        _ if editor.type_of(coordinate) == Some(ty) => coordinate,
        1 => editor.insert(sample, Op::CompositeExtract, Some(ty), &[coordinate], &[0]),
        _ => editor.insert(sample, Op::VectorShuffle, Some(ty), &[coordinate; 2], &[0, 1, 2][..axes as usize]),
    };
    let scale = bias.map(|bias| editor.insert_glsl(sample, Glsl::Exp2, float, &[bias]));
    let times = if axes == 1 { Op::FMul } else { Op::VectorTimesScalar };
    let gradients = [Op::DPdx, Op::DPdy].map(|derivative| {
        let gradient = editor.insert(sample, derivative, Some(ty), &[position], &[]);
        scale.map_or(gradient, |scale| editor.insert(sample, times, Some(ty), &[gradient, scale], &[]))
    });
    let mask = mask.without(ImageOperands::Bias) | ImageOperands::Grad;
    editor.rewrite(sample, explicit, &[&fixed[..], &gradients, &later].concat(), &[mask.0]);
    Some(())
}
