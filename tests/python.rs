//! The cases of `testdata/python`, in Python and Cython, and Python through each part of the interface.

mod support;

use serde_json::Value;
use support::Tree;
use support::cases::{Case, differences};

const FAULTY: &str = "from cuda.bindings import runtime\n\n\ndef release(block):\n    runtime.cudaFree(block)\n";

fn items<'a>(report: &'a Value, list: &str) -> &'a [Value] {
    report[list].as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// Every case in one tree, each in a directory of its own.
fn all_cases() -> Tree {
    let tree = Tree::new(&[]);
    for case in Case::python() {
        let directory = case.name.trim_start_matches("python/").split('.').next().unwrap();
        case.files.iter().for_each(|(path, text)| tree.write(format!("{directory}/{path}"), text));
    }
    tree
}

#[test]
fn each_case_draws_exactly_its_marks() {
    for case in Case::python() {
        let outcome = case.tree().run("lint --format json");
        let report = outcome.json();
        assert_eq!(differences(&outcome.findings(), &case.expected()), [""; 0], "{}", case.name);
        assert_eq!(items(&report, "failures"), [""; 0], "{}", case.name);

        let unread = items(&report, "not_analysed").iter().map(|it| format!("{}:{}", text(&it["path"]), it["line"]));
        let marked = case.files.iter().flat_map(|(path, text)| {
            let lines = text.lines().zip(1..).filter(|(line, _)| line.ends_with("# not analysed"));
            lines.map(move |(_, number)| format!("{path}:{number}"))
        });
        assert_eq!(unread.collect::<Vec<_>>(), marked.collect::<Vec<_>>());
    }
}

#[test]
fn a_file_alone_gets_the_findings_that_it_gets_with_its_tree() {
    for case in Case::python().iter().filter(|case| case.files.len() > 1) {
        let tree = case.tree();
        let alone: Vec<String> = case.files.iter().flat_map(|(path, _)| tree.findings(path)).collect();
        assert_eq!(differences(&alone, &case.expected()), [""; 0], "{}", case.name);
    }
}

#[test]
fn the_number_of_threads_changes_no_output() {
    let tree = all_cases();
    assert_eq!(tree.run("lint --format json -j 4").exits(1).stdout, tree.run("lint --format json -j 1").stdout);
}

