//! Splits text into tokens. It accepts any input.

use memchr::{memchr, memchr3, memmem};

use super::token::{Kind, Token};
use super::{vocabulary, window};
use crate::source::Span;

#[derive(Default)]
pub struct Lexed {
    /// Without those of preprocessor lines.
    pub tokens: Vec<Token>,
    /// Each preprocessor line, and how many tokens come before it.
    pub directives: Vec<(Span, usize)>,
    pub comments: Vec<Span>,
}

pub fn lex(text: &str, range: Span) -> Lexed {
    Lexer::new(text, range).run(true)
}

/// Lexes the inside of a preprocessor line.
pub fn lex_directive(text: &str, range: Span) -> Vec<Token> {
    Lexer::new(text, range).run(false).tokens
}

const IN_NAME: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] =
            (byte as u8).is_ascii_alphanumeric() || byte == b'_' as usize || byte == b'$' as usize || byte >= 0x80;
        byte += 1;
    }
    table
};

pub fn is_name_byte(byte: u8) -> bool {
    IN_NAME[usize::from(byte)]
}

struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    comments: Vec<Span>,
}

impl<'a> Lexer<'a> {
    fn new(text: &'a str, range: Span) -> Self {
        Self { bytes: &text.as_bytes()[..range.end as usize], at: range.start as usize, comments: Vec::new() }
    }

    fn run(mut self, folds_directives: bool) -> Lexed {
        let (mut tokens, mut directives) = (Vec::with_capacity((self.bytes.len() - self.at) / 5 + 4), Vec::new());
        let mut starts_line = true;
        loop {
            while let Some(&blank) = self.bytes.get(self.at).filter(|&&byte| byte <= b' ') {
                starts_line |= blank == b'\n';
                self.at += 1;
            }
            let start = self.at;
            let Some(&byte) = self.bytes.get(start) else { break };
            let kind = match byte {
                b'/' if self.comment() => continue,
                b'\\' if self.continuation() => continue,
                b'#' if starts_line && folds_directives => {
                    self.directive();
                    directives.push((Span::new(start, self.at), tokens.len()));
                    continue;
                }
                b'0'..=b'9' if window::is_in_table(&tokens) => self.rest_of_table(),
                b'0'..=b'9' => self.number(),
                b'.' if self.peek(1).is_ascii_digit() => self.number(),
                b'"' | b'\'' => self.quoted(),
                0x80.. if self.wide_space() => continue,
                _ if is_name_byte(byte) => self.word(),
                _ => self.punctuator(byte),
            };
            starts_line = false;
            tokens.push(Token { span: Span::new(start, self.at), kind, link: 0 });
            self.at = window::plain_tokens(self.bytes, self.at, &mut tokens);
        }
        Lexed { tokens, directives, comments: self.comments }
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.bytes.get(self.at + ahead).copied().unwrap_or(0)
    }

    /// No-break spaces and byte order marks arrive with pasted text.
    fn wide_space(&mut self) -> bool {
        let found =
            ["\u{a0}", "\u{feff}", "\u{3000}"].iter().find(|space| self.bytes[self.at..].starts_with(space.as_bytes()));
        self.at += found.map_or(0, |space| space.len());
        found.is_some()
    }

