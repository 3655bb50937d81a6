//! `cudacheck.toml` and `compile_commands.json`.

mod support;

use serde_json::json;
use support::{CLEAN, FAULTY, Tree, windows_encodings};

const TWO_RULES: &str = "void f(void* p) {\n  cudaSetDevice(0);\n  cudaFree(p);\n}\n";

fn with_settings(settings: &str, source: &str) -> Tree {
    Tree::new(&[("cudacheck.toml", settings), ("src/a.cu", source)])
}

#[test]
fn flags_win_over_the_file() {
    let tree =
        with_settings("select = ['unchecked-call', 'unchecked-cleanup']\nignore = ['unchecked-call']", TWO_RULES);
    assert_eq!(tree.findings(""), ["src/a.cu:3 unchecked-cleanup"]);
    assert_eq!(tree.findings("--select unchecked-call"), ["src/a.cu:2 unchecked-call"]);
    assert_eq!(tree.findings("--ignore unchecked-cleanup"), [""; 0]);
    assert_eq!(tree.findings("--no-config").len(), 2);
    tree.write("ci/other.toml", "select = ['unchecked-call']");
    assert_eq!(tree.findings("--config ci/other.toml"), ["src/a.cu:2 unchecked-call"]);
    tree.run("lint --config missing.toml").exits(2).says("missing.toml: cannot be read");
}

#[test]
fn per_path_ignores_cover_files_and_directories() {
    let tree = with_settings("[per-path-ignores]\ntests = ['unchecked-call']\n'*.cuh' = ['unchecked-cleanup']", FAULTY);
    tree.write("src/tests/deep/b.cu", TWO_RULES);
    tree.write("src/c.cuh", FAULTY);
    assert_eq!(tree.findings(""), ["src/a.cu:2 unchecked-cleanup", "src/tests/deep/b.cu:3 unchecked-cleanup"]);
}

#[test]
fn levels_decide_the_exit_code() {
    with_settings("levels.unchecked-cleanup = 'note'", FAULTY).run("lint").exits(0).prints("note[unchecked-cleanup]");
    with_settings("levels.unchecked-cleanup = 'error'", FAULTY).run("lint --fail-on error").exits(1);
}

#[test]
fn void_casts_can_be_disallowed() {
    let source = FAULTY.replace("cudaFree", "(void)cudaFree");
    with_settings("", &source).run("lint").exits(0);
    with_settings("allow-void-cast = false", &source).run("lint").exits(1);
}

#[test]
fn declared_macros_and_functions_reach_the_rules() {
    let source = "struct A {\n  ~A() { check(cudaFree(p)); }\n  void f() { TRACE(cudaFree(p)); }\n};\n";
    with_settings("", source).run("lint").exits(0);
    let tree = with_settings("functions.check.on-failure = 'throw'\nmacros.TRACE.role = 'pass-through'", source);
    assert_eq!(tree.findings(""), ["src/a.cu:2 throwing-cleanup", "src/a.cu:3 unchecked-cleanup"]);
}

#[test]
fn a_declared_allocator_is_followed_through_the_arguments_that_it_names() {
    let source = "#include <cuda_runtime.h>
void kept(Arena arena) {
  void* block = take(&arena, 8);
  give(&arena, block);
}
void lost(Arena arena) {
  void* block = take(&arena, 8);
}
void twice(Arena arena, void* block) {
  give(&arena, block);
  give(&arena, block);
}
";
    with_settings("", source).run("lint").exits(0);
    let settings = "[[resources]]\nwhat = 'arena memory'\nacquire = ['take']\nrelease = ['give']
acquired-argument = 0\nreleased-argument = 2";
    assert_eq!(with_settings(settings, source).findings(""), ["src/a.cu:7 missing-free", "src/a.cu:11 double-free"]);
}

#[test]
fn a_declared_allocator_with_two_addresses_is_followed_only_if_the_settings_choose() {
    let source = "#include <cuda_runtime.h>\nvoid f(Arena arena) {\n  void* block;\n  take(&arena, &block);\n}\n";
    let settings = "[[resources]]\nwhat = 'device memory'\nacquire = ['take']\n";
    with_settings(settings, source).run("lint").exits(0);
    with_settings(&format!("{settings}acquired-argument = 2"), source).run("lint").exits(1).prints("`block`");
}

