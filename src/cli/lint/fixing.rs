//! Plans the fixes of a pass, and writes them.

use super::Pass;
use super::input::Input;
use super::parts::Part;
use crate::cli::terminal;
use crate::fix::{Change, Plan};
use crate::report::{Failure, Report};

/// One plan for each part.
pub fn plan(parts: &[Part], pass: &Pass, unsafe_fixes: bool) -> Vec<Plan> {
    let plan_part = |(part, project): (&Part, &crate::host::Project)| {
        if parts.len() == 1 {
            return project.plan_fixes(&pass.report, unsafe_fixes);
        }
        let own = pass.report.files.iter().filter(|file| part.input.paths().contains(&file.source.path));
        project.plan_fixes(&Report { files: own.cloned().collect(), ..Report::default() }, unsafe_fixes)
    };
    parts.iter().zip(&pass.projects).map(plan_part).collect()
}

/// Like [`apply`], but the changes go into `preview` and not to the disk.
pub fn pretend(part: &mut Part, plan: Plan, preview: &mut Plan) -> usize {
    if let Input::Stdin { source, .. } = &mut part.input
        && let Some(change) = plan.changes.iter().find(|change| change.after.path == source.path)
    {
        *source = change.after.clone();
    }
    let fixed = plan.changes.iter().map(|change| change.fixed).sum();
    preview.follow_with(plan);
    fixed
}

/// Returns the number of findings fixed. The text of standard input is fixed in memory.
pub fn apply(part: &mut Part, mut plan: Plan, failures: &mut Vec<Failure>) -> usize {
    let is_stdin =
        |change: &mut Change| matches!(&part.input, Input::Stdin { source, .. } if source.path == change.after.path);
    let stdin_change = plan.changes.extract_if(.., is_stdin).last();
    failures.append(&mut plan.failures);
    let (written, write_failures) = plan.write();
    let mut fixed = written.iter().map(|change| change.fixed).sum();
    for change in written.iter().filter(|change| change.defines_macro) {
        let shown = part.workspace.shown(&change.after.path);
        terminal::inform(&match change.before {
            None => format!("Created {shown}, which the fixed files include: `git add` it with them."),
            Some(_) => format!("Added a macro to {shown}, which the fixed files use: `git add` it with them."),
        });
    }
    if let (Input::Stdin { source, .. }, Some(change)) =
        (&mut part.input, stdin_change.filter(|_| write_failures.is_empty()))
    {
        fixed += change.fixed;
        *source = change.after;
    }
    failures.extend(write_failures);
    fixed
}
