//! Lowers a unit's statements to a [`Graph`].

mod call;
mod condition;
mod emit;
mod expression;
mod lambda;
mod opaque;
mod prune;
mod splice;
mod standard;
mod statement;
mod variables;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::callee::{Definitions, FileId};
use super::graph::{Constant, Event, Graph, NodeId, Usage, Value, VarId, VarKind};
use crate::api::FamilyId;
use crate::limits::{self, Limit};
use crate::source::Span;
use crate::syntax::{Code, Kind, Run, Unit, UnitKind};
pub use expression::literal;

pub struct Lowered {
    pub graph: Graph,
    /// Lambdas, and the functions of local classes.
    pub nested: Vec<Unit>,
    /// The offsets of the sites that were understood.
    pub understood: Vec<u32>,
    /// How much of the limit on events it took.
    pub cost: usize,
}

/// A parameter of a function or lambda.
pub struct ParameterSyntax {
    pub name: Option<usize>,
    pub family: Option<FamilyId>,
    pub is_pointer: bool,
    /// A reference through which the function can write.
    pub is_output: bool,
    pub default: Option<Run>,
}

pub fn parameters(code: Code, list: Run) -> Vec<ParameterSyntax> {
    let parameter = |run: Run| {
        let declaration = code.declaration(run);
        let declarator = declaration.as_ref().and_then(|declaration| declaration.declarators.first());
        let specifiers = declaration.as_ref().map_or(run, |declaration| declaration.specifiers);
        let is_pointer = declarator.is_some_and(|declarator| declarator.is_pointer);
        ParameterSyntax {
            name: declarator.map(|declarator| declarator.name),
            family: code.status_family(specifiers).filter(|_| !is_pointer),
            is_pointer,
            is_output: declarator.is_some_and(|declarator| declarator.is_reference)
                && !code.has_word(specifiers, &["const", "auto"]),
            default: declarator.and_then(|declarator| declarator.value),
        }
    };
    let is_void = list.len() == 1 && code.text(list.start) == "void";
    if is_void { Vec::new() } else { code.split_declared(list).into_iter().map(parameter).collect() }
}

/// `subject` is a parameter to treat as a status, whatever its type.
pub fn lower(
    file: FileId,
    code: Code,
    unit: &Unit,
    subject: Option<u32>,
    most_nodes: usize,
    definitions: &dyn Definitions,
) -> Result<Lowered, Limit> {
    if unit.run().len() > limits::NESTING && code.depth(unit.run()) > limits::NESTING {
        return Err(Limit::Nesting);
    }
    let mut lowering = Lowering::new(file, code, unit, most_nodes, definitions);
    lowering.declare_parameters(subject);
    let yielded = lowering.body();
    let closing = code.span(unit.body.from(unit.body.end.saturating_sub(1)));
    lowering.statement = closing;
    lowering.emit(Event::End(yielded), closing);
    lowering.resolve_gotos();
    match lowering.exceeded {
        Some(limit) => Err(limit),
        None => Ok(Lowered {
            graph: prune::prune(lowering.graph),
            nested: lowering.nested,
            understood: lowering.understood,
            cost: most_nodes - lowering.steps_left,
        }),
    }
}

/// An expression's value, before it is known where it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operand {
    Unknown,
    Constant(Constant),
    Var(VarId),
    AddressOf(VarId),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        match value {
            Value::Unknown => Operand::Unknown,
            Value::Constant(constant) => Operand::Constant(constant),
            Value::Var(var) => Operand::Var(var),
        }
    }
}

/// Where the statements that leave a construct go.
#[derive(Clone, Copy, Default)]
struct Exits {
    on_break: Option<NodeId>,
    on_continue: Option<NodeId>,
    on_throw: Option<NodeId>,
    /// In a lambda that is called where it is written: its end and its result.
    on_return: Option<(NodeId, VarId)>,
}

