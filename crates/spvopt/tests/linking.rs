//! The linker's file tests, and its promises that no one file shows.
//!
//! A file under `linking/` is a comment, which may have a line `; flags:`, and then parts that each begin with `;; NAME`.
//! Those named `*.spv` are the inputs, in assembly. The result must compute the same as the part `equivalent`, if there
//! is one, before and after `-O`. The last part, `expected`, is the result or the error; `UPDATE_EXPECT=1` rewrites it.

use spvopt::*;
use std::{env, fs, path::Path};

const EXPECTED: &str = ";; expected\n";

fn module(text: &str) -> Vec<u32> {
    read_module(text.as_bytes(), TargetEnv::VULKAN_1_2).unwrap_or_else(|error| panic!("{error:#}"))
}

fn with_flag(options: LinkOptions, flag: &str) -> LinkOptions {
    match flag {
        "--create-library" => options.create_library(true),
        "--allow-partial-linkage" => options.allow_partial_linkage(true),
        "--allow-pointer-mismatch" => options.allow_pointer_mismatch(true),
        "--use-highest-version" => options.use_highest_version(true),
        _ => panic!("unknown flag {flag}"),
    }
}

fn outcome(case: &str) -> String {
    let parts = case.split("\n;; ").skip(1).map(|part| part.split_once('\n').unwrap());
    let (inputs, others): (Vec<_>, Vec<_>) = parts.partition(|(name, _)| name.ends_with(".spv"));
    let flags = case.lines().filter_map(|line| line.strip_prefix("; flags:")).flat_map(str::split_whitespace);
    let options = flags.fold(LinkOptions::new(), with_flag).names(inputs.iter().map(|input| input.0));
    let modules: Vec<_> = inputs.iter().map(|input| module(input.1)).collect();
    modules.iter().for_each(|input| validate(input, &ValidateOptions::new()).unwrap());
    let linked = match link(&modules, &options) {
        Ok(linked) => linked,
        Err(error) => return format!("error: {error}\n"),
    };
    validate(&linked, &ValidateOptions::new()).unwrap();
    let optimized = optimize(&linked).unwrap();
    for (_, equivalent) in others {
        for result in [&linked, &optimized] {
            let verdict = verify(&module(equivalent), result, &VerifyOptions::new().seeds(4));
            assert!(matches!(verdict, Verdict::Same(_)), "{verdict:?}");
        }
    }
    let text = disassemble(&linked, &DisassembleOptions::new()).unwrap();
    text.lines().filter(|line| !line.starts_with(';')).map(|line| format!("{}\n", line.trim())).collect()
}

fn cases() -> impl Iterator<Item = (std::path::PathBuf, String)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/linking")).unwrap();
    entries.map(|entry| entry.unwrap().path()).map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

#[test]
fn each_file_links_as_it_expects() {
    for (path, text) in cases() {
        let text = text.replace("\r\n", "\n");
        let (case, expected) = text.split_once(EXPECTED).unwrap_or((&text, ""));
        println!("{}", path.display());
        let actual = outcome(case);
        if env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&path, [case, EXPECTED, &actual].concat()).unwrap();
        } else {
            assert_eq!(actual, expected, "{}", path.display());
        }
    }
}

#[test]
fn no_change_to_one_word_is_an_internal_failure() {
    let options = LinkOptions::new().allow_pointer_mismatch(true).use_highest_version(true);
    let mut refused = 0;
    for (path, text) in cases() {
        let inputs =
            text.split("\n;; ").filter_map(|part| part.split_once(".spv\n").filter(|_| !part.starts_with(';')));
        let modules: Vec<_> = inputs.filter(|input| !input.0.contains('\n')).map(|input| module(input.1)).collect();
        for (input, words) in modules.iter().enumerate() {
            for place in 0..words.len() {
                let mut damaged = modules.clone();
                damaged[input][place] = if place % 3 == 0 { words[place] ^ 1 } else { place as u32 % words[3] };
                let kind = link(&damaged, &options).err().map(|error| error.kind());
                assert_ne!(kind, Some(ErrorKind::Internal), "{}: input {input}, word {place}", path.display());
                refused += usize::from(kind.is_some());
            }
        }
    }
    assert!(refused > 1000);
}

#[test]
fn a_long_ring_of_types_needs_no_stack() {
    const LENGTH: usize = 10_000;
    let forwards = (0..LENGTH).map(|n| format!("OpTypeForwardPointer %p{n} CrossWorkgroup\n"));
    let structs = (0..LENGTH).map(|n| format!("%s{n} = OpTypeStruct %p{}\n", (n + 1) % LENGTH));
    let pointers = (0..LENGTH).map(|n| format!("%p{n} = OpTypePointer CrossWorkgroup %s{n}\n"));
    let header = "OpCapability Kernel OpCapability Addresses OpCapability Linkage OpMemoryModel Physical64 OpenCL\n";
    let ring = module(&(header.to_owned() + &forwards.chain(structs).chain(pointers).collect::<String>()));
    let (words, twice) = (ring.len(), move || link(&[&ring, &ring], &LinkOptions::new()));
    let linked = std::thread::Builder::new().stack_size(256 << 10).spawn(twice).unwrap().join().unwrap();
    assert_eq!(linked.unwrap().len(), words);
}

#[test]
fn an_unreadable_module_is_named() {
    let good = module("OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 %1 = OpTypeVoid");
    let repeated = [&good[..], &good[good.len() - 2..]].concat();
    let error = link(&[&good, &repeated], &LinkOptions::new()).unwrap_err();
    assert_eq!((error.kind(), error.message()), (ErrorKind::InvalidBinary, "module 2: line 5: %1 is defined twice"));
}
