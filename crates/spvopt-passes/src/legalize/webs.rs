//! Finding the variables and values that carry resources from where they are loaded to where they are used.

use super::is_copy_of_resource;
use crate::partition::Partition;
use spvopt_format::Op;
use spvopt_ir::{Editor, Form, Inst, Query, Value, ValueMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    /// A local variable that holds resources, or a pointer to such a part of one.
    Place,
    /// A resource, or an aggregate with some, that has been through a variable, a choice or an aggregate.
    Value,
}

/// The carriers of a function. Those that hand resources to one another are in one web.
pub struct Webs {
    /// Each after its operands, phis aside.
    pub carriers: Vec<Value>,
    kinds: ValueMap<Option<Carrier>>,
    webs: Partition,
}

impl Webs {
    pub fn of(editor: &Editor<'_>) -> Self {
        let mut webs = Self { carriers: Vec::new(), kinds: ValueMap::default(), webs: Partition::default() };
        let code = editor.values_in_order();
        for value in editor.variables().chain(code.iter().copied()) {
            webs.kinds[value] = webs.classify(editor, editor.inst(value));
            webs.carriers.extend(webs.kinds[value].map(|_| value));
        }
        for value in code {
            if let Some(own) = webs.receiver(editor.inst(value)) {
                editor.inst(value).args().iter().for_each(|&arg| webs.join(own, arg));
            }
        }
        webs
    }

    pub fn kind(&self, value: Value) -> Option<Carrier> {
        self.kinds[value]
    }

    /// The carrier that an instruction hands its operands on to: itself, or the place that it stores to.
    pub fn receiver(&self, inst: Inst<'_>) -> Option<Value> {
        match inst.form() {
            Form::Store { pointer, .. } | Form::CopyMemory { target: pointer, .. } => {
                (self.kind(pointer) == Some(Carrier::Place)).then_some(pointer)
            }
            _ => self.kind(inst.value()).map(|_| inst.value()),
        }
    }

    /// One carrier that stands for the whole of another's web.
    pub fn leader(&mut self, carrier: Value) -> Value {
        self.webs.leader(carrier)
    }

    fn join(&mut self, carrier: Value, other: Value) {
        if self.kind(other).is_some() {
            self.webs.join(carrier, other);
        }
    }

    fn classify(&self, editor: &Editor<'_>, inst: Inst<'_>) -> Option<Carrier> {
        let is_copy = |ty| editor.is_resource(ty) && is_copy_of_resource(editor, ty);
        let place = editor.pointee(inst.value()).is_some_and(is_copy).then_some(Carrier::Place);
        let value = inst.ty().is_some_and(is_copy).then_some(Carrier::Value);
        let is = |operand, kind| self.kind(operand) == Some(kind);
        match (inst.form(), inst.op(), inst.args()) {
            (Form::Variable { .. }, ..) => place,
            (Form::Chain { base, .. } | Form::Copy { source: base }, ..) if is(base, Carrier::Place) => place,
            (Form::Load { pointer, .. }, ..) if is(pointer, Carrier::Place) => value,
            (Form::Phi { .. } | Form::Select { .. } | Form::Construct { .. } | Form::Insert { .. }, ..) => value,
            (_, Op::CopyObject | Op::CopyLogical | Op::CompositeExtract, &[source]) if is(source, Carrier::Value) => {
                value
            }
            _ => None,
        }
    }
}
