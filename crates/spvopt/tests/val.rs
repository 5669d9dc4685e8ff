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

#[test]
fn a_message_has_the_names_the_source_line_and_the_vuid() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("barrier.spvasm");
    let source = r#"OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1 %file = OpString "blur.comp" OpName %device "device" OpName %none "none"
        %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0
        %device = OpConstant %uint 1 %none = OpConstant %uint 0
        %main = OpFunction %void None %action %entry = OpLabel
        OpLine %file 12 0 OpControlBarrier %device %device %none OpReturn OpFunctionEnd"#;
    fs::write(&path, source).unwrap();
    let expected = "error: line 16: [VUID-StandaloneSpirv-None-04636] Vulkan has no execution scope Device \
        (at blur.comp:12)\n  OpControlBarrier %device %device %none\n";
    for command in [&["val"][..], &["-O", "-o", "-"]] {
        let arguments = [command, &["--target-env=vulkan1.3", path.to_str().unwrap()]].concat();
        assert_eq!(run(&arguments), (Some(1), expected.into()));
    }
}

#[test]
fn skipping_validation_gives_output_or_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in.spvasm"), folder.path().join("out.spv"));
    let optimize = |operand: &str| {
        let function = format!(
            "%action = OpTypeFunction %float %undefined = OpUndef %pair %f = OpFunction %float None %action
            %entry = OpLabel %x = OpFNegate %float {operand} OpReturnValue %x OpFunctionEnd"
        );
        fs::write(&input, format!("{LIBRARY} {function}")).unwrap();
        run(&["--skip-validation", "-O", input.to_str().unwrap(), "-o", output.to_str().unwrap()])
    };
    let (status, message) = optimize("%pair");
    assert!(status == Some(1) && message.contains("must be values") && !output.exists(), "{message}");
    assert_eq!(optimize("%undefined"), (Some(0), String::new()));
    assert!(output.exists());
}
