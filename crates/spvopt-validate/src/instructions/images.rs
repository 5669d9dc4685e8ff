//! Sampling, reading, writing and querying images.

use super::synchronization::check_derivatives;
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{Capability, Dim, ImageOperands as I, Op, grammar::set_bits};
use spvopt_ir::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    ImplicitLod,
    ExplicitLod,
    Gather,
    Fetch,
    Read,
    Write,
}
use Access::*;

struct Image<'a> {
    texel: Ty<'a>,
    dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    sampled: u32,
    /// The coordinates of a texel within one layer.
    axes: u32,
}

impl<'a> Image<'a> {
    fn of(ty: Ty<'a>) -> Option<Self> {
        let ty = if ty.is(SAMPLED_IMAGE) { ty.part() } else { ty };
        let Type::Image { dim, arrayed, multisampled, sampled, .. } = ty.view() else { return None };
        let axes = match Dim(dim) {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        };
        Some(Self {
            texel: ty.part(),
            dim: Dim(dim),
            is_arrayed: arrayed != 0,
            is_multisampled: multisampled != 0,
            sampled,
            axes,
        })
    }
}

/// How an opcode reaches texels, whether it compares depths, and whether it projects.
fn access_of(op: Op) -> Option<(Access, bool, bool)> {
    Some(match op {
        Op::ImageSampleImplicitLod | Op::ImageSparseSampleImplicitLod => (ImplicitLod, false, false),
        Op::ImageSampleExplicitLod | Op::ImageSparseSampleExplicitLod => (ExplicitLod, false, false),
        Op::ImageSampleDrefImplicitLod | Op::ImageSparseSampleDrefImplicitLod => (ImplicitLod, true, false),
        Op::ImageSampleDrefExplicitLod | Op::ImageSparseSampleDrefExplicitLod => (ExplicitLod, true, false),
        Op::ImageSampleProjImplicitLod => (ImplicitLod, false, true),
        Op::ImageSampleProjExplicitLod => (ExplicitLod, false, true),
        Op::ImageSampleProjDrefImplicitLod => (ImplicitLod, true, true),
        Op::ImageSampleProjDrefExplicitLod => (ExplicitLod, true, true),
        Op::ImageGather | Op::ImageSparseGather => (Gather, false, false),
        Op::ImageDrefGather | Op::ImageSparseDrefGather => (Gather, true, false),
        Op::ImageFetch | Op::ImageSparseFetch => (Fetch, false, false),
        Op::ImageRead | Op::ImageSparseRead => (Read, false, false),
        Op::ImageWrite => (Write, false, false),
        _ => return None,
    })
}

pub fn check(site: &Site<'_>) -> Result {
    let (op, &[source, ref rest @ ..]) = (site.op, site.operands) else { return Ok(()) };
    if let Some((access, ..)) = access_of(op) {
        site.expect("image", source, if matches!(access, Fetch | Read | Write) { IMAGE } else { SAMPLED_IMAGE })?;
    }
    let Some(image) = Image::of(source.ty) else { return Ok(()) };
    match op {
        Op::SampledImage => {
            let is_alike = Image::of(site.ty).is_some_and(|made| made.texel == image.texel && made.dim == image.dim);
            require!(site, is_alike && image.sampled != 2, "{source:#} cannot be made into a {}", site.ty);
        }
        Op::Image => site.expect_result_type(source.ty.part())?,
        Op::ImageQuerySize | Op::ImageQuerySizeLod => {
            let lanes = if image.dim == Dim::Cube { 2 } else { image.axes } + u32::from(image.is_arrayed);
            require!(site, site.ty.lanes == lanes, "the size of {source} has {lanes} components");
        }
        Op::ImageQuerySamples => require!(site, image.is_multisampled, "{op} needs a multisampled image"),
        Op::ImageQueryLod => check_derivatives(site)?,
        _ => return access_of(op).map_or(Ok(()), |access| check_access(site, &image, access, rest)),
    }
    Ok(())
}

