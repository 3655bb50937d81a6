//! `copy-in-flight` and `pageable-copy-in-flight`: the host does not wait for an asynchronous copy.

use super::context::Context;
use super::draft::Draft;
use super::story;
use crate::lifetimes::{Hazard, InFlight, Tracked};

pub fn pinned(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let copies = tracked.copies_in_flight().iter().filter(|copy| copy.pinned_at.is_some());
    drafts.extend(copies.map(|&copy| draft(context, tracked, copy)));
}

pub fn pageable(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let copies = tracked.copies_in_flight().iter().filter(|copy| copy.pinned_at.is_none());
    drafts.extend(copies.map(|&copy| draft(context, tracked, copy)));
}

fn draft(context: &Context, tracked: &Tracked, copy: InFlight) -> Draft {
    let (what, label) = match copy.hazard {
        Hazard::Read => ("is read", "this reads it, with no wait before"),
        Hazard::Overwritten => ("is overwritten", "this overwrites it, with no wait before"),
        Hazard::Ended => ("ends", "it is gone by here, with no wait before"),
        Hazard::Returned => ("is returned", "the caller gets it, with no wait before"),
    };
    let name = story::name(context, tracked, copy.buffer);
    let draft = Draft::at(&tracked.graph[copy.node], format!("{name} {what} while this copy may be unfinished"));
    let (draft, help) = match copy.pinned_at {
        Some(at) => (draft.step(at, "it is pinned, so the copy returns at once"), "synchronize the stream first"),
        None => (draft, "synchronize the stream first; this works only while the driver chooses to stage the copy"),
    };
    let draft = draft.through(tracked, copy.node, copy.copy, "the copy is only queued here");
    draft.label(tracked.graph[copy.at].span, label).help(help)
}
