//! Finding the components of vectors and aggregates that nothing reads, and cutting off what computes them.
//!
//! ```text
//! a = insert(x, v, 0);  b = insert(y, a, 1);  use(b.y)    →    b = insert(y, undef, 1)
//! ```

use spvopt_format::{Class, Glsl, Op};
use spvopt_ir::analysis::{Effects, Needs, Parts as Components, effects_of};
use spvopt_ir::{Body, Editor, Form, Inst, Query, Type, Value};

const ALL: Components = Needs::WHOLE;
/// This component's bit also stands for all later ones.
const LAST: u32 = Needs::PART_COUNT - 1;

fn bit(index: u32) -> Components {
    1 << index.min(LAST)
}

fn is_builder(op: Op) -> bool {
    matches!(op, Op::CompositeInsert | Op::CompositeConstruct | Op::VectorShuffle)
}

/// Returns whether it changed anything. What it cuts off is left for dead code removal.
pub fn remove_dead_components(editor: &mut Editor<'_>) -> bool {
    let builders: Vec<Value> = editor.all_insts().filter(|inst| is_builder(inst.op())).map(Inst::value).collect();
    if builders.is_empty() || editor.globals.has_long_vectors() {
        return false;
    }
    editor.tidy();
    let live = live_components(editor.body());
    let before = editor.revision();
    for value in builders.into_iter().filter(|&value| live.of(value) != 0) {
        let inst = editor.inst(value);
        let is_all_read = live.of(value) == ALL && inst.op() == Op::CompositeConstruct;
        if is_all_read || !editor.is_present(value) || inst.ty().is_none_or(|ty| !editor.allows_phi(ty)) {
            continue;
        }
        if let Form::Insert { composite, path: &[index, ..], .. } = inst.form()
            && live.of(value) & bit(index) == 0
            && editor.resolve(composite) != value
        {
            editor.forward(value, composite);
            continue;
        }
        let mut unread = smallvec::SmallVec::<[usize; 4]>::new();
        demands(editor.body(), inst, live.of(value), |index, _, demand| unread.extend((demand == 0).then_some(index)));
        for index in unread {
            let operand = editor.inst(editor.inst(value).args()[index]);
            if let Some(ty) = operand.ty().filter(|&ty| operand.value().is_local() && editor.allows_phi(ty)) {
                let undef = editor.globals.undef(ty);
                editor.set_arg(value, index, undef);
            }
        }
    }
    editor.revision() != before
}

fn live_components(body: Body<'_>) -> Needs {
    let mut live = Needs::new(&body);
    for &block in body.order().blocks().iter().rev() {
        for inst in body.insts_backward(block) {
            // An unused load or division may yet stay, and must then keep its operands.
            let is_whole = live.of(inst.value()) == ALL
                || effects_of(&body, inst).intersects(Effects::SIDE_EFFECTS | Effects::READS | Effects::GUARDED);
            live.pass(inst.value(), if is_whole { ALL } else { 0 });
            add_demands(body, inst, &mut live);
        }
    }
    while let Some(value) = live.next_late() {
        add_demands(body, body.function.local(value), &mut live);
    }
    live
}

#[inline(always)]
fn add_demands(body: Body<'_>, inst: Inst<'_>, live: &mut Needs) {
    match live.of(inst.value()) {
        0 => {}
        ALL if !is_builder(inst.op()) && inst.op() != Op::CompositeExtract => live.add_operands(inst),
        wanted => demands(body, inst, wanted, |_, operand, demand| live.add(operand, demand)),
    }
}