struct Lowering<'a> {
    file: FileId,
    code: Code<'a>,
    unit: &'a Unit,
    definitions: &'a dyn Definitions,
    graph: Graph,
    nested: Vec<Unit>,
    understood: Vec<u32>,

    /// The node that the next event follows.
    cursor: NodeId,
    exits: Exits,
    labels: FxHashMap<u64, (NodeId, bool)>,
    /// The labels of the innermost `switch`.
    cases: Vec<(Run, NodeId)>,
    statement: Span,
    in_block: bool,
    /// The use of the macro or helper whose events are being copied.
    splicing: Option<Span>,
    in_unknown_macro: bool,
    in_pasted_argument: bool,
    in_message: bool,
    keeps_prints: bool,
    /// The position and index of each parameter token that was not yet seen in an assertion.
    certain_uses: Option<BTreeSet<(usize, usize)>>,

    scopes: variables::Scopes,
    /// The last names of tracked variables, so that a scan of tokens finds them.
    watched: FxHashSet<u64>,
    loop_bounds: FxHashSet<u64>,

    depth: usize,
    steps_left: usize,
    exceeded: Option<Limit>,
}

impl<'a> Lowering<'a> {
    fn new(file: FileId, code: Code<'a>, unit: &'a Unit, most_nodes: usize, definitions: &'a dyn Definitions) -> Self {
        let mut lowering = Self {
            file,
            code,
            unit,
            definitions,
            graph: Graph::default(),
            nested: Vec::new(),
            understood: Vec::new(),
            cursor: 0,
            exits: Exits::default(),
            labels: FxHashMap::default(),
            cases: Vec::new(),
            statement: Span::default(),
            in_block: false,
            splicing: None,
            in_unknown_macro: false,
            in_pasted_argument: false,
            in_message: false,
            certain_uses: None,
            keeps_prints: unit.kind == UnitKind::Macro,
            scopes: variables::Scopes::for_tokens(unit.body.len()),
            watched: FxHashSet::default(),
            loop_bounds: FxHashSet::default(),
            depth: 0,
            steps_left: most_nodes,
            exceeded: None,
        };
        lowering.graph.nodes.reserve(unit.body.len().min(most_nodes) / 2 + 4);
        lowering.graph.vars.reserve(unit.body.len().min(most_nodes) / 8);
        lowering.cursor = lowering.label();
        lowering
    }

    fn declare_parameters(&mut self, subject: Option<u32>) {
        let (code, head) = (self.code, self.unit.before_name);
        if subject.is_some() && code.kind(head.start) == Kind::Template {
            let list = head.until(code.angle_end(head, head.start + 1).unwrap_or(head.start));
            for flag in list.indices().filter(|&index| code.kind(index) == Kind::Name && code.text(index - 1) == "bool")
            {
                let var = self.variable(Run::new(flag, flag + 1));
                self.graph[var].is_template_flag = true;
            }
        }
        for (position, parameter) in parameters(self.code, self.unit.parameters).into_iter().enumerate() {
            let Some(name) = parameter.name else { continue };
            let var = self.declare(name, VarKind::Parameter(position as u32));
            let is_subject = subject == Some(position as u32);
            self.graph[var].declared = parameter.family;
            self.graph[var].is_aliased = parameter.is_output && !is_subject;
            if parameter.family.is_some() || is_subject {
                self.carry_status(var);
                self.keeps_prints = true;
            }
        }
    }

    /// Lowers the unit's code, and returns what a macro yields.
    fn body(&mut self) -> Value {
        let (code, unit) = (self.code, self.unit);
        self.statement = code.span(unit.body);
        if let Some(colon) = code.find(unit.after_parameters, Kind::Colon) {
            self.opaque(unit.after_parameters.from(colon + 1));
        }
        match unit.kind {
            UnitKind::Macro if self.is_single_expression(unit.body) => {
                let operand = self.evaluate(unit.body, Usage::Escape);
                return self.settle(operand, self.statement);
            }
            UnitKind::Initializer if code.kind(unit.body.start) == Kind::OpenParen => self.opaque(unit.body),
            _ => self.statements(unit.body),
        }
        Value::Unknown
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
}
