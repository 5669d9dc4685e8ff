//! Finding an earlier read of the same texels. Each block loads its images and samplers for itself, so equal reads in
//! two blocks have different operands, and numbering alone cannot match them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::{Class, Op};
use spvopt_ir::analysis::{Effects, Move};
use spvopt_ir::{Annotations, Block, Body, Contents, Inst, Query, Value};

#[derive(Default)]
pub struct ImageReads {
    /// For a read the latest instruction that makes it, and for an image or a sampler the first.
    instructions: FxHashMap<Expression, Value>,
    /// The first handle that each one equals. That need not be available, since it only serves as a name.
    names: FxHashMap<Value, Value>,
}

#[derive(PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    ty: Value,
    args: SmallVec<[Value; 4]>,
    literals: SmallVec<[u32; 2]>,
    decorations: Annotations,
}

impl ImageReads {
    #[inline(always)]
    pub fn concerns(inst: Inst<'_>, effects: Effects) -> bool {
        effects.contains(Effects::ANCHORED) || effects == Effects::GUARDED && inst.op().class() == Class::Image
    }

    /// An equal read in a block that `is_available`. Otherwise it takes note of the instruction.
    #[inline(never)]
    pub fn find_or_add(
        &mut self,
        body: Body<'_>,
        inst: Inst<'_>,
        effects: Effects,
        is_available: impl FnOnce(Block) -> bool,
    ) -> Option<Value> {
        let (value, ty) = (inst.value(), inst.ty()?);
        let is_handle = body.contents(ty).contains(Contents::HANDLE);
        let how = if is_handle { Move::REUSE_IN_BLOCK } else { Move::REUSE };
        how.check(body, inst, effects).ok()?;
        let expression = Expression {
            op: inst.op(),
            ty,
            args: inst.args().iter().map(|arg| *self.names.get(arg).unwrap_or(arg)).collect(),
            literals: inst.literals().into(),
            decorations: inst.notes().decorations,
        };
        let earlier = self.instructions.entry(expression).or_insert(value);
        if is_handle {
            self.names.insert(value, *earlier);
        } else if body.resolve(*earlier) != value && body.inst(*earlier).block().is_some_and(is_available) {
            return Some(*earlier);
        } else {
            *earlier = value;
        }
        None
    }
}
