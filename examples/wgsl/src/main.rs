//! Compiles WGSL to SPIR-V with naga, and then optimizes it.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::error::Error;

const SHADER: &str = include_str!("tonemap.wgsl");

fn compile(source: &str) -> Result<Vec<u32>, Box<dyn Error>> {
    let module = naga::front::wgsl::parse_str(source)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module)?;
    Ok(naga::back::spv::write_vec(&module, &info, &Default::default(), None)?)
}

fn optimize(words: &[u32]) -> Result<Vec<u32>, spvopt::Error> {
    // Pipeline layouts come from the WGSL, so its bindings must stay even if they turn out to be unused.
    spvopt::Optimizer::performance().target_env("vulkan1.0".parse()?).preserve_bindings(true).run(words)
}

fn main() -> Result<(), Box<dyn Error>> {
    let words = compile(SHADER)?;
    println!("{} words from naga, {} after spvopt", words.len(), optimize(&words)?.len());
    Ok(())
}

#[test]
fn the_shader_is_smaller_and_computes_the_same() -> Result<(), Box<dyn Error>> {
    let words = compile(SHADER)?;
    let optimized = optimize(&words)?;
    assert!(optimized.len() < words.len());
    let verdict = spvopt::verify(&words, &optimized, &Default::default());
    assert!(matches!(verdict, spvopt::Verdict::Same(_)), "{verdict}");
    Ok(())
}
