//! Reads and writes the cells of a state, and forgets those that code which was not read can reach.

use smallvec::{SmallVec, smallvec};

use super::effect::Task;
use super::executor::{Acquisition, Executor};
use super::field_use::FieldUse;
use super::state::{Forgotten, State};
use super::term::{Origin, Term, Tick, Val};
use crate::ir::{FunctionId, Home, Name, Operator, Owner, PlaceId};
use crate::limits;

impl Executor<'_> {
    /// What `address` holds. For a struct, that includes the fields that were written one by one.
    pub fn load(&mut self, state: &mut State, address: Val) -> Val {
        let mut whole = self.load_cell(state, address);
        if !self.terms[address].has_fields {
            return whole;
        }
        for (name, field) in self.written_fields(state, address) {
            let value = self.load(state, field);
            if self.terms[whole].depth.max(self.terms[value].depth) >= limits::TERM_DEPTH / 2 {
                self.lose(state, value);
                continue;
            }
            whole = self.terms.of(Term::With(whole, name, value));
        }
        whole
    }

    fn written_fields(&mut self, state: &State, object: Val) -> SmallVec<[(Name, Val); 4]> {
        if !self.terms[object].leads_to_cell {
            return SmallVec::new();
        }
        self.spend(state.cells.len());
        let inside = state.cells.iter().filter(|&(cell, _)| cell != object && self.terms.is_within(cell, object));
        let field = |link: Val| match self.terms[link].term {
            Term::Field(parent, name) if parent == object => Some((name, link)),
            _ => None,
        };
        let mut fields: SmallVec<_> = inside.filter_map(|(cell, _)| self.terms.chain(cell).find_map(field)).collect();
        fields.sort_unstable_by_key(|&(_, address)| address);
        fields.dedup();
        fields
    }

    pub fn load_cell(&mut self, state: &State, address: Val) -> Val {
        self.written(state, address).unwrap_or_else(|| match self.forgotten_at(state, address) {
            Some(tick) => self.terms.of(Term::Later(address, tick)),
            None => self.terms.of(Term::Initial(address)),
        })
    }

    /// What was stored in the cell, or in a struct around it.
    fn written(&mut self, state: &State, address: Val) -> Option<Val> {
        let about = self.terms[address];
        state.cells.get(address).or_else(|| {
            let Term::Field(object, name) = about.term else { return None };
            let whole = self.written(state, object)?;
            Some(self.terms.part(whole, name, about.addresses.map_or(Owner::Unknown, |field| field.owner)))
        })
    }

    fn forgotten_at(&self, state: &State, address: Val) -> Option<Tick> {
        let by_kind = match self.terms[self.terms[address].root].term {
            Term::Global(..) => state.globals_forgotten,
            Term::Undeclared(_) => state.undeclared_forgotten,
            _ => None,
        };
        self.terms.chain(address).filter_map(|link| Some(state.forgotten.get(link)?.tick)).chain(by_kind).max()
    }

    pub fn store(&mut self, state: &mut State, address: Val, value: Val) {
        self.on_store(state, address, value);
        let about = self.terms[address];
        if matches!(about.term, Term::Global(..)) {
            self.seen.stored_statics.insert(address);
        }
        if about.has_fields || about.has_variable_index {
            self.spend(state.cells.len());
            // `a[i]` may be the `a[j]` that was set to null.
            let may_be_same =
                |cell: Val, held: Val| self.terms[cell].shape == about.shape && self.terms.is_constant(held);
            let is_field = |cell: Val| self.terms[cell].is_in_field && self.is_field_of(cell, address);
            let mut replaced: SmallVec<[Val; 4]> = SmallVec::new();
            state.cells.retain(|cell, &mut held| {
                replaced.extend((is_field(cell) && state.resources.get(held).is_some()).then_some(held));
                !(is_field(cell) || (about.has_variable_index && may_be_same(cell, held)))
            });
            // An object's own assignment may free what it held.
            if !self.terms.local(address).is_some_and(|place| self.graph[place].shape.is_plain_struct) {
                replaced.into_iter().for_each(|held| self.lose(state, held));
            }
        }
        let old = self.set_cell(state, address, value);
        let is_new_resource = state.resources.get(value).is_some_and(|it| it.is_live()) && old != Some(value);
        if let Some(lost) = old.filter(|&old| old != value).and_then(|old| state.resources.get_mut(old)) {
            lost.overwritten_at = lost.overwritten_at.or(is_new_resource.then_some(self.node));
            lost.replaced_at = Some(self.node);
        }
        if matches!(self.terms[value].term, Term::Closure(_)) && !matches!(about.term, Term::Variable(_)) {
            self.escape(state, value);
        }
        self.note_store(state, address, value);
    }

    /// Returns what the cell held.
    pub fn set_cell(&mut self, state: &mut State, address: Val, value: Val) -> Option<Val> {
        let mut link = Some(address);
        while let Some(inner) = link.filter(|&it| !self.terms[it].leads_to_cell) {
            self.terms[inner].leads_to_cell = true;
            link = self.terms[inner].term.parent();
        }
        state.cells.insert(address, value)
    }

    fn is_field_of(&self, mut cell: Val, object: Val) -> bool {
        while let Term::Field(parent, _) = self.terms[cell].term {
            if parent == object {
                return true;
            }
            cell = parent;
        }
        false
    }

    /// Notes a resource's home, and what goes into and out of fields.
    fn note_store(&mut self, state: &mut State, address: Val, value: Val) {
        let (local, target) = (self.terms.local(address), self.terms[address].addresses);
        let is_unnamed = local.is_some_and(|place| self.graph[place].name.is_none());
        let acquisition = state.resources.get(value).and_then(|it| it.acquisition);
        if let Some(index) = acquisition.filter(|_| !is_unnamed) {
            let made = &mut self.acquisitions[index as usize];
            made.home.get_or_insert(address);
            made.slot = self.terms[address].has_variable_index.then_some(address).or(made.slot);
        }
        if self.terms[address].has_variable_index && matches!(self.terms[value].term, Term::With(..)) {
            // The fields of an element are not followed from one index to another.
            self.lose_resources(state, value);
        }
        let base = self.terms[value].base;
        if let Term::Initial(cell) | Term::Later(cell, _) = self.terms[base].term
            && local.is_none()
            && self.terms[cell].has_variable_index
        {
            self.note_emptied(state, base);
        }
        let source = self.terms[base].held_by;
        if local.is_none() && source != target {
            let usage = target.filter(|it| it.owner != Owner::Unknown).map_or(FieldUse::HandedOn, FieldUse::CopiedTo);
            self.note_field(source, usage);
            self.terms[value].term.carried().into_iter().for_each(|inner| self.note_handed_on(inner));
        }
        let Some(field) = target else { return };
        self.seen.written_fields.insert(field.name);
        let is_number = self.terms[address].address_of.is_some_and(|it| self.graph[it].shape.is_number);
        match (acquisition.map(|index| self.acquisitions[index as usize]), self.terms[value].origin) {
            (Some(acquisition), _) if acquisition.is_in_field && acquisition.node == self.node => {}
            // A callee that is given a pointer may only borrow it.
            (Some(_), _) if self.terms[address].address_of.is_none() => {}
            (Some(Acquisition { mut acquired, is_guessed, .. }), _) => {
                acquired.allocator.varies |= is_guessed;
                self.note_field(target, FieldUse::Filled(Box::new(acquired)));
                if source.is_some() && source != target || state.resources.get(value).is_some_and(|it| it.is_escaped) {
                    self.note_field(target, FieldUse::HandedOn);
                }
            }
            (_, Origin::Heap(heap, node)) => {
                self.note_field(target, FieldUse::Filled(Box::new(self.heap_allocation(heap, node))))
            }
            _ if self.terms.is_constant(value) => {
                self.note_field(target, FieldUse::Set(self.terms.number(value) != Some(0)))
            }
            _ if source.is_some_and(|it| it.name == field.name) && !is_number => {}
            // A callee's own stores are in its own facts.
            _ if self.graph[self.node].event.call().is_some_and(|call| call.api().is_none())
                && self.terms[address].address_of.is_none() => {}
            _ => self.note_field(target, FieldUse::Written),
        }
        if source.is_none() && !self.terms.is_constant(value) && (acquisition.is_some() || self.is_heap(value)) {
            self.terms[value].held_by = target;
            self.terms[value].addresses = Some(field.elements());
        }
        if let Some(resource) = state.resources.get_mut(value).filter(|_| local.is_none()) {
            resource.is_minor = true;
        }
    }

    fn lose_resources(&mut self, state: &mut State, value: Val) {
        if state.resources.get(value).is_some() {
            self.mark_escaped(state, value);
        }
        self.terms[value].term.carried().into_iter().for_each(|inner| self.lose_resources(state, inner));
    }

    pub fn is_heap(&self, value: Val) -> bool {
        matches!(self.terms[value].origin, Origin::Heap(..))
    }

    /// Notes that the field or element which the value came from may have been freed or given away.
    pub fn note_handed_on(&mut self, value: Val) {
        let about = self.terms[self.terms[value].base];
        self.note_field(about.held_by, FieldUse::HandedOn);
        self.note_taken_from_container(about.base);
        about.term.carried().into_iter().for_each(|inner| self.note_handed_on(inner));
    }

    /// A field of an unknown class, such as the `second` of a map's entry, stands for the element that it lies in.
    pub fn note_taken_from_container(&mut self, value: Val) {
        let about = self.terms[value];
        if let (Term::Initial(cell) | Term::Later(cell, _), Some(Owner::Unknown)) =
            (about.term, about.held_by.map(|it| it.owner))
        {
            self.note_field(self.terms[self.terms[cell].base].held_by, FieldUse::HandedOn);
        }
    }

    /// Notes the cell that the value came from, since an index may stand for any element.
    pub fn note_emptied(&mut self, state: &State, value: Val) {
        let cell = match self.terms[value].term {
            Term::Initial(cell) | Term::Later(cell, _) => Some(cell),
            _ => self.acquisition_of(state, value).and_then(|it| it.home),
        };
        let slot = self.acquisition_of(state, value).and_then(|it| it.slot);
        self.seen
            .emptied
            .extend(cell.into_iter().chain(slot).map(|it| (self.terms[it].shape, self.terms[it].has_variable_index)));
    }

    /// Code that was not read gets the pointer or handle. It may keep it, free it, or write through it.
    pub fn escape(&mut self, state: &mut State, value: Val) {
        if self.terms.is_constant(value) {
            return;
        }
        self.note_handed_on(value);
        let target = self.terms[value].addresses.filter(|_| self.terms[value].held_by.is_none());
        [FieldUse::HandedOn, FieldUse::Written].into_iter().for_each(|usage| self.note_field(target, usage));
        self.seen.written_fields.extend(target.map(|field| field.name));
        self.spread(state, value, true, true);
    }

    /// The same for a value that is only no longer followed. Nothing new is known of the field that it came from.
    pub fn lose(&mut self, state: &mut State, value: Val) {
        self.spread(state, value, true, false);
    }

    /// What `pointer` points to may have changed, but nothing keeps the pointer itself.
    pub fn forget(&mut self, state: &mut State, pointer: Val) {
        self.spread(state, pointer, false, false);
    }

    fn spread(&mut self, state: &mut State, start: Val, is_kept: bool, notes_fields: bool) {
        let mut pending: SmallVec<[(Val, bool); 8]> = smallvec![(start, is_kept)];
        let mut done: SmallVec<[Val; 8]> = SmallVec::new();
        while let Some((mut pointer, is_kept)) = pending.pop() {
            // With a pointer to one element, code can get to all.
            while let Term::Offset(first, _) = self.terms[pointer].term {
                pointer = first;
            }
            let about = self.terms[pointer];
            if matches!(about.term, Term::Constant(_)) || done.contains(&pointer) {
                continue;
            }
            done.push(pointer);
            self.spend(done.len() + state.cells.len() / 4);
            pending.extend(about.term.carried().into_iter().map(|inner| (inner, is_kept)));
            match about.term {
                Term::Closure(lambda) => {
                    pending.extend(self.disturbed_by(state, lambda).into_iter().map(|it| (it, true)))
                }
                Term::Variable(place) if self.graph[place].shape.is_storage => {
                    pending.push((self.terms.of(Term::Storage(place)), is_kept))
                }
                _ => {}
            }
            if is_kept {
                self.mark_escaped(state, about.base);
            }
            let mut dropped: SmallVec<[(Val, Val); 4]> = SmallVec::new();
            if about.leads_to_cell {
                // A value is made after those that it is reached from.
                dropped.extend(state.cells.take_from(pointer, |cell| self.terms.is_reached_from(cell, pointer)));
            }
            for (cell, held) in dropped {
                if notes_fields
                    && self.terms.local(cell).is_some()
                    && self.terms[held].held_by != self.terms[cell].addresses
                {
                    self.note_handed_on(held);
                }
                pending.push((held, true));
            }
            if !matches!(about.term, Term::With(..) | Term::Operation(..) | Term::Closure(_)) {
                let is_kept = is_kept || state.is_kept(pointer);
                state.forgotten.insert(pointer, Forgotten { tick: self.tick, is_kept });
                // A struct that was copied as a whole no longer tells what this field holds.
                if matches!(about.term, Term::Field(..)) && self.written(state, pointer).is_some() {
                    let later = self.terms.of(Term::Later(pointer, self.tick));
                    self.set_cell(state, pointer, later);
                }
            }
        }
    }

    fn mark_escaped(&mut self, state: &mut State, base: Val) {
        self.note_emptied(state, base);
        for key in [Some(base), self.terms.find(Term::Registration(base))].into_iter().flatten() {
            if let Some(resource) = state.resources.get_mut(key) {
                resource.is_escaped = true;
                let made = resource.acquisition.map(|index| self.acquisitions[index as usize]);
                self.seen.handed_on.extend(made.map(|it| (it.node, it.ordinal)));
            }
        }
        let is_on_it = |task: Task| matches!(task, Task::Copy { buffer, .. } if self.terms[buffer].base == base);
        state.unfinished.retain(|work| !is_on_it(work.task));
    }

    /// The addresses of the captured locals, and `this`, with which the lambda does more than to use them.
    fn disturbed_by(&mut self, state: &mut State, lambda: FunctionId) -> Vec<Val> {
        let summaries = self.project.lambda(lambda);
        self.inherit(state, summaries.as_deref().unwrap_or_default());
        let disturbs = |input: Term| summaries.as_ref().is_none_or(|all| all.iter().any(|it| it.disturbs(input)));
        let graph = self.graph;
        let captured = graph.captured_by(lambda).filter(|&place| disturbs(Term::Captured(graph[place].name)));
        let mut addresses: Vec<Val> = captured.map(|place| self.address(state, place)).collect();
        addresses.extend((self.function.is_member && disturbs(Term::This)).then(|| self.terms.of(Term::This)));
        // It may also name what this lambda has captured itself.
        let inherited = graph.place_ids().filter(|&it| graph[it].home == Home::Captured);
        let inherited: Vec<PlaceId> = inherited.filter(|&it| disturbs(Term::Captured(graph[it].name))).collect();
        addresses.extend(inherited.into_iter().map(|place| self.address(state, place)));
        addresses
    }

    /// Code that was not read gets what `address` holds, by value or by reference.
    pub fn hand_over(&mut self, state: &mut State, address: Val) {
        let value = self.load(state, address);
        let is_released = state.resources.get(value).is_some_and(|it| it.release.is_some());
        // An empty variable is of use only by reference, and a guard keeps that.
        let is_empty = matches!(
            self.terms[value].term,
            Term::Constant(_) | Term::Operation(Operator::Dimensions | Operator::Divide, ..)
        ) || self.terms[value].origin == Origin::Unset;
        self.escape(state, value);
        if is_released || is_empty || self.terms[address].has_fields {
            self.note_field(self.terms[address].addresses, FieldUse::Written);
            self.spread(state, address, is_empty, false);
        }
    }

    /// For a call of the project's own that was not read.
    pub fn forget_globals(&mut self, state: &mut State) {
        state.globals_forgotten = Some(self.tick);
        let mut exposed: SmallVec<[Val; 8]> = SmallVec::new();
        state.forgotten.retain(|pointer, it| {
            if it.is_kept && matches!(self.terms[pointer].term, Term::Variable(_) | Term::Storage(_)) {
                it.tick = self.tick;
                exposed.push(pointer);
            }
            true
        });
        self.forget_where(state, |root, term| matches!(term, Term::Global(..)) || exposed.binary_search(&root).is_ok());
    }

    /// Anything may write a variable whose declaration was not found.
    pub fn forget_undeclared(&mut self, state: &mut State) {
        state.undeclared_forgotten = Some(self.tick);
        self.forget_where(state, |_, root| matches!(root, Term::Undeclared(_)));
    }

    fn forget_where(&mut self, state: &mut State, is_root: impl Fn(Val, Term) -> bool) {
        let mut dropped: SmallVec<[Val; 4]> = SmallVec::new();
        state.cells.retain(|cell, &mut held| {
            let root = self.terms[cell].root;
            let is_reached = is_root(root, self.terms[root].term);
            dropped.extend(is_reached.then_some(held));
            !is_reached
        });
        dropped.into_iter().for_each(|value| self.lose(state, value));
    }

    /// Whether what is stored there outlives the function, or has an owner that frees it.
    pub fn is_out_of_hand(&self, state: &State, cell: Val) -> bool {
        let about = self.terms[cell];
        match self.terms.local(cell).map(|place| self.graph[place].shape) {
            _ if state.is_kept(about.base) => true,
            Some(shape) => shape.is_owner || (about.is_in_field && !shape.is_plain_struct),
            None => {
                about.is_in_field || !(self.is_heap(about.base) || self.acquisition_of(state, about.base).is_some())
            }
        }
    }
}
