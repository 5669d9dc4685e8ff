//! `spvopt` with no subcommand, which stands in for `spirv-opt`.

use crate::input::Input;
use crate::output;
use crate::progress::Progress;
use crate::report::{self, Failure, Result};
use crate::validation_flags;
use lexopt::prelude::*;
use spvopt::{FloatMode, Optimizer, PassFlag, TargetEnv, ValidateOptions};
use std::path::PathBuf;

const HELP: &str = "\
Optimizes a SPIR-V module.

Usage: spvopt [PASSES] [OPTIONS] [FILE] -o OUTPUT
       spvopt as | dis | val | link-names ...   (each has its own --help)

FILE is binary, a hexadecimal listing or assembly. With no FILE, or with -, it reads standard input.
Passes run from left to right. Options apply wherever they stand.

Options:
  -o OUTPUT                  Where to write; - is standard output
  --target-env=ENV           The environment that the module is for [default: spv1.6]
  --float-mode=MODE          strict allows only exact floating-point rewrites [default: environment]
  --preserve-bindings        Keep unused variables that have a binding
  --preserve-interface       Keep unused variables that an entry point lists
  --preserve-spec-constants  Keep unused specialization constants
  --unroll-limit=N           The most instructions that one loop may be unrolled to [default: 200000]
  --skip-validation          Check neither the input nor the output
  --validate-after-all       Check the module after every pass
  --print-all                Print the module to standard error before each pass and after the last
  --time-report              Print each pass's time to standard error
  --quiet                    Print no warnings
  -h, --help                 Show this help
  --version                  Show the version
";

pub fn run(mut arguments: lexopt::Parser) -> Result {
    let mut input = Input::default();
    let mut destination = None;
    let mut env = TargetEnv::default();
    let mut validation = ValidateOptions::new();
    let mut optimizer = Optimizer::new();
    let mut progress = Progress::default();
    while let Some(argument) = arguments.next()? {
        match argument {
            Value(path) => input.set(path)?,
            Short('o') => destination = Some(PathBuf::from(arguments.value()?)),
            Short('O') => {
                optimizer =
                    optimizer.pass(&format!("-O{}", arguments.optional_value().unwrap_or_default().string()?))?
            }
            Long("target-env") => env = arguments.value()?.string()?.parse()?,
            Long("float-mode") => optimizer = optimizer.float_mode(float_mode(&arguments.value()?.string()?)?),
            Long("preserve-bindings") => optimizer = optimizer.preserve_bindings(true),
            Long("preserve-interface") => optimizer = optimizer.preserve_interface(true),
            Long("preserve-spec-constants") => optimizer = optimizer.preserve_spec_constants(true),
            Long("unroll-limit") => optimizer = optimizer.unroll_limit(arguments.value()?.parse()?),
            Long("skip-validation") => optimizer = optimizer.skip_validation(true),
            Long("validate-after-all") => optimizer = optimizer.validate_after_all(true),
            Long("print-all") => progress.prints_modules = true,
            Long("time-report") => progress.reports_times = true,
            Long("quiet") => progress.is_quiet = true,
            Short('h') | Long("help") => return report::print(&help()),
            Long("version") => return report::version(),
            Long(name) => {
                if let Some(flag) = validation_flags::find(name) {
                    validation = flag.apply(validation, &mut arguments)?;
                    continue;
                }
                let Some(pass) = PassFlag::find(name) else { return Err(argument.unexpected().into()) };
                let needs_argument = pass.argument().is_some() && pass.default_argument().is_none();
                let value = if needs_argument { Some(arguments.value()?) } else { arguments.optional_value() };
                let suffix = value.map(|value| value.string()).transpose()?.map(|value| format!("={value}"));
                optimizer = optimizer.pass(&(pass.flag() + &suffix.unwrap_or_default()))?;
            }
            Short(_) => return Err(argument.unexpected().into()),
        }
    }
    let destination = destination.ok_or_else(|| Failure::new("no output: add -o FILE, or -o - for standard output"))?;
    let file = input.read()?;
    let words = spvopt::read_module(&file, env)?;
    let optimized =
        optimizer.validate_options(validation.target_env(env)).run_with(&words, |event| progress.observe(event))?;
    progress.finish(&optimized);
    output::write_module(&destination, &optimized, &file)
}

fn float_mode(name: &str) -> Result<FloatMode> {
    match name {
        "environment" => Ok(FloatMode::Environment),
        "strict" => Ok(FloatMode::Strict),
        _ => Err(Failure::new(format!("unknown float mode '{name}': choose environment or strict"))),
    }
}

fn help() -> String {
    let (mut text, mut family) = (HELP.to_owned() + &validation_flags::help(), "");
    for pass in PassFlag::all() {
        if std::mem::replace(&mut family, pass.family()) != family {
            text += &format!("\n{family}:\n");
        }
        let usage = pass.flag() + &pass.argument().map(|argument| format!("={argument}")).unwrap_or_default();
        text += &format!("  {usage:40} {}\n", pass.summary());
    }
    text
}
