//! Handing a module to callbacks, one instruction at a time.

use crate::boundary;
use crate::context::{Context, with_context};
use crate::diagnostic::{DiagnosticOut, Failure, Status};
use crate::grammar::{ext_inst_type, operand_type};
use spvopt_format::binary::{self, Context as _, DecodeError, Definitions, HEADER_WORDS, Instruction, NumberType};
use spvopt_format::{FPEncoding, Op, OperandKind};
use std::borrow::Cow;
use std::ffi::c_void;

/// `spv_parsed_operand_t`.
#[repr(C)]
pub struct ParsedOperand {
    offset: u16,
    word_count: u16,
    operand_type: u32,
    number: Number,
}

/// The fields that say how to read a literal number.
#[derive(Default)]
#[repr(C)]
struct Number {
    kind: NumberKind,
    width: u32,
    encoding: Encoding,
}

/// `spv_number_kind_t`.
#[derive(Default)]
#[repr(u32)]
enum NumberKind {
    #[default]
    None,
    Unsigned,
    Signed,
    Floating,
}

/// `spv_fp_encoding_t`.
#[derive(Default)]
#[repr(u32)]
enum Encoding {
    /// IEEE 754 for a float, by its width.
    #[default]
    Unstated = 0,
    BFloat16 = 4,
    Float8E4M3 = 5,
    Float8E5M2 = 6,
}

/// `spv_parsed_instruction_t`.
#[repr(C)]
pub struct ParsedInstruction {
    words: *const u32,
    word_count: u16,
    opcode: u16,
    ext_inst_type: u32,
    type_id: u32,
    result_id: u32,
    operands: *const ParsedOperand,
    operand_count: u16,
}

