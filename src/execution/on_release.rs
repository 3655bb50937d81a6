//! Looks at each release: is it the second, or the wrong call for what it frees?

use super::allocator::Deallocator;
use super::executor::{Executor, Release};
use super::fault::{Fault, Hazard, Reuse};
use super::field::Field;
use super::field_use::FieldUse;
use super::site::Released;
use super::state::{Resource, State};
use super::term::{Origin, Term, Tick, Val};
use crate::api::{self, Role};
use crate::ir::{Call, CallContext, Owner};
use crate::vfs::Location;

impl Executor<'_> {
    /// If `value` is no longer valid: the story of its use here, and its release.
    pub fn reuse(&self, state: &State, value: Val, at: Location) -> Option<(Reuse, Release)> {
        let release = self.releases[state.resources.get(value)?.release? as usize];
        let Released { deallocator, site, .. } = release.released;
        // A macro that runs its argument twice is `double-evaluation`'s.
        let is_same_macro = release.node != self.node && site.span == self.graph[self.node].span;
        let is_same_call = release.tick == self.tick;
        if deallocator.is_heap()
            || deallocator.is_counted()
            || deallocator.unregisters()
            || is_same_macro
            || is_same_call
        {
            return None;
        }
        let acquired = self.acquisition_of(state, value).map(|it| it.acquired);
        let subject = if release.is_reset { self.subject(value) } else { release.subject };
        Some((Reuse { subject, acquired, released: release.released, again: self.trail(at) }, release))
    }

    pub fn on_release(&mut self, state: &mut State, pointer: Val, deallocator: Deallocator, is_in_field: bool) {
        let freed = self.terms[pointer].held_by.map(|field| (field, self.graph[self.node].span));
        if freed != self.seen.freed.last().copied() && state.failure.is_none() {
            self.seen.freed.extend(freed);
        }
        self.seen.freed_values.extend(freed.filter(|_| self.seen.has_overwritten).map(|_| pointer));
        if self.terms.is_constant(pointer) || state.conditions.is_null(&self.terms, pointer) {
            return;
        }
        let about = self.terms[pointer];
        let value = if deallocator.unregisters() { self.terms.of(Term::Registration(pointer)) } else { pointer };
        let is_of_own_making = self.acquisition_of(state, value).is_some() || self.is_heap(value);
        let released = Released {
            is_of_own_making,
            is_after_failure: state.failure.is_some(),
            is_conditional: !state.guesses.is_empty() || !state.conditions.about(pointer).is_empty(),
            flag: self.flag_in_force(state),
            ..self.released(deallocator)
        };
        self.note_emptied(state, pointer);
        if !is_in_field {
            self.note_field(about.held_by, FieldUse::Released { released: Box::new(released), is_renewal: false });
            self.note_taken_from_container(pointer);
        }
        if deallocator.is_heap() {
            self.end_copies(state, |this, buffer, _, _| (this.terms[buffer].base == pointer).then_some(Hazard::Ended));
        } else {
            self.seen.changes += 1;
        }
        if about.base != pointer {
            return self.may_release(state, about.base);
        }
        if let Origin::Heap(heap, node) = about.origin
            && !deallocator.unregisters()
        {
            let acquired = self.heap_allocation(heap, node);
            if !acquired.allocator.fits(released.deallocator) && !self.current.is_guessed {
                self.seen.doubtful_mismatches.push(((node, 0), Fault::Mismatch { acquired, released }));
            }
            self.seen.released_rightly.extend(acquired.allocator.fits(deallocator).then_some((node, 0)));
            return;
        }
        if !matches!(about.term, Term::Part(whole, _) if state.resources.get(whole).is_none()) {
            about.term.carried().into_iter().for_each(|inner| self.may_release(state, inner));
        }
        if let Some((reuse, first)) = self.reuse(state, value, deallocator.at) {
            return self.on_second_release(state, value, reuse, first);
        }
        self.check_for_reset(state, value, deallocator);
        self.on_first_release(state, value, released);
        if !is_in_field {
            self.check_for_owner(pointer, released);
        }
    }

    fn released(&self, deallocator: Deallocator) -> Released {
        let (node, call) = (&self.graph[self.node], self.graph[self.node].event.call());
        let is_plain = |call: &&Call| {
            call.api().is_some()
                && !call.is_assembled
                && !call.is_indirect
                && call.arguments.len() == 1
                && !node.is_spliced
        };
        let varies = deallocator.varies || self.current.is_guessed || call.is_some_and(|call| call.varies);
        let plain_call = call.filter(is_plain).and_then(|call| call.family);
        Released {
            site: self.site(self.node),
            deallocator: Deallocator { varies, ..deallocator },
            plain_call,
            is_of_own_making: false,
            is_after_failure: false,
            is_conditional: false,
            flag: None,
        }
    }

    fn on_second_release(&mut self, state: &mut State, value: Val, reuse: Reuse, first: Release) {
        let is_by_owner = self.graph[self.node].event.call().is_some_and(|call| call.context == CallContext::ScopeExit);
        let fault = match first.is_reset {
            true => Fault::UseAfterReset(reuse),
            false if is_by_owner => Fault::FreedBeforeOwner(reuse),
            false => Fault::DoubleFree(reuse),
        };
        if !self.current.is_guessed {
            self.suspect(state, (!first.is_guessed).then_some(first.tick), Some(value), fault);
        }
    }

    fn on_first_release(&mut self, state: &mut State, value: Val, released: Released) {
        let mut resource = state.resources.get(value).unwrap_or_default();
        if let Some(made) = self.acquisition_of(state, value) {
            let (site, acquired) = ((made.node, made.ordinal), made.acquired);
            self.note_released(state, value);
            match acquired.allocator.fits(released.deallocator) {
                true => _ = self.seen.released_rightly.insert(site),
                false if made.is_guessed || resource.is_doubtful => {}
                false if resource.is_conditional => {
                    self.seen.doubtful_mismatches.push((site, Fault::Mismatch { acquired, released }))
                }
                false => self.seen.faults.push(Fault::Mismatch { acquired, released }),
            }
        } else if released.deallocator.is_heap() && !self.terms.is_from_input(value) {
            return;
        }
        resource.release = Some(self.add_release(value, released, false));
        resource.is_minor = released.deallocator.is_heap();
        state.resources.insert(value, resource);
    }

    fn add_release(&mut self, value: Val, released: Released, is_reset: bool) -> u32 {
        let (node, tick, subject, current) = (self.node, self.tick, self.subject(value), self.current);
        let (outcome, is_guessed) = (current.outcome, current.is_guessed);
        self.releases.push(Release { released, node, tick, outcome, subject, is_guessed, is_reset });
        self.releases.len() as u32 - 1
    }

    fn note_released(&mut self, state: &State, value: Val) {
        let Some(made) = self.acquisition_of(state, value) else { return };
        self.seen.released.insert((made.node, made.ordinal));
        let is_by_callee = self.graph[self.node].event.call().is_some_and(|call| call.api().is_none());
        let home = made.home.filter(|&home| is_by_callee && self.terms[home].is_in_field);
        self.seen.torn_down.extend(home.and_then(|home| self.terms.local(home)));
    }

    pub fn may_release(&mut self, state: &mut State, value: Val) {
        let base = self.terms[value].base;
        if self.terms.is_constant(base) {
            return;
        }
        self.note_released(state, base);
        self.note_handed_on(base);
        self.terms[base].term.carried().into_iter().for_each(|inner| self.may_release(state, inner));
        let known = state.resources.get(base);
        if known.is_some() || self.terms.is_from_input(base) {
            let resource = known.unwrap_or(Resource { is_minor: true, ..Resource::default() });
            state.resources.insert(base, Resource { is_escaped: true, may_be_released: true, ..resource });
        }
        self.note_emptied(state, base);
    }

    /// What the function was given is as much gone after a reset as what it has made.
    fn check_for_reset(&mut self, state: &State, value: Val, deallocator: Deallocator) {
        let Some(reset) = state.reset.map(|index| self.releases[index as usize]) else { return };
        let is_destroyed = |it: &&api::Resource| !it.survives_reset && it.is_released_by(deallocator.name);
        let is_older = self.terms[value].is_exact && state.resources.get(value).is_none();
        if is_older && !self.current.is_guessed && api::get().resources().iter().any(is_destroyed) {
            let reuse = Reuse {
                subject: self.subject(value),
                acquired: None,
                released: reset.released,
                again: self.trail(deallocator.at),
            };
            self.suspect(state, Some(reset.tick), Some(value), Fault::UseAfterReset(reuse));
        }
    }

    /// Notes the release of a field whose object may go on holding the value.
    fn check_for_owner(&mut self, value: Val, released: Released) {
        let (about, deallocator) = (self.terms[value], released.deallocator);
        let is_of_class = |field: &Field| matches!(field.owner, Owner::Class(_)) && field.subscripts == 0;
        let Some(field) = about.held_by.filter(is_of_class) else { return };
        let is_own = matches!(about.term, Term::Initial(cell)
            if matches!(self.terms[cell].term, Term::Field(object, _) if self.terms[object].term == Term::This));
        let is_final = !deallocator.is_heap() && !deallocator.unregisters() && !deallocator.is_counted();
        if is_final && !self.current.is_guessed && !self.function.is_destructor() && is_own != about.lent_at.is_some() {
            let getter = about.lent_at.map(|node| self.graph[node].span);
            self.seen.faults.push(Fault::FreedField { subject: self.subject(value), released, field, getter });
        }
    }

    /// A reset frees what the function has made on this device at the `destroyed` ticks, and ends all talk of leaks.
    pub fn reset(&mut self, state: &mut State, destroyed: std::ops::Range<Tick>) {
        state.past.may_reset = true;
        let function = self.graph[self.node].event.call().and_then(Call::api).filter(|it| it.is(Role::ReleasesAll));
        // Where the function has switched devices, what it was given may be on any.
        if let Some(function) =
            function.filter(|_| destroyed.end == Tick::MAX && destroyed.start == 0 && state.switch.is_none())
        {
            let released =
                self.released(Deallocator { api: Some(function), ..Deallocator::new(function.name, self.here()) });
            state.reset = Some(self.add_release(state.device, released, true));
        }
        let made: Vec<(Val, Resource)> = state.resources.iter().filter(|(_, it)| it.release.is_none()).collect();
        for (value, mut resource) in made {
            let Some(acquisition) = self.acquisition_of(state, value) else { continue };
            let allocator = acquisition.acquired.allocator;
            let is_destroyed =
                destroyed.contains(&acquisition.tick) && !allocator.resource.survives_reset && !allocator.varies;
            if let Some(function) =
                function.filter(|_| is_destroyed && acquisition.device == state.device && resource.is_live())
            {
                let released =
                    self.released(Deallocator { api: Some(function), ..Deallocator::new(function.name, self.here()) });
                resource.release = Some(self.add_release(value, released, true));
            }
            state.resources.insert(value, Resource { is_escaped: true, ..resource });
        }
    }
}
