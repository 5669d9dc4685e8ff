//! Builds the assembly of a compute shader that reads from and writes to a buffer for each type.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Type {
    pub lanes: u64,
    pub kind: Kind,
    pub width: u64,
}

impl Type {
    pub const WORD: Self = Self { lanes: 1, kind: Kind::Unsigned, width: 32 };

    /// Such as `u32x1` or `b1x4`.
    pub fn name(self) -> String {
        format!("{}{}x{}", ["b", "u", "i", "f"][self.kind as usize], self.width, self.lanes)
    }

    pub fn with_lanes(self, lanes: u64) -> Self {
        Self { lanes, ..self }
    }

    pub fn with_kind(self, kind: Kind) -> Self {
        let width = match kind {
            Kind::Bool => 1,
            Kind::Float => self.width.max(16),
            _ => self.width,
        };
        Self { kind, width, ..self }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.name())
    }
}

#[derive(Default)]
pub struct Shader {
    types: BTreeSet<Type>,
    buffers: BTreeSet<Type>,
    names: String,
    constants: String,
    variables: String,
    code: String,
    next_id: u64,
}

impl Shader {
    pub fn text(&self) -> String {
        let capabilities = "Shader Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess StorageBuffer16BitAccess";
        let mut text: String = capabilities.split(' ').map(|name| format!("OpCapability {name}\n")).collect();
        let interface: String = self.buffers.iter().map(|ty| format!(" {ty}_in {ty}_out")).collect();
        text += "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n";
        _ = writeln!(text, "OpEntryPoint GLCompute %main \"main\"{interface}\nOpExecutionMode %main LocalSize 1 1 1");
        text += &self.names;
        let mut types = "%void = OpTypeVoid\n%action = OpTypeFunction %void\n".to_owned();
        for ty in &self.types {
            _ = writeln!(text, "OpName {ty} \"{}\"", ty.name());
            _ = match (ty.lanes, ty.kind) {
                (1, Kind::Bool) => writeln!(types, "{ty} = OpTypeBool"),
                (1, Kind::Float) => writeln!(types, "{ty} = OpTypeFloat {}", ty.width),
                (1, kind) => writeln!(types, "{ty} = OpTypeInt {} {}", ty.width, u8::from(kind == Kind::Signed)),
                (lanes, _) => writeln!(types, "{ty} = OpTypeVector {} {lanes}", ty.with_lanes(1)),
            };
        }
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
        self.types.extend([ty, ty.with_lanes(1)]);
        self.next_id += 1;
        let (id, section) =
            (format!("%v{}", self.next_id), if is_global { &mut self.constants } else { &mut self.code });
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

    /// A constant of these components, which are repeated as often as needed.
    pub fn constant(&mut self, ty: Type, literals: &[&str]) -> String {
        let scalar = |&literal: &&str| match literal {
            "true" => self.define(ty.with_lanes(1), true, "ConstantTrue", ""),
            "false" => self.define(ty.with_lanes(1), true, "ConstantFalse", ""),
            _ => self.define(ty.with_lanes(1), true, "Constant", literal),
        };
        let parts = literals.iter().cycle().take(ty.lanes as usize).map(scalar).collect::<Vec<_>>().join(" ");
        if ty.lanes == 1 { parts } else { self.define(ty, true, "ConstantComposite", &parts) }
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
        if ty.kind == Kind::Bool {
            let [a, b] = [8, 9].map(|offset| self.read(Type::WORD.with_lanes(ty.lanes), offset + 2 * index));
            let value = self.compute(ty, "ULessThan", &format!("{a} {b}"));
            return self.through_variable(ty, &value);
        }
        let pointer = self.element(ty, "in", index);
        self.define(ty, false, "Load", &pointer)
    }

    /// Writes a value to a place of its own. A Boolean becomes 1 or 0.
    pub fn write(&mut self, ty: Type, value: &str) {
        if ty.kind == Kind::Bool {
            let words = Type::WORD.with_lanes(ty.lanes);
            let [yes, no] = ["1", "0"].map(|literal| self.constant(words, &[literal]));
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
