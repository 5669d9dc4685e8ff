//! Where a pointer comes from, and what each instruction does with one.
//!
//! [`links`] leads from a pointer up to its variable, and [`visit_pointer_uses`] classifies the uses on the way down.
//! What follows from the answers is for each pass to decide.

use super::effects::CORE_OPCODES;
use crate::{Cap, ChainKind, Form, Inst, Marks, Query, Value};
use spvopt_format::{Class, MemoryAccess, Op};

/// Front ends make two or three, and a longer walk for each access would be quadratic.
pub(super) const LINKS: Cap = Cap::new(64, "links between a pointer and its variable");

/// An access chain or a copy: a pointer that is made from another.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub pointer: Value,
    pub base: Value,
    /// The path to the part of the base that it names, unless it may name other memory of the same variable.
    pub path: Option<&'a [Value]>,
}

impl<'a> Link<'a> {
    #[inline(always)]
    pub fn of(inst: Inst<'a>) -> Option<Self> {
        let (base, path) = match inst.form() {
            Form::Chain { base, indices, kind: ChainKind::Plain } => (base, Some(indices)),
            Form::Chain { base, .. } => (base, None),
            Form::Copy { source } => (source, Some(&[][..])),
            _ => return None,
        };
        Some(Self { pointer: inst.value(), base, path })
    }
}

/// The links from a pointer toward its variable, its own first.
#[inline(always)]
pub fn links(code: &impl Query, mut pointer: Value) -> impl Iterator<Item = Link<'_>> {
    (0..LINKS.most).map_while(move |_| Link::of(code.inst(pointer)).inspect(|link| pointer = link.base))
}

/// Whether a pointer's variable, or a member on the way to what it names, has `RelaxedPrecision`.
pub fn is_relaxed_place(code: &impl Query, pointer: Value) -> bool {
    let passes_relaxed_member = |link: Link<'_>| {
        let mut ty = code.pointee(link.base);
        link.path.unwrap_or_default().iter().any(|&index| {
            let (Some(whole), index) = (ty, code.scalar(index).unwrap_or(0) as u32) else { return false };
            ty = code.element_of(whole).or_else(|| code.part_type(whole, index));
            code.is_relaxed_member(whole, index)
        })
    };
    code.marks(root_of(code, pointer)).contains(Marks::RELAXED_PRECISION)
        || links(code, pointer).any(passes_relaxed_member)
}

/// The variable that a pointer's [`links`] lead to, or else the first pointer that is no link.
#[inline(always)]
pub fn root_of(code: &impl Query, mut pointer: Value) -> Value {
    for _ in 0..LINKS.most {
        let inst = code.inst(pointer);
        let Some(link) = Link::of(inst) else { return inst.value() };
        pointer = link.base;
    }
    LINKS.report(code);
    code.resolve(pointer)
}

/// Whether a pointer is a variable, or names a part of one by constant indices that are in range.
pub fn is_in_bounds(code: &impl Query, pointer: Value) -> bool {
    let descend = |ty: Value, &index: &Value| {
        let index = code.constant_index(index)?;
        code.part_type(ty, index).filter(|_| code.part_count(ty).is_some())
    };
    let stays_inside = |link: Link<'_>| link.path?.iter().try_fold(code.pointee(link.base)?, descend);
    links(code, pointer).all(|link| stays_inside(link).is_some()) && code.op(root_of(code, pointer)) == Op::Variable
}

/// What a pointer points to. An untyped variable says so itself.
pub fn held_type(code: &impl Query, pointer: Value) -> Option<Value> {
    let inst = code.inst(pointer);
    if inst.op() == Op::UntypedVariableKHR { inst.args().first().copied() } else { code.pointee(pointer) }
}

/// What an instruction does with an operand, if that is a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse<'a> {
    /// A plain access says nothing about visibility or volatility, so it may be split or done without memory.
    Load {
        is_plain: bool,
    },
    Store {
        value: Value,
        is_plain: bool,
    },
    /// `OpCopyMemory` reads or writes it.
    CopyMemory,
    /// The result points to the part at this path. A copy's path is empty.
    Part(&'a [Value]),
    /// The result points elsewhere in the same variable, or to the same bytes as another type.
    Offset,
    /// `OpLifetimeStart` or `OpLifetimeStop`.
    Lifetime,
    Debug,
    /// Anything else, after which any part of the variable may be read or written at any time.
    Escape,
}

/// Calls `visit` with each operand that could be a pointer. It does not look at types, so the caller picks out the
/// pointers that it follows.
#[inline(always)]
pub fn visit_pointer_uses<'a>(code: &impl Query, user: Inst<'a>, mut visit: impl FnMut(Value, PointerUse<'a>)) {
    let is_plain = |access| (MemoryAccess::Aligned | MemoryAccess::Nontemporal).contains(access);
    let (others, how) = match user.form() {
        Form::Load { pointer, access } => return visit(pointer, PointerUse::Load { is_plain: is_plain(access) }),
        Form::Store { pointer, value, access } => {
            visit(pointer, PointerUse::Store { value, is_plain: is_plain(access) });
            return visit(value, PointerUse::Escape);
        }
        Form::Chain { base, indices, kind: ChainKind::Plain } => return visit(base, PointerUse::Part(indices)),
        Form::Chain { base, .. } => return visit(base, PointerUse::Offset),
        Form::Copy { source } => return visit(source, PointerUse::Part(&[])),
        Form::CopyMemory { target, source, .. } => (&[target, source][..], PointerUse::CopyMemory),
        _ if matches!(user.op(), Op::LifetimeStart | Op::LifetimeStop) => (user.args(), PointerUse::Lifetime),
        _ if code.globals().is_debug_inst(user) => (user.args(), PointerUse::Debug),
        _ => (user.args(), PointerUse::Escape),
    };
    others.iter().for_each(|&operand| visit(operand, how));
}

/// The operands that an instruction may read or write through.
pub fn pointer_operands<'a>(code: &'a impl Query, value: Value) -> impl Iterator<Item = Value> + 'a {
    let inst = code.inst(value);
    let operands = if matches!(inst.op(), Op::Load | Op::Store) { &inst.args()[..1] } else { inst.args() };
    operands.iter().copied().filter(|&operand| code.storage_class(operand).is_some())
}

/// Whether no operand of an opcode can be a pointer, an image or a sampler. Searches for their uses skip it.
#[inline]
pub fn takes_only_data(op: Op) -> bool {
    static TABLE: [bool; CORE_OPCODES] = {
        let (mut table, mut number) = ([false; CORE_OPCODES], 0);
        while number < CORE_OPCODES {
            table[number] = match Op(number as u16) {
                Op::Select => false,
                Op::Branch | Op::BranchConditional | Op::Switch | Op::CompositeExtract | Op::VectorShuffle => true,
                Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF => true,
                Op::UConvert | Op::SConvert | Op::FConvert => true,
                op => matches!(op.class(), Class::Arithmetic | Class::Bit | Class::RelationalAndLogical),
            };
            number += 1;
        }
        table
    };
    TABLE.get(usize::from(op.0)) == Some(&true)
}
