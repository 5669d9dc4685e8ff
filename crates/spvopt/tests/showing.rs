//! What the command line shows: `--report`, `cfg` and `completions`. `.ci/browser` tests the page itself.

#![cfg(feature = "cli")]

use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use tempfile::{TempDir, tempdir};

/// A folder with `blur`, `awkward` and `kernel` in it.
fn modules() -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("blur"), include_str!("../examples/blur.spvasm")).unwrap();
    fs::write(folder.path().join("awkward"), include_str!("showing/awkward.spvasm")).unwrap();
    fs::write(folder.path().join("kernel"), include_str!("showing/kernel.spvasm")).unwrap();
    folder
}

fn run(folder: &TempDir, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spvopt"));
    command.current_dir(folder).args(arguments.split(' ')).stdin(Stdio::null()).output().unwrap()
}

fn succeed(folder: &TempDir, arguments: &str) -> String {
    let output = run(folder, arguments);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn fail(folder: &TempDir, arguments: &str) -> String {
    let output = run(folder, arguments);
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn data_of(page: &str) -> Value {
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn hunks(changes: &Value) -> usize {
    list(changes).iter().map(|change| list(&change[2]).len()).sum()
}

#[test]
fn a_report_leaves_the_output_as_it_is() {
    let folder = modules();
    for flags in ["-O blur", "-Oz blur", "-O awkward", "-O kernel"] {
        succeed(&folder, &format!("{flags} -o plain"));
        let data = data_of(&succeed(&folder, &format!("{flags} -o reported --report=-")));
        let output = fs::read(folder.path().join("plain")).unwrap();
        assert_eq!(fs::read(folder.path().join("reported")).unwrap(), output);
        assert_eq!(list(&data["steps"]).last().unwrap()["bytes"], output.len());
    }
}

#[test]
fn the_last_listing_computes_what_the_input_does() {
    let folder = modules();
    for flags in ["-O", "-Oz", "-O --compact-ids -O"] {
        let data = data_of(&succeed(&folder, &format!("{flags} blur --report=-")));
        let parts = list(&data["changes"]).iter().filter_map(|change| change[1].as_u64());
        let lines = parts.flat_map(|part| list(&data["parts"][part as usize]["lines"]));
        let text: Vec<&str> =
            lines.map(|line| data["lines"][line.as_u64().unwrap() as usize].as_str().unwrap()).collect();
        fs::write(folder.path().join("shown"), format!("; Version: 1.3\n{}", text.join("\n"))).unwrap();
        assert!(succeed(&folder, "verify blur shown --seeds 4").starts_with("same"));
    }
}

#[test]
fn renumbering_alone_shows_as_no_change() {
    let data = data_of(&succeed(&modules(), "-O --compact-ids blur --report=-"));
    assert!(hunks(&data["changes"]) > 0);
    assert_eq!(hunks(&list(&data["steps"]).last().unwrap()["changes"]), 0);
}

#[test]
fn text_from_the_module_stays_in_the_data() {
    let folder = modules();
    let [awkward, plain] = ["awkward", "blur"].map(|name| succeed(&folder, &format!("-O {name} --report=-")));
    assert_eq!(awkward.matches('<').count(), plain.matches('<').count());
    let data = data_of(&awkward);
    assert_eq!(data["parts"][1]["name"], "</script><img src=x onerror=alert(1)> \"&amp;\\");
    assert_eq!(data["sources"][0][1][1], serde_json::json!([2, "<!-- <script> /* DATA */ is split here"]));
}

#[test]
fn a_failed_run_has_a_report_and_no_output() {
    let folder = modules();
    let message = fail(&folder, "-O --merge-blocks --specialize=7=1 blur -o out --report page.html");
    let data = data_of(&fs::read_to_string(folder.path().join("page.html")).unwrap());
    assert_eq!(format!("error: {}\n", data["error"].as_str().unwrap()), message);
    assert_eq!(list(&data["steps"]).last().unwrap()["problem"], "This pass failed.");
    assert!(!folder.path().join("out").exists());
}

#[test]
fn a_report_never_takes_the_place_of_a_module() {
    let folder = modules();
    for (arguments, cause) in [
        ("-O blur --report=./blur", "a file of its own"),
        ("-O blur -o out --report=./out", "a file of its own"),
        ("-O blur -o - --report=-", "a file of its own"),
        ("-O --report blur -o out", "--report=FILE.html"),
        ("-O blur --out-dir out --report=page.html", "one module"),
        ("-O blur -o out --report=absent/page.html", "cannot write 'absent/page.html'"),
    ] {
        assert!(fail(&folder, arguments).contains(cause), "{arguments}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
        assert_eq!(fs::read_to_string(folder.path().join("blur")).unwrap(), include_str!("../examples/blur.spvasm"));
    }
}

#[test]
fn graphs_are_as_expected() {
    let folder = modules();
    for name in ["awkward", "kernel"] {
        let graph = succeed(&folder, &format!("cfg {name}"));
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/showing/{name}.dot"));
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            fs::write(&path, &graph).unwrap();
        }
        assert_eq!(graph, fs::read_to_string(path).unwrap());
    }
}

#[test]
fn a_graph_can_show_one_function_with_its_code() {
    let folder = modules();
    let graph = succeed(&folder, "cfg --code --function sample_at blur");
    assert!(graph.contains("SClamp") && !graph.contains("OpLoopMerge"), "{graph}");
    assert!(fail(&folder, "cfg --function none blur").contains("choose from main, weight(i1;, sample_at(i1;"));
}

#[test]
fn completions_have_every_flag() {
    let folder = modules();
    let others = ["report", "jobs", "max-id-bound", "no-color", "workgroups", "vulkan1.3"].map(String::from);
    let names: Vec<String> = spvopt::PassFlag::all().map(spvopt::PassFlag::flag).chain(others).collect();
    for shell in ["bash", "zsh", "fish"] {
        let script = succeed(&folder, &format!("completions {shell}"));
        for name in &names {
            assert!(script.contains(name.trim_start_matches('-')), "{shell} lacks {name}");
        }
    }
    assert!(fail(&folder, "completions csh").contains("choose bash, zsh or fish"));
}
