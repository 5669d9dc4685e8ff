//! What expressions mean, as terms of SMT-LIB. It follows the specifications of SPIR-V and GLSL.std.450, and shares no
//! code with the optimizer.
//!
//! Each component has a value and may be poison. An operation is poison where an operand is, except that a select takes
//! only its chosen arm's. Beside that there is undefined behaviour, which is of the whole expression.

pub mod float;
mod integer;

use crate::expression::{Expression, Node, Operation};
use crate::shader::WORKGROUP_SIZE;
use crate::types::{Kind, Type};
use spvopt_format::FPFastMathMode;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The most invocations that a subgroup has in Vulkan.
const MAX_SUBGROUP_SIZE: u64 = 128;

pub type Term = String;

/// One component of a value.
#[derive(Clone, Debug)]
pub struct Lane {
    pub value: Term,
    pub poison: Term,
    /// Whether it is an undefined component that has only been moved, and so may still be any value.
    pub is_undefined: Term,
    /// The encoding of a float that no arithmetic has touched.
    bits: Option<Term>,
}

/// An operation whose result the specification gives only to some accuracy.
#[derive(Clone, Debug)]
pub struct Unspecified(pub String);

/// The meaning of one expression.
pub struct Meaning {
    pub lanes: Vec<Lane>,
    pub is_undefined_behaviour: Term,
    /// A name and a sort for each use of an undefined component.
    pub choices: Vec<(Term, String)>,
    /// Whether anything is computed from them.
    pub depends_on_choices: bool,
}

/// What the expressions of one query share.
pub struct Encoder {
    assumptions: FPFastMathMode,
    /// The sort of each input, by its name.
    pub inputs: BTreeMap<Term, String>,
    /// The same for variables that `facts` define.
    pub auxiliaries: Vec<(Term, String)>,
    pub facts: Vec<Term>,
    /// The arithmetic on two unknown floats, which a proof can often do without looking into.
    pub opaque: BTreeSet<float::Arithmetic>,
    /// What such a proof may assume of it.
    pub symmetries: Vec<Term>,
    /// Each named term, after those that it uses.
    pub bindings: Vec<(Term, Term)>,
    names: HashMap<Term, Term>,
    pub has_floats: bool,
    pub has_division: bool,
    choice_count: usize,
    /// These four are about the expression that is being encoded.
    choices: Vec<(Term, String)>,
    depends_on_choices: bool,
    faults: Vec<Term>,
    path: Vec<Term>,
}

pub fn any(terms: impl IntoIterator<Item = Term>) -> Term {
    let terms: BTreeSet<Term> = terms.into_iter().filter(|term| term != "false").collect();
    match &Vec::from_iter(terms)[..] {
        [] => "false".into(),
        [only] => only.clone(),
        several => format!("(or {})", several.join(" ")),
    }
}

impl Lane {
    fn new(value: Term, poison: Term) -> Self {
        Self { value, poison, is_undefined: "false".into(), bits: None }
    }
}

pub fn bit_vector(bits: u64, width: u64) -> Term {
    format!("(_ bv{} {width})", bits & u64::MAX >> 64u64.saturating_sub(width))
}

fn sort_of_bits(ty: Type) -> String {
    if ty.kind == Kind::Bool { "Bool".into() } else { format!("(_ BitVec {})", ty.width) }
}

/// The component that a variable or constant of [`sort_of_bits`] stands for.
fn from_bits(ty: Type, bits: Term, poison: Term) -> Lane {
    match ty.kind {
        Kind::Float => {
            Lane { bits: Some(bits.clone()), ..Lane::new(format!("({} {bits})", float::conversion_to(ty)), poison) }
        }
        _ => Lane::new(bits, poison),
    }
}

impl Encoder {
    pub fn new(assumptions: FPFastMathMode) -> Self {
        Self {
            assumptions,
            inputs: BTreeMap::new(),
            auxiliaries: Vec::new(),
            facts: Vec::new(),
            opaque: BTreeSet::new(),
            symmetries: Vec::new(),
            bindings: Vec::new(),
            names: HashMap::new(),
            has_floats: false,
            has_division: false,
            choice_count: 0,
            choices: Vec::new(),
            depends_on_choices: false,
            faults: Vec::new(),
            path: Vec::new(),
        }
    }

