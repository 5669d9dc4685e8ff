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
