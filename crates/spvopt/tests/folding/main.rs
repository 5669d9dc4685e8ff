//! Runs expressions before and after folding: one for each rule, and many random ones.

mod random;
mod rules;
