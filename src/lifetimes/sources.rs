//! Where the values in a variable come from, whatever the path, and so which memory it points to.

use super::found::Acquisition;
use super::touch::Holders;
use super::tracked::{Field, Tracked};
use super::treatment::{Allocator, Origin};
use crate::api::{Argument, Memory};
use crate::ir::{Event, NodeId, Owner, PlaceId, PlaceKind, Value};
use crate::vfs::Location;

#[derive(Clone, Copy)]
pub enum Source {
    Acquired(Acquisition),
    /// A field or a global that this function names.
    Outside(PlaceId),
    /// The field that the getter at this node returns.
    Getter(NodeId, Field),
    /// A local array or container.
    Storage(PlaceId),
    /// A device address that this call gives out, such as a symbol's.
    DeviceAddress(NodeId),
    Unknown,
}

/// The memory that a pointer points to, and what shows that.
#[derive(Clone, Copy)]
pub struct Placement {
    pub memory: Memory,
    pub at: Location,
    /// It is known by the field's class alone, and one struct type often serves for a host and a device copy.
    pub is_by_class: bool,
}

impl Placement {
    fn new(memory: Memory, at: Location) -> Self {
        Self { memory, at, is_by_class: false }
    }
}

impl Tracked<'_> {
    /// Null pointers are left out.
    pub fn sources(&self, place: PlaceId) -> Vec<Source> {
        self.sources_of(place, false)
    }

    /// What this function writes to a field, a global or its caller's variable.
    pub fn written_to(&self, place: PlaceId) -> Vec<Source> {
        self.sources_of(place, true)
    }

    fn sources_of(&self, start: PlaceId, reads_writes: bool) -> Vec<Source> {
        let (mut places, mut index, mut sources) = (vec![start], 0, Vec::new());
        while let Some(&place) = places.get(index).filter(|_| self.flow.spend(places.len())) {
            let (found, is_target) = (&self.graph[place], reads_writes && index == 0);
            index += 1;
            match found.kind {
                _ if is_target => {}
                _ if found.shape.is_storage => {
                    sources.push(Source::Storage(place));
                    sources.extend(self.registration_of(place).map(Source::Acquired));
                    continue;
                }
                kind if kind.is_outside() => {
                    sources.push(Source::Outside(place));
                    continue;
                }
                PlaceKind::Parameter(_) => sources.push(Source::Unknown),
                _ => {}
            }
            sources.extend((found.shape.is_shared || found.shape.is_instance).then_some(Source::Unknown));
            for node in self.mentions(place) {
                match self.graph[node].event {
                    Event::Store { to, value } if to == place && !self.is_empty_store(node) => match value.pointer() {
                        Some(from) => places.extend((!places.contains(&from)).then_some(from)),
                        None => sources.push(Source::Unknown),
                    },
                    Event::Call(_) | Event::HostAllocate(..) => sources.extend(self.source_at(node, place)),
                    _ => {}
                }
            }
        }
        sources
    }

    fn registration_of(&self, place: PlaceId) -> Option<Acquisition> {
        self.acquisitions().iter().copied().find(|it| it.place == place && it.allocator.is_registration())
    }

    fn source_at(&self, node: NodeId, place: PlaceId) -> Option<Source> {
        let all = self.acquisitions();
        let mut here = all[all.partition_point(|it| it.node < node)..].iter().take_while(|it| it.node == node);
        if let Some(&acquired) = here.find(|it| it.place == place) {
            return Some(Source::Acquired(acquired));
        }
        let call = self.graph[node].event.call()?;
        if call.results.contains(&place) {
            let getter = call.arguments.is_empty().then(|| self.result_of(node, call)).flatten();
            let Some((_, Origin::Field(class, name))) = getter else { return Some(Source::Unknown) };
            return Some(Source::Getter(
                node,
                Field { owner: Owner::Class(class), name, subscripts: 0, file: self.function.id.file },
            ));
        }
        if call.argument(Argument::DeviceAddress) == Some(Value::AddressOf(place)) {
            return Some(Source::DeviceAddress(node));
        }
        // A callee that leads to no allocation is not taken to assign a pointer that it gets by reference.
        let trusts_callees = !call.arguments.contains(&Value::AddressOf(place));
        let treatment = self.touch(node, &Holders { trusts_callees, ..Holders::of([place]) });
        (treatment.may_replace && treatment.release.is_none()).then_some(Source::Unknown)
    }

    /// The one kind of thing that all of `sources` are. Memory that is registered counts as its registration.
    pub fn common_allocator(&self, sources: &[Source]) -> Option<Allocator> {
        let allocator = |source: &Source| if let Source::Acquired(it) = source { Some(it.allocator) } else { None };
        let registration = sources.iter().filter_map(allocator).find(|it| it.is_registration());
        registration
            .or_else(|| sources.iter().map(allocator).collect::<Option<Vec<_>>>()?.into_iter().reduce(Allocator::or))
    }

    /// Whether it is known to be device memory, or this file fills it with some.
    pub fn seems_on_device(&self, value: Value) -> bool {
        let is_filled = |source: &Source| matches!(*source, Source::Outside(place) if self.field(place).is_some_and(|it| self.project.is_filled_in_file(it)));
        self.placement(value).is_some_and(|it| it.memory == Memory::Device)
            || self.buffer(value).is_some_and(|it| self.sources(it.place).iter().any(is_filled))
    }

    pub fn placement(&self, value: Value) -> Option<Placement> {
        match value {
            Value::Place(place) | Value::Within(place) => self.pointee_placement(place),
            Value::AddressOf(place) => {
                let whole = self.graph.bases(place).find(|&part| !self.graph[part].shape.is_inline)?;
                let (found, file) = (&self.graph[whole], self.function.id.file);
                let is_own = matches!(found.kind, PlaceKind::Local | PlaceKind::Parameter(_))
                    && !found.shape.is_shared
                    && !found.shape.is_reference;
                match found.shape.base {
                    Some(base) => self.pointee_placement(base),
                    None => is_own.then_some(Placement::new(Memory::Pageable, Location { file, span: found.span })),
                }
            }
            _ => None,
        }
    }

    pub fn pointee_placement(&self, place: PlaceId) -> Option<Placement> {
        let sources = self.sources(place);
        let of_allocator = |allocator: Allocator| Some(Placement::new(allocator.memory()?, allocator.at));
        if let Some(allocator) = self.common_allocator(&sources) {
            return of_allocator(allocator);
        }
        let file = self.function.id.file;
        let mut placements = sources.into_iter().map(|source| match source {
            Source::Acquired(acquired) => of_allocator(acquired.allocator),
            Source::Storage(storage) => {
                Some(Placement::new(Memory::Pageable, Location { file, span: self.graph[storage].span }))
            }
            Source::DeviceAddress(node) => Some(Placement::new(Memory::Device, self.location(node))),
            Source::Outside(outside) => {
                let is_by_class =
                    self.graph.bases(outside).any(|part| self.graph[part].name != self.graph[outside].name);
                Some(Placement {
                    is_by_class,
                    ..of_allocator(self.project.field_source(self.field(outside)?, self.depth)?)?
                })
            }
            _ => None,
        });
        let first = placements.next()??;
        placements.all(|other| other.is_some_and(|other| other.memory == first.memory)).then_some(first)
    }
}
