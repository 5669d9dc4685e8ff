//! The one walk over all instructions. It checks that operands are values that dominate their uses, and hands each
//! instruction that no shortcut accepts to its family.

use crate::context::{Context, Def, Depth, Site};
use crate::instructions::{self, functions, types};
use crate::report::{Label, Result};
use crate::shortcuts::Shortcuts;
use crate::stages::{Calls, NOWHERE, RECONVERGING, Stages};
use crate::{flow, module, reconvergence};
use spvopt_format::{Class, Op};
use spvopt_ir::analysis::{Dominators, Lists};
use spvopt_ir::{Body, Inst, Query, Section, Value};

/// What the walk learns for the rules that span the module.
pub struct Usage {
    pub calls: Calls,
    /// The global variables that each function names.
    pub variables: Lists<Value>,
}

struct Walk<'a> {
    cx: &'a Context<'a>,
    operands: Vec<Def<'a>>,
    shortcuts: Shortcuts<'a>,
    takes_shortcuts: bool,
    availability: module::Availability<'a>,
}

pub fn check<'a>(cx: &'a Context<'a>) -> Result<Usage> {
    let (shortcuts, availability) = (Shortcuts::new(cx), module::Availability::new(cx));
    let takes_shortcuts = cx.depth == Depth::Everything && !cx.options.skips_shortcuts;
    let mut walk = Walk { cx, operands: Vec::with_capacity(16), shortcuts, takes_shortcuts, availability };
    for section in Section::ALL {
        for inst in cx.globals.section(section) {
            walk.global(inst)?;
        }
    }
    let calls = Calls::new(cx);
    for (index, body) in cx.module.bodies().enumerate() {
        walk.function(index, &body, &calls)?;
    }
    Ok(Usage { calls, variables: walk.shortcuts.variables.by_function(cx.module.functions().len()) })
}

impl<'a> Walk<'a> {
    /// Checks what a shortcut left of an instruction: its decorations if it was accepted, and else everything.
    #[inline(always)]
    fn finish(&mut self, inst: Inst<'a>, is_accepted: bool, check: impl Fn(&mut Self) -> Result) -> Result {
        if !is_accepted {
            return check(self);
        }
        if !inst.notes().decorations.is_empty() {
            module::decorations::check(self.cx.def(inst), &mut self.availability)?;
        }
        if cfg!(debug_assertions) {
            let uses = self.shortcuts.variables.count();
            assert_eq!(check(self), Ok(()), "a shortcut accepts what the rules refuse");
            assert_eq!(self.shortcuts.variables.count(), uses, "a shortcut forgets that {inst:?} uses a variable");
        }
        Ok(())
    }

    #[inline(always)]
    fn global(&mut self, inst: Inst<'a>) -> Result {
        let is_accepted = self.takes_shortcuts && self.shortcuts.accepts_global(inst);
        self.finish(inst, is_accepted, |walk| walk.check_global(inst))
    }

    #[inline(never)]
    fn check_global(&mut self, inst: Inst<'a>) -> Result {
        let cx = self.cx;
        self.operands.clear();
        self.operands.extend(inst.args().iter().map(|&arg| cx.global(arg)));
        let (def, op, literals) = (cx.def(inst), inst.op(), inst.literals());
        let site = Site { cx, def, op, operands: &self.operands, literals, function: None, stages: NOWHERE };
        if op.is_type() && !cx.ty(inst.value()).is_unknown {
            types::check_parts(&site)?;
        }
        check_site(&site, &mut self.availability, true)
    }

