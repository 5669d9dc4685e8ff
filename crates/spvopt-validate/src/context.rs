//! What every rule can ask about: the module, and an instruction with the types of its operands.

use crate::Options;
use crate::pattern::{I32, INT, Pattern, UINT};
use crate::report::write_name;
use crate::shape::{Shape, Ty};
use crate::stages::Stages;
use rustc_hash::FxHashMap;
use spvopt_format::{AddressingModel, Capability, Decoration, ExecutionMode, MemoryModel, Op, StorageClass, Version};
use spvopt_ir::analysis::root_of;
use spvopt_ir::{Annotation, Body, Function, Globals, Inst, Module, Query, Section, Value};
use std::cell::{Cell, OnceCell};
use std::{fmt, ops::Deref};

/// How much is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Structure,
    /// Also the operand types of known instructions on known types. An unknown extension may lift any other rule.
    Signatures,
    Everything,
}

pub struct Context<'a> {
    pub module: &'a Module,
    pub globals: &'a Globals,
    pub options: &'a Options,
    pub depth: Depth,
    pub is_vulkan: bool,
    pub is_shader: bool,
    pub addressing: AddressingModel,
    pub memory_model: MemoryModel,
    /// Whether the walk has met the decoration `FPRoundingMode`, whose uses are then searched for.
    pub has_rounding_modes: Cell<bool>,
    /// One for each global value, and a last one for what has no type.
    shapes: Vec<Shape>,
    /// The first instruction that gives a function each of its execution modes.
    modes: OnceCell<FxHashMap<(Value, ExecutionMode), Value>>,
}

impl<'a> Context<'a> {
    pub fn new(module: &'a Module, options: &'a Options, depth: Depth) -> Self {
        let globals = &module.globals;
        let (addressing, memory_model) = globals.models().unwrap_or_default();
        let (is_vulkan, is_shader) = (options.env.is_vulkan(), globals.has_capability(Capability::Shader));
        let shapes = Shape::of_all(globals);
        Self {
            module,
            globals,
            options,
            depth,
            is_vulkan,
            is_shader,
            addressing,
            memory_model,
            has_rounding_modes: Cell::new(false),
            shapes,
            modes: OnceCell::new(),
        }
    }

    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.globals.has_capability(capability)
    }

    pub fn has_any(&self, capabilities: &[Capability]) -> bool {
        capabilities.iter().any(|&capability| self.has(capability))
    }

    /// Whether the module's version is 1.`minor` or later.
    #[inline]
    pub fn is_at_least(&self, minor: u8) -> bool {
        self.globals.version() >= Version::v1(minor)
    }

    /// The VUID of a rule that holds outside Vulkan too, where it has none.
    pub fn vuid(&self, vuid: &'static str) -> &'static str {
        if self.is_vulkan { vuid } else { "" }
    }

    /// OpenCL's `size_t`.
    pub fn size_type(&self) -> Pattern {
        match self.addressing {
            AddressingModel::Physical32 => I32,
            AddressingModel::Physical64 => INT.width(64),
            _ => INT,
        }
    }

    pub fn mode(&self, function: Value, mode: ExecutionMode) -> Option<Inst<'a>> {
        let entry =
            |inst: Inst<'_>| Some(((*inst.args().first()?, ExecutionMode(*inst.literals().first()?)), inst.value()));
        let all = || self.globals.section(Section::ExecutionModes).rev().filter_map(entry).collect();
        self.modes.get_or_init(all).get(&(function, mode)).map(|&value| self.globals.inst(value))
    }

    /// The operand of an execution mode that has one.
    pub fn mode_operand(&self, function: Value, mode: ExecutionMode) -> Option<u32> {
        self.mode(function, mode)?.literals().get(1).copied()
    }

    pub fn relaxes_pointers(&self) -> bool {
        self.options.relax_logical_pointer || self.options.before_hlsl_legalization
    }

    /// Whether the module's capabilities allow variable pointers into a storage class.
    pub fn has_variable_pointers(&self, storage: StorageClass) -> bool {
        match storage {
            StorageClass::StorageBuffer => self.has(Capability::VariablePointersStorageBuffer),
            StorageClass::Workgroup => self.has(Capability::VariablePointers),
            _ => false,
        }
    }

    /// Whether pointers into a storage class are abstract, and not addresses.
    pub fn is_logical(&self, storage: StorageClass) -> bool {
        match self.addressing {
            AddressingModel::Logical => true,
            AddressingModel::PhysicalStorageBuffer64 => storage != StorageClass::PhysicalStorageBuffer,
            _ => false,
        }
    }

    /// The type that a global value declares. It matches no pattern if the value is not a type.
    #[inline(always)]
    pub fn ty(&'a self, ty: impl Into<Option<Value>>) -> Ty<'a> {
        let index = ty.into().map_or(self.shapes.len() - 1, Value::index);
        Ty { cx: self, shape: &self.shapes[index] }
    }

    #[inline]
    pub fn def(&'a self, inst: Inst<'a>) -> Def<'a> {
        // The type of an `OpFunction` is what it returns, but the function is no value of that type.
        Def { inst, ty: self.ty(inst.ty().filter(|_| inst.op() != Op::Function)) }
    }

    #[inline]
    pub fn global(&'a self, value: Value) -> Def<'a> {
        self.def(self.globals.inst(value))
    }
}

