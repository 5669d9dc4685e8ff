//! Values for specialization constants, from flags or from the library's caller.

use super::is_settable;
use super::plan::Plan;
use crate::error::listed;
use crate::pass::{Pass, Role, Run};
use crate::{Options, PassError, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::binary::{MAX_INSTRUCTION_WORDS, NumberType};
use spvopt_format::text::{describe_number, encode_float, encode_integer, parse_number};
use spvopt_format::{Decoration, Op};
use spvopt_ir::{Globals, Module, Query, Section, Type, Value, integer};
use std::{fmt, sync::Arc};

/// What an instruction has room for after its opcode, type and result.
const MAX_DATA_WORDS: usize = MAX_INSTRUCTION_WORDS - 3;

/// How a caller names a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SpecKey {
    Id(i128),
    /// An id as assembly spells it, or else a name.
    Text(String),
}

/// A value whose type is not known until it meets its constant.
#[derive(Clone, Debug, PartialEq)]
pub enum SpecValue {
    Bool(bool),
    Integer(i128),
    Float(f64),
    /// As assembly spells it, or `!` and its bits.
    Text(String),
}

impl fmt::Display for SpecKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl fmt::Display for SpecValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => truth.fmt(f),
            Self::Integer(number) => number.fmt(f),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl SpecValue {
    /// Its literal in a numeric type. The error describes the type.
    fn literal(&self, ty: NumberType) -> std::result::Result<Vec<u32>, String> {
        match self {
            Self::Bool(_) => Err(describe_number(ty)),
            &Self::Integer(number) => encode_integer(ty, number),
            &Self::Float(number) => encode_float(ty, number),
            Self::Text(text) => {
                raw_bits(text).map_or_else(|| parse_number(ty, text), |bits| Ok(literal_of_bits(ty, bits)))
            }
        }
    }

    /// Its words as an array of data, which has this many bits unless its length can be specialized.
    fn data(&self, bits: Option<u64>) -> std::result::Result<Vec<u32>, String> {
        let words = if let Self::Text(text) = self { raw_words(text) } else { None };
        let fits = |words: &Vec<u32>| {
            words.len() <= MAX_DATA_WORDS && bits.is_none_or(|bits| bits.div_ceil(32) == words.len() as u64)
        };
        let size = || bits.map(|bits| format!("{} words of ", bits.div_ceil(32))).unwrap_or_default();
        words.filter(fits).ok_or_else(|| format!("{}data, given as !0x and eight digits for each word", size()))
    }

    fn truth(&self) -> Option<bool> {
        match self {
            &Self::Bool(truth) => Some(truth),
            &Self::Integer(number @ (0 | 1)) => Some(number == 1),
            &Self::Float(number @ (0.0 | 1.0)) => Some(number == 1.0),
            Self::Integer(_) | Self::Float(_) => None,
            Self::Text(text) => match text.as_str() {
                "true" | "1" => Some(true),
                "false" | "0" => Some(false),
                _ => raw_bits(text).map(|bits| bits != 0),
            },
        }
    }
}

pub fn bind_defaults(argument: &str) -> Result<Run> {
    let mut defaults = FxHashMap::default();
    for pair in argument.split_whitespace() {
        let parsed =
            pair.split_once(':').and_then(|(id, text)| Some((parse_id(id)?, text))).filter(|pair| !pair.1.is_empty());
        let (id, text) = parsed.ok_or_else(|| PassError(format!("needs pairs of ID:VALUE, but was given '{pair}'")))?;
        if defaults.insert(id, SpecValue::Text(text.to_owned())).is_some() {
            return Err(PassError(format!("was given two values for id {id}")));
        }
    }
    Ok(Arc::new(move |module, _| set_defaults(&mut module.globals, &defaults)))
}

fn set_defaults(globals: &mut Globals, defaults: &FxHashMap<u32, SpecValue>) -> Result {
    for (id, value) in settable(globals) {
        let Some(given) = defaults.get(&id) else { continue };
        let (op, words) = match constant_for(globals, value, given)? {
            (Op::ConstantTrue, words) => (Op::SpecConstantTrue, words),
            (Op::ConstantFalse, words) => (Op::SpecConstantFalse, words),
            (Op::ConstantDataKHR, words) => (Op::SpecConstantDataKHR, words),
            (_, words) => (Op::SpecConstant, words),
        };
        if (op, &*words) != (globals.op(value), globals.inst(value).literals()) {
            globals.rewrite(value, op, &[], &words);
        }
    }
    Ok(())
}

pub fn bind_specialize(argument: &str) -> Result<Run> {
    let parse = |pair: &str| {
        let (key, text) = pair.split_once('=').ok_or_else(|| malformed(pair))?;
        Ok((SpecKey::Text(key.trim().to_owned()), SpecValue::Text(text.trim().to_owned())))
    };
    bind_pairs(argument.split(',').map(parse).collect::<Result<_>>()?)
}

