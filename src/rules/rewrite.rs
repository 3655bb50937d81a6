//! The remedies that change what is written, rather than add a check.

use crate::api::FamilyId;
use crate::execution::Site;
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
    /// Without `stream`, it is the framework's current one.
    PassStream {
        site: Site,
        slot: StreamSlot,
        stream: Option<Span>,
    },
    AddGuard {
        function: Span,
        opening: Span,
        guard: Guard,
    },
    Argument {
        site: Site,
        position: usize,
        edit: ArgumentEdit,
    },
    SwapGridAndBlock(Site),
}

/// Where a stream goes.
#[derive(Clone, Copy, PartialEq)]
pub enum StreamSlot {
    Launch,
    Argument(usize),
    Last,
    /// Last, once this function has `Async` after its name.
    AsyncForm(&'static str),
}

#[derive(Clone, Copy)]
pub enum Guard {
    /// A copy of this statement.
    Like(Span),
    OfTensor(Span),
}

#[derive(Clone, Copy)]
pub enum ArgumentEdit {
    AddAddress,
    DropAddress,
    SwapWith(usize),
    TimesElementOf(Span),
}
