//! Access chains and image operands.

use super::canonical::{self, LEAST_SIGN_BLIND_INDEX};
use super::site::{Outcome, Site};
use smallvec::SmallVec;
use spvopt_format::{ImageOperands, Op};
use spvopt_ir::{ChainKind, Form, Query, Value};

pub fn chain(site: &mut Site<'_, '_>) -> Outcome {
    match site.form(site.value) {
        // A pointer's decorations, such as its alignment, are not its base's.
        Form::Chain { base, indices: [], kind: ChainKind::Plain }
            if site.inst(site.value).notes().decorations.is_empty() =>
        {
            site.gives(base)
        }
        _ => canonical::strip_sign_casts(site),
    }
}

/// A constant `Offset` becomes a `ConstOffset`, which needs no capability, and a zero one goes.
pub fn image_offset(site: &mut Site<'_, '_>) -> Outcome {
    let inst = site.inst(site.value);
    let &[mask] = inst.literals() else { return None };
    let mask = ImageOperands(mask);
    let offsets = ImageOperands::Offset | ImageOperands::ConstOffset;
    if (mask.0 & offsets.0).count_ones() != 1 {
        return None;
    }
    let fixed_operands = inst.op().info()?.leading_ids as usize;
    let earlier = [(ImageOperands::Bias, 1), (ImageOperands::Lod, 1), (ImageOperands::Grad, 2)];
    let place =
        fixed_operands + earlier.iter().filter(|(bit, _)| mask.contains(*bit)).map(|(_, ids)| ids).sum::<usize>();
    let mut args = SmallVec::<[Value; 8]>::from_slice(inst.args());
    let offset = *args.get(place).filter(|&&offset| site.is_constant(offset))?;
    let mask = if site.bits(offset) == Some(0) {
        args.remove(place);
        mask.without(offsets)
    } else {
        mask.contains(ImageOperands::Offset).then(|| mask.without(offsets) | ImageOperands::ConstOffset)?
    };
    site.becomes_with(site.op, &args, Some(mask.0).filter(|&mask| mask != 0).as_slice())
}

/// Whether an instruction reads a sampled image, and may take an offset.
pub fn takes_offset(op: Op) -> bool {
    (Op::ImageSampleImplicitLod..=Op::ImageDrefGather).contains(&op)
        || (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseDrefGather).contains(&op)
}

/// A texel's coordinate may have either signedness.
pub fn texel_coordinate(site: &mut Site<'_, '_>) -> Outcome {
    let inst = site.inst(site.value);
    let &[image, coordinate, ref rest @ ..] = inst.args() else { return None };
    let uncast = canonical::uncast(site, coordinate, LEAST_SIGN_BLIND_INDEX)?;
    let args: SmallVec<[Value; 8]> = [image, uncast].into_iter().chain(rest.iter().copied()).collect();
    let literals = SmallVec::<[u32; 1]>::from_slice(inst.literals());
    site.becomes_with(site.op, &args, &literals)
}
