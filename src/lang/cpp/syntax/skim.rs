//! A look at a file that is much cheaper than lexing it, to decide whether to lex it at all.

use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::{memchr, memchr2_iter, memmem};

use super::directive::Directive;
use super::lexer::is_name_byte;
use crate::api;
use crate::ir::name_key;
use crate::limits;
use crate::source::Span;

/// The names in a file. It errs towards too many: comments and dead `#if` arms count.
#[derive(Default)]
pub struct Listing {
    /// Each path, and whether it is in quotes.
    pub includes: Vec<(Box<str>, bool)>,
    /// The keys of the names that it may define or declare, sorted.
    pub defined: Vec<u32>,
}

#[derive(Default)]
pub struct Skim {
    pub listing: Arc<Listing>,
    pub mentions_cuda: bool,
}

impl Skim {
    pub fn of(text: &str) -> Self {
        let (listing, pastes_api_name) = scan(text);
        let mentions_cuda = pastes_api_name || api::get().is_mentioned(text) || may_launch(text);
        Self { listing: Arc::new(listing), mentions_cuda }
    }
}

impl Listing {
    pub fn of(text: &str) -> Self {
        scan(text).0
    }
}

/// Also tells whether a macro may paste an API name together.
fn scan(text: &str) -> (Listing, bool) {
    let bytes = text.as_bytes();
    let (mut defined, mut includes, mut pastes_api_name) = (Vec::with_capacity(64), Vec::new(), false);
    let mut add = |name: &[u8]| defined.push(name_key(name) as u32);
    for at in memchr2_iter(b'(', b'#', bytes) {
        if bytes[at] == b'(' {
            function_before(&bytes[..at]).into_iter().for_each(&mut add);
        } else if bytes.get(at + 1) == Some(&b'#') {
            pastes_api_name |= api::get().starts_like_a_name(split_last_name(&bytes[..at]).1);
        } else if let Some(line) = directive_at(text, at) {
            match line.word(text) {
                "define" => add(&bytes[line.name(text).range()]),
                _ => includes.extend(line.included(text).map(|(path, quoted)| (path.into(), quoted))),
            }
        }
    }
    add_types_and_globals(bytes, &mut add);
    defined.sort_unstable();
    defined.dedup();
    defined.shrink_to_fit();
    (Listing { includes, defined }, pastes_api_name)
}

fn directive_at(text: &str, hash: usize) -> Option<Directive> {
    let bytes = text.as_bytes();
    let before = bytes[..hash].iter().rfind(|&&byte| byte == b'\n' || byte > b' ');
    matches!(before, None | Some(b'\n')).then(|| {
        let length = memchr(b'\n', &bytes[hash..]).unwrap_or(bytes.len() - hash);
        Directive::read(text, Span::new(hash, hash + length))
    })
}

/// What comes before the name that `text` ends with, and that name.
fn split_last_name(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_end();
    let start = text.iter().rposition(|&byte| !is_name_byte(byte)).map_or(0, |found| found + 1);
    (text[..start].trim_ascii_end(), &text[start..])
}

/// The function or function pointer that a `(` after `before` would declare, unless what precedes it shows a call.
fn function_before(before: &[u8]) -> Option<&[u8]> {
    let (mut lead, mut name) = split_last_name(before);
    if name.is_empty() {
        (lead, name) = split_last_name(lead.strip_suffix(b")").or_else(|| before_comment(lead))?);
    }
    let follows_type = match lead.last()? {
        b'>' => !lead.ends_with(b"->"),
        b'*' | b'&' | b':' | b']' | b'~' | b'/' => true,
        &last => is_name_byte(last) && !lead.ends_with(b"return"),
    };
    (follows_type && !name.is_empty()).then_some(name)
}

fn before_comment(text: &[u8]) -> Option<&[u8]> {
    let text = text.strip_suffix(b"*/")?;
    let start = text.len().saturating_sub(limits::HEAD_BYTES);
    Some(&text[..start + memmem::rfind(&text[start..], b"/*")?])
}

fn add_types_and_globals(text: &[u8], add: &mut impl FnMut(&[u8])) {
    static KEYWORDS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let keywords = ["class", "struct", "using", "typedef", "extern"];
        AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(keywords).expect("a few short patterns")
    });
    for found in KEYWORDS.find_iter(text) {
        let rest = &text[found.end()..];
        if rest.first().is_none_or(|&byte| is_name_byte(byte)) {
            continue;
        }
        let head =
            |ends: &[u8]| Some(&rest[..rest.iter().take(limits::HEAD_BYTES).position(|byte| ends.contains(byte))?]);
        match &text[found.range()] {
            b"using" => head(b"=;").into_iter().for_each(|head| add(split_last_name(head).1)),
            b"typedef" | b"extern" => {
                let declaration = head(b";{").and_then(|head| match rest[head.len()] {
                    b'{' if text[found.start()] == b't' => until_after_braces(rest),
                    _ => Some(head),
                });
                declaration.into_iter().for_each(|declaration| add(split_last_name(declaration).1));
            }
            _ => {
                let head = head(b"{:<;,>=*&").filter(|head| matches!(rest[head.len()], b'{' | b':' | b'<'));
                head.into_iter().flat_map(|head| head.split(|&byte| !is_name_byte(byte))).for_each(&mut *add);
            }
        }
    }
}

/// Up to the first `;` outside braces.
fn until_after_braces(text: &[u8]) -> Option<&[u8]> {
    let mut depth = 0;
    let end = memchr::memchr3_iter(b'{', b'}', b';', &text[..text.len().min(limits::TYPEDEF_BYTES)]).find(|&at| {
        depth += i32::from(text[at] == b'{') - i32::from(text[at] == b'}');
        depth <= 0 && text[at] == b';'
    });
    Some(&text[..end?])
}

fn may_launch(text: &str) -> bool {
    let bytes = text.as_bytes();
    memmem::find_iter(bytes, "<<")
        .any(|at| bytes[at + 2..].trim_ascii_start().starts_with(b"<") || bytes[..at].trim_ascii_end().ends_with(b"<"))
}
