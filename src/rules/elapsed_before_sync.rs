use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::execution::{Fault, Field, FieldUse};
use crate::vfs::Location;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    for fault in &ran.facts.faults {
        let Fault::Elapsed { subject, reading, record, field } = *fault else { continue };
        let Some(record) = record.or_else(|| unwaited_anywhere(ran, field?)) else { continue };
        let name = story::name(context, subject);
        let draft =
            Draft::of_site(reading, format!("the time up to {name} is read, and nothing has waited for that event"))
                .step(record, "the event is only queued here")
                .label(reading.span, "this gives `cudaErrorNotReady` until the GPU gets there");
        drafts.push(draft.help("call `cudaEventSynchronize` on the second event first"));
    }
}

/// For a field that another method records: no function that names it waits, and none of their callers.
fn unwaited_anywhere(ran: Ran, field: Field) -> Option<Location> {
    let (query, mut record) = (ran.fields.query, None);
    let may_wait = |function| {
        let summary = query.summaries.of_function(function);
        summary.waits.is_possible() || summary.runs_unread_code
    };
    let is_waited_for = ran.fields.any_use(field, |user, _, usage| match *usage {
        FieldUse::HandedOn | FieldUse::CopiedTo(_) | FieldUse::Returned => true,
        FieldUse::Recorded(at) => {
            record = Some(at);
            may_wait(user) || ran.fields.may_run_under(user, |caller, _| may_wait(caller))
        }
        _ => query.facts(user).waits,
    });
    let id = ran.function.id;
    record.filter(|_| {
        is_waited_for == Some(false) && !may_wait(id) && !ran.fields.may_run_under(id, |it, _| may_wait(it))
    })
}
