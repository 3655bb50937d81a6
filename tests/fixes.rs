//! What `--fix` writes: the text, the macro that it chooses, the header, and the bytes that it keeps.

mod support;

use std::fs;

use support::cases::{Case, repository};
use support::{FAULTY, Tree};

const FIXED: &str = "#include \"cuda_check_warn.h\"\nvoid release(void* p) {\n  CUDA_CHECK_WARN(cudaFree(p));\n}\n";
const WARN_MACRO: &str = "#include <stdio.h>\n#define GPU_WARN(call) do { cudaError_t e = (call); \
    if (e != cudaSuccess) { puts(cudaGetErrorString(e)); (void)cudaGetLastError(); } } while (0)\n";

/// `a.cu`, among `others`, after every fix.
#[track_caller]
fn fixed_among(text: &str, others: &[(&str, &str)]) -> String {
    let tree = Tree::new(others);
    tree.write("a.cu", text);
    tree.run("lint --fix --unsafe-fixes a.cu").exits(0);
    tree.read("a.cu")
}

#[track_caller]
fn assert_body_becomes(before: &str, after: &str) {
    let function = |body| format!("void f(void* p, int n) {{\n  {body}\n}}\n");
    let fixed = fixed_among(&function(before), &[]);
    assert_eq!(fixed.trim_start_matches("#include \"cuda_check_warn.h\"\n"), function(after));
}

/// The name that wraps `cudaFree` in a file that starts with `preamble`.
#[track_caller]
fn chosen_macro(preamble: &str, others: &[(&str, &str)]) -> String {
    let fixed = fixed_among(&format!("{preamble}{FAULTY}"), others);
    fixed.lines().find_map(|line| line.strip_suffix("(cudaFree(p));")).unwrap().trim().to_owned()
}

#[test]
fn a_discarded_call_is_wrapped_where_it_stands() {
    assert_eq!(fixed_among(FAULTY, &[]), FIXED);
    assert_body_becomes("if (n) cudaFree(p); else n = 1;", "if (n) CUDA_CHECK_WARN(cudaFree(p)); else n = 1;");
    assert_body_becomes("n ? cudaFree(p) : cudaSuccess;", "CUDA_CHECK_WARN((n ? cudaFree(p) : cudaSuccess));");
    assert_body_becomes("cudaFree( /* ) */\n p ) ;", "CUDA_CHECK_WARN(cudaFree( /* ) */\n p )) ;");
    assert_body_becomes("cuInit(0);", "CU_CHECK_WARN(cuInit(0));");
    assert_body_becomes("nvrtcVersion(&n, &n);", "NVRTC_CHECK_WARN(nvrtcVersion(&n, &n));");
}

#[test]
fn a_clear_is_added_on_the_failing_paths_only() {
    assert_body_becomes(
        "if (cudaFree(p)) {\n    puts(\"no\");\n  }",
        "if (cudaFree(p)) {\n    (void)cudaGetLastError();\n    puts(\"no\");\n  }",
    );
    assert_body_becomes(
        "if (cudaMalloc(&p, 4)) return;\n  keep(p);",
        "if (cudaMalloc(&p, 4)) { (void)cudaGetLastError(); return; }\n  keep(p);",
    );
    assert_body_becomes(
        "auto e = cudaFree(p);\n  if (e == cudaErrorInvalidValue) n = 0;",
        "auto e = cudaFree(p);\n  if (e != cudaSuccess) (void)cudaGetLastError();\n  if (e == cudaErrorInvalidValue) n = 0;",
    );
    assert_body_becomes("if (cudaFree(p) || n) n = 0;", "if (CUDA_CLEAR_ON_FAILURE(cudaFree(p)) || n) n = 0;");
}

#[test]
fn a_launch_gets_a_check() {
    assert_body_becomes("k<<<1, 1>>>(p);", "k<<<1, 1>>>(p);\n  CUDA_CHECK_LOG(cudaPeekAtLastError());");
    assert_body_becomes("if (n) k<<<1, 1>>>(p);", "if (n) { k<<<1, 1>>>(p); CUDA_CHECK_LOG(cudaPeekAtLastError()); }");

    let launch = "void f() { k<<<1, 1>>>(); }\n";
    let own = format!("#define LAUNCHED() do {{ if (cudaGetLastError()) abort(); }} while (0)\n{launch}");
    assert!(fixed_among(&own, &[]).ends_with("k<<<1, 1>>>(); LAUNCHED(); }\n"));
    let settings = [("cudacheck.toml", "[fix]\nlaunch-check = \"VERIFY(cudaPeekAtLastError())\"\n")];
    assert_eq!(fixed_among(launch, &settings), "void f() { k<<<1, 1>>>(); VERIFY(cudaPeekAtLastError()); }\n");
}