type HeaderCallback = extern "C" fn(*mut c_void, u32, u32, u32, u32, u32, u32) -> Status;
type InstructionCallback = extern "C" fn(*mut c_void, &ParsedInstruction) -> Status;

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Self {
        Self::new(Status::INVALID_BINARY, error.to_string()).at_instruction(error.line())
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvBinaryParse(
    context: Option<&Context>,
    data: *mut c_void,
    words: *const u32,
    count: usize,
    on_header: Option<HeaderCallback>,
    on_instruction: Option<InstructionCallback>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    with_context(context, diagnostic, |_| {
        // SAFETY: the crate's contract.
        let words = unsafe { boundary::module(words, count) }?;
        let is_big_endian = matches!(words, Cow::Owned(_)) != cfg!(target_endian = "big");
        let [magic, version, generator, bound, schema] = binary::decode(&words)?.0.to_words();
        let mut status = on_header
            .map_or(Status::SUCCESS, |call| call(data, is_big_endian.into(), magic, version, generator, bound, schema));

        let (mut instructions, mut definitions, mut operands) = (with_words(&words)?, Definitions::default(), vec![]);
        while status == Status::SUCCESS
            && let Some((instruction, own_words)) = instructions.next().transpose()?
        {
            definitions.record(&instruction);
            split_operands(&instruction, &definitions, &mut operands)?;
            let set = instruction.operands.first().filter(|_| instruction.op.is_extended());
            let parsed = ParsedInstruction {
                words: own_words.as_ptr(),
                word_count: own_words.len() as u16,
                opcode: instruction.op.0,
                ext_inst_type: set.and_then(|&id| definitions.ext_set(id)).map_or(0, ext_inst_type),
                type_id: instruction.result_type.unwrap_or(0),
                result_id: instruction.result.unwrap_or(0),
                operands: operands.as_ptr(),
                operand_count: operands.len() as u16,
            };
            status = on_instruction.map_or(Status::SUCCESS, |call| call(data, &parsed));
        }
        Ok(status)
    })
}

/// Each instruction of a module, with all its words.
pub fn with_words(
    words: &[u32],
) -> Result<impl Iterator<Item = Result<(Instruction<'_>, &[u32]), DecodeError>>, DecodeError> {
    let instructions = binary::decode(words)?.1;
    let mut rest = &words[HEADER_WORDS..];
    Ok(instructions.map(move |instruction| {
        let instruction = instruction?;
        let ids = instruction.result_type.iter().chain(&instruction.result).count();
        let own_words = rest.split_off(..1 + ids + instruction.operands.len()).unwrap_or_default();
        Ok((instruction, own_words))
    }))
}

/// Fails at the first core or extended instruction that the grammar lacks.
pub fn require_known_opcodes(words: &[u32]) -> Result<(), Failure> {
    let mut definitions = Definitions::default();
    binary::decode(words)?.1.try_for_each(|instruction| {
        let instruction = instruction?;
        if instruction.op == Op::ExtInstImport {
            definitions.record(&instruction);
        }
        require_known_opcode(&instruction, &definitions)
    })
}

fn require_known_opcode(instruction: &Instruction<'_>, definitions: &Definitions) -> Result<(), Failure> {
    let message = match *instruction.operands {
        _ if instruction.op.info().is_none() => format!("unknown opcode {}", instruction.op.0),
        [set, number, ..]
            if instruction.op.is_extended()
                && definitions
                    .ext_set(set)
                    .is_some_and(|set| !set.is_non_semantic() && set.instruction(number).is_none()) =>
        {
            format!("unknown extended instruction {number} of %{set}")
        }
        _ => return Ok(()),
    };
    Err(Failure::new(Status::INVALID_BINARY, message).at_instruction(Some(instruction.line)))
}

/// Replaces `operands` with those of the instruction, its type and result included.
fn split_operands(
    instruction: &Instruction<'_>,
    definitions: &Definitions,
    operands: &mut Vec<ParsedOperand>,
) -> Result<(), Failure> {
    require_known_opcode(instruction, definitions)?;
    operands.clear();
    let (mut offset, mut is_described) = (1, true);
    let mut add = |kind, word_count: usize| {
        is_described &= kind != OperandKind::Unknown;
        let number = number_type(kind, instruction, definitions).map(Number::from).unwrap_or_default();
        let word_count = word_count as u16;
        operands.push(ParsedOperand { offset, word_count, operand_type: operand_type(kind), number });
        offset += word_count;
    };
    instruction.result_type.inspect(|_| add(OperandKind::IdResultType, 1));
    instruction.result.inspect(|_| add(OperandKind::IdResult, 1));
    instruction.visit_operands(definitions, |operand| add(operand.kind, operand.words.len()))?;
    if is_described {
        return Ok(());
    }
    let message = format!("{} has an unknown enumerant, so the operands after it cannot be read", instruction.op);
    Err(Failure::new(Status::INVALID_BINARY, message).at_instruction(Some(instruction.line)))
}

fn number_type(kind: OperandKind, instruction: &Instruction<'_>, definitions: &Definitions) -> Option<NumberType> {
    match kind {
        OperandKind::LiteralInteger => Some(NumberType::Integer { width: 32, signed: false }),
        OperandKind::LiteralFloat => Some(NumberType::Float { width: 32, encoding: None }),
        // A constant's literal has its type, and a switch's that of its selector.
        OperandKind::LiteralContextDependentNumber => {
            definitions.number_type(instruction.result_type.or(instruction.operands.first().copied())?)
        }
        _ => None,
    }
}

impl From<NumberType> for Number {
    fn from(ty: NumberType) -> Self {
        match ty {
            NumberType::Integer { width, signed } => {
                Self { kind: if signed { NumberKind::Signed } else { NumberKind::Unsigned }, width, ..Self::default() }
            }
            NumberType::Float { width, encoding } => {
                let encoding = match encoding {
                    Some(FPEncoding::BFloat16KHR) => Encoding::BFloat16,
                    Some(FPEncoding::Float8E4M3EXT) => Encoding::Float8E4M3,
                    Some(FPEncoding::Float8E5M2EXT) => Encoding::Float8E5M2,
                    _ => Encoding::Unstated,
                };
                Self { kind: NumberKind::Floating, width, encoding }
            }
        }
    }
}
