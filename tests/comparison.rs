//! Which findings are new. Each edit goes through all three gates, which must agree.

mod support;

use support::Tree;

type Files<'a> = &'a [(&'a str, &'a str)];

const CHECK: &str = "#define CK(x) do { cudaError_t e = (x); if (e != cudaSuccess) abort(); } while (0)\n";
const GATES: [&str; 3] = ["--baseline known.json", "--changed-since HEAD", "--hook"];

/// Each statement is on a line of its own, after a first line that includes `CK`.
fn write(tree: &Tree, files: Files) {
    for (path, text) in files {
        let is_unit = path.ends_with(".cu");
        tree.write(
            path,
            if is_unit { format!("#include \"check.h\"\n{}", text.replace("; ", ";\n")) } else { text.to_string() },
        );
    }
}

fn started(before: Files) -> Tree {
    let tree = Tree::new(&[("check.h", CHECK)]);
    write(&tree, before);
    tree.git("init --initial-branch main");
    tree.run("lint --write-baseline known.json").exits(0);
    tree.commit();
    tree
}

/// What the gates report, as `rule: source line`.
#[track_caller]
fn reported(tree: &Tree) -> Vec<String> {
    tree.git("add --all");
    let [found, others @ ..] = GATES.map(|gate| tree.findings(gate));
    assert_eq!(others, [found.clone(), found.clone()], "the gates disagree");
    let with_line = |finding: &String| {
        let (place, rule) = finding.split_once(' ').unwrap();
        let (path, line) = place.split_once(':').unwrap();
        format!("{rule}: {}", tree.read(path).lines().nth(line.parse::<usize>().unwrap() - 1).unwrap().trim())
    };
    found.iter().map(with_line).collect()
}

#[track_caller]
fn brought(before: Files, after: Files) -> Vec<String> {
    let tree = started(before);
    for (path, _) in before.iter().filter(|(path, _)| after.iter().all(|(kept, _)| kept != path)) {
        tree.git(&format!("rm {path}"));
    }
    write(&tree, after);
    assert!(!tree.findings("").is_empty(), "nothing is found in {after:?}");
    reported(&tree)
}

