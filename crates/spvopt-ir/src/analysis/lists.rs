//! A compact table of lists, for analyses that group things by a dense index.

use std::ops::Range;

/// Many short lists in one allocation, each found by an index.
#[derive(Debug)]
pub struct Lists<T> {
    ends: Vec<u32>,
    entries: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups entries by their index, which is below `count`, keeping their order.
    pub fn group(count: usize, pairs: &[(u32, T)]) -> Self {
        if pairs.is_empty() {
            return Self { ends: Vec::new(), entries: Vec::new() };
        }
        let mut ends = vec![0; count + 1];
        pairs.iter().for_each(|&(index, _)| ends[index as usize + 1] += 1);
        ends.iter_mut().fold(0, |before, end| {
            *end += before;
            *end
        });
        let mut entries: Vec<T> = pairs.iter().map(|pair| pair.1).collect();
        for &(index, entry) in pairs {
            entries[ends[index as usize] as usize] = entry;
            ends[index as usize] += 1;
        }
        Self { ends, entries }
    }
}

impl<T> Lists<T> {
    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        self.joined(index..index + 1)
    }

    /// Some neighbouring lists, end to end.
    #[inline]
    pub fn joined(&self, indices: Range<usize>) -> &[T] {
        let Some(&end) = self.ends.get(indices.end.wrapping_sub(1)) else { return &[] };
        let start = indices.start.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.entries[start as usize..end as usize]
    }
}

impl<T, List: IntoIterator<Item = T>> FromIterator<List> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = List>>(lists: I) -> Self {
        let (mut ends, mut entries) = (Vec::new(), Vec::new());
        for list in lists {
            entries.extend(list);
            ends.push(entries.len() as u32);
        }
        Self { ends, entries }
    }
}
