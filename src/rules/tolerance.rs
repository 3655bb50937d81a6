//! Tells a function that tolerates a failure from one that gives up on it, and may leave the error for a caller to read.

use crate::analysis::{Body, Ending, FailurePath, UnclearedFailure};
use crate::api::{Hints, Role};
use crate::ir::{CallContext, Constant, Event, NodeId, Value};

/// Whether the code singles out one status to go on after, such as `cudaErrorPeerAccessAlreadyEnabled`.
pub fn is_one_code(failure: &UnclearedFailure) -> bool {
    failure.paths.iter().all(|path| path.codes.only.is_some())
}

/// Whether the failure is of a kind that programs survive: one chosen code, or that of a probe, a hint or a release.
pub fn is_expected(body: &Body, failure: &UnclearedFailure) -> bool {
    let call = body.graph[failure.origin].event.call();
    is_one_code(failure)
        || call.is_some_and(|call| [Role::Recoverable, Role::Advises, Role::Cleanup].iter().any(|&role| call.is(role)))
}

/// Where the code goes on once its first test has seen the failure.
pub fn failing_starts(body: &Body, failure: &UnclearedFailure) -> impl Iterator<Item = NodeId> {
    let after = |test: NodeId| {
        let is_plain = matches!(&body.graph[test].event,
            Event::Test(it) if it.verdict.is_none() && it.constant.equals(Constant::ZERO) == Some(true));
        body.graph[test].successors().skip(usize::from(is_plain))
    };
    failure.paths.iter().filter_map(|path| path.state.test).flat_map(after)
}

/// Whether the function that makes the call goes on with its work after the failure.
pub fn carries_on(body @ Body { function, graph, flow, .. }: &Body, failure: &UnclearedFailure) -> bool {
    let gives_up = |path: &FailurePath| {
        matches!(path.verdict, Ending::Throws | Ending::Jumps)
            || (path.verdict == Ending::Returns && flow.is_failure_only(failure.origin, path.at))
    };
    if function.is_macro() || graph[failure.origin].event.call().is_none() || failure.paths.iter().any(gives_up) {
        return false;
    }
    let is_work = |event: &Event| match event {
        Event::Call(call) => {
            !matches!(call.context, CallContext::Message | CallContext::ScopeExit)
                && !call.is(Role::Cleanup)
                && !call.is(Role::ReadsLastError)
                && call.callee().is_none_or(|callee| !Hints::of(callee.name.text()).only_logs())
        }
        event => matches!(event, Event::Launch(_) | Event::HostAllocate(..)),
    };
    let rest = || graph.nodes[failure.origin as usize + 1..].iter().map(|node| &node.event);
    // The null pointer that a failed allocation leaves is a way to give up too.
    let returns_result =
        || function.has_return_type && rest().any(|it| matches!(it, Event::Return(Value::Place(_) | Value::Unknown)));
    is_one_code(failure)
        || failure.paths.iter().any(|path| path.carried_on_at() == Some(failure.origin))
        || rest().any(is_work)
        || (is_expected(body, failure) && !returns_result())
}
