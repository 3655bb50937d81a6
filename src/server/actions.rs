//! Quick fixes, "fix all" and "suppress here". The edits come from the same plan as those of `--fix`.

use std::path::Path;

use lsp_types::{CodeActionParams, TextEdit};
use serde_json::{Map, Value, json};
use similar::{Algorithm, DiffTag};

use super::client::{Columns, FIX_ALL, QUICK_FIX, WRITE_HEADER};
use super::session::Session;
use super::{diagnostics, uri};
use crate::fix::Change;
use crate::report::{FileReport, Finding, Report};
use crate::source::{Source, Span};
use crate::vfs;

/// A wide selection can hold hundreds.
const MOST_FINDINGS: usize = 16;

/// What an action does.
struct Effect {
    edit: Value,
    command: Option<Value>,
}

impl Effect {
    /// Adds it to the other fields of an action.
    fn of(self, mut action: Value) -> Value {
        action["edit"] = self.edit;
        self.command.into_iter().for_each(|command| action["command"] = command);
        action
    }
}

pub fn at(session: &mut Session, request: &CodeActionParams) -> Vec<Value> {
    let Some(path) = session.path_of(&request.text_document.uri) else { return Vec::new() };
    session.lint(&path);
    let Some(report) = session.documents[&path].current().cloned() else { return Vec::new() };
    let (source, columns) = (&report.source, session.client.columns);
    let lines = request.range.start.line as usize + 1..=request.range.end.line as usize + 1;
    let is_here =
        |it: &&Finding| source.line_of(it.span.start) <= *lines.end() && *lines.start() <= source.line_of(it.span.end);
    let here: Vec<&Finding> = report.findings.iter().filter(is_here).take(MOST_FINDINGS).collect();
    let only = request.context.only.as_deref().filter(|kinds| !kinds.is_empty());
    let is_asked_for = |kind: &str| {
        only.map_or(!here.is_empty(), |kinds| {
            kinds.iter().any(|it| format!("{kind}.").starts_with(&format!("{}.", it.as_str())))
        })
    };

    let mut actions = Vec::new();
    for &finding in here.iter().filter(|_| is_asked_for(QUICK_FIX)) {
        let place = |span| Some(columns.range(source, span));
        let diagnostic = diagnostics::of_finding(&session.documents[&path], source, finding, columns, &place);
        let action = |title: String, effect: Effect, is_preferred: bool| {
            effect.of(
                json!({"title": title, "kind": QUICK_FIX, "diagnostics": [diagnostic], "isPreferred": is_preferred}),
            )
        };
        if let Ok(fix) = &finding.fix {
            let title = format!("Fix: {}{}", fix.title, if fix.safe { "" } else { " (can change behaviour)" });
            let effect = fixes(
                session,
                FileReport { source: source.clone(), findings: vec![finding.clone()], skipped: Vec::new() },
                true,
            );
            actions.extend(effect.map(|effect| action(title, effect, fix.safe)));
        }
        let comment = suppression(source, finding)
            .map(|(at, new_text)| TextEdit { range: columns.range(source, Span::at(at)), new_text });
        let effect =
            comment.map(|edit| Effect { edit: workspace_edit(session, vec![(&path, vec![edit])]), command: None });
        actions.extend(effect.map(|effect| action(format!("Suppress {} here", finding.rule), effect, false)));
    }
    if is_asked_for(FIX_ALL) {
        let fields = json!({"title": "Apply all safe cudacheck fixes", "kind": FIX_ALL});
        actions.extend(fixes(session, report.clone(), false).map(|effect| effect.of(fields)));
    }
    actions
}