#[track_caller]
fn assert_harmless(before: &str, afters: &[&str]) {
    let faults = afters.iter().map(|after| (after, brought(&[("a.cu", before)], &[("a.cu", after)])));
    let faults: Vec<_> = faults.filter(|(_, found)| !found.is_empty()).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

/// Each edit with the start of the one finding that it brings.
#[track_caller]
fn assert_harmful(before: &str, afters: &[(&str, &str)]) {
    let faults = afters.iter().map(|(after, new)| (after, new, brought(&[("a.cu", before)], &[("a.cu", after)])));
    let faults: Vec<_> = faults.filter(|(_, new, found)| found.len() != 1 || !found[0].starts_with(**new)).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

const STEP: &str = "void step(float* p) { prepare(p); advance<<<1, 32>>>(p); cudaFree(p); finish(); }";
const NONE: [&str; 0] = [];

#[test]
fn old_findings_survive_new_names_arguments_and_layout() {
    assert_harmless(
        STEP,
        &[
            "void run_step(float* p) { prepare(p); advance<<<1, 32>>>(p, 2); cudaFree(p); finish(); }",
            "void step(float* cells) { prepare(cells); advance<<<1, 32>>>(cells); cudaFree(cells); finish(); }",
            "void go(float* q) { set_up(q); march<<<1, 32>>>(q); cudaFree(q); done(); }",
            "void step(float* p) { prepare(p); march<<<1, 32>>>(p); cudaFree(p); finish(); }",
            "void go(S s, int n) { log(n); prepare(s.p); advance<float><<<n, 64, 0, s.s>>>(s.p, n); cudaFree(s.p); finish(); }",
            "void step(float* p) { prepare(p); advance<<<grid(p), 32>>>(p); cudaFree(base(p)); finish(); }",
            "namespace n { template <class T> void S<T>::step(T* p) { prepare(p); advance<<<1, 32>>>(p); cudaFree(p); finish(); } }",
            "void step(float* p) { if (p) { prepare(p); advance<<<1, 32>>>(p); cudaFree(p); } finish(); }",
            "void step (float *p)\r\n{\r\n\tprepare (p);\r\n\tadvance << <1,\r\n32>> > (p); /* why */ cudaFree (p);\r\nfinish ();\r\n}",
            "void step(float* p) { one(); advance<<<1, 32>>>(p); two(); cudaFree(p); three(); }",
            "void step(float* p, float* q) { prepare(p); advance<<<1, 32>>>(p); CK(cudaFree(q)); cudaFree(p); finish(); }",
            "void drop(float* q) { cudaFree(q); }\nvoid step(float* p) { prepare(p); advance<<<1, 32>>>(p); drop(p); finish(); }",
            "void inner(float* p) { prepare(p); advance<<<1, 32>>>(p); cudaFree(p); finish(); }\nvoid step(float* p) { inner(p); }",
        ],
    );
}

#[test]
fn functions_may_be_reordered_and_renamed_together() {
    let before = "void a(void* p) { cudaFree(p); }\nvoid b(void* p) { cudaFree(p); }\nvoid c() { cudaSetDevice(0); }";
    assert_harmless(
        before,
        &[
            "void c() { cudaSetDevice(0); }\nvoid b(void* p) { cudaFree(p); }\nvoid a(void* p) { cudaFree(p); }",
            "void z(int n) { cudaSetDevice(n); }\nvoid y(void* q) { cudaFree(q); }\nvoid x(void* r) { cudaFree(r); }",
        ],
    );
    let methods = "void A::run() { one(); cudaFree(a); }\nvoid B::run() { two(); cudaFree(b); }";
    assert_harmless(methods, &["void A::stop() { one(); cudaFree(a_); }\nvoid B::run() { two(); cudaFree(b); }"]);
}

#[test]
fn a_further_call_or_a_copy_is_new() {
    let with = |code: &str| STEP.replace("finish();", &format!("finish(); {code}"));
    assert_harmful(
        STEP,
        &[
            (&with("cudaFree(q);"), "unchecked-cleanup: cudaFree(q)"),
            (&with("advance<<<2, 32>>>(q);"), "unchecked-launch: advance<<<2"),
            (&STEP.replace("prepare(p);", "prepare(p); cudaFree(q);"), "unchecked-cleanup: cudaFree(q)"),
            (&with("cudaFree(q);").replace("step", "go"), "unchecked-cleanup: cudaFree(q)"),
            (&format!("void other(float* p) {{ cudaFree(p); }}\n{STEP}"), "unchecked-cleanup: void other"),
            (&format!("void step(int* p) {{ cudaFree(p); }}\n{STEP}"), "unchecked-cleanup: void step(int"),
            (&STEP.replace("cudaFree", "cudaFreeHost"), "unchecked-cleanup: cudaFreeHost"),
        ],
    );
    assert_eq!(brought(&[("a.cu", STEP)], &[("a.cu", STEP), ("b.cu", STEP)]).len(), 2);
    assert_eq!(brought(&[("a.cu", STEP)], &[("b.cu", STEP), ("c.cu", STEP)]).len(), 2);
    let twice = format!("{}\n{}", STEP.replace("step", "one"), STEP.replace("step", "two"));
    assert_eq!(brought(&[("a.cu", STEP)], &[("a.cu", &twice)]).len(), 2);
}

#[test]
fn mending_one_finding_pays_for_no_other() {
    let before =
        "void f(void* a, void* b) { one(); cudaFree(a); two(); three(); }\nvoid g(void* a) { four(); five(); }";
    let mended = before.replace("cudaFree(a)", "CK(cudaFree(a))");
    let deleted = before.replace("cudaFree(a); ", "");
    assert_harmful(
        before,
        &[
            (&mended.replace("two();", "cudaFree(b); two();"), "unchecked-cleanup: cudaFree(b)"),
            (&mended.replace("three();", "three(); cudaFree(b);"), "unchecked-cleanup: cudaFree(b)"),
            (&mended.replace("five();", "cudaFree(a); five();"), "unchecked-cleanup: cudaFree(a)"),
            (&deleted.replace("five();", "cudaFree(a); five();"), "unchecked-cleanup: cudaFree(a)"),
            (&format!("{deleted}\nvoid h(void* a) {{ cudaFree(a); }}"), "unchecked-cleanup: void h"),
            ("void g(void* a) { four(); cudaFree(a); five(); }", "unchecked-cleanup: cudaFree(a)"),
            (&before.replace("cudaFree(a)", "(void)cudaFree(a); cudaFree(b)"), "unchecked-cleanup: cudaFree(b)"),
        ],
    );
    assert_harmful(
        "void f() { one(); cudaDeviceSynchronize(); two(); three(); }",
        &[(
            "void f() { one(); CK(cudaDeviceSynchronize()); two(); three(); cudaDeviceSynchronize(); four(); }",
            "unchecked-call",
        )],
    );
    assert_harmful(
        "void f() { one(); cudaFree(a); two(); CK(cudaFree(b)); three(); }",
        &[("void f() { one(); CK(cudaFree(a)); two(); cudaFree(b); three(); }", "unchecked-cleanup: cudaFree(b)")],
    );
    let kernels = "__global__ void one();\n__global__ void two();\n";
    assert_harmful(
        &format!("{kernels}void f() {{ go(); one<<<1, 1>>>(); }}"),
        &[(&format!("{kernels}void f() {{ go(); two<<<1, 1>>>(); }}"), "unchecked-launch: two")],
    );
}

#[test]
fn a_note_that_becomes_a_warning_is_new_but_not_the_reverse() {
    let late = "void f(float** p) { go(); cudaMalloc(p, 4); if (cudaGetLastError() != cudaSuccess) abort(); }";
    let never = "void f(float** p) { go(); cudaMalloc(p, 4); }";
    assert_harmful(late, &[(never, "unchecked-call"), (&never.replace("f(", "g("), "unchecked-call")]);
    assert_harmless(never, &[late]);
    let tested =
        |reaction: &str| format!("void f(void* p) {{ if (cudaHostRegister(p, 1, 0) != cudaSuccess) {reaction}; }}");
    assert_harmful(&tested("throw 1"), &[(&tested("puts(\"no\")"), "uncleared-error")]);
    assert_harmless(&tested("puts(\"no\")"), &[&tested("throw 1")]);
}

const LEAK: &str =
    "int f(int a, int b) { void* p; CK(cudaMalloc(&p, 4)); if (a) return 1; CK(cudaFree(p)); return 0; }";

#[test]
fn a_further_exit_that_leaks_is_new() {
    let second = LEAK.replace("return 1;", "return 1; if (b) return 2;");
    assert_harmful(
        LEAK,
        &[
            (&second, "missing-free"),
            (&LEAK.replace("if (a)", "if (b) return 2; if (a)"), "missing-free"),
            (&second.replace("int f", "int g").replace("&p, 4", "&p, 8"), "missing-free"),
            (&LEAK.replace("CK(cudaFree(p)); ", ""), "missing-free"),
        ],
    );
    assert_harmless(
        LEAK,
        &[
            &LEAK.replace("return 1", "return -1").replace("(a)", "(a > b)"),
            &LEAK.replace("void* p;", "if (b) return 2; void* p;"),
            &LEAK.replace("return 1;", "return 1; if (b) { CK(cudaFree(p)); return 2; }"),
        ],
    );
    let mended = |text: &str| text.replace("return 1;", "{ CK(cudaFree(p)); return 1; }");
    assert_harmless(&second, &[LEAK, &mended(&second), &mended(&second).replace("return 2", "return 3")]);
    assert_harmful(LEAK, &[(&mended(&second), "missing-free")]);
    let open = "int f(int a, int b) { CK(ncclGroupStart()); if (a) return 1; CK(ncclGroupEnd()); return 0; }";
    let open = open.replace("CK(", "(void)(");
    assert_harmful(&open, &[(&open.replace("return 1;", "return 1; if (b) return 2;"), "unbalanced-pair")]);

    let tree = started(&[("a.cu", LEAK)]);
    write(&tree, &[("a.cu", &second)]);
    tree.run("lint --baseline known.json").exits(1).prints("return 2").prints("one of these exits is new");
}

#[test]
fn a_finding_stays_old_inside_any_wrapper() {
    let before = "void f(int a) { void *p, *q; cudaMalloc(&p, 4); if (a) return; cudaMalloc(&q, 8); }";
    let tree = started(&[("a.cu", before)]);
    tree.run("lint --fix --unsafe-fixes").says("2 fixed");
    assert_eq!(tree.findings("--select missing-free").len(), 2);
    assert_eq!(reported(&tree), NONE);
    let wrapped = |name: &str| {
        before.replace("cudaMalloc", &format!("{name}(cudaMalloc")).replace("4)", "4))").replace("8)", "8))")
    };
    assert_harmless(before, &[&wrapped("CK"), &wrapped("gpuErrchk")]);
    assert_harmless(&wrapped("gpuErrchk"), &[&wrapped("CK")]);
}

#[test]
fn findings_follow_their_code_to_other_files() {
    let edited = STEP.replace("(p)", "(q)").replace("* p", "* q");
    for after in [STEP, &edited, &STEP.replace("step", "go"), &edited.replace("step", "go")] {
        assert_eq!(brought(&[("src/a.cu", STEP)], &[("lib/b.cu", after)]), NONE, "{after}");
    }
    let all_renamed = edited.replace("step", "go").replace("advance", "march");
    assert_eq!(brought(&[("src/a.cu", STEP)], &[("lib/b.cu", &all_renamed)]), NONE);
    assert_eq!(brought(&[("a.cu", STEP), ("b.cu", "")], &[("a.cu", ""), ("b.cu", &edited)]), NONE);
    let program = |work: &str| format!("int main() {{ {work} }}");
    let (old, new) = (program("one(); cudaSetDevice(0); two();"), program("three(1); cudaSetDevice(0); four(2);"));
    assert_eq!(brought(&[("old.cu", &old)], &[("new.cu", &new)]).len(), 1);
}

#[test]
fn a_change_in_one_file_can_bring_a_finding_in_another() {
    let user = ("a.cu", "void f(float* p) { go(); CK(cudaMemset(p, 0, 4)); }");
    assert_eq!(
        brought(&[user], &[user, ("check.h", "#define CK(x) (x)\n")]),
        ["unchecked-call: CK(cudaMemset(p, 0, 4));"]
    );

    let launcher = ("start.cu", "void start() { go(); stir<<<1, 1>>>(); }");
    let careful = ("careful.cu", "void start(); void careful() { start(); CK(cudaGetLastError()); }");
    let careless = ("careless.cu", "void start(); void careless() { go(); start(); }");
    assert_eq!(brought(&[launcher, careful], &[launcher]), ["unchecked-launch: stir<<<1, 1>>>();"]);
    assert_eq!(brought(&[launcher, careful], &[launcher, careful, careless]), ["unchecked-launch: start();"]);
    assert_eq!(brought(&[launcher, careless], &[launcher, careful, careless]), NONE);
    let two = ("start.cu", "void start() { go(); stir<<<1, 1>>>(); shake<<<1, 1>>>(); }");
    assert_eq!(brought(&[launcher, careful, careless], &[two, careful, careless]), ["unchecked-launch: start();"]);
}

#[test]
fn a_launch_macro_is_known_by_its_kernel() {
    let launch = |kernel: &str, arguments: &str| format!("hipLaunchKernelGGL({kernel}, 1, 1, 0, 0, {arguments});");
    let file = |body: &str| format!("__global__ void one(int); __global__ void two(int); void f() {{ go(); {body} }}");
    let before = file(&launch("one", "1"));
    assert_harmless(&before, &[&file(&launch("HIP_KERNEL_NAME(one)", "2"))]);
    assert_harmful(&before, &[(&file(&launch("two", "1")), "unchecked-launch")]);
    let helper = format!("void start(int n) {{ size(n); {} }}", launch("one", "n"));
    assert_eq!(brought(&[("a.cu", &before)], &[("a.cu", &file("start(1);")), ("b.cu", &helper)]), NONE);
}

#[test]
fn a_checked_twin_does_not_stand_for_an_edited_call() {
    let before = "void f() { cudaSetDevice(0); one(); CK(cudaSetDevice(0)); two(); }";
    assert_harmless(before, &["void f(int n) { cudaSetDevice(n); one(); CK(cudaSetDevice(0)); two(); }"]);
    let twice = "void f(void* p) { cudaFree(p); one(); cudaFree(p); }";
    assert_harmless(twice, &[&twice.replace("cudaFree(p)", "CK(cudaFree(p))")]);
}

#[test]
fn a_deleted_finding_does_not_pay_for_a_call_that_loses_its_check() {
    let frees = "void f() { go(); cudaFree(a); CK(cudaFree(b)); stop(); }";
    assert_harmful(frees, &[("void f() { go(); cudaFree(b); stop(); }", "unchecked-cleanup")]);
    let leaks = "void f() { void *p, *q; CK(cudaMalloc(&p, 4)); CK(cudaMalloc(&q, 8)); CK(cudaFree(q)); }";
    assert_harmful(leaks, &[("void f() { void *q; CK(cudaMalloc(&q, 8)); }", "missing-free")]);
    let devices = "void f(int n) { cudaSetDevice(0); go(); CK(cudaSetDevice(n)); }";
    assert_harmless(devices, &[&devices.replace("(0)", "(n)")]);
}

#[test]
fn functions_with_the_same_opening_are_not_mixed_up_when_renamed() {
    let opening = "(int first_parameter, int second_parameter, int a) { void* p; CK(cudaMalloc(&p, 4)); \
        CK(cudaMemset(p, first_parameter, second_parameter));";
    let file = |short: &str, long: &str, extra: &str| {
        format!("int {long}{opening} if (a) return 1; return 0{extra}; }}\nint {short}{opening} return 0{extra}; }}")
    };
    assert_harmless(&file("a", "b", ""), &[&file("c", "d", ""), &file("c", "d", " + 1")]);
}

#[test]
fn a_lambda_is_compared_like_a_function() {
    let before = "void f() { auto drop = [&]() { go(); cudaFree(a); stop(); }; drop(); }";
    assert_harmless(before, &[&before.replace("drop", "release").replace("(a)", "(c)"), &before.replace("f()", "g()")]);
    assert_harmful(before, &[(&before.replace("cudaFree(a)", "CK(cudaFree(a)); cudaFree(b)"), "unchecked-cleanup")]);
}

#[test]
fn a_deleted_file_pays_for_no_other() {
    let (old, new) = ("void drop(void* p) { cudaFree(p); }", "void stop(Pool* pool) { wait(); cudaFree(pool->base); }");
    assert_eq!(brought(&[("old.cu", old)], &[("new.cu", new)]).len(), 1);
}

#[test]
fn python_is_compared_alike() {
    let module = |body: &str| format!("from cuda import cudart\n\n{body}\n");
    let count = |after: &str| {
        brought(&[("a.py", &module("def drop(p):\n    cudart.cudaFree(p)"))], &[("a.py", &module(after))]).len()
    };
    assert_eq!(count("def release(block):\n    cudart.cudaFree(block)"), 0);
    assert_eq!(count("def drop(p, p2):\n    cudart.cudaFree(p)\n    cudart.cudaFree(p2)"), 1);
    assert_eq!(count("def drop(p, p2):\n    check(cudart.cudaFree(p))\n    cudart.cudaFree(p2)"), 1);
}

#[test]
fn two_gates_together_do_not_each_pass_one_twin() {
    let tree = started(&[("a.cu", "void f() { one(); cudaDeviceSynchronize(); two(); }")]);
    write(&tree, &[("a.cu", "void f() { three(); cudaDeviceSynchronize(); four(); }")]);
    tree.commit();
    write(&tree, &[("a.cu", "void f() { one(); cudaDeviceSynchronize(); three(); cudaDeviceSynchronize(); four(); }")]);
    assert_eq!(tree.findings("--baseline known.json --changed-since HEAD"), ["a.cu:3 unchecked-call"]);
}