    fn function(&mut self, index: usize, body: &Body<'a>, calls: &Calls) -> Result {
        let (cx, function) = (self.cx, body.function);
        self.global(cx.globals.inst(function.value()))?;
        functions::check_definition(cx, function)?;
        // An unknown instruction may be a terminator, with edges that the graph lacks.
        if function.is_frozen() && !cx.module.unknown().is_empty() {
            return Ok(());
        }
        flow::check(cx, function)?;
        let dominators = (function.block_count() > 1).then(|| &**function.dominators());
        for block in function.blocks() {
            if cx.depth == Depth::Everything && !function.block_notes(block).decorations.is_empty() {
                module::decorations::check_label(Label { cx, function, block })?;
            }
            if let Some(header) =
                function.header(block).filter(|header| header.is_loop() && cx.depth == Depth::Everything)
            {
                self.availability.check_loop_control(&Label { cx, function, block }, header.loop_control())?;
            }
            if let Some(parent) = dominators.and_then(|tree| tree.parent(block)).filter(|&parent| parent > block) {
                let (at, parent) = (Label { cx, function, block }, Label { cx, function, block: parent });
                fail!(at, "the block {at} must come after {parent}, which dominates it");
            }
        }

        let stages = calls.stages[index];
        if stages.meets(RECONVERGING) && cx.depth == Depth::Everything {
            reconvergence::check(cx, function)?;
        }
        self.shortcuts.enter(function, dominators, stages);
        self.shortcuts.variables.function = index as u32;
        for inst in function.all_insts() {
            let is_accepted = self.takes_shortcuts && self.shortcuts.accepts_local(inst, function);
            self.finish(inst, is_accepted, |walk| walk.check_local(inst, body, dominators, stages))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn check_local(
        &mut self,
        inst: Inst<'a>,
        body: &Body<'a>,
        dominators: Option<&Dominators>,
        stages: Stages,
    ) -> Result {
        let (cx, def, op) = (self.cx, self.cx.def(inst), inst.op());
        let (mut is_unusual, mut crosses_blocks) = (!def.ty.exists() && inst.ty().is_some(), false);
        self.operands.clear();
        for &arg in inst.args() {
            let operand = cx.def(body.loaded(arg));
            is_unusual |= !operand.ty.exists() | operand.ty.is_storage_only | (operand.op() == Op::SampledImage);
            if arg.is_local() {
                crosses_blocks |= operand.inst.block() != inst.block();
            } else if operand.is_variable() && !body.extended(inst.value()).is_some_and(|(set, ..)| set.is_debug_info())
            {
                self.shortcuts.variables.note(arg);
            }
            self.operands.push(operand);
        }
        let (operands, literals) = (&self.operands[..], inst.literals());
        let site = Site { cx, def, op, operands, literals, function: Some(body.function), stages };
        if let Some(dominators) = dominators.filter(|_| crosses_blocks || op == Op::Phi) {
            check_dominance(&site, body, dominators)?;
        }
        check_site(&site, &mut self.availability, is_unusual)
    }
}

#[inline(always)]
fn check_site(site: &Site<'_>, availability: &mut module::Availability<'_>, is_unusual: bool) -> Result {
    let cx = site.cx;
    if cx.depth != Depth::Everything && !cx.module.unknown().is_empty() {
        let is_unknown = |def: &Def<'_>| def.op() == Op::Nop || def.ty.is_unknown || def.as_type().is_unknown;
        if is_unknown(site) || site.operands.iter().any(is_unknown) {
            return Ok(());
        }
    }
    if is_unusual {
        check_operand_kinds(site)?;
    }
    match cx.depth {
        Depth::Everything => {
            availability.check(site)?;
            if !site.inst.notes().decorations.is_empty() {
                module::decorations::check(site.def, availability)?;
            }
            instructions::check(site)
        }
        Depth::Signatures if site.is_variable() => instructions::variables::check_type(site).map(drop),
        Depth::Signatures => instructions::check_signature(site).and_then(|()| functions::check(site)),
        Depth::Structure => instructions::structure::check(site).and_then(|()| functions::check(site)),
    }
}

#[inline]
fn check_dominance(site: &Site<'_>, body: &Body<'_>, dominators: &Dominators) -> Result {
    let Some(block) = site.inst.block().filter(|&block| dominators.is_reachable(block)) else { return Ok(()) };
    let label = |block| Label { cx: site.cx, function: body.function, block };
    for (index, operand) in site.operands.iter().enumerate() {
        let Some(source) = operand.inst.block() else { continue };
        let user = if site.op == Op::Phi { body.predecessors(block).get(index).copied() } else { Some(block) };
        if let Some(user) = user.filter(|&user| !dominators.dominates(source, user) && dominators.is_reachable(user)) {
            fail!(
                site,
                "{operand} is defined in {}, which does not dominate its use in {}",
                label(source),
                label(user)
            );
        }
    }
    Ok(())
}

/// The rules about operands that are not values, or whose uses are limited.
fn check_operand_kinds(site: &Site<'_>) -> Result {
    let (cx, op) = (site.cx, site.op);
    if let Some(ty) = site.inst.ty() {
        require!(site, cx.ty(ty).exists(), "the result type of {op} must be a type, not {:#}", cx.global(ty));
    }
    let callee = usize::from(op == Op::FunctionCall);
    for &operand in site.operands.iter().skip(callee) {
        let is_value =
            operand.ty.exists() || operand.op() == Op::AliasScopeListDeclINTEL && op.class() == Class::Memory;
        require!(site, is_value || takes_non_values(op), "the operands of {op} must be values, unlike {operand:#}");
        if cx.depth == Depth::Everything {
            instructions::check_limited_use(site, operand)?;
        }
    }
    Ok(())
}

/// Whether an operand may be a type, a function, a string or an import. The instruction's own rules say which.
fn takes_non_values(op: Op) -> bool {
    op >= instructions::FIRST_EXTENSION
        || matches!(op, Op::Function | Op::SpecConstantOp | Op::SizeOf)
        || matches!(
            op.class(),
            Class::TypeDeclaration | Class::Extension | Class::ModeSetting | Class::Debug | Class::DeviceSideEnqueue
        )
}
