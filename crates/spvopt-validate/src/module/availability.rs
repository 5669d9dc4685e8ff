//! Capabilities, extensions and versions: what the grammar says that each opcode and enumerant needs.

use crate::context::{Context, Site};
use crate::report::{Place, Result, one_of};
use rustc_hash::FxHashSet;
use spvopt_format::binary::{decode_string, string_length};
use spvopt_format::grammar::{self, Category, Signature, Tail};
use spvopt_format::{BuiltIn, Capability, Decoration, LoopControl, Op, OperandKind};
use spvopt_ir::Section;
use std::fmt::Display;

/// Opcodes below this are remembered once they have passed.
const REMEMBERED: usize = 512;
const RECENT: usize = 32;

struct Enumerant(OperandKind, &'static str);

impl Display for Enumerant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "the {} {}", self.0.name(), self.1)
    }
}

pub struct Availability<'a> {
    cx: &'a Context<'a>,
    extensions: FxHashSet<String>,
    /// The opcodes that are known to be available, and whether each can have enumerants.
    opcodes: [Option<bool>; REMEMBERED],
    /// Some lone enumerants that have passed, with their opcodes.
    recent: [(Op, u32); RECENT],
    /// A bit for each core decoration that has passed, and takes no enumerants.
    decorations: u64,
}

impl<'a> Availability<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        let extensions = cx.globals.section(Section::Extensions).map(|inst| decode_string(inst.literals())).collect();
        Self { cx, extensions, opcodes: [None; REMEMBERED], recent: Default::default(), decorations: 0 }
    }

    #[inline]
    pub fn check(&mut self, site: &Site<'_>) -> Result {
        match self.opcodes.get(usize::from(site.op.0)) {
            Some(&Some(has_enumerants)) if !has_enumerants || site.literals.is_empty() => Ok(()),
            _ => self.check_instruction(&site.def, site.op, site.literals),
        }
    }

    /// Checks an opcode, and the enumerants among its literal words.
    #[inline(never)]
    pub fn check_instruction(&mut self, place: &impl Place, op: Op, literals: &[u32]) -> Result {
        let Some(info) = op.info() else { return Ok(()) };
        if !matches!(self.opcodes.get(usize::from(op.0)), Some(Some(_))) {
            self.check_opcode(place, op, info.availability)?;
            let is_plain = info.tail == Tail::Integers
                || op.is_extended()
                || matches!(
                    op,
                    Op::String | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed | Op::Extension
                )
                || matches!(op, Op::Source | Op::Constant | Op::SpecConstant | Op::SpecConstantOp | Op::Switch);
            if let Some(known) = self.opcodes.get_mut(usize::from(op.0)) {
                *known = Some(!is_plain);
            }
            if is_plain {
                return Ok(());
            }
        }
        if let [word] = *literals
            && std::mem::replace(&mut self.recent[usize::from(op.0).wrapping_add(word as usize) % RECENT], (op, word))
                == (op, word)
        {
            return Ok(());
        }
        let (mut signature, mut rest) = (Signature::of(op), literals);
        while let Some(&word) = rest.first() {
            let Some(kind) = signature.take() else { break };
            let length = match kind.category() {
                Category::Id if signature.missing().is_none() && info.tail == Tail::Ids => break,
                Category::Id => 0,
                Category::ValueEnum => self.check_enumerant(place, kind, word).map(|()| 1)?,
                Category::BitEnum => {
                    grammar::set_bits(word).try_for_each(|bit| self.check_enumerant(place, kind, bit)).map(|()| 1)?
                }
                _ if kind == OperandKind::LiteralString => string_length(rest).unwrap_or(rest.len()),
                _ => 1,
            };
            signature.follow(kind, word);
            rest = &rest[length..];
        }
        Ok(())
    }

    /// Checks a decoration, which is the first of its literal words.
    #[inline]
    pub fn check_decoration(&mut self, place: &impl Place, decoration: Decoration, literals: &[u32]) -> Result {
        use Decoration as D;
        let bit = 1u64.checked_shl(decoration.0).unwrap_or(0);
        if self.decorations & bit == 0 {
            self.check_instruction(place, Op::Decorate, literals)?;
            let takes_enumerants =
                decoration == D::BuiltIn || (D::FuncParamAttr..=D::LinkageAttributes).contains(&decoration);
            self.decorations |= if takes_enumerants { 0 } else { bit };
        }
        Ok(())
    }

    pub fn check_loop_control(&self, place: &impl Place, control: LoopControl) -> Result {
        grammar::set_bits(control.0).try_for_each(|bit| self.check_enumerant(place, OperandKind::LoopControl, bit))
    }

    fn check_opcode(&self, place: &impl Place, op: Op, needs: grammar::Availability) -> Result {
        let is_amd_group = (Op::GroupIAddNonUniformAMD..=Op::GroupSMaxNonUniformAMD).contains(&op);
        if !(is_amd_group && self.extensions.contains("SPV_AMD_shader_ballot")) {
            self.check_capabilities(place, &op, needs)?;
        }
        // An opcode that a capability of its own enables is available wherever that capability is.
        if needs.capabilities().is_empty() || op == Op::TerminateInvocation {
            self.check_version(place, &op, needs)
        } else {
            Ok(())
        }
    }

    fn check_enumerant(&self, place: &impl Place, kind: OperandKind, value: u32) -> Result {
        let Some(info) = kind.enumerant(value) else { fail!(place, "unknown {} {value}", kind.name()) };
        let name = Enumerant(kind, info.name());
        let is_free = match kind {
            // What a capability lists is what it implies.
            OperandKind::Capability => true,
            // Front ends declare these whether or not the shader uses them.
            OperandKind::BuiltIn => {
                matches!(BuiltIn(value), BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
            }
            OperandKind::GroupOperation => self.extensions.contains("SPV_AMD_shader_ballot"),
            OperandKind::Decoration => Decoration(value) == Decoration::FPRoundingMode,
            OperandKind::ImageOperands => self.cx.has(Capability::ImageGatherBiasLodAMD) && value <= 2,
            _ => false,
        };
        if !is_free {
            self.check_capabilities(place, &name, info.availability)?;
        }
        self.check_version(place, &name, info.availability)
    }

    fn check_capabilities(&self, place: &impl Place, name: &dyn Display, needs: grammar::Availability) -> Result {
        let capabilities = needs.capabilities();
        let is_enabled = capabilities.is_empty() || self.cx.has_any(capabilities);
        require!(place, is_enabled, "{name} needs the capability {}", one_of(capabilities));
        Ok(())
    }

    fn check_version(&self, place: &impl Place, name: &dyn Display, needs: grammar::Availability) -> Result {
        let version = self.cx.globals.version();
        if let Some(last) = needs.last_version() {
            require!(place, version <= last, "{name} is not in SPIR-V after {last}");
        }
        let is_available = match needs.first_version() {
            Some(first) if version >= first => true,
            None if needs.extensions().len() == 0 => true,
            _ => needs.extensions().any(|extension| self.extensions.contains(extension)),
        };
        let core = || needs.first_version().map(|first| format!("SPIR-V {first}"));
        require!(
            place,
            is_available,
            "{name} needs {}",
            one_of(core().into_iter().chain(needs.extensions().map(String::from)))
        );
        Ok(())
    }
}
