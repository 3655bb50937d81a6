//! The one dataflow solver. It knows a graph and a lattice, and transfers along each edge on its own.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Graph, NOWHERE, NodeId};
use crate::limits;

pub trait Problem {
    type State;

    /// The state on the other side of `node` along its edge `edge`, or `None` if nothing flows that way.
    fn transfer(&mut self, node: NodeId, edge: usize, state: &Self::State) -> Option<Self::State>;

    /// Adds `from` to `into`, and returns whether that changed it.
    fn join(into: &mut Self::State, from: Self::State) -> bool;

    fn cost(_state: &Self::State) -> usize {
        1
    }
}

/// The steps that all analyses of one unit may take together.
pub struct Budget(Cell<usize>);

impl Default for Budget {
    fn default() -> Self {
        Self(Cell::new(limits::SOLVER_STEPS))
    }
}

impl Budget {
    pub fn spend(&self, steps: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(steps));
        !self.is_spent()
    }

    pub fn spent(&self) -> usize {
        limits::SOLVER_STEPS - self.0.get()
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

/// Holds the state before each node.
pub trait States<S> {
    fn slot(&mut self, node: NodeId) -> &mut Option<S>;

    /// Tells that the state before `node` has flowed on.
    fn pass(&mut self, _node: NodeId) {}
}

impl<S> States<S> for Vec<Option<S>> {
    fn slot(&mut self, node: NodeId) -> &mut Option<S> {
        &mut self[node as usize]
    }
}

/// Keeps a state only while a path can still join it, so that the cost does not grow with the unit.
pub struct Sparse<'a, S> {
    predecessors: &'a Predecessors,
    positions: FxHashMap<NodeId, usize>,
    states: Vec<Option<S>>,
    unused: SmallVec<[usize; 8]>,
    /// The first node stays too, as it may lie on a cycle that nothing leads into.
    first: NodeId,
}

impl<'a, S> Sparse<'a, S> {
    pub fn new(predecessors: &'a Predecessors, first: NodeId) -> Self {
        Self { predecessors, positions: FxHashMap::default(), states: Vec::new(), unused: SmallVec::new(), first }
    }

    pub fn get(&self, node: NodeId) -> Option<&S> {
        self.states[*self.positions.get(&node)?].as_ref()
    }
}

impl<S> States<S> for Sparse<'_, S> {
    fn slot(&mut self, node: NodeId) -> &mut Option<S> {
        let position = *self.positions.entry(node).or_insert_with(|| {
            self.unused.pop().unwrap_or_else(|| {
                self.states.push(None);
                self.states.len() - 1
            })
        });
        &mut self.states[position]
    }

    fn pass(&mut self, node: NodeId) {
        if node != self.first
            && self.predecessors.of_node(node).len() == 1
            && let Some(position) = self.positions.remove(&node)
        {
            self.states[position] = None;
            self.unused.push(position);
        }
    }
}

/// A flow along the edges, which can be run a part at a time.
pub struct Forward<S> {
    pub states: S,
    pending: BinaryHeap<Reverse<NodeId>>,
}

impl<S> Forward<S> {
    pub fn new(states: S) -> Self {
        Self { states, pending: BinaryHeap::new() }
    }

    /// Lets `state` flow in before `node`.
    pub fn enter<P: Problem>(&mut self, node: NodeId, state: P::State)
    where
        S: States<P::State>,
    {
        if merge::<P>(self.states.slot(node), state) {
            self.pending.push(Reverse(node));
        }
    }

    /// The nodes whose state has yet to flow on, in any order and perhaps repeated.
    pub fn pending(&self) -> impl Iterator<Item = NodeId> {
        self.pending.iter().map(|node| node.0)
    }

    /// The first of them.
    pub fn next(&self) -> Option<NodeId> {
        self.pending.peek().map(|node| node.0)
    }

    pub fn abandon_before(&mut self, node: NodeId) {
        self.pending.retain(|pending| pending.0 >= node);
    }

    /// Runs while the next node is `within`. One without edges still gets a transfer, so that the problem sees it.
    pub fn run<P: Problem>(&mut self, graph: &Graph, problem: &mut P, within: Range<NodeId>, budget: &Budget)
    where
        S: States<P::State>,
    {
        while let Some(node) = self.next().filter(|node| within.contains(node)) {
            while self.next() == Some(node) {
                self.pending.pop();
            }
            for (edge, next) in
                graph[node].next.into_iter().enumerate().filter(|&(edge, next)| edge == 0 || next != NOWHERE)
            {
                let Some(state) = self.states.slot(node).as_ref().filter(|state| budget.spend(P::cost(state))) else {
                    return self.pending.clear();
                };
                if let Some(after) = problem.transfer(node, edge, state)
                    && next != NOWHERE
                {
                    self.enter::<P>(next, after);
                }
            }
            self.states.pass(node);
        }
    }
}

/// The edges into each node.
pub struct Predecessors {
    edges: Vec<(NodeId, u8)>,
    starts: Vec<u32>,
}

impl Predecessors {
    pub fn of(graph: &Graph) -> Self {
        let all = || {
            graph
                .iter()
                .flat_map(|(id, node)| [(node.next[0], id, 0), (node.next[1], id, 1)])
                .filter(|edge| edge.0 != NOWHERE)
        };
        let mut starts = vec![0; graph.nodes.len() + 1];
        all().for_each(|(to, ..)| starts[to as usize] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut edges = vec![(NOWHERE, 0); total as usize];
        for (to, from, edge) in all() {
            starts[to as usize] -= 1;
            edges[starts[to as usize] as usize] = (from, edge);
        }
        Self { edges, starts }
    }

    fn of_node(&self, node: NodeId) -> &[(NodeId, u8)] {
        &self.edges[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }
}

/// The state before each node, flowing against the edges from the lattice's bottom.
pub fn backward<P: Problem<State: Default>>(
    graph: &Graph,
    predecessors: &Predecessors,
    problem: &mut P,
    budget: &Budget,
) -> Vec<P::State> {
    let bottom = P::State::default();
    let seed = |(id, node): (NodeId, &super::graph::Node)| {
        if node.next[0] == NOWHERE { problem.transfer(id, 0, &bottom) } else { None }
    };
    let mut states: Vec<P::State> = graph.iter().map(seed).map(Option::unwrap_or_default).collect();
    // One sweep visits every node; only a loop brings one back.
    let mut swept = graph.nodes.len() as NodeId;
    let mut again: BinaryHeap<NodeId> = BinaryHeap::new();
    loop {
        let node = match again.pop() {
            Some(node) if again.peek() == Some(&node) => continue,
            Some(node) => node,
            None if swept == 0 => return states,
            None => {
                swept -= 1;
                swept
            }
        };
        for &(from, edge) in predecessors.of_node(node) {
            if !budget.spend(P::cost(&states[node as usize])) {
                return states;
            }
            let before = problem.transfer(from, usize::from(edge), &states[node as usize]);
            if before.is_some_and(|before| P::join(&mut states[from as usize], before)) && from >= swept {
                again.push(from);
            }
        }
    }
}

fn merge<P: Problem>(slot: &mut Option<P::State>, state: P::State) -> bool {
    match slot {
        Some(known) => P::join(known, state),
        None => {
            *slot = Some(state);
            true
        }
    }
}
