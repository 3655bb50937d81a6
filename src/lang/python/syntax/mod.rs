//! Reads a module. tree-sitter's tree is turned into a smaller one and dropped.

mod ast;
mod builder;
mod definition;
mod expression;
mod hooks;
mod parse;
mod scope;
mod statement;

use std::ops::Index as Lookup;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

pub use ast::*;
pub use hooks::Hooks;
pub use parse::Unreadable;
pub use scope::{Assignment, Import, Origin, Scope, ScopeKind};

use crate::lang::cython;
use crate::limits;
use crate::source::{Source, Span};
use crate::vfs::{self, FileId};

pub struct Module {
    pub file: FileId,
    /// For Cython, the Python that it was respelled as.
    pub source: Arc<Source>,
    expressions: Vec<Expression>,
    scopes: Vec<Scope>,
    units_by_name: Vec<ScopeId>,
    /// What `from ... import *` names.
    pub star_imports: Vec<Import>,
    /// What Cython's `include` names.
    pub includes: Vec<Box<str>>,
    /// The expressions that are statements, in order.
    pub dropped: Vec<ExpressionId>,
    /// Each assignment to several targets at once: the targets, and the value.
    pub unpackings: Vec<(ExpressionId, ExpressionId)>,
    /// Each assignment to an attribute, and the value.
    pub attribute_stores: Vec<(ExpressionId, ExpressionId)>,
    /// The same for items, as in `table[key] = value`.
    pub item_stores: Vec<(ExpressionId, ExpressionId)>,
    /// The `except` and `finally` blocks.
    pub recovery_blocks: Vec<Span>,
    pub comments: Vec<Span>,
    /// The text of its strings, in order.
    pub strings: Vec<Span>,
    /// What the grammar rejected, by where it starts.
    pub errors: Vec<Span>,
    hooks: OnceLock<Hooks>,
    /// By the last name of a callee.
    callers: OnceLock<FxHashMap<Box<str>, Vec<u32>>>,
}

impl Module {
    pub fn parse(file: FileId, source: Arc<Source>) -> Result<Self, Unreadable> {
        if source.text.len() > limits::PYTHON_BYTES {
            return Err(Unreadable::TooLarge);
        }
        let (source, declarations) = match vfs::is_cython(&source.path).then(|| cython::respell(&source.text)) {
            Some((python, declarations)) => (Source::new(source.path.clone(), python).into(), declarations),
            None => (source, Default::default()),
        };
        let tree = parse::tree(&source.text)?;
        let mut module = builder::build(file, &source, tree.root_node(), declarations);
        parse::list_trivia(&tree, &mut module);
        parse::refuse_merge_conflict(&module)?;
        Ok(module)
    }

    pub fn is_cython(&self) -> bool {
        vfs::is_cython(&self.source.path)
    }

    pub fn text(&self, span: Span) -> &str {
        self.source.slice(span)
    }

    pub fn spelling(&self, expression: ExpressionId) -> &str {
        self.text(self[expression].span)
    }

    /// For `a.b.c` the place of `c`, and for anything else its own.
    pub fn last_name(&self, expression: ExpressionId) -> Span {
        match self[expression].kind {
            ExpressionKind::Attribute { name, .. } => name,
            _ => self[expression].span,
        }
    }

    /// The expressions written in a scope, or in one inside it.
    pub fn expressions_in(&self, scope: ScopeId) -> impl Iterator<Item = (ExpressionId, &Expression)> {
        self[scope].expressions.clone().map(|id| (ExpressionId(id), &self.expressions[id as usize]))
    }

    /// The calls in a scope, each with its callee and arguments.
    pub fn calls_in(&self, scope: ScopeId) -> impl Iterator<Item = (ExpressionId, ExpressionId, &[Argument])> {
        self.expressions_in(scope).filter_map(|(id, expression)| match &expression.kind {
            ExpressionKind::Call { callee, arguments } => Some((id, *callee, arguments.as_slice())),
            _ => None,
        })
    }

    /// The offsets that identify the functions which call something named `name`, in order.
    pub fn callers_of(&self, name: &str) -> &[u32] {
        let callers = self.callers.get_or_init(|| {
            let mut callers: FxHashMap<Box<str>, Vec<u32>> = FxHashMap::default();
            for (call, callee, _) in self.calls_in(ScopeId::MODULE) {
                if let ExpressionKind::Name | ExpressionKind::Attribute { .. } = self[callee].kind {
                    let caller = self[self.unit_of(self[call].scope)].name.start;
                    callers.entry(self.text(self.last_name(callee)).into()).or_default().push(caller);
                }
            }
            for offsets in callers.values_mut() {
                offsets.sort_unstable();
                offsets.dedup();
            }
            callers
        });
        callers.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn hooks(&self) -> &Hooks {
        self.hooks.get_or_init(|| Hooks::of(self))
    }

    /// The definitions of the functions of this name.
    pub fn functions_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Span> {
        let functions = self.scopes.iter().filter(|scope| scope.kind == ScopeKind::Function);
        functions.filter(move |function| self.text(function.name) == name).map(|function| function.span)
    }

    /// Whether a syntax error lies in the function, or straight after it, where it may have cut the function short.
    pub fn is_broken(&self, function: ScopeId) -> bool {
        let span = self[function].span;
        let Some(error) = self.errors.get(self.errors.partition_point(|error| error.start < span.start)) else {
            return function == ScopeId::MODULE && !self.errors.is_empty();
        };
        let is_blank = |line: &str| line.trim_start().chars().next().is_none_or(|first| first == '#');
        error.start <= span.end || self.text(Span { start: span.end, end: error.start }).lines().all(is_blank)
    }
}

impl Lookup<ExpressionId> for Module {
    type Output = Expression;

    fn index(&self, id: ExpressionId) -> &Expression {
        &self.expressions[id.0 as usize]
    }
}

impl Lookup<ScopeId> for Module {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }
}
