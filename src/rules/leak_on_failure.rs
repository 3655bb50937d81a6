use super::context::Context;
use super::draft::Draft;
use super::story;
use crate::lifetimes::{Leak, LostBy, Tracked};

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let mut leaks = tracked.leaks().iter().filter(|leak| leak.by == LostBy::Failure);
    let exits = leaks.clone().flat_map(|leak| &leak.exits).map(|&exit| tracked.graph[exit].span);
    let Some(&Leak { acquired, home, at, .. }) = leaks.next() else { return };
    let (name, what) = (story::name(context, tracked, home), acquired.allocator.what());
    let exit = tracked.graph[at].span;
    let others = match leaks.count() {
        0 => String::new(),
        1 => "; so is one more resource of this function".into(),
        count => format!("; so are {count} more resources of this function"),
    };
    let message = format!("{name}, {what}, is lost if line {} fails{others}", context.line(exit));
    let draft = Draft::at(&tracked.graph[acquired.node], message).acquired(tracked, acquired).exits(exits);
    let draft = draft.label(exit, "on failure this leaves the function without releasing it");
    drafts.push(draft.help("give it to an owner with a destructor, or release it on the failing path too"));
}
