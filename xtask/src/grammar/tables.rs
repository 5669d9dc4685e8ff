//! The lookup tables. They refer to each other by index, since every pointer would cost a relocation at start-up.

use super::{Grammar, list, number, spellings, text};
use anyhow::{Context, Result};
use serde_json::Value as Json;
use std::{collections::BTreeMap, fmt::Write};

/// Rows of Rust source. Equal runs of rows are stored once.
#[derive(Default)]
struct Table {
    rows: Vec<String>,
    runs: BTreeMap<Vec<String>, usize>,
}

impl Table {
    fn add(&mut self, run: Vec<String>) -> String {
        let length = run.len();
        let start = *self.runs.entry(run).or_insert_with_key(|run| {
            self.rows.extend_from_slice(run);
            self.rows.len() - length
        });
        format!("Span({start}, {length})")
    }

    fn render(&self, out: &mut String, name: &str, element: &str) -> Result<()> {
        writeln!(out, "pub(super) static {name}: [{element}; {}] = [", self.rows.len())?;
        for row in &self.rows {
            writeln!(out, "    {row},")?;
        }
        Ok(writeln!(out, "];")?)
    }
}

#[derive(Default)]
struct Tables {
    text: String,
    text_offsets: BTreeMap<String, usize>,
    operands: Table,
    capabilities: Table,
    extensions: Table,
    spellings: Table,
    instructions: Table,
    enumerants: Table,
    kinds: Table,
    sets: Table,
    kind_variants: Vec<String>,
}

pub fn render(grammar: &Grammar) -> Result<String> {
    let mut tables = Tables::default();
    let core = tables.add_grammar(&grammar.core, "")?;
    for set in &grammar.sets {
        let row = tables.add_grammar(&set.json, set.variant)?;
        tables.sets.rows.push(row);
    }

    let mut out = String::new();
    let variants = |names: Vec<&str>| names.iter().map(|name| format!("    {name},\n")).collect::<String>();
    let derive = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]";
    writeln!(out, "/// What an operand is. Kinds that belong to an extended set begin with its name.\n{derive}")?;
    let kinds = variants(tables.kind_variants.iter().map(String::as_str).collect());
    writeln!(
        out,
        "pub enum OperandKind {{\n{kinds}    /// Words that the grammar does not describe.\n    Unknown,\n}}"
    )?;
    let sets = variants(grammar.sets.iter().map(|set| set.variant).collect());
    writeln!(
        out,
        "/// An extended instruction set.\n{derive}\npub enum ExtSet {{\n{sets}    OtherNonSemantic,\n    Unknown,\n}}"
    )?;
    let classes: Vec<String> =
        list(&grammar.core["instruction_printing_class"]).iter().map(|c| class(&c["tag"])).collect();
    let classes = variants(classes.iter().map(String::as_str).collect());
    writeln!(
        out,
        "/// The chapter of the specification that lists an instruction.\n{derive}\npub enum Class {{\n{classes}}}"
    )?;

    writeln!(out, "pub(super) const CORE: Listing = {core};")?;
    let instructions = sorted(&grammar.core["instructions"], "opcode")?;
    let mut index = vec![u16::MAX; instructions.last().map_or(0, |last| last.0 as usize + 1)];
    for (row, (opcode, _)) in instructions.iter().enumerate() {
        index[*opcode as usize] = row.try_into()?;
    }
    let rows: Vec<String> = index.chunks(16).map(|chunk| format!("{chunk:?}").replace(['[', ']'], "")).collect();
    writeln!(out, "pub(super) static ROW_OF_OPCODE: [u16; {}] = [\n    {},\n];", index.len(), rows.join(",\n    "))?;
    let lines: Vec<&str> = tables.text.as_bytes().chunks(116).map(std::str::from_utf8).collect::<Result<_, _>>()?;
    writeln!(out, "pub(super) static TEXT: &str = \"\\\n{}\";", lines.join("\\\n"))?;
    tables.operands.render(&mut out, "OPERANDS", "OperandSpec")?;
    tables.capabilities.render(&mut out, "CAPABILITIES", "Capability")?;
    tables.extensions.render(&mut out, "EXTENSIONS", "Span")?;
    tables.spellings.render(&mut out, "SPELLINGS", "(Span, u32)")?;
    tables.instructions.render(&mut out, "INSTRUCTIONS", "InstructionInfo")?;
    tables.enumerants.render(&mut out, "ENUMERANTS", "EnumerantInfo")?;
    tables.kinds.render(&mut out, "KINDS", "(Span, Category, Listing)")?;
    tables.sets.render(&mut out, "SETS", "Listing")?;
    Ok(out)
}

