//! Takes a state through a test. A branch is decided, or follows a failed call, or is a guess.

use smallvec::SmallVec;

use super::conditions::{Condition, Relation};
use super::effect::Task;
use super::executor::Executor;
use super::state::{Failure, Guess, State};
use super::term::{Origin, Term, Val};
use crate::ir::{NOWHERE, Operator, Test, Timing};

impl Executor<'_> {
    pub fn test(&mut self, mut state: State, test: &Test) {
        let (value, constant) = (self.read(&mut state, test.place), self.terms.constant(test.constant));
        let next = self.graph[self.node].next;
        if let Some((to, on_equal)) = test.verdict {
            let (equal, truth) = (self.terms.operation(Operator::Equal, value, constant), self.terms.of_number(0));
            let verdict = if on_equal { equal } else { self.terms.operation(Operator::Equal, equal, truth) };
            let address = self.address(&mut state, to);
            self.store(&mut state, address, verdict);
            return self.go(state, next[0]);
        }
        let equal = Condition::new(&mut self.terms, value, Relation::Equal, constant);
        let tested = &self.graph[test.place];
        let is_status = tested.carries_status && !tested.is_verdict && equal.left == value;
        match (self.decide(&state, equal), self.expectation(&state, equal, is_status)) {
            (Some(holds), _) if self.exit_when_leaving().is_none() => self.go(state, next[usize::from(!holds)]),
            (None, Some(holds)) => self.expect(state, equal.being(holds), usize::from(!holds)),
            (None, None) if let Some(edge) = self.edge_past_check(value) => {
                self.expect(state, equal.being(edge == 0), edge)
            }
            _ => {
                // Zero is the answer of a device without concurrent access.
                let concurrent_edge =
                    tested.is_concurrency_flag.then_some(usize::from(self.terms.number(constant) == Some(0)));
                self.guess(state, Some(equal), concurrent_edge)
            }
        }
    }

    /// For a macro that tests a verdict: the edge that skips the rest of the macro, which is that of success.
    fn edge_past_check(&self, tested: Val) -> Option<usize> {
        let node = &self.graph[self.node];
        let is_within =
            node.next.map(|next| next != NOWHERE && self.graph[next].is_spliced && self.graph[next].span == node.span);
        let is_check = node.is_spliced && matches!(self.terms[tested].origin, Origin::Verdict(_));
        (is_check && is_within[0] != is_within[1]).then_some(usize::from(is_within[0]))
    }

    /// The outcome of the call that `value` tells of.
    pub fn outcome_behind(&self, state: &State, value: Val) -> Val {
        match self.terms[value].origin {
            Origin::Verdict(status) if status < value => self.outcome_behind(state, status),
            _ => self.acquisition_of(state, value).and_then(|it| it.outcome).unwrap_or(value),
        }
    }

    pub fn decide(&self, state: &State, asked: Condition) -> Option<bool> {
        let made = |value: Val| state.resources.get(value).filter(|it| it.acquisition.is_some() && !it.is_doubtful);
        let is_older = |value: Val| made(value).is_some() || self.terms[value].is_exact;
        let differs = match (made(asked.left), self.terms.number(asked.right)) {
            _ if asked.relation != Relation::Equal || asked.left == asked.right => false,
            (Some(resource), Some(number)) => number == 0 && (resource.is_confirmed || resource.release.is_some()),
            (Some(_), None) => is_older(asked.right),
            (None, _) => made(asked.right).is_some() && is_older(asked.left),
        };
        if differs { Some(!asked.holds) } else { state.conditions.decide(&self.terms, asked) }
    }

    /// How it comes out if no call has failed.
    pub fn expectation(&self, state: &State, asked: Condition, is_status: bool) -> Option<bool> {
        let is_made = state.resources.get(asked.left).is_some_and(|it| it.acquisition.is_some() && !it.is_doubtful);
        match self.terms[asked.left].origin {
            Origin::Outcome(expected) => asked.with_left(&self.terms, expected),
            _ if is_made || self.is_heap(asked.left) => {
                (asked.relation == Relation::Equal && self.terms.number(asked.right) == Some(0)).then_some(!asked.holds)
            }
            _ if is_status => asked.with_left(&self.terms, 0),
            _ => None,
        }
    }

    /// `success` holds on `edge`. The other is taken after a failure.
    fn expect(&mut self, mut state: State, success: Condition, edge: usize) {
        let (next, subject) = (self.graph[self.node].next, success.left);
        let outcome = self.outcome_behind(&state, subject);
        if let Some(leaves) = self.only_reports(&state, next[1 - edge], Some(next[edge])) {
            self.ends.throws_on_failure |= leaves.throws;
            if leaves.returns {
                self.end_in_failure(&state, self.lost_on_failure.get(&outcome).cloned().unwrap_or_default());
            }
        } else {
            self.spend(state.size());
            let mut failed = state.clone();
            failed.conditions.assume(success.being(false));
            self.undo(&mut failed, subject, outcome);
            self.go(failed, next[1 - edge]);
        }
        // To rule out one error code is not to rule out all.
        let is_success = success.holds || self.terms.number(success.right) == Some(0) || outcome != subject;
        state.resources.retain(|value, resource| {
            let made = resource.acquisition.map(|index| &self.acquisitions[index as usize]);
            resource.is_confirmed |=
                is_success && (value == subject || made.is_some_and(|it| it.outcome == Some(outcome)));
            true
        });
        state.conditions.assume(success);
        self.go(state, next[edge]);
    }

    /// A call that has failed has made nothing, and may have freed nothing.
    pub fn undo(&mut self, state: &mut State, subject: Val, outcome: Val) {
        let is_of_cleanup = self.cleanups.contains(&outcome);
        state.failure = Some(Failure { is_of_cleanup, ..state.failure.unwrap_or_default() });
        let mut unmade: SmallVec<[Val; 2]> = SmallVec::new();
        state.resources.retain(|value, resource| {
            if resource.release.take_if(|&mut index| self.releases[index as usize].outcome == Some(outcome)).is_some() {
                (resource.is_escaped, resource.may_be_released) = (true, true);
            }
            let made = resource.acquisition.map(|index| &self.acquisitions[index as usize]);
            let is_unmade = made.is_some_and(|it| it.outcome == Some(outcome) || value == subject);
            unmade.extend(is_unmade.then_some(value));
            !is_unmade
        });
        let null = self.terms.of_number(0);
        for left in unmade {
            state.conditions.assume(Condition { left, relation: Relation::Equal, right: null, holds: true });
        }
        state.open.retain(|open| open.outcome != Some(outcome));
        for value in self.lost_on_failure.get(&outcome).cloned().unwrap_or_default() {
            self.lose(state, value);
        }
    }

    /// The edge out of the loop, if this is its test and it has had its rounds.
    fn exit_when_leaving(&self) -> Option<usize> {
        self.loop_exit().filter(|&(_, is_leaving)| is_leaving).map(|(edge, _)| edge)
    }

    fn loop_exit(&self) -> Option<(usize, bool)> {
        let node = &self.graph[self.node];
        let around = self.layout.loop_around(self.node).filter(|_| node.timing == Timing::LoopTest)?;
        let edge = node.next.iter().position(|&next| !around.holds(next))?;
        Some((edge, self.rounds.get(&around.head).is_some_and(|round| round.is_leaving)))
    }

    /// `equal` holds on the first edge. On `concurrent_edge` the host may touch managed memory at any time.
    pub fn guess(&mut self, mut state: State, equal: Option<Condition>, concurrent_edge: Option<usize>) {
        let next = self.graph[self.node].next;
        let on_edge = |edge: usize| equal.map(|it| it.being(edge == 0));
        // A loop is taken to have at least one round.
        if let Some((exit, is_leaving)) = self.loop_exit() {
            let edge = if is_leaving { exit } else { 1 - exit };
            on_edge(edge).filter(|_| !is_leaving).into_iter().for_each(|it| state.conditions.assume(it));
            return self.go(state, next[edge]);
        }
        if let Some(dead) =
            (0..2).find(|&edge| state.fork.is_none() && self.only_reports(&state, next[edge], None).is_some())
        {
            on_edge(1 - dead).into_iter().for_each(|it| state.conditions.assume(it));
            return self.go(state, next[1 - dead]);
        }
        // A logging macro asks a global whether to print.
        let asks_global = equal.is_some_and(|it| {
            matches!(self.terms[self.terms[it.left].root].term, Term::Global(..) | Term::Undeclared(_))
        });
        if self.graph[self.node].is_spliced && (asks_global || state.failure.is_some()) {
            let (start, rejoin) = (next[0].min(next[1]), next[0].max(next[1]));
            if self.only_reports(&state, start, Some(rejoin)).is_some_and(|leaves| !leaves.throws && !leaves.returns) {
                return self.go(state, rejoin);
            }
        }
        let is_vague = equal.is_none_or(|it| self.terms[it.left].is_vague || self.terms[it.right].is_vague);
        self.raise_doubts(&mut state, equal, is_vague);
        self.spend(state.size());
        for (edge, mut state) in [(0, state.clone()), (1, state)] {
            if let Some(condition) = on_edge(edge) {
                if self.may_exhaust_enumerators(&state, condition) {
                    state.resources.values_mut().for_each(|resource| resource.is_doubtful |= resource.is_live());
                }
                state.conditions.assume(condition);
            }
            if concurrent_edge == Some(edge) {
                state.has_concurrent_access = true;
                state.unfinished.retain(|work| work.task != Task::Kernel);
            }
            state.add_guess(Guess { tick: self.tick, edge: edge as u8, is_vague });
            self.go(state, next[edge]);
        }
    }

    /// The test may repeat the one that chose to make a resource, or may tell whether that has failed.
    fn raise_doubts(&mut self, state: &mut State, tested: Option<Condition>, is_vague: bool) {
        let sides = tested.map(|it| [self.terms[it.left], self.terms[it.right]]);
        let has_outcome = sides.is_some_and(|sides| sides.iter().any(|it| it.has_outcome));
        for resource in state.resources.values_mut().filter(|it| it.is_live()) {
            resource.is_doubtful |= (is_vague && resource.is_conditional) || (has_outcome && !resource.is_confirmed);
        }
        if has_outcome {
            state.open.retain(|open| open.outcome.is_none_or(|it| !state.conditions.about(it).is_empty()));
        }
    }

    /// Whether it rules out one more of several enumerators, which may be all that there are.
    fn may_exhaust_enumerators(&self, state: &State, condition: Condition) -> bool {
        let is_ruled_out = |it: &Condition| {
            !it.holds && matches!(self.terms[it.right].term, Term::Constant(constant) if constant.number().is_none())
        };
        is_ruled_out(&condition) && state.conditions.about(condition.left).iter().any(is_ruled_out)
    }
}
