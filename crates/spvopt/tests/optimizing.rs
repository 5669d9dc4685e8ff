//! The optimizer's command line and library: flags, configuration files, batches and prepared modules.

#![cfg(feature = "cli")]

use spvopt::{Optimizer, PassFlag};
use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};
use tempfile::{TempDir, tempdir};

fn example(name: &str) -> Vec<u32> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/{name}.spvasm"));
    spvopt::read_module(&fs::read(path).unwrap(), Default::default()).unwrap()
}

/// A folder with the examples as `blur.spv` and `sum.spv`, and these other files.
fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempdir().unwrap();
    let examples = ["blur", "sum"].map(|name| (format!("{name}.spv"), spvopt::module_bytes(&example(name))));
    for (name, contents) in
        examples.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice())).chain(files.iter().copied())
    {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    folder
}

fn run(folder: &TempDir, arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_spvopt")).current_dir(folder).args(arguments.split(' ')).output().unwrap()
}

fn succeed(folder: &TempDir, arguments: &str) -> Vec<u8> {
    let output = run(folder, arguments);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    output.stdout
}

fn fail(folder: &TempDir, arguments: &str) -> String {
    let output = run(folder, arguments);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_command_line_gives_what_the_library_does() {
    let folder = folder_with(&[]);
    let expected = spvopt::module_bytes(&spvopt::optimize(&example("blur")).unwrap());
    for flags in ["-O", "--O", "-O --verify", "--skip-validation -O", "-O --validate-after-all --target-env vulkan1.1"]
    {
        assert_eq!(succeed(&folder, &format!("{flags} blur.spv -o -")), expected, "{flags}");
    }
}

#[test]
fn wrong_flags_are_explained() {
    let folder = folder_with(&[]);
    assert_eq!(
        fail(&folder, "--merge-block blur.spv -o -"),
        "error: unknown flag '--merge-block': did you mean '--merge-blocks'?\n"
    );
    assert_eq!(fail(&folder, "--ccp=junk blur.spv -o -"), "error: --ccp takes no argument, but was given 'junk'\n");
    assert!(fail(&folder, "--scalar-replacement=many blur.spv -o -").contains("needs a whole number"));
    assert!(fail(&folder, "-O blur.spv").contains("no output"));
}

#[test]
fn a_damaged_module_leaves_the_output_alone() {
    let whole = spvopt::module_bytes(&example("blur"));
    let folder = folder_with(&[("cut.spv", &whole[..whole.len() - 4]), ("out.spv", b"earlier")]);
    assert!(fail(&folder, "-O cut.spv -o out.spv").contains("cut short"));
    assert_eq!(fs::read(folder.path().join("out.spv")).unwrap(), b"earlier");
}

#[test]
fn a_configuration_file_runs_where_its_flag_stands() {
    let text = "\u{feff}# Into values first.\r\n--ssa-rewrite \t\r\n\r\n--set-spec-const-default-value \"0:2 1:true\" # two terms\r\n--freeze-spec-const";
    let folder = folder_with(&[("flags.txt", text.as_bytes()), ("bad.txt", b"-O\nsum.spv\n")]);
    let flags = [
        "--merge-blocks",
        "--ssa-rewrite",
        "--set-spec-const-default-value=0:2 1:true",
        "--freeze-spec-const",
        "--loop-unroll",
    ];
    let optimizer = flags.iter().try_fold(Optimizer::new(), |optimizer, flag| optimizer.pass(flag)).unwrap();
    let expected = spvopt::module_bytes(&optimizer.run(&example("sum")).unwrap());
    assert_eq!(succeed(&folder, "--merge-blocks -Oconfig=flags.txt --loop-unroll sum.spv -o -"), expected);
    assert_eq!(fail(&folder, "-Oconfig=bad.txt sum.spv -o -"), "error: bad.txt, line 2: 'sum.spv' is not a flag\n");
}

#[test]
fn reports_name_each_pass() {
    let folder = folder_with(&[]);
    let report =
        String::from_utf8(run(&folder, "--ssa-rewrite --merge-blocks --print-all --time-report blur.spv -o -").stderr)
            .unwrap();
    assert_eq!(report.matches("OpEntryPoint").count(), 3);
    assert!(
        report.contains("; IR before pass merge-blocks")
            && report.lines().any(|line| line.starts_with("ssa-rewrite") && line.ends_with("ms"))
    );
    assert!(String::from_utf8(succeed(&folder, "--help=merge-blocks")).unwrap().starts_with("--merge-blocks\n"));
}

#[test]
fn a_batch_mirrors_the_tree_and_goes_on_after_a_bad_file() {
    let (blur, sum) = (spvopt::module_bytes(&example("blur")), spvopt::module_bytes(&example("sum")));
    let folder = folder_with(&[
        ("in/a.spv", &blur),
        ("in/deep/b.spv", &blur),
        ("in/deep/\"c\".spv", &sum),
        ("in/bad.spv", &blur[..40]),
        ("in/notes.txt", b""),
    ]);
    let output = run(&folder, "-O -j2 --stats=json --out-dir out in sum.spv");
    assert_eq!(output.status.code(), Some(1));
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(errors.starts_with("error: in/bad.spv: ") && errors.ends_with("error: 1 of 5 files failed\n"), "{errors}");
    for (output, input) in
        [("a.spv", "blur.spv"), ("deep/b.spv", "blur.spv"), ("deep/\"c\".spv", "sum.spv"), ("sum.spv", "sum.spv")]
    {
        assert_eq!(
            fs::read(folder.path().join("out").join(output)).unwrap(),
            succeed(&folder, &format!("-O {input} -o -"))
        );
    }
    let stats: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&stats["total"]["files"], &stats["total"]["failed"]), (&5.into(), &1.into()));
    assert_eq!(stats["files"][2]["input"], "in/deep/\"c\".spv");
    assert_eq!(stats["files"][0]["input_bytes"], blur.len());
}

