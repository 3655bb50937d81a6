//! Looks at when a CUDA call is made: during a capture, in a callback, after a fork, or too early for its event.

use super::effect::Task;
use super::executor::Executor;
use super::fault::{Fault, Pair};
use super::site::Trail;
use super::state::{Called, Capture, Fork, Open, State};
use super::term::{Term, Val};
use crate::api::{self, ConstantMeaning, Role};
use crate::ir::Event;
use crate::limits;
use crate::vfs::Location;

impl Executor<'_> {
    pub fn on_call(&mut self, state: &mut State, function: &'static api::Function, stream: Option<Val>, at: Location) {
        let called = Called { function, stream, node: self.node, at };
        if self.current.is_guessed {
            return;
        }
        if state.past.calls.len() < limits::SUMMARY_USES && !state.past.calls.iter().any(|it| it.is_like(&called)) {
            state.past.calls.push(called);
        }
        if state.failure.is_some() {
            return;
        }
        let is_forbidden = |_: &Self, capture: &Capture| {
            function.is(Role::BreaksCapture)
                || (capture.is_strict && function.is(Role::BreaksStrictCapture))
                || (capture.is_blocking && function.is(Role::UsesDefaultStream))
                || (stream.is_some() && stream == capture.stream)
        };
        self.check_capture(state, is_forbidden, Some(function), at);
        if !function.is(Role::ReadsLastError) && self.needs_all_calls && self.function.may_be_callback() {
            self.seen.faults.push(Fault::InPossibleCallback { function, call: self.trail(at) });
        }
        if let Some(fork) = state.fork.take_if(|_| called.starts_cuda()) {
            self.on_first_call_after(state, fork, at);
        }
    }

    pub fn check_capture(
        &mut self,
        state: &State,
        is_forbidden: impl Fn(&Self, &Capture) -> bool,
        function: Option<&'static api::Function>,
        at: Location,
    ) {
        if let Some(open) =
            state.open.iter().find(|open| open.capture.as_ref().is_some_and(|it| is_forbidden(self, it)))
        {
            let fault = Fault::DuringCapture { begin: self.graph[open.node].span, function, call: self.trail(at) };
            self.suspect(state, None, None, fault);
        }
    }

    pub fn open_pair(
        &mut self,
        state: &mut State,
        function: &api::Function,
        stream: Option<Val>,
        mode: Option<ConstantMeaning>,
    ) {
        for (pair, ..) in Pair::ALL.into_iter().filter(|&(_, opener, _)| function.is(opener)) {
            let maker = stream.and_then(|it| self.acquisition_of(state, it)).and_then(|it| it.acquired.allocator.api);
            let is_blocking = maker.is_some_and(|function| function.is(Role::MakesBlockingStream));
            let capture = Capture { stream, is_strict: mode == Some(ConstantMeaning::StrictCapture), is_blocking };
            state.open.retain(|open| open.pair != pair);
            let capture = (pair == Pair::Capture).then_some(capture);
            state.open.push(Open { pair, node: self.node, outcome: self.current.outcome, capture });
            if let Some(stream) = stream.filter(|_| pair == Pair::Capture) {
                state.queued.clear();
                self.note_captured_work(state, stream);
            }
        }
    }

    /// `has_role` tells what the call may do.
    pub fn close_pairs(&mut self, state: &mut State, has_role: impl Fn(Role) -> bool) {
        let is_closed = |open: &Open| Pair::ALL.iter().any(|&(pair, _, closer)| pair == open.pair && has_role(closer));
        if state.failure.is_none() {
            self.seen
                .closed
                .extend(state.open.iter().filter(|open| is_closed(open)).map(|open| (open.node, self.node)));
        }
        state.open.retain(|open| !is_closed(open));
        for open in state.open.iter_mut().filter(|_| has_role(Role::ChangesCaptureMode)) {
            open.capture = None;
        }
    }

    pub fn on_fork(&mut self, state: &mut State, process: Val) {
        let start = state.past.calls.iter().copied().find(Called::starts_cuda);
        state.fork = Some(Fork { process, node: self.node, start });
    }

    /// `used` is the first CUDA call since the fork, which counts where the path has been told to be the child's.
    fn on_first_call_after(&mut self, state: &State, fork: Fork, used: Location) {
        let tests = state.conditions.about(fork.process);
        if !tests.is_empty() && tests.iter().all(|test| test.with_left(&self.terms, 0) == Some(true)) {
            self.on_child_use(fork.start, Trail { site: self.site(fork.node), at: self.location(fork.node) }, used);
        }
    }

    pub fn on_child_use(&mut self, start: Option<Called>, fork: Trail, used: Location) {
        match start.map(|start| Trail { site: self.site(start.node), at: start.at }) {
            Some(start) => self.seen.faults.push(Fault::ForkAfterStart { start, fork, used }),
            None => _ = self.ends.fork.get_or_insert((fork.at, used)),
        }
    }

    pub fn on_elapsed(&mut self, state: &State, event: Val) {
        if self.graph.has(|event| matches!(event, Event::Test(test) if test.constant.is_not_ready())) {
            return;
        }
        self.spend(self.graph.nodes.len() / 16);
        let (subject, reading, about) = (self.subject(event), self.site(self.node), self.terms[event]);
        match state.unfinished.iter().find(|work| work.task == Task::Record(event)) {
            Some(&record) => self.suspect_work(
                state,
                record,
                Fault::Elapsed { subject, reading, record: Some(record.at), field: None },
            ),
            None if matches!(about.term, Term::Initial(_)) && about.held_by.is_some() => {
                self.seen.faults.push(Fault::Elapsed { subject, reading, record: None, field: about.held_by })
            }
            None => {}
        }
    }

    pub fn on_record(&mut self, state: &State, event: Val, stream: Val) {
        let Some(made) = self.acquisition_of(state, event) else { return };
        let stream_made = match (self.acquisition_of(state, stream), self.terms[stream].held_by) {
            (Some(other), _) => {
                let numbers = self.terms.number(made.device).zip(self.terms.number(other.device));
                if numbers.is_none_or(|(ours, theirs)| ours == theirs) {
                    return;
                }
                Ok(other.acquired)
            }
            (None, Some(field)) if self.terms[made.device].term == Term::EntryDevice && !made.is_in_field => Err(field),
            _ => return,
        };
        let (record, event_made) = (self.site(self.node), made.acquired.site.span);
        let fault = Fault::OtherDevice {
            record,
            event: self.subject(event),
            event_made,
            stream: self.subject(stream),
            stream_made,
        };
        self.suspect(state, None, None, fault);
    }
}
