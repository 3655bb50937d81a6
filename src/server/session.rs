//! The open buffers and their projects, kept in step with the editor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use encoding_rs::UTF_8;
use lsp_server::{ErrorCode, Message, Notification, Response};
use lsp_types::{DidChangeTextDocumentParams, DidOpenTextDocumentParams, DidSaveTextDocumentParams, MessageType, Uri};
use serde_json::{Value, json};

use super::client::Client;
use super::document::{Document, Found};
use super::transport::Unreadable;
use super::workspace::{self, Workspace};
use super::{diagnostics, uri};
use crate::fix::Change;
use crate::host::Project;
use crate::report::FileReport;
use crate::source::Source;
use crate::vfs::{self, Live};

/// The least time between two looks at the disk, unless a file is opened or saved.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);
/// In a large project or on a slow disk, the pause is this many times as long as the look.
const PAUSE_PER_LOOK: u32 = 100;

pub struct Session {
    pub client: Client,
    pub documents: BTreeMap<PathBuf, Document>,
    /// By root, each with the files that hold its settings. `None` while those are in error.
    workspaces: BTreeMap<PathBuf, (Live, Option<Workspace>)>,
    /// The document that the user touched last, which is linted first.
    active: PathBuf,
    /// When to compare the projects with the disk.
    next_look: Instant,
    /// Those that fixes have offered to write. A command names one by its position.
    headers: Vec<Change>,
    pub outbox: Vec<Message>,
}

impl Session {
    pub fn new(client: Client) -> Self {
        let (documents, workspaces, active, headers, outbox) = Default::default();
        Self { client, documents, workspaces, active, next_look: Instant::now(), headers, outbox }
    }

    pub fn open(&mut self, DidOpenTextDocumentParams { text_document: opened }: DidOpenTextDocumentParams) {
        self.documents.retain(|_, document| document.uri != opened.uri);
        self.set_text(opened.uri, opened.version, opened.text);
        self.distrust_disk();
    }

    pub fn change(
        &mut self,
        DidChangeTextDocumentParams { text_document, content_changes }: DidChangeTextDocumentParams,
    ) {
        match content_changes.into_iter().next_back() {
            Some(change) if change.range.is_some() => self.give_up(&text_document.uri, "only a part of it was sent"),
            Some(change) => self.set_text(text_document.uri, text_document.version, change.text),
            None => {}
        }
    }

    fn set_text(&mut self, uri: Uri, version: i32, text: String) {
        let Some(path) = uri::path(uri.as_str()) else { return };
        let text = self.decode(&path, text);
        let document = self.documents.entry(path.clone()).or_insert_with(|| Document {
            uri,
            version,
            root: workspace::root_of(&path, &self.client.folders),
            text: text.clone(),
            accepted: text.clone(),
            strays: None,
            is_edited: true,
            is_stale: true,
            found: None,
            published: Vec::new(),
        });
        (document.text, document.version, document.is_edited, document.is_stale) = (text, version, true, true);
        self.active = path;
    }

    pub fn lose(&mut self, message: Unreadable) {
        let why = format!("a message is not valid JSON in Unicode: {}", message.cause);
        match (message.id.clone(), message.uri().and_then(uri::path)) {
            (Some(id), _) => self.outbox.push(Response::new_err(id, ErrorCode::ParseError as i32, why).into()),
            (None, Some(path)) => {
                let uri = self.documents.get(&path).map_or_else(|| uri::of(&path), |open| open.uri.clone());
                self.give_up(&uri, &why);
            }
            (None, None) => self.log(&why),
        }
    }

    /// A fix for the last text that was known would edit the wrong lines. The next whole text opens it again.
    fn give_up(&mut self, uri: &Uri, why: &str) {
        self.log(&format!("{} is not analysed until its next edit: {why}", uri.as_str()));
        self.close(uri);
    }

    /// Saved text is linted however it looks, as the command line would.
    pub fn save(&mut self, saved: DidSaveTextDocumentParams) {
        let path = self.path_of(&saved.text_document.uri).unwrap_or_default();
        if let Some(document) = self.documents.get_mut(&path) {
            (document.strays, document.is_edited, document.is_stale) = (None, true, true);
        }
        self.distrust_disk();
    }

    pub fn close(&mut self, uri: &Uri) {
        let Some(path) = self.path_of(uri) else { return };
        self.documents.remove(&path);
        self.notify("textDocument/publishDiagnostics", json!({"uri": uri, "diagnostics": []}));
        self.workspaces.retain(|root, _| self.documents.values().any(|document| document.root == *root));
        self.tell_projects(&path, None);
    }

    /// Has the disk looked at before the next lint.
    pub fn distrust_disk(&mut self) {
        self.next_look = Instant::now();
    }

