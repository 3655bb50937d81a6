use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::execution::{Fault, Race, RacingAccess, StreamOrigin, Writes};
use crate::vfs::Location;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    // One missing wait is one cause, however many buffers it exposes.
    let mut pairs = FxHashSet::default();
    for fault in &ran.facts.faults {
        let Fault::Race(race) = fault else { continue };
        let Race { buffer, first, second } = **race;
        let (Some(first_made), Some(second_made)) = (origin(ran, first), origin(ran, second)) else { continue };
        let [first_writes, second_writes] = [first, second].map(|it| writes(ran, it));
        if !(first_writes || second_writes)
            || are_one_kernel(first, second)
            || !pairs.insert((first.stream.name, second.stream.name))
        {
            continue;
        }
        let (buffer, earlier, later) =
            (story::name(context, buffer), stream_name(context, first), stream_name(context, second));
        let mut draft = Draft::of_site(
            second.trail.site,
            format!("{buffer} is used on {later} while work on {earlier} may still use it"),
        );
        for (made, name) in [(first_made, &earlier), (second_made, &later)] {
            draft = made.into_iter().fold(draft, |draft, at| draft.step(at, format!("{name} is created here")));
        }
        let draft = draft
            .through(
                context,
                first.trail,
                if first_writes { "this writes it, and is only queued" } else { "this uses it, and is only queued" },
            )
            .through(
                context,
                second.trail,
                if second_writes {
                    "this writes it, with no wait between"
                } else {
                    "this uses it, with no wait between"
                },
            );
        drafts
            .push(draft.help(format!(
                "record an event on {earlier}, and make {later} wait for it with `cudaStreamWaitEvent`"
            )));
    }
}

/// Where the stream is created, which the default one is not. `None` if it may be another's copy.
fn origin(ran: Ran, access: RacingAccess) -> Option<Option<Location>> {
    match access.origin {
        StreamOrigin::Default => Some(None),
        StreamOrigin::Made(at) => Some(Some(at)),
        StreamOrigin::Field(field) => ran.fields.source(field, |it| !it.is_also_kept).map(|it| Some(it.at)),
    }
}

fn writes(ran: Ran, access: RacingAccess) -> bool {
    match access.writes {
        Writes::AsKernel { file, kernel, position } => {
            ran.fields.query.summaries.scope(file).kernel_writes(kernel, position.into())
        }
        known => known == Writes::Yes,
    }
}

/// Two launches of one kernel usually share out a buffer by an offset that they are given.
fn are_one_kernel(first: RacingAccess, second: RacingAccess) -> bool {
    matches!(first.writes, Writes::AsKernel { .. }) && first.writes == second.writes
}

fn stream_name(context: &Context, access: RacingAccess) -> String {
    match access.origin {
        StreamOrigin::Default => "the default stream".into(),
        _ => story::name(context, access.stream),
    }
}
