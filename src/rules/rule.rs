//! What a rule is.

use super::context::Context;
use super::draft::Draft;
use super::ran::{FileRun, Ran};
use crate::analysis::Body;
use crate::settings::Level;

/// Under which choices of `#if` arms a finding must show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arms {
    Any,
    /// For a rule that says something is missing, which another arm may supply.
    All,
}

pub struct Rule {
    pub name: &'static str,
    pub level: Level,
    /// The Markdown page: a `# name` heading, a one-sentence summary, then sections.
    pub page: &'static str,
    pub arms: Arms,
    pub check: Check,
}

/// What a rule is given of each function: its graph of statuses, or what running it has shown.
#[derive(Clone, Copy)]
pub enum Check {
    Statuses(fn(&Context, &Body, &mut Vec<Draft>)),
    Values(fn(&Context, Ran, &mut Vec<Draft>)),
    /// Once for the file, for what lies outside its functions or between them.
    File(for<'a> fn(&Context, &'a FileRun<'a>, &mut Vec<Draft>)),
}

const PYTHON_RULES: [&str; 11] = [
    "forbidden-call",
    "unchecked-cleanup",
    "unchecked-call",
    "unread-status",
    "uncleared-error",
    "uncleared-early-exit",
    "call-in-assert",
    "status-mismatch",
    "fork-after-init",
    "ineffective-check",
    "ineffective-clear",
];

impl Rule {
    pub fn runs_on_python(&self) -> bool {
        PYTHON_RULES.contains(&self.name)
    }
}
