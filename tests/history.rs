//! Reading the commit that a change started from, for `--changed-since` and `--hook`.

mod support;

use support::{CLEAN, FAULTY, Outcome, Tree};

const OTHER: &str = "void wipe(void* p) {\n  cudaMemset(p, 0, 1);\n}\n";
const CHECKS: &str = "#define CK(x) do { if ((x) != cudaSuccess) abort(); } while (0)\n";
const CHECKS_NOTHING: &str = "#define CK(x) (x)\n";
const USER: &str = "#include \"check.h\"\nvoid f(void* p) { CK(cudaMemset(p, 0, 4)); }\n";
const NONE: [&str; 0] = [];

fn cloned(origin: &Tree, options: &str) -> Tree {
    let tree = Tree::new(&[]);
    tree.git(&format!("clone {options} file://{} .", origin.path(".").display()));
    tree
}

#[test]
fn committed_staged_unstaged_and_untracked_changes_count() {
    let tree = Tree::committed(&["committed.cu", "same.cu", "staged.cu", "unstaged.cu"].map(|path| (path, FAULTY)));
    let edited = FAULTY.replace('}', "  cudaFree(q);\n}");
    tree.write("committed.cu", &edited);
    tree.commit();
    tree.write("staged.cu", &edited);
    tree.git("add staged.cu");
    tree.write("unstaged.cu", &edited);
    tree.write("new/untracked.cu", FAULTY);
    let index = std::fs::read(tree.path(".git/index")).unwrap();
    let expected = ["committed.cu:3", "new/untracked.cu:2", "staged.cu:3", "unstaged.cu:3"];
    assert_eq!(tree.findings("--changed-since HEAD~1"), expected.map(|place| format!("{place} unchecked-cleanup")));
    assert_eq!(tree.run_in("new", "lint --format json --changed-since HEAD ..").findings().len(), 3);
    tree.run("lint --changed-since HEAD same.cu").exits(0).says("(1 from before the change)");
    assert_eq!(tree.findings("--hook"), ["staged.cu:3 unchecked-cleanup"]);
    assert_eq!(std::fs::read(tree.path(".git/index")).unwrap(), index);
}

#[test]
fn code_may_come_from_outside_the_linted_paths() {
    let tree = Tree::committed(&[("lib/a.cu", FAULTY), ("lib/b.cu", OTHER), ("src/c.cu", CLEAN)]);
    tree.git("mv lib/a.cu src/moved.cu");
    tree.write("src/copied.cu", OTHER);
    assert_eq!(tree.findings("--changed-since HEAD src"), ["src/copied.cu:2 unchecked-call"]);
}

