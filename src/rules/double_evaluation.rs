use super::context::{Body, Context, Draft};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for risky in body.graph.risky_arguments.iter().filter(|risky| risky.handling.may_repeat) {
        let (call, wrapper) = (context.text(risky.call_name), context.text(risky.macro_name));
        let draft = Draft::new(risky.macro_name, risky.statement, format!("`{wrapper}` can call `{call}` twice"));
        let draft = draft
            .label(risky.macro_name, "this evaluates its argument more than once")
            .label(risky.call, "so this can run again");
        drafts.push(draft.help(format!("store the argument in a variable at the start of `{wrapper}`, and use that")));
    }
}
