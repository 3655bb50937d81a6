use std::collections::BTreeSet;

use super::context::Context;
use super::draft::Draft;
use super::remedy::Remedy;
use super::rewrite::Rewrite;
use crate::analysis::Body;
use crate::api::{Hints, Role};
use crate::ir::{Call, Constant, Event, Graph, Home, NodeId, PlaceId, PlaceKind, Test, Touch, Value};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let calls = body.graph.calls().filter(|(_, call)| call.api().is_some());
    drafts.extend(calls.filter_map(|(node, call)| inverted(context, body, node, call)));
}

fn inverted(context: &Context, body: &Body, node: NodeId, call: &Call) -> Option<Draft> {
    let Body { graph, flow, .. } = body;
    let (output, function) = (sole_output(graph, call)?, call.api()?);
    let tests = flow.uses_of(call.status()?.0, |_| true).into_iter();
    let test = tests.filter(|&it| it > node && matches!(graph[it].event, Event::Test(_))).min()?;
    let Event::Test(tested @ Test { verdict: None, .. }) = &graph[test].event else { return None };
    if graph[test].is_spliced || graph[tested.place].is_verdict || tested.constant.number() != Some(0) {
        return None;
    }
    // Only the whole graph shows the uses of the output.
    let whole = body.function.whole();
    flow.spend(whole.nodes.len());
    let position = |span, is_it: fn(&Event) -> bool| {
        whole.iter().find(|(_, it)| it.span == span && is_it(&it.event)).map(|(id, _)| id)
    };
    let call_there = position(graph[node].span, |event| event.call().is_some())?;
    let test_there = position(graph[test].span, |event| matches!(event, Event::Test(_)))?;
    let [on_success, on_failure] = whole[test_there].next;
    let is_used_before = (call_there + 1..test_there).any(|id| names(whole, id, output));
    let is_address_kept = whole
        .has(|event| !matches!(event, Event::Call(it) if it.api().is_some()) && takes_address(whole, event, output));
    if is_used_before || is_address_kept || !first_uses(whole, on_success, output).is_empty() {
        return None;
    }
    let used =
        first_uses(whole, on_failure, output).into_iter().find(|&it| relies_on(body, &whole[it].event, output))?;
    let is_preset =
        whole.has(|event| matches!(*event, Event::Declare { to, value: Value::Constant(_) } if to == output));
    let returns_default = function.acquires.is_none()
        && matches!(whole[used].event, Event::Touch { how: Touch::Return, .. })
        && tested.branch.as_ref().is_some_and(|branch| !branch.then_is_equal)
        && is_preset;
    if returns_default || matches!(tested.constant, Constant::Symbol(_)) {
        return None;
    }
    let (name, output) = (context.text(call.name), graph[output].name);
    let draft = Draft::at(&graph[node], format!("`{output}` is used only where `{name}` has failed"))
        .label(graph[node].span, "success is zero, so it counts as false")
        .label(whole[used].span, "only a failure gets here");
    let (family, branch) = (call.family?, tested.branch.as_deref().copied());
    let remedy = Remedy::Rewrite(Rewrite::Invert { test: graph[test].span, call: graph[node].span, branch, family });
    Some(draft.help(format!("compare the status with `{}`, the other way round", family.status.success)).remedy(remedy))
}

/// The one variable whose address the call is given, if that is a plain local.
fn sole_output(graph: &Graph, call: &Call) -> Option<PlaceId> {
    let is_copy =
        (0..call.arguments.len()).any(|position| call.api().is_some_and(|it| it.argument(position).is_copied()));
    let mut outputs =
        call.arguments.iter().filter_map(|value| if let Value::AddressOf(place) = *value { Some(place) } else { None });
    let output = outputs.next().filter(|_| outputs.next().is_none() && !is_copy)?;
    let found = &graph[output];
    let is_plain = found.home == Home::Function && !found.is_aliased && !found.shape.is_owner;
    (found.kind == PlaceKind::Local && is_plain).then_some(output)
}

fn names(graph: &Graph, node: NodeId, place: PlaceId) -> bool {
    let mut is_named = matches!(graph[node].event, Event::Opaque);
    graph.each_place(&graph[node].event, &mut |other| is_named |= other == place);
    is_named
}

fn takes_address(graph: &Graph, event: &Event, place: PlaceId) -> bool {
    event.call().is_some_and(|call| call.arguments.contains(&Value::AddressOf(place)))
        || graph.captures.iter().any(|it| it.1 == place)
}

/// On each path from `start`, the first node that names `place`, unless that gives it another value.
fn first_uses(graph: &Graph, start: NodeId, place: PlaceId) -> BTreeSet<NodeId> {
    let (mut pending, mut seen, mut uses) = (vec![start], BTreeSet::new(), BTreeSet::new());
    while let Some(id) = pending.pop() {
        match graph.nodes.get(id as usize).filter(|_| seen.insert(id)) {
            None => {}
            Some(node) if matches!(node.event, Event::Store { to, value: Value::Constant(_) | Value::Unknown } | Event::Declare { to, .. } if to == place) =>
                {}
            Some(_) if names(graph, id, place) => _ = uses.insert(id),
            Some(node) => pending.extend(node.successors()),
        }
    }
    uses
}

/// Rather than to print, test, release or refill it.
fn relies_on(body: &Body, event: &Event, output: PlaceId) -> bool {
    match event {
        Event::Call(call) => {
            let frees = call.is(Role::Cleanup) || body.flow.summary(call).roles.has(Role::Cleanup);
            let only_logs = call.callee().is_some_and(|it| Hints::of(it.name.text()).only_logs());
            !frees && !only_logs && !call.arguments.contains(&Value::AddressOf(output))
        }
        Event::Store { to, .. } => body.graph[*to].kind.is_outside(),
        Event::Touch { how, .. } => *how != Touch::Read,
        event => matches!(event, Event::Launch(_)),
    }
}
