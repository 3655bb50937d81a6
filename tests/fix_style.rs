//! Which check a fix uses, when it declines, and the fixes that rewrite code.

mod support;

use std::fs;
use std::process::Stdio;

use support::cases::repository;
use support::{FAULTY, Tree};

const CHECKS: &str = "#pragma once\n#include <cuda_runtime.h>\n#include <stdlib.h>\n\
    #define MUST(call) do { if ((call) != cudaSuccess) abort(); } while (0)\n\
    #define TRY(call) do { cudaError_t e_ = (call); if (e_ != cudaSuccess) return e_; } while (0)\n";

/// `a.cu` after every fix, beside `check.h`.
#[track_caller]
fn fixed(text: &str) -> String {
    let tree = Tree::new(&[("check.h", CHECKS), ("a.cu", text)]);
    tree.run("lint --fix --unsafe-fixes --exit-zero").exits(0);
    tree.read("a.cu")
}

#[track_caller]
fn assert_becomes(code: &str, wanted: &str) {
    let text = fixed(&format!("#include \"check.h\"\n{code}\n"));
    assert!(text.contains(wanted), "no {wanted:?} in\n{text}");
}

#[test]
fn the_check_is_the_functions_then_the_files_then_an_included_one() {
    let tries = "cudaError_t g() { TRY(cudaSetDevice(0)); return cudaSuccess; }\n";
    let both = "cudaError_t f() { TRY(cudaSetDevice(0)); cudaSetDevice(1); return cudaSuccess; }\n\
        void h() { MUST(cudaSetDevice(0)); }";
    assert_becomes(both, "TRY(cudaSetDevice(1));");
    assert_becomes(
        &format!("{tries}cudaError_t f() {{ cudaSetDevice(1); return cudaSuccess; }}"),
        "TRY(cudaSetDevice(1));",
    );
    // `TRY` returns a status, which this function cannot.
    assert_becomes(&format!("{tries}void f() {{ cudaSetDevice(1); }}"), "MUST(cudaSetDevice(1));");
    let own = "cudaError_t step();\ncudaError_t f() { TRY(step()); cudaSetDevice(1); return cudaSuccess; }";
    assert_becomes(own, "TRY(cudaSetDevice(1));");
    assert_becomes("void f() { k<<<1, 1>>>(); }", "k<<<1, 1>>>(); MUST(cudaGetLastError());");
}

#[test]
fn a_check_under_the_same_condition_as_its_function_needs_no_earlier_use() {
    let header = "#ifdef WITH_GPU\n#include <stdlib.h>\n#define MUST(call) gpu_assert(call)\n\
        inline void gpu_assert(cudaError_t e) { if (e != cudaSuccess) abort(); }\n#endif\n";
    let source = "#ifdef WITH_GPU\n#include \"must.hu\"\nvoid f() { cudaSetDevice(1); }\n#endif\n";
    let tree = Tree::new(&[("must.hu", header), ("a.cu", source)]);
    tree.run("lint --fix --unsafe-fixes").exits(0);
    assert_eq!(tree.read("a.cu"), source.replace("cudaSetDevice(1)", "MUST(cudaSetDevice(1))"));
}

#[test]
fn a_generated_macro_goes_beside_the_projects_checks() {
    let tree = Tree::new(&[("check.h", CHECKS), ("a.cu", &format!("#include \"check.h\"\n{FAULTY}"))]);
    tree.run("lint --fix").exits(0).says("Added a macro to check.h");
    assert!(tree.read("check.h").contains("#define CUDA_CHECK_WARN(") && !tree.path("cuda_check_warn.h").exists());
    assert_eq!(tree.read("a.cu").matches("#include").count(), 1);
}

