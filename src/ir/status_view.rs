//! Derives the graph that the analysis of statuses reads, by leaving out what only concerns memory.

use super::graph::{Event, Graph, Node};
use super::ids::PlaceId;
use super::place::PlaceKind;
use super::skips::without_empty_nodes;
use super::value::Value;

/// The same places, with the calls, the uses of statuses, and the tests that something correlates with.
pub fn status_view(whole: &Graph) -> Graph {
    let nodes = whole.nodes.iter().map(|node| Node { event: status_event(whole, &node.event), ..*node }).collect();
    let mut graph = whole.with_nodes(nodes);
    let matters = places_that_matter(&graph);
    let matters = |place: PlaceId| matters[place.0 as usize];
    let is_global = |place: PlaceId| whole[place].kind.is_outside() && !whole[place].is_tracked;
    for node in &mut graph.nodes {
        let is_idle = match &node.event {
            Event::Store { to, value } => !matters(*to) && !value.place().is_some_and(matters),
            Event::Test(test) => !matters(test.place) || (node.is_spliced && is_global(test.place)),
            _ => false,
        };
        if is_idle {
            node.event = Event::Pass;
        }
    }
    without_empty_nodes(graph)
}

fn status_event(whole: &Graph, event: &Event) -> Event {
    let plain = |value: Value| if matches!(value, Value::Computed(_)) { Value::Unknown } else { value };
    match *event {
        Event::Touch { .. } | Event::HostRelease(..) => Event::Pass,
        Event::Declare { to, value: Value::Unknown } if whole[to].declared.is_none() => Event::Pass,
        Event::Store { to, .. } if whole[to].kind == PlaceKind::Condition => Event::Pass,
        Event::Store { to, value } | Event::Declare { to, value } => Event::Store { to, value: plain(value) },
        Event::Forget(to) | Event::HostAllocate(to, _) => Event::Store { to, value: Value::Unknown },
        Event::Return(value) => Event::Return(plain(value)),
        Event::End(value) => Event::End(plain(value)),
        Event::Call(ref call) => {
            let mut call = call.clone();
            call.arguments.iter_mut().for_each(|value| *value = plain(*value));
            Event::Call(call)
        }
        _ => event.clone(),
    }
}

fn places_that_matter(graph: &Graph) -> Vec<bool> {
    // A test matters only if another test, a store or a caller's argument can tell its outcome.
    let mut tests = vec![0u32; graph.places.len()];
    let mut is_stored = vec![false; graph.places.len()];

    let mut matters: Vec<bool> = graph
        .places
        .iter()
        .map(|place| place.is_tracked || place.is_concurrency_flag || place.is_template_flag)
        .collect();

    let is_wrapper = graph.given_statuses().next().is_some();
    let mut yielded = Vec::new();
    for node in &graph.nodes {
        match &node.event {
            // A logging macro tests the same global at each use, and following that only multiplies paths.
            Event::Test(test) if node.is_spliced && graph[test.place].kind.is_outside() => {}
            Event::Test(test) => tests[test.place.0 as usize] += 1,
            Event::Store { to, value } => is_stored[to.0 as usize] |= *value != Value::Unknown,
            // A wrapper may yield a constant for each outcome of its status, which its user then tests.
            Event::End(Value::Place(place)) | Event::Return(Value::Place(place)) if is_wrapper => yielded.push(*place),
            Event::Call(call) => call.handle().into_iter().for_each(|handle| matters[handle.0 as usize] = true),

            _ => {}
        }
    }
    yielded.iter().for_each(|place| matters[place.0 as usize] |= is_stored[place.0 as usize]);
    for (index, place) in graph.places.iter().enumerate() {
        matters[index] |=
            tests[index] + u32::from(is_stored[index] || matches!(place.kind, PlaceKind::Parameter(_))) > 1;
    }
    for node in graph.nodes.iter().rev() {
        let (to, from) = match &node.event {
            Event::Store { to, value: Value::Place(from) } => (*to, *from),
            Event::Test(test) if let Some((to, _)) = test.verdict => (to, test.place),
            _ => continue,
        };
        matters[from.0 as usize] |= matters[to.0 as usize];
    }
    matters
}
