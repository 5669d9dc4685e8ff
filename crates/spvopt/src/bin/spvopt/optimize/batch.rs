//! `--out-dir`: optimizing a tree of modules on all cores.

use super::depfile;
use super::progress::say;
use super::settings::Settings;
use super::stats::{self, Row};
use crate::console::{self, Failure, Result};
use crate::files::{self, Claim, Found, Output};
use crate::heap;
use indicatif::{ProgressBar, ProgressStyle};
use spvopt::{Event, Verification};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{cmp::Reverse, fs, thread};

#[derive(Debug)]
struct Job {
    input: PathBuf,
    output: Output,
    size: u64,
}

/// What the optimizer made of some bytes.
#[derive(Debug)]
struct Outcome {
    words: std::result::Result<Vec<u32>, spvopt::Error>,
    warnings: Vec<String>,
    verifications: Vec<Verification>,
    absent_constants: Vec<String>,
}

/// The constants of `--specialize` that no module so far has had, once there has been a module.
type NeverFound = Mutex<Option<Vec<String>>>;

/// The outcomes for inputs that may come again, which are those that share their size with another.
type Shared = Mutex<HashMap<Vec<u8>, Arc<OnceLock<Outcome>>>>;

pub fn run(settings: &Settings, folder: &Path) -> Result {
    if settings.progress.prints_modules || settings.progress.reports_times || settings.progress.explanations.is_some() {
        return Err(Failure::new("--explain, --print-all and --time-report describe one module: use -o, or --stats"));
    }
    if settings.report.is_some() {
        return Err(Failure::new("--report describes one module: use -o, or --stats"));
    }
    let (mut jobs, mut rows, depfile) = find_jobs(settings, folder)?;
    let rule = |job: &Job| depfile::rule(job.output.path(), [&*job.input].into_iter().chain(settings.other_inputs()));
    let rules = depfile.as_ref().map(|_| jobs.iter().map(rule).collect::<Result<String>>()).transpose()?;
    // The largest go first, so that no core is left with one at the end.
    jobs.sort_by_key(|job| Reverse(job.size));

    let bar = if settings.progress.is_quiet { ProgressBar::hidden() } else { ProgressBar::new(jobs.len() as u64) };
    bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} modules").expect("the template is well formed"));
    let (next, shared, never_found) = (AtomicUsize::new(0), Shared::default(), NeverFound::default());
    let work = || -> Vec<Row> {
        heap::grow();
        let indices =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&index| index < jobs.len());
        let run = |index: usize| {
            let job = &jobs[index];
            let has_twin = [index.wrapping_sub(1), index + 1]
                .iter()
                .any(|&other| jobs.get(other).is_some_and(|other| other.size == job.size));
            let started = Instant::now();
            let mut verifications = Vec::new();
            let sizes = optimize(settings, job, has_twin.then_some(&shared), &bar, &never_found, &mut verifications);
            bar.inc(1);
            let (input, output) = (job.input.clone(), job.output.path().to_owned());
            let sizes = sizes.map_err(|failure| failure.to_string());
            Row { input, output, sizes, time: started.elapsed(), verifications }
        };
        indices.map(run).collect()
    };
    let threads = settings.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from).min(jobs.len());
    if threads > 1 {
        files::hold_for_all_threads();
    }
    thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        rows.extend(work());
        rows.extend(others.into_iter().flat_map(|other| other.join().expect("the library catches panics")));
    });
    bar.finish_and_clear();

    rows.sort_by(|a, b| a.input.cmp(&b.input));
    let failures: Vec<String> = rows
        .iter()
        .filter_map(|row| Some(format!("error: {}: {}\n", row.input.display(), row.sizes.as_ref().err()?)))
        .collect();
    say(&failures.concat());
    if let Some(format) = settings.stats {
        console::print(&stats::render(format, &rows))?;
    }
    if !failures.is_empty() {
        return Err(Failure::new(format!("{} of {} files failed", failures.len(), rows.len())));
    }
    if let Some(constant) = never_found.into_inner().unwrap_or_else(PoisonError::into_inner).iter().flatten().next() {
        return Err(Failure::new(format!("specialize: no module has the specialization constant '{constant}'")));
    }
    depfile.zip(rules).map_or(Ok(()), |(depfile, rules)| depfile.write(rules.as_bytes()))
}

