//! Works out the addresses of places and the values of operands.

use super::effect::Access;
use super::executor::Executor;
use super::field::Field;
use super::field_use::FieldUse;
use super::state::State;
use super::term::{Origin, Term, Val};
use crate::ir::{Computation, Event, Home, Operator, Owner, PlaceId, PlaceKind, Projection, Sort, Touch, Value};

impl Executor<'_> {
    pub fn address(&mut self, state: &mut State, place: PlaceId) -> Val {
        let found = &self.graph[place];
        let address = match found.home {
            Home::Function => {
                let variable = self.terms.of(Term::Variable(place));
                if found.shape.is_reference { return self.load_cell(state, variable) } else { variable }
            }
            Home::This => self.terms.of(Term::Variable(place)),
            Home::Static => self.terms.of(Term::Global(found.name, self.function.id.file, found.span.start)),
            // Neither a callee nor a later round can change a template's parameter.
            Home::Undeclared if found.is_template_flag => self.terms.of(Term::Captured(found.name)),
            Home::Captured => self.terms.of(Term::Captured(found.name)),
            Home::Global(file) => self.labelled(Term::Global(found.name, file, 0), place),
            Home::Undeclared => self.labelled(Term::Undeclared(found.name), place),
            Home::OwnField => {
                let this = self.terms.of(Term::This);
                self.terms.field(this, found.name, found.owner)
            }
            Home::Part(object, Projection::Field(name)) => {
                let object = self.address(state, object);
                self.terms.field(object, name, found.owner)
            }
            Home::Part(pointer, Projection::Index(index)) => {
                let (pointer, index) = (self.read_as(state, pointer, Access::Locate), self.value(state, index));
                self.terms.offset(pointer, index)
            }
        };
        if !found.name.is_none() {
            self.terms[address].address_of.get_or_insert(place);
        }
        address
    }

    fn labelled(&mut self, term: Term, place: PlaceId) -> Val {
        let address = self.terms.of(term);
        self.terms.label(address, self.graph[place].name, self.graph[place].owner);
        address
    }

    pub fn read(&mut self, state: &mut State, place: PlaceId) -> Val {
        self.read_as(state, place, Access::Read)
    }

    fn read_as(&mut self, state: &mut State, place: PlaceId, access: Access) -> Val {
        let address = self.address(state, place);
        self.check_place(state, place, address, access);
        self.held_in(state, place, address)
    }

    /// The value of `place`, which lies at `address`.
    pub fn held_in(&mut self, state: &mut State, place: PlaceId, address: Val) -> Val {
        let found = &self.graph[place];
        let value = match self.terms[address].term {
            _ if found.home == Home::This => return self.terms.of(Term::This),
            Term::Variable(local) if self.graph[local].shape.is_storage => return self.terms.of(Term::Storage(local)),
            _ => self.load(state, address),
        };
        if !found.name.is_none() && found.kind != PlaceKind::Temporary && !self.terms.is_constant(value) {
            self.terms[value].read_from = Some(place);
            if found.shape.sort == Sort::Stream {
                self.note_stream(state, value, Some(place));
            }
        }
        value
    }

    /// The host reads or writes `place`.
    pub fn check_place(&mut self, state: &mut State, place: PlaceId, address: Val, access: Access) {
        let only_locates = match self.graph[place].home {
            Home::Function if !self.graph[place].shape.is_reference && state.unfinished.is_empty() => return,
            Home::Part(pointer, Projection::Index(_)) => {
                self.graph[pointer].shape.has_array_elements || self.graph[pointer].home == Home::Undeclared
            }
            _ => self.terms[address].is_in_field,
        };
        // To index what a pointer holds, the host reads the pointer, unless it is an array.
        let access = match access {
            Access::Read | Access::Locate if only_locates => Access::Locate,
            Access::Locate => Access::Read,
            _ => access,
        };
        self.current.accessed = Some(self.graph[place].span);
        self.on_access(state, address, access, self.here());
    }

    pub fn value(&mut self, state: &mut State, value: Value) -> Val {
        let computation = match value {
            Value::Unknown => return self.fresh(),
            Value::Constant(constant) => return self.terms.constant(constant),
            Value::Place(place) => Computation::Copy(place),
            Value::AddressOf(place) => Computation::Address(place),
            Value::Computed(id) => self.graph[id],
        };
        match computation {
            Computation::Copy(place) => self.read(state, place),
            Computation::Address(place) => self.address(state, place),
            Computation::Closure(lambda) => self.terms.of(Term::Closure(lambda)),
            Computation::Size(size) => self.terms.of(Term::Size(size)),
            Computation::Count => self.fresh_of(Origin::Count),
            Computation::Real => self.fresh_of(Origin::Real),
            Computation::Binary(operator, left, right) => {
                let (left, right) = (self.value(state, left), self.value(state, right));
                let is_pointer = |value: Val| state.resources.get(self.terms[value].base).is_some();
                match operator == Operator::Add && is_pointer(right) {
                    true => self.terms.offset(right, left),
                    false => self.terms.operation(operator, left, right),
                }
            }
        }
    }

    pub fn assign(&mut self, state: &mut State, to: PlaceId, from: Value) {
        let node = &self.graph[self.node];
        // A check that yields a code of its own hides which way its user's test goes.
        if node.is_spliced && from == Value::Unknown && state.failure.is_none() && self.graph[to].name.is_none() {
            for resource in state.resources.values_mut() {
                let made = resource.acquisition.map(|index| self.acquisitions[index as usize].acquired.site);
                resource.is_doubtful |= made.is_some_and(|site| site.statement == node.statement);
            }
        }
        let mut value = self.given(state, from);
        // A field or a global gets a copy of a container's elements, or keeps a pointer to an array.
        if from.place().is_some_and(|it| self.graph[it].shape.is_storage) && self.graph[to].home != Home::Function {
            self.escape(state, value);
            value = self.fresh();
        }
        let address = self.address(state, to);
        self.check_place(state, to, address, Access::Write);
        self.put(state, to, address, value);
    }

    /// The value of `from`. The copy of an object may take over what that holds, so nothing is known of either.
    pub fn given(&mut self, state: &mut State, from: Value) -> Val {
        match self.graph.as_place(from).filter(|&place| self.graph[place].shape.is_owner && from.place().is_some()) {
            Some(object) => {
                let address = self.address(state, object);
                self.hand_over(state, address);
                self.fresh()
            }
            None => self.value(state, from),
        }
    }

    fn put(&mut self, state: &mut State, to: PlaceId, address: Val, value: Val) {
        let shape = self.graph[to].shape;
        if shape.is_owner || shape.is_storage {
            self.escape(state, value);
            let unknown = self.fresh();
            return self.store(state, address, unknown);
        }
        self.store(state, address, value);
    }

    pub fn declare(&mut self, state: &mut State, to: PlaceId, from: Value) {
        let (found, variable) = (&self.graph[to], self.terms.of(Term::Variable(to)));
        self.on_end_of_local(state, |local| local == to);
        if found.shape.is_reference {
            let referent = match self.graph.as_place(from) {
                Some(place) if !self.graph[place].name.is_none() => self.address(state, place),
                // Something that a call returns, which lies elsewhere.
                _ => {
                    let (value, elsewhere) = (self.value(state, from), self.fresh());
                    self.set_cell(state, elsewhere, value);
                    elsewhere
                }
            };
            self.set_cell(state, variable, referent);
            return;
        }
        let value = if from == Value::Unknown { self.fresh_of(Origin::Unset) } else { self.given(state, from) };
        if found.shape.is_bare {
            self.seen.bare.insert(value);
        }
        state.forgotten.retain(|pointer, _| pointer != variable);
        if !found.name.is_none() {
            self.terms[variable].address_of = Some(to);
        }
        self.put(state, to, variable, value);
    }

    pub fn touch(&mut self, state: &mut State, value: Value, how: Touch) {
        match how {
            Touch::Read => _ = self.value(state, value),
            Touch::Escape => self.give_away(state, value),
            Touch::CopyFrom | Touch::CopyTo => {
                let (pointer, access) =
                    (self.value(state, value), if how == Touch::CopyTo { Access::CopyTo } else { Access::CopyFrom });
                self.use_value(state, pointer, access, self.here());
            }
            Touch::Return => {
                let result = self.given(state, value);
                self.on_return(state, result);
                if let Some(place) = self.graph.as_place(value).filter(|_| self.function.returns_reference) {
                    let address = self.address(state, place);
                    self.forget(state, address);
                }
                state.result = Some(result);
            }
        }
    }

    /// Hands an operand to code that was not read.
    pub fn give_away(&mut self, state: &mut State, operand: Value) {
        let Some(place) = self.graph.as_place(operand).filter(|&place| self.graph[place].home != Home::This) else {
            let value = self.value(state, operand);
            return self.escape(state, value);
        };
        let address = self.address(state, place);
        self.check_place(state, place, address, Access::Read);
        let value = self.held_in(state, place, address);
        let shape = self.graph[place].shape;
        let is_mere_number = shape.is_number && self.terms[value].term.carried().is_empty();
        // A size that was worked out here may be adjusted through a reference.
        let may_be_output = matches!(self.terms[value].term, Term::Constant(_) | Term::Operation(Operator::Divide, ..))
            || self.terms[value].origin == Origin::Unset;
        match state.resources.get(self.terms[value].base) {
            _ if shape.is_storage => self.escape(state, value),
            None if is_mere_number && !may_be_output => {}
            _ => self.hand_over(state, address),
        }
    }

    /// For code that does not run where it stands: it may do anything with what it names, at any time.
    pub fn give_away_all(&mut self, state: &mut State, event: &Event) {
        let (graph, mut named) = (self.graph, Vec::new());
        graph.each_place(event, &mut |place| named.push(place));
        for place in named.into_iter().filter(|&place| graph[place].kind != PlaceKind::Temporary) {
            if matches!(graph[place].home, Home::Part(..)) {
                self.note_unread(place);
            } else {
                let address = self.address(state, place);
                self.escape(state, address);
            }
        }
    }

    /// Notes that code which was not run names `place`, and so may free it.
    pub fn note_unread(&mut self, place: PlaceId) {
        let found = &self.graph[place];
        let is_field = match found.home {
            Home::Part(_, projection) => matches!(projection, Projection::Field(_)),
            _ => found.kind == PlaceKind::Global || found.owner != Owner::Unknown,
        };
        let field = is_field.then_some(Field { owner: found.owner, name: found.name, subscripts: 0 });
        self.note_field(field, FieldUse::HandedOn);
    }
}
