use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Ending, FailurePath};
use crate::api::Role;
use crate::ir::{Call, Constant, Event, NodeId, PlaceKind, Value};
use crate::lifetimes::Tracked;

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let (graph, Some(returns)) = (tracked.graph, tracked.function.returns) else { return };
    // A failed release, poll, hint or probe is often logged and tolerated on purpose.
    let must_work = |call: &Call| {
        call.api().is_some_and(|it| it.family.status == returns)
            && [Role::Cleanup, Role::Polls, Role::Advises, Role::Recoverable].iter().all(|&role| !call.is(role))
    };
    for (node, call) in graph.calls().filter(|&(node, call)| must_work(call) && tracked.flow.runs_on_success(node)) {
        let only_logs = |path: &FailurePath| {
            let returns_success = matches!(graph[path.at].event, Event::Return(Value::Constant(Constant::Code(_, 0))));
            let is_own_test = path.state.test.is_some_and(|test| !graph[test].is_spliced);
            path.verdict == Ending::Returns
                && returns_success
                && is_own_test
                && path.state.is_reported
                && path.codes.only.is_none()
        };
        let paths = tracked.flow.any_failure(node, call);
        let Some(path) = paths.first().filter(|_| paths.iter().all(only_logs)) else { continue };
        // A branch that does more than to log is a fall-back.
        let does_more = |at: NodeId| match &graph[at].event {
            Event::Call(other) => other.api().is_some() && !other.is(Role::ReadsLastError) && !other.is(Role::Cleanup),
            Event::Store { to, .. } => graph[*to].kind != PlaceKind::Temporary && !graph[at].is_spliced,
            event => matches!(event, Event::Launch(_)),
        };
        if (node + 1..path.at).any(|at| tracked.flow.is_failure_only(node, at) && does_more(at)) {
            continue;
        }
        let message = format!(
            "a failure of `{}` is only logged, and the function returns `{}`",
            context.text(call.name),
            returns.success
        );
        let mut draft = Draft::at(&graph[node], message).label(graph[node].span, "if this fails");
        if let Some(test) = path.state.test.filter(|&test| !graph[test].span.contains(graph[node].span)) {
            draft = draft.label(graph[test].span, "the failure is seen here");
        }
        let draft = draft.label(graph[path.at].span, "the caller is told that all went well");
        drafts.push(draft.help("return the status"));
    }
}
