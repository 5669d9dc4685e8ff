//! Giving results ids that depend on what they are, so that similar modules compress well together.

use rustc_hash::FxHashMap;
use spvopt_ir::{Inst, Module, Query, Section, Value, ValueMap};

/// The least range of ids. Modules that share it give equal things equal ids.
const MIN_RANGE: usize = 1 << 14;
/// How many instructions on each side give one in a function its identity.
const CONTEXT: usize = 2;

/// FNV-1a over words. The result must not depend on the host or on a library's version.
fn hash(words: impl IntoIterator<Item = u32>) -> u32 {
    words.into_iter().fold(0x811C_9DC5, |hash: u32, word| (hash ^ word).wrapping_mul(0x0100_0193).rotate_left(5))
}

/// Hands out the free id nearest above a hash.
struct Allocator {
    range: u32,
    /// For each id that is taken, one further on that was free when it was last looked at.
    skip: FxHashMap<u32, u32>,
}

impl Allocator {
    fn take(&mut self, hash: u32) -> u32 {
        let start = 1 + hash % self.range;
        let passed: Vec<u32> = std::iter::successors(Some(start), |id| self.skip.get(id).copied()).collect();
        let free = passed[passed.len() - 1];
        self.skip.extend(passed.into_iter().map(|id| (id, free + 1)));
        free
    }
}

pub fn canonicalize_ids(module: &mut Module) {
    let globals = &module.globals;
    let count = globals.value_count() + module.functions().iter().map(|function| function.value_count()).sum::<usize>();
    let mut ids = Allocator {
        range: (2 * count).next_power_of_two().clamp(MIN_RANGE, 1 << 21) as u32,
        skip: FxHashMap::default(),
    };

    let mut hashes = ValueMap::new(0, 0);
    let of_global = |hashes: &ValueMap<u32>, inst: Inst<'_>| {
        let name =
            globals.annotations(inst.notes().names).filter(|name| name.member.is_none()).flat_map(|name| name.literals);
        let operands = inst.ty().into_iter().chain(inst.args().iter().copied()).map(|operand| hashes[operand]);
        hash([inst.op().0.into()].into_iter().chain(operands).chain(inst.literals().iter().chain(name).copied()))
    };
    let declared = Section::ALL.into_iter().flat_map(|section| globals.section(section));
    let mut global_ids: FxHashMap<Value, u32> = FxHashMap::default();
    for inst in declared
        .chain(module.functions().iter().map(|function| globals.inst(function.value())))
        .filter(|inst| inst.has_result())
    {
        hashes[inst.value()] = of_global(&hashes, inst);
        global_ids.insert(inst.value(), ids.take(hashes[inst.value()]));
    }

    let mut local_ids = Vec::new();
    for body in module.bodies() {
        let declared = body.parameters().iter().copied().chain(body.variables()).map(|value| body.inst(value));
        let code: Vec<Inst<'_>> = declared.chain(body.blocks().flat_map(|block| body.function.insts(block))).collect();
        let (mut values, mut labels) = (body.value_map(0), body.block_map(0));
        for (place, inst) in code.iter().enumerate() {
            let around = code[place.saturating_sub(CONTEXT)..code.len().min(place + CONTEXT + 1)]
                .iter()
                .map(|near| near.op().0.into());
            let identity = hash([hashes[body.value()], inst.ty().map_or(0, |ty| hashes[ty])].into_iter().chain(around));
            if inst.has_result() {
                values[inst.value()] = ids.take(identity);
            }
            if let Some(block) = inst.block().filter(|&block| body.first(block) == Some(inst.value())) {
                labels[block] = ids.take(!identity);
            }
        }
        local_ids.push((values, labels));
    }
    module.assign_ids(|value| global_ids.get(&value).copied().unwrap_or(0), &local_ids);
}
