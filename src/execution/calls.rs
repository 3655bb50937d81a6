//! Runs a call of the project's: replays its summary on the caller's values, or takes it to do anything it can.

use std::sync::Arc;

use smallvec::SmallVec;

use super::conditions::{Condition, Relation};
use super::effect::{Access, Case, Effect, Summary, Task, Timeline};
use super::executor::{Callee, Current, Executor, Receiver};
use super::fault::LostBy;
use super::state::{Called, Guess, State};
use super::term::{Origin, Term, Val};
use crate::api::{Hint, Hints, Role};
use crate::ir::{Call, CallContext, FunctionKind, Home, Lookup, Name, PlaceId, Projection};
use crate::limits;

type Guard = SmallVec<[Condition; 2]>;

/// What a callee's inputs are to its caller.
struct Operands {
    /// The address and the value of each argument.
    arguments: SmallVec<[(Val, Val); 8]>,
    object: Val,
}

impl Executor<'_> {
    pub fn call(&mut self, mut state: State, call: &Call) {
        let Some(callee) = call.callee() else {
            let outcome = call.api().map(|function| self.call_api(&mut state, call, function));
            return self.finish_call(state, call, outcome);
        };
        if let Some((name, declared)) = self.project.index().declared_allocator(&callee) {
            let result = self.call_declared(&mut state, call, name, declared);
            return self.finish_call(state, call, Some(result));
        }
        // A guard may have been dismissed.
        if let (Lookup::Lambda(lambda), CallContext::ScopeExit) = (callee.lookup, call.context) {
            let closure = self.terms.of(Term::Closure(lambda));
            self.escape(&mut state, closure);
            return self.finish_call(state, call, None);
        }
        if state.fork.is_some()
            && let Callee::Read(summaries) = self.project.callee(call, true)
            && let Some(effect) = summaries.iter().find_map(|it| it.last_words)
        {
            self.apply(&mut state, effect);
        }
        if !self.goes_on_after(&mut state, call) {
            return;
        }
        if self.pops_context {
            self.note_possible_push(&mut state, call);
        }
        self.on_any_call(&mut state, call, callee);
        // An owner's end concerns nobody else, unless it was given a resource or restores the device.
        if let Some(owner) = call.object.filter(|_| call.context == CallContext::ScopeExit && state.switch.is_none())
            && self.graph[owner].home == Home::Function
            && !self.may_matter_to(&mut state, call)
            && self.terms.find(Term::Variable(owner)).is_none_or(|it| !self.shares_what_it_holds(&state, it))
        {
            let address = self.address(&mut state, owner);
            self.forget(&mut state, address);
            return self.finish_call(state, call, None);
        }
        let mut known = self.project.callee(call, false);
        if matches!(known, Callee::Unread { is_on_request: true, .. }) && self.may_matter_to(&mut state, call) {
            known = self.project.callee(call, true);
        }
        self.forget_undeclared(&mut state);
        match known {
            Callee::Read(summaries) if callee.name.text().starts_with('~') => self.destroy(state, call, &summaries),
            Callee::Read(summaries) => {
                let outcomes = self.replay_any(state, call, &summaries);
                outcomes.into_iter().for_each(|(state, result)| self.finish_call(state, call, result));
            }
            Callee::Unread { is_on_request: false, .. } if let Some(result) = self.call_library(&mut state, call) => {
                self.finish_call(state, call, Some(result))
            }
            Callee::Unread { is_declared: false, .. } if call.arguments.is_empty() && is_leaving_macro(callee.name) => {
            }
            Callee::Unread { is_declared, is_on_request } => {
                self.seen.has_blind_call |= is_declared && !is_on_request;
                let result = self.call_unread(&mut state, call, callee.name, is_declared);
                self.finish_call(state, call, result);
            }
        }
    }

    /// Asks what only the analysis of statuses knows: whether the call stops, or closes a pair.
    fn goes_on_after(&mut self, state: &mut State, call: &Call) -> bool {
        let is_on_side_path = state.failure.is_some() || (!state.guesses.is_empty() && state.resources.len() > 0);
        if !is_on_side_path && state.open.is_empty() && state.fork.is_none() {
            return true;
        }
        let summary = self.project.statuses(call);
        self.close_pairs(state, |role| summary.roles.has(role));
        if summary.stops.is_certain() {
            if summary.stops_by_throwing
                && !call.is_caught
                && (state.failure.is_some() || self.graph[self.node].is_spliced)
            {
                self.throw(state);
            }
            return false;
        }
        match &mut state.failure {
            Some(_) if summary.stops.is_possible() && summary.stops.is_guessed() => return false,
            Some(failure) => failure.may_have_stopped |= summary.stops.is_possible(),
            None => {}
        }
        true
    }

    /// Whether the state holds something that a callee could take over, or could be wrongly taken to wait for.
    fn may_matter_to(&mut self, state: &mut State, call: &Call) -> bool {
        let is_watched = |task: Task| task != Task::Kernel || self.seen.has_managed_memory;
        if self.needs_all_calls || !state.open.is_empty() || state.unfinished.iter().any(|work| is_watched(work.task)) {
            return true;
        }
        if state.resources.iter().all(|(_, it)| it.is_minor) {
            return false;
        }
        let (graph, mut named) = (self.graph, SmallVec::<[PlaceId; 8]>::new());
        graph.each_place(&graph[self.node].event, &mut |place| named.push(place));
        let mut roots: SmallVec<[Val; 8]> = SmallVec::new();
        for place in
            named.into_iter().filter(|&it| !graph[it].shape.is_number && !matches!(graph[it].home, Home::Part(..)))
        {
            let address = self.address(state, place);
            let value = self.held_in(state, place, address);
            roots.extend([address, value].map(|it| self.terms[it].root));
        }
        roots.extend(self.terms.find(Term::This).filter(|_| self.project.receiver(call) == Receiver::This));
        let is_major = |value: Val| state.resources.get(value).is_some_and(|it| !it.is_minor);
        state.resources.iter().any(|(value, it)| !it.is_minor && roots.contains(&self.terms[value].root))
            || state.cells.iter().any(|(cell, value)| is_major(value) && roots.contains(&self.terms[cell].root))
    }

    /// Whether the caller, or a variable that is still needed, has a pointer that `object` holds.
    fn shares_what_it_holds(&self, state: &State, object: Val) -> bool {
        let is_needed =
            |cell: Val| self.terms.local(cell).is_none_or(|place| self.layout.is_needed(place, self.node + 1));
        let is_elsewhere = |held: Val| {
            let mut others = state.cells.iter().filter(|&(cell, _)| self.terms[cell].base != object && is_needed(cell));
            state.resources.get(held).is_some() && others.any(|(_, other)| self.terms[other].base == held)
        };
        let mut own = state.cells.iter().filter(|&(cell, _)| self.terms[cell].base == object);
        own.any(|(_, held)| self.terms.is_from_input(held) || is_elsewhere(held))
    }

    fn finish_call(&mut self, mut state: State, call: &Call, result: Option<Val>) {
        if call.results.first().or(call.yields.as_ref()).is_some() {
            let result = result.unwrap_or_else(|| self.fresh());
            if self.may_have_stream && call.callee().is_some_and(|it| Hints::of(it.name.text()).has(Hint::Default)) {
                self.seen.defaults.insert(result);
            }
            let result = self.given_outcome(&mut state, call).filter(|_| call.family.is_some()).unwrap_or(result);
            call.results
                .first()
                .into_iter()
                .chain(&call.yields)
                .for_each(|&place| self.define(&mut state, place, result));
        }
        self.go(state, self.graph[self.node].next[0]);
    }

    /// A function that is given an untested status and returns one, translates it.
    fn given_outcome(&mut self, state: &mut State, call: &Call) -> Option<Val> {
        let mut places = call.arguments.iter().filter_map(|it| it.place()).filter(|_| call.api().is_none());
        let status = places.find(|&place| self.graph[place].carries_status)?;
        let value = self.read(state, status);
        (self.terms[value].origin == Origin::Outcome(0)).then_some(value)
    }

    fn call_unread(&mut self, state: &mut State, call: &Call, name: Name, is_declared: bool) -> Option<Val> {
        // The compiler's own constructor.
        if !is_declared
            && call.arguments.is_empty()
            && call.object.is_some_and(|it| self.graph[it].shape.is_plain_struct)
        {
            return None;
        }
        let hints = Hints::of(name.text());
        // A macro such as `GTEST_SKIP()` may leave the function.
        if !is_declared && !name.text().contains(char::is_lowercase) && !state.guesses.is_empty() {
            state.add_guess(Guess { tick: self.tick, edge: 0, is_vague: false });
        }
        for &argument in &call.arguments {
            if hints.only_logs() { _ = self.value(state, argument) } else { self.give_away(state, argument) }
        }
        match call.object {
            Some(object) => {
                let address = self.address(state, object);
                if matches!(self.graph[object].home, Home::Part(_, Projection::Index(_))) {
                    self.check_copies(state, address, Access::Read);
                }
                self.escape(state, address);
            }
            None if self.function.is_member && self.project.receiver(call) == Receiver::This => {
                let this = self.terms.of(Term::This);
                self.escape(state, this);
            }
            None => {}
        }
        let is_of_library = call.callee().is_some_and(|it| it.lookup == Lookup::Member(Name::of("std")));
        if !hints.only_logs() && !hints.describes() && !is_of_library && call.context != CallContext::Message {
            let is_check = self.graph[self.node].is_spliced && (state.failure.is_some() || hints.is_about_errors());
            if !is_check {
                self.apply(
                    state,
                    Effect::Wait(if hints.has(Hint::Waits) { Timeline::Device } else { Timeline::Unknown }),
                );
            }
            if is_declared {
                self.forget_globals(state);
            }
        }
        self.graph.success_of(call).map(|success| self.fresh_of(Origin::Outcome(success)))
    }

    /// The destructors of a class and of its bases all run.
    fn destroy(&mut self, state: State, call: &Call, summaries: &[Arc<Summary>]) {
        let mut states = vec![state];
        for summary in summaries.chunks(1) {
            let after: Vec<_> = states.into_iter().flat_map(|state| self.replay_any(state, call, summary)).collect();
            states = after.into_iter().map(|(state, _)| state).collect();
            states = if states.len() > 1 { self.join(states, self.node) } else { states };
        }
        states.into_iter().for_each(|state| self.finish_call(state, call, None));
    }

    fn operands(&mut self, state: &mut State, call: &Call, references: u64) -> Operands {
        let mut arguments = SmallVec::new();
        for (position, &argument) in call.arguments.iter().enumerate() {
            arguments.push(match self.graph.as_place(argument) {
                Some(place) => {
                    let address = self.address(state, place);
                    if position >= 64 || references >> position & 1 == 0 {
                        self.check_place(state, place, address, Access::Read);
                    }
                    (address, self.held_in(state, place, address))
                }
                None => (self.fresh(), self.value(state, argument)),
            });
        }
        let object = match call.object {
            Some(object) if !matches!(call.callee().map(|it| it.lookup), Some(Lookup::Lambda(_))) => {
                self.address(state, object)
            }
            // A temporary is made or destroyed.
            None if self.project.receiver(call) == Receiver::New || call.context == CallContext::ScopeExit => {
                self.fresh()
            }
            None if !self.function.is_member && self.function.kind != FunctionKind::Lambda => self.fresh(),
            _ => self.terms.of(Term::This),
        };
        Operands { arguments, object }
    }

    /// Gives a state, and the call's result in it, for each case that the call may take.
    fn replay_any(
        &mut self,
        mut state: State,
        call: &Call,
        summaries: &[Arc<Summary>],
    ) -> SmallVec<[(State, Option<Val>); 1]> {
        let operands = self.operands(&mut state, call, summaries.iter().fold(0, |all, it| all | it.references));
        let values: SmallVec<[Vec<Val>; 2]> =
            summaries.iter().map(|it| self.translate(&mut state, it, &operands)).collect();
        self.inherit(&mut state, summaries);
        self.seen
            .bound_handles
            .extend(operands.arguments.iter().map(|&(_, value)| value).filter(|&it| state.resources.get(it).is_some()));
        if let ([summary], [values]) = (summaries, &values[..]) {
            for &(buffer, stream, writes, at) in &summary.accesses {
                self.queue_access(&mut state, values[buffer.0 as usize], values[stream.0 as usize], writes, at);
            }
        }
        // Whoever is given a lambda may run it.
        for &(_, value) in operands
            .arguments
            .iter()
            .filter(|&&(_, it)| matches!(self.terms[it].term, Term::Closure(_)))
            .collect::<Vec<_>>()
        {
            self.escape(&mut state, value);
        }
        let mut open: SmallVec<[(usize, &Case, Guard); 2]> = SmallVec::new();
        for (position, summary) in summaries.iter().enumerate() {
            let guarded = summary
                .cases
                .iter()
                .filter_map(|case| Some((position, case, self.undecided(&state, case, &values[position])?)));
            open.extend(guarded.collect::<Vec<_>>());
        }
        if open.len() > 2 * limits::PATHS_APART {
            let result = call.callee().and_then(|it| self.call_unread(&mut state, call, it.name, true));
            return [(state, result)].into();
        }
        if let Some((fork, used)) = summaries.iter().find_map(|it| it.fork) {
            self.on_child_use(state.past.calls.iter().copied().find(Called::starts_cuda), self.trail(fork), used);
        }
        let are_alike = open.windows(2).all(|pair| have_like_effects(pair[0].1, pair[1].1));
        let (is_guessed, unjudged) =
            (!are_alike, state.last_outcome.filter(|&it| state.conditions.about(it).is_empty()));
        // Overloads, and cases that nothing chooses among, count for a use only if they agree on it.
        let uses = |&(position, case, _): &(usize, &Case, Guard)| -> SmallVec<[(Val, bool); 8]> {
            let used = |effect: &Effect| match *effect {
                Effect::Use { value, access, .. } => Some((values[position][value.0 as usize], access.is_by_host())),
                _ => None,
            };
            case.effects.iter().filter_map(used).collect()
        };
        let sure_uses =
            open.iter().map(uses).reduce(|all, more| all.into_iter().filter(|it| more.contains(it)).collect());
        let sure_uses = sure_uses.unwrap_or_default();
        let (count, mut state, mut outcomes) = (open.len(), Some(state), SmallVec::new());
        for (index, (position, case, guard)) in open.into_iter().enumerate() {
            let Some(mut state) = (if index + 1 == count { state.take() } else { state.clone() }) else { break };
            self.spend(case.effects.len() + if count > 1 { state.size() } else { 0 });
            for condition in guard {
                if self.expectation(&state, condition, false) == Some(false) {
                    let outcome = self.outcome_behind(&state, condition.left);
                    self.undo(&mut state, condition.left, outcome);
                }
                state.conditions.assume(condition);
            }
            let result =
                self.replay(&mut state, call, (&summaries[position], case), &values[position], is_guessed, &sure_uses);
            if summaries[position].throws_on_failure {
                self.may_throw(&state, call, case, unjudged);
            }
            outcomes.push((state, result));
        }
        outcomes
    }

    /// Takes over what a callee or a lambda may do about streams and devices, whichever case it takes.
    pub fn inherit(&mut self, state: &mut State, summaries: &[Arc<Summary>]) {
        if summaries.iter().any(|it| it.orders_unseen) {
            self.finish_accesses(state, Timeline::Unknown);
        }
        // Overloads count only for what they agree on.
        if let Some(Some(at)) = summaries.iter().map(|it| it.needs_device).reduce(Option::and) {
            self.on_need(state, at);
        }
        if summaries.iter().any(|it| it.selects_device) {
            self.on_selection(state);
        }
        if let Some(first) = summaries.first().filter(|_| summaries.iter().all(|it| !it.strays.is_empty())) {
            self.inherit_strays(state, &first.strays);
        }
    }

    /// The part of a case's guard that the caller does not know. `None` if it knows that the guard fails.
    fn undecided(&mut self, state: &State, case: &Case, values: &[Val]) -> Option<Guard> {
        let mut open = SmallVec::new();
        for &Condition { left, relation, right, holds } in &case.guard {
            let condition =
                Condition::new(&mut self.terms, values[left.0 as usize], relation, values[right.0 as usize])
                    .being(holds);
            let is_null_test = relation == Relation::Equal && self.terms[condition.left].origin == Origin::Unknown;
            let expected = || self.expectation(state, condition, false).filter(|_| is_null_test);
            match self.decide(state, condition).or_else(expected) {
                Some(true) => {}
                Some(false) => return None,
                None => open.push(condition),
            }
        }
        Some(open)
    }

    fn replay(
        &mut self,
        state: &mut State,
        call: &Call,
        (summary, case): (&Summary, &Case),
        values: &[Val],
        is_guessed: bool,
        sure_uses: &[(Val, bool)],
    ) -> Option<Val> {
        let mut result = case.result.map(|result| values[result.0 as usize]);
        let expected = result.and_then(|it| self.terms.number(it)).or(self.graph.success_of(call));
        // A case that gives up before its first call has no other outcome.
        let gives_up = summary.cases.len() > 1
            && result.is_some_and(|it| self.terms.is_constant(it))
            && case
                .effects
                .iter()
                .all(|effect| !matches!(effect, Effect::Call { .. }) && !is_acquisition(effect) && !is_release(effect));
        let may_fail = (summary.may_fail && !gives_up) || call.family.is_some();
        let outcome = may_fail.then(|| self.fresh_of(Origin::Outcome(expected.unwrap_or(0))));
        self.current = Current { outcome, is_guessed, ..Current::default() };
        if let Some(outcome) = outcome {
            let lost = summary.lost_on_failure.iter().map(|value| values[value.0 as usize]);
            self.lost_on_failure.insert(outcome, lost.collect());
            let only_frees = case.effects.iter().any(is_release) && !case.effects.iter().any(is_acquisition);
            self.cleanups.extend(only_frees.then_some(outcome));
        }
        for &effect in &case.effects {
            match effect {
                // The callee may have passed a struct on, or a variable by reference.
                Effect::Escape(value)
                    if let Term::Initial(cell) = summary.term(value)
                        && self.terms.local(values[cell.0 as usize]).is_some()
                        && self.terms[values[cell.0 as usize]].has_fields =>
                {
                    self.hand_over(state, values[cell.0 as usize])
                }
                Effect::Use { value, access, .. }
                    if is_guessed || !sure_uses.contains(&(values[value.0 as usize], access.is_by_host())) => {}
                _ => self.apply(state, effect.with_values(|value| values[value.0 as usize])),
            }
        }
        if case
            .effects
            .iter()
            .any(|effect| matches!(effect, Effect::Call { function, .. } if !function.is(Role::ReadsLastError)))
        {
            state.last_outcome = outcome;
        }
        match (result, outcome) {
            (_, Some(outcome)) if expected.is_some() => result = Some(outcome),
            (Some(value), Some(_)) if state.resources.get(value).is_none() && !self.terms[value].is_exact => {
                self.terms[value].has_outcome = true
            }
            (Some(value), None) => {
                // Nothing that it calls can fail and return.
                state.resources.values_mut().for_each(|resource| {
                    resource.is_confirmed |=
                        resource.acquisition.is_some_and(|it| self.acquisitions[it as usize].tick == self.tick)
                });
                let is_lent = call.object.is_some() && call.arguments.is_empty() && self.terms[value].held_by.is_some();
                let only_gets = case.effects.iter().all(|effect| matches!(effect, Effect::Use { .. }));
                if is_lent && only_gets && summary.cases.len() == 1 {
                    self.terms[value].lent_at = Some(self.node);
                }
            }
            _ => {}
        }
        result
    }

    /// A check in the callee throws, and nothing here catches that. `unjudged` is the call that it may be checking.
    fn may_throw(&mut self, state: &State, call: &Call, case: &Case, unjudged: Option<Val>) {
        let node = &self.graph[self.node];
        // In `pool().release(p)`, the first call is part of the release.
        let is_operand =
            self.graph.after(self.node).is_some_and(|it| it.statement == node.statement && it.event.call().is_some());
        if call.is_caught || call.context == CallContext::ScopeExit {
            return;
        }
        self.ends.throws_on_failure = true;
        if !is_operand && state.failure.is_none() && !case.effects.iter().any(is_release) {
            let (tick, only_checks) = (self.tick, call.arguments.iter().all(|it| it.named_place().is_none()));
            self.note_losses(state, LostBy::Failure, |made| {
                made.tick == tick || (only_checks && unjudged.is_some() && made.outcome == unjudged)
            });
        }
    }

    /// The caller's value for each of the summary's, as things stand before the call.
    fn translate(&mut self, state: &mut State, summary: &Summary, operands: &Operands) -> Vec<Val> {
        self.spend(summary.terms.len());
        let mut values: Vec<Val> = Vec::with_capacity(summary.terms.len());
        for &(term, owner) in &summary.terms {
            let ours = |theirs: Val| values[theirs.0 as usize];
            let argument = |position: u32| operands.arguments.get(position as usize);
            values.push(match term {
                Term::Constant(_) | Term::Size(_) => self.terms.of(term),
                Term::Global(name, ..) => {
                    let address = self.terms.of(term);
                    self.terms.label(address, name, owner);
                    address
                }
                Term::Argument(position) if let Some(&(address, _)) = argument(position) => address,
                Term::Initial(cell)
                    if let Term::Argument(position) = summary.term(cell)
                        && let Some(&(_, value)) = argument(position) =>
                {
                    value
                }
                Term::This => operands.object,
                Term::Captured(name) => self.captured(state, name),
                Term::EntryDevice => state.device,
                Term::Initial(cell) => match self.terms[ours(cell)].term {
                    Term::Variable(local) if self.graph[local].shape.is_storage => self.terms.of(Term::Storage(local)),
                    _ => self.load(state, ours(cell)),
                },
                Term::Later(cell, _) => self.terms.of(Term::Later(ours(cell), self.tick)),
                Term::Field(object, name) => self.terms.field(ours(object), name, owner),
                Term::Offset(start, by) => self.terms.offset(ours(start), ours(by)),
                Term::Part(whole, name) => self.terms.part(ours(whole), name, owner),
                Term::With(rest, name, value) => self.terms.of(Term::With(ours(rest), name, ours(value))),
                Term::Either(one, other, _) => self.terms.either(ours(one), ours(other)),
                Term::Operation(operator, left, right) => self.terms.operation(operator, ours(left), ours(right)),
                Term::Registration(memory) => self.terms.of(Term::Registration(ours(memory))),
                _ => self.fresh(),
            });
        }
        values
    }

    /// The address of the local that a lambda names.
    fn captured(&mut self, state: &mut State, name: Name) -> Val {
        let lambda = self.graph[self.node].event.call().and_then(Call::callee).map(|callee| callee.lookup);
        let named = self.graph.captures.iter().filter(|&&(_, place)| self.graph[place].name == name);
        match named.max_by_key(|&&(by, _)| lambda == Some(Lookup::Lambda(by))) {
            Some(&(_, place)) => self.address(state, place),
            None if self.function.kind == FunctionKind::Lambda => self.terms.of(Term::Captured(name)),
            None => self.fresh(),
        }
    }
}

/// Like `RETHROW()`, which has no condition to test. `ABORT_ON_ERROR()` has one of its own.
fn is_leaving_macro(name: Name) -> bool {
    let hints = Hints::of(name.text());
    !name.text().contains(char::is_lowercase) && hints.is_fatal() && !hints.is_about_errors()
}

fn is_release(effect: &Effect) -> bool {
    matches!(effect, Effect::Release { .. } | Effect::MayRelease(_))
}

fn is_acquisition(effect: &Effect) -> bool {
    matches!(effect, Effect::Acquire { .. })
}

/// Whether two cases, as those of two overloads, make and free the same kinds of thing.
fn have_like_effects(one: &Case, other: &Case) -> bool {
    let kinds = |case: &Case| -> SmallVec<[(&str, Option<Val>); 4]> {
        let kind = |effect: &Effect| match *effect {
            Effect::Acquire { allocator, .. } => Some((allocator.name, None)),
            Effect::Release { deallocator, value, .. } => Some((deallocator.name, Some(value))),
            Effect::Wait(_) => Some(("", None)),
            _ => None,
        };
        case.effects.iter().filter_map(kind).collect()
    };
    kinds(one) == kinds(other)
}
