use super::context::Context;
use super::draft::Draft;
use super::remedy::Remedy;
use super::rewrite::Rewrite;
use crate::analysis::{Action, Next, Start, Step, Typestate};
use crate::ir::{Call, Constant, Event, NodeId, PlaceId, PlaceKind, Usage, Value};
use crate::lifetimes::{Holders, Tracked};

/// Follows a call's output along one side of the test of its status.
struct Output<'a> {
    tracked: &'a Tracked<'a>,
    test: NodeId,
    edge: usize,
}

impl Typestate for Output<'_> {
    type State = ();
    /// Whether the use relies on the value, rather than printing, testing or releasing it.
    type Verdict = bool;
    const CALLS_SUCCEED: bool = false;

    fn step(&mut self, step: &Step<()>, _: &mut ()) -> Next<bool> {
        let (graph, mut is_named) = (self.tracked.graph, false);
        graph.each_place(&graph[step.node].event, |place| is_named |= step.holds_subject(place));
        match (step.action, &graph[step.node].event) {
            (_, Event::Store { value, .. }) if !value.pointer().is_some_and(|from| step.holds_subject(from)) => {
                Next::Go
            }
            (Action::Opaque, _) => Next::End(false),
            (_, Event::Use { usage: Usage::Read, .. } | Event::Test(_) | Event::Store { .. }) if is_named => {
                Next::End(matches!(step.action, Action::IsStored))
            }
            _ if is_named => {
                let treatment = self.tracked.touch(step.node, &Holders::of(step.holders()));
                Next::End(
                    !treatment.may_release
                        && treatment.acquisition.is_none()
                        && !matches!(&graph[step.node].event, Event::Call(it) if it.arguments.iter().any(|it| matches!(it, Value::AddressOf(place) if step.holds_subject(*place)))),
                )
            }
            _ if step.is_subject_lost() => Next::Stop,
            _ => Next::Go,
        }
    }

    fn allows(&self, node: NodeId, edge: usize) -> bool {
        node != self.test || edge == self.edge
    }

    fn forgets_status(&self) -> bool {
        true
    }
}

pub fn check(context: &Context, tracked: &Tracked, drafts: &mut Vec<Draft>) {
    drafts.extend(
        tracked
            .graph
            .calls()
            .filter(|(_, call)| call.api().is_some())
            .filter_map(|(node, call)| inverted(context, tracked, node, call)),
    );
}

fn inverted(context: &Context, tracked: &Tracked, node: NodeId, call: &Call) -> Option<Draft> {
    let (graph, flow) = (tracked.graph, &tracked.flow);
    let is_local = |&place: &PlaceId| graph[place].kind == PlaceKind::Local && !tracked.outlives(place);
    let mut outputs =
        call.arguments.iter().filter_map(|value| if let Value::AddressOf(place) = *value { Some(place) } else { None });
    let output =
        outputs.next().filter(is_local).filter(|_| outputs.next().is_none() && tracked.copy_sides(call).is_empty())?;
    let is_own_branch = |&use_: &NodeId| matches!(&graph[use_].event, Event::Test(test) if test.verdict.is_none() && test.constant.number() == Some(0) && !graph[use_].is_spliced);
    let uses = flow.uses_of(call.status()?.0, |_| true);
    let test = uses
        .iter()
        .copied()
        .filter(|&it| it > node && matches!(graph[it].event, Event::Test(_)))
        .min()
        .filter(is_own_branch)?;
    let Event::Test(tested) = &graph[test].event else { return None };
    let is_status_itself = !graph[tested.place].is_verdict && !matches!(tested.constant, Constant::Symbol(_));
    let follow = |edge| flow.follow(Start::after(node, Some(output), ()), &mut Output { tracked, test, edge });
    if !is_status_itself || !follow(0).is_empty() {
        return None;
    }
    let used = follow(1).into_iter().find(|outcome| outcome.verdict && outcome.is_sure)?;
    let is_preset = |at: NodeId| at < node && matches!(graph[at].event, Event::Store { value: Value::Constant(_), .. });
    let returns_default = call.api()?.acquires.is_none()
        && matches!(graph[used.at].event, Event::Return(_))
        && tested.branch.as_ref().is_some_and(|branch| !branch.then_is_equal)
        && tracked.mentions(output).any(is_preset);
    if returns_default {
        return None;
    }
    let (name, output) = (context.text(call.name), graph[output].name);
    let draft = Draft::at(&graph[node], format!("`{output}` is used only where `{name}` has failed"))
        .label(graph[node].span, "success is zero, so it counts as false")
        .label(graph[used.at].span, "only a failure gets here");
    let (family, branch) = (call.family?, tested.branch.as_deref().copied());
    let remedy = Remedy::Rewrite(Rewrite::Invert { test: graph[test].span, call: graph[node].span, branch, family });
    Some(draft.help(format!("compare the status with `{}`, the other way round", family.status.success)).remedy(remedy))
}
