//! Which instructions a run's results depended on.
//!
//! In a traced run each register and each scalar in memory has an origin: a node in a graph of the sought instructions
//! that its value came through. An operand adds nothing where its value made no difference, such as the side of a
//! select that was not taken, or a factor of a product with zero.

use super::invocation::Invocation;
use crate::address::{ELEMENT, PRIVATE, is_in};
use crate::program::{Collective, FloatFunction, FloatMode, Program, Pure, Register, Span, Step, Strictness};
use crate::scalar::{Cell, mask};
use rustc_hash::FxHashMap;

/// About 50 MiB. Beyond it dependences are lost, and so are sought again in a later run.
const MAX_NODES: usize = 1 << 22;

/// A node's index. The first stands for no sought instruction.
pub type Origin = u32;

#[derive(Clone, Copy, Default)]
struct Node {
    /// 0 if it only joins its inputs.
    line: u32,
    inputs: [Origin; 2],
}

pub struct Trace<'a> {
    /// By line.
    is_sought: &'a [bool],
    nodes: Vec<Node>,
    is_needed: Vec<bool>,
    memory: FxHashMap<u64, Origin>,
    /// By line: the last operand that made no difference to it.
    hidden: Vec<Origin>,
}

/// What a trace shows, as lines.
#[derive(Default)]
pub struct Influence {
    /// The sought instructions that a result or a branch depended on.
    pub felt: Vec<u32>,
    /// The instructions that kept others from being felt.
    pub masks: Vec<u32>,
}

/// Each invocation's private memory gets an element of its own.
fn location(address: u64, invocation: usize) -> u64 {
    if is_in(PRIVATE, address) { address.wrapping_add(invocation as u64 * ELEMENT) } else { address }
}

/// Whether the result of a floating-point step is just another operand, and stays so if this one is doubled.
fn is_masked(
    operand: usize,
    registers: [Register; 3],
    values: [f64; 3],
    function: FloatFunction,
    mode: FloatMode,
) -> bool {
    let is_close = |a: f64, b: f64| (a - b).abs() <= mode.format.tolerance() * a.abs();
    let is_other = |position: usize| registers[position] != registers[operand];
    let Some(result) = function(values[0], values[1], values[2]) else { return false };
    let moved = if values[operand] == 0.0 { 0.5 } else { 2.0 * values[operand] };
    let [x, y, z] = [0, 1, 2].map(|position| if is_other(position) { values[position] } else { moved });
    (0..3).any(|position| is_other(position) && is_close(result, values[position]))
        && function(x, y, z).is_some_and(|other| is_close(result, other))
}

impl<'a> Trace<'a> {
    pub fn new(is_sought: &'a [bool]) -> Self {
        let (nodes, hidden) = (vec![Node::default()], vec![0; is_sought.len()]);
        Self { is_sought, nodes, is_needed: vec![false], memory: FxHashMap::default(), hidden }
    }

    /// The results are the scalars at these addresses.
    pub fn influence(mut self, addresses: &[u64]) -> Influence {
        for address in addresses {
            self.is_needed[self.memory.get(address).copied().unwrap_or(0) as usize] = true;
        }
        let mut is_behind = vec![false; self.is_sought.len()];
        for (origin, node) in self.nodes.iter().enumerate().rev() {
            if self.is_needed[origin] {
                is_behind[node.line as usize] = true;
                node.inputs.into_iter().for_each(|input| self.is_needed[input as usize] = true);
            }
        }
        self.is_needed[0] = true;
        let lines = || 1..is_behind.len() as u32;
        Influence {
            felt: lines().filter(|&line| is_behind[line as usize]).collect(),
            masks: lines().filter(|&line| !self.is_needed[self.hidden[line as usize] as usize]).collect(),
        }
    }

    /// The origin of an operand, or none if it is masked.
    #[inline]
    fn unless(&mut self, is_masked: bool, line: u32, origin: Origin) -> Origin {
        if is_masked && origin != 0 {
            self.hidden[line as usize] = origin;
        }
        if is_masked { 0 } else { origin }
    }

