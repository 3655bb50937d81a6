//! A file's text, decoded so that encoding it again gives back the same bytes.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use encoding_rs::Encoding as Legacy;

use crate::limits;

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

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("is not a regular file")]
    NotRegular,
    #[error("is a binary file, not source text")]
    Binary,
    #[error("is not valid UTF-16")]
    BrokenUtf16,
    #[error("is larger than the limit of {} MiB", limits::READ_BYTES >> 20)]
    TooLarge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Utf8,
    Utf16 {
        big_endian: bool,
    },
    Legacy(&'static Legacy),
    /// One character per byte, which round-trips whatever the bytes mean.
    Bytes,
}

#[derive(Clone, Debug)]
pub struct Source {
    /// Absolute, without `.` or `..`.
    pub path: PathBuf,
    /// Without a byte order mark. CRLF is kept.
    pub text: String,
    encoding: Encoding,
    byte_order_mark: &'static [u8],
    lines_end_in_cr: bool,
    line_starts: OnceLock<Vec<u32>>,
    checkpoints: OnceLock<Vec<(usize, usize)>>,
}

impl Source {
    pub fn new(path: PathBuf, text: String) -> Self {
        Self {
            path,
            text,
            encoding: Encoding::Utf8,
            byte_order_mark: b"",
            lines_end_in_cr: false,
            line_starts: OnceLock::new(),
            checkpoints: OnceLock::new(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, ReadError> {
        // Opening a FIFO would block, so the type is checked first.
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(ReadError::NotRegular);
        }
        if metadata.len() > limits::READ_BYTES as u64 {
            return Err(ReadError::TooLarge);
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        File::open(path)?.take(limits::READ_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Self::decode(path.to_owned(), bytes)
    }

    pub fn decode(path: PathBuf, mut bytes: Vec<u8>) -> Result<Self, ReadError> {
        if bytes.len() > limits::READ_BYTES {
            return Err(ReadError::TooLarge);
        }
        let marks: [&'static [u8]; 3] = [b"\xEF\xBB\xBF", b"\xFF\xFE", b"\xFE\xFF"];
        let byte_order_mark = marks.into_iter().find(|mark| bytes.starts_with(mark)).unwrap_or(b"");
        bytes.drain(..byte_order_mark.len());
        let utf16_big_endian = match byte_order_mark {
            [first, _] => Some(*first == 0xFE),
            _ => unmarked_utf16(&bytes),
        };
        let (mut text, encoding) = match utf16_big_endian {
            Some(big_endian) => (decode_utf16(&bytes, big_endian)?, Encoding::Utf16 { big_endian }),
            None if looks_binary(&bytes) => return Err(ReadError::Binary),
            None => match String::from_utf8(bytes) {
                Ok(text) => (text, Encoding::Utf8),
                Err(error) => decode_legacy(error.as_bytes()),
            },
        };
        let lines_end_in_cr = !text.contains('\n') && text.contains('\r');
        if lines_end_in_cr {
            text = text.replace('\r', "\n");
        }
        Ok(Self { encoding, byte_order_mark, lines_end_in_cr, ..Self::new(path, text) })
    }

    /// The same file, with its encoding, holding other text.
    pub fn with_text(&self, text: String) -> Self {
        Self { path: self.path.clone(), text, line_starts: OnceLock::new(), checkpoints: OnceLock::new(), ..*self }
    }

    /// The bytes to store. `None` when the encoding lacks one of the text's characters.
    pub fn encode(&self) -> Option<Vec<u8>> {
        let with_cr = self.lines_end_in_cr.then(|| self.text.replace('\n', "\r"));
        let text = with_cr.as_deref().unwrap_or(&self.text);
        let mut bytes = self.byte_order_mark.to_vec();
        match self.encoding {
            Encoding::Utf8 => bytes.extend(text.as_bytes()),
            Encoding::Utf16 { big_endian } => {
                let order = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                bytes.extend(text.encode_utf16().flat_map(order));
            }
            Encoding::Legacy(encoding) => match encoding.encode(text) {
                (encoded, _, false) => bytes.extend(&*encoded),
                _ => return None,
            },
            Encoding::Bytes => {
                for character in text.chars() {
                    bytes.push(u8::try_from(character).ok()?);
                }
            }
        }
        Some(bytes)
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

/// Source text is mostly ASCII, so in UTF-16 every other byte is zero.
fn unmarked_utf16(bytes: &[u8]) -> Option<bool> {
    let sample = &bytes[..bytes.len().min(256)];
    memchr::memchr(0, sample)?;
    let zeros = |phase: usize| sample.iter().skip(phase).step_by(2).filter(|&&byte| byte == 0).count();
    let mostly = |many: usize, few: usize| many * 4 > sample.len() && few * 16 < sample.len();
    let (even, odd) = (zeros(0), zeros(1));
    (mostly(even, odd) || mostly(odd, even)).then_some(even > odd)
}

/// Compilers accept a stray NUL, so one alone does not make a file binary.
fn looks_binary(bytes: &[u8]) -> bool {
    let sample = &bytes[..bytes.len().min(4096)];
    let controls = || sample.iter().filter(|&&byte| byte < 9 || (14..26).contains(&byte)).count();
    memchr::memchr(0, sample).is_some() && controls() > 2 + sample.len() / 50
}

fn decode_utf16(bytes: &[u8], big_endian: bool) -> Result<String, ReadError> {
    let order = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let (pairs, odd_byte) = bytes.as_chunks::<2>();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(order)).collect();
    text.ok().filter(|text| odd_byte.is_empty() && !text.contains("\0\0")).ok_or(ReadError::BrokenUtf16)
}

/// In GBK and Shift-JIS a character's second byte can be a backslash, so bytes alone would mislead the lexer.
fn decode_legacy(bytes: &[u8]) -> (String, Encoding) {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    let telling_lines = bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii());
    for line in telling_lines.take(64) {
        detector.feed(&line[..line.len().min(1024)], false);
    }
    let guess = detector.guess(None, chardetng::Utf8Detection::Deny);
    match guess.decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) if guess.encode(&text).0 == bytes => (text.into_owned(), Encoding::Legacy(guess)),
        _ => (bytes.iter().copied().map(char::from).collect(), Encoding::Bytes),
    }
}
