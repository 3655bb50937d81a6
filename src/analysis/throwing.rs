//! Finds the checks that throw when a CUDA call fails.

use std::cell::OnceCell;

use super::flow::Flow;
use super::solver::{self, Problem};
use super::typestate::{Action, Exit, Next, Start, Step, Typestate};
use crate::ir::{Call, CallContext, Event, NOWHERE, NodeId};
use crate::vfs::Location;

/// A way in which a failed CUDA call makes the function throw.
#[derive(Clone, Copy)]
pub enum ThrowingCheck<'a> {
    /// The status of the call at `node` is tested here.
    Own { node: NodeId, call: &'a Call, test: Option<NodeId>, throw: NodeId },
    /// The check is at `check`, in a function that this calls.
    InCallee { node: NodeId, call: &'a Call, check: Location },
}

impl<'a> Flow<'a> {
    /// A check is left out where the process ends after it anyway.
    pub fn throwing_checks(&self) -> impl Iterator<Item = ThrowingCheck<'a>> {
        let throws = |call: &Call| self.summary(call).stops.is_certain() && self.summary(call).stops_by_throwing;
        let can_throw = self.graph.status_calls().next().is_some()
            && self.graph.nodes.iter().any(|node| node.throws_out() || node.event.call().is_some_and(throws));
        let goes_on = OnceCell::new();
        self.graph.calls().filter_map(move |(node, call)| {
            let in_callee =
                self.summary(call).throwing_check.filter(|_| !call.is_caught && call.context != CallContext::ScopeExit);
            let own = || can_throw.then(|| self.own_check(node, call)).flatten();
            let found = own().or(in_callee.map(|check| ThrowingCheck::InCallee { node, call, check }))?;
            let goes_on = goes_on
                .get_or_init(|| solver::backward(self.graph, self.predecessors(), &mut GoesOn(self), &self.budget));
            (self.is_reachable(node) && goes_on[node as usize]).then_some(found)
        })
    }

    fn own_check(&self, node: NodeId, call: &'a Call) -> Option<ThrowingCheck<'a>> {
        let (status, _) = call.status()?;
        let mut rule = Throws { flow: self, origin: node, unread_test: self.unread_test_of(status) };
        let outcome = self
            .follow(Start::after(node, Some(status), State::Untested), &mut rule)
            .into_iter()
            .find(|it| it.is_sure)?;
        Some(ThrowingCheck::Own {
            node,
            call,
            test: outcome.first_where(|&state| state != State::Untested),
            throw: outcome.at,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Untested,
    Tested,
    /// The last branch was on what unread code made of the status.
    JustJudged,
}

struct Throws<'a> {
    flow: &'a Flow<'a>,
    origin: NodeId,
    unread_test: Option<NodeId>,
}

impl Typestate for Throws<'_> {
    type State = State;
    type Verdict = ();
    const CALLS_SUCCEED: bool = true;
    const WANTS_ONE: bool = true;

    fn step(&mut self, step: &Step<State>, state: &mut State) -> Next<()> {
        let is_failing = || self.flow.is_failure_only(self.origin, step.node);
        let throw = |state: State| match state == State::JustJudged || (state == State::Tested && is_failing()) {
            true => Next::End(()),
            false => Next::Stop,
        };
        match step.action {
            Action::IsTested(_) => *state = State::Tested,
            Action::Branch if Some(step.node) == self.unread_test => *state = State::JustJudged,
            Action::Exit(Exit::Throw) => return throw(*state),
            Action::Opaque | Action::Exit(_) => return Next::Stop,
            // The throw that an unread test leads to is part of the same statement or macro.
            _ if *state == State::JustJudged && !self.is_beside_unread_test(step.node) => return Next::Stop,
            Action::Call(call) if call.api().is_some() && step.is_subject_lost() && !is_failing() => return Next::Stop,
            Action::Call(call) if *state != State::Untested && call.context != CallContext::Message => {
                let summary = self.flow.summary(call);
                if summary.stops.is_certain() {
                    return if summary.stops_by_throwing && !call.is_caught { throw(*state) } else { Next::Stop };
                }
            }
            _ => {}
        }
        Next::Go
    }
}

impl Throws<'_> {
    fn is_beside_unread_test(&self, node: NodeId) -> bool {
        let graph = self.flow.graph;
        let Some(Event::Test(test)) = self.unread_test.map(|test| &graph[test].event) else { return false };
        let extent =
            test.branch.as_ref().map_or(graph[self.unread_test.unwrap_or(node)].statement, |branch| branch.then);
        extent.contains(graph[node].span) && graph[node].next[1] == NOWHERE
    }
}

/// Whether the function can be left from each node, other than by the end of the process, if no call fails.
struct GoesOn<'a>(&'a Flow<'a>);

impl Problem for GoesOn<'_> {
    type State = bool;

    fn transfer(&mut self, node: NodeId, edge: usize, after: &bool) -> Option<bool> {
        let (flow, at) = (self.0, &self.0.graph[node]);
        let summary = at.event.call().map(|call| flow.summary(call)).filter(|summary| summary.stops.is_certain());
        Some(match (&at.event, summary) {
            (Event::Abort, _) => false,
            (_, Some(summary)) => summary.stops_by_throwing,
            _ if at.successors().next().is_none() => true,
            _ => *after && flow.expected_successors(node).any(|next| next == at.next[edge]),
        })
    }

    fn join(into: &mut bool, from: bool) -> bool {
        from && !std::mem::replace(into, true)
    }
}
