//! The steps that several invocations take together.

use super::invocation::{Invocation, State};
use super::{LaneRule, Run, evaluate};
use crate::address::PRIVATE;
use crate::program::{Collective, Span, Team};
use crate::scalar::Cell;
use crate::stop::{Cause, Stop};

impl Run<'_, '_> {
    /// Lets the waiting invocations that are furthest behind take their step. Returns false if none is waiting.
    /// `first` is the index in the workgroup of the first that is given.
    pub(super) fn rendezvous(
        &mut self,
        team: Team,
        first: usize,
        invocations: &mut [Invocation],
        members: &mut Vec<usize>,
    ) -> Result<bool, Stop> {
        let (mut step, mut waiting, mut effort) = (None, 0, 0);
        members.clear();
        for (index, invocation) in invocations.iter().enumerate() {
            let State::Waiting(awaited, collective) = invocation.state else { continue };
            if awaited != team {
                continue;
            }
            waiting += 1;
            effort += 1 + invocation.path.len() as u64 / 8;
            let progress = members.first().map(|&leader| invocation.progress(&invocations[leader]));
            if team == Team::Workgroup && progress.is_some_and(|progress| progress.is_ne()) {
                let stop = Stop::new(Cause::Undefined, "invocations waiting at different barriers");
                return Err(stop.at(self.program.lines[invocation.next - 1]));
            }
            if progress.is_none_or(|progress| progress.is_lt()) {
                members.clear();
                step = Some(collective);
            }
            if progress.is_none_or(|progress| progress.is_le()) {
                members.push(index);
            }
        }
        let Some(step) = step else { return Ok(false) };
        let line = self.program.lines[invocations[members[0]].next - 1];
        if let Collective::Meet = step {
            self.holdup = (waiting > members.len()).then_some(line);
        }
        if let Some(trace) = &mut self.trace {
            trace.collective(step, line, first, invocations, members);
        }
        self.spend(effort)?;
        self.collective(team, step, invocations, members)?;
        members.iter().for_each(|&member| invocations[member].state = State::Ready);
        Ok(true)
    }

    fn collective(
        &mut self,
        team: Team,
        step: Collective,
        invocations: &mut [Invocation],
        members: &[usize],
    ) -> Result<(), Stop> {
        let value_of = |invocations: &[Invocation], lane: usize, value| {
            members.binary_search(&lane).map_or(Cell::UNDEFINED, |_| invocations[lane].get(value))
        };
        match step {
            Collective::Barrier if team == Team::Workgroup => {
                self.shared.order.workgroup_barrier = self.shared.order.now()
            }
            Collective::Barrier => self.shared.order.subgroup_barrier = self.shared.order.now(),
            Collective::Meet => {}
            Collective::Quad { to } => {
                for quad in members.chunk_by(|left, right| left / 4 == right / 4) {
                    quad.iter().for_each(|&member| invocations[member].set(to, (quad.len() == 4).then_some(0).into()));
                    if quad.len() < 4 {
                        let line = self.program.lines[invocations[quad[0]].next - 1];
                        self.report.breaches.note(LaneRule::WholeQuad, line);
                    }
                }
            }
            Collective::Read { to, value, lane } => {
                for &member in members {
                    let lane = invocations[member].get(lane).get().and_then(|lane| usize::try_from(lane).ok());
                    let cell = lane.map_or(Cell::UNDEFINED, |lane| value_of(invocations, lane, value));
                    invocations[member].set(to, cell);
                }
            }
            Collective::Share { value, offset, size } => {
                self.spend(members.len().pow(2) as u64)?;
                for lane in 0..self.program.subgroup_size {
                    let cell = value_of(invocations, lane as usize, value);
                    let address = PRIVATE + u64::from(offset + lane * u32::from(size));
                    members
                        .iter()
                        .try_for_each(|&member| invocations[member].private.store(address, size.into(), cell))?;
                }
            }
            Collective::Fold { to, value, identity, combiner, span } => {
                let cluster = if let Span::Cluster(size) = span { size.into() } else { usize::MAX };
                for cluster in members.chunk_by(|left, right| left / cluster == right / cluster) {
                    let mut total = invocations[cluster[0]].get(identity);
                    for (position, &member) in cluster.iter().enumerate() {
                        let (before, own) = (total, invocations[member].get(value));
                        let mut operands = [total, own];
                        evaluate(&self.program.combiners[combiner as usize], &mut operands, self.conditions.floats);
                        total = if position == 0 { own } else { operands[0] };
                        invocations[member].set(to, if span == Span::Exclusive { before } else { total });
                    }
                    if matches!(span, Span::All | Span::Cluster(_)) {
                        cluster.iter().for_each(|&member| invocations[member].set(to, total));
                    }
                }
            }
        }
        Ok(())
    }
}
