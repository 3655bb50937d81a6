use super::context::{Body, Context, Draft};
use crate::flow::{Event, Fate};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for (id, call) in body.graph.calls() {
        let Fate::Unread(store) = body.flow.fate(id, call) else { continue };
        let Event::Store { to, .. } = body.graph[store].event else { continue };
        let node = &body.graph[id];
        // The next `#if` may be an alternative to this one, though both were taken.
        let ends_arm = context.source.text[node.statement.end as usize..].trim_start().starts_with("#endif");
        if ends_arm || !body.flow.owns(id, call) || !body.flow.is_reachable(id) {
            continue;
        }
        let variable = context.text(body.graph[to].name);
        let message = format!("the status of `{}` is stored in `{variable}` and never read", context.text(call.name));
        let draft = Draft::new(node.span, node.statement, message).label(node.span, "a failure here is lost");
        drafts.push(draft.help(format!("test `{variable}` before it is overwritten or goes out of scope")));
    }
}
