//! A summary of each type, flat enough that most questions about one are a single mask test.

use crate::context::{Context, Def};
use crate::holdings::Holdings;
use crate::pattern::{FLOAT, Pattern, bits};
use crate::report::write_name;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::{Contents, Globals, Inst, Marks, Query, Section, Type, Value};
use std::{fmt, ops::Deref};

#[derive(Clone, Copy)]
pub struct Shape {
    /// The declaration, if it is a type's.
    pub value: Option<Value>,
    /// One of [`bits`] for each of its kind, form, width and length, as far as they are known.
    pub bits: u32,
    /// Of a number, or of the numbers in a vector or a matrix.
    pub width: u32,
    /// The components of a vector or of a matrix's column; one for a scalar, and zero if it is not known.
    pub lanes: u32,
    /// The component, column, element, pointee or image.
    part: Option<Value>,
    /// Of a pointer.
    storage: StorageClass,
    /// The type under all of its arrays.
    base: Option<Value>,
    /// How many structs are nested in it, itself included.
    pub struct_depth: u32,
    pub op: Op,
    holdings: Holdings,
    /// The bytes of the largest number or address in it.
    pub largest_scalar: u8,
    /// Whether it holds 8- or 16-bit numbers that a shader may only load, store, copy and convert.
    pub is_storage_only: bool,
    /// Whether it is made from something that the grammar lacks.
    pub is_unknown: bool,
    /// Whether it has values, of a known size, with no rules of their own about how they are used.
    pub is_plain: bool,
}

impl Shape {
    const NONE: Self = Self {
        value: None,
        bits: bits::NO_TYPE,
        width: 0,
        lanes: 0,
        part: None,
        storage: StorageClass(u32::MAX),
        base: None,
        struct_depth: 0,
        op: Op::Nop,
        holdings: Holdings::empty(),
        largest_scalar: 0,
        is_storage_only: false,
        is_unknown: false,
        is_plain: false,
    };

    pub fn of_all(globals: &Globals) -> Vec<Self> {
        let mut shapes = vec![Self::NONE; globals.value_count() + 1];
        for inst in globals.section(Section::Declarations).filter(|inst| inst.ty().is_none()) {
            if inst.op().is_type() {
                shapes[inst.value().index()] = Self::of(globals, inst, &shapes);
            } else if inst.op() == Op::Nop {
                shapes[inst.value().index()].is_unknown = true;
            }
        }
        shapes
    }

