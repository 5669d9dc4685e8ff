//! Answering requests.

use crate::reply::{self, Failure};
use crate::request::{Linking, Request};
use serde_json::{Value, json};
use spvopt::command_line::report::Recorder;
use spvopt::{Event, Optimizer, PassFlag, Prepared, TargetEnv, ValidateOptions, Verification, VerifyOptions};
use spvopt::{module_bytes, module_bytes_like, read_module};
use std::collections::BTreeMap;
use std::time::Duration;

/// What lasts from one call to the next.
#[derive(Default)]
pub struct Session {
    prepared: BTreeMap<u64, Prepared>,
    last_handle: u64,
}

/// What a session needs from around it.
#[derive(Clone, Copy)]
pub struct Host {
    pub clock: fn() -> Duration,
    /// Hears of every event of a run.
    pub follow: fn(&Event<'_>),
}

enum Answer {
    Json(Value),
    Module(Vec<u32>),
    Bytes(Vec<u8>),
}

impl Session {
    /// The reply, and the bytes that go beside it.
    pub fn answer(&mut self, request: &[u8], inputs: &[Vec<u8>], host: Host) -> (Value, Vec<u8>) {
        let mut warnings = Vec::new();
        let observe = |event: Event<'_>| {
            (host.follow)(&event);
            if let Event::Warning { message, .. } = event {
                warnings.push(message.to_owned());
            }
        };
        let (value, bytes, error) = match self.work(request, inputs, host, observe) {
            Ok(Answer::Json(value)) => (value, Vec::new(), None),
            Ok(Answer::Module(words)) => (Value::Null, module_bytes(&words), None),
            Ok(Answer::Bytes(bytes)) => (Value::Null, bytes, None),
            Err(failure) => (Value::Null, Vec::new(), Some(reply::failure(&failure))),
        };
        (json!({ "value": value, "warnings": warnings, "error": error }), bytes)
    }

    fn work(
        &mut self,
        request: &[u8],
        inputs: &[Vec<u8>],
        host: Host,
        observe: impl FnMut(Event<'_>),
    ) -> Result<Answer, Failure> {
        let module = |env| read_module(&inputs[0], env);
        Ok(match serde_json::from_slice(request).map_err(Failure::Request)? {
            Request::Optimize { flags, values } => {
                let optimizer = Optimizer::from_flags(flags)?.specialize(values)?;
                Answer::Bytes(module_bytes_like(&optimizer.run_with(&module(optimizer.env())?, observe)?, &inputs[0]))
            }
            Request::Report { flags, title } => Answer::Bytes(report(&inputs[0], &flags, title, host)?.into()),
            Request::Prepare { flags } => {
                let optimizer = Optimizer::from_flags(flags)?;
                let prepared = optimizer.prepare_with(&module(optimizer.env())?, observe)?;
                let constants = reply::constants(prepared.constants());
                self.last_handle += 1;
                self.prepared.insert(self.last_handle, prepared);
                Answer::Json(json!({ "handle": self.last_handle, "constants": constants }))
            }
            Request::Specialize { handle, values } => {
                Answer::Module(self.prepared[&handle].specialize_with(values, observe)?)
            }
            Request::Free { handle } => {
                self.prepared.remove(&handle);
                Answer::Json(Value::Null)
            }
            Request::SpecConstants {} => {
                Answer::Json(reply::constants(&spvopt::spec_constants(&module(TargetEnv::default())?)?))
            }
            Request::Validate { flags } => {
                let options = ValidateOptions::from_flags(flags)?;
                spvopt::validate(&module(options.env())?, &options)?;
                Answer::Json(Value::Null)
            }
            Request::Verify { flags } => {
                let options = VerifyOptions::from_flags(flags)?;
                let modules = read_all(inputs, TargetEnv::default(), |index| ["before", "after"][index].into())?;
                Answer::Json(reply::verification(&Verification::new(&modules[0], &modules[1], &options)))
            }
            Request::Link(linking) => Answer::Module(link(inputs, &linking)?),
            Request::Assemble(assembly) => Answer::Module(spvopt::assemble(&inputs[0], &assembly.options()?)?),
            Request::Disassemble(disassembly) => {
                Answer::Bytes(spvopt::disassemble(&module(TargetEnv::default())?, &disassembly.options())?.into())
            }
            Request::ReadModule {} => Answer::Module(module(TargetEnv::default())?),
            Request::PassFlags {} => Answer::Json(PassFlag::all().map(reply::pass_flag).collect()),
            Request::TargetEnvs {} => Answer::Json(TargetEnv::all().map(|env| env.to_string()).collect()),
        })
    }
}

fn report(file: &[u8], flags: &[String], title: String, host: Host) -> Result<String, Failure> {
    let optimizer = Optimizer::from_flags(flags)?.explain(true);
    let words = read_module(file, optimizer.env())?;
    let arguments = [flags, std::slice::from_ref(&title)].concat();
    let mut recorder = Recorder::new(title, &arguments, &words, host.clock);
    let outcome = optimizer.run_with(&words, |event| {
        recorder.observe(&event);
        (host.follow)(&event);
    });
    Ok(recorder.into_page(outcome.err().as_ref()))
}

fn link(inputs: &[Vec<u8>], linking: &Linking) -> Result<Vec<u32>, Failure> {
    let env = linking.target_env.as_deref().map(str::parse).transpose()?.unwrap_or_default();
    let options = linking.options().target_env(env);
    Ok(spvopt::link(&read_all(inputs, env, |index| options.name(index))?, &options)?)
}

fn read_all(files: &[Vec<u8>], env: TargetEnv, name: impl Fn(usize) -> String) -> Result<Vec<Vec<u32>>, Failure> {
    let read =
        |(index, file): (_, &Vec<u8>)| read_module(file, env).map_err(|error| Failure::InModule(name(index), error));
    files.iter().enumerate().map(read).collect()
}