impl Tables {
    /// Adds the core grammar or an extended one, and returns the listing of its instructions.
    fn add_grammar(&mut self, json: &Json, prefix: &str) -> Result<String> {
        let own_kinds: Vec<&str> = list(&json["operand_kinds"]).iter().map(|kind| text(&kind["kind"])).collect();
        let variant = |kind: &str| if own_kinds.contains(&kind) { format!("{prefix}{kind}") } else { kind.into() };

        let mut rows = Vec::new();
        for (opcode, entry) in sorted(&json["instructions"], "opcode")? {
            let all = list(&entry["operands"]);
            let has = |kind: &str| all.iter().any(|operand| operand["kind"] == kind);
            let (has_type, has_result) = (has("IdResultType"), has("IdResult"));
            let inputs = &all[usize::from(has_type) + usize::from(has_result)..];
            let (name, operands) = (self.add_text(text(&entry["opname"])), self.add_operands(inputs, &variant));
            let (class, (ids, tail), needs) = (class(&entry["class"]), shape(inputs), self.add_availability(entry)?);
            rows.push(format!(
                "instruction({opcode}, {name}, Class::{class}, {has_type}, {has_result}, {operands}, ({ids}, Tail::{tail}), {needs})"
            ));
        }
        let instructions = self.instructions.add(rows);

        for kind in list(&json["operand_kinds"]) {
            let mut rows = Vec::new();
            for (value, entry) in sorted(&kind["enumerants"], "value")? {
                let name = self.add_text(text(&entry["enumerant"]));
                let parameters = self.add_operands(list(&entry["parameters"]), &variant);
                rows.push(format!("enumerant({value}, {name}, {parameters}, {})", self.add_availability(entry)?));
            }
            let (name, entries) = (self.add_text(text(&kind["kind"])), self.enumerants.add(rows));
            let spellings = self.add_spellings(&kind["enumerants"], "enumerant", "value")?;
            let category = text(&kind["category"]);
            self.kinds.rows.push(format!("({name}, Category::{category}, Listing({entries}, {spellings}))"));
            self.kind_variants.push(variant(text(&kind["kind"])));
        }
        Ok(format!("Listing({instructions}, {})", self.add_spellings(&json["instructions"], "opname", "opcode")?))
    }

    fn add_text(&mut self, name: &str) -> String {
        let start = *self.text_offsets.entry(name.into()).or_insert_with(|| {
            self.text += name;
            self.text.len() - name.len()
        });
        format!("Span({start}, {})", name.len())
    }

    fn add_operands(&mut self, operands: &[Json], variant: &dyn Fn(&str) -> String) -> String {
        let row = |operand: &Json| {
            let quantity = match text(&operand["quantifier"]) {
                "?" => "optional",
                "*" => "any",
                _ => "one",
            };
            format!("{quantity}(OperandKind::{})", variant(text(&operand["kind"])))
        };
        self.operands.add(operands.iter().map(row).collect())
    }

    fn add_spellings(&mut self, entries: &Json, name_key: &str, value_key: &str) -> Result<String> {
        let mut by_name = BTreeMap::new();
        for entry in list(entries) {
            let value = number(&entry[value_key])?;
            by_name.extend(spellings(entry, name_key).map(|name| (name, value)));
        }
        let rows = by_name.into_iter().map(|(name, value)| format!("({}, {value})", self.add_text(name))).collect();
        Ok(self.spellings.add(rows))
    }

    fn add_availability(&mut self, entry: &Json) -> Result<String> {
        let capabilities = list(&entry["capabilities"]).iter().map(|name| format!("Capability::{}", text(name)));
        let capabilities = self.capabilities.add(capabilities.collect());
        let extensions = list(&entry["extensions"]).iter().map(|name| self.add_text(text(name))).collect();
        let extensions = self.extensions.add(extensions);
        let minor = |key: &str, absent: u8| -> Result<u8> {
            Ok(match text(&entry[key]) {
                "" => absent,
                "None" => u8::MAX,
                version => version.strip_prefix("1.").context("a version beyond 1.x")?.parse()?,
            })
        };
        Ok(format!("needs({capabilities}, {extensions}, {}, {})", minor("version", 0)?, minor("lastVersion", u8::MAX)?))
    }
}

fn sorted<'a>(entries: &'a Json, key: &str) -> Result<Vec<(u32, &'a Json)>> {
    let mut numbered =
        list(entries).iter().map(|entry| Ok((number(&entry[key])?, entry))).collect::<Result<Vec<_>>>()?;
    numbered.sort_by_key(|entry| entry.0);
    numbered.dedup_by_key(|entry| entry.0);
    Ok(numbered)
}

fn class(tag: &Json) -> String {
    match text(tag) {
        "" | "@exclude" => "Other".into(),
        tag => tag.split(['-', '_']).map(|word| word[..1].to_uppercase() + &word[1..]).collect(),
    }
}

/// The number of leading required ids, and what follows them.
fn shape(operands: &[Json]) -> (usize, &'static str) {
    let is_id = |operand: &Json| text(&operand["kind"]).starts_with("Id");
    let ids = operands.iter().take_while(|operand| is_id(operand) && operand["quantifier"].is_null()).count();
    let tail = match &operands[ids..] {
        [rest] if rest["quantifier"] == "*" && is_id(rest) => "Ids",
        [rest] if rest["quantifier"] == "*" && rest["kind"] == "LiteralInteger" => "Integers",
        rest if rest.iter().all(|operand| !operand["quantifier"].is_null()) => "Optional",
        _ => "Required",
    };
    (ids, tail)
}
