//! A finding's failing path, as every format reads it.

use crate::report::Finding;
use crate::source::{Source, Span};

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub source: &'a Source,
    pub span: Span,
    pub message: &'a str,
}

impl Step<'_> {
    /// By path, since a file can be read more than once.
    pub fn is_in(&self, file: &Source) -> bool {
        self.source.path.as_os_str() == file.path.as_os_str()
    }
}

/// The trace of `finding`, which is in `source`. Its labels stand for a trace that it lacks.
pub fn steps<'a>(source: &'a Source, finding: &'a Finding) -> impl Iterator<Item = Step<'a>> {
    let labels = if finding.trace.is_empty() { &finding.labels[..] } else { &[] };
    let labels = labels.iter().map(move |label| Step { source, span: label.span, message: &label.message });
    labels.chain(finding.trace.iter().map(|step| Step {
        source: &step.source,
        span: step.span,
        message: &step.message,
    }))
}
