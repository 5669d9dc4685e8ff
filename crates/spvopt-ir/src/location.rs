//! Where an instruction came from in the source: what `OpLine`, `DebugLine` and `DebugScope` say about it.

use crate::{Globals, Value};

/// A [`Location`] in the module's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocationId(u32);

impl LocationId {
    pub const NONE: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub line: Option<Line>,
    pub debug_line: Option<DebugLine>,
    pub scope: Option<Scope>,
}

/// The operands of `OpLine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub file: Value,
    pub line: u32,
    pub column: u32,
}

/// The operands of `DebugLine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugLine {
    pub void: Value,
    pub set: Value,
    pub source: Value,
    pub lines: [Value; 2],
    pub columns: [Value; 2],
}

/// The operands of `DebugScope`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    pub void: Value,
    pub set: Value,
    pub scope: Value,
    pub inlined_at: Option<Value>,
}

impl Location {
    /// Visits each global value that it refers to.
    pub fn visit_values(&mut self, mut visit: impl FnMut(&mut Value)) {
        if let Some(line) = &mut self.line {
            visit(&mut line.file);
        }
        if let Some(DebugLine { void, set, source, lines, columns }) = &mut self.debug_line {
            [void, set, source].into_iter().chain(lines).chain(columns).for_each(&mut visit);
        }
        if let Some(Scope { void, set, scope, inlined_at }) = &mut self.scope {
            [void, set, scope].into_iter().chain(inlined_at).for_each(&mut visit);
        }
    }
}

impl Globals {
    #[inline]
    pub fn location(&self, id: LocationId) -> &Location {
        &self.locations[id.index()]
    }

    /// Every location that was ever added, the empty one first.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    pub fn add_location(&mut self, location: Location) -> LocationId {
        if location == Location::default() {
            return LocationId::NONE;
        }
        self.locations.push(location);
        LocationId(self.locations.len() as u32 - 1)
    }

    /// Changes the location of every instruction in the module.
    pub fn edit_locations(&mut self, mut edit: impl FnMut(&mut Location)) {
        for location in &mut self.locations[1..] {
            let before = *location;
            edit(location);
            self.changed |= before != *location;
        }
    }
}
