//! Control flow in the language of Graphviz: a cluster for each function, and one inside it for each construct.

use crate::flow::Flow;
use crate::listing::{self, Part};
use spvopt_format::binary::DecodeError;
use spvopt_format::text::Names;
use std::fmt::Write;

#[derive(Debug, Default)]
pub struct GraphOptions {
    /// Shows each block's instructions, not only its label.
    pub shows_code: bool,
    /// The name or id of the one function to show.
    pub function: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum GraphError {
    #[error("{}{}", .0.line().map(|line| format!("line {line}: ")).unwrap_or_default(), .0)]
    Decode(#[from] DecodeError),
    #[error("no function is named '{wanted}': choose from {known}")]
    UnknownFunction { wanted: String, known: String },
}

pub fn graphviz(words: &[u32], options: &GraphOptions) -> Result<String, GraphError> {
    let mut functions = listing::parts(&listing::instructions(words)?, &Names::new(words))?;
    functions.retain(|part| !part.flow.blocks.is_empty());
    if let Some(wanted) = &options.function {
        let known = functions.iter().map(|function| printable(&function.name)).collect::<Vec<_>>().join(", ");
        functions.retain(|function| is_named(function, wanted));
        if functions.is_empty() {
            return Err(GraphError::UnknownFunction { wanted: wanted.clone(), known });
        }
    }
    let mut out = String::from("digraph {\ngraph [fontname=monospace, labeljust=l]\nedge [fontname=monospace]\n");
    out += "node [fontname=monospace, shape=box, style=filled, fillcolor=white]\n";
    for (number, function) in functions.iter().enumerate() {
        write_blocks(&mut out, number, function, options.shows_code);
        write_edges(&mut out, number, &function.flow);
    }
    Ok(out + "}\n")
}

/// Front ends add a function's parameter types to its name, after a parenthesis.
fn is_named(function: &Part, wanted: &str) -> bool {
    function.name == wanted
        || function.name.split('(').next() == Some(wanted)
        || function.id.is_some_and(|id| wanted.trim_start_matches('%').parse() == Ok(id))
}

fn write_blocks(out: &mut String, number: usize, function: &Part, shows_code: bool) {
    let Flow { blocks, constructs } = &function.flow;
    _ = writeln!(out, "subgraph cluster_f{number} {{\nlabel=\"{}\"", escaped(&function.name));
    let mut open: Vec<usize> = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        // A cluster may be opened again, so the blocks can stay in their order.
        let mut path: Vec<usize> = std::iter::successors(block.construct, |&inner| constructs[inner].parent).collect();
        path.reverse();
        let shared = open.iter().zip(&path).take_while(|(a, b)| a == b).count();
        *out += &"}\n".repeat(open.len() - shared);
        for &construct in &path[shared..] {
            let kind = constructs[construct].kind;
            let fill = if matches!(kind, "loop" | "continue") { "#f1e9fb" } else { "#e8f1fb" };
            _ = writeln!(out, "subgraph cluster_f{number}_c{construct} {{");
            _ = writeln!(out, "label={kind}; style=\"rounded,filled\"; color=gray60; fillcolor=\"{fill}\"");
        }
        open = path;

        let lines = &function.lines[block.range.clone()];
        let label = if shows_code {
            // Graphviz limits the length of each quoted piece.
            lines.iter().map(|line| format!("\"{}\\l\"", escaped(line))).collect::<Vec<_>>().join(" + ")
        } else {
            format!("\"{}\"", escaped(lines[0].split(' ').next().unwrap_or_default()))
        };
        _ = writeln!(out, "f{number}_b{index} [label={label}]");
    }
    *out += &"}\n".repeat(open.len() + 1);
}

fn write_edges(out: &mut String, number: usize, flow: &Flow) {
    for (index, block) in flow.blocks.iter().enumerate() {
        let mut edge = |target: usize, attributes: &str| {
            _ = writeln!(out, "f{number}_b{index} -> f{number}_b{target} [{attributes}]");
        };
        for (target, when) in &block.targets {
            let back = if *target <= index { ", color=purple, constraint=false" } else { "" };
            edge(*target, &format!("label=\"{}\"{back}", escaped(when)));
        }
        block.merge.inspect(|&merge| edge(merge, "style=dashed, color=gray50"));
        block.continue_target.inspect(|&target| edge(target, "style=dotted, color=gray50"));
    }
}

fn printable(text: &str) -> String {
    listing::shortened(text).replace(char::is_control, "\u{fffd}")
}

/// Graphviz reads escapes and HTML entities in a label.
fn escaped(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
