use super::context::Context;
use super::draft::Draft;
use super::remedy::Remedy;
use super::unreachable_fallback;
use crate::analysis::Body;
use crate::ir::{ConstantTest, Mistake};

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    if !context.is_python() {
        return unreachable_fallback::check(context, body, drafts);
    }
    for &ConstantTest { node, call, test, mistake, ref needs_index } in &body.graph.constant_tests {
        let (result, origin) = (&body.graph[node], &body.graph[call]);
        let Some(name) = origin.event.call().map(|call| context.text(call.name)) else { continue };
        let (message, label, help) = match mistake {
            Mistake::TupleAsCode => (
                format!("the tuple that `{name}` returns is compared with a code"),
                "a tuple never equals a code, whatever the status",
                "compare the first item of the tuple, `[0]`",
            ),
            Mistake::TupleAsTruth => (
                format!("the tuple that `{name}` returns is tested for truth"),
                "a tuple with a status in it is always true",
                "compare the first item of the tuple, `[0]`, with the success code",
            ),
            Mistake::EnumAsTruth => (
                format!("the enum that `{name}` returns is tested for truth"),
                "every value of PyTorch's enum is true, even `success`",
                "compare it with 0, or give it to `torch.cuda.check_error`",
            ),
        };
        let remedy = match mistake {
            Mistake::TupleAsCode if !needs_index.is_empty() => Remedy::TakeStatus(needs_index.clone()),
            Mistake::TupleAsCode => Remedy::None("`[0]` cannot simply be put after this expression"),
            _ => Remedy::None("the test may take true for success or for failure"),
        };
        let mut draft = Draft::at(result, message).about(origin);
        if !test.contains(origin.span) {
            draft = draft.label(origin.span, "the result comes from here");
        }
        drafts.push(draft.label(result.span, label).help(help).remedy(remedy));
    }
}
