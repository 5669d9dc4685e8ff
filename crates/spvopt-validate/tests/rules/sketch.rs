//! Makes a whole module from a sketch: the few instructions that a case is about.
//!
//! A sketch is a list of items, joined by `; `:
//!
//! - an instruction, which goes to its section of the module, or else into the body of `%main`;
//! - a whole function, with spaces between its instructions;
//! - a word that `library.txt` defines, such as a stage;
//! - `+Capability`, which also declares the capability's extension;
//! - `-words`, which leaves out every instruction with these words that the sketch does not itself spell out;
//! - an option, such as `--spv1.6`.
//!
//! Every name that the sketch uses and does not define is taken from `library.txt`.

use spvopt_format::{Class, Op, OperandKind, Version};
use std::collections::HashSet;

const LIBRARY: &str = include_str!("library.txt");
/// The section of graphs.
const AFTER_MAIN: u8 = 15;

#[derive(Default)]
struct Draft<'a> {
    defined: HashSet<String>,
    left_out: Vec<&'a str>,
    instructions: Vec<String>,
}

/// The assembly text for the items other than options.
pub fn expand(items: &[&str], version: Version) -> String {
    let mut draft = Draft::default();
    draft.left_out.extend(items.iter().filter_map(|item| item.strip_prefix('-')));
    let results = items.iter().flat_map(|item| item.rsplit(" = ").skip(1)).filter_map(|text| text.rsplit(' ').next());
    draft.defined.extend(results.map(String::from));
    items.iter().filter(|item| !item.starts_with('-')).for_each(|item| draft.add(item, true));
    if !draft.instructions.iter().any(|instruction| instruction.starts_with("OpMemoryModel")) {
        draft.add("OpMemoryModel Logical GLSL450", true);
    }
    draft.add("function", false);
    let mut instructions = draft.instructions;
    let results = instructions.iter().filter_map(|instruction| instruction.split_once(" = ")?.0.strip_prefix('%'));
    instructions.extend(results.map(|name| format!("OpName %{name} \"{name}\"")).collect::<Vec<_>>());
    instructions.sort_by_key(|instruction| section_of(instruction));
    let end = instructions.partition_point(|instruction| section_of(instruction) < AFTER_MAIN);
    instructions.insert(end, "OpFunctionEnd".into());

    let is_listed = |storage: &str| match storage {
        "Input" | "Output" => true,
        _ => storage != "Function" && version >= Version::v1(4),
    };
    let listed = instructions.iter().filter_map(|instruction| match *instruction.split(' ').collect::<Vec<_>>() {
        [name, _, "OpVariable" | "OpUntypedVariableKHR", _, storage, ..] if is_listed(storage) => Some(name),
        _ => None,
    });
    instructions.join("\n").replace("INTERFACE", &listed.collect::<Vec<_>>().join(" "))
}

impl Draft<'_> {
    fn add(&mut self, item: &str, is_spelt_out: bool) {
        if !is_spelt_out && self.left_out.iter().any(|words| format!("{item} ").contains(&format!("{words} "))) {
            return;
        }
        if let Some(name) = item.strip_prefix('+') {
            let capability = OperandKind::Capability.enumerant_named(name).expect(name);
            let extension = capability.availability.extensions().next();
            extension.into_iter().for_each(|extension| self.add(&format!("OpExtension \"{extension}\""), false));
            self.add(&format!("OpCapability {name}"), false);
        } else if item.starts_with("Op") || item.contains(" = ") {
            item.split(' ').filter(|word| word.starts_with('%')).for_each(|name| self.define(name));
            if is_spelt_out || !self.instructions.iter().any(|known| known == item) {
                self.instructions.push(item.into());
            }
        } else {
            self.define(item);
        }
    }

    fn define(&mut self, name: &str) {
        if self.defined.insert(name.into()) {
            let entry = LIBRARY.lines().find_map(|entry| instantiate(entry, name));
            entry
                .unwrap_or_else(|| panic!("the library lacks {name}"))
                .split("; ")
                .for_each(|item| self.add(item, false));
        }
    }
}

/// The items of a library entry, if it defines the name. Each `<x>` stands for one part of the name, and the last for
/// the rest.
fn instantiate(entry: &str, name: &str) -> Option<String> {
    let (pattern, text) = entry.split_once(' ').filter(|(pattern, _)| pattern.get(..2) == name.get(..2))?;
    let (slots, mut text) = (pattern.split('_'), text.to_string());
    let parts: Vec<_> = name.splitn(slots.clone().count(), '_').collect();
    for (index, slot) in slots.enumerate() {
        match *parts.get(index)? {
            part if slot.starts_with('<') => text = text.replace(slot, part),
            part if part == slot => {}
            _ => return None,
        }
    }
    Some(if name.starts_with('%') { format!("{name} {text}").replace("%it ", &format!("{name} ")) } else { text })
}

/// A key that sorts instructions into the order of a module.
fn section_of(instruction: &str) -> u8 {
    let name = instruction.split(' ').find(|word| word.starts_with("Op")).expect(instruction);
    let op = Op::named(name).expect(name);
    let is_local = instruction.split(' ').any(|word| word == "Function");
    match op {
        Op::Capability => 0,
        Op::Extension => 1,
        Op::ExtInstImport => 2,
        Op::MemoryModel | Op::SamplerImageAddressingModeNV => 3,
        Op::EntryPoint | Op::ConditionalEntryPointINTEL => 4,
        Op::ExecutionMode | Op::ExecutionModeId => 5,
        Op::String | Op::Source | Op::SourceContinued | Op::Name | Op::MemberName => 6,
        _ if op.class() == Class::Annotation || name.starts_with("OpAlias") => 7,
        Op::Variable | Op::UntypedVariableKHR if is_local => 12,
        Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::GraphConstantARM => 8,
        _ if op.is_type() || op.is_constant() || op.class() == Class::TypeDeclaration => 8,
        // Debug information is global if its name says so.
        Op::ExtInst if instruction.starts_with("%debug") => 8,
        Op::Function if instruction.ends_with("OpFunctionEnd") => 9,
        Op::Function => 10,
        Op::Label if instruction.starts_with("%entry") => 11,
        Op::Return => 14,
        _ if name.starts_with("OpGraph") || instruction.starts_with("%graph") => AFTER_MAIN,
        _ => 13,
    }
}
