//! The remedies that change what is written, rather than add a check.

use crate::api::FamilyId;
use crate::ir::{Branch, RiskyArgument};
use crate::source::Span;

pub enum Rewrite {
    /// Replace the one token `from` in `within`. Without `from`, `within` is that token.
    Name {
        within: Span,
        from: Option<&'static str>,
        to: &'static str,
        family: FamilyId,
    },
    DropComparison {
        comparison: Span,
        status: Span,
    },
    Invert {
        test: Span,
        call: Span,
        branch: Option<Branch>,
        family: FamilyId,
    },
    MoveOutOfAssertion {
        statement: Span,
        call: Span,
        family: Option<FamilyId>,
    },
    StoreArgument(RiskyArgument),
}
