//! Takes the states through the graph, in the order of the source. All that reach a node run it together.

use super::allocator::Deallocator;
use super::conditions::Conditions;
use super::effect::{Effect, Timeline};
use super::executor::{Current, Executor, Round, Waiting};
use super::fault::{Fault, LostBy};
use super::layout::{Loop, written_in};
use super::state::{Guess, State};
use super::term::{Origin, Term, Val};
use crate::ir::{ENTRY, Event, Home, NOWHERE, NodeId, PlaceId, PlaceKind, Timing};
use crate::limits;

impl Executor<'_> {
    /// Returns whether it got to the end within its limit.
    pub fn run(&mut self) -> bool {
        let start = self.entry_state();
        self.waiting.insert((ENTRY, 0), Waiting { states: vec![start], ..Waiting::default() });
        let mut repeated = None;
        while let Some(((node, back_to), Waiting { states, have_met, .. })) = self.waiting.pop_first() {
            if self.steps_left == 0 {
                return false;
            }
            if back_to != 0 {
                repeated = self.next_round(self.layout.loops[&!back_to], states);
                continue;
            }
            self.node = node;
            let mut states = if have_met && states.len() > 1 { self.join(states, node) } else { states };
            if let Some(&around) = self.layout.loops.get(&node).filter(|_| repeated.take() != Some(node)) {
                self.rounds.insert(node, Round { changes_before: self.seen.changes, ..Round::default() });
                self.forget_constants(&mut states, around, true);
            }
            self.step_all(states);
        }
        self.conclude();
        true
    }

    fn entry_state(&mut self) -> State {
        let mut state = State::new(self.terms.of(Term::EntryDevice));
        for place in self.graph.place_ids() {
            let (PlaceKind::Parameter(position), shape) = (self.graph[place].kind, self.graph[place].shape) else {
                continue;
            };
            let (variable, argument) = (self.terms.of(Term::Variable(place)), self.terms.of(Term::Argument(position)));
            let given = if shape.is_reference { argument } else { self.terms.of(Term::Initial(argument)) };
            if shape.is_owner {
                self.lose(&mut state, given);
            }
            self.set_cell(&mut state, variable, given);
        }
        self.seen.has_managed_memory = self.graph.places.iter().any(|place| place.shape.is_managed);
        state
    }

    pub fn go(&mut self, state: State, to: NodeId) {
        let key = match self.layout.loops.get(&to).filter(|_| to <= self.node) {
            _ if to == NOWHERE => return,
            // The inner of two loops that end together goes first.
            Some(around) => (around.end, !to),
            None => (to, 0),
        };
        let waiting = self.waiting.entry(key).or_insert_with(|| Waiting { since: self.tick, ..Waiting::default() });
        waiting.states.reserve_exact(self.abreast.saturating_sub(waiting.states.len()));
        waiting.states.push(state);
        waiting.have_met |= waiting.since != self.tick || waiting.states.len() > self.abreast;
        if waiting.states.len() > 2 * limits::PATHS_APART + 2 {
            let crowd = std::mem::take(&mut waiting.states);
            let states = self.join(crowd, to);
            self.waiting.insert(key, Waiting { states, since: self.tick, have_met: true });
        }
    }

    /// A loop in which something happens is run twice. Returns the node that the states go on at.
    fn next_round(&mut self, around: Loop, mut states: Vec<State>) -> Option<NodeId> {
        let round = self.rounds.entry(around.head).or_default();
        let was_leaving = round.is_leaving;
        round.count = round.count.saturating_add(1);
        round.is_leaving = round.count >= 2 || (round.changes_before == self.seen.changes && around.test.is_some());
        let next = match round.is_leaving {
            true => around.test.filter(|_| !was_leaving)?,
            false => around.head,
        };
        let is_leaving = round.is_leaving;
        if states.len() > 1 {
            states = self.join(states, around.head);
        }
        self.tick += 1;
        states.iter_mut().for_each(|state| self.forget_undeclared(state));
        if is_leaving {
            self.forget_constants(&mut states, around, false);
        } else if states.len() > 1 {
            // Whatever set these paths apart may also tell which round is the last.
            states.iter_mut().for_each(|state| state.add_guess(Guess { tick: self.tick, edge: 0, is_vague: true }));
        }
        let waiting = self.waiting.entry((next, 0)).or_default();
        waiting.have_met |= !waiting.states.is_empty();
        waiting.states.append(&mut states);
        Some(next)
    }

    /// No round stands for all, so the numbers that a loop writes are unknown after it, and its counters also inside it.
    fn forget_constants(&mut self, states: &mut [State], around: Loop, only_counters: bool) {
        self.spend((around.end - around.head) as usize / 4);
        let graph = self.graph;
        for (place, _) in written_in(graph, around).filter(|&(_, counts)| counts || !only_counters) {
            let variable = self.terms.find(Term::Variable(place)).filter(|_| graph[place].home == Home::Function);
            let mut unknown = None;
            for state in states.iter_mut() {
                if let Some(held) =
                    variable.and_then(|it| state.cells.get_mut(it)).filter(|it| self.terms.is_constant(**it))
                {
                    *held = *unknown.get_or_insert_with(|| self.terms.unknown());
                }
            }
        }
    }

    fn step_all(&mut self, states: Vec<State>) {
        (self.tick, self.abreast) = (self.tick + 1, states.len());
        self.is_visited[self.node as usize] = true;
        // Each fault that one state has, with the number of states that agree.
        let mut suspects: Vec<(Option<Val>, Fault, usize)> = Vec::new();
        let can_show_fault = !matches!(
            self.graph[self.node].event,
            Event::Pass | Event::Use { .. } | Event::Discard { .. } | Event::Delegate { .. }
        );
        let others = (states.len() > 1 && can_show_fault)
            .then(|| states.iter().map(|state| state.conditions.clone()).collect::<Vec<_>>());
        for mut state in states {
            (self.made, self.current) = (0, Current::default());
            self.spend(1);
            if state.size() > state.tidy_at.max(limits::UNTIDY_ENTRIES) {
                self.tidy(&mut state, self.node);
            }
            self.step(state);
            self.suspects.dedup_by(|one, other| one.1.is_of_kind(&other.1));
            for (value, fault) in self.suspects.drain(..) {
                match suspects.iter_mut().find(|(_, known, _)| known.is_of_kind(&fault)) {
                    Some((.., agreed)) => *agreed += 1,
                    None => suspects.push((value, fault, 1)),
                }
            }
        }
        for (value, fault, agreed) in suspects {
            let has_it = |it: &&Conditions| value.is_none_or(|value| !it.is_null(&self.terms, value));
            if others.as_ref().is_none_or(|all| all.iter().filter(has_it).count() <= agreed) {
                self.seen.faults.push(fault);
            }
        }
    }

    fn step(&mut self, mut state: State) {
        let node = &self.graph[self.node];
        if !state.unfinished.is_empty() {
            let graph = self.graph;
            self.on_end_of_local(&mut state, |local| (1..=node.span.start).contains(&graph[local].shape.scope_end));
        }
        if node.timing == Timing::Deferred {
            node.event.call().into_iter().for_each(|call| self.on_deferred_call(call));
            self.give_away_all(&mut state, &node.event);
            if node.next[1] != NOWHERE {
                self.go(state.clone(), node.next[1]);
            }
            return self.go(state, if node.event.leaves() { NOWHERE } else { node.next[0] });
        }
        match node.event {
            Event::Call(ref call) => return self.call(state, call),
            Event::Test(ref test) => return self.test(state, test),
            Event::Pass if node.next[1] != NOWHERE => return self.guess(state, None, None),
            Event::Launch(ref launch) => self.launch(&mut state, launch),
            Event::Store { to, value } => self.assign(&mut state, to, value),
            Event::Declare { to, value } => self.declare(&mut state, to, value),
            Event::Touch { value, how } => self.touch(&mut state, value, how),
            Event::Derive { to, from } => {
                let status = self.read(&mut state, from);
                let derived = self.fresh_of(Origin::Verdict(status));
                self.define(&mut state, to, derived);
            }
            Event::HostAllocate(to, heap) => {
                let block = self.fresh_of(Origin::Heap(heap, self.node));
                self.define(&mut state, to, block);
            }
            Event::HostRelease(pointer, heap) => {
                let (value, deallocator) = (self.value(&mut state, pointer), Deallocator::of_heap(heap, self.here()));
                self.apply(&mut state, Effect::Release { value, deallocator, is_in_field: false });
            }
            Event::Fork(to) => {
                let process = self.fresh();
                self.define(&mut state, to, process);
                self.on_fork(&mut state, process);
            }
            Event::Opaque => self.run_unread_code(&mut state),
            Event::Throw if node.throws_out() => self.throw(&state),
            // `main` may end with `exit`.
            Event::Abort if self.function.is_main() && !node.is_spliced && self.graph.is_last_statement(self.node) => {
                self.note_losses(&state, LostBy::End, |_| false)
            }
            Event::Abort if let Some(first) = state.past.calls.iter().find(|it| it.starts_cuda()) => {
                self.ends.last_words = Some(Effect::Call { function: first.function, stream: None, at: first.at })
            }
            Event::Return(_) | Event::End(_) => {
                self.on_exit(&mut state);
                return self.end(state);
            }
            _ => {}
        }
        self.go(state, node.next[0]);
    }

    pub fn define(&mut self, state: &mut State, place: PlaceId, value: Val) {
        let address = self.address(state, place);
        self.store(state, address, value);
    }

    pub fn throw(&mut self, state: &State) {
        self.ends.throws_on_failure |= state.failure.is_some();
        self.note_losses(state, LostBy::Failure, |_| false);
    }

    /// For a CUDA call in code that could not be parsed, which may do anything.
    fn run_unread_code(&mut self, state: &mut State) {
        let held: Vec<Val> =
            state.cells.iter().map(|(_, value)| value).chain(state.resources.iter().map(|(it, _)| it)).collect();
        held.into_iter().for_each(|value| self.escape(state, value));
        state.resources.values_mut().for_each(|resource| resource.release = None);
        state.open.clear();
        (state.may_have_pushed, self.seen.has_blind_call) = (true, true);
        state.fork = None;
        self.apply(state, Effect::Wait(Timeline::Unknown));
        self.graph.place_ids().for_each(|place| self.note_unread(place));
        self.spend(self.graph.places.len());
    }
}
