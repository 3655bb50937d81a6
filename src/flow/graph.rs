//! The control-flow graph of one unit: a few kinds of event, with macros and helpers spliced in.

use std::ops::Index;

use super::callee::{Callee, FileId};
use crate::api::{FamilyId, Function, Role};
use crate::source::Span;

pub type NodeId = u32;
pub const ENTRY: NodeId = 0;
pub const NOWHERE: NodeId = NodeId::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VarId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VarKind {
    /// An unnamed value, or a local of spliced code.
    #[default]
    Temporary,
    Local,
    Parameter(u32),
    /// What a macro is given.
    Argument(u32),
    /// A global, member or element: anything that outlives the unit.
    Outside,
    /// The truth of a condition that is known only by its spelling.
    Condition,
}

#[derive(Clone, Debug, Default)]
pub struct Var {
    pub kind: VarKind,
    pub key: u64,
    pub name: Span,
    pub declared: Option<FamilyId>,
    /// It may hold a status, or a test of one.
    pub carries_status: bool,
    /// It may hold a test of a status.
    pub is_verdict: bool,
    pub is_managed: bool,
    /// It holds whether the device allows concurrent access to managed memory.
    pub is_concurrency_flag: bool,
    /// It is a template's `bool` parameter.
    pub is_template_flag: bool,
    /// Every use of it is an event.
    pub is_tracked: bool,
    /// Code that the graph does not show can reach it.
    pub is_aliased: bool,
    pub may_be_unused: bool,
    /// Its type is a class, whose constructor or `=` may check a status.
    pub is_object: bool,
    /// The lambda that it is initialised with.
    pub lambda: Span,
}

impl Var {
    /// Whether a store at `span` is only its declaration, with no value.
    pub fn is_declared_bare(&self, span: Span) -> bool {
        self.kind == VarKind::Local && span == self.name
    }

    /// Whether a value stored here leaves the analysis's sight.
    pub fn escapes(&self) -> bool {
        self.is_aliased || matches!(self.kind, VarKind::Outside | VarKind::Argument(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    Number(i64),
    Code(FamilyId, i64),
    /// An enumerator or macro, known only by its spelling.
    Symbol(u64),
}

impl Constant {
    pub const ZERO: Self = Constant::Number(0);

    pub fn number(self) -> Option<i64> {
        match self {
            Constant::Number(number) | Constant::Code(_, number) => Some(number),
            Constant::Symbol(_) => None,
        }
    }

    pub fn equals(self, other: Self) -> Option<bool> {
        (self.number().is_some() == other.number().is_some())
            .then(|| self == other || (self.number().is_some() && self.number() == other.number()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Unknown,
    Constant(Constant),
    Var(VarId),
}

impl Value {
    pub fn var(self) -> Option<VarId> {
        if let Value::Var(var) = self { Some(var) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// Printed, compared, or given to a CUDA call.
    Read,
    /// The host reads or writes what it points to.
    Access,
    /// Turned into text as a status of this family.
    Decode(FamilyId),
    /// Handed to code that may do anything with it.
    Escape,
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Api(&'static Function),
    /// A project function that is declared to return a status.
    Project(Callee),
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub target: Target,
    pub family: FamilyId,
    /// The name as written at the node's place.
    pub name: Span,
    pub result: VarId,
    /// What it acquires or releases, or the device that it gets or sets.
    pub handle: Option<VarId>,
    /// Under another `#if` arm the same words call something else.
    pub varies: bool,
}

impl Call {
    pub fn function(&self) -> Option<&'static Function> {
        if let Target::Api(function) = self.target { Some(function) } else { None }
    }

    pub fn is(&self, role: Role) -> bool {
        self.function().is_some_and(|function| function.is(role))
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

/// Its first edge is taken when `var` equals `constant`, its second when not.
#[derive(Clone, Debug)]
pub struct Test {
    pub var: VarId,
    pub constant: Constant,
    /// Where the outcome is stored instead of branched on, and what it is on the first edge.
    pub verdict: Option<(VarId, bool)>,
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
pub enum ArgumentUse {
    Value,
    Statement,
    /// Given to an unknown macro or a lambda, so it runs any number of times.
    Uncertain,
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
    /// With the place where it is written, which may be a macro's body.
    Launch(FileId, Span),
    /// A call to any other function. What it does is looked up only when an analysis gets here.
    Invoke {
        callee: Box<Callee>,
        is_caught: bool,
        /// It builds part of a message or an exception.
        is_message: bool,
    },
    /// A lambda is made; the offset at which it starts.
    Closure(u32),
    Store {
        to: VarId,
        value: Value,
    },
    Use {
        var: VarId,
        usage: Usage,
    },
    Discard {
        var: VarId,
        how: Dropped,
    },
    Test(Test),
    HostAllocate(VarId, HostHeap),
    HostRelease(VarId, HostHeap),
    /// A macro evaluates one of its arguments.
    Argument {
        var: VarId,
        how: ArgumentUse,
        is_pasted: bool,
    },
    /// `var` goes to a check macro or helper, defined at this place, that answers for its failure.
    Delegate {
        var: VarId,
        file: FileId,
        name: Span,
        knows_family: bool,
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

    /// The variables that it reads or writes.
    pub fn vars(&self) -> impl Iterator<Item = VarId> + use<> {
        let vars = match *self {
            Event::Call(ref call) => [Some(call.result), call.handle],
            Event::Store { to, value } => [Some(to), value.var()],
            Event::Test(ref test) => [Some(test.var), test.verdict.map(|(to, _)| to)],
            Event::Return(value) | Event::End(value) => [value.var(), None],
            Event::Use { var, .. }
            | Event::Discard { var, .. }
            | Event::HostAllocate(var, _)
            | Event::HostRelease(var, _)
            | Event::Argument { var, .. }
            | Event::Delegate { var, .. } => [Some(var), None],
            _ => [None; 2],
        };
        vars.into_iter().flatten()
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

/// A call that is the argument of a macro which does not run it exactly once.
#[derive(Clone, Copy, Debug)]
pub struct RiskyArgument {
    pub macro_name: Span,
    pub call: Span,
    pub call_name: Span,
    pub statement: Span,
    pub handling: Handling,
}

/// How a macro treats one argument, over all its definitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Handling {
    pub may_drop: bool,
    pub may_repeat: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// In the order of the source.
    pub nodes: Vec<Node>,
    pub vars: Vec<Var>,
    pub risky_arguments: Vec<RiskyArgument>,
    /// For a macro, what the macros that it uses do to each of its arguments.
    pub handling: Vec<Handling>,
    /// Uses of a wrapper whose definitions expect different families.
    pub portable_uses: Vec<Span>,
    /// A macro hands an argument to another that is past the limits.
    pub is_truncated: bool,
}

impl Graph {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> {
        self.nodes.iter().enumerate().map(|(id, node)| (id as NodeId, node))
    }

    pub fn calls(&self) -> impl Iterator<Item = (NodeId, &Call)> {
        self.iter().filter_map(|(id, node)| Some((id, node.event.call()?)))
    }

    pub fn has(&self, wanted: impl Fn(&Event) -> bool) -> bool {
        self.nodes.iter().any(|node| wanted(&node.event))
    }

    pub fn var_ids(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.vars.len() as u32).map(VarId)
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }
}

impl Index<VarId> for Graph {
    type Output = Var;

    fn index(&self, id: VarId) -> &Var {
        &self.vars[id.0 as usize]
    }
}

impl std::ops::IndexMut<VarId> for Graph {
    fn index_mut(&mut self, id: VarId) -> &mut Var {
        &mut self.vars[id.0 as usize]
    }
}
