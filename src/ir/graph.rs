//! The control-flow graph of one function: a few kinds of event, with its wrappers spliced in.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::argument::Parameter;
use super::argument::{ArgumentUse, BuiltName, Evaluation, Piece, RiskyArgument};
use super::binding::{Binding, ConstantTest};
use super::call::{Call, CallContext, Callee, Launch};
use super::ids::{ComputationId, FunctionId, NOWHERE, NodeId, PlaceId};
use super::name::Name;
use super::path::{Computation, Home, Projection, Sort};
use super::place::Place;
use super::value::{Constant, Value};
use crate::api::FamilyId;
use crate::source::Span;
use crate::vfs::Location;

// Threads count their references to it all the time, which must not evict its fields from each other's caches.
#[repr(align(64))]
#[derive(Clone, Debug)]
pub struct Wrapper {
    /// What it does with statuses.
    pub graph: Graph,
    /// For a macro that does more than to log, its whole graph.
    pub whole: Option<Graph>,
    pub is_macro: bool,
    /// Its name in its definition.
    pub defined_at: Location,
    pub parameters: Vec<Parameter>,
    /// For a macro that only spells a name, like `cuda##word`.
    pub spelling: Option<Box<[Piece]>>,
    /// Other definitions expect another family or yield something else.
    pub varies: bool,
    /// A macro that at most computes and prints, so its users need no copy of its branches.
    pub is_inert: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// Printed, or given to a CUDA call.
    Read,
    /// Compared with something that is not a constant.
    Compare,
    /// A field or an element of it is named.
    Access,
    /// Turned into text as a status of this family.
    Decode(FamilyId),
    /// Handed to code that may do anything with it.
    Escape,
}

/// What host code does with a value that goes into no place, call or test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    Read,
    /// Code that the graph does not show may keep it, or write to the place that holds it.
    Escape,
    /// What it points to is copied, as by `memcpy`.
    CopyFrom,
    CopyTo,
    /// It is the function's result. The clean-ups and the `Return` follow.
    Return,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Timing {
    #[default]
    InOrder,
    /// It decides whether a loop has another round.
    LoopTest,
    /// It may run later, or only once: the code of a guard macro, or the initializer of a `static`.
    Deferred,
}

/// An `if` whose whole condition is one test.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub keyword: Span,
    pub then: Span,
    /// `None` without an `else`.
    pub otherwise: Option<Span>,
    pub then_is_equal: bool,
}

