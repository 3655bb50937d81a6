use super::context::Context;
use super::draft::Draft;
use super::remedy::Remedy;
use super::rewrite::Rewrite;
use super::root::Root;
use crate::analysis::Body;

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    for risky in body.graph.risky_arguments.iter().filter(|risky| risky.evaluation.may_repeat) {
        let (call, wrapper) = (context.full_name(risky.call_name), context.text(risky.macro_name));
        let mut draft = Draft::new(risky.macro_name, risky.statement, format!("`{wrapper}` can call `{call}` twice"))
            .label(risky.macro_name, "this evaluates its argument more than once")
            .root(Root::holding(context, risky.definition, "evaluates its argument more than once"));
        if risky.definition.file != body.function.id.file {
            draft = draft.step(risky.definition, "it is defined here");
        }
        let help = format!("store the argument in a variable at the start of `{wrapper}`, and use that");
        drafts.push(
            draft
                .label(risky.call, "so this can run again")
                .help(help)
                .remedy(Remedy::Rewrite(Rewrite::StoreArgument(*risky))),
        );
    }
}
