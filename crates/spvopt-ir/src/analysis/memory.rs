//! Which memory a pointer names, and which pointers may overlap.
//!
//! Memory is divided into regions that never overlap one another: a variable, or several that may share storage.
//! A pointer whose variable cannot be traced is in [`Region::Unknown`], which overlaps every region that is exposed.

use super::global_memory::is_restricted;
use super::{GlobalMemory, PointerUse, Region, RegionFacts, links, root_of, takes_only_data, visit_pointer_uses};
use crate::{Body, Contents, Inst, Query, Value, ValueMap};
use smallvec::SmallVec;
use spvopt_format::Op;

/// What a pointer names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The variable, or else the first pointer that is not a part of another.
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
    locals: ValueMap<Local>,
}

/// A local variable or a restricted parameter.
#[derive(Clone, Copy, Debug, Default)]
struct Local {
    number: u8,
    escapes: bool,
}

impl<'a> Memory<'a> {
    pub fn new(body: Body<'_>, globals: &'a GlobalMemory) -> Self {
        let restricted = body.parameters().iter().copied().filter(|&parameter| is_restricted(&body, parameter));
        let (mut locals, mut count) = (ValueMap::<Local>::default(), 0usize);
        for root in restricted.chain(body.variables()) {
            (locals[root].number, count) = (count as u8, count + 1);
        }
        let holds_pointer = |inst: &Inst<'_>| {
            inst.ty().is_none_or(|ty| body.contents(ty).intersects(Contents::POINTER | Contents::PHYSICAL_POINTER))
        };
        let passes_data = |user: &Inst<'_>| match (user.op(), user.args()) {
            (op, _) if takes_only_data(op) | (op == Op::Load) => true,
            (Op::Phi | Op::Select | Op::CompositeConstruct | Op::CompositeInsert, _) => !holds_pointer(user),
            (Op::Store, &[_pointer, stored]) => !holds_pointer(&body.inst(stored)),
            (Op::AccessChain, &[base, ..]) => body.inst(base).block().is_none(),
            _ => body.globals.is_debug_inst(*user),
        };
        for user in body.all_insts().take_while(|_| count > 0).filter(|user| !passes_data(user)) {
            visit_pointer_uses(&body, user, |pointer, how| {
                let is_followed = match how {
                    _ if pointer.is_global() => true,
                    PointerUse::Part(_) | PointerUse::Offset => {
                        body.inst(root_of(&body, user.value())).block().is_none()
                    }
                    PointerUse::Lifetime | PointerUse::Escape => false,
                    _ => true,
                };
                if !is_followed
                    && let root = root_of(&body, pointer)
                    && root.is_local()
                    && body.inst(root).block().is_none()
                {
                    locals[root].escapes = true;
                }
            });
        }
        Self { globals, locals }
    }

    /// The region of a pointer's [root](root_of), and its facts.
    #[inline]
    pub fn region(&self, code: &impl Query, root: Value) -> (Region, RegionFacts) {
        let (region, facts) = self.globals.region(code, root);
        (region, if self.locals[root].escapes { facts | RegionFacts::EXPOSED } else { facts })
    }

    /// A small number for a region that few others share. Unlike a handle, it does not depend on debug information.
    #[inline]
    pub fn number(&self, variable: Value) -> usize {
        if variable.is_global() {
            2 * self.globals.number(variable) + 1
        } else {
            2 * usize::from(self.locals[variable].number)
        }
    }

    pub fn place(&self, code: &impl Query, pointer: Value) -> Place {
        let (mut root, mut path) = (code.resolve(pointer), SmallVec::new());
        for (base, indices) in links(code, pointer).map_while(|link| Some((link.base, link.path?))) {
            path.extend(indices.iter().rev().map(|&index| code.resolve(index)));
            root = code.resolve(base);
        }
        path.reverse();
        let (region, facts) = self.region(code, root_of(code, pointer));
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
        let both = self.facts & other.facts;
        match (self.region, other.region) {
            (Region::Variable(first), Region::Variable(second)) => {
                first == second || both.contains(RegionFacts::BOUND_TWICE)
            }
            _ => both.contains(RegionFacts::EXPOSED) || both.contains(RegionFacts::BOUND_TWICE),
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
