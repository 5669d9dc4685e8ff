//! Shows an optimizer's run as a web page, and a module's control flow as a Graphviz graph.
//!
//! This crate is internal to `spvopt`: its interface may change in any release.
//!
//! It works from words alone, so it can show a module that is not valid. The page's markup, style and scripts are in
//! `page/`; they draw what `data` describes.

mod alignment;
mod data;
mod flow;
mod graphviz;
mod ids;
mod listing;
mod page;
mod sources;

pub use graphviz::{GraphError, GraphOptions, graphviz};
use std::sync::Arc;
use std::time::Duration;

/// All that happened in one run.
#[derive(Debug, Default)]
pub struct Report {
    /// The name of the input.
    pub title: String,
    pub command: String,
    pub input: Vec<u32>,
    pub steps: Vec<Step>,
    pub warnings: Vec<String>,
    /// What each comparison that found no difference covered.
    pub verified: Vec<String>,
    /// Why the run failed.
    pub error: Option<String>,
}

/// One pass of a run.
#[derive(Debug)]
pub struct Step {
    pub name: String,
    pub time: Duration,
    /// The module that it left, or why there is none to show. Most steps change nothing, and share the last one's.
    pub output: Result<Arc<[u32]>, String>,
    /// In the form of `--explain=json`.
    pub remarks: Vec<serde_json::Value>,
}
