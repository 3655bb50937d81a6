//! What `explain` says of an error code or a rule, and `macros` of a check.

use std::path::Path;

use lsp_types::TextDocumentPositionParams;
use serde_json::{Value, json};

use super::session::Session;
use crate::output::explain;
use crate::source::Span;
use crate::{rules, vfs};

pub fn at(session: &mut Session, request: &TextDocumentPositionParams) -> Option<Value> {
    let path = session.path_of(&request.text_document.uri)?;
    let (source, columns) = (session.documents[&path].text.clone(), session.client.columns);
    let offset = columns.offset(&source, request.position) as usize;
    let rule = word_at(&source.text, offset, '-');
    let span = if rules::find(source.slice(rule)).is_some() { rule } else { word_at(&source.text, offset, '_') };
    // `explain` would take a number for an error code.
    let word = Some(source.slice(span)).filter(|word| word.starts_with(|first: char| !first.is_ascii_digit()))?;
    let text = explain::topic(word).ok().or_else(|| wrapper(session, &path, word))?;
    Some(json!({"contents": {"kind": "plaintext", "value": text.trim_end()}, "range": columns.range(&source, span)}))
}

fn word_at(text: &str, offset: usize, joiner: char) -> Span {
    let is_inside = |character: char| character.is_ascii_alphanumeric() || character == joiner;
    let (before, after) = (text[..offset].trim_end_matches(is_inside), text[offset..].trim_start_matches(is_inside));
    Span::new(before.len(), text.len() - after.len())
}

fn wrapper(session: &mut Session, path: &Path, name: &str) -> Option<String> {
    session.lint(path);
    let root = session.documents[path].root.clone();
    let (wrappers, _) = session.workspace(path).filter(|_| !vfs::is_python(path))?.project.wrappers(&[path.to_owned()]);
    let shown = |path: &Path| crate::paths::portable(&root, path);
    let texts: Vec<String> =
        wrappers.iter().filter(|it| it.name == name).map(|it| explain::wrapper(it, shown)).collect();
    (!texts.is_empty()).then(|| texts.concat())
}
