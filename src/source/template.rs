//! Turns a template of a source into C++ of the same length, so that every offset still holds.
//!
//! | Tag | Becomes |
//! |---|---|
//! | A value: `{{ name }}`, `<%= name %>`, `@NAME@` | A name with [`TAG_MARK`] in it. Alone on its line, a statement |
//! | `if`, `elif`, `else` and their end | `#if` and its kin, so that two arms are never taken to run together |
//! | Any other | Blanks |

use std::ops::Range;
use std::path::Path;

use memchr::memmem;

/// A name that holds this stands for text that only the generator knows.
pub const TAG_MARK: char = '$';
/// In bytes. So much of a line is searched for what a tag stands in.
const LONGEST_LINE: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Of CMake and Autoconf.
    Configure,
    Jinja,
    Erb,
}

impl Dialect {
    /// By the last extension.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "in" => Some(Self::Configure),
            "jinja" | "jinja2" | "j2" => Some(Self::Jinja),
            "erb" => Some(Self::Erb),
            _ => None,
        }
    }
}

/// `None` if the file is no template.
pub fn blanked(path: &Path, text: &str) -> Option<String> {
    let mut code = match Dialect::of(path) {
        Some(Dialect::Jinja) => blank(text, &jinja_tags(text)),
        Some(Dialect::Erb) => blank(text, &erb_tags(text)),
        // Some generators keep the extension of their output.
        _ if has_erb_value(text) => blank(text, &erb_tags(text)),
        Some(Dialect::Configure) => text.into(),
        None => return None,
    };
    if Dialect::of(path) == Some(Dialect::Configure) {
        mark_variables(&mut code);
    }
    Some(String::from_utf8(code).expect("whole characters were replaced with ASCII"))
}

enum Kind<'a> {
    Value,
    If {
        condition: &'a str,
        is_negated: bool,
    },
    ElseIf(&'a str),
    Else,
    /// It opens something else that has an end, such as a loop.
    Block,
    End,
    Other,
}

struct Tag<'a> {
    range: Range<usize>,
    kind: Kind<'a>,
}

/// The first word of a tag's inside, and the rest.
fn split_keyword(inside: &str) -> (&str, &str) {
    let inside = inside.trim_matches(['-', '+']).trim();
    let (keyword, rest) = inside.split_at(inside.find(|it: char| !is_name(it)).unwrap_or(inside.len()));
    (keyword, rest.trim())
}

fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn conditional(condition: &str, is_negated: bool) -> Kind<'_> {
    match condition.strip_prefix("not ").or(condition.strip_prefix('!')) {
        Some(name) if name.chars().all(is_name) => Kind::If { condition: name, is_negated: !is_negated },
        _ => Kind::If { condition, is_negated },
    }
}

fn jinja_tags(text: &str) -> Vec<Tag<'_>> {
    let (mut tags, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find('{').map(|found| at + found) {
        at = start + 1;
        let closer = match text.as_bytes().get(at) {
            Some(b'{') => "}}",
            Some(b'%') => "%}",
            Some(b'#') => "#}",
            _ => continue,
        };
        // Jinja refuses a tag that is not closed, so what follows one does not matter.
        let Some(length) = text[start + 2..].find(closer) else { break };
        at = start + length + 4;
        let kind = match split_keyword(&text[start + 2..at - 2]) {
            _ if closer == "}}" => Kind::Value,
            _ if closer == "#}" => Kind::Other,
            ("if", condition) => conditional(condition, false),
            ("elif", condition) => Kind::ElseIf(condition),
            ("else", _) => Kind::Else,
            ("for", _) => Kind::Block,
            ("endif" | "endfor", _) => Kind::End,
            ("include", _) => Kind::Value,
            ("raw", _) => {
                tags.push(Tag { range: start..at, kind: Kind::Other });
                let raw = text[at..].find("endraw").map_or(&text[at..], |end| &text[at..at + end]);
                at += raw.rfind("{%").unwrap_or(raw.len());
                continue;
            }
            _ => Kind::Other,
        };
        tags.push(Tag { range: start..at, kind });
    }
    tags
}

