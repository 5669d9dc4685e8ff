//! Removing each `DebugValue` that tells a debugger nothing new.
//!
//! One goes if its part is known to have that value already, if another overrides it before any code runs, or if it
//! says "undefined" of a part that never has a value. The last is most of them, where a wide struct is passed down a
//! tree of inlined calls that each read a few members.

use super::Description;
use rustc_hash::FxHashMap;
use spvopt_ir::{Block, Body, Cap, Editor, Query, Value};

/// A source variable in one inlined call, or a part of one.
#[derive(Clone, Debug, Default)]
struct Part {
    parent: Option<usize>,
    /// The last statement about it that was kept.
    last: Option<Statement>,
    /// When the last one about a smaller part of it was.
    last_inside: usize,
    /// What the first statement about it says, and whether another says something else.
    first: Option<Content>,
    varies: bool,
    is_described_inside: bool,
    has_value: bool,
    has_value_inside: bool,
    /// Of a whole variable: whether it lives in memory or is indexed at run time, and whether any statement was kept.
    is_untracked: bool,
    is_mentioned: bool,
}

/// A subject, and the expression that is applied to it.
type Content = (Value, Value);

#[derive(Clone, Copy, Debug)]
struct Statement {
    instruction: Value,
    part: usize,
    content: Content,
    block: Block,
    /// Its place among the statements, from one. Those of one `run` have no code between them.
    time: usize,
    run: usize,
}

#[derive(Default)]
struct Survey {
    parts: Vec<Part>,
    variables: FxHashMap<(Value, Option<Value>), usize>,
    children: FxHashMap<(usize, u32), usize>,
    /// In the dominator tree's preorder.
    statements: Vec<Statement>,
}

pub fn remove_repeats(editor: &mut Editor<'_>) {
    let Survey { mut parts, statements, .. } = Survey::of(editor.body());
    for statement in statements {
        let root = lineage(&parts, statement.part).last().unwrap_or(statement.part);
        if parts[root].is_untracked {
            continue;
        }
        // One statement stays in any case, so that the debugger still lists the variable.
        if std::mem::replace(&mut parts[root].is_mentioned, true) && is_old_news(editor.body(), &parts, statement) {
            editor.remove(statement.instruction);
            continue;
        }
        if let Some(overridden) = parts[statement.part].last.replace(statement).filter(|last| last.run == statement.run)
        {
            editor.remove(overridden.instruction);
        }
        mark_ancestors(&mut parts, statement.part, |outer| outer.last_inside = statement.time);
    }
}

fn is_old_news(body: Body<'_>, parts: &[Part], statement: Statement) -> bool {
    let part = &parts[statement.part];
    let mut ancestors = lineage(parts, statement.part).skip(1).map(|outer| &parts[outer]);
    if !part.has_value && !part.has_value_inside && ancestors.clone().all(|outer| !outer.has_value) {
        return true;
    }
    let Some(last) = part.last.filter(|last| last.content == statement.content) else { return false };
    if last.block == statement.block {
        return part.last_inside < last.time
            && ancestors.all(|outer| outer.last.is_none_or(|other| other.time < last.time));
    }
    let is_steady = !part.varies && !part.is_described_inside && ancestors.all(|outer| outer.first.is_none());
    is_steady && body.dominators().dominates(last.block, statement.block)
}

/// A part, and then those that hold it.
fn lineage(parts: &[Part], part: usize) -> impl Iterator<Item = usize> + Clone {
    std::iter::successors(Some(part), |&inner| parts[inner].parent)
}

fn mark_ancestors(parts: &mut [Part], mut part: usize, mut mark: impl FnMut(&mut Part)) {
    while let Some(outer) = parts[part].parent {
        mark(&mut parts[outer]);
        part = outer;
    }
}

impl Survey {
    fn of(body: Body<'_>) -> Self {
        let (mut survey, mut run) = (Self::default(), 0);
        for &block in body.dominators().preorder() {
            for inst in body.insts(block) {
                if !body.globals.is_debug_inst(inst) {
                    run += 1;
                } else if let Some(description) = Description::of(&body, inst.value())
                    && let Some(part) = survey.part(body, &description)
                {
                    let (content, time) = (description.content(), survey.statements.len() + 1);
                    survey.note(body, Statement { instruction: inst.value(), part, content, block, time, run });
                }
            }
        }
        survey
    }

    /// The part that a description is about, unless it makes its variable untracked.
    fn part(&mut self, body: Body<'_>, description: &Description) -> Option<usize> {
        let Self { parts, variables, children, .. } = self;
        let mut add = |parent| {
            parts.push(Part { parent, ..Part::default() });
            parts.len() - 1
        };
        let root = *variables.entry(description.variable(body.globals)).or_insert_with(|| add(None));
        let descend = |outer, &index: &Value| {
            Some(*children.entry((outer, body.constant_index(index)?)).or_insert_with(|| add(Some(outer))))
        };
        let indices = description.indices();
        let is_tracked = description.is_value() && Cap::AGGREGATE_DEPTH.admits(indices.len(), &body);
        let part = is_tracked.then(|| indices.iter().try_fold(root, descend)).flatten();
        parts[root].is_untracked |= part.is_none();
        part
    }

    fn note(&mut self, body: Body<'_>, statement: Statement) {
        let (part, has_value) = (&mut self.parts[statement.part], !body.is_undef(statement.content.0));
        part.varies |= *part.first.get_or_insert(statement.content) != statement.content;
        part.has_value |= has_value;
        mark_ancestors(&mut self.parts, statement.part, |outer| {
            outer.is_described_inside = true;
            outer.has_value_inside |= has_value;
        });
        self.statements.push(statement);
    }
}