#[test]
fn a_batch_refuses_inputs_that_would_collide() {
    let folder = folder_with(&[("other/blur.spv", b"")]);
    assert!(fail(&folder, "-O --out-dir out blur.spv other").contains("would both be written to 'out/blur.spv'"));
    assert!(!folder.path().join("out").exists());
}

#[test]
fn a_batch_does_not_read_its_own_output() {
    let folder = folder_with(&[]);
    (0..2).for_each(|_| _ = succeed(&folder, "-O --out-dir out ."));
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 2);
}

#[test]
fn prepared_variants_equal_single_runs_from_any_thread() {
    let words = example("sum");
    let prepared = Optimizer::performance().prepare(&words).unwrap();
    std::thread::scope(|scope| {
        for terms in [0, 1, 5] {
            let (words, prepared) = (&words, &prepared);
            scope.spawn(move || {
                let single = Optimizer::new().pass(&format!("--specialize=0={terms}")).unwrap().pass("-O").unwrap();
                let variant = prepared.specialize([("TERMS", terms)]).unwrap();
                assert_eq!(variant, single.run(words).unwrap());
                assert!(!spvopt::disassemble(&variant, &Default::default()).unwrap().contains("OpLoopMerge"));
            });
        }
    });
    assert!(prepared.specialize([(9, 1)]).is_err());
}

#[test]
fn the_reference_page_lists_every_pass() {
    let mut page = String::from(
        "# Passes\n\nPasses run from left to right. This page is generated from the pass table by `UPDATE_EXPECT=1 cargo test`.\n",
    );
    let passes: Vec<PassFlag> = PassFlag::all().collect();
    for family in passes.chunk_by(|a, b| a.family() == b.family()) {
        page += &format!("\n## {}\n\n| Flag | What it does |\n| --- | --- |\n", family[0].family());
        for pass in family {
            let argument = pass.argument().map(|argument| format!("={argument}")).unwrap_or_default();
            let default =
                pass.default_argument().map(|default| format!(" The default is `{default}`.")).unwrap_or_default();
            let row = [format!("`{}{argument}`", pass.flag()), pass.description().replace('\n', " ") + &default];
            page += &format!("| {} |\n", row.map(|cell| cell.replace('|', "\\|")).join(" | "));
        }
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/passes.md");
    if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap().replace("\r\n", "\n"), page, "run UPDATE_EXPECT=1 cargo test");
}

#[test]
fn a_response_file_stands_for_its_words() {
    let folder = folder_with(&[
        ("words", b"-O blur.spv # the input\r\n-o\r\n\"out put\"\r\n"),
        ("self", b"-O blur.spv -o self"),
    ]);
    succeed(&folder, "@words");
    assert_eq!(fs::read(folder.path().join("out put")).unwrap(), succeed(&folder, "-O blur.spv -o -"));
    assert!(fail(&folder, "@self").contains("is the input 'self'"));
    assert!(fail(&folder, "@absent").starts_with("error: cannot read 'absent'"));
}

