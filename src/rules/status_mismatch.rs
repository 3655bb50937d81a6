use super::context::Context;
use super::draft::Draft;
use crate::analysis::Body;
use crate::ir::{Constant, Event, Usage};

pub fn check(_context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let graph = body.graph;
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
