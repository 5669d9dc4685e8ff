//! Runs passes on one program, and looks for anything wrong with what they make.

use crate::lower::lower;
use crate::tree::{Dialect, Program, TWIN_SET};
use crate::{Fault, Flag, Tally};
use spvopt_format::binary::{HEADER_WORDS, first_word};
use spvopt_format::text::{Names, excerpt};
use spvopt_format::{Decoration, Op, TargetEnv};
use spvopt_interpreter::{self as interpreter, Verdict};
use spvopt_ir::{Module, Query, Section};
use spvopt_passes::{Halt, Observer, Options, Pass};
use std::ops::ControlFlow;

/// How many sets of inputs each output is run on.
pub const SEEDS: u32 = 4;
const FUEL: u64 = 100_000;

#[derive(Clone, Debug)]
pub struct Finding {
    pub fault: Fault,
    /// The pass to blame, where that is known.
    pub pass: &'static str,
    pub message: String,
}

/// A valid program, and the outputs that are known to be right.
pub struct Subject {
    pub words: Vec<u32>,
    module: Module,
    dialect: Dialect,
    validation: spvopt_validate::Options,
    valid: Vec<Vec<u32>>,
    equivalent: Vec<Vec<u32>>,
}

pub fn environment(dialect: Dialect) -> &'static str {
    match dialect.version {
        version if dialect.is_kernel() => TargetEnv::ALL[usize::from(version)].name,
        0 => "vulkan1.0",
        1..=3 => "vulkan1.1",
        4 => "vulkan1.1spv1.4",
        5 => "vulkan1.2",
        _ => "vulkan1.3",
    }
}

impl Subject {
    pub fn new(program: &Program) -> Result<Self, Finding> {
        let (words, dialect) = (lower(program), program.dialect);
        let env = TargetEnv::named(environment(dialect)).unwrap_or_default();
        let validation = spvopt_validate::Options { env, ..Default::default() };
        let module = validate(&words, &validation).map_err(|message| Finding {
            fault: Fault::InvalidInput,
            pass: "",
            message,
        })?;
        Ok(Self { words, module, dialect, validation, valid: Vec::new(), equivalent: Vec::new() })
    }

    /// Runs the flags, validates after every pass, and compares what the result computes. Returns the output.
    pub fn check(&mut self, flags: &[&Flag], is_repeated: bool, tally: &mut Tally) -> Result<Vec<u32>, Finding> {
        if !self.has_spec_constants() && flags.iter().any(|flag| flag.fixed_constants().next().is_some()) {
            return Ok(self.words.clone());
        }
        let (mut module, mut words) = (self.module.clone(), self.words.clone());
        let mut before = self.words.clone();
        for flag in flags {
            for pass in &flag.passes {
                let Some(output) = self.run(pass, &mut module, false)? else { return Ok(before) };
                if output != words && !self.valid.contains(&output) {
                    let blame = |message| Finding { fault: Fault::InvalidOutput, pass: pass.name, message };
                    validate(&output, &self.validation).map_err(blame)?;
                    self.valid.push(output.clone());
                }
                words = output;
            }
            let uses = tally.flags.entry(flag.name).or_default();
            uses.runs += 1;
            uses.changes += u64::from(words != before);
            before.clone_from(&words);
        }
        if is_repeated {
            self.check_repeatable(flags, &words)?;
        }
        if words != self.words && !self.equivalent.contains(&words) {
            self.compare(&words, flags, tally)?;
            self.equivalent.push(words.clone());
        }
        Ok(words)
    }

    fn has_spec_constants(&self) -> bool {
        let globals = &self.module.globals;
        globals
            .section(Section::Declarations)
            .any(|inst| globals.decoration(inst.value(), Decoration::SpecId).is_some())
    }

