//! May this form be introduced?
//!
//! The output goes on to SPIRV-Cross and naga, which turn it into languages that lack parts of SPIR-V. What they took
//! before a pass they must take after it, and a driver finds for itself whatever is forgone here. A form is barred only
//! for a language that the module could still be bound for. The few that cannot be barred are [undone](make_translatable).

mod case_exits;
mod stray_operands;

use spvopt_format::{BuiltIn, Capability, Decoration, ExtSet, Glsl, Op, StorageClass};
use spvopt_ir::analysis::{Known, root_of};
use spvopt_ir::{Body, Editor, Form, Globals, Marks, Query, Section, Type, Value};

bitflags::bitflags! {
    /// The languages that refuse, or misread, some instruction that a pass could make.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Languages: u8 {
        const ES_100 = 1;
        const ES_300 = 1 << 1;
        const WGSL = 1 << 2;
    }
}

/// WGSL has nothing that a module with one of these could be translated to.
const BEYOND_WGSL: [Capability; 4] = [
    Capability::Int8,
    Capability::StorageBuffer8BitAccess,
    Capability::PhysicalStorageBufferAddresses,
    Capability::Addresses,
];

impl Languages {
    fn open_to(globals: &Globals) -> Self {
        let mut languages = Self::empty();
        languages.set(Self::ES_100 | Self::ES_300, globals.has_vertex_or_fragment_stage());
        languages.set(Self::WGSL, globals.is_structured() && !BEYOND_WGSL.iter().any(|&it| globals.has_capability(it)));
        languages
    }
}

/// Undoes the forms that help other passes, or that too many edits can leave, and that naga refuses.
pub fn make_translatable(editor: &mut Editor<'_>) {
    if !editor.is_straight() && Languages::open_to(editor.globals).contains(Languages::WGSL) {
        editor.tidy();
        stray_operands::repeat_stray_operands(editor);
        case_exits::end_cases_with_jumps(editor);
    }
}

/// Whether a value must stay the first operand of its user. GLSL lets `x *= y` read a `writeonly` buffer, but not
/// `x = y * x`, and SPIRV-Cross writes the first only for operands in that order.
pub fn must_stay_first(body: Body<'_>, operand: Value) -> bool {
    let Form::Load { pointer, .. } = body.form(operand) else { return false };
    let is_write_only = |target: Value| {
        let mut decorations = body.globals.annotations(body.inst(target).notes().decorations);
        decorations.any(|entry| entry.decoration() == Some(Decoration::NonReadable))
    };
    let is_in_one =
        |buffer| is_write_only(buffer) || body.pointee(buffer).is_some_and(|ty| is_write_only(body.innermost(ty)));
    matches!(body.storage_class(pointer), Some(StorageClass::StorageBuffer | StorageClass::Uniform))
        && is_in_one(root_of(&body, pointer))
}

/// Whether an instruction may be given another opcode and other operands.
#[inline]
pub fn may_become(body: Body<'_>, value: Value, op: Op, args: &[Value], literals: &[u32]) -> bool {
    let Some(ty) = body.type_of(value) else { return true };
    let refusing = refusing(body, op, ty, args, literals);
    refusing.is_empty() || !refusing.intersects(Languages::open_to(body.globals) - lost_at(body, value))
}

/// Whether one `OpSelect` may be made to choose between values of a type.
pub fn may_select_whole(globals: &Globals, ty: Value) -> bool {
    !is_aggregate(globals, ty) || !Languages::open_to(globals).contains(Languages::WGSL)
}

/// Whether a column of a buffer's matrix may be chosen at run time. naga cannot do that where it is `RowMajor`.
pub fn may_index_columns(globals: &Globals) -> bool {
    let mut decorations =
        globals.section(Section::Declarations).flat_map(|ty| globals.annotations(ty.notes().decorations));
    !Languages::open_to(globals).contains(Languages::WGSL)
        || decorations.all(|entry| entry.decoration() != Some(Decoration::RowMajor))
}

fn is_aggregate(globals: &Globals, ty: Value) -> bool {
    matches!(globals.ty(ty), Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. })
}

/// The languages that refuse an instruction, or one of its operands, as it stands.
fn lost_at(body: Body<'_>, value: Value) -> Languages {
    let nearby = body.inst(value).args().iter().chain([&value]).map(|&value| body.inst(value));
    nearby.filter_map(|inst| Some(refusing(body, inst.op(), inst.ty()?, inst.args(), inst.literals()))).collect()
}

