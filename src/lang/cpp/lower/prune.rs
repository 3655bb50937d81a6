//! Removes what no analysis can learn from: labels, empty branches, and tests that nothing correlates with.

use crate::ir::{ENTRY, Event, Graph, NOWHERE, NodeId, PlaceId, PlaceKind, Value};

pub fn prune(mut graph: Graph) -> Graph {
    let matters = places_that_matter(&graph);
    let matters = |place: PlaceId| matters[place.0 as usize];
    let places = &graph.places;
    let is_global = |place: PlaceId| places[place.0 as usize].kind.is_outside() && !places[place.0 as usize].is_tracked;
    for node in &mut graph.nodes {
        match &node.event {
            Event::Store { to, value } if !matters(*to) && !value.pointer().is_some_and(matters) => {
                node.event = Event::Pass
            }
            Event::Test(test) if !matters(test.place) || (node.is_spliced && is_global(test.place)) => {
                node.event = Event::Pass
            }
            Event::HostAllocate(place, _) | Event::HostRelease(place, _) if !matters(*place) => {
                node.event = Event::Pass
            }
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

fn places_that_matter(graph: &Graph) -> Vec<bool> {
    // A test matters only if another test, a store or a caller's argument can tell its outcome.
    let mut tests = vec![0u32; graph.places.len()];
    let mut is_stored = vec![false; graph.places.len()];

    let mut matters: Vec<bool> = graph
        .places
        .iter()
        .map(|place| place.is_tracked || place.is_concurrency_flag || place.is_template_flag)
        .collect();

    let is_wrapper = graph.given_statuses().next().is_some();
    let mut yielded = Vec::new();
    for node in &graph.nodes {
        match &node.event {
            // A logging macro tests the same global at each use, and following that only multiplies paths.
            Event::Test(test) if node.is_spliced && graph[test.place].kind.is_outside() => {}
            Event::Test(test) => tests[test.place.0 as usize] += 1,
            Event::Store { to, value } => is_stored[to.0 as usize] |= *value != Value::Unknown,
            // A wrapper may yield a constant for each outcome of its status, which its user then tests.
            Event::End(Value::Place(place)) | Event::Return(Value::Place(place)) if is_wrapper => yielded.push(*place),
            Event::Call(call) => call.handle().into_iter().for_each(|handle| matters[handle.0 as usize] = true),

            _ => {}
        }
    }
    yielded.iter().for_each(|place| matters[place.0 as usize] |= is_stored[place.0 as usize]);
    for (index, place) in graph.places.iter().enumerate() {
        matters[index] |=
            tests[index] + u32::from(is_stored[index] || matches!(place.kind, PlaceKind::Parameter(_))) > 1;
    }
    for node in graph.nodes.iter().rev() {
        let (to, from) = match &node.event {
            Event::Store { to, value: Value::Place(from) } => (*to, *from),
            Event::Test(test) if let Some((to, _)) = test.verdict => (to, test.place),
            _ => continue,
        };
        matters[from.0 as usize] |= matters[to.0 as usize];
    }
    matters
}
