//! The commands, their flags and their exit codes.

mod support;

use std::process::Stdio;

use support::{CLEAN, FAULTY, Outcome, Tree};

const TWO_RULES: &str = "void f(void* p) {\n  cudaSetDevice(0);\n  cudaFree(p);\n}\n";

#[test]
fn the_exit_code_follows_the_level_and_not_the_format() {
    let tree = Tree::new(&[("bad.cu", FAULTY), ("good.cu", CLEAN)]);
    for format in ["human", "concise", "json", "sarif", "github", "gitlab"] {
        tree.run(&format!("lint --format {format}")).exits(1);
        tree.run(&format!("lint --format {format} good.cu")).exits(0);
        tree.run(&format!("lint --format {format} missing.cu")).exits(2);
    }
    tree.run("lint --fail-on note").exits(1);
    tree.run("lint --fail-on error").exits(0).prints("unchecked-cleanup");
    tree.run("lint --exit-zero").exits(0).prints("unchecked-cleanup");
}

#[test]
fn a_bad_file_is_named_and_the_others_are_still_reported() {
    let tree = Tree::new(&[("a.cu", FAULTY)]);
    tree.write("noise.cu", (0..4096).map(|index| (index % 7) as u8).collect::<Vec<_>>());
    let outcome = tree.run("lint --exit-zero --format json . missing.cu").exits(2);
    let outcome = outcome.says("error: missing.cu: does not exist").says("error: noise.cu: is a binary file");
    assert_eq!(outcome.findings(), ["a.cu:2 unchecked-cleanup"]);
    assert_eq!(outcome.json()["failures"][0]["path"], "missing.cu");
}

#[test]
fn select_and_ignore_choose_the_rules() {
    let tree = Tree::new(&[("a.cu", TWO_RULES)]);
    assert_eq!(tree.findings("--select unchecked-call"), ["a.cu:2 unchecked-call"]);
    assert_eq!(tree.findings("--select unchecked-call,unchecked-cleanup --ignore unchecked-call").len(), 1);
    assert_eq!(tree.findings("--ignore unchecked-call"), ["a.cu:3 unchecked-cleanup"]);
    tree.run("lint --ignore uncheked-call")
        .exits(2)
        .says("`uncheked-call` is not a rule; did you mean `unchecked-call`?");
}

#[test]
fn flags_that_do_not_go_together_are_refused() {
    let tree = Tree::new(&[("a.cu", FAULTY)]);
    for flags in
        ["--unsafe-fixes", "--diff --format json", "--fix --write-baseline b", "-j 0", "-", "--stdin-filename a.cu"]
    {
        assert_eq!(tree.run(&format!("lint {flags}")).exits(2).says("error: ").stdout, "", "{flags}");
    }
    assert_eq!(tree.read("a.cu"), FAULTY);
}

#[test]
fn the_summary_and_statistics_go_to_standard_error() {
    let tree = Tree::new(&[("a.cu", TWO_RULES), ("b.cu", FAULTY)]);
    let outcome = tree.run("lint --format concise --statistics");
    assert_eq!(outcome.stdout.lines().count(), 3);
    outcome.says("Checked 3 CUDA calls in 2 files: 3 warnings.").says("2  unchecked-cleanup").says("3 with --fix");
}

#[test]
fn a_call_that_was_not_analysed_is_counted_and_named() {
    let tree = Tree::new(&[("a.cu", "void f(void* p) {\n  ) @ cudaFree(p) @ ] = ;\n}\n")]);
    let outcome = tree.run("lint --format json").exits(0);
    assert_eq!(outcome.json()["summary"]["sites_not_analysed"], 1);
    assert_eq!(outcome.json()["not_analysed"][0]["line"], 2);
    outcome.says("1 call not analysed").says("warning: a.cu:2: not analysed: ");
}

