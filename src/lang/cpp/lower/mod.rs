//! Lowers the statements of one function, lambda or macro to a [`Graph`].
//!
//! ```text
//! cudaError_t e = cudaFree(p);     1  %2 = cudaFree(p%0)
//! if (e != cudaSuccess) return;    2  e%1 = %2
//! run();                           3  if e%1 == cudaSuccess -> 5 else 4
//!                                  4  return ?
//!                                  5  run()
//! ```
//!
//! [`Lowering`] walks the statements with a cursor: each event that it emits follows the one before. An expression
//! gives an [`Operand`], which its user stores, tests or drops. A *tracked* place, one that may hold a status, also gets
//! a `Use` event wherever it is named, which is what the graph's [`status_view`] goes by.

mod aggregate;
mod api_call;
mod arithmetic;
mod binding;
mod built_name;
mod call;
mod callee;
mod condition;
mod container;
mod declaration;
mod emit;
mod evaluation;
mod expression;
mod function_value;
mod lambda;
mod opaque;
mod parameters;
mod paths;
mod places;
mod receiver;
mod scope_exit;
mod shape;
mod splice;
mod standard;
mod statement;
mod stream;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};

use super::resolver::Resolver;
use super::syntax::{ArmId, Code, Conditionals, Kind, Run, Unit, UnitKind};
use crate::ir::{
    BuildFlags, ComputationId, Constant, Event, Graph, Name, NodeId, Piece, PlaceId, Timing, Usage, Value, status_view,
    without_empty_nodes,
};
use crate::limits::{self, Limit};
use crate::source::Span;
use crate::vfs::FileId;

pub use expression::literal;
pub use parameters::{ParameterSyntax, parameters};
pub use places::Captures;

/// What to lower.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub code: Code<'a>,
    pub unit: &'a Unit,
    /// `None` for a macro, which has no `#if` inside.
    pub conditionals: Option<&'a Conditionals>,
    /// For a macro, the keys of its parameters' names.
    pub macro_parameters: &'a [u64],
    /// A parameter to treat as a status, whatever its type.
    pub subject: Option<u32>,
    /// A macro's argument that is known to be this status code.
    pub given_code: Option<(u32, Constant)>,
    pub most_nodes: usize,
}

pub struct Lowered {
    pub whole: Graph,
    /// Its [`status_view`].
    pub graph: Graph,
    /// Lambdas, and the functions of local classes.
    pub nested: Vec<(Unit, Captures)>,
    /// For a macro that only spells a name.
    pub spelling: Option<Box<[Piece]>>,
    /// The offsets of the sites that were understood.
    pub understood: Vec<u32>,
    /// How much of the limit on events it took.
    pub cost: usize,
}

pub fn lower(input: Input, captures: Captures, resolver: &dyn Resolver) -> Result<Lowered, Limit> {
    let Input { code, unit, most_nodes, .. } = input;
    if unit.run().len() > limits::NESTING && code.depth(unit.run()) > limits::NESTING {
        return Err(Limit::Nesting);
    }
    let mut lowering = Lowering::new(input, captures, resolver);
    lowering.declare_parameters(input.subject);
    let yielded = lowering.body();
    let closing = code.span(unit.body.from(unit.body.end.saturating_sub(1)));
    lowering.statement = closing;
    lowering.emit(Event::End(yielded), closing);
    lowering.resolve_gotos();
    if let Some(limit) = lowering.exceeded {
        return Err(limit);
    }
    lowering.find_homes();
    lowering.graph.has_own_managed_rules = lowering.has_own_managed_rules();
    let is_function_like = !input.macro_parameters.is_empty();
    let spelling = is_function_like.then(|| lowering.spelling(code.without_parens(unit.body))).flatten();
    let whole = without_empty_nodes(lowering.graph);
    Ok(Lowered {
        spelling: spelling.map(Vec::into_boxed_slice),
        graph: status_view(&whole),
        whole,
        nested: lowering.nested,
        understood: lowering.understood,
        cost: most_nodes - lowering.steps_left,
    })
}

