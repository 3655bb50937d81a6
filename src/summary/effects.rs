//! What calling a function does, from its body or, with no body in reach, what cannot be ruled out.

use super::definition::{Key, with_bodies};
use super::file::File;
use super::guess::{Hint, Hints};
use super::library::Library;
use super::scope::Scope;
use crate::api::{self, Role};
use crate::flow::{self, Call, Callee, Effects, Ending, Event, Extent, Flow, NOWHERE, NodeId, Stop, Target};
use crate::limits;
use crate::source::Span;
use crate::syntax::{self, Code, Definition, Kind};

impl Library {
    pub fn effects_of(&self, file: &File, definition: &Definition, depth: u8) -> Effects {
        self.effects.get_or(Key::new(file, definition, 0, depth), || {
            if definition.span.range().len() > limits::HELPER_BYTES >> (2 * depth) {
                return by_names(file, definition.span);
            }
            let scope = Scope::new(self, file, depth + 1);
            let is_fatal =
                |callee: &Callee| Hints::of(self.file(callee.file).source.slice(callee.name)).has(Hint::Fatal);
            let variants = with_bodies(file, definition, |code, unit| {
                let lowered = flow::lower(file.id, code, unit, None, limits::MACRO_NODES, &scope).ok()?;
                let flow = Flow::new(&lowered.graph, &scope, None);
                Some(read(&flow, definition.returns.is_some_and(|family| family.last_error.is_some()), is_fatal))
                    .filter(|_| !flow.is_exhausted())
            });
            variants.into_iter().map(|effects| effects.unwrap_or(ANYTHING)).reduce(either).unwrap_or(ANYTHING)
        })
    }
}

/// For a lambda, or a function too long to be a mere helper: the names that it calls say enough.
pub fn by_names(file: &File, span: Span) -> Effects {
    let tokens = syntax::lex(file.text(), span).tokens;
    let code = Code { source: file.text(), tokens: &tokens };
    let launches = code.all().indices().any(|index| code.is_launch(index));
    let mut effects =
        Effects { launches, may_stop: tokens.iter().any(|token| token.kind == Kind::Throw), ..Effects::default() };
    for index in
        code.all().indices().filter(|&index| code.kind(index) == Kind::Name && code.kind(index + 1) == Kind::OpenParen)
    {
        let name = code.text(index);
        match api::get().function(name) {
            Some(function) => {
                effects.checks_last_error |= function.is(Role::ReadsLastError);
                effects.synchronizes |= function.is(Role::Synchronizes);
                effects.sets_device |= function.is(Role::SetsDevice);
                effects.releases_all |= function.is(Role::ReleasesAll);
            }
            None => {
                // What takes a call as its argument checks that call, not the last error.
                let takes_call = code.kind(index + 3) == Kind::OpenParen;
                let hints = if takes_call { Hints::default() } else { Hints::of(name) };
                effects.checks_last_error |=
                    hints.has(Hint::Errors) && hints.has(Hint::Gpu) && !hints.has(Hint::Describes);
                effects.synchronizes |= hints.has(Hint::Waits);
                effects.may_stop |= hints.has(Hint::Fatal);
            }
        }
    }
    Effects {
        clears_last_error: effects.checks_last_error,
        is_guess: effects.checks_last_error || effects.may_stop,
        ..effects
    }
}

const ANYTHING: Effects = Effects {
    checks_last_error: true,
    clears_last_error: true,
    launches: true,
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
        launches: left.launches || right.launches,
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

fn read(flow: &Flow, returns_status: bool, is_fatal: impl Fn(&Callee) -> bool) -> Effects {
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
            Event::Invoke { callee, is_caught, .. } if is_usual => {
                let inner = flow.effects(callee);
                // A guess about a callee is too weak to silence this function's callers as well.
                if !inner.is_guess || inner.checks_last_error && is_usual && flow.graph.nodes.len() < 16 {
                    effects.checks_last_error |= inner.checks_last_error;
                    effects.clears_last_error |= inner.clears_last_error;
                    effects.is_guess |= inner.is_guess;
                }
                effects.synchronizes |= inner.synchronizes;
                effects.launches |= inner.launches;
                effects.sets_device |= inner.sets_device && !inner.is_guess;
                effects.releases_all |= inner.releases_all && !inner.is_guess;
                effects.may_stop |= inner.may_stop && (!inner.is_guess || is_fatal(callee));
                effects.throws_on_failure |= inner.throws_on_failure && !is_caught;
            }
            Event::Launch(..) => effects.launches = true,
            Event::Abort => effects.may_stop |= is_usual,
            Event::Throw if node.next[0] == NOWHERE => {
                (effects.may_stop, throws) = (effects.may_stop || is_usual, true)
            }
            Event::Return(_) | Event::End(_) | Event::Opaque => returns = true,
            _ => {}
        }
    }
    let is_thrower = |event: &Event| matches!(event, Event::Invoke { callee, .. } if flow.effects(callee).stops == Some(Stop::Throw));
    let may_throw = throws || (flow.graph.calls().next().is_some() && flow.graph.has(is_thrower));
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
