//! `cudacheck server`, driven over its protocol.

mod editor;
#[path = "../support/mod.rs"]
mod support;

use editor::{Editor, rows};
use serde_json::{Value, json};
use support::{CLEAN, FAULTY};

const NONE: [&str; 0] = [];
const CHECK: &str = "#define CHECK(call) do { if ((call) != cudaSuccess) abort(); } while (0)\n";
const NO_CHECK: &str = "#define CHECK(call) call\n";
const USER: &str = "#include \"check.h\"\nvoid release(void* p) {\n  CHECK(cudaFree(p));\n}\n";

#[test]
fn diagnostics_follow_the_unsaved_buffer() {
    let name = "my src/é.cu";
    let mut editor = Editor::new(&[(name, CLEAN)]);
    assert_eq!(rows(&editor.open(name)), NONE);
    assert_eq!(
        rows(&editor.edit(name, "return cudaFree(p);", "cudaFree(p);\n  return cudaSuccess;")),
        ["2 unchecked-cleanup"]
    );
    assert_eq!(editor.tree.read(name), CLEAN);
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri(name)}}));
    assert_eq!(rows(&editor.next_diagnostics(name)), NONE);
    editor.request("shutdown", Value::Null);
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn an_edit_of_a_header_updates_its_users_and_closing_it_undoes_that() {
    let mut editor = Editor::new(&[("a.cu", USER), ("check.h", CHECK)]);
    editor.open("a.cu");
    editor.open("check.h");
    editor.edit("check.h", CHECK, NO_CHECK);
    assert_eq!(rows(&editor.next_diagnostics("a.cu")), ["3 unchecked-cleanup"]);
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("check.h")}}));
    assert_eq!(rows(&editor.next_diagnostics("a.cu")), NONE);
}

#[test]
fn a_new_caller_updates_the_launch_and_its_trace_crosses_files() {
    let launcher = "#include \"scale.h\"\nvoid scale() {\n  kernel<<<1, 1>>>();\n}\n";
    let mut editor = Editor::new(&[("scale.cu", launcher), ("scale.h", "void scale();\n"), ("train.cpp", "int x;\n")]);
    assert_eq!(rows(&editor.open("scale.cu")), ["3 unchecked-launch"]);
    editor.open("train.cpp");
    let callers = "#include \"scale.h\"\nvoid a() { scale(); if (cudaGetLastError()) abort(); }\nvoid b() { scale(); }";
    let diagnostics = editor.edit("train.cpp", "int x;", callers);
    assert_eq!(rows(&diagnostics), ["3 unchecked-launch"]);
    let steps = diagnostics[0]["relatedInformation"].as_array().unwrap();
    assert!(steps.iter().any(|step| step["location"]["uri"] == editor.uri("scale.cu")), "{steps:?}");
    assert_eq!(rows(&editor.next_diagnostics("scale.cu")), NONE);
}

#[test]
fn settings_baselines_and_files_on_disk_are_read_again() {
    let mut editor = Editor::new(&[("a.cu", USER), ("check.h", CHECK)]);
    editor.open("a.cu");
    let write = |editor: &mut Editor, name: &str, text: &str| {
        editor.tree.write(name, text);
        editor.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": editor.uri(name), "type": 2}]}));
        rows(&editor.next_diagnostics("a.cu"))
    };
    assert_eq!(write(&mut editor, "check.h", NO_CHECK), ["3 unchecked-cleanup"]);
    assert_eq!(write(&mut editor, "cudacheck.toml", "ignor = []"), NONE);
    editor.wait_for("window/showMessage", |it| it["message"].as_str().unwrap().contains("did you mean `ignore`"));
    assert_eq!(write(&mut editor, "cudacheck.toml", ""), ["3 unchecked-cleanup"]);
    assert_eq!(write(&mut editor, "cudacheck.toml", "exclude = ['a.cu']"), NONE);
    editor.tree.run("lint --no-config --write-baseline base.json").exits(0);
    assert_eq!(write(&mut editor, "cudacheck.toml", "baseline = 'base.json'"), NONE);
    assert_eq!(rows(&editor.edit("a.cu", "}", "  cudaFree(q);\n}")), ["4 unchecked-cleanup"]);
}

