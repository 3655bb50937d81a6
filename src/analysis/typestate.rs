//! The typestate engine. It follows one value, the *subject*, along each feasible path from one node.
//!
//! A rule gives the states and how each [`Action`] changes them. The engine knows which places hold the subject, when
//! it escapes, which branches the path's facts allow, and the witness of how each state came about.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::codes::Codes;
use super::facts::Fact;
use super::flow::Flow;
use super::paths::{self, Path, Witness};

use crate::ir::{ArgumentUse, Call, Constant, Event, NOWHERE, NodeId, PlaceId, Test, Usage, Value, Wrapper};
use crate::limits;

pub trait Typestate {
    /// There must be few: paths in different states are never merged.
    type State: Copy + Eq;
    type Verdict: Copy + Eq;
    /// Whether other CUDA calls are taken to succeed.
    const CALLS_SUCCEED: bool;
    /// Whether the first sure outcome ends the search.
    const WANTS_ONE: bool = false;

    /// Runs before each node on each path.
    fn step(&mut self, step: &Step<Self::State>, state: &mut Self::State) -> Next<Self::Verdict>;

    /// Whether the path takes the place that a test looks at, or a call's status, to be zero.
    fn assumes_zero(&self, _node: NodeId, _place: PlaceId) -> bool {
        false
    }
}

pub enum Next<V> {
    Go,
    /// The path is of no more interest.
    Stop,
    /// The path ends with an outcome.
    End(V),
}

/// What a node means for the subject.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    IsTested(&'a Test),
    /// It is compared with something that is no constant.
    IsCompared,
    IsRead,
    /// It is given to a wrapper, as the argument at this position.
    IsDelegated(&'a Arc<Wrapper>, u32),
    /// It is stored where it outlives the function.
    IsStored,
    /// It is given to code that the graph does not show.
    IsHandedOver,
    /// The outcome of a test of some status is given to such code.
    VerdictIsHandedOver,
    /// A test of another place.
    Branch,

    Call(&'a Call),
    Launch,
    Print,
    /// A macro runs one of its arguments as a statement.
    RunArgument,
    MakeClosure,
    /// Code that could not be read.
    Opaque,
    Exit(Exit),
    Nothing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// The subject is returned or yielded.
    WithSubject,
    Return,
    End,
    Throw,
    Abort,
    /// Out of a macro's body.
    Jump,
}

pub struct Step<'a, S> {
    pub node: NodeId,
    pub action: Action<'a>,
    path: &'a Path<S>,
}

impl<S> Step<'_, S> {
    pub fn holds_subject(&self, place: PlaceId) -> bool {
        self.path.facts.is_subject(place)
    }

    /// Whether no place that is still looked at holds the subject.
    pub fn is_subject_lost(&self) -> bool {
        !self.path.facts.has_subject()
    }
}

pub struct Start<S> {
    pub node: NodeId,
    /// The place that holds the subject once `node` has run.
    pub subject: Option<PlaceId>,
    pub state: S,
    pub codes: Codes,
}

impl<S> Start<S> {
    pub fn after(node: NodeId, subject: Option<PlaceId>, state: S) -> Self {
        Self { node, subject, state, codes: Codes::default() }
    }
}

#[derive(Clone)]
pub struct Outcome<S, V> {
    pub verdict: V,
    pub at: NodeId,
    pub state: S,
    pub codes: Codes,
    /// False if the path may be infeasible. It then counts against "on every path", and makes no finding.
    pub is_sure: bool,
    witness: Witness<S>,
}

impl<S, V> Outcome<S, V> {
    /// The node at which the state first became one that is `wanted`.
    pub fn first_where(&self, wanted: impl Fn(&S) -> bool) -> Option<NodeId> {
        self.witness.iter().find(|(_, state)| wanted(state)).map(|&(node, _)| node)
    }
}

