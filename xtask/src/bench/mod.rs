//! Times and sizes spvopt beside `spirv-opt`, on any folder of modules.

mod library;
mod variants;

use anyhow::{Context, Result, bail, ensure};
use lexopt::prelude::*;
use spvopt_format::{Op, binary};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};
use wait4::Wait4;

const USAGE: &str = "usage: cargo xtask bench FOLDER [OPTIONS]

Each subfolder of FOLDER that holds .spv files is a set, and so is FOLDER itself. spirv-opt must be on PATH,
with its libraries in ../lib. The program is built as by `cargo xtask dist`, unless SPVOPT names one; the C library as by
`cargo build --release`, unless SPVOPT_LIBRARY does.

  --flags=FLAGS       spvopt's flags [default: -O]
  --peer-flags=FLAGS  spirv-opt's flags [default: the same]
  --strip             first put each input through spirv-opt --strip-nonsemantic --strip-debug
  --no-library        do not time the libraries, which takes a C compiler and flags that are passes
  --only=TEXT,...     only the modules whose path holds one of these
  --sample=N          at most N modules of each set, evenly spaced
  --variants[=ID=VALUE,...]
                      time a prepared module's variants against setting, freezing, folding and -O;
                      the constants that are not given keep their defaults";
const PEER: &str = "spirv-opt";

/// What one run of a program cost and gave.
#[derive(Clone, Copy, Debug, Default)]
struct Cost {
    seconds: f64,
    peak_bytes: u64,
    bytes: usize,
    instructions: usize,
}

#[derive(Debug, Default)]
struct Settings {
    flags: Option<String>,
    peer_flags: Option<String>,
    strips: bool,
    skips_library: bool,
    only: Vec<String>,
    sample: Option<usize>,
    variants: Option<String>,
}

pub fn run(mut arguments: lexopt::Parser) -> Result<()> {
    let (mut settings, mut folder) = (Settings::default(), None);
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) => folder = Some(PathBuf::from(path)),
            Long("flags") => settings.flags = Some(arguments.value()?.string()?),
            Long("peer-flags") => settings.peer_flags = Some(arguments.value()?.string()?),
            Long("strip") => settings.strips = true,
            Long("no-library") => settings.skips_library = true,
            Long("only") => settings.only = arguments.value()?.string()?.split(',').map(String::from).collect(),
            Long("sample") => settings.sample = Some(arguments.value()?.parse()?),
            Long("variants") => settings.variants = Some(arguments.optional_value().unwrap_or_default().string()?),
            _ => bail!(USAGE),
        }
    }
    let sets = sets_in(&folder.context(USAGE)?, &settings)?;
    ensure!(!sets.is_empty(), "there are no .spv files to measure");
    match &settings.variants {
        Some(values) => variants::compare(sets.iter().flat_map(|set| &set.1), values),
        None => compare(&sets, &settings),
    }
}

fn sets_in(folder: &Path, settings: &Settings) -> Result<Vec<(String, Vec<PathBuf>)>> {
    let entries = |folder: &Path| -> Result<Vec<PathBuf>> {
        let listing = fs::read_dir(folder).with_context(|| format!("reading {}", folder.display()))?;
        let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.sort();
        Ok(paths)
    };
    let is_wanted = |path: &PathBuf| {
        let is_named =
            settings.only.is_empty() || settings.only.iter().any(|text| path.to_string_lossy().contains(text));
        is_named && path.extension().is_some_and(|extension| extension == "spv")
    };
    let mut sets = Vec::new();
    for set in [folder.to_owned()].into_iter().chain(entries(folder)?.into_iter().filter(|path| path.is_dir())) {
        let modules: Vec<PathBuf> = entries(&set)?.into_iter().filter(is_wanted).collect();
        if !modules.is_empty() {
            let step = modules.len().div_ceil(settings.sample.unwrap_or(usize::MAX).max(1));
            sets.push((
                set.file_name().unwrap_or_default().display().to_string(),
                modules.into_iter().step_by(step).collect(),
            ));
        }
    }
    Ok(sets)
}

/// The program that is shipped, unless `SPVOPT` names another.
fn program() -> Result<PathBuf> {
    env::var_os("SPVOPT").map_or_else(crate::dist::for_host, |path| Ok(path.into()))
}

