//! Baselines, and their stored form.

mod support;

use support::cases::{Case, repository};
use support::{FAULTY, Tree, windows_encodings};

const OLD: &str = "\
void release(void* p, int n) {
  prepare(p);
  cudaFree(p);
  if (n) cudaMemset(p, 0, sizeof(\"long text\") * n);
  finish(p);
}
";

fn with_baseline(source: &str) -> Tree {
    // The sources repeat one release, to have findings that look alike.
    let tree =
        Tree::committed(&[("src/a.cu", source), ("cudacheck.toml", "ignore = ['double-free', 'use-after-free']")]);
    tree.run("lint --write-baseline base.json").exits(0).says("to base.json");
    tree
}

#[test]
fn a_baseline_survives_moved_lines_and_reformatting() {
    let tree = with_baseline(OLD);
    tree.run("lint --baseline base.json").exits(0).says("(2 in the baseline)");
    let reformatted = "// New.\r\n\r\nvoid release (void *p, int n)\r\n{\r\n\tprepare (p); cudaFree ( p );\r\n\tif (n) {\r\n\
        \t\tcudaMemset (p, /* fill */ 0,\r\n sizeof (\"long \"\r\n \"text\")*n);\r\n\t}\r\n\tfinish (p);\r\n}\r\n";
    tree.write("src/a.cu", reformatted);
    tree.run_in("src", "lint --baseline ../base.json a.cu").exits(0).says("(2 in the baseline)");
}

#[test]
fn of_identical_findings_the_added_one_is_reported() {
    let tree = with_baseline(OLD);
    let additions = [("  prepare(p);\n", 2), ("  finish(p);\n", 5), ("  if (n)", 4)];
    for (below, line) in additions {
        tree.write("src/a.cu", OLD.replace(below, &format!("  cudaFree(p);\n{below}")));
        assert_eq!(tree.findings("--baseline base.json"), [format!("src/a.cu:{line} unchecked-cleanup")]);
    }
}

#[test]
fn a_brace_is_enough_to_tell_twins_apart() {
    let source = "void f(void* p) {\n  if (p) {\n    g();\n  }\n  cudaFree(p);\n}\n";
    let tree = with_baseline(source);
    tree.write("src/a.cu", source.replace("g();", "g(); cudaFree(p);"));
    assert_eq!(tree.findings("--baseline base.json"), ["src/a.cu:3 unchecked-cleanup"]);
}

#[test]
fn the_same_statement_in_another_function_or_file_is_new() {
    let tree = with_baseline(FAULTY);
    tree.write("src/a.cu", FAULTY.replace("release", "other") + FAULTY);
    tree.write("src/b.cu", FAULTY);
    assert_eq!(tree.findings("--baseline base.json").len(), 2);
}

#[test]
fn fix_leaves_accepted_findings_alone() {
    let tree = with_baseline(OLD);
    tree.write("src/a.cu", OLD.replace("  finish", "  cudaFree(p);\n  finish"));
    tree.run("lint --fix --baseline base.json").exits(0).says("(1 fixed, 2 in the baseline)");
    assert!(tree.read("src/a.cu").contains("  CUDA_CHECK_WARN(cudaFree(p));\n  finish"));
}

/// Users keep these files: a change here needs a new version.
#[test]
fn the_stored_form_is_stable() {
    let expected = r#"{"version":1,"accepted":[
{"path":"src/a.cu","function":"release","rule":"unchecked-cleanup","code":"cudaFree(p);","count":1,"contexts":[[4052569620,3044978968]],"traits":{"call":"cudaFree","ways":0,"shape":3762914940,"near":[[],[]]}}
]}
"#;
    let tree = with_baseline(FAULTY);
    assert_eq!(tree.read("base.json"), expected);
    for bytes in windows_encodings(expected) {
        tree.write("base.json", bytes);
        tree.run("lint --baseline base.json").exits(0);
    }
}

