//! Splits Cython into logical lines of tokens. Comments are left out.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    /// With its prefix and quotes.
    String,
    /// One character, or `<<`.
    Mark,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// For an opening bracket, the tokens from it to its partner, both counted. Otherwise one.
    pub width: usize,
}

impl<'a> Token<'a> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// For a string, what comes before its quote.
    pub fn prefix(self) -> &'a str {
        self.text.split(['"', '\'']).next().unwrap_or_default()
    }

    /// For a string, what is between its quotes.
    pub fn content(self) -> &'a str {
        self.text[self.prefix().len()..].trim_matches(['"', '\''])
    }
}

#[derive(Default)]
pub struct Line<'a> {
    pub indent: usize,
    /// Never empty.
    pub tokens: Vec<Token<'a>>,
    pub has_stray_bracket: bool,
}

impl Line<'_> {
    pub fn end(&self) -> usize {
        self.tokens.last().map_or(0, |last| last.end())
    }
}

/// No bracket holds one of these, so one that is left open costs only the code up to it.
const DEFINING_WORDS: [&str; 5] = ["def", "cdef", "cpdef", "ctypedef", "class"];

pub fn lines(text: &str, range: Range<usize>) -> Vec<Line<'_>> {
    let bytes = &text.as_bytes()[..range.end];
    let (mut lines, mut line, mut open) = (Vec::new(), Line::default(), Vec::<usize>::new());
    let (mut at, mut line_start) = (range.start, range.start);
    while at < bytes.len() {
        let (kind, length) = match bytes[at..] {
            [b'\n', ..] => {
                if open.is_empty() && !line.tokens.is_empty() {
                    lines.push(std::mem::take(&mut line));
                }
                line_start = at + 1;
                (None, 1)
            }
            [b'\\', b'\n', ..] => (None, 2),
            [b'\\', b'\r', b'\n', ..] => (None, 3),
            [b'#', ..] => (None, run(&bytes[at..], |byte| byte != b'\n')),
            [space, ..] if space.is_ascii_whitespace() => (None, 1),
            _ => token(&bytes[at..]),
        };
        if let Some(kind) = kind {
            let token = Token { kind, text: &text[at..at + length], start: at, width: 1 };
            if !open.is_empty() && DEFINING_WORDS.contains(&token.text) {
                open.clear();
                lines.push(Line { has_stray_bracket: true, ..std::mem::take(&mut line) });
            }
            if line.tokens.is_empty() {
                let margin = bytes[line_start..at].iter().take_while(|byte| byte.is_ascii_whitespace());
                line.indent = margin.map(|&byte| if byte == b'\t' { 8 } else { usize::from(byte == b' ') }).sum();
            }
            match token.text {
                "(" | "[" | "{" => open.push(line.tokens.len()),
                ")" | "]" | "}" => match open.pop() {
                    Some(opening) => line.tokens[opening].width = line.tokens.len() + 1 - opening,
                    None => line.has_stray_bracket = true,
                },
                _ => {}
            }
            line.tokens.push(token);
        }
        at += length;
    }
    line.has_stray_bracket |= !open.is_empty();
    lines.extend(Some(line).filter(|line| !line.tokens.is_empty()));
    lines
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| belongs(byte)).count()
}

fn token(bytes: &[u8]) -> (Option<Kind>, usize) {
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let word = run(bytes, in_name);
    let is_prefix = word <= 2 && bytes[..word].iter().all(|byte| b"bcfru".contains(&byte.to_ascii_lowercase()));
    let (kind, length) = match bytes[word..] {
        [b'"' | b'\'', ..] if is_prefix => (Kind::String, word + string_length(&bytes[word..])),
        _ if bytes[0].is_ascii_digit() => (Kind::Number, run(bytes, |byte| in_name(byte) || byte == b'.')),
        _ if word > 0 => (Kind::Name, word),
        [b'<', b'<', ..] => (Kind::Mark, 2),
        _ => (Kind::Mark, 1),
    };
    (Some(kind), length)
}

/// One that is never closed ends with its line, or if it has three quotes with the text.
fn string_length(bytes: &[u8]) -> usize {
    let quotes = &bytes[..if bytes.starts_with(&[bytes[0]; 3]) { 3 } else { 1 }];
    let mut at = quotes.len();
    while at < bytes.len() {
        at += match bytes[at..] {
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', ..] => 2,
            [b'\n', ..] if quotes.len() == 1 => return at,
            _ if bytes[at..].starts_with(quotes) => return at + quotes.len(),
            _ => 1,
        };
    }
    bytes.len()
}

/// The tokens outside brackets, with their positions. An opening bracket stands for its group.
pub fn outermost<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = (usize, Token<'a>)> {
    let at = |position: usize| Some((position, *tokens.get(position)?));
    std::iter::successors(at(0), move |(position, token)| at(position + token.width))
}

/// The first `text` outside brackets.
pub fn find(tokens: &[Token], text: &str) -> Option<usize> {
    outermost(tokens).find(|(_, token)| token.text == text).map(|(position, _)| position)
}

/// The runs between each `mark` outside brackets.
pub fn split(tokens: &[Token], mark: &str) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut in_lambda) = (Vec::new(), 0, false);
    for (position, token) in outermost(tokens) {
        in_lambda = token.text == "lambda" || (in_lambda && token.text != ":");
        if token.text == mark && !in_lambda {
            runs.push(std::mem::replace(&mut start, position + 1)..position);
        }
    }
    runs.push(start..tokens.len());
    runs
}

/// What the bracket at `opening` holds.
pub fn inside<'t, 'a>(tokens: &'t [Token<'a>], opening: usize) -> &'t [Token<'a>] {
    tokens.get(opening + 1..opening + tokens[opening].width - 1).unwrap_or_default()
}

/// The text of the token at `position`. Past the end it is empty.
pub fn text_at<'a>(tokens: &[Token<'a>], position: usize) -> &'a str {
    tokens.get(position).map_or("", |token| token.text)
}
