use super::context::Context;
use super::draft::Draft;
use super::story;
use crate::analysis::{Action, Next, Start, Step, Typestate};
use crate::api::{Argument, Role};
use crate::ir::{BuildFlags, Call, Event, NodeId, PlaceId, Value};
use crate::lifetimes::Tracked;
use crate::vfs::Location;

/// Follows a recorded event. Its verdict is whether the path gets to the reading with no wait.
struct Recorded<'a> {
    tracked: &'a Tracked<'a>,
    reading: NodeId,
    /// The first of the two events, if it was recorded earlier. To wait for it is no help.
    start: Option<Value>,
}

impl Typestate for Recorded<'_> {
    type State = ();
    type Verdict = bool;
    const CALLS_SUCCEED: bool = true;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<bool> {
        match step.action {
            _ if step.node == self.reading => Next::End(true),
            Action::Call(call)
                if call.waits() && self.start.is_some() && call.argument(Argument::Event) == self.start =>
            {
                Next::Go
            }
            _ if self.tracked.may_wait(step.node, BuildFlags::ALL) => Next::End(false),
            Action::MakeClosure => Next::End(false),
            _ => Next::Go,
        }
    }
}

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let graph = tracked.graph;
    for (reading, call) in graph.calls().filter(|(_, call)| call.is(Role::MeasuresTime)) {
        let Some(event) = call.argument(Argument::Event).and_then(Value::place) else { continue };
        let expects_it = graph.has(|event| matches!(event, Event::Test(test) if test.constant.is_not_ready()));
        let record = match records(tracked, event).next_back() {
            _ if expects_it => None,
            Some(record) => unwaited_here(tracked, record, reading),
            None => unwaited_anywhere(tracked, event),
        };
        let Some(record) = record else { continue };
        let name = story::name(context, tracked, event);
        let draft =
            Draft::at(&graph[reading], format!("the time up to {name} is read, and nothing has waited for that event"))
                .step(record, "the event is only queued here")
                .label(graph[reading].span, "this gives `cudaErrorNotReady` until the GPU gets there");
        drafts.push(draft.help("call `cudaEventSynchronize` on the second event first"));
    }
}

fn records<'a>(tracked: &'a Tracked, event: PlaceId) -> impl DoubleEndedIterator<Item = NodeId> + 'a {
    let is_record =
        move |call: &Call| call.is(Role::RecordsEvent) && call.argument(Argument::Event) == Some(Value::Place(event));
    tracked.graph.iter().filter(move |(_, node)| node.event.call().is_some_and(is_record)).map(|(id, _)| id)
}

fn unwaited_here(tracked: &Tracked, record: NodeId, reading: NodeId) -> Option<Location> {
    let is_earlier = |start: PlaceId| records(tracked, start).next_back().is_some_and(|last| last < record);
    let start =
        tracked.graph[reading].event.call()?.arguments.get(1).copied().filter(|it| it.place().is_some_and(is_earlier));
    let outcomes = tracked.flow.follow(Start::after(record, None, ()), &mut Recorded { tracked, reading, start });
    let is_unwaited = record < reading
        && outcomes.iter().any(|it| it.verdict && it.is_sure)
        && outcomes.iter().all(|it| it.verdict || it.at > reading);
    is_unwaited.then(|| tracked.location(record))
}

/// For a field that another method records: no function that names it waits, and none of their callers.
fn unwaited_anywhere(tracked: &Tracked, event: PlaceId) -> Option<Location> {
    let mut record = None;
    let may_wait = tracked.any_mention(tracked.field(event)?, |user, place| {
        let is_recorder = records(user, place).next().inspect(|&node| record = Some(user.location(node))).is_some();
        let is_reader = user.function.id == tracked.function.id;
        let is_handed_out =
            user.mentions(place).any(|node| user.touch(node, &crate::lifetimes::Holders::of([place])).may_keep);
        let waits = |caller| {
            let summary = user.project.function_summary(caller);
            summary.waits.is_possible() || summary.runs_unread_code
        };
        let waits_itself =
            user.graph.calls().any(|(node, call)| !call.is(Role::Releases) && user.may_wait(node, BuildFlags::ALL));
        is_handed_out || waits_itself || ((is_recorder || is_reader) && user.may_run_under(waits))
    });
    record.filter(|_| may_wait == Some(false))
}
