//! What an object's destructor releases, and who else releases the same.

use super::found::Release;
use super::sources::Source;
use super::tracked::{Field, Tracked};
use super::treatment::Slot;
use crate::ir::{Callee, Event, Lookup, Name, NodeId, Owner, PlaceKind, Value};
use crate::vfs::Location;

/// So many of a class's fields are looked at.
pub(super) const MOST_FIELDS: usize = 64;

/// A release of a field whose object goes on holding the value.
pub struct Borrowed {
    pub field: Name,
    /// The call that lends it, unless the release names the field itself.
    pub getter: Option<NodeId>,
    /// The release that the destructor is sure to make.
    pub by_owner: Location,
}

impl Tracked<'_> {
    pub fn borrowed(&self, release: Release) -> Option<Borrowed> {
        let deallocator = release.deallocator;
        if deallocator.is_heap()
            || deallocator.unregisters()
            || deallocator.is_counted()
            || release.replaces
            || self.function.is_destructor()
        {
            return None;
        }
        let (getter, field) = match *self.sources(release.place) {
            [Source::Getter(getter, field)] if !self.runs_on_this(self.graph[getter].event.call()?) => {
                (Some(getter), field)
            }
            [Source::Outside(place)]
                if self.graph[place].kind != PlaceKind::Element && !self.graph[place].shape.is_vague =>
            {
                (None, self.field(place)?)
            }
            _ => return None,
        };
        let by_owner = self.release_by_destructor(field).filter(|&at| at != deallocator.at)?;
        let is_kept = !self.may_make_owner_forget(getter.unwrap_or(release.node), field)
            && (getter.is_some() || self.has_known_owner(release));
        is_kept.then_some(Borrowed { field: field.name, getter, by_owner })
    }

    /// Whether the function writes a field, or from `node` on calls something that may.
    fn may_make_owner_forget(&self, node: NodeId, field: Field) -> bool {
        let may_write = |(id, event): (NodeId, &Event)| match *event {
            Event::Store { to, .. } => self.graph[to].name == field.name && self.graph[to].kind.is_outside(),
            Event::Call(ref call) if id > node => {
                let takes_address =
                    |value: &Value| matches!(*value, Value::AddressOf(place) if self.graph[place].name == field.name);
                let is_destructor = |callee: &Callee| callee.name.text().starts_with('~');
                call.arguments.iter().any(takes_address)
                    || call
                        .callee()
                        .filter(|it| !is_destructor(it))
                        .is_some_and(|it| self.project.treatment(&it, Slot::Field(field.name), self.depth).may_replace)
            }
            _ => false,
        };
        self.graph.iter().map(|(id, node)| (id, &node.event)).any(may_write)
    }

    /// Whether the object is surely destroyed with the field as this function leaves it.
    fn has_known_owner(&self, release: Release) -> bool {
        let place = &self.graph[release.place];
        if let Some(object) = place.shape.base.filter(|_| place.shape.is_inline) {
            let is_used_later = self.mentions(object).any(|node| {
                node > release.node
                    && !matches!(self.graph[node].event, Event::Use { usage, .. } if usage.touches_memory())
            });
            return self.graph[object].kind == PlaceKind::Local
                && self.graph[object].shape.is_instance
                && !self.graph[object].shape.is_shared
                && !is_used_later;
        }
        // Another method that calls this one may fill the field again.
        let is_method_of_class = |user: &Tracked| {
            user.function.is_member
                && user.function.scope == self.function.scope
                && user.function.id != self.function.id
                && !user.function.is_destructor()
        };
        let is_called_by_method = || {
            let callers = self.ask(|scope| scope.code_naming_function(self.function.id));
            callers.is_none_or(|callers| {
                callers.into_iter().any(|caller| self.any_in(caller, is_method_of_class) != Some(false))
            })
        };
        let acquires_elsewhere = |user: &Tracked, field| {
            user.function.name != user.function.scope && user.acquisitions().iter().any(|&it| user.home_of(it) == field)
        };
        self.is_own_field(release.place)
            && !self.graph.has(|event| matches!(*event, Event::Store { to, .. } if self.graph[to].kind.is_outside()))
            && self.field(release.place).is_some_and(|field| self.any_mention(field, acquires_elsewhere) == Some(false))
            && !is_called_by_method()
    }

    pub(super) fn destructor_of(&self, class: Name) -> Callee {
        Callee {
            file: self.function.id.file,
            name: Name::of(&format!("~{class}")),
            lookup: Lookup::Member(class),
            arguments: Some(0),
        }
    }

    /// Where the destructor of the field's class is sure to release it.
    fn release_by_destructor(&self, field: Field) -> Option<Location> {
        let Owner::Class(class) = field.owner else { return None };
        let has_destructor = self.ask(|scope| scope.declares_destructor(class));
        let treatment = has_destructor
            .then(|| self.project.treatment(&self.destructor_of(class), Slot::Field(field.name), self.depth))?;
        treatment.release.filter(|release| !release.is_heap()).map(|release| release.at)
    }

    /// A release of something that a reset destroys, which the destructor of `class` is sure to make.
    pub fn release_in_destructor(&self, class: Name) -> Option<Location> {
        self.ask(|scope| scope.field_names(class)).into_iter().take(MOST_FIELDS).find_map(|name| {
            let field = Field { owner: Owner::Class(class), name, subscripts: 0, file: self.function.id.file };
            let release = self.release_by_destructor(field)?;
            self.project.field_source(field, self.depth).filter(|it| !it.resource.survives_reset).map(|_| release)
        })
    }
}
