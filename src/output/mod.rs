//! Prints a report in each format.

mod concise;
mod excerpt;
mod github;
mod gitlab;
mod human;
mod json;
pub mod page;
pub mod sarif;
pub mod summary;
#[cfg(test)]
mod tests;
pub mod text;
mod trace;

use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;

use crate::paths;
use crate::report::{Edit, Finding, Fix, Report};
use crate::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Source, the failing path, and the fix
    Human,
    /// One line for each finding
    Concise,
    /// For scripts and editors
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// A GitLab Code Quality report
    Gitlab,
}

/// A finished run.
pub struct Run<'a> {
    pub report: &'a Report,
    /// Findings that the baseline accepted.
    pub baselined: usize,
    /// Findings that `--fix` repaired.
    pub fixed: usize,
    pub working_directory: &'a Path,
    /// What the paths for a code host are relative to.
    pub repository: &'a Path,
}

impl Run<'_> {
    fn shown(&self, path: &Path) -> String {
        paths::portable(self.working_directory, path)
    }
}

pub fn write(out: &mut dyn Write, format: Format, run: &Run, color: bool) -> io::Result<()> {
    match format {
        Format::Human => human::write(out, run, color),
        Format::Concise => concise::write(out, run, color),
        Format::Json => json::write(out, run),
        Format::Sarif => sarif::write(out, run),
        Format::Github => github::write(out, run),
        Format::Gitlab => gitlab::write(out, run),
    }
}

pub fn findings(report: &Report) -> impl Iterator<Item = &Finding> {
    report.files.iter().flat_map(|file| &file.findings)
}

/// A finding with its file.
#[derive(Clone, Copy)]
struct Located<'a> {
    path: &'a str,
    source: &'a Source,
    finding: &'a Finding,
}

/// Renders the findings in parallel and writes them in order. Paths are relative to `base`.
fn write_each(
    out: &mut dyn Write,
    run: &Run,
    base: &Path,
    separator: &str,
    render: impl Fn(&mut Vec<u8>, Located) -> io::Result<()> + Sync,
) -> io::Result<()> {
    // A batch bounds the memory, and the work that is lost when a pipe closes.
    const BATCH: usize = 1024;
    const JOB: usize = 64;
    let files = &run.report.files;
    let paths: Vec<_> = files.iter().map(|file| paths::portable(base, &file.source.path)).collect();
    let mut all = Vec::new();
    for (file, path) in files.iter().zip(&paths) {
        all.extend(file.findings.iter().map(|finding| Located { path, source: &file.source, finding }));
    }
    let render_batch = |batch: &[Located], buffers: &mut Vec<Vec<u8>>| {
        buffers.resize_with(batch.len().div_ceil(JOB), Vec::new);
        batch.par_chunks(JOB).zip(buffers).try_for_each(|(job, buffer)| {
            buffer.clear();
            job.iter().try_for_each(|&located| {
                buffer.extend(separator.as_bytes());
                render(buffer, located)
            })
        })
    };
    let (mut ready, mut next): (Vec<Vec<u8>>, _) = Default::default();
    let mut leading_separator = separator.len();
    // Each batch is written while the next is rendered, so an empty one comes last.
    for batch in all.chunks(BATCH).chain([&[][..]]) {
        let mut rendered = Ok(());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| rendered = render_batch(batch, &mut next));
            ready.iter().try_for_each(|buffer| out.write_all(&buffer[std::mem::take(&mut leading_separator)..]))
        })?;
        rendered?;
        std::mem::swap(&mut ready, &mut next);
    }
    Ok(())
}

/// The edits of `fix` and the `#include` that they need, in the file's order.
fn all_edits(fix: &Fix) -> Vec<&Edit> {
    let mut edits: Vec<_> = fix.include.iter().chain(&fix.edits).collect();
    edits.sort_by_key(|edit| edit.span);
    edits
}
