//! Types in words, for messages.

use crate::program::{Id, Program, Word, text};
use spvopt_format::{Op, StorageClass};

/// How deep into a type, and how far along a list of its parts, a message goes.
const LEVELS: u32 = 4;
const PARTS: usize = 8;

pub fn ty(program: &Program<'_>, id: Id) -> String {
    within(program, id, LEVELS)
}

fn within(program: &Program<'_>, id: Id, levels: u32) -> String {
    use Word::{Id as Part, Literal};
    let inner = |part: Id| if levels == 0 { "...".into() } else { within(program, part, levels - 1) };
    let list = |parts: &[Word]| {
        let shown = parts.iter().filter_map(|part| part.id()).take(PARTS).map(inner);
        shown.chain((parts.len() > PARTS).then(|| "...".into())).collect::<Vec<_>>().join(", ")
    };
    match (program[id].op, &*program[id].operands) {
        (Op::TypeInt, &[Literal(width), Literal(signed)]) => {
            format!("{}int{width}", if signed == 0 { "u" } else { "" })
        }
        (Op::TypeFloat, &[Literal(width)]) => format!("float{width}"),
        (Op::TypeVector, &[Part(part), Literal(count)]) => format!("vec{count}<{}>", inner(part)),
        (Op::TypeMatrix, &[Part(part), Literal(count)]) => format!("mat{count}<{}>", inner(part)),
        (Op::TypePointer, &[Literal(storage), Part(part)]) => {
            format!("pointer<{}, {}>", StorageClass(storage), inner(part))
        }
        (Op::TypeArray, &[Part(part), Part(length)]) => format!("{}[{}]", inner(part), inner(length)),
        (Op::TypeRuntimeArray, &[Part(part)]) => format!("{}[]", inner(part)),
        (Op::TypeFunction, &[Part(result), ref parameters @ ..]) => format!("{}({})", inner(result), list(parameters)),
        (Op::TypeStruct, members) => format!("{{{}}}", list(members)),
        (Op::TypeOpaque, name) => text(name).escape_debug().to_string(),
        (Op::Constant, &[Literal(number), ..]) => number.to_string(),
        (op, _) => op.to_string().trim_start_matches("OpType").to_lowercase(),
    }
}
