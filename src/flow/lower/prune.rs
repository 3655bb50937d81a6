//! Removes what no analysis can learn from: labels, empty branches, and tests that nothing correlates with.

use crate::flow::graph::{ENTRY, Event, Graph, NOWHERE, NodeId, Value, VarId, VarKind};

pub fn prune(mut graph: Graph) -> Graph {
    let matters = vars_that_matter(&graph);
    let matters = |var: VarId| matters[var.0 as usize];
    let vars = &graph.vars;
    let is_global = |var: VarId| vars[var.0 as usize].kind == VarKind::Outside && !vars[var.0 as usize].is_tracked;
    for node in &mut graph.nodes {
        match &node.event {
            Event::Store { to, value } if !matters(*to) && !value.var().is_some_and(matters) => {
                node.event = Event::Pass
            }
            Event::Test(test) if !matters(test.var) || (node.is_spliced && is_global(test.var)) => {
                node.event = Event::Pass
            }
            Event::HostAllocate(var, _) | Event::HostRelease(var, _) if !matters(*var) => node.event = Event::Pass,
            _ => {}
        }
    }
    let mut skips = Skips::of(&graph);
    // Inner branches come later in the source, so going backwards empties them first.
    for (id, node) in
        graph.iter().rev().filter(|(_, node)| matches!(node.event, Event::Pass) && node.next[1] != NOWHERE)
    {
        match node.next.map(|next| skips.resolve(next)) {
            [first, second] if first == second || second == id => skips.to[id as usize] = first,
            [first, second] if first == id => skips.to[id as usize] = second,
            _ => {}
        }
    }
    let mut new_ids = Vec::with_capacity(graph.nodes.len());
    let mut kept = 0;
    for id in 0..graph.nodes.len() as NodeId {
        let stays = skips.to[id as usize] == id;
        new_ids.push(if stays { kept } else { NOWHERE });
        kept += NodeId::from(stays);
    }
    let mut ids = new_ids.iter();
    graph.nodes.retain_mut(|node| {
        let stays = ids.next() != Some(&NOWHERE);
        if stays {
            node.next = node.next.map(|next| new_ids.get(skips.resolve(next) as usize).copied().unwrap_or(NOWHERE));
        }
        stays
    });
    graph.nodes.shrink_to_fit();
    graph
}

/// For each node, one that it leads to without any event between; itself if it stays.
struct Skips {
    to: Vec<NodeId>,
    trail: Vec<NodeId>,
}

impl Skips {
    fn of(graph: &Graph) -> Self {
        let is_empty =
            |id, event: &Event, next: [NodeId; 2]| id != ENTRY && matches!(event, Event::Pass) && next[1] == NOWHERE;
        let to = graph
            .iter()
            .map(|(id, node)| if is_empty(id, &node.event, node.next) { node.next[0] } else { id })
            .collect();
        Self { to, trail: Vec::new() }
    }

    /// An endless empty loop leads nowhere.
    fn resolve(&mut self, mut id: NodeId) -> NodeId {
        while id != NOWHERE && self.to[id as usize] != id {
            self.trail.push(id);
            id = std::mem::replace(&mut self.to[id as usize], NOWHERE);
        }
        for passed in self.trail.drain(..) {
            self.to[passed as usize] = id;
        }
        id
    }
}

fn vars_that_matter(graph: &Graph) -> Vec<bool> {
    // A test matters only if another test or a store can tell its outcome.
    let mut tests = vec![0u32; graph.vars.len()];
    let mut is_stored = vec![false; graph.vars.len()];
    let is_bound = |kind| matches!(kind, VarKind::Parameter(_));
    let mut matters: Vec<bool> =
        graph.vars.iter().map(|var| var.is_tracked || var.is_concurrency_flag || var.is_template_flag).collect();
    let has_subject = graph.vars.iter().any(|var| is_bound(var.kind) && var.carries_status);
    for node in &graph.nodes {
        match &node.event {
            // A logging macro tests the same global at each use, and following that only multiplies paths.
            Event::Test(test) if node.is_spliced && graph[test.var].kind == VarKind::Outside => {}
            Event::Test(test) => tests[test.var.0 as usize] += 1,
            Event::Store { to, value } => is_stored[to.0 as usize] |= *value != Value::Unknown,
            Event::Call(call) => call.handle.into_iter().for_each(|handle| matters[handle.0 as usize] = true),
            Event::HostRelease(var, _) => matters[var.0 as usize] |= graph[*var].kind == VarKind::Outside,
            _ => {}
        }
    }
    for (index, var) in graph.vars.iter().enumerate() {
        matters[index] |= tests[index] + u32::from(is_stored[index] || (has_subject && is_bound(var.kind))) > 1;
    }
    for node in graph.nodes.iter().rev() {
        let (to, from) = match &node.event {
            Event::Store { to, value: Value::Var(from) } => (*to, *from),
            Event::Test(test) if let Some((to, _)) = test.verdict => (to, test.var),
            _ => continue,
        };
        let allocates_member = graph[to].kind == VarKind::Outside && graph[from].kind == VarKind::Temporary;
        matters[from.0 as usize] |= matters[to.0 as usize] || allocates_member;
    }
    matters
}
