//! Contexts: an environment, and where failures go.

use crate::boundary::{required, shield};
use crate::diagnostic::{Consumer, ConsumerWithData, DiagnosticOut, Failure, Level, Position, Status};
use crate::environment::Environment;
use spvopt::Event;
use std::ffi::c_void;

/// `spv_context_t`.
pub struct Context {
    pub env: Environment,
    consumer: Consumer,
}

impl Context {
    /// Tells the consumer of an event that is a warning.
    pub fn warn_of(&self, event: &Event<'_>) {
        if let Event::Warning { message, .. } = event {
            self.consumer.send(Level::Warning, c"input", Position::default(), message);
        }
    }
}

/// Does the work of a function that takes a context. A failure goes to the diagnostic, or without one to the consumer.
pub fn with_context(
    context: Option<&Context>,
    diagnostic: DiagnosticOut<'_>,
    work: impl FnOnce(&Context) -> Result<Status, Failure>,
) -> Status {
    let diagnostic = diagnostic.map(|out| out.write(None));
    shield(|| work(required(context, "context")?)).unwrap_or_else(|failure| {
        let status = failure.status;
        match (diagnostic, context) {
            (Some(out), _) => *out = Some(failure.into_diagnostic()),
            (None, Some(context)) => context.consumer.send(Level::Error, c"input", failure.position, &failure.message),
            (None, None) => {}
        }
        status
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvContextCreate(env: u32) -> Option<Box<Context>> {
    Some(Box::new(Context { env: Environment::numbered(env)?, consumer: Consumer::Nowhere }))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvContextDestroy(_: Option<Box<Context>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvoptContextSetMessageConsumer(
    context: Option<&mut Context>,
    consumer: Option<ConsumerWithData>,
    data: *mut c_void,
) {
    if let Some(context) = context {
        context.consumer = Consumer::with_data(consumer, data);
    }
}
