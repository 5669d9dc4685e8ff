//! The operands of NonSemantic.Shader.DebugInfo and OpenCL.DebugInfo.100.

use crate::context::{Context, Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::binary::decode_string;
use spvopt_format::{DebugOp as D, ExtSet, Op};
use spvopt_ir::{Location, Query, Value};

/// What an operand of a debug instruction names.
#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Word,
    Constant,
    /// The components of a vector, or the columns of a matrix.
    Count,
    /// A constant, or `DebugInfoNone`.
    Size,
    /// An integer constant, or the description of a variable that holds one.
    Amount,
    Integer,
    Type,
    Returned,
    Templated,
    TemplateParameter,
    /// What a global variable's description is about.
    Storage,
    Scope,
    Member,
    Variable,
    Definition,
    Exactly(D),
    Free,
}
use Kind::*;

const MOST_COMPONENTS: u64 = 4;

const SOURCE: Kind = Exactly(D::Source);
const SIGNATURE: Kind = Exactly(D::TypeFunction);
const FUNCTION: Kind = Exactly(D::Function);
const DECLARATION: Kind = Exactly(D::FunctionDeclaration);
const LOCAL: Kind = Exactly(D::LocalVariable);
const EXPRESSION: Kind = Exactly(D::Expression);
const INLINED_AT: Kind = Exactly(D::InlinedAt);

/// The leading operands, and those that repeat after them.
type Operands = (&'static [Kind], &'static [Kind]);

#[rustfmt::skip]
fn operands_of(op: D) -> Operands {
    match op {
        D::CompilationUnit => (&[Word, Word, SOURCE, Word], &[]),
        D::Source | D::SourceContinued | D::StoragePath => (&[], &[Text]),
        D::BuildIdentifier => (&[Text, Word], &[]),
        D::EntryPoint => (&[FUNCTION, Exactly(D::CompilationUnit), Text, Text], &[]),
        D::TypeBasic => (&[Text, Constant, Word, Word], &[]),
        D::TypePointer | D::TypeQualifier => (&[Type, Word, Word], &[]),
        D::TypeVector => (&[Exactly(D::TypeBasic), Count], &[]),
        D::TypeMatrix => (&[Exactly(D::TypeVector), Count], &[]),
        D::TypeArray => (&[Type], &[Amount]),
        D::Typedef => (&[Text, Type, SOURCE, Word, Word, Scope], &[]),
        D::TypeFunction => (&[Word, Returned], &[Type]),
        D::TypeEnum => (&[Text, Type, SOURCE, Word, Word, Scope, Size, Word], &[Constant, Text]),
        D::TypeComposite => (&[Text, Free, SOURCE, Word, Word, Scope, Text, Size, Word], &[Member]),
        D::TypeMember => (&[Text, Type, SOURCE, Word, Word, Constant, Constant, Word], &[]),
        D::TypeTemplate => (&[Templated], &[TemplateParameter]),
        D::TypeTemplateParameter => (&[Text, Type, Size, SOURCE, Word, Word], &[]),
        D::Function => (&[Text, SIGNATURE, SOURCE, Word, Word, Scope, Text, Word, Word, DECLARATION], &[]),
        D::FunctionDeclaration => (&[Text, SIGNATURE, SOURCE, Word, Word, Scope, Text, Word], &[]),
        D::FunctionDefinition => (&[FUNCTION, Definition], &[]),
        D::GlobalVariable => (&[Text, Type, SOURCE, Word, Word, Scope, Text, Storage], &[]),
        D::LocalVariable => (&[Text, Type, SOURCE, Word, Word, Scope, Word, Word], &[]),
        D::LexicalBlock => (&[SOURCE, Word, Word, Scope, Text], &[]),
        D::InlinedAt => (&[Word, Scope, INLINED_AT], &[]),
        D::Declare => (&[LOCAL, Variable, EXPRESSION], &[Integer]),
        D::Value => (&[LOCAL, Free, EXPRESSION], &[Amount]),
        D::Expression => (&[], &[Exactly(D::Operation)]),
        D::Operation => (&[], &[Word]),
        _ => (&[], &[]),
    }
}

