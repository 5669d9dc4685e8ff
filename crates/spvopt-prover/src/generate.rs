//! The expressions that are tried. Each recipe and seed gives the same one on every run.

use crate::expression::{BUILT_INS, Expression, Node, Operation, PROMISES};
use crate::grammar::{INTEGER_WIDTHS, Production, edges, productions, rearrangements};
use crate::licence::Licence;
use crate::table::{self, Line};
use crate::types::{Kind, Type};
use anyhow::Result;
use fastrand::Rng;

/// How many expressions each family has. Together they set the time that a whole run takes.
const MUTANTS_PER_LINE: usize = 32;
const TREES: usize = 4_000;
const GUARDED_TREES: usize = 3_000;
const REARRANGEMENTS: usize = 2_000;

/// Floats are mostly halves: rules treat all widths alike, and a solver's time grows fast with the width.
const HALF: Type = Type { kind: Kind::Float, width: 16, ..Type::WORD };

#[derive(Clone, Debug)]
pub struct Case {
    pub expression: Expression,
    pub licence: Licence,
}

#[derive(Clone, Debug)]
pub enum Recipe {
    /// A line of the table, which is always tried.
    Given(Case),
    /// One with floats that are wider than halves.
    Wide(Case),
    /// A line of the table with other constants, operations, operands and widths.
    Mutant(Expression),
    /// One operation as an operand of another, with leaves for the rest.
    Pair { theme: Type, ty: Type, outer: Production, position: usize, inner: Production },
    /// Any operations, to depth three.
    Tree,
    /// The same, in the arm of a branch on a comparison.
    Guarded,
    /// Only operations that move components, with undefined values among the leaves.
    Rearrangement,
}

/// The table's lines, then what is generated.
pub fn recipes(table: &str) -> Result<Vec<Recipe>> {
    let (mut given, mut generated) = (Vec::new(), Vec::new());
    for line in table::parse(table)? {
        let Line::Rule(rule) = line else { continue };
        let licence = if rule.is_strict { Licence::Strict } else { Licence::Vulkan };
        // Computing with undefined values takes quantifiers, which solvers are poor at.
        let has_undef = rule.text.contains("undef");
        // Floats all become halves, so a line's other types add only lanes, which are slow.
        let types = if rule.instances.iter().any(|(_, line)| has_floats(line)) { 1 } else { usize::MAX };
        let mutants = rule.instances.iter().take(types).cycle().take(if has_undef { 0 } else { MUTANTS_PER_LINE });
        generated.extend(mutants.map(|(_, expression)| Recipe::Mutant(expression.clone())));
        for (position, (_, mut expression)) in rule.instances.into_iter().enumerate() {
            // Under a licence one wide type must do, since each takes the solver about a second.
            if has_floats(&expression) {
                let wide = Case { expression: poisoned(&expression), licence };
                generated.extend((rule.is_strict || position == 0).then_some(Recipe::Wide(wide)));
                retype(&mut expression, INTEGER_WIDTHS);
            } else {
                given.push(Recipe::Given(Case { expression: expression.clone(), licence }));
            }
            given.push(Recipe::Given(Case { expression: poisoned(&expression), licence }));
        }
    }
    for theme in themes() {
        for ty in [theme, theme.with_kind(Kind::Bool)] {
            for outer in productions(ty, theme) {
                for (position, &operand) in outer.1.iter().enumerate() {
                    let pair = |inner| Recipe::Pair { theme, ty, outer: outer.clone(), position, inner };
                    generated.extend(productions(operand, theme).into_iter().map(pair));
                }
            }
        }
    }
    for (recipe, count) in
        [(Recipe::Tree, TREES), (Recipe::Guarded, GUARDED_TREES), (Recipe::Rearrangement, REARRANGEMENTS)]
    {
        generated.extend(std::iter::repeat_n(recipe, count));
    }
    given.append(&mut generated);
    Ok(given)
}

fn has_floats(expression: &Expression) -> bool {
    expression.all().iter().any(|part| part.ty.kind == Kind::Float)
}

/// The expression with inputs that may be poison.
fn poisoned(expression: &Expression) -> Expression {
    let mut poisoned = expression.clone();
    poisoned.edit(&mut |part| {
        if let Node::Input(letter) = &mut part.node {
            letter.make_ascii_uppercase();
        }
    });
    poisoned
}

/// Makes floats halves, unless their width matters, and puts `widths` in the places of [`INTEGER_WIDTHS`].
fn retype(expression: &mut Expression, widths: [u64; 4]) {
    let narrows = expression.all().iter().all(|part| !matches!(part.op(), "FConvert" | "Bitcast"));
    expression.edit(&mut |part| {
        let old = part.ty;
        part.ty.width = match INTEGER_WIDTHS.iter().position(|&width| width == old.width) {
            Some(index) if old.is_integer() && !matches!(part.node, Node::BuiltIn(_)) => widths[index],
            _ if old.kind == Kind::Float && narrows => HALF.width,
            _ => old.width,
        };
        if let Node::Constant(lanes) = &mut part.node {
            lanes.iter_mut().for_each(|bits| *bits = part.ty.bits_of(&old.literal(*bits)).unwrap_or_default());
        }
    });
}

