//! Reduces the states in which a function returns to its summary.

use rustc_hash::FxHashMap;

use super::allocator::Allocator;
use super::conditions::{Condition, Relation};
use super::effect::{Case, Effect, Summary, Task};
use super::executor::Executor;
use super::state::State;
use super::term::{Origin, Term, Terms, Val};
use crate::ir::{NOWHERE, Owner, Place, PlaceKind};
use crate::limits;

impl Executor<'_> {
    /// Takes a state that returns.
    pub fn end(&mut self, mut state: State) {
        let has_failed = self.settle_result(&mut state) || state.failure.is_some();
        // What an owner or an unknown object holds is not followed into the caller.
        let is_unfollowed = |cell: Val| !self.terms.is_from_input(cell) && self.is_out_of_hand(&state, cell);
        let lost: Vec<Val> =
            state.cells.iter().filter(|&(cell, _)| is_unfollowed(cell)).map(|(_, value)| value).collect();
        lost.into_iter().for_each(|value| self.lose(&mut state, value));
        if has_failed {
            return self.end_in_failure(&state, Vec::new());
        }
        for access in std::mem::take(&mut state.queued) {
            let exported = (access.buffer, access.stream(), access.writes, access.at);
            let accesses = &mut self.ends.accesses;
            let is_known_outside = self.terms[exported.0].is_exact && self.terms[exported.1].is_exact;
            accesses.extend(
                (is_known_outside && accesses.len() < limits::SUMMARY_USES && !accesses.contains(&exported))
                    .then_some(exported),
            );
        }
        let held = self.held_for_others(&state);
        let is_within = |cell: Val| !self.terms.is_from_input(cell) && held.contains(&self.terms[cell].base);
        let lost: Vec<Val> = state.cells.iter().filter(|&(cell, _)| is_within(cell)).map(|(_, value)| value).collect();
        lost.into_iter().for_each(|value| self.lose(&mut state, value));
        state.cells.retain(|cell, _| self.terms.is_from_input(cell));
        state
            .resources
            .retain(|value, it| self.terms.is_from_input(value) || (held.contains(&value) && it.release.is_none()));
        state.conditions.retain(|it| self.terms[it.left].is_exact && self.terms[it.right].is_exact);
        state.open.clear();
        state.fork = None;
        self.tidy(&mut state, NOWHERE);
        let mut successes = std::mem::take(&mut self.ends.successes);
        // A path that waits may be chosen by the same condition as the work.
        for other in &mut successes {
            let [ours, theirs] = [&state, &*other].map(|it| (it.last_wait, it.unfinished.clone()));
            for (state, (last_wait, unfinished)) in [(&mut state, theirs), (other, ours)] {
                state.unfinished.retain(|work| last_wait == 0 || unfinished.iter().any(|it| it.task == work.task));
            }
        }
        self.admit(&mut successes, state, limits::SUMMARY_CASES);
        self.ends.successes = successes;
    }

    /// Replaces a result that tells of a failure by what it is on success. Returns whether it is an error code.
    fn settle_result(&mut self, state: &mut State) -> bool {
        let Some(result) = state.result else { return false };
        let zero = self.terms.of_number(0);
        let is_zero = Condition::new(&mut self.terms, result, Relation::Equal, zero);
        let (known, is_truth) = (self.decide(state, is_zero), is_zero.left != result);
        let expected = match (self.terms[result].origin, known) {
            (_, Some(false)) if self.function.returns.is_some() => return true,
            (_, Some(is_zero)) if is_truth => i64::from(!is_zero),
            (Origin::Outcome(expected), _) => expected,
            _ if is_truth && let Some(is_zero) = self.expectation(state, is_zero, false) => i64::from(!is_zero),
            _ => {
                self.ends.may_fail |= self.terms[result].has_outcome;
                // A pointer that was not tested is null if its call has failed.
                self.ends.may_fail |= state.resources.get(result).is_some_and(|it| it.is_live() && !it.is_confirmed);
                return false;
            }
        };
        self.ends.may_fail |= known.is_none();
        state.result = Some(self.terms.of_number(expected));
        false
    }

    /// `lost_in_callee` is what the call that failed may have freed or kept.
    pub fn end_in_failure(&mut self, state: &State, lost_in_callee: Vec<Val>) {
        self.ends.may_fail = true;
        self.spend(state.size());
        let released = state.resources.iter().map(|(value, _)| value);
        let kept = state.forgotten.iter().filter(|(_, it)| it.is_kept).map(|(value, _)| value);
        let stored = state.cells.iter().filter(|&(cell, _)| self.terms.is_from_input(cell)).map(|(_, value)| value);
        for value in released
            .chain(kept)
            .chain(stored)
            .chain(lost_in_callee)
            .filter(|&value| self.terms[value].is_exact && self.terms.is_from_input(value))
        {
            let lost = &mut self.ends.lost_on_failure;
            let value = if lost.len() < limits::SUMMARY_USES { value } else { self.terms.outermost(value) };
            lost.extend((!lost.contains(&value)).then_some(value));
        }
    }

    /// `None` if it only ever fails, which tells nothing.
    pub fn summary(&mut self) -> Option<Summary> {
        let states = std::mem::take(&mut self.ends.successes);
        if states.is_empty() && self.ends.may_fail {
            return None;
        }
        let (never_returns, is_only_case) = (states.is_empty(), states.len() == 1);
        let mut cases: Vec<Case> = states.into_iter().map(|state| self.case(state, is_only_case)).collect();
        let mut copy = Copier { from: &self.terms, terms: Vec::new(), known: FxHashMap::default() };
        for case in &mut cases {
            case.guard.iter_mut().for_each(|it| (it.left, it.right) = (copy.of(it.left), copy.of(it.right)));
            case.effects.iter_mut().for_each(|effect| *effect = effect.with_values(|value| copy.of(value)));
            case.result = case.result.map(|result| copy.of(result));
        }
        let reference = |place: &Place| match place.kind {
            PlaceKind::Parameter(position @ ..64) if place.shape.is_reference => 1 << position,
            _ => 0,
        };
        let accesses = self.ends.accesses.iter().filter(|_| !self.seen.orders_unseen);
        Some(Summary {
            accesses: accesses
                .map(|&(buffer, stream, writes, at)| (copy.of(buffer), copy.of(stream), writes, at))
                .collect(),
            orders_unseen: self.seen.orders_unseen,
            strays: std::mem::take(&mut self.seen.strays),
            needs_device: self.seen.device.need.map(|it| it.at),
            selects_device: self.seen.device.selection.is_some(),
            lost_on_failure: self.ends.lost_on_failure.iter().map(|&value| copy.of(value)).collect(),
            terms: copy.terms,
            cases,
            may_fail: self.ends.may_fail,
            throws_on_failure: self.ends.throws_on_failure && self.function.no_throw.is_none(),
            references: self.graph.places.iter().map(reference).fold(0, |all, bit| all | bit),
            fork: self.ends.fork,
            last_words: self.ends.last_words.filter(|_| never_returns),
        })
    }

    fn case(&mut self, mut state: State, is_only_case: bool) -> Case {
        self.shorten(&mut state);
        let past = &state.past;
        let uses = |follows_wait: bool| {
            let uses = past.uses.iter().filter(move |it| it.follows_wait == follows_wait);
            uses.map(|it| Effect::Use { value: it.value, access: it.access, at: it.at })
        };
        let mut effects: Vec<Effect> = uses(false).collect();
        effects.extend(past.calls.iter().map(|it| Effect::Call {
            function: it.function,
            stream: it.stream,
            at: it.at,
        }));
        effects.extend(past.orders_streams.then_some(Effect::OrderStreams));
        effects.extend(past.waits.iter().copied().map(Effect::Wait).chain(uses(true)));
        let mut acquisitions = Vec::new();
        for (value, resource) in state.resources.iter() {
            let is_in_field = self.terms[value].held_by.is_some();
            match (self.acquisition_of(&state, value), resource.release) {
                // Merged paths can leave one that the caller has no name for.
                (Some(_), None) if !self.is_given_to_caller(&state, value) => {}
                (Some(made), None) => {
                    let allocator = made.acquired.allocator;
                    let allocator =
                        Allocator { is_also_kept: allocator.is_also_kept || resource.is_escaped, ..allocator };
                    let is_doubtful = resource.is_doubtful || (made.is_guessed && is_only_case);
                    acquisitions.push(Effect::Acquire { value, allocator, is_in_field, is_doubtful });
                }
                (None, Some(release)) => {
                    let (release, about) = (self.releases[release as usize], self.terms[value]);
                    let value = if let Term::Registration(memory) = about.term { memory } else { value };
                    effects.push(match about.is_exact {
                        true => Effect::Release { value, deallocator: release.released.deallocator, is_in_field },
                        false => Effect::MayRelease(value),
                    });
                }
                (None, None) if resource.may_be_released => effects.push(Effect::MayRelease(value)),
                _ => {}
            }
        }
        effects.extend(past.may_reset.then_some(Effect::MayReset));
        let forgotten = state.forgotten.iter().filter(|&(pointer, _)| self.terms.is_from_input(pointer));
        effects.extend(
            forgotten.map(|(pointer, it)| if it.is_kept { Effect::Escape(pointer) } else { Effect::Forget(pointer) }),
        );
        effects.extend(state.globals_forgotten.map(|_| Effect::ForgetGlobals));
        effects.append(&mut acquisitions);
        // A struct is stored before its fields.
        effects.extend(state.cells.iter().map(|(address, value)| Effect::Store { address, value }));
        for work in &state.unfinished {
            if let Task::Record(value) | Task::Copy { buffer: value, .. } = work.task
                && (!self.terms.is_from_input(value) || work.is_conditional)
            {
                continue;
            }
            let stream = work.stream.unwrap_or_else(|| self.terms.unknown());
            effects.push(Effect::Enqueue { task: work.task, stream, at: work.at });
        }
        let is_switched = self.terms[state.device].term != Term::EntryDevice;
        effects.extend(state.switch.filter(|_| is_switched).map(|at| Effect::SetDevice { device: state.device, at }));
        let guard = state.conditions.iter().filter(|_| !is_only_case).take(limits::SUMMARY_USES).collect();
        Case { guard, effects, result: state.result }
    }

    fn is_given_to_caller(&self, state: &State, resource: Val) -> bool {
        let mut given: Vec<Val> = state.cells.iter().map(|(_, held)| held).chain(state.result).collect();
        while let Some(value) = given.pop() {
            match self.terms[value].term {
                _ if self.terms[value].base == resource => return true,
                Term::With(rest, _, field) => given.extend([rest, field]),
                _ => {}
            }
        }
        matches!(self.terms[resource].term, Term::Registration(_))
    }

    /// A function that does much to one object is only said to have had it, so that its callers stay cheap.
    fn shorten(&mut self, state: &mut State) {
        let inputs = |state: &State| -> Vec<Val> {
            let touched = state.cells.iter().map(|(cell, _)| cell).chain(state.forgotten.iter().map(|(it, _)| it));
            let all = touched.chain(state.resources.iter().map(|(value, _)| value));
            all.filter(|&value| self.terms.is_from_input(value)).map(|value| self.terms.outermost(value)).collect()
        };
        let mut outermost = inputs(state);
        if outermost.len() <= limits::SUMMARY_EFFECTS {
            return;
        }
        outermost.sort_unstable();
        let mut groups: Vec<&[Val]> = outermost.chunk_by(Val::eq).collect();
        groups.sort_by_key(|group| group.len());
        let mut left = outermost.len();
        while let Some(group) = groups.pop().filter(|_| left > limits::SUMMARY_EFFECTS) {
            let (object, is_global) =
                (group[0], matches!(self.terms[self.terms[group[0]].root].term, Term::Global(..)));
            self.lose(state, object);
            state
                .forgotten
                .retain(|pointer, _| !self.terms.is_reached_from(pointer, object) || (pointer == object && !is_global));
            state.resources.retain(|value, _| !self.terms.is_reached_from(value, object));
            state.globals_forgotten = state.globals_forgotten.or(is_global.then_some(self.tick));
            left -= group.len();
        }
        let held = self.held_for_others(state);
        state.resources.retain(|value, _| self.terms.is_from_input(value) || held.contains(&value));
    }
}

