//! What a fix must know of the code around its edits.

use super::syntax::{
    ArmId, Code, Definition, Kind, MacroBody, Parsed, Token, WHOLE_FILE, is_upper_case, lex_directive, link_brackets,
};
use crate::api;
use crate::ir::name_key;
use crate::source::{Source, Span};

/// What limits the places where a macro can stand.
#[derive(Default)]
pub struct MacroShape {
    pub is_expression: bool,
    /// It is no single statement, so an `if` without braces would come apart.
    pub needs_block: bool,
    takes_commas: bool,
    /// It would capture these names in its argument.
    locals: Vec<u64>,
    /// It names a variable that it does not declare, which only some functions will have.
    pub needs_users_names: bool,
}

impl MacroShape {
    /// `locals` are the keys of the names that it declares.
    pub fn of(text: &str, definition: &Definition, locals: Vec<u64>) -> Self {
        let body = MacroBody::read(text, definition.span, None);
        let code = body.code(text);
        let is_do_while = code.kind(0) == Kind::Do && code.find(code.all(), Kind::Semicolon).is_none();
        let is_call = code.kind(0) == Kind::Name && code.after(1) == code.tokens.len() && !is_upper_case(code.text(0));
        let is_users_name = |index: usize| {
            let name = code.text(index);
            let is_variable = !matches!(
                code.kind(index + 1),
                Kind::OpenParen | Kind::Scope | Kind::Name | Kind::Greater | Kind::Star
            ) && !matches!(code.kind_before(index), Kind::Dot | Kind::Arrow | Kind::Scope);
            let is_global = is_upper_case(name)
                || name.starts_with("__")
                || matches!(name, "stderr" | "stdout")
                || api::get().word(name).is_some();
            is_variable && !is_global && !locals.contains(&name_key(name.as_bytes()))
        };
        Self {
            is_expression: is_call,
            needs_block: !is_do_while && !is_call,
            takes_commas: body.is_variadic,
            needs_users_names: code.select(code.all(), |kind| kind == Kind::Name).any(is_users_name),
            locals,
        }
    }

    /// Whether the code at `expression` keeps its meaning as this macro's argument.
    pub fn takes(&self, text: &str, expression: Span) -> bool {
        let mut tokens = lex_directive(text, expression);
        link_brackets(&mut tokens);
        let code = Code { source: text, tokens: &tokens };
        !code.all().indices().any(|index| self.locals.contains(&name_key(code.bytes(index))))
            && (self.takes_commas || code.find(code.all(), Kind::Comma).is_none())
            && code.find(code.all(), Kind::Question).is_none()
    }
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
    let [name @ .., open] = &lex_directive(text, Span { end: argument.start, ..statement })[..] else { return None };
    let is_name = name.iter().all(|token| matches!(token.kind, Kind::Name | Kind::Scope));
    let closes = kinds(Span { start: argument.end, ..statement }) == [Kind::CloseParen, Kind::Semicolon];
    (is_name && open.kind == Kind::OpenParen && closes).then_some(Span { end: name.last()?.span.end, ..statement })
}

/// Whether the file's own code calls a runtime, and so sees its header.
pub fn calls_runtime(text: &str, parsed: &Parsed) -> bool {
    let calls = |token: &Token| {
        api::get().function(&text[token.span.range()]).is_some_and(|function| function.family.last_error.is_some())
    };
    parsed.configurations(text).flat_map(|code| code.tokens).any(calls)
}

/// The line after the file's leading includes, so that feature macros and a precompiled header still come first.
/// It lies in the innermost `#if` arm that holds all the code.
pub fn after_preamble(source: &Source, parsed: &Parsed) -> (u32, ArmId) {
    let (text, conditionals) = (&source.text, &parsed.conditionals);
    let mut code = conditionals.code_starts.iter().copied().peekable();
    let first_code = code.peek().copied().unwrap_or(text.len() as u32);
    let defines = conditionals
        .directives
        .iter()
        .filter(|(line, _)| line.word(text) == "define" && text[line.span.range()].contains('('));
    let mut users = code.chain(defines.map(|(line, _)| line.span.start));
    let innermost = users.next().map_or(WHOLE_FILE, |first| conditionals.arm_at(first));
    let arm = users.fold(innermost, |arm, user| {
        conditionals
            .enclosing(arm)
            .find(|&arm| conditionals.arms[arm].span.range().contains(&(user as usize)))
            .unwrap_or(WHOLE_FILE)
    });

    // A line inside a nested `#if` counts as ending where that whole `#if` does.
    let end_in_arm = |end: u32, within: ArmId| match conditionals
        .enclosing(within)
        .find(|&inner| conditionals.arms[inner].parent == arm)
    {
        Some(nested) => Some(conditionals.group_end(nested)),
        None => (within == arm).then_some(end),
    };
    let leading = |wanted: &[&str]| {
        let lines = conditionals
            .directives
            .iter()
            .take_while(|(line, _)| line.span.start < first_code)
            .filter(|(line, _)| wanted.contains(&line.word(text)));
        lines.filter_map(|(line, within)| end_in_arm(line.span.end, *within)).filter(|&end| end <= first_code).max()
    };
    let opening_line = || (arm != WHOLE_FILE).then_some(conditionals.arms[arm].opening_end);
    let end = leading(&["include", "import"])
        .or_else(|| leading(&["define", "pragma"]))
        .or_else(opening_line)
        .or_else(|| leading_comment_end(source, parsed));
    (
        end.map_or(0, |end| text[end as usize..].find('\n').map_or(text.len() as u32, |found| end + found as u32 + 1)),
        arm,
    )
}

fn leading_comment_end(source: &Source, parsed: &Parsed) -> Option<u32> {
    let (mut end, mut last_whole_line) = (0, None);
    for comment in &parsed.comments {
        let gap = &source.text[end as usize..comment.start as usize];
        if !gap.trim().is_empty() || (end > 0 && gap.matches('\n').count() > 1) {
            break;
        }
        end = comment.end;
        if source.text[end as usize..].split('\n').next().is_some_and(|rest| rest.trim().is_empty()) {
            last_whole_line = Some(end);
        }
    }
    last_whole_line
}