    fn of(globals: &Globals, inst: Inst<'_>, earlier: &[Self]) -> Self {
        let (op, value, part) = (inst.op(), Some(inst.value()), inst.args().first().copied());
        let inner = part.map_or(Self::NONE, |part| earlier[part.index()]);
        let is_unknown = |&arg: &Value| earlier[arg.index()].is_unknown || globals.op(arg) == Op::Nop;
        let is_unknown = inst.args().iter().any(is_unknown);
        let is_storage_only = globals.is_structured() && globals.is_storage_only(inst.value());
        let is_plain = !is_storage_only
            && !matches!(op, Op::TypeVoid | Op::TypeFunction)
            && !globals.contents(inst.value()).intersects(Contents::RUNTIME_ARRAY | Contents::COOPERATIVE);
        let holdings = Holdings::of(globals, inst, |part| earlier[part.index()].holdings);
        let largest_scalar = match Type::of(inst) {
            Type::Int { width, .. } | Type::Float { width, .. } => u8::try_from(width / 8).unwrap_or(u8::MAX),
            Type::Pointer { .. } => 8,
            _ => inst.args().iter().map(|part| earlier[part.index()].largest_scalar).max().unwrap_or(0),
        };
        let shape = Self { value, op, part, base: value, holdings, largest_scalar, ..Self::NONE };
        let shape = Self { is_unknown, is_storage_only, is_plain, ..shape };
        let single = |kind| Self { bits: kind | bits::SCALAR, lanes: 1, ..shape };
        let number = |kind, width| Self { width, ..single(kind | bits::of_width(width)) };
        let many = |form, lanes| {
            let bits = inner.bits & (bits::KINDS | bits::WIDTHS | bits::ENCODED) | form | bits::of_lanes(lanes);
            Self { bits, width: inner.width, lanes, ..shape }
        };
        match Type::of(inst) {
            Type::Void => single(bits::VOID),
            Type::Bool => single(bits::BOOL),
            Type::Int { width, signed } => number(if signed { bits::SIGNED } else { bits::UNSIGNED }, width),
            Type::Float { width, encoding } => number(bits::FLOAT | encoding.map_or(0, |_| bits::ENCODED), width),
            Type::Vector { count, .. } => many(bits::VECTOR, count),
            Type::Matrix { .. } => many(bits::MATRIX, inner.lanes),
            Type::Cooperative { .. } => match *inst.args() {
                [_, count] => many(bits::VECTOR, globals.scalar(count).unwrap_or(0) as u32),
                _ => many(bits::COOPERATIVE, 0),
            },
            Type::Array { .. } | Type::RuntimeArray { .. } => Self { base: inner.base, ..single(bits::ARRAY) },
            Type::Struct { members } => {
                let deepest = members.iter().map(|member| earlier[member.index()].struct_depth).max();
                Self { struct_depth: deepest.unwrap_or(0) + 1, part: None, ..single(bits::STRUCT) }
            }
            Type::Pointer { storage, .. } => Self { storage, ..single(bits::POINTER) },
            Type::Image { .. } => single(bits::IMAGE),
            Type::Sampler => single(bits::SAMPLER),
            Type::SampledImage { .. } => single(bits::SAMPLED_IMAGE),
            _ if op == Op::TypeAccelerationStructureKHR => single(bits::ACCELERATION_STRUCTURE),
            _ => single(bits::OTHER),
        }
    }
}

/// A type, or the lack of one. It displays as a shader author would say it.
#[derive(Clone, Copy)]
pub struct Ty<'a> {
    pub cx: &'a Context<'a>,
    pub shape: &'a Shape,
}

impl Deref for Ty<'_> {
    type Target = Shape;

    #[inline]
    fn deref(&self) -> &Shape {
        self.shape
    }
}

impl PartialEq for Ty<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<'a> Ty<'a> {
    #[inline]
    pub fn is(self, pattern: Pattern) -> bool {
        self.bits & !pattern.allowed == 0
    }

    #[inline]
    pub fn exists(self) -> bool {
        self.value.is_some()
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        self.bits & (bits::POINTER | bits::SCALAR) == bits::POINTER | bits::SCALAR
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.bits & bits::VECTOR != 0
    }

    #[inline]
    pub fn is_cooperative(self) -> bool {
        self.bits & bits::COOPERATIVE != 0
    }

    pub fn is_array(self) -> bool {
        matches!(self.op, Op::TypeArray | Op::TypeRuntimeArray)
    }

