//! Keeps each result under one id from pass to pass, so that a diff shows only what changed.
//!
//! The writer numbers new results afresh each time, and some passes renumber everything. So a result that does not
//! have its input id takes that of the instruction in the last module that is most like it. However well that goes,
//! the outcome is the same module under other ids.

use crate::alignment::aligned_pairs;
use crate::listing;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};
use spvopt_format::Op;
use spvopt_format::binary::{DecodeError, Definitions, Header, Instruction, decode, encode};
use std::hash::{BuildHasher, Hash, Hasher};

/// What each round of matching compares. The surest matches are made first.
const ROUNDS: [Likeness; 5] =
    [Likeness::Operands(3), Likeness::Operands(1), Likeness::Operands(0), Likeness::Operands(0), Likeness::Type];

#[derive(Clone, Copy)]
enum Likeness {
    /// The whole instruction, and this many levels of definitions behind it.
    Operands(usize),
    /// Only the opcode, and the first word, which is a value's type.
    Type,
}

pub struct Renumbering {
    /// Whether each of the input's results is a label.
    input: FxHashMap<u32, bool>,
    last: Vec<Shape>,
    next_id: u32,
}

/// An instruction, divided into its ids and all the rest.
struct Shape {
    op: Op,
    result: Option<u32>,
    /// The words after the first, and whether each is an id.
    words: Vec<(u32, bool)>,
    /// A hash of its result's debug name.
    name: u64,
}

/// The id to show for each result that has been given one so far.
type Settled = FxHashMap<u32, u32>;

impl Renumbering {
    pub fn new(input: &[u32]) -> Result<Self, DecodeError> {
        let last = shapes(input)?;
        let results = last.iter().filter_map(|shape| Some((shape.result?, shape.op == Op::Label)));
        Ok(Self { input: results.collect(), last, next_id: decode(input)?.0.bound })
    }

    /// The next module of the run, under lasting ids.
    pub fn follow(&mut self, words: &[u32]) -> Result<Vec<u32>, DecodeError> {
        let mut shapes = shapes(words)?;
        let mut settled = self.kept_ids(&shapes);
        let results = shapes.iter().filter(|shape| shape.result.is_some()).count();
        for likeness in ROUNDS {
            if settled.len() < results {
                self.inherit(&shapes, &mut settled, likeness);
            }
        }
        for (word, _) in shapes.iter_mut().flat_map(|shape| &mut shape.words).filter(|(_, is_id)| *is_id) {
            *word = *settled.entry(*word).or_insert_with(|| self.unused_id());
        }
        let mut out = Header { bound: self.next_id, ..decode(words)?.0 }.to_words().to_vec();
        for shape in &mut shapes {
            shape.result = shape.result.map(|id| settled[&id]);
            encode(&mut out, shape.op, &shape.words.iter().map(|&(word, _)| word).collect::<Vec<_>>());
        }
        self.last = shapes;
        Ok(out)
    }

    fn unused_id(&mut self) -> u32 {
        loop {
            let id = self.next_id.max(1);
            self.next_id = id.wrapping_add(1);
            if !self.input.contains_key(&id) {
                return id;
            }
        }
    }

    /// No pass turns a label into anything else, so if one seems to have, the module has been renumbered.
    fn kept_ids(&self, shapes: &[Shape]) -> Settled {
        let shared = shapes.iter().filter_map(|shape| {
            let id = shape.result?;
            Some((id, *self.input.get(&id)? == (shape.op == Op::Label)))
        });
        shared.map(|(id, is_alike)| is_alike.then_some((id, id))).collect::<Option<_>>().unwrap_or_default()
    }

    /// Pairs instructions that are the only ones of their kind, and then those that a diff lines up.
    fn inherit(&self, shapes: &[Shape], settled: &mut Settled, likeness: Likeness) {
        let mut taken: FxHashSet<u32> = settled.values().copied().collect();
        let old = fingerprints(&self.last, |id| taken.contains(&id).then_some(id), likeness);
        let new = fingerprints(shapes, |id| settled.get(&id).copied(), likeness);
        for (before, after) in aligned_pairs(&old, &new) {
            if let (Some(lasting), Some(id)) = (self.last[before].result, shapes[after].result)
                && !settled.contains_key(&id)
                && taken.insert(lasting)
            {
                settled.insert(id, lasting);
            }
        }
    }
}

fn shapes(words: &[u32]) -> Result<Vec<Shape>, DecodeError> {
    let instructions = listing::instructions(words)?;
    let names = listing::source_names(&instructions);
    let mut definitions = Definitions::default();
    let shape = |instruction: &Instruction<'_>| {
        definitions.record(instruction);
        let Instruction { op, result_type, result, .. } = *instruction;
        let mut words: Vec<_> = result_type.into_iter().chain(result).map(|id| (id, true)).collect();
        instruction.visit_operands(&definitions, |operand| {
            words.extend(operand.words.iter().map(|&word| (word, operand.kind.is_id())));
        })?;
        Ok(Shape { op, result, words, name: FxBuildHasher.hash_one(result.and_then(|id| names.get(&id))) })
    };
    instructions.iter().map(shape).collect()
}

/// A hash of each instruction, in which an id that is not settled stands for its definition.
fn fingerprints(shapes: &[Shape], settled: impl Fn(u32) -> Option<u32>, likeness: Likeness) -> Vec<u64> {
    let (depth, words_of_unsettled) = match likeness {
        Likeness::Operands(depth) => (depth, usize::MAX),
        Likeness::Type => (0, 1),
    };
    let mut hashes = Vec::new();
    for _ in 0..=depth {
        let defined: FxHashMap<Option<u32>, u64> = shapes.iter().map(|shape| shape.result).zip(hashes).collect();
        let hash = |shape: &Shape| {
            let mut hasher = FxHasher::default();
            (shape.op.0, shape.name).hash(&mut hasher);
            let is_unsettled = shape.result.is_some_and(|id| settled(id).is_none());
            for &(word, is_id) in shape.words.iter().take(if is_unsettled { words_of_unsettled } else { usize::MAX }) {
                let known = if is_id { settled(word) } else { Some(word) };
                known.ok_or_else(|| defined.get(&Some(word))).hash(&mut hasher);
            }
            hasher.finish()
        };
        hashes = shapes.iter().map(hash).collect();
    }
    hashes
}
