//! Lowers what standard containers and smart pointers do with their elements.

use super::places::Local;
use super::{Lowering, Operand};
use crate::ir::{Computation, Event, PlaceId, Projection, Touch, Usage, Value};
use crate::lang::cpp::syntax::{Declaration, Kind, Run};
use crate::source::Span;

impl Lowering<'_> {
    /// Lowers a call of the method at `name`, if it is one of these. A container's value is a pointer to its elements.
    pub(super) fn container_call(
        &mut self,
        object: PlaceId,
        name: usize,
        arguments: Run,
        span: Span,
    ) -> Option<Operand> {
        let code = self.code;
        let method = code.text(name);
        let declared = || self.receiver_type(name - 1);
        let is_standard = || self.graph[object].shape.is_storage || declared().is_some_and(|it| it.layers > 0);
        match method {
            "data" | "c_str" if arguments.is_empty() && !self.resolver.is_class(self.receiver_class(name - 1)) => {
                Some(self.unfollowed(Operand::Place(object)).into())
            }
            "get" if arguments.is_empty() && declared().is_some_and(|it| it.is_smart_pointer) => {
                Some(self.unfollowed(Operand::Place(object)).into())
            }
            "size" if is_standard() && declared().is_some_and(|it| it.layers == 1 && it.bytes > 1) => {
                Some(self.computed(Computation::Count).into())
            }
            "size" | "empty" | "capacity" | "length" | "resize" | "reserve" | "clear" if is_standard() => {
                self.arguments(arguments, Usage::Escape);
                Some(Operand::Unknown)
            }
            "push_back" | "emplace_back" if is_standard() && code.split_commas(arguments).len() == 1 => {
                let is_owner = self.is_owner(self.resolved(declared().unwrap_or_default().element()));
                let added = self.evaluate(arguments, Usage::Escape);
                self.note_use(added, Usage::Escape, span);
                let (to, value) = (self.part(object, Projection::Index(Value::Unknown), span), self.unfollowed(added));
                self.graph[to].shape.is_owner = is_owner;
                self.emit(Event::Store { to, value }, span);
                Some(Operand::Unknown)
            }
            _ => None,
        }
    }

    /// Lowers the header of a range `for`. Returns the place that has another value in each round.
    pub(super) fn range_variable(&mut self, header: Run) -> Option<PlaceId> {
        let Some(declaration) = self.code.declaration(header) else {
            self.opaque(header);
            return None;
        };
        self.bind_element(&declaration).or_else(|| {
            self.declaration(&declaration, true);
            Some(self.variable(declaration.declarators.first()?.name))
        })
    }

    /// Makes the variable of `for (auto& x : container)` an element of the container, and returns its index.
    fn bind_element(&mut self, declaration: &Declaration) -> Option<PlaceId> {
        let code = self.code;
        let is_path =
            |range: &Run| range.indices().all(|index| matches!(code.kind(index), Kind::Name | Kind::Dot | Kind::Arrow));
        let [declarator] = *declaration.declarators else { return None };
        let range = declarator.value.filter(|range| !range.is_empty() && is_path(range))?;
        let (held, span) = (self.type_of_value(range), code.span(range));
        if held.layers == 0 || code.status_family(declaration.specifiers).is_some() {
            return None;
        }
        let Operand::Place(container) = self.path(range) else { return None };
        self.note_use(Operand::Place(container), Usage::Escape, span);
        let index = self.temporary();
        let element = self.part(container, Projection::Index(Value::Place(index)), span);
        if !declarator.is_reference || code.has_word(declaration.specifiers, &["const"]) {
            self.touch(Operand::Place(element), Touch::Read, span);
        }
        let spelled = code.declared_type(declaration.specifiers, &declarator);
        self.graph[element].shape.is_owner = self.is_owner(self.resolved(held.element()));
        self.describe(element, Local::of_type(if spelled.is_known() { spelled } else { held.element() }));
        self.bring_into_scope(self.token_key(declarator.name), element);
        Some(index)
    }
}
