//! `spvopt run` and `spvopt verify`.

#![cfg(feature = "cli")]

use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// `data[id] = data[id] * factor`, where `factor` is a specialization constant.
const SCALE: &str = r#"OpCapability Shader   OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %global %data   OpExecutionMode %main LocalSize 2 1 1
    OpDecorate %global BuiltIn GlobalInvocationId   OpDecorate %factor SpecId 5
    OpDecorate %floats ArrayStride 4   OpDecorate %Buffer Block   OpMemberDecorate %Buffer 0 Offset 0
    OpDecorate %data DescriptorSet 0   OpDecorate %data Binding 1
    %void = OpTypeVoid   %action = OpTypeFunction %void   %uint = OpTypeInt 32 0   %float = OpTypeFloat 32
    %ids = OpTypeVector %uint 3   %input = OpTypePointer Input %ids   %global = OpVariable %input Input
    %floats = OpTypeRuntimeArray %float   %Buffer = OpTypeStruct %floats
    %buffer = OpTypePointer StorageBuffer %Buffer   %element = OpTypePointer StorageBuffer %float
    %data = OpVariable %buffer StorageBuffer   %zero = OpConstant %uint 0   %factor = OpSpecConstant %float 2
    %main = OpFunction %void None %action   %entry = OpLabel
    %all = OpLoad %ids %global   %id = OpCompositeExtract %uint %all 0   %at = OpAccessChain %element %data %zero %id
    %x = OpLoad %float %at   %y = OpFMul %float %x %factor   OpStore %at %y   OpReturn   OpFunctionEnd"#;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("scale.spvasm"), SCALE).unwrap();
    files.iter().for_each(|(name, contents)| fs::write(folder.path().join(name), contents).unwrap());
    folder
}

/// The exit status, and all that was printed.
fn spvopt(folder: &TempDir, arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spvopt"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn run_reads_and_prints_json() {
    let json = "\u{feff}{\"0.1\": [{\"f32\": [1.5, \"-inf\"]}, {\"offset\": 12, \"u32\": \"0x3f800000\"}]}\r\n";
    let folder = folder(&[("in.json", json.as_bytes())]);
    let expected = "{\n  \"0.1\": [\n    {\"offset\": 0, \"f32\": [4.5, \"-inf\", 0.0, 3.0]}\n  ]\n}\n";
    assert_eq!(spvopt(&folder, "run scale.spvasm --inputs in.json --workgroups 2 --spec 5=3"), (0, expected.into()));
}

#[test]
fn run_reads_and_saves_bytes() {
    let bytes = |values: [f32; 3]| values.map(f32::to_le_bytes).concat();
    let folder = folder(&[("in.bin", &bytes([1.0, 2.0, 3.0]))]);
    assert_eq!(spvopt(&folder, "run scale.spvasm --buffer 0.1=in.bin --save 0.1=out.bin -o out.json"), (0, "".into()));
    assert_eq!(fs::read(folder.path().join("out.bin")).unwrap(), bytes([2.0, 4.0, 3.0]));
}

