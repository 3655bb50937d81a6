//! Turns a `#define` into tokens that read like ordinary code.

use super::lexer::lex_directive;
use super::token::{Code, Kind, Run, Token, is_upper_case, link_brackets};
use crate::ir::name_key;
use crate::source::Span;

pub struct MacroBody {
    pub tokens: Vec<Token>,
    /// `None` for a macro without a parameter list. A variadic tail counts as one.
    pub parameters: Option<usize>,
    pub is_variadic: bool,
    /// The keys of the parameters' names.
    pub parameter_keys: Vec<u64>,
    /// It opens a bracket that another macro closes, or the reverse.
    pub is_fragment: bool,
}

impl MacroBody {
    /// Reads the definition at `span`, which starts with the macro's name, as if given `arguments` arguments.
    pub fn read(text: &str, span: Span, arguments: Option<usize>) -> Self {
        let raw = lex_directive(text, span);
        let code = Code { source: text, tokens: &raw };
        let has_list = code.kind(1) == Kind::OpenParen && raw[0].span.end == raw[1].span.start;
        let close = code.all().indices().find(|&index| has_list && code.kind(index) == Kind::CloseParen);
        let list = close.map_or(Run::default(), |close| Run::new(2, close));
        let is_variadic = code.kind_in(list, list.end.wrapping_sub(1)) == Kind::Ellipsis;
        let mut names: Vec<&str> = list
            .indices()
            .filter(|&index| !matches!(code.kind(index), Kind::Comma | Kind::Ellipsis))
            .map(|index| code.text(index))
            .collect();
        if is_variadic && matches!(code.kind(list.end - 2), Kind::Comma | Kind::OpenParen) {
            names.push("__VA_ARGS__");
        }
        let given = arguments.filter(|_| is_variadic).unwrap_or(names.len());
        let mut tokens = substitute(code, code.all().from(close.unwrap_or(0) + 1), &names, is_variadic, given);
        bracket_given_lists(text, &mut tokens);
        let is_fragment = !close_blocks(&mut tokens, span.end) | !link_brackets(&mut tokens);
        let parameter_keys = names.iter().map(|name| name_key(name.as_bytes())).collect();
        Self { tokens, parameter_keys, parameters: close.map(|_| names.len()), is_variadic, is_fragment }
    }

    pub fn code<'a>(&'a self, source: &'a str) -> Code<'a> {
        Code { source, tokens: &self.tokens }
    }
}

/// Marks parameters, folds `#` and `##` into single tokens, and spreads the variadic tail.
fn substitute(code: Code, body: Run, names: &[&str], is_variadic: bool, given: usize) -> Vec<Token> {
    let position = |index| names.iter().take(256).position(|&name| name == code.text(index));
    let is_tail = |index| is_variadic && position(index) == Some(names.len() - 1);
    let mut tokens: Vec<Token> = Vec::with_capacity(body.len());
    let mut index = body.start;
    while index < body.end {
        let mut token = code.tokens[index];
        match (token.kind, position(index)) {
            (Kind::Hash, _) if index + 1 < body.end => {
                index += 1;
                tokens.push(Token {
                    kind: Kind::String,
                    span: Span { end: code.tokens[index].span.end, ..token.span },
                    link: 0,
                });
            }
            (Kind::Paste, _) => {
                if let Some(left) = tokens.last_mut().filter(|left| left.kind != Kind::Comma && index + 1 < body.end) {
                    index += 1;
                    left.span.end = code.tokens[index].span.end;
                    (left.kind, left.link) =
                        position(index).map_or((Kind::Name, 0), |at| (Kind::PastedParameter, at as u32));
                }
            }
            (_, Some(first)) if is_tail(index) => {
                if given <= first {
                    tokens.pop_if(|before| before.kind == Kind::Comma);
                }
                for at in first..given {
                    if at > first {
                        tokens.push(Token { kind: Kind::Comma, ..token });
                    }
                    tokens.push(Token { kind: Kind::Parameter, link: at as u32, ..token });
                }
            }
            (_, Some(at)) => {
                (token.kind, token.link) = (Kind::Parameter, at as u32);
                tokens.push(token);
            }
            (Kind::Name, _) if code.text(index) == "__VA_OPT__" && code.kind(index + 2) == Kind::Comma => {
                tokens.push(code.tokens[index + 2]);
                index += 3;
            }
            _ => tokens.push(token),
        }
        index += 1;
    }
    tokens
}

/// Reads `function arguments`, where the second parameter brings its own brackets, as `function(arguments)`.
fn bracket_given_lists(text: &str, tokens: &mut Vec<Token>) {
    for at in (0..tokens.len()).rev() {
        let code = Code { source: text, tokens };
        // Elsewhere two parameters in a row are a type and a name.
        let is_value = || match code.kind_before(at) {
            Kind::OpenParen => {
                let taker = at.wrapping_sub(2);
                code.kind(taker) == Kind::If || (code.kind(taker) == Kind::Name && is_upper_case(code.text(taker)))
            }
            before => matches!(before, Kind::Assign | Kind::Return),
        };
        let ends_value = matches!(code.kind(at + 2), Kind::Semicolon | Kind::CloseParen | Kind::Equal | Kind::NotEqual);
        if code.kind(at) == Kind::Parameter && code.kind(at + 1) == Kind::Parameter && ends_value && is_value() {
            let list = tokens[at + 1].span;
            tokens.insert(at + 2, Token { kind: Kind::CloseParen, span: Span::at(list.end), link: 0 });
            tokens.insert(at + 1, Token { kind: Kind::OpenParen, span: Span::at(list.start), link: 0 });
        }
    }
}

/// Ends the blocks that the body leaves open, so that the calls in them can be read. Returns whether none was.
fn close_blocks(tokens: &mut Vec<Token>, end: u32) -> bool {
    let unclosed = tokens.iter().fold(0usize, |depth, token| match token.kind {
        Kind::OpenBrace => depth + 1,
        Kind::CloseBrace => depth.saturating_sub(1),
        _ => depth,
    });
    tokens.extend(std::iter::repeat_n(Token { kind: Kind::CloseBrace, span: Span::at(end), link: 0 }, unclosed));
    unclosed == 0
}