/// A project as a user of version 1 of the stored formats left it. Never edit it to make this pass.
#[test]
fn released_settings_comments_and_baseline_still_cover_every_finding() {
    let tree = Case::read(&repository("testdata/released/1")).tree();
    assert_eq!(tree.run("lint --format json --baseline baseline.json").exits(0).findings(), [""; 0]);
    let without_baseline = tree.run("lint --format json").exits(1).findings();
    assert!(without_baseline.iter().all(|finding| finding.starts_with("src/accepted.cu:")), "{without_baseline:?}");
}

#[test]
fn the_second_released_sample_is_covered_too_and_still_takes_edits() {
    let tree = Case::read(&repository("testdata/released/2")).tree();
    assert_eq!(tree.run("lint --format json --baseline baseline.json").exits(0).findings(), [""; 0]);
    tree.run("lint --no-baseline").exits(1);
    let engine = tree.read("src/engine.cuk");
    tree.write("src/engine.cuk", engine.replace("frees_twice", "frees_again").replace("cells", "values"));
    tree.write("src/pin.py", tree.read("src/pin.py").replace("block", "memory"));
    assert_eq!(tree.findings(""), [""; 0]);
    tree.write("src/engine.cuk", engine.replace("  engine_flush();", "  engine_flush(); engine_flush();"));
    assert_eq!(tree.findings(""), ["src/engine.cuk:29 unchecked-call"]);
}

#[test]
fn an_entry_of_the_first_release_accepts_its_count_but_no_note_that_became_a_warning() {
    let twice = "void f() {\n  cudaSetDevice(0);\n  cudaSetDevice(0);\n}\n";
    let tree = Tree::new(&[("a.cu", twice)]);
    let with_entry = |rule: &str, count: u64| {
        let entry =
            format!(r#""path":"a.cu","function":"f","rule":"{rule}","code":"cudaSetDevice(0);","count":{count}"#);
        tree.write("base.json", format!(r#"{{"version":1,"accepted":[{{{entry}}}]}}"#));
        tree.findings("--baseline base.json").len()
    };
    assert_eq!([1, 2, u64::MAX].map(|count| with_entry("unchecked-call", count)), [1, 0, 0]);
    tree.run("lint --baseline base.json --prune-baseline").exits(0);
    assert!(tree.read("base.json").contains(r#""count":2"#));
    assert_eq!(with_entry("status-via-last-error", 2), 2);
}

#[test]
fn an_entry_of_the_first_release_follows_a_statement_that_calls_nothing() {
    let tree = Tree::new(&[("a.cu", "void f() {\n  int* q;\n  (void)cudaMalloc(&q, 4);\n  *q = 1;\n  keep(q);\n}\n")]);
    let entry = r#"{"path":"a.cu","function":"f","rule":"wrong-memory-space","code":"*p=1;","count":1}"#;
    tree.write("base.json", format!(r#"{{"version":1,"accepted":[{entry}]}}"#));
    tree.run("lint --baseline base.json").exits(0).says("(1 in the baseline)");
}

#[test]
fn a_bad_baseline_is_refused_by_name() {
    let tree = Tree::new(&[("a.cu", FAULTY), ("future.json", r#"{"version": 2}"#), ("cut.json", r#"{"version": 1, "#)]);
    tree.run("lint --format json --output-file report.json").exits(1);
    tree.run("lint --baseline missing.json").exits(2).says("missing.json: cannot be read");
    tree.run("lint --baseline future.json").exits(2).says("future.json: is a baseline of version 2");
    tree.run("lint --baseline cut.json").exits(2).says("cut.json: is not a baseline");
    tree.run("lint --baseline report.json").exits(2).says("report.json: is not a baseline");
}

#[test]
fn an_entry_holds_whichever_encoding_read_its_text() {
    let tree = with_baseline("void f(void* p) {\n  cudaMemcpy(p, \"caf\u{e9}s\", 5, kind);\n}\n");
    tree.write("src/a.cu", b"void f(void* p) {\n  cudaMemcpy(p, \"caf\xe9s\", 5, kind);\n}\n");
    tree.run("lint --baseline base.json").exits(0).says("(1 in the baseline)");
}
