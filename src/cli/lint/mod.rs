//! `cudacheck lint`.

mod input;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::input::Input;
use super::args::Lint;
use super::workspace::Workspace;
use super::{Exit, terminal};
use crate::fix::{self, Change, Plan};
use crate::host::Project;
use crate::output::summary::{self, Summary};
use crate::output::text::counted;
use crate::output::{self, Format, Run, sarif};
use crate::report::baseline::Baseline;
use crate::report::changed::Changes;
use crate::report::{Failure, Report};
use crate::{config, paths, vfs};

/// A fix can make way for another, as when a repaired macro becomes fit to use.
const MOST_ROUNDS: usize = 4;

pub fn run(arguments: &Lint) -> Result<Exit> {
    let stdin_path = input::stdin_path(arguments)?;
    let named_paths = stdin_path.map_or(&arguments.paths[..], std::slice::from_ref);
    let mut workspace = Workspace::open(named_paths, &arguments.scope)?;
    if !arguments.select.is_empty() {
        workspace.config.select(&rules(&arguments.select).context("--select")?);
    }
    workspace.config.settings.disabled_rules.extend(rules(&arguments.ignore).context("--ignore")?);
    let read_baseline = |path: &Path| Baseline::read(path).with_context(|| workspace.shown(path));
    let baseline = arguments.baseline.as_deref().map(read_baseline).transpose()?;
    let input = match stdin_path {
        Some(path) => Input::stdin(&workspace, path, arguments.scope.force_exclude)?,
        None => Input::files(&workspace),
    };
    let mut lint_run = LintRun { arguments, workspace: &workspace, baseline, input };
    lint_run.refuse_to_overwrite_inputs()?;
    workspace.in_pool(|| lint_run.run())
}

fn rules(names: &[String]) -> Result<BTreeSet<&'static str>> {
    names.iter().map(|name| config::rule_named(name.trim())).collect()
}

struct LintRun<'a> {
    arguments: &'a Lint,
    workspace: &'a Workspace<'a>,
    baseline: Option<Baseline>,
    input: Input,
}

/// One analysis, less the findings that were filtered out.
struct Pass {
    project: Project,
    report: Report,
    baselined: usize,
}

