//! What each output format holds.

mod support;

use serde_json::{Value, json};
use support::{FAULTY, Tree};

const SAMPLE: &str = include_str!("../testdata/formats/sample.cu");
/// The call starts at character 29, and at UTF-16 code unit 30.
const WIDE: &str = "void f(void* p) { /* é 🙂 */ cudaFree(p); }\n";

fn sample(format: &str) -> support::Outcome {
    Tree::committed(&[("src/a.cu", SAMPLE)]).run_in("src", &format!("lint --format {format}")).exits(1)
}

#[test]
fn human_shows_the_source_the_help_and_the_fix_or_why_there_is_none() {
    let outcome =
        sample("human").prints("warning[unchecked-cleanup]: ").prints("[a.cu:7:3]").prints(" 7 │   cudaFree(buffer);");
    outcome.prints("  help: ").prints("+   CUDA_CHECK_WARN(cudaFree(buffer));").prints("  no fix: ");
    sample("human").prints("+     (void)cudaGetLastError();\n\n");
}

#[test]
fn human_shows_every_label_however_far_apart() {
    let gap = "    work();\n".repeat(200);
    let source =
        format!("void f(void* p) {{\n  cudaError_t e = cudaFree(p);\n{gap}  if (e != cudaSuccess) log();\n}}\n");
    let tree = Tree::new(&[("a.cu", &source)]);
    let report = tree.run("lint --format json").json();
    let labels = report["findings"][0]["labels"].as_array().unwrap();
    let mut outcome = tree.run("lint");
    assert!(labels.len() > 1 && outcome.stdout.lines().count() < 40, "{}", outcome.stdout);
    for label in labels {
        outcome = outcome.prints(label["message"].as_str().unwrap()).prints(&format!(" {} │", label["line"]));
    }
}

#[test]
fn human_clips_a_long_line_around_the_finding() {
    let padding = "é".repeat(70_000);
    let tree = Tree::new(&[("a.cu", &format!("void f(void* p) {{ /*{padding}*/ cudaFree(p); /*{padding}*/ }}"))]);
    let outcome = tree.run("lint").exits(1).prints("[a.cu:1:70024]").prints("é*/ cudaFree(p); /*é").prints("…");
    assert!(outcome.stdout.len() < 2000, "{}", outcome.stdout);
}

#[test]
fn concise_reads_like_a_compiler() {
    let stdout = sample("concise").stdout;
    let first = stdout.lines().next().unwrap();
    assert!(first.starts_with("a.cu:7:3: warning: ") && first.ends_with(" [unchecked-cleanup]"), "{first}");
    assert_eq!(stdout.lines().count(), 3);
}

#[test]
fn json_has_places_totals_and_reasons() {
    let outcome = sample("json");
    assert_eq!(outcome.findings(), ["a.cu:7 unchecked-cleanup", "a.cu:12 uncleared-error", "a.cu:19 call-in-assert"]);
    let report = outcome.json();
    assert_eq!(report["version"], 1);
    let summary = json!({
        "files": 1, "sites": 3, "sites_not_analysed": 0, "limits_reached": 0, "findings": 3, "errors": 1, "warnings": 2, "notes": 0,
        "fixable": 1, "fixable_unsafely": 1, "fixed": 0, "suppressed": 0, "baselined": 0, "failures": 0,
        "preexisting": 0, "below_minimum": 0, "other_origins": 0, "stale_baseline_entries": 0, "skipped_files": 0,
    });
    assert_eq!(report["summary"], summary);
    let unfixable = &report["findings"][2];
    assert_eq!((&unfixable["level"], &unfixable["function"]), (&json!("error"), &json!("wait")));
    assert!(unfixable["fix"].is_null() && unfixable["no_fix_reason"].is_string());
    assert_eq!(report["generated_macros"][0]["header"], "cuda_check_warn.h");
}

#[test]
fn json_traces_every_finding_a_note_about_a_comment_included() {
    let tree = Tree::new(&[("a.cu", &format!("{SAMPLE}// cudacheck: ignore[missing-free]\n"))]);
    let report = tree.run("lint --format json").json();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings[3]["rule"], "unused-suppression");
    for finding in findings {
        let mut labels = finding["labels"].as_array().unwrap().clone();
        labels.iter_mut().for_each(|label| label["path"] = json!("a.cu"));
        assert!(!labels.is_empty());
        assert_eq!(finding["trace"], json!(labels));
    }
}

