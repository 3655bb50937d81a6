//! Findings as diagnostics.

use lsp_types::{Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString, Range};

use super::client::Columns;
use super::document::{Document, Drift, Found};
use super::uri;
use crate::output::trace;
use crate::report::Finding;
use crate::settings::Level;
use crate::source::{Source, Span};

/// While the text is half typed, these are the last findings that the typing did not touch, at their new places.
pub fn of(document: &Document, columns: Columns) -> Vec<Diagnostic> {
    let Some(Found { report, failures }) = &document.found else { return Vec::new() };
    let drift = Drift::between(&report.source.text, &document.text.text);
    let place = |span| drift.carry(span).map(|span| columns.range(&document.text, span));
    let mut all: Vec<_> =
        report.findings.iter().filter_map(|it| of_finding(document, &report.source, it, columns, &place)).collect();
    for site in &report.skipped {
        let message = format!("not analysed: {}", site.reason);
        all.extend(place(site.span).map(|range| plain(range, DiagnosticSeverity::HINT, message)));
    }
    for failure in failures {
        let span = failure.line.map_or(Span::at(0), |line| report.source.line_span(line));
        let subject = if failure.line.is_none() { "this file " } else { "" };
        all.extend(
            place(span)
                .map(|range| plain(range, DiagnosticSeverity::INFORMATION, format!("{subject}{}", failure.message))),
        );
    }
    all
}

/// `place` finds a span of `source` in the buffer.
pub fn of_finding(
    document: &Document,
    source: &Source,
    finding: &Finding,
    columns: Columns,
    place: &dyn Fn(Span) -> Option<Range>,
) -> Option<Diagnostic> {
    let severity = match finding.level {
        Level::Note => DiagnosticSeverity::INFORMATION,
        Level::Warning => DiagnosticSeverity::WARNING,
        Level::Error => DiagnosticSeverity::ERROR,
    };
    let steps = trace::steps(source, finding).filter_map(|step| {
        let location = match step.is_in(source) {
            true => Location { uri: document.uri.clone(), range: place(step.span)? },
            false => Location { uri: uri::of(&step.source.path), range: columns.range(step.source, step.span) },
        };
        Some(DiagnosticRelatedInformation { location, message: step.message.into() })
    });
    Some(Diagnostic {
        code: Some(NumberOrString::String(finding.rule.into())),
        related_information: Some(steps.collect()),
        ..plain(place(finding.span)?, severity, format!("{}\nhelp: {}", finding.message, finding.help))
    })
}

fn plain(range: Range, severity: DiagnosticSeverity, message: String) -> Diagnostic {
    Diagnostic { range, severity: Some(severity), source: Some("cudacheck".into()), message, ..Diagnostic::default() }
}
