//! The last resort for copies of resources: carrying numbers in their place.
//!
//! ```text
//! t = c ? A : B[i];  sample(t);    →    n = c ? (0, 0) : (1, i);  switch (n.x) { sample(A); | sample(B[n.y]); }
//! ```
//!
//! A resource's number says which descriptor variable it is in, and at which indices. Numbers may be stored, chosen
//! between and indexed like any data, so this covers every way to copy a resource within a function. A use is repeated
//! for each variable that its web can carry; with one, it only gets its indices back. Most numbers then fold away.

use super::origins::{Origin, origin};
use super::pointer_types::{differ_in_format, repair_pointer_types};
use super::texels::{point_at_descriptors, take_images_by_value};
use super::webs::{Carrier, Webs};
use crate::memory::{Promotion, promote, split_and_promote};
use crate::resources::accesses::Path;
use crate::resources::cases::{Choice, Chooser, repeat_uses};
use crate::resources::split_whole_loads;
use crate::resources::variables::array_like;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::analysis::is_uniform;
use spvopt_ir::{Cap, Editor, Form, Marks, Query, Type, Value};

/// A number is a vector of four: the source, and then its indices.
const DIMENSIONS: Cap = Cap::new(3, "dimensions in an array of resources");
/// An array that is copied whole and then changed becomes a table with a number for each element.
const TABLE: Cap = Cap::new(4096, "resources in a copy of an array");

/// Returns whether it could remove all the function's copies. If not, it changes nothing.
pub fn number_resources(editor: &mut Editor<'_>) -> bool {
    editor.attempt(|editor| {
        let before = editor.revision();
        take_images_by_value(editor);
        split_and_promote(editor);
        promote(editor, Promotion::AlsoResources);
        editor.tidy();
        split_whole_loads(editor);
        editor.resolve_aliases();
        let is_done = Numbering::new(editor).run(editor).and_then(|()| point_at_descriptors(editor)).is_some();
        // Each use now has the storage class and the format of its own variable.
        repair_pointer_types(editor);
        is_done && editor.revision() != before
    })
}