#[test]
fn unsafe_fixes_wait_for_their_flag() {
    for (before, after) in [
        ("void f() { k<<<1, 1>>>(); }", "CUDA_CHECK_LOG(cudaPeekAtLastError());"),
        ("S::~S() { C10_CUDA_CHECK(cudaFree(p)); }", "{ CUDA_CHECK_WARN(cudaFree(p)); }"),
        ("void f(void* p) { OK(cudaMallocHost(&p, 4)); OK(cudaFree(p)); }", "OK(cudaFreeHost(p));"),
        (
            "void f() { cudaSetDevice(0); k<<<1, 1>>>(); CUDA_CHECK(cudaGetLastError()); }",
            "CUDA_CHECK(cudaSetDevice(0));",
        ),
    ] {
        let tree = Tree::new(&[("a.cu", before)]);
        tree.run("lint --fix").exits(1);
        assert_eq!(tree.read("a.cu"), before);
        assert!(!tree.path("cuda_check_warn.h").exists());
        tree.run("lint --fix --unsafe-fixes").exits(0);
        assert!(tree.read("a.cu").contains(after), "{}", tree.read("a.cu"));
    }
}

#[test]
fn a_finding_without_a_fix_says_why() {
    for text in [
        "__device__ void f(void* p) { cudaFree(p); }\n",
        "void f() { cudaStreamQuery(0); }\n",
        "void f(int n) { for (; n; cudaSetDevice(--n)) {} }\n",
        "void f(void* p) { cudaFree(p), p = 0; }\n",
        "void f() {\n  cudaSetDevice(\n#ifdef A\n  1\n#else\n  0\n#endif\n  );\n}\n",
    ] {
        let tree = Tree::new(&[("a.cu", text)]);
        let report = tree.run("lint --fix --unsafe-fixes --format json").exits(1).json();
        assert!(report["findings"][0]["no_fix_reason"].is_string(), "{report}");
        assert_eq!(tree.read("a.cu"), text);
    }
}

#[test]
fn the_macro_is_the_settings_then_a_reachable_one_then_generated() {
    let (include, header) = ("#include \"warn.h\"\n", ("warn.h", WARN_MACRO));
    assert_eq!(chosen_macro(include, &[header, ("cudacheck.toml", "[fix]\nwarn-macro = \"MINE\"\n")]), "MINE");
    assert_eq!(chosen_macro(include, &[header]), "GPU_WARN");
    assert_eq!(chosen_macro("#include \"all.h\"\n", &[header, ("all.h", include)]), "GPU_WARN");
    assert_eq!(chosen_macro("", &[header]), "CUDA_CHECK_WARN");
    assert_eq!(chosen_macro(&format!("#ifdef A\n{include}#endif\n"), &[header]), "CUDA_CHECK_WARN");
}

#[test]
fn a_project_macro_must_log_clear_and_carry_on() {
    let (log, clear) = ("puts(cudaGetErrorString(e));", "(void)cudaGetLastError();");
    for (old, new) in [(log, ""), (clear, ""), (clear, "(void)cudaGetLastError(); exit(1);")] {
        let header = WARN_MACRO.replace(old, new);
        assert_eq!(chosen_macro("#include \"warn.h\"\n", &[("warn.h", &header)]), "CUDA_CHECK_WARN", "{header}");
    }
    assert!(fixed_among(&format!("{FAULTY}{WARN_MACRO}"), &[]).contains("  CUDA_CHECK_WARN(cudaFree(p));"));
}

#[test]
fn an_own_macro_neither_captures_a_name_nor_gets_a_bare_comma() {
    for (call, wanted) in [
        ("cudaFree(all[e])", "{ CUDA_CHECK_WARN(cudaFree(all[e])); }"),
        ("cudaFree<pair<int, int>>(p)", "{ GPU_WARN((cudaFree<pair<int, int>>(p))); }"),
    ] {
        let fixed = fixed_among(&format!("{WARN_MACRO}void f(int e) {{ {call}; }}\n"), &[]);
        assert!(fixed.contains(wanted), "{fixed}");
    }
}

