//! The table of rules, `rules.txt`, whose own header describes it.

use crate::expression::Expression;
use crate::types::Type;
use anyhow::{Context, Result};

pub const ARROW: &str = "  =>  ";

pub enum Line<'a> {
    Rule(Rule<'a>),
    /// What the rule above gives for one type.
    Exception,
    Other(&'a str),
}

pub struct Rule<'a> {
    pub text: &'a str,
    pub is_strict: bool,
    /// Each type of the `for` line, and the expression as it reads there.
    pub instances: Vec<(Type, Expression)>,
}

pub fn parse(text: &str) -> Result<Vec<Line<'_>>> {
    let (mut types, mut is_strict, mut lines) = (Vec::new(), true, Vec::new());
    for line in text.lines() {
        if let Some((mode, names)) = line.strip_prefix("for ").and_then(|rest| rest.split_once(": ")) {
            let named: Option<_> = names.split(' ').map(|name| Type::parse(name, Type::WORD)).collect();
            (types, is_strict) =
                (named.with_context(|| format!("a type is misspelled in '{line}'"))?, mode == "strict");
        } else if line.starts_with(' ') {
            lines.push(Line::Exception);
            continue;
        } else if !line.is_empty() && !line.starts_with(';') {
            let text = line.split_once(ARROW).map_or(line, |(source, _)| source);
            let instances = types.iter().map(|&ty| Ok((ty, Expression::parse(text, ty)?))).collect::<Result<_>>()?;
            lines.push(Line::Rule(Rule { text, is_strict, instances }));
            continue;
        }
        lines.push(Line::Other(line));
    }
    Ok(lines)
}