fn compare(sets: &[(String, Vec<PathBuf>)], settings: &Settings) -> Result<()> {
    let (program, scratch) = (program()?, tempfile::tempdir()?);
    let flags: Vec<&str> = settings.flags.as_deref().unwrap_or("-O").split_whitespace().collect();
    let peer_flags = settings.peer_flags.as_ref().map_or(flags.clone(), |flags| flags.split_whitespace().collect());
    let (stripped, output) = (scratch.path().join("stripped.spv"), scratch.path().join("output.spv"));

    println!("program: {}", program.display());
    let library = (!settings.skips_library).then(library::ours).transpose()?;
    library.iter().for_each(|library| println!("library: {}", library.display()));
    let timers = library.map(|library| library::timers(&library, scratch.path())).transpose()?;

    println!(
        "{:18}{:>8}{:>10}{:>10}{:>9}{:>8}{:>8}{:>14}{:>7}{:>9}{:>9}",
        "set",
        "modules",
        "ours ms",
        "peer ms",
        "library",
        "process",
        "batch",
        "instructions",
        "bytes",
        "ours MB",
        "peer MB"
    );
    let mut ratios = Vec::new();
    for (name, modules) in sets {
        let (mut ours, mut peer, mut inputs) = (Cost::default(), Cost::default(), Vec::new());
        let measured = tempfile::tempdir()?;
        for module in modules {
            let is_stripped = settings.strips
                && measure(PEER.as_ref(), &["--strip-nonsemantic", "--strip-debug"], module, &stripped)?.is_some();
            let input = if is_stripped { &stripped } else { module };
            let Some(theirs) = measure(PEER.as_ref(), &peer_flags, input, &output)? else { continue };
            ours.add(
                measure(&program, &flags, input, &output)?
                    .with_context(|| format!("spvopt fails on {}", module.display()))?,
            );
            peer.add(theirs);
            let copy = measured.path().join(format!("{}.spv", inputs.len()));
            fs::copy(input, &copy)?;
            inputs.push(copy);
        }
        let count = inputs.len();
        if count == 0 {
            continue;
        }
        let row = [
            match &timers {
                Some([ours, peer]) => peer.seconds(&peer_flags, &inputs)? / ours.seconds(&flags, &inputs)?,
                None => f64::NAN,
            },
            peer.seconds / ours.seconds,
            peer.seconds / batch_seconds(&program, &flags, measured.path())?,
            ours.instructions as f64 / peer.instructions as f64,
            ours.bytes as f64 / peer.bytes as f64,
        ];
        let each = |cost: Cost| 1e3 * cost.seconds / count as f64;
        let megabytes = |cost: Cost| cost.peak_bytes as f64 / 1e6;
        let (times, memory) = ([each(ours), each(peer)], [megabytes(ours), megabytes(peer)]);
        println!(
            "{name:18}{count:8}{:10.2}{:10.1}{}{:9.1}{:9.1}",
            times[0],
            times[1],
            columns(row),
            memory[0],
            memory[1]
        );
        ratios.push(row);
    }
    let means = std::array::from_fn(|column| geometric_mean(ratios.iter().map(|row| row[column])));
    println!("{:46}{}", "geometric mean", columns(means));
    Ok(())
}

fn columns([library, process, batch, instructions, bytes]: [f64; 5]) -> String {
    let library = if library.is_nan() { "-".to_owned() } else { format!("{library:.1}") };
    format!("{library:>9}{process:8.1}{batch:8.1}{instructions:14.3}{bytes:7.3}")
}

fn geometric_mean(ratios: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = ratios.len() as f64;
    (ratios.map(f64::ln).sum::<f64>() / count).exp()
}

impl Cost {
    fn add(&mut self, other: Self) {
        self.seconds += other.seconds;
        self.peak_bytes = self.peak_bytes.max(other.peak_bytes);
        self.bytes += other.bytes;
        self.instructions += other.instructions;
    }
}

/// The CPU time and output of one process, or none if it fails.
fn measure(program: &Path, flags: &[&str], input: &Path, output: &Path) -> Result<Option<Cost>> {
    let mut command = Command::new(program);
    command.args(flags).arg(input).args(["-o", "-"]).stdout(fs::File::create(output)?).stderr(Stdio::null());
    let usage = command.spawn().with_context(|| format!("starting {}", program.display()))?.wait4()?;
    if !usage.status.success() {
        return Ok(None);
    }
    let words = binary::words_from_bytes(&fs::read(output)?)?;
    let seconds = (usage.rusage.utime + usage.rusage.stime).as_secs_f64();
    Ok(Some(Cost {
        seconds,
        peak_bytes: usage.rusage.maxrss,
        bytes: 4 * words.len(),
        instructions: code_size(&words)?,
    }))
}

/// The CPU time of one process that optimizes a whole folder.
fn batch_seconds(program: &Path, flags: &[&str], folder: &Path) -> Result<f64> {
    let outputs = tempfile::tempdir()?;
    let usage = Command::new(program)
        .args(flags)
        .args(["--quiet", "--out-dir"])
        .args([outputs.path(), folder])
        .spawn()?
        .wait4()?;
    ensure!(usage.status.success(), "spvopt fails on a batch that it optimizes one by one");
    Ok((usage.rusage.utime + usage.rusage.stime).as_secs_f64())
}

/// The instructions in function bodies, debug information aside.
fn code_size(words: &[u32]) -> Result<usize> {
    let (mut definitions, mut count) = (binary::Definitions::default(), 0);
    for instruction in binary::decode(words)?.1 {
        let instruction = instruction?;
        definitions.record(&instruction);
        let is_debug_info = match (instruction.op, instruction.operands) {
            (Op::ExtInst, &[set, ..]) => {
                binary::Context::ext_set(&definitions, set).is_some_and(|set| set.is_debug_info())
            }
            (op, _) => matches!(op, Op::Line | Op::NoLine),
        };
        count += usize::from(!is_debug_info && (count > 0 || instruction.op == Op::Function));
    }
    Ok(count)
}
