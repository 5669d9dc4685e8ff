//! Removing the outputs that the next stage does not read, and the code behind them.

use super::accesses::{Access, Accesses};
use super::interface::{is_captured, location_counts, per_vertex_type};
use super::variables::*;
use crate::module::acts_unread;
use crate::pass::{Pass, Role};
use crate::{Options, PassError, Result};
use spvopt_format::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use spvopt_ir::{Form, Globals, Module, Query, Type, Value, ValueMap};
use std::{ops::Range, sync::Arc};

/// The stages in the order that data flows.
const STAGES: [ExecutionModel; 5] = [
    ExecutionModel::Vertex,
    ExecutionModel::TessellationControl,
    ExecutionModel::TessellationEvaluation,
    ExecutionModel::Geometry,
    ExecutionModel::Fragment,
];
/// The built-ins that only the next stage reads, unless that is the rasterizer.
const OPTIONAL_BUILT_INS: [BuiltIn; 3] = [BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

/// A part of an interface.
#[derive(Clone, Debug)]
enum Slot {
    Locations(Range<u32>),
    BuiltIn(BuiltIn),
}

const EVERY_LOCATION: Slot = Slot::Locations(0..u32::MAX);

#[derive(Clone, Debug, Default)]
struct Slots {
    /// Sorted and apart.
    locations: Vec<Range<u32>>,
    built_ins: Vec<BuiltIn>,
}

impl FromIterator<Slot> for Slots {
    fn from_iter<I: IntoIterator<Item = Slot>>(all: I) -> Self {
        let mut slots = Self::default();
        for slot in all {
            match slot {
                Slot::Locations(range) => slots.locations.push(range),
                Slot::BuiltIn(built_in) if !slots.built_ins.contains(&built_in) => slots.built_ins.push(built_in),
                Slot::BuiltIn(_) => {}
            }
        }
        slots.locations.sort_by_key(|range| range.start);
        slots.locations.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            earlier.end = if touches { earlier.end.max(later.end) } else { earlier.end };
            touches
        });
        slots
    }
}

impl Slots {
    fn meets(&self, slot: &Slot) -> bool {
        match slot {
            Slot::BuiltIn(built_in) => self.built_ins.contains(built_in),
            Slot::Locations(range) => {
                let first = self.locations.partition_point(|known| known.end <= range.start);
                self.locations.get(first).is_some_and(|known| known.start < range.end)
            }
        }
    }
}

/// One side of a stage.
struct Interface {
    model: ExecutionModel,
    counts: ValueMap<u32>,
    variables: Vec<Value>,
}

impl Interface {
    fn of(globals: &Globals, storage: StorageClass) -> Option<Self> {
        let variables = globals.variables().map(|inst| inst.value());
        let variables = variables
            .filter(|&found| globals.storage_class(found) == Some(storage) && globals.pointee(found).is_some());
        Some(Self { model: only_model(globals)?, counts: location_counts(globals), variables: variables.collect() })
    }

    /// What a path into a variable may name.
    fn slots(&self, code: &impl Query, variable: Value, path: &[Value]) -> Vec<Slot> {
        let globals = code.globals();
        if let Some(built_in) = globals.built_in_of(variable) {
            return vec![Slot::BuiltIn(built_in)];
        }
        let (mut ty, depth) = per_vertex_type(globals, self.model, variable);
        let mut start = globals.decoration_word(variable, Decoration::Location);
        let mut indices = path.iter().skip(depth).map_while(|&index| code.constant_index(index));
        loop {
            match (globals.ty(ty), indices.next()) {
                (Type::Struct { members }, index) => {
                    let slots = self.member_slots(globals, ty, start);
                    match index.and_then(|index| members.get(index as usize).zip(slots.get(index as usize))) {
                        Some((&member, Slot::Locations(range))) if range.end != u32::MAX => {
                            (ty, start) = (member, Some(range.start))
                        }
                        Some((_, slot)) => return vec![slot.clone()],
                        None => return slots,
                    }
                }
                (Type::Array { element: part, .. } | Type::Matrix { column: part, .. }, Some(index))
                    if start.is_some() && self.counts[part] != u32::MAX =>
                {
                    (ty, start) =
                        (part, start.map(|start| start.saturating_add(index.saturating_mul(self.counts[part]))));
                }
                _ => return vec![self.slot_at(ty, start)],
            }
        }
    }

