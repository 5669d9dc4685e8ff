//! The ways that fixing a size can make a valid module invalid.

use super::assign::label;
use super::plan::Plan;
use crate::error::listed;
use crate::{PassError, Result};
use rustc_hash::FxHashSet;
use spvopt_format::{BuiltIn, Decoration, ExecutionMode, Op};
use spvopt_ir::{Form, Globals, Inst, Module, Query, Section, Type, Value, integer};

struct Sizes<'a> {
    globals: &'a Globals,
    plan: &'a Plan,
}

/// Refuses a plan that gives an array, a vector or a workgroup a size that it cannot have.
pub fn sizes(module: &Module, plan: &Plan) -> Result {
    let globals = &module.globals;
    let sizes = Sizes { globals, plan };
    let mut fixes_an_array = false;
    for inst in globals.section(Section::Declarations) {
        match Type::of(inst) {
            Type::Array { length, .. } => {
                sizes.require_positive(length, "the length of an array")?;
                fixes_an_array |= sizes.fixed(length).is_some();
            }
            _ if inst.op() == Op::TypeVectorIdEXT => {
                inst.args().iter().try_for_each(|&count| sizes.require_positive(count, "the length of a vector"))?;
            }
            _ if matches!(inst.op(), Op::ConstantDataKHR | Op::SpecConstantDataKHR) => sizes.check_data(inst)?,
            Type::Struct { members } if fixes_an_array => sizes.check_offsets(inst, members)?,
            _ if globals.built_in(inst.notes().decorations) == Some(BuiltIn::WorkgroupSize) => {
                let listing =
                    if inst.op() == Op::SpecConstantOp { globals.inst(plan.outcome(inst.value())) } else { inst };
                listing.args().iter().try_for_each(|&size| sizes.require_positive(size, "a workgroup's size"))?;
            }
            _ if fixes_an_array => sizes.check_use(globals, inst)?,
            _ => {}
        }
    }
    for inst in
        globals.section(Section::ExecutionModes).filter(|inst| inst.literals() == [ExecutionMode::LocalSizeId.0])
    {
        inst.args().iter().try_for_each(|&size| sizes.require_positive(size, "a workgroup's size"))?;
    }
    for body in module.bodies().filter(|_| fixes_an_array) {
        let is_on_composite = |op| matches!(op, Op::CompositeExtract | Op::CompositeInsert | Op::CompositeConstruct);
        body.all_insts()
            .try_for_each(|inst| if is_on_composite(inst.op()) { sizes.check_use(&body, inst) } else { Ok(()) })?;
    }
    Ok(())
}

impl Sizes<'_> {
    /// The integer that the plan fixes a value at.
    fn fixed(&self, value: Value) -> Option<i128> {
        let bits = self.globals.scalar(Some(self.plan.outcome(value)).filter(|&outcome| outcome != value)?)?;
        match self.globals.value_type(value) {
            Type::Int { width, signed: true } => Some(integer::signed(bits, width).into()),
            _ => Some(bits.into()),
        }
    }

    /// An array type's length and its value, if the plan fixes it.
    fn fixed_length(&self, ty: Value) -> Option<(Value, i128)> {
        let Type::Array { length, .. } = self.globals.ty(ty) else { return None };
        Some((length, self.fixed(length)?))
    }

    fn require_positive(&self, size: Value, what: &str) -> Result {
        match self.fixed(size) {
            Some(number @ ..=0) => Err(self.blame(size, format!("{what} would be {number}"))),
            _ => Ok(()),
        }
    }

    /// An array must end before the member that follows it.
    fn check_offsets(&self, structure: Inst<'_>, members: &[Value]) -> Result {
        if !members.iter().any(|&member| self.fixed_length(member).is_some()) {
            return Ok(());
        }
        let decorations = self.globals.annotations(structure.notes().decorations);
        let offsets = decorations.filter(|entry| entry.decoration() == Some(Decoration::Offset));
        let mut placed: Vec<(u32, Value)> = offsets
            .filter_map(|entry| Some((*entry.operands().first()?, *members.get(entry.member? as usize)?)))
            .collect();
        placed.sort_unstable();
        for (&(offset, member), &(next, _)) in placed.iter().zip(placed.iter().skip(1)) {
            if let Some((length, count)) = self.fixed_length(member)
                && let Some(stride) = self.globals.decoration_word(member, Decoration::ArrayStride)
                && i128::from(offset) + (count - 1) * i128::from(stride) >= next.into()
            {
                let name = self.globals.describe(structure.value());
                return Err(self.blame(length, format!("an array of {count} would overlap the next member of {name}")));
            }
        }
        Ok(())
    }

    /// Data must fill its array exactly.
    fn check_data(&self, data: Inst<'_>) -> Result {
        let Some((ty, (length, count))) = data.ty().and_then(|ty| Some((ty, self.fixed_length(ty)?))) else {
            return Ok(());
        };
        let width = self.globals.element_of(ty).and_then(|element| self.globals.ty(element).width()).unwrap_or(0);
        let words = self.globals.inst(self.plan.outcome(data.value())).literals().len();
        match (count * i128::from(width) + 31) / 32 == words as i128 {
            true => Ok(()),
            false => Err(self.blame(length, format!("an array of {count} would be made of {words} words of data"))),
        }
    }

    /// Lists of elements and literal indices must suit an array's length.
    fn check_use(&self, code: &impl Query, inst: Inst<'_>) -> Result {
        let (composite, path) = match inst.form() {
            Form::Extract { composite, path }
            | Form::Insert { composite, path, .. }
            | Form::SpecConstantOp {
                op: Op::CompositeExtract | Op::CompositeInsert,
                operands: &[.., composite],
                literals: path,
            } => (composite, path),
            _ if matches!(inst.op(), Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite) => {
                let listed = inst.args().len();
                return match inst.ty().and_then(|ty| self.fixed_length(ty)) {
                    Some((length, count)) if count != listed as i128 => {
                        Err(self.blame(length, format!("an array of {count} would be built from {listed} elements")))
                    }
                    _ => Ok(()),
                };
            }
            _ => return Ok(()),
        };
        let mut ty = code.type_of(composite);
        for &index in path {
            if let Some((length, count)) =
                ty.and_then(|ty| self.fixed_length(ty)).filter(|fixed| fixed.1 <= index.into())
            {
                return Err(self.blame(length, format!("an array of {count} would have no element {index}")));
            }
            ty = ty.and_then(|ty| code.part_type(ty, index));
        }
        Ok(())
    }

    /// An error that names the constants which a size comes from.
    fn blame(&self, size: Value, problem: String) -> PassError {
        let (globals, mut pending, mut seen, mut causes) = (self.globals, vec![size], FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            let args = globals.inst(value).args();
            pending.extend(args.iter().rev().filter(|&&arg| seen.insert(arg)));
            if args.is_empty() && (super::is_settable(globals.op(value)) || globals.name(value).is_some()) {
                causes.push(value);
            }
        }
        // Once they are frozen, only their names tell specialization constants from others.
        if causes.iter().any(|&cause| super::is_settable(globals.op(cause))) {
            causes.retain(|&cause| super::is_settable(globals.op(cause)));
        }
        causes.extend(causes.is_empty().then_some(size));
        let labels = listed(causes.iter().map(|&cause| label(globals, cause)));
        let noun = if causes.len() == 1 { "constant" } else { "constants" };
        PassError(format!("{problem}, because of specialization {noun} {labels}"))
    }
}