#[test]
fn run_says_what_is_wrong() {
    for (json, flags, cause) in [
        ("{}", "", "an access to set 0, binding 1, which was not given"),
        (r#"{"0.1": {"zeros": 4}}"#, "", "undefined behaviour: an access outside a buffer at %"),
        (r#"{"0.1": {"zeros": 8}}"#, " --fuel 3", "the fuel ran out"),
        (r#"{"0.1": {"zeros": 8}}"#, " --entry other", "no entry point named \"other\""),
        (r#"{"0.1": {"zeros": 8}}"#, " --spec 6=1", "no specialization constant with SpecId 6"),
        (r#"{"0.1": {"zeros": 8}}"#, " --save 0.2=out.bin", "cannot save 0.2"),
        (r#"{"0.1": {"zeros": 99999999999}}"#, "", "more than 256 MiB"),
        (r#"{"0.1": {"u8": [256]}}"#, "", "'in.json': in \"0.1\": 256 is not a value of type u8"),
        (r#"{"0.1": {"u8": [1], "f32": [1]}}"#, "", "only one type"),
        (r#"{"zero": []}"#, "", "'zero' is not the name of a resource"),
        ("{", "", "line 1 column 1"),
    ] {
        let folder = folder(&[("in.json", json.as_bytes())]);
        let (status, message) = spvopt(&folder, &format!("run scale.spvasm --inputs in.json{flags}"));
        assert!(status == 1 && message.starts_with("error: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn verify_exits_like_diff() {
    let doubled = SCALE.replace("OpFMul %float %x %factor", "OpFAdd %float %x %x");
    let idle = SCALE.replace("OpStore %at %y", "");
    let folder = folder(&[("doubled.spvasm", doubled.as_bytes()), ("idle.spvasm", idle.as_bytes()), ("bad", b"\0\0")]);
    for (arguments, expected, start) in [
        ("scale.spvasm scale.spvasm", 0, "same: "),
        ("scale.spvasm doubled.spvasm", 1, "different: entry point \"main\", seed 3 (run 4), spec 5="),
        ("scale.spvasm doubled.spvasm --default-specs --float-mode=strict", 0, "same: "),
        ("scale.spvasm doubled.spvasm --spec 5=2", 0, "same: "),
        ("scale.spvasm doubled.spvasm --spec 9=2", 2, "no verdict: in the first module, there is no specialization"),
        ("idle.spvasm idle.spvasm", 2, "no verdict: "),
        ("scale.spvasm bad", 2, "error: 'bad': "),
        ("scale.spvasm missing", 2, "error: cannot read 'missing'"),
        ("scale.spvasm", 2, "error: verify takes two modules"),
        ("--seeds many", 2, "error: "),
    ] {
        let (status, message) = spvopt(&folder, &format!("verify {arguments}"));
        assert!(status == expected && message.starts_with(start), "{arguments}: {status} {message}");
    }
}

fn json(folder: &TempDir, arguments: &str) -> (i32, serde_json::Value) {
    let (status, text) = spvopt(folder, arguments);
    (status, serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error} in {text}")))
}

#[test]
fn verify_prints_json() {
    let added = SCALE.replace("OpFMul", "OpFAdd");
    let idle = SCALE.replace("OpStore %at %y", "");
    let folder = folder(&[("added.spvasm", added.as_bytes()), ("idle.spvasm", idle.as_bytes())]);

    let (status, same) = json(&folder, "verify --json scale.spvasm scale.spvasm --seeds 5");
    let coverage = serde_json::json!({
        "runs": 5, "conclusive_runs": 5, "blocks": 1, "reached_blocks": 1, "operations": 2, "checked_operations": 2,
    });
    assert_eq!((status, same["verdict"].as_str(), &same["coverage"]), (0, Some("same"), &coverage));

    let (status, different) = json(&folder, "verify --json scale.spvasm added.spvasm --first-seed 8");
    assert_eq!((status, different["verdict"].as_str()), (1, Some("different")));
    assert_eq!(different["difference"], serde_json::json!({ "entry_point": "main", "seed": 8 }));

    let (status, open) = json(&folder, "verify --json idle.spvasm idle.spvasm");
    assert_eq!((status, open["verdict"].as_str()), (2, Some("inconclusive")));
    assert!(open["coverage"]["conclusive_runs"] == 0 && open["message"].as_str().unwrap().contains("writes nothing"));
}

#[test]
fn the_optimizer_verifies_as_the_subcommand_does() {
    let folder = folder(&[]);
    let flags = "--seeds 5 --first-seed 3 --fuel 9000 --subgroup-size 8 --entry main --spec 5=3 --default-specs";
    let (_, stats) = json(&folder, &format!("-O scale.spvasm -o out.spv --stats=json --verify {flags}"));
    let (_, alone) = json(&folder, &format!("verify --json scale.spvasm out.spv {flags}"));
    assert_eq!(alone["coverage"]["runs"], 5);
    assert_eq!(stats["files"][0]["verifications"], serde_json::json!([alone]));

    let (_, batch) = json(&folder, &format!("-O scale.spvasm --out-dir all --stats=json --verify {flags}"));
    assert_eq!(batch["files"][0]["verifications"], stats["files"][0]["verifications"]);

    let (_, table) = spvopt(&folder, "-O scale.spvasm --verify --stats --report=page.html");
    let cells: Vec<_> = table.lines().map(|line| line.split_whitespace().rev().take(4).collect::<Vec<_>>()).collect();
    assert_eq!(cells, [["file", "operations", "blocks", "verdict"], ["scale.spvasm", "100%", "100%", "same"]]);
    assert!(fs::read_to_string(folder.path().join("page.html")).unwrap().contains("2 of 2 operations (100%)"));
}

#[test]
fn a_held_constant_may_be_fixed_by_a_pass_but_must_exist() {
    let folder = folder(&[]);
    let run = |flags: &str| spvopt(&folder, &format!("scale.spvasm -o out.spv --specialize=5=3 -O {flags}"));
    assert_eq!(run("--verify --spec 5=3"), (0, String::new()));
    assert!(run("--verify --spec 6=3").1.contains("no specialization constant with SpecId 6"));
    assert_eq!(run("--seeds 4"), (1, "error: --seeds says how to verify: add --verify\n".into()));
}