#[test]
fn fix_settings_reach_the_fixer() {
    let tree = with_settings("[fix]\nwarn-macro = 'WARN'\ncheck-macro = 'CHECK'", TWO_RULES);
    tree.run("lint --diff").prints("+  CHECK(cudaSetDevice(0));").prints("+  WARN(cudaFree(p));");
}

#[test]
fn a_mistake_is_reported_with_its_place_and_the_nearest_name() {
    let mistakes = [
        ("\n  exlude = []", "2:3: unknown key `exlude`; did you mean `exclude`?"),
        ("include_dirs = []", "1:1: unknown key `include_dirs`; did you mean `include-dirs`?"),
        ("zzz = 1", "1:1: unknown key `zzz`; expected one of `select`, "),
        ("[fix]\nwarn = 'W'", "2:1: unknown key `warn`; did you mean `warn-macro`?"),
        ("ignore = ['mising-free']", "1:11: `mising-free` is not a rule; did you mean `missing-free`?"),
        ("select = []", "1:10: `select` names no rule"),
        ("select = 'unchecked-call'", "1:10: invalid type"),
        ("[levels]\nmissing-fre = 'note'", "2:1: `missing-fre` is not a rule"),
        ("[levels]\nmissing-free = 'warn'", "2:16: unknown value `warn`; did you mean `warning`?"),
        ("[per-path-ignores]\n'a[' = []", "2:1: `a[` is not a valid pattern"),
        ("exclude = ['!a']", "1:12: `!a`: a pattern cannot be negated"),
        ("[macros.C]\non-failure = 'throws'", "2:14: unknown value `throws`; did you mean `throw`?"),
        ("[macros.C]\nfamily = 'cublass'", "2:10: `cublass` is not a status family; did you mean `cublas`?"),
        ("[functions.'a::b()']", "1:12: `a::b()` is not a name"),
        ("required-version = 'new'", "1:20: `new` is not a version requirement"),
        ("[[forbid]]\nmessage = 'no'", "1:1: `[[forbid]]` needs `calls`, or `default-stream = true`"),
        ("[[forbid]]\ncalls = ['f']\npaths = []", "1:1: `paths` names no path"),
        ("[[forbid]]\ncalls = ['*::f']", "2:10: `*::f` is not a name"),
        ("select = ['double-free']\n[[forbid]]\ncalls = ['f']", "2:1: `[[forbid]]` needs the rule `forbidden-call`"),
        ("[[statuses]]\ntype = 't'\nfamily = 'driver'\nsuccess = 1", "4:11: `success` cannot be set for the family"),
        ("[macros.C]\n[functions.C]", "2:12: `C` is declared as a macro too"),
        ("[fix]\nwarn-macro = 'W(x);'", "2:14: `fix.warn-macro` must be the name of a macro"),
        ("fix.check-macro = ''", "1:19: `fix.check-macro` must be the name of a macro"),
        ("fix.launch-check = 'CHECK();'", "1:20: `fix.launch-check` must be one statement"),
        ("fix.header = 'a\"b.h'", "1:14: `fix.header` must be a file's path"),
        ("encoding = 'klingon'", "1:12: `klingon` is not an encoding; expected a label such as `utf-8`"),
        ("[[resources]]\nwhat = 'x'", "2:8: `x` needs a `release` function"),
        ("[[resources]]\nwhat = 'x'\nrelease = ['cudaMalloc']", "3:12: `cudaMalloc` is a CUDA function"),
        ("[[resources]]\nwhat = 'x'\nrelease = ['f', 'f']", "3:17: `f` is declared twice"),
        ("exclude = [\n'é", "2:"),
    ];
    for (settings, message) in mistakes {
        let outcome = with_settings(settings, FAULTY).run("lint").exits(2);
        assert_eq!(outcome.says(&format!("error: cudacheck.toml:{message}")).stdout, "");
    }
}

#[test]
fn settings_saved_on_windows_are_read() {
    for bytes in windows_encodings("# é\nignore = ['unchecked-cleanup']\n") {
        let tree = Tree::new(&[("a.cu", FAULTY)]);
        tree.write("cudacheck.toml", bytes);
        tree.run("lint").exits(0);
    }
}

