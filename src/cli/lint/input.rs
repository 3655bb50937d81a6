//! The text to lint: files, or standard input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::FxHashSet;

use crate::cli::args::Lint;
use crate::cli::progress;
use crate::cli::workspace::Workspace;
use crate::discover::Discovered;
use crate::host::Project;
use crate::report::{Failure, Report};
use crate::source::Source;
use crate::vfs::Snapshot;
use crate::{limits, vfs};

pub enum Input {
    Files(Discovered),
    Stdin { source: Source, excluded: bool, unsupported: Option<String> },
}

/// The path that standard input stands for, if that is what `arguments` ask to lint.
pub fn stdin_path(arguments: &Lint) -> Result<Option<&PathBuf>> {
    let has_dash = arguments.paths.iter().any(|path| path == Path::new("-"));
    if !has_dash {
        ensure!(arguments.stdin_filename.is_none(), "--stdin-filename needs `-` as the path");
        return Ok(None);
    }
    ensure!(arguments.paths.len() == 1, "`-` cannot be combined with other paths");
    ensure!(arguments.changed_since.is_none(), "--changed-since cannot be used with standard input");
    let name = arguments.stdin_filename.as_ref();
    name.context("`-` needs --stdin-filename FILE, which decides the includes and settings that apply").map(Some)
}

impl Input {
    pub fn none() -> Self {
        Self::Files(Discovered::default())
    }

    pub fn files(workspace: &Workspace) -> Self {
        Self::Files(workspace.files())
    }

    pub fn stdin(workspace: &Workspace, path: &Path, force_exclude: bool) -> Result<Self> {
        let path = workspace.absolute(path);
        let mut bytes = Vec::new();
        io::stdin()
            .take(limits::READ_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .context("standard input cannot be read")?;
        let excluded = force_exclude && workspace.config.excludes.cover(&path);
        let unsupported = vfs::unsupported_language(&path, &workspace.config.settings.extensions);
        let source = Source::decode(path, bytes, workspace.config.settings.encoding)
            .map_err(|error| anyhow!("standard input {error}"))?;
        Ok(Self::Stdin { source, excluded, unsupported })
    }

    pub fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Files(Discovered { files, .. }) => files,
            Self::Stdin { source, .. } => std::slice::from_ref(&source.path),
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&Path) -> bool) {
        if let Self::Files(Discovered { files, .. }) = self {
            files.retain(|file| keep(file));
        }
    }

    /// Leaves out all that is not at one of `named`.
    pub fn narrow_to(&mut self, named: &[PathBuf]) {
        let named: FxHashSet<&Path> = named.iter().map(PathBuf::as_path).collect();
        self.retain(|file| named.contains(file));
        if let Self::Files(Discovered { failures, skipped, is_narrowed, .. }) = self {
            [failures, skipped].into_iter().for_each(|list| list.retain(|it| named.contains(it.path.as_path())));
            *is_narrowed = true;
        }
    }

    /// Leaves out what is untracked, and adds the `wanted` files that are staged but no longer on disk.
    pub fn take_staged(&mut self, staged: &Snapshot, wanted: impl Fn(&Path) -> bool) {
        if let Self::Files(Discovered { files, failures, skipped, .. }) = self {
            *files = staged.adjust(std::mem::take(files), |path| !path.is_file() && wanted(path));
            [failures, skipped].into_iter().for_each(|list| list.retain(|it| !staged.lacks(&it.path)));
        }
    }

    /// Whether it is less than all that the paths stand for.
    pub fn is_narrowed(&self) -> bool {
        !matches!(self, Self::Files(Discovered { is_narrowed: false, .. }))
    }

    pub fn lint(&mut self, project: &mut Project) -> Report {
        match self {
            Self::Files(Discovered { files, failures, skipped, project_sources, .. }) => {
                // They are taken, since a fix may add a header before the next analysis.
                project_sources.take().into_iter().for_each(|sources| project.know_sources(sources));
                let mut report = progress::track(files.len(), |tick| project.lint(files, tick));
                report.failures.extend(failures.iter().cloned());
                report.skipped_files.extend(skipped.iter().cloned());
                report
            }
            Self::Stdin { excluded: true, .. } => Report::default(),
            Self::Stdin { source, unsupported: Some(why), .. } => {
                let skipped = Failure { path: source.path.clone(), line: None, message: why.clone() };
                Report { skipped_files: vec![skipped], ..Report::default() }
            }
            Self::Stdin { source, .. } => project.lint_text(source.clone()),
        }
    }
}
