//! Where a block leads, read from its words for display.

use super::number::NumberFormat;
use crate::binary::{Definitions, Instruction};
use crate::{Op, OperandKind};

/// The labels that a block's merge instruction and terminator name.
#[derive(Debug, Default)]
pub struct Exits {
    pub merge: Option<u32>,
    pub continue_target: Option<u32>,
    /// Each with when it is taken: `true`, `false`, `default`, a case's value, or nothing for always.
    pub targets: Vec<(u32, String)>,
}

impl Exits {
    pub fn of(block: &[Instruction<'_>], definitions: &Definitions) -> Self {
        let mut exits = Self::default();
        for instruction in block {
            match (instruction.op, instruction.operands) {
                (Op::SelectionMerge, &[merge, ..]) => exits.merge = Some(merge),
                (Op::LoopMerge, &[merge, continue_target, ..]) => {
                    (exits.merge, exits.continue_target) = (Some(merge), Some(continue_target));
                }
                (Op::Branch, &[target]) => exits.targets.push((target, String::new())),
                (Op::BranchConditional, &[_condition, if_true, if_false, ..]) => {
                    exits.targets.extend([(if_true, "true".into()), (if_false, "false".into())]);
                }
                (Op::Switch, &[selector, ..]) => exits.add_cases(instruction, selector, definitions),
                _ => {}
            }
        }
        exits
    }

    fn add_cases(&mut self, switch: &Instruction<'_>, selector: u32, definitions: &Definitions) {
        let format = definitions.number_type(selector).and_then(NumberFormat::of);
        let (mut is_selector, mut case) = (true, String::from("default"));
        _ = switch.visit_operands(definitions, |operand| match operand.words {
            _ if std::mem::take(&mut is_selector) => {}
            &[label] if operand.kind == OperandKind::IdRef => self.targets.push((label, std::mem::take(&mut case))),
            value => _ = format.map(|format| format.write(&mut case, value)),
        });
    }
}
