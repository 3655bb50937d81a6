//! Finds the fields that get a resource which nothing in the project releases.

use super::found::Acquisition;
use super::owners::MOST_FIELDS;
use super::touch::Holders;
use super::tracked::{Field, Tracked};

use crate::api::Role;
use crate::ir::{Event, Name, NodeId, Owner, PlaceId, PlaceKind};
use crate::vfs::Location;

/// A value is followed through so many other fields that it is copied to.
const MOST_COPIES: u8 = 2;

pub struct Forgotten {
    pub field: Field,
    /// A release of another field, and that field.
    pub sibling: Option<(Location, Name)>,
}

impl Tracked<'_> {
    pub fn forgotten_member(&self, acquired: Acquisition) -> Option<Forgotten> {
        let (place, allocator) = (self.sole_receiver(acquired)?, acquired.allocator);
        let field = self
            .field(place)
            .filter(|_| !allocator.is_heap() && !self.graph[place].shape.is_instance || allocator.is_registration())?;
        let mut has_getter = false;
        if self.may_be_released(field, allocator.is_registration(), &mut has_getter, 0) {
            return None;
        }
        let sibling = self.released_sibling(field, acquired);
        let Owner::Class(class) = field.owner else { return sibling.is_some().then_some(Forgotten { field, sibling }) };
        let owns_it = self.ask(|scope| scope.declares_destructor(class) || scope.is_private_field(class, field.name));
        // A pool, or whoever calls a getter, may release it. A release of its sibling shows that neither does.
        let is_evident =
            sibling.is_some() || (owns_it && !has_getter && !allocator.is_also_kept && !allocator.resource.lasting);
        (is_evident && self.is_teardown_in_sight(class)).then_some(Forgotten { field, sibling })
    }

    /// Whether anything in the project releases the field for good, or hands it to code that may.
    fn may_be_released(&self, field: Field, is_registration: bool, has_getter: &mut bool, copies: u8) -> bool {
        let may_release = |user: &Tracked, place: PlaceId| {
            let shape = &user.graph[place].shape;
            if !is_registration && shape.owner != Owner::Unknown && shape.subscripts != field.subscripts {
                return shape.subscripts < field.subscripts && user.may_hand_out_elements(place);
            }
            let holders = Holders::of(user.local_copies(place));
            if is_registration {
                return user.graph.calls().any(|(_, call)| user.may_have_role(call, Role::Unregisters));
            }
            // An element of a map is a pair, of which the resource is a part.
            let has_parts = || {
                shape.subscripts > 0
                    && user.graph.places.iter().any(|part| part.shape.base == Some(place) && part.shape.is_inline)
            };
            holders.places.iter().any(|&copy| user.graph[copy].shape.is_shared)
                || has_parts()
                || user.nodes_touching(&holders).into_iter().any(|node| match user.graph[node].event {
                    _ if user.touch(node, &holders).only_borrows() || user.fills_in_parameters(node) => false,
                    // As under a test of the wrong sense.
                    Event::Call(ref call) if call.is(Role::Releases) && user.flow.is_null_at(node, place) => false,
                    Event::Return(_) if user.is_plain_getter() => {
                        *has_getter = true;
                        user.is_result_released()
                    }
                    Event::Store { to, .. }
                        if let Some(other) =
                            user.field(to).filter(|_| copies < MOST_COPIES && !user.graph[to].shape.is_instance) =>
                    {
                        other.name != field.name && user.may_be_released(other, false, has_getter, copies + 1)
                    }
                    _ => !user.is_renewal(node, place, &holders),
                })
        };
        self.any_mention(field, may_release) != Some(false)
    }

    /// Whether `node` stores into a local structure of CUDA's own, such as a `cudaResourceDesc`.
    fn fills_in_parameters(&self, node: NodeId) -> bool {
        let Event::Store { to, .. } = self.graph[node].event else { return false };
        let whole = self.graph.bases(to).find(|&part| !self.graph[part].shape.is_inline).filter(|&whole| whole != to);
        let is_for_cuda = |whole: PlaceId| {
            let mut calls = self.mentions(whole).filter_map(|node| self.graph[node].event.call()).peekable();
            self.graph[whole].kind == PlaceKind::Local
                && !self.outlives(whole)
                && calls.peek().is_some()
                && calls.all(|call| call.api().is_some())
        };
        whole.is_some_and(is_for_cuda)
    }

    pub(super) fn is_plain_getter(&self) -> bool {
        !self.graph.has(|event| matches!(*event, Event::Store { to, .. } if self.graph[to].kind.is_outside()))
    }

    /// Whether some caller of this getter may release what it gives.
    fn is_result_released(&self) -> bool {
        let releases = |user: &Tracked| {
            let results =
                user.graph.calls().filter(|(_, call)| call.callee().is_some_and(|it| it.name == self.function.name));
            results.flat_map(|(_, call)| call.results.first()).any(|&result| {
                let holders = Holders { trusts_callees: true, ..Holders::of(user.local_copies(result)) };
                user.nodes_touching(&holders).into_iter().any(|node| user.touch(node, &holders).may_release)
            })
        };
        let callers = self.ask(|scope| scope.code_naming_function(self.function.id));
        callers.is_none_or(|callers| callers.into_iter().any(|caller| self.any_in(caller, releases) != Some(false)))
    }

    /// Whether the release at `node` only makes room for a new acquisition.
    fn is_renewal(&self, node: NodeId, place: PlaceId, holders: &Holders) -> bool {
        let treatment = self.touch(node, holders);
        if treatment.acquisition.is_some() {
            return true;
        }
        let next = self.acquisitions().iter().find(|it| it.node > node && self.home_of(**it) == place);
        let skips_it = |renewed: NodeId, id: NodeId| {
            self.flow.runs_on_success(id)
                && (matches!(self.graph[id].event, Event::Return(_))
                    || self.flow.expected_successors(id).any(|to| to > renewed))
        };
        !treatment.may_keep
            && next.is_some_and(|next| {
                self.flow.spend((next.node - node) as usize) && !(node..next.node).any(|id| skips_it(next.node, id))
            })
    }

    fn released_sibling(&self, field: Field, acquired: Acquisition) -> Option<(Location, Name)> {
        let names = match field.owner {
            Owner::Class(class) => self.ask(|scope| scope.field_names(class)),
            // A global's siblings are those that the same function fills with the same kind of thing.
            _ => {
                let alike = self
                    .acquisitions()
                    .iter()
                    .filter(|it| it.allocator.resource.what == acquired.allocator.resource.what);
                alike
                    .filter_map(|&it| self.field(self.home_of(it)))
                    .filter(|it| it.owner == field.owner)
                    .map(|it| it.name)
                    .collect()
            }
        };
        // The fields declared nearest to it are the likeliest to be of its kind.
        let own = names.iter().position(|&name| name == field.name).unwrap_or(0);
        let mut others: Vec<(usize, Name)> =
            names.into_iter().enumerate().filter(|&(_, name)| name != field.name).collect();
        others.sort_by_key(|&(position, _)| position.abs_diff(own));
        others.into_iter().take(MOST_FIELDS).find_map(|(_, name)| {
            let (sibling, mut found) = (Field { name, ..field }, None);
            self.any_mention(sibling, |user, place| {
                let is_teardown =
                    |node| user.flow.runs_on_success(node) && !user.is_renewal(node, place, &Holders::of([place]));
                let mut releases = user.releases().iter().filter(|it| it.place == place && !it.deallocator.is_heap());
                let is_of_class = user.graph[place].shape.owner == field.owner;
                found =
                    releases.find(|it| is_of_class && is_teardown(it.node)).map(|it| (user.location(it.node), name));
                found.is_some()
            });
            let is_from_same_pool =
                || self.project.field_source(sibling, self.depth).is_some_and(|it| it.at == acquired.allocator.at);
            found.filter(|_| !acquired.allocator.is_also_kept || is_from_same_pool())
        })
    }

    /// A destructor whose body is elsewhere, or that resets the device, may release anything.
    fn is_teardown_in_sight(&self, class: Name) -> bool {
        let destructor = self.destructor_of(class);
        let has_body =
            !self.project.bodies(&destructor).is_empty() || !self.ask(|scope| scope.leaves_destructor_undefined(class));
        has_body && !self.project.callee_summary(&destructor).releases_all.is_possible()
    }
}