#[test]
fn the_check_macro_wraps_runtime_calls_that_are_not_cleanup() {
    let settings = [("cudacheck.toml", "[fix]\ncheck-macro = \"MUST\"\nwarn-macro = \"MAY\"\n")];
    let fixed = fixed_among("void f(void* p) { cudaSetDevice(0); cudaFree(p); cuInit(0); }\n", &settings);
    assert!(fixed.ends_with("{ MUST(cudaSetDevice(0)); MAY(cudaFree(p)); CU_CHECK_WARN(cuInit(0)); }\n"), "{fixed}");
}

#[test]
fn a_name_that_the_project_uses_is_not_taken() {
    let theirs = [("theirs.h", "#define CUDA_CHECK_WARN(call, text) report(call, text)\n")];
    assert_eq!(chosen_macro("#include \"theirs.h\"\n", &theirs), "CUDACHECK_CUDA_CHECK_WARN");
    assert_eq!(chosen_macro("", &theirs), "CUDACHECK_CUDA_CHECK_WARN");
}

#[test]
fn the_header_goes_in_the_root_and_beside_installable_files() {
    let tree = Tree::committed(&[("a.cu", FAULTY), ("src/deep/b.cu", FAULTY), ("include/gpu/c.h", FAULTY)]);
    tree.run("lint --fix").exits(0).says("Created cuda_check_warn.h").says("Created include/gpu/cuda_check_warn.h");
    assert_eq!(tree.read("a.cu"), FIXED);
    assert_eq!(tree.read("src/deep/b.cu"), FIXED.replace("\"cuda", "\"../../cuda"));
    assert_eq!(tree.read("include/gpu/c.h"), FIXED);
    assert_eq!(tree.read("include/gpu/cuda_check_warn.h"), tree.read("cuda_check_warn.h"));
}

#[test]
fn the_header_goes_to_the_top_of_the_sources_wherever_the_run_starts() {
    let tree = Tree::committed(&[("src/a.cu", FAULTY)]);
    tree.run_in("src", "lint --fix").exits(0);
    assert_eq!(tree.read("src/a.cu"), FIXED);
    assert!(tree.read("src/cuda_check_warn.h").contains("#ifndef CUDA_CHECK_WARN\n"));
}

#[test]
fn a_later_run_adds_to_the_header_and_includes_it_once() {
    let tree = Tree::new(&[("a.cu", FAULTY)]);
    tree.run("lint --fix").exits(0);
    tree.write("a.cu", format!("{FIXED}void more(void* p) {{ cuInit(0); cudaFree(p); }}\n"));
    tree.run("lint --fix").exits(0);
    let more = "void more(void* p) { CU_CHECK_WARN(cuInit(0)); CUDA_CHECK_WARN(cudaFree(p)); }\n";
    assert_eq!(tree.read("a.cu"), format!("{FIXED}{more}"));
    let header = tree.read("cuda_check_warn.h");
    assert_eq!(["#define CU_CHECK_WARN(", "#define CUDA_CHECK_WARN("].map(|it| header.matches(it).count()), [1, 1]);
}

#[test]
fn an_existing_header_can_hold_the_macros() {
    let existing = "#pragma once\nint helper();\n";
    let settings = ("cudacheck.toml", "[fix]\nheader = \"common/util.h\"\n");
    let including = |text: &str| format!("#include \"../common/util.h\"\n{text}");
    let tree = Tree::new(&[settings, ("common/util.h", existing), ("src/a.cu", FAULTY)]);
    tree.write("src/b.cu", including(FAULTY));
    tree.run("lint --fix").exits(0);
    let fixed = including(FIXED.split_once('\n').unwrap().1);
    assert_eq!([tree.read("src/a.cu"), tree.read("src/b.cu")], [fixed.clone(), fixed]);
    let header = tree.read("common/util.h");
    assert!(existing.lines().chain(["#define CUDA_CHECK_WARN("]).all(|line| header.contains(line)), "{header}");
    assert!(!tree.path("cuda_check_warn.h").exists());
}

#[test]
fn the_include_follows_what_must_come_first() {
    for (above, closing) in [
        ("// Copyright.\n// Licence.\n", ""),
        ("/* Copyright.\n */\n", ""),
        ("#include \"stdafx.h\"\n", ""),
        ("#define _GNU_SOURCE\n#include <stdlib.h>\n", ""),
        ("#pragma once\n", ""),
        ("#ifndef GUARD\n#define GUARD\n", "#endif\n"),
        ("#ifdef WITH_CUDA\n#include <cuda_runtime.h>\n#endif\n", ""),
    ] {
        assert_eq!(fixed_among(&format!("{above}{FAULTY}{closing}"), &[]), format!("{above}{FIXED}{closing}"));
    }
}

