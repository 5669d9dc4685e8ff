//! Ray tracing, ray queries and hit objects.

use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::stages::*;
use spvopt_format::{Op, StorageClass as S};

const SCENE: Pattern = ACCELERATION_STRUCTURE;
const POINT: Pattern = F32.vec(3);
const QUERY: Pattern = Pattern::pointer_to(Op::TypeRayQueryKHR);
const HIT: Pattern = Pattern::pointer_to(Op::TypeHitObjectEXT);
const HIT_NV: Pattern = Pattern::pointer_to(Op::TypeHitObjectNV);

/// What a ray query or a hit object can be asked for.
#[derive(Clone, Copy)]
enum Answer {
    Plain(Pattern),
    Array(Pattern, u32),
    Transform,
}
use Answer::{Array, Plain, Transform};

#[rustfmt::skip]
fn question(op: Op) -> Option<(Pattern, Answer)> {
    let within = |first, last| (first..=last).contains(&op);
    Some(match op {
        Op::RayQueryProceedKHR | Op::RayQueryIsSphereHitNV | Op::RayQueryIsLSSHitNV
        | Op::RayQueryGetIntersectionFrontFaceKHR | Op::RayQueryGetIntersectionCandidateAABBOpaqueKHR => {
            (QUERY, Plain(BOOL))
        }
        Op::RayQueryGetRayTMinKHR | Op::RayQueryGetIntersectionTKHR | Op::RayQueryGetIntersectionSphereRadiusNV
        | Op::RayQueryGetIntersectionLSSHitValueNV => (QUERY, Plain(F32)),
        Op::RayQueryGetIntersectionTypeKHR | Op::RayQueryGetRayFlagsKHR | Op::RayQueryGetIntersectionClusterIdNV => {
            (QUERY, Plain(I32))
        }
        _ if within(Op::RayQueryGetIntersectionInstanceCustomIndexKHR, Op::RayQueryGetIntersectionPrimitiveIndexKHR)
            => (QUERY, Plain(I32)),
        Op::RayQueryGetIntersectionBarycentricsKHR => (QUERY, Plain(F32.vec(2))),
        Op::RayQueryGetIntersectionSpherePositionNV => (QUERY, Plain(POINT)),
        _ if within(Op::RayQueryGetIntersectionObjectRayDirectionKHR, Op::RayQueryGetWorldRayOriginKHR) => {
            (QUERY, Plain(POINT))
        }
        Op::RayQueryGetIntersectionObjectToWorldKHR | Op::RayQueryGetIntersectionWorldToObjectKHR => (QUERY, Transform),
        Op::RayQueryGetIntersectionTriangleVertexPositionsKHR => (QUERY, Array(POINT, 3)),
        Op::RayQueryGetIntersectionLSSPositionsNV => (QUERY, Array(POINT, 2)),
        Op::RayQueryGetIntersectionLSSRadiiNV => (QUERY, Array(F32, 2)),

        Op::HitObjectIsEmptyEXT | Op::HitObjectIsHitEXT | Op::HitObjectIsMissEXT => (HIT, Plain(BOOL)),
        Op::HitObjectGetCurrentTimeEXT | Op::HitObjectGetRayTMinEXT | Op::HitObjectGetRayTMaxEXT => (HIT, Plain(F32)),
        Op::HitObjectGetRayFlagsEXT | Op::HitObjectGetShaderBindingTableRecordIndexEXT => (HIT, Plain(I32)),
        _ if within(Op::HitObjectGetHitKindEXT, Op::HitObjectGetInstanceCustomIndexEXT) => (HIT, Plain(I32)),
        Op::HitObjectGetShaderRecordBufferHandleEXT => (HIT, Plain(I32.vec(2))),
        _ if within(Op::HitObjectGetObjectRayOriginEXT, Op::HitObjectGetWorldRayOriginEXT) => (HIT, Plain(POINT)),
        Op::HitObjectGetObjectToWorldEXT | Op::HitObjectGetWorldToObjectEXT => (HIT, Transform),
        Op::HitObjectGetIntersectionTriangleVertexPositionsEXT => (HIT, Array(POINT, 3)),

        Op::HitObjectIsEmptyNV | Op::HitObjectIsHitNV | Op::HitObjectIsMissNV | Op::HitObjectIsSphereHitNV
        | Op::HitObjectIsLSSHitNV => (HIT_NV, Plain(BOOL)),
        Op::HitObjectGetCurrentTimeNV | Op::HitObjectGetRayTMinNV | Op::HitObjectGetRayTMaxNV
        | Op::HitObjectGetSphereRadiusNV => (HIT_NV, Plain(F32)),
        Op::HitObjectGetClusterIdNV | Op::HitObjectGetShaderBindingTableRecordIndexNV => (HIT_NV, Plain(I32)),
        _ if within(Op::HitObjectGetHitKindNV, Op::HitObjectGetInstanceCustomIndexNV) => (HIT_NV, Plain(I32)),
        Op::HitObjectGetShaderRecordBufferHandleNV => (HIT_NV, Plain(I32.vec(2))),
        Op::HitObjectGetObjectRayOriginNV | Op::HitObjectGetObjectRayDirectionNV | Op::HitObjectGetWorldRayOriginNV
        | Op::HitObjectGetWorldRayDirectionNV | Op::HitObjectGetSpherePositionNV => (HIT_NV, Plain(POINT)),
        Op::HitObjectGetObjectToWorldNV | Op::HitObjectGetWorldToObjectNV => (HIT_NV, Transform),
        Op::HitObjectGetLSSPositionsNV => (HIT_NV, Array(POINT, 2)),
        Op::HitObjectGetLSSRadiiNV => (HIT_NV, Array(F32, 2)),
        _ => return None,
    })
}

