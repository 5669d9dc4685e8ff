//! The data that the page draws. `page/model.js` describes its form.
//!
//! Most of a module outlives a pass, so each distinct line, and each distinct state of a function, is stored once.

use crate::flow::Flow;
use crate::ids::Renumbering;
use crate::listing::{self, Part};
use crate::{Report, alignment, sources};
use imara_diff::{Interner, Token};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde_json::{Value, json};
use spvopt_format::binary::DecodeError;

#[derive(Serialize)]
struct Run<'a> {
    title: &'a str,
    command: &'a str,
    warnings: &'a [String],
    verified: &'a [String],
    error: Option<&'a str>,
    bytes: usize,
    changes: Vec<Change>,
    steps: Vec<Step<'a>>,
    lines: Vec<String>,
    parts: Vec<StoredPart>,
    sources: Vec<Value>,
}

#[derive(Serialize)]
struct Step<'a> {
    name: &'a str,
    milliseconds: f64,
    remarks: &'a [Value],
    problem: Option<String>,
    bytes: usize,
    changes: Vec<Change>,
}

/// A part before and after, and the ranges of lines that were removed and added.
type Change = (Option<usize>, Option<usize>, Vec<[usize; 4]>);

/// The run in JSON.
pub fn describe(report: &Report) -> String {
    let mut store = Store::default();
    let mut renumbering = Renumbering::new(&report.input).ok();
    let input = store.add(&report.input).unwrap_or_default();
    let (mut last, mut steps) = (input.clone(), Vec::new());
    let mut last_words = None;
    for step in &report.steps {
        let stored = step.output.as_ref().map_err(String::clone).and_then(|words| {
            // Most steps change nothing.
            if last_words == Some(words) {
                return Ok(last.clone());
            }
            let lasting = renumbering.as_mut().map_or_else(|| Ok(words.to_vec()), |ids| ids.follow(words));
            lasting.and_then(|words| store.add(&words)).map_err(|error| error.to_string())
        });
        last_words = step.output.as_ref().ok().filter(|_| stored.is_ok());
        let module = stored.as_ref().unwrap_or(&last).clone();
        steps.push(Step {
            name: &step.name,
            milliseconds: step.time.as_secs_f64() * 1e3,
            remarks: &step.remarks,
            problem: stored.err(),
            bytes: module.bytes,
            changes: store.changes(&last, &module),
        });
        last = module;
    }
    let line = |token| listing::shortened(&store.lines[Token(token)]);
    let run = Run {
        title: &report.title,
        command: &report.command,
        warnings: &report.warnings,
        verified: &report.verified,
        error: report.error.as_deref(),
        bytes: 4 * report.input.len(),
        changes: store.changes(&input, &last),
        steps,
        lines: (0..store.lines.num_tokens()).map(line).collect(),
        parts: store.parts,
        sources: remarked_sources(report),
    };
    serde_json::to_string(&run).expect("its only keys are names of fields")
}

/// The embedded files that remarks point into.
fn remarked_sources(report: &Report) -> Vec<Value> {
    let remarks = report.steps.iter().flat_map(|step| &step.remarks);
    let files: FxHashSet<&str> = remarks.filter_map(|remark| remark["file"].as_str()).collect();
    let embedded = sources::embedded(&listing::instructions(&report.input).unwrap_or_default());
    let remarked = embedded.into_iter().filter(|(file, _)| files.contains(file.as_str()));
    remarked.map(|(file, lines)| json!([file, Vec::from_iter(lines)])).collect()
}

#[derive(Default)]
struct Store {
    lines: Interner<String>,
    parts: Vec<StoredPart>,
    places: FxHashMap<(Option<u32>, Vec<u32>), usize>,
}

#[derive(Serialize)]
struct StoredPart {
    id: Option<u32>,
    name: String,
    lines: Vec<u32>,
    blocks: Vec<StoredBlock>,
    /// The kind of each, and its parent.
    constructs: Vec<(&'static str, Option<usize>)>,
}

/// Where its lines start and end, its construct, and its targets.
type StoredBlock = (usize, usize, Option<usize>, Vec<(usize, String)>);

#[derive(Clone, Default)]
struct StoredModule {
    bytes: usize,
    parts: Vec<usize>,
}

impl Store {
    fn add(&mut self, words: &[u32]) -> Result<StoredModule, DecodeError> {
        let instructions = listing::instructions(words)?;
        let parts = listing::parts(&instructions, &listing::lasting_names(words, &instructions))?;
        Ok(StoredModule { bytes: 4 * words.len(), parts: parts.into_iter().map(|part| self.add_part(part)).collect() })
    }

    fn add_part(&mut self, Part { id, name, lines, flow }: Part) -> usize {
        let lines: Vec<u32> = lines.into_iter().map(|line| self.lines.intern(line).0).collect();
        *self.places.entry((id, lines)).or_insert_with_key(|(_, lines)| {
            let Flow { blocks, constructs } = flow;
            let blocks =
                blocks.into_iter().map(|it| (it.range.start, it.range.end, it.construct, it.targets)).collect();
            let constructs = constructs.iter().map(|construct| (construct.kind, construct.parent)).collect();
            self.parts.push(StoredPart { id, name, lines: lines.clone(), blocks, constructs });
            self.parts.len() - 1
        })
    }

    /// Each part of `after` with its earlier state, and then each part that is gone.
    fn changes(&self, before: &StoredModule, after: &StoredModule) -> Vec<Change> {
        let mut earlier: FxHashMap<_, _> = before.parts.iter().map(|&part| (self.parts[part].id, part)).collect();
        let mut pairs: Vec<_> =
            after.parts.iter().map(|&part| (earlier.remove(&self.parts[part].id), Some(part))).collect();
        let gone = before.parts.iter().filter(|&&part| earlier.contains_key(&self.parts[part].id));
        pairs.extend(gone.map(|&part| (Some(part), None)));
        pairs.into_iter().map(|(before, after)| (before, after, self.hunks(before, after))).collect()
    }

    fn hunks(&self, before: Option<usize>, after: Option<usize>) -> Vec<[usize; 4]> {
        let lines = |part: Option<usize>| part.map_or(&[][..], |part| &self.parts[part].lines);
        let hunks = if before == after { Vec::new() } else { alignment::hunks(lines(before), lines(after)) };
        hunks.into_iter().map(|[removed, added]| [removed.start, removed.end, added.start, added.end]).collect()
    }
}
