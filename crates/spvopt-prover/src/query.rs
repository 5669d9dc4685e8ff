//! The two things that are proved, each as a search for inputs that break it.

use crate::expression::Expression;
use crate::licence::Licence;
use crate::meaning::{Encoder, Lane, Term, Unspecified, any, bit_vector};
use spvopt_ir::analysis::Known;
use std::fmt::Write;

/// A formula that has a solution just where a claim is false.
pub struct Query {
    /// Its declarations and its assertion.
    pub text: String,
    /// The same with floating-point arithmetic left opaque. It is quicker, and a solution to it shows nothing.
    pub outline: Option<String>,
    /// Whether the two sides are the same terms.
    pub is_trivial: bool,
    /// What to show of a solution.
    pub inputs: Vec<Term>,
    pub logic: Logic,
}

/// The hardest thing in a query.
#[derive(Clone, Copy)]
pub enum Logic {
    Bits,
    Division,
    Floats,
    Quantified,
}

impl Query {
    /// `after` is defined wherever `before` is, and each component is the same unless it was poison. Where `before`
    /// has undefined values, some choice of them must do.
    pub fn refinement(before: &Expression, after: &Expression, licence: Licence) -> Result<Self, Unspecified> {
        let mut encoder = Encoder::new(licence.assumptions());
        let old = encoder.meaning(before)?;
        // Vulkan's default is a permission to the optimizer. Only a fast-math flag is a promise that the result makes.
        let new = if licence == Licence::Vulkan { encoder.unassuming_meaning(after) } else { encoder.meaning(after) }?;
        if old.depends_on_choices && !encoder.auxiliaries.is_empty() {
            return Err(Unspecified("the bits of a float beside undef".into()));
        }
        let differs = |(old, new): (&Lane, &Lane)| {
            if (&old.value, &old.poison) == (&new.value, &new.poison) {
                return "false".into();
            }
            let is_allowed = any([old.is_undefined.clone(), encoder.same(before.ty, old, new)]);
            format!("(and (not {}) (or {} (not {is_allowed})))", old.poison, new.poison)
        };
        let faults = Some(new.is_undefined_behaviour).filter(|new| *new != old.is_undefined_behaviour);
        let is_worse = any(old.lanes.iter().zip(&new.lanes).map(differs).chain(faults));
        let violation = format!("(and (not {}) {is_worse})", old.is_undefined_behaviour);
        let query = match old.depends_on_choices {
            true => Self::new(encoder, &new.choices, &old.choices, &violation),
            false => Self::new(encoder, &[new.choices, old.choices].concat(), &[], &violation),
        };
        Ok(Self { is_trivial: is_worse == "false", ..query })
    }

    /// Each component that is defined has the bits, and lies within the bounds.
    pub fn range(expression: &Expression, known: Known) -> Result<Self, Unspecified> {
        let mut encoder = Encoder::new(Licence::Strict.assumptions());
        let meaning = encoder.meaning(expression)?;
        let Known { ones, set, min, max, signed_min, signed_max, .. } = known;
        let [ones, set, min, max, signed_min, signed_max] = [ones, set, min, max, signed_min as u64, signed_max as u64]
            .map(|bits| bit_vector(bits, expression.ty.width));
        let escapes = |Lane { value: x, poison, .. }: &Lane| {
            let bits = format!("(distinct (bvand {x} {ones}) {x}) (distinct (bvand {x} {set}) {set})");
            let bounds =
                format!("(bvult {x} {min}) (bvugt {x} {max}) (bvslt {x} {signed_min}) (bvsgt {x} {signed_max})");
            format!("(and (not {poison}) (or {bits} {bounds}))")
        };
        let escape = any(meaning.lanes.iter().map(escapes));
        Ok(Self::new(
            encoder,
            &meaning.choices,
            &[],
            &format!("(and (not {}) {escape})", meaning.is_undefined_behaviour),
        ))
    }

    fn new(encoder: Encoder, for_some: &[(Term, String)], for_all: &[(Term, String)], violation: &str) -> Self {
        let mut text = String::new();
        let others = encoder.auxiliaries.iter().chain(for_some).map(|(name, sort)| (name, sort));
        for (name, sort) in encoder.inputs.iter().chain(others) {
            _ = write!(text, "(declare-const {name} {sort})");
        }
        let lets: String = encoder.bindings.iter().map(|(name, term)| format!("(let (({name} {term})) ")).collect();
        let script = |is_exact: bool| {
            let functions: String = encoder.opaque.iter().map(|function| function.declaration(is_exact)).collect();
            let symmetries = if is_exact { String::new() } else { encoder.symmetries.join(" ") };
            let (facts, ends) = (encoder.facts.join(" "), ")".repeat(encoder.bindings.len()));
            let mut formula = format!("{lets}(and true {facts} {symmetries} {violation}){ends}");
            if !for_all.is_empty() {
                let bound: String = for_all.iter().map(|(name, sort)| format!("({name} {sort})")).collect();
                formula = format!("(forall ({bound}) {formula})");
            }
            format!("{text}{functions}(assert {formula})")
        };
        let logic = match (for_all.is_empty(), encoder.has_floats, encoder.has_division) {
            (false, ..) => Logic::Quantified,
            (_, true, _) => Logic::Floats,
            (.., true) => Logic::Division,
            _ => Logic::Bits,
        };
        let outline = (!encoder.opaque.is_empty()).then(|| script(false));
        Self { text: script(true), outline, is_trivial: false, inputs: encoder.inputs.keys().cloned().collect(), logic }
    }
}
