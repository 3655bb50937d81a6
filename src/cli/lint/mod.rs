//! `cudacheck lint`.

mod fixing;
mod gate;
mod input;
mod parts;
mod print;

use std::mem::ManuallyDrop;

use anyhow::{Context, Result, bail, ensure};

use self::gate::{Covered, Gate};
use self::input::Input;
use self::parts::Part;
use self::print::Printer;
use super::args::Lint;
use super::workspace::Workspace;
use super::{Exit, terminal};
use crate::host::Project;
use crate::output::LeftOut;
use crate::report::Report;
use crate::report::baseline::Outcome;
use crate::report::changed::Changes;
use crate::{fix, vfs};

/// A fix can make way for another, as when a repaired macro becomes fit to use.
const MOST_ROUNDS: usize = 4;

pub fn run(arguments: &Lint) -> Result<Exit> {
    let stdin_path = input::stdin_path(arguments)?;
    let named_paths = stdin_path.map_or(&arguments.paths[..], std::slice::from_ref);
    let workspace = Workspace::open(named_paths, &arguments.scope)?;
    let gate = Gate::open(arguments, &workspace)?;
    let pool = workspace.pool()?;
    let mut lint_run = LintRun { arguments, gate, parts: parts::split(arguments, workspace, stdin_path)? };
    lint_run.refuse_to_overwrite_inputs()?;
    pool.install(|| lint_run.run())
}

struct LintRun<'a> {
    arguments: &'a Lint,
    gate: Option<Gate>,
    parts: Vec<Part<'a>>,
}

/// One analysis, less the findings that were filtered out.
struct Pass {
    /// One for each part.
    projects: Vec<Project>,
    report: Report,
    left_out: LeftOut,
    /// Of the gate's baseline.
    outcome: Outcome,
}

impl LintRun<'_> {
    fn workspace(&self) -> &Workspace<'_> {
        &self.parts[0].workspace
    }

    fn run(&mut self) -> Result<Exit> {
        let arguments = self.arguments;
        let _lock = (arguments.fix && !arguments.diff).then(|| fix::lock(self.workspace().root()));
        // Freeing all that an analysis built takes time, and the process is about to end.
        let mut pass = ManuallyDrop::new(self.analyse(true)?);
        if arguments.diff {
            let plans = fixing::plan(&self.parts, &pass, arguments.unsafe_fixes);
            return Printer { arguments, workspace: self.workspace(), pass: &pass }.diff(&plans);
        }
        if arguments.fix {
            pass = ManuallyDrop::new(self.fix(ManuallyDrop::into_inner(pass))?);
        }
        if let Some(gate) = self.gate.as_mut().filter(|_| arguments.prune_baseline) {
            gate.prune(&mut pass.outcome, &self.parts[0].workspace)?;
        }
        pass.left_out.stale = pass.outcome.stale;
        Printer { arguments, workspace: self.workspace(), pass: &pass }.report()
    }

    fn fix(&mut self, mut pass: Pass) -> Result<Pass> {
        let (mut fixed, mut failures) = (0, Vec::new());
        for _ in 0..MOST_ROUNDS {
            let plans = fixing::plan(&self.parts, &pass, self.arguments.unsafe_fixes);
            let applied = self.parts.iter_mut().zip(plans).map(|(part, plan)| fixing::apply(part, plan, &mut failures));
            let count: usize = applied.sum();
            if count == 0 {
                break;
            }
            fixed += count;
            drop(pass);
            pass = self.analyse(false)?;
        }
        for part in &self.parts {
            if let Input::Stdin { source, .. } = &part.input {
                terminal::print(source.bytes())?;
            }
        }
        pass.left_out.fixed = fixed;
        pass.report.failures.extend(failures);
        pass.report.failures.sort();
        pass.report.failures.dedup();
        Ok(pass)
    }

    fn analyse(&mut self, is_first: bool) -> Result<Pass> {
        let (arguments, changes) = (self.arguments, self.narrow_to_changes(is_first)?);
        let (mut projects, mut report, mut left_out) = (Vec::new(), Report::default(), LeftOut::default());
        for part in &mut self.parts {
            let mut project = part.workspace.project();
            let mut own = part.input.lint(&mut project);
            if let Some(baseline) = &part.nested_baseline {
                let covered = Covered { parts: std::slice::from_ref(part), project: &project, only_changes: true };
                left_out.baselined += covered.subtract(baseline, &mut own).accepted;
            }
            report.merge(own);
            projects.push(project);
        }

        // The baseline goes before the filters: it counts identical findings, on unchanged lines too.
        let covered = Covered { parts: &self.parts, project: &projects[0], only_changes: changes.is_some() };
        let mut outcome = Outcome::default();
        match &mut self.gate {
            Some(gate) if arguments.write_baseline.is_some() => outcome.accepted = gate.write(&mut report, covered)?,
            Some(gate) => outcome = gate.subtract_from(&mut report, covered),
            None => {}
        }
        left_out.baselined += outcome.accepted;
        if let Some(changes) = &changes {
            changes.filter(&mut report);
        }
        left_out.below_minimum = report.retain(|finding| {
            Some(finding.level) >= arguments.min_level && Some(finding.rank.priority) >= arguments.min_priority
        });
        Ok(Pass { projects, report, left_out, outcome })
    }

    fn narrow_to_changes(&mut self, tell_warnings: bool) -> Result<Option<Changes>> {
        let Some(reference) = &self.arguments.changed_since else { return Ok(None) };
        let files: Vec<_> = self.parts.iter().flat_map(|part| part.input.paths()).cloned().collect();
        let changes = Changes::since(reference, self.workspace().root(), &files).context("--changed-since")?;
        for warning in changes.warnings.iter().filter(|_| tell_warnings) {
            terminal::warning(&format!("--changed-since: {warning}"));
        }
        self.parts.iter_mut().for_each(|part| part.input.retain(|file| changes.touch(file)));
        Ok(Some(changes))
    }

    /// `--write-baseline *.cu`, with the file name forgotten, would destroy a source.
    fn refuse_to_overwrite_inputs(&self) -> Result<()> {
        let output_file = self.arguments.output_file.as_deref().map(|path| self.workspace().absolute(path));
        let baseline = self.gate.as_ref().map(|gate| &gate.path);
        let written_baseline = baseline.filter(|_| self.arguments.write_baseline.is_some());
        for (flag, path) in [("--output-file", output_file.as_ref()), ("--write-baseline", written_baseline)] {
            let Some(path) = path else { continue };
            let is_input = self.parts.iter().any(|part| part.input.paths().contains(path));
            if vfs::is_source(path) || vfs::is_python(path) || is_input {
                bail!("{flag} will not write to {}, which is a source file", self.workspace().shown(path));
            }
        }
        ensure!(baseline.is_none() || baseline != output_file.as_ref(), "--output-file will not write to the baseline");
        Ok(())
    }
}
