//! Prints a report in each format.

mod concise;
mod excerpt;
pub mod explain;
mod folded;
mod github;
mod gitlab;
mod groups;
mod html;
mod human;
mod json;
mod page;
mod sarif;
mod summary;
#[cfg(test)]
mod tests;
pub mod text;
pub mod totals;
pub mod trace;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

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
    /// One screen: counts, the first problems to fix, and the next steps
    Summary,
    /// One self-contained page
    Html,
    /// For scripts and editors
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// A GitLab Code Quality report
    Gitlab,
}

/// Findings that are not in the report.
#[derive(Clone, Copy, Default)]
pub struct LeftOut {
    /// The baseline accepted them.
    pub baselined: usize,
    /// The change that is judged did not bring them.
    pub preexisting: usize,
    /// The baseline holds them, but they are gone.
    pub stale: usize,
    /// `--fix` repaired them.
    pub fixed: usize,
    /// By `--min-level` and `--min-priority`.
    pub below_minimum: usize,
    /// By `--origin`.
    pub other_origins: usize,
}

/// A finished run.
pub struct Run<'a> {
    pub report: &'a Report,
    pub left_out: LeftOut,
    /// Whether a long report in the human format only counts what has low priority.
    pub folds_low: bool,
    pub disabled_rules: &'a BTreeSet<&'static str>,
    /// As they were typed.
    pub named_paths: &'a [PathBuf],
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
        Format::Summary => summary::write(out, run, color),
        Format::Html => html::write(out, run),
        Format::Json => json::write(out, run),
        Format::Sarif => sarif::write(out, run),
        Format::Github => github::write(out, run),
        Format::Gitlab => gitlab::write(out, run),
    }
}

/// What to tell the user when GitHub would not show all of `report`.
pub fn size_warning(format: Format, report: &Report) -> Option<String> {
    match format {
        Format::Sarif => sarif::size_warning(report),
        Format::Github => github::size_warning(report),
        _ => None,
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

impl Located<'_> {
    /// `path:line`, safe to print.
    fn place(&self) -> String {
        format!("{}:{}", text::inert(self.path), self.source.line_of(self.finding.span.start))
    }
}

/// A report, with the paths of its files as a format shows them.
struct Listing<'a> {
    report: &'a Report,
    paths: Vec<String>,
}

impl<'a> Listing<'a> {
    fn new(report: &'a Report, base: &Path) -> Self {
        Self { report, paths: report.files.iter().map(|file| paths::portable(base, &file.source.path)).collect() }
    }

    fn findings(&self) -> Vec<Located<'_>> {
        let mut all = Vec::new();
        for (file, path) in self.report.files.iter().zip(&self.paths) {
            all.extend(file.findings.iter().map(|finding| Located { path, source: &file.source, finding }));
        }
        all
    }
}

/// Renders the items in parallel and writes them in order.
fn write_each<T: Copy + Sync>(
    out: &mut dyn Write,
    all: &[T],
    separator: &str,
    render: impl Fn(&mut Vec<u8>, T) -> io::Result<()> + Sync,
) -> io::Result<()> {
    // A batch bounds the memory, and the work that is lost when a pipe closes.
    const BATCH: usize = 1024;
    const JOB: usize = 64;
    let render_batch = |batch: &[T], buffers: &mut Vec<Vec<u8>>| {
        buffers.resize_with(batch.len().div_ceil(JOB), Vec::new);
        batch.par_chunks(JOB).zip(buffers).try_for_each(|(job, buffer)| {
            buffer.clear();
            job.iter().try_for_each(|&item| {
                buffer.extend(separator.as_bytes());
                render(buffer, item)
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

fn flags_for(fix: &Fix) -> &'static str {
    if fix.safe { "--fix" } else { "--fix --unsafe-fixes" }
}

/// The edits of `fix` and the `#include` that they need, in the file's order.
fn all_edits(fix: &Fix) -> Vec<&Edit> {
    let mut edits: Vec<_> = fix.include.iter().chain(&fix.edits).collect();
    edits.sort_by_key(|edit| edit.span);
    edits
}
