use memchr::memmem;

use super::context::{Body, Context, Draft, Remedy, Wrap};
use crate::flow::{Call, Dropped, Event, NodeId};
use crate::source::Span;
use crate::syntax;

pub fn check(context: &Context, body: &Body, drafts: &mut Vec<Draft>) {
    let Some(place) = body.must_not_throw else { return };
    let before = drafts.len();
    let draft = |span: Span, statement, what: String| {
        Draft::new(span, statement, format!("{what} throws on failure, in {place}"))
            .label(span, "an exception from here ends the process")
            .help("log the failure and carry on: after a kernel fault, and at exit, every release fails")
    };
    for (id, node) in body.graph.iter().filter(|&(id, _)| body.flow.is_reachable(id)) {
        match &node.event {
            Event::Call(call) => {
                let Some(outcome) = body.flow.throwing_check(id, call) else { continue };
                let thrown = &body.graph[outcome.at];
                let check = if thrown.is_spliced { thrown } else { &body.graph[outcome.trail.test.unwrap_or(id)] };
                let what = if node.is_spliced {
                    format!("`{}`", context.text(call.name))
                } else {
                    format!("the check of `{}`", context.text(call.name))
                };
                drafts.push(draft(check.span, check.statement, what).remedy(swap(context, body, id, call, outcome.at)));
            }
            Event::Invoke { callee, is_caught: false, .. } if body.flow.effects(callee).throws_on_failure => {
                let name = context.scope.library.file(callee.file).source.slice(callee.name);
                let remedy = Remedy::None("the check is in a function that other callers share");
                drafts.push(draft(node.span, node.statement, format!("a CUDA check in `{name}`")).remedy(remedy));
            }
            _ => {}
        }
    }
    if drafts.len() > before && body.unit.is_destructor && inherits_throwing(context, body) {
        drafts.truncate(before);
    }
}

/// A destructor may throw if that of a base class may.
fn inherits_throwing(context: &Context, body: &Body) -> bool {
    let texts = || {
        context.scope.files().filter(|file| file.id == context.file || file.skim.mentions_cuda).map(|file| file.text())
    };
    let class = context.text(body.unit.scope);
    let heads =
        texts().flat_map(|text| words_after(text, class)).filter(|words| words.iter().take(2).any(|&word| word == ":"));
    let mut bases =
        heads.take(4).flat_map(|words| words.into_iter().take_while(|&word| word != "{" && word != ";").take(24));
    let may_throw = |base: &str| {
        texts()
            .flat_map(|text| words_after(text, base))
            .any(|words| matches!(words[..], ["(", ")", "noexcept", "(", "false" | "0", ..]))
    };
    let is_class = |word: &str| {
        word.starts_with(char::is_alphabetic)
            && !matches!(word, "public" | "protected" | "private" | "virtual" | "final")
    };
    !class.is_empty() && bases.any(|word| is_class(word) && may_throw(word))
}

/// The tokens that follow each mention of `name`.
fn words_after<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
    memmem::find_iter(text.as_bytes(), name).take(256).map(move |at| {
        let rest = Span::new(at + name.len(), text.floor_char_boundary(at + name.len() + 400));
        syntax::lex_directive(text, rest).iter().map(|token| &text[token.span.range()]).collect()
    })
}

/// Only `CHECK(call);` can be swapped: anything more would be lost.
fn swap(context: &Context, body: &Body, id: NodeId, call: &Call, thrown: NodeId) -> Remedy {
    let (node, check) = (&body.graph[id], &body.graph[thrown]);
    if node.is_spliced
        || call.varies
        || !check.is_spliced
        || !check.span.contains(node.span)
        || check.span.start != check.statement.start
    {
        return Remedy::None("the check is more than one wrapper around the call");
    }
    let name =
        context.text(Span { end: node.span.start, ..check.span }).trim_end().strip_suffix('(').map(str::trim_end);
    let closes = context.text(Span { start: node.span.end, ..check.span }).trim() == ")";
    let ends_statement = context.text(Span { start: check.span.end, ..check.statement }).trim() == ";";
    match name.filter(|name| closes && ends_statement && !name.contains('(')) {
        Some(name) => {
            let function = call.function().map(|function| function.name);
            let position = Dropped::Statement(check.in_block);
            let wrap = Wrap {
                expression: node.span,
                position,
                family: call.family,
                function,
                takes_check_macro: false,
                is_safe: false,
            };
            Remedy::SwapCheck { check: Span { end: check.span.start + name.len() as u32, ..check.span }, wrap }
        }
        None => Remedy::None("the check is more than one wrapper around the call"),
    }
}