#[test]
fn every_other_byte_stays() {
    type Save = fn(&str) -> Vec<u8>;
    fn followed_by(text: &str, tail: &[u8]) -> Vec<u8> {
        [text.as_bytes(), tail].concat()
    }
    let ways: [(&str, Save); 10] = [
        ("CRLF", |text| text.replace('\n', "\r\n").into()),
        ("CR", |text| text.replace('\n', "\r").into()),
        ("tabs", |text| text.replace("  ", "\t").into()),
        ("no final newline", |text| text.trim_end().into()),
        ("BOM", |text| format!("\u{feff}{text}").into()),
        ("UTF-16LE", |text| format!("\u{feff}{text}// 🙂").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", |text| format!("\u{feff}{text}// 🙂").encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("Latin-1", |text| followed_by(text, b"// lib\xE9r\xE9 \x81\xFF\n")),
        ("GBK", |text| followed_by(text, b"// \xCA\xCD\xB7\xC5\xCF\xD4\xB4\xE6\n")),
        ("DOS end of file", |text| followed_by(text, b"\x1A")),
    ];
    for (name, save) in ways {
        let tree = Tree::new(&[]);
        tree.write("a.cu", save(FAULTY));
        tree.run("lint --fix").exits(0);
        assert_eq!(fs::read(tree.path("a.cu")).unwrap(), save(FIXED), "{name}");
    }
}

#[test]
fn a_fix_is_spliced_between_characters_of_any_encoding() {
    let among_words =
        |text: &str| text.replace("(p)", "(/* 解放 */ p)").replace("\n  ", "\n  /* 表示 */ ").replace('\n', "\r\n");
    let save = |label: &str, text: &str| match encoding_rs::Encoding::for_label(label.as_bytes()).unwrap() {
        encoding if encoding == encoding_rs::UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        encoding => encoding.encode(text).0.into_owned(),
    };
    for (saved_as, setting) in
        [("gbk", "utf-8"), ("gbk", "gbk"), ("sjis", "utf-8"), ("sjis", "sjis"), ("utf-16be", "utf-16be")]
    {
        let [before, after] = [FAULTY, FIXED].map(|text| save(saved_as, &among_words(text)));
        let tree = Tree::new(&[("cudacheck.toml", &format!("encoding = '{setting}'"))]);
        tree.write("a.cu", &before);

        let mut from_stdin = tree.command("lint --fix --stdin-filename a.cu -");
        let piped = from_stdin.stdin(fs::File::open(tree.path("a.cu")).unwrap()).output().unwrap();
        assert_eq!(piped.stdout, after, "{saved_as} as {setting}");
        // It holds the file open.
        drop(from_stdin);

        tree.run("lint --fix").exits(0);
        assert_eq!(fs::read(tree.path("a.cu")).unwrap(), after, "{saved_as} as {setting}");
    }
}

#[test]
fn added_lines_follow_the_files_line_ends_and_indentation() {
    let macro_with = |clear: &str| {
        format!("#define TRY(p) \\\r\n\tif (cudaFree(p)) {{ \\\r\n{clear}\t\tputs(\"no\"); \\\r\n\t}}\r\n")
    };
    assert_eq!(fixed_among(&macro_with(""), &[]), macro_with("\t\t(void)cudaGetLastError(); \\\r\n"));
}

#[cfg(unix)]
#[test]
fn the_mode_and_a_link_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let tree = Tree::new(&[("real/a.cu", FAULTY)]);
    fs::set_permissions(tree.path("real/a.cu"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("real/a.cu", tree.path("link.cu")).unwrap();
    tree.run("lint --fix link.cu").exits(0);
    assert!(tree.path("link.cu").is_symlink());
    assert_eq!(tree.read("real/a.cu"), FIXED);
    assert_eq!(fs::metadata(tree.path("real/a.cu")).unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(tree.read("real/cuda_check_warn.h"), tree.read("cuda_check_warn.h"));
}

#[test]
fn a_read_only_file_is_named_and_left_whole() {
    let tree = Tree::new(&[("locked.cu", FAULTY), ("open.cu", FAULTY)]);
    let mut permissions = fs::metadata(tree.path("locked.cu")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(tree.path("locked.cu"), permissions).unwrap();
    tree.run("lint --fix").exits(2).says("locked.cu").says("read-only");
    assert_eq!([tree.read("locked.cu"), tree.read("open.cu")], [FAULTY, FIXED]);
}

#[test]
fn no_file_includes_a_header_that_could_not_be_written() {
    let tree = Tree::new(&[("a.cu", FAULTY), ("cuda_check_warn.h/in-the-way", "")]);
    tree.run("lint --fix").exits(2).says("cuda_check_warn.h");
    assert_eq!(tree.read("a.cu"), FAULTY);
}

#[test]
fn a_diff_writes_nothing_and_applies_to_the_same_bytes() {
    let mut case = Case::read(&repository("testdata/fixes"));
    let variants = [("crlf.cu", FAULTY.replace('\n', "\r\n")), ("with space/é.cu", FAULTY.trim_end().into())];
    case.files.extend(variants.map(|(path, text)| (path.into(), text)));
    case.files.push(("marked.cu".into(), format!("\u{feff}{FAULTY}")));
    let latin1 = [b"// \xE9\n", FAULTY.as_bytes()].concat();
    let [fixed, patched] = [(); 2].map(|()| {
        let tree = case.tree();
        tree.write("latin1.cu", &latin1);
        tree.git("init");
        tree
    });
    fixed.run("lint --fix --unsafe-fixes --exit-zero").exits(0);

    let diff = patched.command("lint --diff --unsafe-fixes").output().unwrap();
    assert_eq!(diff.status.code(), Some(1));
    case.files.iter().for_each(|(path, text)| assert_eq!(&patched.read(path), text));
    assert!(!patched.path("cuda_check_warn.h").exists());

    patched.write("fixes.patch", diff.stdout);
    patched.git("apply fixes.patch");
    let others = ["latin1.cu", "cuda_check_warn.h", "project-macros/include/gpu/cuda_check_warn.h"];
    for path in case.files.iter().map(|(path, _)| path.as_str()).chain(others) {
        assert_eq!(fs::read(patched.path(path)).unwrap(), fs::read(fixed.path(path)).unwrap(), "{path}");
    }
}

#[test]
fn no_clear_is_added_where_the_runtime_may_be_undeclared() {
    let helper = "inline void check(cudaError_t e) { if (e != cudaSuccess) puts(\"no\"); }\n";
    let with = |header: &str| format!("#include <{header}>\n{helper}");
    let tree = Tree::new(&[("library.h", &with("cufft.h")), ("runtime.h", &with("cuda_runtime.h"))]);
    tree.run("lint --fix --unsafe-fixes").exits(1);
    assert_eq!(tree.read("library.h"), with("cufft.h"));
    assert!(tree.read("runtime.h").contains("(void)cudaGetLastError();"));
}

#[test]
fn a_project_that_declares_the_driver_itself_gets_a_warning_by_number() {
    let loader = "typedef enum { CUDA_SUCCESS = 0 } CUresult;\nextern CUresult (*cuCtxDestroy)(void*);\n";
    let fixed = fixed_among("#include \"loader.h\"\nvoid f(void* c) { cuCtxDestroy(c); }\n", &[("loader.h", loader)]);
    assert!(fixed.contains("STATUS_CHECK_WARN(cuCtxDestroy(c));"), "{fixed}");
}

#[test]
fn a_header_that_includes_no_driver_header_gets_a_warning_by_number() {
    let tree = Tree::new(&[("a.h", "inline void f(CUcontext c) { cuCtxDestroy(c); }\n")]);
    tree.run("lint --fix").exits(0);
    assert!(tree.read("a.h").contains("STATUS_CHECK_WARN(cuCtxDestroy(c));"));
}

#[test]
fn nothing_is_added_inside_an_unclosed_quote() {
    assert_body_becomes(
        "auto e = cudaFree(p);\n  if (e) std::cerr << \"no;",
        "auto e = cudaFree(p);\n  if (e != cudaSuccess) (void)cudaGetLastError();\n  if (e) std::cerr << \"no;",
    );
}

#[test]
fn a_directive_on_the_next_line_stays_one() {
    for directive in ["#pragma unroll", "#undef A", "#define A 1"] {
        assert_body_becomes(
            &format!("k<<<1, 1>>>(p);\n{directive}"),
            &format!("k<<<1, 1>>>(p);\n  CUDA_CHECK_LOG(cudaPeekAtLastError());\n{directive}"),
        );
        assert_body_becomes(
            &format!("if (cudaFree(p)) {{\n{directive}\n    n = 0;\n  }}"),
            &format!("if (cudaFree(p)) {{\n    (void)cudaGetLastError();\n{directive}\n    n = 0;\n  }}"),
        );
    }
}
