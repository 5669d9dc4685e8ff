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
use std::ops::Range;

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
    last: Shapes,
    next_id: u32,
}

/// A module whose ids are replaced by slots, which count from zero, so that the tables about them are dense.
#[derive(Default)]
struct Shapes {
    shapes: Vec<Shape>,
    /// Each word after an instruction's first, and whether it is a slot.
    words: Vec<(u32, bool)>,
    /// The id in each slot.
    ids: Vec<u32>,
}

struct Shape {
    op: Op,
    /// The slot of its result.
    result: Option<usize>,
    words: Range<usize>,
    /// A hash of its result's debug name.
    name: u64,
}

/// For each slot, the id to show, once it has been given one.
type Settled = Vec<Option<u32>>;

impl Renumbering {
    pub fn new(input: &[u32]) -> Result<Self, DecodeError> {
        let last = Shapes::of(input)?;
        let results = last.shapes.iter().filter_map(|shape| Some((last.ids[shape.result?], shape.op == Op::Label)));
        Ok(Self { input: results.collect(), last, next_id: decode(input)?.0.bound })
    }

    /// The next module of the run, under lasting ids.
    pub fn follow(&mut self, words: &[u32]) -> Result<Vec<u32>, DecodeError> {
        let mut module = Shapes::of(words)?;
        let mut settled = self.kept_ids(&module).unwrap_or_else(|| vec![None; module.ids.len()]);
        let kept: FxHashSet<u32> = settled.iter().copied().flatten().collect();
        let mut taken: Settled = self.last.ids.iter().map(|id| kept.get(id).copied()).collect();
        for likeness in ROUNDS {
            if module.shapes.iter().filter_map(|shape| shape.result).any(|slot| settled[slot].is_none()) {
                self.inherit(&module, &mut settled, &mut taken, likeness);
            }
        }
        module.ids = settled.into_iter().map(|id| id.unwrap_or_else(|| self.unused_id())).collect();
        let (mut out, mut operands) =
            (Header { bound: self.next_id, ..decode(words)?.0 }.to_words().to_vec(), Vec::new());
        for shape in &module.shapes {
            let shown = |&(word, is_slot): &(u32, bool)| if is_slot { module.ids[word as usize] } else { word };
            operands.clear();
            operands.extend(module.words[shape.words.clone()].iter().map(shown));
            encode(&mut out, shape.op, &operands);
        }
        self.last = module;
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
    fn kept_ids(&self, module: &Shapes) -> Option<Settled> {
        let mut settled = vec![None; module.ids.len()];
        for shape in &module.shapes {
            let Some((slot, id)) = shape.result.map(|slot| (slot, module.ids[slot])) else { continue };
            if let Some(&was_label) = self.input.get(&id) {
                settled[slot] = Some((was_label == (shape.op == Op::Label)).then_some(id)?);
            }
        }
        Some(settled)
    }

    /// Pairs instructions that are the only ones of their kind, and then those that a diff lines up. `taken` has the
    /// last module's ids that are in use again.
    fn inherit(&self, module: &Shapes, settled: &mut Settled, taken: &mut Settled, likeness: Likeness) {
        let (old, new) = (self.last.fingerprints(taken, likeness), module.fingerprints(settled, likeness));
        for (before, after) in aligned_pairs(&old, &new) {
            if let (Some(earlier), Some(slot)) = (self.last.shapes[before].result, module.shapes[after].result)
                && settled[slot].or(taken[earlier]).is_none()
            {
                taken[earlier] = Some(self.last.ids[earlier]);
                settled[slot] = taken[earlier];
            }
        }
    }
}

impl Shapes {
    fn of(words: &[u32]) -> Result<Self, DecodeError> {
        let instructions = listing::instructions(words)?;
        let names = listing::source_names(&instructions);
        let (mut module, mut definitions) = (Self::default(), Definitions::default());
        let mut slots = FxHashMap::with_capacity_and_hasher(instructions.len(), FxBuildHasher);
        let mut slot_of = |id: u32| {
            *slots.entry(id).or_insert_with(|| {
                module.ids.push(id);
                module.ids.len() as u32 - 1
            })
        };
        for instruction in &instructions {
            definitions.record(instruction);
            let (Instruction { op, result_type, result, .. }, start) = (*instruction, module.words.len());
            module.words.extend(result_type.into_iter().chain(result).map(|id| (slot_of(id), true)));
            instruction.visit_operands(&definitions, |operand| {
                let is_id = operand.kind.is_id();
                module
                    .words
                    .extend(operand.words.iter().map(|&word| (if is_id { slot_of(word) } else { word }, is_id)));
            })?;
            let name = FxBuildHasher.hash_one(result.and_then(|id| names.get(&id)));
            let result = result.map(|id| slot_of(id) as usize);
            module.shapes.push(Shape { op, result, words: start..module.words.len(), name });
        }
        Ok(module)
    }

    /// A hash of each instruction, in which an id that is not settled stands for its definition.
    fn fingerprints(&self, settled: &Settled, likeness: Likeness) -> Vec<u64> {
        let (depth, words_of_unsettled) = match likeness {
            Likeness::Operands(depth) => (depth, usize::MAX),
            Likeness::Type => (0, 1),
        };
        let (mut hashes, mut defined) = (Vec::new(), vec![0; self.ids.len()]);
        for _ in 0..=depth {
            for (shape, hash) in self.shapes.iter().zip(hashes) {
                shape.result.into_iter().for_each(|slot| defined[slot] = hash);
            }
            let hash = |shape: &Shape| {
                let mut hasher = FxHasher::default();
                (shape.op.0, shape.name).hash(&mut hasher);
                let is_unsettled = shape.result.is_some_and(|slot| settled[slot].is_none());
                let compared = if is_unsettled { words_of_unsettled } else { usize::MAX };
                for &(word, is_slot) in self.words[shape.words.clone()].iter().take(compared) {
                    let known = if is_slot { settled[word as usize] } else { Some(word) };
                    known.ok_or_else(|| defined[word as usize]).hash(&mut hasher);
                }
                hasher.finish()
            };
            hashes = self.shapes.iter().map(hash).collect();
        }
        hashes
    }
}
