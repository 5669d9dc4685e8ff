//! The operands of NonSemantic.Shader.DebugInfo.

use crate::context::{Context, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{DebugOp as D, ExtSet, Op};
use spvopt_ir::{Location, Query, Value};

/// What an operand of a debug instruction names.
#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Word,
    Constant,
    /// A constant, or another debug instruction that stands in for it.
    Amount,
    Type,
    Scope,
    Member,
    Variable,
    Definition,
    Exactly(D),
    Free,
}
use Kind::*;

const SOURCE: Kind = Exactly(D::Source);

/// The leading operands, and what any further ones are.
#[rustfmt::skip]
fn operands_of(op: D) -> (&'static [Kind], Kind) {
    const SIGNATURE: Kind = Exactly(D::TypeFunction);
    const LOCAL: Kind = Exactly(D::LocalVariable);
    const EXPRESSION: Kind = Exactly(D::Expression);
    const FUNCTION: Kind = Exactly(D::Function);
    const INLINED_AT: Kind = Exactly(D::InlinedAt);
    match op {
        D::CompilationUnit => (&[Word, Word, SOURCE, Word], Free),
        D::Source | D::SourceContinued | D::StoragePath => (&[], Text),
        D::BuildIdentifier => (&[Text, Word], Free),
        D::EntryPoint => (&[FUNCTION, Exactly(D::CompilationUnit), Text, Text], Free),
        D::TypeBasic => (&[Text, Constant, Word, Word], Free),
        D::TypePointer | D::TypeQualifier => (&[Type, Word, Word], Free),
        D::TypeVector => (&[Exactly(D::TypeBasic), Word], Free),
        D::TypeMatrix => (&[Exactly(D::TypeVector), Word], Free),
        D::TypeArray => (&[Type], Amount),
        D::Typedef => (&[Text, Type, SOURCE, Word, Word, Scope], Free),
        D::TypeFunction => (&[Word, Free], Type),
        D::TypeEnum => (&[Text, Type, SOURCE, Word, Word, Scope, Amount, Word], Free),
        D::TypeComposite => (&[Text, Free, SOURCE, Word, Word, Scope, Text, Amount, Word], Member),
        D::TypeMember => (&[Text, Type, SOURCE, Word, Word, Constant, Constant, Word], Free),
        D::TypeTemplate => (&[Scope], Type),
        D::TypeTemplateParameter => (&[Text, Type, Amount, SOURCE, Word, Word], Free),
        D::Function => {
            (&[Text, SIGNATURE, SOURCE, Word, Word, Scope, Text, Word, Word], Exactly(D::FunctionDeclaration))
        }
        D::FunctionDeclaration => (&[Text, SIGNATURE, SOURCE, Word, Word, Scope, Text, Word], Free),
        D::FunctionDefinition => (&[FUNCTION, Definition], Free),
        D::GlobalVariable => (&[Text, Type, SOURCE, Word, Word, Scope, Text], Free),
        D::LocalVariable => (&[Text, Type, SOURCE, Word, Word, Scope, Word, Word], Free),
        D::LexicalBlock => (&[SOURCE, Word, Word, Scope, Text], Free),
        D::InlinedAt => (&[Word, Scope, INLINED_AT], Free),
        D::Declare => (&[LOCAL, Variable, EXPRESSION], Free),
        D::Value => (&[LOCAL, Free, EXPRESSION], Free),
        D::Expression => (&[], Exactly(D::Operation)),
        D::Operation => (&[], Word),
        _ => (&[], Free),
    }
}

/// What each operand must be, without end.
#[inline]
pub fn kinds(op: D) -> impl Iterator<Item = Kind> {
    let (leading, rest) = operands_of(op);
    (0..).map(move |index| leading.get(index).copied().unwrap_or(rest))
}

/// Whether it belongs inside a function.
pub fn is_local(op: D) -> bool {
    matches!(op, D::Declare | D::Value | D::Scope | D::NoScope | D::Line | D::NoLine | D::FunctionDefinition)
}

pub fn check(site: &Site<'_>, set: ExtSet, op: D) -> Result {
    site.expect_result(VOID)?;
    if set != ExtSet::ShaderDebugInfo {
        return Ok(());
    }
    let is_local = is_local(op);
    let is_placed = is_local == site.function.is_some() || set.instruction(op.0).is_none();
    require!(site, is_placed, "{op} belongs {} a function", if is_local { "inside" } else { "outside" });
    for (index, (kind, &operand)) in kinds(op).zip(site.operands).enumerate() {
        let fits = kind.accepts(operand.value(), operand.op(), operand.ty);
        require!(site, fits, "operand {} of {op} must be {kind}, not {operand:#}", index + 1);
    }
    Ok(())
}

/// Checks the `DebugScope` and `DebugLine` instructions, which the loader has made into locations.
pub fn check_location<'a>(cx: &'a Context<'a>, location: &Location) -> Result {
    if let Some(found) = location.scope.filter(|found| cx.globals.ext_set(found.set) == Some(ExtSet::ShaderDebugInfo)) {
        expect(cx, D::Scope, Scope, found.scope)?;
        found.inlined_at.map_or(Ok(()), |call| expect(cx, D::Scope, Exactly(D::InlinedAt), call))?;
    }
    if let Some(found) = location.debug_line {
        expect(cx, D::Line, SOURCE, found.source)?;
        for &number in [found.lines, found.columns].as_flattened() {
            expect(cx, D::Line, Word, number)?;
        }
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
    /// Whether a value with this opcode and result type is of the kind.
    #[inline(always)]
    pub fn accepts(self, value: Value, op: Op, ty: Ty<'_>) -> bool {
        let described = || value.is_global().then(|| ty.cx.globals.debug_info(value)).flatten().map(|found| found.0);
        let is_constant = || op == Op::Constant || op.is_constant();
        match self {
            Text => op == Op::String,
            Word => ty.is(U32) && is_constant(),
            Constant => is_constant(),
            Amount => is_constant() || op.is_extended(),
            // The set grows by new types.
            Type => described().is_some_and(|op| {
                op == D::InfoNone || (D::TypeBasic..=D::TypeTemplateParameterPack).contains(&op) || op >= D::TypeMatrix
            }),
            Scope => described()
                .is_some_and(|op| matches!(op, D::CompilationUnit | D::Function | D::LexicalBlock | D::TypeComposite)),
            Member => described().is_some_and(|op| {
                matches!(op, D::TypeMember | D::Function | D::FunctionDeclaration | D::TypeInheritance)
            }),
            Variable => matches!(op, Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter),
            Definition => op == Op::Function,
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
            Constant | Amount => "a constant",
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
