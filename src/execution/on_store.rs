//! Looks at each store to a field or a global: may that still hold a resource?

use super::argument_fault::Overwrite;
use super::conditions::Relation;
use super::executor::Executor;
use super::fault::Fault;
use super::field::Field;
use super::field_use::FieldUse;
use super::state::State;
use super::term::{Term, Val};
use crate::ir::{Event, Owner, PlaceId, Sort};

impl Executor<'_> {
    /// Before `value` is stored at `address`.
    pub fn on_store(&mut self, state: &State, address: Val, value: Val) {
        let about = self.terms[address];
        let Some(field) = about.addresses.filter(|it| it.owner != Owner::Unknown && it.subscripts == 0) else { return };
        if !about.is_exact || about.has_variable_index || self.function.is_constructor() || state.failure.is_some() {
            return;
        }
        let made = self.acquisition_of(state, value).filter(|it| !it.is_in_field && !it.is_guessed);
        let is_own = matches!(self.terms[about.base].term, Term::This | Term::Global(..));
        let takes_over = || {
            let is_resource =
                |to: PlaceId| matches!(self.graph[to].shape.sort, Sort::Pointer | Sort::Handle | Sort::Stream);
            self.function.name.text() == "operator"
                && is_own
                && !self.terms.is_constant(value)
                && matches!(self.graph[self.node].event, Event::Store { to, .. } if is_resource(to))
        };
        if (made.is_none() && !takes_over()) || state.guesses.iter().any(|guess| guess.is_vague) {
            return;
        }
        let old = self.load_cell(state, address);
        let is_as_found = match self.terms[old].term {
            Term::Initial(cell) => cell == address,
            Term::Later(cell, _) => cell == address && !self.seen.has_blind_call,
            _ => false,
        };
        let was_tested = state.conditions.about(old).iter().any(|it| it.holds);
        if !is_as_found || was_tested || state.resources.get(old).is_some() {
            return;
        }
        let (mut flags, mut measures) = (Vec::new(), Vec::new());
        for condition in state.conditions.iter().filter(|it| it.left != old) {
            let is_flag = self.terms.is_constant(condition.right);
            let is_zero = condition.holds
                && condition.relation == Relation::Equal
                && self.terms.number(condition.right) == Some(0);
            for side in [condition.left, condition.right] {
                match (self.terms[side].held_by, self.terms[self.terms[side].root].term) {
                    // The state of another object of the class says nothing of this one.
                    (Some(tested), Term::Argument(_)) if is_own && tested.owner == field.owner => {}
                    (Some(tested), _) if is_flag => flags.push((tested, is_zero)),
                    (Some(tested), _) => measures.push(tested),
                    // A static local.
                    (None, Term::Global(..)) => return,
                    // A reference may stand for the field, and a parameter may say that this is the first time.
                    (None, Term::Argument(_))
                        if condition.relation == Relation::Equal
                            && self.terms[side].read_from.is_some_and(|it| {
                                !self.graph[it].shape.is_number || self.graph[it].shape.bytes == 1
                            }) =>
                    {
                        return;
                    }
                    _ => {}
                }
            }
        }
        let (site, subject, acquired) = (self.site(self.node), self.subject_at(address), made.map(|it| it.acquired));
        let overwrite = Overwrite { site, subject, field, acquired, is_own, flags, measures, old, is_scratch: false };
        self.seen.has_overwritten = true;
        self.suspect(state, None, Some(old), Fault::Overwrite(Box::new(overwrite)));
    }

    /// The `bool` field that had to be set for the path to get here.
    pub fn flag_in_force(&self, state: &State) -> Option<Field> {
        let mut set = state
            .conditions
            .iter()
            .filter(|it| !it.holds && it.relation == Relation::Equal && self.terms.number(it.right) == Some(0));
        let is_bool = |value: Val| {
            self.terms[value]
                .read_from
                .is_some_and(|it| (self.graph[it].shape.layers, self.graph[it].shape.bytes) == (0, 1))
        };
        set.find_map(|it| self.terms[it.left].held_by.filter(|_| is_bool(it.left)))
    }

    /// The old value is not lost if the function hands it on, or frees it afterwards.
    pub fn conclude_overwrites(&mut self) {
        let (seen, terms) = (&mut self.seen, &self.terms);
        seen.faults.retain_mut(|fault| {
            let Fault::Overwrite(overwrite) = fault else { return true };
            let (field, at) = (overwrite.field, overwrite.site.span);
            let is_handed_on = |(used, usage): &(Field, FieldUse)| {
                *used == field && matches!(usage, FieldUse::HandedOn | FieldUse::CopiedTo(_))
            };
            let is_freed_later = seen.freed.iter().any(|&(freed, release)| freed == field && release.start >= at.start);
            overwrite.is_scratch = is_freed_later && seen.renewed.get(&field) != Some(&true);
            // An assignment hands on the same field of its source, so there only the old value tells.
            let is_kept = match overwrite.acquired {
                Some(_) => seen.fields.iter().any(is_handed_on),
                None => terms[overwrite.old].read_from.is_some(),
            };
            !is_kept && !seen.freed_values.contains(&overwrite.old)
        });
    }
}
