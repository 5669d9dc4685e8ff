//! The interpreter, through its public interface.

mod damage;
mod execution;
mod operations;
mod shader;
mod stages;
mod verdicts;
