use super::context::Context;
use super::draft::Draft;
use super::remedy::Remedy;
use super::rewrite::Rewrite;
use crate::ir::{Call, NodeId};
use crate::lifetimes::{Mismatch, Release, Tracked};

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    for mismatch in tracked.mismatches() {
        let Mismatch { release: Release { node, deallocator, .. }, allocator, acquired } = mismatch;
        let (released, here) = (&tracked.graph[node], tracked.location(node));
        let source = acquired.map_or(allocator.at, |acquired| tracked.location(acquired.node));
        let varies = |node: NodeId| tracked.graph[node].event.call().is_some_and(|call: &Call| call.varies);
        let is_built_apart = source.file == here.file && !context.facts.are_compiled_together(source.span, here.span);
        if is_built_apart || varies(node) || acquired.is_some_and(|acquired| varies(acquired.node)) {
            continue;
        }
        let message =
            format!("{} from `{}` is released with `{}`", allocator.resource.what, allocator.name, deallocator.name);
        let draft = match acquired {
            Some(acquired) => Draft::at(released, message).acquired(tracked, acquired),
            None => Draft::at(released, message).step(allocator.at, "acquired here"),
        };
        let draft = draft.through(tracked, node, deallocator.at, "this fails or corrupts the heap");
        let right = allocator.resource.release.first().map_or("its own deallocator".into(), |name| format!("`{name}`"));
        drafts.push(draft.help(format!("release it with {right}")).remedy(remedy(tracked, mismatch)));
    }
}

fn remedy(tracked: &Tracked, Mismatch { release, allocator, acquired }: Mismatch) -> Remedy {
    let node = &tracked.graph[release.node];
    let is_through_wrapper = release.deallocator.at != tracked.location(release.node)
        || acquired.is_some_and(|acquired| allocator.at != tracked.location(acquired.node));
    if is_through_wrapper {
        return Remedy::None("a wrapper is involved, so the project may have its own release for it");
    }
    let is_same_family = allocator.api.zip(release.deallocator.api).is_some_and(|(from, to)| from.family == to.family);
    // A pointer or a method may have no namesake for the right function.
    let is_plain =
        |call: &&Call| !call.is_assembled && !call.is_indirect && call.arguments.len() == 1 && !node.is_spliced;
    // Only the releases of memory all take one pointer.
    let right = allocator.resource.release.first().filter(|_| is_same_family && allocator.resource.has_plain_release());
    match (node.event.call().filter(is_plain), right) {
        (Some(call), Some(to)) if let Some(family) = call.family => {
            Remedy::Rewrite(Rewrite::Name { within: call.name, from: None, to, family })
        }
        _ => Remedy::None("the right deallocator has another signature, so the code around it must change too"),
    }
}
