//! What Khronos' grammar says about each instruction, operand and extended instruction set.
//!
//! All of it is static data without pointers, so nothing is built or relocated at start-up.

pub(crate) mod constants;
mod signature;

use crate::{AmdGcnShader, AmdShaderBallot, AmdTrinaryMinMax, Capability, DebugOp, Glsl, Op, OpenCl, Version};
pub use signature::Signature;
use std::fmt;
use tables::*;
pub use tables::{Class, ExtSet, OperandKind};

mod tables {
    use super::*;

    const fn one(kind: OperandKind) -> OperandSpec {
        OperandSpec { kind, quantity: Quantity::One }
    }

    const fn optional(kind: OperandKind) -> OperandSpec {
        OperandSpec { kind, quantity: Quantity::Optional }
    }

    const fn any(kind: OperandKind) -> OperandSpec {
        OperandSpec { kind, quantity: Quantity::Any }
    }

    const fn needs(capabilities: Span, extensions: Span, first_minor: u8, last_minor: u8) -> Availability {
        Availability { capabilities, extensions, first_minor, last_minor }
    }

    const fn enumerant(value: u32, name: Span, parameters: Span, availability: Availability) -> EnumerantInfo {
        EnumerantInfo { value, name, parameters, availability }
    }

    #[expect(clippy::too_many_arguments, reason = "one for each column of the table")]
    const fn instruction(
        number: u16,
        name: Span,
        class: Class,
        has_type: bool,
        has_result: bool,
        operands: Span,
        (leading_ids, tail): (u8, Tail),
        availability: Availability,
    ) -> InstructionInfo {
        InstructionInfo { number, name, class, has_type, has_result, operands, leading_ids, tail, availability }
    }

    include!("generated/tables.rs");
}

/// The start and length of a run of rows in a table.
#[derive(Clone, Copy, Debug)]
struct Span(u16, u16);

impl Span {
    #[inline]
    fn of<T>(self, table: &[T]) -> &[T] {
        &table[self.0.into()..][..self.1.into()]
    }

    fn text(self) -> &'static str {
        &TEXT[self.0.into()..][..self.1.into()]
    }
}

/// Entries sorted by number, and their spellings sorted by name.
#[derive(Clone, Copy)]
struct Listing(Span, Span);

impl Listing {
    fn number_named(self, name: &str) -> Option<u32> {
        let spellings = self.1.of(&SPELLINGS);
        spellings.binary_search_by_key(&name, |spelling| spelling.0.text()).ok().map(|row| spellings[row].1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    One,
    Optional,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandSpec {
    pub kind: OperandKind,
    pub quantity: Quantity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Id,
    Literal,
    ValueEnum,
    BitEnum,
    /// A pair of operands.
    Composite,
}

/// What follows an instruction's leading ids. Most instructions can be read from this alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// Any number of ids.
    Ids,
    /// Any number of one-word integers.
    Integers,
    /// Nothing, or only operands that may be left out.
    Optional,
    Required,
}

/// What a module must declare to use an instruction or an enumerant.
#[derive(Clone, Copy, Debug)]
pub struct Availability {
    capabilities: Span,
    extensions: Span,
    first_minor: u8,
    last_minor: u8,
}

impl Availability {
    /// Any one of these enables it. For a capability, these are the ones that it implies.
    #[inline]
    pub fn capabilities(self) -> &'static [Capability] {
        self.capabilities.of(&CAPABILITIES)
    }

    /// Any one of these enables it before its first version.
    pub fn extensions(self) -> impl ExactSizeIterator<Item = &'static str> + Clone {
        self.extensions.of(&EXTENSIONS).iter().map(|name| name.text())
    }

    /// The version that took it into the core, if any has.
    #[inline]
    pub fn first_version(self) -> Option<Version> {
        (self.first_minor != u8::MAX).then_some(Version::v1(self.first_minor))
    }

    /// The last version that has it, if it has been withdrawn.
    #[inline]
    pub fn last_version(self) -> Option<Version> {
        (self.last_minor != u8::MAX).then_some(Version::v1(self.last_minor))
    }
}

