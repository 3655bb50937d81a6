//! Half-typed, huge and random Python and Cython. Set `CUDACHECK_TEST_SEED` to try other changes.

mod support;

use fastrand::Rng;
use support::cases::{Case, differences};
use support::{Outcome, Tree, seeded};

const IMPORT: &str = "from cuda.bindings import runtime as rt\n";
const CALL: &str = "rt.cudaFree(0)\n";

fn lint(code: &str) -> Outcome {
    Tree::new(&[("a.py", &format!("{IMPORT}{code}"))]).run("lint --format json")
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn unread_lines(outcome: &Outcome) -> Vec<u64> {
    outcome.json()["not_analysed"].as_array().unwrap().iter().map(|site| site["line"].as_u64().unwrap()).collect()
}

#[test]
fn a_half_typed_function_is_counted_and_its_neighbours_are_linted() {
    for unfinished in ["if ", "if err !=", "x = rt.", "print(err,, 1)"] {
        let outcome = lint(&format!(
            "def a():\n    {CALL}def b():\n    err, = {CALL}    {unfinished}\n    pass\n\ndef c():\n    {CALL}"
        ));
        let findings = outcome.findings();
        assert!(findings.contains(&"a.py:3 unchecked-cleanup".to_owned()), "{unfinished}: {outcome:?}");
        assert!(findings.iter().all(|finding| finding.ends_with("unchecked-cleanup")), "{unfinished}: {outcome:?}");
        assert!(unread_lines(&outcome).contains(&5), "{unfinished}: {outcome:?}");
    }
}

#[test]
fn a_merge_conflict_is_named() {
    lint(&format!("<<<<<<< ours\n{CALL}=======\npass\n>>>>>>> theirs\n")).exits(2).prints("unresolved merge conflict");
}

#[test]
fn deep_nesting_costs_only_its_function() {
    let deep =
        ["(".repeat(5000) + "1" + &")".repeat(5000), "not ".repeat(5000) + "1", "a".to_owned() + &".a".repeat(5000)];
    for expression in deep {
        let outcome = lint(&format!("def deep():\n    x = {expression}\n    {CALL}def plain():\n    {CALL}")).exits(2);
        assert_eq!((outcome.findings(), unread_lines(&outcome)), (vec!["a.py:6 unchecked-cleanup".into()], vec![4]));
        outcome.prints("`deep` was not analysed: it nests deeper than the limit");
    }
}

#[test]
fn indentation_that_would_overflow_the_scanner_is_refused() {
    for step in [" ", "\t", " \\\n"] {
        let nested = numbered(600, |depth| step.repeat(depth) + "if x:\n");
        lint(&format!("{CALL}{nested}{}f\"{{x}}\"\n", step.repeat(600))).exits(2).prints("is indented to more than");
    }
}

#[test]
fn long_code_is_no_deep_code() {
    let long = [
        format!("x = {}1\n", "a + ".repeat(5000)),
        format!("x = {}1\n", "a and ".repeat(5000)),
        format!("if a: pass\n{}", "elif b: pass\n".repeat(5000)),
        numbered(60, |depth| " ".repeat(depth) + "try:\n")
            + &" ".repeat(60)
            + "pass\n"
            + &numbered(60, |line| " ".repeat(59 - line) + "finally: pass\n"),
    ];
    for code in long {
        assert_eq!(lint(&format!("{CALL}{code}")).exits(1).findings(), ["a.py:2 unchecked-cleanup"]);
    }
}

#[test]
fn many_findings_each_cost_little() {
    let drops = format!("def f():\n{}", "    rt.cudaDeviceSynchronize()\n".repeat(5000));
    assert_eq!(lint(&drops).exits(1).findings().len(), 5000);
    let chain = numbered(2000, |at| format!("def f{at}():\n    if lib.cudaMalloc(0): print(1)\n    f{}()\n", at + 1));
    assert_eq!(lint(&format!("import ctypes\nlib = ctypes.CDLL(None)\n{chain}")).exits(1).findings().len(), 2000);
}

#[test]
fn names_that_lead_in_circles_are_unknown() {
    let tree = Tree::new(&[
        (
            "a.py",
            "from b import api\nfrom b import *\nclass C(C): pass\ndef f(): return f()\napi.cuInit(0)\nf().cuInit(0)\n",
        ),
        ("b.py", "from a import api\nfrom a import *\n"),
    ]);
    assert_eq!(unread_lines(&tree.run("lint --format json").exits(0)), [5, 6]);
}

#[test]
fn a_huge_file_and_noise_are_refused_by_name() {
    lint(&format!("{CALL}{}", "x = 1\n".repeat(400_000))).exits(2).prints("is larger than the limit of 2 MiB");
    let mut rng = seeded();
    let noise: String = (0..1_500_000).map(|_| char::from(rng.u8(1..128))).collect();
    lint(&format!("{CALL}{noise}")).exits(2).prints("more syntax errors");
}

/// Words, and single characters between them.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let pieces = text.as_bytes().chunk_by(|left, right| is_word(left) && is_word(right));
    pieces.map(|piece| std::str::from_utf8(piece).unwrap()).collect()
}

