//! Identifies a finding in a way that survives moved lines and reformatting.

use std::ops::Range;

use crate::lang::cpp::syntax::is_name_byte;
use crate::report::{Alias, Finding};
use crate::source::{Source, Span};
use crate::vfs::is_python;

/// How much of a statement, and of the code on each side of it, counts. Baselines depend on both.
const STATEMENT_BYTES: usize = 240;
const CONTEXT_BYTES: usize = 40;

/// A rule at a statement: a finding, or what one was moved from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cause<'a> {
    pub rule: &'static str,
    pub statement: Span,
    pub function: &'a str,
}

impl<'a> From<&'a Finding> for Cause<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self { rule: finding.rule, statement: finding.statement, function: &finding.function }
    }
}

impl<'a> From<&'a Alias> for Cause<'a> {
    fn from(alias: &'a Alias) -> Self {
        Self { rule: alias.rule, statement: alias.statement, function: &alias.function }
    }
}

/// What identical findings of one file have in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    pub function: String,
    pub rule: String,
    pub code: String,
}

/// Hashes of the code before and after a statement, which tell identical findings apart.
pub type Context = [u32; 2];

/// A file without what a formatter may change: spacing, comments, line continuations, where strings are split.
pub struct Essence {
    bytes: Vec<u8>,
    /// For each byte, its offset in the source.
    offsets: Vec<u32>,
}

impl Essence {
    pub fn new(source: &Source) -> Self {
        let text = source.text.as_bytes();
        let mut essence = Self { bytes: Vec::with_capacity(text.len()), offsets: Vec::with_capacity(text.len()) };
        let (mut start, is_python) = (0, is_python(&source.path));
        while start < text.len() {
            let (length, is_code) =
                if is_python { next_python_piece(&text[start..]) } else { next_piece(&text[start..]) };
            // Python's formatters also change quotes, add trailing commas, and put brackets around long expressions.
            let counts = |byte: u8| is_significant(byte) && !(is_python && b"',()".contains(&byte));
            let kept = (start..start + length).filter(|&offset| is_code && counts(text[offset]));
            for offset in kept {
                essence.bytes.push(text[offset]);
                essence.offsets.push(offset as u32);
            }
            start += length;
        }
        essence
    }

    pub fn identity(&self, cause: Cause) -> Identity {
        // A formatter may add braces too. A context keeps them: nothing else may stand between two twins.
        let code = self.bytes[self.range(cause.statement)].iter().filter(|byte| !b"{}".contains(byte));
        let code: Vec<u8> = code.copied().take(STATEMENT_BYTES).collect();
        Identity {
            function: cause.function.split_whitespace().collect(),
            rule: cause.rule.to_owned(),
            code: String::from_utf8_lossy(&code).into_owned(),
        }
    }

    pub fn context(&self, cause: Cause) -> Context {
        self.around(self.range(cause.statement))
    }

    /// Each statement in `within` that has the `code` of an identity, with any checks that were put around it.
    pub fn statements_with(&self, code: &str, within: Span) -> Vec<Span> {
        let call = code.strip_suffix(';').filter(|call| call.ends_with(')'));
        let sought = call.unwrap_or(code);
        let kept: Vec<usize> = self.range(within).filter(|&at| !b"{}".contains(&self.bytes[at])).collect();
        let without_braces: Vec<u8> = kept.iter().map(|&at| self.bytes[at]).collect();
        let places = memchr::memmem::find_iter(&without_braces, sought).filter(|_| !code.is_empty());
        let places = places.map(|start| kept[start]..kept[start + sought.len() - 1] + 1);
        let is_cut = code.len() >= STATEMENT_BYTES;
        let whole = places.filter(|it| !self.continues_name(it.start) && (is_cut || !self.continues_name(it.end)));
        let statements = whole.map(|place| if call.is_some() { self.with_wrappers(place) } else { place });
        statements.map(|it| Span { start: self.offsets[it.start], end: self.offsets[it.end - 1] + 1 }).collect()
    }

    fn with_wrappers(&self, Range { mut start, mut end }: Range<usize>) -> Range<usize> {
        while self.bytes[..start].ends_with(b"(") && self.bytes[end..].starts_with(b")") {
            (start, end) = (start - 1, end + 1);
            if self.bytes[..start].last().is_some_and(|&byte| is_name_byte(byte)) {
                start = (0..start).rfind(|&at| !self.continues_name(at)).unwrap_or(0);
            }
        }
        start..end + usize::from(self.bytes[end..].starts_with(b";"))
    }

    /// The names, numbers and single signs in `span`. `source` is the one that this was made of.
    pub fn words<'a>(&'a self, span: Span, source: &'a Source) -> impl Iterator<Item = Word<'a>> {
        self.range(span).filter(|&at| !self.continues_name(at)).filter_map(|at| {
            let length = 1 + (at + 1..).take_while(|&next| self.continues_name(next)).count();
            let start = self.offsets[at];
            let (text, rest) = source.text.get(start as usize..)?.split_at_checked(length)?;
            Some(Word { text, start, rest })
        })
    }

    fn continues_name(&self, at: usize) -> bool {
        (1..self.bytes.len()).contains(&at)
            && self.offsets[at - 1] + 1 == self.offsets[at]
            && self.bytes[at - 1..=at].iter().all(|&byte| is_name_byte(byte))
    }

