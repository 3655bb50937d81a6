//! What a check does about a failure, as far as it matters for adding another use of it.

use rustc_hash::FxHashSet;

use super::failure::{Ending, FailurePath};
use super::flow::Flow;
use super::handling::failure_behaviour;
use super::summaries::Summaries;
use super::summary::StatusHandling;
use crate::api::{FamilyId, Role};
use crate::ir::{BuildFlags, Callee, Evaluation, Event, Graph, NodeId, Wrapper};
use crate::limits;

#[derive(Clone, Copy, Debug, Default)]
pub struct Reaction {
    pub family: Option<FamilyId>,
    /// Every failure ends the process or throws.
    pub stops: bool,
    pub may_throw: bool,
    /// From its user.
    pub may_return: bool,
    pub may_jump: bool,
    pub may_clear: bool,
    /// Every failure is reported, and cleared where it is recorded, and then the code carries on.
    pub only_warns: bool,
    /// Some build of it waits for the device, which a capture forbids.
    pub waits: bool,
    /// It pastes onto its argument, which must therefore start with the function's name.
    pub pastes: bool,
}

impl Reaction {
    /// For a check whose definition is out of reach.
    pub fn unknown(is_macro: bool) -> Self {
        Self { may_throw: true, may_return: is_macro, may_clear: true, ..Self::default() }
    }

    pub fn may_leave(self) -> bool {
        self.may_return || self.may_jump || self.may_throw
    }

    /// Whether a later read of the last error still gets each failure that this does not stop on.
    pub fn hides_nothing(self) -> bool {
        self.stops || !(self.may_clear || self.may_return || self.may_jump)
    }

    fn of_paths(flow: &Flow, paths: &[FailurePath], family: Option<FamilyId>, is_macro: bool) -> Self {
        let graph = flow.graph;
        let is_recorded = family.is_some_and(|family| family.last_error.is_some());
        let is_harmless = |path: &FailurePath| path.codes.only.is_some();
        let stops = |path: &FailurePath| {
            matches!(path.verdict, Ending::Aborts | Ending::Throws)
                || (path.verdict == Ending::HandedOn && never_returns_from(flow, path.at))
        };
        let is_unread = paths.iter().any(|path| path.verdict == Ending::HandedOn);
        Self {
            family,
            stops: paths.iter().any(stops) && paths.iter().all(|path| stops(path) || is_harmless(path)),
            may_throw: is_unread || paths.iter().any(|path| path.verdict == Ending::Throws),
            may_return: is_macro && graph.has(|event| matches!(event, Event::Return(_))),
            may_jump: graph.has(|event| matches!(event, Event::Jump(_))),
            may_clear: is_unread || paths.iter().any(|path| path.state.is_cleared),
            only_warns: paths.iter().any(|path| path.state.is_reported)
                && paths.iter().all(|path| path.verdict == Ending::Ends && (path.state.is_cleared || !is_recorded)),
            waits: graph
                .calls()
                .any(|(node, call)| call.waits() && call.needs == BuildFlags::NONE && flow.runs_on_success(node)),
            pastes: graph.has(|event| matches!(event, Event::Argument { is_pasted: true, .. })),
        }
    }
}

fn never_returns_from(flow: &Flow, start: NodeId) -> bool {
    let (mut pending, mut seen) = (vec![start], FxHashSet::from_iter([start]));
    while let Some(node) = pending.pop() {
        match &flow.graph[node].event {
            Event::Return(_) | Event::End(_) | Event::Jump(_) => return false,
            Event::Call(call) if flow.summary(call).stops.is_certain() => {}
            _ => pending.extend(flow.graph[node].successors().filter(|&next| seen.insert(next))),
        }
    }
    true
}

impl Summaries<'_> {
    /// `None` unless the wrapper evaluates its first argument once in every build, and acts on that status.
    pub fn reaction(&self, wrapper: &Wrapper) -> Option<Reaction> {
        let (graph, parameter, status) = (&wrapper.graph, wrapper.parameters.first()?, wrapper.subject(0)?);
        let (flow, behaviour) = (Flow::new(graph, self, Some(status)), failure_behaviour(graph, status, self));
        let does_more = graph.status_calls().any(|(node, call)| !call.waits() && flow.runs_on_success(node));
        if parameter.evaluation != Evaluation::default() || parameter.is_ignored {
            return None;
        }
        let reaction = Reaction::of_paths(&flow, &behaviour.failure.paths, parameter.family, wrapper.is_macro);
        match behaviour.handling {
            StatusHandling::Checks => {
                Some(Reaction { only_warns: reaction.only_warns && !does_more && !reaction.waits, ..reaction })
            }
            StatusHandling::Yields if reaction.stops => Some(reaction),
            _ if parameter.is_branched_on || parameter.is_yielded => None,
            _ => Some(Reaction { pastes: reaction.pastes, ..Reaction::unknown(wrapper.is_macro) }),
        }
    }

    /// `None` unless a release build of `graph` checks the last error.
    pub fn last_error_reaction(&self, graph: &Graph, is_macro: bool) -> Option<Reaction> {
        self.reaction_to_last_error(graph, is_macro, 0)
    }

    pub fn last_error_reaction_of(&self, callee: &Callee) -> Option<Reaction> {
        self.reaction_in_callee(callee, 0)
    }

    fn reaction_to_last_error(&self, graph: &Graph, is_macro: bool, depth: u8) -> Option<Reaction> {
        let flow = Flow::new(graph, self, None);
        let mut calls =
            graph.calls().filter(|&(node, call)| call.needs == BuildFlags::NONE && flow.runs_on_success(node));
        calls.find_map(|(node, call)| match call.callee() {
            Some(callee) => {
                let inner = self.reaction_in_callee(&callee, depth + 1)?;
                let outer = Reaction::of_paths(&flow, &[], None, is_macro);
                Some(Reaction {
                    may_return: outer.may_return,
                    may_jump: outer.may_jump,
                    waits: inner.waits || outer.waits,
                    ..inner
                })
            }
            None => (call.is(Role::ReadsLastError) && flow.is_check(node, call)).then(|| {
                let reaction = Reaction::of_paths(&flow, &flow.any_failure(node, call), call.family, is_macro);
                Reaction { may_clear: reaction.may_clear || call.is(Role::ClearsLastError), ..reaction }
            }),
        })
    }

    fn reaction_in_callee(&self, callee: &Callee, depth: u8) -> Option<Reaction> {
        let summary = Some(self.of_callee(callee)).filter(|_| depth <= limits::CHECK_HELPERS)?;
        if !summary.checks_last_error.is_certain()
            || summary.check_needs != BuildFlags::NONE
            || summary.only_returns_last_error
        {
            return None;
        }
        let Some(&(id, _)) = self.targets(callee, true).bodies.first() else { return Some(Reaction::unknown(false)) };
        let functions = self.lowered(id)?;
        self.reaction_to_last_error(&functions.iter().find(|function| function.id == id)?.graph, false, depth)
    }
}
