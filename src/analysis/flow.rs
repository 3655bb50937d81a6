//! The facts of one graph that every analysis needs. Each is solved on first need.

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::expected::{Expectation, Expected};
use super::facts::{Fact, Facts};
use super::liveness::Liveness;
use super::place_set::PlaceSet;
use super::solver::{self, Budget, Predecessors};
use super::summary::{Callees, Summary};
use crate::ir::{Call, Constant, ENTRY, Event, Graph, NOWHERE, NodeId, PlaceId, PlaceKind, Test, Uses};

pub struct Flow<'a> {
    pub graph: &'a Graph,
    pub(super) callees: &'a dyn Callees,
    /// In a wrapper, the argument that is taken as a successful status, like a call's result.
    pub(super) given: Option<PlaceId>,
    pub(super) budget: Budget,
    predecessors: OnceCell<Predecessors>,
    live: OnceCell<Vec<PlaceSet>>,
    expectations: OnceCell<Vec<Option<Expectation>>>,
    uses: OnceCell<Uses>,
    /// For each place, the first node that tests it or stores to it.
    first_known: OnceCell<Vec<NodeId>>,
    success_search: RefCell<Search>,
}

/// A search along the paths of success, which goes on where it stopped.
#[derive(Default)]
struct Search {
    origin: Option<NodeId>,
    reached: FxHashSet<NodeId>,
    pending: BinaryHeap<Reverse<NodeId>>,
}

impl<'a> Flow<'a> {
    pub fn new(graph: &'a Graph, callees: &'a dyn Callees, given: Option<PlaceId>) -> Self {
        let (budget, predecessors, live, expectations, uses, first_known, success_search) = Default::default();
        Self { graph, callees, given, budget, predecessors, live, expectations, uses, first_known, success_search }
    }

    /// Whether the analyses ran out of steps, which makes their answers worthless.
    pub fn is_exhausted(&self) -> bool {
        self.budget.is_spent()
    }

    /// Counts work against the limit, and returns whether any is left.
    pub fn spend(&self, steps: usize) -> bool {
        self.budget.spend(steps)
    }

    pub fn steps(&self) -> usize {
        self.budget.spent()
    }

    /// Whether a path was left undecided because too many others met it.
    pub fn has_undecided_path(&self) -> bool {
        self.budget.has_undecided_path.get()
    }

    /// For a call of the API, nothing: the tables tell what that does.
    pub fn summary(&self, call: &Call) -> Summary {
        if call.api().is_some() { Summary::default() } else { self.callees.summary(call) }
    }

    pub(super) fn predecessors(&self) -> &Predecessors {
        self.predecessors.get_or_init(|| Predecessors::of(self.graph))
    }

    fn live(&self) -> &[PlaceSet] {
        let solve = || solver::backward(self.graph, self.predecessors(), &mut Liveness::of(self.graph), &self.budget);
        self.live.get_or_init(solve)
    }

    pub(super) fn live_before(&self, node: NodeId) -> &PlaceSet {
        &self.live()[node as usize]
    }

    pub fn is_live_after(&self, node: NodeId, place: PlaceId) -> bool {
        self.graph[node].successors().any(|next| self.live_before(next).contains(place))
    }

    /// The events that take `place`, or a copy or test of it that `follows` accepts.
    pub fn uses_of(&self, place: PlaceId, follows: impl Fn(PlaceId) -> bool) -> SmallVec<[NodeId; 8]> {
        let found = self.uses.get_or_init(|| Uses::of(self.graph)).through_copies(self.graph, place, follows);
        self.budget.spend(found.len());
        found
    }

    /// `place`, and the places that it is copied to.
    pub fn copies_of(&self, place: PlaceId) -> SmallVec<[PlaceId; 4]> {
        let stores = self.uses_of(place, |_| true).into_iter().map(|node| &self.graph[node].event);
        let targets = stores.filter_map(|event| if let Event::Store { to, .. } = event { Some(*to) } else { None });
        let mut copies: SmallVec<_> = std::iter::once(place).chain(targets).collect();
        copies.dedup();
        copies
    }

    /// Whether a node before this one may have told a path something of `place`.
    pub(super) fn was_known_before(&self, place: PlaceId, node: NodeId) -> bool {
        let find = || {
            let mut first = vec![NOWHERE; self.graph.places.len()];
            for (id, node) in self.graph.iter().rev() {
                if let Event::Test(Test { place, .. }) | Event::Store { to: place, .. } = node.event {
                    first[place.0 as usize] = id;
                }
            }
            first
        };
        self.first_known.get_or_init(find)[place.0 as usize] < node
    }

    /// `None` for code that cannot run.
    pub(super) fn expectation(&self, node: NodeId) -> Option<&Expectation> {
        let solve = || {
            let mut facts = Facts::default();
            self.given.into_iter().for_each(|given| facts.set(given, Some(Fact::Is(Constant::ZERO))));
            let mut problem = Expected { graph: self.graph, live: self.live() };
            solver::forward(self.graph, &mut problem, Expectation { failures: 0, facts }, &self.budget)
        };
        self.expectations.get_or_init(solve)[node as usize].as_ref()
    }

    /// Where control can go from `node` if no call fails.
    pub fn expected_successors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let event = &self.graph[node].event;
        let is_expected = move |edge| {
            !matches!(event, Event::Test(_) | Event::Unlikely)
                || self.expectation(node).is_none_or(|known| known.allows(event, edge))
        };
        let edges = self.graph[node].next.into_iter().enumerate();
        edges.filter(move |&(edge, next)| next != NOWHERE && is_expected(edge)).map(|(_, next)| next)
    }

    pub fn is_reachable(&self, node: NodeId) -> bool {
        self.expectation(node).is_some()
    }

    /// Whether `node` can run although no call failed.
    pub fn runs_on_success(&self, node: NodeId) -> bool {
        self.expectation(node).is_some_and(|known| known.failures == 0)
    }

    /// Whether `node` runs after `origin` only if some call failed.
    pub fn is_failure_only(&self, origin: NodeId, node: NodeId) -> bool {
        let failures = |node| self.expectation(node).map(|known| known.failures);
        failures(node) > failures(origin) || !self.is_reached_on_success(origin, node)
    }

    fn is_reached_on_success(&self, origin: NodeId, target: NodeId) -> bool {
        let search = &mut *self.success_search.borrow_mut();
        if search.origin.replace(origin) != Some(origin) {
            (search.reached, search.pending) = (FxHashSet::default(), BinaryHeap::from([Reverse(origin)]));
        }
        // It goes in source order, so a near target costs little.
        while !search.reached.contains(&target) && self.budget.spend(2) {
            let Some(Reverse(node)) = search.pending.pop() else { return false };
            search
                .pending
                .extend(self.expected_successors(node).filter(|&next| search.reached.insert(next)).map(Reverse));
        }
        true
    }

    /// Where `place`, a macro's argument or a parameter, gets its value.
    pub fn arrival(&self, place: PlaceId) -> Option<NodeId> {
        let evaluates = |event: &Event| matches!(*event, Event::Argument { place: given, .. } if given == place);
        match self.graph[place].kind {
            PlaceKind::Parameter(_) => Some(ENTRY),
            _ => self.graph.iter().find(|(_, node)| evaluates(&node.event)).map(|(id, _)| id),
        }
    }
}
