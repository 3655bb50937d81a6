//! What is known of places on a path, and how each event changes it.

use smallvec::SmallVec;

use crate::ir::{Constant, Event, Graph, NodeId, PlaceId, Test, Value};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Is(Constant),
    IsNot(Constant),
    /// It holds the value that a walk follows.
    Subject,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// Sorted by variable.
    known: SmallVec<[(PlaceId, Fact); 2]>,
    /// Some were forgotten for want of room.
    pub is_partial: bool,
}

impl Facts {
    pub fn get(&self, place: PlaceId) -> Option<Fact> {
        self.known.iter().find(|(known, _)| *known == place).map(|&(_, fact)| fact)
    }

    pub fn len(&self) -> usize {
        self.known.len()
    }

    pub fn is_subject(&self, place: PlaceId) -> bool {
        self.get(place) == Some(Fact::Subject)
    }

    pub fn has_subject(&self) -> bool {
        self.known.iter().any(|&(_, fact)| fact == Fact::Subject)
    }

    pub fn set(&mut self, place: PlaceId, fact: Option<Fact>) {
        match (self.known.binary_search_by_key(&place, |&(known, _)| known), fact) {
            (Ok(index), Some(fact)) => self.known[index].1 = fact,
            (Ok(index), None) => _ = self.known.remove(index),
            (Err(index), Some(fact)) => self.known.insert(index, (place, fact)),
            (Err(_), None) => {}
        }
        if self.known.len() > limits::KNOWN_VARIABLES
            && let Some(oldest) = self.known.iter().position(|&(_, fact)| fact != Fact::Subject)
        {
            self.known.remove(oldest);
            self.is_partial = true;
        }
    }

    pub fn retain(&mut self, keep: impl Fn(PlaceId, Fact) -> bool) {
        if !self.known.iter().all(|&(place, fact)| keep(place, fact)) {
            self.known.retain(|&mut (place, fact)| keep(place, fact));
        }
    }

    /// The variables that hold the subject.
    pub fn holders(&self) -> impl Iterator<Item = PlaceId> {
        self.known.iter().filter(|&&(_, fact)| fact == Fact::Subject).map(|&(place, _)| place)
    }

    pub fn is_subset_of(&self, other: &Facts) -> bool {
        self.known.iter().all(|&(place, fact)| other.get(place) == Some(fact))
    }

    /// Whether the two know the same, but that one place is a constant in one and is not in the other.
    pub fn is_opposite_in_one(&self, other: &Facts) -> bool {
        let mut differences = self.known.iter().zip(&other.known).filter(|(ours, theirs)| ours != theirs);
        let is_opposite = match differences.next() {
            Some(
                ((ours, Fact::Is(one)), (theirs, Fact::IsNot(other)))
                | ((ours, Fact::IsNot(one)), (theirs, Fact::Is(other))),
            ) => ours == theirs && one == other,
            _ => false,
        };
        is_opposite && self.len() == other.len() && differences.next().is_none()
    }

    /// Keeps what `other` knows too, and returns whether something was lost.
    pub fn intersect(&mut self, other: &Facts) -> bool {
        let before = self.known.len();
        self.known.retain(|(place, fact)| other.get(*place) == Some(*fact));
        let turns_partial = other.is_partial && !std::mem::replace(&mut self.is_partial, true);
        self.known.len() < before || turns_partial
    }

    /// Whether the test's first edge is taken, where that is known.
    pub fn decide(&self, test: &Test) -> Option<bool> {
        match self.get(test.place)? {
            Fact::Is(known) => known.equals(test.constant),
            Fact::IsNot(known) => (known.equals(test.constant) == Some(true)).then_some(false),
            Fact::Subject => None,
        }
    }

    /// Passes `node` along `edge`. With `calls_succeed`, each status is taken to be success.
    pub fn apply(&mut self, graph: &Graph, node: NodeId, edge: usize, calls_succeed: bool) {
        match graph[node].event {
            Event::Call(ref call) => {
                call.results.iter().copied().chain(call.written_handle()).for_each(|written| self.set(written, None));
                if let Some((status, _)) = call.status().filter(|_| calls_succeed) {
                    self.set(status, Some(Fact::Is(Constant::Number(graph[status].success.into()))));
                }
            }
            Event::Store { to, value } => {
                let fact = match value {
                    Value::Unknown | Value::AddressOf(_) | Value::Computed(_) => None,
                    Value::Constant(constant) => Some(Fact::Is(constant)),
                    Value::Place(from) => self.get(from),
                };
                self.set(to, fact.filter(|&fact| fact == Fact::Subject || !graph[to].is_aliased));
            }
            Event::Test(ref test) => {
                let is_news = !self.is_subject(test.place) && self.decide(test) != Some(edge == 0);
                if is_news {
                    self.set(
                        test.place,
                        Some(if edge == 0 { Fact::Is(test.constant) } else { Fact::IsNot(test.constant) }),
                    );
                }
                if let Some((to, on_equal)) = test.verdict {
                    self.set(to, Some(Fact::Is(Constant::Number(i64::from(on_equal == (edge == 0))))));
                }
            }
            Event::Fork(place) | Event::Derive { to: place, .. } => self.set(place, None),
            _ => {}
        }
    }
}
