use rustc_hash::FxHashSet;

use super::context::Context;
use super::draft::Draft;
use super::story;
use crate::ir::Owner;
use crate::lifetimes::Tracked;

pub fn check(_: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let mut reported = FxHashSet::default();
    for &acquired in tracked.acquisitions().iter().filter(|acquired| !acquired.allocator.is_heap()) {
        let Some(forgotten) = tracked.forgotten_member(acquired).filter(|it| reported.insert(it.field)) else {
            continue;
        };

        let (field, what) = (forgotten.field.name, acquired.allocator.what());
        let (message, teardown) = match forgotten.field.owner {
            Owner::Class(class) => (
                format!("`{class}::{field}` gets {what} that nothing releases"),
                format!("in the destructor or the teardown function of `{class}`"),
            ),
            _ => (
                format!("the global `{field}` gets {what} that nothing releases"),
                "where the others are released".into(),
            ),
        };
        let mut draft = Draft::at(&tracked.graph[acquired.node], message).acquired(tracked, acquired);
        if let Some((release, sibling)) = forgotten.sibling {
            draft = draft.step(release, format!("`{sibling}` is released here, and `{field}` nowhere"));
        }
        let release = story::release_of(tracked, acquired);
        drafts.push(draft.help(format!("call {release} {teardown}")));
    }
}