/// Applies `edits`, each a start line and column, an end line and column, and a text. `width` measures a character.
fn edited(text: &str, edits: Vec<[&Value; 5]>, width: fn(char) -> usize) -> String {
    let offset = |line: &Value, column: &Value| {
        let start: usize = text.split_inclusive('\n').take(line.as_u64().unwrap() as usize - 1).map(str::len).sum();
        let mut rest = text[start..].chars();
        let mut columns_left = column.as_u64().unwrap() as usize - 1;
        while columns_left > 0 {
            columns_left -= width(rest.next().unwrap());
        }
        text.len() - rest.as_str().len()
    };
    let mut result = text.to_owned();
    for [line, column, end_line, end_column, new] in edits.into_iter().rev() {
        result.replace_range(offset(line, column)..offset(end_line, end_column), new.as_str().unwrap());
    }
    result
}

#[test]
fn the_edits_in_json_and_sarif_are_those_of_fix() {
    let tree = Tree::new(&[("a.cu", WIDE)]);
    let (report, sarif) = (tree.run("lint --format json").json(), tree.run("lint --format sarif").json());
    tree.run("lint --fix").exits(0);

    let (finding, result) = (&report["findings"][0], &sarif["runs"][0]["results"][0]);
    assert_eq!(finding["column"], 29);
    let edits = finding["fix"]["edits"].as_array().unwrap().iter();
    let edits = edits.map(|edit| ["line", "column", "end_line", "end_column", "text"].map(|key| &edit[key]));
    assert_eq!(edited(WIDE, edits.collect(), |_| 1), tree.read("a.cu"));
    let generated = &report["generated_macros"][finding["fix"]["generated_macro"].as_u64().unwrap() as usize];
    assert!(tree.read(generated["header"].as_str().unwrap()).contains(generated["definition"].as_str().unwrap()));

    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startColumn"], 30);
    let replacements = result["fixes"][0]["artifactChanges"][0]["replacements"].as_array().unwrap().iter();
    let edits = replacements.map(|replacement| {
        let (region, text) = (&replacement["deletedRegion"], &replacement["insertedContent"]["text"]);
        [&region["startLine"], &region["startColumn"], &region["endLine"], &region["endColumn"], text]
    });
    assert_eq!(edited(WIDE, edits.collect(), char::len_utf16), tree.read("a.cu"));
}

