//! Workflow commands that GitHub Actions shows as annotations.

use std::io::{self, Write};

use super::text::inert;
use super::{Located, Run};
use crate::settings::Level;

pub fn write(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    super::write_each(out, run, run.repository, "", |out, Located { path, source, finding }| {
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
    })
}

fn data(text: &str) -> String {
    inert(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
