//! Comments that silence findings.

mod support;

use support::Tree;

/// `line rule` for each finding in a function whose `body` starts at line 2.
fn findings_with(flags: &str, body: &str) -> Vec<String> {
    let source = format!("void f(void* p) {{\n{body}\n}}\n");
    // The bodies repeat one release, to have findings that look alike.
    let tree = Tree::new(&[("a.cu", &source), ("cudacheck.toml", "ignore = ['double-free']")]);
    tree.findings(flags).iter().map(|finding| finding.replace("a.cu:", "")).collect()
}

fn findings(body: &str) -> Vec<String> {
    findings_with("", body)
}

#[test]
fn a_comment_on_or_above_the_statement_silences_it() {
    let bodies = [
        "cudaFree(p);  // cudacheck: ignore[unchecked-cleanup] at exit",
        "// cudacheck: ignore[unchecked-cleanup] a reason that\n// goes on\ncudaFree(p);",
        "// cudacheck: ignore[unchecked-cleanup]\r\ncudaFree(p);\r",
        "/* cudacheck:ignore[ unchecked-cleanup ] */ cudaFree(p);",
        "cudaFree(\n  p\n);  // cudacheck: ignore[unchecked-cleanup]",
        "cudaFree(\n  // cudacheck: ignore[unchecked-cleanup]\n  p);",
        "cudaSetDevice(0), cudaFree(p);  // cudacheck: ignore[unchecked-call, unchecked-cleanup]",
        "#define FREE(p) \\\n  /* cudacheck: ignore[unchecked-cleanup] */ \\\n  cudaFree(p);",
        "// cudacheck: ignore[unchecked-cleanup]\n#define FREE(p) \\\n  log(); \\\n  cudaFree(p);",
        "cudaFree(p);\n// cudacheck: file-ignore[unchecked-cleanup]\ncudaFree(p);",
    ];
    for body in bodies {
        assert_eq!(findings(body), [""; 0], "{body}");
    }
}

#[test]
fn it_silences_no_other_statement_or_rule() {
    assert_eq!(
        findings("cudaFree(p);  // cudacheck: ignore[unchecked-cleanup]\ncudaFree(p);"),
        ["3 unchecked-cleanup"]
    );
    assert_eq!(
        findings("// cudacheck: ignore[unchecked-cleanup]\ncudaFree(p);\ncudaFree(p);"),
        ["4 unchecked-cleanup"]
    );
    let other_rule = findings("cudaFree(p);  // cudacheck: ignore[unchecked-call]");
    assert_eq!(other_rule, ["2 unchecked-cleanup", "2 unused-suppression"]);
    assert_eq!(findings("cudaFree(p); puts(\"// cudacheck: ignore[unchecked-cleanup]\");"), ["2 unchecked-cleanup"]);
}

const LATE_CHECK: &str = "if (cudaGetLastError() != cudaSuccess) abort();";
/// A statement, the rule that reports it, and a sibling of that rule.
const VERDICTS: [(&str, &str, &str); 4] = [
    ("if (cudaHostRegister(p, 1, 0) != cudaSuccess) puts(\"failed\");", "uncleared-error", "uncleared-early-exit"),
    ("if (cudaHostRegister(p, 1, 0) != cudaSuccess) throw 1;", "uncleared-early-exit", "uncleared-error"),
    ("cudaFree(p);", "unchecked-cleanup", "status-via-last-error"),
    ("cudaSetDevice(0);", "unchecked-call", "status-via-last-error"),
];

#[test]
fn a_comment_follows_its_finding_to_a_sibling_rule() {
    for (statement, rule, sibling) in VERDICTS {
        assert_eq!(findings(statement), [format!("2 {rule}")]);
        assert_eq!(findings(&format!("{statement}  // cudacheck: ignore[{sibling}]")), [""; 0], "{statement}");
    }
    assert_eq!(findings(&format!("cudaFree(p);\n{LATE_CHECK}")), ["2 status-via-last-error"]);
    for sibling in ["unchecked-call", "unchecked-cleanup"] {
        assert_eq!(findings(&format!("// cudacheck: ignore[{sibling}]\ncudaFree(p);\n{LATE_CHECK}")), [""; 0]);
    }
}

