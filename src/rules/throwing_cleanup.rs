use super::context::{Body, Context, Draft, Remedy, Wrap};
use crate::flow::{Call, Dropped, Event, NodeId};
use crate::source::Span;

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let Some(place) = body.must_not_throw else { return };
    let before = drafts.len();
    let draft = |span: Span, statement, what: String| {
        Draft::new(span, statement, format!("{what} throws on failure, in {place}"))
            .label(span, "an exception from here ends the process")
            .help("log the failure and carry on: after a kernel fault, and at exit, every release fails")
    };
    for (id, node) in body.graph.iter().filter(|&(id, _)| body.flow.is_reachable(id)) {
        match &node.event {
            Event::Call(call) => {
                let Some(outcome) = body.flow.throwing_check(id, call) else { continue };
                let thrown = &body.graph[outcome.at];
                let check = if thrown.is_spliced { thrown } else { &body.graph[outcome.trail.test.unwrap_or(id)] };
                let what = if node.is_spliced {
                    format!("`{}`", context.text(call.name))
                } else {
                    format!("the check of `{}`", context.text(call.name))
                };
                drafts.push(draft(check.span, check.statement, what).remedy(swap(context, body, id, call, outcome.at)));
            }
            Event::Invoke { callee, is_caught: false, .. } if body.flow.effects(callee).throws_on_failure => {
                let name = context.scope.library.file(callee.file).source.slice(callee.name);
                let remedy = Remedy::None("the check is in a function that other callers share");
                drafts.push(draft(node.span, node.statement, format!("a CUDA check in `{name}`")).remedy(remedy));
            }
            _ => {}
        }
    }
    if drafts.len() > before
        && body.unit.is_destructor
        && context.inherits_throwing_destructor(context.text(body.unit.scope))
    {
        drafts.truncate(before);
    }
}

/// Only `CHECK(call);` can be swapped: anything more would be lost.
fn swap(context: &Context, body: &Body, id: NodeId, call: &Call, thrown: NodeId) -> Remedy {
    let (node, check) = (&body.graph[id], &body.graph[thrown]);
    if node.is_spliced
        || call.varies
        || !check.is_spliced
        || !check.span.contains(node.span)
        || check.span.start != check.statement.start
    {
        return Remedy::None("the check is more than one wrapper around the call");
    }
    let name =
        context.text(Span { end: node.span.start, ..check.span }).trim_end().strip_suffix('(').map(str::trim_end);
    let closes = context.text(Span { start: node.span.end, ..check.span }).trim() == ")";
    let ends_statement = context.text(Span { start: check.span.end, ..check.statement }).trim() == ";";
    match name.filter(|name| closes && ends_statement && !name.contains('(')) {
        Some(name) => {
            let function = call.function().map(|function| function.name);
            let position = Dropped::Statement(check.in_block);
            let wrap = Wrap {
                expression: node.span,
                position,
                family: call.family,
                function,
                takes_check_macro: false,
                is_safe: false,
            };
            Remedy::SwapCheck { check: Span { end: check.span.start + name.len() as u32, ..check.span }, wrap }
        }
        None => Remedy::None("the check is more than one wrapper around the call"),
    }
}
