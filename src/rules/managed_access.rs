use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Body, Context, Draft};
use crate::api::Role;
use crate::flow::{Allocator, Constant, ENTRY, Event, Fact, Graph, NOWHERE, NodeId, Start, Test, Usage};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let (graph, flow) = (body.graph, &body.flow);
    if body.is_device || !graph.vars.iter().any(|var| var.is_managed) || is_undecidable(context, body) {
        return;
    }
    // A pointer that is managed on only some paths may be chosen by a flag that does not show.
    let others = flow
        .acquisitions()
        .filter(|acquired| !matches!(acquired.allocator, Allocator::Api(_, resource) if resource.managed));
    let mixed: FxHashSet<_> = others.flat_map(|acquired| flow.copies_of(acquired.var)).collect();
    let mut accesses: FxHashMap<NodeId, NodeId> = FxHashMap::default();
    for launch in unguarded(graph).into_iter().filter(|&node| is_launch(&graph[node].event)) {
        flow.walk(Start { node: launch, subject: None, calls_succeed: true, tag: () }, |at, path| {
            match &graph[at].event {
                Event::Use { var, usage: Usage::Access } if graph[*var].is_managed && !mixed.contains(var) => {
                    _ = accesses.entry(at).or_insert(launch)
                }
                Event::Test(test) if asks_concurrency(graph, test) => {
                    path.facts.set(test.var, Some(Fact::Is(Constant::ZERO)))
                }
                // The later launch answers for what follows it.
                event if is_launch(event) => return false,
                Event::Call(call) => return !call.is(Role::Synchronizes),
                Event::Invoke { callee, .. } => {
                    return !flow.effects(callee).synchronizes && flow.effects(callee).stops.is_none();
                }
                Event::Opaque | Event::Closure(_) => return false,
                _ => {}
            }
            true
        });
    }
    let mut accesses: Vec<_> = accesses.into_iter().collect();
    accesses.sort_unstable();
    accesses.dedup_by_key(|(access, _)| (context.line(graph[*access].span), context.text(graph[*access].span)));
    for (access, launch) in accesses {
        let node = &graph[access];
        let message =
            format!("the host touches managed memory in `{}` while a kernel may be running", context.quote(node.span));
        let draft =
            Draft::new(node.span, node.statement, message).label(graph[launch].span, "this may still be running");
        let draft =
            draft.label(node.span, "this races with it, and faults on a device without `concurrentManagedAccess`");
        drafts.push(draft.help("synchronize the device or the stream first"));
    }
}

fn is_launch(event: &Event) -> bool {
    matches!(event, Event::Launch(..)) || event.call().is_some_and(|call| call.is(Role::Launches))
}

fn asks_concurrency(graph: &Graph, test: &Test) -> bool {
    graph[test.var].is_concurrency_flag && !graph[test.var].is_verdict
}

/// Memory attached to a stream or to the host has rules of its own, as may a test that is not understood.
fn is_undecidable(context: &Context, body: &Body) -> bool {
    let text = context.text(body.span());
    let asks = text.contains("oncurrentManagedAccess") || text.contains("CONCURRENT_MANAGED_ACCESS");
    let is_understood = body.graph.has(
        |event| matches!(event, Event::Test(test) if asks_concurrency(body.graph, test) && test.verdict.is_none()),
    );
    (asks && !is_understood)
        || text.contains("AttachHost")
        || body.graph.calls().any(|(_, call)| call.is(Role::AttachesManaged))
}

/// The nodes that run on a device without concurrent access, in order.
fn unguarded(graph: &Graph) -> Vec<NodeId> {
    let (mut reached, mut pending) = (FxHashSet::from_iter([ENTRY]), vec![ENTRY]);
    while let Some(node) = pending.pop() {
        let mut next = graph[node].next;
        if let Event::Test(test) = &graph[node].event
            && asks_concurrency(graph, test)
        {
            next[usize::from(test.constant.number() == Some(0))] = NOWHERE;
        }
        pending.extend(next.into_iter().filter(|&next| next != NOWHERE && reached.insert(next)));
    }
    let mut nodes: Vec<NodeId> = reached.into_iter().collect();
    nodes.sort_unstable();
    nodes
}
