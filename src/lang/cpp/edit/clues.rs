//! What the tokens of a file suggest, where no graph is at hand. Each clue can only withhold a fix.

use super::super::syntax::{Code, Kind};
use super::with_tokens;
use crate::api::Hints;
use crate::limits;
use crate::source::Span;

/// Whether the code declares something whose name `is_wanted`: a variable, field, parameter or enumerator.
pub fn declares_any(code: Code, is_wanted: impl Fn(&str) -> bool) -> bool {
    let is_in_enum = |at: usize| {
        let head = (0..at).rev().take_while(|&it| !matches!(code.kind(it), Kind::Semicolon | Kind::CloseBrace));
        head.skip_while(|&it| code.kind(it) != Kind::OpenBrace).any(|it| code.text(it) == "enum")
    };
    let is_declared = |at: usize| match code.kind_before(at) {
        Kind::Type | Kind::Name | Kind::Dot | Kind::Arrow => true,
        Kind::Star | Kind::Ampersand => matches!(code.kind_before(at - 1), Kind::Type | Kind::Name),
        Kind::Comma | Kind::OpenBrace => is_in_enum(at),
        _ => false,
    };
    code.select(code.all(), |kind| kind == Kind::Name).any(|at| is_wanted(code.text(at)) && is_declared(at))
}

/// Whether a comparison with `success` leads straight to a `throw`, or to a call such as `exit`.
pub fn stops_on_failure(text: &str, success: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), success).any(|at| {
        let is_failure =
            text[..at].trim_end().ends_with("!=") || text[at + success.len()..].trim_start().starts_with("!=");
        let stops = |code: Code| {
            let end = code.outermost(code.all()).find(|&it| matches!(code.kind(it), Kind::Semicolon | Kind::OpenBrace));
            let mut branch = 0..end.map_or(code.tokens.len(), |end| code.after(end));
            branch.any(|it| {
                code.kind(it) == Kind::Throw || (code.kind(it) == Kind::Name && Hints::of(code.text(it)).is_fatal())
            })
        };
        is_failure && with_tokens(text, Span::new(at, text.floor_char_boundary(at + limits::FIX_BRANCH_BYTES)), stops)
    })
}
