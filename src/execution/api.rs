//! Turns a launch, a CUDA call, or a call that the settings describe, into effects.

use std::ops::Range;

use smallvec::SmallVec;

use super::allocator::{Allocator, Deallocator};
use super::effect::{Access, Effect, Task, Timeline};
use super::executor::{Acquisition, Executor};
use super::fault::Side;
use super::on_launch::Geometry;
use super::state::State;
use super::stream_fault::{Queuing, Writes};
use super::term::{Origin, Term, Tick, Val};
use crate::api::{self, Argument, ConstantMeaning, Role};
use crate::ir::{Call, Computation, Constant, Event, Home, Launch, Name, Owner, Projection, Value, name_key};
use crate::settings::OwnResource;

impl Executor<'_> {
    pub fn launch(&mut self, state: &mut State, launch: &Launch) {
        let at = self.here();
        let operands = launch.arguments.iter().chain(&launch.configuration);
        let values: SmallVec<[Val; 16]> = operands.map(|&operand| self.value(state, operand)).collect();
        let (arguments, &[grid, block, shared, stream]) = values.split_at(launch.arguments.len()) else { return };
        let geometry = Geometry { grid: self.dimensions(grid), block: self.dimensions(block), shared };
        self.on_geometry(state, &geometry, launch.kernel, arguments);
        let mut buffers: SmallVec<[(Val, Writes); 8]> = SmallVec::new();
        for (position, (&operand, &value)) in (0..=u8::MAX).zip(launch.arguments.iter().zip(arguments)) {
            let is_number = operand.place().is_some_and(|it| self.graph[it].shape.is_number);
            let writes = Writes::AsKernel { file: launch.written.file, kernel: launch.kernel, position };
            buffers.extend((!is_number && !self.terms.is_constant(value)).then_some((value, writes)));
        }
        for &value in arguments {
            self.apply(state, Effect::Use { value, access: Access::Launch, at });
        }
        self.on_need(state, at);
        self.check_shared_handle(state, launch.stream(), stream);
        self.on_work(state, stream, &buffers, Queuing::Launch);
        self.apply(state, Effect::Use { value: stream, access: Access::Launch, at });
        self.apply(state, Effect::Enqueue { task: Task::Kernel, stream, at });
        state.last_outcome = None;
    }

    /// Returns its status.
    pub fn call_api(&mut self, state: &mut State, call: &Call, function: &'static api::Function) -> Val {
        let (at, outcome) = (self.here(), self.fresh_of(Origin::Outcome(0)));
        if function.is(Role::ReadsLastError) {
            let unjudged = state.last_outcome.take().filter(|&it| state.conditions.about(it).is_empty());
            self.apply(state, Effect::Call { function, stream: None, at });
            return unjudged.unwrap_or(outcome);
        }
        (self.current.outcome, state.last_outcome) = (Some(outcome), Some(outcome));
        self.cleanups.extend(function.is(Role::Cleanup).then_some(outcome));
        let values: SmallVec<[Val; 8]> = call.arguments.iter().map(|&operand| self.value(state, operand)).collect();
        let argument = |role: Argument| function.position(role).and_then(|position| values.get(position).copied());
        let (stream, event, direction) =
            (argument(Argument::Stream), argument(Argument::Event), self.meaning(argument(Argument::Direction)));

        let has_wrong_argument = self.on_arguments(state, call, function, &values);
        self.on_device_call(state, function);
        self.on_stream_call(state, call, function, &values);
        let is_nothing_new = self.gives_known_resource(state, call, function, &values);
        self.close_pairs(state, |role| function.is(role));
        // A check that also synchronizes does so for debugging, under a flag that the run does not see.
        let is_part_of_check = function.is(Role::Synchronizes) && self.graph[self.node].is_spliced;
        if function.is(Role::NeedsContext) && !is_part_of_check {
            let waited = stream.filter(|_| function.is(Role::Synchronizes) || function.is(Role::Polls));
            self.apply(state, Effect::Call { function, stream: waited, at });
        }
        if function.is(Role::MeasuresTime) {
            event.into_iter().for_each(|event| self.on_elapsed(state, event));
        }
        let is_ignored = || self.graph.after(self.node).is_some_and(|it| matches!(it.event, Event::Discard { .. }));
        let is_idle_poll = function.is(Role::Polls) && is_ignored();
        if call.may_wait() && !is_idle_poll && direction != Some(ConstantMeaning::DeviceToDevice) {
            self.seen.waits |= !function.is(Role::Releases);
            let all = if function.is(Role::Synchronizes) { Timeline::Device } else { Timeline::Unknown };
            let timeline = stream.map(Timeline::Stream).or(event.map(Timeline::Event)).unwrap_or(all);
            self.apply(state, Effect::Wait(timeline));
        } else if function.is(Role::OrdersStreams) || function.is(Role::UsesDefaultStream) {
            self.apply(state, Effect::OrderStreams);
        }
        if !has_wrong_argument {
            self.on_copy(state, function, &values, direction);
        }
        let flags = self.meaning(argument(Argument::Flags));
        for (position, &value) in values.iter().enumerate() {
            match function.argument(position) {
                Argument::New if has_wrong_argument => {}
                // A constant is never released too often, and never lost.
                Argument::New if is_nothing_new => {
                    let held = self.load(state, value);
                    self.may_release(state, held);
                    let shared = self.terms.constant(Constant::Symbol(self.tick.into()));
                    self.apply(state, Effect::Store { address: value, value: shared });
                }
                role => self.pass_to_api(state, function, role, value, flags),
            }
        }
        if !has_wrong_argument {
            let made = argument(Argument::New).map(|address| self.load_cell(state, address));
            self.note_sizes(call, function, &values, made);
        }
        self.queue(state, call, &values, direction);
        match values.first() {
            Some(&device) if function.is(Role::SetsDevice) => self.apply(state, Effect::SetDevice { device, at }),
            Some(&address) if function.is(Role::GetsDevice) => {
                self.apply(state, Effect::Store { address, value: state.device })
            }
            _ if function.is(Role::RunsGraph) => {
                for resource in state.resources.values_mut().filter(|it| it.acquisition.is_none()) {
                    resource.may_be_released |= resource.release.take().is_some();
                }
            }
            _ if function.is(Role::ReleasesAll) => {
                let destroyed = self.made_under(state, function, argument(Argument::Released));
                self.reset(state, destroyed)
            }
            _ => {}
        }
        self.open_pair(state, function, stream, self.meaning(argument(Argument::Mode)));
        outcome
    }

    /// Tells the files on streams, launches and sizes what the call queues, and what it orders.
    fn on_stream_call(&mut self, state: &mut State, call: &Call, function: &'static api::Function, values: &[Val]) {
        let argument = |role: Argument| function.position(role).and_then(|position| values.get(position).copied());
        let default = self.terms.of_number(0);
        let stream = argument(Argument::Stream).unwrap_or(default);
        let buffer = |(position, &value): (usize, &Val)| match function.argument(position) {
            role if role.is_destination() || matches!(role, Argument::Filled | Argument::Released) => {
                Some((value, Writes::Yes))
            }
            role => role.is_copied().then_some((value, Writes::No)),
        };
        let buffers: SmallVec<[(Val, Writes); 2]> = values.iter().enumerate().filter_map(buffer).collect();
        match (argument(Argument::Event), call.arguments.first().zip(values.first())) {
            (Some(event), _) if function.is(Role::RecordsEvent) => self.order_event(state, event, stream),
            (Some(event), _) if function.is(Role::OrdersStreams) => self.order_after_event(state, stream, event),
            _ if function.is(Role::EndsCapture) => self.check_joined(state, stream),
            _ if function.queues_work() || function.is(Role::UsesDefaultStream) => {
                self.on_work(state, stream, &buffers, Queuing::Call(function))
            }
            (_, Some((_, &handle))) if function.is(Role::BindsStream) => _ = self.seen.bound_handles.insert(handle),
            (_, Some((&operand, &handle))) if function.computes() => {
                self.check_shared_handle(state, operand, handle);
                let made = self.acquisition_of(state, handle).filter(|it| it.acquired.allocator.resource.per_device);
                let is_made_here = made.is_some_and(|it| it.acquired.site.called.is_some());
                if is_made_here
                    && !self.seen.bound_handles.contains(&handle)
                    && state.resources.get(handle).is_some_and(|it| !it.is_escaped)
                {
                    self.on_work(state, default, &[], Queuing::Unbound(function));
                }
            }
            (_, Some((_, &scratch))) if function.family.takes_stream_last => {
                if self.lacks_stream(call) && !self.terms.is_constant(scratch) {
                    self.on_work(state, default, &[], Queuing::Call(function));
                }
                self.on_scratch(state, call, values);
            }
            _ => {}
        }
        if let (Some(grid), Some(block), Some(shared)) =
            (function.position(Argument::Grid), function.position(Argument::Block), argument(Argument::Shared))
        {
            let mut sizes = |first: usize| match block - grid {
                1 => self.dimensions(values[first]),
                _ => [values[first], values[first + 1], values[first + 2]],
            };
            let geometry = Geometry { grid: sizes(grid), block: sizes(block), shared };
            self.on_geometry(state, &geometry, Name::NONE, &[]);
        }
    }

    /// Whether it ends a capture into a given graph, or opens a handle again into the variable that has its mapping.
    fn gives_known_resource(
        &mut self,
        state: &mut State,
        call: &Call,
        function: &api::Function,
        values: &[Val],
    ) -> bool {
        let graph = self.graph;
        if function.is(Role::EndsCapture) {
            let mut begins = state.open.iter().filter_map(|open| graph[open.node].event.call()?.api());
            return begins.any(|begin| begin.position(Argument::Kept).is_some());
        }
        let Some(&address) = values.first().filter(|_| function.acquires.is_some_and(|it| it.reopens)) else {
            return false;
        };
        let held = self.load(state, address);
        let first = self
            .acquisition_of(state, held)
            .filter(|it| it.node != self.node && state.resources.get(held).is_some_and(|it| it.release.is_none()));
        first
            .and_then(|it| graph[it.node].event.call())
            .is_some_and(|first| first.arguments.get(1) == call.arguments.get(1))
    }

    /// The ticks of the acquisitions that a reset, or the end of a `context`, surely destroys.
    fn made_under(&self, state: &State, function: &api::Function, context: Option<Val>) -> Range<Tick> {
        let Some(context) = context else { return 0..Tick::MAX };
        let Some(made) = self.acquisition_of(state, context).filter(|_| !function.is(Role::Unregisters)) else {
            return 0..0;
        };
        let is_next = |it: &&Acquisition| {
            it.tick > made.tick && it.acquired.allocator.resource.what == made.acquired.allocator.resource.what
        };
        made.tick..self.acquisitions.iter().find(is_next).map_or(Tick::MAX, |next| next.tick)
    }

    pub fn meaning(&self, enumerator: Option<Val>) -> Option<ConstantMeaning> {
        let Term::Constant(Constant::Symbol(key)) = self.terms[enumerator?].term else { return None };
        api::get().constants().iter().find(|(name, _)| name_key(name.as_bytes()) == key).map(|&(_, meaning)| meaning)
    }

    fn pass_to_api(
        &mut self,
        state: &mut State,
        function: &'static api::Function,
        role: Argument,
        value: Val,
        flags: Option<ConstantMeaning>,
    ) {
        let at = self.here();
        let used = |access| Effect::Use { value, access, at };
        let deallocator = Deallocator { api: Some(function), ..Deallocator::new(function.name, at) };
        let allocator = function.acquires.map(|it| Allocator {
            api: Some(function),
            flags,
            ..Allocator::new(function.name, it, at)
        });
        let effect = match (role, allocator) {
            (Argument::New, Some(allocator)) => {
                self.apply(state, used(Access::Output));
                Effect::Store { address: value, value: self.make(state, allocator) }
            }
            (Argument::NewPitched, Some(_)) => {
                let address = self.terms.field(value, Name::of("ptr"), Owner::Unknown);
                return self.pass_to_api(state, function, Argument::New, address, flags);
            }
            // A release of a constant is not followed, as that of `NULL` must not be.
            (Argument::Registered, _) if self.terms.is_constant(value) => return,
            (Argument::Registered, Some(allocator)) => {
                self.on_access(state, value, Access::Give, at);
                let value = self.terms.of(Term::Registration(value));
                Effect::Acquire { value, allocator, is_in_field: false, is_doubtful: false }
            }
            (Argument::Released, _) => Effect::Release { value, deallocator, is_in_field: false },
            (Argument::ReleasedAt, _) => self.release_at(state, value, deallocator),
            (Argument::DeviceAddress, _) => {
                Effect::Store { address: value, value: self.fresh_of(Origin::DeviceAddress(self.node)) }
            }
            (Argument::Kept | Argument::Callback, _) => Effect::Escape(value),
            (Argument::Inspected, _) => return,
            _ if role.is_destination() => used(Access::Receive),
            _ if role.is_copied() => used(Access::Send),
            (Argument::Stream | Argument::Event, _) => used(Access::Launch),
            _ => used(if function.is(Role::Launches) { Access::Launch } else { Access::Give }),
        };
        self.apply(state, effect);
    }

    fn make(&mut self, state: &mut State, allocator: Allocator) -> Val {
        let value = self.fresh_of(Origin::Unknown);
        self.apply(state, Effect::Acquire { value, allocator, is_in_field: false, is_doubtful: false });
        value
    }

    /// Frees what `address` holds, and returns the effect that empties it.
    fn release_at(&mut self, state: &mut State, address: Val, deallocator: Deallocator) -> Effect {
        let value = self.load(state, address);
        self.apply(state, Effect::Release { value, deallocator, is_in_field: false });
        Effect::Store { address, value: self.terms.of_number(0) }
    }

    /// Queues what the call leaves unfinished.
    fn queue(&mut self, state: &mut State, call: &Call, values: &[Val], direction: Option<ConstantMeaning>) {
        let (Some(function), at) = (call.api(), self.here()) else { return };
        let argument = |role: Argument| function.position(role).and_then(|position| values.get(position).copied());
        let stream = match argument(Argument::Stream) {
            Some(stream) => stream,
            None if function.position(Argument::Stream).is_some() => self.terms.of_number(0),
            None if function.is(Role::Launches) => self.fresh(),
            None => return,
        };
        if function.is(Role::Launches) {
            self.apply(state, Effect::Enqueue { task: Task::Kernel, stream, at });
        }
        if let Some(event) = argument(Argument::Event).filter(|_| function.is(Role::RecordsEvent)) {
            self.on_record(state, event, stream);
            self.apply(state, Effect::Enqueue { task: Task::Record(event), stream, at });
        }
        for (position, &buffer) in values.iter().enumerate().filter(|_| direction != Some(ConstantMeaning::HostToHost))
        {
            let role = function.argument(position);
            let named = Side::of(role, direction);
            if role.is_copied() && named != Some(Side::Device) {
                let is_part =
                    matches!(self.terms[buffer].term, Term::Offset(..)) || self.is_offset(call.arguments[position]);
                let task = Task::Copy {
                    buffer,
                    is_destination: role.is_destination(),
                    is_named_host: named.is_some(),
                    is_part,
                };
                self.apply(state, Effect::Enqueue { task, stream, at });
            }
        }
    }

    fn is_offset(&self, operand: Value) -> bool {
        match operand {
            Value::AddressOf(place) => {
                matches!(self.graph[place].home, Home::Part(_, Projection::Index(index)) if index != Value::ZERO)
            }
            Value::Computed(id) => matches!(self.graph[id], Computation::Binary(..)),
            _ => false,
        }
    }

    /// For an allocator or deallocator that the settings or the built-in table name. It only borrows its other arguments.
    pub fn call_declared(&mut self, state: &mut State, call: &Call, name: Name, declared: OwnResource) -> Val {
        let (at, mut result) =
            (self.here(), self.fresh_of(self.graph.success_of(call).map_or(Origin::Unknown, Origin::Outcome)));
        self.current.outcome = Some(result);
        let values: SmallVec<[Val; 8]> = call.arguments.iter().map(|&operand| self.value(state, operand)).collect();
        let is_address =
            |value: &Val| matches!(self.terms[*value].term, Term::Variable(_) | Term::Field(..) | Term::Global(..));
        let addresses: SmallVec<[bool; 8]> = call
            .takes_addresses()
            .zip(&values)
            .map(|(is_written_so, value)| is_written_so || is_address(value))
            .collect();
        if declared.resource.acquire.iter().any(|it| it == name.text()) {
            let allocator = Allocator::new(name.text(), declared.resource, at);
            // A wrapper hands its own `void**` on.
            let is_output = |it: &Value| it.named_place().is_some_and(|place| self.graph[place].shape.layers > 1);
            let outputs = addresses.iter().zip(&call.arguments).map(|(&is_address, it)| is_address || is_output(it));
            match declared.receiver(outputs) {
                Some(0) => result = self.make(state, allocator),
                Some(position) if let Some(&address) = values.get(position - 1) => {
                    if call.family.is_none() {
                        result = self.fresh_of(Origin::Verdict(result));
                    }
                    let value = self.make(state, allocator);
                    self.apply(state, Effect::Store { address, value });
                }
                _ => values.iter().for_each(|&value| self.apply(state, Effect::Escape(value))),
            }
        } else if let Some(&value) = values.get(declared.released) {
            let deallocator =
                Deallocator { declared_for: Some(declared.resource), ..Deallocator::new(name.text(), at) };
            let effect = match addresses[declared.released] {
                true => self.release_at(state, value, deallocator),
                false => Effect::Release { value, deallocator, is_in_field: false },
            };
            self.cleanups.insert(result);
            self.apply(state, effect);
        }
        result
    }
}
