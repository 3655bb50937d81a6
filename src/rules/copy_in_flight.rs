//! `copy-in-flight` and `pageable-copy-in-flight`: the host does not wait for an asynchronous copy.

use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::api::Memory;
use crate::execution::{Fault, Hazard, Placement};

pub fn pinned(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    drafts.extend(ran.facts.faults.iter().filter_map(|fault| draft(context, ran, fault, true)));
}

pub fn pageable(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    drafts.extend(ran.facts.faults.iter().filter_map(|fault| draft(context, ran, fault, false)));
}

fn draft(context: &Context, ran: Ran, fault: &Fault, wants_pinned: bool) -> Option<Draft> {
    let Fault::InFlight { copy, buffer, is_local, hazard, at } = *fault else { return None };
    let is_named_host = buffer.named.is_some();
    let is_by_class = matches!(buffer.placement, Placement::OfField { is_by_class: true, .. });
    let pinned_at = match ran.fields.memory(buffer.placement, |_| true).filter(|_| is_named_host || !is_by_class) {
        Some((Memory::Pinned, at)) if matches!(hazard, Hazard::Read | Hazard::Overwritten) => Some(at),
        Some((Memory::Pageable, _)) => None,
        None if is_named_host || is_local => None,
        _ => return None,
    };
    let (what, label) = match hazard {
        Hazard::Read => ("is read", "this reads it, with no synchronize before"),
        Hazard::Overwritten => ("is overwritten", "this overwrites it, with no synchronize before"),
        Hazard::Ended => ("ends", "it is gone by here, with no synchronize before"),
        Hazard::Returned => ("is returned", "the caller gets it, with no synchronize before"),
    };
    let name = story::name(context, buffer.subject);
    let draft = Draft::of_site(copy.site, format!("{name} {what} while this copy may be unfinished"));
    let (draft, help) = match pinned_at {
        Some(at) => (draft.step(at, "it is pinned, so the copy returns at once"), "synchronize the stream first"),
        None => (draft, "synchronize the stream first; this works only while the driver chooses to stage the copy"),
    };
    let draft = draft.through(context, copy, "the copy is only queued here").label(at, label).help(help);
    (pinned_at.is_some() == wants_pinned).then_some(draft)
}
