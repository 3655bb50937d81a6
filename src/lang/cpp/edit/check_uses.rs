//! Finds the statements by which a file checks its calls and launches.

use super::super::syntax::{Code, Kind, Parsed, Run, is_upper_case};
use crate::api::{self, FamilyId, Hints, Role};
use crate::limits;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Checked {
    /// `CHECK(call)`.
    Status(FamilyId),
    /// `CHECK(cudaGetLastError())`.
    LastError(FamilyId),
    /// `CHECK(function())`, where only the definition of the macro tells the family.
    OwnCall,
    /// `CHECK_LAST()`, which by its name may check the last error.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CheckUse {
    /// With its qualifiers.
    pub path: Span,
    pub name: Span,
    pub checked: Checked,
    /// The call that it is given, or its message.
    pub first: Span,
    /// From there to the closing parenthesis.
    pub rest: Span,
    pub arguments: u32,
}

/// Sorted by place.
pub fn check_uses(text: &str, parsed: &Parsed) -> Vec<CheckUse> {
    let mut all = Vec::new();
    for code in parsed.configurations(text) {
        all.extend(code.call_starts(code.all()).filter_map(|name| check_use(code, name)));
    }
    all.sort_unstable();
    all.dedup();
    all
}

fn check_use(code: Code, name: usize) -> Option<CheckUse> {
    if code.kind(name) != Kind::Name || code.kind(name + 1) != Kind::OpenParen {
        return None;
    }
    let start = std::iter::successors(Some(name), |&inner| code.is_qualified(inner).then(|| inner - 2)).last()?;
    let starts_statement = matches!(
        code.kind_before(start),
        Kind::Semicolon | Kind::OpenBrace | Kind::CloseBrace | Kind::CloseParen | Kind::Else | Kind::Colon
    );
    let after = code.after(name + 1);
    if !starts_statement
        || code.kind(start) != Kind::Name
        || !(code.kind(after) == Kind::Semicolon || code.kind(after).is_name() || code.kind(after) == Kind::CloseBrace)
    {
        return None;
    }
    let list = code.inside(name + 1);
    let arguments = code.split_commas(list);
    let first = arguments.first().copied().unwrap_or(list);
    let has_message = |run: Run| code.select(run, |kind| kind == Kind::String).next().is_some();
    let has_comment = || {
        !first.is_empty()
            && code.source[code.tokens[first.end - 1].span.end as usize..code.tokens[list.end].span.start as usize]
                .contains('/')
    };
    let checked = match called_in(code, first) {
        _ if has_message(list.from(first.end)) || has_comment() => return None,
        Some(function) if function.is(Role::ReadsLastError) => Checked::LastError(function.family.status),
        Some(function) => Checked::Status(function.family.status),
        None if list.len() <= 1 && !code.kind(list.start).is_name() && Hints::of(code.text(name)).is_about_errors() => {
            Checked::Nothing
        }
        None if is_upper_case(code.text(name)) && is_call(code, first) => Checked::OwnCall,
        None => return None,
    };
    let close = code.tokens[list.end].span.start;
    let first = if first.is_empty() { Span::at(close) } else { code.span(first) };
    let (path, rest) = (code.span(Run::new(start, name + 1)), Span { start: first.end, end: close });
    // A fix copies these two onto one line.
    let has_directive = [path, rest].iter().any(|copied| code.source[copied.range()].contains('#'));
    (!has_directive && api::get().word(code.text(name)).is_none()).then(|| CheckUse {
        path,
        name: code.tokens[name].span,
        checked,
        first,
        rest,
        arguments: arguments.len() as u32,
    })
}

/// The API function, if `argument` is one call of it.
fn called_in(code: Code, argument: Run) -> Option<&'static api::Function> {
    let path = argument
        .indices()
        .take(limits::FIX_NAME_TOKENS)
        .take_while(|&at| matches!(code.kind(at), Kind::Name | Kind::Scope));
    let name = path.last()?;
    code.api_call(name).filter(|_| code.call_arguments(name).is_some_and(|list| list.end + 1 == argument.end))
}

fn is_call(code: Code, argument: Run) -> bool {
    let name = argument.start;
    code.kind(name) == Kind::Name && code.kind(name + 1) == Kind::OpenParen && code.after(name + 1) == argument.end
}
