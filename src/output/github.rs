//! Workflow commands that GitHub Actions shows as annotations.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::text::inert;
use super::{Listing, Located, Run, groups};
use crate::paths;
use crate::report::{Failure, Report};
use crate::settings::Level;

const SHOWN_FOR_EACH_LEVEL: usize = 10;

pub fn size_warning(report: &Report) -> Option<String> {
    let count = |level| super::findings(report).filter(|finding| finding.level == level).count();
    let levels = [Level::Error, Level::Warning, Level::Note];
    let hidden: usize = levels.into_iter().map(|level| count(level).saturating_sub(SHOWN_FOR_EACH_LEVEL)).sum();
    (hidden > 0).then(|| {
        format!(
            "GitHub annotates the first {SHOWN_FOR_EACH_LEVEL} findings of each level, which are those of highest \
             priority. The other {hidden} are only in this log; --format sarif or html keeps them all"
        )
    })
}

pub fn write(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    let listing = Listing::new(run.report, run.repository);
    let findings = listing.findings();
    // Only the first few are shown, so each cause gets its turn before any gets a second.
    let mut turns = Vec::new();
    for group in groups::ranked(&findings) {
        turns.extend(group.findings.into_iter().enumerate());
    }
    turns.sort_by_key(|(turn, located)| (Reverse(located.finding.rank.priority), *turn));
    super::write_each(out, &turns, "", |out, (_, Located { path, source, finding })| {
        let command = match finding.level {
            Level::Note => "notice",
            level => level.name(),
        };
        let (start, end) = (source.position(finding.span.start), source.position(finding.span.end));
        write!(out, "::{command} file={},line={},endLine={}", property(path), start.line, end.line)?;
        // GitHub takes columns only for an annotation on one line.
        if start.line == end.line {
            write!(out, ",col={},endColumn={}", start.column, end.column)?;
        }
        writeln!(out, ",title=cudacheck ({})::{}%0A{}", finding.rule, data(&finding.message), data(&finding.help))
    })?;
    let failures = run.report.failures.iter().map(|failure| ("error", failure.clone()));
    for (command, Failure { path, line, message }) in failures.chain(run.report.gaps().map(|gap| ("warning", gap))) {
        let (path, line) = (paths::portable(run.repository, &path), line.unwrap_or(1));
        let text = data(&format!("{path}: {message}"));
        writeln!(out, "::{command} file={},line={line},title=cudacheck (not analysed)::{text}", property(&path))?;
    }
    Ok(())
}

fn data(text: &str) -> String {
    inert(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
