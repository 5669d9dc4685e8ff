//! Specializes a shader for each pipeline that is created, so that the driver gets it unrolled and pruned.

use spvopt::{Error, Optimizer, Prepared};
use std::thread;

const SHADER: &[u8] = include_bytes!("../../../crates/spvopt/examples/sum.spvasm");

/// Done once, when the shader is loaded.
fn load() -> Result<Prepared, Error> {
    Optimizer::performance().prepare(&spvopt::read_module(SHADER, Default::default())?)
}

/// The words to hand to `vkCreateShaderModule`.
fn code_for_pipeline(shader: &Prepared, terms: u32, averages: bool) -> Result<Vec<u32>, Error> {
    shader.specialize([("TERMS", terms.to_string()), ("AVERAGE", averages.to_string())])
}

fn main() -> Result<(), Error> {
    let shader = &load()?;
    thread::scope(|scope| {
        let pipelines = [2, 4, 8].map(|terms| (terms, scope.spawn(move || code_for_pipeline(shader, terms, true))));
        for (terms, pipeline) in pipelines {
            println!("{terms} terms: {} words", pipeline.join().expect("spvopt does not panic")?.len());
        }
        Ok(())
    })
}

#[test]
fn a_variant_has_no_branches_and_computes_the_same() -> Result<(), Error> {
    let variant = code_for_pipeline(&load()?, 3, true)?;
    assert!(!spvopt::disassemble(&variant, &Default::default())?.contains("OpBranch"));
    let options = spvopt::VerifyOptions::new().spec_constant(0, 3).spec_constant(1, true);
    let verdict = spvopt::verify(&spvopt::read_module(SHADER, Default::default())?, &variant, &options);
    assert!(matches!(verdict, spvopt::Verdict::Same(_)), "{verdict}");
    main()
}
