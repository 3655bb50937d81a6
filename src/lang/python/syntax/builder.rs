//! The state of the walk over tree-sitter's tree, and the tables of variables that it fills.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use tree_sitter::Node;

use super::{Assignment, Expression, ExpressionId, ExpressionKind, Module, Origin, Scope, ScopeId, ScopeKind};
use crate::lang::cython::{CKind, Declarations};
use crate::limits;
use crate::source::{Source, Span};
use crate::vfs::FileId;

/// What a `global` or `nonlocal` statement makes of a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declared {
    Global,
    Nonlocal,
}

pub struct Builder<'a> {
    pub text: &'a str,
    pub module: Module,
    pub cython: Declarations,
    pub scope: ScopeId,
    /// Where the innermost code that may be skipped ends.
    pub block_end: u32,
    pub loops: Vec<Span>,
    pub declared: FxHashMap<(ScopeId, &'a str), Declared>,
    /// They wait until the enclosing functions are read to their ends.
    nonlocal_assignments: Vec<(ScopeId, Assignment)>,
    depth: usize,
}

pub fn build(file: FileId, source: &Arc<Source>, root: Node, mut cython: Declarations) -> Module {
    let whole = Span::new(0, source.text.len());
    let (expressions, star_imports, unpackings, attribute_stores, recovery_blocks, comments, strings, errors) =
        Default::default();
    let module = Module {
        file,
        source: source.clone(),
        expressions,
        scopes: vec![Scope { span: whole, ..Scope::default() }],
        units_by_name: Vec::new(),
        star_imports,
        includes: std::mem::take(&mut cython.includes),
        dropped: Vec::new(),
        unpackings,
        attribute_stores,
        item_stores: Vec::new(),
        recovery_blocks,
        comments,
        strings,
        errors,
        hooks: OnceLock::new(),
        callers: OnceLock::new(),
    };
    let (loops, declared, nonlocal_assignments, depth) = Default::default();
    let (text, scope, block_end) = (&source.text, ScopeId::MODULE, whole.end);
    let mut builder = Builder { text, module, cython, scope, block_end, loops, declared, nonlocal_assignments, depth };
    builder.current().body = builder.statements(root);
    builder.current().expressions = 0..builder.module.expressions.len() as u32;
    builder.finish()
}

pub fn span(node: Node) -> Span {
    Span::new(node.start_byte(), node.end_byte())
}

/// Without punctuation, keywords, comments and errors.
pub fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra() && !child.is_error()).collect()
}

pub fn fields<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).filter(|child| child.is_named() && !child.is_extra()).collect()
}

impl<'a> Builder<'a> {
    pub fn text_of(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    pub fn current(&mut self) -> &mut Scope {
        self.scope_mut(self.scope)
    }

    pub fn scope_mut(&mut self, scope: ScopeId) -> &mut Scope {
        &mut self.module.scopes[scope.0 as usize]
    }

    pub fn unit(&mut self) -> &mut Scope {
        self.scope_mut(self.module.unit_of(self.scope))
    }

    pub fn add(&mut self, kind: ExpressionKind, span: Span) -> ExpressionId {
        self.module.expressions.push(Expression { kind, span, scope: self.scope });
        ExpressionId(self.module.expressions.len() as u32 - 1)
    }

    /// One level deeper. `None` past the limit, which bounds every later recursion over the tree too.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= limits::NESTING {
            self.unit().is_too_deep = true;
            return None;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        Some(result)
    }

    /// For code that may be skipped, so that what it assigns is sure only up to its end.
    pub fn optional<T>(&mut self, code: Node, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer_end = std::mem::replace(&mut self.block_end, span(code).end);
        let result = read(self);
        self.block_end = outer_end;
        result
    }

    pub fn looping<T>(&mut self, code: Node, read: impl FnOnce(&mut Self) -> T) -> T {
        self.loops.push(span(code));
        let result = self.optional(code, read);
        self.loops.pop();
        result
    }

    pub fn in_scope<T>(&mut self, scope: Scope, read: impl FnOnce(&mut Self) -> T) -> (ScopeId, T) {
        let (id, first) = (ScopeId(self.module.scopes.len() as u32), self.module.expressions.len() as u32);
        let outer = (self.scope, self.block_end);
        (self.scope, self.block_end) = (id, scope.span.end);
        self.module.scopes.push(Scope { parent: Some(outer.0), ..scope });
        let result = read(self);
        self.current().expressions = first..self.module.expressions.len() as u32;
        (self.scope, self.block_end) = outer;
        (id, result)
    }

