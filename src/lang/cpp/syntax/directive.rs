//! Reads single preprocessor lines.

use super::lexer::{is_name_byte, lex_directive};
use super::token::{Code, Kind};
use crate::source::Span;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Condition {
    /// Without `defined`, blanks and a leading `!`, so that `#ifndef A` and `#if !defined(A)` agree.
    pub text: String,
    pub holds: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Directive {
    pub span: Span,
    word: Span,
}

impl Directive {
    pub fn read(text: &str, span: Span) -> Self {
        Self { span, word: word_at(text, Span { start: span.start + 1, ..span }) }
    }

    pub fn word<'a>(&self, text: &'a str) -> &'a str {
        &text[self.word.range()]
    }

    /// All that follows the directive's word.
    pub fn rest(&self) -> Span {
        Span { start: self.word.end, end: self.span.end }
    }

    /// The name after `define` or `undef`.
    pub fn name(&self, text: &str) -> Span {
        word_at(text, self.rest())
    }

    /// The path after `include`, and whether it is in quotes.
    pub fn included<'a>(&self, text: &'a str) -> Option<(&'a str, bool)> {
        let rest = text[self.rest().range()].trim_start();
        let (path, quoted) = match rest.as_bytes().first()? {
            b'"' => (rest[1..].split_once('"')?.0, true),
            b'<' => (rest[1..].split_once('>')?.0, false),
            _ => return None,
        };
        matches!(self.word(text), "include" | "include_next" | "import").then_some((path, quoted))
    }

    pub fn condition(&self, text: &str) -> Option<Condition> {
        let word = self.word(text);
        if word == "else" {
            return None;
        }
        let tokens = lex_directive(text, self.rest());
        let code = Code { source: text, tokens: &tokens };
        let is_filler = |index| matches!(code.text(index), "defined" | "(" | ")");
        let mut kept: Vec<usize> = code.all().indices().filter(|&index| !is_filler(index)).collect();
        let negated = kept.len() == 2 && code.kind(kept[0]) == Kind::Not;
        let text = kept.drain(usize::from(negated)..).map(|index| code.text(index)).collect();
        Some(Condition { text, holds: negated == word.ends_with("ndef") })
    }
}

fn word_at(text: &str, within: Span) -> Span {
    let bytes = &text.as_bytes()[within.range()];
    let mut start = 0;
    loop {
        start += bytes[start..].iter().take_while(|&&byte| byte <= b' ' || byte == b'\\').count();
        let comment = bytes[start..].strip_prefix(b"/*").and_then(|rest| memchr::memmem::find(rest, b"*/"));
        let Some(length) = comment else { break };
        start += length + 4;
    }
    let length = bytes[start..].iter().take_while(|&&byte| is_name_byte(byte)).count();
    Span::new(within.start as usize + start, within.start as usize + start + length)
}
