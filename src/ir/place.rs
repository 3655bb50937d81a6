//! Places, which hold values: locals, parameters, fields and globals.

use super::binding::Binding;
use super::name::Name;
use super::path::{Home, Owner, Shape};
use crate::api::FamilyId;
use crate::source::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PlaceKind {
    /// An unnamed value, or a local of spliced code.
    #[default]
    Temporary,
    Local,
    Parameter(u32),
    /// What a macro is given.
    Argument(u32),
    /// A name that the function does not declare: a global, a field of its class, or a captured local.
    Global,
    /// `a.b`, `a->b`, `p[i]` or `*p`.
    Part,
    /// The truth of a condition that is known only by its spelling.
    Condition,
}

impl PlaceKind {
    /// Whether it outlives the function.
    pub fn is_outside(self) -> bool {
        matches!(self, PlaceKind::Global | PlaceKind::Part)
    }

    pub fn position(self) -> Option<u32> {
        if let PlaceKind::Argument(position) | PlaceKind::Parameter(position) = self { Some(position) } else { None }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub kind: PlaceKind,
    pub home: Home,
    pub owner: Owner,
    /// For `a->b[i]`, `b`.
    pub name: Name,
    /// Its declaration, or its first mention.
    pub span: Span,
    /// The status type that it is declared with.
    pub declared: Option<FamilyId>,
    /// For the status that a call returns, the value that means success.
    pub success: i32,
    /// It may hold a status, or a test of one.
    pub carries_status: bool,
    /// It may hold a test of a status.
    pub is_verdict: bool,
    /// It holds whether the device allows concurrent access to managed memory.
    pub is_concurrency_flag: bool,
    /// It is a template's `bool` parameter.
    pub is_template_flag: bool,
    /// Every use of it is an event that the analysis of statuses sees.
    pub is_tracked: bool,
    /// Code that the graph does not show can reach it.
    pub is_aliased: bool,
    pub may_be_unused: bool,
    /// Its type is a class, whose constructor or `=` may check a status.
    pub is_object: bool,
    /// For the result of a Python call, what the call goes through.
    pub binding: Option<Binding>,
    pub shape: Shape,
}

impl Place {
    /// Whether a store at `span` is only its declaration, with no value.
    pub fn is_declared_bare(&self, span: Span) -> bool {
        self.kind == PlaceKind::Local && span == self.span
    }

    /// Whether a value stored here leaves the analysis's sight.
    pub fn escapes(&self) -> bool {
        self.is_aliased || self.kind.is_outside() || matches!(self.kind, PlaceKind::Argument(_))
    }
}
