//! Splitting local structs and arrays into a variable for each part.
//!
//! A tree of the constant paths that the function really uses decides how far to split, so a part that is only
//! ever handled whole stays whole, and an array with a run-time index stays an array.
//!
//! ```text
//! s.a = x;  s.b[i] = y;  t = s;    →    a = x;  b[i] = y;  t = S(a, b);
//! ```

use super::alignment::realign;
use crate::debug::Description;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spvopt_format::{Decoration, Op};
use spvopt_ir::analysis::{PointerUse, VariableUses, is_ordinary_variable, visit_pointer_uses};
use spvopt_ir::{Body, Cap, Contents, Editor, Form, Marks, Notes, Query, Type, Value, ValueMap};

/// Splitting turns a whole load or store into one for each part. It covers copying the largest matrices many times.
const EXPANSION: Cap = Cap::new(1024, "accesses that whole copies of an aggregate expand to");
/// Each use of a part saves an access chain and an access, and so pays for this many more.
const EXPANSION_PER_USE: u64 = 16;

/// A variable that can become one value needs no splitting, since its parts are then followed through inserts and phis
/// at no cost for each copy. It is split only if that expands to no more than this, which is quicker.
const EXPANSION_OF_VALUE: u64 = 32;

/// What comes after splitting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sequel {
    Nothing,
    Promotion,
}

type NodeId = usize;

#[derive(Debug)]
struct Node {
    ty: Value,
    /// The parent, and this part's index in it.
    parent: Option<(NodeId, u32)>,
    root: NodeId,
    depth: u32,
    children: SmallVec<[NodeId; 4]>,
    /// How many access chains go through to a part.
    uses_of_parts: u64,
    /// How many loads and stores cover it whole, those of its ancestors included.
    whole_loads: u64,
    whole_stores: u64,
    must_stay_whole: bool,
    /// Of a root: whether some access to it could not become an extract or an insert.
    needs_memory: bool,
    is_split: bool,
    /// A root's variable, or the one made for a part.
    variable: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    Node(NodeId),
    /// Somewhere inside a node that is not split.
    Within(NodeId),
}

#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    children: FxHashMap<(NodeId, u32), NodeId>,
    targets: ValueMap<Option<Target>>,
    /// The instructions that use a node's pointer, each after the definitions of its operands.
    users: Vec<(Value, NodeId)>,
}

/// Splits the aggregates that have at most `limit` parts. Returns whether it split any.
pub fn split_aggregates(editor: &mut Editor<'_>, limit: u32) -> bool {
    editor.tidy();
    split_with(editor, &mut VariableUses::new(editor.body()), limit, Sequel::Nothing)
}

/// It keeps `uses` up to date.
pub(super) fn split_with(editor: &mut Editor<'_>, uses: &mut VariableUses, limit: u32, sequel: Sequel) -> bool {
    let mut tree = Tree::default();
    for variable in editor.variables() {
        let Some(ty) = editor.pointee(variable).filter(|&ty| is_aggregate(editor, ty)) else { continue };
        if matches!(editor.form(variable), Form::Variable { initializer, .. } if initializer.is_none_or(|value| editor.is_constant(value)))
            && is_ordinary_variable(editor, variable)
        {
            if tree.nodes.is_empty() {
                tree.targets = editor.value_map(None);
            }
            let root = tree.add(ty, None);
            tree.nodes[root].needs_memory = sequel == Sequel::Nothing
                || !editor.allows_phi(ty)
                || editor.contents(ty).intersects(Contents::POINTER | Contents::PHYSICAL_POINTER);
            (tree.nodes[root].variable, tree.targets[variable]) = (Some(variable), Some(Target::Node(root)));
        }
    }
    if tree.nodes.is_empty() {
        return false;
    }
    tree.survey(editor.body(), uses);
    tree.decide(editor.body(), limit);
    tree.rewrite(editor, uses)
}

#[inline]
fn is_aggregate(code: &impl Query, ty: Value) -> bool {
    matches!(code.op(ty), Op::TypeStruct | Op::TypeArray) && code.part_count(ty).is_some()
}

