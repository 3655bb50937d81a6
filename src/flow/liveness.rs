//! Which variables some later event looks at. A copy that nothing looks at does not count.

use super::graph::{Dropped, Event, Graph, NodeId, Test, Value, VarKind};
use super::solver::Problem;
use super::var_set::VarSet;
use crate::api::Role;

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

impl Problem for Liveness<'_> {
    type State = VarSet;

    fn transfer(&mut self, node: NodeId, _edge: usize, after: &VarSet) -> Option<VarSet> {
        let graph = self.graph;
        let mut live = after.copy();
        let read = match graph[node].event {
            Event::Call(ref call) => {
                live.remove(call.result);
                let reads_handle = call.is(Role::Releases) || call.is(Role::SetsDevice);
                call.handle.into_iter().for_each(|handle| _ = live.remove(handle));
                call.handle.filter(|_| reads_handle)
            }
            Event::Store { to, value } => {
                let is_seen = live.remove(to) || graph[to].escapes();
                value.var().filter(|_| is_seen)
            }
            Event::Test(ref test) => test.verdict.is_none_or(|(to, _)| live.remove(to)).then_some(test.var),
            Event::Discard { var, how: Dropped::OnPurpose } if graph[var].kind != VarKind::Temporary => Some(var),
            Event::Use { var, .. }
            | Event::HostRelease(var, _)
            | Event::Return(Value::Var(var))
            | Event::End(Value::Var(var)) => Some(var),
            Event::HostAllocate(var, _) => {
                live.remove(var);
                None
            }
            _ => None,
        };
        read.into_iter().for_each(|var| live.insert(var));
        live.thin_out(|var| node < self.first_known[var.0 as usize]);
        Some(live)
    }

    fn join(into: &mut VarSet, from: VarSet) -> bool {
        into.add_all(from)
    }

    fn cost(live: &VarSet) -> usize {
        live.cost()
    }
}
