//! Replacing three AMD extensions with core and Khronos instructions.

use spvopt_format::{
    AmdGcnShader, AmdShaderBallot, AmdTrinaryMinMax, BuiltIn, Capability, Decoration, ExecutionModel, ExtSet,
};
use spvopt_format::{Glsl, GroupOperation, Op, Scope, StorageClass, Version};
use spvopt_ir::{Editor, Module, Notes, Query, Section, Value};

const SETS: [(ExtSet, &str); 3] = [
    (ExtSet::AmdTrinaryMinMax, "SPV_AMD_shader_trinary_minmax"),
    (ExtSet::AmdGcnShader, "SPV_AMD_gcn_shader"),
    (ExtSet::AmdShaderBallot, "SPV_AMD_shader_ballot"),
];

const GROUP_OPERATIONS: [(Op, Op); 8] = [
    (Op::GroupIAddNonUniformAMD, Op::GroupNonUniformIAdd),
    (Op::GroupFAddNonUniformAMD, Op::GroupNonUniformFAdd),
    (Op::GroupFMinNonUniformAMD, Op::GroupNonUniformFMin),
    (Op::GroupUMinNonUniformAMD, Op::GroupNonUniformUMin),
    (Op::GroupSMinNonUniformAMD, Op::GroupNonUniformSMin),
    (Op::GroupFMaxNonUniformAMD, Op::GroupNonUniformFMax),
    (Op::GroupUMaxNonUniformAMD, Op::GroupNonUniformUMax),
    (Op::GroupSMaxNonUniformAMD, Op::GroupNonUniformSMax),
];

pub fn replace_amd_extensions(module: &mut Module) {
    module.edit_each(|editor| {
        for value in editor.all_values() {
            if editor.is_present(value) {
                Builder { editor, at: value }.lower();
            }
        }
    });
    if module.functions().iter().any(|function| function.is_frozen()) {
        return;
    }
    // In Vulkan, only the ballot extension allows the `Groups` capability and its instructions.
    let needs_groups = module.bodies().any(|body| body.all_insts().any(|inst| needs_groups(inst.op())));
    let globals = &mut module.globals;
    for (set, extension) in SETS {
        while let Some(import) = globals.import_of(set) {
            globals.remove(import);
        }
        if set == ExtSet::AmdShaderBallot && globals.has_extension(extension) {
            if needs_groups {
                continue;
            }
            globals.remove_capability(Capability::Groups);
        }
        globals.remove_extension(extension);
    }
}

fn needs_groups(op: Op) -> bool {
    op.info().is_some_and(|info| info.availability.capabilities().contains(&Capability::Groups))
}

/// Adds instructions before the one that is being replaced.
struct Builder<'a, 'b> {
    editor: &'a mut Editor<'b>,
    at: Value,
}

impl Builder<'_, '_> {
    fn lower(&mut self) -> Option<()> {
        let inst = self.editor.inst(self.at);
        if let Some(&(_, op)) = GROUP_OPERATIONS.iter().find(|pair| pair.0 == inst.op()) {
            let (args, literals) = (inst.args().to_vec(), inst.literals().to_vec());
            self.require_subgroups(Capability::GroupNonUniformArithmetic);
            self.editor.rewrite(self.at, op, &args, &literals);
            return Some(());
        }
        let (ty, (set, number, operands)) = (inst.ty()?, self.editor.extended(self.at)?);
        let operands = operands.to_vec();
        let result = match set {
            ExtSet::AmdTrinaryMinMax => self.trinary(AmdTrinaryMinMax(number), ty, operands.try_into().ok()?),
            ExtSet::AmdGcnShader => self.gcn(AmdGcnShader(number), ty, &operands)?,
            ExtSet::AmdShaderBallot => self.ballot(AmdShaderBallot(number), ty, &operands)?,
            _ => return None,
        };
        self.editor.set_notes(result, self.editor.inst(self.at).notes());
        self.editor.replace(self.at, result);
        Some(())
    }

    fn op(&mut self, op: Op, ty: Value, args: &[Value]) -> Value {
        self.editor.insert(self.at, op, Some(ty), args, &[])
    }

    fn glsl(&mut self, function: Glsl, ty: Value, args: &[Value]) -> Value {
        self.editor.insert_glsl(self.at, function, ty, args)
    }

    fn test(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = self.editor.globals.bool_type();
        self.op(op, ty, args)
    }

    fn select(&mut self, ty: Value, mut condition: Value, if_true: Value, if_false: Value) -> Value {
        let lanes = self.editor.lanes(ty);
        if lanes > 1 {
            let bool_type = self.editor.globals.bool_type();
            let vector = self.editor.globals.vector_type(bool_type, lanes);
            condition = self.op(Op::CompositeConstruct, vector, &vec![condition; lanes as usize]);
        }
        self.op(Op::Select, ty, &[condition, if_true, if_false])
    }

