//! Lints a Python file.

use super::check::{self, Checked};
use crate::analysis::Summaries;
use crate::execution::AllFacts;
use crate::index::{File, Scope};
use crate::lang::cpp::{self, Refusal};
use crate::lang::python::{self, Facts, Module, Translation, Unreadable};
use crate::report::{Failure, SkippedSite};
use crate::rules::Rule;
use crate::source::Source;
use crate::vfs::FileId;

pub fn parse(file: &File) -> Result<&Module, Failure> {
    file.python_module().map_err(|cause| Failure {
        path: file.source.path.clone(),
        line: if let Unreadable::MergeConflict { line } = cause { Some(line) } else { None },
        message: format!("was not analysed: it {cause}"),
    })
}

/// Also gives the calls that were not analysed.
pub fn translate(scope: &Scope) -> Result<(cpp::Translation, Vec<SkippedSite>), Failure> {
    let Translation { functions, refusals, sites, skipped } =
        python::translate(parse(scope.file)?, scope.index).map_err(|limit| check::file_refusal(scope.file, limit))?;
    let mut sites: Vec<_> = sites.into_iter().map(|name| (name, true)).collect();
    sites.sort_unstable();
    let translation = cpp::Translation {
        definitions: functions.into_iter().map(|function| [function].into()).collect(),
        refusals: refusals.into_iter().map(|(name, span, limit)| Refusal { name, span, limit }).collect(),
        sites,
        runtime: None,
    };
    Ok((translation, skipped.into_iter().map(|(span, reason)| SkippedSite { span, reason }).collect()))
}

pub fn check(
    all_facts: &AllFacts,
    summaries: &Summaries,
    scope: &Scope,
    rules: &[&'static Rule],
) -> Result<Checked, Failure> {
    let (translation, unread) = translate(scope)?;
    let rules: Vec<_> = rules.iter().copied().filter(|rule| rule.runs_on_python()).collect();
    let mut checked = check::run_rules(all_facts, summaries, scope, &Facts(parse(scope.file)?), translation, &rules)?;
    checked.sites += unread.len();
    checked.skipped.extend(unread);
    checked.skipped.sort_by_key(|site| site.span);
    Ok(checked)
}

/// Whether fixed text has no more syntax errors than the original.
pub fn reads_as_well(before: &Source, after: &Source) -> bool {
    let errors = |source: &Source| Module::parse(FileId(0), source.clone().into()).ok().map(|it| it.errors.len());
    errors(after).is_some_and(|new| new == 0 || errors(before).is_some_and(|old| new <= old))
}
