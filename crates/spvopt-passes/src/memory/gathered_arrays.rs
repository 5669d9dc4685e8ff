//! Reading a table where it is, instead of gathering it into a local array to pick a few elements.
//!
//! ```text
//! a[0] = buffer[n];  a[1] = buffer[n + 1];  a[2] = buffer[n + 2];  x = a[i];    →    x = buffer[n + i];
//! ```

use smallvec::SmallVec;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::analysis::{LoopNest, Memory, Move, Uses, VariableUses, is_ordinary_variable, may_move, root_of};
use spvopt_ir::{Body, ChainKind, Editor, Form, Query, Type, Value, ValueMap};
use std::cell::OnceCell;

/// An access to one element of a local array.
#[derive(Clone, Copy, Debug)]
struct Element {
    access: Value,
    index: Value,
}

/// An array whose elements are each written once, with a load.
struct Table {
    /// The store of each element, in their order, and the load that it stores.
    copies: Vec<(Value, Value)>,
    reads: Vec<Element>,
    /// The first element's access chain, and the operand that counts up from there.
    source: Value,
    place: usize,
}

/// Returns whether any array is no longer read.
pub fn read_tables_in_place(editor: &mut Editor<'_>) -> bool {
    let is_array = |&variable: &Value| {
        editor.pointee(variable).is_some_and(|ty| editor.op(ty) == Op::TypeArray)
            && editor.op(variable) == Op::Variable
            && is_ordinary_variable(editor, variable)
    };
    let arrays: Vec<Value> = editor.variables().filter(is_array).collect();
    if arrays.is_empty() || !editor.is_structured() {
        return false;
    }
    editor.tidy();
    let body = editor.body();
    let uses = Uses::among(body, VariableUses::new(body).iter(body));
    let surroundings = OnceCell::new();
    let is_sound = |table: &Table| surroundings.get_or_init(|| Surroundings::of(body)).allow(body, table);
    let tables: Vec<Table> =
        arrays.into_iter().filter_map(|array| Table::of(body, &uses, array)).filter(is_sound).collect();
    tables.iter().for_each(|table| table.redirect(editor));
    !tables.is_empty()
}

impl Table {
    fn of(body: Body<'_>, uses: &Uses, array: Value) -> Option<Self> {
        let users = |pointer| uses.of(pointer).iter().copied().filter(move |&user| !body.is_debug_info(user));
        let (mut copies, mut reads) = (Vec::new(), Vec::new());
        for chain in users(array) {
            let Form::Chain { indices: &[index], kind: ChainKind::Plain, .. } = body.form(chain) else { return None };
            for access in users(chain) {
                match body.form(access) {
                    _ if !body.inst(access).literals().is_empty() => return None,
                    Form::Load { .. } if is_word(body, index) => reads.push(Element { access, index }),
                    Form::Store { pointer, value, .. } if pointer == chain => {
                        copies.push((body.constant_index(index)?, access, value))
                    }
                    _ => return None,
                }
            }
        }
        copies.sort_by_key(|copy| copy.0);
        let is_filled = copies.iter().map(|copy| copy.0).eq(0..body.part_count(body.pointee(array)?)?);
        if !is_filled || reads.is_empty() || reads.len() >= copies.len() {
            return None;
        }
        let chains: Vec<Value> = copies.iter().map(|copy| source_chain(body, copy.2)).collect::<Option<_>>()?;
        let copies = copies.into_iter().map(|(_, store, load)| (store, load)).collect();
        Some(Self { copies, reads, source: chains[0], place: counting_operand(body, &chains)? })
    }

    fn redirect(&self, editor: &mut Editor<'_>) {
        let start = editor.inst(self.source).args()[self.place];
        for &Element { access, mut index } in &self.reads {
            if editor.scalar(start) != Some(0) {
                index = editor.insert(access, Op::IAdd, editor.type_of(start), &[index, start], &[]);
            }
            let chain = editor.insert_copy(access, self.source);
            editor.set_arg(chain, self.place, index);
            editor.rewrite(access, Op::Load, &[chain], &[]);
        }
    }
}

/// A narrower index could overflow when the table's start is added.
fn is_word(body: Body<'_>, index: Value) -> bool {
    body.value_type(index).width() == Some(32) && body.marks(index).is_empty()
}

