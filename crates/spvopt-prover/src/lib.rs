//! Checks the folder and the range analysis with an SMT solver. `docs/proofs.md` says what is proved.
//!
//! This crate is internal to `spvopt`: its interface may change in any release.
//!
//! An expression is generated, becomes a shader, and goes through the real folder. What comes out is read back, and
//! the solver searches for inputs on which it does not refine what went in.

pub mod assembly;
mod expression;
mod generate;
mod grammar;
mod licence;
mod meaning;
mod query;
mod report;
pub mod rules;
mod run;
mod shader;
mod solver;
mod subject;
pub mod table;
mod types;

pub use expression::{Expression, Node};
pub use licence::Licence;
pub use report::Report;
pub use run::Proofs;
pub use shader::Shader;
pub use subject::{Answer, optimizer};
pub use types::{Kind, Type};