/// The files to optimize, a failed row for each place that cannot be read, and the depfile.
fn find_jobs(settings: &Settings, folder: &Path) -> Result<(Vec<Job>, Vec<Row>, Option<Output>)> {
    let (mut found, mut unreadable) = (Vec::new(), Vec::new());
    for root in &settings.inputs {
        for Found { path: input, size } in files::modules_under(root, Some(folder)) {
            let relative = input.strip_prefix(root).ok().filter(|relative| !relative.as_os_str().is_empty());
            let output = folder.join(relative.or(input.file_name().map(Path::new)).unwrap_or(&input));
            let output = settings.format.name_for(output);
            match size {
                Ok(size) => found.push((input, output, size)),
                Err(cause) => unreadable.push(Row {
                    input,
                    output,
                    sizes: Err(cause),
                    time: Duration::ZERO,
                    verifications: Vec::new(),
                }),
            }
        }
    }
    if found.is_empty() && unreadable.is_empty() {
        return Err(Failure::new("--out-dir has nothing to optimize: name files, or folders that hold .spv files"));
    }
    let depfile = settings.depfile.as_deref().map(|path| Claim::other(path, "the depfile"));
    let claims: Vec<_> = found.iter().map(|(input, output, _)| Claim::new_form(output, input)).chain(depfile).collect();
    let mut outputs = files::plan(&claims, &settings.other_inputs().collect::<Vec<_>>())?;
    let depfile = depfile.and_then(|_| outputs.pop()?);
    let jobs = found.into_iter().zip(outputs);
    let jobs = jobs.filter_map(|((input, _, size), output)| Some(Job { input, output: output?, size }));
    Ok((jobs.collect(), unreadable, depfile))
}

/// Returns the bytes of the input and of the output.
fn optimize(
    settings: &Settings,
    job: &Job,
    shared: Option<&Shared>,
    bar: &ProgressBar,
    never_found: &NeverFound,
    verifications: &mut Vec<Verification>,
) -> Result<(usize, usize)> {
    let file = fs::read(&job.input).map_err(Failure::new)?;
    let slot = shared
        .map(|shared| shared.lock().unwrap_or_else(PoisonError::into_inner).entry(file.clone()).or_default().clone());
    let slot = slot.unwrap_or_default();
    let outcome = slot.get_or_init(|| {
        let (mut warnings, mut verifications, mut absent_constants) = (Vec::new(), Vec::new(), Vec::new());
        let words = spvopt::read_module(&file, settings.rules.env).and_then(|words| {
            settings.optimizer.run_with(&words, |event| match event {
                Event::Warning { message, .. } => warnings.push(message.to_owned()),
                Event::Verified { verification, .. } => verifications.push(verification.clone()),
                Event::AbsentConstant { constant, .. } => absent_constants.push(constant.to_owned()),
                _ => {}
            })
        });
        Outcome { words, warnings, verifications, absent_constants }
    });
    verifications.clone_from(&outcome.verifications);
    for warning in outcome.warnings.iter().filter(|_| !settings.progress.is_quiet) {
        bar.suspend(|| say(&format!("warning: {}: {warning}\n", job.input.display())));
    }
    let words = outcome.words.as_ref().map_err(Failure::new)?;
    let absent = &outcome.absent_constants;
    (never_found.lock().unwrap_or_else(PoisonError::into_inner))
        .get_or_insert_with(|| absent.clone())
        .retain(|constant| absent.contains(constant));
    if let Some(parent) = job.output.path().parent().filter(|parent| !parent.is_dir()) {
        fs::create_dir_all(parent)
            .map_err(|error| Failure::new(format!("cannot create '{}': {error}", parent.display())))?;
    }
    job.output.refuse_pipe()?;
    settings.write(&job.output, words, &file)?;
    Ok((file.len(), 4 * words.len()))
}