type Outcomes<T> = Vec<Outcome<<T as Typestate>::State, <T as Typestate>::Verdict>>;

impl<'a> Flow<'a> {
    /// The outcomes of the paths from `start`, those nearest to it first.
    pub fn follow<T: Typestate>(&self, start: Start<T::State>, rule: &mut T) -> Outcomes<T> {
        let mut facts = self.expectation(start.node).map(|known| known.facts.clone()).unwrap_or_default();
        facts.apply(self.graph, start.node, 0, true);
        start.subject.into_iter().for_each(|subject| facts.set(subject, Some(Fact::Subject)));
        let path = Path { state: start.state, facts, codes: start.codes, is_doubtful: false, witness: Witness::new() };
        let mut walk = Walk { flow: self, rule, waiting: BTreeMap::new(), outcomes: Vec::new() };
        walk.wait_at(self.graph[start.node].next[0], path);

        // Nodes run in source order, so the paths through a branch meet before any of them goes on.
        let mut seen: FxHashMap<NodeId, Vec<Path<T::State>>> = FxHashMap::default();
        while let Some((node, mut arrived)) = walk.waiting.pop_first().filter(|_| !walk.is_done()) {
            if self.predecessors().is_join(node) || node == self.graph[start.node].next[0] {
                let seen = seen.entry(node).or_default();
                self.budget.spend(arrived.len() * (arrived.len() + seen.len()));
                paths::merge_exactly(&mut arrived);
                arrived = arrived.into_iter().filter_map(|path| paths::admit(seen, path)).collect();
            }
            arrived.into_iter().for_each(|path| walk.advance(node, path));
        }
        walk.outcomes
    }

    fn action<S>(&self, node: NodeId, path: &Path<S>) -> Action<'a> {
        let (graph, holds) = (self.graph, |place| path.facts.is_subject(place));
        match graph[node].event {
            Event::Test(ref test) if holds(test.place) => Action::IsTested(test),
            Event::Test(_) => Action::Branch,
            Event::Use { place, usage: Usage::Escape } if holds(place) => Action::IsHandedOver,
            Event::Use { place, usage: Usage::Compare } if holds(place) => Action::IsCompared,
            Event::Use { place, .. } if holds(place) => Action::IsRead,

            Event::Use { place, usage: Usage::Escape }
                if graph[place].is_verdict && path.facts.get(place).is_some() =>
            {
                Action::VerdictIsHandedOver
            }
            Event::Store { to, value: Value::Place(from) } if holds(from) && self.outlives(node, to) => {
                Action::IsStored
            }
            Event::Delegate { place, ref wrapper, position } if holds(place) => Action::IsDelegated(wrapper, position),
            Event::Call(ref call) => Action::Call(call),
            Event::Launch(_) => Action::Launch,
            Event::Print => Action::Print,
            Event::Argument { how: ArgumentUse::Statement(_), .. } => Action::RunArgument,
            Event::Closure(_) => Action::MakeClosure,
            Event::Opaque => Action::Opaque,
            Event::Return(value) | Event::End(value) if value.place().is_some_and(holds) => {
                Action::Exit(Exit::WithSubject)
            }
            Event::Return(_) => Action::Exit(Exit::Return),
            Event::End(_) => Action::Exit(Exit::End),
            Event::Throw if graph[node].throws_out() => Action::Exit(Exit::Throw),
            Event::Abort => Action::Exit(Exit::Abort),
            Event::Jump(_) => Action::Exit(Exit::Jump),
            _ => Action::Nothing,
        }
    }

    /// A check macro may keep the status in its user's variable and test it there. That is no escape.
    fn outlives(&self, store: NodeId, to: PlaceId) -> bool {
        let is_kept_for_test = || {
            self.given.is_some()
                && self.graph[to].kind.is_outside()
                && self.graph.is_tested_next(store, to)
                && !self.graph.has(|event| matches!(event, Event::Jump(_)))
        };
        self.graph[to].escapes() && !is_kept_for_test()
    }
}

