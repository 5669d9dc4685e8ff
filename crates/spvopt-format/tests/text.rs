//! The assembler, the disassembler and hexadecimal listings.

use fastrand::Rng;
use spvopt_format::binary::{HEADER_WORDS, MAGIC, encode, words_from_bytes};
use spvopt_format::text::{self, AssembleOptions, DisassembleOptions};
use spvopt_format::{Op, TargetEnv};
use std::{env, fs, path::Path};

const SHADER: &str = include_str!("text/shader.spvasm");
const PRESERVE: AssembleOptions = AssembleOptions { target_env: None, preserve_numeric_ids: true };

fn assemble(source: impl AsRef<[u8]>) -> Vec<u32> {
    text::assemble(source, &PRESERVE).unwrap_or_else(|error| panic!("{error}\n{}", error.excerpt))
}

fn body(source: &str) -> Vec<u32> {
    assemble(source).split_off(HEADER_WORDS)
}

fn raw() -> DisassembleOptions {
    DisassembleOptions { friendly_names: false, indent: false, ..Default::default() }
}

fn assert_round_trips(words: &[u32]) {
    let listing = text::disassemble(words, &raw()).unwrap();
    assert_eq!(assemble(&listing), words, "{listing}");
}

#[test]
fn layouts_match_their_files() {
    let plain = DisassembleOptions::default();
    for (name, options) in [
        ("friendly", plain),
        ("offsets", DisassembleOptions { offsets: true, header: false, ..raw() }),
        ("structured", DisassembleOptions { nested_indent: true, reorder_blocks: true, comments: true, ..plain }),
    ] {
        let listing = text::disassemble(&assemble(SHADER), &options).unwrap();
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/text/shader.{name}.spvasm"));
        if env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&path, &listing).unwrap();
        }
        assert_eq!(listing, fs::read_to_string(path).unwrap().replace("\r\n", "\n"), "{name}");
    }
}

#[test]
fn every_layout_assembles_back() {
    let words = assemble(SHADER);
    for bits in 0..64 {
        let [header, indent, nested_indent, offsets, comments, color] = std::array::from_fn(|at| bits >> at & 1 == 1);
        let options = DisassembleOptions { header, indent, nested_indent, offsets, comments, color, ..raw() };
        assert_eq!(assemble(text::disassemble(&words, &options).unwrap()), words, "{options:?}");
    }
    let friendly = text::disassemble(&words, &Default::default()).unwrap();
    assert_eq!(text::assemble(friendly, &Default::default()).unwrap(), words);
}

#[test]
fn literals_have_these_words_and_spellings() {
    let cases: &[(&str, &str, &[u32], &str)] = &[
        ("Int 8 1", "0x80", &[0xFFFF_FF80], "-128"),
        ("Int 16 0", "65535", &[0xFFFF], "65535"),
        ("Int 32 1", "010", &[8], "8"),
        ("Int 64 1", "-0x10", &[0xFFFF_FFF0, u32::MAX], "-16"),
        ("Int 64 0", "18446744073709551615", &[u32::MAX; 2], "18446744073709551615"),
        ("Int 16 0", "!0x10000", &[0x10000], "!65536"),
        ("Int 128 0", "!1 2 3 4", &[1, 2, 3, 4], "!1 !2 !3 !4"),
        ("Float 32", "0.1", &[0x3DCC_CCCD], "0.100000001"),
        ("Float 32", "1e-5", &[0x3727_C5AC], "9.99999975e-06"),
        ("Float 32", "1e9", &[0x4E6E_6B28], "1e+09"),
        ("Float 32", "-0.0", &[0x8000_0000], "-0"),
        ("Float 32", "1e-45", &[1], "0x1p-149"),
        ("Float 32", "-inf", &[0xFF80_0000], "-0x1p+128"),
        ("Float 32", "nan", &[0x7FC0_0000], "0x1.8p+128"),
        ("Float 32", "0x1.ffffffffffffffffffp0", &[0x3FFF_FFFF], "1.99999988"),
        ("Float 64", "0x.8P1", &[0, 0x3FF0_0000], "1"),
        ("Float 16", "1.9999", &[0x3FFF], "0x1.ffcp+0"),
        ("Float 16", "0x1p-24", &[1], "0x1p-24"),
        ("Float 16 BFloat16KHR", "-2", &[0xC000], "-0x1p+1"),
        ("Float 8 Float8E4M3EXT", "448", &[0x7E], "0x1.cp+8"),
        ("Float 6 Float6E3M2EXT", "28", &[0x1F], "0x1.cp+4"),
        ("Float 6 Float6E2M3EXT", "0.125", &[0x01], "0x1p-3"),
        ("Float 4 Float4E2M1EXT", "-6", &[0xF], "-0x1.8p+2"),
        ("Float 8 Float8E5M2EXT", "inf", &[0x7C], "0x1p+16"),
    ];
    for &(ty, literal, expected, spelling) in cases {
        let words = assemble(format!("%1 = OpType{ty} %2 = OpConstant %1 {literal}"));
        assert!(words.ends_with(&[&[1, 2], expected].concat()), "{ty} {literal}: {words:x?}");
        assert!(text::disassemble(&words, &raw()).unwrap().ends_with(&format!("%1 {spelling}\n")), "{ty} {literal}");
    }
}