#[test]
fn a_change_on_disk_is_noticed_without_a_word_from_the_editor() {
    let mut editor = Editor::with(&[("a.cu", USER), ("check.h", CHECK)], json!({}));
    editor.open("a.cu");
    editor.tree.write("check.h", NO_CHECK);
    assert_eq!(rows(&editor.next_diagnostics("a.cu")), ["3 unchecked-cleanup"]);
    let actions = editor.actions("a.cu", 2, None);
    assert!(actions.iter().all(|it| it["edit"].get("documentChanges").is_none()), "{actions:?}");
    assert!(actions.iter().any(|it| it["edit"]["changes"][editor.uri("a.cu")].is_array()), "{actions:?}");
}

#[test]
fn files_that_come_and_go_are_noticed() {
    let mut editor =
        Editor::new(&[("a.cu", "void f() {\n  k<<<1, 1>>>();\n  finish();\n}\nvoid finish();\n"), ("lib/README", "")]);
    assert_eq!(rows(&editor.open("a.cu")), ["2 unchecked-launch"]);
    editor.tree.write("lib/finish.cu", "void finish() { if (cudaGetLastError()) abort(); }\n");
    assert_eq!(rows(&editor.next_diagnostics("a.cu")), NONE);
    std::fs::remove_file(editor.tree.path("lib/finish.cu")).unwrap();
    assert_eq!(rows(&editor.next_diagnostics("a.cu")), ["2 unchecked-launch"]);
}

#[cfg(unix)]
#[test]
fn a_header_behind_a_link_follows_its_buffer_and_its_file() {
    let mut editor = Editor::new(&[("a.cu", &USER.replace("check.h", "link/check.h")), ("real/check.h", CHECK)]);
    std::os::unix::fs::symlink("real", editor.tree.path("link")).unwrap();
    editor.open("real/check.h");
    editor.edit("real/check.h", CHECK, NO_CHECK);
    assert_eq!(rows(&editor.open("a.cu")), ["3 unchecked-cleanup"]);
    editor.edit("real/check.h", NO_CHECK, &CHECK.replace("abort();", "{ report(call); abort(); }"));
    assert_eq!(rows(&editor.next_diagnostics("a.cu")), ["3 double-evaluation"]);
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("real/check.h")}}));
    assert_eq!(rows(&editor.next_diagnostics("a.cu")), NONE);
    editor.tree.write("real/check.h", NO_CHECK);
    assert_eq!(rows(&editor.next_diagnostics("a.cu")), ["3 unchecked-cleanup"]);
}

#[cfg(unix)]
#[test]
fn a_fix_goes_to_the_buffer_of_a_header_that_is_open_under_another_name() {
    let mut editor = Editor::new(&[("a.cu", USER), ("check.h", CHECK)]);
    std::os::unix::fs::symlink(".", editor.tree.path("link")).unwrap();
    editor.open("link/check.h");
    editor.edit("link/check.h", "abort();", "{ report(call); abort(); }");
    assert_eq!(rows(&editor.open("a.cu")), ["3 double-evaluation"]);
    let fix = editor.actions("a.cu", 2, None).remove(0);
    assert_eq!(fix["edit"]["documentChanges"][0]["textDocument"]["uri"], editor.uri("link/check.h"));
}

fn change(uri: &str, version: i32, text: &str) -> Vec<u8> {
    let parameters = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]});
    json!({"method": "textDocument/didChange", "params": parameters}).to_string().into_bytes()
}

#[test]
fn a_burst_of_edits_is_linted_once() {
    let mut editor = Editor::new(&[("a.cu", CLEAN)]);
    editor.open("a.cu");
    let uri = editor.uri("a.cu");
    let mut burst: Vec<_> = (101..=140).map(|version| change(&uri, version, FAULTY)).collect();
    let place = json!({"textDocument": {"uri": uri}, "position": {"line": 1, "character": 3}});
    burst.insert(20, json!({"id": 99, "method": "textDocument/hover", "params": place}).to_string().into_bytes());
    editor.send_together(&burst);
    assert_eq!(editor.next_response()["error"]["code"], -32801);
    assert_eq!(editor.wait_for("textDocument/publishDiagnostics", |_| true)["version"], 140);
}

#[test]
fn a_name_with_bare_brackets_is_linted() {
    let mut editor = Editor::new(&[("[v2].cu", FAULTY)]);
    assert_eq!(rows(&editor.open("[v2].cu")), ["2 unchecked-cleanup"]);
    assert_eq!(editor.actions("[v2].cu", 1, Some("quickfix")).len(), 2);
}

