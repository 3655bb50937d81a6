//! A function with its graph, and what only its file can tell.

use super::graph::Graph;
use super::name::Name;
use crate::api::FamilyId;
use crate::source::Span;
use crate::vfs::{FileId, Location};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId {
    pub file: FileId,
    /// The offset of its name or, for a lambda or an initializer, of its start.
    pub at: u32,
}

impl From<FunctionId> for Location {
    fn from(FunctionId { file, at }: FunctionId) -> Self {
        Self { file, span: Span::at(at) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Function,
    Lambda,
    Macro,
    /// Code outside any function.
    Initializer,
}

/// How much of a function its graph shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Calls, and each use of a status.
    Statuses,
    /// Also each use of anything that may be a pointer or a handle. A call's arguments stand for their own uses.
    Memory,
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
    pub graph: Graph,
}

impl Function {
    pub fn is_main(&self) -> bool {
        self.kind == FunctionKind::Function
            && !self.is_member
            && matches!(self.name.text(), "main" | "wmain" | "_tmain" | "WinMain")
    }

    pub fn is_destructor(&self) -> bool {
        self.kind == FunctionKind::Function && self.name.text().starts_with('~')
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
    fn is_in_configuration(&self, configuration: usize, at: u32) -> bool;
}
