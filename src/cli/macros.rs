//! `cudacheck macros`.

use std::path::PathBuf;

use anyhow::Result;

use super::args::Scope;
use super::workspace::Workspace;
use super::{Exit, terminal};
use crate::discover::Discovered;
use crate::output::text::{counted, inert};
use crate::report::WrapperReport;

pub fn run(paths: &[PathBuf], scope: &Scope) -> Result<Exit> {
    let workspace = Workspace::open(paths, scope)?;
    let Discovered { files, mut failures, dangling_links, .. } = workspace.files();
    let project = workspace.project();
    let (wrappers, more_failures) = workspace.in_pool(|| Ok(project.wrappers(&files)))?;
    failures.extend(more_failures);
    terminal::to_stdout(|out| {
        for WrapperReport { name, defined_at, origin, family, behaviour, .. } in &wrappers {
            let place = defined_at.as_ref().map(|(path, line)| format!("{}:{line}", workspace.shown(path)));
            let family = family.map_or_else(String::new, |family| format!("{family} status; "));
            writeln!(out, "{} ({})", inert(name), inert(place.as_deref().unwrap_or(origin)))?;
            writeln!(out, "    {family}{}", inert(behaviour))?;
        }
        Ok(())
    })?;
    for misread in project.misread_files().iter().filter(|misread| !failures.contains(misread)) {
        terminal::warning(&workspace.describe(misread));
    }
    dangling_links.iter().for_each(|link| terminal::warning(&workspace.describe(link)));
    failures.iter().for_each(|failure| terminal::error(&workspace.describe(failure)));
    terminal::inform(&format!("Found {} in {}.", counted(wrappers.len(), "wrapper"), counted(files.len(), "file")));
    Ok(if failures.is_empty() { Exit::Clean } else { Exit::Trouble })
}
