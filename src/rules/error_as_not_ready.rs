use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Action, Body, Next, Start, Step, Typestate};
use crate::api::Role;
use crate::ir::{NodeId, Test};

/// Follows a poll that has failed with something other than "not ready".
struct Faulted<'a> {
    body: &'a Body<'a>,
    poll: NodeId,
}

impl Typestate for Faulted<'_> {
    /// Whether the status was compared with success.
    type State = bool;
    /// Whether the path polls again, having taken the failure for "not ready".
    type Verdict = bool;
    const CALLS_SUCCEED: bool = false;

    fn step(&mut self, step: &Step<bool>, is_tested: &mut bool) -> Next<bool> {
        match step.action {
            _ if step.node == self.poll => return Next::End(*is_tested),
            Action::IsTested(Test { constant, .. }) if constant.number() == Some(0) => *is_tested = true,
            Action::IsTested(test) if test.constant.is_not_ready() => {}
            Action::IsTested(_)
            | Action::IsCompared
            | Action::IsStored
            | Action::IsHandedOver
            | Action::VerdictIsHandedOver => {
                return Next::End(false);
            }
            Action::Call(call) => {
                let summary = self.body.flow.summary(call);
                let may_notice = summary.stops.is_possible()
                    || summary.checks_last_error.is_possible()
                    || summary.roles.has(Role::NeedsContext);
                if may_notice {
                    return Next::End(false);
                }
            }
            Action::Exit(_) | Action::Opaque => return Next::End(false),
            _ => {}
        }
        Next::Go
    }
}

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for (poll, call) in body
        .graph
        .calls()
        .filter(|&(node, call)| call.is(Role::Polls) && !body.graph[node].is_spliced && body.flow.is_reachable(node))
    {
        let Some((status, family)) = call.status() else { continue };
        let mut start = Start::after(poll, Some(status), false);
        family.not_ready_code().into_iter().for_each(|code| _ = start.codes.narrow(code, false));
        let outcomes = body.flow.follow(start, &mut Faulted { body, poll });
        if outcomes.is_empty() || !outcomes.iter().all(|outcome| outcome.verdict) {
            continue;
        }
        let (node, name) = (&body.graph[poll], context.text(call.name));
        let not_ready = family.not_ready_code().and_then(|code| family.code_name(code)).unwrap_or("not ready");
        let draft =
            Draft::at(node, format!("only success ends this loop over `{name}`, so a kernel fault becomes a hang"))
                .label(node.span, "after a fault this returns the same error for ever");
        drafts.push(draft.help(format!("loop only on `{not_ready}`, and check any other status")));
    }
}
