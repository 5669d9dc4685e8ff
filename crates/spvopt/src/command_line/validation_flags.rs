//! The flags that say which rules a module is held to. `spvopt val` and the optimizer both take them.

use super::failure::Result;
use super::table::{Flag, Given, Value};
use crate::{TargetEnv, ValidateOptions as Options};
use std::mem;

/// What these flags set.
#[derive(Default)]
pub struct Rules {
    pub env: TargetEnv,
    options: Options,
}

impl Rules {
    pub fn options(&self) -> Options {
        self.options.clone().target_env(self.env)
    }
}

pub fn target_env<S: AsMut<Rules>>() -> Flag<S> {
    let set = |this: &mut S, given: Given| given.choice().map(|env| this.as_mut().env = env);
    Flag::valued("target-env", Value::ENV, "The environment that the module is for", set).default("spv1.6")
}

#[rustfmt::skip]
pub fn all<S: AsMut<Rules>>() -> impl Iterator<Item = Flag<S>> {
    const LAYOUT: Value = Value::text("SIZE:ALIGN");
    let flags: [Flag<S>; 24] = [
        Flag::switch("relax-logical-pointer", "Lets logical pointers be kept in variables, chosen, passed and returned",
            |this| switch(this, Options::relax_logical_pointer)),
        Flag::switch("relax-struct-store", "Lets a struct be stored as another with the same members",
            |this| switch(this, Options::relax_struct_store)),
        Flag::switch("before-hlsl-legalization", "Allows what HLSL front ends leave for legalization to remove",
            |this| switch(this, Options::before_hlsl_legalization)),
        Flag::switch("relax-block-layout", "Holds buffers to the relaxed layout, as Vulkan does from 1.1 on",
            |this| switch(this, Options::relax_block_layout)),
        Flag::switch("uniform-buffer-standard-layout", "Holds uniform buffers to the layout of storage buffers",
            |this| switch(this, Options::uniform_buffer_standard_layout)),
        Flag::switch("scalar-block-layout", "Holds buffers to the scalar layout",
            |this| switch(this, Options::scalar_block_layout)),
        Flag::switch("workgroup-scalar-block-layout", "Holds blocks in Workgroup to the scalar layout",
            |this| switch(this, Options::workgroup_scalar_block_layout)),
        Flag::switch("skip-block-layout", "Leaves the alignment and overlap of buffers' members unchecked",
            |this| switch(this, Options::skip_block_layout)),
        Flag::switch("allow-localsizeid", "Allows LocalSizeId before Vulkan 1.3",
            |this| switch(this, Options::allow_local_size_id)),
        Flag::switch("allow-offset-texture-operand", "Allows the Offset image operand outside gathers in Vulkan",
            |this| switch(this, Options::allow_offset_texture_operand)),
        Flag::switch("allow-vulkan-32-bit-bitwise", "Allows bit fields and bit counts of any width in Vulkan",
            |this| switch(this, Options::allow_any_bitwise_width)),
        Flag::valued("max-id-bound", Value::NUMBER, "The largest id bound",
            |this, given| limit(this, &given, Options::max_id_bound)).default("4194303"),
        Flag::valued("max-struct-members", Value::NUMBER, "The most members of a struct",
            |this, given| limit(this, &given, Options::max_struct_members)).default("16383"),
        Flag::valued("max-struct-depth", Value::NUMBER, "The deepest nesting of structs",
            |this, given| limit(this, &given, Options::max_struct_depth)).default("255"),
        Flag::valued("max-local-variables", Value::NUMBER, "The most variables of a function",
            |this, given| limit(this, &given, Options::max_local_variables)).default("524287"),
        Flag::valued("max-global-variables", Value::NUMBER, "The most global variables",
            |this, given| limit(this, &given, Options::max_global_variables)).default("65535"),
        Flag::valued("max-switch-branches", Value::NUMBER, "The most cases of a switch",
            |this, given| limit(this, &given, Options::max_switch_branches)).default("16383"),
        Flag::valued("max-function-args", Value::NUMBER, "The most parameters of a function",
            |this, given| limit(this, &given, Options::max_function_arguments)).default("255"),
        Flag::valued("max-control-flow-nesting-depth", Value::NUMBER, "The deepest nesting of control flow",
            |this, given| limit(this, &given, Options::max_nesting_depth)).default("1023"),
        Flag::valued("max-access-chain-indexes", Value::NUMBER, "The most indices of an access chain",
            |this, given| limit(this, &given, Options::max_access_chain_indices)).default("255"),
        Flag::valued("buffer-descriptor-layout", LAYOUT, "The bytes of a buffer's or an acceleration structure's descriptor in a heap",
            |this, given| layout(this, &given, Options::buffer_descriptor_layout)),
        Flag::valued("image-descriptor-layout", LAYOUT, "The bytes of an image's descriptor in a heap",
            |this, given| layout(this, &given, Options::image_descriptor_layout)),
        Flag::valued("sampler-descriptor-layout", LAYOUT, "The bytes of a sampler's descriptor in a heap",
            |this, given| layout(this, &given, Options::sampler_descriptor_layout)),
        Flag::valued("tensor-descriptor-layout", LAYOUT, "The bytes of a tensor's descriptor in a heap",
            |this, given| layout(this, &given, Options::tensor_descriptor_layout)),
    ];
    flags.into_iter().map(|flag| flag.in_group("Validation"))
}

fn change(settings: &mut impl AsMut<Rules>, change: impl FnOnce(Options) -> Options) {
    let options = &mut settings.as_mut().options;
    *options = change(mem::take(options));
}

fn switch(settings: &mut impl AsMut<Rules>, set: fn(Options, bool) -> Options) {
    change(settings, |options| set(options, true));
}

fn limit(settings: &mut impl AsMut<Rules>, given: &Given, set: fn(Options, u32) -> Options) -> Result {
    given.parse().map(|limit| change(settings, |options| set(options, limit)))
}

fn layout(settings: &mut impl AsMut<Rules>, given: &Given, set: fn(Options, u32, u32) -> Options) -> Result {
    let numbers = given.text()?.split_once(':').map(|(size, alignment)| (size.parse(), alignment.parse::<u32>()));
    match numbers {
        Some((Ok(size), Ok(alignment))) if alignment.is_power_of_two() => {
            change(settings, |options| set(options, size, alignment));
            Ok(())
        }
        _ => Err(given.refuse("it takes SIZE:ALIGN, such as 32:16")),
    }
}
