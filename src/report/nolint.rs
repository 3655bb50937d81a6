//! Reads clang-tidy's `NOLINT` comments as clang-tidy does.

use std::ops::RangeInclusive;

use globset::Glob;

use crate::source::{Source, Span};

pub const MARKER: &str = "NOLINT";
const UNUSED_RESULT_CHECKS: [&str; 4] =
    ["bugprone-unused-return-value", "cert-err33-c", "clang-diagnostic-unused-result", "clang-diagnostic-unused-value"];

/// The lines on which a discarded status is deliberate. A bare `NOLINT` is meant for clang-tidy's checks, of which only
/// those on unused results have a counterpart here.
pub fn read(source: &Source, comments: &[Span]) -> Vec<RangeInclusive<usize>> {
    let (mut found, mut open_blocks) = (Vec::new(), Vec::new());
    for &comment in comments {
        let text = source.slice(comment);
        for (at, _) in text.match_indices(MARKER) {
            let rest = text[at + MARKER.len()..].lines().next().unwrap_or_default();
            let (kind, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_alphabetic()).unwrap_or(rest.len()));
            // A list counts only right after the word, and closed on its line.
            let list = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')).map(|(list, _)| list);
            let checks: Option<Vec<&str>> = list.map(|list| list.split(',').map(str::trim).collect());
            let line = source.line_of(comment.start + at as u32);
            let lines = match kind {
                "" => line..=line,
                "NEXTLINE" => line + 1..=line + 1,
                "BEGIN" => {
                    open_blocks.push((line, checks));
                    continue;
                }
                "END" if let Some(begin) = open_blocks.iter().rposition(|(_, open)| *open == checks) => {
                    open_blocks.remove(begin).0..=line
                }
                _ => continue,
            };
            found.extend(checks.is_none_or(|checks| checks.iter().any(|it| is_about_results(it))).then_some(lines));
        }
    }
    found
}

fn is_about_results(check: &str) -> bool {
    let matches = |glob: Glob| UNUSED_RESULT_CHECKS.iter().any(|name| glob.compile_matcher().is_match(name));
    UNUSED_RESULT_CHECKS.contains(&check) || (check.contains('*') && Glob::new(check).is_ok_and(matches))
}
