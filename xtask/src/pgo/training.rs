//! The runs that the shipped program and library are optimized for. Their inputs are fixed, and none is a benchmark's.
//!
//! Generated shaders give the proportions. The compiler optimizes for size whatever never ran, so the campaigns' other
//! programs and the tests' modules are there to reach the rest.

use crate::timer::Timer;
use crate::toolchain::output_of;
use anyhow::Result;
use spvopt_campaign::Profile;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, ops::Range};
use walkdir::WalkDir;

/// The folder of the shaders that resemble real ones, and that of all the other modules.
const TYPICAL: &str = "typical";
const VARIED: &str = "varied";

const GENERATED: [(&str, Profile, Range<u64>); 4] = [
    (TYPICAL, Profile::FrontEnd, 0..300),
    (VARIED, Profile::General, 0..300),
    (VARIED, Profile::Loops, 0..200),
    (VARIED, Profile::Dispatch, 0..10),
];

/// Each line is a command, the most usual first. A batch has one thread, since threads would race on the counts.
const RUNS: &[&str] = &[
    "-O typical/FrontEnd-0.spv -o -",
    "-O typical/FrontEnd-1.spv -o out.spv",
    "-O -j1 --quiet --out-dir out typical",
    "-O -j1 --quiet --out-dir out varied",
    "-Oz --strip-debug-keep-interface -j1 --quiet --out-dir out varied",
    "--legalize-hlsl -Os -j1 --quiet --out-dir out varied",
    "-O --verify --seeds=2 -j1 --quiet --out-dir out typical/FrontEnd-0.spv typical/FrontEnd-1.spv",
    "val typical/FrontEnd-0.spv",
    "dis typical/FrontEnd-0.spv -o out/text.spvasm",
    "as out/text.spvasm -o out/text.spv",
];

/// The library's flags, each with a folder of modules.
const LIBRARY_RUNS: [(&[&str], &str); 4] =
    [(&["-O"], TYPICAL), (&["-O"], VARIED), (&["-Oz"], VARIED), (&["--legalize-hlsl", "-Os"], VARIED)];

/// Runs a program that counts its branches, and returns a file of counts for each run.
pub fn of_program(program: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    write_modules(folder)?;
    let command = |run: &&str| {
        let mut command = Command::new(program);
        command.args(run.split(' '));
        Ok(command)
    };
    count(RUNS.iter().map(command), folder)
}

/// The same for a library, through a program that is linked to it.
pub fn of_library(program: &Timer, folder: &Path) -> Result<Vec<PathBuf>> {
    write_modules(folder)?;
    let command = |(flags, set): (&[&str], &str)| {
        // Short names keep the command within every system's limit.
        let names = fs::read_dir(folder.join(set))?.map(|entry| Ok(Path::new(set).join(entry?.file_name())));
        Ok(program.command(flags, &names.collect::<Result<Vec<_>>>()?))
    };
    count(LIBRARY_RUNS.into_iter().map(command), folder)
}

fn count(commands: impl Iterator<Item = Result<Command>>, folder: &Path) -> Result<Vec<PathBuf>> {
    let run = |(number, command): (usize, Result<Command>)| {
        let counts = folder.join(format!("{number}.profraw"));
        output_of(command?.current_dir(folder).env("LLVM_PROFILE_FILE", &counts))?;
        Ok(counts)
    };
    commands.enumerate().map(run).collect()
}

/// Leaves nothing else in the folder.
fn write_modules(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    let save = |set: &str, name: String, words: &[u32]| {
        fs::create_dir_all(folder.join(set))?;
        fs::write(folder.join(set).join(name), spvopt::module_bytes(words))
    };
    for (set, profile, seeds) in GENERATED {
        for seed in seeds {
            save(set, format!("{profile:?}-{seed}.spv"), &profile.module(seed))?;
        }
    }
    for (number, words) in modules_of_tests()?.iter().enumerate() {
        save(VARIED, format!("test-{number}.spv"), words)?;
    }
    Ok(())
}

/// The files of assembly that are valid modules by themselves.
fn modules_of_tests() -> Result<Vec<Vec<u32>>> {
    let mut modules = Vec::new();
    for entry in WalkDir::new(crate::workspace_root().join("crates")).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "spvasm") {
            let text = fs::read_to_string(path)?;
            let input = text.split(";; expected").next().unwrap_or_default();
            let words = spvopt::read_module(input.as_bytes(), Default::default()).ok();
            modules.extend(words.filter(|words| spvopt::validate(words, &Default::default()).is_ok()));
        }
    }
    Ok(modules)
}
