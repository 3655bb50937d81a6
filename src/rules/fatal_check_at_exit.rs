use super::context::Context;
use super::draft::Draft;
use crate::analysis::Ending;
use crate::api::Role;
use crate::ir::{Callee, Event, Lookup, NodeId};
use crate::lifetimes::Tracked;
use crate::vfs::Location;

/// A check is looked for through so many of the destructor's helpers.
const DEEPEST_HELPER: u8 = 3;

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let class = tracked.function.scope;
    if !tracked.function.is_destructor() {
        return;
    }
    // Otherwise a throw is `throwing-cleanup`'s.
    let counts_throws = context.scope.destructor_may_throw(class);
    let Some((node, check)) = fatal_check(tracked, counts_throws, 0) else { return };
    let constructor =
        Callee { file: tracked.function.id.file, name: class, lookup: Lookup::Member(class), arguments: None };
    // What is made after CUDA has started is destroyed before it ends.
    if tracked.project.callee_summary(&constructor).roles.has(Role::NeedsContext) {
        return;
    }
    let starts_cuda_first = |user: &Tracked, object: Location| {
        user.graph.calls().any(|(node, call)| {
            user.graph[node].span.start < object.span.start && user.may_have_role(call, Role::NeedsContext)
        })
    };
    let mut objects = context.scope.static_objects(class).into_iter();
    let is_early = |it: &crate::index::StaticObject| {
        it.within.is_none_or(|code| tracked.any_in(code, |user| starts_cuda_first(user, it.name)) == Some(false))
    };
    let Some(object) = objects.find(is_early) else { return };
    let draft = Draft::at(
        &tracked.graph[node],
        format!("this check is fatal at exit, when a static `{class}` outlives the CUDA runtime"),
    )
    .step(object.name, "this can be made before CUDA starts, and is then destroyed after it has ended")
    .through(tracked, node, check, "this gets `cudaErrorCudartUnloading`, and the check ends the process");
    drafts.push(draft.help("tolerate `cudaErrorCudartUnloading` here, or never destroy the static object"));
}

/// The first call of the runtime, if its check does not survive the runtime's end.
fn fatal_check(tracked: &Tracked, counts_throws: bool, depth: u8) -> Option<(NodeId, Location)> {
    let (graph, flow) = (tracked.graph, &tracked.flow);
    // A flag may record that the runtime is gone, or that the object was emptied in time.
    let is_guarded = |node: NodeId, call: &crate::ir::Call| {
        let handle = call.arguments.first().and_then(|value| value.named_place());
        !tracked.is_unavoidable(node) && !tracked.is_unavoidable_for(node, handle)
    };
    let (node, call) = graph
        .calls()
        .find(|&(node, call)| flow.runs_on_success(node) && tracked.may_have_role(call, Role::NeedsContext))?;
    if is_guarded(node, call) || graph.has(|event| matches!(event, Event::Test(test) if test.constant.is_unloading())) {
        return None;
    }
    if let Some(function) = call.api() {
        let paths = flow.failure_with(node, call, function.family.unloading_code()?)?;
        let is_fatal = |ending| ending == Ending::Aborts || (counts_throws && ending == Ending::Throws);
        return (!paths.is_empty() && paths.iter().all(|path| is_fatal(path.verdict)))
            .then(|| (node, tracked.location(node)));
    }
    let [body] = *tracked.project.bodies(&call.callee().filter(|_| depth < DEEPEST_HELPER)?) else { return None };
    let mut found = None;
    let may_survive = |helper: &Tracked| {
        helper.function.id == body && {
            found = fatal_check(helper, counts_throws, depth + 1);
            found.is_none()
        }
    };
    (tracked.any_in(body, may_survive) == Some(false)).then_some(found).flatten().map(|(_, check)| (node, check))
}
