//! The kinds of seeded choice that programs are made by.

pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    /// The same on every platform, and zero for a limit of zero.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0.u32(..limit.max(1) as u32) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn choose<T>(&mut self, choices: impl Iterator<Item = T> + Clone) -> Option<T> {
        choices.clone().nth(self.below(choices.count()))
    }
}
