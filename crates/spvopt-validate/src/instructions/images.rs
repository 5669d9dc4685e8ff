//! Sampling, reading, writing and querying images.

use super::{reach, scopes};
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use crate::stages::FRAGMENT;
use spvopt_format::{Capability, Dim, ImageFormat, ImageOperands as I, Op, grammar::set_bits};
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
    is_depth: bool,
    sampled: u32,
    format: ImageFormat,
    /// The coordinates of a texel within one layer.
    axes: u32,
}

impl<'a> Image<'a> {
    fn of(ty: Ty<'a>) -> Option<Self> {
        let ty = if ty.is(SAMPLED_IMAGE) { ty.part() } else { ty };
        let Type::Image { dim, depth, arrayed, multisampled, sampled, format, .. } = ty.view() else { return None };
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
            is_depth: depth == 1,
            sampled,
            format: ImageFormat(format),
            axes,
        })
    }

    fn has_levels(&self) -> bool {
        matches!(self.dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Cube)
    }

    /// The coordinates that name a texel. A cube's third one counts faces and layers together.
    fn texel_axes(&self) -> u32 {
        self.axes + u32::from(self.is_arrayed && self.dim != Dim::Cube)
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
            let key = |image: &Image<'_>| {
                (image.texel.value, image.dim, image.is_arrayed, image.is_multisampled, image.sampled, image.format)
            };
            let is_alike = Image::of(site.ty).is_some_and(|made| key(&made) == key(&image));
            require!(site, is_alike && image.sampled != 2, "{source:#} cannot be made into a {}", site.ty);
        }
        Op::Image => site.expect_result_type(source.ty.part())?,
        Op::ColorAttachmentReadEXT => {
            let fits =
                image.dim == Dim::TileImageDataEXT && (image.texel.is(VOID) || image.texel == site.ty.component());
            require!(site, fits, "{op} of a {} needs a tile image of its component type, not {source:#}", site.ty);
        }
        _ if (Op::ImageQuerySizeLod..=Op::ImageQuerySamples).contains(&op) => check_query(site, &image, rest)?,
        _ => return access_of(op).map_or(Ok(()), |access| check_access(site, &image, access, rest)),
    }
    Ok(())
}

fn check_query(site: &Site<'_>, image: &Image<'_>, operands: &[Def<'_>]) -> Result {
    let (op, dim) = (site.op, image.dim);
    let (has_answer, wanted) = match op {
        Op::ImageQuerySamples => (image.is_multisampled && dim == Dim::Dim2D, "a multisampled 2D image"),
        Op::ImageQuerySize => (
            dim != Dim::SubpassData && (!image.has_levels() || image.is_multisampled || image.sampled != 1),
            "an image without levels of detail",
        ),
        _ => (
            image.has_levels() && (op != Op::ImageQuerySizeLod || !image.is_multisampled),
            "an image with levels of detail",
        ),
    };
    require!(site, has_answer, "{op} needs {wanted}");
    if site.cx.is_vulkan && matches!(op, Op::ImageQuerySizeLod | Op::ImageQueryLevels) {
        require!(site, image.sampled == 1, ["OpImageQuerySizeLod-04659"] "{op} cannot take a storage image");
    }
    match (op, operands) {
        (Op::ImageQuerySize | Op::ImageQuerySizeLod, _) => {
            let lanes = if dim == Dim::Cube { 2 } else { image.axes } + u32::from(image.is_arrayed);
            require!(site, site.ty.lanes == lanes, "the size of this image has {lanes} components");
        }
        (Op::ImageQueryLod, &[coordinate]) => {
            check_coordinate(site, coordinate, if site.cx.is_shader { FLOATS } else { NUMBERS }, image.axes)?;
            reach::check_implicit_lod(site)?;
        }
        _ => {}
    }
    Ok(())
}

pub fn check_texel_pointer(
    site: &Site<'_>,
    pointer: Def<'_>,
    ty: Ty<'_>,
    coordinate: Def<'_>,
    sample: Def<'_>,
) -> Result {
    let is_packed_halves = |texel: Ty<'_>| {
        texel.is_vector() && texel.width == 16 && site.cx.has(spvopt_format::Capability::AtomicFloat16VectorNV)
    };
    let fits = |image: &Image<'_>| {
        ty.is(IMAGE)
            && !matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT)
            && site.ty.storage() == spvopt_format::StorageClass::Image
            && site.ty.pointee().is_none_or(|texel| texel.component() == image.texel || is_packed_halves(texel))
    };
    let Some(image) = Image::of(ty).filter(fits) else {
        fail!(site, "a texel of {pointer:#} is not behind a {}", site.ty)
    };
    let lanes = image.texel_axes();
    require!(site, coordinate.ty.lanes == lanes, "a texel of {pointer} has exactly {lanes} coordinates");
    require!(site, image.is_multisampled || sample.integer() == Some(0), "{pointer} has only the sample 0");
    use ImageFormat as F;
    let is_atomic = matches!(image.format, F::R32f | F::R32i | F::R32ui | F::R64i | F::R64ui)
        || site.cx.has(Capability::AtomicFloat16VectorNV);
    let is_typed = site.op == Op::ImageTexelPointer;
    let vuid = if is_typed { "OpImageTexelPointer-04658" } else { "OpUntypedImageTexelPointerEXT-11416" };
    require!(site, is_atomic || !site.cx.is_vulkan, [vuid]
        "the format {} has no atomics", image.format);
    Ok(())
}

