//! Removing the struct members that nothing reads. The others keep their offsets.
//!
//! ```text
//! struct { a at 0; b at 16; } s;  use(s.1);    →    struct { b at 16; } s;  use(s.0);
//! ```
//!
//! A struct stays whole wherever something outside the module, or an instruction that is not understood here, may see
//! it.

use crate::debug::{self, Description};
use crate::portability::{Droppable, droppable_members};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvopt_format::{Capability, Op, StorageClass};
use spvopt_ir::{
    Annotation, Body, ChainKind, Editor, Form, Globals, Inst, Marks, Module, Notes, Query, Section, Type, Value,
};

/// For each struct that loses members, each member's new index.
type Renumbering = FxHashMap<Value, Vec<Option<u32>>>;

/// Whether a struct with offsets may be left with gaps, which translators cannot spell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gaps {
    Allowed,
    Avoided,
}

pub fn remove_dead_members(module: &mut Module, gaps: Gaps) {
    let globals = &module.globals;
    let has_hidden_users = [Capability::UntypedPointersKHR, Capability::LongCompositesINTEL]
        .iter()
        .any(|&one| globals.has_capability(one));
    if !globals.is_structured()
        || has_hidden_users
        || !module.unknown().is_empty()
        || module.functions().iter().any(|function| function.is_frozen())
    {
        return;
    }
    module.tidy();
    let renumbering = Usage::of(module).renumbering(&module.globals, gaps);
    if renumbering.is_empty() {
        return;
    }
    // A debugger would take the members that are left for others, unless they have offsets.
    let is_reshaped = reshaped_types(&module.globals, &renumbering);
    let misleads = |code: Body<'_>, value| {
        !matches!(code.storage_class(value), Some(StorageClass::Uniform | StorageClass::PushConstant))
            && code.pointee(value).or(code.type_of(value)).is_some_and(|ty| is_reshaped.contains(&ty))
    };
    module.edit_each(|editor| {
        for value in editor.all_values() {
            if !editor.is_present(value) {
                continue;
            }
            match Description::of(editor, value) {
                Some(description) if misleads(editor.body(), description.subject) => editor.remove(value),
                _ => renumber(editor, value, &renumbering),
            }
        }
    });
    let globals = &mut module.globals;
    debug::forget_where(globals, |globals, value| {
        globals.op(value) == Op::Variable
            && matches!(globals.storage_class(value), Some(StorageClass::Private | StorageClass::Workgroup))
            && globals.pointee(value).is_some_and(|ty| is_reshaped.contains(&ty))
    });
    for value in globals.values_in(Section::Declarations) {
        renumber_spec_operation(globals, value, &renumbering);
    }
    for value in globals.values_in(Section::Declarations) {
        let inst = globals.inst(value);
        let is_list = matches!(inst.op(), Op::TypeStruct | Op::ConstantComposite | Op::SpecConstantComposite);
        let Some(indices) = renumbering.get(&inst.ty().unwrap_or(value)).filter(|_| is_list) else { continue };
        let (is_type, kept) = (inst.op() == Op::TypeStruct, survivors(inst.args(), indices));
        globals.set_args(value, &kept);
        if is_type {
            let notes = renumbered_notes(globals, globals.inst(value).notes(), indices);
            globals.set_notes(value, notes);
        }
    }
}

/// The structs that lose members, and the aggregates that hold one.
fn reshaped_types(globals: &Globals, renumbering: &Renumbering) -> FxHashSet<Value> {
    let mut reshaped: FxHashSet<Value> = renumbering.keys().copied().collect();
    for ty in globals.section(Section::Declarations).filter(|inst| matches!(inst.op(), Op::TypeStruct | Op::TypeArray))
    {
        if ty.args().iter().any(|part| reshaped.contains(part)) {
            reshaped.insert(ty.value());
        }
    }
    reshaped
}

fn survivors(parts: &[Value], indices: &[Option<u32>]) -> Vec<Value> {
    parts.iter().zip(indices).filter(|entry| entry.1.is_some()).map(|entry| *entry.0).collect()
}

#[derive(Default)]
struct Usage {
    members: FxHashSet<(Value, u32)>,
    whole: FxHashSet<Value>,
}

