//! Vulkan's rules for resources: their bindings, their blocks, and the offsets and strides of their members.

use crate::DescriptorLayout;
use crate::context::{Context, Def};
use crate::holdings::Holdings;
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{AddressingModel, Api, Capability, Decoration, Op, StorageClass};
use spvopt_ir::{Annotation, Body, Marks, Query, Section, Value};

/// The alignments that Vulkan defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Rules {
    Scalar,
    Base,
    Extended,
}

impl Rules {
    fn of(ty: Ty<'_>, storage: StorageClass) -> Self {
        let options = ty.cx.options;
        let is_uniform = storage == StorageClass::Uniform && !ty.without_arrays().has_mark(Marks::BUFFER_BLOCK);
        match storage {
            StorageClass::Workgroup if options.workgroup_scalar_block_layout => Self::Scalar,
            StorageClass::Workgroup => Self::Base,
            _ if options.scalar_block_layout => Self::Scalar,
            _ if is_uniform && !options.uniform_buffer_standard_layout => Self::Extended,
            _ => Self::Base,
        }
    }
}

/// The size of a type, and its alignment under each of the [`Rules`].
#[derive(Clone, Copy, Default)]
struct Extent {
    size: u64,
    alignments: [u64; 3],
}

impl Extent {
    fn of_vector(width: u32, lanes: u32) -> Self {
        let scalar = u64::from(width / 8).max(1);
        let alignment = scalar * u64::from(lanes.clamp(1, 4).next_power_of_two());
        Self { size: scalar * u64::from(lanes), alignments: [scalar, alignment, alignment] }
    }

    /// An aggregate of this size whose parts are aligned like `self`.
    fn aggregate(self, size: u64) -> Self {
        let [scalar, base, extended] = self.alignments;
        Self { size, alignments: [scalar, base, extended.max(16)] }
    }

    fn alignment(self, rules: Rules) -> u64 {
        self.alignments[rules as usize].max(1)
    }
}

#[derive(Clone, Copy)]
struct Member<'a> {
    index: usize,
    ty: Ty<'a>,
    offset: Option<u32>,
    matrix_stride: Option<u32>,
    is_row_major: Option<bool>,
}

/// The operand of a decoration that takes an id, if that is known before specialization.
fn number_of(cx: &Context<'_>, annotation: Annotation<'_>) -> Option<u32> {
    cx.globals.scalar(*annotation.args.first()?).map(|number| number as u32)
}

/// Whether a type has an offset or a stride that only specialization or the device decides.
fn is_open(def: Def<'_>) -> bool {
    let takes_id = |found: &Annotation<'_>| {
        matches!(found.decoration(), Some(Decoration::OffsetIdEXT | Decoration::ArrayStrideIdEXT))
    };
    def.decorations().filter(takes_id).any(|found| number_of(def.ty.cx, found).is_none())
}

fn stride_of(array: Def<'_>) -> Option<u32> {
    let by_id = || array.decorations().find(|found| found.decoration() == Some(Decoration::ArrayStrideIdEXT));
    array.word(Decoration::ArrayStride).or_else(|| number_of(array.ty.cx, by_id()?))
}

