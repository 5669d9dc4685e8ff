//! Adding phis, and reading and setting their inputs by edge.

use super::Editor;
use crate::{Block, Query, Value};
use smallvec::SmallVec;
use spvopt_format::Op;

impl Editor<'_> {
    /// Adds a phi with the type and the precision of a value that it will replace.
    pub fn add_phi_standing_for(&mut self, block: Block, original: Value, inputs: &[Value]) -> Value {
        let phi = self.add_phi(block, self.type_of(original).expect("it has a result"), inputs);
        self.inherit_precision(phi, original);
        phi
    }

    /// Adds a phi with one input for each predecessor, in their order.
    pub fn add_phi(&mut self, block: Block, ty: Value, inputs: &[Value]) -> Value {
        debug_assert_eq!(inputs.len(), self.predecessors(block).len());
        let phi = self.create(Op::Phi, Some(ty), inputs, &[]);
        self.function.link(phi, block, self.first(block));
        phi
    }

    /// Adds a phi whose every input is `input`.
    pub fn add_phi_like(&mut self, block: Block, input: Value) -> Value {
        let ty = self.type_of(input).expect("a value has a type");
        self.add_phi(block, ty, &SmallVec::<[Value; 4]>::from_elem(input, self.predecessors(block).len()))
    }

    /// The inputs of a block's phis on one edge.
    pub fn phi_inputs(&self, block: Block, from: Block) -> SmallVec<[Value; 8]> {
        self.phis(block).filter_map(|phi| self.body().phi_input(phi.value(), from)).collect()
    }

    pub fn set_phi_input(&mut self, phi: Value, from: Block, input: Value) {
        let index = self.inst(phi).block().and_then(|block| self.edge_index(from, block));
        self.set_arg(phi, index.expect("the edge exists"), input);
    }

    pub fn set_phi_inputs(&mut self, block: Block, from: Block, inputs: &[Value]) {
        for (phi, &input) in self.phi_values(block).into_iter().zip(inputs) {
            self.set_phi_input(phi, from, input);
        }
    }
}