#[test]
fn a_file_ignore_hides_no_sibling_rule() {
    for (statement, rule, sibling) in VERDICTS {
        let found = findings(&format!("// cudacheck: file-ignore[{sibling}]\n{statement}"));
        assert_eq!(found, ["2 unused-suppression".to_owned(), format!("3 {rule}")]);
    }
}

#[test]
fn a_comment_that_its_own_rule_uses_hides_no_sibling_rule() {
    let both = format!("cudaFree(p); {LATE_CHECK} cudaSetDevice(0);");
    assert_eq!(findings(&both), ["2 status-via-last-error", "2 unchecked-call"]);
    assert_eq!(findings(&format!("{both}  // cudacheck: ignore[unchecked-call]")), ["2 status-via-last-error"]);
}

#[test]
fn a_sibling_rule_named_beside_the_right_one_is_idle() {
    let comment = "// cudacheck: ignore[unchecked-cleanup, status-via-last-error]";
    assert_eq!(findings(&format!("cudaFree(p);  {comment}")), ["2 unused-suppression"]);
}

#[test]
fn a_comment_without_effect_gets_a_note() {
    let comments = [
        ("ignore[missing-free]", "silences no `missing-free` finding"),
        ("file-ignore[missing-free]", "silences no `missing-free` finding"),
        ("ignore[mising-free]", "`mising-free` is not a rule; did you mean `missing-free`?"),
        ("ignore", "names no rule"),
        ("ignore[missing-free", "names no rule"),
        ("disable[missing-free]", "`disable` is not a kind of suppression"),
    ];
    for (comment, message) in comments {
        Tree::new(&[("a.cu", &format!("// cudacheck: {comment}\nint x;\n"))]).run("lint").exits(0).prints(message);
    }
    assert_eq!(findings("// Run cudacheck: it finds such bugs."), [""; 0]);
}

#[test]
fn there_is_no_note_when_either_rule_is_off() {
    let idle = "// cudacheck: ignore[missing-free]\ng();";
    assert_eq!(findings(idle), ["2 unused-suppression"]);
    assert_eq!(findings_with("--ignore missing-free", idle), [""; 0]);
    assert_eq!(findings_with("--ignore unused-suppression", idle), [""; 0]);
    assert_eq!(findings("// cudacheck: ignore[missing-free, unused-suppression]\ng();"), [""; 0]);
}

#[test]
fn nolint_with_a_list_counts_only_for_an_unused_result_check() {
    assert_eq!(findings("cudaFree(p);  // NOLINT(misc-x, bugprone-unused-return-value)"), [""; 0]);
    assert_eq!(findings("// NOLINTNEXTLINE(cert-err33-c)\ncudaSetDevice(0);\ncudaFree(p);"), ["4 unchecked-cleanup"]);
    let block = "// NOLINTBEGIN(cert-err33-c)\ng();\ncudaFree(p);\n// NOLINTEND(cert-err33-c)\ncudaFree(p);";
    assert_eq!(findings(block), ["6 unchecked-cleanup"]);
    assert_eq!(findings("cudaFree(p);  // NOLINT\ncudaFree(p);  // NOLINT(misc-x)"), ["3 unchecked-cleanup"]);
}

#[test]
fn a_silenced_finding_is_counted_and_not_fixed() {
    let tree = Tree::new(&[("a.cu", "void f(void* p) { cudaFree(p); }  // cudacheck: ignore[unchecked-cleanup]\n")]);
    tree.run("lint").exits(0).says("(1 suppressed)");
    tree.run("lint --diff").exits(0);
}

#[test]
fn every_comment_in_the_manual_has_its_effect() {
    let (_, example) = include_str!("../docs/adopting.md").split_once("```cuda").unwrap();
    let tree = Tree::new(&[("a.cu", example.split_once("```").unwrap().0)]);
    tree.run("lint").exits(0).says("no findings (4 suppressed)");
}