impl Tree {
    fn add(&mut self, ty: Value, parent: Option<(NodeId, u32)>) -> NodeId {
        let id = self.nodes.len();
        let (root, depth) =
            parent.map_or((id, 0), |(parent, _)| (self.nodes[parent].root, self.nodes[parent].depth + 1));
        self.nodes.push(Node {
            ty,
            parent,
            root,
            depth,
            children: SmallVec::new(),
            uses_of_parts: 0,
            whole_loads: 0,
            whole_stores: 0,
            must_stay_whole: false,
            needs_memory: false,
            is_split: false,
            variable: None,
        });
        id
    }

    /// The node for a part, if the index is in range.
    fn child(&mut self, code: &impl Query, parent: NodeId, index: u32) -> Option<NodeId> {
        if let Some(&known) = self.children.get(&(parent, index)) {
            return Some(known);
        }
        let child = self.add(code.part_type(self.nodes[parent].ty, index)?, Some((parent, index)));
        self.children.insert((parent, index), child);
        self.nodes[parent].children.push(child);
        Some(child)
    }

    fn constant_child(&mut self, code: &impl Query, parent: NodeId, index: Value) -> Option<NodeId> {
        self.child(code, parent, code.constant_index(index)?)
    }

    fn survey(&mut self, body: Body<'_>, uses: &VariableUses) {
        let mut tracked = body.local_set(false);
        self.nodes.iter().filter_map(|root| root.variable).for_each(|variable| _ = tracked.insert(variable));
        for inst in uses.iter(body) {
            if !tracked.contains_any(inst.args()) {
                continue;
            }
            visit_pointer_uses(&body, inst, |pointer, how| {
                let Some(target) = self.targets[pointer] else { return };
                match (how, target) {
                    (PointerUse::Part(indices), _) => {
                        tracked.insert(inst.value());
                        self.targets[inst.value()] = Some(self.follow(body, target, indices));
                    }
                    (PointerUse::Load { is_plain: true }, Target::Node(node)) => self.nodes[node].whole_loads += 1,
                    (PointerUse::Store { is_plain: true, .. }, Target::Node(node)) => {
                        self.nodes[node].whole_stores += 1
                    }
                    (PointerUse::Load { is_plain: true } | PointerUse::Store { is_plain: true, .. }, _) => {}
                    (PointerUse::Debug, _) if Description::of(&body, inst.value()).is_none() => return,
                    (PointerUse::Lifetime | PointerUse::Debug, _) => {}
                    _ => return self.escape(target),
                }
                if let Target::Node(node) = target {
                    self.users.push((inst.value(), node));
                }
            });
        }
    }

    /// A pointer that gets away may be used to reach any part of its variable.
    fn escape(&mut self, (Target::Node(node) | Target::Within(node)): Target) {
        let root = self.nodes[node].root;
        (self.nodes[root].must_stay_whole, self.nodes[root].needs_memory) = (true, true);
    }

    fn follow(&mut self, body: Body<'_>, start: Target, indices: &[Value]) -> Target {
        let (Target::Node(mut node) | Target::Within(mut node)) = start;
        let root = self.nodes[node].root;
        if start == Target::Within(node) {
            self.nodes[root].needs_memory |= !indices.is_empty();
            return start;
        }
        for &index in indices {
            let may_split = is_aggregate(&body, self.nodes[node].ty)
                && Cap::AGGREGATE_DEPTH.admits(self.nodes[node].depth as usize + 1, &body);
            let Some(child) = may_split.then(|| self.constant_child(&body, node, index)).flatten() else {
                self.nodes[node].must_stay_whole = true;
                self.nodes[root].needs_memory |= match body.ty(self.nodes[node].ty) {
                    Type::Vector { .. } => false,
                    Type::Matrix { .. } => body.constant_index(index).is_none(),
                    _ => true,
                };
                return Target::Within(node);
            };
            self.nodes[node].uses_of_parts += 1;
            node = child;
        }
        Target::Node(node)
    }

