//! A baseline while a repository changes around it, and what else decides whether a run passes.

mod support;

use support::{CLEAN, FAULTY, Tree};

const OTHER: &str = "void wipe(void* p) {\n  cudaMemset(p, 0, 1);\n}\n";
const NONE: [&str; 0] = [];

fn accepted(files: &[(&str, &str)]) -> Tree {
    let tree = Tree::new(files);
    tree.write("cudacheck.toml", "baseline = 'base.json'");
    tree.git("init --initial-branch main");
    tree.run("lint --write-baseline").exits(0).says("to base.json");
    tree.commit();
    tree
}

#[test]
fn the_settings_name_the_baseline() {
    let tree = accepted(&[("src/a.cu", FAULTY)]);
    tree.run_in("src", "lint a.cu").exits(0).says("(1 in the baseline)");
    tree.run("lint --no-baseline").exits(1);
    tree.run("lint --output-file base.json").exits(2).says("will not write to the baseline");
    tree.git("rm base.json");
    tree.run("lint").exits(2).says("base.json: cannot be read").says("--write-baseline");
}

#[test]
fn entries_follow_a_renamed_file_and_directory() {
    let tree = accepted(&[("src/a.cu", FAULTY), ("src/b.cu", OTHER)]);
    tree.git("mv src/a.cu src/pool.cu");
    tree.git("mv src lib");
    for is_committed in [false, true] {
        if is_committed {
            tree.commit();
        }
        let whole = tree.run("lint --format json").exits(0).json();
        assert_eq!([&whole["summary"]["baselined"], &whole["summary"]["stale_baseline_entries"]], [2, 0]);
        tree.run("lint lib/pool.cu").exits(0).says("(1 in the baseline)");
    }
}

#[test]
fn entries_follow_a_moved_function_but_a_copy_is_new() {
    let tree = accepted(&[("a.cu", &format!("{FAULTY}{OTHER}"))]);
    tree.write("b.cu", OTHER);
    for paths in ["", "b.cu"] {
        assert_eq!(tree.findings(paths), ["b.cu:2 unchecked-call"]);
    }
    tree.write("a.cu", FAULTY);
    for paths in ["", "b.cu"] {
        assert_eq!(tree.findings(paths), NONE);
    }
    tree.write("c.cu", OTHER);
    assert_eq!(tree.findings(""), ["c.cu:2 unchecked-call"]);
    assert_eq!([tree.findings("b.cu"), tree.findings("c.cu")].concat(), tree.findings(""));
}

#[test]
fn pruning_only_removes() {
    let tree = accepted(&[("a.cu", FAULTY), ("b.cu", OTHER), ("gone.cu", &OTHER.replace("wipe", "gone"))]);
    tree.write("a.cu", CLEAN);
    tree.write("new.cu", FAULTY.replace("release", "added"));
    tree.git("rm gone.cu");
    tree.run("lint").exits(1).says("The baseline holds 2 stale findings");

    let before = tree.read("base.json");
    for narrowed in ["b.cu", "--select unchecked-launch", "--exclude a.cu --ignore unchecked-call"] {
        tree.run(&format!("lint --prune-baseline --exit-zero {narrowed}")).exits(0).says("Removed 0");
    }
    assert_eq!(tree.read("base.json"), before);

    tree.run("lint --prune-baseline").exits(1).says("Removed 2 stale findings from base.json");
    let after = tree.read("base.json");
    assert_eq!((after.matches("\"path\"").count(), after.contains("\"b.cu\"")), (1, true));
    tree.write("a.cu", FAULTY);
    assert_eq!(tree.findings(""), ["a.cu:2 unchecked-cleanup", "new.cu:2 unchecked-cleanup"]);
    tree.run("lint --no-config --prune-baseline").exits(2).says("needs --baseline");
}

#[test]
fn a_file_that_cannot_be_read_keeps_its_entries() {
    let tree = accepted(&[("a.cu", FAULTY)]);
    let before = tree.read("base.json");
    tree.write("a.cu", b"\0cudaFree");
    tree.run("lint --prune-baseline").exits(2);
    tree.run("lint --write-baseline").exits(2);
    assert_eq!(tree.read("base.json"), before);
}