    fn catch_up_with_disk(&mut self) {
        // Settings are few, and are looked at before every lint.
        let mut is_current = self.workspaces.values().all(|(inputs, _)| inputs.is_current());
        let start = Instant::now();
        if start >= self.next_look {
            let has_root =
                |(path, open): (&PathBuf, &Document)| open.root == workspace::root_of(path, &self.client.folders);
            is_current &= self.documents.iter().all(has_root)
                && self.workspaces.values().flat_map(|(_, workspace)| workspace).all(Workspace::is_current);
            self.next_look = Instant::now() + LOOK_INTERVAL.max(start.elapsed() * PAUSE_PER_LOOK);
        }
        if !is_current {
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
        self.workspaces.retain(|_, (inputs, workspace)| workspace.is_none() && inputs.is_current());
    }

    /// Gives a file's `buffer`, or without one its text on disk, to each project under each name that it has there.
    fn tell_projects(&mut self, path: &Path, buffer: Option<&Arc<Source>>) {
        self.workspaces.retain(|root, (_, workspace)| {
            let Some(workspace) = workspace else { return true };
            let mut names = workspace.files.set_buffer(path, buffer.cloned());
            names.retain(|name| name.starts_with(root) || workspace.project.has_read(name));
            // A file that is open under two names has two buffers.
            names.retain(|name| name == path || !self.documents.contains_key(name));
            if !names.is_empty() {
                self.documents.values_mut().filter(|it| it.root == *root).for_each(|it| it.is_stale = true);
            }
            names.into_iter().all(|name| {
                let source = match buffer {
                    Some(buffer) => Some(Source::clone(buffer)),
                    None => Source::read_as(path, workspace.encoding()).ok(),
                };
                source
                    .map(|mut source| {
                        source.path = name;
                        workspace.project.replace(source);
                    })
                    .is_some()
            })
        });
    }

    /// How long the server may wait for a message before it calls [`Self::work`].
    pub fn time_to_next_work(&self) -> Duration {
        match &self.documents {
            open if open.is_empty() => Duration::MAX,
            open if open.values().any(|document| document.is_stale) => Duration::ZERO,
            _ => self.next_look.saturating_duration_since(Instant::now()),
        }
    }

    /// Lints one document, if any needs it.
    pub fn work(&mut self) {
        self.catch_up_with_disk();
        let stale = self.documents.iter().filter(|(_, document)| document.is_stale);
        if let Some(path) = stale.max_by_key(|(path, _)| **path == self.active).map(|(path, _)| path.clone()) {
            self.publish(&path);
        }
    }

    /// Brings the diagnostics of an open document up to date.
    pub fn lint(&mut self, path: &Path) {
        self.catch_up_with_disk();
        self.publish(path);
    }

    fn publish(&mut self, path: &Path) {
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
        accepted.iter().for_each(|text| self.tell_projects(&text.path, Some(text)));
    }

    /// That of an open document. `None` while its settings are in error.
    pub fn workspace(&mut self, document: &Path) -> Option<&mut Workspace> {
        let root = self.documents.get(document)?.root.clone();
        if !self.workspaces.contains_key(&root) {
            let (inputs, mut warnings) = (Live::default(), Vec::new());
            let opened = Workspace::open(&root, &inputs, &mut warnings);
            warnings.iter().for_each(|warning| self.log(warning));
            let mut workspace = opened.map_err(|error| self.show_error(&format!("{error:#}"))).ok();
            if let Some(Workspace { project, files, .. }) = &mut workspace {
                for (path, open) in &self.documents {
                    files.set_buffer(path, Some(open.accepted.clone()));
                    project.replace(Source::clone(&open.accepted));
                }
            }
            self.workspaces.insert(root.clone(), (inputs, workspace));
        }
        self.workspaces.get_mut(&root)?.1.as_mut()
    }

    /// Returns the argument for [`Self::write_header`].
    pub fn offer_header(&mut self, header: Change) -> usize {
        let texts =
            |it: &Change| (it.after.path.clone(), it.after.text.clone(), it.before.as_ref().map(|it| it.text.clone()));
        self.headers.iter().position(|known| texts(known) == texts(&header)).unwrap_or_else(|| {
            self.headers.push(header);
            self.headers.len() - 1
        })
    }

    pub fn write_header(&mut self, position: usize) {
        let Some(header) = self.headers.get(position) else { return self.show_error("that fix is out of date") };
        if let Err(error) = header.write() {
            let path = header.after.path.display();
            self.show_error(&format!("{path} was not written: {error}. The fix needs it, so undo the fix."));
        }
        self.distrust_disk();
    }

    /// The open document that is this file, under any of its names.
    pub fn document_of(&self, file: &Path) -> Option<&Document> {
        let identity = vfs::identity(file);
        self.documents.get(file).or_else(|| self.documents.values().find(|it| vfs::identity(&it.text.path) == identity))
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

    fn show_error(&mut self, message: &str) {
        self.notify(
            "window/showMessage",
            json!({"type": MessageType::ERROR, "message": format!("cudacheck: {message}")}),
        );
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.outbox.push(Notification { method: method.into(), params }.into());
    }
}
