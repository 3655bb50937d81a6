use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Action, Exit, Next, Start, Step, Typestate};
use crate::api::Role;
use crate::lifetimes::Tracked;

/// What opens it, what closes it, its name, and what follows if it stays open.
const PAIRS: [(Role, Role, &str, &str); 3] = [
    (Role::BeginsCapture, Role::EndsCapture, "capture", "later allocations, copies and synchronizes fail"),
    (Role::PushesContext, Role::PopsContext, "pushed context", "the caller goes on in the wrong context"),
    (Role::StartsGroup, Role::EndsGroup, "NCCL group", "later collectives are queued and never start"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Closed,
    Left,
}

struct Open<'a> {
    tracked: &'a Tracked<'a>,
    closer: Role,
}

impl Typestate for Open<'_> {
    type State = ();
    type Verdict = Ending;
    const CALLS_SUCCEED: bool = false;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<Ending> {
        let tracked = self.tracked;
        match step.action {
            Action::Call(call) if tracked.may_have_role(call, self.closer) => Next::End(Ending::Closed),
            Action::Call(call) if tracked.flow.summary(call).stops.is_certain() => Next::Stop,
            Action::Opaque => Next::Stop,
            Action::Exit(Exit::Return) if !tracked.graph[step.node].is_spliced => Next::End(Ending::Left),
            _ => Next::Go,
        }
    }
}

pub fn check(_: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let graph = tracked.graph;
    for (opener, closer, what, harm) in PAIRS.into_iter().filter(|_| !tracked.function.is_main()) {
        for (open, _) in graph.calls().filter(|(_, call)| call.is(opener)) {
            let outcomes = tracked.flow.follow(Start::after(open, None, ()), &mut Open { tracked, closer });
            let closes = || outcomes.iter().filter(|it| it.verdict == Ending::Closed).map(|it| it.at);
            // The branch that follows an unread test of the opening may be that of its failure.
            let judged = tracked.unread_test_after(open, None).map(|test| graph[test].next);
            let is_unopened =
                |exit| judged.is_some_and(|[first, second]| (first.min(second)..first.max(second)).contains(&exit));
            let exits = outcomes.iter().filter(|it| it.verdict == Ending::Left && it.is_sure && !is_unopened(it.at));
            for left in exits.clone().take(1) {
                // A `return` that comes after a close may be reached through it, whenever the pair was opened.
                let Some(close) =
                    closes().min().filter(|&close| close > left.at && tracked.flow.runs_on_success(close))
                else {
                    continue;
                };
                let draft = Draft::at(&graph[left.at], format!("this `return` leaves the {what} open"))
                    .exits(exits.clone().map(|it| graph[it.at].span))
                    .label(graph[open].span, "it is opened here")
                    .label(graph[left.at].span, format!("after this, {harm}"))
                    .label(graph[close].span, "other paths close it here");
                drafts.push(draft.help("close it on every path, best from the destructor of a guard"));
            }
        }
    }
}