#[test]
fn any_bits_of_any_number_round_trip() {
    let mut random = Rng::with_seed(1);
    let floats = ["8 Float8E4M3EXT", "8 Float8E5M2EXT", "16", "16 BFloat16KHR", "32", "64"];
    let integers = ["8 1", "16 0", "24 1", "32 1", "48 1", "64 0", "64 1"];
    let types = floats.map(|ty| ("Float", ty)).into_iter().chain(integers.map(|ty| ("Int", ty)));
    for (class, ty) in types {
        let width: u32 = ty.split(' ').next().unwrap().parse().unwrap();
        let mut words = assemble(format!("%1 = OpType{class} {ty} %2 = OpUndef %1"));
        for _ in 0..3000 {
            let bits = (random.i64(..) >> random.usize(..16)) as u64 >> (64 - width);
            let operands = [1, 2, bits as u32, (bits >> 32) as u32];
            encode(&mut words, Op::Constant, &operands[..2 + width.div_ceil(32) as usize]);
        }
        assert_round_trips(&words);
    }
}

#[test]
fn raw_words_go_anywhere() {
    assert_eq!(body("!0x20011 1 OpNop"), [0x20011, 1, 0x10000]);
    assert_eq!(body("OpMemoryModel !5 -1 1.5 \"a\" %9"), [0x6000E, 5, u32::MAX, 0x3FC0_0000, 0x61, 9]);
    assert_eq!(body("%3 = OpConstant !1 2"), [0x4002B, 1, 3, 2]);
    assert_eq!(body("OpUnknown(999, 3) 1 %4 !0x10000"), [0x303E7, 1, 4, 0x10000]);
}

#[test]
fn what_the_grammar_lacks_round_trips() {
    for source in [
        "; Bound: 9\nOpUnknown(65000, 3) 8 4294967295 OpUnknown(65001, 1)",
        "OpCapability !99999 OpDecorate %1 !99999 !2 !3",
        "%1 = OpLoad %2 %3 !0x40000002 !4",
        "%1 = OpExtInstImport \"Future.set\" %2 = OpExtInst %3 %1 5 %4 6",
        "%1 = OpExtInstImport \"GLSL.std.450\" %2 = OpExtInst %3 %1 9999 %4",
        "%1 = OpSpecConstantOp %2 !65000 %3",
        "OpEntryPoint Vertex %1 !0xFF %2",
    ] {
        assert_round_trips(&assemble(source));
    }
}

#[test]
fn names_fill_the_gaps_between_preserved_ids() {
    let source = "OpBranchConditional %a %1 %b OpBranch %3";
    assert_eq!(body(source), [0x400FA, 2, 1, 4, 0x200F9, 3]);
    assert_eq!(text::assemble(source, &Default::default()).unwrap()[HEADER_WORDS..], [0x400FA, 1, 2, 3, 0x200F9, 4]);
}

#[test]
fn the_version_comes_from_the_environment_or_the_header() {
    let version = |source, env| {
        let options = AssembleOptions { target_env: TargetEnv::named(env), ..PRESERVE };
        text::assemble(source, &options).unwrap()[1]
    };
    assert_eq!(version("OpNop ; Version: 1.2", ""), 0x10600);
    assert_eq!(version("; SPIR-V\n; Version: 1.2\nOpNop", ""), 0x10200);
    assert_eq!(version("; Version: 1.2\nOpNop", "vulkan1.1"), 0x10300);
}

#[test]
fn errors_name_their_cause_and_place() {
    let long_string = format!("OpSourceExtension \"{}\"", "a".repeat(300_000));
    for (source, line, column, cause) in [
        (" \n", 1, 1, "the input is empty"),
        ("OpNop\r\n  OpNope", 2, 3, "unknown opcode 'OpNope'"),
        ("OpName %a \"é\" 5", 1, 15, "found '5'"),
        ("OpName %a \"open\nOpNop", 1, 11, "no closing quote"),
        ("OpMemoryModel Logical\nOpNop", 1, 1, "ends before its MemoryModel operand"),
        ("OpTypeVoid", 1, 1, "has a result"),
        ("%a = OpNop", 1, 1, "has no result"),
        ("%a.b = OpLabel", 1, 1, "letters, digits and underscores"),
        ("OpSelectionMerge %a Flatten|Flat", 1, 21, "unknown SelectionControl 'Flat'"),
        ("%t = OpTypeInt 8 1\n%c = OpConstant %t 128", 2, 20, "not a valid 8-bit signed integer"),
        ("%t = OpTypeInt 8 0\n%c = OpConstant %t -1", 2, 20, "not a valid 8-bit unsigned integer"),
        ("%t = OpTypeFloat 16\n%c = OpConstant %t 1e9", 2, 20, "not a valid 16-bit float"),
        ("OpSwitch %a %b 1 %c", 1, 16, "selector"),
        ("%a = OpExtInst %b %c Sin %d", 1, 22, "OpExtInstImport"),
        ("OpUnknown(9, 3) 1", 1, 1, "the word count is 3"),
        (&long_string, 1, 1, "the limit is 65535"),
    ] {
        let error = text::assemble(source, &PRESERVE).unwrap_err();
        assert!((error.line, error.column) == (line, column) && error.message.contains(cause), "{cause}: {error}");
    }
}

