//! Cython through each part of the interface, and compiled. Its cases are with Python's, in `testdata/python`.

mod support;

use std::env;
use std::process::Command;

use support::cases::{Case, repository};
use support::{Outcome, Tree, windows_encodings};

const EXTERN: &str = "cdef extern from \"cuda_runtime_api.h\":\n    int cudaFree(void* block)\n";
const RELEASE: &str = "cdef release(size_t block):\n    cudaFree(<void*>block)\n";

fn lint(code: &str) -> Outcome {
    Tree::new(&[("a.pyx", &format!("{EXTERN}{code}"))]).run("lint --format json")
}

fn unread_lines(outcome: &Outcome) -> Vec<u64> {
    outcome.json()["not_analysed"].as_array().unwrap().iter().map(|site| site["line"].as_u64().unwrap()).collect()
}

#[test]
fn the_walk_and_the_hook_take_each_ending() {
    let tree = Tree::committed(&[("README.md", "")]);
    ["a.pyx", "b.pxd", "c.pxi"].iter().for_each(|path| tree.write(path, format!("{EXTERN}{RELEASE}")));
    tree.git("add --all");
    let expected = ["a.pyx:4 unchecked-cleanup", "b.pxd:4 unchecked-cleanup", "c.pxi:4 unchecked-cleanup"];
    assert_eq!(tree.findings("."), expected);
    assert_eq!(tree.findings("--hook a.pyx b.pxd c.pxi"), expected);
}

#[test]
fn a_template_is_named_as_skipped() {
    let tree = Tree::new(&[("a.pyx.in", &format!("{EXTERN}{RELEASE}"))]);
    tree.run("lint").exits(0).says("a.pyx.in: was skipped: it is a template of Cython");
}

#[test]
fn a_finding_shows_the_text_as_it_is_written() {
    let tree = Tree::new(&[]);
    for bytes in windows_encodings(&format!("{EXTERN}cdef größe(Größe* ä):\n    cudaFree(<Größe*>ä)\n")) {
        tree.write("a.pyx", bytes);
        tree.run("lint").exits(1).prints("a.pyx:4:5").prints("cudaFree(<Größe*>ä)");
    }
}

#[test]
fn a_baseline_survives_a_change_of_signature() {
    let tree = Tree::new(&[("a.pyx", &format!("{EXTERN}{RELEASE}"))]);
    tree.run("lint --write-baseline known.json").exits(0);
    tree.write("a.pyx", format!("{EXTERN}\n\n{}", RELEASE.replace("cdef", "cpdef void").replace("):", ") except *:")));
    tree.run("lint --baseline known.json").exits(0);
}

#[test]
fn a_half_typed_function_is_counted_and_its_neighbours_are_linted() {
    let unfinished = [
        "cdef int odd(int block\n    cudaFree(0)\n",
        "cdef int odd(int block)\n    cudaFree(0)\n",
        "cdef odd():\n    cudaFree(<void*block)\n",
        "cdef odd():\n    cdef int status = cudaFree(0) +\n    pass\n",
    ];
    for code in unfinished {
        let outcome = lint(&format!("{RELEASE}pass\n{code}pass\n{RELEASE}"));
        assert!(outcome.findings().contains(&"a.pyx:4 unchecked-cleanup".to_owned()), "{code}: {outcome:?}");
        assert!(unread_lines(&outcome).contains(&7), "{code}: {outcome:?}");
    }
}

#[test]
fn long_and_deep_declarations_cost_little() {
    let long = [
        format!("cdef int {}last\n", "a = 1, *b, ".repeat(5000)),
        format!("cdef {}int{} deep\n", "vector[".repeat(20_000), "]".repeat(20_000)),
        format!("x = {}1\n", "<int>".repeat(20_000)),
        format!("cdef enum:\n{}", "    cudaSuccess\n".repeat(20_000)),
    ];
    for code in long {
        assert_eq!(lint(&format!("{RELEASE}{code}")).exits(1).findings(), ["a.pyx:4 unchecked-cleanup"]);
    }
}