/// A core or an extended instruction.
#[derive(Debug)]
pub struct InstructionInfo {
    pub number: u16,
    name: Span,
    pub class: Class,
    pub has_type: bool,
    pub has_result: bool,
    operands: Span,
    /// How many required ids follow the result.
    pub leading_ids: u8,
    pub tail: Tail,
    pub availability: Availability,
}

impl InstructionInfo {
    pub fn name(&self) -> &'static str {
        self.name.text()
    }

    /// The operands after the result type and the result.
    #[inline]
    pub fn operands(&self) -> &'static [OperandSpec] {
        self.operands.of(&OPERANDS)
    }
}

#[derive(Debug)]
pub struct EnumerantInfo {
    pub value: u32,
    name: Span,
    parameters: Span,
    pub availability: Availability,
}

impl EnumerantInfo {
    pub fn name(&self) -> &'static str {
        self.name.text()
    }

    /// The operands that follow it.
    pub fn parameters(&self) -> &'static [OperandSpec] {
        self.parameters.of(&OPERANDS)
    }
}

impl Op {
    #[inline]
    pub const fn info(self) -> Option<&'static InstructionInfo> {
        let row = if (self.0 as usize) < ROW_OF_OPCODE.len() { ROW_OF_OPCODE[self.0 as usize] } else { u16::MAX };
        if (row as usize) < INSTRUCTIONS.len() { Some(&INSTRUCTIONS[row as usize]) } else { None }
    }

    /// Looks an opcode up by a name or alias such as `OpIAdd`.
    pub fn named(name: &str) -> Option<Self> {
        CORE.number_named(name).map(|number| Self(number as u16))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        CORE.0.of(&INSTRUCTIONS).iter().map(|info| Self(info.number))
    }

    #[inline]
    pub const fn class(self) -> Class {
        if let Some(info) = self.info() { info.class } else { Class::Other }
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue | Op::Unreachable)
            || self.ends_invocation()
    }

    /// Whether it ends a block by ending the whole invocation.
    #[inline]
    pub fn ends_invocation(self) -> bool {
        matches!(
            self,
            Op::Kill
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT
                | Op::AbortKHR
        )
    }

    #[inline]
    pub fn is_extended(self) -> bool {
        matches!(self, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }

    /// Whether its result is a type.
    #[inline]
    pub fn is_type(self) -> bool {
        self.info().is_some_and(|info| match info.class {
            Class::TypeDeclaration => info.has_result,
            Class::Other | Class::Reserved => info.has_result && !info.has_type && info.name().starts_with("OpType"),
            _ => false,
        })
    }

    /// Whether its result is a constant or a specialization constant.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.info().is_some_and(|info| match info.class {
            Class::ConstantCreation => info.has_result,
            Class::Other | Class::Reserved | Class::Pipe => {
                info.has_result && ["OpConstant", "OpSpecConstant"].iter().any(|start| info.name().starts_with(start))
            }
            _ => false,
        })
    }
}

impl OperandKind {
    #[inline]
    pub fn category(self) -> Category {
        KINDS.get(self as usize).map_or(Category::Literal, |kind| kind.1)
    }

    #[inline]
    pub fn is_id(self) -> bool {
        matches!(self, Self::IdRef | Self::IdScope | Self::IdMemorySemantics | Self::IdResultType | Self::IdResult)
    }

    pub fn name(self) -> &'static str {
        KINDS.get(self as usize).map_or("unknown", |kind| kind.0.text())
    }

    #[inline]
    pub fn enumerants(self) -> &'static [EnumerantInfo] {
        KINDS.get(self as usize).map_or(&[], |kind| kind.2.0.of(&ENUMERANTS))
    }

    /// The enumerant with this value; in a mask, the one for this single bit.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static EnumerantInfo> {
        let enumerants = self.enumerants();
        // The core's values are nearly dense, so most stand at their own index.
        enumerants.get(value as usize).filter(|enumerant| enumerant.value == value).or_else(|| {
            enumerants.binary_search_by_key(&value, |enumerant| enumerant.value).ok().map(|row| &enumerants[row])
        })
    }

    /// Looks an enumerant up by its name or an alias.
    pub fn enumerant_named(self, name: &str) -> Option<&'static EnumerantInfo> {
        self.enumerant(KINDS.get(self as usize)?.2.number_named(name)?)
    }

    /// Writes an enumerant's name, or a mask's names joined by `|`. What has no name is written as a number.
    pub fn write_value(self, out: &mut dyn fmt::Write, value: u32) -> fmt::Result {
        if let Some(enumerant) = self.enumerant(value) {
            return out.write_str(enumerant.name());
        }
        if self.category() != Category::BitEnum || value.count_ones() < 2 {
            return write!(out, "{value}");
        }
        for (position, bit) in set_bits(value).enumerate() {
            out.write_str(if position == 0 { "" } else { "|" })?;
            self.write_value(out, bit)?;
        }
        Ok(())
    }
}

