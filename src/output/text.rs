//! Keeps the user's paths and code from acting on a terminal or a CI log.

use std::borrow::Cow;

/// `text` on one line, with control and direction characters spelled out.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_plain = text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte));
    if is_plain && !text.contains(LOG_COMMAND) {
        return text.into();
    }
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '[' if result.ends_with("##") => result.push_str("\\u{5b}"),
            '\t' => result.push(character),
            _ if character.is_control() || reorders_text(character) => result.extend(character.escape_default()),
            _ => result.push(character),
        }
    }
    result.into()
}

/// [`inert`], for a path that starts a line: GitHub runs a line that starts with `::` as a command.
pub fn inert_path(path: &str) -> Cow<'_, str> {
    if path.trim_start().starts_with("::") { format!("./{}", inert(path)).into() } else { inert(path) }
}

/// At most `most` characters, the last of which shows a cut.
pub fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    match text.chars().count() > most {
        true => text.chars().take(most - 1).chain(['…']).collect(),
        false => text.into(),
    }
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// GitHub and Azure run what follows this anywhere in a line.
const LOG_COMMAND: &str = "##[";

fn reorders_text(character: char) -> bool {
    matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
