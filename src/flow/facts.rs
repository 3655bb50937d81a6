//! What is known of variables on a path, and how each event changes it.

use smallvec::SmallVec;

use super::graph::{Constant, Event, Graph, NodeId, Test, Value, VarId};
use crate::api::Role;

/// Beyond this many, the oldest are forgotten.
const MOST_FACTS: usize = 24;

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
    known: SmallVec<[(VarId, Fact); 2]>,
    /// Some were forgotten for want of room.
    pub is_partial: bool,
}

impl Facts {
    pub fn get(&self, var: VarId) -> Option<Fact> {
        self.known.iter().find(|(known, _)| *known == var).map(|&(_, fact)| fact)
    }

    pub fn len(&self) -> usize {
        self.known.len()
    }

    pub fn is_subject(&self, var: VarId) -> bool {
        self.get(var) == Some(Fact::Subject)
    }

    pub fn has_subject(&self) -> bool {
        self.known.iter().any(|&(_, fact)| fact == Fact::Subject)
    }

    pub fn set(&mut self, var: VarId, fact: Option<Fact>) {
        match (self.known.binary_search_by_key(&var, |&(known, _)| known), fact) {
            (Ok(index), Some(fact)) => self.known[index].1 = fact,
            (Ok(index), None) => _ = self.known.remove(index),
            (Err(index), Some(fact)) => self.known.insert(index, (var, fact)),
            (Err(_), None) => {}
        }
        if self.known.len() > MOST_FACTS
            && let Some(oldest) = self.known.iter().position(|&(_, fact)| fact != Fact::Subject)
        {
            self.known.remove(oldest);
            self.is_partial = true;
        }
    }

    pub fn retain(&mut self, keep: impl Fn(VarId, Fact) -> bool) {
        if !self.known.iter().all(|&(var, fact)| keep(var, fact)) {
            self.known.retain(|&mut (var, fact)| keep(var, fact));
        }
    }

    /// The variables that hold the subject.
    pub fn holders(&self) -> impl Iterator<Item = VarId> {
        self.known.iter().filter(|&&(_, fact)| fact == Fact::Subject).map(|&(var, _)| var)
    }

    /// Keeps what `other` knows too, and returns whether something was lost.
    pub fn intersect(&mut self, other: &Facts) -> bool {
        let before = self.known.len();
        self.known.retain(|(var, fact)| other.get(*var) == Some(*fact));
        let turns_partial = other.is_partial && !std::mem::replace(&mut self.is_partial, true);
        self.known.len() < before || turns_partial
    }

    /// Whether the test's first edge is taken, where that is known.
    pub fn decide(&self, test: &Test) -> Option<bool> {
        match self.get(test.var)? {
            Fact::Is(known) => known.equals(test.constant),
            Fact::IsNot(known) => (known.equals(test.constant) == Some(true)).then_some(false),
            Fact::Subject => None,
        }
    }

    /// Passes `node` along `edge`. With `calls_succeed`, each status is taken to be success.
    pub fn apply(&mut self, graph: &Graph, node: NodeId, edge: usize, calls_succeed: bool) {
        match graph[node].event {
            Event::Call(ref call) => {
                self.set(call.result, calls_succeed.then_some(Fact::Is(Constant::ZERO)));
                if let Some(handle) = call.handle.filter(|_| !call.is(Role::Releases) && !call.is(Role::SetsDevice)) {
                    self.set(handle, None);
                }
            }
            Event::Store { to, value } => {
                let fact = match value {
                    Value::Unknown => None,
                    Value::Constant(constant) => Some(Fact::Is(constant)),
                    Value::Var(from) => self.get(from),
                };
                self.set(to, fact.filter(|&fact| fact == Fact::Subject || !graph[to].is_aliased));
            }
            Event::Test(ref test) => {
                let is_news = !self.is_subject(test.var) && self.decide(test) != Some(edge == 0);
                if is_news {
                    self.set(
                        test.var,
                        Some(if edge == 0 { Fact::Is(test.constant) } else { Fact::IsNot(test.constant) }),
                    );
                }
                if let Some((to, on_equal)) = test.verdict {
                    self.set(to, Some(Fact::Is(Constant::Number(i64::from(on_equal == (edge == 0))))));
                }
            }
            Event::HostAllocate(var, _) => self.set(var, None),
            _ => {}
        }
    }
}