    #[inline]
    fn derive(&mut self, line: u32, a: Origin, b: Origin) -> Origin {
        let line = if self.is_sought[line as usize] { line } else { 0 };
        if (line == 0 && (a == 0 || b == 0 || a == b)) || self.nodes.len() == MAX_NODES {
            return a.max(b);
        }
        self.nodes.push(Node { line, inputs: [a, b] });
        self.is_needed.push(false);
        self.nodes.len() as Origin - 1
    }

    #[inline]
    fn join(&mut self, a: Origin, b: Origin) -> Origin {
        self.derive(0, a, b)
    }

    fn decide(&mut self, line: u32, condition: Origin) {
        let decision = self.derive(line, condition, 0);
        self.is_needed[decision as usize] = true;
    }

    fn read(&self, address: u64, invocation: usize) -> Origin {
        self.memory.get(&location(address, invocation)).copied().unwrap_or(0)
    }

    fn write(&mut self, address: u64, invocation: usize, origin: Origin) {
        if origin != 0 {
            self.memory.insert(location(address, invocation), origin);
        } else {
            self.memory.remove(&location(address, invocation));
        }
    }

    /// Follows the step that an invocation is about to take.
    pub(super) fn step(&mut self, program: &Program, invocation: &mut Invocation, index: usize) {
        let line = program.lines[invocation.next];
        let (cells, origins) = (&invocation.private.registers, &mut invocation.private.origins);
        let address = |pointer: Register, offset| cells[pointer as usize].bits.wrapping_add(offset);
        let is_stored = |address| !invocation.is_discarded || is_in(PRIVATE, address);
        match program.steps[invocation.next] {
            Step::Pure(ref step) => self.pure(step, line, program, cells, origins),
            Step::Load { to, pointer, offset, .. } => {
                let contents = self.read(address(pointer, offset), index);
                origins[to as usize] = self.derive(line, contents, origins[pointer as usize]);
            }
            Step::Store { from, pointer, offset, .. } if is_stored(address(pointer, offset)) => {
                let origin = self.derive(line, origins[from as usize], origins[pointer as usize]);
                self.write(address(pointer, offset), index, origin);
            }
            Step::CopyBytes { target, source, count } => {
                self.decide(line, origins[count as usize]);
                let place = self.join(origins[target as usize], origins[source as usize]);
                // The run has completed once, so the count is within its fuel.
                for offset in 0..cells[count as usize].bits {
                    let origin = self.join(self.read(address(source, offset), index), place);
                    self.write(address(target, offset), index, origin);
                }
            }
            Step::ArrayLength { to, block: from, .. } => {
                origins[to as usize] = self.derive(line, origins[from as usize], 0)
            }
            Step::ImageExtent { to, image } => {
                let origin = self.derive(line, origins[image as usize], 0);
                origins[to as usize..][..3].fill(origin);
            }
            Step::Texel { to, image, coordinates, .. } => {
                let place = origins[coordinates as usize..][..3].iter().fold(0, |all, &axis| self.join(all, axis));
                origins[to as usize] = self.derive(line, origins[image as usize], place);
            }
            Step::BuiltIn { to, .. } => origins[to as usize] = self.derive(line, 0, 0),
            Step::StandIn(stand_in) => {
                let stand_in = &program.stand_ins[stand_in as usize];
                let terms = stand_in.terms.iter().fold(0, |all, term| self.join(all, origins[term.0 as usize]));
                let origin = self.derive(line, terms, 0);
                stand_in.results.iter().for_each(|&(to, _)| origins[to as usize] = origin);
            }
            Step::Guard { condition, .. }
            | Step::Branch { condition, .. }
            | Step::Switch { selector: condition, .. } => self.decide(line, origins[condition as usize]),
            Step::Kill | Step::Demote => self.decide(line, 0),
            _ => {}
        }
    }

