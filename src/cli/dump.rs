//! `cudacheck dump`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};

use super::args::Scope;
use super::workspace::Workspace;
use super::{Exit, terminal};
use crate::output::text::inert;

pub fn run(file: &PathBuf, function: Option<&str>, shows_memory: bool, scope: &Scope) -> Result<Exit> {
    let workspace = Workspace::open(std::slice::from_ref(file), scope)?;
    let dump = || workspace.project().dump(&workspace.absolute(file), function, shows_memory);
    let (lines, failures) = workspace.in_pool(|| dump().map_err(|failure| anyhow!(workspace.describe(&failure))))?;
    if let Some(name) = function {
        ensure!(
            !lines.is_empty() || !failures.is_empty(),
            "{}: has no function or macro `{name}`",
            workspace.shown(file)
        );
    }
    terminal::to_stdout(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", inert(line))))?;
    failures.iter().for_each(|failure| terminal::error(&workspace.describe(failure)));
    Ok(if failures.is_empty() { Exit::Clean } else { Exit::Trouble })
}
