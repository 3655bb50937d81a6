use super::context::Context;
use super::draft::Draft;
use super::story;
use crate::api::Role;
use crate::lifetimes::{ReuseKind, Tracked};

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    for &(release, reuse) in tracked.reuses().iter().filter(|(_, reuse)| reuse.kind == ReuseKind::Use) {
        let name = story::name(context, tracked, release.place);
        let draft = Draft::at(&tracked.graph[reuse.node], format!("{name} is used after its release"));
        let draft = draft.released(tracked, release).through(tracked, reuse.node, reuse.at, "used here");
        drafts.push(draft.help("release it after its last use"));
    }
    if tracked.graph.calls().any(|(_, call)| call.is(Role::ReleasesAll)) {
        after_reset(context, tracked, drafts);
        drafts.extend(members_after_reset(tracked));
    }
}

fn after_reset(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    for &acquired in tracked.acquisitions() {
        let Some((reset, reuse)) = tracked.use_after_reset(acquired) else { continue };
        let name = story::name(context, tracked, tracked.home_of(acquired));
        let draft = Draft::at(&tracked.graph[reuse.node], format!("{name} is used after a reset has destroyed it"))
            .acquired(tracked, acquired)
            .label(tracked.graph[reset].span, "the reset destroys it")
            .through(tracked, reuse.node, reuse.at, "used here");
        drafts.push(draft.help("reset the device last"));
    }
}

/// Members are destroyed after the destructor's body.
fn members_after_reset(tracked: &Tracked) -> Option<Draft> {
    let (function, graph) = (tracked.function, tracked.graph);
    let is_reset = |&(node, call): &(_, &crate::ir::Call)| call.is(Role::ReleasesAll) && tracked.is_unavoidable(node);
    let (reset, _) = graph.calls().find(is_reset).filter(|_| function.is_destructor())?;
    // Any method that the destructor calls may have emptied the member.
    if graph
        .calls()
        .any(|(node, call)| node < reset && tracked.runs_on_this(call) && tracked.may_have_role(call, Role::Releases))
    {
        return None;
    }
    let members = tracked.ask(|scope| scope.owned_objects(function.scope));
    let mut untouched =
        members.into_iter().filter(|&(member, _)| graph.places.iter().all(|place| place.name != member));
    let (member, release) =
        untouched.find_map(|(member, class)| Some((member, tracked.release_in_destructor(class)?)))?;
    let draft = Draft::at(
        &graph[reset],
        format!("`{member}` is destroyed after this reset, which has already freed what it holds"),
    )
    .label(graph[reset].span, "the reset destroys every allocation, stream and event")
    .step(release, "this runs afterwards, as the member is destroyed");
    Some(draft.help(format!("destroy `{member}` before the reset, or drop the reset")))
}
