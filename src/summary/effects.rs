//! What calling a function does, from its body or, with no body in reach, what cannot be ruled out.

use super::definition::{Key, with_bodies};
use super::library::{File, Library};
use super::scope::Scope;
use crate::api::Role;
use crate::flow::{self, Call, Effects, Ending, Event, Extent, Flow, NOWHERE, NodeId, Stop, Target};
use crate::limits;
use crate::syntax::{Definition, is_upper_case};

impl Library {
    pub fn effects_of(&self, file: &File, definition: &Definition, depth: u8) -> Effects {
        self.effects.get_or(Key::new(file, definition, 0, depth), || {
            let scope = Scope::new(self, file, depth + 1);
            let variants = with_bodies(file, definition, |code, unit| {
                let lowered = flow::lower(file.id, code, unit, None, limits::MACRO_NODES, &scope).ok()?;
                let flow = Flow::new(&lowered.graph, &scope, None);
                Some(read(&flow, definition.returns.is_some())).filter(|_| !flow.is_exhausted())
            });
            variants.into_iter().map(|effects| effects.unwrap_or(ANYTHING)).reduce(either).unwrap_or(ANYTHING)
        })
    }
}

const ANYTHING: Effects = Effects {
    checks_last_error: true,
    clears_last_error: true,
    synchronizes: true,
    sets_device: true,
    releases_all: true,
    may_stop: true,
    stops: None,
    throws_on_failure: false,
    returns_uncleared: false,
    only_reports: false,
    is_guess: true,
};

/// For a call that reaches one of two definitions: what silences a rule holds if either does it, the rest if both do.
pub fn either(left: Effects, right: Effects) -> Effects {
    Effects {
        checks_last_error: left.checks_last_error || right.checks_last_error,
        clears_last_error: left.clears_last_error || right.clears_last_error,
        synchronizes: left.synchronizes || right.synchronizes,
        sets_device: left.sets_device || right.sets_device,
        releases_all: left.releases_all || right.releases_all,
        may_stop: left.may_stop || right.may_stop,
        stops: left.stops.filter(|_| left.stops == right.stops),
        throws_on_failure: left.throws_on_failure && right.throws_on_failure,
        returns_uncleared: left.returns_uncleared && right.returns_uncleared,
        only_reports: left.only_reports || right.only_reports,
        is_guess: left.is_guess || right.is_guess,
    }
}

fn read(flow: &Flow, returns_status: bool) -> Effects {
    let mut effects = Effects::default();
    let (mut returns, mut throws, mut makes_other_calls) = (false, false, false);
    for (id, node) in flow.graph.iter().filter(|&(id, _)| flow.is_reachable(id)) {
        let is_usual = flow.runs_on_success(id);
        match &node.event {
            Event::Call(call) => {
                effects.checks_last_error |= is_usual && call.is(Role::ReadsLastError) && flow.is_check(id, call);
                effects.clears_last_error |= is_usual && call.is(Role::ClearsLastError);
                effects.synchronizes |= call.is(Role::Synchronizes);
                effects.sets_device |= call.is(Role::SetsDevice);
                effects.releases_all |= is_usual && call.is(Role::ReleasesAll);
                effects.returns_uncleared |= returns_status && returns_uncleared(flow, id, call);
                makes_other_calls |= !call.is(Role::ReadsLastError) && !call.is(Role::Synchronizes);
            }
            Event::Invoke { callee, is_caught } if is_usual => {
                let inner = flow.effects(callee);
                // A guess about a callee is too weak to silence this function's callers as well.
                if !inner.is_guess || inner.checks_last_error && is_usual && flow.graph.nodes.len() < 16 {
                    effects.checks_last_error |= inner.checks_last_error;
                    effects.clears_last_error |= inner.clears_last_error;
                    effects.is_guess |= inner.is_guess;
                }
                effects.synchronizes |= inner.synchronizes;
                effects.sets_device |= inner.sets_device && !inner.is_guess;
                effects.releases_all |= inner.releases_all && !inner.is_guess;
                effects.may_stop |= inner.may_stop;
                effects.throws_on_failure |= inner.throws_on_failure && !is_caught;
            }
            Event::Abort => effects.may_stop |= is_usual,
            Event::Throw if node.next[0] == NOWHERE => {
                (effects.may_stop, throws) = (effects.may_stop || is_usual, true)
            }
            Event::Return(_) | Event::End(_) | Event::Opaque => returns = true,
            _ => {}
        }
    }
    let may_throw = throws || flow.graph.has(|event| matches!(event, Event::Invoke { .. }));
    effects.throws_on_failure |=
        may_throw && flow.graph.calls().any(|(id, call)| flow.throwing_check(id, call).is_some());
    effects.stops = if returns { stop_in_callee(flow) } else { Some(if throws { Stop::Throw } else { Stop::Abort }) };
    let tests = flow.graph.has(|event| matches!(event, Event::Test(_)));
    effects.only_reports = effects.checks_last_error && tests && !makes_other_calls;
    effects
}

/// A body that runs straight into a call that never returns does not return either.
fn stop_in_callee(flow: &Flow) -> Option<Stop> {
    let straight = flow.graph.nodes.iter().take_while(|node| node.next[1] == NOWHERE);
    straight
        .filter_map(
            |node| if let Event::Invoke { callee, .. } = &node.event { flow.effects(callee).stops } else { None },
        )
        .next()
}

fn returns_uncleared(flow: &Flow, node: NodeId, call: &Call) -> bool {
    let records = match call.target {
        Target::Api(_) => call.family.last_error.is_some() && !call.is(Role::ReadsLastError) && !call.is(Role::Polls),
        Target::Project(callee) => flow.effects(&callee).returns_uncleared,
    };
    records
        && flow
            .failure_outcomes(node, call.result, Extent::WhileFailing)
            .iter()
            .any(|outcome| outcome.ending == Ending::Yielded && !outcome.trail.is_cleared)
}

/// With no definition, a name is never grounds for a finding. It only decides whether to stay silent.
pub fn guess(name: &str, is_declared: bool, is_member: bool) -> Effects {
    let lower = name.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    let is_macro = !is_declared && is_upper_case(name);
    let logs = has(&["log", "print", "warn", "info", "debug", "trace", "report", "message"]);
    let is_fatal =
        has(&["fatal", "abort", "die", "exit", "panic", "throw", "terminate", "raise", "quit", "unreachable"]);
    let is_about_errors = has(&["err", "fail", "check", "assert", "verify", "safe"]);
    let is_about_gpu = has(&["cuda", "gpu", "hip", "kernel", "launch", "last", "device"]);
    let checks = (is_about_errors
        && (is_about_gpu || (is_macro && has(&["check", "safe"])) || has(&["checkerr", "check_err", "clear"])))
        || (is_macro && is_about_gpu && !logs);
    Effects {
        checks_last_error: checks,
        clears_last_error: checks,
        synchronizes: checks || has(&["sync", "wait", "finish", "barrier"]),
        sets_device: has(&["device", "gpu", "restore"]),
        may_stop: is_fatal || (!logs && (is_about_errors || !(is_declared || is_member))),
        is_guess: true,
        ..Effects::default()
    }
}
