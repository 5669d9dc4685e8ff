//! Each line of `operations.txt`, run as a shader.

use crate::shader::module;
use spvopt_interpreter::{Format, Job, Scalar, run};

fn scalar(name: &str) -> Scalar {
    match name {
        "bool" => Scalar::Bool,
        "f16" => Scalar::Float(Format::Half),
        "f32" => Scalar::Float(Format::Single),
        "f64" => Scalar::Float(Format::Double),
        _ => Scalar::Unsigned(name[1..].parse().unwrap()),
    }
}

#[derive(Default)]
struct Globals(Vec<String>);

impl Globals {
    fn declare(&mut self, text: String) -> String {
        let index = self.0.iter().position(|earlier| *earlier == text).unwrap_or_else(|| {
            self.0.push(text);
            self.0.len() - 1
        });
        format!("%g{index}")
    }

    fn ty(&mut self, name: &str) -> String {
        let text = match (name.split_once('+'), name.rsplit_once('x')) {
            (Some((first, second)), _) => format!("OpTypeStruct {} {}", self.ty(first), self.ty(second)),
            (_, Some((column, count))) if column.contains('x') => format!("OpTypeMatrix {} {count}", self.ty(column)),
            (_, Some((component, count))) => format!("OpTypeVector {} {count}", self.ty(component)),
            _ => match scalar(name) {
                Scalar::Bool => "OpTypeBool".into(),
                Scalar::Float(format) => format!("OpTypeFloat {}", format.width()),
                integer => format!("OpTypeInt {} 0", integer.width()),
            },
        };
        self.declare(text)
    }

    fn constant(&mut self, name: &str, values: &[&str]) -> String {
        let ty = self.ty(name);
        let text = match (name.rsplit_once('x'), values) {
            (Some((part, count)), _) => {
                let parts = values.chunks(values.len() / count.parse::<usize>().unwrap());
                let parts: Vec<_> = parts.map(|values| self.constant(part, values)).collect();
                format!("OpConstantComposite {ty} {}", parts.join(" "))
            }
            (_, ["undefined"]) => format!("OpUndef {ty}"),
            (_, ["true"]) => format!("OpConstantTrue {ty}"),
            (_, ["false"]) => format!("OpConstantFalse {ty}"),
            _ => {
                let bits = scalar(name).parse(values[0]).unwrap();
                let high = if scalar(name).width() == 64 { format!("!{}", bits >> 32) } else { String::new() };
                format!("OpConstant {ty} !{} {high}", bits as u32)
            }
        };
        self.declare(text)
    }
}

fn check(line: &str) {
    let (call, result) = line.split_once(" = ").unwrap();
    let ((name, operands), (result_type, expected)) = (call.split_once(' ').unwrap(), result.split_once(':').unwrap());
    let mut globals = Globals::default();
    let operands = operands.split(' ').map(|operand| {
        let (ty, values) = operand.split_once(':').unwrap();
        globals.constant(ty, &values.split(',').collect::<Vec<_>>())
    });
    let (operands, ty) = (operands.collect::<Vec<_>>().join(" "), globals.ty(result_type));
    let instruction = match name {
        _ if name.starts_with("Op") => format!("{name} {ty}"),
        _ if name.starts_with(char::is_uppercase) => format!("OpExtInst {ty} %glsl {name}"),
        _ => format!("OpExtInst {ty} %opencl {name}"),
    };
    let declarations: Vec<_> =
        globals.0.iter().enumerate().map(|(index, text)| format!("%g{index} = {text}")).collect();
    let words = module(
        r#"OpEntryPoint Vertex %main "main" %out   OpDecorate %out Location 0"#,
        &format!("{}\n%output = OpTypePointer Output {ty}   %out = OpVariable %output Output", declarations.join("\n")),
        &format!("%result = {instruction} {operands}   OpStore %out %result"),
    );
    let written = run(&words, &Job::default()).unwrap_or_else(|error| panic!("{line}: {error}")).written;
    let actual: Vec<_> =
        written.iter().filter(|written| written.place.element == 0).map(|written| written.value).collect();
    assert_eq!(actual.len(), expected.split(',').count(), "{line}");
    for (actual, expected) in actual.into_iter().zip(expected.split(',')) {
        assert_eq!(actual.bits, actual.scalar.parse(expected), "{line}: got {actual}");
    }
}

#[test]
fn operations_give_the_listed_results() {
    include_str!("operations.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).for_each(check);
}
