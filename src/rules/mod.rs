//! The table of rules.

mod call_in_assert;
mod context;
mod device_not_restored;
mod discarded;
mod double_evaluation;
mod draft;
mod managed_access;
mod mismatched_free;
mod missing_free;
mod remedy;
mod status_mismatch;
mod throwing_cleanup;
mod unchecked_launch;
mod uncleared;
mod unread_status;

pub use context::Context;
pub use draft::{Draft, Moved};
pub use remedy::{Clear, Remedy, Wrap};

use crate::analysis::Body;
use crate::settings::Level;

/// The rule whose findings can move to another file.
pub const UNCHECKED_LAUNCH: &str = "unchecked-launch";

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
    pub check: fn(&Context, &Body, &mut Vec<Draft>),
}

macro_rules! rule {
    ($name:literal, $level:ident, $arms:ident, $check:expr) => {
        Rule {
            name: $name,
            level: Level::$level,
            page: include_str!(concat!("../../rules/", $name, ".md")),
            arms: Arms::$arms,
            check: $check,
        }
    };
}

pub const RULES: &[Rule] = &[
    rule!("unchecked-cleanup", Warning, Any, discarded::unchecked_cleanup),
    rule!("unchecked-call", Warning, Any, discarded::unchecked_call),
    rule!("status-via-last-error", Note, All, discarded::status_via_last_error),
    rule!("unread-status", Warning, All, unread_status::check),
    rule!("uncleared-error", Warning, Any, uncleared::uncleared_error),
    rule!("uncleared-early-exit", Note, Any, uncleared::uncleared_early_exit),
    rule!("unchecked-launch", Warning, All, unchecked_launch::check),
    rule!("throwing-cleanup", Error, Any, throwing_cleanup::check),
    rule!("call-in-assert", Error, Any, call_in_assert::check),
    rule!("double-evaluation", Error, Any, double_evaluation::check),
    rule!("status-mismatch", Warning, All, status_mismatch::check),
    rule!("mismatched-free", Error, All, mismatched_free::check),
    rule!("missing-free", Warning, All, missing_free::check),
    rule!("managed-access-before-sync", Warning, All, managed_access::check),
    rule!("device-not-restored", Warning, All, device_not_restored::check),
    // `suppress` reports this one, after the others have run.
    rule!("unused-suppression", Note, Any, |_, _, _| {}),
];

pub fn find(name: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.name == name)
}
