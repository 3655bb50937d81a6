//! Where a macro can stand, and what it needs to be in scope there.

use super::super::syntax::{Code, Definition, Kind, MacroBody};
use crate::api::{self, Hints, Role};
use crate::ir::Name;

/// The least that a use needs around it. Each fits wherever a later one does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Expression,
    Statement,
    /// An `if` without braces would come apart around it.
    #[default]
    InBlock,
    /// What it declares would stay in its user's scope.
    InOwnBlock,
}

/// A name that a macro uses and does not declare.
#[derive(Clone, Copy)]
pub struct FreeName {
    pub name: Name,
    /// The first namespace or class before it.
    pub qualifier: Name,
    /// It is called, or is a type.
    pub is_applied: bool,
    pub is_called: bool,
    pub is_label: bool,
}

#[derive(Clone, Default)]
pub struct MacroShape {
    pub fit: Fit,
    /// It would capture these names in its argument.
    pub locals: Vec<Name>,
    pub free_names: Vec<FreeName>,
    pub needs_cpp: bool,
    /// Its own tokens change something outside it, other than to print or to clear the last error.
    pub has_effect: bool,
}

impl MacroShape {
    pub fn of(text: &str, definition: &Definition) -> Self {
        let body = MacroBody::read(text, definition.span, None);
        let code = body.code(text);
        let names = || code.select(code.all(), |kind| kind == Kind::Name);
        let locals: Vec<Name> = names().filter(|&at| is_declared(code, at)).map(|at| Name::of(code.text(at))).collect();
        let is_free = |&at: &usize| {
            !matches!(code.kind_before(at), Kind::Dot | Kind::Arrow)
                && code.kind(at + 1) != Kind::Scope
                && !code.text(at).starts_with("__")
                && !code.text(at).contains('#')
                && api::get().word(code.text(at)).is_none()
                && !locals.contains(&Name::of(code.text(at)))
        };
        let is_cpp = |at| matches!(code.kind(at), Kind::Scope | Kind::Throw | Kind::Cast) || code.text(at) == "auto";
        Self {
            fit: fit(code),
            free_names: names().filter(is_free).map(|at| free_name(code, at)).collect(),
            needs_cpp: code.all().indices().any(is_cpp),
            has_effect: code.all().indices().any(|at| has_effect(code, at, &locals)),
            locals,
        }
    }
}

fn fit(code: Code) -> Fit {
    let has_outer = |kind| code.find(code.all(), kind).is_some();
    let ends_statement = |at: &usize| matches!(code.kind(*at), Kind::Semicolon | Kind::OpenBrace);
    match code.kind(0) {
        Kind::Do if !has_outer(Kind::Semicolon) => Fit::Statement,
        Kind::Do | Kind::OpenBrace | Kind::If => Fit::InBlock,
        _ if code.outermost(code.all()).filter(ends_statement).count() == 0 => Fit::Expression,
        _ if code.outermost(code.all()).any(|at| code.kind(at) == Kind::Name && is_declared(code, at)) => {
            Fit::InOwnBlock
        }
        _ => Fit::InBlock,
    }
}

fn has_effect(code: Code, at: usize, locals: &[Name]) -> bool {
    let hints = || Hints::of(code.text(at));
    match code.kind(at) {
        Kind::Assign | Kind::CompoundAssign | Kind::Step => {
            let is_prefix = code.kind(at) == Kind::Step && code.kind(at + 1).is_name();
            let target = if is_prefix { at + 1 } else { at.saturating_sub(1) };
            let is_part = matches!(code.kind_before(target), Kind::Dot | Kind::Arrow | Kind::Scope);
            is_part || !(locals.contains(&Name::of(code.text(target))) || code.text(target) == "errno")
        }
        Kind::Name if code.kind(at + 1) == Kind::OpenParen => match api::get().function(code.text(at)) {
            Some(function) => !function.is(Role::ReadsLastError) && !hints().describes(),
            None => {
                matches!(code.kind_before(at), Kind::Dot | Kind::Arrow)
                    && !hints().only_logs()
                    && !["str", "c_str", "flush", "error"].contains(&code.text(at))
            }
        },
        kind => matches!(kind, Kind::Delete | Kind::Throw),
    }
}

/// Whether a type comes before the name at `at`.
fn is_declared(code: Code, at: usize) -> bool {
    let marks = (0..at).rev().take_while(|&it| matches!(code.kind(it), Kind::Star | Kind::Ampersand)).count();
    let before = code.kind_before(at - marks);
    let follows_type = matches!(before, Kind::Type | Kind::Qualifier) || (before == Kind::Name && marks == 0);
    let ends = matches!(
        code.kind(at + 1),
        Kind::Assign | Kind::Semicolon | Kind::OpenBracket | Kind::OpenParen | Kind::OpenBrace
    );
    ends && (follows_type || (before == Kind::CloseParen && code.kind(at + 1) == Kind::Assign))
}

fn free_name(code: Code, at: usize) -> FreeName {
    let qualifiers = std::iter::successors(Some(at), |&inner| code.is_qualified(inner).then(|| inner - 2));
    FreeName {
        name: Name::of(code.text(at)),
        qualifier: qualifiers.skip(1).last().map_or(Name::NONE, |first| Name::of(code.text(first))),
        is_applied: matches!(code.kind(at + 1), Kind::OpenParen | Kind::OpenBrace | Kind::Name),
        is_called: code.kind(at + 1) == Kind::OpenParen,
        is_label: code.kind_before(at) == Kind::Goto,
    }
}