impl Usage {
    fn of(module: &Module) -> Self {
        let (mut usage, globals) = (Self::default(), &module.globals);
        for inst in globals.section(Section::Declarations) {
            let is_buffer_block = || globals.marks(inst.value()).contains(Marks::BUFFER_BLOCK);
            match (inst.op(), globals.ty(inst.value())) {
                (_, Type::Pointer { storage, pointee: Some(pointee) }) if !is_closed(globals, storage) => {
                    usage.mark_whole(globals, pointee)
                }
                _ if globals.is_debug_inst(inst) => {}
                _ if is_linked(globals, inst.value()) => usage.mark_operands(globals, inst),
                (Op::SpecConstantOp, _) => match spec_path(globals, inst) {
                    Some((ty, path)) => usage.mark_path(globals, Some(ty), path.iter().copied()),
                    None => usage.mark_operands(globals, inst),
                },
                (Op::TypeStruct, _) if is_buffer_block() => usage.mark_whole(globals, inst.value()),
                (
                    Op::Variable | Op::Undef | Op::ConstantNull | Op::ConstantComposite | Op::SpecConstantComposite,
                    _,
                ) => {}
                (
                    _,
                    Type::Struct { .. }
                    | Type::Pointer { .. }
                    | Type::Array { .. }
                    | Type::RuntimeArray { .. }
                    | Type::Function { .. },
                ) => {}
                _ => usage.mark_operands(globals, inst),
            }
        }
        for body in module.bodies() {
            if is_linked(globals, body.value()) {
                usage.mark_operands(globals, globals.inst(body.value()));
            }
            body.all_insts().for_each(|inst| usage.visit(body, inst));
        }
        usage
    }

    fn visit(&mut self, body: Body<'_>, inst: Inst<'_>) {
        match (inst.form(), inst.op(), inst.args(), inst.literals()) {
            (Form::Chain { base, indices, kind: ChainKind::Plain | ChainKind::Ptr }, ..) => {
                self.mark_path(&body, body.pointee(base), constant_path(&body, indices));
            }
            (Form::Extract { composite, path }, ..) => {
                self.mark_path(&body, body.type_of(composite), path.iter().copied());
            }
            (_, Op::ArrayLength, &[block], &[member]) => {
                self.members.extend(body.pointee(block).map(|ty| (ty, member)))
            }
            // These move a struct without looking inside.
            (
                Form::Variable { .. }
                | Form::Load { .. }
                | Form::Copy { .. }
                | Form::Construct { .. }
                | Form::Insert { .. },
                ..,
            ) => {}
            (Form::Select { .. } | Form::Phi { .. } | Form::Call { .. } | Form::Return { .. }, ..)
            | (_, Op::FunctionParameter | Op::Undef, ..) => {}
            (Form::Store { pointer, value, .. }, ..) if body.pointee(pointer) == body.type_of(value) => {}
            (Form::CopyMemory { target, source, .. }, Op::CopyMemory, ..)
                if body.pointee(target) == body.pointee(source) => {}
            _ if body.globals.is_debug_inst(inst) => {}
            _ => self.mark_operands(&body, inst),
        }
    }

    fn mark_path(&mut self, code: &impl Query, ty: Option<Value>, path: impl Iterator<Item = u32>) {
        self.members.extend(struct_steps(code, ty, path).map(|(_, ty, member)| (ty, member)));
    }

    fn mark_operands(&mut self, code: &impl Query, inst: Inst<'_>) {
        for value in inst.args().iter().copied().chain([inst.value()]) {
            self.mark_whole(code.globals(), code.pointee(value).or(code.type_of(value)).unwrap_or(value));
        }
    }

    fn mark_whole(&mut self, globals: &Globals, ty: Value) {
        let mut pending = SmallVec::<[Value; 8]>::from_slice(&[ty]);
        while let Some(ty) = pending.pop() {
            if ty.is_global()
                && matches!(
                    globals.op(ty),
                    Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeFunction
                )
                && self.whole.insert(ty)
            {
                pending.extend_from_slice(globals.inst(ty).args());
            }
        }
    }

    fn renumbering(&self, globals: &Globals, gaps: Gaps) -> Renumbering {
        let structs = globals
            .section(Section::Declarations)
            .filter(|inst| inst.op() == Op::TypeStruct && !self.whole.contains(&inst.value()));
        let of_struct = |inst: Inst<'_>| {
            let members = 0..inst.args().len() as u32;
            let mut is_kept: Vec<bool> = members.map(|member| self.members.contains(&(inst.value(), member))).collect();
            // Drivers do not expect an empty struct.
            if !is_kept.contains(&true) {
                *is_kept.first_mut()? = true;
            }
            let least =
                match if gaps == Gaps::Allowed { Droppable::Any } else { droppable_members(globals, inst.value()) } {
                    Droppable::Any => 0,
                    Droppable::Trailing => is_kept.iter().rposition(|&kept| kept)?,
                    Droppable::None => return None,
                };
            is_kept[..least].fill(true);
            let mut numbers = 0..;
            let indices = is_kept.iter().map(|&kept| if kept { numbers.next() } else { None });
            is_kept.contains(&false).then(|| (inst.value(), indices.collect()))
        };
        structs.filter_map(of_struct).collect()
    }
}

/// Whether nothing outside the module reads what it writes to a storage class, or matches its members by position.
fn is_closed(globals: &Globals, storage: StorageClass) -> bool {
    match storage {
        StorageClass::Function | StorageClass::Private | StorageClass::Uniform | StorageClass::PushConstant => true,
        StorageClass::Workgroup => !globals.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR),
        _ => false,
    }
}

