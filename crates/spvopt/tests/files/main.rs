//! How the command line reads, writes and reports, and that no run loses a file.

#![cfg(feature = "cli")]

#[cfg(unix)]
mod collisions;
mod reading;
#[cfg(unix)]
mod writing;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};
use tempfile::{TempDir, tempdir};

const SPVOPT: &str = env!("CARGO_BIN_EXE_spvopt");
const SOURCE: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n%void = OpTypeVoid\n";

fn run(program: impl AsRef<Path>, folder: &Path, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Output {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A run that fails early never reads its input.
    _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    child.wait_with_output().unwrap()
}

/// The output of a run that must be silent and succeed.
fn succeed(folder: &Path, arguments: &[&str], stdin: impl AsRef<[u8]>) -> Vec<u8> {
    let output = run(SPVOPT, folder, arguments, stdin);
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    output.stdout
}

/// The message of a run that must fail.
fn fail(folder: &Path, arguments: &[&str], stdin: impl AsRef<[u8]>) -> String {
    let output = run(SPVOPT, folder, arguments, stdin);
    assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn words() -> Vec<u32> {
    spvopt::assemble(SOURCE, &Default::default()).unwrap()
}

fn binary() -> Vec<u8> {
    spvopt::module_bytes(&words())
}

fn big_endian() -> Vec<u8> {
    words().iter().flat_map(|word| word.to_be_bytes()).collect()
}

fn example(name: &str) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("examples/{name}.spvasm"));
    spvopt::module_bytes(&spvopt::read_module(&fs::read(path).unwrap(), Default::default()).unwrap())
}

fn optimized(name: &str) -> Vec<u8> {
    spvopt::module_bytes(&spvopt::optimize(&example(name)).unwrap())
}

/// A folder with the examples as `blur` and `sum`.
fn examples() -> TempDir {
    let folder = tempdir().unwrap();
    ["blur", "sum"].into_iter().for_each(|name| fs::write(folder.path().join(name), example(name)).unwrap());
    folder
}

/// Runs a script in which `spvopt` is the program.
#[cfg(unix)]
fn shell(folder: &TempDir, script: &str) -> Output {
    run("sh", folder.path(), &["-ec", &format!("spvopt() {{ \"$0\" \"$@\"; }}; {script}"), SPVOPT], "")
}

/// The examples, and what a script makes of them.
#[cfg(unix)]
fn laid_out(script: &str) -> TempDir {
    let folder = examples();
    let output = shell(&folder, script);
    assert!(output.status.success() && output.stderr.is_empty(), "{script}: {output:?}");
    folder
}

/// Everything under a folder, with the contents of each regular file.
fn contents(folder: &TempDir) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let bytes = if entry.file_type().is_file() { fs::read(entry.path()).unwrap() } else { Vec::new() };
        (entry.into_path(), bytes)
    };
    entries.map(read).collect()
}

fn read(folder: &TempDir, name: &str) -> Vec<u8> {
    fs::read(folder.path().join(name)).unwrap()
}

#[test]
fn assembles_to_the_default_file() {
    let folder = tempdir().unwrap();
    succeed(folder.path(), &["as"], SOURCE);
    assert_eq!(fs::read(folder.path().join("out.spv")).unwrap(), binary());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn reads_every_form_of_module() {
    let hex: String = words().iter().map(|word| format!("{word:#x},\r\n")).collect();
    for input in [binary(), big_endian(), hex.into(), format!("\u{FEFF}{SOURCE}").into()] {
        assert_eq!(succeed(&env::temp_dir(), &["dis", "--no-header", "--no-indent", "-"], input), SOURCE.as_bytes());
    }
}

#[test]
fn an_unchanged_module_keeps_its_bytes_when_written_over() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("module.spv");
    for bytes in [binary(), big_endian()] {
        fs::write(&file, &bytes).unwrap();
        succeed(folder.path(), &["module.spv", "-o", "module.spv"], "");
        assert_eq!(fs::read(&file).unwrap(), bytes);
    }
}

