//! Rules that are different verdicts on one cause at one statement.

/// The rules to which a better analysis, or an edit nearby, can move a finding of `rule`. The relation is mutual.
///
/// The called function alone decides between `unchecked-call` and `unchecked-cleanup`, so they are not siblings.
pub fn of(rule: &str) -> &'static [&'static str] {
    match rule {
        "unchecked-call" | "unchecked-cleanup" => &["status-via-last-error"],
        "status-via-last-error" => &["unchecked-call", "unchecked-cleanup"],
        "uncleared-error" => &["uncleared-early-exit"],
        "uncleared-early-exit" => &["uncleared-error"],
        _ => &[],
    }
}
