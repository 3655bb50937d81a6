//! Rules that are different verdicts on one cause at one statement.

/// The rules to which a better analysis, or an edit nearby, can move a finding of `rule`. The relation is mutual.
///
/// The called function alone decides between `unchecked-call` and `unchecked-cleanup`, so they are not siblings.
pub fn of(rule: &str) -> &'static [&'static str] {
    match rule {
        "unchecked-call" | "unchecked-cleanup" => &["status-via-last-error"],
        "call-in-assert" => &["ineffective-check"],
        "ineffective-check" => &["call-in-assert"],
        "status-via-last-error" => &["unchecked-call", "unchecked-cleanup"],
        "uncleared-error" => &["uncleared-early-exit", "inverted-status", "error-as-not-ready"],
        "uncleared-early-exit" => &["uncleared-error", "inverted-status", "error-as-not-ready"],
        "error-as-not-ready" => &["uncleared-error", "uncleared-early-exit"],
        "inverted-status" => &["uncleared-error", "uncleared-early-exit", "missing-free"],
        "missing-free" => &["leak-on-failure", "inverted-status"],
        "leak-on-failure" => &["missing-free"],
        "copy-in-flight" => &["pageable-copy-in-flight"],
        "pageable-copy-in-flight" => &["copy-in-flight"],
        _ => &[],
    }
}
