use super::check_remedy;
use super::clues;
use super::context::Context;
use super::draft::Draft;
use super::remedy::{Intent, Remedy};
use super::root::Root;
use crate::analysis::{Body, ThrowingCheck};
use crate::api::Role;
use crate::ir::{NoThrow, Node};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let Some(reason) = body.function.no_throw else { return };
    let mut checks = body.flow.throwing_checks().peekable();
    if checks.peek().is_none()
        || (reason == NoThrow::Destructor && context.scope.destructor_may_throw(body.function.scope))
    {
        return;
    }
    let place = match reason {
        NoThrow::Destructor => "a destructor",
        NoThrow::Declared => "a `noexcept` function",
        NoThrow::Deleter => "a smart pointer's deleter",
        NoThrow::Deallocate => "an allocator's `deallocate`, which destructors call",
    };
    let draft = |at: &Node, what: String| {
        Draft::at(at, format!("{what} throws on failure, in {place}"))
            .label(at.span, "an exception from here ends the process")
            .help("log the failure and carry on: after a kernel fault, and at exit, every free fails")
    };
    // In `pool().release(p)` both calls may throw, and the last is the one that the statement is about.
    let mut checks: Vec<_> = checks.collect();
    checks.reverse();
    checks.dedup_by_key(|found| match *found {
        ThrowingCheck::InCallee { node, .. } => Ok(body.graph[node].statement),
        ThrowingCheck::Own { node, .. } => Err(node),
    });
    let draft = |found| match found {
        ThrowingCheck::Own { node, call, test, throw } => {
            let (thrown, name) = (&body.graph[throw], context.text(call.name));
            let check = if thrown.is_spliced { thrown } else { &body.graph[test.unwrap_or(node)] };
            let what = if body.graph[node].is_spliced { format!("`{name}`") } else { format!("the check of `{name}`") };
            draft(check, what).remedy(match call.is(Role::Cleanup) {
                true => check_remedy::swap_check(&body.graph[node], thrown, Intent::Release),
                false => Remedy::None("only a failed free or destroy is safe to log and ignore"),
            })
        }
        ThrowingCheck::InCallee { node, call, check } => {
            let name = call.callee().map(|callee| callee.name).unwrap_or_default();
            draft(&body.graph[node], format!("a CUDA check in `{name}`"))
                .step(check, "a failure of this is thrown")
                .root(Root::holding(context, check, "throws on a CUDA failure, and is called where nothing may throw"))
                .remedy(Remedy::None("the check is in a function that other callers share"))
        }
    };
    drafts.extend(checks.into_iter().rev().map(|it| draft(it).evidence(clues::of_throwing_check(context, body, it))));
}
