//! Respells what Cython adds to expressions: casts, `&`, `new`, `sizeof`, C types as template arguments and C's literals.

use super::Respelling;
use super::tokens::{self, Kind, Token, inside, outermost, text_at};

/// A name that is none of these ends an operand.
const KEYWORDS: [&str; 24] = [
    "and", "as", "assert", "async", "await", "by", "del", "elif", "else", "for", "from", "if", "in", "is", "lambda",
    "not", "or", "print", "raise", "return", "while", "with", "yield", "IF",
];

fn is_identifier(token: Token) -> bool {
    token.kind == Kind::Name && !KEYWORDS.contains(&token.text)
}

/// How many tokens the cast has that `tokens` start with, as in `<const vector[int]*?>`.
fn cast_length(tokens: &[Token]) -> Option<usize> {
    let is_of_type = |token: Token| token.kind == Kind::Name || matches!(token.text, "." | "*" | "&" | "?" | "(" | "[");
    let (last, token) = outermost(tokens).skip(1).find(|&(_, token)| !is_of_type(token))?;
    (token.text == ">" && last > 1).then_some(last + 1)
}

impl Respelling<'_> {
    pub(super) fn expression(&mut self, tokens: &[Token]) {
        let (mut position, mut follows_operand, mut brackets) = (0, false, Vec::new());
        while let Some(&token) = tokens.get(position) {
            let next = tokens.get(position + 1).copied();
            let is_before_name = next.is_some_and(is_identifier);
            let in_index = brackets.last() == Some(&"[");
            // Blanks at the start of a statement would indent it.
            let filler = if position == 0 { "+" } else { "" };
            let mut length = 1;
            let mut ends_operand = token.kind != Kind::Mark && (token.kind != Kind::Name || is_identifier(token));
            match (token.kind, token.text) {
                (_, "<") if !follows_operand && let Some(cast) = cast_length(&tokens[position..]) => {
                    // An operator takes the value, so a status that is cast to `void` is not reported.
                    let is_void = cast == 3 && text_at(tokens, position + 1) == "void";
                    self.replace(token.start, tokens[position + cast - 1].end(), if is_void { "+" } else { filler });
                    length = cast;
                }
                (_, "&") if !follows_operand => {
                    self.declarations.addresses.extend(next.map(|name| name.start as u32));
                    self.replace_token(token, "+");
                }
                (_, "*" | "&") if follows_operand && in_index => {
                    length = tokens[position..].iter().take_while(|it| matches!(it.text, "*" | "&")).count();
                    if matches!(text_at(tokens, position + length), "]" | ",") {
                        self.blank(token.start, tokens[position + length - 1].end());
                    }
                }
                (_, "new") if is_before_name => self.replace_token(token, filler),
                (_, "sizeof" | "typeid") if text_at(tokens, position + 1) == "(" => {
                    if let [first, .., last] = inside(tokens, position + 1) {
                        self.blank(first.start, last.end());
                    }
                    length += tokens[position + 1].width;
                }
                // The `unsigned` of `vector[unsigned int]`.
                (Kind::Name, _) if in_index && is_identifier(token) && is_before_name => self.replace_token(token, ""),
                (Kind::Number, digits) => {
                    self.blank(token.start + digits.trim_end_matches(['u', 'U', 'l', 'L']).len(), token.end())
                }
                (Kind::String, _) if token.prefix() == "c" => self.replace(token.start, token.start + 1, "b"),
                (Kind::String, _) if token.prefix().contains(['f', 'F']) => self.interpolations(token),
                (_, "(" | "[" | "{") => brackets.push(token.text),
                (_, ")" | "]" | "}") => ends_operand = brackets.pop().is_some(),
                _ => {}
            }
            (position, follows_operand) = (position + length, ends_operand);
        }
    }

    /// The expressions of an f-string. Each string inside one needs other quotes, which bounds the recursion.
    fn interpolations(&mut self, string: Token) {
        let mut rest = string.text;
        while let Some((_, after)) = rest.split_once('{') {
            if let Some(literal) = after.strip_prefix('{') {
                rest = literal;
                continue;
            }
            let mut depth = 0;
            let ends_expression = |character: char| {
                depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
                depth < 0 || (depth == 0 && character == ':')
            };
            let Some(length) = after.find(ends_expression) else { return };
            let start = string.end() - after.len();
            tokens::lines(self.text, start..start + length).iter().for_each(|line| self.expression(&line.tokens));
            rest = &after[length..];
        }
    }
}
