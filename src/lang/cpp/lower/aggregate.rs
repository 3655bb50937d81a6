//! Lowers lists that initialize fields and elements.

use super::Lowering;
use crate::ir::{Constant, Event, Lookup, PlaceId, Projection, Usage, Value};
use crate::lang::cpp::syntax::{Declarator, Kind, Run, Type};
use crate::limits;

impl Lowering<'_> {
    /// Whether the entries of a list go into the object's fields, in order.
    pub(super) fn is_aggregate(&self, place: PlaceId, object: Type) -> bool {
        let constructor = self.callee_with(object.class, Lookup::Member(object.class), None);
        object.layers == 0 && self.graph[place].shape.is_plain_struct && !self.resolver.is_function(&constructor)
    }

    /// Stores `entries` in the local array or struct that was just declared. Returns whether it is one.
    pub(super) fn fill_aggregate(
        &mut self,
        place: PlaceId,
        object: Type,
        declarator: &Declarator,
        entries: &[Value],
    ) -> bool {
        let (code, span) = (self.code, self.code.span(declarator.run));
        let names_fields = declarator.run.indices().any(|index| {
            code.kind(index) == Kind::Dot && matches!(code.kind_before(index), Kind::OpenBrace | Kind::Comma)
        });
        let projections: Vec<Projection> = match entries.len() {
            0 => return false,
            count if count > limits::LISTED_ENTRIES || names_fields => return false,
            count if self.graph[place].shape.is_storage && code.kind(declarator.name + 1) == Kind::OpenBracket => {
                (0..count as i64).map(|index| Projection::Index(Value::Constant(Constant::Number(index)))).collect()
            }
            _ if self.is_aggregate(place, object) && code.kind(declarator.name + 1) != Kind::OpenParen => {
                self.resolver.fields_in_order(object.class).into_iter().map(Projection::Field).collect()
            }
            _ => return false,
        };
        if projections.len() < entries.len() {
            return false;
        }
        for (projection, &entry) in projections.into_iter().zip(entries) {
            let (to, value) = (self.part(place, projection, span), self.unfollowed(entry.into()));
            if matches!(projection, Projection::Field(_)) {
                self.shape_field(to, object.class);
            }
            self.emit(Event::Store { to, value }, span);
        }
        true
    }

    /// Lowers `: a(x), b{y}` as stores to the fields.
    pub(super) fn field_initializers(&mut self, list: Run) {
        let code = self.code;
        for entry in code.split_commas(list) {
            let is_simple = code.kind(entry.start) == Kind::Name
                && code.kind(entry.start + 1).opens()
                && code.after(entry.start + 1) == entry.end;
            let field = is_simple.then(|| self.resolver.field(self.scope, self.name_at(entry.start))).flatten();
            let is_made = |field: Type| match field.layers {
                0 => self.resolver.is_class(field.class),
                // A container is given its size.
                layers => layers > 1 || !field.has_plain_pointer,
            };
            if field.is_none_or(is_made) || code.split_commas(code.inside(entry.start + 1)).len() != 1 {
                self.opaque(entry);
                continue;
            }
            let (value, span) = (self.evaluate(code.inside(entry.start + 1), Usage::Escape), code.span(entry));
            let field = self.outside(self.name_at(entry.start), code.tokens[entry.start].span);
            self.store(field, value, span);
        }
    }
}