    fn component(&mut self, ty: Value, vector: Value, index: u32) -> Value {
        self.editor.insert(self.at, Op::CompositeExtract, Some(ty), &[vector], &[index])
    }

    fn word(&mut self, op: Op, left: Value, right: u32) -> Value {
        let (ty, right) = (self.editor.globals.int_type(32, false), self.editor.globals.u32_constant(right));
        self.op(op, ty, &[left, right])
    }

    fn trinary(&mut self, op: AmdTrinaryMinMax, ty: Value, [x, y, z]: [Value; 3]) -> Value {
        use AmdTrinaryMinMax as T;
        let (min, max, clamp) = match op {
            T::FMin3AMD | T::FMax3AMD | T::FMid3AMD => (Glsl::FMin, Glsl::FMax, Glsl::FClamp),
            T::UMin3AMD | T::UMax3AMD | T::UMid3AMD => (Glsl::UMin, Glsl::UMax, Glsl::UClamp),
            _ => (Glsl::SMin, Glsl::SMax, Glsl::SClamp),
        };
        if matches!(op, T::FMid3AMD | T::UMid3AMD | T::SMid3AMD) {
            let (low, high) = (self.glsl(min, ty, &[y, z]), self.glsl(max, ty, &[y, z]));
            return self.glsl(clamp, ty, &[x, low, high]);
        }
        let extreme = if matches!(op, T::FMin3AMD | T::UMin3AMD | T::SMin3AMD) { min } else { max };
        let first = self.glsl(extreme, ty, &[x, y]);
        self.glsl(extreme, ty, &[first, z])
    }

