//! All the inputs' instructions, in one list.

use smallvec::SmallVec;
use spvopt_format::binary::{Header, decode_string};
use spvopt_format::{Decoration, Op, StorageClass};
use std::ops::{Index, IndexMut};

/// An instruction's place in the list, which also stands for its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Word {
    Id(Id),
    Literal(u32),
}

impl Word {
    pub fn id(self) -> Option<Id> {
        if let Self::Id(id) = self { Some(id) } else { None }
    }

    pub fn literal(self) -> Option<u32> {
        if let Self::Literal(word) = self { Some(word) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Option<Id>,
    pub operands: SmallVec<[Word; 4]>,
    /// The index of the input that it came from.
    pub input: usize,
}

impl Inst {
    /// The operands that are ids.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> {
        self.operands.iter().filter_map(|word| word.id())
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.op, Op::Variable | Op::UntypedVariableKHR)
    }

    /// That of a variable or a pointer type.
    pub fn storage(&self) -> Option<StorageClass> {
        let has_one = self.is_variable() || matches!(self.op, Op::TypePointer | Op::TypeUntypedPointerKHR);
        self.operands.first().filter(|_| has_one)?.literal().map(StorageClass)
    }
}

/// The string that some operands spell.
pub fn text(words: &[Word]) -> String {
    decode_string(&words.iter().map_while(|word| word.literal()).collect::<Vec<_>>())
}

/// The parts of a module, in order. The functions come before the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    ModuleProcessed,
    Annotations,
    Declarations,
    Graphs,
}

/// A function with the lines before it, or an instruction that stands between functions.
#[derive(Debug, Default)]
pub struct Piece {
    pub function: Option<Id>,
    pub insts: Vec<Id>,
    pub has_blocks: bool,
}

#[derive(Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    pub header: Header,
}

#[derive(Debug, Default)]
pub struct Program<'a> {
    pub sources: Vec<Source<'a>>,
    pub pieces: Vec<Piece>,
    insts: Vec<Inst>,
    sections: [Vec<Id>; Section::Graphs as usize + 1],
    /// What stands for each instruction: itself, another, or nothing once it is removed.
    fates: Vec<Option<Id>>,
    /// The names and decorations of each target.
    notes: rustc_hash::FxHashMap<Id, SmallVec<[Id; 4]>>,
}

impl Program<'_> {
    pub fn count(&self) -> usize {
        self.insts.len()
    }

    /// Makes an instruction that is nowhere yet.
    pub fn add(&mut self, inst: Inst) -> Id {
        let id = Id(self.insts.len() as u32);
        self.insts.push(inst);
        self.fates.push(Some(id));
        id
    }

    pub fn place(&mut self, section: Section, id: Id) {
        self.sections[section as usize].push(id);
        if let (Section::Names | Section::Annotations, Some(target)) = (section, self.target(id)) {
            self.notes.entry(target).or_default().push(id);
        }
    }

    /// The instructions of a section that are neither removed nor replaced.
    pub fn section(&self, section: Section) -> impl Iterator<Item = Id> + Clone {
        self.sections[section as usize].iter().copied().filter(|&id| self.is_kept(id))
    }

    pub fn is_kept(&self, id: Id) -> bool {
        self.fates[id.index()] == Some(id)
    }

    pub fn remove(&mut self, id: Id) {
        self.fates[id.index()] = None;
    }

    pub fn replace(&mut self, id: Id, other: Id) {
        self.fates[id.index()] = Some(other);
    }

    /// What stands for an id. Each step replaces only with what it keeps, so the chain is no longer than the steps.
    pub fn resolve(&self, mut id: Id) -> Id {
        while let Some(next) = self.fates[id.index()].filter(|&next| next != id) {
            id = next;
        }
        id
    }

    /// What a name, a decoration or an execution mode is about.
    pub fn target(&self, note: Id) -> Option<Id> {
        self[note].operands.first()?.id()
    }

    /// The names and decorations of a target and of its members.
    pub fn notes(&self, target: Id) -> impl Iterator<Item = Id> {
        self.notes.get(&target).into_iter().flatten().copied().filter(|&note| self.is_kept(note))
    }

    /// A decoration of the whole target: the instruction, and the decoration's own operands.
    pub fn decoration(&self, target: Id, wanted: Decoration) -> Option<(Id, &[Word])> {
        self.notes(target).find_map(|note| match (self[note].op, &*self[note].operands) {
            (Op::Decorate, [_, Word::Literal(found), rest @ ..]) if *found == wanted.0 => Some((note, rest)),
            _ => None,
        })
    }

    /// What messages call the input that an instruction came from.
    pub fn origin(&self, id: Id) -> &str {
        self.sources[self[id].input].name
    }

    /// The type of a function, which is not that of its result, or of any other value.
    pub fn type_of(&self, id: Id) -> Option<Id> {
        if self[id].op == Op::Function { self[id].ids().next() } else { self[id].ty }
    }
}

impl Index<Id> for Program<'_> {
    type Output = Inst;

    fn index(&self, id: Id) -> &Inst {
        &self.insts[id.index()]
    }
}

impl IndexMut<Id> for Program<'_> {
    fn index_mut(&mut self, id: Id) -> &mut Inst {
        &mut self.insts[id.index()]
    }
}

/// Two declarations that have become one, so that their types must become one too.
#[derive(Clone, Copy, Debug)]
pub struct Bond {
    pub dropped: Id,
    pub kept: Id,
}

/// An `OpEntryPoint` with its operands named.
pub struct EntryPoint<'a> {
    pub model: spvopt_format::ExecutionModel,
    pub function: Id,
    pub name: &'a [Word],
    pub interface: &'a [Word],
}

impl<'a> EntryPoint<'a> {
    pub fn of(inst: &'a Inst) -> Option<Self> {
        let start = usize::from(inst.op == Op::ConditionalEntryPointINTEL);
        let &[Word::Literal(model), Word::Id(function), ref rest @ ..] = inst.operands.get(start..)? else {
            return None;
        };
        let (name, interface) = rest.split_at(rest.partition_point(|word| word.id().is_none()));
        Some(Self { model: spvopt_format::ExecutionModel(model), function, name, interface })
    }
}