    /// The words after a pass, unless it refuses the module.
    fn run(&self, pass: &Pass, module: &mut Module, checks_steps: bool) -> Result<Option<Vec<u32>>, Finding> {
        let options = Options { strict_floats: self.dialect.has_strict_floats, ..Options::default() };
        let mut checker = StepChecker { rules: checks_steps.then_some(&self.validation), finding: None };
        match spvopt_passes::run(pass, module, &options, &mut checker) {
            Ok(()) if module.is_changed() => Ok(Some(module.write(u32::MAX).expect("ids suffice"))),
            Ok(()) => Ok(Some(self.words.clone())),
            Err(Halt::Panicked(pass, message)) => Err(Finding { fault: Fault::Panic, pass, message }),
            Err(Halt::Failed(..) | Halt::Stopped) => checker.finding.map_or(Ok(None), Err),
        }
    }

    /// Runs the flags again, this time validating after every step of a pipeline.
    fn check_repeatable(&self, flags: &[&Flag], words: &[u32]) -> Result<(), Finding> {
        let (mut module, mut again) = (self.module.clone(), None);
        for pass in flags.iter().flat_map(|flag| &flag.passes) {
            again = self.run(pass, &mut module, true)?;
        }
        if again.is_some_and(|again| again != words) {
            return Err(Finding {
                fault: Fault::Nondeterminism,
                pass: "",
                message: "a second run gives other words".into(),
            });
        }
        Ok(())
    }

    fn compare(&self, output: &[u32], flags: &[&Flag], tally: &mut Tally) -> Result<(), Finding> {
        let options = interpreter::Options {
            fuel: FUEL,
            strict_floats: self.dialect.has_strict_floats,
            spec_constants: flags.iter().flat_map(|flag| flag.fixed_constants()).collect(),
            has_one_workgroup: true,
            ..interpreter::Options::quick(SEEDS)
        };
        match interpreter::verify(&as_bound(&self.words), &as_bound(output), &options) {
            Verdict::Same { coverage } => {
                tally.conclusive += 1;
                tally.blocks += coverage.blocks as u64;
                tally.reached_blocks += coverage.reached_blocks as u64;
            }
            Verdict::NoVerdict { reason, .. } => *tally.inconclusive.entry(without_numbers(&reason)).or_default() += 1,
            Verdict::Different(difference) => {
                return Err(Finding { fault: Fault::Difference, pass: "", message: difference.to_string() });
            }
        }
        Ok(())
    }
}

/// Validates the module after every step, if it has rules.
struct StepChecker<'a> {
    rules: Option<&'a spvopt_validate::Options>,
    finding: Option<Finding>,
}

impl Observer for StepChecker<'_> {
    fn before(&mut self, _: &'static str, _: &Module) -> usize {
        0
    }

    fn after(&mut self, pass: &'static str, module: &Module) -> ControlFlow<()> {
        let Some(rules) = self.rules else { return ControlFlow::Continue(()) };
        let mut module = module.clone();
        spvopt_passes::clear_up(&mut module);
        let message = validate(&module.write(u32::MAX).expect("ids suffice"), rules).err();
        self.finding = message.map(|message| Finding { fault: Fault::InvalidOutput, pass, message });
        if self.finding.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// The module as if it said that the twin set has the buffers of set 0, which the interpreter could not know.
fn as_bound(words: &[u32]) -> Vec<u32> {
    let (mut words, mut at) = (words.to_vec(), HEADER_WORDS);
    while let Some(&first) = words.get(at) {
        if first == first_word(Op::Decorate, 4) && words[at + 2..at + 4] == [Decoration::DescriptorSet.0, TWIN_SET] {
            words[at + 3] = 0;
        }
        at += (first >> 16) as usize;
    }
    words
}

/// A message with `#` for each id and position, by which like ones are grouped.
pub fn without_numbers(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    let mut letters: Vec<char> =
        line.chars().map(|letter| if letter.is_ascii_digit() { '#' } else { letter }).collect();
    letters.dedup_by(|next, last| (*last, *next) == ('#', '#'));
    letters.into_iter().collect()
}

fn validate(words: &[u32], options: &spvopt_validate::Options) -> Result<Module, String> {
    let explain = |message: String, position: Option<usize>| {
        let excerpt = position.and_then(|position| excerpt(words, position, &Names::new(words)));
        format!("{message}\n{}", excerpt.unwrap_or_default())
    };
    let module = Module::load(words).map_err(|error| explain(error.message, error.position))?;
    spvopt_validate::validate(&module, options).map_err(|error| explain(error.message, error.position))?;
    Ok(module)
}