/// The operands of an instruction that acts, its stages, and the storage classes of the variable that it hands over.
#[rustfmt::skip]
fn action(op: Op) -> Option<(Signature, Stages, &'static [S])> {
    const PAYLOAD: &[S] = &[S::RayPayloadKHR, S::IncomingRayPayloadKHR];
    const CALLABLE_DATA: &[S] = &[S::CallableDataKHR, S::IncomingCallableDataKHR];
    const ATTRIBUTES: &[S] = &[S::HitObjectAttributeEXT];
    const ATTRIBUTES_NV: &[S] = &[S::HitObjectAttributeNV];
    Some(match op {
        Op::TraceRayKHR => (takes!(SCENE, I32, I32, I32, I32, I32, POINT, F32, POINT, F32, POINTER), TRACERS, PAYLOAD),
        Op::ExecuteCallableKHR => (takes!(U32, POINTER), TRACERS.or(CALLABLE), CALLABLE_DATA),
        Op::ReportIntersectionKHR => (takes!(F32, U32 => BOOL), INTERSECTION, &[]),

        Op::RayQueryInitializeKHR => (takes!(QUERY, SCENE, I32, I32, POINT, F32, POINT, F32), EVERYWHERE, &[]),
        Op::RayQueryTerminateKHR | Op::RayQueryConfirmIntersectionKHR | Op::RayQueryGenerateIntersectionKHR => {
            (takes!(QUERY, F32), EVERYWHERE, &[])
        }

        Op::HitObjectRecordEmptyEXT | Op::HitObjectSetShaderBindingTableRecordIndexEXT => {
            (takes!(HIT, I32), TRACERS, &[])
        }
        Op::HitObjectRecordMissEXT | Op::HitObjectRecordMissMotionEXT => {
            (takes!(HIT, I32, U32, POINT, F32, POINT, F32, F32), TRACERS, &[])
        }
        Op::HitObjectRecordFromQueryEXT => (takes!(HIT, QUERY, I32, POINTER), TRACERS, ATTRIBUTES),
        Op::HitObjectGetAttributesEXT => (takes!(HIT, POINTER), TRACERS, ATTRIBUTES),
        Op::HitObjectExecuteShaderEXT => (takes!(HIT, POINTER), TRACERS, PAYLOAD),
        Op::HitObjectTraceRayEXT => {
            (takes!(HIT, SCENE, I32, U32, U32, U32, U32, POINT, F32, POINT, F32, POINTER), TRACERS, PAYLOAD)
        }
        Op::HitObjectTraceRayMotionEXT => {
            (takes!(HIT, SCENE, I32, U32, U32, U32, U32, POINT, F32, POINT, F32, F32, POINTER), TRACERS, PAYLOAD)
        }
        Op::HitObjectReorderExecuteShaderEXT => (takes!(HIT, POINTER, I32, I32), RAY_GENERATION, PAYLOAD),
        Op::HitObjectTraceReorderExecuteEXT => {
            (takes!(HIT, SCENE, I32, U32, U32, U32, U32, POINT, F32, POINT, F32, POINTER, I32, I32),
                RAY_GENERATION, PAYLOAD)
        }
        Op::HitObjectTraceMotionReorderExecuteEXT => {
            (takes!(HIT, SCENE, I32, U32, U32, U32, U32, POINT, F32, POINT, F32, F32, POINTER, I32, I32),
                RAY_GENERATION, PAYLOAD)
        }
        Op::ReorderThreadWithHitObjectEXT => (takes!(HIT, I32, I32), RAY_GENERATION, &[]),
        Op::ReorderThreadWithHintEXT | Op::ReorderThreadWithHintNV => (takes!(I32, I32), RAY_GENERATION, &[]),

        Op::HitObjectRecordEmptyNV => (takes!(HIT_NV), TRACERS, &[]),
        Op::HitObjectRecordMissNV => (takes!(HIT_NV, U32, POINT, F32, POINT, F32), TRACERS, &[]),
        Op::HitObjectRecordHitNV => {
            (takes!(HIT_NV, SCENE, I32, I32, I32, U32, U32, U32, POINT, F32, POINT, F32, POINTER),
                TRACERS, ATTRIBUTES_NV)
        }
        Op::HitObjectRecordHitWithIndexNV => {
            (takes!(HIT_NV, SCENE, I32, I32, I32, U32, U32, POINT, F32, POINT, F32, POINTER),
                TRACERS, ATTRIBUTES_NV)
        }
        Op::HitObjectGetAttributesNV => (takes!(HIT_NV, POINTER), TRACERS, ATTRIBUTES_NV),
        Op::HitObjectExecuteShaderNV => (takes!(HIT_NV, POINTER), TRACERS, PAYLOAD),
        Op::HitObjectTraceRayNV => {
            (takes!(HIT_NV, SCENE, I32, U32, U32, U32, U32, POINT, F32, POINT, F32, POINTER), TRACERS, PAYLOAD)
        }
        Op::HitObjectTraceRayMotionNV => {
            (takes!(HIT_NV, SCENE, I32, U32, U32, U32, U32, POINT, F32, POINT, F32, F32, POINTER), TRACERS, PAYLOAD)
        }
        Op::ReorderThreadWithHitObjectNV => (takes!(HIT_NV, I32, I32), RAY_GENERATION, &[]),
        _ => return None,
    })
}

