//! Takes messages from standard input as fast as they come, so that the server can see what is waiting.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use lsp_server::{Message, RequestId};
use serde::Deserialize;

const LENGTH_HEADER: &str = "content-length:";
/// What a pipe holds.
const BUFFER_BYTES: usize = 1 << 16;

pub type Incoming = Result<Message, Unreadable>;

/// A message that is not JSON or not Unicode, and as much as can be told of it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Unreadable {
    pub id: Option<RequestId>,
    params: Parameters,
    #[serde(skip)]
    pub cause: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Parameters {
    text_document: Option<Address>,
}

#[derive(Deserialize)]
struct Address {
    uri: String,
}

impl Unreadable {
    /// Of the document that it was about.
    pub fn uri(&self) -> Option<&str> {
        self.params.text_document.as_ref().map(|document| &*document.uri)
    }
}

pub struct Inbox {
    batches: Receiver<Vec<Incoming>>,
    waiting: VecDeque<Incoming>,
}

impl Inbox {
    pub fn from_stdin() -> Self {
        let (sender, batches) = mpsc::channel();
        std::thread::spawn(move || {
            let (mut input, mut batch) = (BufReader::with_capacity(BUFFER_BYTES, io::stdin()), Vec::new());
            while let Ok(Some(body)) = read_body(&mut input) {
                batch.push(parse(&body));
                // What came together is handed over together, or a lint would start after the first of it.
                if memchr::memmem::find(input.buffer(), b"\r\n\r\n").is_none() {
                    _ = sender.send(std::mem::take(&mut batch));
                }
            }
            _ = sender.send(batch);
        });
        Self { batches, waiting: VecDeque::new() }
    }

    pub fn next(&mut self, patience: Duration) -> Result<Incoming, RecvTimeoutError> {
        loop {
            self.waiting.extend(self.batches.try_iter().flatten());
            match self.waiting.pop_front() {
                Some(incoming) => return Ok(incoming),
                None => self.waiting.extend(self.batches.recv_timeout(patience)?),
            }
        }
    }

    /// The messages behind the one that was taken last.
    pub fn waiting(&self) -> impl Iterator<Item = &Message> {
        self.waiting.iter().flatten()
    }
}

/// `None` at the end of the input. Whatever stands before a length is skipped, so a wrong one does not cost the rest.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = value.trim().parse().ok();
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            return input.take(length).read_to_end(&mut body).map(|_| Some(body));
        }
    }
}

fn parse(body: &[u8]) -> Incoming {
    serde_json::from_slice(body).map_err(|error| {
        // The fields that this skips may hold half a surrogate pair.
        let known = serde_json::from_str(&String::from_utf8_lossy(body)).unwrap_or_default();
        Unreadable { cause: error.to_string(), ..known }
    })
}
