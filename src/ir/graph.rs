//! The control-flow graph of one function: a few kinds of event, with its wrappers spliced in.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use super::binding::{Binding, ConstantTest};
use super::call::{Call, Callee, Launch};
use super::function::FunctionId;
use super::name::Name;
use super::place::{Constant, Place, PlaceId, Value};
use super::wrapper::{ArgumentUse, BuiltName, Evaluation, RiskyArgument, Wrapper};
use crate::api::FamilyId;
use crate::source::Span;

pub type NodeId = u32;
pub const ENTRY: NodeId = 0;
pub const NOWHERE: NodeId = NodeId::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// Printed, or given to a CUDA call.
    Read,
    /// Compared with something that is not a constant.
    Compare,
    /// The host reads what it points to.
    Access,
    /// The host names a member of what it points to. For an array that reads nothing.
    Member,
    /// The host writes what it points to.
    Write,
    /// Turned into text as a status of this family.
    Decode(FamilyId),
    /// Handed to code that may do anything with it.
    Escape,
}

impl Usage {
    pub fn touches_memory(self) -> bool {
        matches!(self, Usage::Access | Usage::Member | Usage::Write)
    }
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
    /// Code that the graph does not show computes `to` from the status in `from`.
    Derive {
        to: PlaceId,
        from: PlaceId,
    },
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
    HostRelease(PlaceId, HostHeap),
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
    /// It has [`Detail::Memory`](super::Detail).
    pub follows_memory: bool,
    /// A macro's value is what its last call returns.
    pub yields_last_call: bool,
}

impl Graph {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(id, node)| (id as NodeId, node))
    }

    pub fn calls(&self) -> impl Iterator<Item = (NodeId, &Call)> {
        self.iter().filter_map(|(id, node)| Some((id, node.event.call()?)))
    }

    pub fn status_calls(&self) -> impl Iterator<Item = (NodeId, &Call)> {
        self.calls().filter(|(_, call)| call.family.is_some())
    }

    /// `None` in C++.
    pub fn binding_of(&self, call: &Call) -> Option<Binding> {
        self[*call.results.first()?].binding
    }

    pub fn has(&self, wanted: impl Fn(&Event) -> bool) -> bool {
        self.nodes.iter().any(|node| wanted(&node.event))
    }

    /// The node along the first edge.
    pub fn after(&self, node: NodeId) -> Option<&Node> {
        self.nodes.get(self[node].next[0] as usize)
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

    /// Visits each place that the event reads or writes. An address names all that it lies in.
    pub fn each_place(&self, event: &Event, mut visit: impl FnMut(PlaceId)) {
        let mut value = |value: Value| match value {
            Value::AddressOf(place) => self.bases(place).for_each(&mut visit),
            value => value.pointer().into_iter().for_each(&mut visit),
        };
        match *event {
            Event::Call(ref call) => {
                call.arguments.iter().copied().chain(call.results.iter().map(|&it| Value::Place(it))).for_each(value)
            }
            Event::Launch(ref launch) => launch.arguments.iter().copied().chain([launch.stream]).for_each(value),
            Event::Store { to, value: from } => [Value::Place(to), from].into_iter().for_each(value),
            Event::Return(returned) | Event::End(returned) => value(returned),
            Event::Use { place, .. }
            | Event::Test(Test { place, .. })
            | Event::HostAllocate(place, _)
            | Event::HostRelease(place, _)
            | Event::Fork(place) => value(Value::Place(place)),
            _ => {}
        }
    }

    /// `place`, and each place that it is a part of: `a->b[i]`, `a->b`, `a`.
    pub fn bases(&self, place: PlaceId) -> impl Iterator<Item = PlaceId> {
        const LONGEST_CHAIN: usize = 16;
        std::iter::successors(Some(place), |&part| self[part].shape.base).take(LONGEST_CHAIN)
    }

    /// Whether a change of `other` makes the spelling of `place` mean something else.
    pub fn depends_on(&self, place: PlaceId, other: PlaceId) -> bool {
        self[place].shape.spelled_with.contains(&other) || self.bases(place).skip(1).any(|base| base == other)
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

impl IndexMut<PlaceId> for Graph {
    fn index_mut(&mut self, id: PlaceId) -> &mut Place {
        &mut self.places[id.0 as usize]
    }
}
