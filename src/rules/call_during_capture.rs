use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Action, Next, Start, Step, Typestate};
use crate::api::{self, Argument, ConstantMeaning, Role};
use crate::ir::{Call, Constant, Event, NodeId, PlaceId, Value};
use crate::lifetimes::Tracked;
use crate::vfs::Location;

struct Capture<'a> {
    tracked: &'a Tracked<'a>,
    stream: Option<PlaceId>,
    /// The mode is known to be global or thread-local.
    is_strict: bool,
    /// The stream is known to synchronize with the default one.
    is_blocking: bool,
}

impl Capture<'_> {
    /// What at `node` invalidates the capture, and where that is written.
    fn offence(&self, node: NodeId) -> Option<(&'static str, Location)> {
        let tracked = self.tracked;
        let call = match &tracked.graph[node].event {
            Event::Call(call) => call,
            Event::Launch(launch) if self.is_blocking && launch.stream == Value::Constant(Constant::ZERO) => {
                return Some(("a launch on the default stream", tracked.location(node)));
            }
            _ => return None,
        };
        let is_on_stream =
            self.stream.is_some() && call.argument(Argument::Stream).and_then(Value::place) == self.stream;
        let is_forbidden = |function: &api::Function| {
            function.is(Role::BreaksCapture)
                || (self.is_strict && function.is(Role::BreaksStrictCapture))
                || (self.is_blocking && function.is(Role::UsesDefaultStream))
                || (is_on_stream && (function.is(Role::Synchronizes) || function.is(Role::Polls)))
        };
        tracked
            .certain_calls_at(node)
            .into_iter()
            .find(|(function, _)| is_forbidden(function))
            .map(|(it, at)| (it.name, at))
    }
}

impl Typestate for Capture<'_> {
    type State = ();
    type Verdict = ();
    const CALLS_SUCCEED: bool = true;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<()> {
        let changes_capture =
            |call| [Role::EndsCapture, Role::ChangesCaptureMode].iter().any(|&it| self.tracked.may_have_role(call, it));
        match step.action {
            Action::Call(call) if changes_capture(call) => Next::Stop,
            Action::Opaque => Next::Stop,
            _ if self.offence(step.node).is_some() => Next::Note(()),
            _ => Next::Go,
        }
    }
}

pub fn check(_: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let graph = tracked.graph;
    for (begin, call) in graph.calls().filter(|(_, call)| call.is(Role::BeginsCapture)) {
        let stream = call.argument(Argument::Stream).and_then(Value::place);
        let is_strict = call.constant(Argument::Mode) == Some(ConstantMeaning::StrictCapture);
        let mut rule =
            Capture { tracked, stream, is_strict, is_blocking: stream.is_some_and(|it| is_blocking(tracked, it)) };
        for outcome in tracked.flow.follow(Start::after(begin, None, ()), &mut rule).iter().filter(|it| it.is_sure) {
            // Where the capture is begun or ended under a condition, the call may be under the opposite one.
            let may_end = |(node, call): (NodeId, &Call)| {
                (begin..outcome.at).contains(&node)
                    && tracked.flow.runs_on_success(node)
                    && tracked.may_have_role(call, Role::EndsCapture)
            };
            let is_sure =
                outcome.at > begin && tracked.always_precedes(begin, outcome.at, None) && !graph.calls().any(may_end);
            let Some((what, at)) = rule.offence(outcome.at).filter(|_| is_sure) else { continue };
            let what = if what.contains(' ') { what.to_owned() } else { format!("`{what}`") };
            let draft = Draft::at(&graph[outcome.at], format!("{what} is not allowed during this capture"))
                .label(graph[begin].span, "the capture begins here")
                .through(tracked, outcome.at, at, "this fails, and invalidates the capture");
            drafts
                .push(draft.help("move it out of the capture, or use its stream-ordered form on the captured stream"));
        }
    }
}

fn is_blocking(tracked: &Tracked, stream: PlaceId) -> bool {
    let sources = tracked.sources(stream);
    let maker = tracked
        .common_allocator(&sources)
        .filter(|_| sources.len() == 1)
        .and_then(|it| it.api.filter(|_| !it.is_conditional));
    maker.is_some_and(|function| function.is(Role::MakesBlockingStream))
}
