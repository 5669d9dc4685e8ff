//! Which functions may be inlined, and why the others may not.

use crate::refusal::Planned;
use spvopt_format::{FunctionControl, FunctionParameterAttribute, StorageClass};
use spvopt_ir::analysis::{CallGraph, root_of};
use spvopt_ir::{Body, Contents, Form, Function, Marks, Query, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Which {
    /// Every function that is not marked `DontInline`.
    Permitted,
    /// Functions that take or return images or samplers.
    Opaque,
    /// Functions whose copies take no more room than their calls, give or take `slack` instructions a call.
    Small { slack: usize },
}

impl Which {
    /// Refuses a function that is not to be inlined anywhere.
    pub(super) fn admits(self, graph: &CallGraph, body: Body<'_>, index: usize) -> Planned<()> {
        let Form::Function { control, .. } = body.form(body.value()) else { return Err("it is not a function".into()) };
        // The callee of such a parameter works on a hidden copy.
        let is_by_value = |&parameter: &Value| body.has_attribute(parameter, FunctionParameterAttribute::ByVal);
        let is_opaque = |&value: &Value| {
            body.pointee(value).or(body.type_of(value)).is_some_and(|ty| body.contents(ty).contains(Contents::HANDLE))
        };
        let reason = match self {
            _ if !body.has_body() => "it is imported",
            _ if body.is_frozen() => "it holds an unknown instruction",
            _ if body.is_replaceable() => "a linker may replace it",
            _ if graph.is_recursive(index) => "it is recursive",
            _ if control.contains(FunctionControl::DontInline) => "it is marked DontInline",
            _ if body.parameters().iter().any(is_by_value) => "it has a ByVal parameter",
            _ if !self.is_worth_its_copies(graph, body, index) => "that would make the code larger",
            Self::Opaque if !body.parameters().iter().chain([&body.value()]).any(is_opaque) => {
                "it takes no image or sampler"
            }
            _ => return Ok(()),
        };
        Err(reason.into())
    }

    fn is_worth_its_copies(self, graph: &CallGraph, body: Body<'_>, index: usize) -> bool {
        let Self::Small { slack } = self else { return true };
        let (calls, parameters) = (graph.call_count(index) as usize, body.parameters().len());
        // A copy has no label and no return, and the original also has its declaration, its end and its type.
        let code = body.size().saturating_sub(2) + body.variables().count();
        let original = if graph.is_root(index) { 0 } else { code + 4 + parameters };
        calls * code <= original + calls * (1 + parameters / 3 + slack)
    }
}

/// Whether each `Volatile` or `Coherent` parameter is given memory that says so itself, or that no one else can see.
/// A copy of the callee has no parameter left to carry the decoration.
pub(super) fn keeps_access_marks(caller: Body<'_>, call: Value, source: &Function) -> bool {
    let Form::Call { arguments, .. } = caller.form(call) else { return true };
    if !caller.globals.has_marks(Marks::VOLATILE | Marks::COHERENT) {
        return true;
    }
    let callee = Body { globals: caller.globals, function: source };
    source.parameters().iter().zip(arguments).all(|(&parameter, &argument)| {
        let needed = callee.marks(parameter) & (Marks::VOLATILE | Marks::COHERENT);
        // On a parameter that holds a physical pointer, the decoration is about what that points to.
        let is_private =
            matches!(caller.storage_class(argument), None | Some(StorageClass::Function | StorageClass::Private))
                && !caller.pointee(argument).is_some_and(|ty| caller.contents(ty).contains(Contents::PHYSICAL_POINTER));
        needed.is_empty() || is_private || caller.marks(root_of(&caller, argument)).contains(needed)
    })
}
