//! Runs `rules.txt`, which shows each fold rule at work on a line. `UPDATE_EXPECT=1 cargo test` rewrites the results.

use crate::shader::{Kind, Shader, Type};
use spvopt::{FloatMode, Optimizer, Verdict, VerifyOptions};
use std::collections::{BTreeMap, HashMap};
use std::{env, fs};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/folding/rules.txt");
const ARROW: &str = "  =>  ";

#[test]
fn each_rule_gives_its_expected_expression_and_keeps_results() {
    let text = fs::read_to_string(PATH).unwrap();
    let (mut types, mut mode, mut actual) = (Vec::new(), FloatMode::Strict, Vec::new());
    for line in text.lines() {
        if let Some((float_mode, names)) = line.strip_prefix("for ").and_then(|rest| rest.split_once(": ")) {
            (mode, types) = (float_mode.parse().unwrap(), names.split(' ').map(|name| ty(name, Type::WORD)).collect());
        } else if !line.is_empty() && !line.starts_with(';') {
            let source = line.split(ARROW).next().unwrap();
            let results: Vec<String> = types.iter().map(|&ty| fold(source, ty, mode)).collect();
            actual.push(format!("{source}{ARROW}{}", results[0]));
            continue;
        }
        actual.push(line.to_owned());
    }
    if env::var_os("UPDATE_EXPECT").is_some() {
        return fs::write(PATH, actual.join("\n") + "\n").unwrap();
    }
    text.lines().zip(actual).for_each(|(expected, actual)| assert_eq!(expected, actual));
}

/// Folds an expression, checks that it computes the same, and returns what is left of it.
fn fold(source: &str, ty: Type, mode: FloatMode) -> String {
    let mut parser = Parser { rest: source, ..Parser::default() };
    let (result, result_type) = parser.expression(ty);
    assert!(parser.rest.is_empty(), "{source}: cannot read '{}'", parser.rest);
    let result = parser.shader.through_variable(result_type, &result);
    parser.shader.name(&result, "result");
    parser.shader.write(result_type, &result);

    let place = format!("{source} for {}", ty.name());
    let optimizer = Optimizer::new().pass("--simplify-instructions").unwrap().float_mode(mode);
    let before = spvopt::assemble(parser.shader.text(), &Default::default()).unwrap_or_else(|e| panic!("{place}: {e}"));
    let after = optimizer.run(&before).unwrap_or_else(|error| panic!("{place}: {error}"));
    let verdict = spvopt::verify(&before, &after, &VerifyOptions::new().seeds(32).float_mode(mode));
    assert!(matches!(verdict, Verdict::Same(_)), "{place}: {verdict}");

    let listing = spvopt::disassemble(&after, &Default::default()).unwrap();
    let lines = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let listing = Listing(lines.filter_map(Listing::entry).collect());
    let (_, home) = listing.0["%result"].split_at(2);
    listing.show(listing.0[home[0]][0], &mut { ty })
}

/// Reads a type such as `u16`, `f32x3` or `b`. One that leaves out its lanes keeps those of the type around it.
fn ty(name: &str, around: Type) -> Type {
    let (scalar, lanes) = name.split_once('x').map_or((name, around.lanes), |(a, b)| (a, b.parse().unwrap()));
    let kind = [Kind::Bool, Kind::Unsigned, Kind::Signed, Kind::Float]["buif".find(&scalar[..1]).unwrap()];
    Type { lanes, kind, width: scalar[1..].parse().unwrap_or(1) }
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    shader: Shader,
    inputs: HashMap<&'a str, String>,
    constants: BTreeMap<(&'a str, Type), String>,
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

    fn expression(&mut self, around: Type) -> (String, Type) {
        let word = self.word();
        let own = if self.take(":") { ty(self.word(), around) } else { around };
        let id = if self.take("(") {
            let (mut operands, mut latest) = (Vec::new(), own);
            while operands.is_empty() || self.take(", ") {
                let operand;
                (operand, latest) = self.expression(latest);
                operands.push(operand);
            }
            assert!(self.take(")"), "expected ')' before '{}'", self.rest);
            self.shader.compute(own, word, &operands.join(" "))
        } else if let Some(literal) = word.strip_prefix('#') {
            literal.to_owned()
        } else if word == "undef" {
            self.shader.define(own, true, "Undef", "")
        } else if let &[letter @ b'a'..=b'z'] = word.as_bytes() {
            let Self { shader, inputs, .. } = self;
            let input = inputs.entry(word).or_insert_with(|| {
                let input = shader.read(own, u64::from(letter % 4));
                shader.name(&input, word);
                input
            });
            input.clone()
        } else {
            let constant = || self.shader.constant(own, &word.split(' ').collect::<Vec<_>>());
            self.constants.entry((word, own)).or_insert_with(constant).clone()
        };
        (id, own)
    }
}

/// The words that define each id, and for a variable the value that is stored in it.
struct Listing<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Listing<'a> {
    fn entry(line: Vec<&'a str>) -> Option<(&'a str, Vec<&'a str>)> {
        match line[..] {
            [id, "=", ref definition @ ..] => Some((id, definition.to_vec())),
            ["OpStore", pointer, value] => Some((pointer, vec![value])),
            _ => None,
        }
    }

    /// An expression as the parser reads it. `latest` is the type that needs no mention.
    fn show(&self, id: &str, latest: &mut Type) -> String {
        let Some([op, type_id, operands @ ..]) = self.0.get(id).map(Vec::as_slice) else { return format!("#{id}") };
        let own = ty(&type_id[1..], *latest);
        let name = own.name().replace("b1", "b");
        let stated = match std::mem::replace(latest, own) {
            around if around == own => String::new(),
            around if around.lanes == own.lanes => format!(":{}", name.split('x').next().unwrap()),
            _ => format!(":{name}"),
        };
        let call = |name: &str, operands: &[&str]| {
            let mut latest = own;
            let operands: Vec<String> = operands.iter().map(|operand| self.show(operand, &mut latest)).collect();
            format!("{name}{stated}({})", operands.join(", "))
        };
        match (&op[2..], operands) {
            ("Load", _) => format!("{}{stated}", &id[1..]),
            ("Undef", _) => format!("undef{stated}"),
            ("Constant", [literal]) => format!("{literal}{stated}"),
            ("ConstantTrue" | "ConstantFalse" | "ConstantNull", _) => op["OpConstant".len()..].to_lowercase() + &stated,
            ("ConstantComposite", parts) => {
                let mut parts: Vec<String> = parts.iter().map(|part| self.show(part, &mut own.with_lanes(1))).collect();
                if parts.iter().all(|part| *part == parts[0]) {
                    parts.truncate(1);
                }
                parts.join(" ") + &stated
            }
            ("ExtInst", [_set, function, operands @ ..]) => call(&format!("glsl.{function}"), operands),
            (op, operands) => call(op, operands),
        }
    }
}
