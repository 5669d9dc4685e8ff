//! Friendly names for ids, the same ones that `spirv-dis` gives: from `OpName`, built-ins, types and constants.

use super::number::NumberFormat;
use crate::binary::{Definitions, Instruction, decode, string_bytes};
use crate::{AccessQualifier, BuiltIn, Decoration, FPEncoding, Op, OperandKind, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt;

/// A type's name is made of its parts' names, and would grow without limit as types nest.
const MAX_DERIVED_LENGTH: usize = 1024;

/// A distinct name for each id of a module. The default names every id by its number.
#[derive(Clone, Debug, Default)]
pub struct Names {
    names: FxHashMap<u32, String>,
    /// Each name in use, and the suffix to try when it is next asked for.
    taken: FxHashMap<String, u32>,
    /// The numbers in use as names.
    numbers: FxHashSet<u32>,
}

/// The name of an id, without its `%`.
#[derive(Clone, Copy, Debug)]
pub enum Name<'a> {
    Friendly(&'a str),
    Number(u32),
}

impl Name<'_> {
    pub(super) fn width(self) -> usize {
        match self {
            Self::Friendly(name) => name.len(),
            Self::Number(id) => id.max(1).ilog10() as usize + 1,
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Friendly(name) => name.fmt(f),
            Self::Number(id) => id.fmt(f),
        }
    }
}

impl Names {
    /// Names the ids of a module, as far as it can be read.
    pub fn new(words: &[u32]) -> Self {
        Self::numbering(words, |_| false)
    }

    /// Like [`Names::new`], but the debug names of chosen ids end in the id, and so do not depend on their namesakes.
    pub fn numbering(words: &[u32], is_numbered: impl Fn(u32) -> bool) -> Self {
        let mut names = Self::default();
        let mut definitions = Definitions::default();
        for instruction in decode(words).into_iter().flat_map(|(_, instructions)| instructions).flatten() {
            match (instruction.op, instruction.result, instruction.operands) {
                (Op::Name, _, &[target, ref name @ ..]) if is_numbered(target) => {
                    names.give(target, string_bytes(name).chain(format!("_{target}").bytes()));
                }
                (Op::Name, _, &[target, ref name @ ..]) => names.give(target, string_bytes(name)),
                (Op::Decorate, _, &[target, decoration, value]) if Decoration(decoration) == Decoration::BuiltIn => {
                    if let Some(name) = built_in_name(BuiltIn(value)) {
                        names.give(target, name.bytes());
                    }
                }
                (_, Some(id), _) if !names.names.contains_key(&id) => {
                    match names.derive(id, &instruction, &definitions) {
                        Some(name) => names.give(id, name.bytes().take(MAX_DERIVED_LENGTH)),
                        None if names.numbers.insert(id) => {}
                        None => names.give(id, id.to_string().bytes()),
                    }
                }
                _ => {}
            }
            if instruction.op.is_type() {
                definitions.record(&instruction);
            }
        }
        names
    }

