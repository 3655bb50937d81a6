//! The acquisitions and releases of one function, by the API or through the project's wrappers.

use super::found::{Acquisition, Release};
use super::touch::{Holders, Passing};
use super::tracked::Tracked;
use super::treatment::{Allocator, Origin, Slot, Treatment};
use crate::api::Role;
use crate::ir::{Call, Event, NodeId, PlaceId, PlaceKind, Target, Value};

impl Tracked<'_> {
    fn may_acquire_or_release(&self, call: &Call) -> bool {
        match call.target {
            Target::Api(function) => function.acquires.is_some() || function.is(Role::Releases),
            Target::Project(callee) => self.project.may_handle_resources(&callee),
        }
    }

    /// What the call does with each variable that it is given.
    fn treatments(&self, node: NodeId, call: &Call) -> Vec<(PlaceId, Treatment)> {
        let given = |(position, &value): (usize, &Value)| {
            let (place, passing) = match value {
                Value::Place(place) => (place, Passing::Itself),
                Value::Within(place) => (place, Passing::Inside),
                Value::AddressOf(place) => (place, Passing::Address),
                _ => return None,
            };
            let may_be_handle = passing == Passing::Address || self.graph[place].is_tracked;
            (may_be_handle && !self.graph[place].carries_status)
                .then(|| (place, self.given(self.location(node), call, position, passing)))
        };
        call.arguments.iter().enumerate().filter_map(given).collect()
    }

    /// In the order of the source.
    pub fn acquisitions(&self) -> &[Acquisition] {
        self.acquisitions.get_or_init(|| {
            let mut all = Vec::new();
            for (node, found) in self.graph.iter() {
                let mut add = |place, allocator| all.push(Acquisition { node, place, allocator });
                match found.event {
                    Event::HostAllocate(place, heap) => add(place, Allocator::of_heap(heap, self.location(node))),
                    Event::Call(ref call) if self.may_acquire_or_release(call) => {
                        for (place, treatment) in self.treatments(node, call) {
                            treatment.acquisition.into_iter().for_each(|allocator| add(place, allocator));
                        }
                        if let Some((result, Origin::Acquired(allocator))) = self.result_of(node, call) {
                            add(result, allocator);
                        }
                    }
                    _ => {}
                }
            }
            all
        })
    }

    /// The place of what a function of the project returns, and where that comes from.
    pub(super) fn result_of(&self, node: NodeId, call: &Call) -> Option<(PlaceId, Origin)> {
        let (callee, result) = (call.callee()?, *call.results.first().filter(|_| call.family.is_none())?);
        let declared = self.project.index().settings.acquired_by(callee.name.text());
        let origin = match declared {
            Some(declared) if declared.receiver(call.takes_addresses()) != Some(0) => Origin::Unknown,
            Some(it) => Origin::Acquired(Allocator::new(callee.name.text(), it.resource, self.location(node))),
            None => self.project.origin(&callee, self.depth),
        };
        Some((result, origin))
    }

    /// Those that are certain once their node runs, in the order of the source.
    pub fn releases(&self) -> &[Release] {
        self.releases.get_or_init(|| {
            let mut all = Vec::new();
            let own_fields: Vec<PlaceId> = self.graph.place_ids().filter(|&place| self.is_own_field(place)).collect();
            for (node, found) in self.graph.iter() {
                let treatments = match found.event {
                    Event::HostRelease(place, _) => vec![(place, self.touch(node, &Holders::of([place])))],
                    Event::Call(ref call) if self.may_acquire_or_release(call) => {
                        let by_method = own_fields.iter().filter(|_| self.runs_on_this(call)).filter_map(|&field| {
                            let slot = Slot::Field(self.graph[field].name);
                            Some((field, self.project.treatment(&call.callee()?, slot, self.depth)))
                        });
                        self.treatments(node, call).into_iter().chain(by_method).collect()
                    }
                    _ => continue,
                };
                all.extend(treatments.into_iter().filter_map(|(place, treatment)| {
                    Some(Release { node, place, deallocator: treatment.release?, replaces: treatment.may_replace })
                }));
            }
            all
        })
    }

    pub(super) fn releases_at(&self, node: NodeId) -> &[Release] {
        let all = self.releases();
        &all[all.partition_point(|it| it.node < node)..all.partition_point(|it| it.node <= node)]
    }

    /// The field, global or element that the acquisition goes to, if it goes nowhere else.
    pub(super) fn sole_receiver(&self, acquired: Acquisition) -> Option<PlaceId> {
        if self.graph[acquired.place].kind.is_outside() {
            return Some(acquired.place);
        }
        let holders = Holders::of(self.local_copies(acquired.place));
        let stored = |node: NodeId| match self.graph[node].event {
            Event::Store { to, value: Value::Place(_) } if self.outlives(to) => Some(to),
            _ => None,
        };
        let nodes = self.nodes_touching(&holders);
        let place = nodes.iter().find_map(|&node| stored(node)).filter(|&to| self.graph[to].kind.is_outside())?;
        let is_ours = |&node: &NodeId| {
            stored(node) == Some(place)
                || node == acquired.node
                || !self.flow.runs_on_success(node)
                || self.touch(node, &holders).only_borrows()
        };
        let is_private = holders
            .places
            .iter()
            .all(|&local| !self.outlives(local) && !matches!(self.graph[local].kind, PlaceKind::Parameter(_)));
        (is_private && nodes.iter().all(is_ours)).then_some(place)
    }

    /// The variable that an acquisition ends up in at once: `p` for `p = allocate()`.
    pub fn home_of(&self, acquired: Acquisition) -> PlaceId {
        const LONGEST_CHAIN: usize = 8;
        let target = |&from: &PlaceId| {
            let mut later = self.mentions(from).filter(|_| self.graph[from].kind == PlaceKind::Temporary);
            later.find_map(|node| match self.graph[node].event {
                Event::Store { to, value } if value == Value::Place(from) => Some(to),
                _ => None,
            })
        };
        std::iter::successors(Some(acquired.place), target).take(LONGEST_CHAIN).last().unwrap_or(acquired.place)
    }
}