/// An expression's value, before it is known where it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operand {
    Unknown,
    Constant(Constant),
    Place(PlaceId),
    AddressOf(PlaceId),
    Computed(ComputationId),
    /// What the call at this node returns. It gets a place only if it is stored or returned.
    ResultOf(NodeId),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        match value {
            Value::Unknown => Operand::Unknown,
            Value::Constant(constant) => Operand::Constant(constant),
            Value::Place(place) => Operand::Place(place),
            Value::AddressOf(place) => Operand::AddressOf(place),
            Value::Computed(id) => Operand::Computed(id),
        }
    }
}

impl Operand {
    fn place(self) -> Option<PlaceId> {
        if let Operand::Place(place) = self { Some(place) } else { None }
    }

    /// The result of a call is lost. [`Lowering::exact`] keeps it.
    fn as_argument(self) -> Value {
        match self {
            Operand::Unknown | Operand::ResultOf(_) => Value::Unknown,
            Operand::Constant(constant) => Value::Constant(constant),
            Operand::Place(place) => Value::Place(place),
            Operand::AddressOf(place) => Value::AddressOf(place),
            Operand::Computed(id) => Value::Computed(id),
        }
    }
}

/// A node to jump to, and how many clean-ups are still pending there.
#[derive(Clone, Copy)]
struct Destination {
    node: NodeId,
    cleanups: usize,
}

/// Where the statements that leave a construct go.
#[derive(Clone, Copy, Default)]
struct Exits {
    on_break: Option<Destination>,
    on_continue: Option<Destination>,
    on_throw: Option<Destination>,
    /// In a lambda that is called where it is written: its end and its result.
    on_return: Option<(Destination, PlaceId)>,
}

struct Lowering<'a> {
    file: FileId,
    code: Code<'a>,
    unit: &'a Unit,
    /// The class or namespace that the code is in.
    scope: Name,
    macro_parameters: &'a [u64],
    conditionals: Option<&'a Conditionals>,
    given_code: Option<(u32, Constant)>,
    flags_by_arm: FxHashMap<ArmId, BuildFlags>,
    resolver: &'a dyn Resolver,
    graph: Graph,
    nested: Vec<(Unit, Captures)>,
    understood: Vec<u32>,
    /// The node that the next event follows.
    cursor: NodeId,
    exits: Exits,
    /// Each label's node, and whether it was placed yet.
    labels: FxHashMap<u64, (NodeId, bool)>,
    /// The labels of the innermost `switch`.
    cases: Vec<(Run, NodeId)>,
    statement: Span,
    in_block: bool,
    timing: Timing,
    /// The use of the macro or helper whose events are being copied.
    splicing: Option<Span>,
    in_unknown_macro: bool,
    in_pasted_argument: bool,
    in_message: bool,
    keeps_prints: bool,
    /// The position and index of each parameter token that was not yet seen in an assertion.
    certain_uses: Option<BTreeSet<(usize, usize)>>,
    scopes: places::Scopes,
    /// What runs as the open scopes end, innermost last.
    cleanups: Vec<scope_exit::Cleanup>,
    /// The last names of tracked places, so that a scan of tokens finds them.
    watched: FxHashSet<u64>,
    loop_bounds: FxHashSet<u64>,
    depth: usize,
    steps_left: usize,
    exceeded: Option<Limit>,
}

