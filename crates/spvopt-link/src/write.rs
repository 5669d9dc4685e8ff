//! Writing what is kept, with ids numbered in the order that they are mentioned.

use crate::job::Result;
use crate::order;
use crate::program::{Id, Piece, Program, Section, Word};
use rustc_hash::FxHashSet;
use spvopt_format::Op;
use spvopt_format::binary::{HEADER_WORDS, Header, encode, first_word};

struct Writer<'a> {
    program: &'a Program<'a>,
    words: Vec<u32>,
    /// Zero for what has no number yet.
    numbers: Vec<u32>,
    bound: u32,
    /// The input whose `OpLine` is in effect.
    line_from: Option<usize>,
}

pub fn module(program: &Program<'_>, header: Header) -> Result<Vec<u32>> {
    use Section::*;
    let (words, numbers) = (vec![0; HEADER_WORDS], vec![0; program.count()]);
    let mut writer = Writer { program, words, numbers, bound: 1, line_from: None };
    let is_about_kept = |&note: &Id| program.target(note).is_some_and(|target| program.is_kept(target));
    for section in [Capabilities, Extensions, Imports, MemoryModel, EntryPoints, ExecutionModes, Sources] {
        writer.all(distinct(program, section));
    }
    writer.all(names(program));
    writer.all(distinct(program, ModuleProcessed));
    writer.all(program.section(Annotations).filter(is_about_kept));
    writer.all(order::declarations(program)?);
    let is_import = |piece: &&Piece| piece.function.is_some() && !piece.has_blocks;
    let (imports, others): (Vec<&Piece>, Vec<_>) = program.pieces.iter().partition(is_import);
    writer.all(imports.into_iter().chain(others).flat_map(|piece| piece.insts.iter().copied()));
    writer.all(program.section(Graphs));
    writer.words[..HEADER_WORDS].copy_from_slice(&Header { bound: writer.bound, ..header }.to_words());
    Ok(writer.words)
}

/// A section without the instructions that only repeat a fact, such as a capability.
fn distinct(program: &Program<'_>, section: Section) -> impl Iterator<Item = Id> {
    let mut seen = FxHashSet::default();
    program.section(section).filter(move |&id| {
        let inst = &program[id];
        inst.op == Op::SourceContinued || inst.ids().next().is_some() || seen.insert((inst.op, &inst.operands))
    })
}

/// What is kept has its own name, or else that of the first declaration that it stands for.
fn names(program: &Program<'_>) -> impl Iterator<Item = Id> {
    let named = program.section(Section::Names).filter_map(|note| Some((note, program.target(note)?)));
    let (own, inherited): (Vec<_>, Vec<_>) = named.partition(|&(_, target)| program.is_kept(target));
    let mut seen = FxHashSet::default();
    own.into_iter().chain(inherited).filter_map(move |(note, target)| {
        let (target, member) = (program.resolve(target), program[note].operands.get(1));
        let member = member.filter(|_| program[note].op == Op::MemberName);
        (program.is_kept(target) && seen.insert((target, member))).then_some(note)
    })
}

impl Writer<'_> {
    fn all(&mut self, insts: impl IntoIterator<Item = Id>) {
        insts.into_iter().for_each(|id| self.one(id));
    }

    fn one(&mut self, id: Id) {
        let inst = &self.program[id];
        if self.line_from.take_if(|&mut input| input != inst.input).is_some() && inst.op != Op::Line {
            encode(&mut self.words, Op::NoLine, &[]);
        }
        match inst.op {
            Op::Line => self.line_from = Some(inst.input),
            op if op == Op::NoLine || op == Op::FunctionEnd || op.is_terminator() => self.line_from = None,
            _ => {}
        }
        let result = inst.op.info().is_some_and(|info| info.has_result).then_some(id);
        let start = self.words.len();
        self.words.push(0);
        for word in inst.ty.into_iter().chain(result).map(Word::Id).chain(inst.operands.iter().copied()) {
            let word = match word {
                Word::Id(id) => self.number(id),
                Word::Literal(word) => word,
            };
            self.words.push(word);
        }
        self.words[start] = first_word(inst.op, self.words.len() - start);
    }

    fn number(&mut self, id: Id) -> u32 {
        let number = &mut self.numbers[self.program.resolve(id).index()];
        if *number == 0 {
            *number = self.bound;
            self.bound += 1;
        }
        *number
    }
}
