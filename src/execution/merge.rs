//! Keeps few paths apart. Those that agree on their resources become one, and so do others, with doubt, past a limit.

use super::conditions::Conditions;
use super::executor::Executor;
use super::state::{Failure, Forgotten, Guess, Resource, State};
use super::term::{Origin, Term, Val};
use crate::ir::{NodeId, PlaceKind};
use crate::limits;

impl Executor<'_> {
    /// For the states that have come to `at`.
    pub fn join(&mut self, mut states: Vec<State>, at: NodeId) -> Vec<State> {
        self.compare(&mut states);
        for state in states.iter().filter(|it| self.function.is_constructor() && it.failure.is_none()) {
            let made = state.resources.iter().filter(|(_, it)| it.is_conditional).filter_map(|(_, it)| it.acquisition);
            self.seen.conditional.extend(made.map(|it| self.acquisitions[it as usize].acquired.site.span));
        }
        // What is freed and no longer named must not keep paths apart.
        let is_freed_in_one = |other: &State| {
            let is_gone =
                |it: Option<Resource>| it.is_none_or(|it| it.is_minor || (!it.is_live() && it.release.is_none()));
            let is_freed = |it: Option<Resource>| it.is_some_and(|it| !it.is_minor && it.release.is_some());
            let differences = states[0].resources.differences(&other.resources);
            differences
                .iter()
                .any(|&(_, ours, theirs)| (is_freed(ours) && is_gone(theirs)) || (is_gone(ours) && is_freed(theirs)))
        };
        if states[1..].iter().any(is_freed_in_one) {
            states.iter_mut().for_each(|state| self.tidy(state, at));
        }
        self.meeting = at;
        // A path of failure is merged into one of success, and not the other way round.
        states.sort_by_key(|state| state.failure.is_some());
        let mut kept = Vec::new();
        states.into_iter().for_each(|state| self.admit(&mut kept, state, limits::PATHS_APART));
        kept
    }

    pub fn admit(&mut self, kept: &mut Vec<State>, state: State, most: usize) {
        let distances = kept.iter().map(|other| self.distance(other, &state)).enumerate();
        let nearest = distances.min_by_key(|&(_, distance)| distance);
        self.spend(kept.len() * state.resources.len());
        match nearest {
            Some((position, 0)) => self.merge(&mut kept[position], state),
            // Paths of failure give way, so that those of success stay exact.
            Some(_) if kept.len() >= most && state.failure.is_some() => {
                match kept.iter_mut().rfind(|other| other.failure.is_some()) {
                    Some(failed) => self.merge(failed, state),
                    None => kept.push(state),
                }
            }
            Some((position, _)) if kept.len() >= most => self.merge(&mut kept[position], state),
            _ => kept.push(state),
        }
    }

    /// Lets each state learn from the others which of its guesses are over, and what happened on only some paths.
    fn compare(&mut self, states: &mut [State]) {
        let guesses: Vec<Guess> = states.iter().flat_map(|state| &state.guesses).copied().collect();
        let has_rejoined =
            |guess: &Guess| guesses.iter().any(|other| other.tick == guess.tick && other.edge != guess.edge);
        for position in 0..states.len() {
            let (before, rest) = states.split_at_mut(position);
            let Some((state, after)) = rest.split_first_mut() else { continue };
            let parted_at = state.guesses.iter().find(|guess| has_rejoined(guess)).map_or(0, |guess| guess.tick);
            state.guesses.retain(|guess| !has_rejoined(guess));
            let has_failed = state.failure.is_some();
            self.spend((before.len() + after.len()) * (state.resources.len() + state.unfinished.len()));
            for other in before.iter().chain(&*after).filter(|other| other.failure.is_none()) {
                state.resources.retain(|value, ours| {
                    match other.resources.get(value) {
                        _ if !ours.is_live() => {}
                        None => ours.is_conditional = true,
                        Some(theirs) => ours.is_doubtful |= ours.is_conditional && !theirs.is_live() && !has_failed,
                    }
                    true
                });
                // A wait on the other path may be chosen by the same condition as the work.
                state.unfinished.retain_mut(|work| {
                    let is_shared = other.unfinished.iter().any(|it| it.task == work.task);
                    let is_certain =
                        work.tick < parted_at && !work.is_conditional && self.layout.loop_around(work.node).is_none();
                    work.is_conditional |= !is_shared && !is_certain;
                    is_shared || is_certain || other.last_wait < work.tick
                });
            }
        }
    }

    /// In how many resources and open pairs the two differ.
    fn distance(&self, one: &State, other: &State) -> usize {
        let status = |resource: Option<Resource>| {
            let major = resource.filter(|it| !it.is_minor && (it.is_live() || it.release.is_some()));
            major.map(|it| it.release.is_some())
        };
        let differs =
            |&(value, ours, theirs): &(Val, Option<Resource>, Option<Resource>)| match (status(ours), status(theirs)) {
                (Some(true), None) if other.conditions.is_null(&self.terms, value) => false,
                (None, Some(true)) if one.conditions.is_null(&self.terms, value) => false,
                (ours, theirs) => ours != theirs,
            };
        one.resources.differences(&other.resources).iter().filter(|it| differs(it)).count()
            + usize::from(one.open.iter().map(|it| it.node).ne(other.open.iter().map(|it| it.node)))
            + usize::from(self.pops_context && one.may_have_pushed != other.may_have_pushed)
            + usize::from(one.fork.is_some() || other.fork.is_some())
                * usize::from(self.is_child(one) != self.is_child(other))
    }

    fn is_child(&self, state: &State) -> Option<bool> {
        let tests = state.conditions.about(state.fork?.process);
        Some(tests.iter().all(|test| test.with_left(&self.terms, 0) == Some(true)))
    }

    fn merge(&mut self, into: &mut State, mut from: State) {
        self.spend(into.size() + from.size());
        let mut lost = Vec::new();
        let mut cells = Vec::new();
        for (cell, ..) in into.cells.differences(&from.cells) {
            let is_dead =
                |place| !self.layout.is_needed(place, self.meeting) && self.graph[place].kind == PlaceKind::Temporary;
            if matches!(self.terms[cell].term, Term::Variable(place) if is_dead(place) && !self.is_out_of_hand(into, cell))
            {
                continue;
            }
            let (ours, theirs) = (self.load_cell(into, cell), self.load_cell(&from, cell));
            cells.push((cell, self.merge_values([(into, ours), (&from, theirs)], &mut lost)));
        }
        let results = into.result.zip(from.result);
        into.result = results
            .map(|(ours, theirs)| self.merge_values([(into, ours), (&from, theirs)], &mut lost))
            .or(into.result)
            .or(from.result);
        cells.into_iter().for_each(|(cell, value)| _ = self.set_cell(into, cell, value));
        for (value, ours, theirs) in into.resources.differences(&from.resources) {
            let is_null_elsewhere = if ours.is_some() { &from } else { &*into }.conditions.is_null(&self.terms, value);
            let merged = match ours.xor(theirs) {
                // What one path of failure has lost stays lost, whatever the others have.
                Some(only) if into.failure.is_some() && only.is_live() => Resource { is_conditional: true, ..only },
                _ => self.merge_resources(ours, theirs, is_null_elsewhere || from.failure.is_some() && ours.is_some()),
            };
            into.resources.insert(value, merged);
        }
        for (pointer, ours, theirs) in into.forgotten.differences(&from.forgotten) {
            let both = || ours.into_iter().chain(theirs);
            let tick = both().map(|it| it.tick).max().unwrap_or(self.tick);
            into.forgotten.insert(pointer, Forgotten { tick, is_kept: both().any(|it| it.is_kept) });
        }
        into.globals_forgotten = into.globals_forgotten.max(from.globals_forgotten);
        into.undeclared_forgotten = into.undeclared_forgotten.max(from.undeclared_forgotten);
        into.conditions.intersect(&from.conditions);
        into.open.retain(|open| from.open.iter().any(|other| other.node == open.node));
        into.guesses.retain(|guess| from.guesses.contains(guess));
        into.may_have_pushed |= from.may_have_pushed;
        if from.failure.is_none() || into.failure.is_some() {
            self.merge_work(into, &mut from);
        }
        into.failure = into.failure.zip(from.failure).map(|(ours, theirs)| Failure {
            is_of_cleanup: ours.is_of_cleanup && theirs.is_of_cleanup,
            may_have_stopped: ours.may_have_stopped || theirs.may_have_stopped,
        });
        lost.into_iter().for_each(|value| self.lose(into, value));
    }

    fn merge_work(&mut self, into: &mut State, from: &mut State) {
        from.unfinished.retain(|work| !into.unfinished.iter().any(|it| it.task == work.task));
        into.unfinished.append(&mut from.unfinished);
        // What only one path has queued may be waited for under the same condition.
        into.queued.retain_mut(|ours| {
            let theirs = from.queued.iter().find(|it| (it.buffer, it.stream()) == (ours.buffer, ours.stream()));
            let Some(theirs) = theirs else { return false };
            for (known, more) in [(&mut ours.streams, &theirs.streams), (&mut ours.events, &theirs.events)] {
                more.iter().for_each(|it| known.extend((!known.contains(it)).then_some(*it)));
            }
            true
        });
        into.is_idle |= from.is_idle;
        into.unfenced = into.unfenced.take().filter(|_| from.unfenced.is_some());
        into.reset = into.reset.filter(|_| into.reset == from.reset);
        into.last_wait = into.last_wait.max(from.last_wait);
        if into.device != from.device {
            (into.device, into.switch) = (self.terms.unknown(), into.switch.or(from.switch));
        }
        into.last_outcome = into.last_outcome.filter(|_| into.last_outcome == from.last_outcome);
        into.last_copy = into.last_copy.filter(|_| into.last_copy == from.last_copy);
        into.has_concurrent_access &= from.has_concurrent_access;
        into.fork = into.fork.filter(|fork| from.fork.is_some_and(|other| other.process == fork.process));
        let (ours, theirs) = (&mut into.past, &from.past);
        // A use that a test for null guards is as good as certain.
        let is_null = |state: &Conditions, value: Val| state.is_null(&self.terms, value);
        ours.uses.retain(|it| {
            is_null(&from.conditions, it.value)
                || theirs.uses.iter().any(|other| (other.value, other.access) == (it.value, it.access))
        });
        ours.calls.retain(|call| theirs.calls.iter().any(|other| other.is_like(call)));
        theirs.waits.iter().for_each(|wait| ours.waits.extend((!ours.waits.contains(wait)).then_some(*wait)));
        ours.orders_streams |= theirs.orders_streams;
        ours.may_reset |= theirs.may_reset;
    }

    /// What a cell holds that has one value on each of two paths. `lost` gets those that are no longer followed.
    fn merge_values(&mut self, sides: [(&State, Val); 2], lost: &mut Vec<Val>) -> Val {
        let [(one, ours), (other, theirs)] = sides;
        let is_only_there = |state: &State, value: Val, elsewhere: &State| {
            state.resources.get(value).is_some_and(|it| it.acquisition.is_some() && it.release.is_none())
                && elsewhere.resources.get(value).is_none()
        };
        let is_empty = |state: &State, value: Val| {
            self.terms.is_constant(value)
                || self.terms[value].origin == Origin::Unset
                || state.conditions.is_null(&self.terms, value)
        };
        let (kept, state, displaced, displaced_state) = match (ours, theirs) {
            _ if ours == theirs => return ours,
            _ if is_only_there(one, ours, other) => (ours, one, theirs, other),
            _ if is_only_there(other, theirs, one) => (theirs, other, ours, one),
            _ if one.conditions.is_null(&self.terms, ours) && other.conditions.is_null(&self.terms, theirs) => {
                return self.terms.of_number(0);
            }
            _ if is_empty(one, ours) && is_empty(other, theirs) => return self.terms.unknown(),
            _ if self.terms[ours].depth.max(self.terms[theirs].depth) < limits::TERM_DEPTH / 2 => {
                return self.terms.either(ours, theirs);
            }
            _ => {
                lost.extend([ours, theirs]);
                return self.terms.unknown();
            }
        };
        if !is_empty(displaced_state, displaced) {
            let rival = self.acquisition_of(displaced_state, displaced).map(|it| it.acquired.allocator);
            if let Some(index) = state.resources.get(kept).and_then(|it| it.acquisition) {
                let allocator = &mut self.acquisitions[index as usize].acquired.allocator;
                allocator.varies |=
                    rival.is_none_or(|rival| allocator.or(rival).varies) && !self.terms.is_from_input(displaced);
            }
            lost.push(displaced);
        }
        kept
    }

    /// With `is_moot`, the path that lacks it has nothing to say against the other.
    fn merge_resources(&mut self, ours: Option<Resource>, theirs: Option<Resource>, is_moot: bool) -> Resource {
        let (one, other) = match (ours, theirs) {
            (Some(one), Some(other)) => (one, other),
            (Some(only), None) | (None, Some(only)) if is_moot => return only,
            (Some(only), None) | (None, Some(only)) => {
                let rest = Resource { is_conditional: true, is_doubtful: true, is_minor: true, ..Resource::default() };
                (only, rest)
            }
            (None, None) => return Resource::default(),
        };
        let is_disputed = one.release.is_some() != other.release.is_some();
        if let Some((first, second)) = one.release.zip(other.release) {
            let rival = self.releases[second as usize];
            let release = &mut self.releases[first as usize];
            release.released.deallocator.varies |= release.released.deallocator.or(rival.released.deallocator).varies;
            release.is_guessed |= rival.is_guessed && rival.node != release.node;
        }
        Resource {
            acquisition: one.acquisition.or(other.acquisition),
            release: one.release.filter(|_| !is_disputed),
            is_escaped: one.is_escaped || other.is_escaped || is_disputed,
            may_be_released: one.may_be_released || other.may_be_released || is_disputed,
            is_confirmed: one.is_confirmed && other.is_confirmed,
            is_conditional: one.is_conditional || other.is_conditional,
            is_doubtful: one.is_doubtful || other.is_doubtful,
            is_minor: one.is_minor && other.is_minor,
            overwritten_at: one.overwritten_at.and(other.overwritten_at),
            replaced_at: one.replaced_at.or(other.replaced_at),
        }
    }

    /// Drops the locals that nothing from `at` on names, and what is known of the values that only they held.
    pub fn tidy(&mut self, state: &mut State, at: NodeId) {
        self.spend(state.size());
        let is_dead = |root: Val| match self.terms[root].term {
            Term::Variable(place) | Term::Storage(place) => !self.layout.is_needed(place, at),
            term => !term.is_input() && !matches!(term, Term::Undeclared(_) | Term::Constant(_)),
        };
        let is_needed = |&(cell, value): &(Val, Val)| {
            !is_dead(self.terms[cell].root) || (self.is_out_of_hand(state, cell) && self.may_matter(state, value))
        };
        // Each cell that is not needed for its own sake, after the value that it is reached from.
        let (mut pending, mut unneeded) = (Vec::with_capacity(2 * state.size()), Vec::with_capacity(state.cells.len()));
        for entry @ (cell, value) in state.cells.iter() {
            if is_needed(&entry) {
                pending.extend([cell, value])
            } else {
                unneeded.push((self.terms[cell].root, value))
            }
        }
        unneeded.sort_unstable();
        pending.extend(state.result.into_iter().chain(state.last_outcome).chain(state.fork.map(|it| it.process)));
        pending.extend(state.open.iter().filter_map(|open| open.outcome));
        pending.extend(state.resources.iter().filter(|(_, it)| it.is_live()).map(|(value, _)| value));
        let mut alive = vec![false; self.terms.len()];
        while let Some(value) = pending.pop() {
            let root = self.terms[value].root;
            if !std::mem::replace(&mut alive[root.0 as usize], true) && is_dead(root) {
                let below = &unneeded[unneeded.partition_point(|&(other, _)| other < root)..];
                pending.extend(below.iter().take_while(|&&(other, _)| other == root).map(|&(_, held)| held));
                pending.extend(self.terms[root].term.children());
            }
        }
        let is_alive = |value: Val| self.is_alive(value, &|root| alive[root.0 as usize] || !is_dead(root));
        state.cells.retain(|cell, _| alive[self.terms[cell].root.0 as usize]);
        state.conditions.retain(|it| is_alive(it.left) && is_alive(it.right));
        state.forgotten.retain(|pointer, _| is_alive(pointer));
        state.resources.retain(|value, resource| resource.is_live() || is_alive(value));
        state.tidy_at = 2 * state.size() + limits::UNTIDY_ENTRIES;
    }

    /// Whether a value may be a resource, or something of the caller's.
    fn may_matter(&self, state: &State, value: Val) -> bool {
        let about = self.terms[self.terms[value].base];
        state.resources.get(about.base).is_some()
            || self.terms.is_from_input(value)
            || self.terms.local(value).is_some()
            || self.is_heap(about.base)
            || !about.term.carried().is_empty()
    }

    fn is_alive(&self, value: Val, has_root: &impl Fn(Val) -> bool) -> bool {
        let root = self.terms[value].root;
        match self.terms[root].term {
            Term::Operation(_, left, right) if !has_root(root) => {
                [left, right].into_iter().all(|it| self.terms[it].is_exact || has_root(self.terms[it].root))
            }
            _ => has_root(root),
        }
    }
}
