//! The declaration that makes a block the header of a selection or a loop.

use crate::Block;
use crate::arena::Span;
use spvopt_format::{LoopControl, SelectionControl};

/// What a block's `OpSelectionMerge` or `OpLoopMerge` declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub merge: Block,
    /// Only a loop has one.
    pub continue_target: Option<Block>,
    pub(crate) control: u32,
    pub(crate) parameters: Span,
}

impl Header {
    pub fn selection(merge: Block, control: SelectionControl) -> Self {
        Self { merge, continue_target: None, control: control.0, parameters: Span::default() }
    }

    /// A loop whose control has no parameters.
    pub fn of_loop(merge: Block, continue_target: Block, control: LoopControl) -> Self {
        Self { merge, continue_target: Some(continue_target), control: control.0, parameters: Span::default() }
    }

    #[inline]
    pub fn is_loop(self) -> bool {
        self.continue_target.is_some()
    }

    pub fn loop_control(self) -> LoopControl {
        LoopControl(if self.is_loop() { self.control } else { 0 })
    }

    pub fn selection_control(self) -> SelectionControl {
        SelectionControl(if self.is_loop() { 0 } else { self.control })
    }
}
