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

/// Sorted by variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts(SmallVec<[(VarId, Fact); 2]>);

impl Facts {
    pub fn get(&self, var: VarId) -> Option<Fact> {
        self.0.iter().find(|(known, _)| *known == var).map(|&(_, fact)| fact)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_subject(&self, var: VarId) -> bool {
        self.get(var) == Some(Fact::Subject)
    }

    pub fn has_subject(&self) -> bool {
        self.0.iter().any(|&(_, fact)| fact == Fact::Subject)
    }

    pub fn set(&mut self, var: VarId, fact: Option<Fact>) {
        match (self.0.binary_search_by_key(&var, |&(known, _)| known), fact) {
            (Ok(index), Some(fact)) => self.0[index].1 = fact,
            (Ok(index), None) => _ = self.0.remove(index),
            (Err(index), Some(fact)) => self.0.insert(index, (var, fact)),
            (Err(_), None) => {}
        }
        if self.0.len() > MOST_FACTS
            && let Some(oldest) = self.0.iter().position(|&(_, fact)| fact != Fact::Subject)
        {
            self.0.remove(oldest);
        }
    }

    pub fn keep_live(&mut self, live: &[VarId]) {
        let is_live = |var: &VarId| live.binary_search(var).is_ok();
        if !self.0.iter().all(|(var, _)| is_live(var)) {
            self.0.retain(|(var, _)| is_live(var));
        }
    }

    /// Keeps what `other` knows too, and returns whether something was lost.
    pub fn intersect(&mut self, other: &Facts) -> bool {
        let before = self.0.len();
        self.0.retain(|(var, fact)| other.get(*var) == Some(*fact));
        self.0.len() < before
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
