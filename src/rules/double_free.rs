use super::context::Context;
use super::draft::Draft;
use super::story;
use crate::lifetimes::{Release, ReuseKind, Tracked};

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    for &(release, reuse) in tracked.reuses().iter().filter(|(_, reuse)| reuse.kind == ReuseKind::Release) {
        let name = story::name(context, tracked, release.place);
        let draft = Draft::at(&tracked.graph[reuse.node], format!("{name} is released twice"));
        let draft = draft.released(tracked, release).through(tracked, reuse.node, reuse.at, "released again here");
        drafts.push(draft.help("release it once, or set it to null after the first release"));
    }
    drafts.extend(tracked.releases().iter().filter_map(|&release| borrowed(context, tracked, release)));
}

/// A release of what an object still holds, and releases in its destructor.
fn borrowed(context: &Context, tracked: &Tracked, release: Release) -> Option<Draft> {
    let borrowed = tracked.borrowed(release)?;
    let name = story::name(context, tracked, release.place);
    let mut draft = Draft::at(
        &tracked.graph[release.node],
        format!("{name} is released here, and again by its owner's destructor"),
    );
    if let Some(getter) = borrowed.getter {
        draft = draft.label(
            tracked.graph[getter].span,
            format!("this gives the field `{}`, which the object keeps", borrowed.field),
        );
    }
    let draft = draft
        .through(tracked, release.node, release.deallocator.at, "released here")
        .step(borrowed.by_owner, "released again here");
    Some(draft.help("leave the release to the owner, or set its field to null"))
}
