//! What is sure to run whenever a function does.

use rustc_hash::FxHashSet;

use super::flow::Flow;
use crate::ir::{ENTRY, Event, NodeId, PlaceId};

impl Flow<'_> {
    /// Whether `node` runs on every path on which no call fails, given that the `subject` is not null.
    pub fn is_unavoidable(&self, node: NodeId, subject: Option<PlaceId>) -> bool {
        let (mut reached, mut pending) = (FxHashSet::from_iter([ENTRY, node]), vec![ENTRY]);
        while let Some(id) = pending.pop().filter(|_| self.spend(2)) {
            let null_side = match &self.graph[id].event {
                Event::Return(_) | Event::End(_) | Event::Opaque => return false,
                Event::Test(test) if Some(test.place) == subject && test.constant.number() == Some(0) => {
                    Some(self.graph[id].next[0])
                }
                _ => None,
            };
            pending
                .extend(self.expected_successors(id).filter(|&next| Some(next) != null_side && reached.insert(next)));
        }
        !self.is_exhausted()
    }
}
