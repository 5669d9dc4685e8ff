//! Cases, and what the validator says about each.
//!
//! A case is one line, and then a line with `=> ` and the message, which `UPDATE_EXPECT=1 cargo test` rewrites. Those
//! in `edits/` change the valid module `base.spvasm`, and those in `sketches/` are [sketches](sketch). The environment
//! is Vulkan 1.2 unless an option such as `--spv1.6` says otherwise. Those in `unvalidated/` are sketches that get only
//! the checks of structure.

mod case;
mod coverage;
mod quick_paths;
mod sketch;

use case::BASE;
use spvopt_format::TargetEnv;
use spvopt_ir::Module;
use spvopt_validate::{Options, validate, validate_structure};
use std::path::{Path, PathBuf};
use std::{env, fs};

fn verdict(words: &[u32], options: &Options) -> String {
    let module = match Module::load(words) {
        Ok(module) => module,
        Err(error) => return error.message,
    };
    match validate(&module, options) {
        Ok(()) => validate_structure(&module).map_or("valid, but without structure", |()| "valid").into(),
        Err(violation) => violation.message,
    }
}

/// The files under a folder of this crate.
fn files(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).into_iter();
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
}

fn cases(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with("=> "))
}

fn check_cases(folder: &str, build: fn(&str) -> (Vec<u32>, Options), verdict: fn(&[u32], &Options) -> String) {
    for path in files(folder) {
        let expected = fs::read_to_string(&path).unwrap();
        let answer = |case| {
            let (words, options) = build(case);
            format!("{case}\n=> {}\n", verdict(&words, &options))
        };
        let actual = cases(&expected).map(answer).collect::<Vec<_>>().join("\n");
        if env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&path, actual).unwrap();
        } else {
            assert_eq!(actual.lines().count(), expected.lines().count(), "{}", path.display());
            for (index, (actual, expected)) in actual.lines().zip(expected.lines()).enumerate() {
                assert_eq!(actual, expected, "{}:{}", path.display(), index + 1);
            }
        }
    }
}

#[test]
fn each_edit_gets_its_message() {
    check_cases("tests/rules/edits", case::from_edits, verdict);
}

#[test]
fn each_sketch_gets_its_message() {
    check_cases("tests/rules/sketches", case::from_sketch, verdict);
}

#[test]
fn each_unvalidated_sketch_gets_its_message() {
    check_cases("tests/rules/unvalidated", case::from_sketch, |words, _| {
        validate_structure(&Module::load(words).unwrap())
            .map_or_else(|violation| violation.message, |()| "sound".into())
    });
}

fn assemble(source: &str) -> Vec<u32> {
    case::assemble(source, TargetEnv::SPV_1_5)
}

#[test]
fn deep_modules_need_no_stack() {
    const DEPTH: usize = 20_000;
    let arrays: String = (0..DEPTH).map(|n| format!("%a{} = OpTypeArray %a{n} %u1\n", n + 1)).collect();
    let open = |n| format!("OpSelectionMerge %m{n} None OpBranchConditional %true %t{n} %m{n} %t{n} = OpLabel\n");
    let close = |n| format!("OpBranch %m{n} %m{n} = OpLabel\n");
    let nest: String = (0..DEPTH).map(open).chain((0..DEPTH).rev().map(close)).collect();
    let source = BASE
        .replace("; @global", &format!("%a0 = OpTypeStruct %float {arrays}"))
        .replace("; @code", &nest)
        .replace("%f1 %entry", "%f1 %m0");
    let module = Module::load(&assemble(&source)).unwrap();
    let run = move || (validate(&module, &Options::default()), validate_structure(&module));
    let (full, structure) = std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
    assert_eq!(full.unwrap_err().message, "control flow is nested more than 1023 deep");
    assert_eq!(structure, Ok(()));
}

#[test]
fn no_change_to_one_word_panics() {
    let words = assemble(BASE);
    let options = Options { env: TargetEnv::VULKAN_1_2, allows_unknown: true, ..Options::default() };
    let mut refused = 0;
    for place in 5..words.len() {
        for word in (place as u32 % 5..words[3]).step_by(5).chain([0, u32::MAX]) {
            let mut damaged = words.clone();
            damaged[place] = word;
            if let Ok(module) = Module::load(&damaged) {
                let (full, structure) = (validate(&module, &options), validate_structure(&module));
                assert!(full.is_err() || structure.is_ok(), "word {place} as {word}: {structure:?}");
                refused += usize::from(full.is_err());
            }
        }
    }
    assert!(refused > words.len());
}
