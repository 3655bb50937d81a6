//! What a function does about failures, which tells whether a new exception in it would be welcome.

use super::body::Body;
use super::failure::{Ending, FailurePath};
use super::status_use::StatusUse;
use crate::api::Role;
use crate::ir::NodeId;

#[derive(Clone, Copy)]
pub struct Attitude {
    /// The first release whose status it drops. From there on it is cleaning up as best it can.
    pub cleans_up_from: Option<NodeId>,
    /// It goes on after some failure, or returns it. A probe does so, which drops the status of `cuInit` and
    /// answers `False` when the next call fails.
    pub tolerates_a_failure: bool,
}

impl Attitude {
    pub fn of(Body { graph, flow, .. }: &Body) -> Self {
        let goes_on = |path: &FailurePath| match path.verdict {
            Ending::Throws | Ending::Aborts | Ending::HandedOn => false,
            ending => path.state.is_inspected || ending == Ending::Yielded,
        };
        let (used, dropped): (Vec<_>, Vec<_>) =
            graph.status_calls().partition(|&(node, call)| flow.status_use(node, call) == StatusUse::Used);
        Self {
            cleans_up_from: dropped.iter().find(|(_, call)| call.is(Role::Cleanup)).map(|&(node, _)| node),
            tolerates_a_failure: used.iter().any(|&(node, call)| flow.any_failure(node, call).iter().any(goes_on)),
        }
    }
}