fn check_access(site: &Site<'_>, image: &Image<'_>, how: (Access, bool, bool), operands: &[Def<'_>]) -> Result {
    let (cx, op, (access, compares, projects)) = (site.cx, site.op, how);
    let Some((&coordinate, mut rest)) = operands.split_first() else { return Ok(()) };
    let is_sampled = matches!(access, ImplicitLod | ExplicitLod | Gather);
    let kind = match access {
        Fetch => INTS,
        Read | Write | ExplicitLod => NUMBERS,
        ImplicitLod | Gather => FLOATS,
    };
    let is_enabled =
        image.sampled != 2 || image.dim != Dim::Cube || !image.is_arrayed || cx.has(Capability::ImageCubeArray);
    require!(site, is_enabled, "{op} of a storage cube array needs the capability ImageCubeArray");
    if image.sampled == 2 && matches!(image.dim, Dim::Dim1D | Dim::Buffer) {
        let needed = if image.dim == Dim::Buffer { Capability::ImageBuffer } else { Capability::Image1D };
        require!(site, cx.has(needed), "{op} of this storage image needs the capability {needed}");
    }
    site.expect("coordinate", coordinate, kind)?;
    let has_layer = image.is_arrayed && (is_sampled || image.dim != Dim::Cube);
    let lanes = image.axes + u32::from(has_layer) + u32::from(projects);
    require!(site, coordinate.ty.lanes >= lanes, "the coordinate {coordinate:#} of {op} needs {lanes} components");
    require!(site, !is_sampled || !image.is_multisampled, "{op} cannot sample a multisampled image");
    let is_usable = !matches!((access, image.sampled), (Fetch, 0 | 2) | (Read | Write, 1));
    require!(site, is_usable, "{op} cannot take an image whose Sampled is {}", image.sampled);
    if access == ImplicitLod {
        check_derivatives(site)?;
    }

    let mut texel = match *site.ty.members() {
        [_residency, texel] if op >= Op::ImageSparseSampleImplicitLod => cx.ty(texel),
        _ => site.ty,
    };
    if let Some(&third) = (compares || matches!(access, Gather | Write)).then(|| rest.split_off_first()).flatten() {
        match access {
            Write => texel = third.ty,
            _ if compares => site.expect("depth reference", third, F32)?,
            _ => site.expect("component", third, if cx.is_vulkan { I32.constant() } else { I32 })?,
        }
    }
    let pattern = match access {
        ImplicitLod | ExplicitLod if compares => NUMBER,
        Write => NUMBERS,
        Read if !cx.is_vulkan => NUMBERS,
        _ => NUMBER.vec(4),
    };
    require!(site, texel.is(pattern), "the texel of {op} must be {pattern}, not {texel}");
    let fits = image.texel.is(VOID) || texel.component() == image.texel;
    require!(site, fits, "the texel of {op} must be made of the image's {}, not be {texel}", image.texel);
    check_operands(site, image, access, rest)
}

fn check_operands(site: &Site<'_>, image: &Image<'_>, access: Access, mut rest: &[Def<'_>]) -> Result {
    let (cx, op, mask) = (site.cx, site.op, I(site.literals.first().copied().unwrap_or(0)));
    require!(
        site,
        mask.contains(I::Sample) == image.is_multisampled,
        "Sample is for multisampled images, which need it"
    );
    require!(site, access != ExplicitLod || mask.intersects(I::Lod | I::Grad), "{op} needs Lod or Grad");
    let offsets = mask.0 & (I::Offset | I::ConstOffset | I::ConstOffsets | I::Offsets).0;
    require!(site, offsets.count_ones() <= 1 && !mask.contains(I::Lod | I::Grad), "{mask} contradict each other");
    let is_amd_gather = access == Gather && cx.has(Capability::ImageGatherBiasLodAMD);
    let may_offset = !cx.is_vulkan || cx.options.allow_offset_texture_operand || cx.options.before_hlsl_legalization;
    for bit in set_bits(mask.0).map(I) {
        let (is_allowed, pattern, count) = match bit {
            I::Bias => (access == ImplicitLod || is_amd_gather, FLOAT, 1),
            I::Lod if access == ExplicitLod || is_amd_gather => (true, FLOAT, 1),
            I::Lod => (access == Fetch || cx.has_any(&[Capability::ImageReadWriteLodAMD, Capability::Kernel]), INT, 1),
            I::Grad => (access == ExplicitLod, FLOATS, 2),
            I::ConstOffset if !cx.options.before_hlsl_legalization => (image.dim != Dim::Cube, INTS.constant(), 1),
            I::ConstOffset => (true, INTS, 1),
            I::Offset => (image.dim != Dim::Cube && (access == Gather || may_offset), INTS, 1),
            I::ConstOffsets => (access == Gather, ARRAY.constant(), 1),
            I::Offsets => (access == Gather, ARRAY, 1),
            I::Sample => (true, INT, 1),
            I::MinLod => (access == ImplicitLod || mask.contains(I::Grad), FLOAT, 1),
            I::MakeTexelAvailable => (access == Write && mask.contains(I::NonPrivateTexel), I32, 1),
            I::MakeTexelVisible => (access != Write && mask.contains(I::NonPrivateTexel), I32, 1),
            _ => continue,
        };
        require!(site, is_allowed, "this {op} cannot have the image operand {bit}");
        for &operand in rest.split_off(..count).unwrap_or_default() {
            site.expect("image operand", operand, pattern)?;
            let fits = !matches!(bit, I::Grad | I::ConstOffset | I::Offset) || operand.ty.lanes == image.axes;
            require!(site, fits, "the {bit} {operand:#} needs {} components", image.axes);
        }
    }
    Ok(())
}
