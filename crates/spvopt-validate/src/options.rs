//! Which rules apply.

use spvopt_format::TargetEnv;

/// The public `ValidateOptions` documents each of these.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub env: TargetEnv,
    pub limits: Limits,
    /// Whether opcodes and enumerants that the grammar lacks are let through.
    pub allows_unknown: bool,
    /// Whether every instruction goes to the rules, for tests to compare the shortcuts with.
    pub skips_shortcuts: bool,
    pub before_hlsl_legalization: bool,
    pub relax_logical_pointer: bool,
    pub relax_struct_store: bool,
    pub relax_block_layout: bool,
    pub uniform_buffer_standard_layout: bool,
    pub scalar_block_layout: bool,
    pub workgroup_scalar_block_layout: bool,
    pub skip_block_layout: bool,
    pub allow_local_size_id: bool,
    pub allow_offset_texture_operand: bool,
    pub allow_any_bitwise_width: bool,
    pub buffer_descriptor: Option<DescriptorLayout>,
    pub image_descriptor: Option<DescriptorLayout>,
    pub sampler_descriptor: Option<DescriptorLayout>,
    pub tensor_descriptor: Option<DescriptorLayout>,
}

/// The bytes that one kind of descriptor takes in a descriptor heap.
#[derive(Clone, Copy, Debug)]
pub struct DescriptorLayout {
    pub size: u32,
    pub alignment: u32,
}

/// The universal limits of section 2.17 of the specification.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub id_bound: u32,
    pub struct_members: u32,
    pub struct_depth: u32,
    pub local_variables: u32,
    pub global_variables: u32,
    pub switch_branches: u32,
    pub function_arguments: u32,
    pub nesting_depth: u32,
    pub access_chain_indices: u32,
}

impl Limits {
    pub(crate) const NONE: Self = Self {
        id_bound: u32::MAX,
        struct_members: u32::MAX,
        struct_depth: u32::MAX,
        local_variables: u32::MAX,
        global_variables: u32::MAX,
        switch_branches: u32::MAX,
        function_arguments: u32::MAX,
        nesting_depth: u32::MAX,
        access_chain_indices: u32::MAX,
    };
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            id_bound: 0x3F_FFFF,
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_arguments: 255,
            nesting_depth: spvopt_ir::MAX_NESTING,
            access_chain_indices: 255,
        }
    }
}
