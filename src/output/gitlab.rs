//! GitLab's Code Quality report.

use std::io::{self, Write};

use serde::Serialize;

use super::Run;
use crate::settings::Level;
use crate::{paths, report::fingerprint};

#[derive(Serialize)]
struct Issue<'a> {
    description: &'a str,
    check_name: &'a str,
    fingerprint: String,
    severity: &'a str,
    location: Location<'a>,
}

#[derive(Serialize)]
struct Location<'a> {
    path: &'a str,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: usize,
    end: usize,
}

pub fn write(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    let files = &run.report.files;
    let paths: Vec<_> = files.iter().map(|file| paths::portable(run.repository, &file.source.path)).collect();
    let mut issues = Vec::new();
    for (file, path) in files.iter().zip(&paths) {
        let ids = fingerprint::unique_ids(path, &file.source, &file.findings);
        issues.extend(file.findings.iter().zip(ids).map(|(finding, fingerprint)| {
            let severity = match finding.level {
                Level::Note => "info",
                Level::Warning => "major",
                Level::Error => "critical",
            };
            let [begin, end] = [finding.span.start, finding.span.end].map(|offset| file.source.line_of(offset));
            let location = Location { path, lines: Lines { begin, end } };
            Issue { description: &finding.message, check_name: finding.rule, fingerprint, severity, location }
        }));
    }
    serde_json::to_writer(&mut *out, &issues)?;
    writeln!(out)
}
