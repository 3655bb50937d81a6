//! What a fix must know of the code around its edits.

mod check_uses;
mod clues;
mod macro_shape;
mod preamble;
mod store_argument;
mod surroundings;

pub use check_uses::{CheckUse, Checked, check_uses};
pub use clues::{declares_any, stops_on_failure};
pub use macro_shape::{Fit, FreeName, MacroShape};
pub use preamble::{Preamble, licence_comment};
pub use store_argument::{Repetition, argument_position, repetition};
pub use surroundings::{Parallel, Surroundings, Survey, namespace_blocks};

use super::syntax::{Code, Kind, Token, lex_directive, link_brackets};
use crate::limits;
use crate::source::Span;

/// Calls `read` with the tokens of `span` alone.
pub fn with_tokens<T>(text: &str, span: Span, read: impl FnOnce(Code) -> T) -> T {
    let mut tokens = lex_directive(text, span);
    link_brackets(&mut tokens);
    read(Code { source: text, tokens: &tokens })
}

/// The text would mislead: an unclosed quote takes in the `;` at the end of its line.
fn last_kind(text: &str, span: Span) -> Kind {
    lex_directive(text, span).last().map_or(Kind::End, |token| token.kind)
}

pub fn is_whole_statement(text: &str, span: Span) -> bool {
    matches!(last_kind(text, span), Kind::Semicolon | Kind::CloseBrace)
}

/// Whether `span` is simple statements, each of which always runs.
pub fn is_straight(text: &str, span: Span) -> bool {
    let branches = |token: &Token| {
        token.kind.starts_statement() || matches!(token.kind, Kind::OpenBrace | Kind::Throw | Kind::Hash)
    };
    !lex_directive(text, span).iter().any(branches) && last_kind(text, span) == Kind::Semicolon
}

/// The name in a statement that is exactly `NAME(argument);`.
pub fn sole_wrapper(text: &str, statement: Span, argument: Span) -> Option<Span> {
    let kinds = |span| lex_directive(text, span).iter().map(|token| token.kind).collect::<Vec<_>>();
    let before = Some(Span { end: argument.start, ..statement }).filter(|_| statement.contains(argument))?;
    let [name @ .., open] = &lex_directive(text, before)[..] else { return None };
    let is_name = name.iter().all(|token| matches!(token.kind, Kind::Name | Kind::Scope));
    let closes = kinds(Span { start: argument.end, ..statement }) == [Kind::CloseParen, Kind::Semicolon];
    (is_name && open.kind == Kind::OpenParen && closes).then_some(Span { end: name.last()?.span.end, ..statement })
}

/// Whether a macro would take the expression for several arguments, or bind its own operators into it.
pub fn needs_parentheses(text: &str, expression: Span) -> bool {
    with_tokens(text, expression, |code| {
        code.outermost(code.all()).any(|index| matches!(code.kind(index), Kind::Comma | Kind::Question))
    })
}

/// Whether `span` ends with the arguments of a call.
pub fn is_call(text: &str, span: Span) -> bool {
    last_kind(text, span) == Kind::CloseParen
}

/// Whether the macro that is named at `at`, in the code at `within`, is a statement that ends in its own `;`.
pub fn is_statement_use(text: &str, within: Span, at: u32) -> bool {
    let end = text.floor_char_boundary(within.end.min(at.saturating_add(limits::FIX_USE_BYTES)) as usize) as u32;
    let line = &text[text[..at as usize].rfind('\n').map_or(0, |end| end + 1)..at as usize];
    let ends =
        |code: Code| code.kind(if code.kind(1) == Kind::OpenParen { code.after(1) } else { 1 }) == Kind::Semicolon;
    line.contains("//") || (!is_operand(text, at) && with_tokens(text, Span { start: at, end }, ends))
}

/// Whether the code before `at` takes the value of what starts there.
pub fn is_operand(text: &str, at: u32) -> bool {
    let before = text[..at as usize].trim_end_matches([' ', '\t', '\n', '\r', '\\']);
    let line = &before[before.rfind('\n').map_or(0, |end| end + 1)..];
    let follows_operator = before.ends_with(['=', '(', ',', '?', '!', '&', '|', '<', '+'])
        || ["return", "(void)"].iter().any(|word| before.ends_with(word))
        || (before.ends_with(':') && line.contains('?'));
    follows_operator && !line.contains("//")
}

/// For each assignment or increment in `span`, whether what it stores comes from a call.
fn stores(text: &str, span: Span) -> Vec<bool> {
    with_tokens(text, span, |code| {
        let is_from_call = |at: usize| {
            let mut value = (at + 1..code.tokens.len()).take_while(|&it| code.kind(it) != Kind::Semicolon);
            value.any(|it| {
                code.kind(it) == Kind::New || (code.kind(it).is_name() && code.kind(it + 1) == Kind::OpenParen)
            })
        };
        let is_store = |kind| matches!(kind, Kind::Assign | Kind::CompoundAssign | Kind::Step);
        code.select(code.all(), is_store).map(is_from_call).collect()
    })
}

/// As in `ok = false` or `failures++`.
pub fn sets_flag(text: &str, span: Span) -> bool {
    stores(text, span).contains(&false)
}

/// As in `block = malloc(size)`.
pub fn stores_result(text: &str, span: Span) -> bool {
    stores(text, span).contains(&true)
}

pub fn has_goto(text: &str, span: Span) -> bool {
    lex_directive(text, span).iter().any(|token| token.kind == Kind::Goto)
}

pub fn names(text: &str, span: Span) -> Vec<&str> {
    let tokens = lex_directive(text, span).into_iter();
    tokens.filter(|token| token.kind == Kind::Name).map(|token| &text[token.span.range()]).collect()
}

/// The last of the declarations that `span` starts with. C90 allows no statement before them.
pub fn leading_declarations(text: &str, span: Span) -> Option<Span> {
    with_tokens(text, span, |code| {
        let (mut rest, mut last) = (code.all(), None);
        while let Some(end) = code.find(rest, Kind::Semicolon)
            && !code.kind(rest.start).starts_statement()
            && code.declaration(rest.until(end)).is_some()
        {
            (last, rest) = (Some(code.span(rest.until(end + 1))), rest.from(end + 1));
        }
        last
    })
}

/// Whether `statement` is `NAME(...);` and always evaluates `call` before anything with an effect.
pub fn evaluates_first(text: &str, statement: Span, call: Span) -> bool {
    with_tokens(text, statement, |code| {
        let mut before = code.all().from(2).indices().take_while(|&index| code.tokens[index].span.start < call.start);
        let is_inert = |index: usize| match code.kind(index) {
            Kind::OpenParen => code.kind_before(index) != Kind::Name,
            kind => matches!(kind, Kind::Name | Kind::Number | Kind::Scope | Kind::Equal | Kind::NotEqual | Kind::Not),
        };
        (code.kind(0), code.kind(1), code.kind(code.after(1))) == (Kind::Name, Kind::OpenParen, Kind::Semicolon)
            && before.all(is_inert)
    })
}
