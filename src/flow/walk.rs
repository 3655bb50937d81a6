//! Follows one value along each feasible path, keeping correlated branches apart.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Flow;
use super::facts::{Fact, Facts};
use super::graph::{Constant, Event, NOWHERE, NodeId, VarId};
use super::solver::{self, Problem};

/// Paths past this many at one node are dropped, which can only lose findings.
const MOST_PATHS: usize = 8;

/// The values that the subject can still have. It is never zero: a failure, or a valid handle.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Codes {
    pub only: Option<i64>,
    excluded: SmallVec<[i64; 2]>,
}

impl Codes {
    /// Narrows by a test, and returns whether any value is left.
    fn narrow(&mut self, code: i64, is_equal: bool) -> bool {
        let is_possible = code != 0 && self.only.is_none_or(|only| only == code) && !self.excluded.contains(&code);
        if is_equal {
            (self.only, self.excluded) = (Some(code), SmallVec::new());
        } else if is_possible && self.only.is_none() && self.excluded.len() < 8 {
            self.excluded.push(code);
        }
        if is_equal { is_possible } else { self.only != Some(code) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path<T> {
    pub facts: Facts,
    pub codes: Codes,
    pub tag: T,
}

pub struct Start<T> {
    pub node: NodeId,
    /// The variable that holds the subject once `node` has run.
    pub subject: Option<VarId>,
    /// Whether other calls are taken to succeed.
    pub calls_succeed: bool,
    pub tag: T,
}

struct Walk<'a, T, V> {
    flow: &'a Flow<'a>,
    calls_succeed: bool,
    visit: V,
    tag: std::marker::PhantomData<T>,
}

impl Flow<'_> {
    /// Calls `visit` before each node on each path, perhaps repeatedly. The path ends where it returns false.
    pub fn walk<T: Clone + Eq>(&self, start: Start<T>, visit: impl FnMut(NodeId, &mut Path<T>) -> bool) {
        let first = self.graph[start.node].next[0];
        if first == NOWHERE {
            return;
        }
        let mut facts = self.expectation(start.node).map(|known| known.facts.clone()).unwrap_or_default();
        facts.apply(self.graph, start.node, 0, true);
        if let Some(subject) = start.subject {
            facts.set(subject, Some(Fact::Subject));
        }
        let seed = smallvec![Path { facts, codes: Codes::default(), tag: start.tag }];
        let mut walk = Walk { flow: self, calls_succeed: start.calls_succeed, visit, tag: Default::default() };
        solver::forward(self.graph, &mut walk, &mut FxHashMap::default(), first, seed, &self.budget);
    }
}

impl<T: Clone + Eq, V: FnMut(NodeId, &mut Path<T>) -> bool> Problem for Walk<'_, T, V> {
    type State = SmallVec<[Path<T>; 1]>;

    fn transfer(&mut self, node: NodeId, edge: usize, paths: &Self::State) -> Option<Self::State> {
        let graph = self.flow.graph;
        let next = graph[node].next[edge];
        let step = |path: &Path<T>| {
            let mut path = path.clone();
            let is_feasible = (self.visit)(node, &mut path)
                && next != NOWHERE
                && match &graph[node].event {
                    Event::Test(test) if path.facts.is_subject(test.var) => match test.constant {
                        Constant::Number(code) | Constant::Code(_, code) => path.codes.narrow(code, edge == 0),
                        Constant::Symbol(_) => false,
                    },
                    Event::Test(test) => path.facts.decide(test) != Some(edge == 1),
                    Event::Unlikely => edge == 0,
                    _ => true,
                };
            is_feasible.then(|| {
                path.facts.apply(graph, node, edge, self.calls_succeed);
                path.facts.keep_live(self.flow.live_before(next));
                path
            })
        };
        Some(paths.iter().filter_map(step).collect::<Self::State>()).filter(|paths| !paths.is_empty())
    }

    fn join(into: &mut Self::State, from: Self::State) -> bool {
        let before = into.len();
        for path in from {
            if into.len() < MOST_PATHS && !into.contains(&path) {
                into.push(path);
            }
        }
        into.len() > before
    }

    fn cost(paths: &Self::State) -> usize {
        paths.iter().map(|path| 4 + path.facts.len()).sum()
    }
}
