//! Giving inlined code a chain of `DebugInlinedAt` that ends at its call.

use super::Set;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::DebugOp;
use spvopt_ir::{Globals, Location, LocationId, Query, Value};

/// Moves the scopes of inlined code under one call.
#[derive(Debug)]
pub struct CallSite {
    call: Location,
    /// What each chain of `DebugInlinedAt` in the callee became.
    chains: FxHashMap<Option<Value>, Value>,
    locations: FxHashMap<LocationId, LocationId>,
}

impl CallSite {
    /// `None` if the call has no scope, and so there is nothing to say.
    pub fn at(globals: &Globals, call: LocationId) -> Option<Self> {
        let call = *globals.location(call);
        call.scope.map(|_| Self { call, chains: FxHashMap::default(), locations: FxHashMap::default() })
    }

    /// The location that a callee's instruction has once it is inlined.
    pub fn relocate(&mut self, globals: &mut Globals, id: LocationId) -> LocationId {
        if let Some(&known) = self.locations.get(&id) {
            return known;
        }
        let mut location = *globals.location(id);
        match &mut location.scope {
            Some(scope) => scope.inlined_at = self.extend_chain(globals, scope.inlined_at),
            None => location.scope = self.call.scope,
        }
        *self.locations.entry(id).or_insert(globals.add_location(location))
    }

    fn extend_chain(&mut self, globals: &mut Globals, chain: Option<Value>) -> Option<Value> {
        let scope = self.call.scope?;
        let set = Set { import: scope.set, void: scope.void };
        // The operands of a link before its optional link to the next.
        let fixed = if set.is_non_semantic(globals) { 2 } else { 1 };
        let mut links = SmallVec::<[Value; 8]>::new();
        let mut rest = chain;
        while let Some(link) = rest.filter(|_| !self.chains.contains_key(&rest) && links.len() < globals.value_count())
        {
            links.push(link);
            rest = globals.debug_info(link)?.1.get(fixed).copied();
        }

        let mut outer = *self.chains.entry(rest).or_insert_with(|| {
            let first_line = self.call.debug_line.map(|line| line.lines[0]);
            let line = first_line
                .and_then(|line| globals.scalar(line))
                .or(self.call.line.map(|line| line.line.into()))
                .unwrap_or(0) as u32;
            let line_id = set.is_non_semantic(globals).then(|| globals.u32_constant(line));
            let operands: SmallVec<[Value; 3]> =
                line_id.into_iter().chain([scope.scope]).chain(scope.inlined_at).collect();
            set.declare(globals, DebugOp::InlinedAt, &operands, line_id.map_or(Some(line), |_| None).as_slice())
        });
        for &link in links.iter().rev() {
            let operands: SmallVec<[Value; 3]> =
                globals.debug_info(link)?.1.iter().copied().take(fixed).chain([outer]).collect();
            let line = globals.inst(link).literals().get(1).copied();
            outer = set.declare(globals, DebugOp::InlinedAt, &operands, line.as_slice());
            self.chains.insert(Some(link), outer);
        }
        Some(outer)
    }
}