    /// Parents come before their children, so one pass in order decides.
    fn decide(&mut self, body: Body<'_>, limit: u32) {
        for id in 0..self.nodes.len() {
            let parent = self.nodes[id].parent.map(|(parent, _)| &self.nodes[parent]);
            let (is_reached, loads, stores) =
                parent.map_or((true, 0, 0), |parent| (parent.is_split, parent.whole_loads, parent.whole_stores));
            let needs_memory = self.nodes[self.nodes[id].root].needs_memory;
            let node = &mut self.nodes[id];
            node.whole_loads += loads;
            node.whole_stores += stores;
            let count = body.part_count(node.ty).unwrap_or(0);
            let stored_parts = if node.whole_loads > 0 { count.into() } else { node.children.len() as u64 };
            let expansion = node.whole_loads * u64::from(count) + node.whole_stores * stored_parts;
            let unpaid = expansion.saturating_sub(EXPANSION_PER_USE * node.uses_of_parts);
            // Resources cannot pass through phis, and must not keep the data beside them from doing so.
            let mixes_in_resources = body.op(node.ty) == Op::TypeStruct && body.is_resource(node.ty);
            node.is_split = is_reached
                && (node.uses_of_parts > 0
                    || mixes_in_resources && Cap::AGGREGATE_DEPTH.admits(node.depth as usize + 1, &body))
                && !node.must_stay_whole
                && count <= limit
                && (node.whole_loads == 0 || Cap::PARTS.admits(count as usize, &body))
                && if needs_memory { EXPANSION.admits(unpaid as usize, &body) } else { unpaid <= EXPANSION_OF_VALUE };
        }
    }

    fn rewrite(mut self, editor: &mut Editor<'_>, uses: &mut VariableUses) -> bool {
        if !self.nodes.iter().any(|node| node.is_split) {
            return false;
        }
        let (mut spent, mut declarations, mut added) = (Vec::new(), Vec::new(), Vec::new());
        for (user, node) in std::mem::take(&mut self.users) {
            if !self.nodes[node].is_split {
                continue;
            }
            let count = editor.value_count();
            match editor.form(user) {
                Form::Load { .. } => {
                    let parts = self.load_parts(editor, user, node);
                    editor.rewrite(user, Op::CompositeConstruct, &parts, &[]);
                }
                Form::Store { value, .. } => {
                    self.store_parts(editor, user, node, value);
                    spent.push(user);
                }
                Form::Chain { indices, .. } => {
                    let indices = SmallVec::<[Value; 4]>::from_slice(indices);
                    if !self.shorten_chain(editor, user, node, &indices) {
                        spent.push(user);
                    }
                }
                _ => {
                    let description = Description::of(editor, user).filter(|_| self.nodes[node].parent.is_none());
                    declarations.extend(description.map(|found| (node, user, found)));
                    spent.push(user);
                }
            }
            let is_access = |&value: &Value| matches!(editor.local_op(value), Op::Load | Op::Store);
            added.extend(editor.values_since(count).filter(is_access).map(|access| (user, access)));
        }
        for (root, anchor, description) in declarations {
            self.describe_parts(editor, root, &mut Vec::new(), &mut |editor, part, path| {
                description.emit_part(editor, anchor, part, path)
            });
        }
        let moved = self.nodes.iter().filter(|node| node.parent.is_some()).filter_map(|node| node.variable);
        let moved: Vec<Value> = moved.filter(|_| !editor.is_structured()).collect();
        let split_roots = self.nodes.iter().filter(|node| node.parent.is_none() && node.is_split);
        spent.extend(split_roots.filter_map(|root| root.variable));
        spent.iter().for_each(|&value| editor.remove(value));
        if editor.globals.has_debug_info() {
            editor.tidy();
            *uses = VariableUses::new(editor.body());
        } else {
            uses.update(editor, &added);
        }
        realign(editor, uses, &moved);
        true
    }

    /// Makes a chain start at the variable of the first part that is not split. Returns false if it ends before one.
    fn shorten_chain(&mut self, editor: &mut Editor<'_>, chain: Value, mut node: NodeId, indices: &[Value]) -> bool {
        for (used, &index) in indices.iter().enumerate() {
            node = self.constant_child(editor, node, index).expect("a node is split only if its indices are constant");
            if !self.nodes[node].is_split {
                let variable = self.variable(editor, node);
                match &indices[used + 1..] {
                    [] => editor.replace(chain, variable),
                    rest => editor.rewrite(chain, editor.op(chain), &[&[variable], rest].concat(), &[]),
                }
                return true;
            }
        }
        false
    }

    /// The parts of a split node: all of them if it is ever loaded whole, and otherwise those that are used.
    fn parts(&mut self, code: &impl Query, node: NodeId) -> SmallVec<[NodeId; 8]> {
        if self.nodes[node].whole_loads == 0 {
            return SmallVec::from_slice(&self.nodes[node].children);
        }
        (0..code.part_count(self.nodes[node].ty).unwrap_or(0))
            .filter_map(|index| self.child(code, node, index))
            .collect()
    }

