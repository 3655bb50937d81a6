use std::cell::LazyCell;

use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use crate::api::Argument;
use crate::execution::Fault;
use crate::ir::{Call, FunctionKind};
use crate::vfs::Location;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let registration = LazyCell::new(|| registration(context, ran));
    for fault in &ran.facts.faults {
        let Fault::InPossibleCallback { function, call } = *fault else { continue };
        let Some(registration) = *registration else { return };
        let draft = Draft::of_site(call.site, format!("`{}` is called from a stream's host function", function.name))
            .step(registration, "the function is queued on a stream here")
            .through(context, call, "CUDA refuses this with `cudaErrorNotPermitted`");
        drafts.push(draft.help("hand the work to another thread, or do it after a synchronize"));
    }
}

/// A call that gives this function to CUDA as a callback.
fn registration(context: &Context, Ran { function, fields, .. }: Ran) -> Option<Location> {
    let users = match function.kind {
        FunctionKind::Lambda => vec![function.id],
        _ if !context.scope.index.may_be_callback(function.id) => return None,
        _ => context.scope.code_naming_function(function.id)?,
    };
    let queues_it = |call: &Call| {
        call.argument(Argument::Callback).is_some()
            && call.may_run.iter().any(|it| *fields.query.bodies(it) == [function.id])
    };
    users.into_iter().filter(|&user| context.scope.index.may_queue_callback(user)).find_map(|user| {
        let functions = fields.query.summaries.lowered(user)?;
        let mut nodes = functions.iter().flat_map(|function| &function.graph.nodes);
        nodes
            .find(|node| node.event.call().is_some_and(queues_it))
            .map(|node| Location { file: user.file, span: node.span })
    })
}
