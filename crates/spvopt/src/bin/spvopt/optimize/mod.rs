//! `spvopt` with no subcommand, which stands in for `spirv-opt`.

mod batch;
mod help;
mod progress;
mod settings;
mod stats;

use crate::console::{self, Failure, Result};
use crate::input::Input;
use crate::output;
use settings::{Request, Settings};
use stats::Row;
use std::time::Instant;

pub fn run(arguments: lexopt::Parser) -> Result {
    let settings = match Settings::parse(arguments)? {
        Request::Optimize(settings) => *settings,
        Request::Help(topic) => return console::print(&help::text(topic.as_deref())?),
        Request::Version => return console::version(),
    };
    match (&settings.destination, &settings.folder) {
        (Some(_), Some(_)) => Err(Failure::new("give either -o or --out-dir, not both")),
        (None, Some(folder)) => batch::run(&settings, folder),
        (Some(destination), None) => run_one(&settings, destination),
        (None, None) => Err(Failure::new("no output: add -o FILE, or -o - for standard output")),
    }
}

fn run_one(settings: &Settings, destination: &std::path::Path) -> Result {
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
    let optimized = settings.optimizer.run_with(&words, |event| progress.observe(event))?;
    progress.finish(&optimized);
    output::write_module(destination, &optimized, &file)?;

    if let (Some(format), Some(started)) = (settings.stats, started) {
        let input = settings.inputs.first().cloned().unwrap_or_else(|| output::STANDARD.into());
        let sizes = Ok((4 * words.len(), 4 * optimized.len()));
        let text = stats::render(format, &[Row { input, output: destination.into(), sizes, time: started.elapsed() }]);
        // Standard output may be taken by the module.
        if destination.as_os_str() == output::STANDARD { progress::say(&text) } else { console::print(&text)? }
    }
    Ok(())
}
