//! What is sure to run: on every call of a function, or before some other event.

use rustc_hash::FxHashSet;

use super::tracked::Tracked;
use crate::api::{self, Role};
use crate::ir::{ENTRY, Event, NOWHERE, Node, NodeId, PlaceId};
use crate::vfs::Location;

impl Tracked<'_> {
    /// Whether `node` runs on every path on which no call fails.
    pub fn is_unavoidable(&self, node: NodeId) -> bool {
        let find = || {
            // Nodes are in source order, so one is avoidable just if an edge leaps over it or a `return` precedes it.
            let (mut unavoidable, mut farthest) = (vec![false; self.graph.nodes.len()], ENTRY);
            for (id, node) in self.graph.iter().filter(|&(id, _)| self.flow.runs_on_success(id)) {
                unavoidable[id as usize] = farthest <= id;
                let leaves = matches!(node.event, Event::Return(_) | Event::Opaque);
                farthest = self.flow.expected_successors(id).fold(if leaves { NOWHERE } else { farthest }, NodeId::max);
            }
            unavoidable
        };
        self.unavoidable.get_or_init(find)[node as usize]
    }

    /// The same, given that the `subject` is not null.
    pub fn is_unavoidable_for(&self, node: NodeId, subject: Option<PlaceId>) -> bool {
        let exits = self.graph.iter().filter(|&(id, exit)| {
            matches!(exit.event, Event::Return(_) | Event::End(_)) && self.flow.runs_on_success(id)
        });
        subject.is_some() && exits.into_iter().all(|(exit, _)| self.always_precedes(node, exit, subject))
    }

    /// Whether every path to `later` passes `earlier`, given that the `subject` is not null.
    pub fn always_precedes(&self, earlier: NodeId, later: NodeId, subject: Option<PlaceId>) -> bool {
        let (mut reached, mut pending) = (FxHashSet::from_iter([ENTRY, earlier]), vec![ENTRY]);
        while let Some(node) = pending.pop().filter(|_| self.flow.spend(2)) {
            let mut next = self.graph[node].next;
            if let Event::Test(test) = &self.graph[node].event
                && Some(test.place) == subject
                && test.constant.number() == Some(0)
            {
                next[0] = NOWHERE;
            }
            pending.extend(next.into_iter().filter(|&next| next != NOWHERE && reached.insert(next)));
        }
        earlier != later && !reached.contains(&later) && !self.flow.is_exhausted()
    }

    /// The first branch on whether the call at `node` succeeded, where it does not show which side means that.
    pub fn unread_test_after(&self, node: NodeId, resource: Option<PlaceId>) -> Option<NodeId> {
        const FARTHEST: usize = 256;
        let (graph, call) = (self.graph, self.graph[node].event.call()?);
        if let Some(test) = call.status().and_then(|(status, _)| self.flow.unread_test_of(status)) {
            return Some(test);
        }
        let later = || graph.iter().skip(node as usize + 1).take(FARTHEST);
        let gives_resource = resource.is_some_and(|it| call.results.contains(&it));
        let is_in_statement = |other: &Node| other.statement == graph[node].statement;
        let is_outcome = |place: PlaceId| {
            let stores = |(_, other): (NodeId, &Node)| matches!(other.event, Event::Store { to, .. } if to == place && is_in_statement(other) && !other.is_spliced);
            !graph[place].carries_status && later().any(stores)
        };
        let judges_it = |(_, other): &(NodeId, &Node)| match &other.event {
            _ if other.successors().count() < 2 || other.next[0] == other.next[1] => false,
            _ if call.family.is_none() && is_in_statement(other) => true,
            event => matches!(event, Event::Test(test) if is_outcome(test.place)),
        };
        later().find(judges_it).filter(|_| !gives_resource).map(|(id, _)| id)
    }

    /// The calls of the runtime or the driver that are sure to run when `node` does.
    pub fn certain_calls_at(&self, node: NodeId) -> Vec<(&'static api::Function, Location)> {
        let Some(call) = self.graph[node].event.call() else { return Vec::new() };
        match (call.api(), call.callee()) {
            (Some(function), _) if function.is(Role::NeedsContext) => vec![(function, self.location(node))],
            (_, Some(callee)) if self.may_have_role(call, Role::NeedsContext) => {
                self.project.certain_calls(&callee, self.depth).to_vec()
            }
            _ => Vec::new(),
        }
    }

    /// The first call of each API function that is sure to run.
    pub(super) fn certain_calls(&self) -> Vec<(&'static api::Function, Location)> {
        let mut seen = FxHashSet::default();
        let calls = self.graph.calls().filter(|&(node, _)| self.is_unavoidable(node));
        calls
            .flat_map(|(node, _)| self.certain_calls_at(node))
            .filter(|(function, _)| seen.insert(function.name))
            .collect()
    }
}