#[test]
fn an_assembly_error_shows_its_line_and_leaves_the_output() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("out.spv"), "before").unwrap();
    assert_eq!(
        fail(folder.path(), &["as"], "OpNop\nOpCapability Shadr\n"),
        "error: line 2, column 14: unknown Capability 'Shadr'\n  OpCapability Shadr\n               ^\n"
    );
    assert_eq!(fs::read(folder.path().join("out.spv")).unwrap(), b"before");
}

#[test]
fn other_errors_name_their_cause() {
    let folder = tempdir().unwrap();
    let binary = binary();
    let cases: [(&[&str], &[u8], &str); 8] = [
        (&["dis"], &binary[..binary.len() - 4], "error: line 4: OpTypeVoid has 2 words"),
        (&["dis"], &binary[..binary.len() - 1], "error: the module is cut short"),
        (&["dis"], b"\x89PNG\r\n\x1a\n\0\0\0\r", "error: this is not SPIR-V"),
        (&["dis", "absent.spv"], b"", "error: cannot read 'absent.spv'"),
        (&["dis", "a", "b"], b"", "error: more than one input"),
        (&["dis", "--raw"], b"", "error: unknown flag '--raw': did you mean '--raw-id'?"),
        (&["dis", "-o", "absent/out"], &binary, "error: cannot write 'absent/out'"),
        (&["as", "--target-env", "vulkan9"], b"", "error: unknown target environment 'vulkan9'"),
    ];
    for (arguments, input, expected) in cases {
        let message = fail(folder.path(), arguments, input);
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn links_act_as_the_tools_that_they_are_named_for() {
    let folder = tempdir().unwrap();
    let tool = |name| folder.path().join("bin").join(name).with_extension(env::consts::EXE_EXTENSION);
    fs::create_dir(folder.path().join("bin")).unwrap();
    fs::write(tool("spirv-dis"), "another program").unwrap();
    assert!(fail(folder.path(), &["link-names", "bin"], "").contains("already exists"));
    assert!(!tool("spirv-opt").exists());

    succeed(folder.path(), &["link-names", "--force", "bin"], "");
    assert_eq!(run(tool("spirv-as"), folder.path(), &["-o", "-"], SOURCE).stdout, binary());
    assert_eq!(run(tool("spirv-opt"), folder.path(), &["-o", "-"], binary()).stdout, binary());
    assert!(run(tool("spirv-dis"), folder.path(), &[], binary()).stdout.starts_with(b"; SPIR-V\n"));
    assert_eq!(run(tool("spirv-link"), folder.path(), &["-", "-o", "-"], binary()).stdout, binary());
    assert!(run(tool("spirv-cfg"), folder.path(), &[], binary()).stdout.starts_with(b"digraph {"));
    assert!(run(tool("spirv-dis"), folder.path(), &["--version"], "").stdout.starts_with(b"spvopt "));
}

#[test]
fn copies_stand_in_for_links() {
    let folder = tempdir().unwrap();
    let tool = |name| folder.path().join(name).with_extension(env::consts::EXE_EXTENSION);
    // The second run finds its work done.
    for _ in 0..2 {
        succeed(folder.path(), &["link-names", "--copy", "."], "");
    }
    assert!(!tool("spirv-as").is_symlink());
    fs::rename(tool("spirv-as"), folder.path().join("SPIRV-AS.EXE")).unwrap();
    assert_eq!(run(folder.path().join("SPIRV-AS.EXE"), folder.path(), &["-o", "-"], SOURCE).stdout, binary());
}

#[test]
fn the_null_device_takes_an_output() {
    let folder = tempdir().unwrap();
    succeed(folder.path(), &["-O", "-o", if cfg!(windows) { "NUL" } else { "/dev/null" }], binary());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn an_output_that_is_open_elsewhere_is_replaced() {
    let folder = examples();
    let _reader = fs::File::open(folder.path().join("sum")).unwrap();
    succeed(folder.path(), &["-O", "blur", "-o", "sum"], "");
    assert_eq!(read(&folder, "sum"), optimized("blur"));
    assert_eq!(contents(&folder).len(), 3);
}
