//! The rules between the lanes of a subgroup.
//!
//! Breaking one is undefined behaviour, but a run goes on and only notes it. Many front ends put `NonUniform` on the
//! wrong id, and invented inputs differ between lanes where real ones do not, so what matters is which module does it.

use super::Run;
use super::invocation::Invocation;
use crate::address::{ELEMENT, REGION};
use crate::module::Module;
use crate::random::mix;

/// Accesses beyond this many in one workgroup are not compared, so that a long run does not fill memory.
const MAX_NOTED_ACCESSES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneRule {
    /// Lanes that access an array of descriptors together choose the same one, unless the operand is `NonUniform`.
    UniformDescriptor,
    /// All of a quad takes a derivative together.
    WholeQuad,
    /// No lane waits in a loop for one that has left it, and that waits for it at the merge block.
    WaitsEnd,
}

/// For each rule, the line of the first instruction that broke it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Breaches([Option<u32>; LaneRule::ALL.len()]);

impl LaneRule {
    const ALL: [Self; 3] = [Self::UniformDescriptor, Self::WholeQuad, Self::WaitsEnd];
}

impl Breaches {
    pub fn note(&mut self, rule: LaneRule, line: u32) {
        self.0[rule as usize].get_or_insert(line);
    }

    pub fn only(self, kept: LaneRule) -> Self {
        Self(LaneRule::ALL.map(|rule| self.0[rule as usize].filter(|_| rule == kept)))
    }

    fn has(self, rule: LaneRule) -> bool {
        self.0[rule as usize].is_some()
    }

    /// The breaches of those rules that `other` keeps.
    pub fn beyond(self, other: Self) -> Self {
        Self(LaneRule::ALL.map(|rule| self.0[rule as usize].filter(|_| !other.has(rule))))
    }

    pub fn is_empty(self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    /// One of them in words, if there is any.
    pub fn describe(self, module: &Module<'_>) -> Option<String> {
        let (rule, line) = LaneRule::ALL.into_iter().find_map(|rule| Some((rule, self.0[rule as usize]?)))?;
        let what = match rule {
            LaneRule::UniformDescriptor => "a descriptor index that differs between lanes without NonUniform",
            LaneRule::WholeQuad => "a derivative in divergent control flow",
            LaneRule::WaitsEnd => "a wait that cannot end, since the lanes that would end it wait after the loop,",
        };
        Some(format!("{what} at {}", module.describe(line)))
    }
}

impl Run<'_, '_> {
    /// Compares the descriptor that an invocation accesses with those of the lanes that took this step with it.
    ///
    /// They are found by where they were, and not by waiting for them, which would change the order of invocations.
    pub(super) fn note_descriptor(&mut self, invocation: &Invocation, address: u64) {
        let place = mix(self.shared.order.subgroup.start.into(), invocation.next as u64);
        let instance = invocation.path.iter().fold(mix(place, address / REGION), |instance, &(step, iteration)| {
            mix(instance, u64::from(step) << 32 | u64::from(iteration))
        });
        let element = address / ELEMENT;
        if self.descriptors.len() < MAX_NOTED_ACCESSES
            && *self.descriptors.entry(instance).or_insert(element) != element
        {
            self.report.breaches.note(LaneRule::UniformDescriptor, self.program.lines[invocation.next - 1]);
        }
    }
}
