//! `--report`: naming a run, timing it, and writing its page.

use crate::console::{Failure, Result};
use crate::files::{self, Output};
use spvopt::Error;
pub use spvopt::command_line::report::Recorder;
use std::sync::LazyLock;
use std::{env, path::Path, time::Instant};

pub fn recorder(input_path: &Path, input: &[u32]) -> Recorder {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let name = input_path.file_name().filter(|&name| name != files::STANDARD);
    let title = name.map_or("standard input".into(), |name| name.to_string_lossy().into_owned());
    let arguments: Vec<String> = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    Recorder::new(title, &arguments, input, || START.elapsed())
}

/// A page that cannot be written must not hide why the run failed.
pub fn write(page: &Output, recorder: Recorder, error: Option<&Error>) -> Result {
    page.write(recorder.into_page(error).as_bytes()).map_err(|failure| match error {
        Some(error) => Failure::new(format!("{error:#}\nerror: {failure}")),
        None => failure,
    })
}
