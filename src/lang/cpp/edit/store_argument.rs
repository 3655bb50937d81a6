//! Reads a macro that evaluates an argument twice, to find where the argument can be stored.

use super::super::syntax::{Code, Definition, Kind, MacroBody, Run};
use super::with_tokens;
use crate::ir::Name;
use crate::source::Span;

pub enum Repetition {
    /// It names the argument once, in this position of a macro that repeats it.
    Forwarded(Name, usize),
    Own {
        /// The statement that first evaluates the argument, and does so unconditionally.
        first_statement: u32,
        /// The whole body, if that is no block and must be put in one.
        bare_body: Option<Span>,
        /// The user's `;` ends the body's last statement.
        is_open_ended: bool,
        /// Nothing runs before that statement.
        is_at_start: bool,
        evaluations: Vec<Span>,
    },
}

/// Which argument of the macro that is named at `name` holds `inner`.
pub fn argument_position(text: &str, statement: Span, name: Span, inner: Span) -> Option<usize> {
    with_tokens(text, statement, |code| {
        let name = code.all().indices().find(|&at| code.tokens[at].span == name)?;
        code.split_commas(code.call_arguments(name)?).iter().position(|&argument| code.span(argument).contains(inner))
    })
}

/// `None` where storing it could change what runs, or when.
pub fn repetition(text: &str, definition: &Definition, position: usize) -> Option<Repetition> {
    let body = MacroBody::read(text, definition.span, None);
    let code = body.code(text);
    let is_it = |&at: &usize| {
        code.kind(at) != Kind::Name && code.kind(at).is_name() && code.tokens[at].link as usize == position
    };
    let uses: Vec<usize> = code.all().indices().filter(is_it).collect();
    let is_tail = body.is_variadic && Some(position + 1) >= body.parameters;
    let is_value = |&at: &usize| {
        let is_statement = code.kind(at + 1) == Kind::Semicolon && code.kind_before(at) != Kind::Assign;
        code.kind(at) == Kind::Parameter
            && !is_statement
            && !matches!(code.kind(at + 1), Kind::Assign | Kind::OpenParen)
    };
    if let [only] = uses[..] {
        return forwarded(code, only);
    }
    if body.is_fragment || is_tail || !uses.iter().all(is_value) {
        return None;
    }
    let open = usize::from(code.kind(0) == Kind::Do);
    let is_block = code.kind(open) == Kind::OpenBrace && uses.iter().all(|&at| at < code.after(open));
    let block = if is_block { code.inside(open) } else { code.all() };
    let first = *uses.first()?;
    let ends = code.outermost(block.until(first)).filter(|&at| code.kind(at) == Kind::Semicolon);
    let start = ends.last().map_or(block.start, |end| end + 1);
    let is_conditional = |at: usize| match code.kind(at) {
        Kind::If | Kind::Switch => at != start,
        Kind::CloseParen => code.kind_before(code.partner(at)) == Kind::If,
        kind => {
            kind.starts_statement()
                || matches!(kind, Kind::OpenBrace | Kind::And | Kind::Or | Kind::Question | Kind::Unevaluated)
        }
    };
    let loops = code.select(block, |kind| matches!(kind, Kind::For | Kind::Goto)).next().is_some()
        || block.indices().any(|at| code.kind(at) == Kind::While && !matches!(code.text(at + 2), "0" | "false"));
    // A `do` around the body would catch these.
    let jumps = code.select(block, |kind| matches!(kind, Kind::Break | Kind::Continue)).next().is_some();
    let is_open_ended = !matches!(code.kind_before(code.tokens.len()), Kind::Semicolon | Kind::CloseBrace);
    let is_statement = is_block || (code.kind(0) == Kind::If && !(jumps && is_open_ended));
    (is_statement && !loops && !Run::new(start, first).indices().any(is_conditional)).then(|| Repetition::Own {
        first_statement: code.tokens[start].span.start,
        bare_body: (!is_block).then(|| code.span(code.all())),
        is_open_ended,
        is_at_start: start == block.start,
        evaluations: uses.iter().map(|&at| code.tokens[at].span).collect(),
    })
}

fn forwarded(code: Code, parameter: usize) -> Option<Repetition> {
    let holds = |run: &Run| run.indices().contains(&parameter);
    let calls = code.call_starts(code.all()).filter(|&name| code.kind(name) == Kind::Name);
    let (name, list) = calls.filter_map(|name| Some((name, code.call_arguments(name).filter(holds)?))).last()?;
    Some(Repetition::Forwarded(Name::of(code.text(name)), code.split_commas(list).iter().position(holds)?))
}
