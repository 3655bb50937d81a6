//! The language server. It takes every message that is waiting before it lints, so fast typing costs one analysis.

mod actions;
mod client;
mod diagnostics;
mod document;
mod hover;
mod session;
mod uri;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Result, anyhow};
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use self::client::Client;
use self::session::Session;
use crate::limits;

const BUG: &str = "cudacheck has a bug, and skipped this";

/// Returns whether the client asked for a shutdown before it left.
pub fn run() -> Result<bool> {
    let (connection, threads) = Connection::stdio();
    let (id, parameters) = connection.initialize_start()?;
    let client = Client::new(&parameters);
    let server = json!({"name": "cudacheck", "version": env!("CARGO_PKG_VERSION")});
    connection.initialize_finish(id, json!({"capabilities": client.server_capabilities(), "serverInfo": server}))?;
    let pool = rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).build();
    let pool = pool.map_err(|error| anyhow!("cannot start the threads: {error}"))?;
    let was_shut_down = pool.install(move || serve(&connection, Session::new(client)))?;
    threads.join()?;
    Ok(was_shut_down)
}

fn serve(connection: &Connection, mut session: Session) -> Result<bool> {
    let mut is_shut_down = false;
    loop {
        session.outbox.drain(..).try_for_each(|message| connection.sender.send(message))?;
        if connection.receiver.is_empty() && !is_shut_down && session.has_stale_document() {
            let linted = guarded(&mut session, Session::lint_next);
            linted.unwrap_or_else(|| session.log(BUG));
            continue;
        }
        match connection.receiver.recv() {
            Err(_) => return Ok(is_shut_down),
            Ok(Message::Notification(Notification { method, .. })) if method == "exit" => return Ok(is_shut_down),
            Ok(Message::Notification(Notification { method, params })) => {
                match guarded(&mut session, |session| notice(session, &method, params)) {
                    Some(Ok(())) => {}
                    Some(Err(error)) => session.log(&format!("{method}: {error}")),
                    None => session.log(BUG),
                }
            }
            Ok(Message::Request(request)) => {
                let response = match request.method.as_str() {
                    _ if is_shut_down => {
                        Response::new_err(request.id, ErrorCode::InvalidRequest as i32, "shut down".into())
                    }
                    "shutdown" => {
                        is_shut_down = true;
                        Response::new_ok(request.id, ())
                    }
                    _ => respond(&mut session, request, answer),
                };
                session.outbox.push(response.into());
            }
            Ok(Message::Response(_)) => {}
        }
    }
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
fn answer(session: &mut Session, method: &str, parameters: Value) -> Answer {
    Ok(Some(match method {
        "textDocument/codeAction" => actions::at(session, &serde_json::from_value(parameters)?).into(),
        "textDocument/hover" => hover::at(session, &serde_json::from_value(parameters)?).into(),
        _ => return Ok(None),
    }))
}

fn notice(session: &mut Session, method: &str, parameters: Value) -> serde_json::Result<()> {
    match method {
        "textDocument/didOpen" => session.open(serde_json::from_value(parameters)?),
        "textDocument/didChange" => session.change(serde_json::from_value(parameters)?),
        "textDocument/didSave" => session.save(serde_json::from_value(parameters)?),
        "textDocument/didClose" => session.close(serde_json::from_value(parameters)?),
        "workspace/didChangeWatchedFiles" => session.change_on_disk(serde_json::from_value(parameters)?),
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
