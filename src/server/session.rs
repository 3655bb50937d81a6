//! The open buffers and their projects, kept in step with the editor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::UTF_8;
use lsp_server::{Message, Notification, Request};
use lsp_types::{
    DidChangeTextDocumentParams, DidChangeWatchedFilesParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DidSaveTextDocumentParams, FileChangeType, MessageType, Uri,
};
use serde_json::{Value, json};

use super::client::Client;
use super::document::{Document, Found};
use super::workspace::{self, Stamps, Workspace};
use super::{diagnostics, uri};
use crate::host::Project;
use crate::report::FileReport;
use crate::source::Source;
use crate::vfs;

/// Past this many changed files, as after a checkout, it is quicker to read the projects anew.
const MOST_SINGLE_CHANGES: usize = 32;

pub struct Session {
    pub client: Client,
    pub documents: BTreeMap<PathBuf, Document>,
    /// By root. `None` while its settings are in error.
    workspaces: BTreeMap<PathBuf, (Stamps, Option<Workspace>)>,
    /// The document that the user touched last, which is linted first.
    active: PathBuf,
    pub outbox: Vec<Message>,
}

impl Session {
    pub fn new(client: Client) -> Self {
        let mut outbox = Vec::new();
        if client.watches_files {
            let options = json!({"watchers": [{"globPattern": "**/*"}]});
            let watch = json!({"id": "files", "method": "workspace/didChangeWatchedFiles", "registerOptions": options});
            outbox.push(
                Request::new(0.into(), "client/registerCapability".into(), json!({"registrations": [watch]})).into(),
            );
        }
        Self { client, documents: BTreeMap::new(), workspaces: BTreeMap::new(), active: PathBuf::new(), outbox }
    }

    pub fn open(&mut self, DidOpenTextDocumentParams { text_document: opened }: DidOpenTextDocumentParams) {
        let Some(path) = uri::path(opened.uri.as_str()) else { return };
        let text = self.decode(&path, opened.text);
        let document = Document {
            uri: opened.uri,
            version: opened.version,
            root: workspace::root_of(&path, &self.client.folders),
            accepted: text.clone(),
            text,
            strays: None,
            is_edited: true,
            is_stale: true,
            found: None,
            published: Vec::new(),
        };
        self.documents.insert(path.clone(), document);
        self.active = path;
        self.catch_up_with_disk();
    }

    pub fn change(&mut self, mut changed: DidChangeTextDocumentParams) {
        let Some((path, change)) = self.path_of(&changed.text_document.uri).zip(changed.content_changes.pop()) else {
            return;
        };
        let text = self.decode(&path, change.text);
        self.documents.entry(path.clone()).and_modify(|document| {
            (document.text, document.version) = (text, changed.text_document.version);
            (document.is_edited, document.is_stale) = (true, true);
        });
        self.active = path;
    }

    /// Saved text is linted however it looks, as the command line would.
    pub fn save(&mut self, saved: DidSaveTextDocumentParams) {
        let path = self.path_of(&saved.text_document.uri).unwrap_or_default();
        if let Some(document) = self.documents.get_mut(&path) {
            (document.strays, document.is_edited, document.is_stale) = (None, true, true);
        }
        self.catch_up_with_disk();
    }

    pub fn close(&mut self, closed: DidCloseTextDocumentParams) {
        let Some(path) = self.path_of(&closed.text_document.uri) else { return };
        self.documents.remove(&path);
        self.notify("textDocument/publishDiagnostics", json!({"uri": closed.text_document.uri, "diagnostics": []}));
        self.workspaces.retain(|root, _| self.documents.values().any(|document| document.root == *root));
        self.read_again(&path);
    }

    pub fn change_on_disk(&mut self, DidChangeWatchedFilesParams { changes }: DidChangeWatchedFilesParams) {
        let changes = changes.iter().filter_map(|change| Some((uri::path(change.uri.as_str())?, change.typ)));
        // A directory that comes or goes may be reported without its files.
        let is_directory =
            |path: &Path| path.extension().is_none() && !path.is_file() && !path.iter().any(|it| it == ".git");
        let workspaces = || self.workspaces.values().filter_map(|(_, workspace)| workspace.as_ref());
        let (sources, others): (Vec<_>, Vec<_>) = changes.partition(|(path, _)| workspaces().any(|it| it.reads(path)));
        let moves_files = |(path, kind): &(PathBuf, _)| {
            let is_setting =
                [crate::config::FILE_NAME, "compile_commands.json", ".gitignore"].iter().any(|it| path.ends_with(it));
            is_setting || (*kind != FileChangeType::CHANGED && is_directory(path))
        };
        if sources.len() > MOST_SINGLE_CHANGES
            || sources.iter().any(|(_, kind)| *kind != FileChangeType::CHANGED)
            || others.iter().any(moves_files)
        {
            return self.start_over();
        }
        if self.workspaces.values().any(|(stamps, _)| !stamps.are_current()) {
            return self.start_over();
        }
        sources.iter().for_each(|(path, _)| self.read_again(path));
    }

    /// An editor that does not watch files cannot say what changed on disk.
    fn catch_up_with_disk(&mut self) {
        if !self.client.watches_files {
            self.start_over();
        }
    }

    fn start_over(&mut self) {
        self.drop_projects();
        for (path, document) in &mut self.documents {
            (document.root, document.is_stale) = (workspace::root_of(path, &self.client.folders), true);
        }
    }

