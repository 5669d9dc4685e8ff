//! The WebAssembly inside the npm package, whose source is in `packages/npm`.
//!
//! A call is a request in JSON with some byte strings, and so is its reply. That needs no generated bindings, which keep
//! their one instance in a global: a panic traps here, and the package must then be able to start another.

// Elsewhere the imports could not be linked. The rest is still compiled there, so that lints and refactorings see it.
#![cfg_attr(not(target_family = "wasm"), expect(dead_code))]

#[cfg(target_family = "wasm")]
mod host;
mod reply;
mod request;
mod session;
