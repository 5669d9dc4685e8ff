//! Binding each import to the export of its name.

use crate::describe;
use crate::equivalence::Classes;
use crate::job::{Error, Options, Result};
use crate::program::{Bond, Id, Program, Section, Word, text};
use rustc_hash::FxHashMap;
use spvopt_format::{Capability, Decoration, LinkageType, Op};

/// The most faults that one error lists.
const MAX_LISTED: usize = 10;

/// The decorations that tie a variable to the outside, and so cannot differ between its declarations.
const BINDING: [Decoration; 5] =
    [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location, Decoration::Component, Decoration::BuiltIn];

/// All that the inputs declare under one name.
#[derive(Default)]
struct Symbol {
    name: String,
    imports: Vec<Id>,
    exports: Vec<Id>,
    /// Definitions that give way to an export, or to the first of their kind.
    weak: Vec<Id>,
}

struct Resolver<'a> {
    program: &'a Program<'a>,
    shapes: &'a Classes,
    options: &'a Options,
    bonds: Vec<Bond>,
    faults: Vec<String>,
}

pub fn resolve(program: &mut Program<'_>, shapes: &Classes, options: &Options) -> Result<Vec<Bond>> {
    let mut resolver = Resolver { program, shapes, options, bonds: Vec::new(), faults: Vec::new() };
    symbols(program).iter().for_each(|symbol| resolver.resolve(symbol));
    let Resolver { bonds, mut faults, .. } = resolver;
    if let more @ 1.. = faults.len().saturating_sub(MAX_LISTED) {
        faults.truncate(MAX_LISTED);
        faults.push(format!("and {more} more"));
    }
    if !faults.is_empty() {
        return Err(Error::Conflict(faults.join("\n  ")));
    }
    bonds.iter().for_each(|bond| program.replace(bond.dropped, bond.kept));
    drop_replaced_functions(program);
    drop_linkage(program, options);
    Ok(bonds)
}

/// The target, name and type of a `LinkageAttributes` decoration.
fn linkage<'a>(program: &'a Program<'_>, note: Id) -> Option<(Id, &'a [Word], LinkageType)> {
    match (program[note].op, &*program[note].operands) {
        (Op::Decorate, &[Word::Id(target), Word::Literal(decoration), ref name @ .., Word::Literal(kind)]) => {
            (Decoration(decoration) == Decoration::LinkageAttributes).then_some((target, name, LinkageType(kind)))
        }
        _ => None,
    }
}

/// In the order of their first mention. A target goes by the first name that it is given.
fn symbols(program: &Program<'_>) -> Vec<Symbol> {
    let (mut symbols, mut by_name) = (Vec::<Symbol>::new(), FxHashMap::default());
    let mut is_named = vec![false; program.count()];
    for (target, name, kind) in program.section(Section::Annotations).filter_map(|note| linkage(program, note)) {
        // The device provides a kernel's built-ins, which its front end marks as imports.
        let is_built_in = || kind == LinkageType::Import && program.decoration(target, Decoration::BuiltIn).is_some();
        if std::mem::replace(&mut is_named[target.index()], true) || is_built_in() {
            continue;
        }
        let index = *by_name.entry(name).or_insert_with(|| {
            symbols.push(Symbol { name: text(name), ..Symbol::default() });
            symbols.len() - 1
        });
        match kind {
            LinkageType::Import => symbols[index].imports.push(target),
            LinkageType::Export => symbols[index].exports.push(target),
            _ => symbols[index].weak.push(target),
        }
    }
    symbols
}

