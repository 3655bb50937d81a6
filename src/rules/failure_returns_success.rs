use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Body, Ending, FailurePath};
use crate::api::Role;
use crate::ir::{Call, Constant, Event, Node, NodeId, PlaceId, PlaceKind, Value};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let (graph, Some(returns)) = (body.graph, body.function.returns) else { return };
    // A failed release, poll, hint or probe is often logged and tolerated on purpose.
    let must_work = |call: &Call| {
        call.api().is_some_and(|it| it.family.status == returns)
            && [Role::Cleanup, Role::Polls, Role::Advises, Role::Recoverable].iter().all(|&role| !call.is(role))
    };
    for (node, call) in graph.calls().filter(|&(node, call)| must_work(call) && body.flow.runs_on_success(node)) {
        let only_logs = |path: &FailurePath| {
            let returns_success = matches!(graph[path.at].event, Event::Return(Value::Constant(Constant::Code(_, 0))));
            let is_own_test = path.state.test.is_some_and(|test| !graph[test].is_spliced);
            path.verdict == Ending::Returns
                && returns_success
                && is_own_test
                && path.state.is_reported
                && path.codes.only.is_none()
        };
        let paths = body.flow.any_failure(node, call);
        let Some(path) = paths.first().filter(|_| paths.iter().all(only_logs)) else { continue };
        // A branch that does more than to log is a fall-back.
        let does_more = |at: NodeId| match &graph[at].event {
            Event::Call(other) => other.api().is_some() && !other.is(Role::ReadsLastError) && !other.is(Role::Cleanup),
            event => matches!(event, Event::Launch(_)),
        };
        let branch = path
            .state
            .test
            .and_then(|test| if let Event::Test(it) = &graph[test].event { it.branch.as_deref() } else { None });
        let failing = branch.and_then(|it| if it.then_is_equal { it.otherwise } else { Some(it.then) });
        let whole = body.function.whole();
        let writes = |other: &Node| {
            let is_named = |to: PlaceId| !matches!(whole[to].kind, PlaceKind::Temporary | PlaceKind::Condition);
            matches!(other.event, Event::Store { to, .. } if is_named(to))
                && !other.is_spliced
                && failing.is_none_or(|it| it.contains(other.span))
        };
        if (node + 1..path.at).any(|at| body.flow.is_failure_only(node, at) && does_more(at))
            || whole.nodes.iter().any(writes)
        {
            continue;
        }
        let message = format!(
            "a failure of `{}` is only logged, and the function returns `{}`",
            context.full_name(call.name),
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
