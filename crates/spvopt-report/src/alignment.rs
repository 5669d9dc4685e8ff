//! Lining up two long sequences in nearly linear time.
//!
//! A diff takes time in proportion to the length times the number of changes, and a pass may change a line in every
//! block. So the sequences are first cut at the items that each has once, as patience diff does, and the library sees
//! only the stretches between those.

use imara_diff::{Algorithm, Diff, InternedInput, Interner};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::ops::Range;

/// A stretch with more items than this is cut into even pieces. Nothing in it is unique, so it repeats itself, and a
/// piece finds as much to match as the whole would.
const LONGEST_STRETCH: usize = 1024;

/// Some items of the old sequence, and the items of the new one that replace them.
pub type Hunk = [Range<usize>; 2];

/// The differences, in order and with equal items between them.
pub fn hunks<T: Copy + Eq + Hash>(old: &[T], new: &[T]) -> Vec<Hunk> {
    hunks_between(old, new, &unique_pairs(old, new))
}

fn hunks_between<T: Copy + Eq + Hash>(old: &[T], new: &[T], unique: &[(usize, usize)]) -> Vec<Hunk> {
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(0) };
    let (mut hunks, mut diff) = (Vec::new(), Diff::default());
    let mut start = (0, 0);
    for end in longest_rising(unique).into_iter().chain([(old.len(), new.len())]) {
        let stretch = [start.0..end.0, start.1..end.1];
        let count = stretch[0].len().max(stretch[1].len()).div_ceil(LONGEST_STRETCH);
        for number in 0..count {
            let [before, after] = stretch.clone().map(|side| piece(side, number, count));
            if old[before.clone()] == new[after.clone()] {
                continue;
            }
            input.clear();
            input.update_before(old[before.clone()].iter().copied());
            input.update_after(new[after.clone()].iter().copied());
            diff.compute_with(Algorithm::Myers, &input.before, &input.after, input.interner.num_tokens());
            diff.postprocess_no_heuristic(&input);
            for hunk in diff.hunks() {
                append(&mut hunks, [shifted(hunk.before, before.start), shifted(hunk.after, after.start)]);
            }
        }
        start = (end.0 + 1, end.1 + 1);
    }
    hunks
}

/// The places of equal items: first of those that each sequence has once, and then of all that no hunk touches.
pub fn aligned_pairs<T: Copy + Eq + Hash>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let (mut pairs, mut start) = (unique_pairs(old, new), (0, 0));
    for [before, after] in
        hunks_between(old, new, &pairs).into_iter().chain([[old.len()..old.len(), new.len()..new.len()]])
    {
        pairs.extend((start.0..before.start).zip(start.1..after.start));
        start = (before.end, after.end);
    }
    pairs
}

/// The places of the items that each sequence has once, in the order of the new one.
fn unique_pairs<T: Copy + Eq + Hash>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    const REPEATED: u32 = u32::MAX;
    // For each item its place in the new sequence, and for each of those the one in the old.
    let mut places = FxHashMap::with_capacity_and_hasher(new.len(), Default::default());
    let mut partners = vec![None; new.len()];
    for (&item, place) in new.iter().zip(0..) {
        places.entry(item).and_modify(|first: &mut u32| partners[*first as usize] = Some(REPEATED)).or_insert(place);
    }
    for (item, place) in old.iter().zip(0..) {
        if let Some(partner) = places.get(item).map(|&first| &mut partners[first as usize]) {
            *partner = Some(partner.map_or(place, |_| REPEATED));
        }
    }
    let pair =
        |(after, before): (usize, Option<u32>)| Some((before.filter(|&place| place != REPEATED)? as usize, after));
    partners.into_iter().enumerate().filter_map(pair).collect()
}

/// The most pairs whose first places rise too, by patience sorting.
fn longest_rising(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let (mut tops, mut links) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (number, pair) in pairs.iter().enumerate() {
        let pile = tops.partition_point(|&top| pairs[top].0 < pair.0);
        links.push(pile.checked_sub(1).map(|lower| tops[lower]));
        match tops.get_mut(pile) {
            Some(top) => *top = number,
            None => tops.push(number),
        }
    }
    let mut rising: Vec<_> =
        std::iter::successors(tops.last().copied(), |&number| links[number]).map(|number| pairs[number]).collect();
    rising.reverse();
    rising
}

fn piece(whole: Range<usize>, number: usize, count: usize) -> Range<usize> {
    let place = |number: usize| whole.start + (whole.len() as u64 * number as u64 / count as u64) as usize;
    place(number)..place(number + 1)
}

fn shifted(range: Range<u32>, by: usize) -> Range<usize> {
    range.start as usize + by..range.end as usize + by
}

fn append(hunks: &mut Vec<Hunk>, [before, after]: Hunk) {
    match hunks.last_mut() {
        Some([removed, added]) if removed.end == before.start => (removed.end, added.end) = (before.end, after.end),
        _ => hunks.push([before, after]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_turn_the_old_sequence_into_the_new() {
        // With few kinds of item nothing is unique, and with many nearly everything is.
        for kinds in [3, 50, 100_000] {
            let old: Vec<usize> = (0..3000).map(|place| place * place * 31 % kinds).collect();
            let edit = |(place, &item): (usize, &usize)| match place % 17 {
                0 => vec![],
                5 => vec![item, place % 7],
                _ => vec![item],
            };
            let mut new: Vec<usize> = old.iter().enumerate().flat_map(edit).collect();
            new.rotate_left(40);
            let mut patched = old.clone();
            for [before, after] in hunks(&old, &new).into_iter().rev() {
                patched.splice(before, new[after].iter().copied());
            }
            assert_eq!(patched, new);
            let pairs = aligned_pairs(&old, &new);
            assert!(pairs.iter().all(|&(before, after)| old[before] == new[after]));
            assert!(pairs.len() > old.len() / 2, "{} pairs among {kinds} kinds", pairs.len());
        }
    }
}
