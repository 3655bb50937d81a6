//! Finds the name in a C declaration, such as `const char* text "c_name" = value`.

use super::tokens::{Kind, Token, find, inside, outermost, text_at};

const MODIFIERS: [&str; 12] = [
    "cdef", "cpdef", "ctypedef", "public", "api", "readonly", "inline", "extern", "static", "packed", "const",
    "volatile",
];
/// What can follow a name, and is no part of it.
const ENDINGS: [&str; 8] = ["=", ":", "not", "or", "except", "noexcept", "nogil", "with"];

pub struct Declarator<'a> {
    pub name: Token<'a>,
    /// The string after the name, which is what C calls it.
    pub c_name: Option<&'a str>,
    /// The dotted name that ends its type, as in `unsigned int` or `cydriver.CUresult`. Empty for any other type.
    pub plain_type: String,
    /// For a function, the position of the bracket that opens its parameters.
    pub parameters: Option<usize>,
    /// It is written as `(*name)(...)`.
    pub points_to_function: bool,
}

/// How many words such as `cdef public` it starts with. In `cdef api = 1`, `api` is a name.
pub fn modifiers(tokens: &[Token]) -> usize {
    let goes_on = |next: Token| next.kind == Kind::Name || matches!(next.text, "(" | ":");
    tokens.windows(2).take_while(|pair| MODIFIERS.contains(&pair[0].text) && goes_on(pair[1])).count()
}

pub fn declarator<'a>(tokens: &[Token<'a>]) -> Option<Declarator<'a>> {
    let first = modifiers(tokens);
    let (mut name, mut c_name, mut parameters) = (None, None, None);
    let (mut type_end, mut points_to_function) = (first, false);
    for (position, token) in outermost(tokens).skip(first).take_while(|(_, token)| !ENDINGS.contains(&token.text)) {
        match (token.kind, token.text) {
            (Kind::Name, _) => (name, type_end) = (Some(token), position),
            (Kind::String, _) => c_name = Some(token.content()),
            (_, "(") if text_at(tokens, position + 1) == "*" => {
                name = inside(tokens, position).iter().copied().find(|inner| inner.kind == Kind::Name);
                (type_end, points_to_function) = (position, true);
                break;
            }
            // Before any name, brackets hold the type of a C tuple.
            (_, "(") if name.is_some() => {
                parameters = Some(position);
                break;
            }
            _ => {}
        }
    }
    let plain_type = dotted_name_ending(&tokens[first..type_end]);
    Some(Declarator { name: name?, c_name, plain_type, parameters, points_to_function })
}

fn dotted_name_ending(tokens: &[Token]) -> String {
    let belongs = |(from_end, token): &(usize, &Token)| match from_end % 2 {
        0 => token.kind == Kind::Name,
        _ => token.text == ".",
    };
    let length = tokens.iter().rev().enumerate().take_while(belongs).count();
    tokens[tokens.len() - length..].iter().map(|token| token.text).collect()
}

/// Where the default, the initial value or the annotation begins.
pub fn value_start(tokens: &[Token]) -> Option<usize> {
    find(tokens, "=").into_iter().chain(find(tokens, ":")).min()
}
