use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Action, Next, Start, Step, Typestate};
use crate::api::Role;
use crate::ir::{Event, NodeId, PlaceId};
use crate::lifetimes::Tracked;
use crate::vfs::Location;

/// Follows the child until it uses CUDA.
struct Child<'a> {
    tracked: &'a Tracked<'a>,
    /// The places that hold what `fork` returned.
    process: Vec<PlaceId>,
}

impl Typestate for Child<'_> {
    /// Whether the path has told the child from the parent.
    type State = bool;
    type Verdict = ();
    const CALLS_SUCCEED: bool = true;
    const WANTS_ONE: bool = true;

    fn step(&mut self, step: &Step<bool>, is_child: &mut bool) -> Next<()> {
        match step.action {
            Action::Branch(test) if self.process.contains(&test.place) && test.constant.number() == Some(0) => {
                *is_child = true
            }
            _ if first_use(self.tracked, step.node).is_some() => {
                return if *is_child { Next::End(()) } else { Next::Stop };
            }
            Action::Call(call) if self.tracked.flow.summary(call).stops.is_certain() => return Next::Stop,
            _ if matches!(self.tracked.graph[step.node].event, Event::Fork(_) | Event::Opaque) => return Next::Stop,
            _ => {}
        }
        Next::Go
    }

    fn assumes_zero(&self, _: NodeId, place: PlaceId) -> bool {
        self.process.contains(&place)
    }
}

fn first_use(tracked: &Tracked, node: NodeId) -> Option<Location> {
    let mut calls = tracked.certain_calls_at(node).into_iter();
    calls
        .find(|(function, _)| !function.is(Role::ReadsLastError) && !function.is(Role::LeavesCudaUnstarted))
        .map(|(_, at)| at)
}

/// The fork at `node`, or in the function that it calls, and where its child uses CUDA.
fn child_use(tracked: &Tracked, node: NodeId, looks_into_callee: bool) -> Option<(Location, Location)> {
    match &tracked.graph[node].event {
        Event::Fork(process) => {
            let mut rule = Child { tracked, process: tracked.local_copies(*process) };
            let used =
                tracked.flow.follow(Start::after(node, None, false), &mut rule).into_iter().find(|it| it.is_sure)?;
            Some((tracked.location(node), first_use(tracked, used.at)?))
        }
        Event::Call(call) if looks_into_callee => {
            let ([body], mut found) = (<[_; 1]>::try_from(tracked.project.bodies(&call.callee()?)).ok()?, None);
            tracked.any_in(body, |callee| {
                // A callee that starts CUDA itself is reported itself.
                found = callee.graph.iter().find_map(|(node, _)| {
                    child_use(callee, node, false).filter(|_| start_before(callee, node).is_none())
                });
                found.is_some()
            });
            found
        }
        _ => None,
    }
}

fn start_before(tracked: &Tracked, fork: NodeId) -> Option<(NodeId, Location)> {
    let mut earlier = tracked.graph.calls().take_while(|&(node, _)| node < fork);
    earlier.find_map(|(node, _)| {
        Some((node, first_use(tracked, node).filter(|_| tracked.always_precedes(node, fork, None))?))
    })
}

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    let may_fork = |event: &Event| {
        matches!(event, Event::Fork(_))
            || event.call().and_then(|call| call.callee()).is_some_and(|it| tracked.project.may_fork(&it))
    };
    for (node, _) in tracked.graph.iter().filter(|(_, node)| may_fork(&node.event)) {
        let Some(((fork, used), (start, started_at))) = child_use(tracked, node, true).zip(start_before(tracked, node))
        else {
            continue;
        };
        let draft = Draft::at(
            &tracked.graph[node],
            "the child of this fork uses CUDA, which the parent has already started".into(),
        )
        .through(tracked, start, started_at, "CUDA starts here")
        .through(tracked, node, fork, "the child inherits a runtime that it cannot use")
        .step(used, "this fails with `cudaErrorInitializationError`");
        drafts.push(draft.help(match context.is_python() {
            true => "fork before the first CUDA call, or use the start method \"spawn\"",
            false => "fork before the first CUDA call, or `exec` in the child",
        }));
    }
}
