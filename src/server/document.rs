//! An open buffer, and what was last found in it.

use std::path::PathBuf;
use std::sync::Arc;

use lsp_types::{Diagnostic, Uri};

use crate::report::{Failure, FileReport};
use crate::source::{Source, Span};

pub struct Document {
    /// As the editor spells it.
    pub uri: Uri,
    pub version: i32,
    /// The root of its project.
    pub root: PathBuf,
    pub text: Arc<Source>,
    /// The text that the project has. It lags while `text` is half typed.
    pub accepted: Arc<Source>,
    /// The stray brackets in that text. `None` accepts the next text however it looks.
    pub strays: Option<usize>,
    pub is_edited: bool,
    /// Its diagnostics may be out of date.
    pub is_stale: bool,
    pub found: Option<Found>,
    pub published: Vec<Diagnostic>,
}

pub struct Found {
    pub report: FileReport,
    pub failures: Vec<Failure>,
}

impl Found {
    pub fn unread_parts(&self) -> usize {
        self.report.skipped.len() + self.failures.len()
    }
}

impl Document {
    /// What was found, if it is about the text as it is now.
    pub fn current(&self) -> Option<&FileReport> {
        self.found.as_ref().map(|found| &found.report).filter(|report| report.source.text == self.text.text)
    }
}

/// Carries places from one text to a later one, by the start and the end that they have in common.
pub struct Drift {
    changed: Span,
    growth: i64,
}

impl Drift {
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new) = (old.as_bytes(), new.as_bytes());
        let start = old.iter().zip(new).take_while(|(one, other)| one == other).count();
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = old.len() - ends.take_while(|(one, other)| one == other).count();
        Self { changed: Span::new(start, end), growth: new.len() as i64 - old.len() as i64 }
    }

    /// `None` if the edit touched it.
    pub fn carry(&self, span: Span) -> Option<Span> {
        let shifted = |offset: u32| (i64::from(offset) + self.growth) as u32;
        match span {
            _ if span.end <= self.changed.start => Some(span),
            _ if span.start >= self.changed.end => Some(Span { start: shifted(span.start), end: shifted(span.end) }),
            _ => None,
        }
    }
}
