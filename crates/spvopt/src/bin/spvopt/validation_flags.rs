//! The flags that say which rules a module is held to. `spvopt val` and the optimizer both take them.

use crate::console::{Failure, Result};
use lexopt::prelude::*;
use spvopt::ValidateOptions as Options;

#[derive(Clone, Copy)]
enum Setter {
    Switch(fn(Options, bool) -> Options),
    Limit(fn(Options, u32) -> Options),
    Layout(fn(Options, u32, u32) -> Options),
}
use Setter::{Layout, Limit, Switch};

/// A flag's name, what it sets and its help.
pub struct Flag(&'static str, Setter, &'static str);

#[rustfmt::skip]
const FLAGS: &[Flag] = &[
    Flag("relax-logical-pointer", Switch(Options::relax_logical_pointer),
        "Lets logical pointers be kept in variables, chosen, passed and returned"),
    Flag("relax-struct-store", Switch(Options::relax_struct_store),
        "Lets a struct be stored as another with the same members"),
    Flag("before-hlsl-legalization", Switch(Options::before_hlsl_legalization),
        "Allows what HLSL front ends leave for legalization to remove"),
    Flag("relax-block-layout", Switch(Options::relax_block_layout),
        "Holds buffers to the relaxed layout, as Vulkan does from 1.1 on"),
    Flag("uniform-buffer-standard-layout", Switch(Options::uniform_buffer_standard_layout),
        "Holds uniform buffers to the layout of storage buffers"),
    Flag("scalar-block-layout", Switch(Options::scalar_block_layout),
        "Holds buffers to the scalar layout"),
    Flag("workgroup-scalar-block-layout", Switch(Options::workgroup_scalar_block_layout),
        "Holds blocks in Workgroup to the scalar layout"),
    Flag("skip-block-layout", Switch(Options::skip_block_layout),
        "Leaves the alignment and overlap of buffers' members unchecked"),
    Flag("allow-localsizeid", Switch(Options::allow_local_size_id),
        "Allows LocalSizeId before Vulkan 1.3"),
    Flag("allow-offset-texture-operand", Switch(Options::allow_offset_texture_operand),
        "Allows the Offset image operand outside gathers in Vulkan"),
    Flag("allow-vulkan-32-bit-bitwise", Switch(Options::allow_any_bitwise_width),
        "Allows bit fields and bit counts of any width in Vulkan"),
    Flag("max-id-bound", Limit(Options::max_id_bound),
        "The largest id bound [default: 4194303]"),
    Flag("max-struct-members", Limit(Options::max_struct_members),
        "The most members of a struct [default: 16383]"),
    Flag("max-struct-depth", Limit(Options::max_struct_depth),
        "The deepest nesting of structs [default: 255]"),
    Flag("max-local-variables", Limit(Options::max_local_variables),
        "The most variables of a function [default: 524287]"),
    Flag("max-global-variables", Limit(Options::max_global_variables),
        "The most global variables [default: 65535]"),
    Flag("max-switch-branches", Limit(Options::max_switch_branches),
        "The most cases of a switch [default: 16383]"),
    Flag("max-function-args", Limit(Options::max_function_arguments),
        "The most parameters of a function [default: 255]"),
    Flag("max-control-flow-nesting-depth", Limit(Options::max_nesting_depth),
        "The deepest nesting of control flow [default: 1023]"),
    Flag("max-access-chain-indexes", Limit(Options::max_access_chain_indices),
        "The most indices of an access chain [default: 255]"),
    Flag("buffer-descriptor-layout", Layout(Options::buffer_descriptor_layout),
        "The bytes of a buffer's or an acceleration structure's descriptor in a heap"),
    Flag("image-descriptor-layout", Layout(Options::image_descriptor_layout),
        "The bytes of an image's descriptor in a heap"),
    Flag("sampler-descriptor-layout", Layout(Options::sampler_descriptor_layout),
        "The bytes of a sampler's descriptor in a heap"),
    Flag("tensor-descriptor-layout", Layout(Options::tensor_descriptor_layout),
        "The bytes of a tensor's descriptor in a heap"),
];

pub fn find(name: &str) -> Option<&'static Flag> {
    FLAGS.iter().find(|flag| flag.0 == name)
}

impl Flag {
    /// Sets the option, taking its value from the command line if it has one.
    pub fn apply(&self, options: Options, arguments: &mut lexopt::Parser) -> Result<Options> {
        match self.1 {
            Switch(set) => Ok(set(options, true)),
            Limit(set) => Ok(set(options, arguments.value()?.parse()?)),
            Layout(set) => {
                let value = arguments.value()?.string()?;
                match value.split_once(':').map(|(size, alignment)| (size.parse(), alignment.parse::<u32>())) {
                    Some((Ok(size), Ok(alignment))) if alignment.is_power_of_two() => Ok(set(options, size, alignment)),
                    _ => Err(Failure::new(format!("--{} takes SIZE:ALIGN, such as 32:16, not '{value}'", self.0))),
                }
            }
        }
    }
}

pub fn help() -> String {
    let mut text = String::from("\nValidation:\n");
    for &Flag(name, setter, help) in FLAGS {
        let value = match setter {
            Switch(_) => "",
            Limit(_) => "=N",
            Layout(_) => "=SIZE:ALIGN",
        };
        text += &format!("  {:40} {help}\n", format!("--{name}{value}"));
    }
    text
}
