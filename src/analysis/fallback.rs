//! Follows a failure that the code has put into words of its own: a constant in a variable, or one that it returns.

use smallvec::SmallVec;

use super::arms::{Arm, Decision, constant, decision, is_work};
use super::body::Body;
use super::caller::{Caller, Head, Link};
use super::callers::Callers;
use crate::ir::{Computation, Constant, Event, Graph, Home, NodeId, PlaceId, PlaceKind, Value};
use crate::limits;

impl<'a> Body<'a> {
    /// The node of the whole graph that `node` is a view of, if that is a call, a test or a `return`.
    pub fn in_whole(&self, node: NodeId) -> Option<NodeId> {
        let ours = &self.graph[node];
        let is_same = |event: &Event| match (event, &ours.event) {
            (Event::Call(one), Event::Call(other)) => one.results == other.results,
            (Event::Test(one), Event::Test(other)) => (one.place, one.constant) == (other.place, other.constant),
            (Event::Return(_), Event::Return(_)) => true,
            _ => false,
        };
        let later = &self.function.whole().nodes[node as usize..];
        let found = later.iter().position(|it| it.span == ours.span && is_same(&it.event));
        self.flow.spend(found.unwrap_or(later.len()) / 16);
        Some(node + found? as NodeId)
    }

    /// For a test in the whole graph.
    pub fn arms(&self, test: NodeId) -> Option<[Arm<'a>; 2]> {
        Arm::both(self.function.whole(), test, self.flow.callees)
    }

    /// Whether the failing side of `test` sets a variable to a code, on which what follows may stop.
    pub(super) fn may_stop_on_own_code(&self, test: NodeId) -> Option<bool> {
        let (graph, test) = (self.function.whole(), self.in_whole(test)?);
        let [success, failure] = self.arms(test)?;
        let mut holders: SmallVec<[PlaceId; 4]> = SmallVec::new();
        for (id, node) in (test + 1..).zip(&graph.nodes[test as usize + 1..]).take(limits::NODES_BEFORE_BRANCH) {
            let holds = |value: Value| {
                let mut found = false;
                graph.each_place_in(value, &mut |place| found |= holders.contains(&place));
                found
            };
            let stops = match node.event {
                _ if !failure.has(id) => false,
                Event::Store { to, value } if graph[to].kind == PlaceKind::Condition => {
                    let is_fatal = |[one, other]: [Arm; 2]| !one.goes_on(&other, false) || !other.goes_on(&one, false);
                    holds(value) && self.arms(node.next[0]).is_some_and(is_fatal)
                }
                Event::Store { to, value } | Event::Declare { to, value }
                    if holds(value) || (!success.has(id) && is_code(graph, value)) =>
                {
                    holders.push(to);
                    // The function around a lambda decides what comes of it.
                    graph.bases(to).any(|base| graph[base].home == Home::Captured)
                }
                Event::Call(ref call) if call.api().is_none() => {
                    call.arguments.iter().copied().any(holds) && self.flow.summary(call).stops.is_possible()
                }
                _ if is_work(node) && success.has(id) => break,
                _ => false,
            };
            if stops {
                return Some(true);
            }
        }
        Some(false)
    }
}

/// A constant, or a name that nothing in sight declares, as an enumerator is.
fn is_code(graph: &Graph, value: Value) -> bool {
    match value {
        _ if constant(graph, value).is_some() => true,
        Value::Place(place) => graph[place].home == Home::Undeclared,
        Value::Computed(id) => matches!(graph[id], Computation::Copy(place) if graph[place].home == Home::Undeclared),
        _ => false,
    }
}

impl Callers<'_> {
    /// Whether a caller tests for the constant that `exit` returns, and then carries on with other work.
    pub(super) fn one_falls_back(&self, body: &Body, exit: NodeId) -> bool {
        let graph = body.function.whole();
        let returned =
            |node: NodeId| if let Event::Return(value) = graph[node].event { constant(graph, value) } else { None };
        let Some(failure) = body.in_whole(exit).and_then(returned).filter(|_| !body.function.is_macro()) else {
            return false;
        };
        let success = graph.iter().rev().filter_map(|(id, _)| returned(id)).find(|&it| it != failure);
        let is_zero = matches!(failure, Constant::Number(0) | Constant::Symbol(0));
        let cases = [failure, success.unwrap_or(Constant::Number(is_zero.into()))];
        let callers = self.of(Head::of(body.function)).unwrap_or_default();
        callers.iter().any(|caller| caller.link == Link::Certain && self.falls_back(caller, cases) == Some(true))
    }

    fn falls_back(&self, caller: &Caller, cases: [Constant; 2]) -> Option<bool> {
        let functions = self.summaries.lowered(caller.within.id)?;
        let function = functions.iter().find(|function| function.id == caller.within.id)?;
        let graph = function.whole();
        let (node, call) = graph.calls().filter(|&(node, _)| graph[node].span == caller.span).last()?;
        let Decision::Branch(test, edge) =
            decision(graph, node, *call.results.first().or(call.yields.as_ref())?, cases)?
        else {
            return Some(false);
        };
        let arms = Arm::both(graph, test, self.summaries)?;
        let (failure, success) = (&arms[edge], &arms[1 - edge]);
        // A `return` of its own, with no result of other work, gives up.
        let carries_on = failure.all().any(|(id, node)| match node.event {
            Event::Return(Value::Place(place)) if graph[place].kind == PlaceKind::Temporary => !node.is_spliced,
            Event::Return(_) => success.has(id),
            ref event => matches!(event, Event::End(_)),
        });
        // What both sides come to may be the clean-up after a `goto`.
        Some(carries_on && failure.own(success).any(|(_, node)| is_work(node)))
    }
}
