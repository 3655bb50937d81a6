//! Entries that cover a finding after it moved.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Baseline;
use crate::report::comparison::{self, Coverage, Definitions};
use crate::report::sample::{ROOT, finding, report, source, spans};
use crate::report::{Alias, Finding, Report};
use crate::source::{Source, Span};

const RULE: &str = "unchecked-launch";
const LAUNCH: &str = "stir<<<1, 1>>>();";
const CALL: &str = "start();";
const FREE: &str = "cudaFree(p);";

struct Unmoved;

impl Definitions for Unmoved {
    /// Every file is still there with its function, so no entry moves.
    fn in_file(&self, _: &Path, _: &str) -> Option<(Arc<Source>, Vec<Span>)> {
        Some((source("any.cu", ""), vec![Span::at(0)]))
    }

    fn definers(&self, _: &str) -> Vec<PathBuf> {
        Vec::new()
    }

    fn exists(&self, _: &Path) -> bool {
        true
    }
}

fn baseline(report: &Report) -> Baseline {
    Baseline(comparison::records(report, Path::new(ROOT), &Unmoved))
}

/// Accepts each `code` in `source` under `rule`.
fn accepting(rule: &'static str, source: &Arc<Source>, code: &str) -> Baseline {
    baseline(&report([(source, spans(source, code).into_iter().map(|span| finding(rule, span)).collect())]))
}

fn alias(source: &Arc<Source>, statement: Span) -> Alias {
    Alias { rule: RULE, source: source.clone(), statement, function: "run".into() }
}

fn moved(call: Span, from: &[&Alias]) -> Finding {
    Finding { moved_from: from.iter().copied().cloned().collect(), ..finding(RULE, call) }
}

/// The lines of the findings that `baseline` leaves.
fn new_lines(baseline: &Baseline, mut report: Report) -> Vec<usize> {
    let total: usize = report.files.iter().map(|file| file.findings.len()).sum();
    let coverage =
        Coverage { root: Path::new(ROOT), project: &Unmoved, includes: &|_, _| true, is_whole_project: true };
    let accepted = baseline.subtract_from(&mut report, &coverage).accepted;
    let files = report.files.iter();
    let lines: Vec<_> =
        files.flat_map(|file| file.findings.iter().map(|it| file.source.line_of(it.span.start))).collect();
    assert_eq!(accepted + lines.len(), total);
    lines
}

#[test]
fn an_entry_for_a_launch_covers_every_call_in_every_file() {
    let header = source("start.cuh", LAUNCH);
    let launch = alias(&header, spans(&header, LAUNCH)[0]);
    let [a, b] = ["a.cu", "b.cu"].map(|path| source(path, "start();\nstart();\n"));
    let calls = || spans(&a, CALL).into_iter().map(|call| moved(call, &[&launch])).collect();
    assert_eq!(new_lines(&accepting(RULE, &header, LAUNCH), report([(&a, calls()), (&b, calls())])), [0; 0]);
}

#[test]
fn a_launch_that_is_also_reported_in_place_needs_one_entry() {
    let file = source("a.cu", &format!("{LAUNCH}\n{CALL}\n"));
    let launch = spans(&file, LAUNCH)[0];
    let findings = vec![finding(RULE, launch), moved(spans(&file, CALL)[0], &[&alias(&file, launch)])];
    assert_eq!(new_lines(&accepting(RULE, &file, LAUNCH), report([(&file, findings)])), [0; 0]);
}

#[test]
fn a_call_is_new_when_one_of_its_launches_is() {
    let header = source("start.cuh", &format!("{LAUNCH} shake<<<1, 1>>>();"));
    let old = alias(&header, spans(&header, LAUNCH)[0]);
    let others = [
        alias(&header, spans(&header, "shake<<<1, 1>>>();")[0]),
        Alias { function: "other".into(), ..old.clone() },
        Alias { source: source("other.cuh", LAUNCH), ..old.clone() },
    ];
    let file = source("a.cu", "start();\nstart();\n");
    let calls = spans(&file, CALL);
    for new in others {
        let findings = vec![moved(calls[0], &[&old]), moved(calls[1], &[&old, &new])];
        assert_eq!(new_lines(&accepting(RULE, &header, LAUNCH), report([(&file, findings)])), [2]);
    }
}

#[test]
fn an_added_twin_of_an_accepted_launch_is_new() {
    let before = format!("prepare(); {LAUNCH} finish();");
    let after = source("start.cuh", &format!("{LAUNCH} {before}"));
    let [added, old] = [0, 1].map(|index| alias(&after, spans(&after, LAUNCH)[index]));
    let file = source("a.cu", "start();\nstart();\n");
    let calls = spans(&file, CALL);
    let findings = vec![moved(calls[0], &[&added]), moved(calls[1], &[&old])];
    assert_eq!(new_lines(&accepting(RULE, &source("start.cuh", &before), LAUNCH), report([(&file, findings)])), [1]);
}

#[test]
fn a_moved_finding_is_stored_at_its_own_place() {
    let (header, file) = (source("start.cuh", LAUNCH), source("a.cu", CALL));
    let launch = alias(&header, spans(&header, LAUNCH)[0]);
    let found = report([(&file, vec![moved(spans(&file, CALL)[0], &[&launch])])]);
    let written = baseline(&found);
    assert_eq!(written.to_json(), accepting(RULE, &file, CALL).to_json().replace("\"ways\":0", "\"ways\":1"));
    assert_eq!(new_lines(&written, found), [0; 0]);
}

#[test]
fn only_a_sibling_rule_that_is_no_graver_takes_over_an_entry() {
    let file = source("a.cu", FREE);
    let rules =
        ["unchecked-call", "status-via-last-error", "unchecked-cleanup", "uncleared-error", "uncleared-early-exit"];
    let covered_by = |stored: &'static str| {
        let found = |rule| report([(&file, vec![finding(rule, spans(&file, FREE)[0])])]);
        rules.into_iter().filter(|rule| new_lines(&accepting(stored, &file, FREE), found(rule)).is_empty()).collect()
    };
    let covered: [Vec<&str>; 5] = rules.map(covered_by);
    assert_eq!(covered, [&rules[..2], &rules[1..2], &rules[1..3], &rules[3..], &rules[4..]]);
}

#[test]
fn a_sibling_rule_gets_only_what_is_left_of_an_entry() {
    let file = source("a.cu", &format!("{FREE}\n").repeat(3));
    let rules = ["status-via-last-error", "status-via-last-error", "unchecked-cleanup"];
    let findings = || rules.into_iter().zip(spans(&file, FREE)).map(|(rule, span)| finding(rule, span)).collect();
    let new_with_entries = |count: usize| {
        let before = source("a.cu", &FREE.repeat(count));
        new_lines(&accepting("unchecked-cleanup", &before, FREE), report([(&file, findings())]))
    };
    assert_eq!(new_with_entries(1), [1, 2]);
    assert_eq!(new_with_entries(2), [2]);
    assert_eq!(new_with_entries(3), [0; 0]);
}
