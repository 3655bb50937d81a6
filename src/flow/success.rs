//! Where control can go after a call if no call fails.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Flow;
use super::graph::{NOWHERE, NodeId};

#[derive(Default)]
pub struct SuccessPaths {
    origin: Option<NodeId>,
    reached: FxHashSet<NodeId>,
    pending: BinaryHeap<Reverse<NodeId>>,
    /// For each node of a long unit, the numbers that a depth-first search gave to it and to those below it.
    subtrees: Option<Vec<Range<u32>>>,
}

impl Flow<'_> {
    /// Whether `node` runs after `origin` only if some call failed.
    pub fn is_failure_only(&self, origin: NodeId, node: NodeId) -> bool {
        let failures = |node| self.expectation(node).map(|known| known.failures);
        failures(node) > failures(origin) || !self.is_reached_on_success(origin, node)
    }

    fn expected_successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let edges = self.graph[node].next.into_iter().enumerate();
        edges.filter(move |&(edge, next)| next != NOWHERE && self.is_expected(node, edge)).map(|(_, next)| next)
    }

    fn is_reached_on_success(&self, origin: NodeId, target: NodeId) -> bool {
        let cache = &mut *self.success_paths.borrow_mut();
        if self.shortcuts().is_some() && origin != target {
            let subtrees = cache.subtrees.get_or_insert_with(|| self.subtrees());
            if subtrees[origin as usize].contains(&subtrees[target as usize].start) {
                return true;
            }
        }
        if cache.origin.replace(origin) != Some(origin) {
            (cache.reached, cache.pending) = (FxHashSet::default(), BinaryHeap::from([Reverse(origin)]));
        }
        // The search goes on where it stopped, in source order, so a near target costs little.
        while !cache.reached.contains(&target) && self.budget.spend(2) {
            let Some(Reverse(node)) = cache.pending.pop() else { return false };
            cache
                .pending
                .extend(self.expected_successors(node).filter(|&next| cache.reached.insert(next)).map(Reverse));
        }
        true
    }

    /// The search takes the nearer successor first, so that what follows a branch lies below its body too.
    fn subtrees(&self) -> Vec<Range<u32>> {
        let mut subtrees = vec![0..0; self.graph.nodes.len()];
        let (mut count, mut path) = (0, Vec::new());
        let mut roots = self.graph.iter().map(|(id, _)| id);
        loop {
            let is_new = |&node: &NodeId| subtrees[node as usize].start == 0;
            let next = match path.last() {
                Some(&node) => self.expected_successors(node).filter(is_new).min(),
                None => roots.find(is_new),
            };
            if let Some(next) = next {
                count += 1;
                subtrees[next as usize].start = count;
                path.push(next);
            } else if let Some(done) = path.pop() {
                subtrees[done as usize].end = count + 1;
            } else {
                return subtrees;
            }
        }
    }
}
