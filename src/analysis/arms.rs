//! Which branch a value decides, and what the code on one side of a branch does. Both read a function's whole graph.

use rustc_hash::{FxHashMap, FxHashSet};

use super::summary::Callees;
use crate::api::{Hints, Role};
use crate::ir::{
    CallContext, Computation, Constant, Event, Graph, Node, NodeId, Operator, PlaceId, PlaceKind, Timing, Value,
};
use crate::limits;

#[derive(Clone, Copy, PartialEq)]
pub enum Decision {
    /// A test, and the edge that it takes.
    Branch(NodeId, usize),
    /// The outcome of a comparison is returned, or stored where it outlives the function.
    Answer(NodeId),
}

/// What a place holds in each of two cases, and whether that is the outcome of a comparison.
type Supposed = ([i64; 2], bool);

/// The first thing after `origin` that comes out otherwise if `place` holds the first of `cases` than if the second.
pub fn decision(graph: &Graph, origin: NodeId, place: PlaceId, cases: [Constant; 2]) -> Option<Decision> {
    let mut known = FxHashMap::from_iter([(place, (cases.map(number), false))]);
    let is_answer = |value: Option<Supposed>| value.is_some_and(|([one, other], is_truth)| is_truth && one != other);
    for (id, node) in (origin + 1..).zip(&graph.nodes[origin as usize + 1..]).take(limits::NODES_BEFORE_BRANCH) {
        let (to, value) = match node.event {
            Event::Store { to, value } | Event::Declare { to, value } => (to, supposed(graph, &known, value)),
            Event::Forget(to) => (to, None),
            Event::Return(value) if is_answer(supposed(graph, &known, value)) => return Some(Decision::Answer(id)),
            Event::Test(ref test) if let Some((held, _)) = known.get(&test.place) => {
                let is_equal = held.map(|it| it == number(test.constant));
                match test.verdict {
                    Some((to, on_equal)) => (to, Some((is_equal.map(|it| i64::from(it == on_equal)), true))),
                    None if is_equal[0] == is_equal[1] || node.timing == Timing::LoopTest => continue,
                    None => return Some(Decision::Branch(id, usize::from(!is_equal[0]))),
                }
            }
            _ => continue,
        };
        match value {
            _ if is_answer(value) && graph[to].kind.is_outside() => return Some(Decision::Answer(id)),
            Some(value) => known.insert(to, value),
            None => known.remove(&to),
        };
    }
    None
}

/// An enumerator stands for the key of its spelling, which for Python's `None` is zero.
fn number(constant: Constant) -> i64 {
    match constant {
        Constant::Number(number) | Constant::Code(_, number) => number,
        Constant::Symbol(key) => key.cast_signed(),
    }
}

/// A constant, also one with a sign.
pub fn constant(graph: &Graph, value: Value) -> Option<Constant> {
    match value {
        Value::Constant(constant) => Some(constant),
        Value::Computed(id)
            if let Computation::Binary(Operator::Add, Value::ZERO, Value::Constant(signed)) = graph[id] =>
        {
            Some(signed)
        }
        _ => None,
    }
}

/// `None` unless the value is worked out from known places and numbers.
fn supposed(graph: &Graph, known: &FxHashMap<PlaceId, Supposed>, value: Value) -> Option<Supposed> {
    let side = |value: Value| match value {
        _ if let Some(constant) = constant(graph, value) => constant.number().map(|number| [number; 2]),
        _ => supposed(graph, known, value).map(|(numbers, _)| numbers),
    };
    let Value::Computed(id) = value else { return known.get(&value.place()?).copied() };
    match graph[id] {
        Computation::Copy(place) => known.get(&place).copied(),
        Computation::Binary(operator @ (Operator::Less | Operator::Equal), left, right) => {
            let (left, right) = (side(left)?, side(right)?);
            let holds = |case: usize| {
                if operator == Operator::Less { left[case] < right[case] } else { left[case] == right[case] }
            };
            Some(([0, 1].map(holds).map(i64::from), true))
        }
        _ => None,
    }
}

/// What can run after one edge of a test, up to the function's end or the next round of that test.
pub struct Arm<'a> {
    graph: &'a Graph,
    test: NodeId,
    nodes: FxHashSet<NodeId>,
}

impl<'a> Arm<'a> {
    /// The two edges in order. `None` if one leads to too much code.
    pub fn both(graph: &'a Graph, test: NodeId, callees: &dyn Callees) -> Option<[Self; 2]> {
        let stops = |node: &Node| {
            let stops = node.event.call().filter(|call| call.api().is_none()).map(|call| callees.summary(call).stops);
            stops.is_some_and(|stops| stops.is_certain() || stops.is_guessed())
        };
        let after = |first: NodeId| {
            let (mut nodes, mut pending) = (FxHashSet::from_iter([first]), vec![first]);
            while let Some(id) = pending.pop() {
                let node = graph.nodes.get(id as usize).filter(|_| nodes.len() <= limits::NEARBY_NODES)?;
                if id != test && !stops(node) {
                    pending.extend(node.successors().filter(|&next| nodes.insert(next)));
                }
            }
            Some(Self { graph, test, nodes })
        };
        Some([after(graph[test].next[0])?, after(graph[test].next[1])?])
    }

    pub fn all(&self) -> impl Iterator<Item = (NodeId, &'a Node)> {
        self.nodes.iter().map(|&id| (id, &self.graph[id]))
    }

    pub fn has(&self, node: NodeId) -> bool {
        self.nodes.contains(&node)
    }

    /// What the `other` arm does not come to.
    pub fn own(&self, other: &Self) -> impl Iterator<Item = (NodeId, &'a Node)> {
        self.all().filter(|&(id, _)| !other.has(id))
    }

    /// Whether some path neither throws nor ends the process. To return from `main` is to end it.
    pub fn goes_on(&self, other: &Self, is_main: bool) -> bool {
        self.all().any(|(id, node)| match node.event {
            Event::Return(_) | Event::End(_) => !is_main || other.has(id),
            _ => id == self.test,
        })
    }

    /// Whether its own code does more than to print.
    pub fn acts(&self, other: &Self) -> bool {
        self.own(other).any(|(_, node)| match node.event {
            Event::Store { to, .. } => !matches!(self.graph[to].kind, PlaceKind::Temporary | PlaceKind::Condition),
            Event::Return(_) => !node.is_spliced,
            _ => is_work(node),
        })
    }
}

/// A launch, or a call that is no part of a message or of cleaning up.
pub fn is_work(node: &Node) -> bool {
    match &node.event {
        Event::Call(call) => {
            matches!(call.context, CallContext::Statement | CallContext::Operand)
                && !call.is(Role::Cleanup)
                && !call.is(Role::ReadsLastError)
                && !call.callee().is_some_and(|it| node.is_spliced || Hints::of(it.name.text()).only_logs())
        }
        event => matches!(event, Event::Launch(_)),
    }
}
