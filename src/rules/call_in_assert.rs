use super::context::{Body, Context, Draft};
use crate::source::Span;

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for risky in
        body.graph.risky_arguments.iter().filter(|risky| risky.handling.may_drop && !is_debug_only(context, risky.call))
    {
        let (call, assert) = (context.text(risky.call_name), context.text(risky.macro_name));
        let draft = Draft::new(
            risky.call,
            risky.statement,
            format!("`{call}` is not called in builds where `{assert}` is disabled"),
        );
        let draft =
            draft.label(risky.macro_name, "this can drop its argument").label(risky.call, "then this never runs");
        drafts.push(draft.help("make the call outside the assertion, and check its status in every build"));
    }
}

/// The code is itself only for debug builds, or the file keeps its assertions in all of them.
fn is_debug_only(context: &Context, call: Span) -> bool {
    let (conditionals, text) = (&context.parsed.conditionals, &context.source.text);
    let mut conditions = conditionals.requirements(conditionals.arm_at(call.start));
    conditions.any(|(condition, holds)| condition.contains("DEBUG") && holds != condition.contains("NDEBUG"))
        || conditionals
            .directives
            .iter()
            .any(|(line, _)| line.word(text) == "undef" && context.text(line.name(text)) == "NDEBUG")
}
