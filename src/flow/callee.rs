//! What the flow analysis asks about code outside the unit. `summary` answers.

use std::sync::Arc;

use super::graph::{Constant, Graph, Handling};
use crate::api::{FamilyId, Function};
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallStyle {
    Plain,
    /// After this class or namespace.
    Qualified(Span),
    /// On this object.
    Member(Span),
    /// Through a local variable, and the lambda that it holds, if that is known.
    Local(Span),
}

/// A name being called, with the places in `file` that say which definition it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    pub file: FileId,
    pub name: Span,
    pub style: CallStyle,
    /// The class or namespace of the caller.
    pub scope: Span,
    /// `None` for a name on its own.
    pub arguments: Option<u32>,
    /// Its result is assigned or compared, so it is meant to return.
    pub is_operand: bool,
}

#[derive(Clone, Default)]
pub enum Meaning {
    /// Another name for an API function; `true` if not under every `#if` arm.
    Alias(&'static Function, bool),
    Wrapper(Arc<Summary>),
    /// A macro that expands past the limits.
    TooLarge,
    StatusFunction(FamilyId),
    Function,
    #[default]
    Unknown,
}

/// What a wrapper does with the status in one argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Duty {
    /// It decides what a failure leads to, and so takes the blame.
    Checks,
    /// It yields the status again.
    Yields,
    /// It is a predicate, runs another argument on failure, or does not test the status: each use is judged.
    #[default]
    Leaves,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parameter {
    pub duty: Duty,
    pub family: Option<FamilyId>,
    pub handling: Handling,
    /// Nothing looks at its value.
    pub is_ignored: bool,
    /// The constant that a function takes when the argument is left out.
    pub default: Option<Constant>,
}

/// A macro or helper, ready to be spliced into its users.
#[derive(Clone, Debug)]
// Threads count their references to it all the time, which must not evict its fields from each other's caches.
#[repr(align(64))]
pub struct Summary {
    pub graph: Graph,
    pub is_macro: bool,
    pub file: FileId,
    pub name: Span,
    pub parameters: Vec<Parameter>,
    /// Other definitions expect another family or yield something else.
    pub varies: bool,
    /// A macro that at most computes and prints, so its users need no copy of its graph.
    pub is_inert: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Abort,
    Throw,
}

/// What calling a function does. Each flag holds if it may be so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub checks_last_error: bool,
    pub clears_last_error: bool,
    pub launches: bool,
    pub synchronizes: bool,
    pub sets_device: bool,
    pub releases_all: bool,
    pub may_stop: bool,
    /// It never returns.
    pub stops: Option<Stop>,
    /// A failed CUDA call makes it throw.
    pub throws_on_failure: bool,
    /// It returns the status of a failed call, and that error is still recorded.
    pub returns_uncleared: bool,
    /// It reports the last error and then yields it.
    pub only_reports: bool,
    /// No definition was found, so the flags only say what cannot be ruled out.
    pub is_guess: bool,
}

impl Effects {
    pub fn touches_cuda(self) -> bool {
        self.launches
            || self.clears_last_error
            || self.checks_last_error
            || self.synchronizes
            || self.sets_device
            || self.releases_all
            || self.throws_on_failure
    }
}

pub trait Definitions {
    /// What the name means, by the definitions in reach. With `search`, by the whole project's as well.
    fn meaning(&self, callee: &Callee, search: bool) -> Meaning;
    /// The function that is given a status of `family`, or a test of one, in argument `position`.
    fn helper(&self, callee: &Callee, position: u32, family: Option<FamilyId>) -> Option<Arc<Summary>>;
    /// The status code that a macro stands for.
    fn constant(&self, name: Span) -> Option<Constant>;
    /// Whether an API name means that API here.
    fn is_api(&self, function: &Function, name: Span) -> bool;
    fn is_managed_global(&self, key: u64) -> bool;
    fn effects(&self, callee: &Callee) -> Effects;
    /// Whether the function does nothing but report what it is given.
    fn only_logs(&self, callee: &Callee) -> bool;
}
