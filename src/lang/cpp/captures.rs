//! Decides which captured variables a lambda may take over, once it and its function are both lowered.

use rustc_hash::FxHashSet;

use crate::api::Argument;
use crate::ir::{Event, Function, FunctionKind, Graph, Name, PlaceId, Usage, Value};

/// A captured variable stays private if the lambdas only read it, launch with it or lend it to CUDA.
pub fn share_captured(functions: &mut [Function]) {
    let mut taken: FxHashSet<Name> = FxHashSet::default();
    for Function { graph, .. } in functions.iter().filter(|function| function.kind == FunctionKind::Lambda) {
        for node in &graph.nodes {
            graph.each_place(&node.event, |place| {
                if !only_borrows(graph, &node.event, place) {
                    taken.extend(graph.bases(place).map(|part| graph[part].name));
                }
            });
        }
    }
    // What a local class or unread code does with it does not show.
    let is_unclear = |function: &Function| {
        function.id != functions[0].id
            && (function.kind != FunctionKind::Lambda || function.graph.has(|event| matches!(event, Event::Opaque)))
    };
    let shares_all = functions.iter().any(is_unclear);
    for place in functions.iter_mut().flat_map(|function| &mut function.graph.places) {
        place.shape.is_shared |= place.shape.is_captured && (shares_all || taken.contains(&place.name));
    }
}

fn only_borrows(graph: &Graph, event: &Event, place: PlaceId) -> bool {
    let is_lent = |(role, value): (Argument, &Value)| {
        let is_plain = matches!(role, Argument::Plain | Argument::Stream | Argument::Event) || role.is_copied();
        value.named_place().is_none_or(|given| graph.bases(given).all(|part| part != place))
            || (is_plain && *value != Value::AddressOf(place))
    };
    match event {
        Event::Use { usage, .. } => *usage != Usage::Escape,
        Event::Call(call) => call.api().is_some_and(|function| {
            (0..).map(|position| function.argument(position)).zip(&call.arguments).all(is_lent)
        }),
        event => matches!(event, Event::Launch(_) | Event::Test(_)),
    }
}
