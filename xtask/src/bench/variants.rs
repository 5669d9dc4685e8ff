//! Specialization at run time: a variant of a prepared module, beside a whole run of `spirv-opt`.

use super::{PEER, geometric_mean, measure};
use anyhow::{Context, Result};
use spvopt_format::binary::{self, NumberType};
use spvopt_format::{Decoration, Op};
use std::collections::BTreeMap;
use std::{fs, path::PathBuf, time::Instant};

const REPEATS: u32 = 5;

pub fn compare<'a>(modules: impl Iterator<Item = &'a PathBuf>, given: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    println!("{:44}{:>11}{:>11}{:>10}{:>8}", "module", "prepare ms", "variant ms", "peer ms", "speed");
    let mut ratios = Vec::new();
    for path in modules {
        let name = path.file_stem().unwrap_or_default().display();
        let words = binary::words_from_bytes(&fs::read(path)?)?;
        let mut values = defaults(&words)?;
        for pair in given.split(',').filter(|pair| !pair.is_empty()) {
            let (id, value) = pair.split_once('=').context("--variants takes ID=VALUE pairs")?;
            values.entry(id.parse()?).and_modify(|default| *default = value.into());
        }

        let started = Instant::now();
        let prepared = spvopt::Optimizer::performance().prepare(&words)?;
        let (preparing, started) = (started.elapsed().as_secs_f64(), Instant::now());
        if let Err(error) = (0..REPEATS).try_for_each(|_| prepared.specialize(&values).map(drop)) {
            println!("{name:44}{error}");
            continue;
        }
        let ours = started.elapsed().as_secs_f64() / f64::from(REPEATS);

        let pairs: Vec<String> = values.iter().map(|(id, value)| format!("{id}:{value}")).collect();
        let flags = [
            "--set-spec-const-default-value",
            &pairs.join(" "),
            "--freeze-spec-const",
            "--fold-spec-const-op-composite",
            "-O",
        ];
        let Some(peer) = measure(PEER.as_ref(), &flags, path, &scratch.path().join("output.spv"))? else { continue };
        println!(
            "{name:44}{:11.2}{:11.2}{:10.1}{:8.1}",
            1e3 * preparing,
            1e3 * ours,
            1e3 * peer.seconds,
            peer.seconds / ours
        );
        ratios.push(peer.seconds / ours);
    }
    println!("{:76}{:8.1}", "geometric mean", geometric_mean(ratios.into_iter()));
    Ok(())
}

/// The default of each Boolean and 32-bit specialization constant, by its id.
fn defaults(words: &[u32]) -> Result<BTreeMap<u32, String>> {
    let (mut definitions, mut spec_ids, mut values) =
        (binary::Definitions::default(), BTreeMap::new(), BTreeMap::new());
    for instruction in binary::decode(words)?.1 {
        let instruction = instruction?;
        definitions.record(&instruction);
        let number = instruction.result.and_then(|id| definitions.number_type(id));
        let value = match (instruction.op, instruction.operands, number) {
            (Op::Decorate, &[target, decoration, id], _) if Decoration(decoration) == Decoration::SpecId => {
                spec_ids.insert(target, id);
                continue;
            }
            (Op::SpecConstantTrue, ..) => "true".into(),
            (Op::SpecConstantFalse, ..) => "false".into(),
            (Op::SpecConstant, &[bits], Some(NumberType::Float { width: 32, .. })) => f32::from_bits(bits).to_string(),
            (Op::SpecConstant, &[bits], Some(NumberType::Integer { signed: true, .. })) => {
                bits.cast_signed().to_string()
            }
            (Op::SpecConstant, &[bits], Some(NumberType::Integer { .. })) => bits.to_string(),
            _ => continue,
        };
        values.extend(instruction.result.and_then(|result| spec_ids.get(&result)).map(|&id| (id, value)));
    }
    Ok(values)
}