fn refusing(body: Body<'_>, op: Op, ty: Value, args: &[Value], literals: &[u32]) -> Languages {
    let glsl = || literals.first().copied().map(Glsl).filter(|_| is_glsl(body, args));
    let lacking = match op {
        Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => Languages::ES_100 | Languages::ES_300,
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => Languages::ES_100,
        Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::Not | Op::UMod | Op::SMod | Op::SRem => Languages::ES_100,
        Op::ExtInst if glsl().and_then(signedness_of_function).is_some() => Languages::ES_100,
        Op::Select if is_aggregate(body.globals, ty) => Languages::WGSL,
        Op::LogicalAnd | Op::LogicalOr if !body.ty(ty).is_scalar() => Languages::WGSL,
        _ => Languages::empty(),
    };

    // SPIR-V takes an operation's signedness from its opcode, and naga from its operands' types.
    let is_signed = |ty| matches!(body.ty(body.scalar_type(ty)), Type::Int { signed: true, .. });
    let is_read_as = |signed: bool, operand: Value| {
        body.type_of(operand).is_some_and(|ty| is_signed(ty) == signed)
            || Known::of(body, operand).is_some_and(|known| known.is_non_negative())
    };
    let are_read_as = |signed: bool, operands: &[Value]| {
        operands.iter().all(|&operand| body.type_of(operand) == Some(ty) && is_read_as(signed, operand))
    };
    let width = |ty| body.ty(body.scalar_type(ty)).width();
    let is_understood = match (op, args) {
        (Op::SNegate, _) => is_signed(ty),
        (Op::ShiftLeftLogical, &[base, _]) => body.type_of(base) == Some(ty),
        (Op::ShiftRightLogical, &[base, _]) => are_read_as(false, &[base]),
        (Op::ShiftRightArithmetic, &[base, _]) => are_read_as(true, &[base]),
        (Op::BitFieldUExtract, _) => !is_signed(ty),
        (Op::SDiv | Op::SRem | Op::SMod, _) => are_read_as(true, args),
        (Op::SConvert | Op::UConvert, &[source]) if body.type_of(source).and_then(width) > width(ty) => true,
        (Op::SConvert | Op::ConvertSToF, &[source]) => is_read_as(true, source),
        (Op::UConvert | Op::ConvertUToF, &[source]) => is_read_as(false, source),
        (Op::ConvertFToS, _) => is_signed(ty),
        (Op::ExtInst, [_, operands @ ..]) => {
            glsl().and_then(signedness_of_function).is_none_or(|signed| are_read_as(signed, operands))
        }
        _ => true,
    };
    let needs_its_cast = |&operand: &Value| {
        let inst = body.inst(operand);
        inst.ty().is_some_and(|ty| is_retyped_count(body, inst.op(), ty, inst.args(), inst.literals()))
    };
    let is_mistyped =
        is_retyped_count(body, op, ty, args, literals) || op != Op::Bitcast && args.iter().any(needs_its_cast);
    if is_understood && !is_mistyped { lacking } else { lacking | Languages::WGSL }
}

/// naga gives a count of bits, or a bit's position, the type of its operand. Only a cast can then use one of another type.
#[inline]
fn is_retyped_count(body: Body<'_>, op: Op, ty: Value, args: &[Value], literals: &[u32]) -> bool {
    let is_search = |function| matches!(Glsl(function), Glsl::FindILsb | Glsl::FindUMsb | Glsl::FindSMsb);
    match (op, args, literals) {
        (Op::BitCount, &[operand], _) => body.type_of(operand) != Some(ty),
        (Op::ExtInst, &[_, operand], &[function]) => {
            is_search(function) && is_glsl(body, args) && body.type_of(operand) != Some(ty)
        }
        _ => false,
    }
}

fn is_glsl(body: Body<'_>, args: &[Value]) -> bool {
    args.first().is_some_and(|&set| body.globals.ext_set(set) == Some(ExtSet::Glsl))
}

/// For a function that compares integers, whether it takes them as signed.
fn signedness_of_function(function: Glsl) -> Option<bool> {
    match function {
        Glsl::SMin | Glsl::SMax | Glsl::SClamp => Some(true),
        Glsl::UMin | Glsl::UMax | Glsl::UClamp => Some(false),
        _ => None,
    }
}

/// Whether code may use a part of a constant directly. GLSL has no name for a specialization constant in the workgroup
/// size, other than `gl_WorkGroupSize.x`.
pub fn may_name_part(code: &impl Query, composite: Value, part: Value) -> bool {
    code.is_constant(part) || code.built_in_of(composite) != Some(BuiltIn::WorkgroupSize)
}

/// Which members a struct may lose, and still be declared in a language that works out offsets for itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Droppable {
    Any,
    /// A gap would move the members after it: GLSL ES has no offsets, and naga leaves them out.
    Trailing,
    /// The struct's size decides a stride, or what follows it.
    None,
}

pub fn droppable_members(globals: &Globals, ty: Value) -> Droppable {
    match globals.find_decoration(globals.inst(ty).notes().decorations, Some(0), Decoration::Offset) {
        None => Droppable::Any,
        Some(_) if globals.marks(ty).contains(Marks::BLOCK) => Droppable::Trailing,
        Some(_) => Droppable::None,
    }
}
