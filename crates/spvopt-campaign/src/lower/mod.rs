//! Lowers a tree to SPIR-V. Only the variables and functions that it mentions are declared.

mod blocks;
mod debug;
mod declarations;
mod decorations;
mod expressions;
mod functions;
mod globals;
mod images;
mod places;
mod stages;
mod statements;

use crate::tree::{Dialect, Function, Habit, Kind, Program};
use blocks::Blocks;
use declarations::{Declarations, Id};
use places::Pointer;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::binary::{Header, encode, encode_string};
use spvopt_format::{AddressingModel, Capability, MemoryModel, Op, Version};

struct Lowering<'a> {
    program: &'a Program,
    dialect: Dialect,
    module: Declarations,
    debug: debug::DebugInfo,
    globals: Vec<Option<Pointer>>,
    functions: Vec<Id>,
    interface: Vec<Id>,
    invocation: Option<Pointer>,
    /// The variables for images and samplers, by binding and view.
    handles: FxHashMap<(u32, u32), Pointer>,
    non_uniform: FxHashSet<Id>,
    code: Vec<u32>,

    function: &'a Function,
    blocks: Blocks,
    constructs: Vec<statements::Construct>,
    /// The locals that are in memory.
    locals: Vec<Option<Pointer>>,
    /// The pointers that references have been bound to.
    bound: Vec<Pointer>,
}

pub fn lower(program: &Program) -> Vec<u32> {
    let main = program.functions.len() - 1;
    let (mut uses_function, mut uses_global) = (vec![false; main + 1], vec![false; program.globals.len()]);
    uses_function[main] = true;
    for (index, function) in program.functions.iter().enumerate().rev() {
        if uses_function[index] {
            function.walk_expressions(&mut |expression| match expression.kind {
                Kind::Call(callee) => uses_function[callee] = true,
                Kind::Global(global) | Kind::Neighbour(global) => uses_global[global] = true,
                _ => {}
            });
        }
    }

    let mut lowering = Lowering {
        program,
        dialect: program.dialect,
        module: Declarations::new(program.dialect),
        debug: Default::default(),
        globals: Vec::new(),
        functions: Vec::new(),
        interface: Vec::new(),
        invocation: None,
        handles: FxHashMap::default(),
        non_uniform: FxHashSet::default(),
        code: Vec::with_capacity(2048),
        function: &program.functions[main],
        blocks: Blocks::default(),
        constructs: Vec::new(),
        locals: Vec::new(),
        bound: Vec::new(),
    };
    lowering.describe_module();
    lowering.functions = (0..=main).map(|_| lowering.module.id()).collect();
    lowering.globals = (0..uses_global.len()).map(|index| uses_global[index].then(|| lowering.global(index))).collect();
    // The entry point comes first from glslang, and last from most others.
    let first = if program.dialect.habits.has(Habit::DirectBranches) { 0 } else { main };
    for index in (0..=main).map(|index| (first + index) % (main + 1)).filter(|&index| uses_function[index]) {
        lowering.lower_function(index, index == main);
    }
    lowering.finish(main)
}

impl Lowering<'_> {
    fn finish(mut self, main: usize) -> Vec<u32> {
        let Dialect { version, has_variable_pointers, .. } = self.dialect;
        let (addressing, memory) = if self.dialect.is_kernel() {
            self.module.require(Capability::Kernel);
            self.module.require(Capability::Addresses);
            (AddressingModel::Physical32, MemoryModel::OpenCL)
        } else {
            self.module.require(Capability::Shader);
            if has_variable_pointers {
                self.module.require(Capability::VariablePointersStorageBuffer);
            }
            (AddressingModel::Logical, MemoryModel::GLSL450)
        };
        let entry_point = self.entry_point(self.functions[main]);
        let module = self.module;
        let mut words = Header { version: Version::v1(version), generator: 0, bound: module.bound(), schema: 0 }
            .to_words()
            .to_vec();
        module.capabilities.iter().for_each(|capability| encode(&mut words, Op::Capability, &[capability.0]));
        module.extensions.iter().for_each(|name| encode(&mut words, Op::Extension, &encode_string(name)));
        words.extend(module.imports);
        encode(&mut words, Op::MemoryModel, &[addressing.0, memory.0]);
        [words, entry_point, module.strings, module.names, module.annotations, module.globals, self.code].concat()
    }
}
