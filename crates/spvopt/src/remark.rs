//! What the optimizer did to each loop, branch and call, or why it did not.

use std::fmt;

/// What a [`Remark`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// A loop.
    Loop,
    /// A conditional branch or a switch.
    Branch,
    /// A function call.
    Call,
    /// A whole function, in which a pass reached a cap on its work.
    Function,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Loop => "loop",
            Self::Branch => "branch",
            Self::Call => "call",
            Self::Function => "function",
        })
    }
}

/// One decision of one pass. It displays as a line, such as `sum.comp:14: loop unrolled: in full, into 4 iterations`.
///
/// ```
/// # let words = spvopt::read_module(include_bytes!("../examples/sum.spvasm"), Default::default())?;
/// let mut refusals = Vec::new();
/// spvopt::Optimizer::performance().explain(true).run_with(&words, |event| {
///     if let spvopt::Event::Remark { remark, .. } = event && !remark.is_done() {
///         refusals.push(remark.detail().to_owned());
///     }
/// })?;
/// assert!(refusals.contains(&"the bound depends on spec constant 0 (TERMS); see --specialize".to_owned()));
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Remark {
    pub(crate) inner: spvopt_ir::Remark,
}

impl Remark {
    /// The pass that decided.
    pub fn pass(&self) -> &str {
        self.inner.step.name
    }

    /// How many passes of the run [began](crate::Event::BeforePass) before that one.
    pub fn pass_index(&self) -> usize {
        self.inner.step.index
    }

    /// What it decided about.
    pub fn subject(&self) -> Subject {
        match self.inner.subject {
            spvopt_ir::Subject::Loop(_) => Subject::Loop,
            spvopt_ir::Subject::Branch(_) => Subject::Branch,
            spvopt_ir::Subject::Call(_) => Subject::Call,
            spvopt_ir::Subject::Capped(_) => Subject::Function,
        }
    }

    /// What was done or not done, such as `unrolled` or `inlined`.
    pub fn action(&self) -> &str {
        self.inner.action
    }

    /// Whether it was done.
    pub fn is_done(&self) -> bool {
        self.inner.is_done
    }

    /// How it was done, or why it was not. The wording may change.
    pub fn detail(&self) -> &str {
        &self.inner.detail
    }

    /// The function that the subject was in at the time.
    pub fn function(&self) -> &str {
        &self.inner.function
    }

    /// The input's id for the loop's header, the branch's block or the call, unless the subject is a copy.
    pub fn id(&self) -> Option<u32> {
        self.inner.id
    }

    /// The source file and line, if the module says.
    pub fn source(&self) -> Option<(&str, u32)> {
        self.inner.source.as_ref().map(|(file, line)| (file.as_str(), *line))
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match (self.source(), self.id()) {
            (Some((file, line)), _) => format!("{file}:{line}"),
            (None, Some(id)) => format!("{}, %{id}", self.function()),
            (None, None) => self.function().to_owned(),
        };
        let line = format!(
            "{place}: {} {}{}: {}",
            self.subject(),
            if self.is_done() { "" } else { "not " },
            self.action(),
            self.detail()
        );
        // Names come from the module, and must not break the line or drive a terminal.
        f.write_str(&line.replace(char::is_control, "\u{fffd}"))
    }
}