    fn load_parts(&mut self, editor: &mut Editor<'_>, anchor: Value, node: NodeId) -> SmallVec<[Value; 8]> {
        let parts = self.parts(editor, node);
        let mut load = |part: NodeId| {
            let (op, args) = if self.nodes[part].is_split {
                (Op::CompositeConstruct, self.load_parts(editor, anchor, part))
            } else {
                (Op::Load, smallvec![self.variable(editor, part)])
            };
            let value = editor.insert(anchor, op, Some(self.nodes[part].ty), &args, &[]);
            editor.inherit_precision(value, self.nodes[part].variable.unwrap_or(anchor));
            value
        };
        parts.into_iter().map(&mut load).collect()
    }

    fn store_parts(&mut self, editor: &mut Editor<'_>, anchor: Value, node: NodeId, mut whole: Value) {
        // The result of an inlined call is a copy.
        if let Form::Copy { source } = editor.form(whole)
            && !editor.marks(whole).contains(Marks::NON_UNIFORM)
        {
            whole = source;
        }
        for part in self.parts(editor, node) {
            let Node { ty, parent: Some((_, index)), is_split, .. } = self.nodes[part] else { continue };
            let known = match editor.form(whole) {
                Form::Construct { parts } => parts.get(index as usize).copied(),
                _ if editor.resolve(whole).is_global() => editor.globals.constant_part(editor.resolve(whole), index),
                _ => None,
            };
            let value =
                known.unwrap_or_else(|| editor.insert(anchor, Op::CompositeExtract, Some(ty), &[whole], &[index]));
            if is_split {
                self.store_parts(editor, anchor, part, value);
            } else {
                let variable = self.variable(editor, part);
                if known.is_none() {
                    editor.inherit_precision(value, variable);
                }
                editor.insert(anchor, Op::Store, None, &[variable, value], &[]);
            }
        }
    }

    fn describe_parts(
        &self,
        editor: &mut Editor<'_>,
        node: NodeId,
        path: &mut Vec<u32>,
        describe: &mut impl FnMut(&mut Editor<'_>, Value, &[u32]),
    ) {
        for part in &self.nodes[node].children {
            path.extend(self.nodes[*part].parent.map(|(_, index)| index));
            match self.nodes[*part].variable {
                Some(variable) => describe(editor, variable, path),
                None => self.describe_parts(editor, *part, path, describe),
            }
            path.pop();
        }
    }

    /// The variable of a part, made on the first request with its share of the initializer and the decorations.
    fn variable(&mut self, editor: &mut Editor<'_>, node: NodeId) -> Value {
        if let Some(variable) = self.nodes[node].variable {
            return variable;
        }
        let steps: SmallVec<[(NodeId, u32); 4]> =
            std::iter::successors(self.nodes[node].parent, |&(parent, _)| self.nodes[parent].parent).collect();
        let whole = self.nodes[self.nodes[node].root].variable.expect("a root has a variable");
        let initializer = editor.initializer(whole);
        let initializer =
            steps.iter().rev().fold(initializer, |whole, &(_, index)| editor.globals.constant_part(whole?, index));
        let ty = self.nodes[node].ty;
        let variable = editor.add_variable(ty, initializer.filter(|&value| !editor.is_undef(value)));

        let is_relaxed_member =
            |&(parent, index): &(NodeId, u32)| editor.is_relaxed_member(self.nodes[parent].ty, index);
        let mut notes = Notes::default();
        if editor.marks(whole).contains(Marks::RELAXED_PRECISION) || steps.iter().any(is_relaxed_member) {
            notes = editor.globals.with_decoration(notes, Decoration::RelaxedPrecision, &[]);
        }
        if editor.contents(ty) == Contents::PHYSICAL_POINTER && !matches!(editor.ty(ty), Type::Struct { .. }) {
            notes = editor.globals.with_decoration(notes, Decoration::AliasedPointer, &[]);
        }
        if let Some(alignment) = editor.decoration_word(whole, Decoration::Alignment) {
            notes = editor.globals.with_decoration(notes, Decoration::Alignment, &[alignment]);
        }
        editor.set_notes(variable, notes);
        *self.nodes[node].variable.insert(variable)
    }
}