#[test]
fn writing_for_some_paths_keeps_the_other_entries() {
    let tree = accepted(&[("one/a.cu", FAULTY), ("two/b.cu", OTHER)]);
    tree.write("one/a.cu", FAULTY.replace("release", "renamed"));
    tree.run("lint one --write-baseline").exits(0).says("Wrote 1 finding");
    tree.run("lint").exits(0).says("(2 in the baseline)");
    assert!(!tree.read("base.json").contains("release"));
}

#[cfg(unix)]
#[test]
fn a_failed_write_keeps_the_old_baseline() {
    let tree = accepted(&[("a.cu", FAULTY)]);
    let before = tree.read("base.json");
    tree.write("b.cu", (0..100).map(|number| OTHER.replace("wipe", &format!("wipe{number}"))).collect::<String>());
    let mut command = std::process::Command::new("sh");
    command.args([
        "-c",
        "trap '' XFSZ; ulimit -f 1; exec \"$0\" lint --write-baseline",
        env!("CARGO_BIN_EXE_cudacheck"),
    ]);
    support::Outcome::of(command.current_dir(tree.path("."))).exits(2).says("base.json: cannot be written");
    assert_eq!(tree.read("base.json"), before);
    assert_eq!(std::fs::read_dir(tree.path(".")).unwrap().count(), 5, "a temporary file is left");
}

#[test]
fn a_merge_conflict_in_the_baseline_is_named() {
    let tree = accepted(&[("a.cu", FAULTY)]);
    tree.git("branch topic");
    for (branch, name) in [("topic", "left"), ("main", "right")] {
        tree.git(&format!("switch {branch}"));
        tree.write(format!("{name}.cu"), OTHER.replace("wipe", name));
        tree.run("lint --write-baseline").exits(0);
        tree.commit();
    }
    tree.try_git("merge topic").exits(1);
    tree.run("lint").exits(2).says("base.json: has an unresolved merge conflict at line 3");
    tree.run("lint left.cu --write-baseline").exits(2).says("merge conflict");
    tree.run("lint --write-baseline").exits(0).says("Wrote 3 findings");
}

#[test]
fn settings_further_down_get_a_notice_or_apply() {
    let both = format!("{FAULTY}{OTHER}");
    let nested = "ignore = ['unchecked-call']\nexclude = ['old']";
    let tree = Tree::committed(&[
        ("a.cu", &both),
        ("sub/b.cu", &both),
        ("sub/old/c.cu", FAULTY),
        ("sub/cudacheck.toml", nested),
    ]);
    assert_eq!(tree.run("lint --format json").says("note: not read: sub/cudacheck.toml").findings().len(), 5);
    tree.write("cudacheck.toml", "nested-settings = false");
    assert!(!tree.run("lint").stderr.contains("note:"));

    tree.write("cudacheck.toml", "nested-settings = true\nignore = ['unchecked-cleanup']");
    assert_eq!(tree.findings(""), ["a.cu:5 unchecked-call", "sub/b.cu:2 unchecked-cleanup"]);
    assert_eq!(tree.findings("--force-exclude sub/b.cu sub/old/c.cu"), ["sub/b.cu:2 unchecked-cleanup"]);
    let piped = tree.pipe(&both, "lint - --stdin-filename sub/new.cu --format json");
    assert_eq!(piped.findings(), ["sub/new.cu:2 unchecked-cleanup"]);

    tree.write("sub/cudacheck.toml", format!("{nested}\nbaseline = 'own.json'"));
    tree.run_in("sub", "lint --write-baseline").exits(0);
    assert_eq!(tree.findings(""), ["a.cu:5 unchecked-call"]);
    tree.run("lint --no-baseline --fix").exits(0).says("(2 fixed)");
    tree.write("sub/cudacheck.toml", "ignor = []");
    tree.run("lint").exits(2).says("sub/cudacheck.toml:1:1");
}

#[cfg(unix)]
#[test]
fn what_is_not_analysed_fails_only_on_request() {
    let tree = Tree::committed(&[("a.cu", CLEAN)]);
    tree.run("lint --fail-on-unanalysed").exits(0);
    std::os::unix::fs::symlink("build/config.h", tree.path("config.h")).unwrap();
    let walked = tree.run("lint --format json").exits(0).says("warning: config.h: is a link that leads to no file");
    assert_eq!(walked.json()["skipped_files"][0]["path"], "config.h");
    tree.run("lint config.h").exits(2);
    tree.run("lint --fail-on-unanalysed --exit-zero").exits(2).says("error: config.h");

    tree.write("a.cu", "void f(void* p) {\n  auto g = ] cudaFree(p) ? : ;\n}\n");
    tree.run("lint a.cu").exits(0).says("warning: a.cu:2: not analysed").says("1 call not analysed");
    tree.run("lint a.cu --fail-on-unanalysed").exits(2).says("error: a.cu:2: not analysed");
}

