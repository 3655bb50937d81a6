//! What the whole project does with one field or global.

use super::sources::Source;
use super::touch::Holders;
use super::tracked::{Field, Tracked};
use super::treatment::Allocator;
use crate::ir::{Event, NodeId, Owner, PlaceId, Usage};

impl Tracked<'_> {
    /// Whether `test` holds for any place in the project that may be the field or a part of it. `None` if that is unknown.
    pub fn any_mention(&self, field: Field, mut test: impl FnMut(&Tracked, PlaceId) -> bool) -> Option<bool> {
        for &unit in self.project.users(field)?.iter() {
            let is_found = self.any_in(unit, |user| {
                let may_be_field = |&place: &PlaceId| {
                    let found = &user.graph[place];
                    found.name == field.name
                        && (found.shape.owner == field.owner || found.shape.owner == Owner::Unknown)
                };
                user.graph.place_ids().filter(may_be_field).any(|place| test(user, place)) || user.flow.is_exhausted()
            });
            if is_found? {
                return Some(true);
            }
        }
        Some(false)
    }

    pub(super) fn find_field_source(&self, field: Field) -> Option<Allocator> {
        let mut found: Option<Allocator> = None;
        let is_unknown = self.any_mention(field, |user, place| {
            let shape = &user.graph[place].shape;
            if shape.subscripts != field.subscripts && shape.owner != Owner::Unknown {
                return shape.subscripts < field.subscripts && user.may_hand_out_elements(place);
            }
            let mut sources = user.written_to(place);
            // As in a move constructor.
            sources.retain(|source| !matches!(*source, Source::Outside(from) if user.graph[from].name == field.name));
            if sources.is_empty() {
                return false;
            }
            found = user.common_allocator(&sources).map(|new| found.map_or(new, |known| known.or(new)));
            found.is_none_or(|all| all.varies)
        });
        found.filter(|_| is_unknown == Some(false))
    }

    /// Whether the elements of an array or container can be reached under another name.
    pub(super) fn may_hand_out_elements(&self, container: PlaceId) -> bool {
        let may_hand_out = |node: NodeId| match self.graph[node].event {
            Event::Use { usage, .. } => usage == Usage::Escape,
            Event::Store { value, .. } | Event::Return(value) => value.pointer() == Some(container),
            Event::Call(ref call) => {
                let is_given = call.arguments.iter().any(|value| value.pointer() == Some(container));
                is_given
                    && (call.api().is_none()
                        || call.api().is_some_and(|it| it.bears_on_lifetimes())
                        || !self.copy_sides(call).is_empty()
                        || self.touch(node, &Holders::of([container])).may_keep)
            }
            _ => false,
        };
        self.graph[container].shape.is_shared || self.mentions(container).any(may_hand_out)
    }
}
