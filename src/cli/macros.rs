//! `cudacheck macros`.

use std::path::PathBuf;

use anyhow::Result;

use super::args::Scope;
use super::workspace::Workspace;
use super::{Exit, terminal};
use crate::discover::Discovered;
use crate::output::explain;
use crate::output::text::counted;

pub fn run(paths: &[PathBuf], scope: &Scope) -> Result<Exit> {
    let workspace = Workspace::open(paths, scope)?;
    let Discovered { files, mut failures, skipped, .. } = workspace.files();
    let project = workspace.project();
    let (wrappers, more_failures) = workspace.in_pool(|| Ok(project.wrappers(&files)))?;
    failures.extend(more_failures);
    terminal::to_stdout(|out| {
        wrappers.iter().try_for_each(|it| out.write_all(explain::wrapper(it, |path| workspace.shown(path)).as_bytes()))
    })?;
    for misread in project.misread_files().iter().filter(|misread| !failures.contains(misread)) {
        terminal::warning(&workspace.describe(misread));
    }
    skipped.iter().for_each(|file| terminal::warning(&workspace.describe(file)));
    failures.iter().for_each(|failure| terminal::error(&workspace.describe(failure)));
    terminal::inform(&format!("Found {} in {}.", counted(wrappers.len(), "check"), counted(files.len(), "file")));
    Ok(if failures.is_empty() { Exit::Clean } else { Exit::Trouble })
}
