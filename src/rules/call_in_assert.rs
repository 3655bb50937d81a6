use super::context::Context;
use super::draft::Draft;
use super::remedy::Remedy;
use super::rewrite::Rewrite;
use crate::analysis::Body;
use crate::api;

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let dropped = body.graph.risky_arguments.iter().filter(|risky| risky.evaluation.may_drop);
    for risky in dropped.filter(|risky| !context.facts.keeps_assertions(risky.call)) {
        let (call, assert) = (context.full_name(risky.call_name), context.text(risky.macro_name));
        let (message, help) = match context.is_python() {
            true => (
                format!("`{call}` is not called under `python -O`"),
                "make the call outside the assertion, and raise an exception if it fails",
            ),
            false => (
                format!("`{call}` is not called in builds where `{assert}` is disabled"),
                "make the call outside the assertion, and check its status in every build",
            ),
        };
        let draft = Draft::new(risky.call, risky.statement, message)
            .label(risky.macro_name, "this can drop its argument")
            .label(risky.call, "then this never runs");
        let family = api::get().function(call).map(|function| function.family);
        let remedy =
            Remedy::Rewrite(Rewrite::MoveOutOfAssertion { statement: risky.statement, call: risky.call, family });
        drafts.push(draft.help(help).remedy(remedy));
    }
}
