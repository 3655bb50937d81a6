//! Which variables some later event looks at. A copy that nothing looks at does not count.

use smallvec::SmallVec;

use super::graph::{Dropped, Event, Graph, NodeId, Test, Value, VarId, VarKind};
use super::solver::Problem;
use crate::api::Role;

/// Sorted.
pub type Live = SmallVec<[VarId; 6]>;

pub struct Liveness<'a> {
    graph: &'a Graph,
    /// For a variable that only correlates branches, the first node that knows anything of it.
    first_known: Vec<NodeId>,
}

impl<'a> Liveness<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        let mut first_known = vec![0; graph.vars.len()];
        for (id, node) in graph.iter().rev() {
            match node.event {
                Event::Test(Test { var, .. }) | Event::Store { to: var, .. } | Event::HostAllocate(var, _)
                    if !graph[var].is_tracked && !matches!(graph[var].kind, VarKind::Parameter(_)) =>
                {
                    first_known[var.0 as usize] = id + 1
                }
                _ => {}
            }
        }
        Self { graph, first_known }
    }
}

fn add(live: &mut Live, var: VarId) {
    if let Err(index) = live.binary_search(&var) {
        live.insert(index, var);
    }
}

fn remove(live: &mut Live, var: VarId) -> bool {
    live.binary_search(&var).map(|index| live.remove(index)).is_ok()
}

fn union(mut left: &[VarId], mut right: &[VarId]) -> Live {
    let mut both = Live::with_capacity(left.len().max(right.len()));
    while let ([first, ..], [second, ..]) = (left, right) {
        both.push(*first.min(second));
        (left, right) = (&left[usize::from(first <= second)..], &right[usize::from(second <= first)..]);
    }
    both.extend_from_slice(left);
    both.extend_from_slice(right);
    both
}

impl Problem for Liveness<'_> {
    type State = Live;

    fn transfer(&mut self, node: NodeId, _edge: usize, after: &Live) -> Option<Live> {
        let graph = self.graph;
        let mut live = Live::from_slice(after);
        let read = match graph[node].event {
            Event::Call(ref call) => {
                remove(&mut live, call.result);
                let reads_handle = call.is(Role::Releases) || call.is(Role::SetsDevice);
                call.handle.into_iter().for_each(|handle| _ = remove(&mut live, handle));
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
        let is_known = |var: &VarId| self.first_known[var.0 as usize] <= node;
        if !live.iter().all(is_known) {
            live.retain(|var| is_known(var));
        }
        Some(live)
    }

    fn join(into: &mut Live, from: Live) -> bool {
        let before = into.len();
        if before == 0 {
            *into = from;
        } else if *into != from {
            *into = union(into, &from);
        }
        into.len() > before
    }

    fn cost(live: &Live) -> usize {
        1 + live.len() / 2
    }
}