/// The pass of `--specialize`, for pairs that are already apart.
pub fn specialization(pairs: Vec<(SpecKey, SpecValue)>) -> Result<Pass> {
    Ok(Pass::new("specialize", Role::Specialization, bind_pairs(pairs)?))
}

fn bind_pairs(pairs: Vec<(SpecKey, SpecValue)>) -> Result<Run> {
    let is_blank = |(key, value): &&_| *key == SpecKey::Text(String::new()) || *value == SpecValue::Text(String::new());
    match pairs.iter().find(is_blank) {
        Some((key, value)) => Err(malformed(&format!("{key}={value}"))),
        None => Ok(Arc::new(move |module, options| specialize(module, options, &pairs))),
    }
}

fn malformed(pair: &str) -> PassError {
    PassError(format!("needs pairs of ID=VALUE or NAME=VALUE, but was given '{pair}'"))
}

fn specialize(module: &mut Module, options: &Options, pairs: &[(SpecKey, SpecValue)]) -> Result {
    let globals = &mut module.globals;
    let constants = settable(globals);
    let ids: FxHashSet<u32> = constants.iter().map(|&(id, _)| id).collect();
    // A name that constants with different ids share has no id.
    let mut names = FxHashMap::<String, Option<u32>>::default();
    for (name, id) in constants.iter().filter_map(|&(id, value)| Some((globals.name(value)?, id))) {
        names.entry(name).and_modify(|known| *known = known.filter(|&other| other == id)).or_insert(Some(id));
    }
    let mut givens = FxHashMap::default();
    for (key, given) in pairs {
        let meanings = match key {
            &SpecKey::Id(id) => (u32::try_from(id).ok(), None),
            SpecKey::Text(text) => (parse_id(text), names.get(text)),
        };
        let id = match meanings {
            (Some(id), _) if ids.contains(&id) => id,
            (_, Some(&Some(id))) => id,
            (_, Some(None)) => {
                return Err(PassError(format!("several specialization constants are called '{key}'; give an id")));
            }
            _ if options.allows_absent_constants => {
                globals.absent_constants.push(key.to_string());
                continue;
            }
            _ => return Err(unknown(globals, &constants, key)),
        };
        // A program that sets every listed constant names a shared id more than once.
        if givens.insert(id, given).is_some_and(|other| other != given) {
            return Err(PassError(format!("specialization constant {id} was given two values")));
        }
    }
    let mut plan = Plan::new(globals);
    for (id, value) in constants {
        if let Some(given) = givens.get(&id) {
            let (op, words) = constant_for(globals, value, given)?;
            plan.fix(value, globals.intern(op, globals.type_of(value), &[], &words));
        }
    }
    plan.propagate(module, options);
    plan.apply(module)
}

fn unknown(globals: &Globals, constants: &[(u32, Value)], key: &SpecKey) -> PassError {
    let labels = constants.iter().map(|&(_, value)| label(globals, value));
    let known = if constants.is_empty() { "none".to_owned() } else { listed(labels) };
    PassError(format!("there is no specialization constant '{key}'; the module has {known}"))
}

/// The constants that the application may set, each with its id.
pub fn settable(globals: &Globals) -> Vec<(u32, Value)> {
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

/// The opcode and literal of the plain constant that is `given` in the type of `value`.
fn constant_for(globals: &Globals, value: Value, given: &SpecValue) -> Result<(Op, Vec<u32>)> {
    let number = |ty| given.literal(ty).map(|words| (Op::Constant, words));
    let parsed = match globals.value_type(value) {
        Type::Int { width, signed } => number(NumberType::Integer { width, signed }),
        Type::Float { width, encoding } => number(NumberType::Float { width, encoding }),
        Type::Array { element, length } => {
            let bits = globals.scalar(length).zip(globals.ty(element).width());
            given
                .data(bits.map(|(count, width)| count.saturating_mul(width.into())))
                .map(|words| (Op::ConstantDataKHR, words))
        }
        _ => match given.truth() {
            Some(truth) => Ok((if truth { Op::ConstantTrue } else { Op::ConstantFalse }, Vec::new())),
            None => Err("Boolean".to_owned()),
        },
    };
    let constant = || label(globals, value);
    parsed.map_err(|ty| {
        PassError(format!("'{given}' does not fit specialization constant {}, whose type is {ty}", constant()))
    })
}

/// The words of `!0x` and any number of digits, lowest first.
fn raw_words(text: &str) -> Option<Vec<u32>> {
    let digits = text.strip_prefix("!0x").filter(|digits| !digits.is_empty())?;
    let word =
        |digits: &[u8]| digits.iter().try_fold(0, |high, &digit| Some(high << 4 | char::from(digit).to_digit(16)?));
    digits.as_bytes().rchunks(8).map(word).collect()
}

/// The lowest 64 bits.
fn raw_bits(text: &str) -> Option<u64> {
    let number = || parse_number(NumberType::Integer { width: 64, signed: false }, text.strip_prefix('!')?).ok();
    Some(raw_words(text).or_else(number)?.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word)))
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