/// OpenCL's set has literals for its numbers, so only its ids are listed.
#[rustfmt::skip]
fn opencl_operands_of(op: D) -> Operands {
    match op {
        D::CompilationUnit => (&[SOURCE], &[]),
        D::Typedef | D::LocalVariable => (&[Text, Type, SOURCE, Scope], &[]),
        D::TypeFunction => (&[Returned], &[Type]),
        D::TypeEnum => (&[Text, Type, SOURCE, Scope, Size], &[Constant, Text]),
        D::TypeComposite => (&[Text, SOURCE, Scope, Text, Size], &[Member]),
        D::TypeMember => (&[Text, Type, SOURCE, Exactly(D::TypeComposite), Constant, Constant], &[]),
        D::TypeInheritance => (&[Exactly(D::TypeComposite), Exactly(D::TypeComposite), Constant, Constant], &[]),
        D::Function => (&[Text, SIGNATURE, SOURCE, Scope, Text, Definition, DECLARATION], &[]),
        D::FunctionDeclaration => (&[Text, SIGNATURE, SOURCE, Scope, Text], &[]),
        D::GlobalVariable => (&[Text, Type, SOURCE, Scope, Text, Storage], &[]),
        D::LexicalBlock => (&[SOURCE, Scope, Text], &[]),
        D::InlinedAt => (&[Scope, INLINED_AT], &[]),
        _ => operands_of(op),
    }
}

/// What each operand must be.
#[inline]
pub fn kinds(set: ExtSet, op: D) -> impl Iterator<Item = Kind> {
    let (leading, rest) = if set == ExtSet::ShaderDebugInfo { operands_of(op) } else { opencl_operands_of(op) };
    leading.iter().chain(rest.iter().cycle()).copied()
}

/// Whether it belongs inside a function.
pub fn is_local(op: D) -> bool {
    matches!(op, D::Declare | D::Value | D::Scope | D::NoScope | D::Line | D::NoLine | D::FunctionDefinition)
}

pub fn check(site: &Site<'_>, import: Value, set: ExtSet, op: D) -> Result {
    site.expect_result(VOID)?;
    if set == ExtSet::DebugInfo {
        return Ok(());
    }
    let is_local = is_local(op);
    let is_placed = is_local == site.function.is_some() || set.instruction(op.0).is_none();
    require!(site, is_placed, "{op} belongs {} a function", if is_local { "inside" } else { "outside" });
    for (index, (kind, &operand)) in kinds(set, op).zip(site.operands).enumerate() {
        let fits = kind.accepts(operand.value(), operand.op(), operand.ty) || kind.may_be_special(operand, import);
        require!(site, fits, "operand {} of {op} must be {kind}, not {operand:#}", index + 1);
    }
    if let (D::TypeVector, &[_, count]) = (op, site.literals) {
        require!(site, (1..=MOST_COMPONENTS).contains(&count.into()), "{op} cannot have {count} components");
    }
    Ok(())
}

/// Checks the `DebugScope` and `DebugLine` instructions, which the loader has made into locations.
pub fn check_location<'a>(cx: &'a Context<'a>, location: &Location) -> Result {
    if let Some(found) = location.scope.filter(|found| cx.globals.ext_set(found.set) != Some(ExtSet::DebugInfo)) {
        expect(cx, D::Scope, Scope, found.scope)?;
        found.inlined_at.map_or(Ok(()), |call| expect(cx, D::Scope, Exactly(D::InlinedAt), call))?;
    }
    if let Some(found) = location.debug_line {
        expect(cx, D::Line, SOURCE, found.source)?;
        for &number in [found.lines, found.columns].as_flattened() {
            if !Word.may_be_special(cx.global(number), found.set) {
                expect(cx, D::Line, Word, number)?;
            }
        }
        let [first, last] = [0, 1].map(|end| [found.lines[end], found.columns[end]].map(|at| cx.globals.scalar(at)));
        let is_range = first.contains(&None) || last.contains(&None) || first[0] != Some(0) && first <= last;
        require!(cx, is_range, "DebugLine must begin at line 1 or later, and end no sooner than it begins");
    }
    Ok(())
}

