//! Functions, calls, returns, phis and the operands of branches.

use super::composites::match_logically;
use crate::context::{Context, Def, Depth, Site};
use crate::pattern::*;
use crate::report::Result;
use spvopt_format::{AddressingModel, Capability, LinkageType, Op, StorageClass};
use spvopt_ir::{Body, Form, Function, Query, Type};

pub fn check_definition<'a>(cx: &'a Context<'a>, function: &'a Function) -> Result {
    let (def, body) = (cx.global(function.value()), Body { globals: cx.globals, function });
    let Form::Function { function_type, .. } = def.inst.form() else { return Ok(()) };
    let Type::Function { result, parameters } = cx.ty(function_type).view() else {
        fail!(def, "the type of the function {def} must be an OpTypeFunction, not {:#}", cx.global(function_type));
    };
    require!(def, def.inst.ty() == Some(result), "{def} must return {}, as its function type says", cx.ty(result));
    let (declared, given) = (parameters.len(), function.parameters().len());
    // Like spirv-val, this lets a function leave out parameters that it never names.
    require!(def, given <= declared, "{def} has {given} parameters, but its function type has {declared}");
    for (&parameter, &ty) in function.parameters().iter().zip(parameters) {
        let parameter = cx.def(body.loaded(parameter));
        require!(parameter, parameter.inst.ty() == Some(ty), "the parameter {parameter:#} must be a {}", cx.ty(ty));
    }
    if cx.depth == Depth::Everything {
        let is_imported = cx.globals.linkage(def.inst.notes().decorations) == Some(LinkageType::Import);
        require!(def, is_imported != function.has_body(), "{def} must either have a body or be imported");
        let limit = cx.options.limits.local_variables;
        require!(def, function.variables().count() <= limit as usize, "{def} has more than {limit} variables");
    }
    Ok(())
}

#[inline]
pub fn check(site: &Site<'_>) -> Result {
    let (cx, Some(function)) = (site.cx, site.function) else { return Ok(()) };
    let returned = || cx.ty(cx.globals.type_of(function.value()));
    match (site.op, site.operands) {
        (Op::Phi, inputs) => check_phi(site, inputs)?,
        (Op::FunctionCall, &[callee, ref arguments @ ..]) => check_call(site, callee, arguments)?,
        (Op::Return, _) => require!(site, returned().is(VOID), "the function must return a {}", returned()),
        (Op::ReturnValue, &[value]) => {
            site.expect("value", value, VALUE)?;
            site.expect_type("value", value, returned())?;
            require!(site, allows_variable_pointer(site, value), "returning {value:#} needs variable pointers");
        }
        (Op::BranchConditional, &[condition]) => {
            site.expect("condition", condition, BOOL)?;
            require!(site, matches!(site.literals, [] | [_, _]), "OpBranchConditional takes two weights or none");
            let targets = site.inst.block().map_or(&[][..], |block| function.successors(block));
            let is_allowed = targets.first() != targets.last() || !cx.is_at_least(6) || cx.depth != Depth::Everything;
            require!(site, is_allowed, "from SPIR-V 1.6 on, the targets of OpBranchConditional must differ");
        }
        (Op::Switch, &[selector]) => check_switch(site, selector)?,
        (Op::AbortKHR, &[ty, message]) if cx.depth == Depth::Everything => {
            let fits = ty.as_type().is(VALUE) && match_logically(ty.as_type(), message.ty);
            require!(site, fits, "the message {message:#} does not have the parts of the type {ty}");
        }
        _ => {}
    }
    Ok(())
}

/// Whether a value may be chosen at run time: it is not a logical pointer, or the module has variable pointers.
fn allows_variable_pointer(site: &Site<'_>, value: Def<'_>) -> bool {
    let cx = site.cx;
    !value.ty.is_pointer()
        || !cx.is_logical(value.ty.storage())
        || cx.has_variable_pointers(value.ty.storage())
        || cx.relaxes_pointers()
        || cx.depth != Depth::Everything
}

