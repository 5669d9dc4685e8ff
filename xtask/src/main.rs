//! Development tasks, run as `cargo xtask TASK`.

mod bench;
mod campaign;
mod dist;
mod grammar;
mod install;
mod pgo;
mod prove;
mod timer;
mod toolchain;

use anyhow::{Result, bail};
use lexopt::ValueExt;
use std::path::Path;

const USAGE: &str = "usage: cargo xtask TASK

  bench FOLDER      time and size spvopt beside spirv-opt; see `bench --help`
  campaign          test the passes on random programs (see docs/testing.md)
      [--programs N] [--seed S] [--profile general|loops|dispatch|front-end] [--passes 'FLAGS'] [--keep FOLDER] [-j N]
  dist              build the program that is shipped, as target/dist/spvopt (see docs/platforms.md)
      [--target TRIPLE] [--pgo | --no-pgo]
  grammar FOLDER    regenerate the grammar tables from Khronos' JSON files in FOLDER
  install-c         install the C and C++ libraries, under DESTDIR if that is set (see docs/c-and-cpp.md)
      --prefix FOLDER [--libdir lib] [--profile release] [--target TRIPLE] [--pgo]
  prove             prove the fold rules and the range analysis with cvc5 (see docs/proofs.md)
      [--sample N] [--seed S] [-j N]";

fn main() -> Result<()> {
    let mut arguments = lexopt::Parser::from_env();
    let Ok(task) = arguments.value() else { bail!(USAGE) };
    match task.string()?.as_str() {
        "bench" => bench::run(arguments),
        "campaign" => campaign::run(arguments),
        "dist" => dist::run(arguments),
        "grammar" => grammar::generate(Path::new(&arguments.value()?)),
        "install-c" => install::run(arguments),
        "prove" => prove::run(arguments),
        _ => bail!(USAGE),
    }
}

fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this package is in the workspace")
}
