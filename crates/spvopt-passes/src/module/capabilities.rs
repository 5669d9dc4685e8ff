//! Removing the capabilities and extensions that nothing in the module needs.
//!
//! The grammar gives each opcode and enumerant a list of capabilities, of which it needs any one. But many capabilities
//! also allow things that only prose describes.
//! So only those in [`TRIMMABLE`] are removed, and what they allow beyond the grammar is spelt out here.

use super::narrow_types::is_only_stored;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use spvopt_format::binary::{decode_string, string_length};
use spvopt_format::grammar::{Availability, Category, Signature, set_bits};
use spvopt_format::{Capability as C, Class, Dim, GroupOperation, ImageFormat, Op, OperandKind, StorageClass, Version};
use spvopt_ir::{Contents, Globals, Inst, Module, Notes, Query, Section, Type, Value};

#[rustfmt::skip]
const TRIMMABLE: &[C] = &[
    C::Geometry, C::Float16, C::Float64, C::Int8, C::Int16, C::Int64, C::Linkage, C::Groups, C::MinLod, C::ImageMSArray,
    C::ImageQuery, C::DerivativeControl, C::InterpolationFunction, C::DrawParameters, C::DemoteToHelperInvocation,
    C::StorageImageReadWithoutFormat, C::StorageImageWriteWithoutFormat, C::StorageInputOutput16,
    C::StoragePushConstant16, C::StorageBuffer16BitAccess, C::UniformAndStorageBuffer16BitAccess,
    C::GroupNonUniform, C::GroupNonUniformVote, C::GroupNonUniformArithmetic, C::GroupNonUniformBallot,
    C::GroupNonUniformShuffle, C::GroupNonUniformShuffleRelative, C::GroupNonUniformClustered, C::GroupNonUniformQuad,
    C::GroupNonUniformPartitionedEXT, C::QuadControlKHR, C::ShaderClockKHR, C::RayQueryKHR, C::RayTracingKHR,
    C::FragmentShaderSampleInterlockEXT, C::FragmentShaderPixelInterlockEXT, C::FragmentShaderShadingRateInterlockEXT,
    C::ComputeDerivativeGroupQuadsKHR, C::ComputeDerivativeGroupLinearKHR, C::PhysicalStorageBufferAddresses,
];

/// What the module's contents ask for.
struct Needs {
    version: Version,
    /// Lists of capabilities, any one of which will do.
    capabilities: FxHashSet<SmallVec<[C; 4]>>,
    extensions: FxHashSet<&'static str>,
    /// The narrow numbers that need no capability for arithmetic.
    only_stored: Contents,
}

pub fn trim_capabilities(module: &mut Module) {
    if !module.unknown().is_empty() {
        return;
    }
    let mut needs = Needs::of(module);
    let globals = &mut module.globals;
    let capability_of = |inst: Inst<'_>| (inst.value(), C(inst.literals().first().copied().unwrap_or(0)));
    let mut declared: Vec<(Value, C)> = globals.section(Section::Capabilities).map(capability_of).collect();
    let provided = |declared: &[(Value, C)]| -> FxHashSet<C> {
        declared.iter().flat_map(|&(_, capability)| with_implied(capability)).collect()
    };
    // Where one of several will do, the newest go first: fewer devices have them.
    declared.sort_by_key(|&(_, capability)| capability.0);
    let mut had = provided(&declared);
    for index in (0..declared.len()).rev() {
        let (value, capability) = declared.remove(index);
        let still = provided(&declared);
        let is_met = |any: &[C], by: &FxHashSet<C>| any.iter().any(|capability| by.contains(capability));
        if TRIMMABLE.contains(&capability)
            && had.difference(&still).all(|lost| TRIMMABLE.contains(lost))
            && needs.capabilities.iter().all(|any| is_met(any, &still) || !is_met(any, &had))
            // Some consumers do not look for what another capability implies.
            && !needs.capabilities.contains(&[capability][..])
        {
            globals.remove(value);
            had = still;
        } else {
            declared.insert(index, (value, capability));
        }
    }

    for &(_, capability) in &declared {
        needs.extensions.extend(availability(capability).into_iter().flat_map(Availability::extensions));
    }
    let is_spare = |name: &str| {
        let enables_trimmable = TRIMMABLE
            .iter()
            .filter_map(|&capability| availability(capability))
            .flat_map(Availability::extensions)
            .any(|other| other == name);
        // That extension also brings an extended set and a storage class.
        enables_trimmable && !needs.extensions.contains(name) && name != "SPV_AMD_shader_ballot"
    };
    for extension in globals.values_in(Section::Extensions) {
        if is_spare(&decode_string(globals.inst(extension).literals())) {
            globals.remove(extension);
        }
    }
}

fn availability(capability: C) -> Option<Availability> {
    OperandKind::Capability.enumerant(capability.0).map(|info| info.availability)
}

fn with_implied(capability: C) -> Vec<C> {
    let (mut all, mut next) = (vec![capability], 0);
    while let Some(&one) = all.get(next) {
        all.extend(availability(one).into_iter().flat_map(Availability::capabilities));
        next += 1;
    }
    all
}

