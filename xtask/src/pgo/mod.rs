//! Profile-guided optimization: a first build counts its branches while it is trained, and a second reads the counts.

mod profdata;
pub mod training;

pub use profdata::Profdata;

use anyhow::Result;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

pub const COUNTING_FLAG: &str = "-Cprofile-generate";

/// The files that guide the second build.
pub struct Guidance {
    pub profile: PathBuf,
    layout: PathBuf,
}

impl Guidance {
    pub fn in_folder(folder: &Path) -> Self {
        Self { profile: folder.join("spvopt.profdata"), layout: folder.join("layout.ld") }
    }

    /// `counts` has a file for each run of the training, the most usual first.
    pub fn write(&self, profdata: &Profdata, counts: &[PathBuf]) -> Result<()> {
        let functions = counts.iter().map(|run| profdata.functions_run(run)).collect::<Result<Vec<_>>>()?;
        fs::write(&self.layout, linker_script(&functions.concat()))?;
        profdata.merge(counts, &self.profile)
    }

    /// The compiler's flags.
    pub fn flags(&self, target: &str) -> Vec<String> {
        let layout = target.contains("-linux-").then(|| format!("-Clink-arg=-T{}", self.layout.display()));
        layout.into_iter().chain([format!("-Cprofile-use={}", self.profile.display())]).collect()
    }
}

/// Lays functions out in the order that they are first named. A run uses a third of the code, and would otherwise
/// take page faults, and memory, for nearly all of it.
fn linker_script(functions: &[String]) -> String {
    let mut seen = HashSet::new();
    // A section's name may say how hot its function is, and may end in a number.
    let section = |function| format!("    *(.text*.{function}*)\n");
    let sections: String = functions.iter().filter(|&function| seen.insert(function)).map(section).collect();
    format!("SECTIONS {{\n  .text.trained : {{\n{sections}  }}\n}} INSERT BEFORE .text;\n")
}

#[test]
fn a_function_stands_where_it_is_first_named() {
    let script = linker_script(&["load", "fold", "load", "verify"].map(String::from));
    let sections: Vec<&str> = script.lines().filter_map(|line| line.trim().strip_prefix("*(.text*.")).collect();
    assert_eq!(sections, ["load*)", "fold*)", "verify*)"]);
}
