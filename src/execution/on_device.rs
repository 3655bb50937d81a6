//! Looks at which device is current: whether one was selected, and what is made once or used for all of them.

use rustc_hash::FxHashSet;

use super::conditions::Relation;
use super::executor::Executor;
use super::fault::Fault;
use super::layout::written_in;
use super::state::State;
use super::stream_fault::Once;
use super::term::{Term, Val};
use crate::api::{self, Hints, Role};
use crate::ir::{Call, Event, FunctionKind, NodeId, PlaceId, Value};
use crate::vfs::Location;

impl Executor<'_> {
    pub fn on_selection(&mut self, state: &mut State) {
        let site = self.site(self.node);
        self.seen.device.selection.get_or_insert(site);
        self.seen.last_selection = Some((self.node, self.tick));
        state.reset = None;
    }

    /// The call, or the one `at` that it makes, acts on the current device.
    pub fn on_need(&mut self, state: &State, at: Location) {
        let trail = self.trail(at);
        match self.seen.device.selection {
            Some(_) => self.seen.device.works_on_selected = true,
            None if state.failure.is_none() => _ = self.seen.device.need.get_or_insert(trail),
            None => {}
        }
    }

    pub fn on_device_call(&mut self, state: &mut State, function: &'static api::Function) {
        let pushes = function.is(Role::PushesContext) || function.is(Role::SetsContext);
        if pushes || function.is(Role::SetsDevice) {
            self.on_selection(state);
        }
        if pushes {
            state.may_have_pushed = true;
            self.seen.first_push.get_or_insert((self.node, self.tick));
        }
        if function.is(Role::PopsContext) {
            self.on_pop(state);
        }
        self.seen.device.asks_which |= function.is(Role::GetsDevice);
        if function.needs_device() {
            self.on_need(state, self.here());
        }
        if function.is_for_one_device() {
            self.check_once(state, function);
        }
    }

    fn on_pop(&mut self, state: &State) {
        if let Some((push, tick)) = self.seen.first_push.filter(|_| !state.may_have_pushed) {
            let fault = Fault::PopWithoutPush { pop: self.site(self.node), push: self.graph[push].span };
            self.suspect(state, Some(tick), None, fault);
        }
    }

    /// For a call of the project's, in a function that pops a context.
    pub fn note_possible_push(&mut self, state: &mut State, call: &Call) {
        let roles = self.project.statuses(call).roles;
        let is_named_so = call.callee().is_some_and(|it| Hints::of(it.name.text()).may_select_device());
        state.may_have_pushed |= is_named_so || roles.has(Role::PushesContext) || roles.has(Role::SetsContext);
    }

    fn check_once(&mut self, state: &State, function: &'static api::Function) {
        let site = self.site(self.node);
        let unset = state
            .conditions
            .iter()
            .filter(|it| it.holds && it.relation == Relation::Equal && self.terms.number(it.right) == Some(0));
        for cell in unset.filter_map(|it| self.terms[it.left].term.parent()).collect::<Vec<Val>>() {
            let (Term::Global(.., offset), Some(place)) = (self.terms[cell].term, self.terms[cell].address_of) else {
                continue;
            };
            if !self.graph[place].shape.is_per_thread {
                let once = Once::Flag { at: self.graph[place].span, is_local: offset != 0 };
                self.seen.under_flags.push((cell, Fault::OnceOnly { site, function, once }));
            }
        }
        if self.function.kind == FunctionKind::Lambda {
            self.seen.faults.push(Fault::OnceOnly { site, function, once: Once::Lambda });
        }
    }

    /// For a call in the initializer of a static.
    pub fn on_deferred_call(&mut self, call: &Call) {
        let site = self.site(self.node);
        if let Some(function) = call.api().filter(|it| it.is_for_one_device()) {
            self.seen.faults.push(Fault::OnceOnly { site, function, once: Once::Initializer });
        } else if call.in_library() == Some(api::libraries::Does::CurrentStream) {
            self.seen.faults.push(Fault::CachedStream(site));
        }
    }

    /// A flag that the function never sets is an option, and no record of the first call.
    pub fn conclude_devices(&mut self) {
        let seen = &mut self.seen;
        let once = seen.under_flags.drain(..).filter(|(flag, _)| seen.stored_statics.contains(flag));
        seen.faults.extend(once.map(|(_, fault)| fault));
    }

    /// `handle` must belong to the current device. Does one serve each round of a loop that changes that?
    pub fn check_shared_handle(&mut self, state: &State, handle: Value, value: Val) {
        let (Some((selection, tick)), Some(place)) = (self.seen.last_selection, self.graph.as_place(handle)) else {
            return;
        };
        let Some(around) = self.layout.loop_around(selection).filter(|it| it.holds(self.node)) else { return };
        if !state.follows_surely(tick) || self.terms.is_constant(value) || state.failure.is_some() {
            return;
        }
        let graph = self.graph;
        self.spend((around.end - around.head) as usize);
        let mut counted: FxHashSet<PlaceId> =
            written_in(graph, around).filter(|&(_, counts)| counts).map(|(it, _)| it).collect();
        let mut changed = FxHashSet::default();
        let names_any = |node: NodeId, places: &FxHashSet<PlaceId>| {
            let mut found = false;
            graph.each_place(&graph[node].event, &mut |it| found |= places.contains(&it));
            found
        };
        for node in around.head..=around.end {
            let targets: Vec<PlaceId> = match &graph[node].event {
                Event::Store { to, .. } | Event::Declare { to, .. } => vec![*to],
                Event::Call(call) => {
                    let given = |it: &Value| {
                        it.named_place().filter(|_| call.api().is_none() || matches!(it, Value::AddressOf(_)))
                    };
                    changed.extend(call.arguments.iter().filter_map(given).chain(call.object));
                    call.results.iter().chain(&call.yields).copied().filter(|_| call.api().is_none()).collect()
                }
                _ => continue,
            };
            if node < selection && names_any(node, &counted) {
                counted.extend(&targets);
            }
            changed.extend(targets);
        }
        let mut varies = false;
        graph.each_place_in(handle, &mut |it| varies |= changed.contains(&it));
        let is_direct = graph[selection].event.call().is_some_and(|call| {
            call.is(Role::SetsDevice) || call.callee().is_some_and(|it| Hints::of(it.name.text()).may_select_device())
        });
        if is_direct && names_any(selection, &counted) && !varies {
            let (site, subject) = (self.site(self.node), self.subject_of_place(place));
            self.seen.faults.push(Fault::SharedHandle { site, subject, selection: graph[selection].span });
        }
    }
}