/// The pattern at the widths that coordinates and levels of detail may have.
fn addressing(site: &Site<'_>, pattern: Pattern) -> Pattern {
    let has_halves = site.cx.has(Capability::Float16ImageAMD);
    if has_halves { pattern.width(32).or_width(16) } else { pattern.width(32) }
}

fn check_coordinate(site: &Site<'_>, coordinate: Def<'_>, kind: Pattern, lanes: u32) -> Result {
    site.expect("coordinate", coordinate, addressing(site, kind))?;
    require!(
        site,
        coordinate.ty.lanes >= lanes,
        "the coordinate {coordinate:#} of {} needs {lanes} components",
        site.op
    );
    Ok(())
}

/// Checks that an image has the shape for an access, and the module the capability.
fn check_image(site: &Site<'_>, image: &Image<'_>, (access, compares, projects): (Access, bool, bool)) -> Result {
    let (cx, op, dim) = (site.cx, site.op, image.dim);
    let has_shape = match access {
        _ if dim == Dim::TileImageDataEXT => false,
        Gather => matches!(dim, Dim::Dim2D | Dim::Cube | Dim::Rect),
        Fetch => dim != Dim::Cube,
        Read | Write => dim != Dim::SubpassData || op == Op::ImageRead,
        _ => !projects || !image.is_arrayed && matches!(dim, Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::Rect),
    };
    require!(site, has_shape, "{op} cannot take {} {dim} image", if image.is_arrayed { "an arrayed" } else { "a" });
    require!(site, !(compares && dim == Dim::Dim3D && cx.is_vulkan), ["OpImage-04777"]
        "a 3D image has no depths to compare");
    let is_sampled = matches!(access, ImplicitLod | ExplicitLod | Gather);
    require!(site, !is_sampled || !image.is_multisampled, "{op} cannot sample a multisampled image");
    let is_usable = !matches!((access, image.sampled), (Fetch, 0 | 2) | (Read | Write, 1));
    require!(site, is_usable, "{op} cannot take an image whose Sampled is {}", image.sampled);
    if image.sampled != 2 {
        return Ok(());
    }
    let is_formatless = cx.is_vulkan && image.format == ImageFormat::Unknown && dim != Dim::SubpassData;
    let needs = [
        (dim == Dim::Dim1D, Capability::Image1D),
        (dim == Dim::Rect, Capability::ImageRect),
        (dim == Dim::Buffer, Capability::ImageBuffer),
        (dim == Dim::Cube && image.is_arrayed, Capability::ImageCubeArray),
        (image.is_multisampled && image.is_arrayed, Capability::ImageMSArray),
        (is_formatless && access == Read, Capability::StorageImageReadWithoutFormat),
        (is_formatless && access == Write, Capability::StorageImageWriteWithoutFormat),
    ];
    for (applies, needed) in needs {
        require!(site, !applies || cx.has(needed), "{op} of this storage image needs the capability {needed}");
    }
    Ok(())
}

