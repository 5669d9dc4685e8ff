//! Debug information.

use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use spvopt_format::{DebugOp as D, ExtSet, Op};
use spvopt_ir::Query;

/// What an operand of a debug instruction names.
#[derive(Clone, Copy, Debug)]
enum Kind {
    String,
    Integer,
    /// Another debug instruction.
    Description,
    Source,
    Free,
}
use Kind::{Description, Free, Integer, Source, String};

/// The leading operands in NonSemantic.Shader.DebugInfo.
fn operands_of(op: D) -> &'static [Kind] {
    match op {
        D::CompilationUnit => &[Integer, Integer, Source, Integer],
        D::Source => &[String, String],
        D::TypeBasic => &[String, Free, Integer],
        D::TypePointer => &[Description, Integer, Integer],
        D::TypeQualifier | D::TypeVector | D::TypeMatrix => &[Description, Integer],
        D::TypeArray => &[Description],
        D::TypeFunction => &[Integer],
        D::TypeComposite => &[String, Integer, Source, Integer, Integer, Description, String],
        D::TypeMember => &[String, Description, Source, Integer, Integer],
        D::Function | D::GlobalVariable => &[String, Description, Source, Integer, Integer, Description, String],
        D::LocalVariable => &[String, Description, Source, Integer, Integer, Description, Integer],
        D::LexicalBlock => &[Source, Integer, Integer, Description],
        D::InlinedAt => &[Integer, Description, Description],
        D::Declare | D::Value => &[Description, Free, Description],
        D::FunctionDefinition => &[Description],
        _ => &[],
    }
}

pub fn check(site: &Site<'_>, set: ExtSet, number: u32) -> Result {
    site.expect_result(VOID)?;
    let (op, globals) = (D(number), site.cx.globals);
    let kinds = if set == ExtSet::ShaderDebugInfo { operands_of(op) } else { &[] };
    let is_source = |def: &Def<'_>| {
        def.value().is_local() || globals.debug_info(def.value()).is_some_and(|found| found.0 == D::Source)
    };
    for (kind, operand) in kinds.iter().zip(site.operands) {
        let (fits, wanted) = match kind {
            String => (operand.op() == Op::String, "an OpString"),
            Integer => (operand.ty.is(INT) || operand.op().is_extended(), "an integer"),
            Description => (operand.op().is_extended(), "a debug instruction"),
            Source => (is_source(operand), "a DebugSource"),
            Free => continue,
        };
        require!(site, fits, "{op} needs {wanted} where it has {operand:#}");
    }
    Ok(())
}