/// Each bit of a mask as a value of its own, lowest first.
pub fn set_bits(mask: u32) -> impl DoubleEndedIterator<Item = u32> {
    (0..u32::BITS - mask.leading_zeros()).map(|position| 1 << position).filter(move |bit| mask & bit != 0)
}

impl ExtSet {
    /// The set that `OpExtInstImport` names. Non-semantic sets are versioned and only grow, so any version will do.
    pub fn named(name: &str) -> Self {
        match name {
            "GLSL.std.450" => Self::Glsl,
            "OpenCL.std" => Self::OpenCl,
            "DebugInfo" => Self::DebugInfo,
            "OpenCL.DebugInfo.100" => Self::OpenClDebugInfo,
            "NonSemantic.DebugBreak" => Self::DebugBreak,
            "NonSemantic.DebugPrintf" => Self::DebugPrintf,
            "SPV_AMD_gcn_shader" => Self::AmdGcnShader,
            "SPV_AMD_shader_ballot" => Self::AmdShaderBallot,
            "SPV_AMD_shader_explicit_vertex_parameter" => Self::AmdExplicitVertexParameter,
            "SPV_AMD_shader_trinary_minmax" => Self::AmdTrinaryMinMax,
            "Arm.MotionEngine.100" => Self::ArmMotionEngine,
            "TOSA.001000.1" => Self::Tosa,
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::ShaderDebugInfo,
            _ if name.starts_with("NonSemantic.ClspvReflection.") => Self::ClspvReflection,
            _ if name.starts_with("NonSemantic.VkspReflection") => Self::VkspReflection,
            _ if name.starts_with("NonSemantic.") => Self::OtherNonSemantic,
            _ => Self::Unknown,
        }
    }

    /// Whether its instructions have only ids for operands, and can be removed without changing the module's meaning.
    #[inline]
    pub fn is_non_semantic(self) -> bool {
        matches!(
            self,
            Self::ShaderDebugInfo
                | Self::ClspvReflection
                | Self::VkspReflection
                | Self::DebugBreak
                | Self::DebugPrintf
                | Self::OtherNonSemantic
        )
    }

    /// Whether it is one of the three debug-information sets, which number their common instructions as [`DebugOp`].
    #[inline]
    pub fn is_debug_info(self) -> bool {
        matches!(self, Self::DebugInfo | Self::OpenClDebugInfo | Self::ShaderDebugInfo)
    }

    pub fn instructions(self) -> &'static [InstructionInfo] {
        SETS.get(self as usize).map_or(&[], |listing| listing.0.of(&INSTRUCTIONS))
    }

    #[inline]
    pub fn instruction(self, number: u32) -> Option<&'static InstructionInfo> {
        let instructions = self.instructions();
        // Most sets number their instructions without gaps.
        let guess = instructions.get(number.wrapping_sub(instructions.first()?.number.into()) as usize);
        guess.filter(|info| u32::from(info.number) == number).or_else(|| {
            instructions.binary_search_by_key(&number, |info| info.number.into()).ok().map(|row| &instructions[row])
        })
    }

    pub fn instruction_named(self, name: &str) -> Option<&'static InstructionInfo> {
        self.instruction(SETS.get(self as usize)?.number_named(name)?)
    }
}

macro_rules! belongs_to {
    ($($name:ident: $set:ident),*) => {
        $(impl $name {
            pub const SET: ExtSet = ExtSet::$set;
        })*
    };
}

belongs_to!(Glsl: Glsl, OpenCl: OpenCl, DebugOp: ShaderDebugInfo);
belongs_to!(AmdGcnShader: AmdGcnShader, AmdShaderBallot: AmdShaderBallot, AmdTrinaryMinMax: AmdTrinaryMinMax);