#[test]
fn a_depfile_names_all_that_was_read() {
    let folder = folder_with(&[("flags#$", b"-O"), ("words", b"blur.spv -o 'a b'")]);
    succeed(&folder, "-Oconfig=flags#$ @words --depfile deps");
    assert_eq!(fs::read_to_string(folder.path().join("deps")).unwrap(), "a\\ b: blur.spv words flags\\#$$\n");
    succeed(&folder, "--out-dir out sum.spv --depfile deps");
    let rule = format!("{}: sum.spv\n", Path::new("out").join("sum.spv").display());
    assert_eq!(fs::read_to_string(folder.path().join("deps")).unwrap(), rule);
    assert!(fail(&folder, "blur.spv -o - --depfile deps").contains("needs an output file"));
}

#[test]
fn an_unchanged_output_can_keep_its_time() {
    let folder = folder_with(&[]);
    succeed(&folder, "-O blur.spv -o out");
    let (out, long_ago) = (folder.path().join("out"), std::time::UNIX_EPOCH);
    fs::File::options().write(true).open(&out).unwrap().set_modified(long_ago).unwrap();
    let time_after = |flags: &str| {
        succeed(&folder, &format!("{flags} blur.spv -o out --keep-unchanged"));
        fs::metadata(&out).unwrap().modified().unwrap()
    };
    assert_eq!(time_after("-O"), long_ago);
    assert_ne!(time_after("-Oz"), long_ago);
}

#[test]
fn the_output_can_be_text() {
    let folder = folder_with(&[]);
    succeed(&folder, "-O blur.spv -o text --output-format=assembly");
    assert_eq!(
        succeed(&folder, "-O blur.spv -o - --output-format=assembly"),
        fs::read(folder.path().join("text")).unwrap()
    );
    succeed(&folder, "val text sum.spv");
    succeed(&folder, "blur.spv -o 3-tap.spv.h --output-format=c");
    let header = fs::read_to_string(folder.path().join("3-tap.spv.h")).unwrap();
    let (start, listing) = header.split_once('{').unwrap();
    assert_eq!(start, "#include <stdint.h>\n\nstatic const uint32_t shader_3_tap_spv[] = ");
    let listing = listing.strip_suffix("};\n").unwrap();
    assert_eq!(spvopt::read_module(listing.as_bytes(), Default::default()).unwrap(), example("blur"));
    succeed(&folder, "--out-dir out sum.spv --output-format=c");
    assert!(folder.path().join("out/sum.h").exists());
}

#[test]
fn a_batch_needs_each_constant_in_some_module() {
    let folder = folder_with(&[]);
    succeed(&folder, "--specialize=TERMS=2 -O --out-dir out blur.spv sum.spv");
    let alone = succeed(&folder, "--specialize=TERMS=2 -O sum.spv -o -");
    assert_eq!(fs::read(folder.path().join("out/sum.spv")).unwrap(), alone);
    assert!(folder.path().join("out/blur.spv").exists());
    let message = fail(&folder, "--specialize=TERMS=2,TURNS=1 --out-dir out blur.spv sum.spv");
    assert_eq!(message, "error: specialize: no module has the specialization constant 'TURNS'\n");
}

#[test]
fn a_wrong_start_is_told_what_to_do() {
    let raw = include_str!("passes/legalize/counter-chosen.spvasm").split(";; expected").next().unwrap();
    let folder = folder_with(&[("a.frag", b"#version 450\nvoid main() {}"), ("raw", raw.as_bytes())]);
    assert_eq!(succeed(&folder, "help"), succeed(&folder, "--help"));
    assert_eq!(succeed(&folder, "help dis"), succeed(&folder, "dis --help"));
    assert!(fail(&folder, "verfy a b").contains("did you mean 'spvopt verify'?"));
    assert!(fail(&folder, "validate a").contains("did you mean 'spvopt val'?"));
    assert!(fail(&folder, "-O a.frag -o out").contains("compile it to SPIR-V first"));
    assert!(fail(&folder, "-O raw -o out").contains("add --skip-validation --legalize-hlsl"));
}
