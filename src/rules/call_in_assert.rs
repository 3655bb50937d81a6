use super::context::Context;
use super::draft::Draft;
use crate::analysis::Body;

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let dropped = body.graph.risky_arguments.iter().filter(|risky| risky.evaluation.may_drop);
    for risky in dropped.filter(|risky| !context.facts.keeps_assertions(risky.call)) {
        let (call, assert) = (context.text(risky.call_name), context.text(risky.macro_name));
        let message = format!("`{call}` is not called in builds where `{assert}` is disabled");
        let draft = Draft::new(risky.call, risky.statement, message)
            .label(risky.macro_name, "this can drop its argument")
            .label(risky.call, "then this never runs");
        drafts.push(draft.help("make the call outside the assertion, and check its status in every build"));
    }
}
