use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::api::{Memory, Role};
use crate::execution::Fault;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let mut reported = FxHashSet::default();
    for fault in &ran.facts.faults {
        let Fault::AccessDuringKernel { placement, access, spelling, launch } = *fault else { continue };
        let access = story::narrowed(context, access, spelling);
        let span = access.site.span;
        if ran.file.allocation_of(placement, Memory::Managed).is_none()
            || ran.function.graph.calls().any(|(_, call)| call.is(Role::AttachesManaged))
            || !reported.insert((context.line(span), context.text(span)))
        {
            continue;
        }
        let message =
            format!("the host touches managed memory in `{}` while a kernel may be running", context.quote(span));
        let label = "this races with it, and faults on a device without `concurrentManagedAccess`";
        let draft = Draft::of_site(access.site, message).label(launch, "this may still be running");
        drafts.push(draft.through(context, access, label).help("synchronize the device or the stream first"));
    }
}
