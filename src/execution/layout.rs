//! The loops of a graph, and how long each of its variables is needed.

use std::collections::BTreeMap;

use crate::ir::{Computation, Event, Graph, NOWHERE, NodeId, PlaceId, PlaceKind, Timing, Value};

/// Nodes are in the order of the source, so a loop is the range from the target of a backward edge to its last source.
#[derive(Clone, Copy)]
pub struct Loop {
    pub head: NodeId,
    pub end: NodeId,
    /// Where its condition starts. `None` for `for (;;)` and for a `goto`.
    pub test: Option<NodeId>,
}

impl Loop {
    pub fn holds(self, node: NodeId) -> bool {
        (self.head..=self.end).contains(&node)
    }
}

pub struct Layout {
    /// By head.
    pub loops: BTreeMap<NodeId, Loop>,
    /// For each node, the head of the innermost loop around it.
    innermost: Vec<NodeId>,
    /// For each place, the last node that may need it.
    needed_until: Vec<NodeId>,
}

impl Layout {
    pub fn of(graph: &Graph) -> Self {
        let mut loops: BTreeMap<NodeId, Loop> = BTreeMap::new();
        let mut mentions = vec![(NOWHERE, 0); graph.places.len()];
        for (id, node) in graph.iter() {
            for head in node.successors().filter(|&next| next <= id) {
                loops.insert(head, Loop { head, end: id, test: None });
            }
            graph.each_place(&node.event, &mut |place| {
                let (first, last) = &mut mentions[place.0 as usize];
                (*first, *last) = (id.min(*first), id);
            });
        }
        // For each node, the end of the outermost loop around it.
        let (mut innermost, mut outermost) = (Vec::new(), Vec::new());
        let mut open: Vec<Loop> = Vec::new();
        for (id, node) in graph.iter().filter(|_| !loops.is_empty()).collect::<Vec<_>>() {
            open.retain(|around| id <= around.end);
            open.extend(loops.get(&id));
            innermost.push(open.last().map_or(NOWHERE, |around| around.head));
            outermost.push(
                open.first().map_or((NOWHERE, 0), |it| (it.head, open.iter().map(|it| it.end).max().unwrap_or(id))),
            );
            if let Some(around) = open.last().filter(|_| node.timing == Timing::LoopTest) {
                loops.entry(around.head).and_modify(|it| _ = it.test.get_or_insert(id));
            }
        }
        let needed_until = |(place, &(first, last)): (PlaceId, &(NodeId, NodeId))| {
            let is_within_statement = graph[place].kind == PlaceKind::Temporary && graph[place].name.is_none();
            let is_parameter = matches!(graph[place].kind, PlaceKind::Parameter(_));
            match outermost.get(last as usize) {
                Some(&(head, end)) if head != NOWHERE && (first < head || is_parameter || !is_within_statement) => end,
                _ => last,
            }
        };
        let mut needed_until: Vec<NodeId> = graph.place_ids().zip(&mentions).map(needed_until).collect();
        // A lambda can run at any later time.
        graph.captures.iter().for_each(|&(_, place)| needed_until[place.0 as usize] = NOWHERE);
        Self { loops, innermost, needed_until }
    }

    pub fn loop_around(&self, node: NodeId) -> Option<Loop> {
        self.loops.get(self.innermost.get(node as usize)?).copied()
    }

    pub fn is_needed(&self, place: PlaceId, at: NodeId) -> bool {
        at <= self.needed_until[place.0 as usize]
    }
}

/// Each place that the loop stores to, and whether it counts: `++i`, `i += n`, `i = i * 2`.
pub fn written_in(graph: &Graph, around: Loop) -> impl Iterator<Item = (PlaceId, bool)> {
    graph.nodes[around.head as usize..=around.end as usize].iter().filter_map(|node| match node.event {
        Event::Store { to, value: Value::Computed(id) } => {
            Some((to, matches!(graph[id], Computation::Binary(_, left, _) if left == Value::Place(to))))
        }
        Event::Store { to, .. } => Some((to, false)),
        _ => None,
    })
}