    fn slot_at(&self, ty: Value, start: Option<u32>) -> Slot {
        start
            .filter(|&start| start != u32::MAX)
            .map_or(EVERY_LOCATION, |start| Slot::Locations(start..start.saturating_add(self.counts[ty])))
    }

    fn member_slots(&self, globals: &Globals, ty: Value, mut next: Option<u32>) -> Vec<Slot> {
        let places = member_words(globals, ty, Decoration::Location).into_iter().zip(member_words(
            globals,
            ty,
            Decoration::BuiltIn,
        ));
        let slot = |(&member, (location, built_in)): (&Value, (Option<u32>, Option<u32>))| {
            let start = location.or(next);
            next = start.map(|start| start.saturating_add(self.counts[member]));
            built_in.map_or_else(|| self.slot_at(member, start), |built_in| Slot::BuiltIn(BuiltIn(built_in)))
        };
        globals.inst(ty).args().iter().zip(places).map(slot).collect()
    }

    fn slots_of(&self, module: &Module, access: &Access) -> Vec<Slot> {
        self.slots(&module.body(access.function), access.variable, &access.path)
    }

    /// What the accesses name, all that an unknown instruction could, and the inputs that are passed through.
    fn touched<'a>(&self, module: &Module, accesses: impl Iterator<Item = &'a Access>) -> Slots {
        let globals = &module.globals;
        let is_passed = |variable| self.model == ExecutionModel::Geometry && acts_unread(globals, variable);
        let whole = self.variables.iter().filter(|&&variable| globals.is_pinned(variable) || is_passed(variable));
        let whole = whole.flat_map(|&variable| self.slots(globals, variable, &[]));
        accesses.flat_map(|access| self.slots_of(module, access)).chain(whole).collect()
    }
}

/// What the next stage takes from this one.
#[derive(Debug)]
pub struct Consumer {
    /// Absent if only its live inputs are known.
    model: Option<ExecutionModel>,
    declared: Slots,
    read: Slots,
}

/// The pass that fits a module to the stage that follows it.
pub fn next_stage(next: Module) -> Result<Pass> {
    Consumer::of(next).map(Consumer::into_pass)
}

impl Consumer {
    pub fn of(mut next: Module) -> Result<Self> {
        let inputs =
            Interface::of(&next.globals, StorageClass::Input).filter(|inputs| STAGES[1..].contains(&inputs.model));
        let inputs = inputs.ok_or_else(|| {
            PassError("its entry points must be of one tessellation, geometry or fragment stage".into())
        })?;
        let accesses = Accesses::of(&mut next, &inputs.variables);
        let globals = &next.globals;
        let has_untyped_input = globals.variables().any(|inst| {
            globals.storage_class(inst.value()) == Some(StorageClass::Input) && globals.pointee(inst.value()).is_none()
        });
        let read = if has_untyped_input {
            OPTIONAL_BUILT_INS.map(Slot::BuiltIn).into_iter().chain([EVERY_LOCATION]).collect()
        } else {
            inputs.touched(&next, accesses.all.iter())
        };
        let declared = inputs.variables.iter().flat_map(|&variable| inputs.slots(globals, variable, &[])).collect();
        Ok(Self { model: Some(inputs.model), declared, read })
    }

    /// A stage that reads these, and may declare anything.
    pub fn reading(locations: &[Range<u32>], built_ins: &[u32]) -> Self {
        let locations = locations.iter().filter(|range| !range.is_empty()).cloned().map(Slot::Locations);
        let read = locations.chain(built_ins.iter().map(|&number| Slot::BuiltIn(BuiltIn(number)))).collect();
        Self { model: None, declared: [EVERY_LOCATION].into_iter().collect(), read }
    }

