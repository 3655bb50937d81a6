//! Removes the nodes that do nothing: labels, and branches whose arms are empty.

use super::graph::{Event, Graph};
use super::ids::{ENTRY, NOWHERE, NodeId};

pub fn without_empty_nodes(mut graph: Graph) -> Graph {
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
    graph.places.shrink_to_fit();
    graph.computations.shrink_to_fit();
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