#[track_caller]
fn assert_findings_survive(mut change: impl FnMut(&str) -> String) {
    for case in Case::python() {
        let found = case.tree_with(&mut change).findings(".");
        assert_eq!(differences(&found, &case.expected()), [""; 0], "{}", case.name);
    }
}

#[test]
fn spacing_comments_and_line_ends_change_no_finding() {
    let mut rng = seeded();
    assert_findings_survive(|text| {
        let mut changed = String::new();
        for line in text.lines() {
            let (code, rest) = line.split_at(line.find(['"', '#']).unwrap_or(line.len()));
            for character in code.chars() {
                changed.push(character);
                changed.extend(("([,".contains(character) && rng.bool()).then_some(' '));
            }
            changed += rest;
            let comment = ["", "  # rt.cudaFree(p) ' ( é"][rng.usize(..2)];
            changed += if line.ends_with('\\') { "" } else { comment };
            changed += ["\n", "\r\n"][rng.usize(..2)];
        }
        changed
    });
    assert_findings_survive(|text| text.replace("    ", "\t"));
}

#[test]
fn renamed_variables_change_no_finding() {
    let mut rng = seeded();
    let variables = ["rt", "status", "result", "outcome", "code", "api", "shared", "block", "drv", "answer"];
    let names = variables.map(|_| (0..8).map(|_| rng.lowercase()).collect::<String>());
    let renamed = |piece: &str| variables.iter().position(|it| *it == piece).map_or(piece, |at| &names[at]).to_owned();
    assert_findings_survive(|text| pieces(text).into_iter().map(renamed).collect());
}

/// Deletes, repeats and moves runs of pieces, as an edit in progress does.
fn mutated(text: &str, rng: &mut Rng) -> String {
    let mut pieces = pieces(text);
    for _ in 0..rng.usize(1..6) {
        let start = rng.usize(..=pieces.len());
        let run = start..pieces.len().min(start + rng.usize(1..12));
        let taken: Vec<&str> = if rng.bool() { pieces.drain(run).collect() } else { pieces[run].to_vec() };
        if rng.bool() {
            let at = rng.usize(..=pieces.len());
            pieces.splice(at..at, taken);
        }
    }
    pieces.concat()
}

#[test]
fn no_mutant_panics_or_is_broken_by_a_fix() {
    let mut rng = seeded();
    for case in Case::python() {
        let tree = Tree::new(&[]);
        for (index, (path, text)) in case.files.iter().cycle().take(40).enumerate() {
            tree.write(format!("{index}.{}", path.rsplit('.').next().unwrap()), mutated(text, &mut rng));
        }
        let fixing = tree.run("lint --fix --unsafe-fixes --format concise");
        assert!(matches!(fixing.code, Some(0..=1)), "{}: {}", case.name, fixing.stderr);
    }
}
