//! Asking for the loops to be unrolled whose counters give a texel offset, which Vulkan wants to be a constant.

use spvopt_format::{Class, ImageOperands, LoopControl, Op};
use spvopt_ir::analysis::LoopNest;
use spvopt_ir::{Editor, Header, Inst, Query, Value};

/// Marks the innermost loop around each offset that is not a constant. Returns whether there was one to mark.
pub fn hint_loops_around_offsets(editor: &mut Editor<'_>) -> bool {
    let homes: Vec<_> =
        editor.all_insts().filter_map(offset_of).filter_map(|offset| editor.inst(offset).block()).collect();
    if homes.is_empty() {
        return false;
    }
    let (nest, before) = (LoopNest::new(editor), editor.revision());
    let mut headers: Vec<_> = homes.into_iter().filter_map(|home| nest.innermost(home)).collect();
    headers.sort_unstable();
    headers.dedup();
    for header in headers {
        let is_unhinted = editor.header(header).is_some_and(|header| header.loop_control() == LoopControl::None);
        if let Some(of_loop) = is_unhinted.then(|| nest.at(editor, header)).flatten()
            && of_loop.closed_trip_count(editor.body()).is_some_and(|trips| trips.is_exact)
        {
            editor
                .set_header(header, Some(Header::of_loop(of_loop.merge, of_loop.continue_target, LoopControl::Unroll)));
        }
    }
    editor.revision() != before
}

/// The `Offset` of an image instruction that may not have one. A gather may.
fn offset_of(inst: Inst<'_>) -> Option<Value> {
    let is_gather =
        matches!(inst.op(), Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather);
    let mask = ImageOperands(*inst.literals().first().filter(|_| inst.op().class() == Class::Image && !is_gather)?);
    let count = |operand| usize::from(mask.contains(operand));
    let earlier = count(ImageOperands::Bias) + count(ImageOperands::Lod) + 2 * count(ImageOperands::Grad);
    let fixed = usize::from(inst.op().info()?.leading_ids);
    inst.args().get(fixed + earlier).copied().filter(|_| mask.contains(ImageOperands::Offset))
}
