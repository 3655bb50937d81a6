use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Body, StatusUse};
use crate::api::Role;
use crate::ir::{BuildFlags, Event, PlaceId, Value};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    drafts.extend(body.graph.given_statuses().filter_map(|(_, status)| overwritten(body, status)));
    for (id, call) in body.graph.status_calls() {
        let StatusUse::Unread(store) = body.flow.status_use(id, call) else { continue };
        let Event::Store { to, .. } = body.graph[store].event else { continue };
        let node = &body.graph[id];
        // The next `#if` may be an alternative to this one, though both were taken.
        let ends_arm = context.facts.ends_conditional(node.statement);
        if ends_arm || !body.flow.owns(id, call) || !body.flow.is_reachable(id) {
            continue;
        }
        // With nothing to find, a read of the last error is there to clear it.
        if call.is(Role::ClearsLastError) && !body.flow.may_bring_news(id) {
            continue;
        }
        let variable = context.text(body.graph[to].span);
        let message =
            format!("the status of `{}` is stored in `{variable}` and never read", context.full_name(call.name));
        let has_last_error = call.family.is_some_and(|family| family.status.last_error.is_some());
        let is_recorded = has_last_error && !call.is(Role::ClearsLastError);
        let next = (is_recorded && body.may_check()).then(|| body.next_last_error_use(id, BuildFlags::ALL));
        let is_seen_later = next.is_some_and(|next| next.is_checked && !next.is_missed() && !next.passes_launch);
        let label = if is_seen_later { "only the last error shows a failure here" } else { "a failure here is lost" };
        let draft = Draft { is_seen_later, ..Draft::at(node, message).label(node.span, label) };
        drafts.push(draft.help(format!("test `{variable}` before it is overwritten or goes out of scope")));
    }
}

/// A check that replaces the status which it is given with that of a wait, or with the last error, before it tests it.
fn overwritten(Body { function, graph, flow, .. }: &Body, status: PlaceId) -> Option<Draft> {
    let only_looks =
        || graph.status_calls().all(|(_, call)| call.is(Role::ReadsLastError) || call.is(Role::Synchronizes));
    graph
        .status_calls()
        .next()
        .filter(|_| !graph[status].is_aliased && (function.given_family.is_some() || only_looks()))?;
    let arrival = flow.arrival(status).filter(|&arrival| !flow.is_live_after(arrival, status))?;
    let holders = flow.copies_of(status);
    let is_tested =
        |&place: &PlaceId| flow.uses_of(place, |_| true).iter().any(|&it| matches!(graph[it].event, Event::Test(_)));
    let (_, store) = graph.iter().skip(arrival as usize).find(|(_, node)| {
        matches!(node.event, Event::Store { to, value: Value::Place(from) }
if holders.contains(&to) && !holders.contains(&from) && graph[from].carries_status && is_tested(&to))
    })?;
    // A macro that stores to its argument is given a variable, not a status.
    let is_output = function.is_macro() && matches!(store.event, Event::Store { to, .. } if to == status);
    let given = if function.is_macro() { graph[arrival].span } else { graph[status].span };
    let draft =
        Draft::new(given, store.statement, format!("`{}` overwrites the status that it is given", function.name))
            .label(given, "a failure that is passed here is lost, in every use")
            .label(store.span, "this replaces it before any test");
    (!is_output).then(|| draft.help("test the given status first, or replace it only if it is a success"))
}
