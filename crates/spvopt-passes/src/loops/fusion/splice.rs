//! Joining the loops of a chain, each at the cost of its own head.

use super::FUSED;
use super::chain::{Chain, Follower, Member};
use crate::loops::shape;
use spvopt_format::LoopControl;
use spvopt_ir::analysis::LoopNest;
use spvopt_ir::{Block, Editor, Header, Query, Subject, Value};

/// An exit test, named in a way that outlasts the splitting of its block and its edges.
#[derive(Clone, Copy)]
struct Test {
    branch: Value,
    stays_on: bool,
}

/// What the loops so far have become.
struct Fused {
    header: Block,
    preheader: Block,
    latch: Block,
    merge: Block,
    test: Test,
    control: LoopControl,
}

/// Fuses a chain, as far as its loops can be prepared to lead into the next.
pub fn fuse(editor: &mut Editor<'_>, chain: Chain, nest: &LoopNest, repair: &mut shape::Repair) -> Option<()> {
    let Chain { first, followers } = chain;
    let members = || std::iter::once(&first).chain(followers.iter().map(|follower| &follower.member));
    let tests: Vec<Test> = members().map(|member| Test::of(editor, member)).collect();
    let prepare = |Member { of_loop, test, .. }: &&Member| {
        shape::prepare(editor, of_loop, Some((test.block, test.stay)), nest, repair)
    };
    let (header, count) = (first.of_loop.header, members().take(followers.len()).take_while(prepare).count());
    if count == 0 {
        shape::UNPREPARED.explain(editor.body(), Subject::Loop(header), FUSED);
        return None;
    }
    editor.body().remark(Subject::Loop(header), FUSED, || match count {
        1 => "with the loop after it".into(),
        _ => format!("with the {count} loops after it"),
    });

    let (latch, merge) = (editor.latch(header)?, editor.header(header)?.merge);
    let preheader = editor.ensure_preheader_of(header, latch);
    let mut fused = Fused { header, preheader, latch, merge, test: tests[0], control: first.control };
    followers.iter().zip(&tests[1..=count]).for_each(|(follower, &test)| fused.append(editor, follower, test));
    Some(())
}

impl Fused {
    fn append(&mut self, editor: &mut Editor<'_>, follower: &Follower, test: Test) {
        let Follower { member: Member { of_loop, control, .. }, head, twins, rising, outdated } = follower;
        let header = of_loop.header;
        let Header { mut merge, continue_target, .. } = editor.header(header).expect("it heads a loop");
        if editor.is_loop_header(merge) {
            merge = editor.interpose_merge(header);
        }
        let latch = editor.latch(header).expect("it has a back edge");
        let entry = editor.predecessors(header).iter().copied().find(|&pred| pred != latch).expect("it is entered");
        outdated.iter().for_each(|&value| editor.remove(value));
        rising.iter().for_each(|&value| editor.move_to_end(value, self.preheader));

        // Its phis join the first header's. Until the back edge moves, they take their updates from the old latch.
        for phi in editor.phi_values(header) {
            let twin = twins.iter().find(|twins| twins.1 == phi).map(|twins| twins.0);
            let [initial, update] =
                [entry, latch].map(|from| editor.body().phi_input(phi, from).expect("the edge exists"));
            let joined = twin.unwrap_or_else(|| {
                let joined = editor.add_phi_like(self.header, initial);
                editor.set_notes(joined, editor.inst(phi).notes());
                editor.set_phi_input(joined, self.latch, update);
                joined
            });
            editor.replace(phi, joined);
        }
        let code = head.iter().flat_map(|&block| editor.insts(block)).filter(|inst| !inst.op().is_terminator());
        for value in code.map(|inst| inst.value()).collect::<Vec<_>>() {
            editor.move_before(value, self.test.branch);
        }

        // What led to it now leads past it, and its body runs between the old latch and the first header.
        let results = editor.phi_inputs(merge, editor.predecessors(merge)[0]);
        editor.redirect_edge_with(entry, header, merge, &results);
        editor.redirect_edge_with(latch, header, self.header, &editor.phi_inputs(self.header, self.latch));
        editor.redirect_edge(self.latch, self.header, header);
        if head.is_empty() {
            let results = editor.phi_inputs(self.merge, self.test.block(editor));
            editor.redirect_edge_with(test.block(editor), merge, self.merge, &results);
            std::mem::replace(&mut self.test, test).always_stay(editor);
        } else {
            test.always_stay(editor);
        }
        self.latch = latch;

        let both = self.control.0 & control.0 & LoopControl::Unroll.0;
        self.control = LoopControl(both | (self.control.0 | control.0) & LoopControl::DontUnroll.0);
        editor.set_header(header, None);
        editor
            .set_header(self.header, Some(Header::of_loop(self.merge, continue_target.unwrap_or(latch), self.control)));
        let targets = editor.successors(header);
        let is_way_out =
            |&target: &Block| editor.is_declared(target) && of_loop.contains(target) || target == self.merge;
        if targets.len() > 1 && !targets.iter().any(is_way_out) {
            editor.declare_selection_without_join(header);
        }
    }
}

impl Test {
    fn of(editor: &Editor<'_>, member: &Member) -> Self {
        Self { branch: editor.terminator(member.test.block).value(), stays_on: member.test.stays_on }
    }

    fn block(self, editor: &Editor<'_>) -> Block {
        editor.inst(self.branch).block().expect("a terminator is in a block")
    }

    fn always_stay(self, editor: &mut Editor<'_>) {
        let block = self.block(editor);
        editor.jump(block, editor.body().target_for(block, self.stays_on.into()));
    }
}