#[test]
fn a_file_that_is_no_longer_tracked_was_there_before() {
    let caller = "void start();\nvoid f() { start(); if (cudaGetLastError()) abort(); }\n";
    let tree = Tree::committed(&[("start.cu", "void start() { stir<<<1, 1>>>(); }\n"), ("caller.cu", caller)]);
    tree.git("rm --cached caller.cu");
    assert_eq!(tree.findings("--hook"), ["start.cu:1 unchecked-launch"]);
    tree.write(".gitignore", "caller.cu\n");
    assert_eq!(tree.findings("--changed-since HEAD"), ["start.cu:1 unchecked-launch"]);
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

#[test]
fn line_ends_are_no_change() {
    let tree = Tree::committed(&[("a.cu", FAULTY), ("b.cu", OTHER), (".gitattributes", "b.cu text eol=crlf\n")]);
    for end in ["\r\n", "\r"] {
        tree.write("a.cu", FAULTY.replace('\n', end));
        tree.write("b.cu", format!("{OTHER}{FAULTY}").replace('\n', end));
        assert_eq!(tree.findings("--changed-since HEAD"), ["b.cu:5 unchecked-cleanup"]);
    }
}

#[cfg(unix)]
#[test]
fn odd_names_and_git_settings_do_not_mislead() {
    let name = "é \"q\"\t\\\n.cu";
    let tree = Tree::committed(&[(name, FAULTY), (".gitattributes", "*.cu -diff\n"), ("HEAD", "")]);
    for setting in ["diff.noprefix true", "color.ui always", "diff.renames copies", "diff.external false"] {
        tree.git(&format!("config {setting}"));
    }
    tree.write(name, FAULTY.replace('}', "  cudaFree(q);\n}"));
    assert_eq!(tree.findings("--changed-since HEAD"), [format!("{name}:3 unchecked-cleanup")]);
}

#[cfg(unix)]
#[test]
fn a_header_is_followed_through_links() {
    let link = |tree: &Tree, target: &str| std::os::unix::fs::symlink(target, tree.path("check.h")).unwrap();
    let tree = Tree::committed(&[("a.cu", USER), ("real/strict.h", CHECKS), ("real/lax.h", CHECKS_NOTHING)]);
    link(&tree, "real/strict.h");
    tree.commit();
    tree.write("real/strict.h", CHECKS_NOTHING);
    assert_eq!(tree.findings("--changed-since HEAD"), ["a.cu:2 unchecked-call"]);
    tree.git("checkout real");
    tree.git("rm check.h");
    link(&tree, "real/lax.h");
    assert_eq!(tree.findings("--changed-since HEAD"), ["a.cu:2 unchecked-call"]);
    tree.commit();
    tree.git("rm check.h");
    tree.write("check.h", CHECKS_NOTHING);
    assert_eq!(tree.findings("--changed-since HEAD"), NONE);
}

#[test]
fn it_needs_a_repository_and_a_commit() {
    Tree::new(&[("a.cu", FAULTY)]).run("lint --changed-since HEAD").exits(2).says("--changed-since: git: ");
    Tree::new(&[("a.cu", FAULTY)]).run("lint --hook").exits(2).says("--hook: git: ");
    let tree = Tree::committed(&[("a.cu", FAULTY)]);
    tree.run("lint --changed-since nowhere").exits(2).says("git knows no commit `nowhere`");
    tree.run("lint --changed-since=--stat").exits(2).says("git knows no commit `--stat`");
}

#[test]
fn a_shallow_clone_needs_only_the_base() {
    let origin = Tree::committed(&[("a.cu", FAULTY)]);
    origin.git("switch --create topic");
    origin.write("b.cu", OTHER);
    origin.commit();
    let tree = cloned(&origin, "--depth 1");
    let fetch = "fetch --unshallow origin main:refs/remotes/origin/main";
    tree.run("lint --changed-since origin/main").exits(2).says(&format!("`git {fetch}` gets it"));
    tree.git("fetch --depth 1 origin main:refs/remotes/origin/main");
    let outcome = tree.run("lint --format json --changed-since origin/main").exits(1);
    assert_eq!(outcome.findings(), ["b.cu:2 unchecked-call"]);
    assert!(!outcome.stderr.contains("merge base"));
}

#[test]
fn without_a_merge_base_a_run_can_pass_but_not_blame() {
    let origin = Tree::committed(&[("a.cu", FAULTY)]);
    origin.git("branch topic");
    origin.commit();
    origin.git("switch topic");
    origin.write("c.cu", CLEAN);
    origin.commit();
    let tree = cloned(&origin, "--depth 1 --no-single-branch");
    tree.run("lint --changed-since origin/main").exits(0).says("warning: `origin/main` and HEAD have no merge base");
    tree.write("b.cu", OTHER);
    let outcome = tree.run("lint --format json --changed-since origin/main").exits(2);
    assert_eq!(outcome.says("`git fetch --unshallow` gets it").findings(), ["b.cu:2 unchecked-call"]);
    tree.git("fetch --unshallow");
    tree.run("lint --changed-since origin/main").exits(1);
}

#[test]
fn a_partial_clone_that_cannot_get_a_file_says_so() {
    let origin = Tree::committed(&[("a.cu", FAULTY)]);
    origin.write("a.cu", format!("{FAULTY}{OTHER}"));
    origin.commit();
    origin.git("config uploadpack.allowFilter true");
    let [online, offline] = [(); 2].map(|()| cloned(&origin, "--filter=blob:none"));
    assert_eq!(online.findings("--changed-since HEAD~1"), ["a.cu:5 unchecked-call"]);
    drop(origin);
    offline.run("lint --changed-since HEAD~1").exits(2).says("a.cu: git lacks the object");
}

#[test]
fn submodules_are_compared_with_their_recorded_commit() {
    let library = Tree::committed(&[("a.cu", FAULTY), ("check.h", CHECKS)]);
    let tree = Tree::committed(&[("user.cu", USER)]);
    tree.git(&format!("-c protocol.file.allow=always submodule add {} lib", library.path(".").display()));
    assert_eq!(tree.findings("--hook"), ["lib/a.cu:2 unchecked-cleanup"]);
    tree.commit();
    assert_eq!(tree.findings("--changed-since HEAD"), NONE);
    tree.write("lib/a.cu", format!("{FAULTY}{OTHER}"));
    tree.write("lib/check.h", CHECKS_NOTHING);
    let new = ["lib/a.cu:5 unchecked-call", "user.cu:2 unchecked-call"];
    assert_eq!(tree.findings("--changed-since HEAD"), new);
    assert_eq!(tree.findings("--hook"), NONE);
    assert_eq!(tree.run_in("lib", "lint --format json --changed-since HEAD").findings(), ["a.cu:5 unchecked-call"]);
    tree.git("-C lib commit --all --message change");
    tree.git("add lib");
    assert_eq!(tree.findings("--hook"), new);
    tree.commit();
    assert_eq!(tree.findings("--changed-since HEAD~1"), new);
    tree.git("mv lib library");
    assert_eq!(tree.findings("--changed-since HEAD"), NONE);
}

#[test]
fn a_submodule_that_lacks_its_earlier_commit_is_named() {
    let library = Tree::committed(&[("a.cu", FAULTY)]);
    let tree = Tree::committed(&[]);
    tree.git(&format!("-c protocol.file.allow=always submodule add {} lib", library.path(".").display()));
    tree.git(&format!("update-index --cacheinfo 160000,{},lib", "1".repeat(40)));
    tree.git("commit --message change");
    tree.run("lint --changed-since HEAD").exits(2).says("`git -C lib fetch origin 1111");
    tree.run("lint --changed-since HEAD --exclude lib").exits(0);
}

#[test]
fn only_a_change_answers_for_what_cannot_be_analysed() {
    let garbled = "void f(void* p) {\n  auto g = ] cudaFree(p) ? : ;\n}\n";
    let tree = Tree::committed(&[("bad.cu", "\0cudaFree"), ("odd.cu", garbled), ("a.jl", "cudaFree(p)")]);
    for gate in ["--changed-since HEAD", "--hook"] {
        let outcome = tree.run(&format!("lint {gate} --fail-on-unanalysed")).exits(0);
        outcome.says("warning: bad.cu").says("warning: odd.cu:2").says("warning: a.jl");
    }
    tree.write("odd.cu", garbled.repeat(2));
    tree.run("lint --changed-since HEAD --fail-on-unanalysed").exits(2).says("error: odd.cu:2");
    tree.write("bad.cu", "\0cudaFree(p)");
    tree.run("lint --changed-since HEAD").exits(2).says("error: bad.cu");
}

#[test]
fn the_hook_reports_everything_for_files_that_are_not_staged() {
    let tree = Tree::committed(&[("a.cu", FAULTY), ("b.cu", OTHER), ("notes.txt", FAULTY)]);
    tree.write("a.cu", format!("// New.\n{FAULTY}"));
    tree.git("add a.cu");
    assert_eq!(tree.findings("--hook a.cu"), NONE);
    assert_eq!(tree.findings("--hook a.cu b.cu notes.txt"), ["a.cu:3 unchecked-cleanup", "b.cu:2 unchecked-call"]);
    assert_eq!(tree.findings("--hook b.cu"), ["b.cu:2 unchecked-call"]);
}

#[test]
fn the_hook_judges_what_is_staged() {
    let tree = Tree::committed(&[("a.cu", CLEAN)]);
    tree.write("a.cu", FAULTY);
    tree.write("b.cu", OTHER);
    tree.git("add --all");
    tree.write("a.cu", CLEAN);
    std::fs::remove_file(tree.path("b.cu")).unwrap();
    assert_eq!(tree.findings("--hook"), ["a.cu:2 unchecked-cleanup", "b.cu:2 unchecked-call"]);
}

#[test]
fn the_hook_fixes_only_what_is_new() {
    let tree = Tree::committed(&[("a.cu", FAULTY)]);
    tree.write("a.cu", FAULTY.replace('}', "  cudaFree(q);\n}"));
    tree.git("add a.cu");
    tree.write("scratch.cu", FAULTY);
    tree.run("lint --hook --fix a.cu").exits(0).says("(1 fixed, 1 from before the change)");
    assert!(tree.read("a.cu").contains("  cudaFree(p);"));
    assert_eq!(tree.read("scratch.cu"), FAULTY);
}

#[test]
fn the_hook_takes_the_range_of_a_push() {
    let tree = Tree::committed(&[("a.cu", FAULTY)]);
    tree.write("a.cu", format!("{FAULTY}{OTHER}"));
    tree.commit();
    let outcome = Outcome::of(tree.command("lint --format json --hook a.cu").env("PRE_COMMIT_FROM_REF", "HEAD~1"));
    assert_eq!(outcome.findings(), ["a.cu:5 unchecked-call"]);
}

#[test]
fn a_merge_brings_neither_parents_findings() {
    let tree = Tree::committed(&[]);
    tree.git("switch --create topic");
    tree.write("a.cu", FAULTY);
    tree.commit();
    tree.git("switch main");
    tree.write("b.cu", OTHER);
    tree.commit();
    tree.git("merge --no-commit topic");
    assert_eq!(tree.findings("--hook a.cu"), NONE);
    tree.write("c.cu", FAULTY);
    tree.git("add c.cu");
    assert_eq!(tree.findings("--hook"), ["c.cu:2 unchecked-cleanup"]);
}

#[cfg(unix)]
#[test]
fn git_runs_the_hook_for_a_first_commit_and_any_way_of_staging() {
    use std::os::unix::fs::PermissionsExt;
    let tree = Tree::new(&[("src/a.cu", FAULTY), ("src/b.cu", "")]);
    tree.git("init");
    let hook = ".git/hooks/pre-commit";
    tree.write(hook, format!("#!/bin/sh\nexec '{}' lint --hook\n", env!("CARGO_BIN_EXE_cudacheck")));
    std::fs::set_permissions(tree.path(hook), std::fs::Permissions::from_mode(0o755)).unwrap();
    tree.git("add --all");
    tree.try_git("commit --message first").exits(1).says("unchecked-cleanup");
    tree.write("src/a.cu", CLEAN);
    tree.commit();
    tree.write("src/a.cu", FAULTY);
    for option in ["literal", "noglob", "glob", "icase"] {
        tree.try_git(&format!("--{option}-pathspecs commit --all --message change")).exits(1).says("unchecked-cleanup");
    }
    tree.try_git("-C src commit --message change a.cu").exits(1).says("unchecked-cleanup");
    tree.write("src/b.cu", "// New.\n");
    tree.git("commit --message change src/b.cu");
}