    fn pure(&mut self, step: &Pure, line: u32, program: &Program, cells: &[Cell], origins: &mut [Origin]) {
        let origin = |register: Register| origins[register as usize];
        // No other input could do better where a constant hides an operand.
        let varying = |register: Register| {
            cells[register as usize].get().filter(|_| !program.registers[register as usize].defined)
        };
        let (to, a, b) = match *step {
            Pure::Copy { to, from, count } => {
                for (to, from) in (to as usize..).zip(from as usize..).take(count as usize) {
                    origins[to] = self.derive(line, origins[from], 0);
                }
                return;
            }
            Pure::Integer { to, operands: [a, b], strictness, result_width, .. } => {
                let settling = match strictness {
                    Strictness::ZeroSettles => Some(0),
                    Strictness::OnesSettle => Some(mask(result_width.into())),
                    _ => None,
                };
                let mut unless_settled_by = |own, other| {
                    let is_settled = settling.is_some() && varying(other) == settling && varying(own) != settling;
                    self.unless(is_settled, line, origin(own))
                };
                (to, unless_settled_by(a, b), unless_settled_by(b, a))
            }
            Pure::Field { to, operands: [a, b, c, d], .. } => {
                (to, self.join(origin(a), origin(b)), self.join(origin(c), origin(d)))
            }
            Pure::Float { to, operands, function, mode } => {
                let [a, b, c] = [0, 1, 2].map(|position| {
                    let values = || operands.map(|register| mode.format.decode(cells[register as usize].bits));
                    let own = operands[position];
                    if origin(own) == 0 || operands[..position].contains(&own) {
                        return 0;
                    }
                    self.unless(is_masked(position, operands, values(), function, mode), line, origin(own))
                });
                (to, a, self.join(b, c))
            }
            Pure::Test { to, operands: [a, b], .. } | Pure::Index { to, base: a, index: b, .. } => {
                (to, origin(a), origin(b))
            }
            Pure::Convert { to, from, .. } => (to, origin(from), 0),
            Pure::Select { to, condition, if_true, if_false } => match varying(condition) {
                Some(holds) => {
                    let [a, b] = [(if_true, holds == 0), (if_false, holds != 0)]
                        .map(|(side, is_masked)| self.unless(is_masked, line, origin(side)));
                    (to, origin(condition), a.max(b))
                }
                None if !cells[condition as usize].defined => (to, 0, 0),
                None => (to, origin(if_true), origin(if_false)),
            },
        };
        origins[to as usize] = self.derive(line, a, b);
    }

    /// Follows the step that some invocations are about to take together. `first` is the index of the first of all.
    pub(super) fn collective(
        &mut self,
        step: Collective,
        line: u32,
        first: usize,
        all: &mut [Invocation],
        members: &[usize],
    ) {
        let origin = |all: &[Invocation], lane: usize, register: Register| {
            members.binary_search(&lane).map_or(0, |_| all[lane].private.origins[register as usize])
        };
        match step {
            Collective::Read { to, value, lane } => {
                for &member in members {
                    let read = origin(all, all[member].get(lane).bits as usize, value);
                    all[member].private.origins[to as usize] = self.derive(line, read, origin(all, member, lane));
                }
            }
            Collective::Share { value, offset, size } => {
                for &lane in members {
                    let address = PRIVATE + u64::from(offset) + lane as u64 * u64::from(size);
                    members.iter().for_each(|&member| self.write(address, first + member, origin(all, lane, value)));
                }
            }
            Collective::Fold { to, value, span, .. } => {
                let cluster = if let Span::Cluster(size) = span { size.into() } else { usize::MAX };
                for cluster in members.chunk_by(|left, right| left / cluster == right / cluster) {
                    let values = cluster.iter().fold(0, |total, &member| self.join(total, origin(all, member, value)));
                    let total = self.derive(line, values, 0);
                    cluster.iter().for_each(|&member| all[member].private.origins[to as usize] = total);
                }
            }
            Collective::Barrier | Collective::Meet | Collective::Quad { .. } => {}
        }
    }
}
