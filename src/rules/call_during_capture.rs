use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::api::Role;
use crate::execution::Fault;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for fault in &ran.facts.faults {
        if let Fault::Unjoined { end, stream, work } = *fault {
            let draft = Draft::of_site(
                end,
                format!("the capture ends before {} has been joined back", story::name(context, stream)),
            )
            .label(work, "this work is captured on another stream")
            .label(end.span, "this fails, since the captured stream does not wait for that work");
            drafts.push(draft.help("record an event on that stream, and make the captured one wait for it"));
        }
        let Fault::DuringCapture { begin, function, call } = *fault else { continue };
        // A default stream of the thread's own does not wait for the captured one.
        let is_on_default_stream = function.is_none_or(|function| function.is(Role::UsesDefaultStream));
        if is_on_default_stream && context.has_per_thread_stream() {
            continue;
        }
        let what = function.map_or("work on the default stream".into(), |function| format!("`{}`", function.name));
        let draft = Draft::of_site(call.site, format!("{what} is not allowed during this capture"))
            .label(begin, "the capture begins here")
            .through(
                context,
                call,
                if function.is_some() {
                    "this fails, and invalidates the capture"
                } else {
                    "this is left out of the graph, or invalidates the capture"
                },
            );
        drafts.push(draft.help("move it out of the capture, or use its stream-ordered form on the captured stream"));
    }
}