#[test]
fn a_discarded_call_is_logged_and_never_cleared_whoever_may_read() {
    const READ: &str = "if (cudaGetLastError() != cudaSuccess) abort();";
    for (helper, caller) in [
        ("void step() { cudaSetDevice(0); }", "step();"),
        ("void inner() { cudaSetDevice(0); }\nvoid step() { inner(); }", "if (n) step();"),
        ("struct Step { Step() { cudaSetDevice(0); } };", "Step step;"),
        ("void step() { cudaSetDevice(0); }\nvoid (*table[])() = {step};", "table[n]();"),
        ("#define STEP() do { cudaSetDevice(0); } while (0)", "STEP();"),
    ] {
        let header = format!("#include <cuda_runtime.h>\n{helper}\n");
        let user = |after: &str| format!("#include \"step.h\"\nvoid run(int n) {{ {caller} {after} }}\n");
        for after in [READ, ""] {
            let tree = Tree::new(&[("step.h", &header), ("run.cu", &user(after))]);
            tree.run("lint --fix").exits(0);
            assert!(tree.read("step.h").contains("CUDA_CHECK_LOG(cudaSetDevice(0));"), "{helper}\n{caller} {after}");
            assert!(!tree.read("cuda_check_warn.h").contains("LastError"));
        }
    }
}

/// For the first finding: `safe`, `unsafe`, or why it has no fix.
#[track_caller]
fn verdict(files: &[(&str, &str)]) -> String {
    let finding = Tree::new(files).run("lint --format json").json()["findings"][0].clone();
    match finding["fix"]["safe"].as_bool() {
        Some(is_safe) => if is_safe { "safe" } else { "unsafe" }.into(),
        None => finding["no_fix_reason"].as_str().unwrap().into(),
    }
}

#[test]
fn a_clear_is_safe_only_where_the_function_tolerates_the_failure() {
    let launch = "k<<<1, 1>>>(); if (cudaGetLastError()) abort();";
    for (body, wanted) in [
        ("if (cudaMallocHost(p, 4)) *p = malloc(4);", "safe"),
        (&format!("if (cudaMallocHost(p, 4)) *p = malloc(4); {launch}"), "safe"),
        ("if (cudaSetDevice(1)) puts(\"no\"); work();", "safe"),
        ("if (cudaFree(*p)) puts(\"no\");", "safe"),
        ("if (cudaSetDevice(1)) puts(\"no\");", "unsafe"),
        ("if (cudaSetDevice(1)) has_failed = true; work();", "unsafe"),
        ("if (cudaMalloc(p, 4)) return; work();", "unsafe"),
        ("if (cudaMalloc(p, 4)) throw 1; work();", "unsafe"),
        (&format!("if (cudaSetDevice(1)) puts(\"no\"); {launch}"), "the code goes on to read the last error"),
    ] {
        let found = verdict(&[("a.cu", &format!("void f(void** p) {{ {body} }}\n"))]);
        assert!(found.starts_with(wanted), "{body}: {found}");
    }
}

#[test]
fn a_release_that_a_later_read_checks_is_not_cleared() {
    let text = fixed("void f(void* p) { cudaFree(p); if (cudaGetLastError()) abort(); }\n");
    assert!(text.contains("CUDA_CHECK_LOG(cudaFree(p));"), "{text}");
}

#[test]
fn a_launch_gets_no_mere_log_in_a_project_that_stops() {
    let launch = ("a.cu", "void f() { k<<<1, 1>>>(); }\n");
    assert_eq!(verdict(&[launch]), "unsafe");
    let neighbour = ("b.cu", "void g() { if (cudaSetDevice(0) != cudaSuccess) { puts(\"no\"); exit(1); } }\n");
    assert!(verdict(&[launch, neighbour]).contains("no cure"));
    assert_eq!(verdict(&[launch, ("cudacheck.toml", "[fix]\nlaunch-check = \"LAUNCHED()\"\n")]), "safe");
}