#[test]
fn sarif_has_what_code_scanning_needs() {
    let sarif = sample("sarif").json();
    let run = &sarif["runs"][0];
    assert_eq!((&sarif["version"], &run["columnKind"]), (&json!("2.1.0"), &json!("utf16CodeUnits")));
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    for rule in rules {
        assert!((1..=1024).contains(&rule["fullDescription"]["text"].as_str().unwrap().len()), "{rule}");
        assert!(rule["help"]["markdown"].as_str().unwrap().contains("## "), "{rule}");
    }
    let uncleared = &run["results"][1];
    assert_eq!(rules[uncleared["ruleIndex"].as_u64().unwrap() as usize]["id"], "uncleared-error");
    assert_eq!(uncleared["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "src/a.cu");
    assert!(uncleared["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap().len() > 1);
}

#[test]
fn sarif_records_failures_and_warns_when_github_would_drop_results() {
    let tree = Tree::new(&[("a.cu", &FAULTY.repeat(5001))]);
    let outcome = tree.run("lint --format sarif a.cu missing.cu").exits(2).says("warning: the SARIF has 5001 results");
    let invocation = &outcome.json()["runs"][0]["invocations"][0];
    assert_eq!(invocation["toolExecutionNotifications"][0]["message"]["text"], "missing.cu: does not exist");
}

#[test]
fn github_annotations_are_relative_to_the_repository() {
    let outcome = sample("github").prints("::warning file=src/a.cu,line=7,endLine=7,col=3,endColumn=");
    outcome.prints("::error file=src/a.cu,line=19,").prints(",title=cudacheck (call-in-assert)::");
}

#[test]
fn gitlab_fingerprints_differ_from_each_other_and_survive_moved_lines() {
    let source = "void f(void* p) {\n  cudaFree(next());\n  cudaFree(next());\n}\n";
    let tree = Tree::committed(&[("src/a.cu", source), ("src/b.cu", source)]);
    let issues = || tree.run_in("src", "lint --format gitlab").json().as_array().unwrap().clone();
    let fingerprints = || issues().iter().map(|issue| issue["fingerprint"].to_string()).collect::<Vec<_>>();
    assert_eq!(issues()[0]["location"], json!({"path": "src/a.cu", "lines": {"begin": 2, "end": 2}}));
    assert_eq!((&issues()[0]["check_name"], &issues()[0]["severity"]), (&json!("unchecked-cleanup"), &json!("major")));
    let before = fingerprints();
    assert_eq!(before.iter().collect::<std::collections::BTreeSet<_>>().len(), 4);
    tree.write("src/a.cu", format!("\n\n{source}"));
    assert_eq!(fingerprints(), before);
}

#[test]
fn a_clean_run_is_still_a_valid_document() {
    let tree = Tree::new(&[]);
    assert_eq!(tree.run("lint --format json").json()["findings"], json!([]));
    assert_eq!(tree.run("lint --format sarif").json()["runs"][0]["results"], json!([]));
    assert_eq!(tree.run("lint --format gitlab").json(), json!([]));
}

#[cfg(unix)]
mod hostile_text {
    use super::*;

    const NAME: &str = "::a \"q\",%0A\n::error::b\x1b[31m##[x].cu";
    const SOURCE: &str = "void f() {\n  cudaFree(g(\"\x1b[2J %s \u{202e}\u{9b}\r::error::x\")); // \x07 ##[error]\n}\n";

    fn run(arguments: &str) -> support::Outcome {
        let tree = Tree::new(&[(NAME, SOURCE)]);
        std::os::unix::fs::symlink("gone", tree.path(format!("{NAME}.h"))).unwrap();
        tree.run(&format!("{arguments} . missing.cu")).exits(2)
    }

    #[track_caller]
    fn assert_inert(text: &str) {
        assert!(!text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{text:?}");
        assert!(!text.contains("##[") && !text.lines().any(|line| line.trim_start().starts_with("::")), "{text:?}");
    }

    #[test]
    fn stays_text_on_a_terminal() {
        for arguments in ["lint --statistics", "lint --format concise", "lint --format summary", "lint --fix", "macros"]
        {
            let outcome = run(arguments).says(r#"::a "q",%0A\n::error::b\u{1b}[31m"#);
            assert_inert(&outcome.stdout);
            assert_inert(&outcome.stderr);
        }
        run("lint").prints(r"\u{1b}[2J %s \u{202e}\u{9b}\r::error::x");
        assert_eq!(run("lint --format concise").stdout.lines().count(), 1);
        assert_inert(&support::Outcome::of(Tree::new(&[]).command("lint").arg(format!("--{NAME}"))).exits(2).stderr);
    }

    #[test]
    fn stays_one_annotation() {
        let stdout = run("lint --format github").stdout;
        let file = r#"%3A%3Aa "q"%2C%250A%0A%3A%3Aerror%3A%3Ab\u{1b}[31m##\u{5b}x].cu"#;
        assert!(stdout.starts_with(&format!("::warning file={file},line=2,")), "{stdout}");
        // The finding, the missing file and the link.
        assert_eq!(stdout.lines().count(), 3);
        stdout.lines().for_each(|line| assert_inert(&line[2..]));
    }

    #[test]
    fn survives_the_json_formats() {
        assert_eq!(run("lint --format json").json()["findings"][0]["path"], NAME);
        assert_eq!(run("lint --format gitlab").json()[0]["location"]["path"], NAME);
        let sarif = run("lint --format sarif").json();
        let uri = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
        assert_eq!(uri, "%3A%3Aa%20%22q%22%2C%250A%0A%3A%3Aerror%3A%3Ab%1B%5B31m%23%23%5Bx%5D.cu");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_name_that_is_not_utf8_keeps_its_bytes_in_a_uri() {
        let tree = Tree::new(&[]);
        tree.write(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xe9.cu"), FAULTY);
        tree.run("lint --format sarif").exits(1).prints("caf%E9.cu");
        assert_eq!(tree.findings(""), ["caf\u{fffd}.cu:2 unchecked-cleanup"]);
    }
}