fn erb_tags(text: &str) -> Vec<Tag<'_>> {
    let (mut tags, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find("<%").map(|found| at + found) {
        at = start + 2;
        // `<%%` is a literal `<%`.
        if text[at..].starts_with('%') {
            continue;
        }
        let Some(length) = text[at..].find("%>") else { break };
        let inside = &text[at..at + length];
        at += length + 2;
        let has_word = |wanted: &str| inside.split(|it| !is_name(it)).any(|word| word == wanted);
        let kind = match split_keyword(inside) {
            _ if inside.starts_with('=') => Kind::Value,
            _ if inside.starts_with('#') => Kind::Other,
            ("end", _) => Kind::End,
            _ if has_word("end") => Kind::Other,
            ("if" | "case", condition) => conditional(condition, false),
            ("unless", condition) => conditional(condition, true),
            ("elsif" | "when", condition) => Kind::ElseIf(condition),
            ("else", _) => Kind::Else,
            ("for" | "while" | "until", _) => Kind::Block,
            _ if has_word("do") => Kind::Block,
            _ => Kind::Other,
        };
        tags.push(Tag { range: start..at, kind });
    }
    tags
}

/// Whether `<%=` stands outside comments and literals, where no C++ can have it.
fn has_erb_value(text: &str) -> bool {
    let mut rest = text.as_bytes();
    if memmem::find(rest, b"<%=").is_none() {
        return false;
    }
    let through = |text: &[u8], end: &[u8]| memmem::find(text, end).map_or(text.len(), |found| found + end.len());
    loop {
        let length = match rest {
            [] => return false,
            [b'<', b'%', b'=', ..] => return true,
            [b'/', b'/', ..] => through(rest, b"\n"),
            [b'/', b'*', inside @ ..] => 2 + through(inside, b"*/"),
            [b'R', b'"', inside @ ..] if let Some(open) = inside.iter().take(17).position(|&byte| byte == b'(') => {
                2 + through(inside, &[b")", &inside[..open], b"\""].concat())
            }
            [quote @ (b'"' | b'\''), inside @ ..] => 1 + literal_length(inside, *quote),
            _ => 1,
        };
        rest = &rest[length..];
    }
}

/// With its closing quote. One that is not closed ends with its line.
fn literal_length(inside: &[u8], quote: u8) -> usize {
    let mut at = 0;
    while let Some(&byte) = inside.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == quote || byte == b'\n' {
            break;
        }
    }
    at.min(inside.len())
}

fn blank(text: &str, tags: &[Tag]) -> Vec<u8> {
    let mut code = text.as_bytes().to_vec();
    // For each open block, whether it became an `#if`.
    let mut open = Vec::new();
    for Tag { range, kind } in tags {
        let directive = match *kind {
            Kind::Value => {
                write_value(&mut code, range.clone());
                continue;
            }
            Kind::If { condition, is_negated } if can_start_directive(&code[..range.start]) => {
                open.push(true);
                format!("#if {}{}", if is_negated { "!" } else { "" }, flag(condition))
            }
            Kind::If { .. } | Kind::Block => {
                open.push(false);
                String::new()
            }
            Kind::ElseIf(condition) if open.last() == Some(&true) => format!("#elif {}", flag(condition)),
            Kind::Else if open.last() == Some(&true) => "#else".into(),
            Kind::End if open.pop() == Some(true) => "#endif".into(),
            _ => String::new(),
        };
        write_directive(&mut code[range.clone()], &directive);
    }
    code
}

/// What its line has before the end of `code`.
fn line_before(code: &[u8]) -> &[u8] {
    let near = &code[code.len().saturating_sub(LONGEST_LINE)..];
    near.rsplit(|&byte| byte == b'\n').next().unwrap_or(near)
}

/// A line break after `code` would cut a comment, a literal or another directive short.
fn can_start_directive(code: &[u8]) -> bool {
    let line = line_before(code);
    let above = &code[..code.len() - line.len()];
    let is_continued = line_before(above.strip_suffix(b"\n").unwrap_or(above)).trim_ascii_end().ends_with(b"\\");
    let is_in_string = line.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
    !is_continued && !is_in_string && !line.trim_ascii_start().starts_with(b"#") && memmem::find(line, b"//").is_none()
}

/// One name for a condition. Its underscore tells that a plain build may have either value.
fn flag(condition: &str) -> String {
    // Other characters become letters too, so that `a == 1` and `a != 1` stay apart.
    let letter = |byte: u8| char::from(if is_name(byte.into()) { byte } else { b'A' + byte % 26 });
    std::iter::once('_').chain(condition.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(letter)).collect()
}

