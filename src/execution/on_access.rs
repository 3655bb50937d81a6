//! Looks at each use of a pointer or handle: is it freed, on the device, or still being written by the GPU?

use super::effect::{Access, Task};
use super::executor::Executor;
use super::fault::{CopySide, Fault, Hazard, Placement, Reuse, Side};
use super::field_use::FieldUse;
use super::site::{Subject, Trail};
use super::state::{State, Used, Work};
use super::term::{Origin, Term, Val};
use crate::api::{self, ConstantMeaning, Hint, Hints, Memory};
use crate::ir::{PlaceId, PlaceKind};
use crate::limits;
use crate::vfs::Location;

impl Executor<'_> {
    pub fn on_access(&mut self, state: &mut State, address: Val, access: Access, at: Location) {
        let base = self.terms[address].base;
        if let Some((reuse, release)) = self.reuse(state, base, at) {
            // The use may be through another copy than the release.
            let reuse = Reuse { subject: self.subject(base), ..reuse };
            let fault = if release.is_reset { Fault::UseAfterReset(reuse) } else { Fault::UseAfterFree(reuse) };
            return self.suspect(state, (!release.is_guessed).then_some(release.tick), Some(base), fault);
        }
        self.note_field(self.terms[base].held_by, FieldUse::Used);
        self.note_use(state, address, access, at);
        if access.is_by_host() {
            self.check_placement(state, address, access, at);
            self.check_copies(state, address, access);
        }
    }

    /// Notes the first use of what the caller passed.
    fn note_use(&self, state: &mut State, address: Val, access: Access, at: Location) {
        let (about, uses) = (self.terms[address], &mut state.past.uses);
        let value = if access.is_by_host() { about.base } else { address };
        let is_new = || uses.iter().all(|it| (it.value, it.access) != (value, access));
        let is_global = matches!(self.terms[value].term, Term::Global(..));
        let is_deliberate = access.is_by_host() && self.graph.has_own_managed_rules;
        if self.terms.is_from_input(value)
            && !is_deliberate
            && !is_global
            && uses.len() < limits::SUMMARY_USES
            && is_new()
        {
            uses.push(Used { value, access, at, follows_wait: !state.past.waits.is_empty() });
        }
    }

    pub fn placement(&self, state: &State, pointer: Val) -> Placement {
        let base = self.terms[self.terms[pointer].base];
        let registration = self.terms.find(Term::Registration(base.base));
        let is_held = |&value: &Val| state.resources.get(value).is_some_and(|it| it.release.is_none());
        let made =
            registration.into_iter().chain([base.base]).find(is_held).and_then(|it| self.acquisition_of(state, it));
        let declared_at = |place: PlaceId| Location { file: self.function.id.file, span: self.graph[place].span };
        match (base.term, base.origin, base.held_by) {
            _ if let Some(made) = made => {
                let allocator = made.acquired.allocator;
                allocator.memory().map_or(Placement::Unknown, |memory| Placement::Known(memory, allocator.at))
            }
            // Code that has the pointer may have pinned the memory.
            _ if state.is_kept(base.base) && base.held_by.is_none() => Placement::Unknown,
            (_, Origin::Heap(_, node), _) => Placement::Known(Memory::Pageable, self.location(node)),
            (_, Origin::DeviceAddress(node), _) => Placement::Known(Memory::Device, self.location(node)),
            (Term::Variable(place) | Term::Storage(place), ..) if self.graph[place].kind != PlaceKind::Temporary => {
                Placement::Known(Memory::Pageable, declared_at(place))
            }
            (Term::Global(..), ..)
                if let Some(place) = base.address_of.filter(|&it| self.graph[it].shape.is_managed) =>
            {
                Placement::Known(Memory::Managed, declared_at(place))
            }
            (Term::Initial(cell) | Term::Later(cell, _), _, Some(field)) => {
                let is_own = |link: Val| match self.terms[link].term {
                    Term::Field(object, _) => self.terms[object].term == Term::This,
                    term => {
                        !matches!(term, Term::Argument(_) | Term::Variable(_) | Term::Fresh(..) | Term::Captured(_))
                    }
                };
                Placement::OfField { field, is_by_class: !self.terms.chain(cell).all(is_own) }
            }
            (_, _, Some(field)) => Placement::OfField { field, is_by_class: true },
            _ => Placement::Unknown,
        }
    }

    pub fn is_on_device(&self, state: &State, pointer: Val) -> bool {
        matches!(self.placement(state, pointer), Placement::Known(Memory::Device | Memory::Managed, _))
    }

    /// When the pointer came to be what it is, unless that was a guess.
    fn placed_since(&self, state: &State, pointer: Val) -> Option<u32> {
        let base = self.terms[pointer].base;
        match self.acquisition_of(state, base) {
            Some(made) => (!made.is_guessed).then_some(made.tick),
            None => Some(if let Term::Fresh(tick, _) = self.terms[base].term { tick } else { self.tick + 1 }),
        }
    }

    fn check_placement(&mut self, state: &mut State, address: Val, access: Access, at: Location) {
        let placement = self.placement(state, address);
        let base = self.terms[address].base;
        let (may_be_device, may_be_managed) = match placement {
            _ if state.resources.get(base).is_some_and(|it| it.is_doubtful) => return,
            Placement::Known(memory, _) => (memory == Memory::Device, memory == Memory::Managed),
            Placement::OfField { is_by_class: false, .. } => (true, true),
            _ => return,
        };
        let spelling = self.current.accessed.filter(|_| at == self.here());
        if may_be_device && access != Access::Locate {
            let (subject, is_output) = (self.subject(address), access == Access::Output && at == self.here());
            let fault = Fault::HostAccess { subject, placement, access: self.trail(at), spelling, is_output };
            self.suspect(state, self.placed_since(state, address), Some(base), fault);
        }
        let kernel = state.unfinished.iter().find(|work| work.task == Task::Kernel).copied();
        if let Some(kernel) = kernel.filter(|_| may_be_managed && !self.graph.has_own_managed_rules) {
            let launch = self.graph[kernel.node].span;
            self.suspect_work(
                state,
                kernel,
                Fault::AccessDuringKernel { placement, access: self.trail(at), spelling, launch },
            );
        }
    }

    pub fn suspect_work(&mut self, state: &State, work: Work, fault: Fault) {
        if state.failure.is_none() && (!work.is_conditional || state.follows_surely(work.tick)) {
            self.seen.faults.push(fault);
        }
    }

    pub fn check_copies(&mut self, state: &mut State, address: Val, access: Access) {
        self.end_copies(state, |this, buffer, is_destination, is_part| {
            let (ours, theirs) = (this.terms[address], this.terms[buffer]);
            let is_whole =
                matches!(ours.term, Term::Variable(_) | Term::Field(..)) && this.terms.is_within(buffer, address);
            let start = match (theirs.term, ours.term) {
                (Term::Offset(_, first), Term::Offset(_, index))
                    if this
                        .terms
                        .number(first)
                        .zip(this.terms.number(index))
                        .is_some_and(|(first, index)| index < first) =>
                {
                    buffer
                }
                (Term::Offset(array, first), _) if this.terms.number(first).is_none() || address != array => array,
                _ => buffer,
            };
            // A block that is written at an offset, or through a pointer with one, usually lies past what is sent.
let is_apart = matches!(ours.term, Term::Offset(_, by) if access == Access::CopyTo || matches!(this.terms[by].term, Term::Offset(..)));
match this.terms.is_within(address, start) || is_whole {
                true if access.writes() && !is_destination && !is_part && !is_apart => Some(Hazard::Overwritten),
                true if !access.writes() && is_destination => Some(Hazard::Read),
                _ => None,
            }
        });
    }

    /// Reports each unfinished copy for which `hazard` finds one, given its buffer, whether that is written, and whether in part.
    pub fn end_copies(&mut self, state: &mut State, hazard: impl Fn(&Self, Val, bool, bool) -> Option<Hazard>) {
        let mut position = 0;
        while let Some(&work) = state.unfinished.get(position) {
            position += 1;
            let Task::Copy { buffer, is_destination, is_named_host, is_part } = work.task else { continue };
            let Some(hazard) = hazard(self, buffer, is_destination, is_part) else { continue };
            position -= 1;
            state.unfinished.remove(position);
            let (named, placement) = (is_named_host.then_some(Side::Host), self.placement(state, buffer));
            let fault = Fault::InFlight {
                copy: Trail { site: self.site(work.node), at: work.at },
                buffer: CopySide { subject: self.subject_of_buffer(buffer), placement, is_destination, named },
                is_local: self.terms.local(buffer).is_some(),
                hazard,
                at: self.graph[self.node].span,
            };
            self.suspect_work(state, work, fault);
        }
    }

    fn subject_of_buffer(&self, buffer: Val) -> Subject {
        let is_variable = matches!(self.terms[buffer].term, Term::Variable(_) | Term::Field(..));
        if is_variable { self.subject_at(buffer) } else { self.subject(buffer) }
    }

    /// The life of the locals that `has_ended` accepts is over.
    pub fn on_end_of_local(&mut self, state: &mut State, has_ended: impl Fn(PlaceId) -> bool) {
        if !self.function.is_main() {
            self.end_copies(state, |this, buffer, _, _| {
                let is_own = |&place: &PlaceId| this.graph[place].kind != PlaceKind::Temporary;
                this.terms.local(buffer).filter(is_own).filter(|&place| has_ended(place)).map(|_| Hazard::Ended)
            });
        }
    }

    pub fn on_return(&mut self, state: &mut State, result: Val) {
        let base = self.terms[result].base;
        self.note_field(self.terms[base].held_by, FieldUse::Returned);
        self.terms[base].term.carried().into_iter().for_each(|inner| self.note_handed_on(inner));
        self.note_emptied(state, base);
        let is_container = matches!(self.terms[base].term, Term::Storage(_));
        if is_container && !Hints::of(self.function.name.text()).has(Hint::Unfinished) {
            self.end_copies(state, |this, buffer, is_destination, _| {
                (this.terms[buffer].base == base && is_destination).then_some(Hazard::Returned)
            });
        }
        if is_container {
            self.escape(state, base);
        }
    }

    /// Compares the direction of a copy with where its sides lie.
    pub fn on_copy(
        &mut self,
        state: &mut State,
        function: &api::Function,
        values: &[Val],
        direction: Option<ConstantMeaning>,
    ) {
        let roles = (0..values.len()).map(|position| (function.argument(position), values[position]));
        let copied: Vec<_> = roles.filter(|(role, _)| role.is_copied()).collect();
        let side = |&(role, value): &(api::Argument, Val)| CopySide {
            subject: self.subject_of_buffer(value),
            placement: self.placement(state, value),
            is_destination: role.is_destination(),
            named: Side::of(role, direction),
        };
        let sides: Vec<CopySide> = copied.iter().map(side).collect();
        if let ([to, from], Some(&(_, buffer))) = (sides.as_slice(), copied.first())
            && let Some(named) = to.named.filter(|&named| to.is_destination && Some(named) != from.named)
        {
            self.compare_with_last_copy(state, self.terms[buffer].base, *to, named);
        }
        let is_doubtful =
            |&(_, value): &(_, Val)| state.resources.get(self.terms[value].base).is_some_and(|it| it.is_doubtful);
        let may_be_wrong = |side: &CopySide| match (side.named, side.placement) {
            (Some(Side::Host), Placement::Known(memory, _)) => memory == Memory::Device,
            (Some(Side::Device), Placement::Known(memory, _)) => matches!(memory, Memory::Pageable | Memory::Pinned),
            (named, placement) => named.is_some() && matches!(placement, Placement::OfField { .. }),
        };
        if sides.iter().any(may_be_wrong) && !copied.iter().any(is_doubtful) {
            let since = copied.iter().map(|&(_, value)| self.placed_since(state, value)).min().flatten();
            self.suspect(state, since, None, Fault::Copy { site: self.site(self.node), sides });
        }
    }

    fn compare_with_last_copy(&mut self, state: &mut State, buffer: Val, to: CopySide, named: Side) {
        let last = state.last_copy.replace((buffer, named, self.node, self.tick));
        if let Some((earlier, other, first, tick)) = last
            && earlier == buffer
            && other != named
            && state.follows_surely(tick)
            && !matches!(to.placement, Placement::Known(..))
        {
            let (first, second) = (self.site(first), self.graph[self.node].span);
            self.seen.faults.push(Fault::OppositeCopies { subject: to.subject, first, named: other, second });
        }
    }
}
