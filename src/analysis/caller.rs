//! One place that calls a function, and what it does about the last error afterwards.

use super::last_error::NextLastErrorUse;
use crate::ir::{Constant, Function, FunctionId, FunctionKind, Name};
use crate::source::Span;
use crate::vfs::Location;

/// Enough of a function to look for its callers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Head {
    pub id: FunctionId,
    pub kind: FunctionKind,
    pub name: Name,
    /// Nothing in the project calls it: `main`, an initializer, or a body like that of `TEST(a, b) { ... }`.
    pub is_entry_point: bool,
    pub must_not_throw: bool,
    pub is_device: bool,
}

impl Head {
    pub fn of(function: &Function) -> Self {
        let is_made_by_macro =
            function.kind == FunctionKind::Function && !function.is_member && !function.has_return_type;
        let is_entry_point = function.is_main() || function.kind == FunctionKind::Initializer || is_made_by_macro;
        Self {
            id: function.id,
            kind: function.kind,
            name: function.name,
            is_entry_point,
            must_not_throw: function.no_throw.is_some(),
            is_device: function.is_device,
        }
    }
}

/// How sure it is that a call means the function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Certain,
    /// It may run another overload or override.
    Possible,
    /// Only the name fits: the object's class or the declaration is unknown.
    ByName,
}

#[derive(Clone)]
pub struct Caller {
    /// The function that the call is in.
    pub within: Head,
    pub span: Span,
    pub name: Span,
    pub statement: Span,
    pub in_block: bool,
    /// The call is written out as a statement, so a check can be put after it.
    pub is_statement: bool,
    pub link: Link,
    pub is_caught: bool,
    /// The arguments that are constants, by position.
    pub constants: Vec<(u32, Constant)>,
    pub next: NextLastErrorUse,
    /// No check follows on some path.
    pub is_unchecked: bool,
    /// Where such a path ends, if other paths do check.
    pub unchecked_exit: Option<Span>,
}

impl Caller {
    pub(super) fn checks(&self) -> bool {
        !self.is_unchecked && self.next.is_check_possible()
    }

    /// A call that only has the right name is too unsure to follow.
    pub(super) fn misses(&self) -> bool {
        self.is_unchecked && self.link != Link::ByName
    }

    pub(super) fn passes_up(&self) -> bool {
        self.misses() && !self.next.is_cleared && self.next.is_left
    }

    /// The only check is inside a callee that makes a launch of its own, which would get the blame.
    pub(super) fn checks_by_accident(&self) -> bool {
        self.checks() && self.link == Link::Certain && self.next.is_checked_for_other_launch()
    }

    /// No check further up can make up for it.
    pub(super) fn loses_it(&self) -> bool {
        self.misses() && (!self.passes_up() || self.within.is_entry_point)
    }

    pub fn location(&self) -> Location {
        Location { file: self.within.id.file, span: self.span }
    }
}
