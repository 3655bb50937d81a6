use std::collections::BTreeMap;

use super::context::Context;
use super::draft::Draft;
use crate::api::{Memory, Role};
use crate::lifetimes::Tracked;

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let graph = tracked.graph;
    if graph.has_own_managed_rules || graph.calls().any(|(_, call)| call.is(Role::AttachesManaged)) {
        return;
    }
    // Finding where each pointer leads costs far more than this.
    if !graph.iter().any(|(node, _)| tracked.leaves_kernel_running(node)) {
        return;
    }
    let accesses: BTreeMap<_, _> =
        tracked.host_accesses(Memory::Managed).into_iter().map(|(node, _, at)| (node, at)).collect();
    let mut races = tracked.during_kernels(&accesses.keys().copied().collect::<Vec<_>>());
    races.dedup_by_key(|&mut (access, _)| (context.line(graph[access].span), context.text(graph[access].span)));
    for (access, launch) in races {
        let touched = context.quote(graph[access].span);
        let message = format!("the host touches managed memory in `{touched}` while a kernel may be running");
        let label = "this races with it, and faults on a device without `concurrentManagedAccess`";
        let draft = Draft::at(&graph[access], message).label(graph[launch].span, "this may still be running");
        drafts.push(
            draft.through(tracked, access, accesses[&access], label).help("synchronize the device or the stream first"),
        );
    }
}
