//! The imports and the exports. `instance.ts` in the package is the other side of this file.

use crate::session::{Host, Session};
use spvopt::Event;
use std::cell::RefCell;
use std::time::Duration;

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    // The host only copies these bytes, and a bad address would throw there.
    safe fn add_output(address: *const u8, length: usize);
    safe fn note_panic(address: *const u8, length: usize);
    safe fn milliseconds() -> f64;
}

thread_local! {
    static INPUTS: RefCell<Vec<Vec<u8>>> = RefCell::default();
    static SESSION: RefCell<Session> = RefCell::default();
    /// The library names the pass to blame when it catches a panic, and here nothing can be caught.
    static RUNNING_PASS: RefCell<Option<String>> = RefCell::default();
}

/// Makes room for one more input of the next call, which the host then fills. The last is the request.
#[unsafe(no_mangle)]
extern "C" fn add_input(length: usize) -> *mut u8 {
    let mut input = vec![0; length];
    let address = input.as_mut_ptr();
    INPUTS.with_borrow_mut(|inputs| inputs.push(input));
    address
}

/// Gives the host two outputs: the reply, and the module or the text that was made.
#[unsafe(no_mangle)]
extern "C" fn call() {
    std::panic::set_hook(Box::new(|panic| {
        let place = RUNNING_PASS.take().map(|pass| format!(" in {pass}")).unwrap_or_default();
        let message = format!("internal failure{place}: {}", spvopt_passes::panic_message(panic.payload()));
        note_panic(message.as_ptr(), message.len());
    }));
    RUNNING_PASS.set(None);
    let mut inputs = INPUTS.take();
    let request = inputs.pop().unwrap_or_default();
    let (reply, bytes) = SESSION.with_borrow_mut(|session| session.answer(&request, &inputs, Host { clock, follow }));
    for output in [reply.to_string().into_bytes(), bytes] {
        add_output(output.as_ptr(), output.len());
    }
}

fn clock() -> Duration {
    Duration::try_from_secs_f64(milliseconds() / 1e3).unwrap_or_default()
}

fn follow(event: &Event<'_>) {
    match event {
        Event::BeforePass { name, .. } => RUNNING_PASS.set(Some(name.to_string())),
        Event::AfterPass { .. } => RUNNING_PASS.set(None),
        _ => {}
    }
}
