//! Telling the user: errors, warnings, and what goes to standard output.

pub use spvopt::command_line::{Failure, Result};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

pub fn finish(result: Result) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { message, status }) => {
            // If standard error is closed, the exit status is all that is left to tell.
            _ = message.map(|message| io::stderr().write_all(format!("error: {message}\n").as_bytes()));
            ExitCode::from(status)
        }
    }
}

/// Prints text that the user asked for, such as help.
pub fn print(text: &str) -> Result {
    print_bytes(text.as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> Result {
    let mut stdout = io::stdout().lock();
    unless_reader_left(stdout.write_all(bytes).and_then(|()| stdout.flush()))
        .map_err(|error| Failure::new(format!("cannot write to standard output: {error}")))
}

/// Whether standard output is a terminal that takes escape sequences. A console of Windows is switched to taking them.
pub fn enable_color() -> bool {
    #[cfg(windows)]
    if let Ok(mut console) = winapi_util::console::Console::stdout() {
        return console.set_virtual_terminal_processing(true).is_ok();
    }
    io::stdout().is_terminal()
}

/// A reader that closes its pipe, as `head` does, has all that it wants.
pub fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
