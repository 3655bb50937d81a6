//! The table of rules.

use crate::diagnostic::Level;

pub struct Rule {
    pub name: &'static str,
    pub level: Level,
    /// The Markdown page: a `# name` heading, a one-sentence summary, then sections.
    pub page: &'static str,
}

macro_rules! rule {
    ($name:literal, $level:ident) => {
        Rule { name: $name, level: Level::$level, page: include_str!(concat!("../../rules/", $name, ".md")) }
    };
}

pub const RULES: &[Rule] = &[
    rule!("unchecked-cleanup", Warning),
    rule!("unchecked-call", Warning),
    rule!("status-via-last-error", Note),
    rule!("unread-status", Warning),
    rule!("uncleared-error", Warning),
    rule!("uncleared-early-exit", Note),
    rule!("unchecked-launch", Warning),
    rule!("throwing-cleanup", Error),
    rule!("call-in-assert", Error),
    rule!("double-evaluation", Error),
    rule!("status-mismatch", Warning),
    rule!("mismatched-free", Error),
    rule!("missing-free", Warning),
    rule!("managed-access-before-sync", Warning),
    rule!("device-not-restored", Warning),
    rule!("unused-suppression", Note),
];

pub fn find(name: &str) -> Option<&'static Rule> {
    RULES.iter().find(|rule| rule.name == name)
}