#[test]
fn files_read_as_people_save_them() {
    let clean = SHADER.replace("\r\n", "\n");
    let windows = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
    assert_eq!(assemble(&windows), assemble(&clean));
    assert_eq!(assemble(windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), assemble(&clean));
    assert_eq!(assemble(b"; caf\xE9\r\tOpCapability\xC2\xA0Shader  "), assemble("OpCapability Shader"));
    // In a file with plain line ends, a carriage return in a string is meant.
    assert_eq!(body("\nOpSourceExtension \"\r\n\""), [0x20004, 0x0A0D]);
}

#[test]
fn one_instruction_is_shown_with_friendly_names() {
    let mut words = assemble("%t = OpTypeFloat 32 %c = OpConstant %t 2");
    words.push(0);
    assert_eq!(text::excerpt(&words, 2, &text::Names::new(&words)).unwrap(), "%float_2 = OpConstant %float 2");
    assert_eq!(text::excerpt(&words, 3, &text::Names::new(&words)), None);
}

#[test]
fn hexadecimal_listings_of_each_shape() {
    for listing in [
        "0x07230203, 0x10000,\r\n",
        "// tool 1.0\n#pragma once\nconst uint32_t code[] = {\n0x07230203u,/* version */0x00010000u };",
        "x03 x2 x23 x7 x0 x0 x1 x0",
        "07230203 00010000",
        "03 02 23 07 00000100",
    ] {
        assert!(text::is_hex(listing.as_bytes()), "{listing}");
        assert_eq!(words_from_bytes(&text::bytes_from_hex(listing.as_bytes()).unwrap()).unwrap(), [MAGIC, 0x10000]);
    }
    assert!(!text::is_hex(b"OpSourceExtension \"{ 0x07230203 }\""));
    let error = text::bytes_from_hex(b"0x03, 0x02,\n 0x123").unwrap_err();
    assert_eq!((error.line, error.column), (2, 2));
}

#[test]
fn mutated_text_is_assembled_or_refused_at_a_place() {
    const PIECES: &[&str] =
        &["\"", "\\", "%", "=", "!", ";", "|", " ", "-", "0x", "p", "é", "\r", "\x1b[", "OpUnknown("];
    let mut random = Rng::with_seed(2);
    for _ in 0..2000 {
        let mut source = SHADER.as_bytes().to_vec();
        for _ in 0..=random.usize(..3) {
            let at = random.usize(..source.len());
            let end = source.len().min(at + random.usize(..6));
            source.splice(at..end, PIECES[random.usize(..PIECES.len())].bytes());
        }
        source.truncate(random.usize(..source.len() * 4));
        match text::assemble(&source, &PRESERVE) {
            Ok(words) => assert_eq!(words[0], MAGIC),
            Err(error) => assert!(error.line > 0 && error.excerpt.ends_with('^')),
        }
        assert!(text::bytes_from_hex(&source).is_err() || source.is_empty());
    }
}

#[test]
fn mutated_modules_are_refused_or_give_text_that_assembles_back() {
    let original = assemble(SHADER);
    let everything =
        DisassembleOptions { nested_indent: true, reorder_blocks: true, comments: true, ..Default::default() };
    let mut random = Rng::with_seed(3);
    for _ in 0..2000 {
        let mut words = original.clone();
        let at = HEADER_WORDS + random.usize(..words.len() - HEADER_WORDS);
        words[at] ^= 1 << random.usize(..32);
        if let Ok(listing) = text::disassemble(&words, &raw()) {
            // The words may differ in the bound, and in the padding of strings.
            let headless = DisassembleOptions { header: false, ..raw() };
            assert!(listing.ends_with(&text::disassemble(&assemble(&listing), &headless).unwrap()), "{listing}");
        }
        if let Ok(listing) = text::disassemble(&words, &everything) {
            assert_eq!(
                listing.matches("OpLabel").count(),
                text::disassemble(&words, &raw()).unwrap().matches("OpLabel").count()
            );
        }
    }
}

#[test]
fn a_debug_break_is_written_by_number() {
    let words =
        assemble("%1 = OpExtInstImport \"NonSemantic.DebugBreak\" %2 = OpTypeVoid %3 = OpExtInst %2 %1 DebugBreak");
    assert!(text::disassemble(&words, &raw()).unwrap().ends_with("OpExtInst %2 %1 1\n"));
}
