//! What Windows does differently: letter case, shares and drives, and files that are in use.
#![cfg(windows)]

mod support;

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;

use support::{FAULTY, Outcome, Tree};

const TWICE: &str = "#define CHECK(call) do { if ((call) != cudaSuccess) { report(call); abort(); } } while (0)\n";

#[test]
fn an_include_matches_in_any_letter_case_and_names_one_file() {
    let user = |include: &str| format!("#include {include}\nvoid f(void* p) {{\n  CHECK(cudaFree(p));\n}}\n");
    let tree = Tree::new(&[
        ("Util/Check.h", TWICE),
        ("Util/beside.cu", &user("\"check.H\"")),
        ("by_path.cu", &user("\"UTIL\\check.h\"")),
        ("src/by_search.cu", &user("<util/CHECK.h>")),
    ]);
    for flags in ["", "-I ."] {
        let macros = tree.run(&format!("macros {flags}")).exits(0).stdout;
        assert_eq!(
            macros.lines().filter(|line| !line.starts_with(' ')).collect::<Vec<_>>(),
            ["CHECK (Util/Check.h:1)"]
        );
        for file in ["Util/beside.cu", "by_path.cu", "src/by_search.cu"] {
            assert_eq!(tree.findings(&format!("{flags} {file}")), [format!("{file}:3 double-evaluation")]);
        }
    }
    tree.run("lint --fix --unsafe-fixes").exits(0);
    assert_eq!(tree.path("Util").read_dir().unwrap().flatten().filter(|it| it.file_name() == "Check.h").count(), 1);
}

#[test]
fn a_drive_has_one_name() {
    let tree = Tree::new(&[("a.cu", FAULTY)]);
    let path = tree.path("a.cu").display().to_string();
    for spelled in [path[..1].to_lowercase() + &path[1..], path.replace('\\', "/"), format!(r"\\?\{path}")] {
        let outcome = Outcome::of(tree.command("lint --format json .").arg(spelled));
        assert_eq!(outcome.findings(), ["a.cu:2 unchecked-cleanup"]);
    }
}

/// Like another drive, a share has no path relative to the working directory.
#[test]
fn a_project_on_a_share_is_named_in_full_and_fixed() {
    let (here, there) = (Tree::new(&[]), Tree::new(&[("src/a.cu", FAULTY), ("cudacheck.toml", "")]));
    let share = there.shared_path("src");
    let run = |arguments| Outcome::of(here.command(arguments).arg(&share));
    let shown = share.display().to_string().replace('\\', "/");
    assert_eq!(run("lint --format json").findings(), [format!("{shown}/a.cu:2 unchecked-cleanup")]);
    run("lint --fix").exits(0);
    assert!(there.read("src/a.cu").starts_with("#include \"cuda_check_warn.h\"\n"), "{}", there.read("src/a.cu"));
    there.run("lint").exits(0);
}

#[test]
fn a_file_that_another_program_holds_is_named_and_left_whole() {
    const ONLY_READERS: u32 = 1;
    let tree = Tree::new(&[("a.cu", FAULTY)]);
    let held = File::options().read(true).share_mode(ONLY_READERS).open(tree.path("a.cu")).unwrap();
    tree.run("lint --fix").exits(2).says("a.cu: was not written: another program may have it open");
    assert_eq!(tree.read("a.cu"), FAULTY);
    drop(held);
    tree.run("lint --fix").exits(0);
    let names: Vec<_> = tree.path("").read_dir().unwrap().flatten().map(|entry| entry.file_name()).collect();
    assert_eq!(names, ["a.cu", "cuda_check_warn.h"]);
}

#[test]
fn the_hook_reads_the_index_that_git_names() {
    let tree = Tree::committed(&[("a.cu", "")]);
    tree.write("a.cu", FAULTY);
    tree.git("add a.cu");
    std::fs::copy(tree.path(".git/index"), tree.path(".git/next-index")).unwrap();
    tree.git("reset --quiet");
    tree.run("lint --hook").exits(0);
    Outcome::of(tree.command("lint --hook").env("GIT_INDEX_FILE", ".git/next-index")).exits(1);
}
