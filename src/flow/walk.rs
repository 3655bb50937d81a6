//! Follows one value along each feasible path, keeping correlated branches apart.

use smallvec::{SmallVec, smallvec};

use super::Flow;
use super::facts::{Fact, Facts};
use super::graph::{Constant, ENTRY, Event, NOWHERE, NodeId, VarId};
use super::shortcuts::{self, Legs};
use super::solver::{Forward, Problem, Sparse};

/// Paths past this many at one node are dropped, which can only lose findings.
const MOST_PATHS: usize = 8;
/// A walk that waits at more nodes than this takes no shortcut.
const WIDEST_FRONT: usize = 16;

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

type Paths<T> = SmallVec<[Path<T>; 1]>;
type Solver<'a, T> = Forward<Sparse<'a, Paths<T>>>;
type Holders = SmallVec<[VarId; 4]>;

/// The paths that have yet to go on, by node. Their facts leave out the subject; the flag says whether they hold it.
pub type Front<T> = Vec<(NodeId, Path<T>, bool)>;
pub type Shortcuts<T> = shortcuts::Shortcuts<Front<T>>;

struct Walk<'a, T, V> {
    flow: &'a Flow<'a>,
    calls_succeed: bool,
    /// In a leg that is being recorded, since another subject may be live where this one is not.
    keeps_subject: bool,
    visit: V,
    tag: std::marker::PhantomData<T>,
}

impl Flow<'_> {
    /// Calls `visit` before each node on each path, perhaps repeatedly. The path ends where it returns false.
    pub fn walk<T: Clone + Eq>(&self, start: Start<T>, visit: impl FnMut(NodeId, &mut Path<T>) -> bool) {
        self.walk_with(None, start, visit);
    }

    /// Skips the nodes where `visit` did not spoil `shortcuts` in an earlier walk, unless they mention the subject.
    pub(super) fn walk_with<T: Clone + Eq, V: FnMut(NodeId, &mut Path<T>) -> bool>(
        &self,
        shortcuts: Option<&Shortcuts<T>>,
        start: Start<T>,
        visit: V,
    ) {
        let first = self.graph[start.node].next[0];
        if first == NOWHERE {
            return;
        }
        let mut facts = self.expectation(start.node).map(|known| known.facts.clone()).unwrap_or_default();
        facts.apply(self.graph, start.node, 0, true);
        if let Some(subject) = start.subject {
            facts.set(subject, Some(Fact::Subject));
        }
        let Start { calls_succeed, tag, .. } = start;
        let mut walk = Walk { flow: self, calls_succeed, keeps_subject: false, visit, tag: Default::default() };
        let mut solver = Solver::new(Sparse::new(self.predecessors(), first));
        solver.enter::<Walk<T, V>>(first, smallvec![Path { facts, codes: Codes::default(), tag }]);
        match shortcuts {
            Some(shortcuts) => walk.run_by_legs(&mut solver, self.legs.get_or_init(|| Legs::of(self.graph)), shortcuts),
            None => solver.run(self.graph, &mut walk, ENTRY..NOWHERE, &self.budget),
        }
    }
}

impl<T: Clone + Eq, V: FnMut(NodeId, &mut Path<T>) -> bool> Walk<'_, T, V> {
    fn run_by_legs(&mut self, solver: &mut Solver<T>, legs: &Legs, shortcuts: &Shortcuts<T>) {
        let Flow { graph, budget, .. } = self.flow;
        let Some(first) = solver.next().map(|node| legs.holding(node)) else { return };
        let (mut leg, mut has_gone_back) = (first, false);
        while let Some(next) = solver.next().filter(|_| budget.spend(1)) {
            if next < legs.start(leg) {
                (leg, has_gone_back) = (legs.holding(next), true);
            }
            let within = legs.start(leg)..legs.start(leg + 1);
            let quiet = (leg != first).then(|| front(solver)).flatten().and_then(|(before, holders)| {
                let mention = legs.next_mention(leg, &holders);
                (mention > leg).then_some((before, holders, mention))
            });
            match quiet {
                Some((before, holders, mention))
                    if let Some((landing, after)) = shortcuts.follow(leg, &before, mention) =>
                {
                    solver.abandon_before(legs.start(landing));
                    for (node, mut path, has_subject) in after {
                        holders
                            .iter()
                            .filter(|_| has_subject)
                            .for_each(|&var| path.facts.set(var, Some(Fact::Subject)));
                        solver.enter::<Self>(node, smallvec![path]);
                    }
                    leg = landing;
                    continue;
                }
                // On a second round a path also ends where the walk has been, which is true of this walk alone.
                Some((before, ..)) if !has_gone_back => shortcuts.record(leg, before, || {
                    self.keeps_subject = true;
                    solver.run(graph, self, within.clone(), budget);
                    self.keeps_subject = false;
                    front(solver)
                        .map(|(after, _)| after)
                        .filter(|_| solver.next().is_none_or(|next| next >= within.end))
                }),
                _ => solver.run(graph, self, within, budget),
            }
            leg += 1;
        }
    }
}

/// With the variables that hold the subject. `None` if the paths disagree on those.
fn front<T: Clone>(solver: &Solver<T>) -> Option<(Front<T>, Holders)> {
    let mut nodes: Vec<NodeId> = solver.pending().take(MOST_PATHS * WIDEST_FRONT + 1).collect();
    let is_whole = nodes.len() <= MOST_PATHS * WIDEST_FRONT;
    nodes.sort_unstable();
    nodes.dedup();
    if !is_whole || nodes.len() > WIDEST_FRONT {
        return None;
    }
    let (mut front, mut holders) = (Front::new(), Holders::new());
    for node in nodes {
        for mut path in solver.states.get(node).into_iter().flatten().cloned() {
            let own: Holders = path.facts.holders().collect();
            if holders.is_empty() {
                holders.clone_from(&own);
            } else if !own.is_empty() && own != holders {
                return None;
            }
            path.facts.retain(|_, fact| fact != Fact::Subject);
            front.push((node, path, !own.is_empty()));
        }
    }
    Some((front, holders))
}

impl<T: Clone + Eq, V: FnMut(NodeId, &mut Path<T>) -> bool> Problem for Walk<'_, T, V> {
    type State = Paths<T>;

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
                let live = self.flow.live_before(next);
                path.facts.retain(|var, fact| live.contains(var) || (self.keeps_subject && fact == Fact::Subject));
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