#[cfg(windows)]
#[test]
fn a_file_on_a_share_is_linted_and_fixed() {
    let mut editor =
        Editor::new(&[("a.cu", USER), ("check.h", &CHECK.replace("abort();", "{ report(call); abort(); }"))]);
    let address =
        |name| format!("file:{}", editor.tree.shared_path(name).display()).replace('\\', "/").replace('$', "%24");
    let (user, header) = (address("a.cu"), address("check.h"));
    editor.send_together(&[change(&user, 1, USER)]);
    let published = editor.wait_for("textDocument/publishDiagnostics", |it| it["uri"] == user);
    assert_eq!(rows(&published["diagnostics"]), ["3 double-evaluation"]);
    let range = &published["diagnostics"][0]["range"];
    let request = json!({"textDocument": {"uri": user}, "range": range, "context": {"diagnostics": []}});
    let fix = editor.request("textDocument/codeAction", request)["result"][0].take();
    assert_eq!(fix["edit"]["documentChanges"][0]["textDocument"]["uri"], header);
}

#[test]
fn only_what_a_lint_of_the_project_reads_gets_findings() {
    let mut editor =
        Editor::new(&[("script", FAULTY), ("a.kernel", FAULTY), ("cudacheck.toml", "extensions = ['kernel']")]);
    assert_eq!(rows(&editor.open("script")), NONE);
    assert_eq!(rows(&editor.open("a.kernel")), ["2 unchecked-cleanup"]);
}

#[test]
fn a_header_that_appeared_meanwhile_is_kept() {
    let mut editor = Editor::new(&[("a.cu", FAULTY)]);
    editor.open("a.cu");
    let fix = editor.actions("a.cu", 1, Some("quickfix")).remove(0);
    editor.tree.write("cuda_check_warn.h", "// mine\n");
    editor.apply(&fix);
    editor.wait_for("window/showMessage", |it| it["message"].as_str().unwrap().contains("warn.h was not written"));
    assert_eq!(editor.tree.read("cuda_check_warn.h"), "// mine\n");
}

#[test]
fn fixes_create_the_header_once_and_match_the_command_line() {
    let text = format!("{FAULTY}void other(void* q) {{\n  cudaFreeHost(q);\n}}\n");
    let mut editor = Editor::new(&[("a.cu", &text)]);
    editor.open("a.cu");
    assert_eq!(editor.actions("a.cu", 0, None), [Value::Null; 0]);
    let actions = editor.actions("a.cu", 1, Some("quickfix"));
    assert_eq!(actions[0]["title"], "Fix: wrap it in `CUDA_CHECK_WARN`");
    editor.apply(&actions[0]);
    let all = editor.actions("a.cu", 0, Some("source.fixAll"));
    editor.apply(&all[0]);

    let header = editor.tree.read("cuda_check_warn.h");
    editor.tree.git("clean --force");
    editor.tree.run("lint --fix").exits(0);
    assert_eq!((&editor.buffers["a.cu"], header), (&editor.tree.read("a.cu"), editor.tree.read("cuda_check_warn.h")));
}

#[test]
fn an_unsafe_fix_can_edit_another_file_and_is_no_part_of_fix_all() {
    let twice = CHECK.replace("abort();", "{ report(call); abort(); }");
    let mut editor = Editor::new(&[("a.cu", USER), ("check.h", &twice)]);
    assert_eq!(rows(&editor.open("a.cu")), ["3 double-evaluation"]);
    assert_eq!(editor.actions("a.cu", 2, Some("source")), [Value::Null; 0]);
    let fix = editor.actions("a.cu", 2, None).remove(0);
    assert!(fix["title"].as_str().unwrap().ends_with("(can change behaviour)"));
    editor.apply(&fix);
    assert_eq!(rows(&editor.next_diagnostics("a.cu")), NONE);
}

#[test]
fn suppress_here_works_in_a_function_and_in_a_macro() {
    let in_macro = "#define DROP(p) do { \\\r\n  cudaFree(p); \\\r\n} while (0)\r\n";
    for (text, written) in [
        (FAULTY, "  // cudacheck: ignore[unchecked-cleanup]\n"),
        (in_macro, "  /* cudacheck: ignore[unchecked-cleanup] */ \\\r\n"),
    ] {
        let mut editor = Editor::new(&[("a.cu", text)]);
        assert_eq!(rows(&editor.open("a.cu")), ["2 unchecked-cleanup"]);
        let action = editor.actions("a.cu", 1, Some("quickfix")).pop().unwrap();
        editor.apply(&action);
        assert_eq!(editor.buffers["a.cu"].split_inclusive('\n').nth(1), Some(written));
        assert_eq!(rows(&editor.edit("a.cu", "", "")), NONE);
    }
}

