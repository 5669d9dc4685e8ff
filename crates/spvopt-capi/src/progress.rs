//! What a run tells its caller on the way: warnings, each pass's module and each pass's time.

use crate::boundary::c_string;
use crate::diagnostic::{Consumer, Level, Position};
use spvopt::{DisassembleOptions, Error, Event};
use std::ffi::{c_char, c_void};
use std::time::Instant;

/// `spvopt_text_fn_t`.
pub type TextCallback = extern "C" fn(*mut c_void, *const c_char);

#[derive(Clone, Copy)]
pub struct Writer(TextCallback, *mut c_void);

impl Writer {
    pub fn new(function: Option<TextCallback>, data: *mut c_void) -> Option<Self> {
        function.map(|function| Self(function, data))
    }

    pub fn write(self, text: &str) {
        (self.0)(self.1, c_string(text).as_ptr());
    }

    fn write_module(self, when: &str, words: Result<Vec<u32>, Error>) {
        let style = DisassembleOptions::new().header(false).indent(false);
        let listing = words.and_then(|words| spvopt::disassemble(&words, &style));
        self.write(&format!("; IR {when}\n{}\n", listing.unwrap_or_else(|error| format!("; {error}"))));
    }
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub consumer: Consumer,
    pub modules: Option<Writer>,
    pub times: Option<Writer>,
    started: Option<Instant>,
}

impl Progress {
    pub fn observe(&mut self, event: Event<'_>) {
        match event {
            Event::Warning { message, .. } => self.consumer.send(Level::Warning, c"", Position::default(), message),
            Event::BeforePass { name, module, .. } => {
                if let Some(modules) = self.modules {
                    modules.write_module(&format!("before pass {name}"), module.to_words());
                }
                self.started = self.times.map(|_| Instant::now());
            }
            Event::AfterPass { name, .. } => {
                if let Some((times, started)) = self.times.zip(self.started) {
                    times.write(&format!("{name:40}{:10.3} ms\n", started.elapsed().as_secs_f64() * 1e3));
                }
            }
            _ => {}
        }
    }

    pub fn finish(self, output: &[u32]) {
        if let Some(modules) = self.modules {
            modules.write_module("after last pass", Ok(output.to_vec()));
        }
    }
}
