//! Finds the user's places and values for those of a macro or helper that is being copied.

use std::sync::Arc;

use super::built_name::{first_argument, joined};
use super::callee::Arguments;
use super::{Lowering, Operand};
use crate::ir::{Computation, Home, NodeId, Piece, Place, PlaceId, PlaceKind, Projection, Value, Wrapper};
use crate::source::Span;

/// One use of a wrapper.
pub(super) struct Splice<'s> {
    pub wrapper: &'s Arc<Wrapper>,
    pub span: Span,
    pub name: Span,
    pub is_operand: bool,
    /// It was given a status, or makes one.
    pub has_status: bool,
    /// A macro's arguments, lowered each time that it evaluates them.
    pub arguments: Arguments,
    pub places: Vec<Option<PlaceId>>,
    pub labels: Vec<NodeId>,
    /// The place that its value is stored in, or else that value.
    pub result: Option<PlaceId>,
    pub yielded: Option<Operand>,
    /// The arguments of its latest call of a name that is not followed.
    pub applied_to: Option<Box<[Option<u32>]>>,
    pub end: NodeId,
}

impl Lowering<'_> {
    pub(super) fn bound_value(&mut self, splice: &mut Splice, value: Value) -> Value {
        let computation = match value {
            Value::Unknown | Value::Constant(_) => return value,
            Value::Place(place) => return Value::Place(self.bound(splice, place)),
            Value::AddressOf(place) => return Value::AddressOf(self.bound_address(splice, place)),
            Value::Computed(id) => match splice.wrapper.graph[id] {
                Computation::Copy(place) => Computation::Copy(self.bound(splice, place)),
                Computation::Address(place) => Computation::Address(self.bound_address(splice, place)),
                Computation::Binary(operator, left, right) => {
                    Computation::Binary(operator, self.bound_value(splice, left), self.bound_value(splice, right))
                }
                Computation::Closure(_) => return Value::Unknown,
                plain @ (Computation::Size(_) | Computation::Count | Computation::Real) => plain,
            },
        };
        self.computed(computation)
    }

    fn bound_address(&mut self, splice: &mut Splice, theirs: PlaceId) -> PlaceId {
        let ours = self.bound(splice, theirs);
        self.note_address(ours);
        ours
    }

    /// Our place for one of the wrapper's.
    pub(super) fn bound(&mut self, splice: &mut Splice, theirs: PlaceId) -> PlaceId {
        if let Some(ours) = splice.places[theirs.0 as usize] {
            return ours;
        }
        let place = splice.wrapper.graph[theirs];
        let pasted = splice.wrapper.graph.pasted_names.iter().find(|(pasted, _)| *pasted == theirs);
        let pieces = pasted.and_then(|(_, pieces)| self.substitute(pieces, &splice.arguments));
        let name = pieces.as_deref().filter(|it| first_argument(it).is_none()).map_or(place.name, joined);
        let ours = match place.home {
            // An argument is bound anew each time that it is evaluated, so its parts are not remembered.
            Home::Part(base, projection) => {
                let (base, projection) = match projection {
                    Projection::Field(_) => (self.bound(splice, base), Projection::Field(name)),
                    Projection::Index(index) => {
                        (self.bound(splice, base), Projection::Index(self.bound_value(splice, index)))
                    }
                };
                let ours = self.part(base, projection, splice.span);
                self.graph[ours].is_aliased |= place.is_aliased;
                self.keep_pasted(ours, pieces);
                return ours;
            }
            _ if place.kind.is_outside() && !place.is_template_flag => {
                let local = self.local(name.key()).filter(|_| splice.wrapper.is_macro);
                let ours = local.unwrap_or_else(|| self.outside(name, splice.span));
                self.graph[ours].is_aliased |= place.is_aliased;
                self.keep_pasted(ours, pieces);
                ours
            }
            _ => self.bound_local(splice, place),
        };
        splice.places[theirs.0 as usize] = Some(ours);
        ours
    }

    /// In a macro that hands its own argument on, the name is still not known.
    fn keep_pasted(&mut self, place: PlaceId, pieces: Option<Vec<Piece>>) {
        let unfinished = pieces.filter(|pieces| first_argument(pieces).is_some());
        self.graph.pasted_names.extend(unfinished.map(|pieces| (place, pieces.into())));
    }

    fn bound_local(&mut self, splice: &Splice, place: Place) -> PlaceId {
        // In the wrapper any argument might be a status. Here it shows which ones are.
        let is_status = place.declared.is_some() || (place.is_verdict && splice.has_status);
        let mut ours = Place {
            kind: if place.kind == PlaceKind::Condition { place.kind } else { PlaceKind::Temporary },
            span: splice.span,
            carries_status: is_status,
            is_tracked: is_status,
            is_verdict: place.is_verdict && is_status,
            ..place
        };
        ours.shape.scope_end = 0;
        ours.shape.is_reference &= splice.wrapper.whole.is_some();
        let ours = self.add_place(ours);
        // A macro's argument can name the macro's own variables.
        if splice.wrapper.is_macro && place.kind == PlaceKind::Local && self.local(place.name.key()).is_none() {
            self.bring_into_scope(place.name.key(), ours);
        }
        ours
    }
}