    pub fn meaning(&mut self, expression: &Expression) -> Result<Meaning, Unspecified> {
        let lanes = self.lanes(expression)?;
        Ok(Meaning {
            lanes,
            is_undefined_behaviour: any(self.faults.drain(..)),
            choices: self.choices.split_off(0),
            depends_on_choices: std::mem::take(&mut self.depends_on_choices),
        })
    }

    pub fn unassuming_meaning(&mut self, expression: &Expression) -> Result<Meaning, Unspecified> {
        let assumptions = std::mem::replace(&mut self.assumptions, FPFastMathMode::None);
        let meaning = self.meaning(expression);
        self.assumptions = assumptions;
        meaning
    }

    /// Whether two components are equal. All NaNs are, and the two zeros if the licence says so.
    pub fn same(&self, ty: Type, a: &Lane, b: &Lane) -> Term {
        let (a, b) = (&a.value, &b.value);
        match ty.kind == Kind::Float && self.assumptions.contains(FPFastMathMode::NSZ) {
            true => format!("(or (= {a} {b}) (fp.eq {a} {b}))"),
            false => format!("(= {a} {b})"),
        }
    }

    /// A short name for a term, so that a query grows linearly.
    fn name(&mut self, term: Term) -> Term {
        if !term.starts_with('(') {
            return term;
        }
        let name = self.names.entry(term).or_insert_with_key(|term| {
            self.bindings.push((format!("t{}", self.bindings.len()), term.clone()));
            format!("t{}", self.bindings.len() - 1)
        });
        name.clone()
    }

    fn lane(&mut self, value: Term, poison: impl IntoIterator<Item = Term>) -> Lane {
        Lane::new(self.name(value), self.name(any(poison)))
    }

    /// Behaviour is undefined if this holds where the current operation runs.
    fn fault(&mut self, condition: Term) {
        self.faults.push(format!("(and true {} {condition})", self.path.join(" ")));
    }

    fn input(&mut self, name: Term, sort: String) -> Term {
        self.inputs.insert(name.clone(), sort);
        name
    }

    fn undefined(&mut self, ty: Type) -> Lane {
        self.choice_count += 1;
        let name = format!("undef{}", self.choice_count);
        self.choices.push((name.clone(), sort_of_bits(ty)));
        Lane { is_undefined: "true".into(), ..from_bits(ty, name, "false".into()) }
    }

    /// Notes that a component's value is computed with.
    fn consume(&mut self, lane: &Lane) {
        self.depends_on_choices |= lane.is_undefined != "false";
    }

    fn lanes(&mut self, expression: &Expression) -> Result<Vec<Lane>, Unspecified> {
        let ty = expression.ty;
        self.has_floats |= ty.kind == Kind::Float;
        let indices = 0..ty.count();
        Ok(match &expression.node {
            Node::Undef => indices.map(|_| self.undefined(ty)).collect(),
            Node::Constant(bits) => {
                let term = |bits| if ty.kind == Kind::Bool { ty.literal(bits) } else { bit_vector(bits, ty.width) };
                bits.iter().map(|&bits| from_bits(ty, term(bits), "false".into())).collect()
            }
            &Node::Input(letter) => indices.map(|index| self.letter(letter, ty, index)).collect(),
            Node::BuiltIn(name) => indices.map(|index| self.built_in(name, ty, index)).collect(),
            Node::Operation(operation) if operation.op == "If" => self.branch(&operation.operands)?,
            Node::Operation(operation) => {
                let operands = operation.operands.iter().map(|operand| self.lanes(operand));
                let operands = operands.collect::<Result<Vec<_>, _>>()?;
                match self.rearrangement(ty, operation, &operands) {
                    Some(lanes) => lanes,
                    None => {
                        self.arithmetic(ty, operation, &operands).ok_or_else(|| Unspecified(operation.op.clone()))?
                    }
                }
            }
        })
    }

