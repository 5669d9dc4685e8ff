//! Deciding, before anything is written, that no output lands on an input or on another output.

use super::identity::{Identity, Resolver, has_other_names};
use super::{Output, STANDARD};
use crate::console::{Failure, Result};
use std::collections::HashMap;
use std::hash::Hash;
use std::{fs, path::Path};

/// A file that a run means to write.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub path: &'a Path,
    pub content: Content<'a>,
}

#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// A new form of this input, which it may replace.
    From(&'a Path),
    /// Something else, as a message calls it.
    Other(&'static str),
}

impl<'a> Claim<'a> {
    pub fn new_form(path: &'a Path, input: &'a Path) -> Self {
        Self { path, content: Content::From(input) }
    }

    pub fn other(path: &'a Path, what: &'static str) -> Self {
        Self { path, content: Content::Other(what) }
    }

    fn described(&self) -> String {
        match self.content {
            Content::From(input) => format!("the output for '{}'", input.display()),
            Content::Other(what) => what.to_owned(),
        }
    }
}

/// Plans a run with one output.
pub fn plan_one(claim: Claim<'_>, other_inputs: &[&Path]) -> Result<Output> {
    Ok(plan(&[claim], other_inputs)?.swap_remove(0).expect("the first claim repeats none"))
}

/// The output for each claim, or none for one that repeats an earlier claim. `other_inputs` are those that no claim
/// may replace.
pub fn plan(claims: &[Claim<'_>], other_inputs: &[&Path]) -> Result<Vec<Option<Output>>> {
    // The usual run cannot collide.
    if let ([Claim { path, content: Content::From(_) }], []) = (claims, other_inputs)
        && !fs::metadata(path).is_ok_and(|metadata| has_other_names(&metadata))
    {
        return Ok(vec![Some(Output::new(path, false))]);
    }
    let mut resolver = Resolver::default();
    let mut identify = |path, stream| resolver.identify(or_stream(path, stream));
    let mut writes: Vec<Write<'_>> = Vec::new();
    let mut by_name = HashMap::new();
    for (position, &claim) in claims.iter().enumerate() {
        let source = match claim.content {
            Content::From(input) => Some((input, identify(input, STANDARD_INPUT))),
            Content::Other(_) => None,
        };
        let write = Write { position, claim, source, target: identify(claim.path, STANDARD_OUTPUT) };
        let first = *by_name.entry(write.target.name.clone()).or_insert(writes.len());
        match writes.get(first).filter(|_| !write.target.is_device) {
            None => writes.push(write),
            Some(earlier) if earlier.repeats(&write) => {}
            Some(earlier) => return Err(earlier.collision_with(&write)),
        }
    }

    let others: Vec<_> = other_inputs.iter().map(|&path| (path, identify(path, STANDARD_INPUT))).collect();
    let sources = writes.iter().filter_map(|write| Some((Some(write.position), write.source.as_ref()?)));
    let reads = sources.chain(others.iter().map(|input| (None, input)));
    let readers = grouped(reads.filter_map(|read| Some((read.1.1.file.as_ref()?, read))));
    let writers = grouped(writes.iter().filter_map(|write| Some((write.target.file.as_ref()?, ()))));
    let mut outputs: Vec<Option<Output>> = claims.iter().map(|_| None).collect();
    for write in &writes {
        let file = write.target.file.as_ref();
        let readers = file.and_then(|file| readers.get(file)).map_or(&[][..], Vec::as_slice);
        // Hard links among the inputs are no obstacle to replacing each, since each then gets a file of its own.
        let is_own_file = write.source.as_ref().is_some_and(|(_, source)| source.file.as_ref() == file);
        let is_hit = |input: &Identity| !is_own_file || input.name == write.target.name;
        let victim = readers.iter().find(|(reader, (_, input))| *reader != Some(write.position) && is_hit(input));
        if let Some((_, (input, _))) = victim {
            let (what, path, input) = (write.claim.described(), write.claim.path.display(), input.display());
            return Err(Failure::new(format!("{what} needs a file of its own, but '{path}' is the input '{input}'")));
        }
        let is_shared = readers.iter().any(|(_, (_, input))| input.name != write.target.name)
            || file.is_some_and(|file| writers[file].len() > 1);
        outputs[write.position] = Some(Output::new(write.claim.path, is_shared));
    }
    Ok(outputs)
}

/// Whether what is printed would end up in this file.
pub fn shares_standard_output(path: &Path) -> bool {
    let [this, standard] =
        [path, STANDARD.as_ref()].map(|path| Resolver::default().identify(or_stream(path, STANDARD_OUTPUT)));
    path == Path::new(STANDARD) || (this.name == standard.name && !this.is_device)
}

const STANDARD_INPUT: &str = "/dev/stdin";
const STANDARD_OUTPUT: &str = "/dev/stdout";

/// A standard stream may be redirected to a file that is also named.
fn or_stream<'a>(path: &'a Path, stream: &'static str) -> &'a Path {
    if path.as_os_str() == STANDARD { stream.as_ref() } else { path }
}

/// A claim, with the files that its paths lead to.
struct Write<'a> {
    position: usize,
    claim: Claim<'a>,
    source: Option<(&'a Path, Identity)>,
    target: Identity,
}

impl Write<'_> {
    fn repeats(&self, other: &Self) -> bool {
        matches!((&self.source, &other.source), (Some((_, a)), Some((_, b))) if a.name == b.name)
    }

    fn collision_with(&self, later: &Self) -> Failure {
        let path = later.claim.path.display();
        Failure::new(match (&self.source, &later.source) {
            (Some((a, _)), Some((b, _))) => {
                format!("'{}' and '{}' would both be written to '{path}'", a.display(), b.display())
            }
            _ => {
                let (what, earlier) = (later.claim.described(), self.claim.described());
                format!("{what} needs a file of its own, but '{path}' also takes {earlier}")
            }
        })
    }
}

fn grouped<K: Eq + Hash, V>(pairs: impl Iterator<Item = (K, V)>) -> HashMap<K, Vec<V>> {
    let mut groups = HashMap::<K, Vec<V>>::new();
    pairs.for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}
