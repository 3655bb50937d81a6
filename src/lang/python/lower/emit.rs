//! Appends nodes, edges and places to the graph.

use super::{Lowering, Operand};
use crate::ir::{Constant, Event, Graph, NOWHERE, Node, NodeId, Place, PlaceId, Test, Timing, Usage};
use crate::source::Span;

/// A place to jump to. It gets its node only when it is reached, which keeps the nodes in the order of the source.
#[derive(Clone, Copy)]
pub struct Label(usize);

#[derive(Default)]
pub struct Edges {
    /// The node that the next one follows. `None` after a jump.
    cursor: Option<NodeId>,
    labels: Vec<NodeId>,
    jumps: Vec<(NodeId, usize, Label)>,
}

impl Edges {
    pub fn link(self, graph: &mut Graph) {
        for (from, edge, Label(label)) in self.jumps {
            graph.nodes[from as usize].next[edge] = self.labels[label];
        }
    }
}

impl Lowering<'_, '_> {
    pub(super) fn emit(&mut self, event: Event, span: Span) -> NodeId {
        let id = self.graph.nodes.len() as NodeId;
        if let Some(previous) = std::mem::replace(&mut self.edges.cursor, (!event.leaves()).then_some(id)) {
            self.graph.nodes[previous as usize].next[0] = id;
        }
        let (statement, next) = (self.statement, [NOWHERE; 2]);
        self.graph.nodes.push(Node {
            event,
            span,
            statement,
            in_block: true,
            is_spliced: self.is_splicing,
            timing: Timing::InOrder,
            next,
        });
        id
    }

    pub(super) fn labels<const COUNT: usize>(&mut self) -> [Label; COUNT] {
        std::array::from_fn(|_| {
            self.edges.labels.push(NOWHERE);
            Label(self.edges.labels.len() - 1)
        })
    }

    /// Goes on at `label`, which the current path also falls into.
    pub(super) fn place(&mut self, Label(label): Label) {
        self.edges.labels[label] = self.emit(Event::Pass, self.statement);
    }

    /// Ends the current path at `target`.
    pub(super) fn go(&mut self, target: Label) {
        self.edges.jumps.extend(self.edges.cursor.take().map(|from| (from, 0, target)));
    }

    /// An event with an edge to each of the `targets`.
    pub(super) fn branch(&mut self, event: Event, span: Span, targets: &[Label]) {
        let node = self.emit(event, span);
        self.edges.cursor = None;
        self.edges.jumps.extend(targets.iter().enumerate().map(|(edge, &target)| (node, edge, target)));
    }

    /// A branch on something unknown.
    pub(super) fn either(&mut self, targets: [Label; 2]) {
        self.branch(Event::Pass, self.statement, &targets);
    }

    /// An edge that is possible, but no ground for a finding.
    pub(super) fn unlikely(&mut self, target: Label) {
        let node = self.emit(Event::Unlikely, self.statement);
        self.edges.jumps.push((node, 1, target));
    }

    /// Goes to the first target if `place` equals `constant`.
    pub(super) fn test(&mut self, place: PlaceId, constant: Constant, span: Span, targets: [Label; 2]) {
        let test = Test { place, constant, verdict: None, branch: None, is_muted: false };
        self.branch(Event::Test(test), span, &targets);
    }

    pub(super) fn add_place(&mut self, place: Place) -> PlaceId {
        self.graph.places.push(Place { is_tracked: true, ..place });
        PlaceId(self.graph.places.len() as u32 - 1)
    }

    pub(super) fn temporary(&mut self) -> PlaceId {
        self.add_place(Place::default())
    }

    pub(super) fn store(&mut self, to: PlaceId, operand: Operand, span: Span) {
        if let Some(from) = operand.place() {
            // The analysis would take such a parameter for a status that the function is given.
            let is_parameter = self.graph[to].kind.position().is_some();
            self.graph[to].carries_status |= self.graph[from].carries_status && !is_parameter;
            self.graph[to].is_verdict |= self.graph[from].is_verdict;
        }
        self.emit(Event::Store { to, value: operand.value() }, span);
    }

    pub(super) fn consume(&mut self, operand: Operand, usage: Usage, span: Span) {
        if matches!(usage, Usage::Escape | Usage::Compare) {
            self.examine(operand);
        }
        if let Some(place) = operand.place() {
            self.emit(Event::Use { place, usage }, span);
        }
    }

    pub(super) fn examine(&mut self, operand: Operand) {
        if let Operand::Status(status) = operand {
            self.examined.insert(status.call);
        }
    }
}
