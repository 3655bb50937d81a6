use super::context::Context;
use super::draft::Draft;
use super::ran::FileRun;
use crate::analysis::{Body, Ending, Summaries};
use crate::api::Role;
use crate::index::StaticObject;
use crate::ir::{Call, Callee, Event, FunctionId, Lookup, Name, Node, NodeId};
use crate::limits;
use crate::vfs::Location;

const HELP: &str = "tolerate `cudaErrorCudartUnloading` in the destructor, or never destroy the static object";

pub fn check(context: &Context, run: &FileRun, drafts: &mut Vec<Draft>) {
    let destructors = run.functions.iter().filter(|(function, _)| function.is_destructor());
    drafts.extend(destructors.filter_map(|(destructor, _)| of_object(context, destructor.id, destructor.scope)));
    let holders = context.scope.static_holders().into_iter();
    drafts.extend(holders.filter_map(|(holder, class)| of_holder(context, run, holder, class)));
}

/// For a class with a static object.
fn of_object(context: &Context, destructor: FunctionId, class: Name) -> Option<Draft> {
    let summaries = context.file.callers.summaries;
    // Otherwise a throw is `throwing-cleanup`'s.
    let (node, check) = in_every_variant(summaries, destructor, context.scope.destructor_may_throw(class), 0)?;
    let constructor = Callee { file: destructor.file, name: class, lookup: Lookup::Member(class), arguments: None };
    // What is made after CUDA has started is destroyed before it ends.
    if summaries.of_callee(&constructor).roles.has(Role::NeedsContext) {
        return None;
    }
    let object = context.scope.static_objects(class).into_iter().find(|it| is_early(summaries, it))?;
    let message = format!("this check is fatal at exit, when a static `{class}` outlives the CUDA runtime");
    let draft = Draft::at(&node, message)
        .step(object.name, "this can be made before CUDA starts, and is then destroyed after it has ended")
        .label(node.span, "this gets `cudaErrorCudartUnloading`, and the check ends the process");
    Some(draft.step(check, "by this").help(HELP))
}

/// A smart pointer or container is made empty, so it can be older than CUDA whatever it holds later.
fn of_holder(context: &Context, run: &FileRun, holder: StaticObject, class: Name) -> Option<Draft> {
    let (summaries, name) = (context.file.callers.summaries, holder.name.span);
    let [destructor] = run.fields.query.bodies(&run.fields.destructor_of(class))[..] else { return None };
    let (_, check) = in_every_variant(summaries, destructor, context.scope.destructor_may_throw(class), 0)?;
    if context.scope.is_filled_at_once(name)
        || !is_early(summaries, &holder)
        || context.scope.is_emptied(Name::of(context.text(name)))
    {
        return None;
    }
    let draft = Draft::new(
        name,
        name,
        format!("`{}` destroys its `{class}` at exit, after the CUDA runtime has ended", context.text(name)),
    )
    .label(name, "this is made before CUDA starts, so it is destroyed after it has ended")
    .step(check, "this gets `cudaErrorCudartUnloading`, and the check ends the process");
    Some(draft.help(HELP))
}

fn is_early(summaries: &Summaries, object: &StaticObject) -> bool {
    let starts_cuda_first = |user: &Body| {
        user.graph
            .calls()
            .any(|(node, call)| user.graph[node].span.start < object.name.span.start && needs_cuda(user, call))
    };
    let users = object.within.map(|code| summaries.lowered(code));
    users
        .is_none_or(|users| users.is_some_and(|all| !all.iter().any(|it| starts_cuda_first(&Body::new(it, summaries)))))
}

/// [`fatal_check`], under each choice of `#if` arms.
fn in_every_variant(summaries: &Summaries, id: FunctionId, counts_throws: bool, depth: u8) -> Option<(Node, Location)> {
    let functions = summaries.lowered(id)?;
    let check = |variant| {
        let body = Body::new(variant, summaries);
        fatal_check(summaries, &body, counts_throws, depth).map(|(node, check)| (body.graph[node].clone(), check))
    };
    functions.iter().filter(|function| function.id == id).map(check).reduce(Option::and)?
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
    in_every_variant(summaries, *helper, counts_throws, depth + 1).map(|(_, check)| (node, check))
}
