//! The steps that the rules about lifetimes share: acquired here, released here, used here.

use super::context::Context;
use super::draft::Draft;
use crate::ir::{NodeId, PlaceId, PlaceKind};
use crate::lifetimes::{Acquisition, Allocator, Release, Tracked};
use crate::vfs::Location;

/// How a message names a variable.
pub fn name(context: &Context, tracked: &Tracked, place: PlaceId) -> String {
    let place = &tracked.graph[place];
    match place.kind {
        _ if place.name.is_none() => "the result".into(),
        PlaceKind::Temporary => format!("`{}`", place.name),
        _ if place.shape.is_vague || !context.text(place.span).contains(place.name.text()) => {
            format!("`{}`", place.name)
        }
        _ => format!("`{}`", context.quote(place.span)),
    }
}

/// The advice's name for the right release.
pub fn release_of(tracked: &Tracked, Acquisition { node, allocator, .. }: Acquisition) -> String {
    let Allocator { resource, at, .. } = allocator;
    match resource.release.first() {
        Some(release) if at == tracked.location(node) => format!("`{release}`"),
        _ => "the matching release".into(),
    }
}

impl Draft {
    /// Labels `node`, and then the event `inside` the function that it calls, if that is another place.
    pub fn through(self, tracked: &Tracked, node: NodeId, inside: Location, label: &'static str) -> Self {
        let (here, draft) = (tracked.location(node), self.label(tracked.graph[node].span, label));
        if here == inside { draft } else { draft.step(inside, "by this") }
    }

    pub fn acquired(self, tracked: &Tracked, acquired: Acquisition) -> Self {
        self.through(tracked, acquired.node, acquired.allocator.at, "acquired here")
    }

    /// With the acquisition before it, where the function shows that.
    pub fn released(self, tracked: &Tracked, release: Release) -> Self {
        let draft = tracked.acquisition_before(release).into_iter().fold(self, |draft, it| draft.acquired(tracked, it));
        draft.through(tracked, release.node, release.deallocator.at, "released here")
    }
}