    pub fn live_locations(&self) -> Vec<Range<u32>> {
        self.read.locations.clone()
    }

    /// Those of the optional built-ins that it needs.
    pub fn live_built_ins(&self) -> Vec<u32> {
        let needed = OPTIONAL_BUILT_INS.into_iter().filter(|&built_in| self.needs(&Slot::BuiltIn(built_in)));
        needed.map(|built_in| built_in.0).collect()
    }

    pub fn into_pass(self) -> Pass {
        let run = move |module: &mut Module, options: &Options| self.remove_dead_outputs(module, options);
        Pass::new("next-stage", Role::ChangesMeaning, Arc::new(run))
    }

    fn can_follow(&self, model: ExecutionModel) -> bool {
        let may_be = |stage| self.model.is_none_or(|next| next == stage);
        match model {
            ExecutionModel::MeshEXT | ExecutionModel::MeshNV => may_be(ExecutionModel::Fragment),
            ExecutionModel::TessellationControl => may_be(ExecutionModel::TessellationEvaluation),
            _ => STAGES.into_iter().skip_while(|&stage| stage != model).skip(1).any(may_be),
        }
    }

    fn needs(&self, slot: &Slot) -> bool {
        let is_fixed_function =
            |built_in| self.model == Some(ExecutionModel::Fragment) || !OPTIONAL_BUILT_INS.contains(built_in);
        self.read.meets(slot) || matches!(slot, Slot::BuiltIn(built_in) if is_fixed_function(built_in))
    }

    fn remove_dead_outputs(&self, module: &mut Module, options: &Options) -> Result {
        let outputs =
            Interface::of(&module.globals, StorageClass::Output).filter(|outputs| self.can_follow(outputs.model));
        let outputs = outputs.ok_or_else(|| {
            let next = self.model.map_or("another".to_owned(), |model| format!("a {model}"));
            PassError(format!("the entry points must be of one stage that {next} shader can follow"))
        })?;
        let accesses = Accesses::of(module, &outputs.variables);
        let is_store = |access: &Access| {
            let body = module.body(access.function);
            body.is_editable()
                && matches!(body.form(access.user), Form::Store { pointer, .. } if pointer == access.pointer)
        };
        let read_back = outputs.touched(module, accesses.all.iter().filter(|access| !is_store(access)));
        let is_dead = |access: &&Access| {
            is_store(access)
                && !is_captured(&module.globals, access.variable)
                && !outputs.slots_of(module, access).iter().any(|slot| self.needs(slot) || read_back.meets(slot))
        };
        let dead: Vec<&Access> = accesses.all.iter().filter(is_dead).collect();
        for stores in dead.chunk_by(|a, b| a.function == b.function) {
            let mut editor = module.edit(stores[0].function);
            stores.iter().for_each(|store| editor.remove(store.user));
        }
        let has_changed = !dead.is_empty();

        // An output that the next stage declares must exist, even if neither stage touches it.
        let globals = &module.globals;
        let is_unmatched =
            |slot: &Slot| matches!(slot, Slot::Locations(_)) && !self.declared.meets(slot) && !self.needs(slot);
        let mut unmatched = variables_where(globals, |variable| {
            !options.preserve_interface
                && globals.storage_class(variable) == Some(StorageClass::Output)
                && !is_captured(globals, variable)
                && outputs.slots(globals, variable, &[]).iter().all(is_unmatched)
        });
        let mut left = Accesses::of(module, &unmatched);
        left.keep_fit(module, &mut unmatched, |_| false);
        left.rewrite(module, |_, _| {});
        retire_variables(module, &unmatched.into_iter().map(|variable| (variable, Vec::new())).collect());
        if has_changed {
            crate::values::remove_all_dead(module, options);
        }
        Ok(())
    }
}
