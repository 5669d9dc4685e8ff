//! Which of an entry point's instructions each may take a value from, whatever the path. Nodes are lines.
//!
//! A variable stands for all that is stored in it. Of the memory that the host sees, only the reads are followed.

use super::pair::Side;
use crate::module::Module;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::binary::Instruction;
use spvopt_format::{Decoration, Op, StorageClass};

/// Steering looks this many instructions back from a failure or a branch, which bounds its work.
const MAX_SLICE: usize = 4096;

/// Pairs of lines, sorted.
#[derive(Default)]
struct Edges(Vec<(u32, u32)>);

impl Edges {
    fn from(&self, line: u32) -> impl Iterator<Item = u32> {
        let rest = &self.0[self.0.partition_point(|&(from, _)| from < line)..];
        rest.iter().take_while(move |&&(from, _)| from == line).map(|&(_, to)| to)
    }

    /// The lines that can be reached, nearest first, and at most about `limit` of them.
    fn reach(&self, roots: impl IntoIterator<Item = u32>, limit: usize) -> Vec<u32> {
        let mut seen = FxHashSet::default();
        let (mut lines, mut done): (Vec<u32>, _) = (roots.into_iter().filter(|&root| seen.insert(root)).collect(), 0);
        while done < lines.len() && lines.len() < limit {
            lines.extend(self.from(lines[done]).filter(|&next| seen.insert(next)));
            done += 1;
        }
        lines
    }
}

pub struct Dependence {
    /// From each instruction to those that it takes values from.
    sources: Edges,
    /// What depends on a specialization constant that is given several values.
    specialized: FxHashSet<u32>,
}

struct Builder<'a> {
    module: &'a Module<'a>,
    sources: Vec<(u32, u32)>,
    /// The variable or parameter that each access chain is into.
    roots: FxHashMap<u32, u32>,
}

/// Where a pointer points, if the id is one.
pub fn storage_of(module: &Module<'_>, id: u32) -> Option<StorageClass> {
    let ty = module.definition(module.definition(id)?.result_type?)?;
    let is_pointer = matches!(ty.op, Op::TypePointer | Op::TypeUntypedPointerKHR);
    ty.operands.first().filter(|_| is_pointer).map(|&storage| StorageClass(storage))
}

pub fn is_internal(storage: StorageClass) -> bool {
    matches!(storage, StorageClass::Function | StorageClass::Private | StorageClass::Workgroup)
}

fn base_of_chain(instruction: &Instruction<'_>) -> Option<u32> {
    match (instruction.op, instruction.operands) {
        (Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, ..])
        | (Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR, &[_, base, ..])
        | (Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR, &[_, base, ..]) => Some(base),
        _ => None,
    }
}

impl Dependence {
    /// `is_open` tells whether the specialization constant with a `SpecId` is given several values.
    pub fn new(side: Side<'_>, code: &[Instruction<'_>], is_open: impl Fn(u32) -> bool) -> Self {
        let module = side.module;
        let (mut builder, mut open) =
            (Builder { module, sources: Vec::new(), roots: FxHashMap::default() }, Vec::new());
        for global in module.globals().filter(|global| global.result_type.is_some() && !module.is_commentary(global)) {
            builder.instruction(&global, 0);
            if global.result.and_then(|id| module.decoration(id, Decoration::SpecId)).is_some_and(&is_open) {
                open.push(global.line as u32);
            }
        }
        let mut function = 0;
        for instruction in code {
            if instruction.op == Op::Function {
                function = instruction.line as u32;
            }
            builder.instruction(instruction, function);
        }
        // A kernel's arguments are read where its function begins.
        let entry = builder.line(side.entry.function);
        for parameter in builder.parameters(side.entry.function) {
            builder.sources.push((parameter, entry));
        }
        let mut sources = builder.sources;
        let mut users: Vec<_> = sources.iter().map(|&(user, source)| (source, user)).collect();
        sources.sort_unstable();
        users.sort_unstable();
        Self { sources: Edges(sources), specialized: Edges(users).reach(open, usize::MAX).into_iter().collect() }
    }

    pub fn is_specialized(&self, line: u32) -> bool {
        self.specialized.contains(&line)
    }

    /// Some instructions, and all that they may depend on.
    pub fn all_behind(&self, lines: impl IntoIterator<Item = u32>) -> Vec<u32> {
        self.sources.reach(lines, usize::MAX)
    }

    /// An instruction, and what it may depend on, nearest first.
    pub fn nearest_behind(&self, line: u32) -> Vec<u32> {
        self.sources.reach([line], MAX_SLICE)
    }
}

impl Builder<'_> {
    fn line(&self, id: u32) -> u32 {
        self.module.position(id).map_or(0, |position| position as u32 + 1)
    }

    fn root(&self, pointer: u32) -> u32 {
        let line = self.line(pointer);
        self.roots.get(&line).copied().unwrap_or(line)
    }

    fn parameters(&self, function: u32) -> Vec<u32> {
        let rest = self.module.instructions[self.line(function) as usize..].iter();
        let signature = rest.filter(|next| !self.module.is_commentary(next));
        signature.take_while(|next| next.op == Op::FunctionParameter).map(|parameter| parameter.line as u32).collect()
    }

    fn is_internal_pointer(&self, id: u32) -> bool {
        storage_of(self.module, id).is_some_and(is_internal)
    }

    fn instruction(&mut self, instruction: &Instruction<'_>, function: u32) {
        let (module, line) = (self.module, instruction.line as u32);
        let mut operands = Vec::new();
        module.visit_ids(instruction, |id| {
            operands.extend(module.definition(id).filter(|value| value.result_type.is_some()).map(|_| id))
        });
        match (instruction.op, &operands[..]) {
            (Op::FunctionCall, &[callee, ref arguments @ ..]) => return self.call(line, callee, arguments),
            (Op::ReturnValue, &[value]) => self.sources.push((function, self.line(value))),
            _ => {}
        }
        operands.iter().for_each(|&operand| self.sources.push((line, self.line(operand))));
        if let Some(base) = base_of_chain(instruction) {
            self.roots.insert(line, self.root(base));
        } else if instruction.op != Op::Load {
            self.writes(line, &operands);
        }
    }

    /// Whatever else takes a pointer may write through it, or give another pointer through which that is done.
    fn writes(&mut self, line: u32, operands: &[u32]) {
        for &pointer in operands {
            if self.is_internal_pointer(pointer) {
                self.sources.push((self.root(pointer), line));
            }
        }
    }

    fn call(&mut self, line: u32, callee: u32, arguments: &[u32]) {
        self.sources.push((line, self.line(callee)));
        for (parameter, &argument) in self.parameters(callee).into_iter().zip(arguments) {
            self.sources.push((parameter, self.line(argument)));
            if self.is_internal_pointer(argument) {
                self.sources.push((self.root(argument), parameter));
            }
        }
    }
}
