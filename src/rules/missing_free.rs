use super::context::Context;
use super::draft::Draft;
use super::story;
use crate::ir::Event;
use crate::lifetimes::{Leak, LostBy, Tracked};

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    for &Leak { acquired, home, at, ref exits, .. } in tracked.leaks().iter().filter(|leak| leak.by == LostBy::Exit) {
        let exit = &tracked.graph[at];
        let when = match exit.event {
            Event::Return(_) => format!("the `return` on line {}", context.line(exit.span)),
            Event::Call(_) => format!("it is overwritten on line {}", context.line(exit.span)),
            _ => "the end of the function".into(),
        };
        let (name, what) = (story::name(context, tracked, home), acquired.allocator.what());
        let draft = Draft::at(&tracked.graph[acquired.node], format!("{name}, {what}, is not released before {when}"));
        let draft = draft.exits(exits.iter().map(|&exit| tracked.graph[exit].span));
        let release = story::release_of(tracked, acquired);
        let help = format!("call {release} on every path, or give it to an owner with a destructor");
        drafts.push(draft.acquired(tracked, acquired).label(exit.span, "lost here").help(help));
    }
}