impl LintRun<'_> {
    fn run(&mut self) -> Result<Exit> {
        let arguments = self.arguments;
        let _lock = (arguments.fix && !arguments.diff).then(|| fix::lock(self.workspace.root()));
        // Freeing all that an analysis built takes time, and the process is about to end.
        let mut pass = ManuallyDrop::new(self.analyse()?);
        if let Some(path) = &arguments.write_baseline {
            self.write_baseline(path, &mut pass)?;
        }
        let mut fixed = 0;
        if arguments.diff {
            return self.print_diff(&pass.project.plan_fixes(&pass.report, arguments.unsafe_fixes), &pass);
        }
        let mut failures = Vec::new();
        for _ in 0..if arguments.fix { MOST_ROUNDS } else { 0 } {
            let plan = pass.project.plan_fixes(&pass.report, arguments.unsafe_fixes);
            let count = self.apply(plan, &mut failures);
            if count == 0 {
                break;
            }
            fixed += count;
            drop(ManuallyDrop::into_inner(pass));
            pass = ManuallyDrop::new(self.analyse()?);
        }
        if let (true, Input::Stdin { source, .. }) = (arguments.fix, &self.input) {
            terminal::print(source.bytes())?;
        }
        pass.report.failures.extend(failures);
        pass.report.failures.sort();
        pass.report.failures.dedup();
        self.print_report(&pass, fixed)
    }

    fn analyse(&mut self) -> Result<Pass> {
        let root = self.workspace.root();
        let since = |reference| Changes::since(reference, root, self.input.paths()).context("--changed-since");
        let changes = self.arguments.changed_since.as_deref().map(since).transpose()?;
        if let Some(changes) = &changes {
            self.input.retain(|file| changes.touch(file));
        }
        let project = self.workspace.project();
        let mut report = self.input.lint(&project);
        // The baseline goes first: it counts identical findings, on unchanged lines too.
        let baselined = self.baseline.as_ref().map_or(0, |baseline| baseline.subtract_from(&mut report, root));
        if let Some(changes) = &changes {
            changes.filter(&mut report);
        }
        Ok(Pass { project, report, baselined })
    }

    fn write_baseline(&self, path: &Path, pass: &mut Pass) -> Result<()> {
        let shown = self.workspace.shown(path);
        let json = Baseline::of(&pass.report, self.workspace.root()).to_json();
        fs::write(path, json).with_context(|| format!("{shown}: cannot be written"))?;
        pass.baselined = pass.report.files.iter_mut().map(|file| std::mem::take(&mut file.findings).len()).sum();
        terminal::inform(&format!("Wrote {} to {shown}.", counted(pass.baselined, "finding")));
        Ok(())
    }

    /// Returns the number of findings fixed. The text of standard input is fixed in memory.
    fn apply(&mut self, mut plan: Plan, failures: &mut Vec<Failure>) -> usize {
        let is_stdin = |change: &mut Change| matches!(&self.input, Input::Stdin { source, .. } if source.path == change.after.path);
        let stdin_change = plan.changes.extract_if(.., is_stdin).last();
        failures.append(&mut plan.failures);
        let (written, write_failures) = plan.write();
        let mut fixed = written.iter().map(|change| change.fixed).sum();
        for change in written.iter().filter(|change| change.defines_macro) {
            let shown = self.workspace.shown(&change.after.path);
            terminal::inform(&match change.before {
                None => format!("Created {shown}, which the fixed files include: `git add` it with them."),
                Some(_) => format!("Added a macro to {shown}, which the fixed files use: `git add` it with them."),
            });
        }
        if let (Input::Stdin { source, .. }, Some(change)) =
            (&mut self.input, stdin_change.filter(|_| write_failures.is_empty()))
        {
            fixed += change.fixed;
            *source = change.after;
        }
        failures.extend(write_failures);
        fixed
    }

    fn print_diff(&self, plan: &Plan, pass: &Pass) -> Result<Exit> {
        let repository = self.workspace.repository();
        let diff = |change: &Change| change.diff(&paths::relative(repository, &change.after.path));
        let written = self.deliver(|out| plan.changes.iter().try_for_each(|change| out.write_all(&diff(change))));
        let failures = [&pass.report.failures[..], &plan.failures].concat();
        self.tell_failures(&pass.project, &failures);
        written?;
        let is_changed = |change: &&Change| change.before.as_ref().is_none_or(|it| it.bytes() != change.after.bytes());
        let changed = plan.changes.iter().filter(is_changed).count();
        let fixed = counted(plan.changes.iter().map(|change| change.fixed).sum(), "finding");
        terminal::inform(&format!("Would fix {fixed} and change {}.", counted(changed, "file")));
        Ok(self.exit(&failures, !plan.changes.is_empty()))
    }

    fn print_report(&self, pass: &Pass, fixed: usize) -> Result<Exit> {
        let (arguments, report) = (self.arguments, &pass.report);
        let (working_directory, repository) = (&self.workspace.working_directory, self.workspace.repository());
        let run = Run { report, baselined: pass.baselined, fixed, working_directory, repository };
        let color = terminal::use_color(arguments.color, arguments.output_file.is_none() && !self.stdout_is_taken());
        let written = self.deliver(|out| output::write(out, arguments.format, &run, color));
        self.tell_failures(&pass.project, &report.failures);
        written?;
        if arguments.format == Format::Sarif {
            sarif::size_warning(report).inspect(|warning| terminal::warning(warning));
        }
        if arguments.statistics {
            terminal::tell(&summary::statistics(&run));
        }
        terminal::tell(&Summary::of(&run).to_string());
        let has_findings = output::findings(report).any(|finding| finding.level >= arguments.fail_on);
        Ok(self.exit(&report.failures, has_findings))
    }

    fn deliver(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        match &self.arguments.output_file {
            Some(path) => File::create(path)
                .and_then(|file| terminal::buffered(file, write))
                .with_context(|| format!("{}: cannot be written", self.workspace.shown(path))),
            None if self.stdout_is_taken() => Ok(terminal::buffered(io::stderr(), write)?),
            None => terminal::to_stdout(write),
        }
    }

    fn stdout_is_taken(&self) -> bool {
        self.arguments.fix && !self.arguments.diff && matches!(self.input, Input::Stdin { .. })
    }

    fn tell_failures(&self, project: &Project, failures: &[Failure]) {
        for misread in project.misread_files().iter().filter(|misread| !failures.contains(misread)) {
            terminal::warning(&self.workspace.describe(misread));
        }
        failures.iter().for_each(|failure| terminal::error(&self.workspace.describe(failure)));
    }

    fn exit(&self, failures: &[Failure], has_findings: bool) -> Exit {
        match failures {
            [] if has_findings && !self.arguments.exit_zero => Exit::Findings,
            [] => Exit::Clean,
            _ => Exit::Trouble,
        }
    }

    /// `--write-baseline *.cu`, with the file name forgotten, would destroy a source.
    fn refuse_to_overwrite_inputs(&self) -> Result<()> {
        let Lint { output_file, write_baseline, baseline, .. } = self.arguments;
        let absolute = |path: &Option<_>| path.as_deref().map(|path| self.workspace.absolute(path));
        let (output_file, write_baseline) = (absolute(output_file), absolute(write_baseline));
        for (flag, path) in [("--output-file", &output_file), ("--write-baseline", &write_baseline)] {
            let Some(path) = path else { continue };
            if vfs::is_source(path) || self.input.paths().contains(path) {
                bail!("{flag} will not write to {}, which is a source file", self.workspace.shown(path));
            }
        }
        let clashes = output_file.is_some() && [write_baseline, absolute(baseline)].contains(&output_file);
        ensure!(!clashes, "--output-file will not write to the baseline");
        Ok(())
    }
}
