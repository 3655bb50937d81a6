use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Body, StatusUse};
use crate::api::Role;
use crate::ir::{BuildFlags, Event};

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
        let has_last_error = call.family.is_some_and(|family| family.status.last_error.is_some());
        let is_recorded = has_last_error && !call.is(Role::ClearsLastError);
        let next = (is_recorded && body.may_check()).then(|| body.next_last_error_use(id, BuildFlags::ALL));
        let is_seen_later = next.is_some_and(|next| next.is_checked && !next.is_missed() && !next.passes_launch);
        let label = if is_seen_later { "only the last error shows a failure here" } else { "a failure here is lost" };
        let draft = Draft { is_seen_later, ..Draft::at(node, message).label(node.span, label) };
        drafts.push(draft.help(format!("test `{variable}` before it is overwritten or goes out of scope")));
    }
}
