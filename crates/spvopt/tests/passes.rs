//! Runs each file under `tests/passes` as a test named `FAMILY::FILE`. `UPDATE_EXPECT=1 cargo test` rewrites their
//! expectations, and `SAVE_INPUTS=folder` keeps the inputs, to seed fuzzing.
//!
//! A file is a header of `; key: value` lines, the input's assembly, the line `;; expected`, and the output. The
//! output reads `unchanged` or `error: ...` where that is what happens. The module is validated after every pass, and
//! `spvopt verify` must call the output the same as the input: no verdict is a failure.
//!
//! | Key | Meaning |
//! | --- | --- |
//! | `flags` | The command line, split as a shell would |
//! | `env` | The target environment; `vulkan1.1` by default |
//! | `prelude` | `compute` adds `prelude.spvasm`, names every result, and shows only the output's functions; `resources` also adds `resources.spvasm` |
//! | `input` | `invalid` is for `--skip-validation`: no pass is validated, and the input may be refused. Legalized output is still validated |
//! | `show` | `all` shows the whole output of a test with a prelude |
//! | `compare` | More flags for `spvopt verify`, or `no, because REASON`. A file that opts out without need fails |
//!
//! With a prelude, two shorthands reach the buffers: `%x = read INDEX` and `write INDEX %x`. With
//! resources, `sample INDEX %image` writes a texel.

use libtest_mimic::{Arguments, Trial};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

const SPVOPT: &str = env!("CARGO_BIN_EXE_spvopt");
const SEPARATOR: &str = ";; expected\n";
const PRELUDE: &str = include_str!("passes/prelude.spvasm");
const RESOURCES: &str = include_str!("passes/resources.spvasm");
/// These modules are small, so a fraction of the usual effort covers them.
const EFFORT: [&str; 2] = ["--seeds=24", "--fuel=400000"];

fn main() -> ExitCode {
    let families = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes"));
    let files = families.iter().filter(|path| path.is_dir()).flat_map(|family| entries(family));
    let trial = |path: PathBuf| {
        let stem = |path: &Path| path.file_stem().unwrap().display().to_string();
        Trial::test(format!("{}::{}", stem(path.parent().unwrap()), stem(&path)), move || Ok(check(&path)?))
    };
    libtest_mimic::run(&Arguments::from_args(), files.map(trial).collect()).exit_code()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn check(path: &Path) -> Result<(), String> {
    let text = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (source, expected) = text.split_once(SEPARATOR).unwrap_or((&text, ""));
    let actual = output_of(source)?;
    if actual == expected {
        Ok(())
    } else if env::var_os("UPDATE_EXPECT").is_some() {
        fs::write(path, format!("{source}{SEPARATOR}{actual}")).map_err(|error| error.to_string())
    } else {
        Err(format!("expected\n{expected}\nbut got\n{actual}"))
    }
}

fn setting<'a>(source: &'a str, key: &str) -> Option<&'a str> {
    source.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(": "))
}

fn words(line: &str) -> Result<Vec<String>, String> {
    shlex::split(line).ok_or_else(|| format!("a quote is not closed in {line}"))
}

fn output_of(source: &str) -> Result<String, String> {
    let (env, has_prelude) = (setting(source, "env").unwrap_or("vulkan1.1"), setting(source, "prelude").is_some());
    let assembly = if has_prelude { with_prelude(source) } else { source.to_owned() };
    let input = spvopt::read_module(assembly.as_bytes(), env.parse().unwrap()).map_err(|error| format!("{error:#}"))?;

    if let Some(folder) = env::var_os("SAVE_INPUTS") {
        let name = format!("{:016x}.spv", BuildHasherDefault::<DefaultHasher>::new().hash_one(&input));
        fs::write(Path::new(&folder).join(name), spvopt::module_bytes(&input)).unwrap();
    }

    let folder = tempfile::tempdir().unwrap();
    let files @ [before, after] = &["before.spv", "after.spv"].map(|name| folder.path().join(name));
    fs::write(before, spvopt::module_bytes(&input)).unwrap();
    let flags = words(setting(source, "flags").ok_or("no flags")?)?;
    let is_valid = setting(source, "input") != Some("invalid");
    let run = Command::new(SPVOPT)
        .arg(before)
        .args(is_valid.then_some("--validate-after-all"))
        .args(["--target-env", env, "-o"])
        .arg(after)
        .args(&flags)
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&run.stderr).into_owned();
    let is_ours = is_valid && messages.starts_with("error: line") || messages.contains("panicked");
    let output = match run.status.code() {
        Some(0) => Some(spvopt::read_module(&fs::read(after).unwrap(), env.parse().unwrap()).unwrap()),
        Some(1) if !is_ours => None,
        _ => return Err(messages),
    };
    let Some(output) = output.as_ref().filter(|&output| *output != input) else {
        return match setting(source, "compare") {
            Some(_) => Err(format!("there is nothing to compare: remove the `compare` line\n{messages}")),
            None => Ok(messages + output.map_or("", |_| "unchanged\n")),
        };
    };
    if !is_valid && messages.is_empty() && flags.iter().any(|flag| flag == "--legalize-hlsl") {
        let rules = spvopt::ValidateOptions::new().target_env(env.parse().unwrap());
        spvopt::validate(output, &rules).map_err(|error| format!("{error:#}"))?;
    }
    compare(files, &flags, setting(source, "compare").unwrap_or_default())?;

    let listing = spvopt::disassemble(output, &spvopt::DisassembleOptions::new()).unwrap();
    let is_hidden = |line: &&str| has_prelude && setting(source, "show").is_none() && !line.contains("= OpFunction ");
    let lines = listing.lines().map(str::trim_start).filter(|line| !line.starts_with(';')).skip_while(is_hidden);
    Ok(messages
        + &lines
            .filter(|line| !has_prelude || !line.starts_with("OpName"))
            .map(|line| format!("{line}\n"))
            .collect::<String>())
}