/// Gives the directive a line of its own. Lines are counted in the original, so the added ones do not show.
fn write_directive(tag: &mut [u8], directive: &str) {
    tag.fill(b' ');
    if !directive.is_empty() {
        // Only `<%end%>` has no room for both line breaks, and that usually starts its line.
        let lines = format!("{}{directive}", if tag.len() < "\n#endif\n".len() { "" } else { "\n" });
        tag.iter_mut().zip(lines.bytes()).for_each(|(byte, new)| *byte = new);
        tag[tag.len() - 1] = b'\n';
    }
}

fn write_value(code: &mut [u8], range: Range<usize>) {
    let (before, after) = (&code[..range.start], &code[range.end..]);
    let rest_of_line = after.iter().find(|byte| !matches!(byte, b' ' | b'\t' | b'\r'));
    let is_alone = line_before(before).trim_ascii().is_empty() && rest_of_line.is_none_or(|&byte| byte == b'\n');
    let is_operand = before.trim_ascii_end().last().is_some_and(|byte| b",(=<\\".contains(byte))
        || after.trim_ascii_start().first().is_some_and(|byte| b",)>;".contains(byte))
        || after.trim_ascii_start().starts_with(b"<<<");
    write_name(&mut code[range.clone()]);
    if is_alone && !is_operand {
        code[range.end - 1] = b';';
    }
}

fn write_name(tag: &mut [u8]) {
    tag.iter_mut().filter(|byte| !is_name(char::from(**byte))).for_each(|byte| *byte = TAG_MARK as u8);
}

/// For `@NAME@` and `${NAME}`.
fn mark_variables(code: &mut [u8]) {
    let mut at = 0;
    while let Some(start) = memchr::memchr2(b'@', b'$', &code[at..]).map(|found| at + found) {
        let (inside, closer) = if code[start..].starts_with(b"${") { (start + 2, b'}') } else { (start + 1, b'@') };
        let length = code[inside..].iter().take_while(|&&byte| is_name(byte.into()) || byte == b':').count();
        at = inside + length;
        if length > 0 && code.get(at) == Some(&closer) {
            at += 1;
            write_value(code, start..at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(name: &str, text: &str) -> Option<String> {
        blanked(Path::new(name), text)
    }

    #[test]
    fn values_become_names_and_statements() {
        assert_eq!(code("a.jinja", "{{ k }}_a(1);{# é #}").unwrap(), "$$$k$$$_a(1);        ");
        assert_eq!(code("a.jinja", "{{k}}\n<<<1, 1>>>();").unwrap(), "$$k$$\n<<<1, 1>>>();");
        assert_eq!(code("a.cu.in", "f(@N@, a@b);\n${BODY}\n").unwrap(), "f($N$, a@b);\n$$BODY;\n");
        assert_eq!(code("a.jinja", "{% raw %}{{1}}{% endraw %}").unwrap().trim(), "{{1}}");
    }

    #[test]
    fn branches_become_directives() {
        let lines = |name, text| code(name, text).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(lines("a.j2", "{%if not a%}x{%elif b%}y{%else%}z{%endif%}"), "#if !_a x #elif _b y #else z #endif");
        assert_eq!(lines("a.erb", "<% if a %><% b.each do |c| %>x<% end %>y<% end %>"), "#if _a x y #endif");
        assert_eq!(lines("a.j2", "#define A {% if a %}1{% endif %}"), "#define A 1");
    }

    #[test]
    fn a_source_is_a_template_only_with_a_tag_in_its_code() {
        assert_eq!(code("a.cu", "f(\"\\\"<%= a %>\", R\"(\n<%= b %>)\"); /* <%= c %> */ // <%= d %>"), None);
        assert_eq!(code("a.cu", "int a[1][1] = {{1}};"), None);
        assert_eq!(code("a.cu", "<%= a %>_k();").unwrap(), "$$$$a$$$_k();");
    }

    #[test]
    fn any_text_keeps_its_length() {
        let pieces: Vec<_> =
            "{{ }} {% %} {# #} <% <%= %> if else elif end endif raw endraw @ ${ } é \" \\ /* R\"( \n a"
                .split(' ')
                .collect();
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            for name in ["a.jinja", "a.erb", "a.cu.in"] {
                assert_eq!(code(name, &text).unwrap().len(), text.len(), "{text:?}");
            }
        }
    }
}
