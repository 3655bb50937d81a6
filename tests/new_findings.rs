//! Baselines and `--changed-since`.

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
fn an_entry_follows_its_finding_to_a_sibling_rule_and_back() {
    let checked_late = FAULTY.replace('}', "  if (cudaGetLastError() != cudaSuccess) abort();\n}");
    let tested = |reaction: &str| {
        format!("void f(void* p) {{\n  if (cudaHostRegister(p, 1, 0) != cudaSuccess) {reaction};\n}}\n")
    };
    for [one, other] in [[FAULTY, &checked_late], [&tested("puts(\"failed\")"), &tested("throw 1")]] {
        for (before, after) in [(one, other), (other, one)] {
            let tree = with_baseline(before);
            let found_before = tree.findings("");
            tree.write("src/a.cu", after);
            assert_ne!(tree.findings(""), found_before);
            tree.run("lint --baseline base.json").exits(0).says("no findings (1 in the baseline)");
        }
    }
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
{"path":"src/a.cu","function":"release","rule":"unchecked-cleanup","code":"cudaFree(p);","count":1,"contexts":[[4052569620,3044978968]]}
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
fn a_bad_baseline_is_refused_by_name() {
    let tree = Tree::new(&[("a.cu", FAULTY), ("future.json", r#"{"version": 2}"#), ("cut.json", r#"{"version": 1, "#)]);
    tree.run("lint --format json --output-file report.json").exits(1);
    tree.run("lint --baseline missing.json").exits(2).says("missing.json: cannot be read");
    tree.run("lint --baseline future.json").exits(2).says("future.json: is a baseline of version 2");
    tree.run("lint --baseline cut.json").exits(2).says("cut.json: is not a baseline");
    tree.run("lint --baseline report.json").exits(2).says("report.json: is not a baseline");
}

#[test]
fn changed_since_sees_committed_staged_unstaged_and_untracked_lines() {
    let tree = Tree::committed(&["committed.cu", "same.cu", "staged.cu", "unstaged.cu"].map(|path| (path, FAULTY)));
    let edited = FAULTY.replace('}', "  cudaFree(q);\n}");
    tree.write("committed.cu", &edited);
    tree.commit();
    tree.write("staged.cu", &edited);
    tree.git("add staged.cu");
    tree.write("unstaged.cu", &edited);
    tree.write("new/untracked.cu", FAULTY);
    let expected = ["committed.cu:3", "new/untracked.cu:2", "staged.cu:3", "unstaged.cu:3"];
    assert_eq!(tree.findings("--changed-since HEAD~1"), expected.map(|place| format!("{place} unchecked-cleanup")));
    assert_eq!(tree.run_in("new", "lint --format json --changed-since HEAD ..").findings().len(), 3);
}

#[test]
fn any_changed_line_of_a_statement_counts_but_a_rename_does_not() {
    let source = "void f(void* p) {\n  cudaMemset(p,\n    0, 1);\n  cudaFree(p);\n}\n";
    let tree = Tree::committed(&[("a.cu", source), ("kernel.txt", source), ("old.cu", OLD)]);
    tree.git("mv old.cu renamed.cu");
    for path in ["a.cu", "kernel.txt"] {
        tree.write(path, source.replace("0, 1", "0, 2"));
    }
    assert_eq!(
        tree.findings("--changed-since HEAD . kernel.txt"),
        ["a.cu:2 unchecked-call", "kernel.txt:2 unchecked-call"]
    );
}

#[test]
fn later_work_on_the_other_branch_is_no_change() {
    let tree = Tree::committed(&[("a.cu", FAULTY)]);
    tree.git("branch topic");
    tree.write("a.cu", "");
    tree.commit();
    tree.git("switch topic");
    tree.run("lint --changed-since main").exits(0);
}

#[cfg(unix)]
#[test]
fn odd_names_content_and_git_settings_do_not_mislead_the_diff() {
    let name = "é \"q\"\t\\\n.cu";
    let tree = Tree::committed(&[(name, FAULTY), (".gitattributes", "*.cu -diff\n")]);
    for setting in ["diff.noprefix true", "color.ui always", "diff.interHunkContext 9", "diff.external false"] {
        tree.git(&format!("config {setting}"));
    }
    tree.write(name, format!("/*\n++ b/other.cu\n*/\n{}", FAULTY.replace('}', "  cudaFree(q);\n}")));
    assert_eq!(tree.findings("--changed-since HEAD"), [format!("{name}:6 unchecked-cleanup")]);
}

#[test]
fn changed_since_needs_a_repository_and_a_commit() {
    Tree::new(&[("a.cu", FAULTY)]).run("lint --changed-since HEAD").exits(2).says("--changed-since: git: ");
    let tree = Tree::committed(&[("a.cu", FAULTY)]);
    tree.run("lint --changed-since nowhere").exits(2).says("git knows no commit `nowhere`");
    tree.run("lint --changed-since=--stat").exits(2).says("git knows no commit `--stat`");
}

#[test]
fn an_entry_holds_whichever_encoding_read_its_text() {
    let tree = with_baseline("void f(void* p) {\n  cudaMemcpy(p, \"caf\u{e9}s\", 5, kind);\n}\n");
    tree.write("src/a.cu", b"void f(void* p) {\n  cudaMemcpy(p, \"caf\xe9s\", 5, kind);\n}\n");
    tree.run("lint --baseline base.json").exits(0).says("(1 in the baseline)");
    tree.write("src/a.cu", b"void f(void* p) {\n  cudaMemcpy(p, \"th\xe9\", 5, kind);\n}\n");
    tree.run("lint --baseline base.json").exits(1);
}
