//! The language server. It takes every message that is waiting before it lints, so fast typing costs one analysis.

mod actions;
mod client;
mod diagnostics;
mod document;
mod hover;
mod session;
mod transport;
mod uri;
mod workspace;

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use anyhow::{Result, anyhow};
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::DidCloseTextDocumentParams;
use serde_json::{Value, json};

use self::client::Client;
use self::session::Session;
use self::transport::Inbox;
use crate::limits;

const BUG: &str = "cudacheck has a bug, and skipped this";

/// Returns whether the client asked for a shutdown before it left.
pub fn run() -> Result<bool> {
    let mut inbox = Inbox::from_stdin();
    let Some(client) = initialize(&mut inbox)? else { return Ok(false) };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).build();
    let pool = pool.map_err(|error| anyhow!("cannot start the threads: {error}"))?;
    Ok(pool.install(move || serve(&mut inbox, Session::new(client)))?)
}

fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

fn refusal(request: Request, code: ErrorCode, why: &str) -> Response {
    Response::new_err(request.id, code as i32, why.into())
}

/// `None` if the client leaves first.
fn initialize(inbox: &mut Inbox) -> io::Result<Option<Client>> {
    while let Ok(incoming) = inbox.next(Duration::MAX) {
        match incoming {
            Ok(Message::Request(Request { id, method, params })) if method == "initialize" => {
                let client = Client::new(&params);
                let server = json!({"name": "cudacheck", "version": env!("CARGO_PKG_VERSION")});
                send(Response::new_ok(
                    id,
                    json!({"capabilities": client.server_capabilities(), "serverInfo": server}),
                ))?;
                return Ok(Some(client));
            }
            Ok(Message::Request(request)) => {
                send(refusal(request, ErrorCode::ServerNotInitialized, "`initialize` comes first"))?;
            }
            Ok(Message::Notification(Notification { method, .. })) if method == "exit" => break,
            _ => {}
        }
    }
    Ok(None)
}

fn serve(inbox: &mut Inbox, mut session: Session) -> io::Result<bool> {
    let mut is_shut_down = false;
    loop {
        session.outbox.drain(..).try_for_each(send)?;
        match inbox.next(if is_shut_down { Duration::MAX } else { session.time_to_next_work() }) {
            Err(RecvTimeoutError::Disconnected) => return Ok(is_shut_down),
            Err(RecvTimeoutError::Timeout) => guarded(&mut session, Session::work).unwrap_or_else(|| session.log(BUG)),
            Ok(Err(unreadable)) => session.lose(unreadable),
            Ok(Ok(Message::Notification(Notification { method, .. }))) if method == "exit" => return Ok(is_shut_down),
            Ok(Ok(Message::Notification(Notification { method, params }))) => {
                match guarded(&mut session, |session| notice(session, &method, params)) {
                    Some(Ok(())) => {}
                    Some(Err(error)) => session.log(&format!("{method}: {error}")),
                    None => session.log(BUG),
                }
            }
            Ok(Ok(Message::Request(request))) => {
                let response = match request.method.as_str() {
                    _ if is_shut_down => refusal(request, ErrorCode::InvalidRequest, "shut down"),
                    "shutdown" => {
                        is_shut_down = true;
                        Response::new_ok(request.id, ())
                    }
                    _ if is_overtaken(&request, inbox) => {
                        refusal(request, ErrorCode::ContentModified, "the text has changed since")
                    }
                    _ => respond(&mut session, request, answer),
                };
                session.outbox.push(response.into());
            }
            Ok(Ok(Message::Response(_))) => {}
        }
    }
}

/// Editors ask for actions after each key, and to answer would cost a lint for each.
fn is_overtaken(request: &Request, inbox: &Inbox) -> bool {
    inbox.waiting().any(|later| {
        matches!(later, Message::Notification(Notification { method, params })
            if method == "textDocument/didChange" && params["textDocument"]["uri"] == request.params["textDocument"]["uri"])
    })
}

/// `None` after a panic, which may have left a project half changed. So the projects are read anew.
fn guarded<T>(session: &mut Session, work: impl FnOnce(&mut Session) -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(|| work(session))).inspect_err(|_| session.drop_projects()).ok()
}

type Answer = serde_json::Result<Option<Value>>;

fn respond(
    session: &mut Session,
    Request { id, method, params }: Request,
    answer: fn(&mut Session, &str, Value) -> Answer,
) -> Response {
    let (code, message) = match guarded(session, |session| answer(session, &method, params)) {
        Some(Ok(Some(result))) => return Response::new_ok(id, result),
        Some(Ok(None)) => (ErrorCode::MethodNotFound, format!("{method} is not supported")),
        Some(Err(error)) => (ErrorCode::InvalidParams, error.to_string()),
        None => (ErrorCode::InternalError, BUG.into()),
    };
    Response::new_err(id, code as i32, message)
}

/// `None` for an unknown method.
fn answer(session: &mut Session, method: &str, mut parameters: Value) -> Answer {
    uri::escape_in(&mut parameters);
    Ok(Some(match method {
        "textDocument/codeAction" => actions::at(session, &serde_json::from_value(parameters)?).into(),
        "textDocument/hover" => hover::at(session, &serde_json::from_value(parameters)?).into(),
        "workspace/executeCommand" if parameters["command"] == client::WRITE_HEADER => {
            let positions: Vec<usize> = serde_json::from_value(parameters["arguments"].take())?;
            positions.into_iter().for_each(|position| session.write_header(position));
            Value::Null
        }
        _ => return Ok(None),
    }))
}

fn notice(session: &mut Session, method: &str, mut parameters: Value) -> serde_json::Result<()> {
    uri::escape_in(&mut parameters);
    match method {
        "textDocument/didOpen" => session.open(serde_json::from_value(parameters)?),
        "textDocument/didChange" => session.change(serde_json::from_value(parameters)?),
        "textDocument/didSave" => session.save(serde_json::from_value(parameters)?),
        "textDocument/didClose" => {
            session.close(&serde_json::from_value::<DidCloseTextDocumentParams>(parameters)?.text_document.uri)
        }
        "workspace/didChangeWatchedFiles" => session.distrust_disk(),
        _ => {}
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_costs_one_request() {
        let mut session = Session::new(Client::new(&Value::Null));
        let place = json!({"textDocument": {"uri": "file:///a.cu"}, "position": {"line": 0, "character": 0}});
        let mut ask = |answer| {
            let request = Request::new(1.into(), "textDocument/hover".into(), &place);
            serde_json::to_value(respond(&mut session, request, answer)).unwrap()
        };
        assert_eq!(ask(|_, _, _| panic!("boom"))["error"]["message"], BUG);
        assert_eq!(ask(answer).get("result"), Some(&Value::Null));
    }
}