impl Resolver<'_> {
    fn resolve(&mut self, Symbol { name, imports, exports, weak }: &Symbol) {
        let program = self.program;
        // glslang exports every function, so libraries that include one header have the same helpers. That matters
        // only where one of them has to be chosen.
        let is_needed = !imports.is_empty() || !weak.is_empty();
        let rival = exports.iter().find(|&&other| program[other].input != program[exports[0]].input);
        if let Some(&rival) = rival.filter(|_| is_needed || self.options.create_library) {
            let (first, second) = (program.origin(exports[0]), program.origin(rival));
            return self.faults.push(format!("the symbol {name:?} is exported by both {first} and {second}"));
        }
        let Some(&first) = exports.iter().chain(weak).chain(imports).next() else { return };
        if exports.is_empty() && weak.is_empty() && !self.options.allow_partial_linkage {
            let importer = program.origin(first);
            return self.faults.push(format!("the symbol {name:?}, which {importer} imports, is exported by no input"));
        }
        // It also exports overloads under one name, and their types tell them apart.
        let mut overloads = FxHashMap::<_, Option<Id>>::default();
        for &export in exports {
            overloads.entry(self.shape(export)).and_modify(|known| *known = None).or_insert(Some(export));
        }
        for &dropped in weak.iter().chain(imports).filter(|&&id| id != first) {
            let Some(kept) = overloads.get(&self.shape(dropped)).copied().unwrap_or(Some(first)) else {
                return self.faults.push(format!("the symbol {name:?} is exported twice by {}", program.origin(first)));
            };
            match self.difference(dropped, kept) {
                None => self.bonds.push(Bond { dropped, kept }),
                Some([here, there]) => self.faults.push(format!(
                    "the symbol {name:?} {here} in {}, but {there} in {}",
                    program.origin(dropped),
                    program.origin(kept)
                )),
            }
        }
    }

    /// The class of a symbol's type, and that of an untyped variable's data.
    fn shape(&self, id: Id) -> [Option<Id>; 2] {
        self.types(id).map(|ty| ty.map(|ty| self.shapes.of(ty)))
    }

    fn types(&self, id: Id) -> [Option<Id>; 2] {
        let inst = &self.program[id];
        [self.program.type_of(id), inst.ids().next().filter(|_| inst.op == Op::UntypedVariableKHR)]
    }

    /// What to say about each of two declarations, if they cannot be one.
    fn difference(&self, dropped: Id, kept: Id) -> Option<[String; 2]> {
        let (program, both) = (self.program, [dropped, kept]);
        if program[dropped].op != program[kept].op {
            return Some(both.map(|id| format!("is an {}", program[id].op)));
        }
        if self.shape(dropped) != self.shape(kept) && !self.differs_only_in_pointees(both) {
            let types = |id| self.types(id).into_iter().flatten().map(|ty| describe::ty(program, ty));
            let [here, there] = both.map(|id| format!("has the type {}", types(id).collect::<Vec<_>>().join(" of ")));
            let there = if here == there { "other decorations or parts of it".into() } else { there };
            return Some([here, there]);
        }
        BINDING.into_iter().find_map(|decoration| {
            let [here, there] = both.map(|id| program.decoration(id, decoration)?.1.first()?.literal());
            (here? != there?).then_some([here?, there?].map(|number| format!("has {decoration} {number}")))
        })
    }

    fn differs_only_in_pointees(&self, both: [Id; 2]) -> bool {
        let program = self.program;
        let [Some(here), Some(there)] = both.map(|id| program.type_of(id).map(|ty| &program[ty])) else { return false };
        let is_castable = |(index, (here, there)): (usize, (Id, Id))| {
            let (is_parameter, storage) = (index > 0, program[here].storage());
            self.shapes.of(here) == self.shapes.of(there)
                || is_parameter && storage.is_some() && storage == program[there].storage()
        };
        self.options.allow_pointer_mismatch
            && (here.op, there.op) == (Op::TypeFunction, Op::TypeFunction)
            && here.operands.len() == there.operands.len()
            && here.ids().zip(there.ids()).enumerate().all(is_castable)
    }
}

fn drop_replaced_functions(program: &mut Program<'_>) {
    for piece in std::mem::take(&mut program.pieces) {
        match piece.function.filter(|&function| !program.is_kept(function)) {
            Some(function) => piece.insts.into_iter().filter(|&id| id != function).for_each(|id| program.remove(id)),
            None => program.pieces.push(piece),
        }
    }
}

/// A program exports nothing, and needs `Linkage` only for what it still imports, or if it has no entry point.
fn drop_linkage(program: &mut Program<'_>, options: &Options) {
    if options.create_library {
        return;
    }
    let mut is_needed = program.section(Section::EntryPoints).next().is_none();
    for note in program.section(Section::Annotations).collect::<Vec<_>>() {
        match linkage(program, note) {
            Some((target, _, LinkageType::Import)) => is_needed |= program.is_kept(target),
            Some(_) => program.remove(note),
            None => {}
        }
    }
    for id in program.section(Section::Capabilities).filter(|_| !is_needed).collect::<Vec<_>>() {
        if program[id].operands[..] == [Word::Literal(Capability::Linkage.0)] {
            program.remove(id);
        }
    }
}