fn check_access(site: &Site<'_>, image: &Image<'_>, how: (Access, bool, bool), operands: &[Def<'_>]) -> Result {
    let (cx, op, (access, compares, projects)) = (site.cx, site.op, how);
    let Some((&coordinate, mut rest)) = operands.split_first() else { return Ok(()) };
    let is_sampled = matches!(access, ImplicitLod | ExplicitLod | Gather);
    let kind = match access {
        Fetch => INTS,
        Read | Write => NUMBERS,
        ExplicitLod if !compares && !projects => NUMBERS,
        ImplicitLod | ExplicitLod | Gather => FLOATS,
    };
    check_image(site, image, how)?;
    let lanes =
        if is_sampled { image.axes + u32::from(image.is_arrayed) + u32::from(projects) } else { image.texel_axes() };
    check_coordinate(site, coordinate, kind, lanes)?;
    if access == ImplicitLod {
        reach::check_implicit_lod(site)?;
    }
    if access == Read && image.dim == Dim::SubpassData {
        site.expect_stages(FRAGMENT)?;
        let is_origin = coordinate.op() == Op::ConstantNull
            || coordinate.op() == Op::ConstantComposite
                && coordinate.inst.args().iter().all(|&axis| cx.global(axis).integer() == Some(0))
            || coordinate.op() == Op::ConstantCompositeReplicateEXT;
        require!(site, is_origin || !cx.is_vulkan, ["SubpassData-04660"] "subpass data is read at the constant (0, 0)");
    }

    let mut texel = match *site.ty.members() {
        _ if op < Op::ImageSparseSampleImplicitLod => site.ty,
        [residency, texel] if cx.ty(residency).is(INT) => cx.ty(texel),
        _ => fail!(site, "{op} gives a struct of a residency code and a texel, not {}", site.ty),
    };
    if let Some(&third) = (compares || matches!(access, Gather | Write)).then(|| rest.split_off_first()).flatten() {
        match access {
            Write => texel = third.ty,
            _ if compares => site.expect("depth reference", third, F32)?,
            _ => {
                site.expect("component", third, I32)?;
                require!(site, third.is_constant() || !cx.is_vulkan, ["OpImageGather-04664"]
                    "the component to gather must be a constant");
            }
        }
    }
    let pattern = match access {
        ImplicitLod | ExplicitLod if compares => NUMBER,
        Write => NUMBERS,
        Read if cx.options.env.is_opencl() && image.is_depth => FLOAT,
        Read if !cx.is_vulkan && !cx.options.env.is_opencl() => NUMBERS,
        _ => NUMBER.vec(4),
    };
    let vuid = if access == Read { cx.vuid("Result-04780") } else { "" };
    require!(site, texel.is(pattern), [vuid] "the texel of {op} must be {pattern}, not {texel}");
    let fits = image.texel.is(VOID) || texel.component() == image.texel;
    require!(site, fits, "the texel of {op} must be made of the image's {}, not be {texel}", image.texel);
    check_extension(site, image, texel)?;
    check_operands(site, image, access, rest)
}

/// Checks that integer texels are taken as signed or unsigned as their format says.
fn check_extension(site: &Site<'_>, image: &Image<'_>, texel: Ty<'_>) -> Result {
    let (mask, format) = (I(site.literals.first().copied().unwrap_or(0)), image.format);
    require!(
        site,
        texel.is(INTS) || !mask.contains(I::SignExtend) || site.op == Op::ImageWrite,
        "only integer texels can be extended"
    );
    let is_unsigned = texel.is(UINTS) || !mask.contains(I::ZeroExtend) || site.op == Op::ImageWrite;
    require!(site, is_unsigned, "ZeroExtend needs an unsigned texel, not {texel}");
    if site.cx.is_vulkan && format >= ImageFormat::Rgba32i {
        let is_signed = mask.contains(I::SignExtend) || !mask.contains(I::ZeroExtend) && !image.texel.is(UINT);
        let suits = is_signed == (format <= ImageFormat::R8i || format == ImageFormat::R64i);
        require!(site, suits, ["Image-04965"] "texels of the format {format} are taken with the wrong signedness");
    }
    Ok(())
}

fn check_operands(site: &Site<'_>, image: &Image<'_>, access: Access, mut rest: &[Def<'_>]) -> Result {
    let (cx, op, mask) = (site.cx, site.op, I(site.literals.first().copied().unwrap_or(0)));
    require!(
        site,
        mask.contains(I::Sample) == image.is_multisampled,
        "Sample is for multisampled images, which need it"
    );
    let is_opencl = cx.options.env.is_opencl();
    require!(site, !is_opencl || access != Write || mask == I::None, "OpenCL writes images without image operands");
    let offsets = mask.0 & (I::Offset | I::ConstOffset | I::ConstOffsets | I::Offsets).0;
    require!(site, offsets.count_ones() <= 1 && !mask.contains(I::Lod | I::Grad), "{mask} contradict each other");
    let is_amd_gather = access == Gather && cx.has(Capability::ImageGatherBiasLodAMD);
    let may_offset = !cx.is_vulkan || cx.options.allow_offset_texture_operand || cx.options.before_hlsl_legalization;
    for bit in set_bits(mask.0).map(I) {
        let (is_allowed, pattern, count) = match bit {
            I::Bias => ((access == ImplicitLod || is_amd_gather) && image.has_levels(), addressing(site, FLOAT), 1),
            I::Lod if !image.has_levels() || image.is_multisampled => (false, ANY, 1),
            I::Lod if access == ExplicitLod || is_amd_gather => (true, addressing(site, FLOAT), 1),
            I::Lod => (access == Fetch || cx.has_any(&[Capability::ImageReadWriteLodAMD, Capability::Kernel]), I32, 1),
            I::Grad => (access == ExplicitLod, addressing(site, FLOATS), 2),
            I::ConstOffset if cx.options.before_hlsl_legalization => (true, INTS, 1),
            I::ConstOffset => (image.dim != Dim::Cube && !is_opencl, INTS.width(32).constant(), 1),
            I::Offset => {
                require!(site, access == Gather || may_offset, ["RuntimeSpirv-Offset-10213"]
                    "only a gather can have an Offset that is not constant");
                (image.dim != Dim::Cube, INTS.width(32), 1)
            }
            I::ConstOffsets => (access == Gather && image.dim != Dim::Cube, ARRAY.constant(), 1),
            I::Offsets => (true, ANY, 1),
            I::Sample => (true, INT, 1),
            I::MinLod => {
                ((access == ImplicitLod || mask.contains(I::Grad)) && image.has_levels(), addressing(site, FLOAT), 1)
            }
            I::MakeTexelAvailable => (access == Write && mask.contains(I::NonPrivateTexel), I32, 1),
            I::MakeTexelVisible => (access != Write && mask.contains(I::NonPrivateTexel), I32, 1),
            _ => continue,
        };
        require!(site, is_allowed, "this {op} cannot have the image operand {bit}");
        for &operand in rest.split_off(..count).unwrap_or_default() {
            site.expect("image operand", operand, pattern)?;
            let fits = !matches!(bit, I::Grad | I::ConstOffset | I::Offset) || operand.ty.lanes == image.axes;
            require!(site, fits, "the {bit} {operand:#} needs {} components", image.axes);
            let are_four = operand.ty.part().is(I32.vec(2)) && operand.ty.count().is_none_or(|count| count == 4);
            require!(site, bit != I::ConstOffsets || are_four, "{bit} takes four pairs of integers, not {operand:#}");
            if matches!(bit, I::MakeTexelAvailable | I::MakeTexelVisible) {
                scopes::check_memory(site, operand)?;
            }
        }
    }
    Ok(())
}