#[test]
fn a_pytorch_extension_gets_the_checks_of_c10() {
    let code = "void f() { cudaSetDevice(0); k<<<1, 1, 0, stream>>>(); }\n";
    let wanted = "#include <c10/cuda/CUDAException.h>\n\
        void f() { C10_CUDA_CHECK(cudaSetDevice(0)); k<<<1, 1, 0, stream>>>(); C10_CUDA_KERNEL_LAUNCH_CHECK(); }\n";
    let include = "#include <torch/extension.h>\n";
    assert_eq!(fixed(&format!("{include}{code}")), format!("{include}{wanted}"));

    let setup = "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('ops', ['csrc/a.cu'])\n";
    let tree = Tree::new(&[("setup.py", setup), ("csrc/a.cu", code), ("tools/b.cu", code)]);
    tree.run("lint --fix --unsafe-fixes").exits(0);
    assert_eq!(tree.read("csrc/a.cu"), wanted);
    assert!(!tree.read("tools/b.cu").contains("C10"));
}

#[test]
fn a_reason_names_no_setting_that_is_set() {
    let settings = ("cudacheck.toml", "[fix]\nlaunch-check = \"LAUNCHED()\"\n");
    let check = "#define LAUNCHED() do { if (cudaGetLastError() != cudaSuccess) throw 1; } while (0)\n";
    let source = "void f() noexcept { k<<<1, 1>>>(); }\n";
    let files = [settings, ("a.cu", &format!("#include \"z.h\"\n{source}")), ("z.h", check)];
    assert_eq!(verdict(&files), "the project's check throws, and no exception may leave this function");
}

#[test]
fn a_python_call_gets_no_raising_check_while_a_lock_is_held() {
    let module = |body: &str| {
        format!(
            "from cuda.bindings import runtime\n\n\ndef check(result):\n    if result[0] != 0:\n        raise RuntimeError\n\n\n\
             def f(lock):\n    check(runtime.cudaSetDevice(0))\n    lock.acquire()\n{body}"
        )
    };
    let guarded = "    try:\n        runtime.cudaSetDevice(1)\n    finally:\n        lock.release()\n";
    assert_eq!(verdict(&[("a.py", &module(guarded))]), "unsafe");
    assert!(
        verdict(&[("a.py", &module("    runtime.cudaSetDevice(1)\n    lock.release()\n"))]).contains("holds a lock")
    );
}

#[test]
fn the_settings_name_macros_and_their_header_for_each_family() {
    let settings = "[fix.cublas]\ncheck-macro = \"BLAS_MUST\"\ninclude = \"<corp/blas.h>\"\n";
    let tree =
        Tree::new(&[("cudacheck.toml", settings), ("a.cu", "void f(cublasHandle_t h) { cublasSetStream(h, 0); }\n")]);
    tree.run("lint --fix").exits(0);
    assert_eq!(
        tree.read("a.cu"),
        "#include <corp/blas.h>\nvoid f(cublasHandle_t h) { BLAS_MUST(cublasSetStream(h, 0)); }\n"
    );

    for (wrong, why) in [
        ("[fix.cublass]\ncheck-macro = \"A\"", "`cublas`"),
        ("[fix.driver]\ninclude = \"a.h\"", "what follows `#include`"),
        ("[fix]\nwarn-macro = \"A\"\n[fix.runtime]\nwarn-macro = \"B\"", "set twice"),
    ] {
        tree.write("cudacheck.toml", wrong);
        tree.run("lint").exits(2).says("cudacheck.toml:").says(why);
    }
}

#[test]
fn init_proposes_the_macros_that_it_finds() {
    let tree =
        Tree::new(&[("check.h", CHECKS), ("a.cu", "#include \"check.h\"\nvoid f() { MUST(cudaSetDevice(0)); }\n")]);
    tree.run("init").exits(0);
    assert!(tree.read("cudacheck.toml").contains("# [fix.runtime]\n# check-macro = \"MUST\"\n"));
}

#[test]
fn faults_in_the_use_of_a_check_are_rewritten() {
    assert_becomes(
        "void f() { assert(cudaSetDevice(0) == cudaSuccess); }",
        "status = cudaSetDevice(0); assert(status ==",
    );
    assert_becomes("void f() { cudaSetDevice(0); MUST(cudaGetLastError()); }", "MUST(cudaSetDevice(0));");
    assert_becomes("void f() { if (cuInit(0) != cudaSuccess) abort(); }", "cuInit(0) != CUDA_SUCCESS");
    assert_becomes(
        "void* f() { void* p; if (!cudaMalloc(&p, 8)) return nullptr; return p; }",
        "if (cudaMalloc(&p, 8) != cudaSuccess)",
    );
}

