//! Turns one function into a graph.
//!
//! A tuple and the status that it starts with share one place, so `r = call()` and `r[0]` need no events of their
//! own, and `r[1]` is no use of `r`. For `err, block = cudaMalloc(n)` followed by `if err: raise MemoryError` it gives:
//!
//! ```text
//! %1 = cudaMalloc()
//! err%2 = %1
//! block%3 = ?
//! if err%2 == 0 -> end else throw
//! ```

mod assignment;
mod call;
mod condition;
mod emit;
mod exits;
mod expression;
mod splice;
mod statement;

use rustc_hash::{FxHashMap, FxHashSet};

use super::meaning::{Definition, Meaning};
use super::names::Names;
use super::syntax::{ExpressionId, Module, ScopeId, ScopeKind, StatementKind};
use crate::ir::{Constant, Event, Function, FunctionKind, Graph, Name, NodeId, PlaceId, Usage, Value};
use crate::limits::{self, Limit};
use crate::source::Span;
use emit::Edges;
use exits::Frame;

pub struct Lowered {
    pub function: Function,
    /// The names in its CUDA calls.
    pub sites: Vec<Span>,
    /// Those in calls that matter, and which may or may not be CUDA's.
    pub unresolved: Vec<Span>,
    /// Those in all of its calls.
    pub callees: Vec<Span>,
}

/// What an expression evaluates to.
#[derive(Clone, Copy)]
enum Operand {
    Unknown,
    Constant(Constant),
    /// A variable, which may hold a status.
    Place(PlaceId),
    Status(Status),
}

/// A value that is surely the result of one call.
#[derive(Clone, Copy)]
struct Status {
    place: PlaceId,
    call: NodeId,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// An integer, or an enum that is false for success.
    Code,
    /// The status and the call's outputs.
    Tuple,
    /// PyTorch's enum, which is true even for success.
    AlwaysTrue,
}

impl Operand {
    fn place(self) -> Option<PlaceId> {
        match self {
            Operand::Place(place) | Operand::Status(Status { place, .. }) => Some(place),
            Operand::Unknown | Operand::Constant(_) => None,
        }
    }

    fn value(self) -> Value {
        match self {
            Operand::Constant(constant) => Value::Constant(constant),
            _ => self.place().map_or(Value::Unknown, Value::Place),
        }
    }
}

struct Lowering<'n, 'a> {
    module: &'a Module,
    unit: ScopeId,
    /// The position of the parameter that is a status.
    subject: Option<u32>,
    /// The events are copies of a helper's.
    is_splicing: bool,
    names: &'n Names<'a>,
    graph: Graph,
    edges: Edges,
    statement: Span,
    /// The loops and `try`s around the current code, the innermost last.
    frames: Vec<Frame<'a>>,
    variables: FxHashMap<(ScopeId, &'a str), PlaceId>,
    /// What each assignment stored, by the offset of its target.
    assigned: FxHashMap<u32, Status>,
    /// The calls whose status gets a real test, or goes where it may get one.
    examined: FxHashSet<NodeId>,
    /// Where a call's whole tuple is given to a function that wants its status.
    decoded_tuples: FxHashMap<NodeId, Vec<Span>>,
    /// The keyword of the `assert` whose condition this is.
    assertion: Option<Span>,
    /// Inside `with pytest.raises(...)`, where a call is meant to raise before it has a status.
    expects_exception: bool,
    /// The function looks at its variables by `locals()`.
    reads_all_variables: bool,
    sites: Vec<Span>,
    unresolved: Vec<Span>,
    callees: Vec<Span>,
}

pub fn name_of(unit: Definition) -> Name {
    let mut outwards = std::iter::successors(Some(unit.id), |&inner| unit.module[inner].parent);
    let named = outwards.find(|&scope| unit.module[scope].kind == ScopeKind::Function);
    named.map_or(Name::NONE, |function| Name::of(unit.module.text(unit.module[function].name)))
}

pub fn function<'a>(unit: Definition<'a>, names: &Names<'a>) -> Result<Lowered, Limit> {
    let given = names.recorded_status_given_to(unit);
    let mut lowered = with_subject(unit, names, given.map(|(position, _)| position))?;
    lowered.function.given_family = given.map(|(_, family)| family);
    Ok(lowered)
}

