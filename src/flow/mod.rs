//! Control flow and dataflow within one unit.

mod callee;
mod expected;
mod facts;
mod failure;
mod families;
mod fate;
mod graph;
mod liveness;
mod lower;
mod outlook;
mod resources;
mod shortcuts;
mod solver;
mod success;
mod var_set;
mod walk;

use std::cell::{OnceCell, RefCell};

pub use callee::{CallStyle, Callee, Definitions, Duty, Effects, FileId, Meaning, Parameter, Stop, Summary};
pub use facts::Fact;
pub use failure::{Ending, Extent, Outcome};
pub use fate::Fate;
pub use graph::*;
pub use lower::{literal, lower, parameters};
pub use outlook::Miss;
pub use resources::{Acquisition, Allocator, Release};
pub use walk::Start;

use expected::{Expectation, Expected};
use facts::Facts;
use liveness::Liveness;
use solver::{Budget, Forward, Predecessors};
use var_set::VarSet;
use walk::Shortcuts;

/// The analyses of one graph. Each is solved when it is first needed.
pub struct Flow<'a> {
    pub graph: &'a Graph,
    definitions: &'a dyn Definitions,
    /// The argument or parameter that is taken as a successful status, like a call's result.
    subject: Option<VarId>,
    budget: Budget,
    predecessors: OnceCell<Predecessors>,
    live: OnceCell<Vec<VarSet>>,
    expectations: OnceCell<Vec<Option<Expectation>>>,
    consumers: OnceCell<Vec<(VarId, NodeId)>>,
    outlooks: OnceCell<Vec<outlook::Outlook>>,
    may_check: OnceCell<bool>,
    copies: RefCell<rustc_hash::FxHashMap<VarId, smallvec::SmallVec<[VarId; 4]>>>,
    success_paths: RefCell<success::SuccessPaths>,
    legs: OnceCell<shortcuts::Legs>,
    shortcuts: OnceCell<Box<AllShortcuts>>,
}

/// One record for each visitor.
#[derive(Default)]
struct AllShortcuts {
    recorded_failures: Shortcuts<failure::Trail>,
    failures: Shortcuts<failure::Trail>,
    misses: Shortcuts<()>,
    releases: Shortcuts<()>,
    /// Without looking up calls, and with.
    leaks: [Shortcuts<()>; 2],
}

impl<'a> Flow<'a> {
    pub fn new(graph: &'a Graph, definitions: &'a dyn Definitions, subject: Option<VarId>) -> Self {
        Self {
            graph,
            definitions,
            subject,
            budget: Budget::default(),
            predecessors: OnceCell::new(),
            live: OnceCell::new(),
            expectations: OnceCell::new(),
            consumers: OnceCell::new(),
            outlooks: OnceCell::new(),
            may_check: OnceCell::new(),
            copies: RefCell::default(),
            success_paths: RefCell::default(),
            legs: OnceCell::new(),
            shortcuts: OnceCell::new(),
        }
    }

    /// Whether the analyses ran out of steps, which makes their answers worthless.
    pub fn is_exhausted(&self) -> bool {
        self.budget.is_spent()
    }

    pub fn steps(&self) -> usize {
        self.budget.spent()
    }

    pub fn effects(&self, callee: &Callee) -> Effects {
        self.definitions.effects(callee)
    }

    /// `None` for a unit too short to need any.
    fn shortcuts(&self) -> Option<&AllShortcuts> {
        (self.graph.nodes.len() >= shortcuts::LONG_UNIT).then(|| &**self.shortcuts.get_or_init(Box::default))
    }

    fn predecessors(&self) -> &Predecessors {
        self.predecessors.get_or_init(|| Predecessors::of(self.graph))
    }

    fn live(&self) -> &[VarSet] {
        self.live.get_or_init(|| {
            solver::backward(self.graph, self.predecessors(), &mut Liveness::of(self.graph), &self.budget)
        })
    }

    fn live_before(&self, node: NodeId) -> &VarSet {
        &self.live()[node as usize]
    }

    pub fn is_live_after(&self, node: NodeId, var: VarId) -> bool {
        self.graph[node].next.into_iter().any(|next| next != NOWHERE && self.live_before(next).contains(var))
    }

    /// `None` for code that cannot run.
    fn expectation(&self, node: NodeId) -> Option<&Expectation> {
        let expectations = self.expectations.get_or_init(|| {
            let mut facts = Facts::default();
            self.subject.into_iter().for_each(|subject| facts.set(subject, Some(Fact::Is(Constant::ZERO))));
            let mut solver = Forward::new(vec![None; self.graph.nodes.len()]);
            solver.enter::<Expected>(ENTRY, Expectation { failures: 0, facts });
            solver.run(
                self.graph,
                &mut Expected { graph: self.graph, live: self.live() },
                ENTRY..NOWHERE,
                &self.budget,
            );
            solver.states
        });
        expectations[node as usize].as_ref()
    }

    fn is_expected(&self, node: NodeId, edge: usize) -> bool {
        let event = &self.graph[node].event;
        !matches!(event, Event::Test(_) | Event::Unlikely)
            || self.expectation(node).is_none_or(|known| known.allows(event, edge))
    }

    pub fn is_reachable(&self, node: NodeId) -> bool {
        self.expectation(node).is_some()
    }

    /// Whether `node` can run although no call failed.
    pub fn runs_on_success(&self, node: NodeId) -> bool {
        self.expectation(node).is_some_and(|known| known.failures == 0)
    }

    /// Where `var`, a macro's argument or a parameter, gets its value.
    pub fn arrival(&self, var: VarId) -> Option<NodeId> {
        match self.graph[var].kind {
            VarKind::Parameter(_) => Some(ENTRY),
            _ => self
                .graph
                .iter()
                .find(|(_, node)| matches!(node.event, Event::Argument { var: given, .. } if given == var))
                .map(|(id, _)| id),
        }
    }
}
