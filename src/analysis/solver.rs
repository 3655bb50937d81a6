//! The dataflow solver, for facts that hold at each node whatever the path. `typestate` follows single paths.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::ir::{ENTRY, Graph, NOWHERE, Node, NodeId};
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
pub struct Budget {
    steps_left: Cell<usize>,
    pub has_undecided_path: Cell<bool>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { steps_left: Cell::new(limits::SOLVER_STEPS), has_undecided_path: Cell::new(false) }
    }
}

impl Budget {
    pub fn spend(&self, steps: usize) -> bool {
        self.steps_left.set(self.steps_left.get().saturating_sub(steps));
        !self.is_spent()
    }

    pub fn spent(&self) -> usize {
        limits::SOLVER_STEPS - self.steps_left.get()
    }

    pub fn is_spent(&self) -> bool {
        self.steps_left.get() == 0
    }
}

/// The state before each node, flowing along the edges from `entry`. `None` where nothing arrives.
pub fn forward<P: Problem>(graph: &Graph, problem: &mut P, entry: P::State, budget: &Budget) -> Vec<Option<P::State>> {
    let mut states: Vec<Option<P::State>> = graph.nodes.iter().map(|_| None).collect();
    states[ENTRY as usize] = Some(entry);
    let mut pending = BinaryHeap::from([Reverse(ENTRY)]);
    while let Some(Reverse(node)) = pending.pop() {
        if pending.peek() == Some(&Reverse(node)) {
            continue;
        }
        for (edge, next) in graph[node].next.into_iter().enumerate().filter(|&(_, next)| next != NOWHERE) {
            let Some(before) = states[node as usize].as_ref().filter(|state| budget.spend(P::cost(state))) else {
                return states;
            };
            if problem.transfer(node, edge, before).is_some_and(|after| merge::<P>(&mut states[next as usize], after)) {
                pending.push(Reverse(next));
            }
        }
    }
    states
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

    pub fn is_join(&self, node: NodeId) -> bool {
        self.of_node(node).len() > 1
    }

    pub fn of_node(&self, node: NodeId) -> &[(NodeId, u8)] {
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
    let seed = |(id, node): (NodeId, &Node)| {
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