#[inline(always)]
fn expect<'a>(cx: &'a Context<'a>, op: D, kind: Kind, value: Value) -> Result {
    let operand = cx.global(value);
    require!(operand, kind.accepts(value, operand.op(), operand.ty), "{op} needs {kind} where it has {operand:#}");
    Ok(())
}

impl Kind {
    /// After its first version, the set takes specialization constants for numbers.
    #[inline]
    fn may_be_special(self, operand: Def<'_>, import: Value) -> bool {
        matches!(self, Word | Count | Constant | Size)
            && operand.op() != Op::Constant
            && operand.is_constant()
            && !decode_string(operand.ty.cx.global(import).literals()).ends_with(".100")
    }

    /// Whether a value with this opcode and result type is of the kind.
    #[inline(always)]
    pub fn accepts(self, value: Value, op: Op, ty: Ty<'_>) -> bool {
        let described = || value.is_global().then(|| ty.cx.globals.debug_info(value)).flatten().map(|found| found.0);
        let is_constant = || op == Op::Constant || op.is_constant();
        // The set grows by new types.
        let is_type = || {
            described().is_some_and(|op| {
                op == D::InfoNone || (D::TypeBasic..=D::TypeTemplateParameterPack).contains(&op) || op >= D::TypeMatrix
            })
        };
        match self {
            Text => op == Op::String,
            Word => ty.is(U32) && op == Op::Constant,
            Count => {
                let is_few = |count| (1..=MOST_COMPONENTS).contains(&count);
                ty.is(U32) && op == Op::Constant && ty.cx.globals.scalar(value).is_some_and(is_few)
            }
            Constant => op == Op::Constant,
            Size => op == Op::Constant || described() == Some(D::InfoNone),
            Amount => ty.is(INT) && is_constant() || matches!(described(), Some(D::GlobalVariable | D::LocalVariable)),
            Integer => ty.is(INT),
            Type => is_type(),
            Returned => op == Op::TypeVoid || is_type(),
            Templated => matches!(described(), Some(D::TypeComposite | D::Function)),
            TemplateParameter => {
                matches!(described(), Some(D::TypeTemplateParameter | D::TypeTemplateTemplateParameter))
            }
            Storage => op == Op::Variable || is_constant() || described() == Some(D::InfoNone),
            Scope => described()
                .is_some_and(|op| matches!(op, D::CompilationUnit | D::Function | D::LexicalBlock | D::TypeComposite)),
            Member => described().is_some_and(|op| {
                matches!(op, D::TypeMember | D::Function | D::FunctionDeclaration | D::TypeInheritance)
            }),
            Variable => matches!(op, Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter),
            Definition => op == Op::Function || described() == Some(D::InfoNone),
            Exactly(wanted) => described().is_some_and(|op| op == wanted),
            Free => true,
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match *self {
            Text => "an OpString",
            Word => "a 32-bit unsigned constant",
            Count => "a 32-bit unsigned constant from 1 to 4",
            Constant | Size => "an OpConstant",
            Amount => "an integer constant or the description of a variable",
            Integer => "an integer",
            Returned => "void or the description of a type",
            Templated => "the description of a composite type or a function",
            TemplateParameter => "a parameter of a template",
            Storage => "an OpVariable or a constant",
            Type => "the description of a type",
            Scope => "a lexical scope",
            Member => "a member, a function or a base type",
            Variable => "a variable or a parameter",
            Definition => "an OpFunction",
            Exactly(wanted) => return write!(f, "a {wanted}"),
            Free => "anything",
        })
    }
}