#[test]
fn a_macro_in_another_file_is_mended_once_for_all_its_uses() {
    let twice =
        "#define LOUD(call) do { if ((call) != cudaSuccess) { puts(cudaGetErrorName(call)); abort(); } } while (0)\n";
    let source = "#include \"loud.h\"\nvoid f(void** p) { LOUD(cudaMalloc(p, 8)); }\nvoid g(void** p) { LOUD(cudaMalloc(p, 9)); }\n";
    let tree = Tree::new(&[("loud.h", twice), ("a.cu", source)]);
    let fix = tree.run("lint --format json").json()["findings"][0]["fix"].clone();
    assert_eq!((fix["edits"].as_array().unwrap().len(), &fix["other_edits"][0]["path"]), (0, &"loud.h".into()));
    tree.run("lint --fix --unsafe-fixes").exits(0);
    assert_eq!((tree.read("loud.h").matches("(call)").count(), tree.read("a.cu").as_str()), (2, source));
}

#[test]
fn runs_at_the_same_time_lose_no_macro() {
    let calls = [("cudaFree(p)", "CUDA_CHECK_WARN"), ("cuInit(0)", "CU_CHECK_WARN"), ("nvmlInit()", "NVML_CHECK_WARN")];
    for _ in 0..10 {
        let tree = Tree::new(&[]);
        calls
            .iter()
            .for_each(|(call, name)| tree.write(format!("{name}.cu"), format!("void f(void* p) {{ {call}; }}\n")));
        let start = |(_, name)| tree.command(&format!("lint --fix {name}.cu")).stderr(Stdio::null()).spawn().unwrap();
        assert!(calls.map(start).iter_mut().all(|run| run.wait().unwrap().success()));
        let header = tree.read("cuda_check_warn.h");
        assert!(calls.iter().all(|(_, name)| header.contains(&format!("#define {name}("))), "{header}");
    }
}