#[test]
fn hover_shows_what_explain_and_macros_print() {
    let text = format!("{USER}int code = cudaErrorIllegalAddress + 700;\n");
    let mut editor = Editor::new(&[("a.cu", &text), ("check.h", CHECK)]);
    editor.open("a.cu");
    assert_eq!(editor.hover("a.cu", 2, 4), editor.tree.run("macros a.cu").stdout.trim_end());
    assert_eq!(editor.hover("a.cu", 4, 20), editor.tree.run("explain cudaErrorIllegalAddress").stdout.trim_end());
    for (line, character) in [(4, 5), (4, 38), (4, 999), (99, 0)] {
        assert_eq!(editor.hover("a.cu", line, character), Value::Null);
    }
}

#[test]
fn columns_are_in_the_encoding_that_the_client_prefers() {
    let text = "void f(void* p) {\n/*é🙂*/cudaFree(p); cudaErrorNotReady;\n}\n";
    for (offered, name, column) in
        [(json!(null), "utf-16", 7), (json!(["odd", "utf-8"]), "utf-8", 10), (json!(["utf-32"]), "utf-32", 6)]
    {
        let mut editor = Editor::with(&[("a.cu", text)], json!({"general": {"positionEncodings": offered}}));
        assert_eq!(editor.capabilities["positionEncoding"], name);
        assert_eq!(editor.open("a.cu")[0]["range"]["start"]["character"], column);
        assert!(editor.hover("a.cu", 1, column + 13).is_string() && editor.hover("a.cu", 1, column + 12).is_null());
    }
}

#[test]
fn typing_a_check_one_character_at_a_time_shows_nothing_elsewhere() {
    let text = format!(
        "{CHECK}void f(void* p) {{\n  CHECK(cudaMemset(p, 0, 1));\n  /*HERE*/\n  CHECK(cudaFree(p));\n}}\n{FAULTY}"
    );
    let mut editor = Editor::new(&[("a.cu", &text)]);
    assert_eq!(rows(&editor.open("a.cu")), ["8 unchecked-cleanup"]);
    for character in "if (ready[0]) { CHECK(cudaMemcpy(p, \"a\", 1, kind)); }".chars() {
        let diagnostics = editor.edit("a.cu", "/*HERE*/", &format!("{character}/*HERE*/"));
        assert_eq!(rows(&diagnostics), ["8 unchecked-cleanup"], "{}", editor.buffers["a.cu"]);
    }
    assert_eq!(rows(&editor.edit("a.cu", "/*HERE*/", "{\n\n")), ["10 unchecked-cleanup"]);
    assert_eq!(editor.actions("a.cu", 9, None), [Value::Null; 0]);
}

#[test]
fn bad_messages_cost_only_themselves() {
    let mut editor = Editor::new(&[("a.cu", FAULTY)]);
    assert_eq!(editor.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.request("textDocument/hover", json!({"position": 1}))["error"]["code"], -32602);
    editor.notify("textDocument/didOpen", json!([]));
    let untitled = json!({"uri": "untitled:one", "languageId": "cuda", "version": 1, "text": FAULTY});
    editor.notify("textDocument/didOpen", json!({"textDocument": untitled}));
    assert_eq!(editor.hover("never opened.cu", 0, 0), Value::Null);
    assert_eq!(rows(&editor.open("a.cu")), ["2 unchecked-cleanup"]);
    assert_eq!(editor.exit(), Some(1));
}