/// Descriptors that differ only in their indices into arrays.
#[derive(Debug)]
struct Source {
    root: Value,
    is_loaded: bool,
    path: SmallVec<[Level; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Level {
    Member(u32),
    /// With its index, if that is the same constant wherever the source is named.
    Element(Option<u32>),
}

#[derive(Debug, Default)]
struct Web {
    sources: Vec<Source>,
    /// Whether lanes that run together may hold different resources.
    parts_lanes: bool,
}

/// A resource that an instruction needs back. Until then a copy of its number stands in for it.
struct Demand {
    web: Value,
    number: Value,
    selector: Value,
    /// The sources of its type.
    candidates: Vec<usize>,
}

struct Numbering {
    flow: Webs,
    webs: FxHashMap<Value, Web>,
    demands: FxHashMap<Value, Demand>,
    word: Value,
    number_type: Value,
}

impl Numbering {
    fn new(editor: &mut Editor<'_>) -> Self {
        let word = editor.globals.int_type(32, false);
        let number_type = editor.globals.vector_type(word, DIMENSIONS.most as u32 + 1);
        Self { flow: Webs::of(editor), webs: FxHashMap::default(), demands: FxHashMap::default(), word, number_type }
    }

    fn run(mut self, editor: &mut Editor<'_>) -> Option<()> {
        let code: Vec<Value> = editor.variables().chain(editor.values_in_order()).collect();
        let mut users = Vec::new();
        for &value in &code {
            match self.flow.receiver(editor.inst(value)) {
                Some(receiver) => self.number_operands(editor, value, receiver)?,
                None => users.push(value),
            }
        }
        let mut stand_ins = Vec::new();
        users.into_iter().try_for_each(|user| self.demand_operands(editor, user, &mut stand_ins))?;
        self.flow.carriers.clone().into_iter().try_for_each(|carrier| self.retype(editor, carrier))?;
        code.into_iter()
            .filter(|&value| editor.is_present(value))
            .for_each(|value| self.note_divergence(editor, value));

        for &stand_in in &stand_ins {
            if let [only] = *self.demands[&stand_in].candidates {
                let resource = self.resource(editor, stand_in, stand_in, only);
                editor.replace(stand_in, resource);
            }
        }
        repeat_uses(editor, &self).ok()?;
        stand_ins.iter().all(|&stand_in| !editor.is_present(stand_in)).then_some(())
    }

    /// Gives a carrier, or a store to one, numbers for the resources that enter its web there.
    fn number_operands(&mut self, editor: &mut Editor<'_>, value: Value, receiver: Value) -> Option<()> {
        let web = self.flow.leader(receiver);
        for arg in SmallVec::<[Value; 4]>::from_slice(editor.inst(value).args()) {
            let Some(ty) = editor.type_of(arg).filter(|&ty| editor.is_resource(ty) && self.flow.kind(arg).is_none())
            else {
                continue;
            };
            let number = if editor.is_undef(arg) {
                let ty = self.numbered(editor, ty, 0)?;
                editor.globals.null_constant(ty)
            } else {
                let origin = origin(editor, arg).filter(|origin| is_descriptor(editor, origin.root))?;
                self.webs.entry(web).or_default().parts_lanes |= origin.is_non_uniform;
                let anchor = editor.inst(arg).block().and_then(|_| editor.next(arg));
                self.number(editor, anchor, web, origin, &mut 0)?
            };
            editor.replace_arg(value, arg, number);
        }
        Some(())
    }

    /// The number of a resource, or the table for an aggregate of them. Only a constant needs no `anchor`.
    fn number(
        &mut self,
        editor: &mut Editor<'_>,
        anchor: Option<Value>,
        web: Value,
        origin: Origin,
        count: &mut usize,
    ) -> Option<Value> {
        *count += 1;
        (TABLE.admits(*count, editor) && Cap::AGGREGATE_DEPTH.admits(origin.path.len(), editor)).then_some(())?;
        let ty = editor.type_at(editor.pointee(origin.root)?, &origin.path)?;
        let is_aggregate = match editor.ty(ty) {
            Type::Struct { .. } => origin.is_loaded,
            Type::Array { .. } | Type::RuntimeArray { .. } => {
                origin.is_loaded || editor.marks(editor.innermost(ty)).intersects(Marks::BLOCK | Marks::BUFFER_BLOCK)
            }
            _ => false,
        };
        let (ty, parts) = if is_aggregate {
            let indices = 0..editor.part_count(ty)?;
            let part = |index| {
                let path = origin.path.iter().copied().chain([editor.globals.u32_constant(index)]).collect();
                self.number(editor, anchor, web, Origin { path, ..origin }, count)
            };
            let parts: Vec<Value> = indices.map(part).collect::<Option<_>>()?;
            let types: Vec<Value> = parts.iter().filter_map(|&part| editor.type_of(part)).collect();
            (like(editor, ty, &types)?, parts)
        } else {
            (self.number_type, self.components(editor, anchor, web, &origin)?)
        };
        if parts.iter().all(|&part| editor.is_constant(part)) {
            return Some(editor.globals.composite_constant(ty, &parts));
        }
        Some(editor.insert(anchor?, Op::CompositeConstruct, Some(ty), &parts, &[]))
    }

    /// Enters one resource among its web's sources, and returns the components of its number.
    fn components(
        &mut self,
        editor: &mut Editor<'_>,
        anchor: Option<Value>,
        web: Value,
        origin: &Origin,
    ) -> Option<Vec<Value>> {
        let (mut path, mut indices) = (SmallVec::<[Level; 4]>::new(), Vec::new());
        for (level, &index) in origin.path.iter().enumerate() {
            let constant = editor.constant_index(index);
            if editor.op(editor.type_at(editor.pointee(origin.root)?, &origin.path[..level])?) == Op::TypeStruct {
                path.push(Level::Member(constant?));
                continue;
            }
            path.push(Level::Element(constant));
            let conversion = if editor.value_type(index).width() == Some(32) { Op::Bitcast } else { Op::SConvert };
            indices.push(match constant {
                Some(constant) => editor.globals.u32_constant(constant),
                None => editor.insert(anchor?, conversion, Some(self.word), &[index], &[]),
            });
        }
        DIMENSIONS.admits(indices.len(), editor).then_some(())?;

        let sources = &mut self.webs.entry(web).or_default().sources;
        let is_alike = |source: &Source| {
            let agree = |(known, new): (&Level, &Level)| known == new || matches!(known, Level::Element(_));
            (source.root, source.is_loaded, source.path.len()) == (origin.root, origin.is_loaded, path.len())
                && source.path.iter().zip(&path).all(agree)
        };
        let position = sources.iter().position(is_alike).unwrap_or_else(|| {
            sources.push(Source { root: origin.root, is_loaded: origin.is_loaded, path: path.clone() });
            sources.len() - 1
        });
        let differing = sources[position].path.iter_mut().zip(path).filter(|(known, new)| **known != *new);
        differing.for_each(|(known, _)| *known = Level::Element(None));
        indices.insert(0, editor.globals.u32_constant(position as u32));
        indices.resize(DIMENSIONS.most + 1, editor.globals.u32_constant(0));
        Some(indices)
    }

    /// Gives an instruction that is no carrier a stand-in for each resource that it takes from one.
    fn demand_operands(&mut self, editor: &mut Editor<'_>, user: Value, stand_ins: &mut Vec<Value>) -> Option<()> {
        for number in SmallVec::<[Value; 4]>::from_slice(editor.inst(user).args()) {
            match (self.flow.kind(number), editor.form(user)) {
                (None, _) => continue,
                _ if editor.is_debug_info(user) => {
                    editor.remove(user);
                    break;
                }
                // These reach the data that lies beside the resources.
                (Some(Carrier::Place), Form::Chain { .. }) | (Some(Carrier::Value), Form::Extract { .. }) => continue,
                (Some(Carrier::Place), _) | (_, Form::Call { .. } | Form::Return { .. }) => return None,
                (Some(Carrier::Value), _) => {}
            }
            let (web, ty) = (self.flow.leader(number), editor.type_of(number)?);
            let sources = self.webs.get(&web)?.sources.iter().enumerate();
            let candidates: Vec<usize> =
                sources.filter(|(_, source)| source.gives(editor, ty)).map(|entry| entry.0).collect();
            candidates.first()?;
            let selector = editor.insert(user, Op::CompositeExtract, Some(self.word), &[number], &[0]);
            let stand_in = editor.insert(user, Op::CopyObject, Some(ty), &[number], &[]);
            editor.replace_arg(user, number, stand_in);
            self.demands.insert(stand_in, Demand { web, number, selector, candidates });
            stand_ins.push(stand_in);
        }
        Some(())
    }

    fn retype(&self, editor: &mut Editor<'_>, carrier: Value) -> Option<()> {
        let ty = if self.flow.kind(carrier) == Some(Carrier::Place) {
            let held = self.numbered(editor, editor.pointee(carrier)?, 0)?;
            editor.globals.pointer_type(StorageClass::Function, held)
        } else {
            self.numbered(editor, editor.type_of(carrier)?, 0)?
        };
        editor.set_type(carrier, ty);
        match (editor.form(carrier), editor.op(carrier), editor.inst(carrier).args()) {
            // Types that differed only in their resources are now one.
            (_, Op::CopyLogical, &[source]) if editor.type_of(source) == Some(ty) => {
                editor.rewrite(carrier, Op::CopyObject, &[source], &[]);
            }
            (Form::Select { condition, if_true, if_false }, ..) if editor.lanes(ty) > 1 => {
                let (lanes, bool_type) = (editor.lanes(ty), editor.globals.bool_type());
                let splat_type = Some(editor.globals.vector_type(bool_type, lanes));
                let splat =
                    editor.insert(carrier, Op::CompositeConstruct, splat_type, &vec![condition; lanes as usize], &[]);
                editor.rewrite(carrier, Op::Select, &[splat, if_true, if_false], &[]);
            }
            _ => {}
        }
        Some(())
    }

    /// A type with numbers for its resources.
    fn numbered(&self, editor: &mut Editor<'_>, ty: Value, depth: usize) -> Option<Value> {
        let parts: Vec<Value> = match editor.ty(ty) {
            _ if !editor.is_resource(ty) => return Some(ty),
            Type::Struct { members } => members.to_vec(),
            Type::Array { element, .. } | Type::RuntimeArray { element } => vec![element],
            _ => return Some(self.number_type),
        };
        Cap::AGGREGATE_DEPTH.admits(depth, editor).then_some(())?;
        let parts: Vec<Value> =
            parts.into_iter().map(|part| self.numbered(editor, part, depth + 1)).collect::<Option<_>>()?;
        like(editor, ty, &parts)
    }

    /// An index into an array of resources is the same for all lanes unless it says otherwise, but a choice need not be.
    fn note_divergence(&mut self, editor: &Editor<'_>, value: Value) {
        let inst = editor.inst(value);
        let Some(web) = self.flow.receiver(inst).map(|receiver| self.flow.leader(receiver)) else { return };
        let is_marked = |&value: &Value| editor.marks(value).contains(Marks::NON_UNIFORM);
        // A loop's header runs more often for some lanes than for others.
        let may_be_skipped = |block| editor.constructs().around(block).depth > 0 || editor.is_loop_header(block);
        let is_chosen_apart = match inst.form() {
            Form::Phi { .. } | Form::Select { .. } => !is_uniform(editor.body(), value),
            Form::Store { pointer, .. } | Form::CopyMemory { target: pointer, .. } => {
                inst.block().is_some_and(may_be_skipped) || !is_one_place(editor, pointer)
            }
            _ => false,
        };
        self.webs.entry(web).or_default().parts_lanes |=
            is_chosen_apart || is_marked(&value) || inst.args().iter().any(is_marked);
    }

    /// Makes the resource that a stand-in is, given its source.
    fn resource(&self, editor: &mut Editor<'_>, anchor: Value, stand_in: Value, source: usize) -> Value {
        let demand = &self.demands[&stand_in];
        let (web, mut component) = (&self.webs[&demand.web], 0);
        let source = &web.sources[source];
        let index = |&level: &Level| {
            component += u32::from(matches!(level, Level::Element(_)));
            match level {
                Level::Member(index) | Level::Element(Some(index)) => editor.globals.u32_constant(index),
                Level::Element(None) => {
                    editor.insert(anchor, Op::CompositeExtract, Some(self.word), &[demand.number], &[component])
                }
            }
        };
        let path: Path = source.path.iter().map(index).collect();
        let pointer = editor.insert_chain(anchor, source.root, &path);
        if web.parts_lanes && source.path.contains(&Level::Element(None)) {
            editor.declare_non_uniform_choice(pointer);
        }
        if source.is_loaded {
            editor.insert(anchor, Op::Load, editor.pointee(pointer), &[pointer], &[])
        } else {
            pointer
        }
    }
}

impl Chooser for Numbering {
    fn choice_at(&self, _: &Editor<'_>, value: Value) -> Option<Choice> {
        let Demand { web, selector, ref candidates, .. } = *self.demands.get(&value)?;
        let parts_lanes = self.webs[&web].parts_lanes;
        Some(Choice { source: value, selector, count: candidates.len(), is_exhaustive: true, parts_lanes })
    }

    fn case(&self, editor: &mut Editor<'_>, anchor: Value, choice: Choice, number: usize) -> (u32, Value) {
        let source = self.demands[&choice.source].candidates[number];
        (source as u32, self.resource(editor, anchor, choice.source, source))
    }
}

impl Source {
    /// Whether its resources can be of a type. Front ends are loose about storage classes and image formats.
    fn gives(&self, editor: &Editor<'_>, wanted: Value) -> bool {
        let descend =
            |ty, &level: &Level| editor.part_type(ty, if let Level::Member(index) = level { index } else { 0 });
        let Some(held) = editor.pointee(self.root).and_then(|ty| self.path.iter().try_fold(ty, descend)) else {
            return false;
        };
        match editor.ty(wanted) {
            Type::Pointer { pointee, .. } => !self.is_loaded && pointee == Some(held),
            _ => self.is_loaded && (held == wanted || differ_in_format(editor, held, wanted)),
        }
    }
}

/// Whether a pointer is to the same part of its variable in all lanes.
fn is_one_place(editor: &Editor<'_>, pointer: Value) -> bool {
    origin(editor, pointer).is_some_and(|origin| origin.path.iter().all(|&index| is_uniform(editor.body(), index)))
}

fn is_descriptor(editor: &Editor<'_>, root: Value) -> bool {
    let storage = editor.storage_class(root);
    matches!(storage, Some(StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer))
}

/// A struct or an array of fixed length like another, with other parts.
fn like(editor: &mut Editor<'_>, ty: Value, parts: &[Value]) -> Option<Value> {
    match editor.op(ty) {
        Op::TypeStruct => Some(editor.globals.intern(Op::TypeStruct, None, parts, &[])),
        Op::TypeArray => Some(array_like(editor.globals, ty, *parts.first()?)),
        _ => None,
    }
}
