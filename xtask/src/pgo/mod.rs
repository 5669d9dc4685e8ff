//! Profile-guided optimization: a first build counts its branches while it is trained, and a second reads the counts.

mod profdata;
pub mod training;

pub use profdata::Profdata;

use std::path::Path;

pub const COUNTING_FLAG: &str = "-Cprofile-generate";

pub fn flag_to_use(profile: &Path) -> String {
    format!("-Cprofile-use={}", profile.display())
}
