//! Which global variables each function names.

use spvopt_ir::Value;
use spvopt_ir::analysis::Lists;

pub struct VariableUses {
    /// The index of the function being walked.
    pub function: u32,
    /// Pairs of a function's index and a variable that it names.
    pairs: Vec<(u32, Value)>,
    /// For each global variable, one more than the index of the last function that named it.
    last_user: Vec<u32>,
}

impl VariableUses {
    pub fn new(globals: usize) -> Self {
        Self { function: 0, pairs: Vec::new(), last_user: vec![0; globals] }
    }

    #[inline]
    pub fn note(&mut self, variable: Value) {
        if std::mem::replace(&mut self.last_user[variable.index()], self.function + 1) != self.function + 1 {
            self.pairs.push((self.function, variable));
        }
    }

    pub fn count(&self) -> usize {
        self.pairs.len()
    }

    pub fn by_function(&self, functions: usize) -> Lists<Value> {
        Lists::group(functions, &self.pairs)
    }
}
