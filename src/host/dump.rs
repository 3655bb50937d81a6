//! The graphs and summaries of one file, as text.

use super::{check, python};
use crate::analysis::{Callers, Program, Summaries};
use crate::index::{File, Scope};
use crate::ir::{self, Detail, Function, FunctionKind};
use crate::lang::cpp::Wanted;
use crate::report::Failure;

/// Those of `only`, if a name is given. The failures are the functions that are past a limit.
pub fn dump(
    program: &Program,
    file: &File,
    only: Option<&str>,
    detail: Detail,
) -> Result<(Vec<String>, Vec<Failure>), Failure> {
    let (mut translation, scope) = if file.is_python() {
        let scope = Scope::new(&program.index, file);
        (python::translate(&scope)?.0, scope)
    } else {
        let parsed = check::parse(file)?;
        let scope = check::scope(&program.index, file, &parsed);
        (check::translate(&scope, &parsed, Wanted::All)?, scope)
    };
    if detail == Detail::Memory {
        let is_definition = |function: &&Function| function.kind == FunctionKind::Function;
        let mut starts: Vec<u32> = translation.functions.iter().filter(is_definition).map(|it| it.id.at).collect();
        starts.sort_unstable();
        starts.dedup();
        translation.functions =
            starts.into_iter().flat_map(|at| scope.functions_at(at, detail).unwrap_or_default()).collect();
    }
    let summaries = Summaries::new(program);
    let lowered_callers = boxcar::Vec::new();
    let callers = Callers::new(&summaries, &lowered_callers);
    let is_wanted = |name: ir::Name| only.is_none_or(|only| only == name.text());
    let mut functions: Vec<&Function> =
        translation.functions.iter().filter(|function| is_wanted(function.name)).collect();
    functions.sort_by_key(|function| function.span.start);
    let mut lines = Vec::new();
    for function in functions {
        let kind = format!("{:?}", function.kind).to_lowercase();
        let owner = if function.is_member { format!("{}::", function.scope) } else { String::new() };
        lines.push(format!("{kind} {owner}{}, line {}", function.name, file.source.line_of(function.id.at)));
        let mut details = ir::print(&function.graph, &file.source);
        if matches!(function.kind, FunctionKind::Function | FunctionKind::Lambda) {
            details.extend(summaries.of_function(function.id).lines().iter().map(|line| format!("summary: {line}")));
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
