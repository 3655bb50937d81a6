//! Which variables some later event looks at. A copy that nothing looks at does not count.

use smallvec::SmallVec;

use super::graph::{Dropped, Event, Graph, NodeId, Value, VarId, VarKind};
use super::solver::Problem;
use crate::api::Role;

/// Sorted.
pub type Live = SmallVec<[VarId; 4]>;

pub struct Liveness<'a>(pub &'a Graph);

fn add(live: &mut Live, var: VarId) {
    if let Err(index) = live.binary_search(&var) {
        live.insert(index, var);
    }
}

fn remove(live: &mut Live, var: VarId) -> bool {
    live.binary_search(&var).map(|index| live.remove(index)).is_ok()
}

impl Problem for Liveness<'_> {
    type State = Live;

    fn transfer(&mut self, node: NodeId, _edge: usize, after: &Live) -> Option<Live> {
        let graph = self.0;
        let mut live = Live::from_slice(after);
        let read = match graph[node].event {
            Event::Call(ref call) => {
                remove(&mut live, call.result);
                let reads_handle = call.is(Role::Releases) || call.is(Role::SetsDevice);
                call.handle.filter(|_| reads_handle)
            }
            Event::Store { to, value } => {
                let is_seen = remove(&mut live, to) || graph[to].escapes();
                value.var().filter(|_| is_seen)
            }
            Event::Test(ref test) => test.verdict.is_none_or(|(to, _)| remove(&mut live, to)).then_some(test.var),
            Event::Discard { var, how: Dropped::OnPurpose } if graph[var].kind != VarKind::Temporary => Some(var),
            Event::Use { var, .. }
            | Event::HostRelease(var, _)
            | Event::Return(Value::Var(var))
            | Event::End(Value::Var(var)) => Some(var),
            Event::HostAllocate(var, _) => {
                remove(&mut live, var);
                None
            }
            _ => None,
        };
        read.into_iter().for_each(|var| add(&mut live, var));
        Some(live)
    }

    fn join(into: &mut Live, from: Live) -> bool {
        let before = into.len();
        if before == 0 {
            *into = from;
        } else if *into != from {
            into.extend(from);
            into.sort();
            into.dedup();
        }
        into.len() > before
    }

    fn cost(live: &Live) -> usize {
        1 + live.len() / 2
    }
}
