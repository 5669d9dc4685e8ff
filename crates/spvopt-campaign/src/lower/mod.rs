//! Lowers a tree to SPIR-V. Only the variables and functions that it mentions are declared.

mod blocks;
mod debug;
mod declarations;
mod expressions;
mod places;
mod statements;

use crate::tree::{Dialect, Expression, Function, Habit, Home, Kind, Program, Variable};
use crate::types::{Type, UINT};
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

    /// The globals that every function of a kernel takes as its last parameters.
    fn kernel_arguments(&self) -> Vec<usize> {
        let is_argument =
            |&global: &usize| self.globals[global].is_some_and(|it| it.storage == StorageClass::CrossWorkgroup);
        (0..self.globals.len()).filter(is_argument).collect()
    }

    fn result_type(&mut self, function: &Function) -> Id {
        match &function.result {
            Some(result) => self.module.ty(result.ty),
            None => self.module.void(),
        }
    }

    fn lower_function(&mut self, index: usize, is_main: bool) {
        let function = &self.program.functions[index];
        (self.function, self.blocks, self.locals) = (function, Blocks::default(), vec![None; function.locals.len()]);
        self.blocks.slots = vec![NONE; function.locals.len()];
        self.blocks.slot_types = self.blocks.slots.clone();
        self.declare_function(self.functions[index]);
        let entry = self.block();
        self.open(entry);
        self.describe_function(self.functions[index]);
        self.start_locals();
        for (index, global) in self.program.globals.iter().enumerate().filter(|_| is_main) {
            if self.globals[index].is_some()
                && self.initializer(global).is_none()
                && let Some(initial) = global.initial
            {
                self.assign(
                    &Expression::new(global.ty, Kind::Global(index), []),
                    &Expression::constant(global.ty, initial),
                );
            }
        }
        self.statements(&function.body);
        self.leave(function.result.as_ref());
        self.blocks.write(&mut self.code);
        encode(&mut self.code, Op::FunctionEnd, &[]);
    }

    fn declare_function(&mut self, id: Id) {
        let function = self.function;
        let result = self.result_type(function);
        let (mut signature, mut parameters) = (vec![result], Vec::new());
        let mut parameter = |this: &mut Self, storage: Option<StorageClass>, ty: Type| {
            let ty = match storage {
                Some(storage) => this.pointer_type(storage, ty),
                None => this.module.ty(ty),
            };
            let id = this.module.id();
            signature.push(ty);
            encode(&mut parameters, Op::FunctionParameter, &[ty, id]);
            id
        };
        for (index, local) in function.locals[..function.parameters].iter().enumerate() {
            if local.home == Home::Register {
                self.blocks.slots[index] = parameter(self, None, local.ty);
                self.blocks.slot_types[index] = self.module.ty(local.ty);
            } else {
                let storage = self.storage(local.home);
                let id = parameter(self, Some(storage), local.ty);
                self.locals[index] = Some(Pointer { id, storage });
                if function.is_aliased {
                    self.module.decorate(id, Decoration::Aliased, &[]);
                }
            }
        }
        for global in self.kernel_arguments() {
            let storage = StorageClass::CrossWorkgroup;
            let id = parameter(self, Some(storage), self.program.globals[global].ty);
            self.globals[global] = Some(Pointer { id, storage });
        }
        let ty = self.module.function_type(signature);
        encode(&mut self.code, Op::Function, &[result, id, function.control.0, ty]);
        self.code.extend(parameters);
    }

    fn start_locals(&mut self) {
        let function = self.function;
        let mut is_used = vec![false; function.locals.len()];
        function.walk_expressions(&mut |expression| {
            if let Kind::Local(local) = expression.kind {
                is_used[local] = true;
            }
        });
        for (index, local) in function.locals.iter().enumerate().filter(|&(index, _)| is_used[index]) {
            let id = if index < function.parameters {
                self.locals[index].map_or(self.blocks.slots[index], |pointer| pointer.id)
            } else if local.home == Home::Register {
                self.blocks.slot_types[index] = self.module.ty(local.ty);
                self.blocks.slots[index] = match local.initial {
                    Some(initial) => self.module.constant(local.ty, initial),
                    None => self.module.undefined(local.ty),
                };
                self.blocks.slots[index]
            } else if local.home == Home::Function {
                let initializer = self.initializer(local);
                let variable = self.function_variable(local.ty, initializer);
                if let (Some(initial), None) = (local.initial, initializer) {
                    let initial = self.module.constant(local.ty, initial);
                    self.store(variable, local.ty, initial);
                }
                self.locals[index] = Some(variable);
                variable.id
            } else {
                continue;
            };
            if local.home != Home::Private {
                self.describe_local(index, id);
            }
        }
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
        words.extend(module.imports);
        encode(&mut words, Op::MemoryModel, &[addressing.0, memory.0]);
        append(&mut words, Op::EntryPoint, &[model.0, main], &[encode_string("main"), self.interface].concat());
        encode(&mut words, Op::ExecutionMode, &[main, ExecutionMode::LocalSize.0, invocations, 1, 1]);
        [words, module.strings, module.annotations, module.globals, self.code].concat()
    }
}
