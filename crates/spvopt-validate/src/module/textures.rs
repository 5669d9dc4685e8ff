//! Qualcomm's images that only some instructions may use: weights, blocks to match, and tile attachments.

use crate::context::{Context, Def};
use crate::report::Result;
use spvopt_format::{Capability as C, Class, Decoration as D, Op, StorageClass};
use spvopt_ir::Body;
use spvopt_ir::analysis::root_of;

pub fn check<'a>(cx: &'a Context<'a>) -> Result {
    let enabling =
        [C::TextureSampleWeightedQCOM, C::TextureBlockMatchQCOM, C::TextureBlockMatch2QCOM, C::TileShadingQCOM];
    for body in cx.module.bodies().filter(|_| cx.has_any(&enabling)) {
        let mut users = body.function.all_insts().filter(|inst| inst.op().class() == Class::Image);
        users.try_for_each(|inst| check_user(cx.def(inst), body))?;
    }
    Ok(())
}

/// The variables that a value's image and its sampler were loaded from.
fn origins<'a>(value: Def<'a>, body: Body<'a>) -> [Option<Def<'a>>; 2] {
    let def = |other| value.ty.cx.def(body.loaded(other));
    let parts = match (value.op(), value.inst.args()) {
        (Op::SampledImage, &[image, sampler]) => [image, sampler].map(def),
        _ => [value; 2],
    };
    parts.map(|part| {
        let &pointer = part.inst.args().first().filter(|_| part.op() == Op::Load)?;
        Some(def(root_of(&body, pointer))).filter(|root| root.is_variable())
    })
}

fn check_user<'a>(at: Def<'a>, body: Body<'a>) -> Result {
    let (cx, op) = (at.ty.cx, at.op());
    let origins_of = |position: usize| match at.inst.args().get(position) {
        Some(&value) => origins(cx.def(body.loaded(value)), body),
        None => [None; 2],
    };
    // The positions of the operands that must be decorated, and what their images and samplers need.
    let (positions, needs): (&[usize], &[D]) = match op {
        Op::SampledImage | Op::ImageBoxFilterQCOM => return Ok(()),
        Op::ImageSampleWeightedQCOM => (&[2], &[D::WeightTextureQCOM]),
        Op::ImageBlockMatchSSDQCOM | Op::ImageBlockMatchSADQCOM => (&[0, 2], &[D::BlockMatchTextureQCOM]),
        Op::ImageBlockMatchGatherSSDQCOM | Op::ImageBlockMatchGatherSADQCOM => (&[0, 2], &[D::BlockMatchTextureQCOM]),
        Op::ImageBlockMatchWindowSSDQCOM | Op::ImageBlockMatchWindowSADQCOM => {
            (&[0, 2], &[D::BlockMatchTextureQCOM, D::BlockMatchSamplerQCOM])
        }
        _ => return origins_of(0).into_iter().flatten().try_for_each(|variable| check_plain_use(at, variable)),
    };
    for (variable, &needed) in positions.iter().flat_map(|&position| origins_of(position).into_iter().zip(needs)) {
        let Some(variable) = variable else { continue };
        require!(at, variable.has(needed), "{op} needs the decoration {needed} on {variable}");
    }
    Ok(())
}

fn check_plain_use(at: Def<'_>, variable: Def<'_>) -> Result {
    let op = at.op();
    let reserving = [D::WeightTextureQCOM, D::BlockMatchTextureQCOM, D::BlockMatchSamplerQCOM];
    if let Some(decoration) = reserving.into_iter().find(|&decoration| variable.has(decoration)) {
        fail!(at, "{op} cannot use {variable}, which is {decoration}");
    }
    let is_query = (Op::ImageQueryFormat..=Op::ImageQuerySamples).contains(&op);
    require!(at, !is_query || variable.ty.storage() != StorageClass::TileAttachmentQCOM,
        [at.ty.cx.vuid("TileAttachmentQCOM-10697")] "{op} cannot ask about the tile attachment {variable}");
    Ok(())
}