/// The types that most values of an expression have.
fn themes() -> Vec<Type> {
    let unsigned = INTEGER_WIDTHS.map(|width| Type { width, ..Type::WORD });
    let signed_pair = Type { lanes: 2, kind: Kind::Signed, width: 8, parts: 0 };
    unsigned.into_iter().chain([signed_pair, HALF]).collect()
}

impl Recipe {
    pub fn case(&self, seed: u64) -> Case {
        let mut random = Rng::with_seed(seed);
        let theme = pick(&mut random, &themes());
        let mut generator = Generator { random, theme, made: Vec::new() };
        let expression = match self {
            Self::Given(case) | Self::Wide(case) => return case.clone(),
            Self::Mutant(line) => generator.mutant(line.clone()),
            &Self::Pair { theme, ty, ref outer, position, ref inner } => {
                generator.theme = theme;
                let inner = generator.apply(outer.1[position], inner, |generator, _, ty| generator.leaf(ty));
                generator.apply(
                    ty,
                    outer,
                    |generator, at, ty| if at == position { inner.clone() } else { generator.leaf(ty) },
                )
            }
            Self::Tree => {
                let ty = generator.result_type();
                generator.operation(ty, 3)
            }
            Self::Guarded => generator.guarded(),
            Self::Rearrangement => {
                let ty = theme.with_lanes(generator.random.u64(1..=4));
                generator.rearrangement(ty, 3)
            }
        };
        Case {
            licence: if has_floats(&expression) { pick(&mut generator.random, &Licence::ALL) } else { Licence::Strict },
            expression,
        }
    }
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

struct Generator {
    random: Rng,
    theme: Type,
    /// Rules look for operands that repeat.
    made: Vec<Expression>,
}

impl Generator {
    fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(..odds) == 0
    }

    fn result_type(&mut self) -> Type {
        if self.one_in(3) { self.theme.with_kind(Kind::Bool) } else { self.theme }
    }

    fn repeat(&mut self, ty: Type) -> Option<Expression> {
        let earlier: Vec<&Expression> = self.made.iter().filter(|made| made.ty == ty).collect();
        self.random.choice(earlier).cloned()
    }

    fn constant(&mut self, ty: Type) -> Expression {
        let edges = edges(ty);
        let (first, is_splat) = (pick(&mut self.random, &edges), !self.one_in(4));
        let bits = (0..ty.count()).map(|_| if is_splat { first } else { pick(&mut self.random, &edges) });
        Expression { ty, node: Node::Constant(bits.collect()) }
    }

    fn input(&mut self, ty: Type) -> Expression {
        let built_ins: Vec<_> = BUILT_INS.into_iter().filter(|entry| entry.1 == ty).collect();
        match self.random.choice(built_ins) {
            Some((name, _)) if self.one_in(6) => Expression { ty, node: Node::BuiltIn(name) },
            _ => Expression { ty, node: Node::Input(pick(&mut self.random, &['X', 'X', 'Y', 'z'])) },
        }
    }

    fn leaf(&mut self, ty: Type) -> Expression {
        let repeated = self.repeat(ty).filter(|_| self.one_in(4));
        repeated.unwrap_or_else(|| {
            let leaf = if self.one_in(2) { self.constant(ty) } else { self.input(ty) };
            self.made.push(leaf.clone());
            leaf
        })
    }

    fn tree(&mut self, ty: Type, depth: u32) -> Expression {
        if depth == 0 || self.one_in(2) { self.leaf(ty) } else { self.operation(ty, depth) }
    }

    fn operation(&mut self, ty: Type, depth: u32) -> Expression {
        let production = pick(&mut self.random, &productions(ty, self.theme));
        self.apply(ty, &production, |generator, _, ty| generator.tree(ty, depth - 1))
    }

    fn rearrangement(&mut self, ty: Type, depth: u32) -> Expression {
        let production = pick(&mut self.random, &rearrangements(ty));
        let index = production.0.ends_with("Dynamic").then(|| production.1.len() - 1);
        self.apply(ty, &production, |generator, at, ty| match generator.random.u32(..8) {
            choice if Some(at) == index => {
                if choice < 4 {
                    generator.input(ty)
                } else {
                    generator.constant(ty)
                }
            }
            0 => Expression { ty, node: Node::Undef },
            3.. if depth > 1 => generator.rearrangement(ty, depth - 1),
            _ => generator.leaf(ty),
        })
    }

