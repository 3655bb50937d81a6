use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::story;
use crate::analysis::Body;
use crate::api::Role;
use crate::execution::{Fault, Field};
use crate::ir::{Name, Owner};
use crate::limits;
use crate::vfs::Location;

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    // One misplaced release, or one macro with several, is one cause.
    let mut causes = FxHashSet::default();
    for fault in &ran.facts.faults {
        let (reuse, message, label, help) = match fault {
            Fault::UseAfterFree(reuse) | Fault::UseAfterReset(reuse) if !story::is_in_one_build(context, reuse) => {
                continue;
            }
            Fault::UseAfterFree(reuse) if causes.insert((reuse.released.site.span, None)) => {
                (reuse, "it is freed", "freed here", "free it after its last use")
            }
            Fault::UseAfterReset(reuse)
                if causes.insert((reuse.released.site.span, reuse.acquired.map(|it| it.site.span))) =>
            {
                (reuse, "a reset has destroyed it", "the reset destroys it", "reset the device last")
            }
            _ => continue,
        };
        let draft = Draft::of_site(
            reuse.again.site,
            format!("{} is used after {message}", story::name(context, reuse.subject)),
        );
        drafts.push(draft.released(context, reuse, label).through(context, reuse.again, "used here").help(help));
    }
    drafts.extend(ran.function.is_destructor().then(|| members_after_reset(context, ran)).flatten());
}

/// Members are destroyed after the destructor's body.
fn members_after_reset(context: &Context, ran: Ran) -> Option<Draft> {
    let Body { graph, flow, .. } = &Body::new(ran.function, ran.fields.query.summaries);
    let (reset, _) =
        graph.calls().find(|&(node, call)| call.is(Role::ReleasesAll) && flow.is_unavoidable(node, None))?;
    // Any method that the destructor calls may have emptied the member.
    if graph.calls().any(|(node, call)| node < reset && flow.summary(call).roles.has(Role::Releases)) {
        return None;
    }
    let members = context.scope.owned_objects(ran.function.scope).into_iter();
    let mut untouched = members.filter(|&(member, _)| graph.places.iter().all(|place| place.name != member));
    let (member, release) =
        untouched.find_map(|(member, class)| Some((member, release_in_destructor(context, ran, class)?)))?;
    let message = format!("`{member}` is destroyed after this reset, which has already freed what it holds");
    let draft = Draft::at(&graph[reset], message)
        .label(graph[reset].span, "the reset destroys every allocation, stream and event")
        .step(release, "this runs afterwards, as the member is destroyed");
    Some(draft.help(format!("destroy `{member}` before the reset, or drop the reset")))
}

/// A release of something that a reset destroys, which the destructor of `class` is sure to make.
fn release_in_destructor(context: &Context, ran: Ran, class: Name) -> Option<Location> {
    context.scope.field_names(class).into_iter().take(limits::SIBLING_FIELDS).find_map(|name| {
        let field = Field { owner: Owner::Class(class), name, subscripts: 0 };
        let release = ran.fields.release_by_destructor(field)?;
        ran.fields.source(field, |it| !it.resource.survives_reset).map(|_| release.at)
    })
}
