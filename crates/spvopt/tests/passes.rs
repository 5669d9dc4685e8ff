//! Runs the file tests under `tests/passes`. `UPDATE_EXPECT=1 cargo test` rewrites their expectations, and
//! `ONLY=text` runs just the files whose path holds that text. `SAVE_INPUTS=folder` keeps the inputs, to seed fuzzing.
//!
//! A file is a header of `; key: value` lines, the input's assembly, the line `;; expected`, and the output. The
//! output reads `unchanged` or `error: ...` where that is what happens. The module is validated after every pass, and
//! executed before and after.
//!
//! | Key | Meaning |
//! | --- | --- |
//! | `flags` | The command line, split at spaces unless quoted with `'` |
//! | `env` | The target environment; `vulkan1.1` by default |
//! | `prelude` | `compute` adds `prelude.spvasm`, names every result, and shows only the output's functions; `resources` also adds `resources.spvasm` |
//! | `show` | `all` shows the whole output of a test with a prelude |
//! | `compare` | `no` for a pass that is meant to change what the module computes |
//!
//! With a prelude, two shorthands reach the buffers: `%x = read INDEX` and `write INDEX %x`. With
//! resources, `sample INDEX %image` writes a texel.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const SEPARATOR: &str = ";; expected\n";
const PRELUDE: &str = include_str!("passes/prelude.spvasm");
const RESOURCES: &str = include_str!("passes/resources.spvasm");

#[test]
fn every_file_gives_its_expected_output() {
    let families = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes"));
    let only = env::var("ONLY").unwrap_or_default();
    let files = families.iter().filter(|path| path.is_dir()).flat_map(|family| entries(family));
    let files: Vec<PathBuf> = files.filter(|path| path.to_string_lossy().contains(&only)).collect();
    assert!(!files.is_empty(), "no test files");
    let failures: Vec<String> =
        files.iter().filter_map(|path| check(path).err().map(|why| format!("{}: {why}", path.display()))).collect();
    assert!(failures.is_empty(), "{} of {} files fail\n\n{}", failures.len(), files.len(), failures.join("\n\n"));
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

fn output_of(source: &str) -> Result<String, String> {
    let (env, has_prelude) = (setting(source, "env").unwrap_or("vulkan1.1"), setting(source, "prelude").is_some());
    let assembly = if has_prelude { with_prelude(source) } else { source.to_owned() };
    let input = spvopt::read_module(assembly.as_bytes(), env.parse().unwrap()).map_err(|error| format!("{error:#}"))?;

    if let Some(folder) = env::var_os("SAVE_INPUTS") {
        let name = format!("{:016x}.spv", BuildHasherDefault::<DefaultHasher>::new().hash_one(&input));
        fs::write(Path::new(&folder).join(name), spvopt::module_bytes(&input)).unwrap();
    }

    let quoted = setting(source, "flags").ok_or("no flags")?.split('\'').enumerate();
    let flags =
        quoted.flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() });
    let mut child = Command::new(env!("CARGO_BIN_EXE_spvopt"))
        .args(["--validate-after-all", "--target-env", env, "-o", "-"])
        .args(flags)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A run that refuses its flags ends without reading.
    _ = child.stdin.take().unwrap().write_all(&spvopt::module_bytes(&input));
    let run = child.wait_with_output().unwrap();
    let messages = String::from_utf8_lossy(&run.stderr).into_owned();
    if !run.status.success() {
        let is_ours = messages.starts_with("error: line")
            || messages.contains("internal failure")
            || run.status.code() != Some(1);
        return if is_ours { Err(messages) } else { Ok(messages) };
    }

    let output = spvopt::read_module(&run.stdout, env.parse().unwrap()).unwrap();
    if output == input {
        return Ok(format!("{messages}unchanged\n"));
    }
    if setting(source, "compare") != Some("no") {
        let options = spvopt::VerifyOptions::new()
            .seeds(4)
            .vary_spec_constants(!source.contains("--freeze") && !source.contains("--specialize"));
        match spvopt::verify(&input, &output, &options) {
            spvopt::Verdict::Same(_) => {}
            spvopt::Verdict::Inconclusive(_) if !has_prelude => {}
            verdict => return Err(verdict.to_string()),
        }
    }
    let listing = spvopt::disassemble(&output, &spvopt::DisassembleOptions::new()).unwrap();
    let is_hidden = |line: &&str| has_prelude && setting(source, "show").is_none() && !line.contains("= OpFunction ");
    let lines = listing.lines().map(str::trim_start).filter(|line| !line.starts_with(';')).skip_while(is_hidden);
    Ok(messages
        + &lines
            .filter(|line| !has_prelude || !line.starts_with("OpName"))
            .map(|line| format!("{line}\n"))
            .collect::<String>())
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
