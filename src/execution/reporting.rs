//! Recognises the arms that only report something. They are most of all arms, and no state needs to go through them.

use smallvec::{SmallVec, smallvec};

use super::executor::Executor;
use super::state::State;
use crate::api::Role;
use crate::ir::{CallContext, Event, NOWHERE, NodeId, PlaceId, PlaceKind, Touch};
use crate::limits;

/// How such an arm may leave the function, apart from ending the process.
#[derive(Clone, Copy, Default)]
pub struct Leaves {
    pub throws: bool,
    pub returns: bool,
}

impl Executor<'_> {
    /// `None` unless the code from `start` only reports, and then stops, gets to `rejoin`, or leaves with nothing to lose.
    ///
    /// `rejoin` is given for the arm of a failure. Any other arm must not return, since that would be a case of its own.
    pub fn only_reports(&mut self, state: &State, start: NodeId, rejoin: Option<NodeId>) -> Option<Leaves> {
        let (graph, mut leaves) = (self.graph, Leaves::default());
        let may_leave = state.open.is_empty() && !self.has_something_to_lose(state);
        let is_own = |place: PlaceId| matches!(graph[place].kind, PlaceKind::Temporary | PlaceKind::Condition);
        let mut seen: SmallVec<[NodeId; 16]> = smallvec![start];
        let mut position = 0;
        while let Some(&id) = seen.get(position) {
            position += 1;
            if id == NOWHERE || Some(id) == rejoin {
                continue;
            }
            let node = &graph[id];
            let goes_on = match node.event {
                _ if id <= self.node || seen.len() > limits::REPORTING_NODES => return None,
                Event::Abort => false,
                Event::Throw if may_leave && node.throws_out() => {
                    leaves.throws = true;
                    false
                }
                Event::Return(_) if may_leave && rejoin.is_some() => {
                    leaves.returns = true;
                    false
                }
                Event::Call(ref call) if call.api().is_some() => call.is(Role::ReadsLastError).then_some(true)?,
                Event::Call(ref call) if call.context == CallContext::ScopeExit => may_leave.then_some(true)?,
                Event::Call(ref call) if rejoin.is_some() => {
                    let summary = self.project.statuses(call);
                    let throws = summary.stops.is_certain() && summary.stops_by_throwing;
                    let has_effects = summary.roles.has(Role::Cleanup) || summary.roles.has(Role::Recoverable);
                    if has_effects || (throws && (!may_leave || call.is_caught)) {
                        return None;
                    }
                    leaves.throws |= throws;
                    !summary.stops.is_certain()
                }
                Event::Call(_) | Event::Pass | Event::Print | Event::Use { .. } | Event::Discard { .. } => true,
                Event::Delegate { .. } | Event::Derive { .. } | Event::Forget(_) | Event::Test(_) => true,
                Event::Declare { .. } => true,
                Event::Touch { how, .. } if how != Touch::Return || may_leave => true,
                Event::Store { to, .. } if is_own(to) => true,
                _ => return None,
            };
            for next in node.successors().filter(|_| goes_on) {
                seen.extend((!seen.contains(&next)).then_some(next));
            }
        }
        for id in seen.into_iter().filter(|&id| id != NOWHERE && Some(id) != rejoin) {
            self.is_visited[id as usize] = true;
        }
        Some(leaves)
    }

    fn has_something_to_lose(&self, state: &State) -> bool {
        let mut live = state.resources.iter().filter(|(_, it)| it.is_live());
        live.any(|(_, it)| it.acquisition.is_some_and(|index| !self.acquisitions[index as usize].is_in_field))
    }
}
