//! The interpreter, through its public interface.

mod damage;
mod evidence;
mod execution;
mod interface;
mod lanes;
mod operations;
mod shader;
mod stages;
mod verdicts;
