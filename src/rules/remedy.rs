//! What a fix must do. `fix` decides how to write it.

use super::rewrite::Rewrite;
use crate::analysis::Later;
use crate::api::FamilyId;
use crate::ir::{Branch, Call, Dropped, Node};
use crate::source::Span;

/// A name that only the macros which `--fix` generates use.
pub const GENERATED_MARK: &str = "cudacheck_status_";

pub enum Remedy {
    None(&'static str),
    Wrap(Wrap),
    /// Put another check in place of the one around the call.
    SwapCheck(Wrap),
    Clear(Clear),
    CheckLaunch(CheckLaunch),
    Rewrite(Rewrite),
    /// Put `[0]` after each of these mentions of a Python tuple.
    TakeStatus(Vec<Span>),
    /// Put the module's own check around a Python call.
    GiveToHelper(Span),
}

/// Where some code stands.
#[derive(Clone, Copy)]
pub struct Setting {
    pub statement: Span,
    pub in_block: bool,
    /// A `try` of its function encloses it.
    pub is_caught: bool,
    /// What follows it. `None` leaves it to `fix` to find out, if it must.
    pub later: Option<Later>,
    /// With every build flag set, a check of the last error follows on every path.
    pub is_always_read: bool,
}

impl Setting {
    pub fn of(node: &Node, later: Option<Later>) -> Self {
        let is_caught = node.event.call().is_some_and(|call| call.is_caught);
        Self { statement: node.statement, in_block: node.in_block, is_caught, later, is_always_read: false }
    }
}

#[derive(Clone, Copy)]
pub struct Called {
    pub family: FamilyId,
    /// The API function's name, unless it is the project's.
    pub function: Option<&'static str>,
    /// It goes through a pointer, so the program may not link to the library.
    pub is_indirect: bool,
}

impl Called {
    pub fn of(call: Option<&Call>, family: FamilyId) -> Self {
        let function = call.and_then(Call::api).map(|function| function.name);
        Self {
            family,
            function,
            is_indirect: function.is_some_and(|name| !name.contains("::")) && call.is_some_and(|call| call.is_indirect),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// A failed release is only worth a warning.
    Release,
    /// The program is meant to go on without it, as with a hint.
    Optional,
    /// The code handles another failure, or goes on to test for one itself. A new stop would take that over.
    Tolerant,
    Required,
    /// A read of the last error checks it already, and must go on seeing the failure.
    Checked,
}

/// Give a status to a check.
#[derive(Clone, Copy)]
pub struct Wrap {
    pub expression: Span,
    /// With what is to go from around it, such as a cast to `void`.
    pub whole: Span,
    pub position: Dropped,
    pub called: Called,
    pub intent: Intent,
    pub setting: Setting,
}

/// Clear the last error when a status is a failure.
pub struct Clear {
    pub called: Called,
    /// Where the status arrives, and whether that is an expression which yields it.
    pub origin: Span,
    pub is_expression: bool,
    /// Its `later` is what follows on the failing paths.
    pub setting: Setting,
    /// The function that makes the call goes on with its work after the failure.
    pub carries_on: bool,
    /// It is a failed release, or one status that the code has singled out. No caller can be waiting for those.
    pub is_harmless: bool,
    /// Programs survive such a failure, so a launch check that reports it later does so by mistake.
    pub is_expected: bool,
    /// Every failing path returns or throws at once.
    pub exits_early: bool,
    /// An `if` whose failing side every uncleared path takes.
    pub branch: Option<Branch>,
    /// The statement after which a variable holds the status, and its name.
    pub stored: Option<(Span, Span)>,
    /// The last statement that reads the last error only on a failing path, and whether a block holds it.
    pub last_read: Option<(Span, bool)>,
}

/// After a launch, or a call that launches.
pub struct CheckLaunch {
    pub code: Span,
    pub family: FamilyId,
    pub setting: Setting,
}
