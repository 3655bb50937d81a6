//! Compares the arguments of each CUDA call with what its row in the tables says that they must be.

use super::argument_fault::BadArgument;
use super::executor::Executor;
use super::fault::Fault;
use super::state::State;
use super::term::{Origin, Term, Val};
use crate::api::{self, Argument, ConstantMeaning, Role, words};
use crate::ir::{Call, Event, NodeId, PlaceId, PlaceKind, Sort, Value};

const POINTER_BYTES: i64 = 8;

impl Executor<'_> {
    /// Returns whether one of them is wrong, so that nothing more is to be concluded from the call.
    pub fn on_arguments(&mut self, state: &State, call: &Call, function: &api::Function, values: &[Val]) -> bool {
        let size = function.position(Argument::Bytes).and_then(|position| values.get(position).copied());
        let mut is_wrong = false;
        for (position, (&operand, &value)) in call.arguments.iter().zip(values).enumerate() {
            let role = function.argument(position);
            if let Some(problem) = self.misuse(state, function, role, (operand, value), size) {
                let subject = operand.named_place().map(|it| self.subject_of_place(it)).unwrap_or_default();
                self.suspect(
                    state,
                    None,
                    None,
                    Fault::Argument { site: self.site(self.node), subject, position, problem },
                );
                is_wrong = true;
            } else if let Some(place) = operand.place() {
                self.check_created(state, function, position, place, value);
            }
        }
        if let Some((position, other)) = self.swapped_names(call, function) {
            let (site, problem) = (self.site(self.node), BadArgument::SwappedWith(other));
            self.seen.faults.push(Fault::Argument { site, subject: Default::default(), position, problem });
        }
        is_wrong
    }

    fn misuse(
        &self,
        state: &State,
        function: &api::Function,
        role: Argument,
        (operand, value): (Value, Val),
        size: Option<Val>,
    ) -> Option<BadArgument> {
        let is_null = self.terms.number(value) == Some(0) && state.failure.is_none();
        let is_address_of_pointer =
            matches!(operand, Value::AddressOf(place) if self.graph[place].shape.sort == Sort::Pointer);
        let is_empty = size.is_some_and(|size| self.terms.number(size) == Some(0));
        let is_past_pointer = |size: Val| {
            let product = self.product(size);
            product.bytes().is_some_and(|bytes| bytes > POINTER_BYTES)
                || (!product.others.is_empty() && product.sizes.iter().any(|it| it.bytes > 0 && !it.is_of_pointer))
        };
        match role {
            Argument::New
                if size.is_some()
                    && let Some(place) = operand.place() =>
            {
                let shape = self.graph[place].shape;
                // Where `void*` or a wide integer is the type of what it points to, that may be a pointer.
                let holds_no_pointer = shape.sort == Sort::Pointer && matches!(shape.bytes, 2 | 4);
                (is_null || self.seen.bare.contains(&value) || holds_no_pointer).then_some(BadArgument::MissingAddress)
            }
            Argument::Released | Argument::Filled if is_address_of_pointer => Some(BadArgument::ExtraAddress),
            _ if role.is_copied() && is_address_of_pointer && size.is_some_and(is_past_pointer) => {
                Some(BadArgument::ExtraAddress)
            }
            _ if role.is_destination() || role == Argument::Filled => {
                // A getter may return null for an empty object alone.
                let is_result =
                    self.graph.as_place(operand).is_some_and(|it| self.graph[it].kind == PlaceKind::Temporary);
                (is_null && !is_empty && !is_result).then_some(BadArgument::NullDestination)
            }
            Argument::Value if self.terms[value].origin == Origin::Real => Some(BadArgument::RealFill),
            Argument::Value => (is_empty && !self.product(value).sizes.is_empty()).then_some(BadArgument::SwappedFill),
            Argument::Flags if self.meaning(Some(value)) == Some(ConstantMeaning::Interprocess) => {
                Some(BadArgument::InterprocessWithTiming)
            }
            Argument::Event | Argument::Plain if function.is(Role::MeasuresTime) => {
                let made = self.acquisition_of(state, value)?.acquired;
                let is_untimed = made.allocator.flags == Some(ConstantMeaning::NoTiming) && !made.allocator.varies;
                is_untimed.then_some(BadArgument::Untimed(made.site.span))
            }
            _ => None,
        }
    }

    fn swapped_names(&self, call: &Call, function: &api::Function) -> Option<(usize, usize)> {
        let mut lists = function.argument_words.split(' ').enumerate().filter(|(_, list)| list.len() > 1);
        let ((first, its_words), (second, other_words)) = lists.next().zip(lists.next())?;
        let fits = |position: usize, list: &str| {
            let place = call.arguments.get(position).and_then(|it| it.named_place());
            let name = words::lower_case(place.map_or("", |it| self.graph[it].name.text()));
            list.split('|').any(|word| name.iter().any(|it| it == word))
        };
        let suits_only_other = |position, own, other| fits(position, other) && !fits(position, own);
        // From one interval's end to the next one's start is a gap, and to copy back is no mistake.
        let is_pair = || {
            let rest = |position: usize, list: &str| {
                let mut name = words::lower_case(self.graph[call.arguments[position].named_place()?].name.text());
                name.retain(|word| !list.split('|').any(|it| it == word));
                let place = &self.graph[call.arguments[position].named_place()?];
                (place.kind != PlaceKind::Part && !place.name.text().contains(char::is_numeric)).then_some(name)
            };
            rest(first, other_words).is_some_and(|name| rest(second, its_words) == Some(name))
        };
        (suits_only_other(first, its_words, other_words)
            && suits_only_other(second, other_words, its_words)
            && is_pair())
        .then_some((first, second))
    }

    /// `value` is what the variable `place` holds.
    fn check_created(&mut self, state: &State, function: &api::Function, position: usize, place: PlaceId, value: Val) {
        let (role, found) = (function.argument(position), &self.graph[place]);
        let (is_bare, is_null) = (self.seen.bare.contains(&value), self.terms.number(value) == Some(0));
        if found.kind != PlaceKind::Local || !(is_bare || is_null) {
            return;
        }
        let is_handle = matches!(found.shape.sort, Sort::Stream | Sort::Handle);
        let is_its_handle = position == 0 && (function.computes() || function.is(Role::BindsStream));
        let is_needed = match role {
            Argument::Released if is_bare => is_handle || found.shape.sort == Sort::Pointer,
            Argument::Released => is_handle && function.refuses_null(),
            Argument::Stream => is_handle && is_bare,
            _ if role.is_copied() || role == Argument::Filled => is_bare && found.shape.sort == Sort::Pointer,
            _ => is_handle && (role == Argument::Event || is_its_handle),
        };
        if !is_needed || (is_null && state.failure.is_some()) {
            return;
        }
        self.spend(self.graph.nodes.len());
        let sets_it = |event: &Event| match event {
            Event::Call(call) => call.arguments.contains(&Value::AddressOf(place)),
            Event::Store { to, .. } => *to == place,
            _ => false,
        };
        // Several branches that each make it may leave no case out.
        let mut setters = self.graph.iter().filter(|(_, node)| sets_it(&node.event));
        let (setter, None) = (setters.next(), setters.next()) else { return };
        // An earlier round of a loop may have made it, and a copy of no bytes needs no buffer.
        let is_in_loop = |node: NodeId| self.layout.loops.values().any(|it| it.holds(node) && it.holds(self.node));
        if setter.is_some_and(|(node, _)| is_in_loop(node) || (!is_handle && role != Argument::Released)) {
            return;
        }
        let is_there = |home: Val| self.terms[home].term == Term::Variable(place);
        let made = self.acquisitions.iter().find(|it| it.home.is_some_and(is_there)).copied();
        let fault = Fault::NeverCreated {
            site: self.site(self.node),
            subject: self.subject_of_place(place),
            is_null,
            made: setter.map(|(_, it)| it.span),
        };
        self.suspect(state, made.map(|it| it.tick), None, fault);
    }
}
