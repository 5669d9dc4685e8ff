//! Builds the assembly of a compute shader that reads from and writes to a buffer for each type.

use crate::types::{Kind, Type};
use std::collections::BTreeSet;
use std::fmt::Write;

/// The size of a shader that reads a built-in. Any other has one invocation.
pub const WORKGROUP_SIZE: [u64; 3] = [6, 4, 2];

#[derive(Default)]
pub struct Shader {
    types: BTreeSet<Type>,
    buffers: BTreeSet<Type>,
    built_ins: String,
    modes: String,
    names: String,
    decorations: String,
    constants: String,
    variables: String,
    code: String,
    next_id: u64,
}

impl Shader {
    pub fn text(&self) -> String {
        let capabilities = "Shader Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess StorageBuffer16BitAccess \
                            GroupNonUniform";
        let mut text: String = capabilities.split(' ').map(|name| format!("OpCapability {name}\n")).collect();
        let interface: String = self.buffers.iter().map(|ty| format!(" {ty}_in {ty}_out")).collect();
        if !self.modes.is_empty() {
            text += "OpCapability FloatControls2\nOpExtension \"SPV_KHR_float_controls2\"\n";
        }
        let [x, y, z] = if self.built_ins.is_empty() { [1; 3] } else { WORKGROUP_SIZE };
        text += "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n";
        _ = writeln!(text, "OpEntryPoint GLCompute %main \"main\"{interface}{}", self.built_ins);
        _ = write!(text, "OpExecutionMode %main LocalSize {x} {y} {z}\n{}", self.modes);
        text += &self.names;
        let mut types = "%void = OpTypeVoid\n%action = OpTypeFunction %void\n".to_owned();
        for ty in &self.types {
            _ = writeln!(text, "OpName {ty} \"{}\"", ty.name());
            _ = match (ty.lanes, ty.kind) {
                _ if ty.is_matrix() => writeln!(types, "{ty} = OpTypeMatrix {} {}", ty.part(), ty.parts),
                _ if ty.parts > 0 => {
                    _ = writeln!(types, "{ty}_length = OpConstant {} {}", Type::WORD, ty.parts);
                    writeln!(types, "{ty} = OpTypeArray {} {ty}_length", ty.part())
                }
                (1, Kind::Bool) => writeln!(types, "{ty} = OpTypeBool"),
                (1, Kind::Float) => writeln!(types, "{ty} = OpTypeFloat {}", ty.width),
                (1, kind) => writeln!(types, "{ty} = OpTypeInt {} {}", ty.width, u8::from(kind == Kind::Signed)),
                (lanes, _) => writeln!(types, "{ty} = OpTypeVector {} {lanes}", ty.with_lanes(1)),
            };
        }
        text += &self.decorations;
        for (binding, ty) in self.buffers.iter().enumerate() {
            _ = writeln!(text, "OpDecorate {ty}_array ArrayStride 32 OpDecorate {ty}_block Block");
            _ = writeln!(text, "OpMemberDecorate {ty}_block 0 Offset 0");
            _ = writeln!(types, "{ty}_array = OpTypeRuntimeArray {ty} {ty}_block = OpTypeStruct {ty}_array");
            _ = writeln!(types, "{ty}_buffer = OpTypePointer StorageBuffer {ty}_block");
            _ = writeln!(types, "{ty}_pointer = OpTypePointer StorageBuffer {ty}");
            for (set, name) in ["in", "out"].iter().enumerate() {
                _ = writeln!(
                    text,
                    "OpDecorate {ty}_{name} DescriptorSet {set} OpDecorate {ty}_{name} Binding {binding}"
                );
                _ = writeln!(types, "{ty}_{name} = OpVariable {ty}_buffer StorageBuffer");
            }
        }
        let Self { constants, variables, code, .. } = self;
        format!(
            "{text}{types}{constants}%main = OpFunction %void None %action\n%entry = OpLabel\n{variables}{code}OpReturn OpFunctionEnd"
        )
    }

    pub fn define(&mut self, ty: Type, is_global: bool, op: &str, operands: &str) -> String {
        self.types.extend([ty, ty.part(), ty.with_lanes(1), Type::WORD]);
        let (id, section) = (self.fresh_id(), if is_global { &mut self.constants } else { &mut self.code });
        _ = writeln!(section, "{id} = Op{op} {ty} {operands}");
        id
    }

    /// Adds an instruction. `glsl.Sin` names one of the extended set.
    pub fn compute(&mut self, ty: Type, op: &str, operands: &str) -> String {
        match op.strip_prefix("glsl.") {
            Some(function) => self.define(ty, false, "ExtInst", &format!("%glsl {function} {operands}")),
            None => self.define(ty, false, op, operands),
        }
    }

