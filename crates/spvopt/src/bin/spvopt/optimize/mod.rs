//! `spvopt` with no subcommand, which stands in for `spirv-opt`.

mod batch;
mod help;
mod progress;
mod report;
mod settings;
mod stats;

use crate::console::{self, Failure, Result};
use crate::input::Input;
use crate::output;
pub use help::every_flag;
use progress::Progress;
use report::Recorder;
use settings::{Request, Settings};
use spvopt::Event;
use stats::Row;
use std::{path::Path, time::Instant};

pub fn run(arguments: lexopt::Parser) -> Result {
    let settings = match Settings::parse(arguments)? {
        Request::Optimize(settings) => *settings,
        Request::Help(topic) => return console::print(&help::text(topic.as_deref())?),
        Request::Version => return console::version(),
    };
    match (&settings.destination, &settings.folder) {
        (Some(_), Some(_)) => Err(Failure::new("give either -o or --out-dir, not both")),
        (None, Some(folder)) => batch::run(&settings, folder),
        (None, None) if settings.report.is_none() => {
            Err(Failure::new("no output: add -o FILE, or -o - for standard output"))
        }
        (destination, None) => run_one(&settings, destination.as_deref()),
    }
}

fn run_one(settings: &Settings, destination: Option<&Path>) -> Result {
    let mut input = Input::default();
    settings.inputs.iter().try_for_each(|path| input.set(path.into()))?;
    let started = settings.stats.map(|_| Instant::now());
    let file = input.read()?;
    let words = spvopt::read_module(&file, settings.env)?;
    // Only a big-endian file is needed again, and the memory is better reused than faulted in anew.
    let file = if output::is_big_endian(&file) {
        file
    } else {
        drop(file);
        Vec::new()
    };
    let mut progress = settings.progress.clone();
    let mut recorder = settings.report.as_ref().map(|path| Recorder::new(path, settings, &words)).transpose()?;
    let optimized = settings.optimizer.run_with(&words, |event| observe(&event, &mut progress, recorder.as_mut()));
    recorder.map(|recorder| recorder.finish(optimized.as_ref().err())).transpose()?;
    let optimized = optimized?;
    progress.finish(&optimized);
    destination.map(|path| output::write_module(path, &optimized, &file)).transpose()?;

    if let (Some(format), Some(started)) = (settings.stats, started) {
        let input = settings.inputs.first().cloned().unwrap_or_else(|| output::STANDARD.into());
        let sizes = Ok((4 * words.len(), 4 * optimized.len()));
        let output = destination.map(Path::to_owned).unwrap_or_default();
        let text = stats::render(format, &[Row { input, output, sizes, time: started.elapsed() }]);
        let is_taken =
            destination.into_iter().chain(settings.report.as_deref()).any(|path| path == Path::new(output::STANDARD));
        if is_taken { progress::say(&text) } else { console::print(&text)? }
    }
    Ok(())
}

/// Both observers time passes, so neither does its slow work while the other's clock runs.
fn observe(event: &Event<'_>, progress: &mut Progress, mut recorder: Option<&mut Recorder<'_>>) {
    recorder.iter_mut().for_each(|recorder| recorder.stop_clock());
    progress.observe(event);
    recorder.iter_mut().for_each(|recorder| recorder.observe(event));
}
