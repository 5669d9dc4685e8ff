//! Names and decorations. Each target holds two immutable lists, so copying them is copying a handle.

use crate::{Globals, Value, arena::Span};
use rustc_hash::FxHashMap;
use spvopt_format::{BuiltIn, Decoration, LinkageType, Op, binary::decode_string};
use std::num::NonZeroU32;

bitflags::bitflags! {
    /// The decorations that passes ask about all the time.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u16 {
        const RELAXED_PRECISION = 1;
        const NO_CONTRACTION = 1 << 1;
        const NON_UNIFORM = 1 << 2;
        const VOLATILE = 1 << 3;
        const COHERENT = 1 << 4;
        const ALIASED = 1 << 5;
        const RESTRICT = 1 << 6;
        const NON_WRITABLE = 1 << 7;
        const INVARIANT = 1 << 8;
        const BUILT_IN = 1 << 9;
        const SPEC_ID = 1 << 10;
        const LINKAGE = 1 << 11;
        const BLOCK = 1 << 12;
        const BUFFER_BLOCK = 1 << 13;
        /// Any decoration that has no mark of its own.
        const OTHER = 1 << 14;
    }
}

impl Marks {
    fn of(decoration: Decoration) -> Self {
        match decoration {
            Decoration::RelaxedPrecision => Self::RELAXED_PRECISION,
            Decoration::NoContraction => Self::NO_CONTRACTION,
            Decoration::NonUniform => Self::NON_UNIFORM,
            Decoration::Volatile => Self::VOLATILE,
            Decoration::Coherent => Self::COHERENT,
            Decoration::Aliased => Self::ALIASED,
            Decoration::Restrict => Self::RESTRICT,
            Decoration::NonWritable => Self::NON_WRITABLE,
            Decoration::Invariant => Self::INVARIANT,
            Decoration::BuiltIn => Self::BUILT_IN,
            Decoration::SpecId => Self::SPEC_ID,
            Decoration::LinkageAttributes => Self::LINKAGE,
            Decoration::Block => Self::BLOCK,
            Decoration::BufferBlock => Self::BUFFER_BLOCK,
            _ => Self::OTHER,
        }
    }
}

/// A list of names or of decorations. Equal handles are equal lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Annotations(Option<NonZeroU32>);

impl Annotations {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }
}

/// Everything that annotates one target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    pub names: Annotations,
    pub decorations: Annotations,
}

/// An `OpName`, `OpDecorate` or one of their relatives, without its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Annotation<'a> {
    pub op: Op,
    pub member: Option<u32>,
    pub args: &'a [Value],
    /// A name's string, or a decoration followed by its literal operands.
    pub literals: &'a [u32],
}

impl<'a> Annotation<'a> {
    pub fn is_name(self) -> bool {
        matches!(self.op, Op::Name | Op::MemberName)
    }

    pub fn decoration(self) -> Option<Decoration> {
        self.literals.first().filter(|_| !self.is_name()).copied().map(Decoration)
    }

    /// A decoration's literal operands.
    pub fn operands(self) -> &'a [u32] {
        self.literals.get(1..).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug)]
struct Node {
    op: Op,
    /// Of this node and all that follow it: on the target itself, and on any of its members.
    marks: Marks,
    member_marks: Marks,
    member: Option<u32>,
    args: Span,
    literals: Span,
    position: u32,
    rest: Annotations,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct AnnotationPool {
    nodes: Vec<Node>,
    pub args: Vec<Value>,
    literals: Vec<u32>,
    /// The marks of every decoration that anything has had.
    all_marks: Marks,
    has_names: bool,
    /// Short decorations are shared, so that values that are decorated alike compare equal.
    shared: FxHashMap<(Annotations, Decoration, Option<u32>), Annotations>,
}

impl AnnotationPool {
    #[inline]
    fn node(&self, list: Annotations) -> Option<&Node> {
        list.0.map(|number| &self.nodes[number.get() as usize - 1])
    }

    pub fn reserve(&mut self, annotations: usize) {
        self.nodes.reserve(annotations + annotations / 8);
        self.literals.reserve(4 * annotations);
    }

    #[inline(always)]
    pub fn add(&mut self, rest: Annotations, annotation: Annotation<'_>, position: u32) -> Annotations {
        let list = Annotations(NonZeroU32::new(self.nodes.len() as u32 + 1));
        let (mut marks, mut member_marks) =
            self.node(rest).map(|node| (node.marks, node.member_marks)).unwrap_or_default();
        self.has_names |= annotation.is_name();
        if let Some(decoration) = annotation.decoration() {
            if annotation.op == Op::Decorate && annotation.operands().len() <= 1 && describes_a_value(decoration) {
                let key = (rest, decoration, annotation.operands().first().copied());
                let first = *self.shared.entry(key).or_insert(list);
                if first != list {
                    return first;
                }
            }
            *(if annotation.member.is_some() { &mut member_marks } else { &mut marks }) |= Marks::of(decoration);
            self.all_marks |= marks | member_marks;
        }
        let (args, literals) =
            (Span::push(&mut self.args, annotation.args), Span::push(&mut self.literals, annotation.literals));
        let Annotation { op, member, .. } = annotation;
        self.nodes.push(Node { op, marks, member_marks, member, args, literals, position, rest });
        list
    }