#[track_caller]
fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({snapshot_path => "python_snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}

#[test]
fn the_findings_read_as_their_snapshot() {
    let report = all_cases().run("lint --format json").json();
    let mut lines = Vec::new();
    for finding in items(&report, "findings") {
        let place = |it: &Value| format!("{}:{}:{}", text(&it["path"]), it["line"], it["column"]);
        lines.push(format!("{} {}: {}", place(finding), text(&finding["rule"]), text(&finding["message"])));
        lines.extend(items(finding, "trace").iter().map(|it| format!("  {}: {}", place(it), text(&it["message"]))));
        lines.push(format!("  help: {}", text(&finding["help"])));
        lines.push(match &finding["fix"] {
            Value::Null => format!("  no fix: {}", text(&finding["no_fix_reason"])),
            fix => format!("  fix: {}", text(&fix["title"])),
        });
    }
    assert_snapshot("findings", &lines.join("\n"));
}

#[test]
fn fixes_are_unsafe_remove_their_findings_and_add_none() {
    let tree = all_cases();
    let before = tree.run("lint --format json").json();
    assert_eq!(tree.run("lint --diff").stdout, "");
    assert_snapshot("fixes", &tree.run("lint --diff --unsafe-fixes").stdout);

    tree.run("lint --fix --unsafe-fixes").exits(1);
    let unfixable = items(&before, "findings").iter().filter(|finding| finding["fix"].is_null());
    let unfixable: Vec<_> =
        unfixable.map(|it| format!("{}:{} {}", text(&it["path"]), it["line"], text(&it["rule"]))).collect();
    assert_eq!(differences(&tree.findings("."), &unfixable), [""; 0]);
    assert_eq!(tree.run("lint --diff --unsafe-fixes").stdout, "");
}

#[test]
fn a_fix_keeps_every_other_byte() {
    let source = |index: &str| {
        let code = format!("from cuda import cudart\r\nif cudart.cudaFree(0){index} != 0 and   \\\r\n  1: pass  # caf");
        [code.as_bytes(), b"\xe9\r\n"].concat()
    };
    let tree = Tree::new(&[]);
    tree.write("a.py", source(""));
    tree.run("lint --fix --unsafe-fixes").exits(0);
    assert_eq!(std::fs::read(tree.path("a.py")).unwrap(), source("[0]"));
}

#[test]
fn every_format_names_the_finding() {
    let tree = Tree::new(&[("a.py", FAULTY)]);
    for format in ["human", "concise", "json", "sarif", "github", "gitlab"] {
        tree.run(&format!("lint --format {format}")).exits(1).prints("a.py").prints("unchecked-cleanup");
    }
}

#[test]
fn unsaved_text_is_linted_with_the_modules_on_disk() {
    let tree = Tree::new(&[("gpu/compat.py", "from cuda.bindings import runtime\n"), ("gpu/a.py", "")]);
    let unsaved = "from .compat import runtime\nruntime.cudaFree(0)\n";
    let outcome = tree.pipe(unsaved, "lint --format json --stdin-filename gpu/a.py -");
    assert_eq!(outcome.findings(), ["gpu/a.py:2 unchecked-cleanup"]);
}

#[test]
fn a_baseline_survives_a_formatter_and_a_move() {
    let before = "from cuda import cudart\ndef f(p, n):\n    cudart.cudaMemset(p['a#'], 0, n // 4)  # it's fine\n";
    let after = "from cuda import cudart\n\n\ndef f(p, n):\n    cudart.cudaMemset(\n        p[\"a#\"],  # why\n        0,\n        n // 4,\n    )\n";
    let tree = Tree::new(&[("a.py", before)]);
    tree.run("lint --write-baseline known.json").exits(0);
    tree.write("a.py", after);
    tree.run("lint --baseline known.json").exits(0);

    // What follows `//` is code here.
    assert!(tree.read("known.json").contains("n//4"));

    std::fs::remove_file(tree.path("a.py")).unwrap();
    tree.write("b.py", after);
    tree.run("lint --baseline known.json").exits(0);
}

#[test]
fn a_test_may_make_its_calls_in_assertions() {
    let code = "from cuda import cudart\nassert cudart.cudaSetDevice(0)[0] == 0\n";
    assert_eq!(Tree::new(&[("a.py", code), ("test_a.py", code)]).findings("."), ["a.py:2 call-in-assert"]);
}

#[test]
fn a_file_that_names_no_cuda_call_is_not_parsed() {
    let too_deep = (0..400).map(|depth| format!("{}if x:\n", " ".repeat(depth))).collect::<String>();
    let tree = Tree::new(&[("a.py", &format!("import cuda\n{too_deep}"))]);
    tree.run("lint").exits(0);
    tree.write("a.py", format!("cuInit(0)\n{too_deep}"));
    tree.run("lint").exits(2).says("a.py: was not analysed: it is indented to more than the limit");
}

#[test]
fn python_and_cpp_do_not_see_each_other() {
    let python = format!("{FAULTY}\n\ndef check_launch():\n    return runtime.cudaGetLastError()\n");
    let cpp = "void check_launch() {}\nvoid run() {\n  kernel<<<1, 1>>>();\n  check_launch();\n}\n";
    let tree = Tree::new(&[("a.py", &python), ("b.cu", cpp)]);
    assert_eq!(tree.findings("."), ["a.py:5 unchecked-cleanup", "b.cu:3 unchecked-launch"]);
    tree.run("macros").exits(0);
    tree.run("dump a.py --function release").exits(0).prints("= cudaFree()").prints("discard");
}
