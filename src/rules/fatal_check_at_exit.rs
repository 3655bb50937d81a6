use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Body, Ending, Summaries};
use crate::api::Role;
use crate::index::StaticObject;
use crate::ir::{Call, Callee, Event, Lookup, NodeId};
use crate::limits;
use crate::vfs::Location;

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let (class, summaries) = (body.function.scope, context.file.callers.summaries);
    if !body.function.is_destructor() || !body.graph.has(|event| event.call().is_some()) {
        return;
    }
    // Otherwise a throw is `throwing-cleanup`'s.
    let Some((node, check)) = fatal_check(summaries, body, context.scope.destructor_may_throw(class), 0) else {
        return;
    };
    let constructor =
        Callee { file: body.function.id.file, name: class, lookup: Lookup::Member(class), arguments: None };
    // What is made after CUDA has started is destroyed before it ends.
    if summaries.of_callee(&constructor).roles.has(Role::NeedsContext) {
        return;
    }
    let is_early = |object: &StaticObject| {
        let starts_cuda_first = |user: &Body| {
            user.graph
                .calls()
                .any(|(node, call)| user.graph[node].span.start < object.name.span.start && needs_cuda(user, call))
        };
        let users = object.within.map(|code| summaries.lowered(code));
        users.is_none_or(|users| {
            users.is_some_and(|all| !all.iter().any(|it| starts_cuda_first(&Body::new(it, summaries))))
        })
    };
    let Some(object) = context.scope.static_objects(class).into_iter().find(is_early) else { return };
    let message = format!("this check is fatal at exit, when a static `{class}` outlives the CUDA runtime");
    let draft = Draft::at(&body.graph[node], message)
        .step(object.name, "this can be made before CUDA starts, and is then destroyed after it has ended")
        .label(body.graph[node].span, "this gets `cudaErrorCudartUnloading`, and the check ends the process");
    let draft = if check == body.location(node) { draft } else { draft.step(check, "by this") };
    drafts.push(draft.help("tolerate `cudaErrorCudartUnloading` here, or never destroy the static object"));
}

fn needs_cuda(body: &Body, call: &Call) -> bool {
    call.is(Role::NeedsContext) || body.flow.summary(call).roles.has(Role::NeedsContext)
}

/// The first call of the runtime, if its check does not survive the runtime's end.
fn fatal_check(summaries: &Summaries, body: &Body, counts_throws: bool, depth: u8) -> Option<(NodeId, Location)> {
    let Body { graph, flow, .. } = body;
    let (node, call) = graph.calls().find(|&(node, call)| flow.runs_on_success(node) && needs_cuda(body, call))?;
    // A flag may record that the runtime is gone, or that the object was emptied in time.
    let is_guarded = !flow.is_unavoidable(node, call.arguments.first().and_then(|value| value.named_place()));
    if is_guarded || graph.has(|event| matches!(event, Event::Test(test) if test.constant.is_unloading())) {
        return None;
    }
    if let Some(function) = call.api() {
        let paths = flow.failure_with(node, call, function.family.unloading_code()?)?;
        let is_fatal = |ending| ending == Ending::Aborts || (counts_throws && ending == Ending::Throws);
        return (!paths.is_empty() && paths.iter().all(|path| is_fatal(path.verdict)))
            .then(|| (node, body.location(node)));
    }
    let targets = summaries.targets(&call.callee().filter(|_| depth < limits::DESTRUCTOR_HELPERS)?, false);
    let ([(helper, _)], false) = (&targets.bodies[..], targets.is_virtual || targets.is_by_name_alone) else {
        return None;
    };
    let functions = summaries.lowered(*helper)?;
    let variants = functions.iter().filter(|function| function.id == *helper);
    let checks =
        variants.map(|variant| fatal_check(summaries, &Body::new(variant, summaries), counts_throws, depth + 1));
    checks.reduce(Option::and)?.map(|(_, check)| (node, check))
}
