//! The optimizer's `--help`, and what it says about a flag that it does not know.

use crate::console::{Failure, Result};
use crate::validation_flags;
use spvopt::PassFlag;

const OVERVIEW: &str = "\
Optimizes SPIR-V modules.

Usage: spvopt [PASSES] [OPTIONS] [FILE] -o OUTPUT
       spvopt [PASSES] [OPTIONS] --out-dir FOLDER FILE_OR_FOLDER...
       spvopt as | dis | val | cfg | run | verify | link-names | completions ...   (each has its own --help)

FILE is binary, a hexadecimal listing or assembly. With no FILE, or with -, it reads standard input.
Passes run from left to right; start with -O. Options apply wherever they stand.
";

const OPTIONS: &str = "
Options:
  -o OUTPUT                  Where to write; - is standard output
  --out-dir FOLDER           Optimize many files, and every .spv file under each folder, into a mirror of their tree
  -j, --jobs=N               How many files to optimize at once [default: one for each core]
  --stats[=table|json]       Print each file's sizes and time
  -Oconfig=FILE              Read more flags from a file, in which # begins a comment
  --target-env=ENV           The environment that the module is for [default: spv1.6]
  --float-mode=MODE          strict allows only exact floating-point rewrites [default: environment]
  --preserve-bindings        Keep unused variables that have a binding
  --preserve-interface       Keep unused variables that an entry point lists
  --preserve-spec-constants  Keep unused specialization constants
  --unroll-limit=N           The most instructions that one loop may be unrolled to [default: 200000]
  --next-stage=FILE          A pass: remove the outputs that the stage in FILE does not read, and their code
  --verify                   Execute the module before and after, and name the first pass that makes a difference
  --skip-validation          Check only the input's structure, and not the output
  --validate-after-all       Check the module after every pass
  --explain[=text|json]      Say on standard error what was done to each loop, branch and call, or why not
  --report=FILE              Write a web page that shows what each pass did; -o may then be left out
  --print-all                Print the module to standard error before each pass and after the last
  --time-report              Print each pass's time to standard error
  --quiet                    Print no warnings
  -h, --help[=FLAG]          Show this help, or describe one flag; --help=all describes every flag
  --version                  Show the version
";

const WIDTH: usize = 110;

/// The short help, everything for the topic `all`, or the description of one flag.
pub fn text(topic: Option<&str>) -> Result<String> {
    let Some(topic) = topic else { return Ok(format!("{OVERVIEW}{OPTIONS}{}", flags_by_family())) };
    let describe = |pass: PassFlag| format!("{}\n    {}\n", usage(pass), pass.description().replace('\n', "\n    "));
    if topic == "all" {
        return Ok(format!(
            "{OVERVIEW}{OPTIONS}{}\nPasses:\n{}",
            validation_flags::help(),
            PassFlag::all().map(describe).collect::<String>()
        ));
    }
    let name = topic.trim_start_matches('-');
    let option = || option_lines().into_iter().find(|line| names_in(line).any(|known| known == name));
    PassFlag::find(name)
        .map(describe)
        .or_else(|| Some(format!("{}\n", option()?.trim_start())))
        .ok_or_else(|| unknown_flag(name))
}

/// The overview, and a line for every flag.
pub fn every_flag() -> String {
    let passes: String = PassFlag::all().map(|pass| format!("  {}  {}\n", usage(pass), pass.summary())).collect();
    format!("{OVERVIEW}{OPTIONS}{}{passes}", validation_flags::help())
}

fn usage(pass: PassFlag) -> String {
    match (pass.argument(), pass.default_argument()) {
        (Some(argument), Some(_)) => format!("{}[={argument}]", pass.flag()),
        (Some(argument), None) => format!("{}={argument}", pass.flag()),
        (None, _) => pass.flag(),
    }
}

fn flags_by_family() -> String {
    let passes: Vec<PassFlag> = PassFlag::all().collect();
    let mut text = String::new();
    for (number, family) in passes.chunk_by(|a, b| a.family() == b.family()).enumerate() {
        text += &format!("\n{}:\n", family[0].family());
        text += &match number {
            0 => family.iter().map(|&pipeline| format!("  {:26} {}\n", pipeline.flag(), pipeline.summary())).collect(),
            _ => wrapped(family.iter().map(|&pass| usage(pass))),
        };
    }
    let validation = validation_flags::help();
    text + "\nValidation:\n" + &wrapped(validation.lines().flat_map(names_in).map(|name| format!("--{name}")))
}

fn wrapped(flags: impl Iterator<Item = String>) -> String {
    let mut lines = vec![String::new()];
    for flag in flags {
        match lines.last_mut().filter(|line| line.len() + flag.len() < WIDTH) {
            Some(line) => *line += &format!("  {flag}"),
            None => lines.push(format!("  {flag}")),
        }
    }
    lines.join("\n") + "\n"
}

fn option_lines() -> Vec<String> {
    OPTIONS.lines().chain(validation_flags::help().lines()).map(String::from).collect()
}

/// The flags that a line of help begins with, without their dashes and arguments.
fn names_in(line: &str) -> impl Iterator<Item = &str> {
    let flags = line.split_whitespace().take_while(|word| word.starts_with('-'));
    flags.filter_map(|flag| flag.trim_start_matches('-').split(['=', '[', ',']).next())
}

pub fn unknown_flag(name: &str) -> Failure {
    let (passes, options): (Vec<String>, _) = (PassFlag::all().map(PassFlag::flag).collect(), option_lines());
    let known = passes.iter().chain(&options).flat_map(|line| names_in(line)).filter(|known| known.len() > 2);
    let nearest = known.map(|known| (strsim::jaro_winkler(name, known), known)).max_by(|a, b| a.0.total_cmp(&b.0));
    Failure::new(match nearest.filter(|&(likeness, _)| likeness > 0.8) {
        Some((_, known)) => format!("unknown flag '--{name}': did you mean '--{known}'?"),
        None => format!("unknown flag '--{name}' (see --help)"),
    })
}
