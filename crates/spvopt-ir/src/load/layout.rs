//! Putting the instructions outside functions in their sections, and checking that those come in order.

use super::{Definition, Loader, Pending, Result, fail};
use crate::Section;
use spvopt_format::binary::Instruction;
use spvopt_format::{Capability, Class, Op};

/// The parts of the logical layout, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    ModuleProcessed,
    Annotations,
    Declarations,
    Functions,
}

impl Stage {
    /// The stage that an opcode belongs to, if it can stand only before the functions.
    #[inline(always)]
    pub(super) fn of(op: Op) -> Option<Self> {
        Some(match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Self::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Self::MemoryModel,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Self::Sources,
            Op::Name | Op::MemberName => Self::Names,
            Op::ModuleProcessed => Self::ModuleProcessed,
            Op::AsmTargetINTEL | Op::AsmINTEL | Op::GraphConstantARM => Self::Declarations,
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => Self::Declarations,
            _ => match op.class() {
                Class::Annotation => Self::Annotations,
                Class::TypeDeclaration | Class::ConstantCreation => Self::Declarations,
                Class::Other | Class::Reserved | Class::Pipe if op.is_type() || op.is_constant() => Self::Declarations,
                _ => return None,
            },
        })
    }

    fn section(self) -> Section {
        match self {
            Self::Capabilities => Section::Capabilities,
            Self::Extensions => Section::Extensions,
            Self::Imports => Section::Imports,
            Self::MemoryModel => Section::MemoryModel,
            Self::EntryPoints => Section::EntryPoints,
            Self::ExecutionModes => Section::ExecutionModes,
            Self::Sources => Section::Sources,
            Self::ModuleProcessed => Section::ModuleProcessed,
            Self::Names | Self::Annotations | Self::Declarations => Section::Declarations,
            Self::Functions => Section::Trailer,
        }
    }
}

impl<'a> Loader<'a> {
    pub(super) fn place_global(&mut self, instruction: &Instruction<'a>, ids: &[u32], literals: &[u32]) -> Result<()> {
        let Instruction { op, line: position, .. } = *instruction;
        let in_graph = self.stage == Stage::Functions && self.module.globals.has_capability(Capability::GraphARM);
        // These may stand among the decorations that name them.
        let is_alias = matches!(op, Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL);
        let stage = match (Stage::of(op), op) {
            _ if is_alias && self.stage <= Stage::Annotations => Stage::Annotations,
            (Some(stage), _) => stage,
            (_, Op::Function) => Stage::Functions,
            (_, Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR) => Stage::Declarations,
            (_, Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR) => {
                self.stage.max(Stage::Declarations)
            }
            _ if op.class() == Class::Graph || in_graph => Stage::Functions,
            _ if op.info().is_none() => self.stage,
            _ => return fail(position, format_args!("{op} must be inside a function")),
        };
        if stage < self.stage {
            let (current, proper) = (self.stage, stage);
            return fail(position, format_args!("{op} is out of place: {proper:?} must come before {current:?}"));
        }
        self.stage = stage;
        if self.track_location(instruction, ids, literals)? {
            return Ok(());
        }
        if matches!(stage, Stage::Names | Stage::Annotations) && op.info().is_some() && !is_alias {
            self.annotations.push(Pending { op, operands: instruction.operands, position: position as u32 });
            let group = instruction.result.map(|id| self.ids.define(id, Definition::Group, position));
            return group.unwrap_or(Ok(()));
        }
        if op == Op::TypeForwardPointer {
            self.forward_pointers.extend_from_slice(ids);
        }
        let value = self.add_record(instruction, ids, literals, None)?;
        if instruction.result_type.is_none() {
            self.module.globals.index(value);
        }
        if op == Op::Function {
            self.open_function(value);
        } else {
            self.module.globals.sections[stage.section() as usize].push(value);
        }
        Ok(())
    }
}
