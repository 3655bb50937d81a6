//! The remedy for a failure that stays recorded.

use super::check_remedy::for_varying;
use super::context::Context;
use super::remedy::{Called, Clear, Remedy, Setting};
use super::tolerance;
use crate::analysis::{Body, UnclearedFailure};
use crate::api::Role;
use crate::ir::{Constant, Event, PlaceKind, Value};
use crate::source::Span;

pub fn clear(context: &Context, body: &Body, failure: &UnclearedFailure) -> Remedy {
    let (graph, origin) = (body.graph, &body.graph[failure.origin]);
    if let Some(call) = origin.event.call().filter(|call| call.varies) {
        return for_varying(call);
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
    let is_parameter = matches!(graph[failure.status].kind, PlaceKind::Parameter(_)) && origin.span.end == 0;
    let is_expression = match &origin.event {
        Event::Argument { is_pasted, .. } => !is_pasted,
        event => event.call().is_some_and(|call| !call.is_assembled),
    };
    let last_read = failure.last_read.filter(|_| failure.is_read_on_failure);
    let later = match failure.last_read {
        Some(_) => context.file.callers.later(body, last_read.unwrap_or(failure.origin)),
        None => context.file.callers.later_from(body, tolerance::failing_starts(body, failure)),
    };
    Remedy::Clear(Clear {
        called: Called::of(origin.event.call(), failure.family),
        // A parameter's failure has no call in this function.
        origin: if is_parameter { Span::at(body.function.opening.end) } else { origin.span },
        is_expression,
        setting: Setting::of(origin, Some(later)),
        carries_on: tolerance::carries_on(body, failure),
        is_harmless: tolerance::is_one_code(failure) || origin.event.call().is_some_and(|call| call.is(Role::Cleanup)),
        is_expected: tolerance::is_expected(body, failure),
        exits_early: failure.exits_early,
        branch,
        stored,
        last_read: last_read.map(|read| (graph[read].statement, graph[read].in_block)),
    })
}