/// The access chain that a plain load from one buffer goes through.
fn source_chain(body: Body<'_>, load: Value) -> Option<Value> {
    let Form::Load { pointer, .. } = body.form(load) else { return None };
    let is_in_buffer = matches!(body.storage_class(pointer)?, StorageClass::StorageBuffer | StorageClass::Uniform)
        && body.op(body.pointee(root_of(&body, pointer))?) == Op::TypeStruct;
    let is_plain = matches!(body.form(pointer), Form::Chain { kind: ChainKind::Plain, .. })
        && body.inst(load).literals().is_empty()
        && body.marks(pointer).is_empty();
    (is_in_buffer && is_plain).then_some(pointer)
}

/// The one operand in which some chains differ, if it indexes an array and grows by one from each to the next.
fn counting_operand(body: Body<'_>, chains: &[Value]) -> Option<usize> {
    let [first, second] = [chains.first()?, chains.get(1)?].map(|&chain| body.inst(chain).args());
    let is_same = |a: Value, b: Value| a == b || body.scalar(a).is_some_and(|bits| body.scalar(b) == Some(bits));
    let place = first.iter().zip(second).position(|(&a, &b)| !is_same(a, b))?;
    let (&base, outer) = first[..place].split_first()?;
    let indexed = body.type_at(body.pointee(base)?, outer)?;
    let (term, start) = term_and_offset(body, first[place])?;
    let is_in_step = |(&chain, number): (&Value, u32)| {
        let args = body.inst(chain).args();
        args.len() == first.len()
            && (0..args.len()).all(|at| at == place || is_same(args[at], first[at]))
            && term_and_offset(body, args[place]) == Some((term, start.wrapping_add(number)))
    };
    let is_array = matches!(body.ty(indexed), Type::Array { .. } | Type::RuntimeArray { .. });
    (is_array && chains.iter().zip(0..).all(is_in_step)).then_some(place)
}

/// An index as the sum of a value, if it has one, and a constant.
fn term_and_offset(body: Body<'_>, index: Value) -> Option<(Option<Value>, u32)> {
    let inst = body.inst(index);
    let sum = match (inst.op(), inst.args()) {
        (Op::IAdd, &[term, addend]) => body.constant_index(addend).map(|offset| (Some(term), offset)),
        _ => body.constant_index(index).map(|constant| (None, constant)),
    };
    is_word(body, index).then(|| sum.unwrap_or((Some(index), 0)))
}

/// What is worked out only for a function that has a table.
struct Surroundings<'a> {
    /// Each instruction's place in the function's order.
    places: ValueMap<u32>,
    nest: LoopNest,
    memory: Memory<'a>,
}

impl<'a> Surroundings<'a> {
    fn of(body: Body<'a>) -> Self {
        let mut places = body.value_map(0);
        body.values_in_order().into_iter().zip(0..).for_each(|(value, place)| places[value] = place);
        Self { places, nest: LoopNest::new(&body), memory: Memory::new(body, body.globals.memory()) }
    }

    /// Whether the table is filled before each read, which runs no more often and would find the same in the buffer.
    fn allow(&self, body: Body<'_>, table: &Table) -> bool {
        let block = |value: Value| body.inst(value).block();
        let stores = table.copies.iter().map(|&(store, _)| store);
        let Some((last, Some(home))) = stores.clone().max_by_key(|&store| self.places[store]).map(|at| (at, block(at)))
        else {
            return false;
        };
        let follows = |&read: &Value| {
            self.places[last] < self.places[read]
                && block(read).is_some_and(|site| {
                    body.dominators().dominates(home, site) && self.nest.innermost(site) == self.nest.innermost(home)
                })
        };
        let reads: SmallVec<[Value; 4]> = table.reads.iter().map(|read| read.access).collect();
        let may_wait = |&(_, load): &(Value, Value)| {
            may_move(body, load, Move::RECOMPUTE).is_ok()
                || may_move(body, load, Move::RECOMPUTE.past_no_aliases()).is_ok()
                    && self.memory.is_intact_at(body, load, reads.iter().copied())
        };
        stores.into_iter().all(|store| block(store) == Some(home))
            && reads.iter().all(follows)
            && table.copies.iter().all(may_wait)
    }
}
