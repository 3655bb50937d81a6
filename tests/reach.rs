//! Other extensions, templates, other languages, and statuses that are no plain enum.

mod support;

use support::{FAULTY, Tree};

fn linted(tree: &Tree, arguments: &str) -> Vec<String> {
    tree.findings(arguments).iter().map(|finding| finding.replace(":2 unchecked-cleanup", "")).collect()
}

fn with_faults(paths: &[&str]) -> Tree {
    Tree::new(&paths.iter().map(|&path| (path, FAULTY)).collect::<Vec<_>>())
}

#[test]
fn a_walk_takes_templates_of_sources_and_no_others() {
    let taken = ["a.cu.erb", "b.H.in", "c.cuh.j2", "d.jinja", "e.cpp.jinja2"];
    let tree = with_faults(&[&taken[..], &["Makefile.in", "f.html.jinja", "g.j2", "h.py.in", "i.erb"]].concat());
    assert_eq!(linted(&tree, ""), taken);
}

#[test]
fn a_colour_profile_is_no_source() {
    let tree = with_faults(&["inline.icc"]);
    tree.write("screen.icc", [&[0; 36][..], b"acsp", &[0; 88]].concat());
    assert_eq!(tree.run("lint --format json").exits(1).findings(), ["inline.icc:2 unchecked-cleanup"]);
}

#[test]
fn the_settings_add_extensions() {
    let tree = with_faults(&["a.CUK", "b.cu.tmpl", "c.cuk.in", "d.tmpl", "ecuk"]);
    tree.write("cudacheck.toml", "extensions = ['cuk', '.cu.tmpl']");
    assert_eq!(linted(&tree, ""), ["a.CUK", "b.cu.tmpl", "c.cuk.in"]);
}

#[test]
fn a_caller_counts_under_an_added_extension() {
    let caller = "void run();\nvoid outer() { run(); if (cudaGetLastError()) abort(); }\n";
    let tree = Tree::new(&[("a.cu", "void run() { k<<<1, 1>>>(); }\n"), ("b.cuk", caller)]);
    assert_eq!(tree.findings("a.cu"), ["a.cu:1 unchecked-launch"]);
    tree.write("cudacheck.toml", "extensions = ['cuk']");
    assert_eq!(tree.findings("a.cu"), [""; 0]);
}

#[test]
fn changed_lines_are_found_under_every_extension() {
    let paths = ["a.c++", "b.cu.in", "c.jinja", "d.cuk"];
    let tree = with_faults(&paths);
    tree.write("cudacheck.toml", "extensions = ['cuk']");
    tree.git("init --initial-branch main");
    tree.commit();
    paths.iter().for_each(|path| tree.write(path, format!("{FAULTY}void more(void* p) {{ cudaFree(p); }}\n")));
    assert_eq!(tree.findings("--changed-since HEAD"), paths.map(|path| format!("{path}:4 unchecked-cleanup")));
}

#[test]
fn a_named_file_in_another_language_is_skipped_and_not_clean() {
    let tree = with_faults(&["a.jl", "b.F90", "c.py.in"]);
    let outcome = tree.run("lint --format json a.jl b.F90 c.py.in").exits(0).says("3 files skipped");
    let report = outcome.says("a.jl: was skipped: it is Julia").says("b.F90: was skipped: it is Fortran").json();
    assert_eq!(report["skipped_files"].as_array().unwrap().len(), 3);
    assert_eq!(report["findings"].as_array().unwrap().len(), 0);
    tree.run("lint --fail-on-unanalysed a.jl").exits(2);
    let piped = tree.pipe(FAULTY, "lint --fix - --stdin-filename a.jl").exits(0).says("it is Julia");
    assert_eq!(piped.stdout, FAULTY);
    tree.run("lint").says("3 files skipped");
}