/// An instruction and its result type. It displays as its name.
#[derive(Clone, Copy)]
pub struct Def<'a> {
    pub inst: Inst<'a>,
    pub ty: Ty<'a>,
}

impl<'a> Def<'a> {
    #[inline]
    pub fn op(self) -> Op {
        self.inst.op()
    }

    #[inline]
    pub fn value(self) -> Value {
        self.inst.value()
    }

    #[inline]
    pub fn literals(self) -> &'a [u32] {
        self.inst.literals()
    }

    /// The type that it declares.
    #[inline]
    pub fn as_type(self) -> Ty<'a> {
        self.ty.cx.ty(Some(self.value()).filter(|value| value.is_global()))
    }

    /// Whether it is a constant or a specialization constant.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.op() == Op::Constant || self.op().is_constant()
    }

    pub fn is_variable(self) -> bool {
        matches!(self.op(), Op::Variable | Op::UntypedVariableKHR)
    }

    /// Its value, if it is an integer that specialization cannot change.
    #[inline]
    pub fn integer(self) -> Option<u64> {
        let is_known = self.value().is_global() && self.ty.is(INT);
        if is_known { self.ty.cx.globals.scalar(self.value()) } else { None }
    }

    /// Whether it is a constant below zero, of a signed type.
    #[inline]
    pub fn is_negative(self) -> bool {
        // A signed literal is sign-extended to whole words.
        self.op() == Op::Constant
            && self.literals().last().is_some_and(|&high| high.cast_signed() < 0)
            && self.ty.is(INT)
            && !self.ty.is(UINT)
    }

    /// What a variable holds.
    pub fn data_type(self) -> Ty<'a> {
        match self.op() {
            Op::UntypedVariableKHR => self.ty.cx.ty(self.inst.args().first().copied()),
            _ => self.ty.part(),
        }
    }

    /// The pointer that it reads, writes or indexes as a type that the pointer does not name, and that type.
    pub fn untyped_access(self, body: Body<'a>) -> Option<(Self, Ty<'a>)> {
        let def = |value| self.ty.cx.def(body.loaded(value));
        let through = |pointer: Self, ty| (pointer.ty.op == Op::TypeUntypedPointerKHR).then_some((pointer, ty));
        match (self.op(), self.inst.args()) {
            (Op::Load, &[pointer, ..]) => through(def(pointer), self.ty),
            (Op::Store, &[pointer, object, ..]) => through(def(pointer), def(object).ty),
            (Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR, &[ty, base, ..])
            | (Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR, &[ty, base, ..])
            | (Op::UntypedArrayLengthKHR, &[ty, base]) => Some((def(base), def(ty).as_type())),
            _ => None,
        }
    }

    pub fn decorations(self) -> impl Iterator<Item = Annotation<'a>> + Clone {
        self.ty.cx.globals.annotations(self.inst.notes().decorations)
    }

    pub fn decoration(self, decoration: Decoration) -> Option<&'a [u32]> {
        self.ty.cx.globals.find_decoration(self.inst.notes().decorations, None, decoration)
    }

    pub fn has(self, decoration: Decoration) -> bool {
        self.decoration(decoration).is_some()
    }

    /// The operand of a decoration that has one.
    pub fn word(self, decoration: Decoration) -> Option<u32> {
        self.decoration(decoration)?.first().copied()
    }
}

impl fmt::Display for Def<'_> {
    /// The alternate form adds the type.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_name(f, self.ty.cx.globals, self.inst.notes(), self.inst.id())?;
        match self.ty.value {
            _ if !f.alternate() => Ok(()),
            Some(_) => write!(f, " of type {}", self.ty),
            None => write!(f, ", an {}", self.op()),
        }
    }
}

/// The instruction being checked.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub cx: &'a Context<'a>,
    pub def: Def<'a>,
    /// Its opcode; in an `OpSpecConstantOp`, that of the operation.
    pub op: Op,
    pub operands: &'a [Def<'a>],
    pub literals: &'a [u32],
    pub function: Option<&'a Function>,
    /// The stages of the entry points that reach it.
    pub stages: Stages,
}

impl<'a> Site<'a> {
    /// The variable that a pointer's access chains and copies start from, or else the first pointer that is neither.
    pub fn root_of(&self, pointer: Def<'a>) -> Def<'a> {
        let Some(function) = self.function else { return pointer };
        let body = Body { globals: self.cx.globals, function };
        self.cx.def(body.loaded(root_of(&body, pointer.value())))
    }
}

impl<'a> Deref for Site<'a> {
    type Target = Def<'a>;

    #[inline]
    fn deref(&self) -> &Def<'a> {
        &self.def
    }
}
