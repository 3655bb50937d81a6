use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Action, Allocator, Body, Next, Start, Step, Typestate};
use crate::api::Role;
use crate::ir::{ENTRY, Event, Graph, NOWHERE, NodeId, PlaceId};

/// One state, "a kernel may be running", which lasts until a wait.
struct Running<'a> {
    body: &'a Body<'a>,
    /// A pointer that is managed on only some paths may be chosen by a flag that does not show.
    sometimes_unmanaged: FxHashSet<PlaceId>,
}

impl Typestate for Running<'_> {
    type State = ();
    type Verdict = ();
    const CALLS_SUCCEED: bool = true;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<()> {
        let graph = self.body.graph;
        match step.action {
            Action::Access(place) if graph[place].is_managed && !self.sometimes_unmanaged.contains(&place) => {
                Next::Note(())
            }
            // The later launch answers for what follows it.
            _ if is_launch(&graph[step.node].event) => Next::Stop,
            Action::Call(call) => {
                let summary = self.body.flow.summary(call);
                let ends = call.is(Role::Synchronizes) || summary.waits.is_possible() || summary.stops.is_certain();
                if ends { Next::Stop } else { Next::Go }
            }
            Action::Opaque | Action::MakeClosure => Next::Stop,
            _ => Next::Go,
        }
    }

    fn assumes_zero(&self, _: NodeId, place: PlaceId) -> bool {
        asks_concurrency(self.body.graph, place)
    }
}

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let (graph, flow) = (body.graph, &body.flow);
    if body.function.is_device
        || !graph.places.iter().any(|place| place.is_managed)
        || graph.has_own_managed_rules
        || graph.calls().any(|(_, call)| call.is(Role::AttachesManaged))
    {
        return;
    }
    let others =
        flow.acquisitions().filter(|it| !matches!(it.allocator, Allocator::Api(_, resource) if resource.managed));
    let mut rule =
        Running { body, sometimes_unmanaged: others.flat_map(|acquired| flow.copies_of(acquired.place)).collect() };
    let mut accesses = BTreeMap::new();
    for launch in without_concurrent_access(graph).into_iter().filter(|&node| is_launch(&graph[node].event)) {
        for outcome in flow.follow(Start::after(launch, None, ()), &mut rule).iter().filter(|outcome| outcome.is_sure) {
            accesses.entry(outcome.at).or_insert(launch);
        }
    }
    let mut accesses: Vec<_> = accesses.into_iter().map(|(access, launch)| (&graph[access], &graph[launch])).collect();
    accesses.dedup_by_key(|(access, _)| (context.line(access.span), context.text(access.span)));
    for (access, launch) in accesses {
        let message = format!(
            "the host touches managed memory in `{}` while a kernel may be running",
            context.quote(access.span)
        );
        let draft = Draft::at(access, message)
            .label(launch.span, "this may still be running")
            .label(access.span, "this races with it, and faults on a device without `concurrentManagedAccess`");
        drafts.push(draft.help("synchronize the device or the stream first"));
    }
}

fn is_launch(event: &Event) -> bool {
    matches!(event, Event::Launch(_)) || event.call().is_some_and(|call| call.is(Role::Launches))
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
