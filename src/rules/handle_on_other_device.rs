use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::execution::{Fault, Field, FieldUse};
use crate::vfs::Location;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for fault in &ran.facts.faults {
        if let Fault::SharedHandle { site, subject, selection } = *fault {
            let draft = Draft::of_site(
                site,
                format!("{} belongs to one device, but serves each device of this loop", story::name(context, subject)),
            )
            .label(selection, "each round selects another device")
            .label(site.span, "this fails on all devices but one");
            drafts.push(draft.help("make one for each device, while that device is current"));
        }
        let Fault::OtherDevice { record, event, event_made, stream, stream_made } = *fault else { continue };
        let made = match stream_made {
            Ok(made) => made.switch.map(|switch| (switch, context.location(made.site.span))),
            Err(field) => on_chosen_device(ran, field),
        };
        let Some((switch, stream_made)) = made else { continue };
        let (event, stream) = (story::name(context, event), story::name(context, stream));
        let draft =
            Draft::of_site(record, format!("{event} is recorded on {stream}, which was created on another device"))
                .step(switch, "this device is current")
                .step(stream_made, "when the stream is made")
                .label(event_made, "the event belongs to the device that is current here")
                .label(record.span, "this fails if the two differ");
        drafts.push(draft.help("make the event while the stream's device is current"));
    }
}

/// The stream is a field that is made between a switch and a switch back, and nothing above this function switches.
fn on_chosen_device(ran: Ran, stream: Field) -> Option<(Location, Location)> {
    let mut found = None;
    let is_otherwise = ran.fields.any_use(stream, |user, _, usage| {
        let FieldUse::Filled(made) = usage else { return false };
        let facts = ran.fields.query.facts(user);
        let stays = facts.summaries.as_ref().is_none_or(|all| all.iter().any(|summary| summary.sets_device()));
        found =
            made.switch.filter(|_| !stays).map(|switch| (switch, Location { file: user.file, span: made.site.span }));
        found.is_none()
    });
    found.filter(|_| {
        is_otherwise == Some(false) && !ran.fields.may_run_under(ran.function.id, |_, it| it.switches_device)
    })
}