pub fn check(site: &Site<'_>) -> Result {
    let op = site.op;
    if let (Some((subject, answer)), &[asked, ref intersection @ ..]) = (question(op), site.operands) {
        site.expect("subject", asked, subject)?;
        intersection.iter().try_for_each(|&which| site.expect("intersection", which, I32.constant()))?;
        let is_restricted = matches!(asked.ty.part().op, Op::TypeHitObjectEXT | Op::TypeHitObjectNV);
        site.expect_stages(if is_restricted { TRACERS } else { EVERYWHERE })?;
        check_answer(site, answer)?;
    } else if let Some((signature, stages, classes)) = action(op) {
        site.expect_signature(&op, signature)?;
        site.expect_stages(stages)?;
        let is_data = |operand: &&Def<'_>| operand.ty.is_pointer();
        if let Some(&data) = site.operands.iter().rfind(is_data).filter(|_| !classes.is_empty()) {
            site.expect_variable(data, classes)?;
        }
        // The last two operands of a reordering are optional.
        let has_lone_hint = stages == RAY_GENERATION && site.operands.len() + 1 == signature[1..].len();
        require!(site, !has_lone_hint, "{op} takes both a hint and its number of bits, or neither");
    } else if op == Op::ConvertUToAccelerationStructureKHR {
        site.expect_result(SCENE)?;
        let is_address = site.operands.iter().all(|from| from.ty.is(UINT.width(64)) || from.ty.is(U32.vec(2)));
        require!(site, is_address, "the address of an acceleration structure is 64 unsigned bits");
    }
    Ok(())
}

fn check_answer(site: &Site<'_>, answer: Answer) -> Result {
    let (op, result) = (site.op, site.ty);
    match answer {
        Plain(pattern) => site.expect_result(pattern)?,
        Array(pattern, length) => {
            let fits = result.op == Op::TypeArray && result.part().is(pattern) && result.count() == Some(length);
            require!(site, fits, "{op} gives an array of {length}, each {pattern}, not {result}");
        }
        Transform => {
            let fits = result.is(POINT.matrix()) && result.count() == Some(4);
            require!(site, fits, "{op} gives a matrix of four columns of three floats, not {result}");
        }
    }
    Ok(())
}
