//! From an expression to a shader that computes it, and from that shader's disassembly back to an expression.

use crate::expression::{BUILT_INS, Expression, Node, Operation, PROMISES};
use crate::shader::Shader;
use crate::types::Type;
use anyhow::{Context, Result, bail};
use std::collections::HashMap;

/// The name of the value that is loaded from where the expression's result was stored.
pub const RESULT: &str = "result";

/// A shader that writes the expression's value to a buffer. What the expression repeats is computed once.
pub fn shader_of(expression: &Expression) -> Shader {
    let mut lowering = Lowering::default();
    // These come first, since both arms of a branch may use them.
    for leaf in expression.all().into_iter().filter(|part| matches!(part.node, Node::Input(_) | Node::BuiltIn(_))) {
        lowering.value(leaf);
    }
    let value = lowering.value(expression);
    let mut shader = lowering.shader;
    let result = shader.through_variable(expression.ty, &value);
    shader.name(&result, RESULT);
    shader.write(expression.ty, &result);
    shader
}

#[derive(Default)]
struct Lowering<'a> {
    shader: Shader,
    available: Vec<(&'a Expression, String)>,
    /// Equal constants have one id, as they do in the pipelines.
    globals: HashMap<&'a Expression, String>,
}

impl<'a> Lowering<'a> {
    fn value(&mut self, expression: &'a Expression) -> String {
        let local = self.available.iter().find(|entry| entry.0 == expression).map(|entry| &entry.1);
        if let Some(id) = local.or(self.globals.get(expression)) {
            return id.clone();
        }
        let (ty, shader) = (expression.ty, &mut self.shader);
        let id = match &expression.node {
            Node::Undef => shader.define(ty, true, "Undef", ""),
            Node::Constant(bits) => shader.constant(ty, bits),
            &Node::Input(letter) => {
                let mut input = shader.read(ty, u64::from(letter) % 4);
                // A variable of the shader's own may hold poison.
                if letter.is_uppercase() {
                    input = shader.through_variable(ty, &input);
                }
                shader.name(&input, &letter.to_string());
                input
            }
            Node::BuiltIn(name) => {
                let input = shader.built_in(ty, name);
                shader.name(&input, name);
                input
            }
            Node::Operation(operation) => self.operation(ty, operation),
        };
        match expression.node {
            Node::Undef | Node::Constant(_) => _ = self.globals.insert(expression, id.clone()),
            _ => self.available.push((expression, id.clone())),
        }
        id
    }

    fn operation(&mut self, ty: Type, operation: &'a Operation) -> String {
        if let ("If", [condition, if_true, if_false]) = (&*operation.op, &*operation.operands) {
            return self.branch(ty, condition, [if_true, if_false]);
        }
        let mut operands: Vec<String> = operation.operands.iter().map(|operand| self.value(operand)).collect();
        operands.extend(operation.literals.iter().map(u32::to_string));
        let id = self.shader.compute(ty, &operation.op, &operands.join(" "));
        operation.promise.inspect(|promise| self.shader.decorate(&id, promise));
        id
    }

    fn branch(&mut self, ty: Type, condition: &'a Expression, arms: [&'a Expression; 2]) -> String {
        let condition = self.value(condition);
        let [first, second, merge] = [(); 3].map(|()| self.shader.fresh_id());
        self.shader
            .statement(&format!("OpSelectionMerge {merge} None\nOpBranchConditional {condition} {first} {second}"));
        let inputs = [(first, arms[0], "yes"), (second, arms[1], "no")].map(|(start, arm, name)| {
            let outside = self.available.len();
            self.shader.statement(&format!("{start} = OpLabel"));
            let (value, end) = (self.value(arm), self.shader.fresh_id());
            self.available.truncate(outside);
            self.shader.statement(&format!("OpBranch {end}\n{end} = OpLabel\nOpBranch {merge}"));
            self.shader.name(&end, name);
            format!("{value} {end}")
        });
        self.shader.statement(&format!("{merge} = OpLabel"));
        self.shader.compute(ty, "Phi", &inputs.join(" "))
    }
}

