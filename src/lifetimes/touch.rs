//! What one event does to the value that some places hold.

use smallvec::SmallVec;

use super::tracked::Tracked;
use super::treatment::{Allocator, Deallocator, Slot, Treatment};
use crate::api::{self, Argument};
use crate::ir::{Call, Event, HostHeap, Lookup, Name, NodeId, PlaceId, Target, Usage, Value};
use crate::settings::OwnResource;
use crate::vfs::Location;

#[derive(Clone, Default)]
pub struct Holders {
    pub places: SmallVec<[PlaceId; 4]>,
    /// The places that hold the address of one of those.
    pub pointers: SmallVec<[PlaceId; 2]>,
    /// A field of this object holds it too, where the object's other methods reach it.
    pub field: Option<Name>,
    /// Takes any callee that cannot acquire or release to borrow it. That spares most of them their lowering.
    pub trusts_callees: bool,
}

impl Holders {
    pub fn of(places: impl IntoIterator<Item = PlaceId>) -> Self {
        Self { places: places.into_iter().collect(), ..Self::default() }
    }

    fn holds(&self, value: Value) -> bool {
        value.pointer().is_some_and(|place| self.places.contains(&place))
    }
}

/// How a call is given the value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Passing {
    Itself,
    /// A pointer into the memory that it points to.
    Inside,
    /// The address of the variable that holds it.
    Address,
}