fn members_of(ty: Ty<'_>) -> Vec<Member<'_>> {
    let plain = |(index, &member)| Member {
        index,
        ty: ty.cx.ty(member),
        offset: None,
        matrix_stride: None,
        is_row_major: None,
    };
    let mut members: Vec<_> = ty.members().iter().enumerate().map(plain).collect();
    for annotation in ty.declaration().into_iter().flat_map(Def::decorations) {
        let Some(member) = annotation.member.and_then(|index| members.get_mut(index as usize)) else { continue };
        match annotation.decoration() {
            Some(Decoration::Offset) => member.offset = annotation.operands().first().copied(),
            Some(Decoration::OffsetIdEXT) => member.offset = number_of(ty.cx, annotation),
            Some(Decoration::MatrixStride) => member.matrix_stride = annotation.operands().first().copied(),
            Some(Decoration::RowMajor) => member.is_row_major = Some(true),
            Some(Decoration::ColMajor) => member.is_row_major = Some(false),
            _ => {}
        }
    }
    members
}

/// The arrays that a type is made of, outermost first, with their strides. Past a depth that no shader has, they
/// go unchecked, which keeps the work linear.
fn arrays_of(ty: Ty<'_>) -> impl Iterator<Item = (Ty<'_>, Option<u32>)> {
    let arrays = std::iter::successors(Some(ty), |ty| Some(ty.part())).take_while(|ty| ty.is_array()).take(16);
    arrays.map(|array| (array, array.declaration().and_then(stride_of)))
}

/// Whether a vector need only be aligned like its components.
fn is_relaxed(cx: &Context<'_>) -> bool {
    cx.options.relax_block_layout || cx.options.env.api != Api::Vulkan(1, 0)
}

#[derive(Default)]
struct Layouts {
    structs: FxHashMap<Option<Value>, Extent>,
    /// The types that are or hold one with a decoration of layout.
    explicit: FxHashSet<Option<Value>>,
    /// Structs and arrays, with their rules and their offset in a row of 16 bytes.
    checked: FxHashSet<(Option<Value>, Rules, u64)>,
}

pub fn check<'a>(cx: &'a Context<'a>) -> Result {
    if cx.has(Capability::DescriptorHeapEXT) {
        check_heap(cx)?;
    }
    if !cx.is_vulkan {
        return Ok(());
    }
    let mut layouts = Layouts::default();
    for def in cx.globals.section(Section::Declarations).map(|inst| cx.def(inst)) {
        let ty = def.as_type();
        match def.op() {
            Op::TypeStruct => layouts.measure_struct(ty),
            Op::TypeArray | Op::TypeRuntimeArray => {
                let stride = def.word(Decoration::ArrayStride);
                if stride.is_some() || layouts.explicit.contains(&ty.part().value) {
                    layouts.explicit.insert(ty.value);
                }
            }
            Op::Variable => layouts.check_variable(def, def.ty.part())?,
            Op::UntypedVariableKHR => {
                if let Some(&data) = def.inst.args().first() {
                    layouts.check_variable(def, cx.ty(data))?;
                }
            }
            _ => {}
        }
    }
    if cx.addressing == AddressingModel::PhysicalStorageBuffer64
        || cx.has_any(&[Capability::UntypedPointersKHR, Capability::AbortKHR])
    {
        cx.module.bodies().try_for_each(|body| layouts.check_accesses(cx, body))?;
    }
    if cx.is_at_least(5) && !layouts.explicit.is_empty() {
        for body in cx.module.bodies() {
            let mut variables = body.variables().map(|variable| cx.def(body.loaded(variable)));
            variables.try_for_each(|variable| layouts.check_variable(variable, variable.ty.part()))?;
        }
    }
    Ok(())
}

/// In a module with descriptor heaps, offsets and strides may be ids. The literal ones in the types that access
/// chains go through must suit the descriptor sizes and alignments that the options give.
fn check_heap<'a>(cx: &'a Context<'a>) -> Result {
    let layout_of = |ty: Ty<'_>| match ty.op {
        Op::TypeBufferEXT | Op::TypeAccelerationStructureKHR => cx.options.buffer_descriptor,
        Op::TypeImage | Op::TypeSampledImage => cx.options.image_descriptor,
        Op::TypeSampler => cx.options.sampler_descriptor,
        Op::TypeTensorARM => cx.options.tensor_descriptor,
        _ => None,
    };
    let chains = cx
        .module
        .bodies()
        .flat_map(|body| body.function.all_insts())
        .filter(|inst| inst.op() == Op::UntypedAccessChainKHR);
    let mut seen = FxHashSet::default();
    for def in chains.filter_map(|chain| {
        cx.ty(chain.args().first().copied().filter(|&ty| ty.is_global() && seen.insert(ty))).declaration()
    }) {
        let ty = def.as_type();
        if let (true, Some(layout), Some(stride)) =
            (ty.is_array(), layout_of(ty.part()), def.word(Decoration::ArrayStride))
        {
            let DescriptorLayout { size, alignment } = layout;
            let fits = stride >= size && stride % alignment.max(1) == 0;
            require!(
                def,
                fits,
                "the descriptors in {def} need an ArrayStride of at least {size}, aligned to {alignment}"
            );
        }
        for Member { index, ty, offset, .. } in members_of(ty) {
            if let (Some(DescriptorLayout { alignment, .. }), Some(offset)) = (layout_of(ty.without_arrays()), offset) {
                let is_aligned = offset % alignment.max(1) == 0;
                require!(
                    def,
                    is_aligned,
                    "the descriptor in member {index} of {def} must be aligned to {alignment} bytes"
                );
            }
        }
    }
    Ok(())
}

