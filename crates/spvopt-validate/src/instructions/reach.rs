//! The instructions that only some stages may reach.

use crate::context::Site;
use crate::report::Result;
use crate::stages::*;
use spvopt_format::{Capability, Op};

/// The stages whose invocations have neighbours to take differences from.
const DERIVING: Stages = FRAGMENT.or(COMPUTE).or(TASK_EXT).or(MESH_EXT);

pub fn check_derivative(site: &Site<'_>) -> Result {
    super::glsl::check_half_differences(site, &site.op)?;
    let has_groups = [Capability::ComputeDerivativeGroupQuadsKHR, Capability::ComputeDerivativeGroupLinearKHR];
    if site.cx.has_any(&has_groups) { check_implicit_lod(site) } else { site.expect_stages(DERIVING) }
}

pub fn check_implicit_lod(site: &Site<'_>) -> Result {
    site.expect_stages(DERIVING)?;
    require!(
        site,
        !site.stages.meets(NO_DERIVATIVE_GROUP),
        "outside a fragment shader, {} needs the mode DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR",
        site.op
    );
    Ok(())
}

#[inline]
pub fn check(site: &Site<'_>) -> Result {
    site.expect_stages(match site.op {
        Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation | Op::IsHelperInvocationEXT => FRAGMENT,
        Op::ColorAttachmentReadEXT | Op::DepthAttachmentReadEXT | Op::StencilAttachmentReadEXT => FRAGMENT,
        Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {
            require!(site, !site.stages.meets(NO_INTERLOCK), "{} needs an interlock execution mode", site.op);
            FRAGMENT
        }
        Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => GEOMETRY,
        Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => ANY_HIT,
        Op::EmitMeshTasksEXT => TASK_EXT,
        Op::SetMeshOutputsEXT => MESH_EXT,
        _ => return Ok(()),
    })
}
