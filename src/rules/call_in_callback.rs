use super::context::Context;
use super::draft::Draft;
use crate::api::{Argument, Role};
use crate::ir::{Callee, FunctionKind, PlaceKind};
use crate::lifetimes::Tracked;
use crate::vfs::Location;

pub fn check(_: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let Some(registration) = registration(tracked) else { return };
    for (node, _) in tracked.graph.calls().filter(|&(node, _)| tracked.flow.runs_on_success(node)) {
        let mut calls = tracked.certain_calls_at(node).into_iter();
        let Some((function, at)) = calls.find(|(function, _)| !function.is(Role::ReadsLastError)) else { continue };
        let draft =
            Draft::at(&tracked.graph[node], format!("`{}` is called from a stream's host function", function.name))
                .step(registration, "the function is queued on a stream here")
                .through(tracked, node, at, "CUDA refuses this with `cudaErrorNotPermitted`");
        drafts.push(draft.help("hand the work to another thread, or do it after a synchronize"));
    }
}

/// A call that gives this function to CUDA as a callback.
fn registration(tracked: &Tracked) -> Option<Location> {
    let (function, graph) = (tracked.function, tracked.graph);
    let takes_more = || graph.places.iter().any(|place| matches!(place.kind, PlaceKind::Parameter(1..)));
    if !function.is_stream_callback && (!function.takes_void_pointer || takes_more()) {
        return None;
    }
    let users = match function.kind {
        FunctionKind::Lambda => vec![function.id],
        _ => tracked.ask(|scope| scope.code_naming_function(function.id))?,
    };
    let is_this = |callee: &Callee| tracked.project.bodies(callee) == [function.id];
    let mut found = None;
    for user in users.into_iter().filter(|&user| tracked.ask(|scope| scope.may_queue_callback(user))) {
        tracked.any_in(user, |user| {
            let mut calls = user.graph.calls().filter(|(_, call)| call.argument(Argument::Callback).is_some());
            found =
                found.or(calls.find(|(_, call)| call.may_run.iter().any(is_this)).map(|(node, _)| user.location(node)));
            found.is_some()
        });
    }
    found
}