#[test]
fn text_that_cannot_be_read_gets_no_fix_until_it_can() {
    let mut editor = Editor::new(&[("a.cu", FAULTY)]);
    editor.send_bytes(b"noise\r\nContent-Length: many\r\n\r\n{}");
    editor.send_together(&[b"{oops".into(), br#"{"id": 7, "method": "\ud83d"}"#.into()]);
    let refusal = editor.next_response();
    assert_eq!((&refusal["id"], &refusal["error"]["code"]), (&json!(7), &json!(-32700)));
    let whole = change(&editor.uri("a.cu"), 99, &format!("// @\n{FAULTY}"));
    let at = whole.iter().rposition(|&byte| byte == b'@').unwrap();
    editor.open("a.cu");
    for not_unicode in [&br"\ud83d"[..], b"\xe9"] {
        editor.send_together(&[[&whole[..at], not_unicode, &whole[at + 1..]].concat()]);
        editor.wait_for("window/logMessage", |it| it["message"].as_str().unwrap().contains("a.cu is not analysed"));
        assert_eq!(editor.actions("a.cu", 1, None), [Value::Null; 0]);
        assert_eq!(rows(&editor.edit("a.cu", "", "")), ["2 unchecked-cleanup"]);
    }
}

/// The project is changed in place, so this looks for anything that it wrongly remembers.
#[test]
fn after_any_edits_the_diagnostics_are_those_of_a_fresh_run() {
    let versions: [(&str, [&str; 3]); 4] = [
        (
            "one.h",
            ["#include \"two.h\"\n", "#include \"two.h\"\nvoid run();\n", "void run();\n#define CHECK(call) call\n"],
        ),
        ("two.h", [CHECK, "#include \"one.h\"\nvoid CHECK(cudaError_t);\n", "void after();\n"]),
        (
            "b.cu",
            [
                "",
                "#include \"one.h\"\nvoid run() { k<<<1, 1>>>(); }\n",
                "void after() { if (cudaGetLastError()) abort(); }\n",
            ],
        ),
        (
            "a.cu",
            [
                "#include \"one.h\"\nvoid f(void* p) {\n  CHECK(cudaFree(p));\n  k<<<1, 1>>>();\n  after();\n}\n",
                "#include \"one.h\"\nvoid f() { run(); if (cudaGetLastError()) abort(); }\nvoid g() { run(); }\n",
                "#include \"two.h\"\nvoid f(void* p) {\n  cudaFree(p);\n  after();\n}\n",
            ],
        ),
    ];
    let mut editor = Editor::new(&versions.map(|(name, texts)| (name, texts[0])));
    versions.iter().for_each(|(name, _)| _ = editor.open(name));
    let mut random = support::seeded();
    for _ in 0..80 {
        let (name, texts) = versions[random.usize(..4)];
        let (old, new) = (editor.buffers[name].clone(), texts[random.usize(..3)]);
        editor.edit(name, &old, new);
        editor.tree.write(name, new);
        for name in ["a.cu", "b.cu"] {
            let shown: Vec<String> =
                rows(&editor.edit(name, "", "")).iter().map(|row| format!("{name}:{row}")).collect();
            assert_eq!(shown, editor.tree.findings(name), "{:?}", editor.buffers);
        }
    }
}

/// These edits change no name that a file has, so the server keeps what it takes to be unaffected.
#[test]
fn an_edit_of_a_body_reaches_its_users_through_files_that_are_not_open() {
    let user = "#include \"all.h\"\nvoid f() {\n  k<<<1, 1>>>();\n  finish();\n}\n\
                void g() {\n  void* p;\n  if (cudaMalloc(&p, 1)) abort();\n  release(p);\n}\n";
    let middle = "#include \"all.h\"\nvoid finish() { verify(); }\nvoid release(void* p) { free_block(p); }\n";
    let (check, free) = ("if (cudaGetLastError()) abort();", "(void)cudaFree(p);");
    let leaves = format!(
        "#include \"all.h\"\nvoid verify() {{ /* 1 */ }}\nvoid free_block(void* p) {{ /* 2 */ }}\n\
         void other(void* p) {{ {check} {free} }}\n"
    );
    let header = "void finish();\nvoid verify();\nvoid release(void* p);\nvoid free_block(void* p);\n";
    let mut editor =
        Editor::new(&[("all.h", header), ("user.cu", user), ("middle.cu", middle), ("leaves.cu", &leaves)]);
    editor.open("leaves.cu");
    let faults = rows(&editor.open("user.cu"));
    assert_eq!(faults, ["3 unchecked-launch", "8 missing-free"]);
    let mut after_edit = |old: &str, new: &str| {
        editor.edit("leaves.cu", old, new);
        rows(&editor.edit("user.cu", "", ""))
    };
    assert_eq!(after_edit("/* 1 */", &format!("{check} /* 1 */")), ["8 missing-free"]);
    assert_eq!(after_edit("/* 2 */", &format!("{free} /* 2 */")), NONE);
    assert_eq!(after_edit(&format!("{check} /* 1 */"), ""), ["3 unchecked-launch"]);
    assert_eq!(after_edit(&format!("{free} /* 2 */"), ""), faults);
}
