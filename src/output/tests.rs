//! Traces that cross files, in each format that shows them.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Format, Run};
use crate::report::sample::{ROOT, finding, report, source, spans};
use crate::report::{Finding, Report, Step};
use crate::source::Source;

fn step(source: &Arc<Source>, code: &str, message: &'static str) -> Step {
    Step { source: source.clone(), span: spans(source, code)[0], message: message.into() }
}

/// A finding at a call in `src/a.cu`, whose trace goes on with `steps`.
fn call_then(steps: Vec<Step>) -> Report {
    let file = source("src/a.cu", "void run() {\n  start();\n}\n");
    let call = step(&file, "start()", "the label");
    let finding = finding("unchecked-launch", call.span);
    report([(&file, vec![Finding { trace: [vec![call], steps].concat(), ..finding }])])
}

/// Its steps are on the same and on earlier lines than the call, and come back to a file.
fn across_files() -> Report {
    let start = source("lib/start.cuh", "void start() {\n  /* 🙂 */ stir();\n  return;\n}\n");
    let stir = source("lib/my stir.cuh", "void stir() { k<<<1, 1>>>(); }\n");
    call_then(vec![
        step(&start, "stir()", "calls"),
        step(&stir, "k<<<1, 1>>>()", "launches"),
        step(&start, "return", "returns"),
    ])
}

/// As run in `src`.
fn written(format: Format, report: &Report) -> String {
    let repository = Path::new(ROOT);
    let run = Run {
        report,
        left_out: Default::default(),
        folds_low: true,
        disabled_rules: &Default::default(),
        named_paths: &[],
        working_directory: &repository.join("src"),
        repository,
    };
    let mut out = Vec::new();
    super::write(&mut out, format, &run, false).unwrap();
    String::from_utf8(out).unwrap()
}

fn parsed(format: Format, report: &Report) -> Value {
    serde_json::from_str(&written(format, report)).unwrap()
}

fn sarif_result(report: &Report) -> Value {
    parsed(Format::Sarif, report)["runs"][0]["results"][0].take()
}

#[test]
fn json_gives_each_step_its_path_and_keeps_labels_in_the_file() {
    let finding = &parsed(Format::Json, &across_files())["findings"][0];
    let trace = json!([
        {"path": "a.cu", "line": 2, "column": 3, "end_line": 2, "end_column": 10, "message": "the label"},
        {"path": "../lib/start.cuh", "line": 2, "column": 11, "end_line": 2, "end_column": 17, "message": "calls"},
        {"path": "../lib/my stir.cuh", "line": 1, "column": 15, "end_line": 1, "end_column": 28, "message": "launches"},
        {"path": "../lib/start.cuh", "line": 3, "column": 3, "end_line": 3, "end_column": 9, "message": "returns"},
    ]);
    assert_eq!(finding["trace"], trace);
    let label = json!({"line": 2, "column": 3, "end_line": 2, "end_column": 10, "message": "the label"});
    assert_eq!(finding["labels"], json!([label]));
}

#[test]
fn sarif_gives_each_step_its_artifact() {
    let step = |uri: &str, line: usize, [start, end]: [usize; 2], text: &str| {
        let region = json!({"startLine": line, "startColumn": start, "endLine": line, "endColumn": end});
        let place = json!({"artifactLocation": {"uri": uri}, "region": region});
        json!({"location": {"physicalLocation": place, "message": {"text": text}}})
    };
    let steps = [
        step("src/a.cu", 2, [3, 10], "the label"),
        step("lib/start.cuh", 2, [12, 18], "calls"),
        step("lib/my%20stir.cuh", 1, [15, 28], "launches"),
        step("lib/start.cuh", 3, [3, 9], "returns"),
    ];
    assert_eq!(sarif_result(&across_files())["codeFlows"], json!([{"threadFlows": [{"locations": steps}]}]));
    assert_eq!(sarif_result(&call_then(Vec::new())).get("codeFlows"), None);
}

#[test]
fn human_shows_the_steps_in_other_files_after_the_finding() {
    let expected = "  ⚠ warning[unchecked-launch]: the message
   ╭─[a.cu:2:3]
 2 │   start();
   ·   ───┬───
   ·      ╰── the label
   ╰────
   ╭─[../lib/start.cuh:2:11]
 2 │   /* 🙂 */ stir();
   ·            ───┬──
   ·               ╰── calls
   ╰────
   ╭─[../lib/my stir.cuh:1:15]
 1 │ void stir() { k<<<1, 1>>>(); }
   ·               ──────┬──────
   ·                     ╰── launches
   ╰────
   ╭─[../lib/start.cuh:3:3]
 3 │   return;
   ·   ───┬──
   ·      ╰── returns
   ╰────
  help: the help
  normal priority: the weight
  no fix: the reason

";
    assert_eq!(written(Format::Human, &across_files()), expected);
}

#[test]
fn human_cuts_long_lines_and_long_traces() {
    let padding = "é".repeat(70_000);
    let long = source("src/long.cuh", &format!("/*{padding}*/ stir(\n); /*{padding}*/"));
    let text = written(Format::Human, &call_then(vec![step(&long, "stir(\n)", "calls"); 100]));
    assert_eq!(text.matches("[long.cuh:1:70006]").count(), 16, "{text}");
    assert!(text.contains("│ …é") && text.contains("é*/ stir(\n") && text.len() < 8000, "{text}");
}

#[test]
fn a_step_in_another_file_stays_text() {
    let header = source("src/\n::error::\x1b[31m##[x].cuh", "stir(); // \x1b[2J \u{202e} ##[error]\n");
    let report = call_then(vec![step(&header, "stir()", "calls `\x07{0}[a](b)`")]);

    let text = written(Format::Human, &report);
    assert!(!text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{text:?}");
    for spelled in [r"[\n::error::\u{1b}[31m##\u{5b}x].cuh:1:1]", r"\u{1b}[2J \u{202e} ##\u{5b}error]", r"`\u{7}{0}"] {
        assert!(text.contains(spelled), "{text}");
    }

    let location = &sarif_result(&report)["codeFlows"][0]["threadFlows"][0]["locations"][1]["location"];
    assert_eq!(
        location["physicalLocation"]["artifactLocation"]["uri"],
        "src/%0A%3A%3Aerror%3A%3A%1B%5B31m%23%23%5Bx%5D.cuh"
    );
    assert_eq!(location["message"]["text"], "calls `\x07{{0}}\\[a\\](b)`");
}
