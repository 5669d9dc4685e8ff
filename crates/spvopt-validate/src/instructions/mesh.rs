//! The instructions of task and mesh shaders.

use crate::context::Site;
use crate::report::Result;
use spvopt_format::{ExecutionMode, Op, StorageClass};

pub fn check(site: &Site<'_>) -> Result {
    match (site.op, site.operands, site.function) {
        (Op::EmitMeshTasksEXT, &[_, _, _, payload], _) => {
            site.expect_variable(payload, &[StorageClass::TaskPayloadWorkgroupEXT])?;
        }
        (Op::SetMeshOutputsEXT, counts, Some(function)) => {
            for (count, mode) in counts.iter().zip([ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT])
            {
                if let (Some(count), Some(most)) = (count.integer(), site.cx.mode_operand(function.value(), mode)) {
                    require!(site, count <= most.into(), "the mesh cannot have {count} outputs under {mode} {most}");
                }
            }
        }
        _ => {}
    }
    Ok(())
}