    pub fn drop_projects(&mut self) {
        // Settings in error stay known, so that the error is shown once.
        self.workspaces.retain(|_, (stamps, workspace)| workspace.is_none() && stamps.are_current());
    }

    fn read_again(&mut self, path: &Path) {
        let encoding = |workspace: &Workspace| Source::read_as(path, workspace.encoding());
        if !self.documents.contains_key(path) {
            self.tell_projects(path, |workspace| encoding(workspace).ok());
        }
    }

    /// Gives a file's new text to each project that may use it. Any of their documents may depend on it.
    fn tell_projects(&mut self, path: &Path, text: impl Fn(&Workspace) -> Option<Source>) {
        self.workspaces.retain(|root, (_, workspace)| {
            let Some(workspace) = workspace.as_mut().filter(|it| path.starts_with(root) || it.project.has_read(path))
            else {
                return true;
            };
            self.documents.values_mut().filter(|it| it.root == *root).for_each(|it| it.is_stale = true);
            text(workspace).map(|source| workspace.project.replace(source)).is_some()
        });
    }

    pub fn has_stale_document(&self) -> bool {
        self.documents.values().any(|document| document.is_stale)
    }

    pub fn lint_next(&mut self) {
        let stale = self.documents.iter().filter(|(_, document)| document.is_stale);
        if let Some(path) = stale.max_by_key(|(path, _)| **path == self.active).map(|(path, _)| path.clone()) {
            self.lint(&path);
        }
    }

    /// Brings the diagnostics of an open document up to date.
    pub fn lint(&mut self, path: &Path) {
        if self.workspaces.values().any(|(stamps, _)| !stamps.are_current()) {
            self.start_over();
        }
        let was_saved = self.documents[path].strays.is_none();
        self.accept_edits();
        let Some(document) = self.documents.get_mut(path).filter(|document| document.is_stale) else { return };
        document.is_stale = false;
        let source = document.accepted.clone();
        let report = self.workspace(path).map(|workspace| workspace.lint(path)).unwrap_or_default();
        let nothing = FileReport { source, findings: Vec::new(), skipped: Vec::new() };
        let failures = [report.failures, report.skipped_files].concat();
        let found = Found { report: report.files.into_iter().next().unwrap_or(nothing), failures };

        let document = self.documents.get_mut(path).expect("it is open");
        let is_half_typed = |old: &Found| {
            !was_saved
                && found.unread_parts() > old.unread_parts()
                && found.report.source.text != old.report.source.text
        };
        if !document.found.as_ref().is_some_and(is_half_typed) {
            document.found = Some(found);
        }
        let list = diagnostics::of(document, self.client.columns);
        if path == self.active || list != document.published {
            let parameters = json!({"uri": document.uri, "version": document.version, "diagnostics": list});
            document.published = list;
            self.notify("textDocument/publishDiagnostics", parameters);
        }
    }

    /// Text with a new stray bracket is being typed, and would mislead the analysis of every file that uses it.
    fn accept_edits(&mut self) {
        let mut accepted = Vec::new();
        for (path, document) in self.documents.iter_mut().filter(|(_, document)| document.is_edited) {
            document.is_edited = false;
            let strays = if vfs::is_python(path) { 0 } else { Project::strays(&document.text.text) };
            if document.strays.is_none_or(|before| strays <= before) {
                (document.strays, document.accepted) = (Some(strays), document.text.clone());
                accepted.push(document.text.clone());
            }
        }
        accepted.iter().for_each(|text| self.tell_projects(&text.path, |_| Some(Source::clone(text))));
    }

    /// That of an open document. `None` while its settings are in error.
    pub fn workspace(&mut self, document: &Path) -> Option<&mut Workspace> {
        let root = self.documents.get(document)?.root.clone();
        if !self.workspaces.contains_key(&root) {
            let mut warnings = Vec::new();
            let (stamps, opened) = Workspace::open(&root, &mut warnings);
            warnings.iter().for_each(|warning| self.log(warning));
            let show = |error| json!({"type": MessageType::ERROR, "message": format!("cudacheck: {error:#}")});
            let mut workspace = opened.map_err(|error| self.notify("window/showMessage", show(error))).ok();
            if let Some(Workspace { project, .. }) = &mut workspace {
                self.documents.values().for_each(|open| project.replace(Source::clone(&open.accepted)));
            }
            self.workspaces.insert(root.clone(), (stamps, workspace));
        }
        self.workspaces.get_mut(&root)?.1.as_mut()
    }

    /// `None` unless it is open.
    pub fn path_of(&self, uri: &Uri) -> Option<PathBuf> {
        uri::path(uri.as_str()).filter(|path| self.documents.contains_key(path))
    }

    fn decode(&mut self, path: &Path, text: String) -> Arc<Source> {
        Arc::new(Source::decode(path.to_owned(), text.into_bytes(), UTF_8).unwrap_or_else(|error| {
            self.log(&format!("{}: {error}", path.display()));
            Source::new(path.to_owned(), String::new())
        }))
    }

    pub fn log(&mut self, message: &str) {
        self.notify("window/logMessage", json!({"type": MessageType::WARNING, "message": message}));
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.outbox.push(Notification { method: method.into(), params }.into());
    }
}