    /// Compilers allow blanks between the backslash and the line end.
    fn continuation(&mut self) -> bool {
        let blanks = self.bytes[self.at + 1..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
        let continues = self.peek(1 + blanks) == b'\n';
        if continues {
            self.at += blanks + 2;
        }
        continues
    }

    fn is_continued(&self, newline: usize) -> bool {
        self.bytes[..newline].iter().rfind(|byte| !matches!(byte, b' ' | b'\t' | b'\r')) == Some(&b'\\')
    }

    fn comment(&mut self) -> bool {
        let start = self.at;
        match self.peek(1) {
            b'*' => self.at = self.after_block_comment(),
            b'/' => loop {
                self.at =
                    memchr(b'\n', &self.bytes[self.at + 1..]).map_or(self.bytes.len(), |found| self.at + 1 + found);
                if self.at == self.bytes.len() || !self.is_continued(self.at) {
                    break;
                }
            },
            _ => return false,
        }
        self.comments.push(Span::new(start, self.at));
        true
    }

    fn after_block_comment(&self) -> usize {
        let body = self.at + 2;
        let mut slashes = memchr::memchr_iter(b'/', &self.bytes[body..]).map(|found| body + found);
        slashes.find(|&slash| slash > body && self.bytes[slash - 1] == b'*').map_or(self.bytes.len(), |slash| slash + 1)
    }

    fn directive(&mut self) {
        while self.at < self.bytes.len() {
            let rest = &self.bytes[self.at..];
            self.at += memchr3(b'\n', b'/', b'"', rest).unwrap_or(rest.len());
            match self.peek(0) {
                b'\n' if !self.is_continued(self.at) => break,
                b'/' if self.comment() => {}
                b'"' if self.bytes[..self.at].ends_with(b"R") && self.raw_string() => {}
                b'"' if !matches!(self.bytes[self.at - 1], b'\'' | b'\\') => _ = self.quoted(),
                _ => self.at = (self.at + 1).min(self.bytes.len()),
            }
        }
    }

    /// All the numbers that follow, as one token.
    fn rest_of_table(&mut self) -> Kind {
        loop {
            self.number();
            let gap = self.bytes[self.at..].iter().take_while(|byte| matches!(byte, b',' | b'-' | 0..=b' ')).count();
            if !self.peek(gap).is_ascii_digit() {
                return Kind::Number;
            }
            self.at += gap;
        }
    }

    fn number(&mut self) -> Kind {
        self.at += 1;
        loop {
            match self.peek(0) {
                b'+' | b'-' if matches!(self.bytes[self.at - 1], b'e' | b'E' | b'p' | b'P') => {}
                b'\'' if self.peek(1).is_ascii_alphanumeric() => {}
                byte if byte == b'.' || is_name_byte(byte) => {}
                _ => return Kind::Number,
            }
            self.at += 1;
        }
    }

    /// An unclosed literal ends with its line, as it does in skipped `#if` arms.
    fn quoted(&mut self) -> Kind {
        let quote = self.peek(0);
        self.at += 1;
        while let Some(&byte) = self.bytes.get(self.at) {
            match byte {
                b'\n' => break,
                b'\\' if self.continuation() => {}
                b'\\' => self.at = (self.at + 2).min(self.bytes.len()),
                _ => {
                    self.at += 1;
                    if byte == quote {
                        break;
                    }
                }
            }
        }
        Kind::String
    }

    fn raw_string(&mut self) -> bool {
        let rest = &self.bytes[self.at + 1..];
        let ends_delimiter = |byte: &u8| matches!(byte, b'(' | b')' | b'\\' | b'"' | 0..=b' ');
        let Some(open) = rest.iter().take(17).position(ends_delimiter).filter(|&open| rest[open] == b'(') else {
            return false;
        };
        let closer = [b")", &rest[..open], b"\""].concat();
        self.at += 1 + memmem::find(rest, &closer).map_or(rest.len(), |found| found + closer.len());
        true
    }

    fn word(&mut self) -> Kind {
        let rest = &self.bytes[self.at..];
        let word = &rest[..rest.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(rest.len())];
        self.at += word.len();
        match (self.peek(0), word) {
            (b'"', b"R" | b"LR" | b"uR" | b"UR" | b"u8R") if self.raw_string() => Kind::String,
            (b'"' | b'\'', b"L" | b"u" | b"U" | b"u8") => self.quoted(),
            _ => vocabulary::word(word),
        }
    }

    fn punctuator(&mut self, byte: u8) -> Kind {
        let (kind, length) = vocabulary::punctuator([byte, self.peek(1), self.peek(2)]);
        self.at += usize::from(length);
        kind
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<&str> {
        lex(text, Span::new(0, text.len())).tokens.iter().map(|token| &text[token.span.range()]).collect()
    }

    #[test]
    fn literals_hide_brackets_and_comments() {
        assert_eq!(words(r#"R"x(} )" /*)x" '"' 1'000 "\"" a"#), [r#"R"x(} )" /*)x""#, "'\"'", "1'000", r#""\"""#, "a"]);
    }

    #[test]
    fn a_continuation_extends_comments_and_directives() {
        assert_eq!(words("// a \\ \r\nb\nc"), ["c"]);
        let text = "#define A \\\n b /* \n */ c\nd";
        let directives = lex(text, Span::new(0, text.len())).directives;
        let lines: Vec<_> = directives.iter().map(|(line, _)| &text[line.range()]).collect();
        assert_eq!((lines, words(text)), (vec!["#define A \\\n b /* \n */ c"], vec!["d"]));
    }

    #[test]
    fn the_fast_path_reads_what_the_general_one_does() {
        let pieces: Vec<&str> =
            "a if u8 R 1 1e 0x1p __launch_bounds__ reinterpret_cast é \u{a0} $ @ ( ) { ; , ? : . # = ! & | \
            - + < > * / % ^ ' \" \\ \x7f"
                .split(' ')
                .chain([" ", " ", "\n"])
                .collect();
        let read = |text: &str, end| -> Vec<_> {
            lex(text, Span::new(0, end)).tokens.iter().map(|token| (token.span, token.kind)).collect()
        };
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..50_000 {
            // It is too short for the fast path alone, and lies across two windows with the padding.
            let sample: String = (0..4).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let text = format!("x{}{sample} ", " ".repeat(random.usize(..76 - sample.len().min(75))));
            let alone = read(&text, text.len());
            let mut padded = read(&(text.clone() + &" ".repeat(200)), text.len() + 200);
            padded.iter_mut().for_each(|(span, _)| span.end = span.end.min(text.len() as u32));
            assert_eq!(padded, alone, "{text:?}");
        }
    }

    #[test]
    fn an_unclosed_quote_ends_with_its_line() {
        assert_eq!(words("don't {\n}"), ["don", "'t {", "}"]);
    }
}
