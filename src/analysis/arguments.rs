//! What the constant arguments of a call rule out in the function that it calls.

use super::facts::{Fact, Facts};
use crate::ir::{Call, Constant, ENTRY, Event, Function, Graph, NOWHERE, Node, PlaceId, PlaceKind, Value};
use crate::limits;

/// Whether a node that is `wanted` can run, given what `known` tells of the parameter at each position.
pub fn can_reach(graph: &Graph, known: impl Fn(u32) -> Option<Fact>, wanted: impl Fn(&Node) -> bool) -> bool {
    let mut facts = Facts::default();
    tested_parameters(graph).into_iter().for_each(|(place, position)| facts.set(place, known(position)));
    let (mut pending, mut is_reached) = (vec![ENTRY], vec![false; graph.nodes.len()]);
    while let Some(id) = pending.pop() {
        if id == NOWHERE || std::mem::replace(&mut is_reached[id as usize], true) {
            continue;
        }
        let node = &graph[id];
        match &node.event {
            _ if wanted(node) => return true,
            Event::Test(test) if let Some(is_equal) = facts.decide(test) => {
                pending.push(node.next[usize::from(!is_equal)])
            }
            _ => pending.extend(node.next),
        }
    }
    false
}

/// The parameters that the function branches on and never changes, with their positions.
fn tested_parameters(graph: &Graph) -> Vec<(PlaceId, u32)> {
    let (mut is_tested, mut is_changed) = (vec![false; graph.places.len()], vec![false; graph.places.len()]);
    for node in &graph.nodes {
        match &node.event {
            Event::Test(test) => is_tested[test.place.0 as usize] = true,
            Event::Store { to, .. } => is_changed[to.0 as usize] = true,
            _ => {}
        }
    }
    let steady = graph.places.iter().enumerate().filter(|&(at, it)| is_tested[at] && !is_changed[at] && !it.is_aliased);
    steady
        .filter_map(|(at, place)| match place.kind {
            PlaceKind::Parameter(position) => Some((PlaceId(at as u32), position)),
            _ => None,
        })
        .collect()
}

/// A parameter that makes a function deal with a failure itself, and return only success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    position: u32,
    is_on_at_zero: bool,
}

impl Switch {
    pub fn of(Function { graph, returns, .. }: &Function) -> Option<Self> {
        returns.as_ref()?;
        let may_return_failure = |node: &Node| match node.event {
            Event::Return(Value::Constant(constant)) => constant.number() != Some(0),
            ref event => matches!(event, Event::Return(_)),
        };
        let can_fail = |node: &Node| node.event.call().is_some_and(|call| call.status().is_some());
        let positions = tested_parameters(graph).into_iter().take(limits::SWITCHES).map(|(_, position)| position);
        let mut switches =
            positions.flat_map(|position| [true, false].map(|is_on_at_zero| Self { position, is_on_at_zero }));
        switches.find(|switch| {
            let fact = if switch.is_on_at_zero { Fact::Is(Constant::ZERO) } else { Fact::IsNot(Constant::ZERO) };
            let known = |position| (position == switch.position).then_some(fact);
            can_reach(graph, known, can_fail) && !can_reach(graph, known, may_return_failure)
        })
    }

    /// Default arguments are not read, so one that is left out may turn it on.
    pub fn may_be_on(self, call: &Call) -> bool {
        match call.arguments.get(self.position as usize) {
            Some(Value::Constant(given)) => given.number().is_none_or(|number| (number == 0) == self.is_on_at_zero),
            _ => true,
        }
    }
}