fn check_phi(site: &Site<'_>, inputs: &[Def<'_>]) -> Result {
    let cx = site.cx;
    site.expect_result(VALUE)?;
    inputs.iter().try_for_each(|&input| site.expect_type("input", input, site.ty))?;
    let is_allowed = allows_variable_pointer(site, site.def);
    require!(site, is_allowed, "OpPhi needs variable pointers into {}", site.ty.storage());
    if site.ty.is(IMAGE.or(SAMPLER).or(SAMPLED_IMAGE)) && cx.is_shader && cx.depth == Depth::Everything {
        let is_allowed = cx.options.before_hlsl_legalization || cx.has(Capability::BindlessTextureNV);
        require!(site, is_allowed, "OpPhi cannot choose between images or samplers");
    }
    Ok(())
}

fn check_switch(site: &Site<'_>, selector: Def<'_>) -> Result {
    site.expect("selector", selector, INT)?;
    let cases = site.literals.len() / selector.ty.width.div_ceil(32).max(1) as usize;
    let limit = site.cx.options.limits.switch_branches;
    require!(site, cases <= limit as usize, "OpSwitch has more than {limit} cases");
    Ok(())
}

fn check_call(site: &Site<'_>, callee: Def<'_>, arguments: &[Def<'_>]) -> Result {
    let cx = site.cx;
    let Form::Function { function_type, .. } = callee.inst.form() else {
        fail!(site, "OpFunctionCall must call a function, not {callee:#}");
    };
    let Type::Function { result, parameters } = cx.ty(function_type).view() else { return Ok(()) };
    site.expect_result_type(cx.ty(result))?;
    require!(site, allows_variable_pointer(site, site.def), "a call that gives a {} needs variable pointers", site.ty);
    let (declared, given) = (parameters.len(), arguments.len());
    require!(site, declared == given, "{callee} takes {declared} arguments, not {given}");
    for (&argument, &parameter) in arguments.iter().zip(parameters) {
        let (ty, parameter) = (argument.ty, cx.ty(parameter));
        // HLSL front ends pass pointers to a resource, or to its layout's struct, and leave the rest to legalization.
        let awaits_legalization = || match (ty.pointee(), parameter.pointee()) {
            (Some(from), Some(to)) => cx.depth == Depth::Structure || match_logically(from, to),
            _ => false,
        };
        let fits = ty == parameter || cx.options.before_hlsl_legalization && awaits_legalization();
        require!(site, fits, "{callee} takes a {parameter}, not {argument:#}");
        if ty.is_pointer() && cx.is_logical(ty.storage()) && cx.depth == Depth::Everything && !cx.relaxes_pointers() {
            check_pointer_argument(site, argument)?;
        }
    }
    Ok(())
}

fn check_pointer_argument(site: &Site<'_>, argument: Def<'_>) -> Result {
    let (cx, storage) = (site.cx, argument.ty.storage());
    if cx.addressing != AddressingModel::Logical {
        return Ok(());
    }
    let (may_pass, may_be_part) = match storage {
        StorageClass::UniformConstant => (true, true),
        StorageClass::Function | StorageClass::Private | StorageClass::AtomicCounter => (true, false),
        StorageClass::TileImageEXT | StorageClass::TileAttachmentQCOM => (true, true),
        StorageClass::Workgroup => (true, cx.has(Capability::VariablePointers)),
        StorageClass::StorageBuffer => (cx.has(Capability::VariablePointersStorageBuffer), true),
        _ => (false, false),
    };
    require!(site, may_pass, "a pointer into {storage}, such as {argument}, cannot be passed to a function here");
    let is_whole = argument.is_variable() || argument.op() == Op::FunctionParameter;
    require!(site, is_whole || may_be_part, "the pointer argument {argument} must be a variable or a parameter");
    Ok(())
}
