//! Names, `OpLine`, and NonSemantic debug information in outline: every variable claims to be a `uint`.

use super::Lowering;
use super::declarations::{Constancy, Id, append};
use crate::tree::Habit;
use spvopt_format::binary::encode_string;
use spvopt_format::{DebugOp, Op, SourceLanguage};

const UNSIGNED_ENCODING: u32 = 6;

#[derive(Default)]
pub struct DebugInfo {
    line: u32,
    /// The string that names the file and everything in it.
    name: Id,
    set: Id,
    source: Id,
    unit: Id,
    uint: Id,
    signature: Id,
    expression: Id,
    /// The current function, and a block in it that stands for every construct.
    scopes: [Id; 2],
    locals: Vec<Id>,
}

impl Lowering<'_> {
    fn has_debug_info(&self) -> bool {
        self.dialect.habits.has(Habit::DebugInfo)
    }

    pub fn describe_module(&mut self) {
        if self.has_debug_info() || self.dialect.habits.has(Habit::Lines) {
            self.debug.name = self.module.id();
            append(&mut self.module.strings, Op::String, &[self.debug.name], &encode_string("random"));
        }
        if self.has_debug_info() {
            let [zero, one, dwarf, language, width, encoding] =
                [0, 1, 4, SourceLanguage::GLSL.0, 32, UNSIGNED_ENCODING].map(|word| self.module.word(word));
            self.module.extend("SPV_KHR_non_semantic_info", Some(6));
            self.debug.set = self.module.import("NonSemantic.Shader.DebugInfo.100");
            self.debug.source = self.declare(DebugOp::Source, &[self.debug.name]);
            self.debug.unit = self.declare(DebugOp::CompilationUnit, &[one, dwarf, self.debug.source, language]);
            self.debug.uint = self.declare(DebugOp::TypeBasic, &[self.debug.name, width, encoding, zero]);
            self.debug.signature = self.declare(DebugOp::TypeFunction, &[zero, self.debug.uint]);
            self.debug.expression = self.declare(DebugOp::Expression, &[]);
        }
    }

    fn name(&mut self, id: Id, name: &str) {
        if self.dialect.habits.has(Habit::Names) {
            append(&mut self.module.names, Op::Name, &[id], &encode_string(name));
        }
    }

    pub fn describe_global(&mut self, id: Id) {
        self.name(id, "global");
        if self.has_debug_info() {
            let DebugInfo { name, source, unit, uint, .. } = self.debug;
            let [zero, one] = [0, 1].map(|word| self.module.word(word));
            self.declare(DebugOp::GlobalVariable, &[name, uint, source, one, zero, unit, name, id, zero]);
        }
    }

    pub fn describe_function(&mut self, id: Id) {
        self.name(id, "function");
        if self.has_debug_info() {
            let DebugInfo { name, source, unit, signature, .. } = self.debug;
            let [zero, one] = [0, 1].map(|word| self.module.word(word));
            let function =
                self.declare(DebugOp::Function, &[name, signature, source, one, zero, unit, name, zero, one]);
            self.debug.scopes = [function, self.declare(DebugOp::LexicalBlock, &[source, one, zero, function])];
            self.debug.locals = vec![0; self.function.locals.len()];
            self.enter_scope();
            self.note(DebugOp::FunctionDefinition, &[function, id]);
        }
    }

    /// Tells where a local lives, or what value it now has.
    pub fn describe_local(&mut self, local: usize, id: Id) {
        self.name(id, "local");
        if self.has_debug_info() {
            let DebugInfo { name, source, uint, expression, scopes: [function, _], .. } = self.debug;
            if self.debug.locals[local] == 0 {
                let [zero, one] = [0, 1].map(|word| self.module.word(word));
                self.debug.locals[local] =
                    self.declare(DebugOp::LocalVariable, &[name, uint, source, one, zero, function, zero]);
            }
            let op = if self.locals[local].is_some() { DebugOp::Declare } else { DebugOp::Value };
            self.note(op, &[self.debug.locals[local], id, expression]);
        }
    }

    pub fn enter_scope(&mut self) {
        if self.has_debug_info() {
            self.note(DebugOp::Scope, &[self.debug.scopes[usize::from(!self.constructs.is_empty())]]);
        }
    }

    pub fn next_line(&mut self) {
        self.debug.line += 1;
        if self.has_debug_info() {
            let [line, column] = [1 + self.debug.line % 7, 0].map(|word| self.module.word(word));
            self.note(DebugOp::Line, &[self.debug.source, line, line, column, column]);
        }
        if self.dialect.habits.has(Habit::Lines) {
            match self.debug.line % 5 {
                0 => self.emit(Op::NoLine, &[]),
                _ => self.emit(Op::Line, &[self.debug.name, self.debug.line, 0]),
            }
        }
    }

    fn declare(&mut self, op: DebugOp, operands: &[Id]) -> Id {
        let void = self.module.void();
        self.module.new_value(Op::ExtInst, void, &[&[self.debug.set, op.0], operands].concat(), Constancy::Variable)
    }

    fn note(&mut self, op: DebugOp, operands: &[Id]) {
        let void = self.module.void();
        self.compute(Op::ExtInst, void, &[&[self.debug.set, op.0], operands].concat());
    }
}
