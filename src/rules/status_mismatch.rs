use super::context::Context;
use super::draft::Draft;
use crate::analysis::Body;
use crate::ir::{Constant, Event, NodeId, PlaceKind, Test, Usage};

pub fn check(_context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let graph = body.graph;
    drafts.extend(graph.iter().filter_map(|(node, _)| comparison_as_status(body, node)));
    let mut families = None;
    for node in &graph.nodes {
        let (place, taken_for, verb) = match node.event {
            Event::Test(ref test) if let Constant::Code(family, _) = test.constant => {
                (test.place, family, "compared with a")
            }
            Event::Use { place, usage: Usage::Decode(family) } => (place, family, "decoded as a"),
            _ => continue,
        };
        let Some((actual, source)) = families.get_or_insert_with(|| body.flow.families())[place.0 as usize].only()
        else {
            continue;
        };
        // A portability header maps one runtime's names onto the other's.
        let is_portable = actual.last_error.is_some() && taken_for.last_error.is_some();
        let is_inside_wrapper = node.is_spliced && source.is_none_or(|source| graph[source].is_spliced);
        if actual == taken_for || is_portable || is_inside_wrapper || graph.portable_uses.contains(&node.span) {
            continue;
        }
        let mut draft =
            Draft::at(node, format!("a `{}` is {verb} `{}`", actual.status_types[0], taken_for.status_types[0]));
        if let Some(source) = source {
            draft = draft.label(graph[source].span, format!("this returns a `{}`", actual.status_types[0]));
        }
        let help = format!(
            "the families number their errors differently: check it against `{}`, with that family's own check",
            actual.success
        );
        drafts.push(draft.label(node.span, format!("this takes it for a `{}`", taken_for.status_types[0])).help(help));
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
    Some(draft.help("give the check the call itself, and compare outside it"))
}
