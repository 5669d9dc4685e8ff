//! The optimizer.

use crate::boundary::{self, required, shield};
use crate::diagnostic::{Consumer, ConsumerWithData, Failure, Level, PlainConsumer, Status};
use crate::environment::Environment;
use crate::optimizer_options::OptimizerOptions;
use crate::owned::{Binary, Out};
use crate::progress::{Progress, TextCallback, Writer};
use crate::validate::describe;
use spvopt_format::binary::decode;
use std::ffi::{c_char, c_void};

/// `spv_optimizer_t`.
pub struct Optimizer {
    env: Environment,
    passes: spvopt::Optimizer,
    progress: Progress,
}

type AddPass = fn(spvopt::Optimizer, &str) -> Result<spvopt::Optimizer, spvopt::Error>;

impl Optimizer {
    /// Does some work, and tells the consumer if it fails.
    fn attempt<T>(&self, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Status> {
        shield(work).map_err(|failure| {
            self.progress.consumer.send(Level::Error, c"", failure.position, &failure.message);
            failure.status
        })
    }

    /// Changes the passes, or on a failure leaves them as they were.
    pub fn change(&mut self, change: impl FnOnce(spvopt::Optimizer) -> Result<spvopt::Optimizer, Failure>) -> bool {
        self.attempt(|| change(self.passes.clone())).map(|passes| self.passes = passes).is_ok()
    }

    /// # Safety
    ///
    /// `flags` is null, or points to `count` strings or nulls.
    unsafe fn register(&mut self, flags: *const *const c_char, count: usize, add: AddPass) -> bool {
        self.change(|passes| {
            // SAFETY: the caller's promise.
            let flags = required(unsafe { boundary::slice(flags, count) }, "list of flags")?;
            flags.iter().try_fold(passes, |passes, &flag| {
                // SAFETY: the caller's promise.
                let flag = required(unsafe { boundary::string(flag) }, "flag")?;
                if !flag.starts_with("--") && !flag.starts_with("-O") {
                    let message = format!("'{flag}' is not a flag such as -O, --ccp or --scalar-replacement=50");
                    return Err(Failure::new(Status::INVALID_VALUE, message));
                }
                Ok(add(passes, &flag)?)
            })
        })
    }

    fn run(&self, words: &[u32], options: &OptimizerOptions) -> Result<Vec<u32>, Failure> {
        let passes = options.configure(self.passes.clone(), self.env, decode(words)?.0.bound);
        let mut progress = self.progress;
        let output = passes
            .run_with(words, |event| progress.observe(event))
            .map_err(|error| describe(error, words, &options.validator, self.env))?;
        progress.finish(&output);
        Ok(output)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerCreate(env: u32) -> Option<Box<Optimizer>> {
    let env = Environment::numbered(env)?;
    Some(Box::new(Optimizer { env, passes: spvopt::Optimizer::new(), progress: Progress::default() }))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerDestroy(_: Option<Box<Optimizer>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerSetMessageConsumer(optimizer: Option<&mut Optimizer>, consumer: Option<PlainConsumer>) {
    if let Some(optimizer) = optimizer {
        optimizer.progress.consumer = consumer.map_or(Consumer::Nowhere, Consumer::Plain);
    }
}

macro_rules! recipes {
    ($($function:ident => $pipeline:ident,)*) => {
        $(#[unsafe(no_mangle)]
        pub extern "C" fn $function(optimizer: Option<&mut Optimizer>) {
            if let Some(optimizer) = optimizer {
                optimizer.change(|passes| Ok(passes.pipeline(spvopt::Pipeline::$pipeline)));
            }
        })*
    };
}

recipes! {
    spvOptimizerRegisterLegalizationPasses => Legalization,
    spvOptimizerRegisterPerformancePasses => Performance,
    spvOptimizerRegisterSizePasses => Size,
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvOptimizerRegisterPassFromFlag(
    optimizer: Option<&mut Optimizer>,
    flag: *const c_char,
) -> bool {
    // SAFETY: the crate's contract.
    unsafe { spvOptimizerRegisterPassesFromFlags(optimizer, &flag, 1) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvOptimizerRegisterPassesFromFlags(
    optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    // SAFETY: the crate's contract.
    optimizer.is_some_and(|optimizer| unsafe { optimizer.register(flags, count, spvopt::Optimizer::pass) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(
    optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    let add = spvopt::Optimizer::pass_preserving_interface;
    // SAFETY: the crate's contract.
    optimizer.is_some_and(|optimizer| unsafe { optimizer.register(flags, count, add) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvOptimizerRun(
    optimizer: Option<&Optimizer>,
    words: *const u32,
    count: usize,
    binary: Out<'_, Binary>,
    options: Option<&OptimizerOptions>,
) -> Status {
    let Some(optimizer) = optimizer else { return Status::INVALID_POINTER };
    let result = optimizer.attempt(|| {
        let (binary, options) = (required(binary, "place for the binary")?, required(options, "options")?);
        // SAFETY: the crate's contract.
        let output = unsafe { boundary::module(words, count) }.and_then(|words| optimizer.run(&words, options));
        // SPIRV-Tools gives this one code for every run that fails.
        let output = output.map_err(|failure| Failure { status: Status::INTERNAL, ..failure })?;
        binary.write(Some(Binary::new(&output)));
        Ok(())
    });
    result.err().unwrap_or(Status::SUCCESS)
}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptOptimizerSetMessageConsumer(
    optimizer: Option<&mut Optimizer>,
    consumer: Option<ConsumerWithData>,
    data: *mut c_void,
) {
    if let Some(optimizer) = optimizer {
        optimizer.progress.consumer = Consumer::with_data(consumer, data);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptOptimizerSetPrintAll(
    optimizer: Option<&mut Optimizer>,
    write: Option<TextCallback>,
    data: *mut c_void,
) {
    if let Some(optimizer) = optimizer {
        optimizer.progress.modules = Writer::new(write, data);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptOptimizerSetTimeReport(
    optimizer: Option<&mut Optimizer>,
    write: Option<TextCallback>,
    data: *mut c_void,
) {
    if let Some(optimizer) = optimizer {
        optimizer.progress.times = Writer::new(write, data);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptOptimizerSetValidateAfterAll(optimizer: Option<&mut Optimizer>, is_on: bool) {
    if let Some(optimizer) = optimizer {
        optimizer.change(|passes| Ok(passes.validate_after_all(is_on)));
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptOptimizerVisitPassNames(
    optimizer: Option<&Optimizer>,
    visit: Option<TextCallback>,
    data: *mut c_void,
) {
    if let Some((optimizer, writer)) = optimizer.zip(Writer::new(visit, data)) {
        optimizer.passes.pass_names().for_each(|name| writer.write(name));
    }
}
