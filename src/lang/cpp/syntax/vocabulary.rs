//! The kinds of keywords and punctuators.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::token::Kind;

#[rustfmt::skip]
const KEYWORDS: &[(Kind, &[&str])] = &[
    (Kind::If, &["if"]), (Kind::Else, &["else"]), (Kind::For, &["for"]), (Kind::While, &["while"]), (Kind::Do, &["do"]),
    (Kind::Switch, &["switch"]), (Kind::Case, &["case"]), (Kind::Default, &["default"]), (Kind::Break, &["break"]),
    (Kind::Continue, &["continue"]), (Kind::Return, &["return", "co_return"]), (Kind::Goto, &["goto"]),
    (Kind::Try, &["try", "__try"]), (Kind::Catch, &["catch", "__except"]), (Kind::Throw, &["throw"]),
    (Kind::New, &["new"]), (Kind::Delete, &["delete"]), (Kind::Operator, &["operator"]),
    (Kind::Template, &["template"]), (Kind::Namespace, &["namespace"]), (Kind::Using, &["using", "typedef"]),
    (Kind::And, &["and"]), (Kind::Or, &["or"]), (Kind::Not, &["not"]), (Kind::NotEqual, &["not_eq"]),
    (Kind::Constant, &["true", "false", "nullptr", "NULL"]),
    (Kind::Class, &["class", "struct", "union", "enum"]),
    (Kind::Cast, &["static_cast", "reinterpret_cast", "const_cast", "dynamic_cast"]),
    (Kind::Type, &[
        "void", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned", "auto", "__auto_type",
    ]),
    (Kind::Qualifier, &[
        "const", "volatile", "static", "extern", "inline", "constexpr", "register", "mutable", "thread_local",
        "typename", "virtual", "explicit", "friend", "__restrict__", "__restrict", "__global__", "__device__",
        "__host__", "__shared__", "__constant__", "__managed__", "__forceinline__", "__inline__", "__extension__",
    ]),
    (Kind::Unevaluated, &[
        "sizeof", "decltype", "typeid", "alignof", "__alignof__", "noexcept", "typeof", "__typeof", "__typeof__",
        "static_assert",
    ]),
    (Kind::Attribute, &[
        "__attribute__", "__declspec", "alignas", "__align__", "__launch_bounds__", "__cluster_dims__", "_Pragma",
        "__pragma",
    ]),
];

/// For each first byte and then each last byte, a bit for each length that a keyword with it has.
static LENGTHS: [u32; 512] = {
    let (mut lengths, mut group) = ([0; 512], 0);
    while group < KEYWORDS.len() {
        let mut words = KEYWORDS[group].1;
        while let [word, rest @ ..] = words {
            lengths[word.as_bytes()[0] as usize] |= 1 << word.len();
            lengths[256 + word.as_bytes()[word.len() - 1] as usize] |= 1 << word.len();
            words = rest;
        }
        group += 1;
    }
    lengths
};

#[inline]
pub fn word(word: &[u8]) -> Kind {
    static KINDS: LazyLock<FxHashMap<&[u8], Kind>> = LazyLock::new(|| {
        KEYWORDS.iter().flat_map(|&(kind, words)| words.iter().map(move |word| (word.as_bytes(), kind))).collect()
    });
    let may_be_keyword = (1..32).contains(&word.len())
        && LENGTHS[usize::from(word[0])] & LENGTHS[256 + usize::from(word[word.len() - 1])] & 1 << word.len() != 0;
    if may_be_keyword { KINDS.get(word).copied().unwrap_or(Kind::Name) } else { Kind::Name }
}

/// The kind and length of the punctuator that starts with these bytes.
pub const fn punctuator([first, second, third]: [u8; 3]) -> (Kind, u8) {
    match (first, second) {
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
        (b'.', b'.') if third == b'.' => (Kind::Ellipsis, 3),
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
        (b'<', b'<') | (b'>', b'>') if third == b'=' => (Kind::CompoundAssign, 3),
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
    }
}

/// The same from two bytes. The length is zero where they may start something longer, or no punctuator.
#[inline]
pub fn plain_punctuator(first: u8, second: u8) -> (Kind, u8) {
    static PAIRS: [[(Kind, u8); 64]; 128] = {
        let (mut pairs, mut index) = ([[(Kind::Stray, 0); 64]; 128], 0);
        while index < 128 * 64 {
            let (first, second) = ((index / 64) as u8, (index % 64) as u8);
            pairs[first as usize][second as usize] = match (first, second) {
                (b'"' | b'\'' | b'#' | b'\\' | b'|', _) | (b'/', b'/' | b'*') => (Kind::Stray, 0),
                (b'.', b'.' | b'0'..=b'9') | (b'<', b'<') | (b'>', b'>') => (Kind::Stray, 0),
                _ => punctuator([first, second, 0]),
            };
            index += 1;
        }
        pairs
    };
    // But for `|`, no byte past `?` continues a punctuator.
    PAIRS[usize::from(first % 128)][usize::from(second.min(b'?'))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_match_whole() {
        for (kind, keyword) in KEYWORDS.iter().flat_map(|(kind, words)| words.iter().map(move |word| (*kind, word))) {
            assert_eq!(word(keyword.as_bytes()), kind);
            assert_eq!(word(format!("{keyword}Q").as_bytes()), Kind::Name);
            assert_eq!(word(format!("{}Q", &keyword[..keyword.len() - 1]).as_bytes()), Kind::Name);
        }
    }
}
