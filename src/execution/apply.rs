//! Carries out one effect on a state.

use smallvec::SmallVec;

use super::allocator::Allocator;
use super::effect::{Access, Effect, Task, Timeline};
use super::executor::{Acquisition, Executor};
use super::field_use::FieldUse;
use super::site::Acquired;
use super::state::{Resource, State, Work};
use super::term::{Term, Val};
use crate::api::{ConstantMeaning, Memory};
use crate::ir::{BuildFlags, Event, HostHeap, NodeId};
use crate::limits;
use crate::vfs::Location;

impl Executor<'_> {
    pub fn apply(&mut self, state: &mut State, effect: Effect) {
        match effect {
            Effect::Use { value, access, at } => self.use_value(state, value, access, at),
            Effect::Call { function, stream, at } => self.on_call(state, function, stream, at),
            Effect::Wait(timeline) => self.wait(state, timeline),
            Effect::OrderStreams => self.order_streams(state),
            Effect::Acquire { value, allocator, is_in_field, is_doubtful } => {
                self.acquire(state, value, allocator, is_in_field, is_doubtful)
            }
            Effect::Release { value, deallocator, is_in_field } => {
                self.on_release(state, value, deallocator, is_in_field)
            }
            Effect::MayRelease(value) => self.may_release(state, value),
            Effect::Escape(value) => self.escape(state, value),
            Effect::Forget(pointer) => self.overwrite(state, pointer),
            Effect::ForgetGlobals => self.forget_globals(state),
            Effect::Store { address, value } => self.store(state, address, value),
            Effect::Enqueue { task, stream, at } => self.enqueue(state, task, stream, at),
            Effect::SetDevice { device, at } => {
                (state.device, state.switch) = (device, Some(at));
                self.seen.switches_device = true;
            }
            Effect::MayReset => self.reset(state, 0..0),
        }
    }

    pub fn use_value(&mut self, state: &mut State, value: Val, access: Access, at: Location) {
        if self.terms.is_constant(value) {
            return;
        }
        self.on_access(state, value, access, at);
        let about = self.terms[value];
        match access {
            Access::CopyFrom | Access::Send => {
                self.held_inside(state, value).into_iter().for_each(|held| self.escape(state, held));
                self.note_field(
                    about.addresses.filter(|it| it.subscripts == 0 || access == Access::Send),
                    FieldUse::HandedOn,
                );
                self.seen.emptied.insert((about.shape, true));
            }
            Access::CopyTo | Access::Receive => self.overwrite(state, value),
            // A kernel's arguments may be in a struct, or in a table of their addresses.
            Access::Launch if self.terms.local(value).is_some() || matches!(about.term, Term::With(..)) => {
                let mut held = self.held_inside(state, value);
                held.extend(about.term.carried());
                let inner: Vec<Val> = held.iter().flat_map(|&it| self.held_inside(state, it)).collect();
                for value in held.into_iter().chain(inner) {
                    match self.terms[value].term {
                        Term::With(..) => self.use_value(state, value, access, at),
                        _ => self.on_access(state, value, access, at),
                    }
                }
            }
            Access::Give if self.may_be_output(value) => self.overwrite(state, value),
            _ => {}
        }
    }

    /// The address of a variable, or a parameter that may be one.
    fn may_be_output(&self, value: Val) -> bool {
        let about = self.terms[value];
        match about.term {
            Term::Initial(cell) => {
                matches!(self.terms[cell].term, Term::Argument(_))
                    && about.read_from.is_none_or(|it| !self.graph[it].shape.is_number)
            }
            Term::Field(..) | Term::Global(..) | Term::Undeclared(_) | Term::Argument(_) | Term::Captured(_) => true,
            _ => self.terms.local(value).is_some(),
        }
    }

    fn held_inside(&mut self, state: &State, pointer: Val) -> SmallVec<[Val; 4]> {
        self.spend(state.cells.len() / 4);
        let base = self.terms[pointer].base;
        let is_inside = |cell: Val| {
            self.terms[cell].base == base && (!self.terms[pointer].is_in_field || self.terms.is_within(cell, pointer))
        };
        state.cells.iter().filter(|&(cell, _)| is_inside(cell)).map(|(_, held)| held).collect()
    }

    fn overwrite(&mut self, state: &mut State, pointer: Val) {
        let about = self.terms[pointer];
        if state.resources.get(about.base).is_none() || !self.held_inside(state, pointer).is_empty() {
            self.note_field(about.addresses.filter(|_| about.held_by.is_none()), FieldUse::Written);
            self.forget(state, pointer);
        }
    }

    pub fn heap_allocation(&self, heap: HostHeap, node: NodeId) -> Acquired {
        Acquired {
            site: self.site(node),
            allocator: Allocator::of_heap(heap, self.location(node)),
            switch: None,
            is_conditional: false,
        }
    }

    fn acquire(&mut self, state: &mut State, value: Val, allocator: Allocator, is_in_field: bool, is_doubtful: bool) {
        let varies = self.graph[self.node].event.call().is_some_and(|call| call.varies);
        let allocator = Allocator { varies: allocator.varies || varies, ..allocator };
        let acquired = Acquired {
            site: self.site(self.node),
            allocator,
            switch: state.switch,
            is_conditional: !self.ends.successes.is_empty(),
        };
        let mut home = None;
        if let Term::Registration(memory) = self.terms[value].term {
            let is_own = |&link: &Val| matches!(self.terms[link].term, Term::Field(..) | Term::Global(..));
            let outermost = self.terms.chain(memory).filter(is_own).last();
            let field = outermost.and_then(|cell| self.terms[cell].addresses).or(self.terms[memory].held_by);
            self.note_field(field.filter(|_| !is_in_field), FieldUse::Filled(Box::new(acquired)));
            self.terms[value].held_by = field;
            self.terms[value].read_from = self.terms[memory].read_from.or(self.terms.local(memory));
            home = self.acquisition_of(state, memory).and_then(|it| it.home);
        }
        // A macro that runs its argument twice is `double-evaluation`'s.
        let is_repeated = self
            .acquisitions
            .last()
            .is_some_and(|it| it.node != self.node && it.acquired.site.span == acquired.site.span);
        if is_repeated {
            let last = Some(self.acquisitions.len() as u32 - 1);
            state.resources.values_mut().for_each(|it| it.is_escaped |= it.acquisition == last);
        }
        let resource = Resource {
            acquisition: Some(self.acquisitions.len() as u32),
            // Whatever chose this case may choose it in only one round.
            is_doubtful: is_doubtful || (self.current.is_guessed && self.layout.loop_around(self.node).is_some()),
            is_escaped: is_repeated,
            is_minor: is_in_field,
            ..Resource::default()
        };
        self.acquisitions.push(Acquisition {
            acquired,
            node: self.node,
            ordinal: self.current.acquisitions,
            tick: self.tick,
            outcome: self.current.outcome,
            home,
            slot: None,
            device: state.device,
            is_in_field,
            is_guessed: self.current.is_guessed,
        });
        state.resources.insert(value, resource);
        self.current.acquisitions += 1;
        self.seen.changes += 1;
        self.seen.has_streams |= allocator.flags == Some(ConstantMeaning::NonBlocking);
        self.seen.has_managed_memory |= allocator.memory() == Some(Memory::Managed);
    }

    fn needs(&self) -> BuildFlags {
        match &self.graph[self.node].event {
            Event::Call(call) => call.needs,
            Event::Launch(launch) => launch.needs,
            _ => BuildFlags::NONE,
        }
    }

    fn enqueue(&mut self, state: &mut State, task: Task, stream: Val, at: Location) {
        if !self.is_default_stream(stream) && !matches!(task, Task::Record(_)) {
            self.on_other_work(state);
        }
        // Work on the default stream follows that on every blocking one, and the next work on each follows it.
        if self.acquisition_of(state, stream).is_none() {
            self.order_streams(state);
        }
        match task {
            Task::Kernel if state.has_concurrent_access => return,
            Task::Kernel => self.seen.changes += u32::from(self.seen.has_managed_memory),
            Task::Record(event) => self.note_field(self.terms[event].held_by, FieldUse::Recorded(at)),
            Task::Copy { buffer, .. } if self.is_on_device(state, buffer) => return,
            Task::Copy { .. } => self.seen.changes += 1,
        }
        // The latest launch or record answers for what follows it, and the first copy for its buffer.
        if matches!(task, Task::Copy { .. }) && state.unfinished.iter().any(|work| work.task == task) {
            return;
        }
        state.unfinished.retain(|work| work.task != task);
        if state.unfinished.len() >= limits::UNFINISHED_WORK {
            state.unfinished.remove(0);
        }
        let needs = if matches!(task, Task::Record(_)) { BuildFlags::ALL } else { self.needs() };
        let (node, tick, is_conditional) = (self.node, self.tick, self.current.is_guessed);
        state.unfinished.push(Work { task, stream: Some(stream), node, at, tick, needs, is_conditional });
    }

    fn order_streams(&mut self, state: &mut State) {
        state.unfinished.iter_mut().for_each(|work| work.stream = None);
        state.past.orders_streams = true;
    }

    /// A wait counts for all work that is not known to be on another stream, or queued after the event.
    fn wait(&mut self, state: &mut State, timeline: Timeline) {
        self.finish_accesses(state, timeline);
        if timeline != Timeline::Unknown {
            (state.is_idle, state.unfenced) = (true, None);
        }
        let (stream, until) = match timeline {
            Timeline::Device | Timeline::Unknown => (None, self.tick),
            Timeline::Stream(stream) => (Some(stream), self.tick),
            Timeline::Event(event) => {
                let record = state.unfinished.iter().find(|it| it.task == Task::Record(event) && !it.is_conditional);
                record.map_or((None, self.tick), |record| (record.stream, record.tick))
            }
        };
        let is_made_here = |stream: Val| self.acquisition_of(state, stream).is_some();
        let is_elsewhere = |work: &Work| {
            work.stream.zip(stream).is_some_and(|(own, other)| own != other && is_made_here(own) && is_made_here(other))
        };
        let needs = self.needs();
        let goes_on = |work: &&Work| is_elsewhere(work) || work.tick > until || !work.needs.includes(needs);
        state.unfinished = state.unfinished.iter().filter(goes_on).copied().collect();
        if needs != BuildFlags::NONE {
            return;
        }
        state.last_wait = self.tick;
        let is_known_outside = matches!(timeline, Timeline::Stream(it) if self.terms[it].is_exact);
        let is_kept = timeline == Timeline::Unknown || (is_known_outside && state.past.waits.len() < 2);
        let timeline = if is_kept { timeline } else { Timeline::Device };
        if !state.past.waits.contains(&timeline) {
            state.past.waits.push(timeline);
        }
    }
}