    fn view(&self, node: &Node) -> Annotation<'_> {
        let (args, literals) = (&self.args[node.args.range()], &self.literals[node.literals.range()]);
        Annotation { op: node.op, member: node.member, args, literals }
    }

    fn nodes(&self, list: Annotations) -> impl Iterator<Item = &Node> + Clone {
        std::iter::successors(self.node(list), |node| self.node(node.rest))
    }
}

fn describes_a_value(decoration: Decoration) -> bool {
    matches!(
        decoration,
        Decoration::RelaxedPrecision
            | Decoration::NoContraction
            | Decoration::NonUniform
            | Decoration::Uniform
            | Decoration::FPFastMathMode
            | Decoration::FPRoundingMode
            | Decoration::SaturatedConversion
            | Decoration::NoSignedWrap
            | Decoration::NoUnsignedWrap
            | Decoration::Alignment
    )
}

impl Globals {
    /// The entries of a list, the last one added first.
    pub fn annotations(&self, list: Annotations) -> impl Iterator<Item = Annotation<'_>> + Clone {
        self.annotation_pool.nodes(list).map(|node| self.annotation_pool.view(node))
    }

    /// The entries of a list, each with a position in the input where it stands.
    pub fn placed_annotations(&self, list: Annotations) -> impl Iterator<Item = (Annotation<'_>, usize)> + Clone {
        self.annotation_pool.nodes(list).map(|node| (self.annotation_pool.view(node), node.position as usize))
    }

    /// The marks of the decorations on the target itself.
    #[inline]
    pub fn marks_in(&self, list: Annotations) -> Marks {
        self.annotation_pool.node(list).map_or(Marks::empty(), |node| node.marks)
    }

    /// The marks of the decorations on any of the target's members.
    pub fn member_marks_in(&self, list: Annotations) -> Marks {
        self.annotation_pool.node(list).map_or(Marks::empty(), |node| node.member_marks)
    }

    /// The literal operands of a decoration on the target itself, or on one member.
    pub fn find_decoration(&self, list: Annotations, member: Option<u32>, decoration: Decoration) -> Option<&[u32]> {
        let mut all = self.annotations(list);
        all.find(|found| found.member == member && found.decoration() == Some(decoration)).map(Annotation::operands)
    }

    pub fn built_in(&self, list: Annotations) -> Option<BuiltIn> {
        self.find_decoration(list, None, Decoration::BuiltIn)?.first().copied().map(BuiltIn)
    }

    pub fn linkage(&self, list: Annotations) -> Option<LinkageType> {
        self.find_decoration(list, None, Decoration::LinkageAttributes)?.last().copied().map(LinkageType)
    }

    /// Whether anything has had a name.
    pub fn has_names(&self) -> bool {
        self.annotation_pool.has_names
    }

    /// The name of the target itself.
    pub fn name_in(&self, list: Annotations) -> Option<String> {
        self.annotations(list).find(|name| name.op == Op::Name).map(|name| decode_string(name.literals))
    }

    /// Whether anything in the module has, or once had, one of these marks.
    #[inline]
    pub fn has_marks(&self, marks: Marks) -> bool {
        self.annotation_pool.all_marks.intersects(marks)
    }

    /// `notes` with one more name or decoration.
    pub fn with_annotation(&mut self, mut notes: Notes, annotation: Annotation<'_>) -> Notes {
        let list = if annotation.is_name() { &mut notes.names } else { &mut notes.decorations };
        *list = self.annotation_pool.add(*list, annotation, 0);
        notes
    }

    /// `notes` with one more decoration on the target itself.
    pub fn with_decoration(&mut self, notes: Notes, decoration: Decoration, operands: &[u32]) -> Notes {
        let literals = [&[decoration.0], operands].concat();
        self.with_annotation(notes, Annotation { op: Op::Decorate, member: None, args: &[], literals: &literals })
    }

    /// A list with only the entries that `keep` accepts.
    pub fn filter_annotations(
        &mut self,
        list: Annotations,
        mut keep: impl FnMut(Annotation<'_>) -> bool,
    ) -> Annotations {
        let all = self.annotations(list);
        let count = all.clone().count();
        let kept = all.filter(|&entry| keep(entry));
        let kept: Vec<_> =
            kept.map(|entry| (entry.op, entry.member, entry.args.to_vec(), entry.literals.to_vec())).collect();
        if kept.len() == count {
            return list;
        }
        kept.iter().rev().fold(Annotations::default(), |rest, (op, member, args, literals)| {
            self.annotation_pool.add(rest, Annotation { op: *op, member: *member, args, literals }, 0)
        })
    }
}