#[test]
fn helpers_that_multiply_are_not_followed_for_ever() {
    let helper = |at| format!("cdef h{at}(int s):\n    if s:\n        h{0}(s)\n        h{0}(s)\n", at + 1);
    let helpers: String = (0..200).map(helper).collect();
    let outcome = lint(&format!("{RELEASE}{helpers}def f():\n    h0(cudaFree(NULL))\n"));
    assert_eq!(outcome.exits(1).findings(), ["a.pyx:4 unchecked-cleanup"]);
}

#[test]
fn files_that_include_each_other_share_their_names() {
    let (first, second) = (format!("include \"b.pxi\"\n{EXTERN}"), format!("include \"a.pxi\"\n{RELEASE}"));
    assert_eq!(Tree::new(&[("a.pxi", &first), ("b.pxi", &second)]).findings("."), ["b.pxi:3 unchecked-cleanup"]);
}

/// `fill.pyx` as an extension module, over the stand-in runtime.
struct Extension(Tree);

impl Extension {
    fn tool(&self, variable: &str, default: &str) -> Command {
        let mut command = Command::new(env::var_os(variable).unwrap_or_else(|| default.into()));
        command.current_dir(self.0.path("."));
        command
    }

    fn python(&self, arguments: &[&str]) -> Command {
        let mut command = self.tool("PYTHON", "python3");
        command.args(arguments);
        command
    }

    fn build(&self) {
        Outcome::of(&mut self.python(&["-m", "cython", "-3", "--cplus", "fill.pyx"])).exits(0);
        let headers = Outcome::of(&mut self.python(&["-c", "import sysconfig; print(sysconfig.get_path('include'))"]));
        let stand_in = repository("testdata/stand-in");
        let files = std::fs::read_dir(&stand_in).unwrap().map(|entry| entry.unwrap().path());
        let mut compile = self.tool("CXX", "c++");
        compile.args([
            "-std=c++17",
            "-shared",
            "-fPIC",
            "-o",
            "fill.so",
            "fill.cpp",
            "-I",
            headers.stdout.trim(),
            "-I",
        ]);
        compile.arg(&stand_in).args(files.filter(|path| path.extension().is_some_and(|ending| ending == "cpp")));
        Outcome::of(&mut compile).exits(0);
    }

    /// It prints the byte, and then the last error.
    fn call(&self, function: &str, flags: &[&str]) -> Command {
        let mut command = self.python(flags);
        command.args(["-c", &format!("import fill; print(fill.{function}(), fill.last_error())")]);
        command
    }

    fn call_with_failing_fill(&self, function: &str) -> Outcome {
        Outcome::of(self.call(function, &[]).env("STAND_IN_FAIL", "cudaMemset=1"))
    }
}

#[test]
#[ignore = "needs Cython and Python's headers; .ci/run has them, and runs it"]
fn a_compiled_module_loses_each_reported_failure_until_it_is_fixed() {
    let module = Extension(Case::read(&repository("testdata/python/cython-compiled")).tree());
    module.build();
    for function in ["checked", "discarded", "unread", "asserted", "only_printed"] {
        assert_eq!(Outcome::of(&mut module.call(function, &[])).exits(0).stdout, "7 0\n", "{function}");
    }

    module.call_with_failing_fill("checked").exits(1).says("RuntimeError: CUDA error 1");
    for function in ["discarded", "unread"] {
        let outcome = module.call_with_failing_fill(function).exits(0);
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("0 1\n", ""), "{function}");
    }
    module.call_with_failing_fill("only_printed").exits(0).says("Exception ignored").prints("0 1\n");
    assert_eq!(Outcome::of(&mut module.call("asserted", &["-O"])).exits(0).stdout, "0 0\n");

    module.0.run("lint --fix --unsafe-fixes").exits(1);
    module.build();
    module.call_with_failing_fill("discarded").exits(1).says("RuntimeError: CUDA error 1");
}