    /// A constant with these bits in its components.
    pub fn constant(&mut self, ty: Type, bits: &[u64]) -> String {
        match (bits, ty.kind) {
            (&[bit], Kind::Bool) => self.define(ty, true, if bit != 0 { "ConstantTrue" } else { "ConstantFalse" }, ""),
            // Raw words, since no literal spells every NaN.
            (&[bits], Kind::Float) if ty.width == 64 => {
                self.define(ty, true, "Constant", &format!("!{} !{}", bits as u32, bits >> 32))
            }
            (&[bits], Kind::Float) => self.define(ty, true, "Constant", &format!("!{bits}")),
            (&[bits], _) => self.define(ty, true, "Constant", &format!("{bits:#x}")),
            _ => {
                let parts: Vec<_> = bits.chunks(ty.part().count()).map(|bits| self.constant(ty.part(), bits)).collect();
                self.define(ty, true, "ConstantComposite", &parts.join(" "))
            }
        }
    }

    pub fn fresh_id(&mut self) -> String {
        self.next_id += 1;
        format!("%v{}", self.next_id)
    }

    /// Adds code that has no result type.
    pub fn statement(&mut self, text: &str) {
        _ = writeln!(self.code, "{text}");
    }

    pub fn decorate(&mut self, id: &str, decoration: &str) {
        _ = writeln!(self.decorations, "OpDecorate {id} {decoration}");
    }

    /// Gives every float type an `FPFastMathDefault` with these flags.
    pub fn set_fast_math(&mut self, flags: u32) {
        let flags = self.constant(Type::WORD, &[flags.into()]);
        for ty in self.types.iter().filter(|ty| ty.kind == Kind::Float && ty.count() == 1) {
            _ = writeln!(self.modes, "OpExecutionModeId %main FPFastMathDefault {ty} {flags}");
        }
    }

    pub fn built_in(&mut self, ty: Type, name: &str) -> String {
        let variable = self.fresh_id();
        _ = writeln!(self.constants, "{variable}_type = OpTypePointer Input {ty}");
        _ = writeln!(self.constants, "{variable} = OpVariable {variable}_type Input");
        _ = write!(self.built_ins, " {variable}");
        self.decorate(&variable, &format!("BuiltIn {name}"));
        self.compute(ty, "Load", &variable)
    }

    pub fn name(&mut self, id: &str, name: &str) {
        _ = writeln!(self.names, "OpName {id} \"{name}\"");
    }

    /// The same value, out of reach of the rules.
    pub fn through_variable(&mut self, ty: Type, value: &str) -> String {
        let home = format!("%home{}", self.next_id);
        _ = writeln!(self.constants, "{home}_type = OpTypePointer Function {ty}");
        _ = writeln!(self.variables, "{home} = OpVariable {home}_type Function");
        _ = writeln!(self.code, "OpStore {home} {value}");
        self.compute(ty, "Load", &home)
    }

    /// A value that folding knows nothing about.
    pub fn read(&mut self, ty: Type, index: u64) -> String {
        if ty.parts > 0 {
            let parts: Vec<String> = (0..ty.parts).map(|part| self.read(ty.part(), index + part)).collect();
            let whole = self.compute(ty, "CompositeConstruct", &parts.join(" "));
            return self.through_variable(ty, &whole);
        }
        if ty.kind == Kind::Bool {
            // No rule sees through a choice between unrelated comparisons.
            let comparisons = [8, 10, 12].map(|offset| {
                let [a, b] = [0, 1].map(|side| self.read(Type::WORD.with_lanes(ty.lanes), offset + side + 6 * index));
                self.compute(ty, "ULessThan", &format!("{a} {b}"))
            });
            return self.compute(ty, "Select", &comparisons.join(" "));
        }
        let pointer = self.element(ty, "in", index);
        self.define(ty, false, "Load", &pointer)
    }

    /// Writes a value to a place of its own. A Boolean becomes 1 or 0.
    pub fn write(&mut self, ty: Type, value: &str) {
        if ty.parts > 0 {
            return (0..ty.parts).for_each(|index| {
                let part = self.compute(ty.part(), "CompositeExtract", &format!("{value} {index}"));
                self.write(ty.part(), &part);
            });
        }
        if ty.kind == Kind::Bool {
            let words = Type::WORD.with_lanes(ty.lanes);
            let [yes, no] = [1, 0].map(|bits| self.constant(words, &vec![bits; words.count()]));
            let number = self.compute(words, "Select", &format!("{value} {yes} {no}"));
            return self.write(words, &number);
        }
        let pointer = self.element(ty, "out", self.next_id);
        _ = writeln!(self.code, "OpStore {pointer} {value}");
    }

    fn element(&mut self, ty: Type, buffer: &str, index: u64) -> String {
        self.buffers.insert(ty);
        let [member, index] = [0, index].map(|index| self.define(Type::WORD, true, "Constant", &index.to_string()));
        let pointer = format!("%p{}", self.next_id);
        _ = writeln!(self.code, "{pointer} = OpAccessChain {ty}_pointer {ty}_{buffer} {member} {index}");
        pointer
    }
}
