//! A function with its graph, and what only its file can tell.

use std::sync::Arc;

use super::graph::Graph;
use super::ids::FunctionId;
use super::name::Name;
use super::place::PlaceKind;
use crate::api::FamilyId;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Function,
    Lambda,
    Macro,
    /// Code outside any function.
    Initializer,
}

/// Why an exception must not leave a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoThrow {
    /// Unless that of a base or a field may throw, which `index` knows.
    Destructor,
    Declared,
    Deleter,
    Deallocate,
}

/// A function, lambda, macro or initializer, under one choice of `#if` arms.
#[derive(Clone, Debug)]
pub struct Function {
    pub id: FunctionId,
    pub kind: FunctionKind,
    /// As findings give it. A lambda without a name has that of its function.
    pub name: Name,
    /// The class or namespace.
    pub scope: Name,
    pub is_member: bool,
    pub span: Span,
    /// The brace that opens its body.
    pub opening: Span,
    /// Which choice of `#if` arms this is.
    pub configuration: usize,
    pub has_return_type: bool,
    pub returns: Option<FamilyId>,
    pub is_device: bool,
    /// It has the signature of a stream callback, whose status comes from another thread.
    pub is_stream_callback: bool,
    /// Its first parameter is a `void*`, as that of a host function is.
    pub takes_void_pointer: bool,
    pub no_throw: Option<NoThrow>,
    /// The family of the statuses that its file gives it as its first argument.
    pub given_family: Option<FamilyId>,
    /// It returns a reference through which its caller can write.
    pub returns_reference: bool,
    /// The [`status_view`](super::status_view) of the whole graph.
    pub graph: Arc<Graph>,
    /// `None` where that leaves nothing out.
    pub whole: Option<Arc<Graph>>,
}

impl Function {
    /// With every read, write and operand.
    pub fn whole(&self) -> &Graph {
        self.whole.as_ref().unwrap_or(&self.graph)
    }

    /// Whether it has the signature of a stream callback or of a host function.
    pub fn may_be_callback(&self) -> bool {
        let takes_more = || self.graph.places.iter().any(|place| matches!(place.kind, PlaceKind::Parameter(1..)));
        self.is_stream_callback || (self.takes_void_pointer && !takes_more())
    }

    pub fn is_main(&self) -> bool {
        self.kind == FunctionKind::Function
            && !self.is_member
            && matches!(self.name.text(), "main" | "wmain" | "_tmain" | "WinMain")
    }

    pub fn is_destructor(&self) -> bool {
        self.kind == FunctionKind::Function && self.name.text().starts_with('~')
    }

    pub fn is_constructor(&self) -> bool {
        self.kind == FunctionKind::Function && self.is_member && self.name == self.scope
    }

    pub fn is_macro(&self) -> bool {
        self.kind == FunctionKind::Macro
    }
}

/// What rules need to know of a file beyond its graphs. Each language answers.
pub trait FileFacts {
    /// Whether two places are compiled under the same conditions, or one under none beyond the other's.
    fn are_compiled_together(&self, first: Span, second: Span) -> bool;
    /// Whether every build that has this code also has its assertions.
    fn keeps_assertions(&self, at: Span) -> bool;
    /// Whether the statement is the last of an `#if` group.
    fn ends_conditional(&self, statement: Span) -> bool;
    /// The line of each `#if` and `#elif` whose condition holds `word`.
    fn conditions_naming(&self, _word: &str) -> Vec<Span> {
        Vec::new()
    }
    fn is_in_configuration(&self, configuration: usize, at: u32) -> bool;
}
