//! Which types, constants, strings and instruction sets are the same.
//!
//! Each is looked up by its description, after the declarations that it is made of. Types that refer to each other
//! through forward pointers are looked up together.

use crate::components;
use crate::program::{Bond, Id, Program, Section, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::Op;

/// A part of a description.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Token {
    Begin(Op),
    Literal(u32),
    /// Another declaration, and once that is settled, its class.
    Other(Id),
    /// The declaration with this number in the same cycle.
    Fellow(usize),
}

impl From<Word> for Token {
    fn from(word: Word) -> Self {
        match word {
            Word::Id(id) => Self::Other(id),
            Word::Literal(word) => Self::Literal(word),
        }
    }
}

/// For each instruction, one that is the same and stands for all such.
pub struct Classes(Vec<Id>);

impl Classes {
    /// Compares operands and decorations, and no names.
    pub fn by_structure(program: &Program<'_>) -> Self {
        Self::new(program, |_| false)
    }

    pub fn of(&self, id: Id) -> Id {
        self.0[id.index()]
    }

    fn new(program: &Program<'_>, keeps_names: impl Fn(Id) -> bool) -> Self {
        let descriptions: FxHashMap<_, _> =
            mergeable(program).map(|id| (id, describe(program, id, keeps_names(id)))).collect();
        let classes = Self((0..program.count() as u32).map(Id).collect());
        let mut table = Table { descriptions: &descriptions, classes, singles: <_>::default(), cycles: <_>::default() };
        let parts = |id| others(&descriptions[&id]).filter(|part| descriptions.contains_key(part));
        components::in_dependency_order(program.count(), mergeable(program), parts, |members| match *members {
            [single] => table.settle(single),
            _ => table.settle_cycle(members),
        });
        table.classes
    }

    /// A description of any declaration's type, operands and decorations, which is equal for those that are alike.
    pub fn fingerprint(&self, program: &Program<'_>, id: Id) -> impl Eq + std::hash::Hash + Clone + use<> {
        self.settled(&describe(program, id, false))
    }

    fn settled(&self, description: &[Token]) -> Vec<Token> {
        let settle = |&token| if let Token::Other(id) = token { Token::Other(self.of(id)) } else { token };
        description.iter().map(settle).collect()
    }
}

/// Merges all that is the same. Structs with different names stay apart, since debuggers, reflection and translators
/// show those names, unless a bond needs them to be one type.
pub fn merge(program: &mut Program<'_>, shapes: &Classes, bonds: &[Bond]) {
    let bound = bonds.iter().flat_map(|bond| [bond.dropped, bond.kept]);
    let mut pending: Vec<Id> = bound.flat_map(|id| program[id].ty.into_iter().chain(program[id].ids())).collect();
    let mut shared = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        if program[ty].op.is_type() && shared.insert(shapes.of(ty)) {
            pending.extend(program[ty].ids());
        }
    }
    let classes = Classes::new(program, |id| program[id].op == Op::TypeStruct && !shared.contains(&shapes.of(id)));
    for id in mergeable(program).collect::<Vec<_>>() {
        program.replace(id, classes.of(id));
    }
}

fn mergeable(program: &Program<'_>) -> impl Iterator<Item = Id> {
    let sections = [Section::Imports, Section::Sources, Section::Declarations];
    sections.into_iter().flat_map(|section| program.section(section)).filter(|&id| {
        let op = program[id].op;
        let is_continued = id.index() + 1 < program.count() && continues(program[Id(id.0 + 1)].op);
        (op.is_type() || op.is_constant() || matches!(op, Op::ExtInstImport | Op::String | Op::Undef))
            && op.info().is_some_and(|info| info.has_result)
            && !is_continued
    })
}

fn continues(op: Op) -> bool {
    matches!(
        op,
        Op::TypeStructContinuedINTEL | Op::ConstantCompositeContinuedINTEL | Op::SpecConstantCompositeContinuedINTEL
    )
}

fn describe(program: &Program<'_>, id: Id, keeps_names: bool) -> Vec<Token> {
    let token = |&word: &Word| word.id().map_or(word.into(), |id| Token::Other(program.resolve(id)));
    let inst = &program[id];
    let mut description = vec![Token::Begin(inst.op)];
    description.extend(inst.ty.map(Token::Other));
    match (inst.op, &*inst.operands) {
        // Front ends differ in the type that they give to a length.
        (Op::TypeArray, [element, Word::Id(length)]) if program[*length].op == Op::Constant => {
            let digits = program[*length].operands.iter().chain([&Word::Literal(0)]).take(2);
            description.extend([element].into_iter().chain(digits).map(token));
        }
        (_, operands) => description.extend(operands.iter().map(token)),
    }
    let mut notes: Vec<Vec<Token>> = program
        .notes(id)
        .map(|note| &program[note])
        .filter(|note| keeps_names || !matches!(note.op, Op::Name | Op::MemberName))
        .map(|note| [Token::Begin(note.op)].into_iter().chain(note.operands[1..].iter().map(token)).collect())
        .collect();
    notes.sort_unstable();
    notes.dedup();
    description.extend(notes.into_iter().flatten());
    description
}

fn others(description: &[Token]) -> impl Iterator<Item = Id> {
    description.iter().filter_map(|&token| if let Token::Other(id) = token { Some(id) } else { None })
}

struct Table<'a> {
    descriptions: &'a FxHashMap<Id, Vec<Token>>,
    classes: Classes,
    singles: FxHashMap<Vec<Token>, Id>,
    /// The members of each cycle, in the order of its description.
    cycles: FxHashMap<Vec<Token>, Vec<Id>>,
}

impl Table<'_> {
    fn settle(&mut self, id: Id) {
        self.classes.0[id.index()] = *self.singles.entry(self.classes.settled(&self.descriptions[&id])).or_insert(id);
    }

    /// Describes a cycle breadth first, from a member that does not depend on the order of the declarations.
    fn settle_cycle(&mut self, members: &[Id]) {
        let is_member: FxHashSet<Id> = members.iter().copied().collect();
        let outline = |id: Id, number: &mut dyn FnMut(Id) -> usize| -> Vec<Token> {
            let relative = |token| match token {
                Token::Other(other) if is_member.contains(&other) => Token::Fellow(number(other)),
                _ => token,
            };
            self.classes.settled(&self.descriptions[&id]).into_iter().map(relative).collect()
        };
        let mut order = Vec::from_iter(members.iter().copied().min_by_key(|&id| outline(id, &mut |_| 0)));
        let (mut numbers, mut description) = (FxHashMap::from_iter(order.iter().map(|&first| (first, 0))), Vec::new());
        for index in 0..members.len() {
            description.extend(outline(order[index], &mut |fellow| {
                *numbers.entry(fellow).or_insert_with(|| {
                    order.push(fellow);
                    order.len() - 1
                })
            }));
        }
        let firsts = self.cycles.entry(description).or_insert_with(|| order.clone());
        order.iter().zip(&*firsts).for_each(|(id, &first)| self.classes.0[id.index()] = first);
        // A declaration outside the cycle may equal one inside.
        for id in order {
            self.singles.entry(self.classes.settled(&self.descriptions[&id])).or_insert(self.classes.of(id));
        }
    }
}
