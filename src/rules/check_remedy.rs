//! The remedies that give a status to a check.

use super::context::Context;
use super::helper_remedy;
use super::remedy::{Called, Intent, Remedy, Setting, Wrap};
use crate::analysis::{Body, FailurePath, StatusUse};
use crate::api::{Role, StatusKind};
use crate::ir::{BuildFlags, Call, Dropped, Event, Node, NodeId};

/// For a call whose status is of no one family.
pub fn for_varying(call: &Call) -> Remedy {
    Remedy::None(match call.api() {
        Some(_) => "the macro means something else under another `#if` arm",
        None => "the status is of another library under another overload or `#if` arm",
    })
}

/// For the call at `node`, whose status `dropped_at` drops. With `is_checked`, a read of the last error sees it fail.
pub fn wrap(context: &Context, body: &Body, node: NodeId, dropped_at: Option<NodeId>, is_checked: bool) -> Remedy {
    let dropped = dropped_at.map(|at| &body.graph[at]).filter(|at| !at.is_spliced);
    let Some((call, family)) = body.graph[node].event.call().and_then(|call| Some((call, call.family?))) else {
        return Remedy::None("the call has no status");
    };
    match dropped.map(|at| (at, &at.event)) {
        Some((_, &Event::Discard { how, .. })) if context.is_python() => {
            helper_remedy::wrap(context, body, node, call, how)
        }
        _ if body.function.is_device => Remedy::None("device code cannot print to standard error"),
        _ if family.status_kind == StatusKind::Bool => Remedy::None("a check macro would take `true` for a failure"),
        _ if context.scope.index.settings.has_mixed_successes(family) => {
            Remedy::None("the declared statuses differ in their `success`, so one check macro cannot fit them all")
        }
        _ if call.is(Role::Polls) => {
            Remedy::None("a query that only flushes is expected to return \"not ready\": cast it to void")
        }
        _ if call.varies || dropped.is_some_and(|at| body.graph.portable_uses.contains(&at.span)) => for_varying(call),
        Some((at, &Event::Discard { how, .. }))
            if how != Dropped::Fixed && !(how == Dropped::OnPurpose && call.is_assembled) =>
        {
            let intent = if is_checked { Intent::Checked } else { intent(body, node, call, at, how) };
            let later = (intent != Intent::Release).then(|| context.file.callers.later(body, node));
            let is_always_read = later.is_some_and(|it| it.is_read_here(false))
                && body.next_last_error_use(node, BuildFlags::ALL).is_always_checked();
            Remedy::Wrap(Wrap {
                expression: if how == Dropped::OnPurpose { body.graph[node].span } else { at.span },
                whole: at.span,
                position: how,
                called: Called::of(Some(call), family),
                intent,
                setting: Setting { is_caught: call.is_caught, is_always_read, ..Setting::of(at, later) },
            })
        }
        _ => Remedy::None("the code around the call needs its value or pastes onto its name"),
    }
}

fn intent(
    Body { function, graph, flow, .. }: &Body,
    node: NodeId,
    call: &Call,
    dropped: &Node,
    how: Dropped,
) -> Intent {
    let only_probes = call.is(Role::Recoverable) && call.api().is_some_and(|it| it.written_handle().is_none());
    // As in a loop that tries each device in turn.
    let is_retried = || {
        let next = graph
            .iter()
            .skip(node as usize + 1)
            .find_map(|(next, it)| Some((next, it.event.call().filter(|it| it.family.is_some())?)));
        next.is_some_and(|(next, other)| {
            let retries = |path: &FailurePath| path.carried_on_at() == Some(node);
            flow.status_use(next, other) == StatusUse::Used
                && graph.after(next).is_some_and(|it| !it.is_spliced)
                && flow.any_failure(next, other).iter().any(retries)
        })
    };
    let is_check_helper = !function.is_macro() && graph.given_statuses().next().is_some();
    // In `a ? cudaFree(p) : cudaMemset(..)` either call gives the status.
    let is_beside_other_call = || {
        let mut inside = graph.status_calls().filter(|&(other, _)| dropped.span.contains(graph[other].span));
        inside.any(|(other, call)| !call.is(Role::Cleanup) && !graph[node].span.contains(graph[other].span))
    };
    match call.is(Role::Cleanup) && (dropped.span == graph[node].span || !is_beside_other_call()) {
        true => Intent::Release,
        _ if is_check_helper || !flow.runs_on_success(node) || is_retried() => Intent::Tolerant,
        _ if call.is(Role::Advises) || only_probes || how == Dropped::OnPurpose => Intent::Optional,
        _ => Intent::Required,
    }
}

/// Only `CHECK(call);` can be swapped: anything more would be lost.
pub fn swap_check(node: &Node, check: &Node, intent: Intent) -> Remedy {
    let wraps_call = check.is_spliced && check.span.contains(node.span) && check.span.start == check.statement.start;
    let call = node.event.call().filter(|call| wraps_call && !node.is_spliced && !call.varies && !call.is_assembled);
    let Some(family) = call.and_then(|call| call.family) else {
        return Remedy::None("the check is more than one wrapper around the call");
    };
    let (position, setting) = (Dropped::Statement(check.in_block), Setting::of(check, None));
    Remedy::SwapCheck(Wrap {
        expression: node.span,
        whole: check.span,
        position,
        called: Called::of(call, family),
        intent,
        setting,
    })
}
