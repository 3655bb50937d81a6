//! Past a limit, a file or function is refused by name. Below it, even odd code is analysed.

mod support;

use support::{FAULTY, Tree};

fn function(body: &str) -> String {
    format!("void huge(void* p, int n) {{\n{body}\n}}\n")
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

#[track_caller]
fn assert_file_is_refused(text: &str, limit: &str) {
    let tree = Tree::new(&[("huge.cu", text), ("other.cu", FAULTY)]);
    let outcome = tree.run("lint --format json --exit-zero").exits(2).says("huge.cu").says(limit);
    assert_eq!(outcome.findings(), ["other.cu:2 unchecked-cleanup"]);
}

#[track_caller]
fn assert_function_is_refused(text: &str, limit: &str) {
    let tree = Tree::new(&[("huge.cu", &format!("{FAULTY}{text}"))]);
    let outcome = tree.run("lint --format json").exits(2).says("huge.cu:").says("`huge` was not analysed").says(limit);
    assert_eq!(outcome.findings(), ["huge.cu:2 unchecked-cleanup"]);
}

#[track_caller]
fn assert_is_analysed(text: &str, findings: usize) {
    let report = Tree::new(&[("huge.cu", text)]).run("lint --format json --exit-zero").exits(0).json();
    assert_eq!(report["summary"]["sites_not_analysed"], 0);
    assert_eq!(report["summary"]["findings"], findings);
}

#[test]
fn a_file_too_large_to_read() {
    let tree = Tree::new(&[("other.cu", FAULTY)]);
    std::fs::File::create(tree.path("huge.cu")).unwrap().set_len(129 << 20).unwrap();
    tree.run("lint").exits(2).says("huge.cu: is larger than the limit of 128 MiB").prints("other.cu");
}

#[test]
fn a_large_table_is_refused_only_beside_cuda() {
    let table = format!("int table[] = {{{}}};\n", "1234567,".repeat(17 << 17));
    assert_file_is_refused(&format!("{table}{FAULTY}"), "limit of 16 MiB");
    assert_is_analysed(&table, 0);
}

#[test]
fn nested_blocks() {
    assert_is_analysed(&function(&nested("if (n) {", "cudaFree(p);", "}", 100)), 1);
    assert_function_is_refused(&function(&nested("{", "cudaFree(p);", "}", 100_000)), "limit of 256 levels");
    assert_function_is_refused(&function(&nested("while (n) ", "cudaFree(p);", "", 100_000)), "limit of 256 levels");
}

#[test]
fn nested_brackets() {
    assert_is_analysed(&function(&(nested("(", "cudaFree(p)", ")", 100) + ";")), 1);
    for (open, close) in [("(", ")"), ("g(", ")"), ("a[", "]"), ("[&] {", ";}()")] {
        assert_function_is_refused(&function(&(nested(open, "cudaFree(p)", close, 100_000) + ";")), "the limit of");
    }
}

#[test]
fn nested_namespaces() {
    assert_is_analysed(&nested("namespace n {", FAULTY, "}", 100), 1);
    assert_file_is_refused(&nested("namespace n {", FAULTY, "}", 100_000), "limit of 256 levels");
}

#[test]
fn nested_conditionals() {
    assert_is_analysed(&nested("#if A\n", FAULTY, "#endif\n", 200), 1);
    assert_file_is_refused(&nested("#if A\n", FAULTY, "#endif\n", 5000), "`#if` deeper than the limit of 256");
}

#[test]
fn many_conditionals() {
    let pairs = numbered(300, |i| format!("#if A{i}\ncudaFree(g());\n#else\ncudaFreeHost(g());\n#endif\n"));
    assert_is_analysed(&function(&pairs), 600);
    let arms = |count| format!("#if A\n{}#endif", numbered(count, |i| format!("#elif A{i}\ncudaFree(p);\n")));
    assert_is_analysed(&function(&arms(100)), 100);
    assert_file_is_refused(&function(&arms(1000)), "limit of 128 passes");
}

#[test]
fn a_long_else_if_chain_is_not_nesting() {
    let chain = numbered(20_000, |i| format!("if (n == {i}) cudaFree(p); else\n"));
    assert_is_analysed(&function(&(chain + "return;")), 20_000);
}

#[test]
fn one_long_line_is_reported_in_every_format() {
    let tree = Tree::new(&[("a.cu", &function(&format!("{}cudaFree(p);", "n = 1; ".repeat(43_000))))]);
    assert_eq!(tree.run("lint --format json").exits(1).json()["findings"][0]["column"], 301_001);
    for format in ["human", "concise", "sarif", "github", "gitlab"] {
        let output = tree.run(&format!("lint --format {format}")).exits(1).prints("cudaFree").stdout;
        assert!(output.len() < 200_000, "{format} prints the whole line");
    }
}

#[test]
fn an_argument_that_doubles_at_each_level() {
    let body = nested("TWICE(", "cudaFree(p)", ")", 60) + ";";
    assert_function_is_refused(&format!("#define TWICE(x) do {{ x; x; }} while (0)\n{}", function(&body)), "events");
}

#[test]
fn a_macro_that_doubles_at_each_level() {
    let macros = numbered(60, |i| format!("#define M{}(x) M{i}(x); M{i}(x)\n", i + 1));
    assert_function_is_refused(&format!("#define M0(x) x\n{macros}{}", function("M60(cudaFree(p));")), "the limit of");
}

#[test]
fn many_status_variables() {
    let tested = numbered(2000, |i| format!("cudaError_t e{i} = cudaMemset(p, 0, 4);\nif (e{i}) puts(\"no\");\n"));
    assert_is_analysed(&function(&tested), 2000);
}

#[test]
fn many_statuses_at_once() {
    let stores = numbered(500, |i| format!("cudaError_t e{i} = cudaMemset(p, 0, 4);\n"));
    assert_is_analysed(&function(&(stores + &numbered(500, |i| format!("if (e{i}) abort();\n")))), 0);
}

/// Each of these is followed to the function's end, so the work grows with the square of their number.
#[test]
fn many_values_to_follow() {
    let all = |line: &dyn Fn(usize) -> String| numbered(1000, line);
    let allocations = all(&|i| format!("void* a{i}; (void)cudaMalloc(&a{i}, 4);\n"));
    let releases = |name: &str| all(&|i| format!("(void){name}(a{i});\n"));
    assert_is_analysed(&function(&allocations), 1000);
    assert_is_analysed(&function(&(allocations.clone() + &releases("cudaFree"))), 0);
    assert_is_analysed(&function(&(allocations.clone() + &releases("cudaFreeHost"))), 1000);
    let launch = |i| format!("k<<<1, 1>>>(); if (n > {i} && cudaGetLastError()) abort();\n");
    assert_is_analysed(&function(&all(&launch)), 1000);
}

#[test]
fn a_macro_that_is_defined_again_and_again() {
    let body = |i: usize| ["(x)", "if (x) abort()"][i % 2];
    let uses = numbered(1000, |i| format!("#define M(x) {}\nvoid f{i}() {{ M(cudaFree(p)); }}\n#undef M\n", body(i)));
    assert_is_analysed(&uses, 500);
}

#[test]
fn many_classes() {
    let check = "#define CHECK(x) if ((x) != cudaSuccess) { (void)cudaGetLastError(); throw 1; }\n";
    let bases = "struct B0 { ~B0() noexcept(false); };\nstruct B1 {};\n";
    let throwing =
        numbered(4000, |i| format!("struct C{i} final : B{} {{ ~C{i}() {{ CHECK(cudaFree(p)); }} }};\n", i % 2));
    assert_is_analysed(&format!("{check}{bases}{throwing}"), 2000);
    let owners = numbered(4000, |i| {
        format!("struct C{i} {{ void* p; C{i}() {{ (void)cudaMalloc(&p, 4); }} ~C{i}() {{ free(p); }} }};\n")
    });
    assert_is_analysed(&owners, 4000);
    let methods =
        numbered(5000, |i| format!("struct C{i} {{ cudaError_t m{i}(); }};\nvoid f{i}(C{i}& o) {{ o.m{i}(); }}\n"));
    assert_is_analysed(&methods, 5000);
}

#[test]
fn many_managed_globals() {
    let globals = numbered(1000, |i| format!("__managed__ int m{i};\n"));
    assert_is_analysed(&(globals + &function("k<<<1, 1>>>(); if (cudaGetLastError()) abort(); m999 = 1;")), 1);
}

#[test]
fn a_forgotten_flag_makes_no_leak() {
    let allocations = numbered(40, |i| format!("void* a{i}; bool f{i} = g(); if (f{i}) (void)cudaMalloc(&a{i}, 4);\n"));
    let releases = numbered(40, |i| format!("if (f{i}) (void)cudaFree(a{i});\n"));
    assert_is_analysed(&function(&(allocations + &releases)), 0);
}

#[test]
fn too_much_work_for_one_function() {
    let stores = numbered(4000, |i| format!("cudaError_t e{i} = cudaMemset(p, 0, 4);\n"));
    let tests = numbered(4000, |i| format!("if (e{i}) puts(\"no\");\n"));
    assert_function_is_refused(&function(&(stores + &tests)), "analysis steps");
}

#[test]
fn ten_thousand_leaks_in_one_loop_are_all_found() {
    let leaks = numbered(10_000, |i| format!("void* a{i}; (void)cudaMalloc(&a{i}, 4);\n"));
    let tree = Tree::new(&[("huge.cu", &function(&format!("while (n--) {{\n{leaks}}}")))]);
    assert_eq!(tree.findings(".").iter().filter(|finding| finding.ends_with("missing-free")).count(), 10_000);
}

#[test]
fn too_many_resources_cost_only_the_rules_on_values() {
    let leaks = numbered(10_000, |i| format!("void* a{i}; if (n == {i}) (void)cudaMalloc(&a{i}, 4);\n"));
    let tree = Tree::new(&[("huge.cu", &function(&format!("cudaSetDevice(0);\n{leaks}")))]);
    assert_eq!(tree.findings("."), ["huge.cu:2 unchecked-call"]);
    tree.run("lint --statistics").exits(1).says("huge");
}

#[test]
fn a_field_with_too_many_users_is_counted() {
    let methods = numbered(210, |i| format!("void m{i}() {{ (void)cudaMemset(z, {i}, 4); }}\n"));
    let class = format!("struct S {{ void* z; S() {{ (void)cudaMalloc(&z, 4); }} ~S() {{}}\n{methods}}};\n");
    let report = Tree::new(&[("a.cu", &class)]).run("lint --format json").json();
    assert_eq!(report["summary"]["limits_reached"], 1);
}

#[test]
fn a_chain_of_aliases_is_followed_or_counted() {
    let lint = |length: usize| {
        let aliases = numbered(length, |i| format!("#define a{} a{i}\n", i + 1));
        let text = format!("#define a0 cudaFree\n{aliases}void f(void* p) {{ a{length}(p); (void)cudaFree(0); }}\n");
        let summary = &Tree::new(&[("a.cu", &text)]).run("lint --format json").json()["summary"];
        ["findings", "limits_reached"].map(|count| summary[count].as_u64().unwrap())
    };
    assert_eq!([lint(8), lint(9)], [[1, 0], [0, 1]]);
}

#[test]
fn too_many_statements_or_declarations() {
    assert_function_is_refused(&function(&format!("cudaFree(p);{}", ";".repeat(1_100_000))), "1000000 events");
    assert_function_is_refused(&function(&format!("cudaFree(p); int {}b;", "a,".repeat(1_100_000))), "1000000 events");
    assert_file_is_refused(&format!("{FAULTY}{}", "{}".repeat(1_100_000)), "limit of 1000000 declarations");
}

#[test]
fn too_much_work_for_one_file() {
    let users = numbered(1000, |i| format!("void f{i}() {{ MANY(p); }}\n"));
    assert_file_is_refused(&format!("#define MANY(x) {}\n{users}", "cudaFree(x);".repeat(4000)), "events in all");
    let stores = numbered(4000, |i| format!("cudaError_t e{i} = cudaMemset(p, 0, 4);\n"));
    let tests = numbered(4000, |i| format!("if (e{i}) puts(\"no\");\n"));
    assert_file_is_refused(&function(&(stores + &tests)).repeat(5), "analysis steps in all");
}

#[test]
fn noise_ends() {
    let mut rng = fastrand::Rng::with_seed(1);
    let words: Vec<&str> = "cudaFree ( ) { } [ ] < > <<< >>> ; , = ? : p if else for return \n".split(' ').collect();
    let noise: String = (0..300_000).flat_map(|_| [words[rng.usize(..words.len())], " "]).collect();
    let outcome = Tree::new(&[("a.cu", FAULTY), ("noise.cu", &noise)]).run("lint --format json");
    assert!(!outcome.stderr.contains("cudacheck has a bug"), "{}", outcome.stderr);
    assert_eq!(outcome.findings()[0], "a.cu:2 unchecked-cleanup");
}

#[test]
fn a_chain_of_calls_has_no_limit_of_depth() {
    let chain = |last: &str| {
        let links = numbered(5000, |i| format!("void f{}() {{ f{i}(); }}\n", i + 1));
        format!("void f0() {{ {last} }}\n{links}")
    };
    let launch = "k<<<1, 1>>>();";
    let check = "if (cudaGetLastError()) abort();";
    assert_is_analysed(&format!("{}void top() {{ {launch} f5000(); }}", chain(check)), 0);
    assert_is_analysed(&format!("{}void top() {{ {launch} f5000(); }}", chain("")), 1);
    assert_is_analysed(&format!("{}void top() {{ f5000(); {check} }}", chain(launch)), 0);
    assert_is_analysed(&format!("{}void top() {{ f5000(); }}", chain(launch)), 1);
}

#[test]
fn a_ring_of_calls_reaches_a_fixed_point() {
    let ring = |in_first: &str| {
        let links = numbered(1000, |i| format!("void f{}(int n) {{ f{i}(n); }}\n", i + 1));
        format!("void f0(int n) {{ {in_first} if (n) f1000(n - 1); }}\n{links}void top() {{ k<<<1, 1>>>(); f500(3); }}")
    };
    assert_is_analysed(&ring("if (cudaGetLastError()) abort();"), 0);
    assert_is_analysed(&ring(""), 1);
}
