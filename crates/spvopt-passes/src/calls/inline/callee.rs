//! What the inliner needs to know about a function that it copies, and about each call.

use crate::calls::returns::{depth, returns};
use crate::refusal::{Planned, Refusal, require};
use spvopt_format::Op;
use spvopt_ir::{Block, Body, MAX_NESTING, Value};

/// A call, and where it stands in the function that is being flattened.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub call: Value,
    pub depth: u32,
    pub in_loop: bool,
    pub under_continue: bool,
    /// Whether it came with the copy of another callee.
    pub is_copied: bool,
}

/// A function that is ready to be copied.
#[derive(Clone, Debug)]
pub struct Callee {
    pub size: usize,
    pub depth: u32,
    /// Whether it can end other than by returning, which nothing in a continue construct may.
    pub may_not_return: bool,
    pub exit: Option<(Block, Option<Value>)>,
    pub sites: Vec<Site>,
}

impl Callee {
    pub fn of(body: Body<'_>) -> Self {
        let never_returns = |block: Block| {
            let op = body.terminator(block).op();
            op.ends_invocation()
                || op == Op::Unreachable && (block == body.entry() || !body.predecessors(block).is_empty())
        };
        let is_straight = body.is_straight();
        Self {
            size: body.size(),
            depth: if is_straight { 0 } else { depth(&body) },
            may_not_return: body.blocks().any(never_returns),
            exit: returns(&body).next(),
            sites: sites_in(body),
        }
    }

    pub fn fits(&self, site: Site) -> Planned<()> {
        let may_kill_in_continue = site.under_continue && self.may_not_return;
        require(
            !may_kill_in_continue,
            "it may not return, and is called from a continue construct; see --wrap-opkill",
        )?;
        // One level is spare for the selection that splitting a loop header may need.
        require(self.depth == 0 || site.depth + self.depth < MAX_NESTING, Refusal::TOO_DEEP)
    }
}

/// A function's calls, those of each block in order.
pub fn sites_in(body: Body<'_>) -> Vec<Site> {
    let mut sites = Vec::new();
    if body.all_insts().all(|inst| inst.op() != Op::FunctionCall) {
        return sites;
    }
    for block in body.blocks() {
        for call in body.insts(block).filter(|inst| inst.op() == Op::FunctionCall) {
            let nesting = match block {
                _ if block == body.entry() => Default::default(),
                _ if body.is_loop_header(block) => body.constructs().inside(&body, block),
                _ => body.constructs().around(block),
            };
            let in_loop = nesting.loop_header.is_some();
            sites.push(Site {
                call: call.value(),
                depth: nesting.depth,
                in_loop,
                under_continue: nesting.under_continue,
                is_copied: false,
            });
        }
    }
    sites
}
