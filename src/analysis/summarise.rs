//! Reduces one function to its [`Summary`], given those of its callees.

use super::arguments::Switch;
use super::body::Body;
use super::codes::Codes;
use super::failure::{Ending, Extent};
use super::summary::{Callees, Effect, Summary};
use super::throwing::ThrowingCheck;
use crate::api::Role;
use crate::ir::{BuildFlags, Call, CallContext, ENTRY, Event, Function, Graph, NoThrow, Value};
use crate::vfs::Location;

/// `None` if the function is past a limit.
pub fn summarise(function: &Function, callees: &dyn Callees) -> Option<Summary> {
    let body = Body::new(function, callees);
    let mut summary = Summary::default();
    add_what_may_run(&body, &mut summary);
    settle_last_error(&body, &mut summary);
    settle_stop(&body, &mut summary);
    // No exception leaves a `noexcept` function, which is reported itself.
    let mut escaping = body.flow.throwing_checks().take_while(|_| function.no_throw != Some(NoThrow::Declared));
    summary.throwing_check = escaping.find_map(|check| match check {
        ThrowingCheck::Own { node, .. } => Some(body.location(node)),
        ThrowingCheck::InCallee { node, check, .. } => body.flow.runs_on_success(node).then_some(check),
    });
    summary.returned_uncleared = returned_uncleared(&body);
    summary.handles_failure_if = Switch::of(function);
    (!body.flow.is_exhausted()).then_some(summary)
}

/// Any path that has an effect makes it a `Maybe`.
fn add_what_may_run(Body { graph, flow, .. }: &Body, summary: &mut Summary) {
    let add = |effect: &mut Effect, more: Effect| *effect = effect.and_also(more.at_most_maybe());
    let (mut check_needs, mut only_returns, mut wait_needs) = (None, true, None);
    let mut note_wait = |needs: BuildFlags| wait_needs = Some(needs.shared_with(wait_needs.unwrap_or(needs)));
    for (id, node) in graph.iter().filter(|&(id, _)| flow.is_reachable(id)) {
        let is_usual = flow.runs_on_success(id);
        let mut note_check = |needs: BuildFlags, is_returned: bool| {
            check_needs = Some(needs.shared_with(check_needs.unwrap_or(needs)));
            only_returns &= is_returned;
        };
        summary.runs_checking_library |=
            is_usual && node.event.call().is_some_and(|call| flow.runs_checking_library(id, call));
        match &node.event {
            Event::Call(call) if call.api().is_some() => {
                add(&mut summary.clears_last_error, Effect::YES.only_if(is_usual && call.is(Role::ClearsLastError)));
                add(&mut summary.waits, Effect::YES.only_if(call.may_wait()));
                if call.may_wait() {
                    note_wait(call.needs);
                }
                summary.roles = call.api().map_or(summary.roles, |function| summary.roles.and(function.roles));
                add(&mut summary.sets_device, Effect::YES.only_if(call.is(Role::SetsDevice)));
                add(&mut summary.releases_all, Effect::YES.only_if(is_usual && call.is(Role::ReleasesAll)));
                if is_usual && call.is(Role::ReadsLastError) && flow.is_check(id, call) {
                    note_check(call.needs, flow.is_only_returned(call));
                }
            }
            Event::Call(call) if is_usual => {
                let inner = flow.summary(call);
                add(&mut summary.clears_last_error, inner.clears_last_error);
                add(&mut summary.launches, inner.launches);
                add(&mut summary.waits, inner.waits);
                if inner.waits.is_possible() {
                    note_wait(call.needs.and(inner.wait_needs));
                }
                summary.roles = summary.roles.and(inner.roles);
                summary.runs_unread_code |= inner.runs_unread_code && call.context != CallContext::Message;
                add(&mut summary.sets_device, inner.sets_device);
                add(&mut summary.releases_all, inner.releases_all);
                // What a callee asserts for its own sake is not this function's way to stop, unless it is told to.
                let is_told = inner.stops.is_certain() || inner.stops.is_guessed() || passes_parameter(graph, call);
                add(&mut summary.stops, inner.stops.only_if(is_told && call.context != CallContext::Message));
                if flow.check_in_callee(id, call, &inner).is_possible() {
                    note_check(
                        call.needs.and(inner.check_needs),
                        inner.only_returns_last_error && flow.is_only_returned(call),
                    );
                }
            }
            Event::Launch(_) => add(&mut summary.launches, Effect::YES),
            Event::Abort | Event::Throw if is_usual && node.successors().next().is_none() => {
                add(&mut summary.stops, Effect::YES)
            }
            _ => {}
        }
    }
    (summary.check_needs, summary.wait_needs) = (check_needs.unwrap_or_default(), wait_needs.unwrap_or_default());
    summary.only_returns_last_error = check_needs.is_some() && only_returns;
}