impl Needs {
    fn of(module: &Module) -> Self {
        let globals = &module.globals;
        let narrow = [Contents::INT8, Contents::INT16, Contents::HALF];
        let only_stored = narrow.into_iter().filter(|&kind| is_only_stored(module, kind)).collect();
        let mut needs = Self {
            version: globals.version(),
            capabilities: FxHashSet::default(),
            extensions: FxHashSet::default(),
            only_stored,
        };
        for inst in Section::ALL.into_iter().skip(1).flat_map(|section| globals.section(section)) {
            needs.add_instruction(globals, inst);
            needs.add_type(globals, inst.value());
        }
        for body in module.bodies() {
            body.all_insts().chain([globals.inst(body.value())]).for_each(|inst| needs.add_instruction(&body, inst));
        }
        needs
    }

    fn require(&mut self, capability: C) {
        self.capabilities.insert(smallvec![capability]);
    }

    fn add(&mut self, availability: Availability) {
        self.capabilities.insert(availability.capabilities().into());
        if availability.first_version().is_none_or(|first| first > self.version) {
            self.extensions.extend(availability.extensions());
        }
    }

    fn add_instruction(&mut self, code: &impl Query, inst: Inst<'_>) {
        match code.extended(inst.value()) {
            Some((set, number, _)) => set.instruction(number).into_iter().for_each(|info| self.add(info.availability)),
            None => self.add_operands(inst.op(), inst.literals()),
        }
        self.add_notes(code.globals(), inst.notes());
        // The grammar would let the clustered and the ballot capabilities together stand in for this one.
        if let (Class::NonUniform, Some(info), &[operation, ..]) =
            (inst.op().class(), inst.op().info(), inst.literals())
            && info.availability.capabilities().contains(&C::GroupNonUniformArithmetic)
            && operation <= GroupOperation::ExclusiveScan.0
        {
            self.require(C::GroupNonUniformArithmetic);
        }
        if let (Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite, &[image, ..]) = (inst.op(), inst.args())
            && let Type::Image { format, dim, .. } = code.value_type(image)
            && ImageFormat(format) == ImageFormat::Unknown
            && Dim(dim) != Dim::SubpassData
        {
            self.require(if inst.op() == Op::ImageWrite {
                C::StorageImageWriteWithoutFormat
            } else {
                C::StorageImageReadWithoutFormat
            });
        }
    }

    fn add_notes(&mut self, globals: &Globals, notes: Notes) {
        globals.annotations(notes.decorations).for_each(|entry| self.add_operands(Op::Decorate, entry.literals));
    }

    /// Adds what an opcode and the enumerants among its literals need.
    fn add_operands(&mut self, op: Op, mut literals: &[u32]) {
        op.info().into_iter().for_each(|info| self.add(info.availability));
        let mut signature = Signature::of(op);
        while let (Some(&word), Some(kind)) = (literals.first(), signature.take()) {
            let values: Vec<u32> = match kind.category() {
                Category::Id => continue,
                Category::ValueEnum => vec![word],
                Category::BitEnum => set_bits(word).collect(),
                _ => Vec::new(),
            };
            values.into_iter().filter_map(|value| kind.enumerant(value)).for_each(|info| self.add(info.availability));
            signature.follow(kind, word);
            let length = if kind == OperandKind::LiteralString { string_length(literals) } else { Some(1) };
            literals = &literals[length.unwrap_or(literals.len())..];
        }
    }

    fn add_type(&mut self, globals: &Globals, ty: Value) {
        let has_16_bits = |pointee: Option<Value>| {
            pointee.is_none_or(|ty| globals.contents(ty).intersects(Contents::INT16 | Contents::HALF))
        };
        let has_arithmetic = |capability| globals.has_capability(capability);
        let needed: &[C] = match globals.ty(ty) {
            // The storage capability of each variable that holds one allows the type.
            Type::Int { .. } | Type::Float { .. } if globals.contents(ty).intersects(self.only_stored) => &[],
            Type::Int { width: 8, .. } => &[C::Int8],
            Type::Int { width: 16, .. } if has_arithmetic(C::Int16) => &[C::Int16],
            Type::Float { width: 16, .. } if has_arithmetic(C::Float16) => &[C::Float16],
            // Then one of these is what allows the type at all.
            Type::Int { width: 16, .. } | Type::Float { width: 16, .. } => &[
                C::StorageInputOutput16,
                C::StoragePushConstant16,
                C::StorageBuffer16BitAccess,
                C::UniformAndStorageBuffer16BitAccess,
            ],
            Type::Int { width: 64, .. } => &[C::Int64],
            Type::Float { width: 64, .. } => &[C::Float64],
            Type::Image { arrayed: 1, multisampled: 1, sampled: 2, .. } => &[C::ImageMSArray],
            Type::Pointer { storage, pointee } if has_16_bits(pointee) => match storage {
                StorageClass::Input | StorageClass::Output => &[C::StorageInputOutput16],
                StorageClass::PushConstant => &[C::StoragePushConstant16],
                StorageClass::Uniform => &[C::StorageBuffer16BitAccess, C::UniformAndStorageBuffer16BitAccess],
                StorageClass::Function | StorageClass::Private | StorageClass::Workgroup => &[],
                _ => &[C::StorageBuffer16BitAccess],
            },
            _ => &[],
        };
        needed.iter().for_each(|&capability| self.require(capability));
        if globals.entry_points().next().is_none() {
            self.require(C::Linkage);
        }
    }
}