#[test]
fn the_output_is_the_same_for_any_number_of_threads() {
    let tree = Tree::new(&[]);
    for index in 0..60 {
        tree.write(
            format!("d{}/f{index}.cu", index % 7),
            format!("void f() {{\n{}}}\n", "cudaSetDevice(0);\n".repeat(50)),
        );
    }
    for format in ["human", "json", "sarif"] {
        let [one, many] = [1, 7].map(|jobs| tree.run(&format!("lint --format {format} -j {jobs}")).exits(1).stdout);
        assert!(one == many, "{format} differs");
    }
    assert_eq!(tree.findings("").len(), 3000);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let tree = Tree::new(&[("a.cu", FAULTY)]);
    for (arguments, code) in [("lint", 1), ("lint --format json", 1), ("rules", 0), ("completions bash", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(tree.command(arguments).stdout(Stdio::from(writer))).exits(code);
        assert!(!outcome.stderr.contains("error"), "{outcome:?}");
    }
}

#[test]
fn the_output_file_takes_the_findings_but_never_replaces_an_input() {
    let tree = Tree::new(&[("a.cu", FAULTY)]);
    assert_eq!(tree.run("lint --format concise --output-file out.txt").exits(1).stdout, "");
    assert!(tree.read("out.txt").starts_with("a.cu:2:3: warning: "));
    tree.run("lint --output-file nowhere/out.txt").exits(2).says("nowhere/out.txt: cannot be written");
    tree.run("lint --output-file a.cu").exits(2).says("a source file");
    tree.run("lint --write-baseline a.cu").exits(2).says("a source file");
    tree.run("lint --write-baseline b.json --output-file ./b.json").exits(2).says("the baseline");
    assert_eq!(tree.read("a.cu"), FAULTY);
}

#[test]
fn colour_follows_the_flag_and_the_environment() {
    let tree = Tree::new(&[("a.cu", FAULTY)]);
    let has_colour = |flags: &str, variables: &[&str]| {
        let mut command = tree.command(&format!("lint {flags}"));
        Outcome::of(command.envs(variables.iter().map(|name| (name, "1")))).exits(1).stdout.contains('\x1b')
    };
    assert!(!has_colour("", &[]));
    assert!(has_colour("", &["CLICOLOR_FORCE"]));
    assert!(!has_colour("", &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(!has_colour("--color never", &["CLICOLOR_FORCE"]));
    assert!(has_colour("--color always --format concise", &["NO_COLOR"]));
    assert!(!has_colour("--color always --format json", &[]));
}

#[test]
fn fix_names_the_new_header_and_reports_what_remains() {
    let tree =
        Tree::new(&[("src/a.cu", FAULTY), ("src/b.cu", "void f() {\n  assert(cudaSetDevice(0) == cudaSuccess);\n}\n")]);
    let outcome = tree.run("lint --fix --format json").exits(1).says("Created src/cuda_check_warn.h").says("`git add`");
    assert_eq!(outcome.findings(), ["src/b.cu:2 call-in-assert"]);
    outcome.says("(1 fixed)");
    assert!(tree.read("src/a.cu").contains("CUDA_CHECK_WARN(cudaFree(p));"));
    assert!(!tree.run("lint --fix src/a.cu").exits(0).stderr.contains("Created"));
}

#[test]
fn diff_writes_nothing_and_applies_from_the_top_of_the_repository() {
    let tree = Tree::committed(&[("src/a.cu", FAULTY)]);
    let patch = tree.run_in("src", "lint --diff").exits(1).says("Would fix 1 finding and change 2 files.").stdout;
    assert_eq!(tree.read("src/a.cu"), FAULTY);
    assert!(!tree.path("cuda_check_warn.h").exists());
    tree.write("fixes.patch", patch);
    tree.git("apply fixes.patch");
    assert_eq!(tree.run("lint --diff").exits(0).stdout, "");
    tree.run("lint").exits(0);
}

#[test]
fn standard_input_stands_for_the_named_file() {
    let tree = Tree::new(&[("src/a.cu", CLEAN), ("src/check.h", "#define CHECK(call) call\n")]);
    let text = "#include \"check.h\"\nvoid f(void* p) {\n  CHECK(cudaFree(p));\n}\n";
    let outcome = tree.pipe(text, "lint - --stdin-filename src/a.cu --format json").exits(1);
    assert_eq!(outcome.findings(), ["src/a.cu:3 unchecked-cleanup"]);
    tree.pipe(text, "lint - --stdin-filename src/a.cu --exclude src --force-exclude").exits(0);
}

#[test]
fn fixed_standard_input_goes_to_standard_output() {
    let tree = Tree::new(&[("a.cu", CLEAN)]);
    let fixed =
        tree.pipe(FAULTY, "lint - --stdin-filename a.cu --fix").exits(0).says("Created cuda_check_warn.h").stdout;
    assert!(fixed.ends_with(&FAULTY.replace("cudaFree(p)", "CUDA_CHECK_WARN(cudaFree(p))")), "{fixed}");
    assert_eq!(tree.read("a.cu"), CLEAN);

    let unfixable = "void f() {\n  assert(cudaSetDevice(0) == cudaSuccess);\n}\n";
    let outcome = tree.pipe(unfixable, "lint - --stdin-filename a.cu --fix").exits(1).says("call-in-assert");
    assert_eq!(outcome.stdout, unfixable);
}

#[test]
fn every_listed_rule_can_be_explained() {
    let tree = Tree::new(&[]);
    let list = tree.run("rules").exits(0).prints("uncleared-error").stdout;
    for line in list.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        assert!(words.len() > 4, "no summary in {line:?}");
        tree.run(&format!("explain {}", words[0])).exits(0).prints(&format!("# {} ({})", words[0], words[1]));
    }
    tree.run("explain unclear-error").exits(2).says("did you mean `uncleared-error`?");
}

#[test]
fn errors_are_explained_by_name_or_number() {
    let tree = Tree::new(&[]);
    let outcome = tree.run("explain 704").exits(0).prints("cudaErrorPeerAccessAlreadyEnabled = 704 (CUDA runtime)");
    outcome.prints("CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704").prints("Usual causes").prints("Yes.");
    tree.run("explain CUDA_ERROR_ILLEGAL_ADDRESS").exits(0).prints("= 700").prints("The context is lost");
    tree.run("explain cuda_error_out_of_memory").exits(0).prints("nothing to clear");
    tree.run("explain NVRTC_ERROR_COMPILATION").exits(0).prints("= 6 (NVRTC)");
    tree.run("explain 123456").exits(2).says("no known error has the number 123456");
    tree.run("explain cudaErrorIlegalAdress").exits(2).says("did you mean `cudaErrorIllegalAddress`?");
}

#[test]
fn macros_shows_what_each_wrapper_does_and_where() {
    let header = "\n#define CHECK(call) do { if ((call) != cudaSuccess) throw 1; } while (0)\n";
    let user = "#include \"check.h\"\nvoid f() { CHECK(cudaSetDevice(0)); }\n";
    let tree = Tree::new(&[("check.h", header), ("a.cu", user)]);
    tree.run("macros").exits(0).prints("CHECK (check.h:2)").prints("throws");
    tree.run("macros missing").exits(2).says("missing: does not exist");
}

#[test]
fn init_writes_settings_that_fit_the_tree_and_overwrites_nothing() {
    let opaque = "void f() { MY_CHECK(cudaSetDevice(0)); }\n";
    let tree = Tree::committed(&[("src/a.cu", opaque), ("we\"ird [x]/third_party/lib/b.cu", FAULTY)]);
    tree.run("lint").exits(1);
    tree.run_in("src", "init").exits(0).says("Wrote ../cudacheck.toml");
    tree.run("lint").exits(0);
    let written = tree.read("cudacheck.toml");
    tree.run("init").exits(2).says("cudacheck.toml exists already");
    assert_eq!(tree.read("cudacheck.toml"), written);

    tree.write("cudacheck.toml", written.replace("# [", "[").replace("# on-failure", "on-failure"));
    tree.run("macros").exits(0).prints("MY_CHECK (settings)");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        Tree::new(&[]).run(&format!("completions {shell}")).exits(0).prints("changed-since");
    }
}

#[test]
fn the_manual_has_every_flag() {
    let help = Tree::new(&[]).run("lint --help").exits(0).prints("--fix").stdout;
    for flag in help.split([' ', '\n', ',']).filter(|word| word.starts_with("--") && *word != "--help") {
        assert!(include_str!("../docs/cli.md").contains(&format!("`{flag}")), "{flag}");
    }
}
