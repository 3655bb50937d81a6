//! Places, which hold values: locals, parameters, fields and globals.

use super::binding::Binding;
use super::name::Name;
use super::shape::Shape;
use crate::api::FamilyId;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlaceId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PlaceKind {
    /// An unnamed value, or a local of spliced code.
    #[default]
    Temporary,
    Local,
    Parameter(u32),
    /// What a macro is given.
    Argument(u32),
    /// A name that is declared neither in the function nor, as far as is known, in its class.
    Global,
    /// `a.b` or `a->b`, with the place that it starts from. Without one, a field of `this`.
    Field(Option<PlaceId>),
    /// `p[i]` or `*p`.
    Element,
    /// The truth of a condition that is known only by its spelling.
    Condition,
}

impl PlaceKind {
    /// Whether it outlives the function.
    pub fn is_outside(self) -> bool {
        matches!(self, PlaceKind::Global | PlaceKind::Field(_) | PlaceKind::Element)
    }

    pub fn position(self) -> Option<u32> {
        if let PlaceKind::Argument(position) | PlaceKind::Parameter(position) = self { Some(position) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Place {
    pub kind: PlaceKind,
    /// Equal for the same field or global in two functions.
    pub key: u64,
    /// For `a->b[i]`, `b`.
    pub name: Name,
    /// Its declaration, or its first mention.
    pub span: Span,
    /// The status type that it is declared with.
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

    pub fn is_not_ready(self) -> bool {
        matches!(self, Constant::Code(family, number) if family.not_ready_code() == Some(number))
    }

    pub fn is_unloading(self) -> bool {
        matches!(self, Constant::Code(family, number) if family.unloading_code() == Some(number))
    }

    /// `None` for a symbol and a number, which may or may not be equal.
    pub fn equals(self, other: Self) -> Option<bool> {
        match (self.number(), other.number()) {
            (Some(ours), Some(theirs)) => Some(ours == theirs),
            (None, None) => Some(self == other),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Unknown,
    Constant(Constant),
    Place(PlaceId),
    /// Only as a call's argument. An address that is kept makes its place aliased instead.
    AddressOf(PlaceId),
    /// A pointer into what the place points to, such as `p + n`. Only at [`Detail::Memory`](super::Detail).
    Within(PlaceId),
}

impl Value {
    pub fn place(self) -> Option<PlaceId> {
        if let Value::Place(place) = self { Some(place) } else { None }
    }

    /// The place that it is, or points into.
    pub fn pointer(self) -> Option<PlaceId> {
        if let Value::Place(place) | Value::Within(place) = self { Some(place) } else { None }
    }

    pub fn named_place(self) -> Option<PlaceId> {
        if let Value::AddressOf(place) = self { Some(place) } else { self.pointer() }
    }
}
