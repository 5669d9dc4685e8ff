//! Saying what is still known of a variable whose value is no longer computed.
//!
//! ```text
//! v = vec3(a, b, c);  DebugValue dir = v;    →    DebugValue dir = undefined;  DebugValue dir[1] = b;
//! ```

use super::Description;
use smallvec::SmallVec;
use spvopt_ir::{Body, Cap, Editor, Form, Query, Type, Value};

type Path = SmallVec<[u32; 4]>;

/// Rewrites each `DebugValue` of a value that `is_dead`, while that value can still be looked at.
pub fn salvage_descriptions(editor: &mut Editor<'_>, is_dead: impl Fn(Value) -> bool) {
    for old in editor.all_values() {
        if !editor.is_present(old) || !editor.is_debug_info(old) {
            continue;
        }
        let Some(description) = Description::of(editor, old).filter(Description::is_value) else { continue };
        let subject = editor.inst(description.subject);
        let is_lost = subject.block().is_some() && is_dead(subject.value());
        let Some(ty) = subject.ty().filter(|&ty| is_lost && editor.allows_phi(ty)) else { continue };
        let pieces = pieces(editor.body(), description.subject, &is_dead).unwrap_or_default();
        if pieces.iter().all(|&(value, _)| is_dead(value)) {
            let undef = editor.globals.undef(ty);
            editor.replace_arg(old, description.subject, undef);
            continue;
        }
        for (value, path) in pieces {
            let known = editor.type_of(value).filter(|_| is_dead(value)).map_or(value, |ty| editor.globals.undef(ty));
            description.emit_piece(editor, old, known, &path);
        }
        editor.remove(old);
    }
}

/// What a dead composite was put together from, each piece overriding those before it. A dead one stands for a part
/// that is unknown.
fn pieces(body: Body<'_>, whole: Value, is_dead: impl Fn(Value) -> bool) -> Option<Vec<(Value, Path)>> {
    // Each with whether what came before leaves its part unknown.
    let (mut pieces, mut pending) = (Vec::new(), vec![(whole, Path::new(), false)]);
    let mut step = 0;
    while let Some((value, path, is_unknown)) = pending.pop() {
        Cap::EXPRESSION.allows_round(&mut step, &body).then_some(())?;
        let value = body.resolve(value);
        let below = |indices: &[u32]| path.iter().chain(indices).copied().collect::<Path>();
        let is_gone = is_dead(value) || body.is_undef(value);
        match body.form(value) {
            _ if matches!(body.value_type(value), Type::Cooperative { .. }) => {}
            Form::Insert { object, composite, path: written } if is_gone => {
                pending.push((object, below(written), false));
                pending.push((composite, path, is_unknown));
                continue;
            }
            Form::Construct { parts } if is_gone && parts.len() <= Cap::EXPRESSION.most => {
                let is_vector = matches!(body.value_type(value), Type::Vector { .. });
                let (first, mut index) = (pending.len(), 0);
                for &part in parts {
                    let width = body.type_of(part).filter(|_| is_vector).map_or(1, |ty| body.lanes(ty));
                    pending.extend((width == 1).then(|| (part, below(&[index]), true)));
                    index += width;
                }
                pending[first..].reverse();
            }
            _ => {}
        }
        if !(is_gone && is_unknown) {
            pieces.push((value, path));
        }
    }
    pieces.iter().any(|&(value, _)| !is_dead(value) && !body.is_undef(value)).then_some(pieces)
}
