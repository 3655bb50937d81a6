//! The parts of a rule's Markdown page.

use crate::rules::Rule;

/// All below the heading.
pub fn body(rule: &Rule) -> &'static str {
    rule.page.split_once('\n').map_or("", |(_, body)| body.trim())
}

/// The first paragraph, on one line.
pub fn summary(rule: &Rule) -> String {
    first_paragraph(body(rule))
}

/// The first paragraph under "Why it hurts", on one line.
pub fn harm(rule: &Rule) -> String {
    first_paragraph(rule.page.split_once("## Why it hurts").map_or("", |(_, rest)| rest))
}

fn first_paragraph(text: &str) -> String {
    text.trim_start().lines().take_while(|line| !line.trim().is_empty()).collect::<Vec<_>>().join(" ")
}
