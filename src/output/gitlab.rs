//! GitLab's Code Quality report.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Run;
use crate::paths;
use crate::report::{Failure, fingerprint};
use crate::settings::Level;

#[derive(Serialize)]
struct Issue<'a> {
    description: String,
    check_name: &'a str,
    fingerprint: String,
    severity: &'a str,
    location: Location,
}

#[derive(Serialize)]
struct Location {
    path: String,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: usize,
    end: usize,
}

pub fn write(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    let mut issues = Vec::new();
    for file in &run.report.files {
        let path = paths::portable(run.repository, &file.source.path);
        let ids = fingerprint::unique_ids(&path, &file.source, &file.findings);
        issues.extend(file.findings.iter().zip(ids).map(|(finding, fingerprint)| {
            let severity = match finding.level {
                Level::Note => "info",
                Level::Warning => "major",
                Level::Error => "critical",
            };
            let [begin, end] = [finding.span.start, finding.span.end].map(|offset| file.source.line_of(offset));
            let location = Location { path: path.clone(), lines: Lines { begin, end } };
            Issue { description: finding.message.clone(), check_name: finding.rule, fingerprint, severity, location }
        }));
    }
    let mut counts = FxHashMap::<u64, usize>::default();
    let failures = run.report.failures.iter().map(|failure| ("major", failure.clone()));
    for (severity, Failure { path, line, message }) in failures.chain(run.report.gaps().map(|gap| ("info", gap))) {
        let (path, line) = (paths::portable(run.repository, &path), line.unwrap_or(1));
        let description = format!("{path}: {message}");
        let id = fingerprint::hash(&[description.as_bytes()]);
        let fingerprint = format!("{id:016x}:{}", counts.entry(id).and_modify(|count| *count += 1).or_insert(1));
        let location = Location { path, lines: Lines { begin: line, end: line } };
        issues.push(Issue { description, check_name: "not-analysed", fingerprint, severity, location });
    }
    serde_json::to_writer(&mut *out, &issues)?;
    writeln!(out)
}
