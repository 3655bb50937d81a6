//! Scopes, their variables, and which assignment a name reads.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Block, ExpressionId, ExpressionKind, Module, ScopeId};
use crate::lang::cython::{CKind, Signature};
use crate::source::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ScopeKind {
    #[default]
    Module,
    Class,
    Function,
    Lambda,
    Comprehension,
}

#[derive(Default)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// Empty for one without a name. No two functions have the same start.
    pub name: Span,
    pub span: Span,
    pub body: Block,
    pub parameters: Vec<Parameter>,
    /// For a `cdef` or `cpdef` function.
    pub c_signature: Option<Signature>,
    pub decorators: Vec<ExpressionId>,
    pub bases: Vec<ExpressionId>,
    /// What each `return` gives.
    pub returns: Vec<Option<ExpressionId>>,
    pub is_generator: bool,
    pub is_async: bool,
    /// It has a `raise` or an `assert`.
    pub raises: bool,
    /// Some of its code nests past the limit, and is missing here.
    pub is_too_deep: bool,
    pub variables: FxHashMap<Box<str>, Variable>,
    /// For a class, what its methods assign to each attribute of `self`.
    pub attributes: FxHashMap<Box<str>, Vec<Origin>>,
    pub(super) expressions: Range<u32>,
}

pub struct Parameter {
    pub name: Span,
    pub is_required: bool,
    pub is_starred: bool,
    /// The dotted name of its C type. Empty for a type that has none, such as a pointer.
    pub c_type: Option<Box<str>>,
}

#[derive(Default)]
pub struct Variable {
    /// In the order of the source.
    pub assignments: Vec<Assignment>,
    pub is_read: bool,
    /// Another function reads it, or may do so through a pointer.
    pub is_captured: bool,
    /// Another function assigns it.
    pub is_assigned_elsewhere: bool,
}

pub struct Assignment {
    pub name: Span,
    pub origin: Origin,
    /// The code that can only run after it: from its end to that of its block.
    pub reach: Span,
    /// The loops around it.
    pub(super) loops: Vec<Span>,
}

/// Where a variable's value comes from.
#[derive(Clone)]
pub enum Origin {
    Value(ExpressionId),
    /// The item at this position, as in `a, b = pair`.
    Part(ExpressionId, usize),
    Import(Import),
    Definition(ScopeId),
    /// The first parameter of a method of this class.
    Receiver(ScopeId),
    /// Cython code declares it.
    C(CKind),
    Unknown,
}

/// `from ..a.b import c` has two dots, and the parts `a`, `b` and `c`.
#[derive(Clone)]
pub struct Import {
    pub dots: usize,
    pub parts: Vec<Span>,
    /// `import a.b` gives `a`.
    pub gives_first_part: bool,
}

impl Module {
    /// The function, lambda or module whose graph holds the code of `scope`.
    pub fn unit_of(&self, mut scope: ScopeId) -> ScopeId {
        while let (ScopeKind::Class | ScopeKind::Comprehension, Some(parent)) = (self[scope].kind, self[scope].parent) {
            scope = parent;
        }
        scope
    }

    /// In the order of the source.
    pub fn units(&self) -> impl Iterator<Item = ScopeId> {
        self.units_by_name.iter().copied()
    }

    /// The unit whose name starts at `offset`.
    pub fn unit_at(&self, offset: u32) -> Option<ScopeId> {
        let position = self.units_by_name.binary_search_by_key(&offset, |&unit| self[unit].name.start).ok()?;
        Some(self.units_by_name[position])
    }

    /// The variable that `name` means in `scope`, and the scope that has it. A class's are hidden from its methods.
    pub fn variable(&self, scope: ScopeId, name: &str) -> Option<(ScopeId, &Variable)> {
        let outer = std::iter::successors(self[scope].parent, |&inner| self[inner].parent);
        let mut visible = std::iter::once(scope).chain(outer.filter(|&outer| self[outer].kind != ScopeKind::Class));
        visible.find_map(|owner| Some((owner, self[owner].variables.get(name)?)))
    }

    pub fn variable_of(&self, name: ExpressionId) -> Option<(ScopeId, &Variable)> {
        let is_name = matches!(self[name].kind, ExpressionKind::Name | ExpressionKind::Target);
        is_name.then(|| self.variable(self[name].scope, self.spelling(name)))?
    }

    /// The one assignment whose value `name` has at `at` in `scope`, on every path that leads there.
    pub fn sure_assignment(&self, scope: ScopeId, name: &str, at: Span) -> Option<&Assignment> {
        let (owner, variable) = self.variable(scope, name)?;
        if variable.is_assigned_elsewhere || self.unit_of(owner) != self.unit_of(scope) {
            return None;
        }
        let assignments = &variable.assignments;
        let (earlier, later) = assignments.split_at(assignments.partition_point(|it| it.reach.start <= at.start));
        let last = earlier.last().filter(|last| last.reach.contains(at))?;
        let comes_round = |next: &Assignment| next.loops.iter().any(|it| it.contains(at) && !it.contains(last.name));
        (!later.first().is_some_and(comes_round)).then_some(last)
    }

    pub fn assignment_read_by(&self, name: ExpressionId) -> Option<&Assignment> {
        self.sure_assignment(self[name].scope, self.spelling(name), self[name].span)
    }
}
