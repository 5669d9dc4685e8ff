//! `spvopt` with no subcommand, which stands in for `spirv-opt`.

mod batch;
mod depfile;
mod format;
mod progress;
mod report;
mod settings;
mod stats;

use crate::console::{self, Failure, Result};
use crate::files::{self, Claim, Input};
use crate::flags::{About, Command, Flag, Offer};
pub use progress::Progress;
use report::Recorder;
pub use settings::Settings;
use spvopt::Event;
use stats::Row;
use std::path::{Path, PathBuf};
use std::{ffi::OsString, time::Instant};

impl Command for Settings {
    const ABOUT: About = About {
        name: None,
        replaces: Some("spirv-opt"),
        summary: "Optimizes SPIR-V modules.",
        usage: &[
            "spvopt [PASSES] [OPTIONS] [FILE] -o OUTPUT",
            "spvopt [PASSES] [OPTIONS] --out-dir FOLDER FILE_OR_FOLDER...",
            "spvopt as | dis | val | link | cfg | run | verify | link-names | completions ...   (each has its own --help)",
        ],
        notes: "FILE is binary, a hexadecimal listing or assembly. With no FILE, or with -, it reads standard input.\n\
            Passes run from left to right; start with -O. Options apply wherever they stand. @FILE stands for its words.",
        operands: Offer::Files,
    };

    fn flags() -> impl Iterator<Item = Flag<Self>> {
        settings::flags()
    }

    fn operand(&mut self, word: OsString) -> Result {
        self.add_input(word)
    }

    fn note_response_files(&mut self, files: Vec<PathBuf>) {
        self.other_inputs.extend(files);
    }

    fn run(self) -> Result {
        let settings = self.complete()?;
        match (&settings.destination, &settings.folder) {
            (Some(_), Some(_)) => Err(Failure::new("give either -o or --out-dir, not both")),
            (None, Some(folder)) => batch::run(&settings, folder),
            (None, None) if settings.report.is_none() => {
                Err(Failure::new("no output: add -o FILE, or -o - for standard output"))
            }
            (destination, None) => run_one(&settings, destination.as_deref()),
        }
    }
}

fn run_one(settings: &Settings, destination: Option<&Path>) -> Result {
    let mut input = Input::default();
    settings.inputs.iter().try_for_each(|path| input.set(path.into()))?;
    let module = destination.map(|path| Claim::new_form(path, input.path()));
    let page = settings.report.as_deref().map(|path| Claim::other(path, "the report"));
    let depfile = settings.depfile.as_deref().map(|path| Claim::other(path, "the depfile"));
    let reads = [input.path()].into_iter().chain(settings.other_inputs());
    let rule = depfile.map(|_| depfile::rule(destination.unwrap_or(files::STANDARD.as_ref()), reads)).transpose()?;
    let claims: Vec<Claim<'_>> = [module, page, depfile].into_iter().flatten().collect();
    let kept: Vec<&Path> = settings.other_inputs().chain(module.is_none().then(|| input.path())).collect();
    let mut outputs = files::plan(&claims, &kept)?.into_iter().flatten();
    let [output, page, depfile] = [module, page, depfile].map(|claim| claim.and_then(|_| outputs.next()));
    // This is asked now, since writing may put another file in the place of the one that is printed to.
    let is_printing_taken =
        settings.stats.is_some() && claims.iter().any(|claim| files::shares_standard_output(claim.path));

    let started = settings.stats.map(|_| Instant::now());
    let file = input.read()?;
    let words = spvopt::read_module(&file, settings.rules.env)?;
    // Only a big-endian file is needed again, and the memory is better reused than faulted in anew.
    let file = if files::is_big_endian(&file) {
        file
    } else {
        drop(file);
        Vec::new()
    };
    let mut progress = settings.progress.clone();
    let mut recorder = page.is_some().then(|| report::recorder(input.path(), &words));
    let mut verifications = Vec::new();
    let optimized = settings.optimizer.run_with(&words, |event| {
        observe(&event, &mut progress, recorder.as_mut());
        if let Event::Verified { verification, .. } = event {
            verifications.push(verification.clone());
        }
    });
    page.zip(recorder).map(|(page, recorder)| report::write(&page, recorder, optimized.as_ref().err())).transpose()?;
    progress.explain();
    let optimized = optimized?;
    progress.finish(&optimized);
    output.map(|output| settings.write(&output, &optimized, &file)).transpose()?;
    depfile.zip(rule).map(|(depfile, rule)| depfile.write(rule.as_bytes())).transpose()?;

    if let (Some(format), Some(started)) = (settings.stats, started) {
        let sizes = Ok((4 * words.len(), 4 * optimized.len()));
        let (input, output) = (input.path().to_owned(), destination.map(Path::to_owned).unwrap_or_default());
        let text = stats::render(format, &[Row { input, output, sizes, time: started.elapsed(), verifications }]);
        if is_printing_taken { progress::say(&text) } else { console::print(&text)? }
    }
    Ok(())
}

/// Both observers time passes, so neither does its slow work while the other's clock runs.
fn observe(event: &Event<'_>, progress: &mut Progress, mut recorder: Option<&mut Recorder>) {
    recorder.iter_mut().for_each(|recorder| recorder.stop_clock());
    progress.observe(event);
    recorder.iter_mut().for_each(|recorder| recorder.observe(event));
}
