//! The whole text of each case's findings. After a change that is meant, update the snapshots and review their diff:
//! `INSTA_UPDATE=always cargo test --test snapshots`.

mod support;

use std::panic;

use serde_json::Value;
use support::cases::{Case, assert_each_case, repository, surplus};
use walkdir::WalkDir;

#[test]
fn each_case_reads_as_its_snapshot() {
    assert_each_case(|case| {
        let findings = describe_report(&case.tree().run("lint --format json").json());
        let (folder, name) = case.name.rsplit_once('/').unwrap();
        let compare = || {
            let path = format!("snapshots/{folder}");
            insta::with_settings!({snapshot_path => path, prepend_module_to_snapshot => false, omit_expression => true}, {
                insta::assert_snapshot!(name, findings);
            });
        };
        // insta panics at a mismatch, which would hide the cases after it.
        panic::catch_unwind(compare).err().map(|_| "differs from its snapshot".to_owned()).into_iter().collect()
    });
}

#[test]
fn each_snapshot_has_a_case() {
    let root = repository("tests/snapshots");
    let files = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let names = files.filter_map(|file| {
        Some(file.strip_prefix(&root).unwrap().to_str().unwrap().strip_suffix(".snap")?.replace('\\', "/"))
    });
    let cases: Vec<String> = Case::all().into_iter().map(|case| case.name).collect();
    assert_eq!(surplus(&names.collect::<Vec<_>>(), &cases), [""; 0], "delete these from tests/snapshots");
}

fn describe_report(report: &Value) -> String {
    let findings: Vec<String> = items(&report["findings"]).map(|finding| describe(finding).join("\n  ")).collect();
    if findings.is_empty() { "no findings".into() } else { findings.join("\n\n") }
}

fn describe(finding: &Value) -> Vec<String> {
    let [level, rule, function, message, help] =
        ["level", "rule", "function", "message", "help"].map(|field| text(&finding[field]));
    let within = if function.is_empty() { String::new() } else { format!(" in {function}") };
    let mut lines =
        vec![format!("{} {level}[{rule}]{within}", place(finding)), message.into(), format!("help: {help}")];
    lines.extend(items(&finding["trace"]).map(|step| format!("step {}: {}", place(step), text(&step["message"]))));
    match &finding["fix"] {
        Value::Null => lines.push(format!("no fix: {}", text(&finding["no_fix_reason"]))),
        fix => {
            let safety = if fix["safe"] == true { "safe" } else { "unsafe" };
            lines.push(format!("{safety} fix: {}", text(&fix["title"])));
            lines.extend(items(&fix["edits"]).map(|edit| format!("  {} {}", range(edit), edit["text"])));
        }
    }
    lines
}

fn place(entry: &Value) -> String {
    format!("{}:{}", text(&entry["path"]), range(entry))
}

/// `3:5` for a point, `3:5-9` within a line, and otherwise `3:5-4:2`.
fn range(entry: &Value) -> String {
    let [line, column, end_line, end_column] = ["line", "column", "end_line", "end_column"].map(|field| &entry[field]);
    match (line == end_line, column == end_column) {
        (true, true) => format!("{line}:{column}"),
        (true, false) => format!("{line}:{column}-{end_column}"),
        (false, _) => format!("{line}:{column}-{end_line}:{end_column}"),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
