//! Gathers the evidence for the findings that are most common.

use super::context::{Context, is_in_name};
use super::evidence::{Clue, Evidence, Subject, is_mostly_checked};
use crate::analysis::{Body, StatusUse, ThrowingCheck};
use crate::api::{self, Hints, Role, words};
use crate::ir::{Call, Event, Graph, Launch, Node, NodeId, PlaceId, Value};
use crate::limits;

/// In the name of a check, these show that its author had clean-up in mind.
const CLEAN_UP_WORDS: [&str; 3] = ["teardown", "destructor", "dtor"];

/// What the discarded calls of one function have in common.
pub struct Neighbourhood {
    is_mostly_checked: bool,
    /// For each place, where the last statement that names it starts.
    last_mentions: Vec<u32>,
}

impl Neighbourhood {
    pub fn of(Body { function, graph, flow, .. }: &Body) -> Self {
        let (mut checked, mut unchecked) = (0, 0);
        for (node, call) in graph.status_calls().filter(|&(node, _)| !graph[node].is_spliced) {
            match flow.status_use(node, call) {
                StatusUse::Used => checked += 1,
                _ => unchecked += usize::from(!call.is(Role::Cleanup) && !call.is(Role::ClearsLastError)),
            }
        }
        let whole = function.whole();
        let mut last_mentions = vec![0; whole.places.len()];
        for node in &whole.nodes {
            whole.each_place(&node.event, &mut |place| {
                let last = &mut last_mentions[place.0 as usize];
                *last = node.statement.start.max(*last);
            });
        }
        Self { is_mostly_checked: is_mostly_checked(checked, unchecked), last_mentions }
    }

    pub fn of_discard(&self, body: &Body, node: NodeId, call: &Call) -> Evidence {
        let is_used = |place: PlaceId| {
            body.graph[place].kind.is_outside() || self.last_mentions[place.0 as usize] >= body.graph[node].span.end
        };
        let mut outputs = call.arguments.iter().enumerate().filter_map(|(position, &value)| match value {
            Value::AddressOf(place) if !call.api()?.argument(position).is_copied() => Some(place),
            _ => value.named_place().filter(|_| call.api().is_some_and(|it| it.argument(position).is_destination())),
        });
        // To use what it has acquired is no news.
        let acquires = call.api().is_some_and(|function| function.acquires.is_some());
        let takes_scratch = call.api().is_some_and(|function| function.name.contains("::"));
        let only_asks_size = takes_scratch && call.arguments.first() == Some(&Value::ZERO);
        Evidence::of(Subject::of(call))
            // A project knows which of its own functions cannot fail.
            .with(Clue::AmongChecked, self.is_mostly_checked && call.api().is_some() && !call.is(Role::Cleanup))
            .with(Clue::OutputIsUsed, !call.is(Role::Cleanup) && !acquires && outputs.any(is_used))
            .with(Clue::AfterFailure, !body.flow.runs_on_success(node))
            .with(Clue::OnlyAsksSize, only_asks_size)
    }
}

pub fn of_launch(body: &Body, node: NodeId, launch: &Launch) -> Evidence {
    let [is_grid_fixed, is_block_fixed, is_shared_fixed, _] =
        launch.configuration.map(|value| matches!(value, Value::Constant(_)));
    let is_checked_wait = |next: NodeId| {
        let call = body.graph[next].event.call();
        call.is_some_and(|call| call.is(Role::Synchronizes) && body.flow.status_use(next, call) == StatusUse::Used)
    };
    Evidence::of(Subject::Launches)
        .with(Clue::FixedSize, is_grid_fixed && is_block_fixed && is_shared_fixed)
        .with(Clue::SizesSharedMemory, matches!(launch.configuration[2], Value::Place(_) | Value::Computed(_)))
        .with(Clue::WaitIsChecked, work_after(body.graph, node).is_some_and(is_checked_wait))
}

/// The call or launch that comes straight after `launch`.
pub fn work_after(graph: &Graph, launch: NodeId) -> Option<NodeId> {
    let following = std::iter::successors(Some(launch), |&node| {
        let mut next = graph[node].successors();
        next.next().filter(|_| next.next().is_none())
    });
    let is_work = |&node: &NodeId| matches!(graph[node].event, Event::Call(_) | Event::Launch(_));
    following.skip(1).take(limits::NODES_BEFORE_WAIT).find(is_work)
}

pub fn of_throwing_check(context: &Context, body: &Body, found: ThrowingCheck) -> Evidence {
    let (call, is_in_callee) = match found {
        ThrowingCheck::Own { node, .. } => (body.location(node), false),
        ThrowingCheck::InCallee { check, .. } => (check, true),
    };
    // The check is the macro or helper whose bracket opens just before the call.
    let (before, after) = context.scope.index.file(call.file).text().split_at(call.span.start as usize);
    let before = before.trim_end().strip_suffix('(');
    let check = before.and_then(|it| it.trim_end().rsplit(|it| !is_in_name(it)).next());
    let says_so = words::lower_case(check.unwrap_or_default())
        .iter()
        .any(|word| CLEAN_UP_WORDS.contains(&word.as_str()) || (Hints::of(word).is_fatal() && !word.contains("throw")));
    let called = after.split(|it| !is_in_name(it)).next().and_then(|name| api::get().function(name));
    let ends_process = |node: &Node| matches!(node.event, Event::Abort) && !node.is_spliced;
    Evidence::default()
        .with(Clue::MeantToBeFatal, says_so || body.graph.nodes.iter().any(ends_process))
        .with(Clue::ThrowsInPassing, is_in_callee && !called.is_some_and(|it| it.is(Role::Cleanup)))
}
