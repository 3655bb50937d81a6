//! `uncleared-error` and `uncleared-early-exit`: a tested failure that stays recorded.

use super::context::{Body, Clear, Context, Draft, Link, Remedy};
use crate::api::{FamilyId, Role};
use crate::flow::{Constant, Duty, Ending, Event, Extent, Flow, NodeId, Outcome, Target, Value, VarId, VarKind};
use crate::source::Span;
use crate::summary::{Conduct, conduct, subjects};
use crate::syntax::UnitKind;

pub fn uncleared_error(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    drafts.extend(drafts_of(context, body, false));
}

pub fn uncleared_early_exit(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    drafts.extend(drafts_of(context, body, true));
}

fn drafts_of(context: &Context, body: &Body, exits_early: bool) -> impl Iterator<Item = Draft> {
    let all = body.leftovers.get_or_init(|| leftovers(context, body));
    all.iter().filter(move |leftover| leftover.exits_early == exits_early).map(|leftover| leftover.draft(context, body))
}

/// A status whose failure stays recorded on some path.
pub struct Leftover {
    origin: NodeId,
    subject: VarId,
    family: FamilyId,
    /// The call's name; `None` for the argument of a check macro or helper.
    call: Option<Span>,
    span: Span,
    outcomes: Vec<Outcome>,
    /// The last read of the last error on any failing path.
    last_read: Option<NodeId>,
    exits_early: bool,
}

fn leftovers(context: &Context, body: &Body) -> Vec<Leftover> {
    if body.is_device || !body.graph.has(|event| matches!(event, Event::Test(_))) {
        return Vec::new();
    }
    let mut found: Vec<Leftover> =
        subjects(body.graph).filter_map(|(position, subject)| of_wrapper(context, body, position, subject)).collect();
    for (origin, call) in body.graph.calls() {
        let (flow, family) = (&body.flow, call.family.status);
        if family.last_error.is_none() || !flow.is_tested_here(origin, call) || !flow.owns(origin, call) {
            continue;
        }
        let is_recorded = match call.target {
            Target::Api(_) => call.family == family && !call.is(Role::ReadsLastError),
            Target::Project(callee) => flow.effects(&callee).returns_uncleared,
        };
        if is_recorded && flow.is_reachable(origin) {
            let mut outcomes = flow.failure_outcomes(origin, call.result, Extent::WhileRecorded(context.file));
            outcomes.retain(|outcome| outcome.trail.delegate.is_none());
            let leftover = judge(body, flow, (origin, call.result), family, outcomes);
            let leftover =
                leftover.map(|leftover| Leftover { call: Some(call.name), span: body.graph[origin].span, ..leftover });
            found.extend(leftover.filter(|leftover| !leftover.exits_early || call.is(Role::Recoverable)));
        }
    }
    found
}

fn of_wrapper(context: &Context, body: &Body, position: u32, subject: VarId) -> Option<Leftover> {
    let Conduct { duty, family, mut outcomes, .. } = conduct(body.graph, subject, context.scope);
    let family = family.or(body.fed_family.filter(|_| position == 0)).filter(|family| family.last_error.is_some())?;
    // A stream callback is told a status that another thread's call returned.
    let is_callback = body.unit.kind != UnitKind::Macro
        && position == 1
        && body.code.text(body.unit.parameters.start).ends_with("Stream_t");
    if duty != Duty::Checks || is_callback || is_cleared_by_users(context, body) {
        return None;
    }
    outcomes.retain(|outcome| !outcome.trail.delegate.is_some_and(|(.., knows_family)| knows_family));
    let flow = Flow::new(body.graph, context.scope, Some(subject));
    let origin = flow.arrival(subject)?;
    let first_use = if body.unit.kind == UnitKind::Macro {
        origin
    } else {
        flow.consumers_of(subject, |_| false).into_iter().min()?
    };
    let leftover =
        Leftover { span: body.graph[first_use].span, ..judge(body, &flow, (origin, subject), family, outcomes)? };
    let mut users = context.linked(Link::Holds(body.unit.name.start)).peekable();
    let only_leaves_main = body.unit.kind == UnitKind::Macro
        && !context.scope.file.is_header()
        && users.peek().is_some()
        && users.all(|(user, _)| user.is_main());
    (!(leftover.exits_early && only_leaves_main)).then_some(leftover)
}

