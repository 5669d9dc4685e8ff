//! Each file in `rules/` holds cases that edit the valid module `rules/base.spvasm`, and what the validator says.
//!
//! A case is one line of edits, joined by ` && `, and then a line with `=> ` and the message, which
//! `UPDATE_EXPECT=1 cargo test` rewrites. An edit is `old -> new`, or `@place text` to insert at a marked place, or an
//! option such as `--spv1.6`. The environment is otherwise Vulkan 1.2.

use spvopt_format::{TargetEnv, text};
use spvopt_ir::Module;
use spvopt_validate::{DescriptorLayout, Options, validate, validate_structure};
use std::{env, fs, path::Path};

const BASE: &str = include_str!("rules/base.spvasm");

fn verdict(case: &str) -> String {
    let mut source = BASE.replace("\r\n", "\n");
    let mut options = Options { env: TargetEnv::named("vulkan1.2").unwrap(), ..Options::default() };
    for edit in case.split(" && ") {
        if let Some(option) = edit.strip_prefix("--") {
            set(&mut options, option);
        } else {
            let insertion = edit.split_once(' ').filter(|_| edit.starts_with('@'));
            let (old, new) = match insertion {
                Some((place, text)) => (format!("; {place}\n"), format!("{text}\n; {place}\n")),
                None => edit.split_once(" ->").map(|(old, new)| (old.into(), new.trim().into())).expect(edit),
            };
            assert!(source.contains(&old), "the base has no '{old}'");
            source = source.replacen(&old, &new, 1);
        }
    }
    let assembly = text::AssembleOptions { target_env: Some(options.env), preserve_numeric_ids: true };
    let words = text::assemble(&source, &assembly).unwrap_or_else(|error| panic!("{case}: {error:?}"));
    let module = match Module::load(&words) {
        Ok(module) => module,
        Err(error) => return error.message,
    };
    let verdict = validate(&module, &options);
    assert!(verdict.is_err() || validate_structure(&module).is_ok(), "{case}: valid, but without structure");
    verdict.map_or_else(|violation| violation.message, |()| "valid".into())
}

fn set(options: &mut Options, option: &str) {
    match option {
        "allow-unknown" => options.allows_unknown = true,
        "before-hlsl-legalization" => options.before_hlsl_legalization = true,
        "relax-logical-pointer" => options.relax_logical_pointer = true,
        "relax-struct-store" => options.relax_struct_store = true,
        "scalar-block-layout" => options.scalar_block_layout = true,
        "skip-block-layout" => options.skip_block_layout = true,
        "uniform-buffer-standard-layout" => options.uniform_buffer_standard_layout = true,
        "allow-offset-texture-operand" => options.allow_offset_texture_operand = true,
        "max-struct-members=2" => options.limits.struct_members = 2,
        "max-control-flow-nesting-depth=0" => options.limits.nesting_depth = 0,
        "max-id-bound=9" => options.limits.id_bound = 9,
        "max-global-variables=1" => options.limits.global_variables = 1,
        "sampler-descriptor-layout=32:16" => {
            options.sampler_descriptor = Some(DescriptorLayout { size: 32, alignment: 16 })
        }
        name => options.env = TargetEnv::named(name).expect(name),
    }
}

#[test]
fn each_case_gets_its_message() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules");
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_none_or(|extension| extension != "txt") {
            continue;
        }
        let expected = fs::read_to_string(&path).unwrap();
        let cases = expected.lines().filter(|line| !line.is_empty() && !line.starts_with("=> "));
        let actual = cases.map(|case| format!("{case}\n=> {}\n", verdict(case))).collect::<Vec<_>>().join("\n");
        if env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&path, actual).unwrap();
        } else {
            assert_eq!(actual.lines().count(), expected.lines().count(), "{}", path.display());
            actual.lines().zip(expected.lines()).for_each(|(actual, expected)| assert_eq!(actual, expected));
        }
    }
}

fn assemble(source: &str) -> Vec<u32> {
    text::assemble(
        source,
        &text::AssembleOptions { target_env: TargetEnv::named("spv1.5"), preserve_numeric_ids: false },
    )
    .unwrap()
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
    let options = Options { env: TargetEnv::named("vulkan1.2").unwrap(), allows_unknown: true, ..Options::default() };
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
