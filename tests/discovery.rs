//! Which files get linted, and which directory is the root.

mod support;

use support::{FAULTY, Outcome, Tree};

fn linted(tree: &Tree, arguments: &str) -> Vec<String> {
    tree.findings(arguments).iter().map(|finding| finding.replace(":2 unchecked-cleanup", "")).collect()
}

#[test]
fn a_walk_takes_sources_in_any_letter_case_and_a_named_file_may_have_any_name() {
    let tree = Tree::new(&["A.CU", "b é.hip", "c.inc", "notes.txt"].map(|path| (path, FAULTY)));
    assert_eq!(linted(&tree, ""), ["A.CU", "b é.hip", "c.inc"]);
    assert_eq!(linted(&tree, "notes.txt"), ["notes.txt"]);
}

#[test]
fn gitignore_hides_files_in_and_outside_a_repository() {
    let files =
        [(".gitignore", "build/\n*.gen.cu\n"), ("build/a.cu", FAULTY), ("src/b.gen.cu", FAULTY), ("src/c.cu", FAULTY)];
    assert_eq!(linted(&Tree::new(&files), ""), ["src/c.cu"]);
    let repository = Tree::committed(&files);
    assert_eq!(linted(&repository, "src"), ["src/c.cu"]);
    assert_eq!(linted(&repository, "build"), ["build/a.cu"]);
}

#[test]
fn excludes_read_like_gitignore() {
    let tree = Tree::new(&["gen/a.cu", "src/b.cu", "src/gen/c.cu"].map(|path| (path, FAULTY)));
    assert_eq!(linted(&tree, "--exclude gen"), ["src/b.cu"]);
    assert_eq!(linted(&tree, "--exclude /gen/"), ["src/b.cu", "src/gen/c.cu"]);
    assert_eq!(linted(&tree, "--exclude src/*.cu"), ["gen/a.cu", "src/gen/c.cu"]);
    assert_eq!(linted(&tree, "--exclude ./src/** --exclude a.*"), [""; 0]);
    tree.run("lint --exclude a[").exits(2).says("--exclude: `a[` is not a valid pattern");
}

#[test]
fn only_force_exclude_skips_a_named_path() {
    let tree = Tree::new(&[("cudacheck.toml", "exclude = ['vendor']"), ("vendor/lib/a.cu", FAULTY)]);
    for path in ["vendor", "vendor/lib", "vendor/lib/a.cu"] {
        assert_eq!(linted(&tree, path), ["vendor/lib/a.cu"]);
        tree.run(&format!("lint --force-exclude {path}")).exits(0).says("in 0 files");
    }
}

#[test]
fn overlapping_paths_lint_a_file_once() {
    let tree = Tree::new(&[("src/a.cu", FAULTY)]);
    assert_eq!(linted(&tree, ". src src/a.cu ./src/../src/a.cu"), ["src/a.cu"]);
}

#[test]
fn the_root_is_found_from_a_subdirectory() {
    let tree =
        Tree::new(&[("cudacheck.toml", "exclude = ['/src/old']"), ("src/old/a.cu", FAULTY), ("src/b.cu", FAULTY)]);
    assert_eq!(tree.run_in("src", "lint --format json").findings(), ["b.cu:2 unchecked-cleanup"]);
}

#[test]
fn a_tree_elsewhere_gets_its_own_root() {
    let tree = Tree::new(&[
        ("here/cudacheck.toml", "not toml"),
        ("there/cudacheck.toml", "fix.header = 'warn.h'"),
        ("there/src/a.cu", FAULTY),
        ("bare/src/a.cu", FAULTY),
    ]);
    tree.run_in("here", "lint --diff ../there/src").exits(1).prints("b/warn.h");
    tree.run("lint --diff there/src").exits(1).prints("b/warn.h");
    tree.run_in("here", "lint --fix ../bare/src/a.cu").exits(0).says("Created ../bare/src/cuda_check_warn.h");
}

#[test]
fn the_home_directory_is_not_the_root_of_a_tree_below_it() {
    let tree = Tree::new(&[("project/a.cu", FAULTY)]);
    let mut command = tree.command("lint --fix project");
    command.env("HOME", tree.path("")).env("USERPROFILE", tree.path(""));
    Outcome::of(&mut command).exits(0).says("Created project/cuda_check_warn.h");
}

#[cfg(unix)]
mod special_files {
    use std::os::unix::fs::symlink;
    use std::process::Command;

    use super::*;

