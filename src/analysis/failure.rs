//! Follows the paths on which one status is a failure, and says how each of them ends.
//!
//! The error goes `Recorded → Tested → Cleared | HandedOn`. What runs in between is `progress`.

use super::codes::Codes;
use super::flow::Flow;
use super::summary::StatusHandling;
use super::typestate::{Action, Exit, Next, Outcome, Start, Step, Typestate};
use crate::api::Role;
use crate::ir::{Call, CallContext, Constant, NodeId, PlaceId};
use crate::limits;
use crate::vfs::{FileId, Location};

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

/// What has run, after the test, with the error still recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    #[default]
    Nothing,
    Releases,
    Work,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FailureState {
    /// The first test of the status.
    pub test: Option<NodeId>,
    /// Any test of it, also in a wrapper that yields it.
    pub is_inspected: bool,
    pub is_cleared: bool,
    /// Something that only a failure reaches prints or calls a function.
    pub is_reported: bool,
    pub progress: Progress,
    /// The check macro or helper that took the status over, and whether it knows the family.
    pub delegate: Option<(Location, bool)>,
}

pub type FailurePath = Outcome<FailureState, Ending>;

impl FailurePath {
    /// The first call or launch that ran with the error still recorded.
    pub fn carried_on_at(&self) -> Option<NodeId> {
        self.first_where(|state| state.progress != Progress::Nothing)
    }
}

#[derive(Default)]
pub struct Failure {
    pub paths: Vec<FailurePath>,
    /// The last check of the last error on any path. A clear must not come before it.
    pub last_read: Option<NodeId>,
}

/// How far to follow a failure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// To the end of every path.
    Whole,
    /// Until it is cleared, or delegated to a wrapper that is defined outside this file.
    WhileRecorded(FileId),
    /// While some place holds the status.
    WhileHeld,
}

impl Flow<'_> {
    /// `status` holds one of `codes` once `origin` has run. Only [`Extent::Whole`] lists paths that never touch it.
    pub(super) fn failure(&self, origin: NodeId, status: PlaceId, codes: Codes, extent: Extent) -> Failure {
        let mut rule = Failing { flow: self, origin, extent, last_read: None, releases: 0 };
        let paths =
            self.follow(Start { codes, ..Start::after(origin, Some(status), FailureState::default()) }, &mut rule);
        Failure { paths, last_read: rule.last_read }
    }

    /// How each path ends on which `call` has failed.
    pub fn any_failure(&self, origin: NodeId, call: &Call) -> Vec<FailurePath> {
        call.status()
            .map_or(Vec::new(), |(status, _)| self.failure(origin, status, Codes::default(), Extent::Whole).paths)
    }

    /// The same for one code.
    pub fn failure_with(&self, origin: NodeId, call: &Call, code: i64) -> Option<Vec<FailurePath>> {
        let mut codes = Codes::default();
        codes.narrow(code, true);
        Some(self.failure(origin, call.status()?.0, codes, Extent::Whole).paths)
    }

    /// The codes with which a failure of `call` stays recorded as the last error, if any does.
    pub(super) fn recorded_codes(&self, call: &Call) -> Option<Codes> {
        let family = call.family.filter(|family| family.last_error.is_some())?;
        match call.api() {
            // Nothing else looks at the last error of a runtime that one binding has to itself.
            _ if self.graph.binding_of(call).is_some_and(|binding| !binding.shares_last_error()) => None,
            Some(_) => (family == family.status && !call.is(Role::ReadsLastError)).then(Codes::default),
            None => self.summary(call).returned_uncleared.map(|(_, codes)| codes),
        }
    }
}

struct Failing<'a> {
    flow: &'a Flow<'a>,
    origin: NodeId,
    extent: Extent,
    last_read: Option<NodeId>,
    releases: usize,
}

impl Typestate for Failing<'_> {
    type State = FailureState;
    type Verdict = Ending;
    const CALLS_SUCCEED: bool = true;

    fn step(&mut self, step: &Step<FailureState>, state: &mut FailureState) -> Next<Ending> {
        let ending = self.transition(step, state).or_else(|| self.is_over(step, state).then_some(Ending::Ends));
        let is_touched = FailureState { is_cleared: false, ..*state } != FailureState::default();
        match ending {
            None => Next::Go,
            Some(ending) if is_touched || ending == Ending::Yielded || self.extent == Extent::Whole => {
                Next::End(ending)
            }
            Some(_) => Next::Stop,
        }
    }
}

