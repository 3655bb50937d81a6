use std::collections::{BTreeMap, BTreeSet};

use super::context::{Body, Context, Draft};
use crate::api::Role;
use crate::flow::{Constant, Event, Fact, NOWHERE, NodeId, Start, Value, VarId};
use crate::syntax::UnitKind;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Away {
    /// The call that switched the device on this path.
    switch: Option<NodeId>,
    /// Since then a callee may have switched back, or code looked at the saved device and may know that it is current.
    is_doubtful: bool,
}

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let (graph, flow) = (body.graph, &body.flow);
    if body.is_main() || body.unit.kind == UnitKind::Macro {
        return;
    }
    let switches = graph.calls().filter(|(_, call)| call.is(Role::SetsDevice));
    let targets: BTreeSet<_> = switches.map(|(_, call)| call.handle).collect();
    for (saved_at, save) in graph.calls().filter(|(_, call)| call.is(Role::GetsDevice)) {
        let Some(saved) = save.handle.filter(|&saved| !graph[saved].escapes() && flow.is_live_after(saved_at, saved))
        else {
            continue;
        };
        let goes_back = |target: &Option<VarId>| flow.copies_of(saved).any(|copy| *target == Some(copy));
        if !flow.copies_of(saved).any(|copy| targets.contains(&Some(copy))) || targets.iter().all(goes_back) {
            continue;
        }
        let (mut restores, mut exits) = (false, BTreeMap::new());
        flow.walk(
            Start { node: saved_at, subject: Some(saved), calls_succeed: false, tag: Away::default() },
            |at, path| {
                let Away { switch, is_doubtful } = path.tag;
                if let Some(switch) =
                    switch.filter(|&switch| graph[switch].next[0] == at).and_then(|switch| graph[switch].event.call())
                {
                    path.facts.set(switch.result, Some(Fact::Is(Constant::ZERO)));
                }
                if (switch.is_none() || is_doubtful) && !path.facts.has_subject() {
                    return false;
                }
                match graph[at].event {
                    Event::Call(ref call) if call.is(Role::SetsDevice) => {
                        let is_back = call.handle.is_some_and(|device| path.facts.is_subject(device));
                        restores |= is_back && switch.is_some();
                        path.tag = Away { switch: (!is_back).then_some(at), is_doubtful: false };
                    }
                    Event::Call(ref call) if call.handle == Some(saved) => return false,
                    Event::Use { var, .. } if path.facts.is_subject(var) => path.tag.is_doubtful = switch.is_some(),
                    Event::Store { to, value: Value::Var(from) } if path.facts.is_subject(from) => {
                        return !graph[to].escapes();
                    }
                    Event::Invoke { ref callee, is_message: false, .. } if switch.is_some() => {
                        path.tag.is_doubtful |= flow.effects(callee).sets_device;
                        return flow.effects(callee).stops.is_none();
                    }
                    Event::Opaque => return false,
                    Event::Throw if graph[at].is_spliced || graph[at].next[0] != NOWHERE => {}
                    Event::Return(_) | Event::End(_) | Event::Throw if !is_doubtful => {
                        exits.extend(switch.map(|switch| (at, switch)))
                    }
                    _ => {}
                }
                true
            },
        );
        // Every check macro after the switch is such an exit, for one cause.
        let first_hidden = exits.keys().copied().find(|&exit| graph[exit].is_spliced);
        for (&exit, &switch) in
            exits.iter().filter(|&(&exit, _)| restores && (!graph[exit].is_spliced || Some(exit) == first_hidden))
        {
            let (node, name) = (&graph[exit], context.quote(graph[saved].name));
            let draft = Draft::new(
                node.span,
                node.statement,
                format!("this exit does not switch back to the device saved in `{name}`"),
            );
            let draft = draft
                .label(graph[saved_at].span, "the caller's device is saved")
                .label(graph[switch].span, "the thread switches");
            let label = if node.is_spliced {
                "on failure this returns, with the thread on the other device"
            } else {
                "the thread stays on the other device"
            };
            drafts.push(
                draft.label(node.span, label).help("switch back on every path, best from the destructor of a guard"),
            );
        }
    }
}