/// What a shader from [`shader_of`] computes, after folding.
pub fn expression_in(disassembly: &str) -> Result<Expression> {
    let (mut listing, mut block, mut merge) = (Listing::default(), "", "");
    for line in disassembly.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [label, "=", "OpLabel"] => block = label,
            [id, "=", op, ty, ref operands @ ..] => {
                listing.definitions.insert(id, Definition { op: &op[2..], ty, operands: operands.to_vec(), block });
            }
            ["OpStore", pointer, value] => _ = listing.stored.insert(pointer, value),
            ["OpDecorate", id, decoration] => _ = listing.decorations.insert(id, decoration),
            ["OpSelectionMerge", label, ..] => merge = label,
            ["OpBranchConditional", condition, ..] => _ = listing.conditions.insert(merge, condition),
            _ => {}
        }
    }
    let home = listing.definitions.get(&*format!("%{RESULT}")).and_then(|load| load.operands.first());
    listing.expression(home.and_then(|home| listing.stored.get(home)).context("the result is not stored")?)
}

struct Definition<'a> {
    op: &'a str,
    ty: &'a str,
    operands: Vec<&'a str>,
    block: &'a str,
}

#[derive(Default)]
struct Listing<'a> {
    definitions: HashMap<&'a str, Definition<'a>>,
    stored: HashMap<&'a str, &'a str>,
    decorations: HashMap<&'a str, &'a str>,
    /// What decides how each merge block is reached.
    conditions: HashMap<&'a str, &'a str>,
}

impl Listing<'_> {
    fn expression(&self, id: &str) -> Result<Expression> {
        let definition = self.definitions.get(id).with_context(|| format!("{id} is not defined"))?;
        let ty = Type::parse(&definition.ty[1..], Type::WORD).with_context(|| format!("{id} has an unknown type"))?;
        // The disassembler numbers the names that repeat.
        let name = id[1..].split_once('_').map_or(&id[1..], |(name, _)| name);
        let node = match (definition.op, &*definition.operands, name.as_bytes()) {
            (.., &[letter]) if letter.is_ascii_alphabetic() => Node::Input(letter.into()),
            ("Load", ..) => Node::BuiltIn(BUILT_INS.iter().find(|entry| entry.0 == name).context("an unknown load")?.0),
            ("Undef", ..) => Node::Undef,
            ("Constant", [literal], _) => Node::Constant(vec![ty.bits_of(literal).context("an unreadable constant")?]),
            ("ConstantTrue" | "ConstantFalse" | "ConstantNull", ..) => {
                Node::Constant(vec![(definition.op == "ConstantTrue").into(); ty.count()])
            }
            ("ConstantComposite", parts, _) => {
                let bits = |part: &&str| match self.expression(part)?.node {
                    Node::Constant(bits) => Ok(bits),
                    _ => bail!("{part} is no constant"),
                };
                Node::Constant(parts.iter().map(bits).collect::<Result<Vec<_>>>()?.concat())
            }
            ("Phi", &[first, from, second, _], _) => {
                let [if_true, if_false] = if from.starts_with("%yes") { [first, second] } else { [second, first] };
                let condition = self.conditions.get(definition.block).context("a phi without a branch")?;
                self.operation(id, "If", &[condition, if_true, if_false])?
            }
            ("ExtInst", [_set, function, operands @ ..], _) => {
                self.operation(id, &format!("glsl.{function}"), operands)?
            }
            (op, operands, _) => self.operation(id, op, operands)?,
        };
        Ok(Expression { ty, node })
    }

    fn operation(&self, id: &str, op: &str, words: &[&str]) -> Result<Node> {
        let (ids, literals) = words.split_at(words.iter().take_while(|word| word.starts_with('%')).count());
        Ok(Node::Operation(Operation {
            op: op.to_owned(),
            promise: PROMISES.into_iter().find(|promise| self.decorations.get(id) == Some(promise)),
            operands: ids.iter().map(|operand| self.expression(operand)).collect::<Result<_>>()?,
            literals: literals.iter().map(|literal| literal.parse()).collect::<Result<_, _>>()?,
        }))
    }
}
