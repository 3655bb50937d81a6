//! What a fix must do. `fix` decides how to write it.

use crate::analysis::{Body, UnclearedFailure};
use crate::api::FamilyId;
use crate::ir::{Branch, Call, Constant, Dropped, Event, PlaceKind, Value};
use crate::source::Span;

pub enum Remedy {
    None(&'static str),
    Wrap(Wrap),
    Clear(Clear),
    /// Put the warn-only macro in place of the one around the call.
    SwapCheck {
        statement: Span,
        wrap: Wrap,
    },
    /// After a launch, or a call that launches.
    CheckLaunch {
        launch: Span,
        statement: Span,
        in_block: bool,
        family: FamilyId,
    },
    Rename {
        name: Span,
        to: &'static str,
    },
}

/// Give a status to the warn-only macro.
pub struct Wrap {
    pub expression: Span,
    pub position: Dropped,
    pub family: FamilyId,
    /// The API function's name, unless it is the project's.
    pub function: Option<&'static str>,
    pub takes_check_macro: bool,
    pub is_safe: bool,
}

/// Clear the last error when a status is a failure.
pub struct Clear {
    pub family: FamilyId,
    /// An `if` whose failing side every uncleared path takes.
    pub branch: Option<Branch>,
    /// The statement after which a variable holds the status, and its name.
    pub stored: Option<(Span, Span)>,
    /// The expression that yields the status.
    pub expression: Option<Span>,
    /// The last statement on a failing path that reads the last error, and whether a block holds it.
    pub last_read: Option<(Span, bool)>,
}

impl Remedy {
    /// For a call whose status is of no one family.
    pub fn for_varying(call: &Call) -> Self {
        Remedy::None(match call.api() {
            Some(_) => "the macro means something else under another `#if` arm",
            None => "the status is of another library under another overload or `#if` arm",
        })
    }

    pub fn clear(body: &Body, failure: &UnclearedFailure) -> Self {
        let (graph, origin) = (body.graph, &body.graph[failure.origin]);
        if let Some(call) = origin.event.call().filter(|call| call.varies) {
            return Self::for_varying(call);
        }
        let first_test =
            failure.paths[0].state.test.filter(|&test| failure.paths.iter().all(|path| path.state.test == Some(test)));
        let branch = first_test.and_then(|test| match &graph[test].event {
            Event::Test(test) if test.constant.equals(Constant::ZERO) == Some(true) => test.branch.as_deref().copied(),
            _ => None,
        });
        let stored = match graph[failure.status].kind {
            PlaceKind::Parameter(_) => Some((body.function.opening, graph[failure.status].span)),
            _ => graph.after(failure.origin).and_then(|next| match next.event {
                Event::Store { to, value }
                    if value == Value::Place(failure.status) && graph[to].kind == PlaceKind::Local =>
                {
                    let is_statement = next.in_block && !next.is_spliced && next.span.end + 1 == next.statement.end;
                    is_statement.then_some((next.statement, graph[to].span))
                }
                _ => None,
            }),
        };
        let is_expression = match &origin.event {
            Event::Argument { is_pasted, .. } => !is_pasted,
            event => event.call().is_some_and(|call| !call.is_assembled),
        };
        let last_read = failure.last_read.map(|read| (graph[read].statement, graph[read].in_block));
        Remedy::Clear(Clear {
            family: failure.family,
            branch,
            stored,
            expression: is_expression.then_some(origin.span),
            last_read,
        })
    }
}
