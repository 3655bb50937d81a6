//! Looks at the stream that work is queued on: is it the default one, where the function has another?

use super::conditions::{Condition, Relation};
use super::executor::Executor;
use super::fault::Fault;
use super::site::Trail;
use super::state::State;
use super::stream_fault::{InSight, Queuing, Stray, Writes};
use super::term::{Origin, Term, Val};
use crate::api::{Argument, Role};
use crate::ir::{Event, FunctionKind, PlaceId, PlaceKind, Sort};

impl Executor<'_> {
    /// `buffers` are those that the work reads or writes.
    pub fn on_work(&mut self, state: &mut State, stream: Val, buffers: &[(Val, Writes)], how: Queuing) {
        let is_default = self.is_default_stream(stream);
        if !is_default {
            self.seen.has_streams = true;
            self.note_stream(state, stream, None);
            self.on_other_work(state);
            self.note_captured_work(state, stream);
        }
        for &(buffer, writes) in buffers {
            self.queue_access(state, buffer, stream, writes, self.here());
        }
        if !is_default {
            return;
        }
        self.order_after_default(state, stream);
        let is_own = |&(buffer, _): &(Val, Writes)| {
            let is_in_use = state.queued.iter().any(|it| it.buffer == buffer && it.stream() != stream);
            self.acquisition_of(state, self.terms[buffer].base).is_some() && !is_in_use
        };
        let has_own_buffers = !buffers.is_empty() && buffers.iter().all(is_own);
        // Such a call is often meant to block, so it takes a buffer that another stream uses, or a tensor.
        if let Queuing::Call(function) = how
            && function.is(Role::UsesDefaultStream)
            && (function.is(Role::Synchronizes) || has_own_buffers || !self.takes_tensors())
        {
            return;
        }
        let names_stream = match (how, &self.graph[self.node].event) {
            (Queuing::Call(function), Event::Call(call)) => {
                function.position(Argument::Stream).is_some_and(|it| it < call.arguments.len())
            }
            _ => false,
        };
        // In one arm of a branch, a null stream that is written out is a choice.
        if names_stream && !state.guesses.is_empty() && self.given_stream().is_none() && !self.takes_tensors() {
            return;
        }
        let stray = Stray { trail: self.trail(self.here()), how, is_sure: true };
        self.on_stray(state, stray, has_own_buffers);
    }

    fn given_stream(&self) -> Option<PlaceId> {
        let graph = self.graph;
        graph
            .place_ids()
            .find(|&it| matches!(graph[it].kind, PlaceKind::Parameter(_)) && graph[it].shape.sort == Sort::Stream)
    }

    fn takes_tensors(&self) -> bool {
        self.graph.has_place(Sort::Tensor) && self.project.is_extension()
    }

    /// With `has_own_buffers`, no earlier work can matter to it.
    pub fn on_stray(&mut self, state: &mut State, stray: Stray, has_own_buffers: bool) {
        let is_stream =
            |value: Val| self.terms[value].read_from.is_some_and(|it| self.graph[it].shape.sort == Sort::Stream);
        let finds_no_stream = |it: Condition| it.holds && it.relation == Relation::Equal && is_stream(it.left);
        let may_hide_stream = self.graph[self.node].event.call().is_some_and(|call| call.has_pack);
        if state.failure.is_some() || may_hide_stream || state.conditions.iter().any(finds_no_stream) {
            return;
        }
        let is_blocking_call = matches!(stray.how, Queuing::Call(function) if function.is(Role::UsesDefaultStream));
        if stray.is_sure && !is_blocking_call {
            self.check_capture(
                state,
                |this, capture| capture.stream.is_some_and(|it| !this.terms.is_constant(it)),
                None,
                stray.trail.at,
            );
        }
        let stray = Stray { is_sure: stray.is_sure && state.guesses.is_empty(), ..stray };
        match state.is_idle || has_own_buffers {
            true => _ = state.unfenced.get_or_insert_with(|| stray.into()),
            false => self.seen.strays.push(stray),
        }
    }

    /// Work goes to a stream other than the default one, or the function returns to a caller that may queue some.
    pub fn on_other_work(&mut self, state: &mut State) {
        state.is_idle = false;
        self.seen.strays.extend(state.unfenced.take().filter(|_| state.failure.is_none()).as_deref());
    }

    /// Whether it comes from the caller, an object or a call, so that nothing says that it is a blocking one.
    pub fn is_foreign_stream(&self, state: &State, stream: Val) -> bool {
        let root = self.terms[self.terms[stream].root];
        match root.term {
            _ if self.seen.defaults.contains(&stream) => false,
            Term::Argument(_) | Term::This | Term::Global(..) => state.resources.get(stream).is_none(),
            Term::Fresh(..) => {
                root.origin == Origin::Unknown
                    && state.resources.get(root.base).is_none()
                    && self.terms[stream].root == stream
            }
            _ => false,
        }
    }

    /// A launch or a call is given `stream`.
    pub fn note_stream(&mut self, state: &State, stream: Val, place: Option<PlaceId>) {
        let node = &self.graph[self.node];
        let works = match &node.event {
            Event::Call(call) => !call.is(Role::Cleanup),
            event => matches!(event, Event::Launch(_)),
        };
        if works && self.seen.stream_in_sight.is_none() && self.is_foreign_stream(state, stream) {
            let place = place.or(self.terms[stream].read_from);
            let subject = place.map(|it| self.subject_of_place(it)).unwrap_or_default();
            let root = place.and_then(|it| self.graph.bases(it).last());
            let scope_end = root.map_or(0, |it| self.graph[it].shape.scope_end);
            self.seen.stream_in_sight =
                Some(InSight { subject, at: node.span, field: self.terms[stream].held_by, scope_end });
        }
    }

    /// Takes over the work that a callee or a lambda leaves on the default stream.
    pub fn inherit_strays(&mut self, state: &mut State, strays: &[Stray]) {
        for &stray in strays {
            let at = stray.trail.at;
            let is_written_here = at.file == self.function.id.file && self.function.span.contains(at.span);
            let inherited = Stray { trail: Trail { site: self.site(self.node), at }, how: Queuing::Helper, ..stray };
            self.on_stray(
                state,
                if is_written_here && self.function.span.contains(stray.trail.site.span) { stray } else { inherited },
                false,
            );
        }
    }

    /// Reports the work on the default stream if the function has another. If not, its callers may.
    pub fn conclude_strays(&mut self) {
        if self.seen.strays.is_empty() || self.function.is_main() {
            return self.seen.strays.clear();
        }
        let graph = self.graph;
        let given = self.given_stream();
        let given = given.map(|it| InSight {
            subject: self.subject_of_place(it),
            at: graph[it].span,
            field: None,
            scope_end: 0,
        });
        let (stream, is_lambda) = (given.or(self.seen.stream_in_sight), self.function.kind == FunctionKind::Lambda);
        self.seen.strays.sort_by_key(|it| it.trail.site.span);
        self.seen.strays.dedup_by_key(|it| it.trail.site.span);
        if stream.is_some() || self.project.is_extension() {
            self.seen.faults.extend(self.seen.strays.drain(..).map(|stray| Fault::Stray { stray, stream }));
        } else if !is_lambda {
            self.seen.strays.truncate(1);
        }
    }
}
