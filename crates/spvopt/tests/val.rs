//! `spvopt val`, and the flags that it shares with the optimizer.

use std::{fs, process::Command};

const LIBRARY: &str = "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
    %float = OpTypeFloat 32 %pair = OpTypeStruct %float %float";

/// The exit status and standard error.
fn run(arguments: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_spvopt")).args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn flags_reach_both_commands() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("library.spvasm");
    fs::write(&path, LIBRARY).unwrap();
    for command in [&["val"][..], &["-o", "-"]] {
        let with = |flags: &[&str]| run(&[command, flags, &[path.to_str().unwrap()]].concat());
        assert_eq!(with(&["--scalar-block-layout"]), (Some(0), String::new()));
        let (status, message) = with(&["--max-struct-members", "1"]);
        assert!(status == Some(1) && message.starts_with("error: line 5: the struct %2 has more than 1"), "{message}");
        assert!(with(&["--image-descriptor-layout=32"]).1.contains("takes SIZE:ALIGN"));
    }
}

#[test]
fn a_directory_names_each_invalid_module() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("inner")).unwrap();
    for (name, text) in [("good.spv", LIBRARY), ("inner/bad.spv", "OpCapability Shader"), ("notes.txt", "notes")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let (status, message) = run(&["val", folder.path().to_str().unwrap()]);
    assert_eq!((status, message.lines().count()), (Some(1), 1), "{message}");
    assert!(message.contains("bad.spv: the module has no OpMemoryModel"), "{message}");
}