#[test]
fn a_template_is_shown_as_written_and_never_edited() {
    let template = "void release(void* {{ näme }}) {\n  cudaFree({{ näme }});\n}\n";
    let checks = "#define CHECK(x) do { if ((x) != cudaSuccess) abort(); } while (0)\n\
                  #define TWICE(x) do { if ((x) != cudaSuccess) exit(x); } while (0)\n";
    let user = "#include \"checks.h.in\"\nvoid f(void* p) {\n  TWICE(cudaMemset(p, 0, 4));\n  cudaFree(p);\n}\n";
    let tree = Tree::new(&[("a.jinja", template), ("checks.h.in", checks), ("b.cu", user)]);
    tree.run("lint --fix --unsafe-fixes").exits(1).prints("cudaFree({{ näme }});").prints("this is a template");
    assert_eq!([tree.read("a.jinja"), tree.read("checks.h.in")], [template, checks]);
    assert!(tree.read("b.cu").contains("CUDA_CHECK_WARN(cudaFree(p));"));
}

#[test]
fn a_status_that_is_no_number_gets_only_the_projects_own_check() {
    let text = "void f(void* p, IExecutionContext* c) {\n  cuFileBufRegister(p, 4, 0);\n  c->enqueueV3(0);\n}\n";
    let tree = Tree::new(&[("a.cu", text)]);
    tree.run("lint --fix --unsafe-fixes").exits(1);
    assert_eq!(tree.read("a.cu"), text);
    tree.write("a.cu", format!("#define IO(x) do {{ if ((x).err != CU_FILE_SUCCESS) abort(); }} while (0)\n{text}"));
    tree.write("cudacheck.toml", "[fix.cufile]\ncheck-macro = 'IO'");
    tree.run("lint --fix").exits(1);
    assert!(tree.read("a.cu").ends_with("  IO(cuFileBufRegister(p, 4, 0));\n  c->enqueueV3(0);\n}\n"));
}

#[test]
fn a_standard_header_is_not_a_program_of_its_name() {
    let tree = Tree::new(&[("a.cu", &format!("#include <random>\n{FAULTY}"))]);
    tree.write("bin/random", [0, 1, 0, 2]);
    assert!(!tree.run("lint").exits(1).stderr.contains("random"));
}

#[test]
fn declarations_stay_within_their_own_project() {
    let call = "void f() {\n  flush_all();\n}\n";
    let tree = Tree::new(&[
        ("cudacheck.toml", "nested-settings = true"),
        ("one/cudacheck.toml", "[[statuses]]\nfunctions = ['flush_all']"),
        ("one/a.cu", call),
        ("two/cudacheck.toml", "[[statuses]]\nfunctions = ['other']"),
        ("two/a.cu", call),
    ]);
    assert_eq!(tree.findings(""), ["one/a.cu:2 unchecked-call"]);
}

#[test]
fn a_wrong_declaration_is_named_with_its_place() {
    for (settings, message) in [
        ("extensions = ['*.cuk']", "1:15: `*.cuk` is not an extension"),
        ("extensions = ['py']", "1:15: `py` is Python's"),
        ("rocm-version = 'six'", "1:16: `six` is not a version"),
        ("[[statuses]]\nfamily = 'driver'", "a status needs a `type`"),
        ("[[statuses]]\ntype = 'int'", "2:8: not every `int` is a status"),
        ("[[statuses]]\ntype = 'Status*'", "2:8: `Status*` is not a name"),
        ("[[statuses]]\ntype = 'S'\nfamily = 'drivr'", "3:10: `drivr` is not a status family"),
        ("[[statuses]]\nfunctions = ['f', 'f']", "2:19: `f` is declared twice"),
        ("[[statuses]]\nfunctions = ['cudaFree']", "2:14: `cudaFree` is in the built-in tables"),
        ("[function-table]\n'*_*' = '*'", "2:1: `*_*` must be a name with at most one `*`"),
        ("[function-table]\n'my*' = 'cudaFree'", "2:9: `cudaFree` must have a `*`"),
        ("[function-table]\nmine = 'cudaFre'", "2:8: `cudaFre` is not a function"),
    ] {
        Tree::new(&[("cudacheck.toml", settings)]).run("lint").exits(2).says(message);
    }
}

#[test]
fn explain_covers_the_codes_that_the_headers_call_fatal() {
    for number in [226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911] {
        let text = Tree::new(&[]).run(&format!("explain {number}")).exits(0).stdout;
        let (names, advice) = text.split_once("Usual causes").unwrap();
        assert!(names.contains("cudaError") && names.contains("CUDA_ERROR_"), "{text}");
        assert!(advice.contains("The context is lost"), "{text}");
    }
}