/// Tells `demand` each operand's index, the operand, and the components of it that the `wanted` ones of the result
/// need.
#[inline]
fn demands(body: Body<'_>, inst: Inst<'_>, wanted: Components, mut demand: impl FnMut(usize, Value, Components)) {
    let lanes = |value: Value| body.type_of(value).map_or(1, |ty| body.lanes(ty));
    let has_parts = |value: Value| {
        matches!(
            body.value_type(value),
            Type::Vector { .. } | Type::Matrix { .. } | Type::Array { .. } | Type::Struct { .. }
        )
    };
    let all_if = |is_wanted: bool| if is_wanted { ALL } else { 0 };
    match inst.form() {
        Form::Extract { composite, path: &[index, ..] } if has_parts(composite) => demand(0, composite, bit(index)),
        Form::Insert { object, composite, path: &[index, ref deeper @ ..] } if has_parts(composite) => {
            demand(0, object, all_if(wanted & bit(index) != 0));
            let overwritten = if deeper.is_empty() && index < LAST { bit(index) } else { 0 };
            let count = body.type_of(composite).and_then(|ty| body.part_count(ty)).filter(|&count| count <= LAST);
            demand(1, composite, wanted & !overwritten & count.map_or(ALL, |count| (1 << count) - 1));
        }
        Form::Shuffle { first, second, lanes: picks } => {
            let (mut from, width) = ([0, 0], lanes(first));
            for (&pick, _) in picks.iter().zip(0..).filter(|&(&pick, lane)| pick != u32::MAX && wanted & bit(lane) != 0)
            {
                from[usize::from(pick >= width)] |= bit(if pick >= width { pick - width } else { pick });
            }
            demand(0, first, from[0]);
            demand(1, second, from[1]);
        }
        Form::Construct { parts } if has_parts(inst.value()) => {
            let (is_vector, mut start) = (lanes(inst.value()) > 1, 0);
            for (index, &part) in parts.iter().enumerate() {
                let width = if is_vector { lanes(part) } else { 1 };
                let covered =
                    (0..width).filter(|lane| wanted & bit(start + lane) != 0).fold(0, |all, lane| all | bit(lane));
                demand(index, part, if width == 1 { all_if(covered != 0) } else { covered });
                start += width;
            }
        }
        form => {
            let passes_through = wanted != ALL
                && (matches!(form, Form::Phi { .. } | Form::Copy { .. } | Form::Select { .. })
                    || is_componentwise(body, inst) && lanes(inst.value()) > 1);
            for (index, &operand) in inst.args().iter().enumerate() {
                demand(index, operand, if passes_through && has_parts(operand) { wanted } else { ALL });
            }
        }
    }
}

/// Whether each component of the result depends on that component of the operands, and no value of them harms another.
fn is_componentwise(body: Body<'_>, inst: Inst<'_>) -> bool {
    #[rustfmt::skip]
    const FUNCTIONS: &[Glsl] = &[
        Glsl::FAbs, Glsl::SAbs, Glsl::FSign, Glsl::SSign, Glsl::Floor, Glsl::Ceil, Glsl::Trunc, Glsl::Round,
        Glsl::RoundEven, Glsl::Fract, Glsl::FMin, Glsl::FMax, Glsl::NMin, Glsl::NMax, Glsl::UMin, Glsl::UMax, Glsl::SMin,
        Glsl::SMax, Glsl::FClamp, Glsl::NClamp, Glsl::FMix, Glsl::Fma, Glsl::Step, Glsl::SmoothStep, Glsl::Sqrt,
        Glsl::InverseSqrt, Glsl::Pow, Glsl::Exp, Glsl::Exp2, Glsl::Log, Glsl::Log2, Glsl::Sin, Glsl::Cos,
    ];
    if let Some((function, _)) = body.glsl(inst.value()) {
        return FUNCTIONS.contains(&function);
    }
    let op = inst.op();
    matches!(
        op,
        Op::FAdd
            | Op::FSub
            | Op::FMul
            | Op::FDiv
            | Op::FNegate
            | Op::VectorTimesScalar
            | Op::IAdd
            | Op::ISub
            | Op::IMul
            | Op::SNegate
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::Not
            | Op::ConvertSToF
            | Op::ConvertUToF
            | Op::FConvert
            | Op::UConvert
            | Op::SConvert
    ) || op.class() == Class::RelationalAndLogical
}
