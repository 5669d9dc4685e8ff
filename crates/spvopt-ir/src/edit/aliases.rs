//! Clearing up after instructions have been replaced or removed.

use super::Editor;
use crate::arena::{Arena, REMOVED, Record};
use crate::{Function, Query, Value};
use spvopt_format::{DebugOp, Op};

/// What a local value stands for. The chain of aliases is shortened on the way, so that long ones cost linear time.
#[inline]
fn follow(records: &mut [Record], value: Value) -> Value {
    let replacement =
        |records: &[Record], value: Value| if value.is_local() { records[value.index()].replacement() } else { None };
    let mut end = value;
    while let Some(next) = replacement(records, end) {
        end = next;
    }
    let mut link = value;
    while let Some(next) = replacement(records, link).filter(|&next| next != end) {
        records[link.index()].ty = Some(end);
        link = next;
    }
    end
}

impl Editor<'_> {
    /// Rewrites one instruction's uses of replaced values, so that its operands can be compared.
    #[inline]
    pub fn resolve_args(&mut self, value: Value) {
        let Arena { records, args, .. } = &mut self.function.arena;
        for arg in &mut args[records[value.index()].args.range()] {
            if arg.is_local() && records[arg.index()].op == REMOVED {
                *arg = follow(records, *arg);
            }
        }
    }

    /// Rewrites every use of a replaced value, and removes the debug instructions whose subject is gone.
    pub fn resolve_aliases(&mut self) {
        if !std::mem::take(&mut self.function.has_aliases) {
            return;
        }
        let has_debug_info = self.globals.has_debug_info();
        for value in self.values_since(0) {
            self.resolve_args(value);
            if has_debug_info && self.function.arena.inst(value).op() == Op::ExtInst && self.is_debug_info(value) {
                self.follow_subject(value);
            }
        }
        let Function { variables, arena, has_aliases, .. } = self.function;
        variables.retain(|&variable| !arena.inst(variable).is_removed());
        *has_aliases = false;
    }

    /// Keeps a debug instruction valid after what it describes was replaced or removed.
    fn follow_subject(&mut self, description: Value) {
        if self.inst(description).args().iter().any(|&arg| self.inst(arg).is_removed()) {
            return self.remove(description);
        }
        // Only a variable or a parameter can be declared, and an argument that replaces a parameter may be neither.
        let Some((DebugOp::Declare, &[_, subject, ..])) = self.debug_info(description) else { return };
        if matches!(self.op(subject), Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter)
            || self.is_debug_info(subject)
        {
            return;
        }
        if self.storage_class(subject).is_some() {
            self.remove(description);
        } else {
            let args = self.inst(description).args().to_vec();
            self.rewrite(description, Op::ExtInst, &args, &[DebugOp::Value.0]);
        }
    }

    /// Frees the records of removed instructions if they are many, so that later walks and tables are smaller.
    /// The local values keep their order but not their handles: none that was held before means anything after.
    pub fn compact(&mut self) {
        self.tidy();
        let Function { arena: Arena { records, args, positions, .. }, blocks, parameters, variables, .. } =
            self.function;
        let mut kept = 0;
        let mut number = |record: &Record| {
            let is_kept = record.op != REMOVED;
            kept += usize::from(is_kept);
            is_kept.then(|| Value::local(kept - 1))
        };
        let numbers: Vec<Option<Value>> = records.iter().map(&mut number).collect();
        if kept * 4 > records.len() * 3 {
            return;
        }

        let renumber = |value: &mut Value| {
            if value.is_local() {
                *value = numbers[value.index()].expect("nothing refers to a removed instruction");
            }
        };
        records.retain_mut(|record| {
            if record.op != REMOVED {
                args[record.args.range()].iter_mut().chain(&mut record.prev).chain(&mut record.next).for_each(renumber);
            }
            record.op != REMOVED
        });
        blocks.iter_mut().flat_map(|block| block.first.iter_mut().chain(&mut block.last)).for_each(renumber);
        parameters.iter_mut().chain(variables).for_each(renumber);
        positions.clear();
    }
}
