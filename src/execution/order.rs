//! Follows which streams and events come after each access to a buffer, to find two accesses that nothing orders.

use smallvec::{SmallVec, smallvec};

use super::effect::Timeline;
use super::executor::Executor;
use super::fault::Fault;
use super::site::Trail;
use super::state::{Queued, State};
use super::stream_fault::{Queuing, Race, RacingAccess, Stray, StreamOrigin, Writes};
use super::term::{Term, Val};
use crate::api::{ConstantMeaning, Role};
use crate::ir::Call;
use crate::limits;
use crate::vfs::Location;

impl Executor<'_> {
    pub fn is_default_stream(&self, stream: Val) -> bool {
        self.terms.number(stream) == Some(0)
    }

    /// `None` for a stream or event that may be any other.
    fn origin_of(&self, state: &State, handle: Val) -> Option<StreamOrigin> {
        let about = self.terms[handle];
        match (self.acquisition_of(state, handle), about.term, about.held_by) {
            _ if self.is_default_stream(handle) => Some(StreamOrigin::Default),
            (Some(made), ..) => (!made.acquired.allocator.varies).then(|| StreamOrigin::Made(self.location(made.node))),
            (None, Term::Initial(_) | Term::Later(..), Some(field)) if !about.has_variable_index => {
                Some(StreamOrigin::Field(field))
            }
            _ => None,
        }
    }

    fn may_be_same(&self, state: &State, one: Val, other: Val) -> bool {
        use StreamOrigin::*;
        match (self.origin_of(state, one), self.origin_of(state, other)) {
            _ if one == other => true,
            (Some(Default), _) | (_, Some(Default)) | (Some(Made(_)), Some(Made(_))) => false,
            (Some(Made(_)), _) => !self.terms[other].is_exact,
            (_, Some(Made(_))) => !self.terms[one].is_exact,
            (Some(Field(ours)), Some(Field(theirs))) if ours.name == theirs.name => {
                let cells = [one, other].map(|it| self.terms[it].term.parent());
                let arrays = cells.map(|cell| cell.map(|it| self.terms[it].base));
                cells[0] == cells[1] || ours.subscripts == 0 || arrays[0] != arrays[1]
            }
            (Some(Field(_)), Some(Field(_))) => false,
            _ => true,
        }
    }

    fn is_non_blocking(&self, state: &State, stream: Val) -> bool {
        self.acquisition_of(state, stream)
            .is_some_and(|it| it.acquired.allocator.flags == Some(ConstantMeaning::NonBlocking))
    }

    /// Whether work that is queued on `stream` from now on may come after `earlier`, by events or the stream's own order.
    fn is_made_to_follow(&self, state: &State, earlier: &Queued, stream: Val) -> bool {
        earlier.streams.iter().any(|&it| self.may_be_same(state, it, stream))
    }

    /// The same, or because the default stream and the blocking ones wait for each other.
    fn may_follow(&self, state: &State, earlier: &Queued, stream: Val) -> bool {
        let blocks = |default: Val, other: Val| self.is_default_stream(default) && !self.is_non_blocking(state, other);
        self.is_made_to_follow(state, earlier, stream)
            || earlier.streams.iter().any(|&it| blocks(it, stream) || blocks(stream, it))
    }

    fn may_precede_event(&self, state: &State, earlier: &Queued, event: Val) -> bool {
        earlier.events.iter().any(|&it| self.may_be_same(state, it, event))
    }

    fn each_queued(&mut self, state: &mut State, mut keep: impl FnMut(&Self, &State, &mut Queued) -> bool) {
        let mut queued = std::mem::take(&mut state.queued);
        self.spend(queued.len());
        queued.retain_mut(|earlier| keep(self, state, earlier));
        state.queued = queued;
    }

    pub fn queue_access(&mut self, state: &mut State, buffer: Val, stream: Val, writes: Writes, at: Location) {
        if !self.seen.has_streams || self.terms.is_constant(buffer) {
            return;
        }
        let (node, streams) = (self.node, smallvec![stream]);
        let access = Queued { buffer, writes, node, at, streams, events: SmallVec::new() };
        let conflicts = |earlier: &&Queued| {
            (earlier.buffer == buffer && earlier.node != node)
                && (earlier.writes != Writes::No || writes != Writes::No)
                && !self.is_made_to_follow(state, earlier, stream)
        };
        for earlier in state.queued.iter().filter(conflicts).cloned().collect::<SmallVec<[Queued; 1]>>() {
            self.on_conflict(state, &earlier, &access);
        }
        state.queued.retain(|it| (it.buffer, it.stream(), it.writes) != (buffer, stream, writes));
        if state.queued.len() >= limits::QUEUED_ACCESSES {
            state.queued.remove(0);
        }
        state.queued.push(access);
    }

    fn on_conflict(&mut self, state: &State, first: &Queued, second: &Queued) {
        if state.failure.is_some() {
            return;
        }
        let trail = |access: &Queued| Trail { site: self.site(access.node), at: access.at };
        let racing = |access: &Queued| {
            let (stream, origin) = (self.subject(access.stream()), self.origin_of(state, access.stream())?);
            Some(RacingAccess { trail: trail(access), writes: access.writes, stream, origin })
        };
        if !self.may_follow(state, first, second.stream()) {
            let race = racing(first).zip(racing(second)).map(|(first_access, second_access)| Race {
                buffer: self.subject(first.buffer),
                first: first_access,
                second: second_access,
            });
            return self.seen.faults.extend(race.map(|it| Fault::Race(Box::new(it))));
        }
        // Only a blocking stream would keep the order, and a call such as `cudaMemset` names none.
        for (access, other) in [(first, second), (second, first)] {
            let function =
                self.graph[access.node].event.call().and_then(Call::api).filter(|it| it.is(Role::UsesDefaultStream));
            if let Some(function) = function.filter(|_| self.is_foreign_stream(state, other.stream())) {
                let stray = Stray {
                    trail: Trail { site: self.site(access.node), at: access.at },
                    how: Queuing::Call(function),
                    is_sure: false,
                };
                self.seen.strays.push(stray);
            }
        }
    }

    /// What follows on a blocking stream also follows what the default stream has waited for.
    pub fn order_after_default(&mut self, state: &mut State, default: Val) {
        self.seen.orders_unseen = true;
        self.each_queued(state, |this, state, earlier| {
            if !earlier.streams.contains(&default) && this.may_follow(state, earlier, default) {
                earlier.streams.push(default);
            }
            true
        });
    }

    pub fn order_event(&mut self, state: &mut State, event: Val, stream: Val) {
        self.seen.orders_unseen = true;
        self.each_queued(state, |this, state, earlier| {
            if !earlier.events.contains(&event) && this.may_follow(state, earlier, stream) {
                earlier.events.push(event);
            }
            true
        });
    }

    pub fn order_after_event(&mut self, state: &mut State, stream: Val, event: Val) {
        self.seen.orders_unseen = true;
        self.each_queued(state, |this, state, earlier| {
            if !earlier.streams.contains(&stream) && this.may_precede_event(state, earlier, event) {
                earlier.streams.push(stream);
            }
            true
        });
    }

    /// Forgets the accesses that the host may have waited for.
    pub fn finish_accesses(&mut self, state: &mut State, timeline: Timeline) {
        self.seen.orders_unseen = true;
        self.each_queued(state, |this, state, earlier| match timeline {
            Timeline::Device | Timeline::Unknown => false,
            Timeline::Stream(stream) => !this.may_follow(state, earlier, stream),
            Timeline::Event(event) => !this.may_precede_event(state, earlier, event),
        });
    }

    /// During a capture, each stream counts as a buffer that its own work reads. That shows who waits for that work.
    pub fn note_captured_work(&mut self, state: &mut State, stream: Val) {
        let mut captures = state.open.iter().filter_map(|open| open.capture?.stream);
        let is_marked = |captured: Val| captured == stream && state.queued.iter().any(|it| it.buffer == captured);
        if captures.next().is_some_and(|captured| !is_marked(captured)) {
            self.seen.has_streams = true;
            self.queue_access(state, stream, stream, Writes::No, self.here());
        }
    }

    /// At the end of the capture of `captured`.
    pub fn check_joined(&mut self, state: &mut State, captured: Val) {
        let Some(begin) = state.queued.iter().find(|it| it.buffer == captured) else { return };
        let is_unjoined = |work: &&Queued| {
            work.buffer == work.stream()
                && begin.streams.contains(&work.buffer)
                && !self.may_follow(state, work, captured)
        };
        if let Some(work) = state.queued.iter().find(is_unjoined) {
            let (end, stream) = (self.site(self.node), self.subject(work.buffer));
            self.suspect(state, None, None, Fault::Unjoined { end, stream, work: self.graph[work.node].span });
        }
        // Captured work has not run.
        state.queued.clear();
    }
}