    pub fn view(self) -> Type<'a> {
        self.value.map_or(Type::Other, |value| self.cx.globals.ty(value))
    }

    pub fn declaration(self) -> Option<Def<'a>> {
        self.value.map(|value| self.cx.global(value))
    }

    /// The component, column, element, pointee or image.
    #[inline]
    pub fn part(self) -> Self {
        self.cx.ty(self.part)
    }

    /// What a typed pointer points to.
    #[inline]
    pub fn pointee(self) -> Option<Self> {
        (self.op == Op::TypePointer).then(|| self.part())
    }

    #[inline]
    pub fn storage(self) -> StorageClass {
        self.shape.storage
    }

    /// The scalar in a vector or a matrix, or else the type itself.
    pub fn component(self) -> Self {
        match self.bits & bits::FORMS {
            bits::MATRIX => self.part().part(),
            bits::VECTOR | bits::COOPERATIVE => self.part(),
            _ => self,
        }
    }

    /// The element of an array, or else the type itself.
    pub fn without_array(self) -> Self {
        if self.is_array() { self.part() } else { self }
    }

    pub fn without_arrays(self) -> Self {
        self.cx.ty(self.base)
    }

    /// A struct's members.
    #[inline]
    pub fn members(self) -> &'a [Value] {
        self.value.filter(|_| self.op == Op::TypeStruct).map_or(&[], |value| self.cx.globals.inst(value).args())
    }

    /// How many parts a composite has, if that is known before specialization.
    #[inline]
    pub fn count(self) -> Option<u32> {
        match self.op {
            Op::TypeVector | Op::TypeVectorIdEXT => Some(self.lanes).filter(|&lanes| lanes != 0),
            _ => self.cx.globals.part_count(self.value?),
        }
    }

    /// Whether the two have as many components, or may have after specialization.
    #[inline]
    pub fn has_lanes_of(self, other: Self) -> bool {
        self.lanes == other.lanes || (self.lanes == 0 || other.lanes == 0) && self.has_form_of(other)
    }

    fn has_form_of(self, other: Self) -> bool {
        (self.bits ^ other.bits) & bits::FORMS == 0
    }

    /// Whether the two are the same type, or may be after specialization. As in spirv-val, the floats of cooperative
    /// matrices may differ in width.
    #[inline]
    pub fn matches(self, other: Self) -> bool {
        self == other
            || (self.lanes == 0 || other.lanes == 0 || self.op != other.op)
                && self.bits & (bits::VECTOR | bits::COOPERATIVE) != 0
                && self.has_form_of(other)
                && self.has_lanes_of(other)
                && (self.part() == other.part() || self.is(FLOAT.cooperative()) && other.is(FLOAT.cooperative()))
    }

    pub fn holds(self, contents: Contents) -> bool {
        self.value.is_some_and(|value| self.cx.globals.contents(value).intersects(contents))
    }

    #[inline]
    pub fn has(self, holdings: Holdings) -> bool {
        self.holdings.intersects(holdings)
    }

    /// Whether it is a `Block` or a `BufferBlock`.
    pub fn is_block(self) -> bool {
        self.has_mark(Marks::BLOCK | Marks::BUFFER_BLOCK)
    }

    pub fn is_array_of_blocks(self) -> bool {
        self.is_array() && self.part().is_block()
    }

    pub fn has_mark(self, marks: Marks) -> bool {
        self.value.is_some_and(|value| self.cx.globals.marks(value).intersects(marks))
    }

    pub fn has_member_mark(self, marks: Marks) -> bool {
        let globals = self.cx.globals;
        self.declaration().is_some_and(|def| globals.member_marks_in(def.inst.notes().decorations).intersects(marks))
    }

    fn write(self, f: &mut fmt::Formatter<'_>, levels: u32) -> fmt::Result {
        let Some(Def { inst, .. }) = self.declaration() else { return f.write_str("no type") };
        let mut around = |opening: fmt::Arguments<'_>| {
            f.write_fmt(opening)?;
            self.part().write(f, levels - 1)?;
            f.write_str(">")
        };
        match self.view() {
            Type::Void => f.write_str("void"),
            Type::Bool => f.write_str("bool"),
            Type::Int { width, signed } => write!(f, "{}int{width}", if signed { "" } else { "u" }),
            Type::Float { width, encoding: None } => write!(f, "float{width}"),
            Type::Vector { count, .. } if levels > 0 => around(format_args!("vec{count}<")),
            Type::Matrix { count, .. } if levels > 0 => around(format_args!("mat{count}<")),
            Type::Pointer { storage, pointee: Some(_) } if levels > 0 => around(format_args!("pointer<{storage}, ")),
            _ => {
                write!(f, "{} ", self.op.to_string().trim_start_matches("OpType"))?;
                write_name(f, self.cx.globals, inst.notes(), inst.id())
            }
        }
    }
}

impl fmt::Display for Ty<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 3)
    }
}
