//! Follows an allocation, stream, event or mapping: `Held → Released | HandedOn | Lost`.

use super::flow::Flow;
use super::typestate::{Action, Exit, Next, Start, Step, Typestate};
use crate::api::{self, Resource, Role};
use crate::ir::{Call, Constant, Event, HostHeap, NodeId, PlaceId, PlaceKind, Test};

#[derive(Clone, Copy, Debug)]
pub enum Allocator {
    Api(&'static api::Function, &'static Resource),
    Host(HostHeap),
}

#[derive(Clone, Copy, Debug)]
pub struct Acquisition {
    pub node: NodeId,
    pub place: PlaceId,
    pub allocator: Allocator,
}

#[derive(Clone, Copy, Debug)]
pub struct Release {
    pub node: NodeId,
    pub place: PlaceId,
    /// `None` for `free` and `delete`.
    pub function: Option<&'static api::Function>,
}

impl Allocator {
    /// Mixing `malloc` with `delete` is left to tools for plain C++.
    pub fn fits(self, release: Option<&api::Function>) -> bool {
        match (self, release) {
            (Allocator::Api(_, resource), Some(function)) => resource.release.iter().any(|name| name == function.name),
            (Allocator::Host(_), None) => true,
            _ => false,
        }
    }
}

impl Flow<'_> {
    pub fn acquisitions(&self) -> impl Iterator<Item = Acquisition> {
        self.graph.iter().filter_map(|(node, found)| match found.event {
            Event::Call(ref call) => {
                let allocator = Allocator::Api(call.api()?, call.api()?.acquires?);
                Some(Acquisition { node, place: call.written_handle()?, allocator })
            }
            Event::HostAllocate(place, heap) => Some(Acquisition { node, place, allocator: Allocator::Host(heap) }),
            _ => None,
        })
    }

    fn release_at(&self, node: NodeId) -> Option<Release> {
        match self.graph[node].event {
            Event::Call(ref call) if call.is(Role::Releases) => {
                Some(Release { node, place: call.read_handle()?, function: call.api() })
            }
            Event::HostRelease(place, _) => Some(Release { node, place, function: None }),
            _ => None,
        }
    }

    pub fn releases(&self) -> impl Iterator<Item = Release> {
        self.graph.iter().filter_map(|(node, _)| self.release_at(node))
    }

    /// The releases that some path gives this acquisition to.
    pub fn releases_of(&self, acquired: Acquisition) -> Vec<Release> {
        let outcomes = self.follow(Start::after(acquired.node, Some(acquired.place), ()), &mut Released);
        outcomes.iter().filter(|outcome| outcome.is_sure).filter_map(|outcome| self.release_at(outcome.at)).collect()
    }

    /// The first `return`, or the end, that a path reaches while it still holds the acquisition.
    pub fn leak_of(&self, acquired: Acquisition) -> Option<NodeId> {
        let is_aliased = || self.copies_of(acquired.place).iter().any(|&copy| self.graph[copy].is_aliased);
        if self.graph[acquired.place].kind != PlaceKind::Local || is_aliased() {
            return None;
        }
        let find = |looks_up_calls, only_edge| {
            let mut rule = Leaks { flow: self, acquired, looks_up_calls, only_edge };
            let outcomes = self.follow(Start::after(acquired.node, Some(acquired.place), ()), &mut rule);
            outcomes.iter().find(|outcome| outcome.is_sure).map(|outcome| outcome.at)
        };
        // Most functions lose nothing, and that shows without looking up what they call.
        find(false, None)?;
        // One side of an unread test is the failed acquisition, which owns nothing. So both sides must leak.
        match self.graph[acquired.node]
            .event
            .call()
            .and_then(Call::status)
            .and_then(|(status, _)| self.unread_test_of(status))
        {
            Some(test) => Some(find(true, Some((test, 0)))?.max(find(true, Some((test, 1)))?)),
            None => find(true, None),
        }
    }
}

struct Released;

impl Typestate for Released {
    type State = ();
    type Verdict = ();
    const CALLS_SUCCEED: bool = false;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<()> {
        match step.action {
            Action::IsReleased => Next::End(()),
            _ if step.is_subject_lost() => Next::Stop,
            _ => Next::Go,
        }
    }
}

struct Leaks<'a> {
    flow: &'a Flow<'a>,
    acquired: Acquisition,
    looks_up_calls: bool,
    /// A test of which only this edge is taken.
    only_edge: Option<(NodeId, usize)>,
}

impl Typestate for Leaks<'_> {
    type State = ();
    type Verdict = ();
    const CALLS_SUCCEED: bool = false;
    const WANTS_ONE: bool = true;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<()> {
        match step.action {
            Action::IsReleased | Action::IsStored | Action::IsHandedOver | Action::Opaque => Next::Stop,
            Action::Call(call)
                if call.is(Role::ReleasesAll) || (self.looks_up_calls && self.may_settle(step.node, call)) =>
            {
                Next::Stop
            }
            Action::Branch(test) if !step.knows(test) && self.may_repeat_the_choice(test) => Next::Stop,
            Action::Exit(Exit::Return | Exit::End) if !self.flow.graph[step.node].is_spliced => Next::End(()),
            _ => Next::Go,
        }
    }

    fn allows(&self, node: NodeId, edge: usize) -> bool {
        self.only_edge.is_none_or(|(test, only)| node != test || edge == only)
    }
}

impl Leaks<'_> {
    /// Whether a callee may end the process or release everything.
    fn may_settle(&self, node: NodeId, call: &Call) -> bool {
        let summary = self.flow.summary(call);
        summary.stops.is_certain()
            || summary.releases_all.is_possible()
            || (summary.stops.is_possible() && summary.stops.is_guessed() && !self.flow.runs_on_success(node))
    }

    /// What chose this acquisition may choose its release, by enumerators that no single fact tells apart.
    fn may_repeat_the_choice(&self, test: &Test) -> bool {
        let (flow, acquired) = (self.flow, self.acquired);
        matches!(test.constant, Constant::Symbol(_))
            && flow.graph[test.place].kind != PlaceKind::Condition
            && flow.is_tested_before(test.place, acquired.node)
            && flow.budget.spend(flow.graph.nodes.len() / 8)
            && flow.releases().any(|release| release.place == acquired.place)
    }
}
