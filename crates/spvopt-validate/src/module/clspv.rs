//! NonSemantic.ClspvReflection, in which clspv describes its kernels to an OpenCL runtime.

use crate::context::{Context, Def};
use crate::pattern::*;
use crate::report::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::binary::decode_string;
use spvopt_format::{ExecutionModel, ExtSet, Op};
use spvopt_ir::{Inst, Section, Value};

const KERNEL: u32 = 1;
const ARGUMENT_INFO: u32 = 2;
/// The last instruction of each version, from the first on. spirv-val has no rules for those after them.
const VERSIONS: [u32; 7] = [24, 25, 33, 35, LAST_CHECKED, LAST_CHECKED, LAST_CHECKED];
const LAST_CHECKED: u32 = 40;
/// From this version on, a kernel may have more than a function and a name.
const DETAILED_KERNELS: usize = 5;

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Word,
    /// An instruction of the same import with this number.
    Earlier(u32),
    Free,
}
use Kind::*;

fn kind_of(name: &str, position: usize, count: usize) -> Kind {
    let is_argument = name.starts_with("Argument");
    let is_about_kernel = is_argument || name.starts_with("ImageArgument") || name == "PropertyRequiredWorkgroupSize";
    let has_data = name.starts_with("ConstantData")
        || matches!(name, "ProgramScopeVariablesStorageBuffer" | "ProgramScopeVariablePointerPushConstant");
    match (name, position) {
        ("Kernel", 0) => Free,
        ("Kernel", 1 | 4) | ("ArgumentInfo", 0 | 1) | ("PrintfInfo", 1) => Text,
        ("ArgumentInfo", _) => Word,
        (_, 0) if is_about_kernel => Earlier(KERNEL),
        (_, 2) if has_data => Text,
        _ if is_argument && position + 1 == count => Earlier(ARGUMENT_INFO),
        _ => Word,
    }
}

pub fn check<'a>(cx: &'a Context<'a>) -> Result {
    let globals = cx.globals;
    if globals.import_of(ExtSet::ClspvReflection).is_none() {
        return Ok(());
    }
    let imports = globals.section(Section::Imports);
    let versions: FxHashMap<Value, Option<usize>> = imports
        .filter(|import| globals.ext_set(import.value()) == Some(ExtSet::ClspvReflection))
        .map(|import| {
            (import.value(), decode_string(import.literals()).rsplit('.').next().and_then(|n| n.parse().ok()))
        })
        .collect();
    let entry_points = globals.entry_points().filter(|entry| entry.model == ExecutionModel::GLCompute);
    let kernels: FxHashSet<_> = entry_points.map(|entry| (entry.function, entry.name)).collect();
    let check_one = |inst: Inst<'a>, operand: &dyn Fn(Value) -> Def<'a>| match (inst.op(), inst.args(), inst.literals())
    {
        (Op::ExtInst, [import, operands @ ..], &[number]) if versions.contains_key(import) => {
            let operands: Vec<_> = operands.iter().map(|&value| operand(value)).collect();
            check_instruction(cx.def(inst), number, versions[import], &operands, &kernels)
        }
        _ => Ok(()),
    };
    let mut outside = globals.section(Section::Declarations).chain(globals.section(Section::Trailer));
    outside.try_for_each(|inst| check_one(inst, &|value| cx.global(value)))?;
    cx.module.bodies().try_for_each(|body| {
        body.function.all_insts().try_for_each(|inst| check_one(inst, &|value| cx.def(body.loaded(value))))
    })
}

fn check_instruction(
    at: Def<'_>,
    number: u32,
    version: Option<usize>,
    operands: &[Def<'_>],
    kernels: &FxHashSet<(Value, &[u32])>,
) -> Result {
    let Some(info) = ExtSet::ClspvReflection.instruction(number).filter(|_| number <= LAST_CHECKED) else {
        return Ok(());
    };
    let name = info.name();
    require!(at, at.ty.is(VOID), "the reflection instruction {name} must give void");
    let last = version.and_then(|version| VERSIONS.get(version.checked_sub(1)?));
    let is_detailed = number == KERNEL && operands.len() > 2;
    let exists = last.is_some_and(|&last| number <= last) && (!is_detailed || version >= Some(DETAILED_KERNELS));
    require!(at, exists, "the imported version of ClspvReflection has no such {name}");
    for (position, operand) in operands.iter().enumerate() {
        let (fits, wanted) = match kind_of(name, position, info.operands().len()) {
            Text => (operand.op() == Op::String, "an OpString"),
            Word => (operand.op() == Op::Constant && operand.ty.is(U32), "a 32-bit unsigned OpConstant"),
            Earlier(wanted) => (
                operand.op() == Op::ExtInst
                    && (operand.inst.args().first(), operand.literals()) == (at.inst.args().first(), &[wanted][..]),
                if wanted == KERNEL { "a Kernel of the same import" } else { "an ArgumentInfo of the same import" },
            ),
            Free => continue,
        };
        require!(at, fits, "the reflection instruction {name} needs {wanted} where it has {operand:#}");
    }
    if let (KERNEL, [function, name, ..]) = (number, operands) {
        let is_entry_point = kernels.contains(&(function.value(), name.literals()));
        require!(at, is_entry_point, "{function} is no compute entry point of the name {name}");
    }
    Ok(())
}