#[test]
fn a_malformed_byte_in_the_settings_matters_only_outside_comments() {
    let tree = Tree::new(&[("a.cu", FAULTY)]);
    tree.write("cudacheck.toml", b"# donn\xE9es\nignore = ['unchecked-cleanup']\n");
    tree.run("lint --format json").exits(0);
    tree.write("cudacheck.toml", b"# donn\xE9es\nexclude = ['donn\xE9es']\n");
    tree.run("lint").exits(2).says("cudacheck.toml:2:17: this is not valid UTF-8");
}

/// Only the search path tells which `check.h` is meant, and only one of them checks nothing.
fn two_headers() -> Tree {
    let tree = Tree::new(&[
        ("src/a.cu", "#include <check.h>\nvoid f(void* p) {\n  CHECK(cudaFree(p));\n}\n"),
        ("lax dir/check.h", "#define CHECK(call) call\n"),
        ("strict/check.h", "#define CHECK(call) if ((call) != cudaSuccess) abort()\n"),
    ]);
    tree.run("lint").exits(0);
    tree
}

#[test]
fn include_directories_come_from_flags_and_then_settings() {
    let tree = two_headers();
    tree.write("cudacheck.toml", "include-dirs = ['lax dir']");
    tree.run_in("src", "lint").exits(1);
    tree.run_in("src", "lint -I ../strict").exits(0);
    tree.run("lint -Inowhere").exits(1).says("warning: -I nowhere: is not a directory");
}

#[test]
fn include_directories_come_from_the_compilation_database() {
    let entries = [
        json!({"command": "nvcc -DV=\\\"1\\\" -I\"../lax dir\" -c a.cu"}),
        json!({"arguments": ["c++", "-isystem", "../lax dir"]}),
        json!({"command": "nvcc --options-file includes.rsp -c a.cu"}),
    ];
    for (mut entry, place) in entries.into_iter().zip(["", "build/", "build/"]) {
        let tree = two_headers();
        entry["directory"] = json!(tree.path("build"));
        tree.write("build/includes.rsp", "-I\"../lax dir\" @includes.rsp\n");
        tree.write(format!("{place}compile_commands.json"), json!([entry]).to_string());
        tree.run("lint").exits(1);
        tree.run("lint --no-config").exits(0);
    }
}

#[test]
fn a_compilation_database_saved_on_windows_is_read_whatever_the_sources_encoding() {
    for bytes in windows_encodings(r#"[{"directory": ".", "command": "nvcc \"-Ilax dir\""}]"#) {
        let tree = two_headers();
        tree.write("cudacheck.toml", "encoding = 'shift_jis'");
        tree.write("compile_commands.json", bytes);
        assert_eq!(tree.findings("."), ["src/a.cu:3 unchecked-cleanup"]);
    }
}

#[test]
fn a_broken_compilation_database_is_named_and_passed_over() {
    let tree = Tree::new(&[("a.cu", FAULTY), ("compile_commands.json", "[{")]);
    tree.run("lint").exits(1).says("warning: compile_commands.json is not used: ");
}

#[test]
fn every_example_in_the_manual_is_accepted() {
    let blocks = include_str!("../docs/settings.md").split("```toml").skip(1);
    let examples: Vec<_> = blocks.map(|block| block.split_once("```").unwrap().0).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let tree = with_settings(example, "");
        tree.write("cudacheck-baseline.json", r#"{"version":1,"accepted":[]}"#);
        tree.run("lint").exits(0);
    }
}

#[test]
fn levels_are_set_by_path_and_the_last_match_wins() {
    let settings = "levels.unchecked-cleanup = 'note'
[per-path-levels]
src = { 'unchecked-*' = 'error' }
'old_*' = { unchecked-call = 'note' }";
    let tree = with_settings(settings, TWO_RULES);
    ["b.cu", "src/old_c.cu"].iter().for_each(|path| tree.write(path, TWO_RULES));
    let report = tree.run("lint --format json").json();
    let levels: Vec<_> = report["findings"].as_array().unwrap().iter().map(|finding| &finding["level"]).collect();
    assert_eq!(levels, ["warning", "note", "error", "error", "note", "error"]);
}

#[test]
fn the_gate_is_set_in_the_file_and_flags_win() {
    let tree = with_settings("fail-on = 'error'", FAULTY);
    tree.run("lint").exits(0).says("1 warning");
    tree.run("lint --fail-on warning").exits(1);
    tree.write("cudacheck.toml", "min-priority = 'high'");
    assert_eq!(tree.run("lint --format json").exits(0).json()["summary"]["below_minimum"], 1);
    tree.run("lint --min-priority low").exits(1);
}

