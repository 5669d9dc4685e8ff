//! Values for specialization constants, from the command line.

use super::is_settable;
use super::plan::Plan;
use crate::Options;
use crate::table::{PassError, Result, Run};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::binary::NumberType;
use spvopt_format::text::parse_number;
use spvopt_format::{Decoration, Op};
use spvopt_ir::{Globals, Module, Query, Section, Type, Value, integer};
use std::sync::Arc;

/// The most constants that an error lists.
const MAX_LISTED: usize = 20;

pub fn bind_defaults(argument: &str) -> Result<Run> {
    let mut defaults = FxHashMap::default();
    for pair in argument.split_whitespace() {
        let parsed =
            pair.split_once(':').and_then(|(id, text)| Some((parse_id(id)?, text))).filter(|pair| !pair.1.is_empty());
        let (id, text) = parsed.ok_or_else(|| PassError(format!("needs pairs of ID:VALUE, but was given '{pair}'")))?;
        if defaults.insert(id, text.to_owned()).is_some() {
            return Err(PassError(format!("was given two values for id {id}")));
        }
    }
    Ok(Arc::new(move |module, _| set_defaults(&mut module.globals, &defaults)))
}

fn set_defaults(globals: &mut Globals, defaults: &FxHashMap<u32, String>) -> Result {
    for (id, value) in settable(globals) {
        let Some(text) = defaults.get(&id) else { continue };
        let (op, words) = match parse_value(globals, value, text)? {
            (Op::ConstantTrue, words) => (Op::SpecConstantTrue, words),
            (Op::ConstantFalse, words) => (Op::SpecConstantFalse, words),
            (_, words) => (Op::SpecConstant, words),
        };
        if (op, &*words) != (globals.op(value), globals.inst(value).literals()) {
            globals.rewrite(value, op, &[], &words);
        }
    }
    Ok(())
}

pub fn bind_specialize(argument: &str) -> Result<Run> {
    let parse = |pair: &str| match pair.split_once('=').map(|(key, text)| (key.trim(), text.trim())) {
        Some((key, text)) if !key.is_empty() && !text.is_empty() => Ok((key.to_owned(), text.to_owned())),
        _ => Err(PassError(format!("needs pairs of ID=VALUE or NAME=VALUE, but was given '{pair}'"))),
    };
    let pairs = argument.split(',').map(parse).collect::<Result<Vec<_>>>()?;
    Ok(Arc::new(move |module, options| specialize(module, options, &pairs)))
}

fn specialize(module: &mut Module, options: &Options, pairs: &[(String, String)]) -> Result {
    let globals = &mut module.globals;
    let constants = settable(globals);
    let ids: FxHashSet<u32> = constants.iter().map(|&(id, _)| id).collect();
    // A name that constants with different ids share has no id.
    let mut names = FxHashMap::<String, Option<u32>>::default();
    for (name, id) in constants.iter().filter_map(|&(id, value)| Some((globals.name(value)?, id))) {
        names.entry(name).and_modify(|known| *known = known.filter(|&other| other == id)).or_insert(Some(id));
    }
    let mut texts = FxHashMap::default();
    for (key, text) in pairs {
        let id = match (parse_id(key), names.get(key)) {
            (Some(id), _) if ids.contains(&id) => id,
            (_, Some(&Some(id))) => id,
            (_, Some(None)) => {
                return Err(PassError(format!("several specialization constants are called '{key}'; give an id")));
            }
            _ => return Err(unknown(globals, &constants, key)),
        };
        if texts.insert(id, text).is_some() {
            return Err(PassError(format!("specialization constant {id} was given two values")));
        }
    }
    let mut plan = Plan::new(globals);
    for (id, value) in constants {
        if let Some(text) = texts.get(&id) {
            let (op, words) = parse_value(globals, value, text)?;
            plan.fix(value, globals.intern(op, globals.type_of(value), &[], &words));
        }
    }
    plan.propagate(module, options);
    plan.apply(module)
}

fn unknown(globals: &Globals, constants: &[(u32, Value)], key: &str) -> PassError {
    let mut listed: Vec<String> = constants.iter().take(MAX_LISTED).map(|&(_, value)| label(globals, value)).collect();
    listed.extend((constants.len() > MAX_LISTED).then(|| format!("and {} more", constants.len() - MAX_LISTED)));
    let known = if listed.is_empty() { "none".to_owned() } else { listed.join(", ") };
    PassError(format!("there is no specialization constant '{key}'; the module has {known}"))
}

/// The constants that the application may set, each with its id.
fn settable(globals: &Globals) -> Vec<(u32, Value)> {
    let scalars = globals.section(Section::Declarations).filter(|inst| is_settable(inst.op())).map(|inst| inst.value());
    scalars.filter_map(|value| Some((globals.decoration_word(value, Decoration::SpecId)?, value))).collect()
}

/// How a message calls a constant: `3 (BK)`, or by its name alone once it has no id.
pub fn label(globals: &Globals, value: Value) -> String {
    match (globals.decoration_word(value, Decoration::SpecId), globals.name(value).filter(|name| !name.is_empty())) {
        (Some(id), Some(name)) => format!("{id} ({name})"),
        (Some(id), None) => id.to_string(),
        (None, _) => globals.describe(value),
    }
}

fn parse_id(text: &str) -> Option<u32> {
    parse_number(NumberType::Integer { width: 32, signed: false }, text).ok()?.first().copied()
}

/// The opcode and literal of the plain constant that `text` spells in the type of `value`.
fn parse_value(globals: &Globals, value: Value, text: &str) -> Result<(Op, Vec<u32>)> {
    let bits = text.strip_prefix('!').and_then(parse_bits);
    let literal = |ty| bits.map_or_else(|| parse_number(ty, text), |bits| Ok(literal_of_bits(ty, bits)));
    let number = |ty| literal(ty).map(|words| (Op::Constant, words));
    let parsed = match (globals.value_type(value), text) {
        (Type::Int { width, signed }, _) => number(NumberType::Integer { width, signed }),
        (Type::Float { width, encoding }, _) => number(NumberType::Float { width, encoding }),
        (_, "true" | "1") => Ok((Op::ConstantTrue, Vec::new())),
        (_, "false" | "0") => Ok((Op::ConstantFalse, Vec::new())),
        _ => match bits {
            Some(0) => Ok((Op::ConstantFalse, Vec::new())),
            Some(_) => Ok((Op::ConstantTrue, Vec::new())),
            None => Err("Boolean".to_owned()),
        },
    };
    let constant = || label(globals, value);
    parsed.map_err(|ty| {
        PassError(format!("'{text}' does not fit specialization constant {}, whose type is {ty}", constant()))
    })
}

fn parse_bits(text: &str) -> Option<u64> {
    let words = parse_number(NumberType::Integer { width: 64, signed: false }, text).ok()?;
    Some(words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word)))
}

/// The literal of a number whose bits are the lowest of `bits`.
fn literal_of_bits(ty: NumberType, bits: u64) -> Vec<u32> {
    let (NumberType::Integer { width, .. } | NumberType::Float { width, .. }) = ty;

    let extended = match ty {
        NumberType::Integer { signed: true, .. } => integer::signed(bits, width).cast_unsigned(),
        _ => integer::truncate(bits, width),
    };
    (0..width.div_ceil(32)).map(|word| extended.unbounded_shr(32 * word) as u32).collect()
}
