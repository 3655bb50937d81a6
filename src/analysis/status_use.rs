//! What becomes of the status that a call returns.

use smallvec::SmallVec;

use super::flow::Flow;
use super::summary::{Effect, Summary};
use crate::ir::{Call, Dropped, Event, Lookup, NodeId, PlaceId, PlaceKind, Value};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusUse {
    Used,
    /// Stored in a local by this node, and never read.
    Unread(NodeId),
    /// Thrown away in so many words; by this node, if with a cast.
    Waived(Option<NodeId>),
    /// Dropped; by this node, unless a macro keeps it in a variable of its own.
    Discarded(Option<NodeId>),
}

impl Flow<'_> {
    pub fn status_use(&self, node: NodeId, call: &Call) -> StatusUse {
        let (graph, next) = (self.graph, self.graph[node].next[0]);
        let Some((status, _)) = call.status() else { return StatusUse::Used };
        // What comes right after the call usually settles it, and spares the function its liveness.
        match graph.after(node).map(|next| &next.event) {
            Some(&Event::Discard { place, how })
                if place == status && how != Dropped::OnPurpose && !graph[next].is_spliced =>
            {
                return StatusUse::Discarded(Some(next));
            }
            Some(&Event::Discard { place, how: Dropped::OnPurpose })
                if place == status && self.takers(status).len() == 1 =>
            {
                return StatusUse::Waived(Some(next));
            }
            Some(&(Event::Delegate { place, .. } | Event::Use { place, .. } | Event::Return(Value::Place(place))))
                if place == status =>
            {
                return StatusUse::Used;
            }
            Some(_) if graph.is_tested_next(node, status) => return StatusUse::Used,
            Some(&Event::Store { to, value }) if value == Value::Place(status) && graph.is_tested_next(next, to) => {
                return StatusUse::Used;
            }
            // A check helper answers for the status that it is given.
            Some(&Event::Store { to, value })
                if value == Value::Place(status)
                    && matches!(graph.after(next).map(|it| &it.event), Some(&Event::Delegate { place, .. }) if place == to) =>
            {
                return StatusUse::Used;
            }
            Some(_) if !self.live_before(next).contains(status) => {}
            _ => return StatusUse::Used,
        }
        let mut found = StatusUse::Discarded(None);
        for taker in self.takers(status) {
            match graph[taker].event {
                Event::Store { to, .. } if graph[to].may_be_unused => return StatusUse::Waived(None),
                Event::Store { to, .. } if graph[to].kind != PlaceKind::Temporary => return StatusUse::Unread(taker),
                Event::Discard { how: Dropped::OnPurpose, .. } => return StatusUse::Waived(Some(taker)),
                Event::Discard { .. } => found = StatusUse::Discarded(Some(taker)),
                // The code that would use it cannot run.
                Event::Use { .. } | Event::Return(Value::Place(_)) => return StatusUse::Used,
                _ => {}
            }
        }
        found
    }

    /// The events that take the status before it gets a name.
    fn takers(&self, status: PlaceId) -> SmallVec<[NodeId; 8]> {
        self.uses_of(status, |copy| self.graph[copy].kind == PlaceKind::Temporary)
    }

    /// Whether this function answers for the call: it is written here, or a macro yields its status.
    pub fn owns(&self, node: NodeId, call: &Call) -> bool {
        let is_yielded = |(status, _)| self.takers(status).iter().any(|&taker| !self.graph[taker].is_spliced);
        !self.graph[node].is_spliced || call.status().is_some_and(is_yielded)
    }

    pub fn is_handled_by_callee(&self, call: &Call) -> bool {
        call.family.is_some_and(|family| family.last_error.is_some()) && self.summary(call).may_have_handled(call)
    }

    /// Whether a read of the last error is a check rather than a clear.
    pub fn is_check(&self, node: NodeId, call: &Call) -> bool {
        matches!(self.status_use(node, call), StatusUse::Used | StatusUse::Unread(_))
    }

    /// Thrust and CUB read the last error after their own launches, and take any that they find for their own.
    pub(super) fn runs_checking_library(&self, node: NodeId, call: &Call) -> bool {
        let Some(callee) = call.callee() else {
            return call.api().is_some_and(|function| {
                function.name.contains("::") && self.status_use(node, call) == StatusUse::Used
            });
        };
        let only_adapts = || ["_cast", "_ptr", "make_"].iter().any(|part| callee.name.text().contains(part));
        matches!(callee.lookup, Lookup::Qualified(owner) if owner.text().contains("thrust") && !only_adapts())
            || self.summary(call).runs_checking_library
    }

    /// What a call of a project's function does about a recorded error. To drop the error that it returns is no check.
    pub(super) fn check_in_callee(&self, node: NodeId, call: &Call, summary: &Summary) -> Effect {
        summary.checks_last_error.only_if(!summary.only_returns_last_error || self.is_check(node, call))
    }

    /// Whether the status of `call` goes nowhere but to a `return`.
    pub(super) fn is_only_returned(&self, call: &Call) -> bool {
        let passes_on = |node: NodeId| match self.graph[node].event {
            Event::Store { to, .. } => !self.graph[to].escapes(),
            ref event => matches!(event, Event::Return(_)),
        };
        call.status().is_some_and(|(status, _)| self.uses_of(status, |_| true).into_iter().all(passes_on))
    }

    /// The first branch on what unread code made of `status`. Which side means failure is not known.
    pub fn unread_test_of(&self, status: PlaceId) -> Option<NodeId> {
        let mut source = status;
        for round in 0..limits::DERIVATIONS {
            let uses = self.uses_of(source, |_| true).into_iter();
            let is_branch =
                |&node: &NodeId| matches!(&self.graph[node].event, Event::Test(test) if test.verdict.is_none());
            if let Some(test) = uses.clone().filter(is_branch).min().filter(|_| round > 0) {
                return Some(test);
            }
            let is_kept = |derived: PlaceId| {
                let drops = |node: NodeId| matches!(self.graph[node].event, Event::Use { .. } | Event::Discard { .. });
                !self.uses_of(derived, |_| false).into_iter().all(drops)
            };
            source = uses.into_iter().find_map(|node| match self.graph[node].event {
                Event::Derive { to, .. } if is_kept(to) => Some(to),
                _ => None,
            })?;
        }
        None
    }
}