#[test]
fn nested_settings_have_their_own_gate() {
    let tree = with_settings("nested-settings = true\nfail-on = 'error'\nmin-priority = 'high'", FAULTY);
    tree.write("src/cudacheck.toml", "");
    tree.write("b.cu", FAULTY);
    assert_eq!(tree.run("lint --format json").exits(1).findings(), ["src/a.cu:2 unchecked-cleanup"]);
}

#[test]
fn the_required_version_is_checked_before_any_other_key() {
    with_settings(concat!("required-version = '>=", env!("CARGO_PKG_VERSION"), "'"), FAULTY).run("lint").exits(1);
    let outcome = with_settings("later-key = 1\nrequired-version = '>=99.1'", FAULTY).run("lint").exits(2);
    outcome.says("cudacheck.toml:2:20: these settings need cudacheck >=99.1, and this is ");
}

#[test]
fn one_check_macro_is_not_put_around_statuses_with_different_successes() {
    let settings = "fix.project.check-macro = 'CHECK'\n[[statuses]]\nfunctions = ['start']\nsuccess = 1\n";
    let source = "void f() {\n  start();\n}\n";
    with_settings(settings, source).run("lint --diff").prints("+  CHECK(start());");
    let mixed = with_settings(&format!("{settings}[[statuses]]\nfunctions = ['stop']"), source);
    mixed.run("lint").prints("no fix: the declared statuses differ in their `success`");
}

#[test]
fn the_message_of_a_ban_stays_text() {
    let tree = with_settings("[[forbid]]\ncalls = ['cudaFree']\nmessage = \"a\\n::error::b \\u001b[2J\"", CLEAN);
    let outcome = tree.run("lint --format concise").exits(1);
    outcome.prints("warning: `cudaFree` is forbidden here: a ::error::b \\u{1b}[2J [forbidden-call]");
}

#[test]
fn what_matches_nothing_draws_a_warning_in_a_run_over_the_whole_project() {
    let source = "#define GPU_CHECK(call) call\nstruct Pool { void release(void*); };\nengine_status start();\n";
    for (settings, message) in [
        ("exclude = ['scr']", "1:12: `scr` matches no file; did you mean `src`?"),
        ("origins.test = ['src/b.cu']", "1:17: `src/b.cu` matches no file; did you mean `src/a.cu`?"),
        ("per-path-ignores.tests = []", "1:18: `tests` matches no file\n"),
        ("per-path-levels.tests = {}", "1:17: `tests` matches no file\n"),
        ("extensions = ['cuk']", "1:15: `cuk` matches no file"),
        ("include-dirs = ['inc']", "1:17: `inc` is not a directory"),
        ("[macros.GPU_CHEK]", "1:9: `GPU_CHEK` matches no name in the project; did you mean `GPU_CHECK`?"),
        ("fix.check-macro = 'GPUCHECK'", "1:19: `GPUCHECK` matches no name in the project; did you mean `GPU_CHECK`?"),
        ("[[resources]]\nwhat = 'x'\nrelease = ['Pol::release']", "did you mean `Pool::release`?"),
        ("[[statuses]]\ntype = 'engine_state'", "did you mean `engine_status`?"),
        ("[functions.die]", "1:12: `die` matches no name in the project\n"),
        ("function-table.'*_f' = '*'", "1:16: `*_f` matches no name in the project"),
        ("[[forbid]]\ncalls = ['cudaMaloc*']", "did you mean `cudaMalloc*`?"),
        ("[[forbid]]\ndefault-stream = true\npaths = ['hot']", "3:10: `hot` matches no file"),
    ] {
        let tree = with_settings(settings, source);
        tree.run("lint").exits(0).says("warning: cudacheck.toml:").says(message);
        assert!(!tree.run("lint src").exits(0).stderr.contains("warning"), "{settings}");
    }
    let settings = "exclude = ['*.f90']\n[macros.GPU_CHECK]\n[[forbid]]\ncalls = ['cudaMalloc*', 'Pool::rel*']";
    let tree = with_settings(settings, source);
    tree.write("solver.f90", "");
    assert!(!tree.run("lint").exits(0).stderr.contains("warning"));
}