/// Executes the input and the output. `how` is the value of the key `compare`.
fn compare(files: &[PathBuf; 2], flags: &[String], how: &str) -> Result<(), String> {
    let opts_out = how.starts_with("no");
    if opts_out && !how.starts_with("no, because ") {
        return Err("give the reason, as in `; compare: no, because the pass moves the bindings`".into());
    }
    let fixes_constants = flags.iter().any(|flag| flag.starts_with("--freeze") || flag.starts_with("--specialize"));
    let run = Command::new(SPVOPT)
        .arg("verify")
        .args(files)
        .args(EFFORT)
        .args(fixes_constants.then_some("--default-specs"))
        .args(flags.iter().filter(|flag| flag.starts_with("--float-mode=")))
        .args(if opts_out { Vec::new() } else { words(how)? })
        .output()
        .unwrap();
    match (run.status.code(), opts_out) {
        (Some(0), true) => Err("the comparison works: remove the `compare` line".into()),
        (Some(0), false) | (Some(1 | 2), true) => Ok(()),
        _ => Err(String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned()),
    }
}

/// Joins the prelude and a test, with each line moved to its section.
fn with_prelude(source: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    let resources = if setting(source, "prelude") == Some("resources") { RESOURCES } else { "" };
    for (number, line) in PRELUDE.lines().chain(resources.lines()).chain(source.lines()).enumerate() {
        let index = |word: &str| if word.starts_with('%') { word.to_owned() } else { format!("%uint_{word}") };
        let words: Vec<&str> = line.split_whitespace().collect();
        match words.as_slice() {
            [result, "=", "read", at] => lines.extend([
                format!("{result}_at = OpAccessChain %word_pointer %input %uint_0 {}", index(at)),
                format!("{result} = OpLoad %uint {result}_at"),
            ]),
            ["write", at, value] => lines.extend([
                format!("%unnamed{number} = OpAccessChain %word_pointer %output %uint_0 {}", index(at)),
                format!("OpStore %unnamed{number} {value}"),
            ]),
            ["sample", at, image] => lines.extend([
                format!("%unnamed{number}_sampler = OpLoad %Sampler %sampler"),
                format!("%unnamed{number}_joined = OpSampledImage %Combined {image} %unnamed{number}_sampler"),
                format!(
                    "%unnamed{number}_texel = OpImageSampleExplicitLod %v4uint %unnamed{number}_joined %half Lod %half"
                ),
                format!("%unnamed{number}_red = OpCompositeExtract %uint %unnamed{number}_texel 0"),
                format!("%unnamed{number} = OpAccessChain %word_pointer %output %uint_0 {}", index(at)),
                format!("OpStore %unnamed{number} %unnamed{number}_red"),
            ]),
            _ => lines.push(line.to_owned()),
        }
    }
    let results = lines.iter().filter_map(|line| line.trim().strip_prefix('%')?.split_once(" = ").map(|parts| parts.0));
    let is_nameable =
        |name: &&str| !name.starts_with("unnamed") && !name.starts_with(|first: char| first.is_ascii_digit());
    let names: Vec<String> = results.filter(is_nameable).map(|name| format!("OpName %{name} \"{name}\"")).collect();
    lines.extend(names);

    let sections = [
        "OpCapability",
        "OpExtension",
        "OpExtInstImport",
        "OpMemoryModel",
        "OpEntryPoint",
        "OpExecutionMode",
        "OpString",
        "OpName",
        "OpMemberName",
        "OpDecorate",
        "OpMemberDecorate",
    ];
    let section = |line: &String| {
        let opcode = line.split_whitespace().find(|word| word.starts_with("Op")).filter(|_| !line.starts_with(';'));
        opcode.and_then(|opcode| sections.iter().position(|start| opcode.starts_with(start))).unwrap_or(sections.len())
    };
    lines.sort_by_key(section);
    lines.join("\n")
}
