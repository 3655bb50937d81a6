use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use super::draft::Draft;
use crate::analysis::{Action, Body, Exit, Next, Start, Step, Typestate};
use crate::api::Role;
use crate::ir::{CallContext, NodeId, PlaceId};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Device {
    Saved,
    /// This call switched to another one.
    Away(NodeId),
    /// Since the switch a callee may have switched back, or code looked at the saved device and may know it is current.
    Unsure,
}

struct Restore<'a> {
    body: &'a Body<'a>,
    saved: PlaceId,
    /// Some path does switch back, so the function means to.
    is_intended: bool,
}

impl Typestate for Restore<'_> {
    type State = Device;
    type Verdict = ();
    const CALLS_SUCCEED: bool = false;

    fn step(&mut self, step: &Step<Device>, device: &mut Device) -> Next<()> {
        let is_away = matches!(device, Device::Away(_));
        match step.action {
            _ if !is_away && step.is_subject_lost() => return Next::Stop,
            Action::Call(call) if call.is(Role::SetsDevice) => {
                let is_back = call.read_handle().is_some_and(|target| step.holds_subject(target));
                self.is_intended |= is_back && *device != Device::Saved;
                *device = if is_back { Device::Saved } else { Device::Away(step.node) };
            }
            Action::Call(call) if call.handle() == Some(self.saved) => return Next::Stop,
            Action::IsRead | Action::IsCompared | Action::IsHandedOver if is_away => *device = Device::Unsure,
            Action::Call(call) if *device != Device::Saved && call.context != CallContext::Message => {
                let summary = self.body.flow.summary(call);
                if summary.stops.is_certain() {
                    return Next::Stop;
                }
                *device = if summary.sets_device.is_possible() { Device::Unsure } else { *device };
            }
            Action::IsStored | Action::Opaque => return Next::Stop,
            Action::Exit(Exit::Throw) if self.body.graph[step.node].is_spliced => {}
            Action::Exit(Exit::Return | Exit::WithSubject | Exit::End | Exit::Throw) if is_away => return Next::End(()),
            _ => {}
        }
        Next::Go
    }

    /// A switch that fails has not left the saved device.
    fn assumes_zero(&self, node: NodeId, _: PlaceId) -> bool {
        self.body.graph[node].event.call().is_some_and(|call| call.is(Role::SetsDevice))
    }
}

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let (graph, flow) = (body.graph, &body.flow);
    if body.function.is_main() || body.function.is_macro() {
        return;
    }
    let switches = graph.calls().filter(|(_, call)| call.is(Role::SetsDevice));
    let targets: BTreeSet<_> = switches.map(|(_, call)| call.read_handle()).collect();
    for (saved_at, save) in graph.calls().filter(|(_, call)| call.is(Role::GetsDevice) && !targets.is_empty()) {
        let is_kept = |&saved: &PlaceId| !graph[saved].escapes() && flow.is_live_after(saved_at, saved);
        let Some(saved) = save.written_handle().filter(is_kept) else { continue };
        let copies = flow.copies_of(saved);
        let goes_back = |target: &Option<PlaceId>| target.is_some_and(|target| copies.contains(&target));
        if !targets.iter().any(goes_back) || targets.iter().all(goes_back) {
            continue;
        }
        let mut rule = Restore { body, saved, is_intended: false };
        let outcomes = flow.follow(Start::after(saved_at, Some(saved), Device::Saved), &mut rule);
        let sure = outcomes.iter().filter(|outcome| outcome.is_sure && rule.is_intended);
        let exits: BTreeMap<_, _> = sure.map(|outcome| (outcome.at, outcome.state)).collect();
        // Every check macro after the switch is such an exit, for one cause.
        let first_hidden = exits.keys().copied().find(|&exit| graph[exit].is_spliced);
        for (exit, device) in
            exits.into_iter().filter(|&(exit, _)| !graph[exit].is_spliced || Some(exit) == first_hidden)
        {
            let (Device::Away(switch), exit) = (device, &graph[exit]) else { continue };
            let label = match exit.is_spliced {
                true => "on failure this returns, with the thread on the other device",
                false => "the thread stays on the other device",
            };
            let name = context.quote(graph[saved].span);
            let draft = Draft::at(exit, format!("this exit does not switch back to the device saved in `{name}`"))
                .label(graph[saved_at].span, "the caller's device is saved")
                .label(graph[switch].span, "the thread switches")
                .label(exit.span, label);
            drafts.push(draft.help("switch back on every path, best from the destructor of a guard"));
        }
    }
}
