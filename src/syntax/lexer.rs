//! Splits text into tokens. It accepts any input.

use memchr::{memchr, memchr3, memmem};

use super::token::{Kind, Token};
use crate::source::Span;

#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
}

/// Lexes part of `text`, each preprocessor line as one token.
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

/// No call has so many numbers in a row, so they are data.
fn is_in_table(tokens: &[Token]) -> bool {
    let recent = tokens.last_chunk::<64>();
    recent.is_some_and(|recent| {
        recent.iter().rev().all(|token| matches!(token.kind, Kind::Number | Kind::Comma | Kind::Sign))
    })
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
        let mut tokens = Vec::with_capacity((self.bytes.len() - self.at) / 6 + 4);
        let mut starts_line = true;
        while let Some(&byte) = self.bytes.get(self.at) {
            let start = self.at;
            let kind = match byte {
                0..=b' ' => {
                    starts_line |= byte == b'\n';
                    self.at += 1;
                    while self.peek(0) == b' ' {
                        self.at += 1;
                    }
                    continue;
                }
                b'/' if self.comment() => continue,
                b'\\' if self.continuation() => continue,
                b'#' if starts_line && folds_directives => self.directive(),
                b'0'..=b'9' if is_in_table(&tokens) => self.rest_of_table(),
                b'0'..=b'9' => self.number(),
                b'.' if self.peek(1).is_ascii_digit() => self.number(),
                b'"' | b'\'' => self.quoted(),
                0x80.. if self.wide_space() => continue,
                _ if is_name_byte(byte) => self.word(),
                _ => self.punctuator(byte),
            };
            starts_line = false;
            tokens.push(Token { span: Span::new(start, self.at), kind, link: 0 });
            self.at += usize::from(self.peek(0) == b' ');
        }
        Lexed { tokens, comments: self.comments }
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

    fn directive(&mut self) -> Kind {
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
        Kind::Directive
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
            // Keywords are lower case, so a branch on each letter of a longer name can be spared.
            _ if word.len() > 17 || (word.len() > 4 && word[4..].iter().any(u8::is_ascii_uppercase)) => Kind::Name,
            _ => keyword(word),
        }
    }

    fn punctuator(&mut self, byte: u8) -> Kind {
        let (kind, length) = match (byte, self.peek(1)) {
            (b'(', _) => (Kind::OpenParen, 1),
            (b')', _) => (Kind::CloseParen, 1),
            (b'[', _) => (Kind::OpenBracket, 1),
            (b']', _) => (Kind::CloseBracket, 1),
            (b'{', _) => (Kind::OpenBrace, 1),
            (b'}', _) => (Kind::CloseBrace, 1),
            (b';', _) => (Kind::Semicolon, 1),
            (b',', _) => (Kind::Comma, 1),
            (b'?', _) => (Kind::Question, 1),
            (b'~', _) => (Kind::Tilde, 1),
            (b':', b':') => (Kind::Scope, 2),
            (b':', _) => (Kind::Colon, 1),
            (b'.', b'.') if self.peek(2) == b'.' => (Kind::Ellipsis, 3),
            (b'.', _) => (Kind::Dot, 1),
            (b'#', b'#') => (Kind::Paste, 2),
            (b'#', _) => (Kind::Hash, 1),
            (b'=', b'=') => (Kind::Equal, 2),
            (b'=', _) => (Kind::Assign, 1),
            (b'!', b'=') => (Kind::NotEqual, 2),
            (b'!', _) => (Kind::Not, 1),
            (b'&', b'&') => (Kind::And, 2),
            (b'|', b'|') => (Kind::Or, 2),
            (b'-', b'>') => (Kind::Arrow, 2),
            (b'+', b'+') | (b'-', b'-') => (Kind::Step, 2),
            (b'<', b'<') | (b'>', b'>') if self.peek(2) == b'=' => (Kind::CompoundAssign, 3),
            (b'<' | b'>', b'=') => (Kind::Arithmetic, 2),
            (b'<', _) => (Kind::Less, 1),
            (b'>', _) => (Kind::Greater, 1),
            (b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=') => (Kind::CompoundAssign, 2),
            (b'+' | b'-', _) => (Kind::Sign, 1),
            (b'*', _) => (Kind::Star, 1),
            (b'&', _) => (Kind::Ampersand, 1),
            (b'|' | b'^', _) => (Kind::Bitwise, 1),
            (b'/' | b'%', _) => (Kind::Arithmetic, 1),
            _ => (Kind::Stray, 1),
        };
        self.at += length;
        kind
    }
}

#[rustfmt::skip]
fn keyword(word: &[u8]) -> Kind {
    match word {
        b"if" => Kind::If, b"else" => Kind::Else, b"for" => Kind::For, b"while" => Kind::While, b"do" => Kind::Do,
        b"switch" => Kind::Switch, b"case" => Kind::Case, b"default" => Kind::Default, b"break" => Kind::Break,
        b"continue" => Kind::Continue, b"return" | b"co_return" => Kind::Return, b"goto" => Kind::Goto,
        b"try" | b"__try" => Kind::Try, b"catch" | b"__except" => Kind::Catch, b"throw" => Kind::Throw,
        b"new" => Kind::New, b"delete" => Kind::Delete, b"operator" => Kind::Operator, b"template" => Kind::Template,
        b"namespace" => Kind::Namespace, b"using" | b"typedef" => Kind::Using,
        b"and" => Kind::And, b"or" => Kind::Or, b"not" => Kind::Not, b"not_eq" => Kind::NotEqual,
        b"true" | b"false" | b"nullptr" | b"NULL" => Kind::Constant,
        b"class" | b"struct" | b"union" | b"enum" => Kind::Class,
        b"static_cast" | b"reinterpret_cast" | b"const_cast" | b"dynamic_cast" => Kind::Cast,
        b"void" | b"bool" | b"char" | b"short" | b"int" | b"long" | b"float" | b"double" | b"signed" | b"unsigned"
        | b"auto" | b"__auto_type" => Kind::Type,
        b"const" | b"volatile" | b"static" | b"extern" | b"inline" | b"constexpr" | b"register" | b"mutable"
        | b"thread_local" | b"typename" | b"virtual" | b"explicit" | b"friend" | b"__restrict__" | b"__restrict"
        | b"__global__" | b"__device__" | b"__host__" | b"__shared__" | b"__constant__" | b"__managed__"
        | b"__forceinline__" | b"__inline__" | b"__extension__" => Kind::Qualifier,
        b"sizeof" | b"decltype" | b"typeid" | b"alignof" | b"__alignof__" | b"noexcept" | b"typeof" | b"__typeof"
        | b"__typeof__" | b"static_assert" => Kind::Unevaluated,
        b"__attribute__" | b"__declspec" | b"alignas" | b"__align__" | b"__launch_bounds__" | b"__cluster_dims__"
        | b"_Pragma" | b"__pragma" => Kind::Attribute,
        _ => Kind::Name,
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
        assert_eq!(words("#define A \\\n b /* \n */ c\nd"), ["#define A \\\n b /* \n */ c", "d"]);
    }

    #[test]
    fn an_unclosed_quote_ends_with_its_line() {
        assert_eq!(words("don't {\n}"), ["don", "'t {", "}"]);
    }
}