/// Takes the parameter at the position `subject` for a status.
fn with_subject<'a>(unit: Definition<'a>, names: &Names<'a>, subject: Option<u32>) -> Result<Lowered, Limit> {
    let (module, scope) = (unit.module, unit.scope());
    if scope.is_too_deep {
        return Err(Limit::Nesting);
    }
    let mut lowering = Lowering::new(unit, names, subject);
    lowering.body(unit);
    if lowering.graph.nodes.len() > limits::GRAPH_NODES {
        return Err(Limit::GraphSize);
    }
    let Lowering { mut graph, edges, examined, mut decoded_tuples, sites, unresolved, callees, .. } = lowering;
    edges.link(&mut graph);
    // Such a test beside a real one only guards it, as in `if result and result[0] == 0`.
    graph.constant_tests.retain(|test| !examined.contains(&test.call));
    for test in graph.constant_tests.iter_mut().filter(|test| !test.needs_index.is_empty()) {
        test.needs_index.extend(decoded_tuples.remove(&test.call).unwrap_or_default());
        test.needs_index.sort_unstable();
    }

    let class = scope.parent.filter(|&parent| module[parent].kind == ScopeKind::Class);
    let function = Function {
        id: unit.function_id(),
        kind: match scope.kind {
            ScopeKind::Function => FunctionKind::Function,
            ScopeKind::Lambda => FunctionKind::Lambda,
            _ => FunctionKind::Initializer,
        },
        name: name_of(unit),
        scope: class.map_or(Name::NONE, |class| Name::of(module.text(module[class].name))),
        is_member: class.is_some(),
        span: scope.span,
        opening: scope.name,
        configuration: 0,
        has_return_type: true,
        returns: names.status_returned_by(unit).map(|result| result.family),
        is_device: false,
        is_stream_callback: false,
        takes_void_pointer: false,
        no_throw: None,
        given_family: None,
        returns_reference: false,
        graph: graph.into(),
        whole: None,
    };
    Ok(Lowered { function, sites, unresolved, callees })
}

impl<'n, 'a> Lowering<'n, 'a> {
    fn new(unit: Definition<'a>, names: &'n Names<'a>, subject: Option<u32>) -> Self {
        let (graph, edges, frames, variables, assigned, examined, assertion, sites, unresolved, callees) =
            Default::default();
        let is_reflection = |callee| matches!(unit.module.spelling(callee), "locals" | "globals" | "eval" | "exec");
        Self {
            module: unit.module,
            unit: unit.id,
            subject,
            is_splicing: false,
            names,
            graph,
            edges,
            statement: unit.scope().name,
            frames,
            variables,
            assigned,
            examined,
            assertion,
            decoded_tuples: FxHashMap::default(),
            expects_exception: false,
            reads_all_variables: unit.module.calls_in(unit.id).any(|(_, callee, _)| is_reflection(callee)),
            sites,
            unresolved,
            callees,
        }
    }

    fn body(&mut self, unit: Definition<'a>) {
        let scope = unit.scope();
        self.emit(Event::Pass, scope.name);
        if self.names.others.decorators(unit).any(|decorator| call::may_clear_around(&decorator)) {
            self.with_finally(|this| this.block(&scope.body), |this| _ = this.emit(Event::Opaque, scope.name));
        } else if unit.swallows_exceptions() {
            self.printing_exceptions(&scope.body);
        } else {
            self.block(&scope.body);
        }
        let end = self.last_line(scope.span);
        self.statement = end;
        if self.unit != ScopeId::MODULE {
            self.emit(Event::End(Value::Unknown), end);
            return;
        }
        // Whoever imports a module can read its variables. Nobody is known to go on after it.
        let is_main_guard = |kind: &StatementKind| matches!(kind, StatementKind::If { arms, .. } if self.module.text(arms[0].header).contains("__main__"));
        if !scope.body.iter().any(|statement| is_main_guard(&statement.kind)) {
            for place in self.graph.place_ids().filter(|&it| !self.graph[it].name.is_none()).collect::<Vec<_>>() {
                self.consume(Operand::Place(place), Usage::Escape, end);
            }
        }
        self.emit(Event::Abort, end);
    }

    /// Python has no closing brace for a label to point at.
    fn last_line(&self, code: Span) -> Span {
        let text = self.module.text(code).trim_end();
        let line = text.rsplit('\n').next().unwrap_or(text).trim_start();
        let end = code.start as usize + text.len();
        Span::new(end - line.len(), end)
    }

    fn meaning(&self, id: ExpressionId) -> Meaning<'a> {
        self.names.meaning(self.module, id)
    }

    fn span(&self, id: ExpressionId) -> Span {
        self.module[id].span
    }
}