/// Its first edge is taken when `place` equals `constant`, its second when not.
#[derive(Clone, Debug)]
pub struct Test {
    pub place: PlaceId,
    pub constant: Constant,
    /// Where the outcome is stored instead of branched on, and what it is on the first edge.
    pub verdict: Option<(PlaceId, bool)>,
    pub branch: Option<Box<Branch>>,
    /// Inside a wrapper that yields the status again, which leaves the decision to its caller.
    pub is_muted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dropped {
    /// Cast to `void` or assigned to `std::ignore`.
    OnPurpose,
    /// A whole statement; `true` when a block, not an `if` or a loop, holds it.
    Statement(bool),
    /// Where any expression fits, like a `for` header.
    Expression,
    /// Where a wrapper that yields nothing would not compile.
    Fixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Break,
    Continue,
    Label(u64),
    /// To the label in a macro's argument.
    Argument(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostHeap {
    Malloc,
    New,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// Nothing, or with two edges a branch on something unknown.
    Pass,
    Call(Box<Call>),
    Launch(Box<Launch>),
    /// A lambda is made.
    Closure(FunctionId),
    Store {
        to: PlaceId,
        value: Value,
    },
    /// A local begins its life with this value. A reference is bound to it.
    Declare {
        to: PlaceId,
        value: Value,
    },
    /// Tells the analysis of statuses that code which has the place's address may write to it.
    Forget(PlaceId),
    Touch {
        value: Value,
        how: Touch,
    },
    /// Code that the graph does not show computes `to` from the status in `from`.
    Derive {
        to: PlaceId,
        from: PlaceId,
    },
    /// Only of a tracked place.
    Use {
        place: PlaceId,
        usage: Usage,
    },
    Discard {
        place: PlaceId,
        how: Dropped,
    },
    Test(Test),
    HostAllocate(PlaceId, HostHeap),
    HostRelease(Value, HostHeap),
    /// The process forks, and the place is zero in the child.
    Fork(PlaceId),
    /// A macro evaluates one of its arguments, or a name that it builds of them.
    Argument {
        place: PlaceId,
        how: ArgumentUse,
        built: Option<Box<BuiltName>>,
        /// Another macro may paste onto it, so nothing can be written in front of it.
        is_pasted: bool,
    },
    /// `place` is given to a wrapper that branches on it. The wrapper's events follow.
    Delegate {
        place: PlaceId,
        wrapper: Arc<Wrapper>,
        position: u32,
    },
    Print,
    /// Code with a CUDA call that could not be read.
    Opaque,
    /// A branch whose second edge, such as that to a `catch`, is possible but no ground for a finding.
    Unlikely,
    /// With an edge when a handler catches it.
    Throw,
    Abort,
    Return(Value),
    /// Leaves a macro's body for a place in its user.
    Jump(Jump),
    /// The end of the body, and what a macro yields.
    End(Value),
}

impl Event {
    pub fn call(&self) -> Option<&Call> {
        if let Event::Call(call) = self { Some(call) } else { None }
    }

    /// Whether control never goes on to what is written next.
    pub fn leaves(&self) -> bool {
        matches!(self, Event::Throw | Event::Abort | Event::Return(_) | Event::Jump(_) | Event::End(_))
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub event: Event,
    /// For spliced code, the use of the macro or helper.
    pub span: Span,
    pub statement: Span,
    /// A block holds the statement, so another can be put after it.
    pub in_block: bool,
    pub is_spliced: bool,
    pub timing: Timing,
    pub next: [NodeId; 2],
}

impl Node {
    pub fn successors(&self) -> impl Iterator<Item = NodeId> + use<> {
        self.next.into_iter().filter(|&next| next != NOWHERE)
    }

    /// Whether it is a `throw` that no handler of the function catches.
    pub fn throws_out(&self) -> bool {
        matches!(self.event, Event::Throw) && self.next[0] == NOWHERE
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// In the order of the source.
    pub nodes: Vec<Node>,
    pub places: Vec<Place>,
    pub computations: Vec<Computation>,
    /// The locals that each lambda names.
    pub captures: Vec<(FunctionId, PlaceId)>,
    /// In a macro, the variables and fields whose names depend on its arguments.
    pub pasted_names: Vec<(PlaceId, Box<[Piece]>)>,
    pub risky_arguments: Vec<RiskyArgument>,
    pub constant_tests: Vec<ConstantTest>,
    /// For a macro, what the macros that it uses do to each of its arguments.
    pub evaluations: Vec<Evaluation>,
    /// Uses of a wrapper whose definitions expect different families.
    pub portable_uses: Vec<Span>,
    /// Functions that are stored in a global or a field, each with that one's name.
    pub stored_functions: Vec<(Name, Callee)>,
    /// It attaches managed memory to the host, or asks in an unknown way whether the host may touch it.
    pub has_own_managed_rules: bool,
    /// A macro hands an argument to another that is past the limits.
    pub is_truncated: bool,
}

impl Graph {
    /// A copy with other nodes.
    pub(super) fn with_nodes(&self, nodes: Vec<Node>) -> Self {
        Self {
            nodes,
            places: self.places.clone(),
            computations: self.computations.clone(),
            captures: Vec::new(),
            pasted_names: self.pasted_names.clone(),
            risky_arguments: self.risky_arguments.clone(),
            constant_tests: self.constant_tests.clone(),
            evaluations: self.evaluations.clone(),
            portable_uses: self.portable_uses.clone(),
            stored_functions: self.stored_functions.clone(),
            ..*self
        }
    }

    /// A measure of the memory that it takes.
    pub fn weight(&self) -> usize {
        self.nodes.len() + self.places.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(id, node)| (id as NodeId, node))
    }

    pub fn calls(&self) -> impl Iterator<Item = (NodeId, &Call)> {
        self.iter().filter_map(|(id, node)| Some((id, node.event.call()?)))
    }

    pub fn status_calls(&self) -> impl Iterator<Item = (NodeId, &Call)> {
        self.calls().filter(|(_, call)| call.family.is_some())
    }

    /// What a call returns when it has worked. `None` if that is no status.
    pub fn success_of(&self, call: &Call) -> Option<i64> {
        Some(self[call.status()?.0].success.into())
    }

    /// `None` in C++.
    pub fn binding_of(&self, call: &Call) -> Option<Binding> {
        self[*call.results.first()?].binding
    }

    pub fn has_place(&self, sort: Sort) -> bool {
        self.places.iter().any(|place| place.shape.sort == sort)
    }

    /// The place that an operand is, if a reference could be bound to it.
    pub fn as_place(&self, value: Value) -> Option<PlaceId> {
        match value {
            Value::Computed(id) if let Computation::Copy(place) = self[id] => Some(place),
            _ => value.place(),
        }
    }

    pub fn has(&self, wanted: impl Fn(&Event) -> bool) -> bool {
        self.nodes.iter().any(|node| wanted(&node.event))
    }

    /// The node along the first edge.
    pub fn after(&self, node: NodeId) -> Option<&Node> {
        self.nodes.get(self[node].next[0] as usize)
    }

    /// Whether only the end of the function comes after `node`.
    pub fn is_last_statement(&self, node: NodeId) -> bool {
        self.nodes[node as usize + 1..].iter().all(|later| {
            later.event.leaves() || later.event.call().is_some_and(|it| it.context == CallContext::ScopeExit)
        })
    }

    /// Whether the next thing after `node` is a branch on `place`.
    pub fn is_tested_next(&self, node: NodeId, place: PlaceId) -> bool {
        matches!(self.after(node).map(|next| &next.event), Some(Event::Test(test)) if test.place == place && test.verdict.is_none())
    }

    /// The family that `status` is declared with, or that the first of its `uses` takes it for.
    pub fn expected_family(&self, status: PlaceId, uses: &[NodeId]) -> Option<FamilyId> {
        let taken_for = |&node: &NodeId| match self[node].event {
            Event::Test(Test { constant: Constant::Code(family, _), .. })
            | Event::Use { usage: Usage::Decode(family), .. } => Some(family),
            Event::Store { to, .. } => self[to].declared,
            _ => None,
        };
        self[status].declared.or_else(|| uses.iter().find_map(taken_for))
    }

    /// Visits each place that the event reads or writes, with those that it is a part of or is indexed by.
    pub fn each_place(&self, event: &Event, visit: &mut impl FnMut(PlaceId)) {
        let mut value = |value: Value| self.each_place_in(value, visit);
        match *event {
            Event::Call(ref call) => {
                let others = call.results.iter().chain(&call.object).chain(&call.yields);
                call.arguments.iter().copied().chain(others.map(|&it| Value::Place(it))).for_each(value)
            }
            Event::Launch(ref launch) => launch.arguments.iter().chain(&launch.configuration).copied().for_each(value),
            Event::Store { to, value: from } | Event::Declare { to, value: from } => {
                [Value::Place(to), from].into_iter().for_each(value)
            }
            Event::Derive { to, from } => [to, from].map(Value::Place).into_iter().for_each(value),
            Event::Touch { value: touched, .. } | Event::HostRelease(touched, _) => value(touched),
            Event::Test(Test { place, .. }) | Event::HostAllocate(place, _) | Event::Fork(place) => {
                value(Value::Place(place))
            }
            _ => {}
        }
    }

    pub fn each_place_in(&self, value: Value, visit: &mut impl FnMut(PlaceId)) {
        let place = match value {
            Value::Unknown | Value::Constant(_) => return,
            Value::Place(place) | Value::AddressOf(place) => place,
            Value::Computed(id) => match self[id] {
                Computation::Copy(place) | Computation::Address(place) => place,
                Computation::Binary(_, left, right) => {
                    return [left, right].into_iter().for_each(|side| self.each_place_in(side, visit));
                }
                Computation::Closure(lambda) => return self.captured_by(lambda).for_each(visit),
                Computation::Size(_) | Computation::Count | Computation::Real => return,
            },
        };
        for part in self.bases(place) {
            visit(part);
            if let Home::Part(_, Projection::Index(index)) = self[part].home {
                self.each_place_in(index, visit);
            }
        }
    }

    pub fn captured_by(&self, lambda: FunctionId) -> impl Iterator<Item = PlaceId> {
        self.captures.iter().filter(move |&&(by, _)| by == lambda).map(|&(_, place)| place)
    }

    /// `place`, and each place that it is reached from: `a.b[i]`, `a.b`, `a`.
    pub fn bases(&self, place: PlaceId) -> impl Iterator<Item = PlaceId> {
        let base = |&part: &PlaceId| if let Home::Part(base, _) = self[part].home { Some(base) } else { None };
        std::iter::successors(Some(place), base)
    }

    pub fn place_ids(&self) -> impl Iterator<Item = PlaceId> + use<> {
        (0..self.places.len() as u32).map(PlaceId)
    }

    /// The arguments and parameters that may be a status, with their positions.
    pub fn given_statuses(&self) -> impl Iterator<Item = (u32, PlaceId)> {
        let statuses = self.place_ids().filter(|&place| self[place].carries_status);
        statuses.filter_map(|place| Some((self[place].kind.position()?, place)))
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Index<PlaceId> for Graph {
    type Output = Place;

    fn index(&self, id: PlaceId) -> &Place {
        &self.places[id.0 as usize]
    }
}

impl Index<ComputationId> for Graph {
    type Output = Computation;

    fn index(&self, id: ComputationId) -> &Computation {
        &self.computations[id.0 as usize]
    }
}

impl IndexMut<PlaceId> for Graph {
    fn index_mut(&mut self, id: PlaceId) -> &mut Place {
        &mut self.places[id.0 as usize]
    }
}
