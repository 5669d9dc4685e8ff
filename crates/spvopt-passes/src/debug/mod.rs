//! Keeping debug information true as code moves: call sites for inlined code, and values for variables.

mod call_sites;
mod names;
mod repeats;
mod salvage;
mod variables;

pub use call_sites::CallSite;
pub use names::drop_repeated_names;
pub use repeats::remove_repeats;
pub use salvage::salvage_descriptions;
pub use variables::{Description, described_global, make_local};

use spvopt_format::{DebugOp, ExtSet, Op};
use spvopt_ir::{Globals, Inst, Query, Section, Value};

/// The `DebugOperation` that reads through a pointer.
const DEREF: u32 = 0;

/// An imported debug-information set, and the void type that its instructions have.
#[derive(Clone, Copy, Debug)]
struct Set {
    import: Value,
    void: Value,
}

impl Set {
    fn of(code: &impl Query, instruction: Value) -> Option<Self> {
        let inst = code.inst(instruction);
        Some(Self { import: *inst.args().first()?, void: inst.ty()? })
    }

    /// Whether numbers are ids of constants, rather than literals.
    fn is_non_semantic(self, globals: &Globals) -> bool {
        globals.ext_set(self.import) == Some(ExtSet::ShaderDebugInfo)
    }

    fn declare(self, globals: &mut Globals, op: DebugOp, operands: &[Value], literals: &[u32]) -> Value {
        let (args, literals) = ([&[self.import], operands].concat(), [&[op.0], literals].concat());
        globals.append(Section::Declarations, Op::ExtInst, Some(self.void), &args, &literals)
    }

    fn intern(self, globals: &mut Globals, op: DebugOp, operands: &[Value], literals: &[u32]) -> Value {
        let (args, literals) = ([&[self.import], operands].concat(), [&[op.0], literals].concat());
        globals.intern(Op::ExtInst, Some(self.void), &args, &literals)
    }

    fn dereferencing_expression(self, globals: &mut Globals) -> Value {
        let operation = self.intern(globals, DebugOp::Operation, &[], &[DEREF]);
        self.intern(globals, DebugOp::Expression, &[operation], &[])
    }
}

/// Makes global debug instructions say `DebugInfoNone` where they name a function or variable that `is_lost`.
pub fn forget_where(globals: &mut Globals, is_lost: impl Fn(&Globals, Value) -> bool) {
    if !globals.has_debug_info() {
        return;
    }
    let names_lost =
        |inst: &Inst<'_>| globals.is_debug_inst(*inst) && inst.args().iter().any(|&arg| is_lost(globals, arg));
    let all = [Section::Declarations, Section::Trailer].into_iter().flat_map(|section| globals.section(section));
    for instruction in all.filter(names_lost).map(Inst::value).collect::<Vec<_>>() {
        let Some(set) = Set::of(globals, instruction) else { continue };
        let none = set.intern(globals, DebugOp::InfoNone, &[], &[]);
        let args = globals.inst(instruction).args().iter();
        let args: Vec<Value> = args.map(|&arg| if is_lost(globals, arg) { none } else { arg }).collect();
        globals.set_args(instruction, &args);
    }
}
