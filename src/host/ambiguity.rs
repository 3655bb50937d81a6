//! Finds code whose meaning depends on an encoding that the settings do not name.
//!
//! In Shift-JIS `能` is the bytes 94 5C. Read as UTF-8, that is a malformed byte and a backslash, which joins the next
//! line to a `//` comment or escapes a closing quote. In Latin-1 the backslash would be real.

use crate::lang::cpp::syntax;
use crate::limits;
use crate::report::{Failure, suppress};
use crate::source::{Source, Span};
use crate::vfs::is_python;

pub const NO_FIX: &str = "the file may be misread: set `encoding` in cudacheck.toml";

/// Names the first line that reads differently if such backslashes are parts of characters.
pub fn find(source: &Source) -> Option<Failure> {
    // In Python such a backslash can only unbalance a string, which is reported as a syntax error.
    if !source.is_malformed() || is_python(&source.path) || source.text.len() > limits::LEXED_BYTES {
        return None;
    }
    let backslashes = doubtful_backslashes(&source.text);
    let first = *backslashes.first()?;
    let mut other_text = source.text.clone();
    backslashes.iter().for_each(|&at| other_text.replace_range(at..=at, "_"));

    let (reading, other_reading) = (significant_spans(&source.text), significant_spans(&other_text));
    let agreed = reading.iter().zip(&other_reading).take_while(|(one, other)| one == other).count();
    let (difference, _) = [&reading, &other_reading].into_iter().filter_map(|spans| spans.get(agreed)).min()?;
    let cause = backslashes.into_iter().rfind(|&at| at < difference.end as usize).unwrap_or(first);
    Some(Failure {
        path: source.path.clone(),
        line: Some(source.line_of(cause as u32)),
        message: format!(
            "may be misread: a backslash follows bytes that are not valid {}, and may be part of a character; \
             set `encoding` in cudacheck.toml, such as \"shift_jis\", \"gbk\" or \"latin1\", or save the file as UTF-8",
            source.encoding().name()
        ),
    })
}

/// The byte before one can pass for valid by chance, so any malformed byte on its line counts.
fn doubtful_backslashes(text: &str) -> Vec<usize> {
    let (mut found, mut line_start) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        if line.contains(char::REPLACEMENT_CHARACTER) {
            let follows_non_ascii = |&at: &usize| at > 0 && !line.as_bytes()[at - 1].is_ascii();
            found.extend(
                memchr::memchr_iter(b'\\', line.as_bytes()).filter(follows_non_ascii).map(|at| line_start + at),
            );
        }
        line_start += line.len();
    }
    found
}

/// The tokens and the comments that suppress, in order, each with the start of its preprocessor line.
fn significant_spans(text: &str) -> Vec<(Span, Option<u32>)> {
    let lexed = syntax::lex(text, Span::new(0, text.len()));
    let suppressions = lexed.comments.into_iter().filter(|comment| suppress::is_mentioned(&text[comment.range()]));
    let mut spans: Vec<_> =
        lexed.tokens.iter().map(|token| token.span).chain(suppressions).map(|span| (span, None)).collect();
    for (directive, _) in lexed.directives {
        spans.extend(syntax::lex_directive(text, directive).iter().map(|token| (token.span, Some(directive.start))));
    }
    spans.sort_unstable();
    spans
}
