//! Findings built by hand, for tests of what happens to a finding after the analysis.

use std::path::Path;
use std::sync::Arc;

use super::{FileReport, Finding, Label, Report};
use crate::settings::Level;
use crate::source::{Source, Span};

pub const ROOT: &str = "/project";

pub fn source(path: &str, text: &str) -> Arc<Source> {
    Arc::new(Source::new(Path::new(ROOT).join(path), text.into()))
}

/// Each place where `code` stands in `source`.
pub fn spans(source: &Source, code: &str) -> Vec<Span> {
    source.text.match_indices(code).map(|(start, _)| Span::new(start, start + code.len())).collect()
}

/// In the function `run`.
pub fn finding(rule: &'static str, span: Span) -> Finding {
    Finding {
        rule,
        level: Level::Warning,
        span,
        message: "the message".into(),
        labels: vec![Label { span, message: "the label".into() }],
        trace: Vec::new(),
        moved_from: Vec::new(),
        exits: Vec::new(),
        help: "the help".into(),
        fix: Err("the reason".into()),
        statement: span,
        function: "run".into(),
        class: Default::default(),
        called: None,
        root: None,
        is_seen_later: false,
        evidence: Default::default(),
        is_preexisting: false,
        rank: super::triage::Rank { reason: "the weight".into(), ..Default::default() },
    }
}

pub fn report<const N: usize>(files: [(&Arc<Source>, Vec<Finding>); N]) -> Report {
    let files = files.map(|(source, findings)| FileReport { source: source.clone(), findings, skipped: Vec::new() });
    Report { files: files.into(), ..Report::default() }
}