    fn letter(&mut self, letter: char, ty: Type, index: usize) -> Lane {
        let name = format!("{letter}.{}.{index}", ty.name());
        let poison = letter.is_uppercase().then(|| self.input(format!("{name}.poison"), "Bool".into()));
        from_bits(ty, self.input(name, sort_of_bits(ty)), poison.unwrap_or("false".into()))
    }

    fn built_in(&mut self, name: &str, ty: Type, index: usize) -> Lane {
        let (least, greatest) = match name {
            "LocalInvocationId" => (0, WORKGROUP_SIZE[index] - 1),
            "LocalInvocationIndex" => (0, WORKGROUP_SIZE.iter().product::<u64>() - 1),
            "SubgroupLocalInvocationId" => (0, MAX_SUBGROUP_SIZE - 1),
            _ => (1, MAX_SUBGROUP_SIZE),
        };
        let value = self.input(format!("{name}.{index}"), sort_of_bits(ty));
        let [least, greatest] = [least, greatest].map(|bound| bit_vector(bound, ty.width));
        self.facts.push(format!("(and (bvule {least} {value}) (bvule {value} {greatest}))"));
        from_bits(ty, value, "false".into())
    }

    fn branch(&mut self, operands: &[Expression]) -> Result<Vec<Lane>, Unspecified> {
        let condition = self.lanes(&operands[0])?.remove(0);
        self.fault(condition.poison.clone());
        let mut arm = |arm, taken| {
            self.path.push(taken);
            let lanes = self.lanes(arm);
            self.path.pop();
            lanes
        };
        let if_true = arm(&operands[1], condition.value.clone())?;
        let if_false = arm(&operands[2], format!("(not {})", condition.value))?;
        Ok(if_true.iter().zip(&if_false).map(|(a, b)| self.choose(&condition, a, b)).collect())
    }

    fn choose(&mut self, condition: &Lane, a: &Lane, b: &Lane) -> Lane {
        self.consume(condition);
        let either =
            |a: &str, b: &str| if a == b { a.to_owned() } else { format!("(ite {} {a} {b})", condition.value) };
        let bits = a.bits.as_ref().zip(b.bits.as_ref()).map(|(a, b)| self.name(either(a, b)));
        let is_undefined = self.name(either(&a.is_undefined, &b.is_undefined));
        Lane {
            bits,
            is_undefined,
            ..self.lane(either(&a.value, &b.value), [condition.poison.clone(), either(&a.poison, &b.poison)])
        }
    }