fn is_linked(globals: &Globals, value: Value) -> bool {
    globals.marks(value).contains(Marks::LINKAGE)
}

/// The type that a specialization constant extracts from or inserts into, and the path.
fn spec_path<'a>(globals: &Globals, inst: Inst<'a>) -> Option<(Value, &'a [u32])> {
    match inst.form() {
        Form::SpecConstantOp {
            op: Op::CompositeExtract | Op::CompositeInsert,
            operands: &[.., composite],
            literals,
        } => Some((globals.type_of(composite)?, literals)),
        _ => None,
    }
}

fn renumber_spec_operation(globals: &mut Globals, value: Value, renumbering: &Renumbering) {
    let inst = globals.inst(value);
    let Some((ty, path)) = spec_path(globals, inst) else { return };
    let (args, mut literals) = (inst.args().to_vec(), inst.literals().to_vec());
    let first = literals.len() - path.len();
    for (step, ty, member) in struct_steps(globals, Some(ty), path.iter().copied()) {
        literals[first + step] = new_index(renumbering, ty, member).unwrap_or(member);
    }
    if literals != inst.literals() {
        globals.rewrite(value, Op::SpecConstantOp, &args, &literals);
    }
}

fn new_index(renumbering: &Renumbering, ty: Value, member: u32) -> Option<u32> {
    renumbering.get(&ty).map_or(Some(member), |indices| *indices.get(member as usize)?)
}

/// A chain's indices as numbers. Only those into structs matter, and they are constant.
fn constant_path<'a>(code: &'a impl Query, indices: &'a [Value]) -> impl Iterator<Item = u32> + 'a {
    indices.iter().map(|&index| code.scalar(index).unwrap_or(0) as u32)
}

/// The steps of a path that go into a struct: the step's number, the struct and the member.
fn struct_steps<'a>(
    code: &'a impl Query,
    mut ty: Option<Value>,
    path: impl Iterator<Item = u32> + 'a,
) -> impl Iterator<Item = (usize, Value, u32)> + 'a {
    path.enumerate().filter_map(move |(step, index)| {
        let whole = ty?;
        let is_struct = code.op(whole) == Op::TypeStruct;
        ty = code.part_type(whole, if is_struct { index } else { 0 });
        is_struct.then_some((step, whole, index))
    })
}

fn renumber(editor: &mut Editor<'_>, value: Value, renumbering: &Renumbering) {
    let inst = editor.inst(value);
    let (op, mut args, mut literals) = (inst.op(), inst.args().to_vec(), inst.literals().to_vec());
    let new_index = |ty, member| new_index(renumbering, ty, member);
    match inst.form() {
        Form::Chain { base, indices, kind: ChainKind::Plain | ChainKind::Ptr } => {
            let first = args.len() - indices.len();
            let steps: Vec<_> = struct_steps(editor, editor.pointee(base), constant_path(editor, indices)).collect();
            for (step, ty, member) in steps {
                if let Some((new, index_type)) =
                    new_index(ty, member).filter(|&new| new != member).zip(editor.type_of(args[first + step]))
                {
                    args[first + step] = editor.globals.scalar_constant(index_type, new.into());
                }
            }
        }
        Form::Extract { composite, path } | Form::Insert { composite, path, .. } => {
            for (step, ty, member) in
                struct_steps(editor, editor.type_of(composite), path.iter().copied()).collect::<Vec<_>>()
            {
                let Some(new) = new_index(ty, member) else {
                    return editor.rewrite(value, Op::CopyObject, &[composite], &[]);
                };
                literals[step] = new;
            }
        }
        Form::Construct { parts } => {
            let Some(indices) = inst.ty().and_then(|ty| renumbering.get(&ty)) else { return };
            args = survivors(parts, indices);
        }
        _ => match (op, args.as_slice(), literals.as_mut_slice()) {
            (Op::ArrayLength, &[block], [member]) => {
                *member = editor.pointee(block).and_then(|ty| new_index(ty, *member)).unwrap_or(*member)
            }
            _ => return,
        },
    }
    if (editor.inst(value).args(), editor.inst(value).literals()) != (&args, &literals) {
        editor.rewrite(value, op, &args, &literals);
    }
}

fn renumbered_notes(globals: &mut Globals, notes: Notes, indices: &[Option<u32>]) -> Notes {
    let entries = globals.annotations(notes.names).chain(globals.annotations(notes.decorations));
    let entries: Vec<_> =
        entries.map(|entry| (entry.op, entry.member, entry.args.to_vec(), entry.literals.to_vec())).collect();
    entries.iter().rev().fold(Notes::default(), |notes, (op, member, args, literals)| {
        match member.map(|member| indices.get(member as usize).copied().flatten()) {
            Some(None) => notes,
            member => globals.with_annotation(notes, Annotation { op: *op, member: member.flatten(), args, literals }),
        }
    })
}
