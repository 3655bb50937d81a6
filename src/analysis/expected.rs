//! The paths that run when every CUDA call succeeds, and how many failures it takes to get anywhere else.

use super::facts::Facts;
use super::place_set::PlaceSet;
use super::solver::Problem;
use crate::ir::{Event, Graph, NOWHERE, NodeId};

#[derive(Clone, Debug, Default)]
pub struct Expectation {
    /// The fewest surprises on a path to here.
    pub failures: u8,
    /// What all such paths know.
    pub facts: Facts,
}

impl Expectation {
    pub fn allows(&self, event: &Event, edge: usize) -> bool {
        match event {
            Event::Test(test) => self.facts.decide(test) != Some(edge == 1),
            Event::Unlikely => edge == 0,
            _ => true,
        }
    }
}

pub struct Expected<'a> {
    pub graph: &'a Graph,
    pub live: &'a [PlaceSet],
}

impl Problem for Expected<'_> {
    type State = Expectation;

    fn transfer(&mut self, node: NodeId, edge: usize, before: &Expectation) -> Option<Expectation> {
        let next = Some(self.graph[node].next[edge]).filter(|&next| next != NOWHERE)?;
        let mut after = before.clone();
        after.failures = after.failures.saturating_add(u8::from(!before.allows(&self.graph[node].event, edge)));
        after.facts.apply(self.graph, node, edge, true);
        after.facts.retain(|place, _| self.live[next as usize].contains(place));
        Some(after)
    }

    fn join(into: &mut Expectation, from: Expectation) -> bool {
        match from.failures.cmp(&into.failures) {
            std::cmp::Ordering::Less => {
                *into = from;
                true
            }
            std::cmp::Ordering::Equal => into.facts.intersect(&from.facts),
            std::cmp::Ordering::Greater => false,
        }
    }
}
