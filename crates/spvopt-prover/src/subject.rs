//! What is under proof: the real folder and the real range analysis, run on a shader.

use crate::assembly::{RESULT, expression_in, shader_of};
use crate::expression::Expression;
use crate::licence::Licence;
use crate::rules::Rule;
use anyhow::{Context, Result, anyhow};
use spvopt_format::text::{assemble, disassemble};
use spvopt_ir::analysis::Known;
use spvopt_ir::{Form, Module, Query};

/// What a subject says about an expression.
#[derive(Clone, Debug)]
pub struct Answer {
    /// What it folds to, or why the folded shader is invalid.
    pub folded: Result<Expression, String>,
    /// The rules that were applied on the way.
    pub rules: Vec<Rule>,
    /// What is known about its value.
    pub known: Option<Known>,
}

/// Answers for an expression, or gives nothing if that is ill-typed.
pub type Subject<'a> = &'a (dyn Fn(&Expression, Licence) -> Result<Option<Answer>> + Sync);

/// The [`Subject`] that spvopt is.
pub fn optimizer(expression: &Expression, licence: Licence) -> Result<Option<Answer>> {
    let mut shader = shader_of(expression);
    if let Licence::Granted { .. } = licence {
        shader.set_fast_math(licence.assumptions().0);
    }
    let words = assemble(shader.text(), &Default::default()).map_err(|error| anyhow!("{expression}: {error}"))?;
    let Ok(mut module) = load_valid(&words) else { return Ok(None) };
    let known = known_result(&module);

    let options = spvopt_passes::Options { strict_floats: licence == Licence::Strict, ..Default::default() };
    let rules: Vec<Rule> = spvopt_passes::trace_folding(&mut module, &options).into_iter().map(Rule::at).collect();
    if !module.is_changed() {
        return Ok(Some(Answer { folded: Ok(expression.clone()), rules, known }));
    }
    let words = module.write(u32::MAX)?;
    let folded = match load_valid(&words) {
        Ok(_) => Ok(expression_in(&disassemble(&words, &Default::default())?).with_context(|| expression.to_string())?),
        Err(why) => Err(why),
    };
    Ok(Some(Answer { folded, rules, known }))
}

fn load_valid(words: &[u32]) -> Result<Module, String> {
    let module = Module::load(words).map_err(|error| error.to_string())?;
    spvopt_validate::validate(&module, &Default::default()).map_err(|violation| violation.message)?;
    Ok(module)
}

fn known_result(module: &Module) -> Option<Known> {
    let body = module.body(0);
    let result = body.all_insts().find(|inst| body.name(inst.value()).as_deref() == Some(RESULT))?;
    let Form::Load { pointer: home, .. } = result.form() else { return None };
    body.all_insts().find_map(|inst| match inst.form() {
        Form::Store { pointer, value, .. } if pointer == home => {
            Known::at(body, value, inst.block()?, body.dominators())
        }
        _ => None,
    })
}
