//! Follows the paths on which one status is a failure, and says how each of them ends.

use super::Flow;
use super::callee::{FileId, Stop};
use super::graph::{ArgumentUse, Call, Constant, Event, NOWHERE, NodeId, Usage, Value, VarId, VarKind};
use super::walk::{Path, Shortcuts, Start};
use crate::api::Role;
use crate::source::Span;

/// In calls.
const LONGEST_CLEAN_UP: u8 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The status itself is returned or yielded.
    Yielded,
    /// The status goes to code that the graph does not show, or such code runs.
    HandedOn,
    Aborts,
    Throws,
    Returns,
    Jumps,
    /// The body ends.
    Ends,
    /// A macro runs another of its arguments.
    RunsArgument,
}

/// What happened on a path so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Trail {
    /// The first test of the status.
    pub test: Option<NodeId>,
    /// Any test of it, also in a wrapper that yields it.
    pub is_inspected: bool,
    pub is_cleared: bool,
    /// Something that only a failure reaches prints or calls a function.
    pub is_reported: bool,
    /// The last error was read after the failure, so a clear must not come before this node.
    pub last_read: Option<NodeId>,
    /// The first call or launch that ran with the error still recorded.
    pub carried_on_at: Option<NodeId>,
    /// One of those was more than a short run of clean-up.
    pub did_more_work: bool,
    calls_since: u8,
    /// The check macro or helper that took the status over, and whether it knows the family.
    pub delegate: Option<(FileId, Span, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    pub ending: Ending,
    pub at: NodeId,
    pub trail: Trail,
    /// The one code that takes this path, if the tests leave only one.
    pub code: Option<i64>,
}

/// How far to follow a failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// To the end of every path.
    Whole,
    /// Until it is cleared, or delegated to a wrapper that is defined outside this file.
    WhileRecorded(FileId),
    /// Until it rejoins the path of success.
    WhileFailing,
}