impl Layouts {
    fn measure_struct(&mut self, ty: Ty<'_>) {
        let mut whole = Extent::default();
        for member in members_of(ty) {
            let mut extent = self.measure(member.ty, member);
            // As in spirv-val, a relaxed vector does not raise the alignment of its struct either.
            if member.ty.is_vector() && is_relaxed(ty.cx) {
                extent.alignments = [extent.alignment(Rules::Scalar); 3];
            }
            whole.size = whole.size.max(extent.size.saturating_add(member.offset.unwrap_or(0).into()));
            whole.alignments = std::array::from_fn(|rules| whole.alignments[rules].max(extent.alignments[rules]));
            let is_placed = member.offset.is_some() || member.matrix_stride.is_some() || member.is_row_major.is_some();
            if is_placed || ty.is_block() || self.explicit.contains(&member.ty.value) {
                self.explicit.insert(ty.value);
            }
        }
        // An empty struct may lie anywhere.
        self.structs.insert(ty.value, if ty.members().is_empty() { whole } else { whole.aggregate(whole.size) });
    }

    /// The extent of a member's type, or of one of the arrays or elements in it.
    fn measure(&self, ty: Ty<'_>, member: Member<'_>) -> Extent {
        let (base, stride) = (ty.without_arrays(), u64::from(member.matrix_stride.unwrap_or(0)));
        let columns = base.count().unwrap_or(0);
        let element = match base.op {
            Op::TypeStruct => self.structs.get(&base.value).copied().unwrap_or_default(),
            Op::TypeMatrix if member.is_row_major == Some(true) => {
                let row = Extent::of_vector(base.width, columns);
                row.aggregate(u64::from(base.lanes.saturating_sub(1)) * stride + row.size)
            }
            Op::TypeMatrix => Extent::of_vector(base.width, base.lanes).aggregate(u64::from(columns) * stride),
            _ if base.is_pointer() => Extent::of_vector(64, 1),
            // The device decides its size, which `check_heap` is told.
            _ if base.has(Holdings::DESCRIPTOR) => Extent::default(),
            _ => Extent::of_vector(base.width, base.lanes),
        };
        let size = arrays_of(ty).try_fold(element.size, |size, (array, stride)| {
            size.checked_add(u64::from(array.count()?.checked_sub(1)?) * u64::from(stride?))
        });
        if ty.is_array() { element.aggregate(size.unwrap_or(0)) } else { element }
    }

