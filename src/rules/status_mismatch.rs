use super::check_remedy;
use super::context::Context;
use super::draft::Draft;
use super::remedy::{Intent, Remedy};
use super::rewrite::Rewrite;
use crate::analysis::Body;
use crate::api::FamilyId;
use crate::ir::{Constant, Event, Node, NodeId, PlaceKind, Test, Usage};

pub fn check(_context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let graph = body.graph;
    drafts.extend(graph.iter().filter_map(|(node, _)| comparison_as_status(body, node)));
    let mut families = None;
    for (id, node) in graph.iter() {
        let (place, taken_for, verb) = match node.event {
            Event::Test(ref test) if let Constant::Code(family, _) = test.constant => {
                (test.place, family, "compared with a")
            }
            Event::Use { place, usage: Usage::Decode(family) } => (place, family, "decoded as a"),
            _ => continue,
        };
        let held = families.get_or_insert_with(|| body.flow.families());
        let Some((actual, source)) = body.flow.family_at(id, place, held).only() else {
            continue;
        };
        // A portability header maps one runtime's names onto the other's.
        // HIP has one status type for the runtime and the driver.
        let is_portable = (actual.last_error.is_some() && taken_for.last_error.is_some())
            || (actual.name, taken_for.name) == ("driver", "hip");
        let is_inside_wrapper = node.is_spliced && source.is_none_or(|source| graph[source].is_spliced);
        if !actual.clashes_with(&taken_for)
            || is_portable
            || is_inside_wrapper
            || graph.portable_uses.contains(&node.span)
        {
            continue;
        }
        let mut draft =
            Draft::at(node, format!("a `{}` is {verb} `{}`", actual.status_types[0], taken_for.status_types[0]));
        if let Some(source) = source {
            draft = draft.label(graph[source].span, format!("this returns a `{}`", actual.status_types[0]));
        }
        let help = format!(
            "each library numbers its errors differently: check it against `{}`, with that library's own check",
            actual.success
        );
        let draft = draft.label(node.span, format!("this takes it for a `{}`", taken_for.status_types[0]));
        drafts.push(draft.help(help).remedy(remedy(node, source.map(|source| &graph[source]), actual)));
    }
}

fn remedy(node: &Node, source: Option<&Node>, family: FamilyId) -> Remedy {
    let rename = |from, to| Remedy::Rewrite(Rewrite::Name { within: node.span, from: Some(from), to, family });
    match (&node.event, source) {
        (_, Some(source)) if node.is_spliced => check_remedy::swap_check(source, node, Intent::Checked),
        (Event::Test(Test { constant: Constant::Code(wrong, code), .. }), _) if !node.is_spliced => {
            let names = wrong
                .code_name(*code)
                .and_then(|from| Some((from, if *code == 0 { family.get().success } else { family.code_like(from)? })));
            names.map_or(Remedy::None("the right library has no code of that name"), |(from, to)| rename(from, to))
        }
        _ => Remedy::None("the right library turns its status into text in another way"),
    }
}

/// A comparison of a status whose `bool` is then taken for a status, as in `CHECK(call() != code)`.
fn comparison_as_status(Body { graph, flow, .. }: &Body, node: NodeId) -> Option<Draft> {
    let Event::Test(Test { constant: Constant::Code(family, _), verdict: Some((verdict, _)), .. }) = graph[node].event
    else {
        return None;
    };
    let takes_for_status = |&user: &NodeId| match graph[user].event {
        Event::Test(ref test) => matches!(test.constant, Constant::Code(..)),
        Event::Store { to, .. } => graph[to].declared.is_some(),
        ref event => matches!(event, Event::Use { usage: Usage::Decode(_), .. }),
    };
    let uses = flow.uses_of(verdict, |copy| graph[copy].kind == PlaceKind::Temporary);
    let user = uses.into_iter().find(takes_for_status).filter(|_| !graph[node].is_spliced)?;
    let draft =
        Draft::at(&graph[node], format!("the `bool` of this comparison is taken for a `{}`", family.status_types[0]))
            .label(graph[node].span, "this gives 0 or 1, and the real status is lost")
            .label(graph[user].span, "this takes 1 for an error code");
    let is_compared = |it: &&Node| matches!(&graph[node].event, Event::Test(test) if test.constant.number() == Some(0) && it.event.call().is_some_and(|call| call.results.contains(&test.place)));
    let call = graph.nodes[..node as usize]
        .last()
        .filter(is_compared)
        .filter(|it| graph[user].is_spliced && graph[node].span.contains(it.span));
    let remedy = call.map_or(Remedy::None("only a comparison of a call with success can simply be dropped"), |call| {
        Remedy::Rewrite(Rewrite::DropComparison { comparison: graph[node].span, status: call.span })
    });
    Some(draft.help("give the check the call itself, and compare outside it").remedy(remedy))
}
