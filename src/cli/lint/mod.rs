//! `cudacheck lint`.

mod change;
mod fixing;
mod gate;
mod input;
mod parts;
mod print;

use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use self::change::Change;
use self::gate::{Covered, Gate};
use self::input::Input;
use self::parts::Part;
use self::print::Printer;
use super::args::Lint;
use super::workspace::Workspace;
use super::{Exit, terminal};
use crate::config::unmatched;
use crate::host::Project;
use crate::output::LeftOut;
use crate::report::baseline::Outcome;
use crate::report::{FileReport, Finding, Report};
use crate::vfs::Snapshot;
use crate::{fix, vfs};

/// A fix can make way for another, as when a repaired macro becomes fit to use.
const MOST_ROUNDS: usize = 4;

pub fn run(arguments: &Lint) -> Result<Exit> {
    let stdin_path = input::stdin_path(arguments)?;
    let (paths, hook_files) = paths_and_hook_files(arguments);
    let workspace = Workspace::open(stdin_path.map_or(&paths[..], std::slice::from_ref), &arguments.scope)?;
    let hook_files: Vec<_> = hook_files.iter().map(|file| workspace.absolute(file)).collect();
    let (gate, change) = (Gate::open(arguments, &workspace)?, Change::open(arguments, &workspace, &hook_files)?);
    let pool = workspace.pool()?;
    let mut lint_run = LintRun { arguments, gate, change, parts: parts::split(arguments, workspace, stdin_path)? };
    if arguments.hook {
        lint_run.narrow_for_hook(&hook_files);
    }
    lint_run.refuse_to_overwrite_inputs()?;
    let exit = pool.install(|| lint_run.run())?;
    Ok(lint_run.tell_doubts(exit))
}

/// pre-commit names files of every kind, and a commit can bring a finding in any other. So a hook walks the tree.
fn paths_and_hook_files(arguments: &Lint) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (paths, files): (Vec<_>, _) = arguments.paths.iter().cloned().partition(|it| !arguments.hook || it.is_dir());
    (if paths.is_empty() { vec![".".into()] } else { paths }, files)
}

struct LintRun<'a> {
    arguments: &'a Lint,
    gate: Option<Gate>,
    change: Option<Change>,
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
        let mut pass = ManuallyDrop::new(self.analyse(None)?);
        for (part, project) in self.parts.iter().zip(&pass.projects).filter(|(it, _)| it.is_whole() && !arguments.hook)
        {
            let warnings = unmatched::warnings(&part.workspace.config.expected, part.workspace.root(), project.tree());
            warnings.iter().for_each(|warning| terminal::warning(warning));
        }
        if arguments.diff {
            return self.diff(ManuallyDrop::into_inner(pass));
        }
        if arguments.fix {
            pass = ManuallyDrop::new(self.fix(ManuallyDrop::into_inner(pass))?);
        }
        if let Some(gate) = self.gate.as_mut().filter(|_| arguments.prune_baseline) {
            gate.prune(&mut pass.outcome, &self.parts[0].workspace)?;
        }
        pass.left_out.stale = pass.outcome.stale;
        self.printer(&pass).report()
    }

    /// Goes through the rounds of [`Self::fix`] in memory.
    fn diff(&mut self, mut pass: Pass) -> Result<Exit> {
        let mut preview = fix::Plan::default();
        for _ in 0..MOST_ROUNDS {
            let plans = fixing::plan(&self.parts, &pass, self.arguments.unsafe_fixes);
            let counts = self.parts.iter_mut().zip(plans).map(|(part, plan)| fixing::pretend(part, plan, &mut preview));
            if counts.sum::<usize>() == 0 {
                break;
            }
            let texts = preview.changes.iter().map(|change| change.after.clone());
            let fixed = Snapshot::with_texts(texts, self.workspace().root())?;
            drop(pass);
            pass = self.analyse(Some(fixed.into()))?;
        }
        self.printer(&ManuallyDrop::new(pass)).diff(&[preview])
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
            pass = self.analyse(None)?;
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

    fn analyse(&mut self, fixed: Option<Arc<Snapshot>>) -> Result<Pass> {
        let arguments = self.arguments;
        let (mut projects, mut report, mut left_out) = (Vec::new(), Report::default(), LeftOut::default());
        // Fixes are written to the work tree, so that is what they must be made from.
        let staged =
            self.change.as_ref().and_then(|change| change.staged.clone()).filter(|_| !arguments.fix && !arguments.diff);
        for part in &mut self.parts {
            let mut project = part.workspace.project_in(fixed.clone().or(staged.clone()).unwrap_or_default());
            let mut own = part.input.lint(&mut project);
            if let Some(change) = &mut self.change {
                change.mark_preexisting(part, &project, &mut own)?;
            }
            if let Some(baseline) = &part.nested_baseline {
                let covered = Covered { parts: std::slice::from_ref(part), project: &project, is_nested: true };
                left_out.baselined += covered.subtract(baseline, &mut own).accepted;
            }
            report.merge(own);
            projects.push(project);
        }

        // The baseline goes before the filters: it counts identical findings, the preexisting ones too.
        let covered = Covered { parts: &self.parts, project: &projects[0], is_nested: false };
        let mut outcome = Outcome::default();
        match &mut self.gate {
            Some(gate) if arguments.write_baseline.is_some() => outcome.accepted = gate.write(&mut report, covered)?,
            Some(gate) => outcome = gate.subtract_from(&mut report, covered),
            None => {}
        }
        left_out.baselined += outcome.accepted;
        left_out.preexisting = report.retain(|finding| !finding.is_preexisting);
        left_out.other_origins =
            report.retain(|finding| arguments.origin.is_empty() || arguments.origin.contains(&finding.rank.origin));
        for FileReport { source, findings, .. } in &mut report.files {
            let least = parts::config_of(&self.parts, &source.path).min_priority;
            let is_below = |it: &mut Finding| Some(it.level) < arguments.min_level || Some(it.rank.priority) < least;
            left_out.below_minimum += findings.extract_if(.., is_below).count();
        }
        Ok(Pass { projects, report, left_out, outcome })
    }

    fn narrow_for_hook(&mut self, hook_files: &[PathBuf]) {
        let staged = self.change.as_ref().and_then(|change| change.staged.as_ref());
        for (index, Part { workspace, input, .. }) in self.parts.iter_mut().enumerate() {
            let is_missed = |path: &Path| {
                (index, self.arguments.fix) == (0, false)
                    && workspace.paths.iter().any(|directory| path.starts_with(directory))
                    && vfs::is_linted(path, &workspace.config.settings.extensions)
                    && !workspace.config.excludes.cover(path)
            };
            match staged {
                Some(staged) => input.take_staged(staged, is_missed),
                None => input.narrow_to(hook_files),
            }
        }
    }

    fn printer<'a>(&'a self, pass: &'a Pass) -> Printer<'a> {
        let old_gaps = self.change.as_ref().map(|change| &change.old_gaps);
        Printer { arguments: self.arguments, workspace: self.workspace(), parts: &self.parts, pass, old_gaps }
    }

    /// Without the true base a run can pass, but it cannot blame the change.
    fn tell_doubts(&self, exit: Exit) -> Exit {
        let Some(Change { doubts, .. }) = self.change.as_ref().filter(|it| !it.doubts.is_empty()) else { return exit };
        if exit == Exit::Clean {
            doubts.iter().for_each(|doubt| terminal::warning(doubt));
            return exit;
        }
        doubts
            .iter()
            .for_each(|doubt| terminal::error(&format!("cannot tell which of these findings are new: {doubt}")));
        Exit::Trouble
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