impl<'a> Lowering<'a> {
    fn new(input: Input<'a>, captures: Captures, resolver: &'a dyn Resolver) -> Self {
        let Input { code, unit, conditionals, macro_parameters, most_nodes, .. } = input;
        let mut lowering = Self {
            file: resolver.file(),
            code,
            unit,
            scope: Name::of(&code.source[unit.scope.range()]),
            macro_parameters,
            conditionals: conditionals.filter(|conditionals| conditionals.arms.len() > 1),
            given_code: input.given_code,
            flags_by_arm: FxHashMap::default(),
            resolver,
            graph: Graph::default(),
            nested: Vec::new(),
            understood: Vec::new(),
            cursor: 0,
            exits: Exits::default(),
            labels: FxHashMap::default(),
            cases: Vec::new(),
            statement: Span::default(),
            in_block: false,
            timing: Timing::InOrder,
            splicing: None,
            in_unknown_macro: false,
            in_pasted_argument: false,
            in_message: false,
            certain_uses: None,
            keeps_prints: unit.kind == UnitKind::Macro || unit.returned_status(code).is_some(),
            scopes: places::Scopes::new(unit.body.len(), captures),
            cleanups: Vec::new(),
            watched: FxHashSet::default(),
            loop_bounds: FxHashSet::default(),
            depth: 0,
            steps_left: most_nodes,
            exceeded: None,
        };
        lowering.graph.nodes.reserve(unit.body.len().min(most_nodes) / 2 + 4);
        lowering.graph.places.reserve(unit.body.len().min(most_nodes) / 8);
        lowering.cursor = lowering.label();
        lowering
    }

    /// Lowers the unit's code, and returns what a macro yields.
    fn body(&mut self) -> Value {
        let (code, unit) = (self.code, self.unit);
        self.statement = code.span(unit.body);
        if let Some(colon) = code.find(unit.after_parameters, Kind::Colon) {
            let list = unit.after_parameters.from(colon + 1);
            self.field_initializers(list);
        }
        match unit.kind {
            UnitKind::Macro if self.is_single_expression(unit.body) => {
                let operand = self.evaluate(unit.body, Usage::Escape);
                return self.settle(operand, self.statement);
            }
            UnitKind::Initializer if code.kind(unit.body.start) == Kind::OpenParen => {
                self.understand_defaults(code.inside(unit.body.start));
                self.opaque(unit.body)
            }
            _ => self.statements(unit.body),
        }
        Value::Unknown
    }

    fn has_own_managed_rules(&self) -> bool {
        static WORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
            let words = ["__sync_", "__atomic_", "ttachHost", "ATTACH_HOST", "ManagedAccess", "MANAGED_ACCESS"];
            AhoCorasick::new(words).expect("the words are few")
        });
        let text = &self.code.source[self.code.span(self.unit.body).range()];
        if !WORDS.is_match(text) {
            return false;
        }
        // Atomics on the host are there to run beside a kernel.
        if text.contains("__sync_") || text.contains("__atomic_") {
            return true;
        }
        let names = |words: &[&str]| {
            self.unit.body.indices().any(|index| {
                self.code.kind(index) == Kind::Name && words.iter().any(|word| self.code.text(index).ends_with(word))
            })
        };
        let branches_on_flag = self.graph.has(|event| {
            matches!(event, Event::Test(test) if self.graph[test.place].is_concurrency_flag && test.verdict.is_none())
        });
        names(&["MemAttachHost", "MEM_ATTACH_HOST"])
            || (names(&["oncurrentManagedAccess", "CONCURRENT_MANAGED_ACCESS"]) && !branches_on_flag)
    }

    /// Runs `lower` one level deeper, unless a limit was reached.
    fn nest<T>(&mut self, fallback: T, lower: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= 2 * limits::NESTING {
            self.exceeded.get_or_insert(Limit::Nesting);
        }
        if self.exceeded.is_some() {
            return fallback;
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    fn spend(&mut self, steps: usize) {
        match self.steps_left.checked_sub(steps) {
            Some(left) => self.steps_left = left,
            None => _ = self.exceeded.get_or_insert(Limit::GraphSize),
        }
    }

    fn understand(&mut self, site: usize) {
        self.understood.push(self.code.tokens[site].span.start);
    }

    /// For code that never runs, there is nothing more to know.
    fn understand_all(&mut self, run: Run) {
        let code = self.code;
        run.indices().filter(|&index| code.is_site(index)).for_each(|site| self.understand(site));
    }

    fn name_at(&self, index: usize) -> Name {
        Name::of(self.code.text(index))
    }
}
