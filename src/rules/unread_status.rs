use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Body, StatusUse};
use crate::ir::Event;

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for (id, call) in body.graph.status_calls() {
        let StatusUse::Unread(store) = body.flow.status_use(id, call) else { continue };
        let Event::Store { to, .. } = body.graph[store].event else { continue };
        let node = &body.graph[id];
        // The next `#if` may be an alternative to this one, though both were taken.
        let ends_arm = context.facts.ends_conditional(node.statement);
        if ends_arm || !body.flow.owns(id, call) || !body.flow.is_reachable(id) {
            continue;
        }
        let variable = context.text(body.graph[to].span);
        let message = format!("the status of `{}` is stored in `{variable}` and never read", context.text(call.name));
        let draft = Draft::at(node, message).label(node.span, "a failure here is lost");
        drafts.push(draft.help(format!("test `{variable}` before it is overwritten or goes out of scope")));
    }
}