impl Failing<'_> {
    fn transition(&mut self, step: &Step<FailureState>, state: &mut FailureState) -> Option<Ending> {
        let has_carried_on = state.progress != Progress::Nothing;
        match step.action {
            Action::IsTested(test) if matches!(test.constant, Constant::Symbol(_)) => return Some(Ending::HandedOn),
            Action::IsTested(test) => {
                state.is_inspected = true;
                state.test = state.test.or((!test.is_muted).then_some(step.node));
            }
            Action::IsDelegated(wrapper, position)
                if self.flow.callees.handling(wrapper, position) == StatusHandling::Checks =>
            {
                let knows_family = wrapper.parameters[position as usize].family.is_some();
                state.delegate = state.delegate.filter(|&(_, knew)| knew).or(Some((wrapper.defined_at, knows_family)));
            }
            Action::IsStored | Action::IsHandedOver | Action::IsCompared | Action::VerdictIsHandedOver => {
                return Some(Ending::HandedOn);
            }
            Action::Call(call) if call.is(Role::ReadsLastError) => {
                if !state.is_cleared && self.flow.is_check(step.node, call) {
                    self.last_read = self.last_read.max(Some(step.node));
                }
                state.is_cleared |= call.is(Role::ClearsLastError);
            }
            Action::Call(call) => match call.api() {
                Some(function) if function.family.last_error.is_some() => {
                    self.carry_on(step.node, state, call.is(Role::Cleanup))
                }
                None if !has_carried_on => return self.call_function(step.node, call, state),
                // A guard's clear still spares the caller, though it comes too late for this function's own work.
                None if call.context == CallContext::ScopeExit && state.progress == Progress::Releases => {
                    let is_cleared = self.flow.summary(call).clears_last_error.is_possible();
                    return is_cleared.then_some(Ending::HandedOn);
                }
                _ => {}
            },
            Action::Launch => self.carry_on(step.node, state, false),
            Action::Print => state.is_reported |= self.is_failing(step.node, state),
            Action::RunArgument if self.is_failing(step.node, state) => return Some(Ending::RunsArgument),
            Action::Opaque | Action::MakeClosure if !has_carried_on => return Some(Ending::HandedOn),
            Action::Exit(exit) => {
                return Some(match exit {
                    Exit::WithSubject => Ending::Yielded,
                    Exit::Return => Ending::Returns,
                    Exit::End => Ending::Ends,
                    Exit::Throw => Ending::Throws,
                    Exit::Abort => Ending::Aborts,
                    Exit::Jump => Ending::Jumps,
                });
            }
            _ => {}
        }
        None
    }

    /// Whether the node is part of what the code does about the failure.
    fn is_failing(&self, node: NodeId, state: &FailureState) -> bool {
        state.is_inspected && self.flow.is_failure_only(self.origin, node)
    }

    fn carry_on(&mut self, node: NodeId, state: &mut FailureState, is_release: bool) {
        if state.test.is_some() && !state.is_cleared && (node == self.origin || !self.is_failing(node, state)) {
            self.releases += 1;
            let is_clean_up = is_release && self.releases <= limits::CLEAN_UP_CALLS;
            state.progress = state.progress.max(if is_clean_up { Progress::Releases } else { Progress::Work });
        }
    }

    fn call_function(&self, node: NodeId, call: &Call, state: &mut FailureState) -> Option<Ending> {
        let summary = self.flow.summary(call);
        let (checks, clears, stops) = (summary.checks_last_error, summary.clears_last_error, summary.stops);
        if call.context == CallContext::Message {
            state.is_cleared |= clears.is_possible() && !clears.is_guessed();
            return None;
        }
        if checks.is_possible() && checks.is_guessed() {
            return Some(Ending::HandedOn);
        }
        state.is_cleared |= clears.is_possible() || checks.is_possible();
        let is_deliberate = call.context != CallContext::ScopeExit && self.is_failing(node, state);
        state.is_reported |= is_deliberate;
        match (stops.is_certain(), summary.stops_by_throwing) {
            (true, false) => Some(Ending::Aborts),
            (true, true) => Some(if call.is_caught { Ending::HandedOn } else { Ending::Throws }),
            // A call whose value is used is meant to return, whatever its name suggests.
            _ if stops.is_guessed() && call.context == CallContext::Operand => None,
            _ => (stops.is_possible() && is_deliberate).then_some(Ending::HandedOn),
        }
    }

    fn is_over(&self, step: &Step<FailureState>, state: &FailureState) -> bool {
        match self.extent {
            Extent::Whole => false,
            Extent::WhileRecorded(file) => {
                (state.is_cleared && state.progress == Progress::Nothing)
                    || state.delegate.is_some_and(|(wrapper, knows_family)| wrapper.file != file && knows_family)
                    || (step.is_subject_lost() && (state.progress == Progress::Work || !state.is_inspected))
            }
            Extent::WhileHeld => step.is_subject_lost(),
        }
    }
}