    fn guarded(&mut self) -> Expression {
        self.theme = Type { width: pick(&mut self.random, &INTEGER_WIDTHS), ..Type::WORD };
        let (boolean, subject) = (self.theme.with_kind(Kind::Bool), self.input(self.theme));
        let mut comparisons = productions(boolean, self.theme);
        comparisons.retain(|production| production.1[0] == self.theme);
        let [first, second] = [(); 2].map(|()| {
            let (production, side) = (pick(&mut self.random, &comparisons), self.random.usize(..2));
            self.apply(
                boolean,
                &production,
                |generator, at, ty| if at == side { subject.clone() } else { generator.tree(ty, 1) },
            )
        });
        let condition = match pick(&mut self.random, &["LogicalAnd", "LogicalOr", "LogicalNot", "Select", "", ""]) {
            "" => first,
            op @ "LogicalNot" => Expression::apply(boolean, op, vec![first]),
            op @ "Select" => {
                let mut operands = vec![first, second];
                operands.insert(self.random.usize(1..=2), self.constant(boolean));
                Expression::apply(boolean, op, operands)
            }
            op => Expression::apply(boolean, op, vec![first, second]),
        };
        let ty = self.result_type();
        let production = pick(&mut self.random, &productions(ty, self.theme));
        let arm = self.apply(ty, &production, |generator, at, ty| match at {
            0 if ty == subject.ty => subject.clone(),
            _ if generator.one_in(4) => generator.tree(ty, 1),
            _ => generator.constant(ty),
        });
        let arm = if ty == subject.ty && self.one_in(4) { subject } else { arm };
        let mut operands = vec![condition, arm];
        operands.insert(self.random.usize(1..=2), self.constant(ty));
        Expression::apply(ty, "If", operands)
    }

    /// An operation with the operands that `operand` makes for each position and type.
    fn apply(
        &mut self,
        ty: Type,
        (op, types): &Production,
        mut operand: impl FnMut(&mut Self, usize, Type) -> Expression,
    ) -> Expression {
        let operands = types.iter().enumerate().map(|(position, &ty)| operand(self, position, ty)).collect();
        let literals = match (*op, &types[..]) {
            ("CompositeExtract", &[whole]) => self.path(whole, ty),
            ("CompositeInsert", &[part, _]) => self.path(ty, part),
            ("VectorShuffle", &[a, b]) => {
                (0..ty.lanes).map(|_| self.random.u32(..(a.lanes + b.lanes) as u32)).collect()
            }
            _ => Vec::new(),
        };
        let promise = self.promise(op).filter(|_| self.one_in(4));
        let node = Node::Operation(Operation { op: (*op).to_owned(), promise, operands, literals });
        self.made.push(Expression { ty, node: node.clone() });
        Expression { ty, node }
    }

    fn path(&mut self, mut whole: Type, part: Type) -> Vec<u32> {
        let mut path = Vec::new();
        while whole != part {
            path.push(self.random.u32(..(whole.count() / whole.part().count()) as u32));
            whole = whole.part();
        }
        path
    }

    fn promise(&mut self, op: &str) -> Option<&'static str> {
        matches!(op, "IAdd" | "ISub" | "IMul").then(|| pick(&mut self.random, &PROMISES))
    }

    fn mutant(&mut self, mut expression: Expression) -> Expression {
        let mut widths = INTEGER_WIDTHS;
        if self.one_in(2) {
            self.random.shuffle(&mut widths);
        }
        retype(&mut expression, widths);
        self.theme = expression.all().iter().map(|part| part.ty).find(|ty| ty.kind != Kind::Bool).unwrap_or(Type::WORD);
        self.made = expression.all().into_iter().cloned().collect();
        for _ in 0..self.random.u32(1..=3) {
            let old = pick(&mut self.random, &expression.all()).clone();
            let (new, mut is_done, changes_all) = (self.variation(old.clone()), false, !self.one_in(3));
            expression.edit(&mut |part| {
                if *part == old && (changes_all || !std::mem::replace(&mut is_done, true)) {
                    *part = new.clone();
                }
            });
        }
        expression
    }

    fn variation(&mut self, mut old: Expression) -> Expression {
        let (ty, choice) = (old.ty, self.random.u32(..4));
        match (&mut old.node, choice) {
            (Node::Constant(lanes), 0) if ty.is_integer() => {
                let step = pick(&mut self.random, &[1, u64::MAX]);
                lanes.iter_mut().for_each(|bits| *bits = bits.wrapping_add(step) & ty.mask());
            }
            (Node::Constant(_), _) | (Node::Input(_), 0) => return self.constant(ty),
            (Node::Operation(operation), 0) => operation.promise = self.promise(&operation.op),
            (Node::Operation(operation), 1) if operation.operands.len() == 2 && operation.literals.is_empty() => {
                operation.operands.reverse();
            }
            (Node::Operation(operation), _) if operation.literals.is_empty() => {
                let types: Vec<Type> = operation.operands.iter().map(|operand| operand.ty).collect();
                let mut siblings = productions(ty, self.theme);
                siblings
                    .retain(|(op, operands)| *operands == types && !matches!(*op, "VectorShuffle" | "CompositeInsert"));
                if let Some((op, _)) = self.random.choice(siblings) {
                    (operation.op, operation.promise) = (op.to_owned(), None);
                }
            }
            (_, 1) => return self.operation(ty, 1),
            _ => return self.input(ty),
        }
        old
    }
}
