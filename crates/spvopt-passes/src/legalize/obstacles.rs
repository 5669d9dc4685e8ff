//! Finding what keeps a module from being legal, and saying why.

use super::interpolants::interpolant;
use super::is_copy_of_resource;
use crate::error::listed;
use spvopt_format::{Capability, Op, StorageClass};
use spvopt_ir::analysis::root_of;
use spvopt_ir::{Body, ChainKind, Form, Inst, Module, Query, Type, Value};

/// An instruction that Vulkan does not allow.
#[derive(Clone, Copy, Debug)]
pub struct Obstacle {
    pub function: usize,
    pub value: Value,
    cause: Cause,
}

/// Those that can cause the others come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Call(Value),
    Indexed { variable: Value, index: Value },
    Held(Value),
    Chosen,
    Unassigned,
    Returned,
    Aggregate,
    Interpolant(Value),
}

pub fn find(module: &Module) -> Vec<Obstacle> {
    collect(module, cause_of)
}

/// The calls with an argument of another type than its parameter.
pub fn mistyped_calls(module: &Module) -> Vec<Obstacle> {
    collect(module, |body, inst| match (inst.op(), inst.args()) {
        (Op::FunctionCall, &[callee, ref arguments @ ..]) if is_mistyped(body, callee, arguments) => {
            Some(Cause::Call(callee))
        }
        _ => None,
    })
}

fn collect(module: &Module, cause_of: impl Fn(Body<'_>, Inst<'_>) -> Option<Cause>) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    for (function, body) in module.bodies().enumerate().filter(|_| module.globals.is_structured()) {
        let obstacle = |inst: Inst<'_>| Some(Obstacle { function, value: inst.value(), cause: cause_of(body, inst)? });
        obstacles.extend(body.all_insts().filter_map(obstacle));
    }
    obstacles
}

fn is_mistyped(body: Body<'_>, callee: Value, arguments: &[Value]) -> bool {
    let Form::Function { function_type, .. } = body.form(callee) else { return false };
    let Type::Function { parameters, .. } = body.ty(function_type) else { return false };
    arguments.iter().zip(parameters).any(|(&argument, &ty)| body.type_of(argument) != Some(ty))
}

fn points_to_copy(body: Body<'_>, pointer: Value) -> bool {
    matches!(body.storage_class(pointer), Some(StorageClass::Function | StorageClass::Private))
        && body.pointee(pointer).is_some_and(|ty| is_copy_of_resource(&body, ty))
}

fn can_pass(body: Body<'_>, argument: Value) -> bool {
    let is_whole = body.inst(argument).block().is_none();
    match body.storage_class(argument) {
        Some(StorageClass::Function | StorageClass::Private) => is_whole && !points_to_copy(body, argument),
        Some(StorageClass::Workgroup) => is_whole || body.globals.has_capability(Capability::VariablePointers),
        Some(StorageClass::StorageBuffer) => body.globals.has_capability(Capability::VariablePointersStorageBuffer),
        Some(StorageClass::UniformConstant | StorageClass::PhysicalStorageBuffer) | None => true,
        Some(_) => false,
    }
}

fn cause_of(body: Body<'_>, inst: Inst<'_>) -> Option<Cause> {
    let names_resource = |value| body.type_of(value).is_some_and(|ty| body.is_resource(ty));
    let value = inst.value();
    match inst.form() {
        Form::Call { callee, arguments }
            if is_mistyped(body, callee, arguments) || !arguments.iter().all(|&argument| can_pass(body, argument)) =>
        {
            Some(Cause::Call(callee))
        }
        Form::Chain { base, indices, kind: ChainKind::Plain } if points_to_copy(body, value) => {
            let index = *indices.iter().find(|&&index| !body.is_constant(index))?;
            Some(Cause::Indexed { variable: root_of(&body, base), index })
        }
        Form::Load { pointer, .. } | Form::Store { pointer, .. } | Form::CopyMemory { target: pointer, .. }
            if points_to_copy(body, pointer) =>
        {
            Some(Cause::Held(root_of(&body, pointer)))
        }
        _ if inst.op() == Op::ImageTexelPointer => inst
            .args()
            .first()
            .filter(|&&image| points_to_copy(body, image))
            .map(|&image| Cause::Held(root_of(&body, image))),
        Form::Phi { .. } | Form::Select { .. } if names_resource(value) => Some(Cause::Chosen),
        Form::Return { value: Some(result) } if names_resource(result) => Some(Cause::Returned),
        Form::Construct { .. } | Form::Insert { .. } | Form::Extract { .. } if names_resource(value) => {
            Some(Cause::Aggregate)
        }
        _ if body.is_debug_info(value) => None,
        _ if inst.args().iter().any(|&arg| body.is_undef(arg) && names_resource(arg)) => Some(Cause::Unassigned),
        _ => interpolant(&body, value)
            .filter(|&operand| body.storage_class(operand) != Some(StorageClass::Input))
            .map(Cause::Interpolant),
    }
}

/// Says which value keeps a module from being legal, if one does.
pub fn explain_illegality(module: &Module) -> Option<String> {
    let Obstacle { function, value, cause } = find(module).into_iter().min_by_key(|obstacle| obstacle.cause)?;
    let body = module.body(function);
    let name = |value| body.describe(value);
    let why = match cause {
        Cause::Call(callee) => format!("{} takes a resource or a pointer, but cannot be inlined", name(callee)),
        Cause::Indexed { variable, index } => {
            format!("{} holds resources, and its index {} is not a constant", name(variable), name(index))
        }
        Cause::Held(variable) => {
            let stored = body.all_insts().filter_map(|inst| match inst.form() {
                Form::Store { pointer, value, .. } if root_of(&body, pointer) == variable => Some(value),
                _ => None,
            });
            format!("{} holds a resource that is chosen at run time{}", name(variable), candidates(body, stored))
        }
        Cause::Chosen => {
            let inputs =
                body.inst(value).args().iter().copied().filter(|&arg| body.type_of(arg) == body.type_of(value));
            format!("{} is a resource that is chosen at run time{}", name(value), candidates(body, inputs))
        }
        Cause::Unassigned => format!("an {} uses a resource that is never assigned", body.op(value)),
        Cause::Returned => "a resource is returned, but the function cannot be inlined".to_owned(),
        Cause::Aggregate => format!("{} keeps resources in an aggregate", name(value)),
        Cause::Interpolant(operand) => format!("{} interpolates {}, which is not an input", name(value), name(operand)),
    };
    Some(format!("in {}, {why}", name(body.value())))
}

/// Names the variables that some resources come from.
fn candidates(body: Body<'_>, values: impl Iterator<Item = Value>) -> String {
    let mut roots: Vec<Value> = values
        .map(|value| root_of(&body, if let Form::Load { pointer, .. } = body.form(value) { pointer } else { value }))
        .filter(|&root| body.op(root) == Op::Variable)
        .collect();
    roots.sort();
    roots.dedup();
    let names = listed(roots.iter().map(|&root| body.describe(root)));
    if names.is_empty() { names } else { format!(" (from {names})") }
}
