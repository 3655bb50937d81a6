use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use crate::execution::Fault;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for fault in &ran.facts.faults {
        let Fault::DuringCapture { begin, function, call } = *fault else { continue };
        let what = function.map_or("a launch on the default stream".into(), |function| format!("`{}`", function.name));
        let draft = Draft::of_site(call.site, format!("{what} is not allowed during this capture"))
            .label(begin, "the capture begins here")
            .through(context, call, "this fails, and invalidates the capture");
        drafts.push(draft.help("move it out of the capture, or use its stream-ordered form on the captured stream"));
    }
}
