//! A file's text, and places in it.

mod read;
mod splice;
mod template;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use encoding_rs::{Encoding, UTF_8};

pub use read::ReadError;
pub use template::{Dialect, TAG_MARK};

/// A range of bytes in [`Source::text`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn at(offset: u32) -> Self {
        Self { start: offset, end: offset }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// A place in a file. All fields start at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    /// Counted in characters.
    pub column: usize,
    /// Counted in UTF-16 code units.
    pub utf16_column: usize,
}

/// How the text lies on disk.
#[derive(Clone, Debug)]
struct Stored {
    encoding: &'static Encoding,
    /// `None` when they are the text's own.
    bytes: Option<Vec<u8>>,
    is_malformed: bool,
    /// The text has LF in their place.
    lines_end_in_cr: bool,
}

#[derive(Clone, Debug)]
pub struct Source {
    /// Absolute, without `.` or `..`.
    pub path: PathBuf,
    /// Without a byte order mark. CRLF is kept.
    pub text: String,
    stored: Stored,
    /// Set for a template.
    blanked: OnceLock<Option<String>>,
    line_starts: OnceLock<Vec<u32>>,
    checkpoints: OnceLock<Vec<(usize, usize)>>,
}

impl Source {
    pub fn new(path: PathBuf, text: String) -> Self {
        let stored = Stored { encoding: UTF_8, bytes: None, is_malformed: false, lines_end_in_cr: false };
        let (blanked, line_starts, checkpoints) = Default::default();
        Self { path, text, stored, blanked, line_starts, checkpoints }
    }

    /// The text to parse: for a template, with C++ of the same length in place of its tags.
    pub fn code(&self) -> &str {
        self.blanked().unwrap_or(&self.text)
    }

    pub fn is_template(&self) -> bool {
        self.blanked().is_some()
    }

    fn blanked(&self) -> Option<&str> {
        self.blanked.get_or_init(|| template::blanked(&self.path, &self.text)).as_deref()
    }

    /// As they were read, or are to be written.
    pub fn bytes(&self) -> &[u8] {
        self.stored.bytes.as_deref().unwrap_or(self.text.as_bytes())
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.stored.encoding
    }

    /// Whether the text has U+FFFD for bytes that are not valid in its encoding.
    pub fn is_malformed(&self) -> bool {
        self.stored.is_malformed
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// The line end that inserted text should use.
    pub fn newline(&self) -> &'static str {
        match self.text.find('\n') {
            Some(first) if self.text[..first].ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    /// Where the line after the one with `offset` starts, or the text ends.
    pub fn next_line(&self, offset: u32) -> u32 {
        self.text[offset as usize..].find('\n').map_or(self.text.len() as u32, |found| offset + found as u32 + 1)
    }

    /// The line, from 1, that holds `offset`.
    pub fn line_of(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// A line, from 1, without its line end.
    pub fn line_span(&self, line: usize) -> Span {
        let starts = self.line_starts();
        let start = starts[line - 1] as usize;
        let end = starts.get(line).map_or(self.text.len(), |&next| next as usize);
        Span::new(start, start + self.text[start..end].trim_end_matches(['\r', '\n']).len())
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_of(offset);
        let start = self.line_starts()[line - 1];
        let before = &self.text.as_bytes()[start as usize..offset as usize];
        if before.len() < 256 && before.is_ascii() {
            return Position { line, column: before.len() + 1, utf16_column: before.len() + 1 };
        }
        let (start, here) = (self.widths_before(start), self.widths_before(offset));
        Position { line, column: here.0 - start.0 + 1, utf16_column: here.1 - start.1 + 1 }
    }

    /// The characters and UTF-16 units before `offset`. Checkpoints keep a very long line from costing its length.
    fn widths_before(&self, offset: u32) -> (usize, usize) {
        const STEP: usize = 256;
        let add = |(characters, units): (usize, usize), bytes: &[u8]| {
            let starts = bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
            (characters + starts, units + starts + bytes.iter().filter(|&&byte| byte >= 0xF0).count())
        };
        let (bytes, offset) = (self.text.as_bytes(), offset as usize);
        let checkpoints = self.checkpoints.get_or_init(|| {
            let totals = bytes.chunks(STEP).scan((0, 0), |total, chunk| {
                *total = add(*total, chunk);
                Some(*total)
            });
            std::iter::once((0, 0)).chain(totals).collect()
        });
        add(checkpoints[offset / STEP], &bytes[offset - offset % STEP..offset])
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(ends.map(|end| end as u32 + 1)).collect()
        })
    }
}