    /// The operations that move components and compute nothing.
    fn rearrangement(&mut self, ty: Type, operation: &Operation, operands: &[Vec<Lane>]) -> Option<Vec<Lane>> {
        let type_of = |index: usize| operation.operands[index].ty;
        let start_in = |whole: Type| {
            let step = |(start, whole): (usize, Type), &index: &u32| {
                (start + index as usize * whole.part().count(), whole.part())
            };
            operation.literals.iter().fold((0, whole), step).0
        };
        // Whether an index names a component. One that names none gives poison.
        let is_at = |index: &Lane, of: Type, count: usize, lane: usize| {
            let [lane, count] = [lane, count].map(|number| bit_vector(number as u64, of.width));
            let poison = any([index.poison.clone(), format!("(bvuge {} {count})", index.value)]);
            Lane {
                is_undefined: index.is_undefined.clone(),
                ..Lane::new(format!("(= {} {lane})", index.value), poison)
            }
        };
        Some(match (&*operation.op, operands) {
            ("CopyObject" | "CompositeConstruct", _) => operands.concat(),
            ("CompositeExtract", [whole]) => whole[start_in(type_of(0))..][..ty.count()].to_vec(),
            ("CompositeInsert", [object, whole]) => {
                let mut lanes = whole.clone();
                lanes[start_in(ty)..][..object.len()].clone_from_slice(object);
                lanes
            }
            ("VectorShuffle", _) => {
                let all = operands.concat();
                let lane = |&lane: &u32| all.get(lane as usize).cloned().unwrap_or_else(|| self.undefined(ty));
                operation.literals.iter().map(lane).collect()
            }
            ("VectorExtractDynamic", [vector, index]) => {
                let choose = |rest: Lane, (lane, value)| {
                    self.choose(&is_at(&index[0], type_of(1), vector.len(), lane), value, &rest)
                };
                vec![vector.iter().enumerate().fold(vector[0].clone(), choose)]
            }
            ("VectorInsertDynamic", [vector, new, index]) => {
                let choose = |(lane, old)| self.choose(&is_at(&index[0], type_of(2), vector.len(), lane), &new[0], old);
                vector.iter().enumerate().map(choose).collect()
            }
            ("Transpose", [matrix]) => {
                let (rows, columns) = (ty.lanes as usize, ty.parts as usize);
                (0..ty.count()).map(|index| matrix[index % rows * columns + index / rows].clone()).collect()
            }
            ("Select", [conditions, if_true, if_false]) => {
                let arms = if_true.iter().zip(if_false);
                conditions.iter().cycle().zip(arms).map(|(condition, (a, b))| self.choose(condition, a, b)).collect()
            }
            ("Bitcast", [source]) => self.bitcast(type_of(0), ty, source),
            _ => return None,
        })
    }

    /// The lowest components take the lowest bits.
    fn bitcast(&mut self, from: Type, to: Type, source: &[Lane]) -> Vec<Lane> {
        source.iter().for_each(|lane| self.consume(lane));
        let encoded = |lane: &Lane| if from.kind == Kind::Float { self.encoding(from, lane) } else { lane.clone() };
        let source: Vec<Lane> = source.iter().map(encoded).collect();
        let all = source.iter().map(|lane| lane.value.clone()).reduce(|low, high| format!("(concat {high} {low})"));
        let all = self.name(all.unwrap_or_default());
        let lane = |index: u64| {
            let (first, last) = (index * to.width, (index + 1) * to.width - 1);
            let covered = &source[(first / from.width) as usize..=(last / from.width) as usize];
            let lane =
                self.lane(format!("((_ extract {last} {first}) {all})"), covered.iter().map(|l| l.poison.clone()));
            from_bits(to, lane.value, lane.poison)
        };
        (0..to.lanes).map(lane).collect()
    }

    /// The operations that are poison where any operand is.
    fn arithmetic(&mut self, ty: Type, operation: &Operation, operands: &[Vec<Lane>]) -> Option<Vec<Lane>> {
        let (op, types) = (&*operation.op, operation.operands.iter().map(|operand| operand.ty).collect::<Vec<_>>());
        operands.iter().flatten().for_each(|lane| self.consume(lane));
        let is_reduction = matches!(op, "Any" | "All" | "Dot");
        let lane = |index: usize| {
            // A scalar beside a vector counts for every component.
            let of_lane = operands.iter().map(|lanes| lanes[index % lanes.len()].clone());
            let taken: Vec<Lane> = if is_reduction { operands.concat() } else { of_lane.collect() };
            let values: Vec<&str> = taken.iter().map(|lane| &*lane.value).collect();
            let (value, mut poison) = if types.iter().chain([&ty]).any(|ty| ty.kind == Kind::Float) {
                self.float_operation(op, ty, &types, &values)?
            } else {
                self.has_division |= integer::is_division(op);
                integer::fault(op, ty, &taken).into_iter().for_each(|fault| self.fault(fault));
                let (value, poison) = integer::operation(op, ty, &types, &values)?;
                let broken = operation.promise.and_then(|promise| integer::wraps(promise, op, ty, &values));
                (value, poison.into_iter().chain(broken).collect())
            };
            poison.extend(taken.iter().map(|lane| lane.poison.clone()));
            Some(self.lane(value, poison))
        };
        (0..ty.count()).map(lane).collect()
    }
}