    fn gcn(&mut self, op: AmdGcnShader, ty: Value, operands: &[Value]) -> Option<Value> {
        if op == AmdGcnShader::TimeAMD {
            self.editor.globals.require_capability(Capability::ShaderClockKHR);
            self.editor.globals.require_extension("SPV_KHR_shader_clock");
            let scope = self.editor.globals.u32_constant(Scope::Subgroup.0);
            return Some(self.op(Op::ReadClockKHR, ty, &[scope]));
        }
        let (&direction, float) = (operands.first()?, self.editor.scalar_type(ty));
        let number =
            |builder: &mut Self, value: f32| builder.editor.globals.scalar_constant(float, value.to_bits().into());
        let zero = number(self, 0.0);
        let [x, y, z] = [0, 1, 2].map(|axis| self.component(float, direction, axis));
        let [size_x, size_y, size_z] = [x, y, z].map(|axis| self.glsl(Glsl::FAbs, float, &[axis]));
        let [is_minus_x, is_minus_y, is_minus_z] = [x, y, z].map(|axis| self.test(Op::FOrdLessThan, &[axis, zero]));
        let size_xy = self.glsl(Glsl::FMax, float, &[size_x, size_y]);
        let (is_z, is_y) = (
            self.test(Op::FOrdGreaterThanEqual, &[size_z, size_xy]),
            self.test(Op::FOrdGreaterThanEqual, &[size_y, size_x]),
        );
        // Chooses among values for the faces +X, -X, +Y, -Y, +Z and -Z.
        let by_face = |builder: &mut Self, faces: [Value; 6]| {
            let [on_x, on_y, on_z] = [(is_minus_x, 0), (is_minus_y, 2), (is_minus_z, 4)]
                .map(|(is_minus, face)| builder.select(float, is_minus, faces[face + 1], faces[face]));
            let on_xy = builder.select(float, is_y, on_y, on_x);
            builder.select(float, is_z, on_z, on_xy)
        };
        if op == AmdGcnShader::CubeFaceIndexAMD {
            let indices = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0].map(|index| number(self, index));
            return Some(by_face(self, indices));
        }
        let [minus_x, minus_y, minus_z] = [x, y, z].map(|axis| self.op(Op::FNegate, float, &[axis]));
        let (major, half) = (self.glsl(Glsl::FMax, float, &[size_z, size_xy]), number(self, 0.5));
        let width = self.op(Op::FAdd, float, &[major, major]);
        let coordinates =
            [[minus_z, z, x, x, x, minus_x], [minus_y, minus_y, z, minus_z, minus_y, minus_y]].map(|faces| {
                let along = by_face(self, faces);
                let scaled = self.op(Op::FDiv, float, &[along, width]);
                self.op(Op::FAdd, float, &[scaled, half])
            });
        Some(self.op(Op::CompositeConstruct, ty, &coordinates))
    }

    fn ballot(&mut self, op: AmdShaderBallot, ty: Value, operands: &[Value]) -> Option<Value> {
        self.require_subgroups(Capability::GroupNonUniformBallot);
        let (uint, scope) =
            (self.editor.globals.int_type(32, false), self.editor.globals.u32_constant(Scope::Subgroup.0));
        let ballot_type = self.editor.globals.vector_type(uint, 4);
        if let (AmdShaderBallot::MbcntAMD, &[mask]) = (op, operands) {
            let (pair, zero) = (self.editor.globals.vector_type(uint, 2), self.editor.globals.u32_constant(0));
            let is_wide = self.editor.value_type(mask).width() == Some(64);
            let low = if is_wide {
                self.op(Op::Bitcast, pair, &[mask])
            } else {
                self.op(Op::CompositeConstruct, pair, &[mask, zero])
            };
            let ballot = self.op(Op::CompositeConstruct, ballot_type, &[low, zero, zero]);
            return Some(self.editor.insert(
                self.at,
                Op::GroupNonUniformBallotBitCount,
                Some(ty),
                &[scope, ballot],
                &[GroupOperation::ExclusiveScan.0],
            ));
        }

        let own = self.invocation_id(uint);
        let (data, source) = match (op, operands) {
            (AmdShaderBallot::WriteInvocationAMD, &[input, written, invocation]) => {
                let is_chosen = self.test(Op::IEqual, &[own, invocation]);
                return Some(self.select(ty, is_chosen, written, input));
            }
            (AmdShaderBallot::SwizzleInvocationsAMD, &[data, offsets]) => {
                let (lane, quad) = (self.word(Op::BitwiseAnd, own, 3), self.word(Op::BitwiseAnd, own, !3));
                let offset = self.op(Op::VectorExtractDynamic, uint, &[offsets, lane]);
                (data, self.op(Op::IAdd, uint, &[quad, offset]))
            }
            (AmdShaderBallot::SwizzleInvocationsMaskedAMD, &[data, masks]) => {
                // The masks work within each group of 32.
                let mut lane = own;
                for (op, index) in [Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor].into_iter().zip(0..) {
                    let mask = self.component(uint, masks, index);
                    lane = self.op(op, uint, &[lane, mask]);
                }
                let (lane, group) = (self.word(Op::BitwiseAnd, lane, 31), self.word(Op::BitwiseAnd, own, !31));
                (data, self.op(Op::BitwiseOr, uint, &[group, lane]))
            }
            _ => return None,
        };
        self.require_subgroups(Capability::GroupNonUniformShuffle);
        let (yes, zero) = (self.editor.globals.bool_constant(true), self.editor.globals.null_constant(ty));
        let active = self.op(Op::GroupNonUniformBallot, ballot_type, &[scope, yes]);
        let is_active = self.test(Op::GroupNonUniformBallotBitExtract, &[scope, active, source]);
        let shuffled = self.op(Op::GroupNonUniformShuffle, ty, &[scope, data, source]);
        Some(self.select(ty, is_active, shuffled, zero))
    }

    fn require_subgroups(&mut self, capability: Capability) {
        self.editor.globals.require_version(Version::v1(3));
        self.editor.globals.require_capability(capability);
    }

    /// Loads `SubgroupLocalInvocationId`, which is declared and listed in every entry point if need be.
    fn invocation_id(&mut self, uint: Value) -> Value {
        let globals = &mut *self.editor.globals;
        let built_in = BuiltIn::SubgroupLocalInvocationId;
        let existing = globals
            .variables()
            .find(|inst| globals.built_in(inst.notes().decorations) == Some(built_in))
            .map(|inst| inst.value());
        let variable = existing.unwrap_or_else(|| {
            let ty = globals.pointer_type(StorageClass::Input, uint);
            let variable = globals.append(Section::Declarations, Op::Variable, Some(ty), &[], &[StorageClass::Input.0]);
            let mut notes = globals.with_decoration(Notes::default(), Decoration::BuiltIn, &[built_in.0]);
            if globals.entry_points().any(|entry| entry.model == ExecutionModel::Fragment) {
                notes = globals.with_decoration(notes, Decoration::Flat, &[]);
            }
            globals.set_notes(variable, notes);
            variable
        });
        for entry in globals.values_in(Section::EntryPoints) {
            if !globals.inst(entry).args().contains(&variable) {
                globals.set_args(entry, &[globals.inst(entry).args(), &[variable]].concat());
            }
        }
        self.op(Op::Load, self.editor.pointee(variable).unwrap_or(uint), &[variable])
    }
}