    pub fn of(&self, id: u32) -> Name<'_> {
        self.names.get(&id).map_or(Name::Number(id), |name| Name::Friendly(name))
    }

    /// Gives an id its first name, made legal and distinct.
    fn give(&mut self, id: u32, wanted: impl Iterator<Item = u8>) {
        if self.names.contains_key(&id) {
            return;
        }
        let mut base: String =
            wanted.map(|byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }).collect();
        if base.is_empty() {
            base.push('_');
        }
        let mut name = base.clone();
        let mut number_is_taken = base.parse().is_ok_and(|number| !self.numbers.insert(number));
        while std::mem::take(&mut number_is_taken) || self.taken.contains_key(&name) {
            let suffix = self.taken.entry(base.clone()).or_default();
            name = format!("{base}_{suffix}");
            *suffix += 1;
        }
        self.taken.insert(name.clone(), 0);
        self.names.insert(id, name);
    }

    /// The name that a type or constant earns by what it is.
    fn derive(&self, id: u32, instruction: &Instruction<'_>, definitions: &Definitions) -> Option<String> {
        Some(match (instruction.op, instruction.operands) {
            (Op::TypeVoid, _) => "void".into(),
            (Op::TypeBool, _) => "bool".into(),
            (Op::TypeInt, &[width, signed]) => integer_name(width, signed != 0),
            (Op::TypeFloat, &[width, ref encoding @ ..]) => {
                float_name(width, encoding.first().copied().map(FPEncoding))
            }
            (Op::TypeVector, &[component, count]) => format!("v{count}{}", self.of(component)),
            (Op::TypeMatrix, &[column, count]) => format!("mat{count}{}", self.of(column)),
            (Op::TypeArray, &[element, length]) => format!("_arr_{}_{}", self.of(element), self.of(length)),
            (Op::TypeRuntimeArray, &[element]) => format!("_runtimearr_{}", self.of(element)),
            (Op::TypeNodePayloadArrayAMDX, &[element]) => format!("_payloadarr_{}", self.of(element)),
            (Op::TypePointer, &[class, pointee]) => format!("_ptr_{}_{}", StorageClass(class), self.of(pointee)),
            (Op::TypeUntypedPointerKHR, &[class]) => format!("_ptr_{}", StorageClass(class)),
            (Op::TypeStruct, _) => format!("_struct_{id}"),
            (Op::TypeOpaque, name) => format!("Opaque_{}", string_bytes(name).map(ascii).collect::<String>()),
            (Op::TypePipe, &[access]) => format!("Pipe{}", AccessQualifier(access)),
            (Op::TypeEvent, _) => "Event".into(),
            (Op::TypeDeviceEvent, _) => "DeviceEvent".into(),
            (Op::TypeReserveId, _) => "ReserveId".into(),
            (Op::TypeQueue, _) => "Queue".into(),
            (Op::TypePipeStorage, _) => "PipeStorage".into(),
            (Op::TypeNamedBarrier, _) => "NamedBarrier".into(),
            (Op::ConstantTrue, _) => "true".into(),
            (Op::ConstantFalse, _) => "false".into(),
            (Op::Constant, words) => {
                let ty = instruction.result_type?;
                let mut value = String::new();
                NumberFormat::of(definitions.number_type(ty)?)?.write(&mut value, words).then_some(())?;
                format!("{}_{}", self.of(ty), value.replace('-', "n"))
            }
            _ => return None,
        })
    }
}

fn ascii(byte: u8) -> char {
    if byte.is_ascii() { byte.into() } else { '_' }
}

fn integer_name(width: u32, signed: bool) -> String {
    let root = match width {
        8 => "char",
        16 => "short",
        32 => "int",
        64 => "long",
        _ => return format!("{}{width}", if signed { "i" } else { "u" }),
    };
    format!("{}{root}", if signed { "" } else { "u" })
}

fn float_name(width: u32, encoding: Option<FPEncoding>) -> String {
    match (width, encoding) {
        (_, Some(FPEncoding::BFloat16KHR)) => "bfloat16".into(),
        (_, Some(FPEncoding::Float8E4M3EXT)) => "fp8e4m3".into(),
        (_, Some(FPEncoding::Float8E5M2EXT)) => "fp8e5m2".into(),
        (_, Some(FPEncoding::Float8UnsignedE8M0EXT)) => "fp8e8m0".into(),
        (_, Some(FPEncoding::Float6E3M2EXT)) => "fp6e3m2".into(),
        (_, Some(FPEncoding::Float6E2M3EXT)) => "fp6e2m3".into(),
        (_, Some(FPEncoding::Float4E2M1EXT)) => "fp4e2m1".into(),
        (_, Some(FPEncoding::MXInt8EXT)) => "mxint8".into(),
        (16, _) => "half".into(),
        (32, _) => "float".into(),
        (64, _) => "double".into(),
        _ => format!("fp{width}"),
    }
}

/// SPIR-V 1.0's built-ins are named as in GLSL, or plainly if they are OpenCL's. Few later ones have names.
fn built_in_name(built_in: BuiltIn) -> Option<String> {
    let within =
        |first, last| (first..=last).contains(&built_in) && OperandKind::BuiltIn.enumerant(built_in.0).is_some();
    if within(BuiltIn::WorkDim, BuiltIn::SubgroupLocalInvocationId) {
        Some(built_in.to_string())
    } else if within(BuiltIn::Position, BuiltIn::InstanceIndex) || built_in == BuiltIn::BaseInstance {
        Some(format!("gl_{built_in}").replace("Id", "ID").replace("Workgroup", "WorkGroup"))
    } else {
        within(BuiltIn::SubgroupEqMask, BuiltIn::SubgroupLtMask).then(|| format!("{built_in}KHR"))
    }
}
