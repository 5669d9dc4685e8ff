//! Passing whole variables, as logical addressing requires.
//!
//! ```text
//! f(&s.x);    →    t = s.x;  f(&t);  s.x = t;
//! ```

use spvopt_format::{Capability, Op, StorageClass};
use spvopt_ir::{ChainKind, Editor, Form, Query, Type, Value};

pub fn pass_parts_through_variables(editor: &mut Editor<'_>) {
    if editor.globals.has_capability(Capability::Addresses) {
        return;
    }
    for call in editor.values_in_order() {
        let (Form::Call { callee, arguments }, Some(next)) = (editor.form(call), editor.next(call)) else { continue };
        let Form::Function { function_type, .. } = editor.form(callee) else { continue };
        let Type::Function { parameters, .. } = editor.ty(function_type) else { continue };
        let is_local_part = |&(&argument, &parameter): &(&Value, &Value)| {
            matches!(editor.form(argument), Form::Chain { kind: ChainKind::Plain, .. })
                && editor.ty(parameter)
                    == Type::Pointer { storage: StorageClass::Function, pointee: editor.pointee(argument) }
        };
        let parts: Vec<Value> = arguments.iter().zip(parameters).filter(is_local_part).map(|(&part, _)| part).collect();
        for part in parts {
            // A part that is passed twice gets one variable.
            let Some(ty) = editor.pointee(part).filter(|_| editor.inst(call).args().contains(&part)) else { continue };
            let variable = editor.add_variable(ty, None);
            for (anchor, from, to) in [(call, part, variable), (next, variable, part)] {
                let value = editor.insert(anchor, Op::Load, Some(ty), &[from], &[]);
                editor.insert(anchor, Op::Store, None, &[to, value], &[]);
            }
            editor.replace_arg(call, part, variable);
        }
    }
}
