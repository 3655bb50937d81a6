//! The parts of a rule's Markdown page.

use crate::rules::Rule;

/// All below the heading.
pub fn body(rule: &Rule) -> &'static str {
    rule.page.split_once('\n').map_or("", |(_, body)| body.trim())
}

/// The first paragraph, on one line.
pub fn summary(rule: &Rule) -> String {
    body(rule).lines().take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" ")
}