impl Tracked<'_> {
    pub fn touch(&self, node: NodeId, holders: &Holders) -> Treatment {
        let (at, nothing) = (self.location(node), Treatment::default());
        let (holds, points) = (|place| holders.places.contains(&place), |place| holders.pointers.contains(&place));
        let is_address = |value: Value| value.pointer().is_some_and(points);
        match self.graph[node].event {
            Event::Call(ref call) => self.touch_by_call(at, call, holders),
            Event::Launch(ref launch) => {
                let is_used = launch
                    .arguments
                    .iter()
                    .chain([&launch.stream])
                    .any(|&value| self.passing(value, holders).is_some());
                Treatment { used_at: is_used.then_some(at), ..nothing }
            }
            Event::Use { place, usage: Usage::Escape } if holds(place) || points(place) => Treatment::unknown(),
            Event::Use { place, usage } if holds(place) && usage.touches_memory() => {
                Treatment { used_at: Some(at), accessed_at: (usage != Usage::Member).then_some(at), ..nothing }
            }
            Event::Store { to, value } if is_address(value) && self.outlives(to) => Treatment::unknown(),
            Event::Store { to, value } => {
                let is_copy = holders.holds(value);
                Treatment {
                    may_keep: is_copy && self.outlives(to) && !holds(to),
                    may_replace: holds(to) && !is_copy,
                    ..nothing
                }
            }
            Event::Return(value) | Event::End(value) => {
                Treatment { may_keep: holders.holds(value) || is_address(value), ..nothing }
            }
            Event::HostRelease(place, heap) if holds(place) => {
                Treatment::releasing(Deallocator::new(if heap == HostHeap::New { "delete" } else { "free" }, at))
            }
            Event::Opaque => Treatment::unknown(),
            _ => nothing,
        }
    }

    fn passing(&self, value: Value, holders: &Holders) -> Option<Passing> {
        let holds = |place| holders.places.contains(&place);
        match value {
            Value::Place(place) if holds(place) => Some(Passing::Itself),
            Value::Place(place) | Value::Within(place) if holders.pointers.contains(&place) => Some(Passing::Address),
            Value::Within(place) if holds(place) => Some(Passing::Inside),
            Value::AddressOf(place) if holds(place) => Some(Passing::Address),
            Value::AddressOf(place) if self.graph.bases(place).any(holds) => Some(Passing::Inside),
            _ => None,
        }
    }

    fn touch_by_call(&self, at: Location, call: &Call, holders: &Holders) -> Treatment {
        let is_trusted =
            || holders.trusts_callees && call.callee().is_some_and(|it| !self.project.may_handle_resources(&it));
        let mut all = Treatment::default();
        for (position, &value) in call.arguments.iter().enumerate() {
            if let Some(passing) = self.passing(value, holders).filter(|_| !is_trusted()) {
                all = all.and_also(self.given(at, call, position, passing));
            }
        }
        match (holders.field, call.callee()) {
            (Some(field), Some(callee)) if self.runs_on_this(call) && !is_trusted() => {
                all.and_also(self.project.treatment(&callee, Slot::Field(field), self.depth))
            }
            _ => all,
        }
    }

    pub fn runs_on_this(&self, call: &Call) -> bool {
        let is_this = |object: PlaceId| self.graph[object].name.text() == "this";
        match call.callee().map(|callee| callee.lookup) {
            Some(Lookup::InScope(_) | Lookup::Qualified(_)) => self.function.is_member,
            Some(Lookup::Member(_)) => call.object.is_some_and(is_this),
            _ => false,
        }
    }

    /// What `call` does with the value in one argument.
    pub(super) fn given(&self, at: Location, call: &Call, position: usize, passing: Passing) -> Treatment {
        let treatment = match call.target {
            Target::Api(function) => given_to_api(at, function, function.argument(position), passing),
            Target::Project(callee)
                if let Some(declared) = self.given_to_declared(at, call, callee.name, position, passing) =>
            {
                declared
            }
            Target::Project(callee) => {
                let slot = if passing == Passing::Address { Slot::Pointee } else { Slot::Parameter };
                self.project.treatment(&callee, slot(position as u32), self.depth)
            }
        };
        let registration = treatment.acquisition.filter(|allocator| allocator.is_registration());
        match passing {
            Passing::Inside => Treatment { release: None, may_replace: false, acquisition: registration, ..treatment },
            _ => treatment,
        }
    }

    /// A function that the settings declare only borrows its other arguments.
    fn given_to_declared(
        &self,
        at: Location,
        call: &Call,
        name: Name,
        position: usize,
        passing: Passing,
    ) -> Option<Treatment> {
        let settings = &self.project.index().settings;
        if let Some(declared) = settings.acquired_by(name.text()) {
            let is_address = passing == Passing::Address;
            let is_receiver = is_address && declared.receiver(call.takes_addresses()) == Some(position + 1);
            let acquisition = is_receiver.then(|| Allocator::new(name.text(), declared.resource, at));
            return Some(Treatment { acquisition, may_replace: is_address, ..Treatment::default() });
        }
        let OwnResource { resource, released, .. } = settings.released_by(name.text())?;
        let release = Deallocator { declared_for: Some(resource), ..Deallocator::new(name.text(), at) };
        Some(match position == released && position < call.arguments.len() {
            true => Treatment { may_replace: passing == Passing::Address, ..Treatment::releasing(release) },
            false => Treatment::default(),
        })
    }
}

fn given_to_api(at: Location, function: &'static api::Function, role: Argument, passing: Passing) -> Treatment {
    let acquisition = || {
        function
            .acquires
            .map(|resource| Allocator { api: Some(function), ..Allocator::new(function.name, resource, at) })
    };
    let release = || Treatment::releasing(Deallocator { api: Some(function), ..Deallocator::new(function.name, at) });
    let (nothing, is_address) = (Treatment::default(), passing == Passing::Address);
    match role {
        Argument::New if is_address => Treatment { may_replace: true, acquisition: acquisition(), ..nothing },
        Argument::ReleasedAt if is_address => Treatment { may_replace: true, ..release() },

        // A copy from its address sends the pointer itself to the device.
        Argument::Source | Argument::HostSource | Argument::Kept if is_address => {
            Treatment { may_keep: true, ..nothing }
        }
        _ if is_address => Treatment { may_replace: true, ..nothing },
        Argument::Registered => Treatment { acquisition: acquisition(), used_at: Some(at), ..nothing },
        Argument::Released => release(),
        Argument::Kept | Argument::Callback => Treatment { may_keep: true, ..nothing },
        Argument::Inspected => nothing,
        _ => Treatment { used_at: Some(at), ..nothing },
    }
}