/// Whether a call is a statement that gets a constant or a parameter, as `log(severity, text)` does.
fn passes_parameter(graph: &Graph, call: &Call) -> bool {
    let is_choice = |value: &Value| match *value {
        Value::Constant(_) => true,
        Value::Place(place) => graph[place].kind.position().is_some(),
        _ => false,
    };
    call.context == CallContext::Statement && call.arguments.iter().any(is_choice)
}

fn settle_last_error(body: &Body, summary: &mut Summary) {
    let next = body.next_last_error_use(ENTRY, BuildFlags::ALL);
    summary.checks_last_error = match next {
        _ if next.is_always_checked() && !next.may_be_checked && !next.is_check_guessed => Effect::YES,
        _ if next.is_checked || next.may_be_checked => Effect::MAYBE,
        _ => Effect::GUESSED.only_if(next.is_check_guessed),
    };
    let never_peeks =
        body.graph.calls().all(|(_, call)| !call.is(Role::ReadsLastError) || call.is(Role::ClearsLastError));
    let reads_it_off = summary.checks_last_error.is_certain() && summary.clears_last_error.is_possible() && never_peeks;
    if reads_it_off || (next.is_cleared && !next.is_left && !next.is_check_possible()) {
        summary.clears_last_error = Effect::YES;
    }
    let only_looks = body
        .graph
        .status_calls()
        .all(|(_, call)| call.is(Role::ReadsLastError) || call.is(Role::Synchronizes) || call.is(Role::Polls));
    summary.only_reports = next.is_checked && only_looks && body.graph.has(|event| matches!(event, Event::Test(_)));
}

/// A function certainly stops if no path gets to a `return`.
fn settle_stop(Body { graph, flow, .. }: &Body, summary: &mut Summary) {
    let (mut pending, mut is_reached) = (vec![ENTRY], vec![false; graph.nodes.len()]);
    let (mut has_stop, mut throws) = (false, false);
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_reached[id as usize], true) || !flow.is_reachable(id) {
            continue;
        }
        let node = &graph[id];
        let callee = node.event.call().map(|call| (call, flow.summary(call)));
        let stopper = callee.filter(|(call, it)| it.stops.is_certain() && !(call.is_caught && it.stops_by_throwing));
        match node.event {
            Event::Return(_) | Event::End(_) | Event::Opaque | Event::Jump(_) => return,
            _ if stopper.is_some() || node.event.leaves() && node.successors().next().is_none() => {
                has_stop = true;
                throws |= flow.runs_on_success(id) && stopper.map_or(node.throws_out(), |(_, it)| it.stops_by_throwing);
            }
            _ => pending.extend(node.successors()),
        }
    }
    if has_stop {
        (summary.stops, summary.stops_by_throwing) = (Effect::YES, throws);
    }
}

fn returned_uncleared(body @ Body { function, graph, flow, .. }: &Body) -> Option<(Location, Codes)> {
    function.returns.filter(|family| family.last_error.is_some())?;
    let returned = graph
        .status_calls()
        .filter(|&(node, call)| flow.is_reachable(node) && !call.is(Role::Polls))
        .filter_map(|(node, call)| {
            let failure = flow.failure(node, call.status()?.0, flow.recorded_codes(call)?, Extent::WhileHeld);
            let uncleared = failure
                .paths
                .iter()
                .filter(|path| path.verdict == Ending::Yielded && !path.state.is_cleared && path.is_sure);
            let source = flow.summary(call).returned_uncleared.map_or(body.location(node), |(source, _)| source);
            Some((source, uncleared.map(|path| path.codes).reduce(Codes::or)?))
        });
    let mut found: Option<(Location, Codes)> = None;
    for (source, codes) in returned {
        found = Some(found.map_or((source, codes), |(first, known)| (first, known.or(codes))));
        if codes == Codes::default() {
            break;
        }
    }
    found
}