#[test]
fn every_format_names_what_was_not_analysed() {
    let garbled = "void f(void* p) {\n  auto g = ] cudaFree(p) ? : ;\n}\n";
    let tree = Tree::new(&[("odd.cu", garbled), ("lib/pool.jl", "cudaFree(p)"), ("lib/plain.jl", "cudaError_t e")]);
    for format in ["human", "concise", "summary", "html", "json", "sarif", "github", "gitlab"] {
        let outcome = tree.run(&format!("lint --format {format}")).exits(0);
        let outcome = outcome.says("odd.cu:2: not analysed").says("lib/pool.jl: was skipped: it is Julia");
        assert!(!outcome.stderr.contains("plain.jl"));
        if !["human", "concise", "summary"].contains(&format) {
            outcome.prints("odd.cu").prints("pool.jl");
        }
    }
    tree.run("lint lib --fail-on-unanalysed").exits(2);
    tree.run("lint lib --fail-on-unanalysed --exclude *.jl").exits(0);
}

#[test]
fn a_call_whose_name_a_template_builds_is_named() {
    let tree =
        Tree::new(&[("a.cu.jinja", "void f_{{ p }}() {\n  cublas{{ p }}gemm(h);\n  // cublas{{ p }}axpy(h);\n}\n")]);
    tree.run("lint").exits(0).says("a.cu.jinja:2: not analysed").says("1 call not analysed");
}

#[test]
fn sarif_fails_only_a_run_that_analysed_nothing() {
    let tree = Tree::committed(&[("a.cu", FAULTY), ("bad.cu", "\0cudaFree")]);
    for (paths, is_successful) in [(".", true), ("bad.cu", false)] {
        let sarif = tree.run(&format!("lint --format sarif {paths}")).exits(2).json();
        let invocation = &sarif["runs"][0]["invocations"][0];
        assert_eq!(invocation["executionSuccessful"], is_successful);
        assert_eq!(invocation["toolExecutionNotifications"][0]["level"], "error");
    }
}

#[test]
fn nolint_takes_globs_and_silences_only_a_discarded_status() {
    let found = |code: &str, comment: &str| {
        Tree::new(&[("a.cu", &format!("void f(void* p) {{\n  {code}; // {comment}\n}}\n"))]).findings("").len()
    };
    let comments = ["NOLINT", "NOLINT(*)", "NOLINT(bugprone-*)", "NOLINT(modernize-*)", "NOLINTS"];
    assert_eq!(comments.map(|comment| found("cudaFree(p)", comment)), [0, 0, 0, 1, 1]);
    assert_eq!(comments.map(|comment| found("assert(cudaFree(p) == cudaSuccess)", comment)), [1; 5]);
    assert_eq!(comments.map(|comment| found("(void)cudaFree(p); (void)cudaFree(p)", comment)), [1; 5]);
}

#[test]
fn a_file_takes_its_own_compile_command() {
    let user = "#include <check.h>\nvoid f(void* p) { CHECK(cudaHostRegister(p, 1, 0)); }\n";
    let check =
        |reaction: &str| format!("#define CHECK(call) do {{ if ((call) != cudaSuccess) {reaction}; }} while (0)\n");
    let tree = Tree::committed(&[
        ("a.cu", user),
        ("b.cu", user),
        ("logs/check.h", &check("puts(\"\")")),
        ("stops/check.h", &check("abort()")),
    ]);
    tree.write("outer.rsp", "@inner.rsp");
    tree.write("inner.rsp", "-I none,logs");
    let entry = |file: &str, flags: &str| serde_json::json!({"directory": tree.path("."), "file": file, "command": format!("nvcc {flags} -c {file}")});
    for flags in ["-optf outer.rsp", "--include-directory=logs", "-idirafter logs", "-idirafter stops -Ilogs"] {
        tree.write(
            "compile_commands.json",
            serde_json::json!([entry("a.cu", "-Istops"), entry("b.cu", flags)]).to_string(),
        );
        assert_eq!(tree.findings(""), ["logs/check.h:1 uncleared-error"], "{flags}");
    }
}