struct Walk<'w, T: Typestate> {
    flow: &'w Flow<'w>,
    rule: &'w mut T,
    waiting: BTreeMap<NodeId, Vec<Path<T::State>>>,
    outcomes: Outcomes<T>,
}

impl<T: Typestate> Walk<'_, T> {
    fn is_done(&self) -> bool {
        self.flow.is_exhausted() || (T::WANTS_ONE && self.outcomes.iter().any(|outcome| outcome.is_sure))
    }

    fn wait_at(&mut self, node: NodeId, path: Path<T::State>) {
        if node != NOWHERE {
            self.waiting.entry(node).or_default().push(path);
        }
    }

    /// Takes `path` from `node` to the next branch or meeting of paths.
    fn advance(&mut self, mut node: NodeId, mut path: Path<T::State>) {
        let flow = self.flow;
        while flow.budget.spend(2 + path.facts.len()) && self.visit(node, &mut path) {
            let [first, second] = flow.graph[node].next;
            if second != NOWHERE {
                let mut other = path.clone();
                if self.cross(node, 1, &mut other) {
                    self.wait_at(second, other);
                }
            }
            if first == NOWHERE || !self.cross(node, 0, &mut path) {
                return;
            }
            let is_in_order = first > node && self.waiting.first_key_value().is_none_or(|(&other, _)| first < other);
            if !is_in_order || flow.predecessors().is_join(first) {
                return self.wait_at(first, path);
            }
            node = first;
        }
    }

    /// Returns whether the path goes on.
    fn visit(&mut self, node: NodeId, path: &mut Path<T::State>) -> bool {
        let mut state = path.state;
        let next = self.rule.step(&Step { node, action: self.flow.action(node, path), path }, &mut state);
        if std::mem::replace(&mut path.state, state) != state {
            path.witness.push((node, state));
        }
        if let Next::End(verdict) = next {
            let (codes, is_sure) = (path.codes, !path.is_doubtful);
            let is_same = |known: &Outcome<_, _>| {
                (known.verdict, known.at, known.state, known.codes) == (verdict, node, state, codes)
                    && known.is_sure >= is_sure
            };
            if self.outcomes.len() < limits::OUTCOMES && !self.outcomes.iter().any(is_same) {
                self.flow.budget.has_undecided_path.update(|has| has || !is_sure);
                self.outcomes.push(Outcome { verdict, at: node, state, codes, is_sure, witness: path.witness.clone() });
            }
        }
        matches!(next, Next::Go)
    }

    /// Returns whether the path can take this edge.
    fn cross(&self, node: NodeId, edge: usize, path: &mut Path<T::State>) -> bool {
        let (flow, graph) = (self.flow, self.flow.graph);
        let is_feasible = match &graph[node].event {
            Event::Test(test) if path.facts.is_subject(test.place) => {
                test.constant.number().is_some_and(|code| path.codes.narrow(code, edge == 0))
            }
            Event::Test(test) => {
                if self.rule.assumes_zero(node, test.place) {
                    path.facts.set(test.place, Some(Fact::Is(Constant::ZERO)));
                }
                let is_forgotten = path.facts.is_partial && path.facts.get(test.place).is_none();
                path.is_doubtful |= is_forgotten && flow.was_known_before(test.place, node);
                path.facts.decide(test) != Some(edge == 1)
            }
            Event::Unlikely => edge == 0,
            _ => true,
        };
        if !is_feasible {
            return false;
        }
        let status = graph[node].event.call().and_then(Call::status);
        let succeeds = T::CALLS_SUCCEED || status.is_some_and(|(status, _)| self.rule.assumes_zero(node, status));
        path.facts.apply(graph, node, edge, succeeds);
        let live = flow.live_before(graph[node].next[edge]);
        path.facts.retain(|place, _| live.contains(place));
        true
    }
}
