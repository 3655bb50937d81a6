//! The baseline of a run: which file it is, what the run can say about it, and how it is written.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashSet;

use super::parts::{Part, read_baseline};
use crate::cli::args::Lint;
use crate::cli::terminal;
use crate::cli::workspace::Workspace;
use crate::fix;
use crate::host::{Included, Project};
use crate::output::text::counted;
use crate::report::Report;
use crate::report::baseline::{Baseline, Outcome, Unusable};
use crate::report::comparison::Coverage;

const DEFAULT_NAME: &str = "cudacheck-baseline.json";

pub struct Gate {
    /// Absolute.
    pub path: PathBuf,
    baseline: Baseline,
}

impl Gate {
    /// `None` if the run has no baseline.
    pub fn open(arguments: &Lint, workspace: &Workspace) -> Result<Option<Self>> {
        let named = |path: &Option<PathBuf>| {
            path.as_deref().map(|path| workspace.absolute(path)).or_else(|| workspace.config.baseline.clone())
        };
        if let Some(path) = &arguments.write_baseline {
            let path = named(path).unwrap_or_else(|| workspace.root().join(DEFAULT_NAME));
            return Ok(Some(Self { baseline: read_to_extend(workspace, &path)?, path }));
        }
        let Some(path) = named(&arguments.baseline).filter(|_| !arguments.no_baseline) else {
            ensure!(!arguments.prune_baseline, "--prune-baseline needs --baseline FILE, or `baseline` in the settings");
            return Ok(None);
        };
        Ok(Some(Self { baseline: read_baseline(workspace, &path)?, path }))
    }

    pub fn subtract_from(&self, report: &mut Report, covered: Covered) -> Outcome {
        covered.subtract(&self.baseline, report)
    }

    /// Accepts every finding of `report`, and returns their number.
    pub fn write(&mut self, report: &mut Report, covered: Covered) -> Result<usize> {
        covered.with(report, |coverage, report| self.baseline.rewrite(report, coverage));
        let count = report.retain(|_| false);
        let shown = self.save(&covered.parts[0].workspace)?;
        terminal::inform(&format!("Wrote {} to {shown}.", counted(count, "finding")));
        Ok(count)
    }

    pub fn prune(&mut self, outcome: &mut Outcome, workspace: &Workspace) -> Result<()> {
        if outcome.stale > 0 {
            self.baseline.prune(outcome);
            self.save(workspace)?;
        }
        let removed = counted(std::mem::take(&mut outcome.stale), "stale finding");
        terminal::inform(&format!("Removed {removed} from {}.", workspace.shown(&self.path)));
        Ok(())
    }

    fn save(&self, workspace: &Workspace) -> Result<String> {
        let shown = workspace.shown(&self.path);
        let written = fix::write_whole(&self.path, self.baseline.to_json().as_bytes());
        written.with_context(|| format!("{shown}: cannot be written")).map(|()| shown)
    }
}

/// A run over some paths cannot write the entries of the others anew, so it must be able to read them.
fn read_to_extend(workspace: &Workspace, path: &Path) -> Result<Baseline> {
    if !path.is_file() {
        return Ok(Baseline::default());
    }
    match Baseline::read(path) {
        Err(Unusable::Conflict(_)) if workspace.paths == [workspace.root()] => Ok(Baseline::default()),
        Err(Unusable::Malformed(_)) => Ok(Baseline::default()),
        read => read.with_context(|| workspace.shown(path)),
    }
}

/// What one analysis looked at. The first part holds the baseline, and `project` is that part's.
#[derive(Clone, Copy)]
pub struct Covered<'a> {
    pub parts: &'a [Part<'a>],
    pub project: &'a Project,
    /// Its settings lie below those of the run.
    pub is_nested: bool,
}

impl Covered<'_> {
    pub fn subtract(self, baseline: &Baseline, report: &mut Report) -> Outcome {
        self.with(report, |coverage, report| baseline.subtract_from(report, coverage))
    }

    pub fn with<T>(self, report: &mut Report, work: impl FnOnce(&Coverage, &mut Report) -> T) -> T {
        let outer = &self.parts[0].workspace;
        let failed: FxHashSet<PathBuf> = report.failures.iter().map(|failure| failure.path.clone()).collect();
        let linted: Vec<FxHashSet<&PathBuf>> = self.parts.iter().map(|it| it.input.paths().iter().collect()).collect();
        let includes = |file: &Path, rule: &str| {
            let owner = linted.iter().position(|files| files.contains(&file.to_owned()));
            let is_gone = || outer.paths.iter().any(|path| file.starts_with(path)) && file.symlink_metadata().is_err();
            self.parts[owner.unwrap_or(0)].workspace.config.settings.is_enabled(rule, file)
                && !file.ancestors().any(|path| failed.contains(path))
                && (owner.is_some() || is_gone())
        };
        let is_narrowed = self.parts.iter().any(|part| part.input.is_narrowed());
        let coverage = Coverage {
            root: outer.root(),
            project: &Included { project: self.project, excludes: &outer.config.excludes },
            includes: &includes,
            is_whole_project: outer.paths == [outer.root()] && !self.is_nested && !is_narrowed,
        };
        work(&coverage, report)
    }
}
