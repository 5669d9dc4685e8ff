//! Lowers a tree to SPIR-V. Only the variables and functions that it mentions are declared.

mod blocks;
mod debug;
mod declarations;
mod expressions;
mod functions;
mod places;
mod statements;

use crate::tree::{Dialect, Function, Habit, Home, Kind, Program, Variable};
use crate::types::UINT;
use blocks::{Blocks, NONE};
use declarations::{Constancy, Declarations, Id, append};
use places::Pointer;
use spvopt_format::binary::{Header, encode, encode_string};
use spvopt_format::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op, StorageClass,
    Version,
};

struct Lowering<'a> {
    program: &'a Program,
    dialect: Dialect,
    module: Declarations,
    debug: debug::DebugInfo,
    globals: Vec<Option<Pointer>>,
    functions: Vec<Id>,
    interface: Vec<Id>,
    invocation: Option<Pointer>,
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
        code: Vec::with_capacity(2048),
        function: &program.functions[main],
        blocks: Blocks::default(),
        constructs: Vec::new(),
        locals: Vec::new(),
        bound: Vec::new(),
    };
    lowering.describe_module();
    lowering.functions = (0..=main).map(|_| lowering.module.id()).collect();
    lowering.globals = program
        .globals
        .iter()
        .zip(uses_global)
        .map(|(global, is_used)| is_used.then(|| lowering.global(global)))
        .collect();
    // The entry point comes first from glslang, and last from most others.
    let first = if program.dialect.habits.has(Habit::DirectBranches) { 0 } else { main };
    for index in (0..=main).map(|index| (first + index) % (main + 1)).filter(|&index| uses_function[index]) {
        lowering.lower_function(index, index == main);
    }
    lowering.finish(main)
}

impl Lowering<'_> {
    fn buffer_storage(&self) -> StorageClass {
        match self.dialect {
            Dialect { is_kernel: true, .. } => StorageClass::CrossWorkgroup,
            Dialect { version: 3.., .. } => StorageClass::StorageBuffer,
            _ => StorageClass::Uniform,
        }
    }

    fn storage(&self, home: Home) -> StorageClass {
        match home {
            Home::Private => StorageClass::Private,
            Home::Workgroup => StorageClass::Workgroup,
            Home::Buffer { .. } => self.buffer_storage(),
            Home::Function | Home::Register | Home::Reference => StorageClass::Function,
        }
    }

    fn global_variable(&mut self, storage: StorageClass, ty: Id, initializer: Option<Id>) -> Pointer {
        let ty = self.module.pointer(storage, ty);
        let operands: Vec<u32> = [storage.0].into_iter().chain(initializer).collect();
        let id = self.module.new_value(Op::Variable, ty, &operands, Constancy::Variable);
        if self.dialect.version >= 4 || storage == StorageClass::Input {
            self.interface.push(id);
        }
        Pointer { id, storage }
    }

    /// The constant that a variable is declared with, if its first value is not stored instead.
    fn initializer(&mut self, variable: &Variable) -> Option<Id> {
        let is_declared = self.dialect.habits.has(Habit::Initializers) && variable.home != Home::Workgroup;
        Some(self.module.constant(variable.ty, variable.initial.filter(|_| is_declared)?))
    }

    fn global(&mut self, global: &Variable) -> Pointer {
        let storage = self.storage(global.home);
        if storage == StorageClass::CrossWorkgroup {
            return Pointer { id: NONE, storage };
        }
        let mut ty = self.module.type_in(storage, global.ty);
        if self.dialect.invocations > 1 && global.home != Home::Private {
            let length = self.module.word(self.dialect.invocations);
            ty = if global.home == Home::Workgroup {
                self.module.new_type(Op::TypeArray, &[ty, length])
            } else {
                let slices = self.module.new_type(Op::TypeRuntimeArray, &[ty]);
                self.module.decorate(slices, Decoration::ArrayStride, &[global.ty.layout().0]);
                slices
            };
        }
        let Home::Buffer { binding, is_aliased } = global.home else {
            let initializer = self.initializer(global);
            let variable = self.global_variable(storage, ty, initializer);
            let may_be_passed = self.program.functions.iter().any(|function| function.is_aliased);
            if global.home == Home::Private && may_be_passed {
                self.module.decorate(variable.id, Decoration::Aliased, &[]);
            }
            return variable;
        };
        let block = self.module.new_type(Op::TypeStruct, &[ty]);
        let kind = if storage == StorageClass::Uniform { Decoration::BufferBlock } else { Decoration::Block };
        self.module.decorate(block, kind, &[]);
        self.module.offset(block, 0, 0);
        let variable = self.global_variable(storage, block, None);
        self.module.decorate(variable.id, Decoration::DescriptorSet, &[0]);
        self.module.decorate(variable.id, Decoration::Binding, &[binding]);
        if is_aliased {
            self.module.decorate(variable.id, Decoration::Aliased, &[]);
        } else if !global.is_assignable {
            self.module.decorate(variable.id, Decoration::NonWritable, &[]);
        }
        variable
    }

    fn invocation(&mut self) -> Id {
        let variable = self.invocation.unwrap_or_else(|| {
            let uint = self.module.ty(UINT);
            let variable = self.global_variable(StorageClass::Input, uint, None);
            self.module.decorate(variable.id, Decoration::BuiltIn, &[BuiltIn::LocalInvocationIndex.0]);
            variable
        });
        self.invocation = Some(variable);
        self.load(variable, UINT)
    }

    fn finish(mut self, main: usize) -> Vec<u32> {
        let Dialect { version, is_kernel, invocations, has_variable_pointers, habits, .. } = self.dialect;
        let (addressing, memory, model) = if is_kernel {
            self.module.require(Capability::Kernel);
            self.module.require(Capability::Addresses);
            (AddressingModel::Physical32, MemoryModel::OpenCL, ExecutionModel::Kernel)
        } else {
            self.module.require(Capability::Shader);
            if has_variable_pointers {
                self.module.require(Capability::VariablePointersStorageBuffer);
            }
            (AddressingModel::Logical, MemoryModel::GLSL450, ExecutionModel::GLCompute)
        };
        let (module, main) = (self.module, self.functions[main]);
        let mut words = Header { version: Version::v1(version), generator: 0, bound: module.bound(), schema: 0 }
            .to_words()
            .to_vec();
        module.capabilities.iter().for_each(|capability| encode(&mut words, Op::Capability, &[capability.0]));
        if habits.has(Habit::DebugInfo) && version < 6 {
            encode(&mut words, Op::Extension, &encode_string("SPV_KHR_non_semantic_info"));
        }
        let reconverges = habits.has(Habit::Reconverges) && !is_kernel;
        if reconverges {
            encode(&mut words, Op::Extension, &encode_string("SPV_KHR_maximal_reconvergence"));
        }
        words.extend(module.imports);
        encode(&mut words, Op::MemoryModel, &[addressing.0, memory.0]);
        append(&mut words, Op::EntryPoint, &[model.0, main], &[encode_string("main"), self.interface].concat());
        encode(&mut words, Op::ExecutionMode, &[main, ExecutionMode::LocalSize.0, invocations, 1, 1]);
        if reconverges {
            encode(&mut words, Op::ExecutionMode, &[main, ExecutionMode::MaximallyReconvergesKHR.0]);
        }
        [words, module.strings, module.annotations, module.globals, self.code].concat()
    }
}
