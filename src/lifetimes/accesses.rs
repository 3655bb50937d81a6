//! Where the host touches one kind of memory, and whether a kernel may be running then.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::touch::Holders;
use super::tracked::Tracked;
use crate::analysis::{Action, Next, Start, StatusUse, Step, Typestate};
use crate::api::{Memory, Role};
use crate::ir::{BuildFlags, ENTRY, Event, Graph, NOWHERE, NodeId, PlaceId, Test, Usage, Value};
use crate::vfs::Location;

impl Tracked<'_> {
    /// Each node at which the host dereferences such memory, with the pointer and the access, which may be in a callee.
    pub fn host_accesses(&self, memory: Memory) -> Vec<(NodeId, PlaceId, Location)> {
        let mut known = FxHashMap::default();
        let mut is_wanted = |place: PlaceId| {
            let is_declared_so = memory == Memory::Managed && self.graph[place].is_managed;
            let find = || {
                is_declared_so
                    || (self.may_be_allocated(place)
                        && self.pointee_placement(place).is_some_and(|it| it.memory == memory && !it.is_by_class))
            };
            *known.entry(place).or_insert_with(find)
        };
        let mut found = Vec::new();
        for (node, event) in self.graph.iter().map(|(id, node)| (id, &node.event)) {
            match *event {
                // For a device pointer, `p->array` or `p[i].array` may only compute an address.
                Event::Use { place, usage }
                    if usage.touches_memory() && (usage != Usage::Member || memory == Memory::Managed) =>
                {
                    let only_locates = memory == Memory::Device
                        && usage == Usage::Access
                        && self.graph[place].shape.has_array_elements;
                    found.extend((!only_locates && is_wanted(place)).then(|| (node, place, self.location(node))));
                }
                Event::Call(ref call) if call.api().is_none() => {
                    for place in
                        call.arguments.iter().filter_map(|value| value.pointer()).filter(|&place| is_wanted(place))
                    {
                        let is_own_affair = memory == Memory::Managed && self.may_wait(node, BuildFlags::ALL);
                        let access = self.touch(node, &Holders::of([place])).accessed_at.filter(|_| !is_own_affair);
                        found.extend(access.map(|at| (node, place, at)));
                    }
                }
                _ => {}
            }
        }
        found.retain(|&(node, ..)| self.flow.is_reachable(node));
        found
    }

    /// Spares the search of the project for the many fields that no CUDA call in this file fills.
    fn may_be_allocated(&self, place: PlaceId) -> bool {
        !self.graph[place].kind.is_outside()
            || self.field(place).is_some_and(|field| self.project.is_filled_in_file(field))
    }

    /// Those of the sorted `nodes` that a launch can reach with no wait between, each with that launch.
    pub fn during_kernels(&self, nodes: &[NodeId]) -> Vec<(NodeId, NodeId)> {
        let (mut rule, mut found) = (Running { tracked: self, nodes }, BTreeMap::new());
        let reachable = if nodes.is_empty() { Vec::new() } else { without_concurrent_access(self.graph) };
        for launch in reachable.into_iter().filter(|&node| self.leaves_kernel_running(node)) {
            for outcome in self.flow.follow(Start::after(launch, None, ()), &mut rule).iter().filter(|it| it.is_sure) {
                found.entry(outcome.at).or_insert(launch);
            }
        }
        found.into_iter().collect()
    }

    pub fn leaves_kernel_running(&self, node: NodeId) -> bool {
        match &self.graph[node].event {
            Event::Call(call) if call.api().is_none() => {
                let summary = self.flow.summary(call);
                summary.launches.is_possible()
                    && !summary.launches.is_guessed()
                    && !self.may_wait(node, BuildFlags::NONE)
            }
            event => matches!(event, Event::Launch(_)) || event.call().is_some_and(|call| call.is(Role::Launches)),
        }
    }

    /// Whether `place` holds what a poll returned.
    fn holds_poll(&self, place: PlaceId) -> bool {
        let is_poll = |node: NodeId| {
            self.graph[node].event.call().is_some_and(|call| call.is(Role::Polls) && call.results.contains(&place))
        };
        let is_copy = |node: NodeId| matches!(self.graph[node].event, Event::Store { to, value: Value::Place(from) } if to == place && from != place && self.mentions(from).any(|it| self.graph[it].event.call().is_some_and(|call| call.is(Role::Polls))));
        self.mentions(place).any(|node| is_poll(node) || is_copy(node))
    }
}

/// One state, "a kernel may be running", which lasts until a wait.
struct Running<'a> {
    tracked: &'a Tracked<'a>,
    nodes: &'a [NodeId],
}

impl Typestate for Running<'_> {
    type State = ();
    type Verdict = ();
    const CALLS_SUCCEED: bool = false;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<()> {
        let (tracked, flow) = (self.tracked, &self.tracked.flow);
        match step.action {
            _ if self.nodes.binary_search(&step.node).is_ok() => Next::Note(()),
            // The later launch answers for what follows it.
            _ if tracked.leaves_kernel_running(step.node) => Next::Stop,
            // A poll counts on the branch where it has succeeded, or if what it returns is out of sight.
            Action::Call(call) if call.is(Role::Polls) => {
                let tests = |status| {
                    flow.uses_of(status, |_| true)
                        .into_iter()
                        .any(|it| matches!(tracked.graph[it].event, Event::Test(_)))
                };
                let is_followed =
                    flow.status_use(step.node, call) != StatusUse::Used || call.results.iter().copied().any(tests);
                if is_followed { Next::Go } else { Next::Stop }
            }
            Action::Call(call)
                if tracked.may_wait(step.node, BuildFlags::NONE) || flow.summary(call).stops.is_certain() =>
            {
                Next::Stop
            }
            Action::Opaque | Action::MakeClosure => Next::Stop,
            _ => Next::Go,
        }
    }

    fn assumes_zero(&self, node: NodeId, place: PlaceId) -> bool {
        let graph = self.tracked.graph;
        asks_concurrency(graph, place) || graph[node].event.call().is_some_and(|call| !call.is(Role::Polls))
    }

    /// A poll leaves the kernel running only where it says "not ready".
    fn allows(&self, node: NodeId, edge: usize) -> bool {
        match self.tracked.graph[node].event {
            Event::Test(Test { place, constant, .. })
                if self.tracked.graph[place].carries_status && self.tracked.holds_poll(place) =>
            {
                (edge == 0) == constant.is_not_ready()
            }
            _ => true,
        }
    }
}

fn asks_concurrency(graph: &Graph, place: PlaceId) -> bool {
    graph[place].is_concurrency_flag && !graph[place].is_verdict
}

/// The nodes that run on a device without concurrent access, in order.
fn without_concurrent_access(graph: &Graph) -> Vec<NodeId> {
    let (mut reached, mut pending) = (FxHashSet::from_iter([ENTRY]), vec![ENTRY]);
    while let Some(node) = pending.pop() {
        let mut next = graph[node].next;
        if let Event::Test(test) = &graph[node].event
            && asks_concurrency(graph, test.place)
        {
            next[usize::from(test.constant.number() == Some(0))] = NOWHERE;
        }
        pending.extend(next.into_iter().filter(|&next| next != NOWHERE && reached.insert(next)));
    }
    let mut nodes: Vec<NodeId> = reached.into_iter().collect();
    nodes.sort_unstable();
    nodes
}
