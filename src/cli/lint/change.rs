//! The change that `--changed-since` or `--hook` judges, and the findings that were there before it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::gate::Covered;
use super::parts::Part;
use crate::cli::args::Lint;
use crate::cli::workspace::Workspace;
use crate::host::{Included, Project};
use crate::report::{Failure, Report, comparison};
use crate::vfs::{self, Base, Git, Snapshot};

/// pre-commit sets this before a push, and for `run --from-ref`.
const FROM_REF_VARIABLE: &str = "PRE_COMMIT_FROM_REF";

pub struct Change {
    git: Arc<Git>,
    /// The commits that it starts from.
    bases: Vec<String>,
    /// For a hook, the index.
    pub staged: Option<Arc<Snapshot>>,
    /// Why a finding may seem new that is not, and what to fetch.
    pub doubts: BTreeSet<String>,
    /// The files that were not fully analysed, and that it leaves as they were.
    pub old_gaps: BTreeSet<PathBuf>,
}

impl Change {
    /// `None` if every finding counts. `hook_files` are those that pre-commit names: a commit's, or else any others.
    pub fn open(arguments: &Lint, workspace: &Workspace, hook_files: &[PathBuf]) -> Result<Option<Self>> {
        match &arguments.changed_since {
            Some(reference) => Self::since(Some(reference), workspace).map(Some).context("--changed-since"),
            None if arguments.hook => Self::staged(workspace, hook_files).context("--hook"),
            None => Ok(None),
        }
    }

    /// Without a `reference`, since the last commit.
    fn since(reference: Option<&str>, workspace: &Workspace) -> Result<Self> {
        let git = Arc::new(Git::holding(workspace.root())?);
        let (bases, doubt) = match reference.map(|reference| git.base(reference)).transpose()? {
            Some(Base { commit, doubt }) => (vec![commit], doubt),
            None => (git.parents_to_be()?, None),
        };
        Ok(Self { git, bases, staged: None, doubts: doubt.into_iter().collect(), old_gaps: BTreeSet::new() })
    }

    fn staged(workspace: &Workspace, hook_files: &[PathBuf]) -> Result<Option<Self>> {
        let change = Self::since(std::env::var(FROM_REF_VARIABLE).ok().as_deref(), workspace)?;
        let mut changed = BTreeSet::new();
        for base in &change.bases {
            changed.extend(change.git.listed(&["diff-index", "--cached", "--name-only", "-z", base, "--"])?);
        }
        if !hook_files
            .iter()
            .all(|file| changed.contains(file) || file.canonicalize().is_ok_and(|it| changed.contains(&it)))
        {
            return Ok(None);
        }
        Ok(Some(Self { staged: Some(Snapshot::of_index(&change.git, workspace.root())?.into()), ..change }))
    }

    /// Marks the findings of `report` that a base has too. `project` is that of `part`, which was linted for it.
    pub fn mark_preexisting(&mut self, part: &Part, project: &Project, report: &mut Report) -> Result<()> {
        let (workspace, mut is_old) = (&part.workspace, Vec::new());
        if report.files.is_empty() && report.failures.is_empty() && report.skipped_files.is_empty() {
            return Ok(());
        }
        for commit in &self.bases {
            let snapshot = Arc::new(Snapshot::of_commit(&self.git, commit, workspace.root())?);
            let mut before = workspace.project_in(snapshot.clone());
            let old = before.lint(&files_of_interest(part, report, &snapshot), &|| {});
            let definitions = Included { project: &before, excludes: &workspace.config.excludes };
            let records = comparison::records(&old, workspace.root(), &definitions);
            snapshot.ensure_complete()?;
            let covered = Covered { parts: std::slice::from_ref(part), project, is_nested: false };
            let verdicts = covered.with(report, |coverage, report| comparison::compare(&records, report, coverage));
            is_old.push(verdicts.is_old);

            let gaps = report.failures.iter().chain(&report.skipped_files).map(|failure| &failure.path);
            let gaps = gaps.chain(report.files.iter().filter(|it| !it.skipped.is_empty()).map(|it| &it.source.path));
            self.old_gaps.extend(gaps.filter(|path| !snapshot.differs(path)).cloned());
            let is_old_failure = |it: &mut Failure| self.old_gaps.contains(&it.path) && old.failures.contains(it);
            report.skipped_files.extend(report.failures.extract_if(.., is_old_failure));
            self.doubts.extend(snapshot.unfetched.iter().map(|(path, commit)| {
                let name = workspace.shown(path);
                format!("the submodule {name} lacks its earlier commit; `git -C {name} fetch origin {commit}` gets it")
            }));
        }
        for (index, finding) in report.files.iter_mut().flat_map(|file| &mut file.findings).enumerate() {
            finding.is_preexisting = is_old.iter().any(|verdicts| verdicts[index]);
        }
        Ok(())
    }
}

/// A file gets the same findings alone as with its tree. So of the base, only those need a lint that have something
/// to report now, and those that changed, from which code may have moved.
fn files_of_interest(part: &Part, report: &Report, base: &Snapshot) -> Vec<PathBuf> {
    let config = &part.workspace.config;
    let findings = report.files.iter().flat_map(|file| &file.findings);
    let causes = findings.flat_map(|finding| &finding.moved_from).map(|alias| &alias.source.path);
    let reported = report.files.iter().map(|file| &file.source.path).chain(report.failures.iter().map(|it| &it.path));
    let is_linted = |path: &Path| vfs::is_linted(path, &config.settings.extensions) && !config.excludes.cover(path);
    let changed = base.own_files().filter(|path| !report.files.is_empty() && is_linted(path));
    let files: BTreeSet<_> = reported.chain(causes).cloned().chain(changed).collect();
    files.into_iter().filter(|path| base.is_file(path)).collect()
}