/// A source file holds every use of its own wrapper, and all of them may clear, before it or after.
fn is_cleared_by_users(context: &Context, wrapper: &Body) -> bool {
    let mut users = context.linked(Link::Holds(wrapper.unit.name.start)).map(|(user, _)| user).collect::<Vec<_>>();
    users.dedup_by_key(|user| std::ptr::from_ref(*user));
    let clears = |user: &&Body| {
        let direct = user.graph.calls().filter(|(_, call)| !call.is(Role::ClearsLastError));
        let outcomes = direct.flat_map(|(node, call)| {
            user.flow.failure_outcomes(node, call.result, Extent::WhileRecorded(context.file))
        });
        let of_arguments =
            subjects(user.graph).flat_map(|(_, subject)| conduct(user.graph, subject, context.scope).outcomes);
        let is_ours = |outcome: &Outcome| {
            outcome.trail.delegate.is_some_and(|(file, name, _)| (file, name) == (context.file, wrapper.unit.name))
        };
        outcomes.chain(of_arguments).filter(is_ours).all(|outcome| outcome.trail.is_cleared)
    };
    !context.scope.file.is_header() && !users.is_empty() && users.iter().all(clears)
}

fn judge(
    body: &Body,
    flow: &Flow,
    (origin, subject): (NodeId, VarId),
    family: FamilyId,
    mut outcomes: Vec<Outcome>,
) -> Option<Leftover> {
    let last_read = outcomes.iter().filter_map(|outcome| outcome.trail.last_read).max();
    let is_passed_on = |outcome: &Outcome| matches!(outcome.ending, Ending::Yielded | Ending::HandedOn);
    let is_passed_on_later =
        outcomes.iter().any(|outcome| outcome.trail.carried_on_at.is_some() && is_passed_on(outcome));
    let is_harmless = |code: i64| {
        family.codes.iter().any(|&(name, number)| {
            number == code
                && family.last_error.is_some_and(|last| last.harmless.iter().any(|harmless| harmless == name))
        })
    };
    let is_wrapper = matches!(body.graph[subject].kind, VarKind::Argument(_));
    outcomes.retain(|outcome| {
        let is_left = match outcome.ending {
            _ if outcome.trail.carried_on_at.is_some() => {
                let ends_process = outcome.ending == Ending::Aborts || body.is_main();
                !is_passed_on_later && (outcome.trail.did_more_work || !ends_process)
            }
            _ if outcome.trail.is_cleared => false,
            Ending::Throws | Ending::Returns | Ending::Ends if body.is_main() => false,
            // The user of a macro that is not a check goes on from here, and may clear.
            Ending::Jumps | Ending::Ends if body.unit.kind == UnitKind::Macro && !is_wrapper => {
                outcome.trail.is_reported && outcome.ending == Ending::Ends
            }
            Ending::Throws | Ending::Returns | Ending::Ends | Ending::Jumps => true,
            Ending::Yielded | Ending::HandedOn | Ending::Aborts | Ending::RunsArgument => false,
        };
        is_left && outcome.trail.test.is_some() && !outcome.code.is_some_and(is_harmless)
    });
    let is_early_exit = |outcome: &Outcome| {
        outcome.trail.carried_on_at.is_none()
            && matches!(outcome.ending, Ending::Returns | Ending::Throws)
            && flow.is_failure_only(origin, outcome.at)
    };
    // The path that does most harm comes first.
    outcomes.sort_by_key(|outcome| (is_early_exit(outcome), outcome.code.is_none(), outcome.at));
    let exits_early = is_early_exit(outcomes.first()?);
    (!flow.is_exhausted()).then_some(Leftover {
        origin,
        subject,
        family,
        call: None,
        span: Span::default(),
        outcomes,
        last_read,
        exits_early,
    })
}

