//! `unchecked-cleanup`, `unchecked-call` and `status-via-last-error`: three verdicts on one discarded status.

use super::check_remedy;
use super::clues::Neighbourhood;
use super::context::Context;
use super::draft::Draft;
use super::root::Root;
use crate::analysis::{Body, NextLastErrorUse, StatusUse};
use crate::api::{FamilyId, Role};
use crate::ir::{Binding, BuildFlags, Call, NodeId};

pub fn unchecked_cleanup(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    unchecked(context, body, true, "nobody would hear of a failure here", drafts);
}

pub fn unchecked_call(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    unchecked(context, body, false, "the code carries on as if it had worked", drafts);
}

fn unchecked(context: &Context, body: &Body, is_cleanup: bool, consequence: &'static str, drafts: &mut Vec<Draft>) {
    let mut around = None;
    for discard in discards(context, body) {
        if discard.call.is(Role::Cleanup) == is_cleanup && !discard.is_seen_by_later_check(body) {
            let around = around.get_or_insert_with(|| Neighbourhood::of(body));
            let evidence = around.of_discard(body, discard.node, discard.call);
            drafts.push(discard.draft(context, body, consequence).evidence(evidence));
        }
    }
}

pub fn status_via_last_error(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for Discard { node, call, dropped_at, .. } in
        discards(context, body).filter(|it| it.is_seen_by_later_check(body) && it.stays_recorded(context))
    {
        let remedy = check_remedy::wrap(context, body, node, dropped_at, true);
        let (node, name) = (&body.graph[node], context.full_name(call.name));
        let message = format!("the status of `{name}` is ignored; only a later check of the last error sees a failure");
        let draft = Draft::at(node, message).label(node.span, "its own status is discarded");
        drafts.push(draft.help("test the status that the call returns").remedy(remedy));
    }
}

struct Discard<'a> {
    node: NodeId,
    call: &'a Call,
    family: FamilyId,
    dropped_at: Option<NodeId>,
}

fn discards<'a>(context: &'a Context, body: &'a Body) -> impl Iterator<Item = Discard<'a>> {
    let allows_void_cast = context.scope.index.settings.allow_void_cast;
    body.graph.status_calls().filter_map(move |(node, call)| {
        let dropped_at = match body.flow.status_use(node, call) {
            StatusUse::Discarded(at) => at,
            StatusUse::Waived(Some(at)) if !allows_void_cast && !body.graph[at].is_spliced => Some(at),
            _ => return None,
        };
        let family = call.family?;
        let is_deliberate = call.is(Role::ClearsLastError) || body.flow.is_handled_by_callee(call);
        (!is_deliberate && body.flow.owns(node, call)).then_some(Discard { node, call, family, dropped_at })
    })
}

impl Discard<'_> {
    fn is_recorded(&self) -> bool {
        self.family.status.last_error.is_some()
    }

    fn stays_recorded(&self, context: &Context) -> bool {
        self.is_recorded() && !context.scope.index.settings.overwrites_last_error(self.family)
    }

    /// `None` where no check of the last error can see this failure.
    fn next_check(&self, body: &Body) -> Option<NextLastErrorUse> {
        let next = self.is_recorded().then(|| body.next_last_error_use(self.node, BuildFlags::ALL));
        next.filter(|next| next.is_check_possible())
    }

    fn is_seen_by_later_check(&self, body: &Body) -> bool {
        self.next_check(body).is_some_and(|next| next.is_checked && !next.is_missed() && !next.passes_launch)
    }

    fn stays_where_pytorch_looks(&self, body: &Body) -> bool {
        let is_shared = body.graph.binding_of(self.call).is_some_and(Binding::shares_last_error);
        is_shared && self.is_recorded() && !body.next_last_error_use(self.node, BuildFlags::ALL).is_cleared
    }

    fn draft(&self, context: &Context, body: &Body, consequence: &'static str) -> Draft {
        let node = &body.graph[self.node];
        let (label, help) = match self.stays_recorded(context) {
            _ if context.is_python() && !self.stays_where_pytorch_looks(body) => {
                (consequence, "check the status: this call returns a failure, and raises nothing")
            }
            true => (
                "a failure here is left as the last error, and surfaces in unrelated code",
                "check the status, or log a failure and clear it",
            ),
            false => (consequence, "check the status, or log a failure"),
        };
        let mut draft = Draft::at(node, format!("the status of `{}` is discarded", context.full_name(self.call.name)))
            .label(node.span, label);
        let outer = self.dropped_at.map(|at| body.graph[at].span).filter(|outer| outer.start < node.span.start);
        if let Some(outer) =
            outer.filter(|&outer| context.text(outer).ends_with(')') && !context.text(outer).contains('?'))
        {
            let root = Root::macro_at(context, outer, "passes a status on, and checks nothing");
            draft = draft.label(outer, "this passes the status on, and checks nothing").root(root);
        }
        draft.help(help).remedy(check_remedy::wrap(context, body, self.node, self.dropped_at, false))
    }
}