#[test]
fn a_header_of_format_1_is_used_and_extended() {
    let old = fs::read_to_string(repository("testdata/released/cuda_check_warn.1.h")).unwrap();
    let tree = Tree::new(&[("cuda_check_warn.h", &old), ("src/a.cu", "void f(void* p) { cudaFree(p); cuInit(0); }\n")]);
    tree.run("lint --fix").exits(0);
    let (header, source) = (tree.read("cuda_check_warn.h"), tree.read("src/a.cu"));
    assert!(source.starts_with("#include \"../cuda_check_warn.h\"\n") && source.contains("CU_CHECK_WARN(cuInit(0));"));
    let added = header.lines().filter(|line| !old.contains(line)).collect::<Vec<_>>().join("\n");
    assert!(old.lines().all(|line| header.contains(line)));
    assert!(added.contains("#define CU_CHECK_WARN(") && !added.contains("#define CUDA_CHECK_WARN("), "{added}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_diff_of_a_name_that_is_not_utf_8_applies() {
    use std::os::unix::ffi::OsStrExt;
    let name = std::ffi::OsStr::from_bytes(b"caf\xE9.cu");
    let tree = Tree::committed(&[]);
    tree.write(name, FAULTY);
    tree.write("fixes.patch", tree.command("lint --diff").output().unwrap().stdout);
    tree.git("apply fixes.patch");
    assert!(fs::read_to_string(tree.path(name)).unwrap().contains("CUDA_CHECK_WARN(cudaFree(p));"));
}

#[test]
fn a_use_with_a_directive_inside_is_not_copied() {
    let code = "void f() {\n  MUST(cudaSetDevice(0)\n#ifdef NEVER\n#endif\n  );\n  cudaSetDevice(1);\n}";
    assert_becomes(code, "MUST(cudaSetDevice(1));");
}

#[test]
fn a_check_for_device_code_is_not_put_into_host_code() {
    for marker in ["__device__", "ON_GPU"] {
        let code = format!(
            "#define ON_GPU __device__ inline\n\
             {marker} void verify(cudaError_t code) {{ if (code != cudaSuccess) abort(); }}\n\
             #define VERIFY(call) {{ verify(call); }}\n\
             __global__ void parent() {{ VERIFY(cudaGetDevice(0)); verify(cudaGetDevice(0)); }}\n\
             void f() {{ cudaSetDevice(1); }}"
        );
        assert_becomes(&code, "MUST(cudaSetDevice(1));");
    }
}

#[test]
fn a_header_that_leans_on_its_includer_means_the_projects_own_check() {
    let check = "#define checkCudaErrors(call) do { if ((call) != cudaSuccess) throw 1; } while (0)\n";
    let header =
        "inline void f() { checkCudaErrors(cudaSetDevice(0)); }\ninline void g() noexcept { cudaSetDevice(1); }\n";
    let tree =
        Tree::new(&[("check.h", check), ("util.h", header), ("a.cu", "#include \"check.h\"\n#include \"util.h\"\n")]);
    tree.run("lint --fix --unsafe-fixes --exit-zero").exits(0);
    assert!(tree.read("util.h").contains("noexcept { CUDA_CHECK_LOG(cudaSetDevice(1)); }"), "{}", tree.read("util.h"));
}

#[test]
fn an_example_adds_no_macro_to_a_public_header() {
    let (api, example) =
        ("#include <cuda_runtime.h>\nvoid api(cudaStream_t);\n", format!("#include <lib/api.h>\n{FAULTY}"));
    let tree = Tree::new(&[("BUILD", ""), ("include/lib/api.h", api), ("examples/a.cu", &example)]);
    tree.run("lint --fix").exits(0);
    assert_eq!(tree.read("include/lib/api.h"), api);
    assert!(tree.read("examples/a.cu").contains("#define CUDA_CHECK_WARN("));
}

#[test]
fn a_diff_shows_the_fixes_that_others_make_way_for() {
    let twice =
        "#define LOUD(call) do { if ((call) != cudaSuccess) { puts(cudaGetErrorName(call)); abort(); } } while (0)\n";
    let source = "#include \"loud.h\"\nvoid f(void** p) { LOUD(cudaMalloc(p, 8)); k<<<1, 1>>>(); }\n";
    let files = [("loud.h", twice), ("a.cu", source), ("b.cu", FAULTY)];
    let [fixed, patched] = [(); 2].map(|()| Tree::committed(&files));
    fixed.run("lint --fix --unsafe-fixes --exit-zero").exits(0);
    patched.write("fixes.patch", patched.run("lint --diff --unsafe-fixes").exits(1).stdout);
    patched.git("apply fixes.patch");
    patched.run("lint --diff --unsafe-fixes").exits(0);
    assert!(patched.read("a.cu").contains("LOUD(cudaGetLastError());"));
    for path in ["loud.h", "a.cu", "b.cu", "cuda_check_warn.h"] {
        assert_eq!(patched.read(path), fixed.read(path), "{path}");
    }
}

#[test]
fn a_check_that_throws_is_not_used_where_a_compile_command_turns_exceptions_off() {
    let check = "#pragma once\n#include <cuda_runtime.h>\n\
        #define MUST(call) do { if ((call) != cudaSuccess) throw 1; } while (0)\n";
    let code = "#include \"check.h\"\nvoid f(int* p) { cudaMemset(p, 0, 4); }\n";
    let commands = r#"[{"directory": ".", "file": "a.cu", "command": "nvcc -Xcompiler=-fno-exceptions a.cu"},
        {"directory": ".", "file": "b.cu", "command": "nvcc b.cu"}]"#;
    let tree = Tree::new(&[("check.h", check), ("a.cu", code), ("b.cu", code), ("compile_commands.json", commands)]);
    tree.run("lint --fix --unsafe-fixes --exit-zero").exits(0);
    assert!(tree.read("a.cu").contains("CUDA_CHECK_LOG(cudaMemset"));
    assert!(tree.read("b.cu").contains("MUST(cudaMemset"));
}
