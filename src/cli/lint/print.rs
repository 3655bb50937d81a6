//! Prints the result of a run, and decides its exit code.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Pass;
use super::parts::{self, Part};
use crate::cli::args::Lint;
use crate::cli::workspace::Workspace;
use crate::cli::{Exit, terminal};
use crate::fix::{Change, Plan};
use crate::output::text::counted;
use crate::output::totals::{self, Totals};
use crate::output::{self, Format, Run};
use crate::paths;
use crate::report::Failure;

pub struct Printer<'a> {
    pub arguments: &'a Lint,
    pub workspace: &'a Workspace<'a>,
    pub parts: &'a [Part<'a>],
    pub pass: &'a Pass,
    /// The files whose gaps in the analysis are older than the change that is judged.
    pub old_gaps: Option<&'a BTreeSet<PathBuf>>,
}

impl Printer<'_> {
    pub fn diff(&self, plans: &[Plan]) -> Result<Exit> {
        let repository = self.workspace.repository();
        let changes = || plans.iter().flat_map(|plan| &plan.changes);
        let diff = |change: &Change| change.diff(&paths::relative(repository, &change.after.path));
        let written = self.deliver(|out| changes().try_for_each(|change| out.write_all(&diff(change))));
        let failures = self.pass.report.failures.iter().chain(plans.iter().flat_map(|plan| &plan.failures));
        let failures: Vec<_> = failures.cloned().collect();
        let has_failed = self.tell_failures(&failures);
        written?;
        let is_changed = |change: &&Change| change.before.as_ref().is_none_or(|it| it.bytes() != change.after.bytes());
        let changed = counted(changes().filter(is_changed).count(), "file");
        let fixed = counted(changes().map(|change| change.fixed).sum(), "finding");
        terminal::inform(&format!("Would fix {fixed} and change {changed}."));
        Ok(self.exit(has_failed, changes().next().is_some()))
    }

    pub fn report(&self) -> Result<Exit> {
        let (arguments, run) = (self.arguments, self.run());
        let to_stdout = arguments.output_file.is_none() && !self.stdout_is_taken();
        let color = terminal::use_color(arguments.color, to_stdout);
        let written = self.deliver(|out| output::write(out, arguments.format, &run, color));
        let has_failed = self.tell_failures(&run.report.failures);
        written?;
        output::size_warning(arguments.format, run.report).inspect(|warning| terminal::warning(warning));
        if arguments.statistics {
            terminal::tell(&totals::statistics(&run));
        }
        // The summary starts with them.
        if arguments.format != Format::Summary || arguments.output_file.is_some() {
            terminal::tell(&Totals::of(&run).to_string());
        }
        let has_findings = run.report.files.iter().any(|file| {
            let least = parts::config_of(self.parts, &file.source.path).fail_on;
            file.findings.iter().any(|finding| finding.level >= least)
        });
        Ok(self.exit(has_failed, has_findings))
    }

    fn run(&self) -> Run<'_> {
        Run {
            report: &self.pass.report,
            left_out: self.pass.left_out,
            folds_low: self.workspace.config.min_priority.is_none(),
            disabled_rules: &self.workspace.config.settings.disabled_rules,
            named_paths: &self.arguments.paths,
            working_directory: &self.workspace.working_directory,
            repository: self.workspace.repository(),
        }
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
        self.arguments.fix && !self.arguments.diff && self.arguments.stdin_filename.is_some()
    }

    /// Returns whether any of it fails the run.
    fn tell_failures(&self, failures: &[Failure]) -> bool {
        let report = &self.pass.report;
        let misread = self.pass.projects.iter().flat_map(|project| project.misread_files());
        let mut warnings: Vec<Failure> = misread.filter(|misread| !failures.contains(misread)).collect();
        let mut errors = failures.to_vec();
        for gap in report.gaps() {
            let is_old = self.old_gaps.is_some_and(|files| files.contains(&gap.path));
            if self.arguments.fail_on_unanalysed && !is_old { errors.push(gap) } else { warnings.push(gap) }
        }
        warnings.iter().for_each(|warning| terminal::warning(&self.workspace.describe(warning)));
        errors.iter().for_each(|error| terminal::error(&self.workspace.describe(error)));
        !errors.is_empty()
    }

    fn exit(&self, has_failed: bool, has_findings: bool) -> Exit {
        match has_failed {
            true => Exit::Trouble,
            false if has_findings && !self.arguments.exit_zero => Exit::Findings,
            false => Exit::Clean,
        }
    }
}
