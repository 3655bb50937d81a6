//! `unchecked-cleanup`, `unchecked-call` and `status-via-last-error`: three verdicts on one discarded status.

use super::context::{Body, Context, Draft, Remedy, Wrap};
use crate::api::Role;
use crate::flow::{Call, Dropped, Event, Fate, NodeId, Target};

pub fn unchecked_cleanup(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for discard in discards(context, body)
        .filter(|discard| discard.call.is(Role::Cleanup) && !discard.is_seen_by_later_check(body))
    {
        drafts.push(discard.draft(context, body, "a failed release leaves no trace").remedy(discard.wrap(body)));
    }
}

pub fn unchecked_call(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for discard in discards(context, body)
        .filter(|discard| !discard.call.is(Role::Cleanup) && !discard.is_seen_by_later_check(body))
    {
        drafts.push(discard.draft(context, body, "the code carries on as if it had worked").remedy(discard.wrap(body)));
    }
}

pub fn status_via_last_error(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for Discard { node, call, .. } in discards(context, body).filter(|discard| discard.is_seen_by_later_check(body)) {
        let node = &body.graph[node];
        let message = format!(
            "the status of `{}` is taken from the last error, which an older failure may have set",
            context.text(call.name)
        );
        let draft = Draft::new(node.span, node.statement, message).label(node.span, "its own status is discarded");
        drafts.push(
            draft
                .help("test the status that the call returns")
                .remedy(Remedy::None("the later check already reports this failure")),
        );
    }
}

#[derive(Clone, Copy)]
struct Discard<'a> {
    node: NodeId,
    call: &'a Call,
    dropped_at: Option<NodeId>,
}

fn discards<'a>(context: &'a Context, body: &'a Body) -> impl Iterator<Item = Discard<'a>> {
    body.graph.calls().filter_map(move |(node, call)| {
        let dropped_at = match body.flow.fate(node, call) {
            Fate::Discarded(at) => at,
            Fate::Waived(Some(at)) if !context.scope.library.settings.allow_void_cast && !body.graph[at].is_spliced => {
                Some(at)
            }
            _ => return None,
        };
        let only_reports = matches!(call.target, Target::Project(callee) if call.family.last_error.is_some() && body.flow.effects(&callee).only_reports);
        let is_deliberate = call.is(Role::ClearsLastError) || only_reports;
        (!is_deliberate && body.flow.owns(node, call)).then_some(Discard { node, call, dropped_at })
    })
}

impl Discard<'_> {
    fn is_recorded(&self) -> bool {
        self.call.family.status.last_error.is_some()
    }

    fn is_seen_by_later_check(&self, body: &Body) -> bool {
        self.is_recorded() && body.flow.may_check() && {
            let outlook = body.flow.outlook_after(self.node);
            outlook.is_always_checked() && !outlook.passes_launch
        }
    }

    fn draft(&self, context: &Context, body: &Body, consequence: &'static str) -> Draft {
        let node = &body.graph[self.node];
        let label = if self.is_recorded() {
            "a failure here stays recorded, and surfaces in unrelated code"
        } else {
            consequence
        };
        let draft = Draft::new(
            node.span,
            node.statement,
            format!("the status of `{}` is discarded", context.text(self.call.name)),
        )
        .label(node.span, label);
        let wrapper = self
            .dropped_at
            .map(|at| body.graph[at].span)
            .filter(|outer| outer.start < node.span.start && context.text(*outer).ends_with(')'));
        let draft = match wrapper {
            Some(outer) if !context.text(outer).contains('?') => {
                draft.label(outer, "this passes the status on, and checks nothing")
            }
            _ => draft,
        };
        draft.help(if self.is_recorded() {
            "check the status, or log a failure and clear it"
        } else {
            "check the status, or log a failure"
        })
    }

    fn wrap(&self, body: &Body) -> Remedy {
        let call = self.call;
        let dropped = self.dropped_at.map(|at| &body.graph[at]).filter(|at| !at.is_spliced);
        match dropped.map(|at| (at.span, &at.event)) {
            _ if body.is_device => Remedy::None("device code cannot print to standard error"),
            _ if call.is(Role::Polls) => {
                Remedy::None("a query that only flushes is expected to return \"not ready\": cast it to void")
            }
            _ if call.varies || dropped.is_some_and(|at| body.graph.portable_uses.contains(&at.span)) => {
                Remedy::None("the macro means something else under another `#if` arm")
            }
            Some((expression, &Event::Discard { how, .. })) if how != Dropped::Fixed => {
                let expression = if how == Dropped::OnPurpose { body.graph[self.node].span } else { expression };
                let hides_error = self.is_recorded()
                    && !call.is(Role::Cleanup)
                    && body.flow.may_check()
                    && body.flow.outlook_after(self.node).is_checked;
                let function = call.function().map(|function| function.name);
                Remedy::Wrap(Wrap {
                    expression,
                    position: how,
                    family: call.family,
                    function,
                    takes_check_macro: !call.is(Role::Cleanup) && body.must_not_throw.is_none(),
                    is_safe: !hides_error,
                })
            }
            _ => Remedy::None("the code around the call needs its value or pastes onto its name"),
        }
    }
}