/// Copies the values that a summary needs out of those of the whole run.
struct Copier<'a> {
    from: &'a Terms,
    terms: Vec<(Term, Owner)>,
    known: FxHashMap<Val, Val>,
}

impl Copier<'_> {
    fn of(&mut self, value: Val) -> Val {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let about = self.from[value];
        let is_followed = self.from.is_from_input(value) || about.term.parent().is_none() || about.base != value;
        let term = match about.term {
            term @ (Term::Constant(_)
            | Term::Size(_)
            | Term::Argument(_)
            | Term::This
            | Term::Captured(_)
            | Term::Global(..)
            | Term::EntryDevice) => term,
            Term::Part(whole, name) => Term::Part(self.of(whole), name),
            Term::Registration(memory) => Term::Registration(self.of(memory)),
            Term::Field(object, name) => Term::Field(self.of(object), name),
            Term::Offset(start, by) if self.from[by].is_exact => Term::Offset(self.of(start), self.of(by)),
            Term::Offset(start, _) => Term::Offset(self.of(start), self.add(Term::Fresh(0, 0), Owner::Unknown)),
            Term::Initial(cell) if is_followed => Term::Initial(self.of(cell)),
            Term::Later(cell, _) if is_followed => Term::Later(self.of(cell), 0),
            Term::With(rest, name, field) => Term::With(self.of(rest), name, self.of(field)),
            Term::Either(one, other, _) => Term::Either(self.of(one), self.of(other), 0),
            term @ Term::Operation(operator, left, right) if about.is_exact || !term.carried().is_empty() => {
                Term::Operation(operator, self.of(left), self.of(right))
            }
            _ => Term::Fresh(0, 0),
        };
        let field = if matches!(term, Term::Part(..)) { about.held_by } else { about.addresses };
        let copy = self.add(term, field.map_or(Owner::Unknown, |it| it.owner));
        self.known.insert(value, copy);
        copy
    }

    fn add(&mut self, term: Term, owner: Owner) -> Val {
        self.terms.push((term, owner));
        Val(self.terms.len() as u32 - 1)
    }
}