impl Flow<'_> {
    /// `subject` holds the failed status once `origin` has run. Only [`Extent::Whole`] lists paths that never touch it.
    pub fn failure_outcomes(&self, origin: NodeId, subject: VarId, extent: Extent) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        let shortcuts = self.shortcuts().and_then(|all| match extent {
            Extent::Whole => None,
            Extent::WhileRecorded(_) => Some(&all.recorded_failures),
            Extent::WhileFailing => Some(&all.failures),
        });
        self.walk_with(
            shortcuts,
            Start { node: origin, subject: Some(subject), calls_succeed: true, tag: Trail::default() },
            |at, path| {
                let ending = self.follow_failure(origin, at, path).or_else(|| self.cut_short(origin, at, path, extent));
                let is_touched = Trail { is_cleared: false, ..path.tag } != Trail::default();
                if is_touched || !path.facts.has_subject() {
                    shortcuts.into_iter().for_each(Shortcuts::spoil);
                }
                if let Some(ending) =
                    ending.filter(|&ending| is_touched || ending == Ending::Yielded || extent == Extent::Whole)
                {
                    let outcome = Outcome { ending, at, trail: path.tag, code: path.codes.only };
                    if outcomes.len() < 64 && !outcomes.contains(&outcome) {
                        outcomes.push(outcome);
                    }
                }
                ending.is_none()
            },
        );
        outcomes
    }

    /// How a failure of `call` throws out of the unit.
    pub fn throwing_check(&self, node: NodeId, call: &Call) -> Option<Outcome> {
        let throws = |outcome: &Outcome| {
            outcome.ending == Ending::Throws && outcome.trail.is_inspected && self.is_failure_only(node, outcome.at)
        };
        self.failure_outcomes(node, call.result, Extent::WhileFailing).into_iter().find(throws)
    }

    fn cut_short(&self, origin: NodeId, at: NodeId, path: &Path<Trail>, extent: Extent) -> Option<Ending> {
        let Trail { is_cleared, delegate, carried_on_at, did_more_work, is_inspected, .. } = path.tag;
        let is_lost = !path.facts.has_subject();
        let is_over = match extent {
            Extent::Whole => false,
            Extent::WhileRecorded(file) => {
                (is_cleared && carried_on_at.is_none())
                    || delegate.is_some_and(|(defined_in, _, knows_family)| defined_in != file && knows_family)
                    || (is_lost && (did_more_work || !is_inspected))
            }
            Extent::WhileFailing => {
                is_lost && matches!(self.graph[at].event, Event::Call(_)) && !self.is_failure_only(origin, at)
            }
        };
        is_over.then_some(Ending::Ends)
    }

    fn follow_failure(&self, origin: NodeId, at: NodeId, path: &mut Path<Trail>) -> Option<Ending> {
        let Path { facts, tag: trail, .. } = path;
        let node = &self.graph[at];
        let is_failing = |trail: &Trail| trail.is_inspected && self.is_failure_only(origin, at);
        match node.event {
            Event::Test(ref test) if facts.is_subject(test.var) => {
                if matches!(test.constant, Constant::Symbol(_)) {
                    return Some(Ending::HandedOn);
                }
                trail.is_inspected = true;
                trail.test = trail.test.or((!test.is_muted).then_some(at));
            }
            Event::Delegate { var, file, name, knows_family } if facts.is_subject(var) => {
                trail.delegate = trail.delegate.filter(|&(.., knew)| knew).or(Some((file, name, knows_family)));
            }
            // A check macro may keep the status in its user's variable, and test it there.
            Event::Store { to, .. }
                if self.subject.is_some()
                    && self.graph[to].kind == VarKind::Outside
                    && self.is_tested_next(at, to)
                    && !self.graph.has(|event| matches!(event, Event::Jump(_))) => {}
            Event::Store { to, value: Value::Var(from) } if facts.is_subject(from) && self.graph[to].escapes() => {
                return Some(Ending::HandedOn);
            }
            Event::Use { var, usage: Usage::Escape }
                if facts.is_subject(var) || (self.graph[var].is_verdict && facts.get(var).is_some()) =>
            {
                return Some(Ending::HandedOn);
            }
            Event::Call(ref call) if call.is(Role::ReadsLastError) => {
                if !trail.is_cleared && self.is_check(at, call) {
                    trail.last_read = Some(at);
                }
                trail.is_cleared |= call.is(Role::ClearsLastError);
            }
            Event::Call(ref call) if call.family.last_error.is_none() || call.function().is_none() => {}
            Event::Call(_) | Event::Launch(..)
                if trail.test.is_some() && !trail.is_cleared && (at == origin || !is_failing(trail)) =>
            {
                trail.carried_on_at.get_or_insert(at);
                trail.calls_since += u8::from(!trail.did_more_work);
                trail.did_more_work |= trail.calls_since > LONGEST_CLEAN_UP
                    || !node.event.call().is_some_and(|call| call.is(Role::Cleanup));
            }
            Event::Print => trail.is_reported |= is_failing(trail),
            Event::Invoke { ref callee, is_message: true, .. } => {
                let effects = self.effects(callee);
                trail.is_cleared |= effects.clears_last_error && !effects.is_guess;
            }
            Event::Invoke { ref callee, is_caught, .. } if trail.carried_on_at.is_none() => {
                let effects = self.effects(callee);
                match effects.stops {
                    Some(Stop::Abort) => return Some(Ending::Aborts),
                    Some(Stop::Throw) if is_caught => return Some(Ending::HandedOn),
                    _ if effects.is_guess && effects.checks_last_error => return Some(Ending::HandedOn),
                    None if effects.may_stop && !(effects.is_guess && callee.is_operand) && is_failing(trail) => {
                        return Some(Ending::HandedOn);
                    }
                    _ => trail.is_cleared |= effects.clears_last_error || effects.checks_last_error,
                }
                trail.is_reported |= is_failing(trail);
                return effects.stops.map(|_| Ending::Throws);
            }
            Event::Argument { how: ArgumentUse::Statement, .. } if is_failing(trail) => {
                return Some(Ending::RunsArgument);
            }
            Event::Return(Value::Var(var)) | Event::End(Value::Var(var)) if facts.is_subject(var) => {
                return Some(Ending::Yielded);
            }
            Event::Opaque | Event::Closure(_) if trail.carried_on_at.is_none() => return Some(Ending::HandedOn),
            Event::Abort => return Some(Ending::Aborts),
            Event::Throw if node.next[0] == NOWHERE => return Some(Ending::Throws),
            Event::Return(_) => return Some(Ending::Returns),
            Event::Jump(_) => return Some(Ending::Jumps),
            Event::End(_) => return Some(Ending::Ends),
            _ => {}
        }
        None
    }
}
