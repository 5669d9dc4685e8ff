//! What a logical pointer that is chosen at run time may point to.

use crate::context::{Context, Def};
use crate::holdings::Holdings;
use crate::report::Result;
use crate::shape::Ty;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Capability, Op};
use spvopt_ir::analysis::{links, root_of};
use spvopt_ir::{Body, Query, Section, Value};

pub fn check<'a>(cx: &'a Context<'a>) -> Result {
    if !cx.has(Capability::VariablePointersStorageBuffer) || cx.relaxes_pointers() {
        return Ok(());
    }
    let mut chosen_types = FxHashSet::default();
    let locals = cx.module.bodies().flat_map(|body| body.function.all_insts());
    for def in cx.globals.section(Section::Declarations).chain(locals).map(|inst| cx.def(inst)).filter(is_chosen) {
        chosen_types.insert(def.ty.value);
        check_pointee(def, def, def.ty.part())?;
    }
    if chosen_types.is_empty() {
        return Ok(());
    }
    cx.module.bodies().try_for_each(|body| Function { cx, body, chosen_types: &chosen_types }.check())
}

fn is_chosen(def: &Def<'_>) -> bool {
    let chooses = matches!(def.op(), Op::Select | Op::Phi | Op::FunctionCall | Op::Load | Op::ConstantNull)
        || matches!(def.op(), Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR);
    chooses && def.ty.is_pointer() && def.ty.cx.is_logical(def.ty.storage())
}

fn check_pointee(at: Def<'_>, pointer: Def<'_>, ty: Ty<'_>) -> Result {
    require!(at, !ty.is_array_of_blocks(), "the variable pointer {pointer} cannot point to an array of blocks");
    require!(at, !ty.has(Holdings::MATRIX), "the variable pointer {pointer} cannot point to what holds a matrix");
    Ok(())
}

struct Function<'a, 'b> {
    cx: &'a Context<'a>,
    body: Body<'a>,
    chosen_types: &'b FxHashSet<Option<Value>>,
}

impl<'a> Function<'a, '_> {
    fn def(&self, value: Value) -> Def<'a> {
        self.cx.def(self.body.loaded(value))
    }

    fn is_variable(&self, pointer: Value) -> bool {
        let mut steps = links(&self.body, pointer).map(|link| link.base).chain([pointer]);
        steps.any(|step| is_chosen(&self.def(step)))
    }

    fn check(&self) -> Result {
        // The one variable that each earlier choice leads into.
        let mut variables = FxHashMap::default();
        for at in self.body.function.all_insts().map(|inst| self.cx.def(inst)) {
            match (at.op(), at.inst.args()) {
                (Op::Select, [_, sources @ ..]) | (Op::Phi, sources) if is_chosen(&at) => {
                    sources.iter().try_for_each(|&source| self.check_source(at, source))?;
                    self.check_one_variable(at, sources, &mut variables)?;
                }
                (Op::Store, &[_, source, ..]) | (Op::ReturnValue | Op::PtrAccessChain, &[source, ..]) => {
                    self.check_source(at, source)?;
                }
                (Op::ArrayLength, &[pointer]) | (Op::UntypedArrayLengthKHR, &[_, pointer]) => {
                    let name = self.def(pointer);
                    require!(at, !self.is_variable(pointer), "{} cannot take the variable pointer {name}", at.op());
                }
                _ => {}
            }
            if let Some((pointer, ty)) =
                at.untyped_access(self.body).filter(|access| self.is_variable(access.0.value()))
            {
                check_pointee(at, pointer, ty)?;
            }
        }
        Ok(())
    }

    /// Checks a pointer that a variable pointer may come to equal.
    fn check_source(&self, at: Def<'_>, source: Value) -> Result {
        let (cx, source) = (self.cx, self.def(source));
        let enters_matrix = |base: Value, path: &[Value]| {
            let types = path.iter().scan(self.body.pointee(base), |ty, index| {
                std::mem::replace(ty, ty.and_then(|ty| self.body.type_at(ty, std::slice::from_ref(index))))
            });
            types.into_iter().any(|ty| cx.ty(ty).op == Op::TypeMatrix)
        };
        let is_in_matrix = self.chosen_types.contains(&source.ty.value)
            && links(&self.body, source.value()).any(|link| enters_matrix(link.base, link.path.unwrap_or_default()));
        require!(at, !is_in_matrix, "{source} points into a matrix, and so cannot become a variable pointer");
        Ok(())
    }

    fn check_one_variable(&self, at: Def<'_>, sources: &[Value], known: &mut FxHashMap<Value, Value>) -> Result {
        if self.cx.has(Capability::VariablePointers) {
            return Ok(());
        }
        for root in sources.iter().map(|&source| root_of(&self.body, source)) {
            let Some(variable) = self.def(root).is_variable().then_some(root).or(known.get(&root).copied()) else {
                continue;
            };
            let first = *known.entry(at.value()).or_insert(variable);
            let (first, second) = (self.def(first), self.def(variable));
            let is_one = first.value() == second.value();
            require!(at, is_one, "choosing between {first} and {second} needs the capability VariablePointers");
        }
        Ok(())
    }
}
