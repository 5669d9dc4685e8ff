//! Which memory a pointer names, and which pointers may overlap.
//!
//! Memory is divided into regions that never overlap one another: a variable, or several that may share storage.
//! A pointer whose variable cannot be traced is in [`Region::Unknown`], which overlaps every region that is exposed.

use super::{GlobalMemory, PointerUse, links, root_of, takes_only_data, visit_pointer_uses};
use crate::{Body, Contents, Inst, Marks, Query, Value, ValueMap};
use smallvec::SmallVec;
use spvopt_format::{Op, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// The storage of this variable, and of any that may overlap it.
    Variable(Value),
    Unknown,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RegionFacts: u8 {
        /// It does not change while the invocation runs.
        const CONSTANT = 1;
        /// Other invocations may write it, so it may change at a barrier.
        const SHARED = 1 << 1;
        /// Calls and untraced pointers may reach it.
        const EXPOSED = 1 << 2;
        /// Every access must happen as written.
        const VOLATILE = 1 << 3;
        /// Two different paths may name the same bytes.
        const OVERLAID = 1 << 4;
    }
}

/// What a pointer names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The variable, or else the first pointer that is not an access chain.
    pub root: Value,
    /// The indices from the root.
    pub path: SmallVec<[Value; 4]>,
    pub region: Region,
    pub facts: RegionFacts,
    /// The same indices, in the form that they are compared in.
    sums: SmallVec<[Sum; 3]>,
}

/// An index as a constant, plus a value unless that is all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Sum {
    base: Option<Value>,
    offset: u64,
}

/// Memory as one function sees it. It stays true under edits that let no further variable escape.
#[derive(Debug)]
pub struct Memory<'a> {
    globals: &'a GlobalMemory,
    escapes: ValueMap<bool>,
}

impl<'a> Memory<'a> {
    pub fn new(body: Body<'_>, globals: &'a GlobalMemory) -> Self {
        let mut escapes = ValueMap::default();
        if body.variables().next().is_none() {
            return Self { globals, escapes };
        }
        let holds_pointer = |inst: Inst<'_>| inst.ty().is_none_or(|ty| body.contents(ty).contains(Contents::POINTER));
        let passes_data = |user: &Inst<'_>| {
            takes_only_data(user.op())
                || user.op() == Op::Load
                || matches!(user.op(), Op::Phi | Op::Select | Op::CompositeConstruct) && !holds_pointer(*user)
        };
        for user in body.all_insts().filter(|user| !passes_data(user)) {
            visit_pointer_uses(&body, user, |pointer, how| {
                let is_followed = match how {
                    _ if pointer.is_global() => true,
                    PointerUse::Part(_) => body.inst(root_of(&body, user.value())).block().is_none(),
                    PointerUse::Lifetime | PointerUse::Escape => false,
                    _ => true,
                };
                if !is_followed
                    && let root = root_of(&body, pointer)
                    && root.is_local()
                    && matches!(body.op(root), Op::Variable | Op::UntypedVariableKHR)
                {
                    escapes[root] = true;
                }
            });
        }
        Self { globals, escapes }
    }

    /// Whether a local variable is used other than by access chains, loads, stores and copies.
    #[inline]
    pub fn escapes(&self, variable: Value) -> bool {
        self.escapes[variable]
    }

    /// The region of a pointer's [root](root_of), and its facts.
    #[inline]
    pub fn region(&self, code: &impl Query, root: Value) -> (Region, RegionFacts) {
        if let Some(known) = self.globals.of(root) {
            return known;
        }
        let volatile = if code.marks(root).intersects(Marks::VOLATILE | Marks::COHERENT) {
            RegionFacts::VOLATILE
        } else {
            RegionFacts::empty()
        };
        if root.is_local() && code.op(root) == Op::Variable {
            let exposed = if self.escapes[root] { RegionFacts::EXPOSED } else { RegionFacts::empty() };
            return (Region::Variable(root), exposed | volatile);
        }
        let facts = match code.storage_class(root) {
            Some(StorageClass::UniformConstant | StorageClass::PushConstant) => RegionFacts::CONSTANT,
            Some(StorageClass::Function | StorageClass::Private) => RegionFacts::EXPOSED,
            // Without its variable, nothing says that the memory is not volatile.
            _ if code.globals().is_structured()
                && (!self.globals.volatile_types.is_empty()
                    || code.storage_class(root) != Some(StorageClass::PhysicalStorageBuffer)) =>
            {
                RegionFacts::EXPOSED | RegionFacts::SHARED | RegionFacts::VOLATILE
            }
            _ => RegionFacts::EXPOSED | RegionFacts::SHARED,
        };
        (Region::Unknown, facts | volatile)
    }

    pub fn place(&self, code: &impl Query, pointer: Value) -> Place {
        let root = root_of(code, pointer);
        let mut path = SmallVec::new();
        for indices in links(code, pointer).map_while(|link| link.path) {
            path.extend(indices.iter().rev().map(|&index| code.resolve(index)));
        }
        path.reverse();
        let (region, facts) = self.region(code, root);
        Place { root, sums: path.iter().map(|&index| Sum::of(code, index)).collect(), path, region, facts }
    }
}

impl Place {
    /// Whether the two may name some of the same bytes, when every index has one value for both.
    #[inline]
    pub fn may_overlap(&self, other: &Self) -> bool {
        if self.root == other.root {
            let differ = |(a, b): (&Sum, &Sum)| a.base == b.base && a.offset != b.offset;
            let mut pairs = self.sums.iter().zip(other.sums.iter());
            let is_overlaid = self.facts.contains(RegionFacts::OVERLAID);
            return is_overlaid && self.path.first() != other.path.first() || !pairs.any(differ);
        }
        match (self.region, other.region) {
            (Region::Variable(first), Region::Variable(second)) => first == second,
            _ => self.facts.contains(RegionFacts::EXPOSED) && other.facts.contains(RegionFacts::EXPOSED),
        }
    }
}

impl Sum {
    fn of(code: &impl Query, index: Value) -> Self {
        let inst = code.inst(index);
        if let Some(offset) = code.scalar(index) {
            Self { base: None, offset }
        } else if let (Op::IAdd, &[base, offset]) = (inst.op(), inst.args())
            && let Some(offset) = code.scalar(offset)
        {
            Self { base: Some(code.resolve(base)), offset }
        } else {
            Self { base: Some(inst.value()), offset: 0 }
        }
    }
}
