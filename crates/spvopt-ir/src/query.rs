//! Reading instructions, types and constants.

use crate::{Contents, Form, Globals, Inst, Marks, Type, Value};
use spvopt_format::{
    BuiltIn, Capability, DebugOp, Decoration, ExtSet, FunctionParameterAttribute, Glsl, Op, StorageClass, Version,
};

/// Questions about values. [`Globals`] answers for global ones; a body or an editor also for its function's.
///
/// Every question follows aliases, so it is about whatever has replaced the value.
pub trait Query {
    fn globals(&self) -> &Globals;

    fn inst(&self, value: Value) -> Inst<'_>;

    /// The value itself, or what has replaced it.
    #[inline(always)]
    fn resolve(&self, value: Value) -> Value {
        self.inst(value).value()
    }

    #[inline(always)]
    fn op(&self, value: Value) -> Op {
        self.inst(value).op()
    }

    #[inline(always)]
    fn form(&self, value: Value) -> Form<'_> {
        self.inst(value).form()
    }

    /// The result type of a value.
    #[inline(always)]
    fn type_of(&self, value: Value) -> Option<Value> {
        self.inst(value).ty()
    }

    /// The view of a type.
    #[inline(always)]
    fn ty(&self, ty: Value) -> Type<'_> {
        match self.globals().declaration(ty) {
            Some(declaration) => Type::of(declaration),
            None => Type::Other,
        }
    }

    /// The view of a value's result type.
    #[inline(always)]
    fn value_type(&self, value: Value) -> Type<'_> {
        match self.type_of(value) {
            Some(ty) => self.ty(ty),
            None => Type::Other,
        }
    }

    /// A vector's component type, or the type itself.
    #[inline(always)]
    fn scalar_type(&self, ty: Value) -> Value {
        match self.ty(ty) {
            Type::Vector { component, .. } => component,
            _ => ty,
        }
    }

    /// A vector's number of components, or one.
    #[inline(always)]
    fn lanes(&self, ty: Value) -> u32 {
        match self.ty(ty) {
            Type::Vector { count, .. } => count,
            _ => 1,
        }
    }

    /// How many parts a composite type has, if that is known before specialization.
    fn part_count(&self, ty: Value) -> Option<u32> {
        match self.ty(ty) {
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count),
            Type::Array { length, .. } => self.scalar(length)?.try_into().ok(),
            Type::Struct { members } => Some(members.len() as u32),
            _ => None,
        }
    }

    /// The type of a composite's part, unless the index is known to be out of range.
    fn part_type(&self, ty: Value, index: u32) -> Option<Value> {
        match self.ty(ty) {
            Type::Vector { component: part, count } | Type::Matrix { column: part, count } => {
                (index < count).then_some(part)
            }
            Type::Array { element, length } => {
                self.scalar(length).is_none_or(|n| u64::from(index) < n).then_some(element)
            }
            Type::RuntimeArray { element } | Type::Cooperative { component: element } => Some(element),
            Type::Struct { members } => members.get(index as usize).copied(),
            _ => None,
        }
    }

    /// The type of the elements of an array, sized or not.
    fn element_of(&self, ty: Value) -> Option<Value> {
        match self.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            _ => None,
        }
    }

    /// The type inside any arrays.
    fn innermost(&self, mut ty: Value) -> Value {
        while let Some(element) = self.element_of(ty) {
            ty = element;
        }
        ty
    }

    /// The type that the indices of an access chain lead to.
    fn type_at(&self, ty: Value, indices: &[Value]) -> Option<Value> {
        indices.iter().try_fold(ty, |ty, &index| match self.ty(ty) {
            Type::Struct { .. } => self.part_type(ty, self.constant_index(index)?),
            _ => self.part_type(ty, 0),
        })
    }

    /// The type that the literal indices of an extract lead to, unless one is known to be out of range.
    fn type_along(&self, ty: Value, path: &[u32]) -> Option<Value> {
        path.iter().try_fold(ty, |ty, &index| self.part_type(ty, index))
    }

    /// The type that a pointer value points to.
    #[inline(always)]
    fn pointee(&self, pointer: Value) -> Option<Value> {
        match self.value_type(pointer) {
            Type::Pointer { pointee, .. } => pointee,
            _ => None,
        }
    }

    /// What a typed variable holds at first, if it says.
    fn initializer(&self, variable: Value) -> Option<Value> {
        match self.form(variable) {
            Form::Variable { initializer, .. } => initializer,
            _ => None,
        }
    }

    /// The storage class of a pointer value.
    #[inline(always)]
    fn storage_class(&self, pointer: Value) -> Option<StorageClass> {
        match self.value_type(pointer) {
            Type::Pointer { storage, .. } => Some(storage),
            _ => None,
        }
    }

    #[inline(always)]
    fn contents(&self, ty: Value) -> Contents {
        self.globals().contents.get(ty.index()).copied().unwrap_or_default()
    }

    /// Whether a type holds 8- or 16-bit numbers that the module may only load, store, copy and convert.
    #[inline]
    fn is_storage_only(&self, ty: Value) -> bool {
        let (contents, globals) = (self.contents(ty), self.globals());
        if !contents.intersects(Contents::INT8 | Contents::INT16 | Contents::HALF) {
            return false;
        }
        let lacks = |content, capability| contents.contains(content) && !globals.has_capability(capability);
        lacks(Contents::INT8, Capability::Int8)
            || lacks(Contents::INT16, Capability::Int16)
            || lacks(Contents::HALF, Capability::Float16)
    }

    /// Whether a value of this type may pass through a phi.
    fn allows_phi(&self, ty: Value) -> bool {
        let (contents, has) = (self.contents(ty), |capability| self.globals().has_capability(capability));
        if contents.intersects(Contents::HANDLE | Contents::OPAQUE) || self.is_storage_only(ty) {
            return false;
        }
        if !contents.contains(Contents::POINTER) || has(Capability::Addresses) {
            return true;
        }
        match self.ty(ty) {
            Type::Pointer { storage: StorageClass::StorageBuffer, .. } => {
                has(Capability::VariablePointersStorageBuffer)
            }
            Type::Pointer { storage: StorageClass::Workgroup, .. } => has(Capability::VariablePointers),
            _ => false,
        }
    }

    /// Whether a value is a shader's conversion with a rounding mode, which nothing but a store may use.
    #[inline]
    fn is_only_for_stores(&self, value: Value) -> bool {
        self.op(value) == Op::FConvert
            && self.globals().is_structured()
            && self.decoration(value, Decoration::FPRoundingMode).is_some()
    }

    /// Whether `OpSelect` may choose between values of this type. Before 1.4 a vector needs a vector condition.
    fn allows_select(&self, ty: Value) -> bool {
        self.allows_phi(ty)
            && !self.contents(ty).intersects(Contents::COOPERATIVE | Contents::RUNTIME_ARRAY)
            && match self.ty(ty) {
                Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. } => {
                    self.globals().version() >= Version::v1(4)
                }
                Type::Pointer { .. } | Type::Vector { .. } => true,
                other => other.is_scalar(),
            }
    }

    /// Whether values of a type name a resource or a place, and so may be neither stored nor chosen between.
    fn is_resource(&self, ty: Value) -> bool {
        self.contents(ty).intersects(Contents::HANDLE | Contents::OPAQUE | Contents::POINTER)
            && self.globals().is_structured()
            && !self.allows_phi(ty)
            && !self.globals().has_capability(Capability::BindlessTextureNV)
    }

    /// Whether an instruction takes or gives an image, a sampler, or an aggregate of them.
    fn involves_handle(&self, value: Value) -> bool {
        let is_handle =
            |&value: &Value| self.type_of(value).is_some_and(|ty| self.contents(ty).contains(Contents::HANDLE));
        is_handle(&value) || self.inst(value).args().iter().any(is_handle)
    }

    /// Whether a value is a constant that specialization cannot change.
    #[inline(always)]
    fn is_constant(&self, value: Value) -> bool {
        matches!(
            self.op(value),
            Op::Constant
                | Op::ConstantTrue
                | Op::ConstantFalse
                | Op::ConstantNull
                | Op::ConstantComposite
                | Op::ConstantCompositeReplicateEXT
        )
    }

    #[inline(always)]
    fn is_undef(&self, value: Value) -> bool {
        self.op(value) == Op::Undef
    }

    /// The bits of a constant Boolean, integer or float, zero-extended.
    #[inline]
    fn scalar(&self, value: Value) -> Option<u64> {
        let inst = self.inst(value);
        match inst.op() {
            Op::ConstantTrue => Some(1),
            Op::ConstantFalse => Some(0),
            Op::ConstantNull => self.ty(inst.ty()?).is_scalar().then_some(0),
            Op::Constant => self.globals().constant_bits(inst),
            _ => None,
        }
    }

    /// A constant index, if an extract could have it as a literal.
    #[inline]
    fn constant_index(&self, index: Value) -> Option<u32> {
        self.scalar(index)?.try_into().ok()
    }

    /// The bits of a constant scalar, or of every component of a constant vector whose components are equal.
    fn splat(&self, value: Value) -> Option<u64> {
        let inst = self.inst(value);
        if inst.op() == Op::Constant {
            return self.globals().constant_bits(inst);
        }
        let is_vector = || matches!(self.value_type(value), Type::Vector { .. });
        match inst.op() {
            Op::ConstantNull if is_vector() => Some(0),
            Op::ConstantComposite | Op::ConstantCompositeReplicateEXT if is_vector() => {
                let (&first, rest) = inst.args().split_first()?;
                self.scalar(first).filter(|&bits| rest.iter().all(|&other| self.scalar(other) == Some(bits)))
            }
            _ => self.scalar(value),
        }
    }

    /// An extended instruction's set, number and id operands.
    #[inline(always)]
    fn extended(&self, value: Value) -> Option<(ExtSet, u32, &[Value])> {
        let inst = self.inst(value);
        if !inst.op().is_extended() {
            return None;
        }
        let (&import, operands) = inst.args().split_first()?;
        Some((self.globals().ext_set(import)?, *inst.literals().first()?, operands))
    }

    /// A GLSL.std.450 instruction and its operands.
    #[inline]
    fn glsl(&self, value: Value) -> Option<(Glsl, &[Value])> {
        self.extended(value)
            .and_then(|(set, number, operands)| (set == ExtSet::Glsl).then_some((Glsl(number), operands)))
    }

    /// An instruction of a debug-information set and its id operands. Its uses are weak: they keep no code alive.
    #[inline(always)]
    fn debug_info(&self, value: Value) -> Option<(DebugOp, &[Value])> {
        self.extended(value)
            .and_then(|(set, number, operands)| set.is_debug_info().then_some((DebugOp(number), operands)))
    }

    #[inline(always)]
    fn is_debug_info(&self, value: Value) -> bool {
        self.globals().is_debug_inst(self.inst(value))
    }

    #[inline(always)]
    fn marks(&self, value: Value) -> Marks {
        self.globals().marks_in(self.inst(value).notes().decorations)
    }

    /// Whether a decoration, such as a rounding mode or saturation, may change what an instruction computes.
    #[inline]
    fn is_altered(&self, value: Value) -> bool {
        let is_harmless = |decoration| {
            matches!(
                decoration,
                Decoration::RelaxedPrecision
                    | Decoration::NoContraction
                    | Decoration::NonUniform
                    | Decoration::Uniform
                    | Decoration::FPFastMathMode
                    | Decoration::NoSignedWrap
                    | Decoration::NoUnsignedWrap
            )
        };
        let decorations = || self.globals().annotations(self.inst(value).notes().decorations);
        self.marks(value).contains(Marks::OTHER)
            && !decorations().all(|entry| entry.decoration().is_some_and(is_harmless))
    }

    /// The marks of the decorations on any of a struct's members.
    fn member_marks(&self, ty: Value) -> Marks {
        self.globals().member_marks_in(self.inst(ty).notes().decorations)
    }

    fn is_relaxed_member(&self, ty: Value, index: u32) -> bool {
        let decorations = self.inst(ty).notes().decorations;
        self.member_marks(ty).contains(Marks::RELAXED_PRECISION)
            && self.globals().find_decoration(decorations, Some(index), Decoration::RelaxedPrecision).is_some()
    }

    fn built_in_of(&self, value: Value) -> Option<BuiltIn> {
        self.globals().built_in(self.inst(value).notes().decorations)
    }

    /// The literal operands of one of a value's decorations.
    fn decoration(&self, value: Value, decoration: Decoration) -> Option<&[u32]> {
        self.globals().find_decoration(self.inst(value).notes().decorations, None, decoration)
    }

    /// The operand of a decoration that has one, such as `Binding`.
    fn decoration_word(&self, value: Value, decoration: Decoration) -> Option<u32> {
        self.decoration(value, decoration)?.first().copied()
    }

    fn has_attribute(&self, parameter: Value, attribute: FunctionParameterAttribute) -> bool {
        let mut decorations = self.globals().annotations(self.inst(parameter).notes().decorations);
        decorations
            .any(|entry| entry.decoration() == Some(Decoration::FuncParamAttr) && entry.operands() == [attribute.0])
    }

    fn name(&self, value: Value) -> Option<String> {
        self.globals().name_in(self.inst(value).notes().names)
    }

    /// How to call a value in a message: `%name`, or `%id`.
    fn describe(&self, value: Value) -> String {
        match (self.name(value).filter(|name| !name.is_empty()), self.inst(value).id()) {
            // glslang follows a function's name with its parameters' types.
            (Some(name), _) => format!("%{}", name.split_once('(').map_or(name.as_str(), |(plain, _)| plain)),
            (None, Some(id)) => format!("%{id}"),
            (None, None) => format!("an {}", self.op(value)),
        }
    }
}
