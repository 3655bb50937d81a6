use super::context::Context;
use super::draft::Draft;
use super::ran::FileRun;
use crate::ir::Event;
use crate::source::Span;

const ARCH: &str = "__CUDA_ARCH__";

pub fn check(context: &Context, _: &FileRun, drafts: &mut Vec<Draft>) {
    for line in context.facts.conditions_naming(ARCH) {
        if compares_version(context.text(line)) && is_host_code(context, line) {
            let draft =
                Draft::new(line, line, format!("host code compares `{ARCH}`, which is not defined for the host"))
                    .label(line, "this goes the same way on every GPU");
            drafts.push(draft.help("ask the device for its compute capability at run time"));
        }
    }
}

/// A condition that also asks for it to be undefined was written with the host in mind.
fn compares_version(condition: &str) -> bool {
    let plain: String = condition.chars().filter(|it| !it.is_whitespace() && !"()".contains(*it)).collect();
    let compares = |rest: &str| {
        let version = rest.trim_start_matches(['<', '>', '=', '!']);
        version.len() < rest.len() && version.chars().take_while(char::is_ascii_digit).count() >= 3
    };
    plain.split(ARCH).skip(1).any(compares) && !plain.contains(&format!("!defined{ARCH}"))
}

/// A header may be compiled as device code whole, so there it takes a launch or a CUDA call to tell.
fn is_host_code(context: &Context, line: Span) -> bool {
    let Some(function) = context.scope.host_function_around(line.start) else { return false };
    let Some(lowered) = context.file.callers.summaries.lowered(function) else { return false };
    let is_cuda =
        |event: &Event| matches!(event, Event::Launch(_)) || event.call().is_some_and(|it| it.api().is_some());
    lowered.iter().all(|it| !it.is_device || !it.span.contains(line))
        && (!context.scope.file.is_header() || lowered.iter().any(|it| it.graph.has(is_cuda)))
}
