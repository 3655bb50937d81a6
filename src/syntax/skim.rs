//! A look at a file that is much cheaper than lexing it, to decide whether to lex it at all.

use std::sync::Arc;

use memchr::{memchr, memchr2_iter, memmem};

use super::directive::Directive;
use super::lexer::is_name_byte;
use super::token::name_key;
use crate::api;
use crate::source::Span;

/// It errs towards too much: comments and dead `#if` arms count.
#[derive(Default)]
pub struct Skim {
    /// Each path, and whether it is in quotes.
    pub includes: Vec<(Box<str>, bool)>,
    /// As [`defined_names`] gives them.
    pub defined: Arc<[u32]>,
    pub mentions_cuda: bool,
}

impl Skim {
    pub fn of(text: &str) -> Self {
        let mut includes = Vec::new();
        let defined =
            scan(text, |line| includes.extend(line.included(text).map(|(path, quoted)| (path.into(), quoted))));
        Self { includes, defined, mentions_cuda: api::get().is_mentioned(text) || may_launch(text) }
    }
}

/// The keys of the names that a file may define or declare, sorted.
pub fn defined_names(text: &str) -> Arc<[u32]> {
    scan(text, |_| {})
}

fn scan(text: &str, mut on_other_directive: impl FnMut(Directive)) -> Arc<[u32]> {
    let bytes = text.as_bytes();
    let mut keys = Vec::with_capacity(64);
    for at in memchr2_iter(b'(', b'#', bytes) {
        if bytes[at] == b'(' {
            keys.extend(declared_before(&bytes[..at]).map(|name| name_key(name) as u32));
        } else if let Some(line) = directive_at(text, at) {
            match line.word(text) {
                "define" => keys.push(name_key(&bytes[line.name(text).range()]) as u32),
                _ => on_other_directive(line),
            }
        }
    }
    keys.sort_unstable();
    keys.dedup();
    keys.into()
}

fn directive_at(text: &str, hash: usize) -> Option<Directive> {
    let bytes = text.as_bytes();
    let before = bytes[..hash].iter().rfind(|&&byte| byte == b'\n' || byte > b' ');
    matches!(before, None | Some(b'\n')).then(|| {
        let length = memchr(b'\n', &bytes[hash..]).unwrap_or(bytes.len() - hash);
        Directive::read(text, Span::new(hash, hash + length))
    })
}

/// The name that `before` ends with, unless what precedes it shows a call.
fn declared_before(before: &[u8]) -> Option<&[u8]> {
    let before = before.trim_ascii_end();
    let start = before.iter().rposition(|&byte| !is_name_byte(byte)).map_or(0, |found| found + 1);
    let (lead, name) = (before[..start].trim_ascii_end(), &before[start..]);
    let follows_type = match lead.last()? {
        b'>' => !lead.ends_with(b"->"),
        b'*' | b'&' | b':' | b']' => true,
        &last => is_name_byte(last) && !lead.ends_with(b"return"),
    };
    (follows_type && !name.is_empty()).then_some(name)
}

fn may_launch(text: &str) -> bool {
    let bytes = text.as_bytes();
    memmem::find_iter(bytes, "<<")
        .any(|at| bytes[at + 2..].trim_ascii_start().starts_with(b"<") || bytes[..at].trim_ascii_end().ends_with(b"<"))
}
