//! Which variables some later event looks at. A copy that nothing looks at does not count.

use super::place_set::PlaceSet;
use super::solver::Problem;
use crate::ir::{Dropped, Event, Graph, NodeId, PlaceKind, Test, Value};

pub struct Liveness<'a> {
    graph: &'a Graph,
    /// For a variable that only correlates branches, the first node that knows anything of it.
    first_known: Vec<NodeId>,
}

impl<'a> Liveness<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        let mut first_known = vec![0; graph.places.len()];
        for (id, node) in graph.iter().rev() {
            match node.event {
                Event::Test(Test { place, .. }) | Event::Store { to: place, .. }
                    if !graph[place].is_tracked && !matches!(graph[place].kind, PlaceKind::Parameter(_)) =>
                {
                    first_known[place.0 as usize] = id + 1
                }
                _ => {}
            }
        }
        Self { graph, first_known }
    }
}

impl Problem for Liveness<'_> {
    type State = PlaceSet;

    fn transfer(&mut self, node: NodeId, _edge: usize, after: &PlaceSet) -> Option<PlaceSet> {
        let graph = self.graph;
        let mut live = after.copy();
        let read = match graph[node].event {
            Event::Call(ref call) => {
                call.results.iter().copied().chain(call.written_handle()).for_each(|written| _ = live.remove(written));
                call.read_handle()
            }
            Event::Store { to, value } => {
                let is_seen = live.remove(to) || graph[to].escapes();
                value.place().filter(|_| is_seen)
            }
            Event::Test(ref test) => test.verdict.is_none_or(|(to, _)| live.remove(to)).then_some(test.place),
            Event::Discard { place, how: Dropped::OnPurpose } if graph[place].kind != PlaceKind::Temporary => {
                Some(place)
            }
            Event::Use { place, .. } | Event::Return(Value::Place(place)) | Event::End(Value::Place(place)) => {
                Some(place)
            }
            Event::Derive { to: place, .. } => {
                live.remove(place);
                None
            }
            _ => None,
        };
        read.into_iter().for_each(|place| live.insert(place));
        live.thin_out(|place| node < self.first_known[place.0 as usize]);
        Some(live)
    }

    fn join(into: &mut PlaceSet, from: PlaceSet) -> bool {
        into.add_all(from)
    }

    fn cost(live: &PlaceSet) -> usize {
        live.cost()
    }
}
