//! Turns the text of a case into a module and options.

use crate::sketch;
use spvopt_format::{TargetEnv, Version, text};
use spvopt_validate::{DescriptorLayout, Options};

pub const BASE: &str = include_str!("base.spvasm");

/// Edits are joined by ` && `. Each is `old -> new`, or `@place text` to insert at a marked place, or an option,
/// or `version N` to say in the header that the module is SPIR-V 1.N.
pub fn from_edits(case: &str) -> (Vec<u32>, Options) {
    let (edits, options) = split_options(case.split(" && "));
    let mut source = BASE.replace("\r\n", "\n");
    let mut version = options.env.version;
    for edit in edits {
        if let Some(minor) = edit.strip_prefix("version ") {
            version = Version::v1(minor.parse().unwrap());
            continue;
        }
        let insertion = edit.split_once(' ').filter(|_| edit.starts_with('@'));
        let (old, new) = match insertion {
            Some((place, text)) => (format!("; {place}\n"), format!("{text}\n; {place}\n")),
            None => edit.split_once(" ->").map(|(old, new)| (old.into(), new.trim().into())).expect(edit),
        };
        assert!(source.contains(&old), "the base has no '{old}'");
        source = source.replacen(&old, &new, 1);
    }
    (assemble(&source, TargetEnv { version, ..options.env }), options)
}

pub fn from_sketch(case: &str) -> (Vec<u32>, Options) {
    let (items, options) = split_options(case.split("; "));
    (assemble(&sketch::expand(&items, options.env.version), options.env), options)
}

pub fn assemble(source: &str, env: TargetEnv) -> Vec<u32> {
    let options = text::AssembleOptions { target_env: Some(env), preserve_numeric_ids: true };
    text::assemble(source, &options).unwrap_or_else(|error| panic!("{source}\n{error:?}"))
}

pub fn split_options<'a>(items: impl Iterator<Item = &'a str>) -> (Vec<&'a str>, Options) {
    let mut options = Options { env: TargetEnv::VULKAN_1_2, ..Options::default() };
    let rest = items.filter(|item| item.strip_prefix("--").map(|option| set(&mut options, option)).is_none());
    (rest.collect(), options)
}

fn set(options: &mut Options, option: &str) {
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    let number = || value.parse().expect(option);
    match name {
        "allow-unknown" => options.allows_unknown = true,
        "before-hlsl-legalization" => options.before_hlsl_legalization = true,
        "relax-logical-pointer" => options.relax_logical_pointer = true,
        "relax-struct-store" => options.relax_struct_store = true,
        "relax-block-layout" => options.relax_block_layout = true,
        "scalar-block-layout" => options.scalar_block_layout = true,
        "workgroup-scalar-block-layout" => options.workgroup_scalar_block_layout = true,
        "skip-block-layout" => options.skip_block_layout = true,
        "uniform-buffer-standard-layout" => options.uniform_buffer_standard_layout = true,
        "allow-localsizeid" => options.allow_local_size_id = true,
        "allow-offset-texture-operand" => options.allow_offset_texture_operand = true,
        "allow-vulkan-32-bit-bitwise" => options.allow_any_bitwise_width = true,
        "max-struct-members" => options.limits.struct_members = number(),
        "max-struct-depth" => options.limits.struct_depth = number(),
        "max-local-variables" => options.limits.local_variables = number(),
        "max-global-variables" => options.limits.global_variables = number(),
        "max-switch-branches" => options.limits.switch_branches = number(),
        "max-function-args" => options.limits.function_arguments = number(),
        "max-control-flow-nesting-depth" => options.limits.nesting_depth = number(),
        "max-access-chain-indexes" => options.limits.access_chain_indices = number(),
        "max-id-bound" => options.limits.id_bound = number(),
        "sampler-descriptor-layout" => {
            let (size, alignment) = value.split_once(':').expect(option);
            let (size, alignment) = (size.parse().unwrap(), alignment.parse().unwrap());
            options.sampler_descriptor = Some(DescriptorLayout { size, alignment });
        }
        _ => options.env = TargetEnv::named(name).expect(name),
    }
}
