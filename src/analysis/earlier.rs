//! Looks back from a node to what last ran before it.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::flow::Flow;
use super::status_use::StatusUse;
use crate::api::Role;
use crate::ir::{ENTRY, Event, NodeId};
use crate::limits;

impl Flow<'_> {
    /// The last node that is `wanted` on each path to `node`, or else the entry. `None` if they lie too far back.
    pub fn last_before(&self, node: NodeId, wanted: impl Fn(NodeId) -> bool) -> Option<SmallVec<[NodeId; 4]>> {
        let (mut found, mut seen, mut pending) = (SmallVec::new(), FxHashSet::default(), vec![node]);
        while let Some(later) = pending.pop() {
            if seen.len() > limits::NEARBY_NODES {
                return None;
            }
            for &(id, _) in self.predecessors().of_node(later).iter().filter(|&&(id, _)| seen.insert(id)) {
                if id == ENTRY || wanted(id) { found.push(id) } else { pending.push(id) }
            }
        }
        Some(found)
    }

    /// Whether the read of the last error at `node` may be the first sign of a failure: one of a launch, or of a call
    /// whose status was dropped.
    pub fn may_bring_news(&self, node: NodeId) -> bool {
        let is_unseen = |id: NodeId| match &self.graph[id].event {
            Event::Call(call) if call.is(Role::ReadsLastError) => false,
            Event::Call(call) if let Some(function) = call.api() => {
                function.family.status.last_error.is_some() && self.status_use(id, call) != StatusUse::Used
            }
            Event::Call(call) => self.summary(call).launches.is_possible() || self.runs_checking_library(id, call),
            event => matches!(event, Event::Launch(_)),
        };
        let reads = |id: NodeId| self.graph[id].event.call().is_some_and(|call| call.is(Role::ReadsLastError));
        self.last_before(node, |id| reads(id) || is_unseen(id)).is_none_or(|found| found.into_iter().any(is_unseen))
    }
}
