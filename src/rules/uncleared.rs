//! `uncleared-error` and `uncleared-early-exit`: a tested failure that stays recorded.

use super::clear_remedy;
use super::context::Context;
use super::draft::Draft;
use super::ineffective_clear::SHARED_CLEAR;
use super::remedy::GENERATED_MARK;
use super::root::Root;
use crate::analysis::{Body, Ending, FailurePath, UnclearedFailure};
use crate::api::Role;

pub fn uncleared_error(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    check(context, body, false, drafts);
}

pub fn uncleared_early_exit(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    check(context, body, true, drafts);
}

fn check(context: &Context, body: &Body, exits_early: bool, drafts: &mut Vec<Draft>) {
    // A generated macro that leaves the error recorded does so on purpose.
    if body.function.is_macro() && context.text(body.function.span).contains(GENERATED_MARK) {
        return;
    }
    let failures = context.uncleared_failures(body);
    let wanted = failures.iter().filter(|it| it.exits_early == exits_early && !takes_second_failure(body, it));
    drafts.extend(wanted.map(|it| draft(context, body, it)));
}

/// Whether the error stays only if another check throws before the code gets to deal with it.
fn takes_second_failure(body: &Body, failure: &UnclearedFailure) -> bool {
    let is_interrupted = |path: &FailurePath| {
        let throw = &body.graph[path.at];
        let is_of_other_check = path.state.test.is_some_and(|test| body.graph[test].statement != throw.statement);
        path.verdict == Ending::Throws
            && path.carried_on_at().is_none()
            && throw.is_spliced
            && is_of_other_check
            && !body.flow.is_failure_only(failure.origin, path.at)
    };
    !failure.exits_early && failure.paths.iter().all(is_interrupted)
}

/// The subject of the message.
fn what_fails(context: &Context, body: &Body, failure: &UnclearedFailure) -> String {
    let only =
        failure.paths[0].codes.only.filter(|&code| failure.paths.iter().all(|path| path.codes.only == Some(code)));
    let (code, wrapper) = (only.and_then(|code| failure.family.code_name(code)), body.function.name);
    match (body.graph[failure.origin].event.call(), code) {
        (Some(call), Some(code)) => format!("`{code}` from `{}`", context.full_name(call.name)),
        (Some(call), None) if call.is(Role::Polls) => {
            format!("a failure of `{}` other than \"not ready\"", context.full_name(call.name))
        }
        (Some(call), None) => format!("a failure of `{}`", context.full_name(call.name)),
        (None, Some(code)) if failure.exits_early => format!("`{code}` given to `{wrapper}`"),
        (None, Some(code)) => format!("`{code}`, tolerated by `{wrapper}`,"),
        (None, None) => format!("a failure given to `{wrapper}`"),
    }
}

fn draft(context: &Context, body: &Body, failure: &UnclearedFailure) -> Draft {
    let (graph, worst, shown) = (body.graph, &failure.paths[0], &body.graph[failure.shown_at]);
    let (exit, exit_label) = match (worst.carried_on_at(), worst.verdict) {
        (Some(next), _) => (next, "this runs with the error still recorded"),
        (_, Ending::Throws) => (worst.at, "this throws without clearing it"),
        (_, Ending::Jumps) => (worst.at, "this jumps away without clearing it"),
        (_, Ending::Returns) => (worst.at, "this returns without clearing it"),
        _ => (worst.at, "the error is still recorded here"),
    };
    let what = what_fails(context, body, failure);
    let message = match failure.exits_early {
        true => format!("{what} is still recorded if the caller recovers"),
        false => format!("{what} is tested but not cleared"),
    };
    let mut draft = Draft::at(shown, message)
        .about(&graph[failure.origin])
        .label(shown.span, "a failure is also recorded as the thread's last error");
    if let Some((source, _)) =
        graph[failure.origin].event.call().and_then(|call| body.flow.summary(call).returned_uncleared)
    {
        let root = Root::holding(context, source, "returns a failure that is still recorded");
        draft = draft.step(source, "it returns the status of this call, uncleared").root(root);
    }
    if let Some(test) = worst.state.test.filter(|&test| !graph[test].span.contains(shown.span)) {
        draft = draft.label(graph[test].span, "the failure is seen here");
    }
    let clear = failure.family.last_error.map_or("", |last| &last.get);
    let help = match context.is_python() {
        true if context.scope.file.is_cython() => {
            format!("call `{clear}()` on every failing path, or the next launch check will report this error")
        }
        true => format!("on every failing path call {SHARED_CLEAR}, or its next operation will raise this error"),
        false => {
            format!("call `(void){clear}();` on every failing path, or the next launch check will report this error")
        }
    };
    draft.label(graph[exit].span, exit_label).help(help).remedy(clear_remedy::clear(context, body, failure))
}