    fn around(&self, Range { start, end }: Range<usize>) -> Context {
        let before = &self.bytes[start.saturating_sub(CONTEXT_BYTES)..start];
        let after = &self.bytes[end..self.bytes.len().min(end + CONTEXT_BYTES)];
        [before, after].map(|code| hash(&[code]) as u32)
    }

    fn range(&self, span: Span) -> Range<usize> {
        let index = |offset: u32| self.offsets.partition_point(|&kept| kept < offset);
        index(span.start)..index(span.end)
    }
}

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub start: u32,
    /// The source after it.
    rest: &'a str,
}

impl Word<'_> {
    pub fn is_name(&self) -> bool {
        self.text.bytes().next().is_some_and(|first| is_name_byte(first) && !first.is_ascii_digit())
    }

    /// Whether arguments or a launch's `<<<` follow it, perhaps after template arguments.
    pub fn is_called(&self) -> bool {
        const KEYWORDS: [&str; 12] = [
            "if",
            "elif",
            "for",
            "while",
            "switch",
            "catch",
            "return",
            "sizeof",
            "defined",
            "constexpr",
            "void",
            "else",
        ];
        let opens =
            |text: &str| text.starts_with('(') || text.starts_with("<<") && after_blanks(&text[2..]).starts_with('<');
        let rest = after_blanks(self.rest);
        let has_template_arguments = || {
            let head = rest.bytes().take(STATEMENT_BYTES).take_while(|byte| !b";{}()".contains(byte));
            rest.starts_with('<')
                && head.enumerate().any(|(at, byte)| byte == b'>' && opens(after_blanks(&rest[at + 1..])))
        };
        self.is_name()
            && !KEYWORDS.contains(&self.text)
            && !self.text.ends_with("_cast")
            && (opens(rest) || has_template_arguments())
    }

    /// Whether its first argument is a call.
    pub fn wraps_call(&self) -> bool {
        let Some(inside) = after_blanks(self.rest).strip_prefix('(').map(after_blanks) else { return false };
        let after_name = inside.trim_start_matches(|it: char| it.is_alphanumeric() || "_:.".contains(it));
        after_name.len() < inside.len() && after_blanks(after_name).starts_with('(')
    }
}

fn after_blanks(text: &str) -> &str {
    text.trim_start_matches(|character: char| character.is_whitespace() || character == '\\')
}

/// One id per finding, all different, for systems that follow findings from commit to commit.
pub fn unique_ids(path: &str, source: &Source, findings: &[Finding]) -> Vec<String> {
    let essence = Essence::new(source);
    let mut counts = rustc_hash::FxHashMap::<u64, usize>::default();
    let id = |finding| {
        let Identity { function, rule, code } = essence.identity(Cause::from(finding));
        let shared = hash(&[path.as_bytes(), function.as_bytes(), rule.as_bytes(), code.as_bytes()]);
        format!("{shared:016x}:{}", counts.entry(shared).and_modify(|count| *count += 1).or_insert(1))
    };
    findings.iter().map(id).collect()
}

/// FNV-1a. These values are stored, so they cannot come from a hasher that a release may change.
pub fn hash(parts: &[&[u8]]) -> u64 {
    let bytes = parts.iter().flat_map(|part| part.iter().chain(&[0]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |state, &byte| (state ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

fn is_significant(byte: u8) -> bool {
    byte > b' ' && !matches!(byte, b'\\' | b'"')
}

/// The length of the comment, literal or other code that `text` starts with, and whether it is code.
fn next_piece(text: &[u8]) -> (usize, bool) {
    match text {
        [b'/', b'/', ..] => (memchr::memchr(b'\n', text).unwrap_or(text.len()), false),
        [b'/', b'*', rest @ ..] => (memchr::memmem::find(rest, b"*/").map_or(text.len(), |end| end + 4), false),
        [b'\'', b'"', b'\'', ..] => (3, true),
        [b'\'', b'\\', b'"', b'\'', ..] => (4, true),
        [b'"', rest @ ..] => {
            let mut escaped = false;
            let end = rest.iter().position(|&byte| {
                let ends = !escaped && matches!(byte, b'"' | b'\n');
                escaped = !escaped && byte == b'\\';
                ends
            });
            (end.map_or(text.len(), |end| end + 2), true)
        }
        _ => (memchr::memchr3(b'/', b'"', b'\'', &text[1..]).map_or(text.len(), |end| end + 1), true),
    }
}

fn next_python_piece(text: &[u8]) -> (usize, bool) {
    let quote = match text {
        [b'#', ..] => return (memchr::memchr(b'\n', text).unwrap_or(text.len()), false),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => &text[..3],
        [b'"' | b'\'', ..] => &text[..1],
        _ => return (memchr::memchr3(b'#', b'"', b'\'', text).unwrap_or(text.len()), true),
    };
    let mut end = quote.len();
    while end < text.len() && !text[end..].starts_with(quote) && (quote.len() == 3 || text[end] != b'\n') {
        end += if text[end] == b'\\' { 2 } else { 1 };
    }
    (text.len().min(end + quote.len()), true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn essence_drops_only_layout() {
        let text = "if (c == '\"') { // \"why\n  f(\"a//\" \\\n \"b\", /* x */ 1'0 / n); }";
        let essence = Essence::new(&Source::new("a.cu".into(), text.into()));
        assert_eq!(String::from_utf8(essence.bytes).unwrap(), "if(c==''){f(a//b,1'0/n);}");
    }
}
