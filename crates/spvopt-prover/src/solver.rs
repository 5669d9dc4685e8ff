//! A cvc5 process that answers one query after another.

use crate::query::{Logic, Query};
use anyhow::{Context, Result, bail};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// Nearly every query takes a few milliseconds by one of the methods, so each gets a short try before any gets long.
const TIME_LIMITS: [Duration; 3] = [Duration::from_millis(700), Duration::from_secs(4), Duration::from_secs(30)];

const BY_BITS: &str = "(set-logic QF_BV)";
/// Division is hard as a circuit, and easy as arithmetic.
const BY_INTEGERS: &str = "(set-option :solve-bv-as-int sum)(set-logic ALL)";
const BY_FLOATS: &str = "(set-logic QF_UFBVFP)";
const BY_EVERYTHING: &str = "(set-logic ALL)";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    /// With the inputs that show it.
    Refuted(String),
    Unknown,
}

#[derive(Default)]
pub struct Solver(Option<Process>);

impl Solver {
    pub fn check(&mut self, query: &Query) -> Result<Verdict> {
        if query.is_trivial {
            return Ok(Verdict::Proved);
        }
        let methods: &[&str] = match query.logic {
            Logic::Bits => &[BY_BITS, BY_INTEGERS],
            Logic::Division => &[BY_INTEGERS, BY_BITS],
            Logic::Floats => &[BY_FLOATS],
            Logic::Quantified => &[BY_EVERYTHING],
        };
        let mut outline = query.outline.as_deref();
        for limit in TIME_LIMITS {
            if let Some(text) = outline {
                match self.attempt(methods[0], text, &[], limit)? {
                    Verdict::Proved => return Ok(Verdict::Proved),
                    Verdict::Refuted(_) => outline = None,
                    Verdict::Unknown => {}
                }
            }
            for method in methods {
                match self.attempt(method, &query.text, &query.inputs, limit)? {
                    Verdict::Unknown => {}
                    verdict => return Ok(verdict),
                }
            }
        }
        Ok(Verdict::Unknown)
    }

    fn attempt(&mut self, method: &str, text: &str, inputs: &[String], limit: Duration) -> Result<Verdict> {
        let mut process = self.0.take().map_or_else(Process::start, Ok)?;
        let script = format!("(reset)(set-option :produce-models true){method}{text}(check-sat)");
        let verdict = match process.ask(&script, limit)?.as_deref() {
            Some("unsat") => Verdict::Proved,
            Some("sat") => Verdict::Refuted(process.values(inputs)?),
            // A process that runs out of time is not put back, which ends it.
            Some("unknown") | None => return Ok(Verdict::Unknown),
            Some(other) => bail!("cvc5 answers '{other}' to {script}"),
        };
        self.0 = Some(process);
        Ok(verdict)
    }
}

struct Process {
    child: Child,
    lines: Receiver<String>,
}

impl Process {
    fn start() -> Result<Self> {
        let mut child = Command::new("cvc5")
            // Half-precision floats count as experimental.
            .args(["--lang=smt2", "--fp-exp", "--quiet"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run cvc5: install it, as with `apt-get install cvc5`")?;
        let (output, (sender, lines)) = (child.stdout.take().context("cvc5 has no output")?, channel());
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { child, lines })
    }

    /// The next line of output, unless that takes too long.
    fn ask(&mut self, commands: &str, limit: Duration) -> Result<Option<String>> {
        self.child.stdin.as_mut().context("cvc5 has no input")?.write_all(format!("{commands}\n").as_bytes())?;
        match self.lines.recv_timeout(limit) {
            Ok(line) => Ok(Some(line)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => bail!("cvc5 stopped at {commands}"),
        }
    }

    fn values(&mut self, names: &[String]) -> Result<String> {
        let mut shown = Vec::new();
        for name in names {
            let line = self.ask(&format!("(get-value ({name}))"), TIME_LIMITS[2])?.context("cvc5 gives no value")?;
            let value = line.trim_end_matches(')').rsplit(' ').next().unwrap_or_default();
            match value.strip_prefix("#b") {
                Some(digits) => shown.push(format!("{name} = {:#x}", u64::from_str_radix(digits, 2)?)),
                None if name.ends_with(".poison") && value == "false" => {}
                None => shown.push(format!("{name} = {value}")),
            }
        }
        Ok(if shown.is_empty() { "any input".into() } else { shown.join(", ") })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