    fn check_variable(&mut self, variable: Def<'_>, ty: Ty<'_>) -> Result {
        let (cx, storage) = (variable.ty.cx, variable.ty.storage());
        let (options, block) = (cx.options, ty.without_array());
        let (is_block, is_buffer_block) = (block.has_mark(Marks::BLOCK), block.has_mark(Marks::BUFFER_BLOCK));
        if matches!(
            storage,
            StorageClass::Uniform
                | StorageClass::StorageBuffer
                | StorageClass::UniformConstant
                | StorageClass::TileAttachmentQCOM
        ) {
            let is_bound = variable.has(Decoration::DescriptorSet) && variable.has(Decoration::Binding);
            let is_heap = variable.op() == Op::UntypedVariableKHR && variable.has(Decoration::BuiltIn);
            let is_exempt = is_heap || options.before_hlsl_legalization;
            require!(variable, is_bound || is_exempt, ["UniformConstant-06677"]
                "{variable} needs a DescriptorSet and a Binding");
        }
        let (is_declared, vuid) = match storage {
            StorageClass::Uniform => (is_block || is_buffer_block, "Uniform-06676"),
            StorageClass::StorageBuffer | StorageClass::PushConstant => (is_block, "PushConstant-06675"),
            StorageClass::Workgroup
                if is_block && ty == block && cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR) =>
            {
                (true, "")
            }
            // Only an entry point that lists it needs the capability.
            StorageClass::Workgroup if is_block && ty == block => return Ok(()),
            StorageClass::Private | StorageClass::Function if !cx.is_at_least(5) => return Ok(()),
            StorageClass::UniformConstant if variable.op() == Op::UntypedVariableKHR => return Ok(()),
            StorageClass::Private
            | StorageClass::Function
            | StorageClass::Workgroup
            | StorageClass::UniformConstant => {
                let is_plain = !self.explicit.contains(&ty.value) || options.before_hlsl_legalization;
                require!(variable, is_plain, ["None-10684"]
                    "the type of {variable} in {storage} cannot have decorations of layout");
                return Ok(());
            }
            _ => return Ok(()),
        };
        require!(variable, is_declared, [vuid] "the type of {variable} in {storage} must be a Block");
        if is_block || is_buffer_block { self.check_block(block, Rules::of(block, storage)) } else { Ok(()) }
    }

    /// Checks the types that no variable declares: those behind buffer addresses, untyped pointers and descriptor
    /// heaps, and those of messages.
    fn check_accesses<'a>(&mut self, cx: &'a Context<'a>, body: Body<'a>) -> Result {
        use StorageClass as S;
        let has_untyped = cx.has(Capability::UntypedPointersKHR);
        for def in body.function.all_insts().map(|inst| cx.def(inst)) {
            let pointer = match (def.op(), def.inst.args()) {
                (
                    Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::Load | Op::Store,
                    &[base, ..],
                ) => cx.def(body.loaded(base)).ty,
                (Op::AbortKHR, &[ty, _]) => {
                    self.check_data(cx.def(body.loaded(ty)).as_type(), Rules::Scalar)?;
                    continue;
                }
                _ => def.ty,
            };
            let pointer =
                if def.ty.storage() == S::PhysicalStorageBuffer && def.op() == Op::Load { def.ty } else { pointer };
            let (ty, storage) = match has_untyped.then(|| def.untyped_access(body)).flatten() {
                Some((pointer, ty)) => (ty, pointer.ty.storage()),
                None if pointer.storage() == S::PhysicalStorageBuffer || def.op() == Op::BufferPointerEXT => {
                    (pointer.part(), pointer.storage())
                }
                None => continue,
            };
            if ty.is(STRUCT.or(ARRAY)) {
                self.check_data(ty, Rules::of(ty, storage))?;
            }
        }
        Ok(())
    }

    /// Checks a type that may be an array, or a struct that is no block.
    fn check_data(&mut self, ty: Ty<'_>, rules: Rules) -> Result {
        let base = ty.without_arrays();
        if ty.is_array()
            && !base.is_block()
            && !ty.cx.options.skip_block_layout
            && self.checked.insert((ty.value, rules, 0))
        {
            let member = Member { index: 0, ty, offset: None, matrix_stride: None, is_row_major: None };
            let alignment = self.measure(ty, member).alignment(rules);
            for (array, stride) in arrays_of(ty) {
                let Some(def) = array.declaration().filter(|&def| !is_open(def)) else { continue };
                let (stride, size) = (u64::from(stride.unwrap_or(0)), self.measure(array.part(), member).size.max(1));
                let fits = stride % alignment == 0 && stride >= size;
                require!(def, fits, "the array {def} needs an ArrayStride of at least {size}, aligned to {alignment}");
            }
        }
        if base.is(STRUCT) { self.check_block(base, rules) } else { Ok(()) }
    }

    fn check_block(&mut self, block: Ty<'_>, rules: Rules) -> Result {
        if block.cx.options.skip_block_layout {
            return Ok(());
        }
        let mut pending = vec![(block, 0)];
        while let Some((ty, start)) = pending.pop() {
            let Some(def) = ty.declaration().filter(|_| self.checked.insert((ty.value, rules, start))) else {
                continue;
            };
            let mut members = members_of(ty);
            let mut arrays =
                members.iter().flat_map(|member| arrays_of(member.ty)).filter_map(|array| array.0.declaration());
            if is_open(def) || arrays.any(is_open) {
                continue;
            }
            for &Member { index, ty, offset, matrix_stride, is_row_major } in &members {
                require!(def, offset.is_some(), "member {index} of {def} is in a buffer, and so needs an Offset");
                let has_strides = arrays_of(ty).all(|(_, stride)| stride.is_some_and(|stride| stride != 0));
                require!(def, has_strides, "the array in member {index} of {def} needs an ArrayStride");
                let base = ty.without_arrays();
                let is_described = base.op != Op::TypeMatrix || matrix_stride.is_some() && is_row_major.is_some();
                require!(def, is_described, "member {index} of {def} needs a MatrixStride, and RowMajor or ColMajor");
                if base.is(STRUCT) {
                    // The elements of an array go through all their places in a row within 16 steps.
                    let (count, stride) = match arrays_of(ty).last() {
                        Some((array, stride)) => (array.count().unwrap_or(1).min(16), stride.unwrap_or(0)),
                        None => (1, 0),
                    };
                    let first = start + u64::from(offset.unwrap_or(0));
                    pending.extend((0..count).map(|index| (base, (first + u64::from(index) * u64::from(stride)) % 16)));
                }
            }
            members.sort_by_key(|member| member.offset);
            let is_followed = members.iter().rev().skip(1).any(|member| member.ty.op == Op::TypeRuntimeArray);
            require!(def, !is_followed, ["OpTypeRuntimeArray-04680"] "the runtime array of {def} needs the last offset");
            self.check_offsets(def, &members, rules, start)?;
        }
        Ok(())
    }

    fn check_offsets(&self, def: Def<'_>, members: &[Member<'_>], rules: Rules, start: u64) -> Result {
        let mut free = 0;
        for &member in members {
            let (ty, offset, extent) =
                (member.ty, u64::from(member.offset.unwrap_or(0)), self.measure(member.ty, member));
            let (index, alignment) = (member.index, extent.alignment(rules));
            let name = || format!("under the {rules:?} alignment, member {index} of {def} at offset {offset}");
            let is_loose = is_relaxed(ty.cx) && ty.is_vector() && rules != Rules::Scalar;
            let needed = if is_loose { extent.alignment(Rules::Scalar) } else { alignment };
            require!(def, offset % needed == 0, "{} must be aligned to {needed} bytes", name());
            require!(def, offset >= free, "{} overlaps the one before it, which reaches to {free}", name());
            let in_row = (start + offset) % 16;
            let straddles = in_row != 0 && in_row + extent.size > 16;
            require!(def, !(is_loose && straddles), "{} straddles a 16-byte boundary", name());
            let base = ty.without_arrays();
            if let Some(stride) = member.matrix_stride.filter(|_| base.op == Op::TypeMatrix).map(u64::from) {
                let lanes = if member.is_row_major == Some(true) { base.count().unwrap_or(0) } else { base.lanes };
                let size = Extent::of_vector(base.width, lanes).size;
                let fits = stride % alignment == 0 && stride >= size;
                require!(def, fits, "{} needs a MatrixStride of at least {size}, aligned to {alignment}", name());
            }
            for (array, stride) in arrays_of(ty) {
                let (stride, size) = (u64::from(stride.unwrap_or(0)), self.measure(array.part(), member).size);
                let fits = stride % alignment == 0 && stride >= size;
                require!(def, fits, "{} needs an ArrayStride of at least {size}, aligned to {alignment}", name());
            }
            let padding = if rules != Rules::Scalar && ty.is(STRUCT.or(ARRAY)) { alignment } else { 1 };
            free = offset.saturating_add(extent.size).checked_next_multiple_of(padding).unwrap_or(u64::MAX);
        }
        Ok(())
    }
}