    #[test]
    fn sarif_names_the_target_of_a_link_unless_that_is_outside() {
        let (tree, outside) = (Tree::committed(&[("other/b.cu", FAULTY)]), Tree::new(&[("c.cu", FAULTY)]));
        symlink("other/b.cu", tree.path("a.cu")).unwrap();
        symlink("other", tree.path("alias")).unwrap();
        symlink(outside.path("c.cu"), tree.path("far.cu")).unwrap();
        for (named, shown) in [("a.cu", "other/b.cu"), ("alias", "other/b.cu"), ("far.cu", "far.cu")] {
            let sarif = tree.run(&format!("lint --format sarif {named}")).json();
            let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
            assert_eq!(place["artifactLocation"]["uri"], shown);
        }
    }

    #[test]
    fn a_linked_file_is_linted_once_and_by_its_real_name_if_that_is_among_them() {
        let tree = Tree::new(&[("src/z.cu", FAULTY), ("other/b.cu", FAULTY)]);
        for (target, link) in [("z.cu", "src/a.cu"), ("../other/b.cu", "src/b.cu"), ("..", "src/up"), ("src", "alias")]
        {
            symlink(target, tree.path(link)).unwrap();
        }
        tree.run("lint").exits(1);
        assert_eq!(linted(&tree, "src"), ["src/b.cu", "src/z.cu"]);
        assert_eq!(linted(&tree, "alias src"), ["alias/b.cu", "src/z.cu"]);
    }

    #[test]
    fn broken_links_and_fifos_are_named() {
        let tree = Tree::new(&[("a.cu", FAULTY)]);
        symlink("gone.cu", tree.path("dangling.cu")).unwrap();
        symlink("loop.cu", tree.path("loop.cu")).unwrap();
        Outcome::of(Command::new("mkfifo").arg(tree.path("x.cu"))).exits(0);
        for paths in [".", "a.cu dangling.cu loop.cu x.cu"] {
            let outcome = tree.run(&format!("lint {paths}")).exits(2).prints("a.cu:2:3");
            outcome.says("dangling.cu: is a link").says("loop.cu: is a link").says("x.cu: is not a regular file");
        }
    }

    /// Permissions would not stop the superuser, but a path that is too long does.
    #[test]
    fn a_directory_that_cannot_be_read_is_named() {
        let deep = vec!["d".repeat(200); 4].join("/");
        let tree = Tree::new(&[("a.cu", FAULTY), ("top/b.cu", FAULTY)]);
        for _ in 0..6 {
            std::fs::create_dir_all(tree.path("next").join(&deep)).unwrap();
            std::fs::rename(tree.path("top"), tree.path("next").join(&deep).join("top")).unwrap();
            std::fs::rename(tree.path("next"), tree.path("top")).unwrap();
        }
        tree.run("lint").exits(2).prints("a.cu:2:3").says("error: top/ddd").says("cannot be read");
    }
}

#[test]
fn a_file_that_git_tracks_is_linted_though_it_is_ignored_or_hidden() {
    let tracked = [".ci/a.cu", "build/b.cu", "build_tree.cu"];
    let tree = Tree::committed(&[(".gitignore", "build*\n")]);
    for path in tracked.iter().chain(&["build/deleted.cu", "build/untracked.cu"]) {
        tree.write(path, FAULTY);
    }
    tree.git(&format!("add --force build/deleted.cu {}", tracked.join(" ")));
    std::fs::remove_file(tree.path("build/deleted.cu")).unwrap();
    for gate in ["", "--changed-since HEAD"] {
        assert_eq!(linted(&tree, gate), tracked);
    }
    assert_eq!(linted(&tree, "--exclude build --exclude .ci"), ["build_tree.cu"]);

    let outer = Tree::new(&[]);
    tree.git("commit --message change");
    outer.git(&format!("clone {} inner", tree.path(".").display()));
    assert!(linted(&outer, "").contains(&"inner/build_tree.cu".to_owned()));
}

#[test]
fn an_ignored_file_that_git_tracks_counts_as_a_caller() {
    let caller = "void start();\nvoid f() { start(); if (cudaGetLastError()) abort(); }\n";
    let tree = Tree::committed(&[("start.cu", "void start() { stir<<<1, 1>>>(); }\n"), ("build.cu", caller)]);
    tree.write(".gitignore", "build*\n");
    tree.run("lint start.cu").exits(0);
}

#[test]
fn a_repository_that_git_cannot_list_is_named() {
    let tree = Tree::committed(&[("a.cu", FAULTY)]);
    Outcome::of(tree.command("lint").env("PATH", "")).exits(1).says("may hold tracked files").says("cannot run git");
}
