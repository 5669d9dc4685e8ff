//! Expressions, and the way that the table of rules spells them.

use crate::types::Type;
use anyhow::{Context, Result, ensure};
use std::fmt;

pub const BUILT_INS: [(&str, Type); 4] = [
    ("LocalInvocationIndex", Type::WORD),
    ("LocalInvocationId", Type { lanes: 3, ..Type::WORD }),
    ("SubgroupLocalInvocationId", Type::WORD),
    ("SubgroupSize", Type::WORD),
];
pub const PROMISES: [&str; 2] = ["NoSignedWrap", "NoUnsignedWrap"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    pub ty: Type,
    pub node: Node,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A capital letter may be poison, and a small one may not.
    Input(char),
    BuiltIn(&'static str),
    Undef,
    /// The bits of each component.
    Constant(Vec<u64>),
    Operation(Operation),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operation {
    /// An opcode without its `Op`, a function such as `glsl.Sin`, or `If`, which is a branch and a phi.
    pub op: String,
    /// One of the [`PROMISES`] that it is decorated with.
    pub promise: Option<&'static str>,
    pub operands: Vec<Expression>,
    pub literals: Vec<u32>,
}

impl Expression {
    pub fn apply(ty: Type, op: &str, operands: Vec<Self>) -> Self {
        Self { ty, node: Node::Operation(Operation { op: op.to_owned(), operands, ..Operation::default() }) }
    }

    /// Reads an expression, whose type is `around` unless it says otherwise.
    pub fn parse(text: &str, around: Type) -> Result<Self> {
        let mut parser = Parser { rest: text };
        let expression = parser.expression(around).with_context(|| format!("in {text}"))?;
        ensure!(parser.rest.is_empty(), "in {text}: cannot read '{}'", parser.rest);
        Ok(expression)
    }

    pub fn op(&self) -> &str {
        if let Node::Operation(operation) = &self.node { &operation.op } else { "" }
    }

    pub fn operands(&self) -> &[Self] {
        if let Node::Operation(operation) = &self.node { &operation.operands } else { &[] }
    }

    /// It and everything in it.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.operands().iter().flat_map(Self::all)).collect()
    }

    /// Changes everything in it, and then it.
    pub fn edit(&mut self, change: &mut impl FnMut(&mut Self)) {
        if let Node::Operation(operation) = &mut self.node {
            operation.operands.iter_mut().for_each(|operand| operand.edit(change));
        }
        change(self);
    }

    /// Its text, where the type `around` needs no mention.
    pub fn spelled(&self, around: Type) -> String {
        let name = self.ty.name();
        let stated = match name.split_once('x') {
            _ if self.ty == around => String::new(),
            Some((scalar, _)) if self.ty.lanes == around.lanes && self.ty.parts == 0 => format!(":{scalar}"),
            _ => format!(":{name}"),
        };
        match &self.node {
            Node::Input(letter) => format!("{letter}{stated}"),
            Node::BuiltIn(name) => (*name).to_owned(),
            Node::Undef => format!("undef{stated}"),
            Node::Constant(bits) => {
                let shown = if bits.iter().all(|&other| other == bits[0]) { &bits[..1] } else { bits };
                shown.iter().map(|&bits| self.ty.literal(bits)).collect::<Vec<_>>().join(" ") + &stated
            }
            Node::Operation(Operation { op, promise, operands, literals }) => {
                let mut latest = self.ty;
                let operands =
                    operands.iter().map(|operand| operand.spelled(std::mem::replace(&mut latest, operand.ty)));
                let all: Vec<String> = operands.chain(literals.iter().map(|literal| format!("#{literal}"))).collect();
                let promise = promise.map(|name| format!(".{name}")).unwrap_or_default();
                format!("{op}{promise}{stated}({})", all.join(", "))
            }
        }
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Type::WORD))
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> &'a str {
        let (word, rest) = self.rest.split_at(self.rest.find([':', '(', ',', ')']).unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    fn expression(&mut self, around: Type) -> Result<Expression> {
        let word = self.word();
        if let Some((name, ty)) = BUILT_INS.into_iter().find(|entry| entry.0 == word) {
            return Ok(Expression { ty, node: Node::BuiltIn(name) });
        }
        let ty =
            if self.take(":") { Type::parse(self.word(), around).context("a type is misspelled")? } else { around };
        let node = match word.as_bytes() {
            _ if self.take("(") => Node::Operation(self.operation(word, ty)?),
            b"undef" => Node::Undef,
            &[letter] if letter.is_ascii_alphabetic() => Node::Input(letter.into()),
            _ => {
                let bits = word.split(' ').cycle().take(ty.count()).map(|literal| ty.bits_of(literal));
                Node::Constant(bits.collect::<Option<_>>().with_context(|| format!("'{word}' is no {}", ty.name()))?)
            }
        };
        Ok(Expression { ty, node })
    }

    fn operation(&mut self, word: &str, ty: Type) -> Result<Operation> {
        let promise = PROMISES.into_iter().find(|name| word.ends_with(name));
        let op = word[..word.len() - promise.map_or(0, |name| name.len() + 1)].to_owned();
        let mut operation = Operation { op, promise, ..Operation::default() };
        while operation.operands.is_empty() || self.take(", ") {
            if self.take("#") {
                operation.literals.push(self.word().parse()?);
            } else {
                let latest = operation.operands.last().map_or(ty, |operand| operand.ty);
                operation.operands.push(self.expression(latest)?);
            }
        }
        ensure!(self.take(")"), "expected ')' before '{}'", self.rest);
        Ok(operation)
    }
}
