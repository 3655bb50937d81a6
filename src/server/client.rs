//! What the editor can do, and how it counts columns.

use std::path::PathBuf;

use lsp_types::{Position, Range};
use serde_json::{Value, json};

use super::uri;
use crate::source::{Source, Span};

pub const QUICK_FIX: &str = "quickfix";

pub const FIX_ALL: &str = "source.fixAll.cudacheck";

pub const WRITE_HEADER: &str = "cudacheck.writeHeader";

#[derive(Clone, Copy)]
pub enum Columns {
    Utf8,
    Utf16,
    Utf32,
}

const COLUMNS: [(&str, Columns); 3] =
    [("utf-16", Columns::Utf16), ("utf-8", Columns::Utf8), ("utf-32", Columns::Utf32)];

pub struct Client {
    pub columns: Columns,
    columns_name: &'static str,
    pub folders: Vec<PathBuf>,
    /// It takes edits with the version of their document.
    pub has_document_changes: bool,
}

impl Client {
    /// From the parameters of `initialize`.
    pub fn new(parameters: &Value) -> Self {
        let list = |pointer: &str| parameters.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
        let is_set = |pointer: &str| parameters.pointer(pointer) == Some(&Value::Bool(true));
        let known = |name: &Value| COLUMNS.into_iter().find(|(known, _)| name == known);
        let (columns_name, columns) =
            list("/capabilities/general/positionEncodings").find_map(known).unwrap_or(COLUMNS[0]);
        let folders = list("/workspaceFolders").map(|folder| &folder["uri"]).chain([&parameters["rootUri"]]);
        Self {
            columns,
            columns_name,
            folders: folders.filter_map(|folder| uri::path(folder.as_str()?)).collect(),
            has_document_changes: is_set("/capabilities/workspace/workspaceEdit/documentChanges"),
        }
    }

    pub fn server_capabilities(&self) -> Value {
        json!({
            "positionEncoding": self.columns_name,
            "textDocumentSync": {"openClose": true, "change": lsp_types::TextDocumentSyncKind::FULL, "save": true},
            "codeActionProvider": {"codeActionKinds": [QUICK_FIX, FIX_ALL]},
            "executeCommandProvider": {"commands": [WRITE_HEADER]},
            "hoverProvider": true,
        })
    }
}

impl Columns {
    pub fn position(self, source: &Source, offset: u32) -> Position {
        let place = source.position(offset);
        let character = match self {
            Self::Utf8 => offset - source.line_span(place.line).start,
            Self::Utf16 => place.utf16_column as u32 - 1,
            Self::Utf32 => place.column as u32 - 1,
        };
        Position { line: place.line as u32 - 1, character }
    }

    pub fn range(self, source: &Source, span: Span) -> Range {
        Range { start: self.position(source, span.start), end: self.position(source, span.end) }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(self, source: &Source, position: Position) -> u32 {
        let end = source.text.len() as u32;
        if position.line as usize >= source.line_of(end) {
            return end;
        }
        let (line, mut width) = (source.line_span(position.line as usize + 1), 0);
        let found = source.slice(line).char_indices().find(|(_, character)| {
            width += match self {
                Self::Utf8 => character.len_utf8(),
                Self::Utf16 => character.len_utf16(),
                Self::Utf32 => 1,
            };
            width > position.character as usize
        });
        found.map_or(line.end, |(at, _)| line.start + at as u32)
    }
}
