//! The graphs and summaries of one file, as text.

use super::findings::Linter;
use super::{check, python};
use crate::analysis::{Callers, Summaries};
use crate::execution::Query;
use crate::index::File;
use crate::ir::{self, Function, FunctionKind};
use crate::report::Failure;

/// Those of `only`, if a name is given. The failures are the functions that are past a limit.
pub fn dump(
    Linter { program, learned }: Linter,
    file: &File,
    only: Option<&str>,
    is_whole: bool,
) -> Result<(Vec<String>, Vec<Failure>), Failure> {
    let summaries = Summaries::new(program);
    let (scope, query) = (summaries.scope(file.id), Query::new(&summaries, &learned.facts));
    let translation = match file.is_python() {
        true => python::translate(&scope)?.0,
        false => check::translate(&scope, &check::parse(file)?, false)?,
    };
    let lowered_callers = boxcar::Vec::new();
    let callers = Callers::new(&summaries, &lowered_callers);
    let is_wanted = |name: ir::Name| only.is_none_or(|only| only == name.text());
    let mut functions: Vec<&Function> =
        translation.definitions.iter().flat_map(|all| all.iter()).filter(|function| is_wanted(function.name)).collect();
    functions.sort_by_key(|function| function.span.start);
    let mut lines = Vec::new();
    for function in functions {
        let kind = format!("{:?}", function.kind).to_lowercase();
        let owner = if function.is_member { format!("{}::", function.scope) } else { String::new() };
        lines.push(format!("{kind} {owner}{}, line {}", function.name, file.source.line_of(function.id.at)));
        let mut details = ir::print(if is_whole { function.whole() } else { &function.graph }, &file.source);
        if matches!(function.kind, FunctionKind::Function | FunctionKind::Lambda) {
            details.extend(summaries.of_function(function.id).lines().iter().map(|line| format!("summary: {line}")));
            details.extend(query.facts(function.id).lines());
            details.extend(callers.describe(function));
        }
        let mut callees = Vec::new();
        for callee in function.graph.calls().filter_map(|(_, call)| call.callee()) {
            if !callees.contains(&callee) {
                callees.push(callee);
                details
                    .extend(summaries.of_callee(&callee).lines().iter().map(|line| format!("{}: {line}", callee.name)));
            }
        }
        lines.extend(details.iter().map(|line| format!("  {line}")));
    }
    let refused = translation.refusals.iter().filter(|refusal| is_wanted(refusal.name));
    Ok((lines, refused.map(|refusal| check::function_refusal(file, refusal)).collect()))
}