/// `None` if there is nothing to do, or if any part cannot be done.
fn fixes(session: &mut Session, file: FileReport, unsafe_fixes: bool) -> Option<Effect> {
    let workspace = session.workspace(&file.source.path)?;
    let plan = workspace.project.plan_fixes(&Report { files: vec![file], ..Report::default() }, unsafe_fixes);
    let encoding = workspace.encoding();
    let is_outdated = |change: &Change| {
        let now = match session.document_of(&change.after.path) {
            Some(open) => Some(open.text.text.clone()),
            None => Source::read_as(&change.after.path, encoding).ok().map(|source| source.text),
        };
        now.as_ref() != change.before.as_ref().map(|before| &before.text)
    };
    if plan.changes.is_empty() || !plan.failures.is_empty() || plan.changes.iter().any(is_outdated) {
        return None;
    }
    // An editor would keep the macro in a buffer that nobody sees, and saving the fixed file would break the build.
    let (headers, edited): (Vec<_>, Vec<_>) = (plan.changes.into_iter())
        .partition(|change| change.defines_macro && session.document_of(&change.after.path).is_none());
    let edits = edited.iter().map(|change| (&*change.after.path, text_edits(change, session.client.columns)));
    let edit = workspace_edit(session, edits.filter(|(_, edits)| !edits.is_empty()).collect());
    let headers: Vec<usize> = headers.into_iter().map(|header| session.offer_header(header)).collect();
    let command = json!({"title": "Write the check macro", "command": WRITE_HEADER, "arguments": headers});
    Some(Effect { edit, command: (!headers.is_empty()).then_some(command) })
}

/// Whole lines, so that the editor keeps its cursor and marks elsewhere.
fn text_edits(change: &Change, columns: Columns) -> Vec<TextEdit> {
    let empty = Source::new(change.after.path.clone(), String::new());
    let (before, after) = (change.before.as_deref().unwrap_or(&empty), &change.after);
    let [old, new] = [before, after].map(|source| source.text.split_inclusive('\n').collect::<Vec<_>>());
    let start =
        |line: usize| if line < old.len() { before.line_span(line + 1).start } else { before.text.len() as u32 };
    let diff = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    let changed = diff.iter().filter(|operation| operation.tag() != DiffTag::Equal);
    let edits = changed.map(|operation| TextEdit {
        range: columns
            .range(before, Span { start: start(operation.old_range().start), end: start(operation.old_range().end) }),
        new_text: new[operation.new_range()].concat(),
    });
    edits.collect()
}

fn workspace_edit(session: &Session, files: Vec<(&Path, Vec<TextEdit>)>) -> Value {
    let (mut versioned, mut by_uri) = (Vec::new(), Map::new());
    for (path, edits) in files {
        let open = session.document_of(path);
        let uri = open.map_or_else(|| uri::of(path), |document| document.uri.clone());
        by_uri.insert(uri.as_str().into(), json!(edits));
        versioned.push(json!({"textDocument": {"uri": uri, "version": open.map(|it| it.version)}, "edits": edits}));
    }
    if session.client.has_document_changes { json!({"documentChanges": versioned}) } else { json!({"changes": by_uri}) }
}

/// A comment on a line of its own above the statement, and where it goes.
fn suppression(source: &Source, finding: &Finding) -> Option<(u32, String)> {
    let line = source.line_of(finding.statement.start.min(finding.span.start));
    let (span, newline) = (source.line_span(line), source.newline());
    let text = source.slice(span);
    let indent = &text[..text.len() - text.trim_start().len()];
    let continues_line = line > 1 && source.slice(source.line_span(line - 1)).ends_with('\\');
    let comment = format!("cudacheck: ignore[{}]", finding.rule);
    let written = match (vfs::is_python(&source.path), continues_line) {
        _ if finding.rule == "unused-suppression" => return None,
        (true, true) => return None,
        (true, false) => format!("# {comment}"),
        (false, true) => format!("/* {comment} */ \\"),
        (false, false)
            if source.text[..span.start as usize].contains("//") || source.path.extension() != Some("c".as_ref()) =>
        {
            format!("// {comment}")
        }
        // It may be built as C90.
        (false, false) => format!("/* {comment} */"),
    };
    Some((span.start, format!("{indent}{written}{newline}")))
}