impl Leftover {
    fn draft(&self, context: &Context, body: &Body) -> Draft {
        let (graph, worst) = (body.graph, self.outcomes[0]);
        let clear = self.family.last_error.map_or("", |last| &last.get);
        let tolerated = self.outcomes.iter().all(|outcome| outcome.code == worst.code).then_some(worst.code).flatten();
        let code = tolerated.and_then(|code| self.family.get().codes.iter().find(|&&(_, number)| number == code));
        let what = match (self.call, code) {
            (Some(call), Some((code, _))) => format!("`{code}` from `{}`", context.text(call)),
            (Some(call), None) if graph[self.origin].event.call().is_some_and(|call| call.is(Role::Polls)) => {
                format!("a failure of `{}` other than \"not ready\"", context.text(call))
            }
            (Some(call), None) => format!("a failure of `{}`", context.text(call)),
            (None, Some((code, _))) => format!("`{code}`, tolerated by `{}`,", body.name),
            (None, None) => format!("a failure given to `{}`", body.name),
        };
        let (exit, exit_label) = match (worst.trail.carried_on_at, worst.ending) {
            (Some(next), _) => (next, "this runs with the error still recorded"),
            (_, Ending::Throws) => (worst.at, "this throws without clearing it"),
            (_, Ending::Jumps) => (worst.at, "this jumps away without clearing it"),
            (_, Ending::Returns) => (worst.at, "this returns without clearing it"),
            _ => (worst.at, "the error is still recorded here"),
        };
        let message = if self.exits_early {
            format!("{what} is still recorded if the caller recovers")
        } else {
            format!("{what} is tested but not cleared")
        };
        let statement = graph
            .nodes
            .iter()
            .take_while(|_| self.call.is_none())
            .find(|node| node.span == self.span)
            .map_or(graph[self.origin].statement, |node| node.statement);
        let mut draft = Draft::new(self.span, statement, message)
            .label(self.span, "a failure is also recorded as the thread's last error");
        if let Some(test) = worst.trail.test.filter(|&test| !graph[test].span.contains(self.span)) {
            draft = draft.label(graph[test].span, "the failure is seen here");
        }
        let help =
            format!("call `(void){clear}();` on every failing path, or the next launch check will report this error");
        draft.label(graph[exit].span, exit_label).help(help).remedy(self.remedy(body))
    }

    fn remedy(&self, body: &Body) -> Remedy {
        let graph = body.graph;
        if graph[self.origin].event.call().is_some_and(|call| call.varies) {
            return Remedy::None("the macro means something else under another `#if` arm");
        }
        let first_test = self.outcomes[0]
            .trail
            .test
            .filter(|&test| self.outcomes.iter().all(|outcome| outcome.trail.test == Some(test)));
        let branch = first_test.and_then(|test| match &graph[test].event {
            Event::Test(test) if test.constant.equals(Constant::ZERO) == Some(true) => test.branch.as_deref().copied(),
            _ => None,
        });
        let stored = match graph[self.subject].kind {
            VarKind::Parameter(_) => Some((body.code.tokens[body.unit.body.start].span, graph[self.subject].name)),
            _ => graph.nodes.get(graph[self.origin].next[0] as usize).and_then(|next| match next.event {
                Event::Store { to, value } if value == Value::Var(self.subject) && graph[to].kind == VarKind::Local => {
                    (next.in_block && !next.is_spliced && next.span.end + 1 == next.statement.end)
                        .then_some((next.statement, graph[to].name))
                }
                _ => None,
            }),
        };
        let is_expression = match graph[self.origin].event {
            Event::Argument { is_pasted, .. } => !is_pasted,
            ref event => event.call().is_some(),
        };
        let last_read = self.last_read.map(|read| (graph[read].statement, graph[read].in_block));
        Remedy::Clear(Clear {
            family: self.family,
            branch,
            stored,
            expression: is_expression.then_some(graph[self.origin].span),
            last_read,
        })
    }
}
