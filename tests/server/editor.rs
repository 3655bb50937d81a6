//! An editor that talks to `cudacheck server` over its standard input and output.

use std::collections::BTreeMap;
use std::io::{BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::support::Tree;

/// Only so that a server that hangs fails the test.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Editor {
    pub tree: Tree,
    pub buffers: BTreeMap<String, String>,
    pub capabilities: Value,
    server: Child,
    input: ChildStdin,
    output: Receiver<Value>,
    /// Those that no test has looked at yet.
    notifications: Vec<Value>,
    counter: i32,
}

impl Editor {
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with(files, json!({"workspace": {"workspaceEdit": {"documentChanges": true}}}))
    }

    pub fn with(files: &[(&str, &str)], capabilities: Value) -> Self {
        let tree = Tree::committed(files);
        let mut server = tree.command("server --stdio").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, mut stdout) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut stdout) {
                _ = sender.send(serde_json::to_value(message).unwrap());
            }
        });
        let (buffers, notifications, counter) = Default::default();
        let mut editor =
            Self { tree, buffers, capabilities: Value::Null, server, input, output, notifications, counter };
        let answer = editor.request("initialize", json!({"rootUri": editor.uri(""), "capabilities": capabilities}));
        editor.capabilities = answer["result"]["capabilities"].clone();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uri(&self, name: &str) -> String {
        let path = self.tree.path(name).display().to_string().replace('\\', "/");
        format!("file:///{}", path.trim_start_matches('/')).replace(' ', "%20").replace('é', "%C3%A9")
    }

    /// Sends them with one write, whatever they hold.
    pub fn send_together(&mut self, bodies: &[Vec<u8>]) {
        let framed = |body: &Vec<u8>| [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        self.send_bytes(&bodies.iter().flat_map(framed).collect::<Vec<_>>());
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        Message::from(Notification::new(method.into(), parameters)).write(&mut self.input).unwrap();
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.counter += 1;
        Message::from(Request::new(self.counter.into(), method.into(), parameters)).write(&mut self.input).unwrap();
        self.next_response()
    }

    pub fn next_response(&mut self) -> Value {
        loop {
            let message = self.output.recv_timeout(PATIENCE).unwrap();
            if message.get("method").is_none() {
                return message;
            }
            self.notifications.push(message);
        }
    }

    /// The parameters of the first notification of this kind that is `wanted`.
    pub fn wait_for(&mut self, method: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.notifications.iter().position(|it| it["method"] == method && wanted(&it["params"])) {
                return self.notifications.remove(at)["params"].take();
            }
            self.notifications.push(self.output.recv_timeout(PATIENCE).unwrap());
        }
    }

    pub fn next_diagnostics(&mut self, name: &str) -> Value {
        let uri = self.uri(name);
        self.wait_for("textDocument/publishDiagnostics", |it| it["uri"] == uri)["diagnostics"].take()
    }

    pub fn open(&mut self, name: &str) -> Value {
        let text = self.tree.read(name);
        self.send_text(name, text)
    }

    /// Replaces the first `old`, and returns the diagnostics of the new text.
    pub fn edit(&mut self, name: &str, old: &str, new: &str) -> Value {
        assert!(self.buffers[name].contains(old), "{old}");
        self.send_text(name, self.buffers[name].replacen(old, new, 1))
    }

    fn send_text(&mut self, name: &str, text: String) -> Value {
        self.counter += 1;
        let (uri, version) = (self.uri(name), self.counter);
        let document = json!({"uri": uri, "version": version, "languageId": "cuda", "text": text});
        let method = if self.buffers.contains_key(name) { "textDocument/didChange" } else { "textDocument/didOpen" };
        self.notify(method, json!({"textDocument": document, "contentChanges": [{"text": text}]}));
        self.buffers.insert(name.into(), text);
        let diagnostics =
            self.wait_for("textDocument/publishDiagnostics", |it| it["version"] == version)["diagnostics"].take();
        self.notifications.retain(|it| it["params"]["uri"] != uri);
        diagnostics
    }

    pub fn actions(&mut self, name: &str, line: u32, only: Option<&str>) -> Vec<Value> {
        let place = json!({"line": line, "character": 0});
        let context = json!({"diagnostics": [], "only": only.map(|kind| [kind])});
        let parameters = json!({"textDocument": {"uri": self.uri(name)}, "range": {"start": place, "end": place}, "context": context});
        self.request("textDocument/codeAction", parameters)["result"].as_array().unwrap().clone()
    }

    /// Edits buffers and saves none, and then runs the command.
    pub fn apply(&mut self, action: &Value) {
        let root = self.uri("");
        let name_of = |uri: &Value| uri.as_str().unwrap().strip_prefix(&root).unwrap().to_owned();
        for operation in action["edit"]["documentChanges"].as_array().unwrap() {
            let name = name_of(&operation["textDocument"]["uri"]);
            let mut text = self.buffers.get(&name).cloned().unwrap_or_else(|| self.tree.read(&name));
            for edit in operation["edits"].as_array().unwrap().iter().rev() {
                let [start, end] = ["start", "end"].map(|side| {
                    let number = |field: &str| edit["range"][side][field].as_u64().unwrap() as usize;
                    text.split_inclusive('\n').take(number("line")).map(str::len).sum::<usize>() + number("character")
                });
                text.replace_range(start..end, edit["newText"].as_str().unwrap());
            }
            self.send_text(&name, text);
        }
        if let Some(command) = action.get("command") {
            assert_eq!(self.request("workspace/executeCommand", command.clone()).get("result"), Some(&Value::Null));
        }
    }

    pub fn hover(&mut self, name: &str, line: u32, character: u32) -> Value {
        let parameters =
            json!({"textDocument": {"uri": self.uri(name)}, "position": {"line": line, "character": character}});
        self.request("textDocument/hover", parameters)["result"]["contents"]["value"].take()
    }

    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

/// `line rule` for each, with lines from 1.
pub fn rows(diagnostics: &Value) -> Vec<String> {
    let row = |it: &Value| {
        format!("{} {}", it["range"]["start"]["line"].as_u64().unwrap() + 1, it["code"].as_str().unwrap_or("-"))
    };
    diagnostics.as_array().unwrap().iter().map(row).collect()
}