    /// The variable has its new value from the offset `done` on.
    pub fn assign(&mut self, scope: ScopeId, name: Span, done: u32, origin: Origin) {
        let reach = Span { start: done, end: self.block_end };
        let assignment = Assignment { name, origin, reach, loops: self.loops.clone() };
        match self.declared.get(&(scope, self.text_of(name))) {
            Some(Declared::Nonlocal) => self.nonlocal_assignments.push((scope, assignment)),
            Some(Declared::Global) => self.record(ScopeId::MODULE, assignment, scope != ScopeId::MODULE),
            None => self.record(scope, assignment, false),
        }
    }

    /// The C names that the statement declared before it was respelled.
    pub fn declare_c_names(&mut self, statement: Node) {
        for declared in self.cython.c_names.remove(&span(statement).start).unwrap_or_default() {
            let reach = Span { start: span(statement).start, end: self.block_end };
            let assignment =
                Assignment { name: declared.span, origin: Origin::C(declared.kind), reach, loops: Vec::new() };
            self.current().variables.entry(declared.name).or_default().assignments.push(assignment);
        }
    }

    fn record(&mut self, owner: ScopeId, assignment: Assignment, is_from_elsewhere: bool) {
        let name = self.text_of(assignment.name);
        let variable = self.scope_mut(owner).variables.entry(name.into()).or_default();
        variable.is_assigned_elsewhere |= is_from_elsewhere;
        variable.assignments.push(assignment);
    }

    /// Notes `self.name = ...` with the class.
    pub fn assign_attribute(&mut self, object: ExpressionId, name: Span, origin: Origin) {
        let first = self.module.variable_of(object).and_then(|(_, variable)| variable.assignments.first());
        if let Some(&Assignment { origin: Origin::Receiver(class), .. }) = first {
            let name = self.text_of(name);
            self.scope_mut(class).attributes.entry(name.into()).or_default().push(origin);
        }
    }

    pub fn enclosing_non_comprehension(&self) -> ScopeId {
        let mut outwards = std::iter::successors(Some(self.scope), |&inner| self.module[inner].parent);
        outwards.find(|&scope| self.module[scope].kind != ScopeKind::Comprehension).unwrap_or(ScopeId::MODULE)
    }

    fn finish(mut self) -> Module {
        for (scope, assignment) in std::mem::take(&mut self.nonlocal_assignments) {
            if let Some((owner, _)) = self.module.variable(scope, self.text_of(assignment.name)) {
                self.record(owner, assignment, true);
            }
        }
        for index in 0..self.module.expressions.len() {
            let Expression { kind: ExpressionKind::Name, span, scope } = self.module.expressions[index] else {
                continue;
            };
            let name = self.text_of(span);
            let Some((owner, _)) = self.module.variable(scope, name) else { continue };
            let is_captured = self.module.unit_of(owner) != self.module.unit_of(scope);
            let is_pointed_to = self.cython.addresses.contains(&span.start);
            if is_pointed_to {
                let written = Assignment { name: span, origin: Origin::Unknown, reach: span, loops: Vec::new() };
                self.record(owner, written, true);
            }
            if let Some(variable) = self.scope_mut(owner).variables.get_mut(name) {
                variable.is_read = true;
                variable.is_captured |= is_captured || is_pointed_to;
            }
        }
        for variable in self.module.scopes.iter_mut().flat_map(|scope| scope.variables.values_mut()) {
            variable.assignments.sort_by_key(|assignment| assignment.reach.start);
            variable.is_captured |=
                variable.assignments.iter().any(|it| self.cython.addresses.contains(&it.name.start));
            // A pointer to a C function is that function, wherever its address comes from.
            if let Some(declared) =
                variable.assignments.iter().find(|it| matches!(it.origin, Origin::C(CKind::Cuda(_))))
            {
                let origin = declared.origin.clone();
                variable.assignments.iter_mut().for_each(|assignment| assignment.origin = origin.clone());
            }
        }
        let scopes = (0..self.module.scopes.len() as u32).map(ScopeId);
        let mut units: Vec<ScopeId> = scopes.filter(|&scope| self.module.unit_of(scope) == scope).collect();
        units.sort_by_key(|&unit| self.module[unit].name.start);
        Module { units_by_name: units, ..self.module }
    }
}
