use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use crate::execution::Fault;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for fault in &ran.facts.faults {
        let Fault::ForkAfterStart { start, fork, used } = *fault else { continue };
        let draft =
            Draft::of_site(fork.site, "the child of this fork uses CUDA, which the parent has already started".into())
                .through(context, start, "CUDA starts here")
                .through(context, fork, "the child inherits a runtime that it cannot use")
                .step(used, "this fails with `cudaErrorInitializationError`");
        drafts.push(draft.help(match context.is_python() {
            true => "fork before the first CUDA call, or use the start method \"spawn\"",
            false => "fork before the first CUDA call, or `exec` in the child",
        }));
    }
}
