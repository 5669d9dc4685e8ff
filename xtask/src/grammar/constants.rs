//! A named constant for every opcode, enumerant and extended instruction.

use super::{Grammar, list, number, spellings, text};
use anyhow::Result;
use serde_json::Value as Json;
use std::fmt::Write;

pub fn render(grammar: &Grammar) -> Result<String> {
    let mut out = String::new();
    render_type(&mut out, "opcodes", "Op", &grammar.core["instructions"], "Op")?;
    for kind in list(&grammar.core["operand_kinds"]) {
        match text(&kind["category"]) {
            "ValueEnum" => render_type(&mut out, "enumeration", text(&kind["kind"]), &kind["enumerants"], "")?,
            "BitEnum" => render_type(&mut out, "mask", text(&kind["kind"]), &kind["enumerants"], "")?,
            _ => {}
        }
    }
    for set in &grammar.sets {
        if let Some(name) = set.constants {
            let prefix = if name == "DebugOp" { "Debug" } else { "" };
            render_type(&mut out, "extended", name, &set.json["instructions"], prefix)?;
        }
    }
    Ok(out)
}

fn render_type(out: &mut String, style: &str, name: &str, entries: &Json, prefix: &str) -> Result<()> {
    writeln!(out, "{style}! {{ {name}:")?;
    for entry in list(entries) {
        let (name_key, value_key) =
            if entry["opname"].is_null() { ("enumerant", "value") } else { ("opname", "opcode") };
        for spelling in spellings(entry, name_key) {
            let spelling = spelling.strip_prefix(prefix).unwrap_or(spelling);
            let lead = if spelling.starts_with(|first: char| first.is_ascii_digit()) { name } else { "" };
            writeln!(out, "    {lead}{spelling} = {},", number(&entry[value_key])?)?;
        }
    }
    Ok(writeln!(out, "}}")?)
}
