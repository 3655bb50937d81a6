//! Files as editors save them, and files that are no finished source at all.

mod support;

use std::fs;

use encoding_rs::{Encoding, GBK, SHIFT_JIS, WINDOWS_1252};
use support::{FAULTY, Tree};

const SAMPLE: &str = "\
#define RELEASE(p) do { \\
    cudaFreeHost(p); \\
  } while (0)
// WORDS
void release(void* p) {
  puts(\"WORDS\"); cudaFree(p);
  if (cudaSetDevice(0)) puts(\"no\");
}
";

fn places(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let tree = Tree::new(&[]);
    tree.write(name, bytes);
    places_in(&tree, name)
}

fn places_in(tree: &Tree, name: &str) -> Vec<String> {
    let report = tree.run("lint --format json").exits(1).json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .inspect(|found| assert_eq!(found["path"], name))
        .map(|found| format!("{}:{}-{} {}", found["line"], found["column"], found["end_column"], found["rule"]))
        .collect()
}

fn expected_places(words: &str) -> [String; 3] {
    let column = 13 + words.chars().count();
    [
        "2:5-20 \"unchecked-cleanup\"".into(),
        format!("6:{column}-{} \"unchecked-cleanup\"", column + 11),
        "7:7-23 \"uncleared-error\"".into(),
    ]
}

/// The last character of the GBK and Shift-JIS words ends in the byte of a backslash.
const LEGACY: [(&Encoding, &str); 3] =
    [(WINDOWS_1252, "mémoire libérée"), (GBK, "释放设备上的显存并且返回錦"), (SHIFT_JIS, "メモリを解放することが可能")];

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

fn tree_with(settings: &str, bytes: impl AsRef<[u8]>) -> Tree {
    let tree = Tree::new(&[("cudacheck.toml", settings)]);
    tree.write("a.cu", bytes);
    tree
}

#[test]
fn a_byte_order_mark_gives_the_same_places_whatever_the_setting() {
    let words = "libéré 🙂";
    let text = format!("\u{feff}{}", SAMPLE.replace("WORDS", words));
    for bytes in [text.clone().into_bytes(), utf16(&text, u16::to_le_bytes), utf16(&text, u16::to_be_bytes)] {
        for settings in ["", "encoding = 'gbk'"] {
            assert_eq!(places_in(&tree_with(settings, &bytes), "a.cu"), expected_places(words), "{:?}", &bytes[..4]);
        }
    }
}

#[test]
fn the_named_encoding_gives_the_same_places() {
    let sample = |words| SAMPLE.replace("WORDS", words);
    let legacy =
        LEGACY.map(|(encoding, words)| (encoding.name(), words, encoding.encode(&sample(words)).0.into_owned()));
    let unicode = [
        ("utf-8", "é🙂", sample("é🙂").into_bytes()),
        ("utf-16le", "é🙂", utf16(&sample("é🙂"), u16::to_le_bytes)),
        ("utf-16be", "é🙂", utf16(&sample("é🙂"), u16::to_be_bytes)),
    ];
    for (label, words, bytes) in legacy.into_iter().chain(unicode) {
        let tree = tree_with(&format!("encoding = '{label}'"), bytes);
        assert_eq!(places_in(&tree, "a.cu"), expected_places(words), "{label}");
    }
}

#[test]
fn legacy_encodings_give_the_same_lines_without_a_setting() {
    for (encoding, words) in LEGACY {
        let tree = tree_with("", encoding.encode(&SAMPLE.replace("WORDS", &format!("{words}."))).0);
        let outcome = tree.run("lint --format json").exits(1);
        let expected = ["a.cu:2 unchecked-cleanup", "a.cu:6 unchecked-cleanup", "a.cu:7 uncleared-error"];
        assert_eq!(outcome.findings(), expected, "{}", encoding.name());
        assert!(!outcome.stderr.contains("encoding"), "{outcome:?}");
    }
}

#[test]
fn a_character_that_may_end_in_a_backslash_is_named_and_nothing_is_fixed() {
    // As UTF-8, the last of these is the byte E3 and a valid character before its backslash.
    let shift_jis = ["// 可能\n", "puts(\"可能\"); ", "puts(\"能\\\"\"); ", "// 可能\r\n", "// 阿ﾃ能\n"];
    let cases = shift_jis.map(|code| (SHIFT_JIS, code)).into_iter().chain([(GBK, "// 返回錦\n")]);
    for (encoding, code) in cases {
        let text = format!("{FAULTY}void f(void* p) {{\n  {code}cudaFree(p);\n}}\n");
        let bytes = encoding.encode(&text).0;
        let tree = tree_with("", &bytes);
        let outcome = tree.run("lint --fix --format json").exits(2).says("error: a.cu:5: may be misread: a backslash");
        assert_eq!(outcome.says("set `encoding`").findings()[0], "a.cu:2 unchecked-cleanup", "{code}");
        assert_eq!(fs::read(tree.path("a.cu")).unwrap(), *bytes);

        tree.write("cudacheck.toml", format!("encoding = '{}'", encoding.name()));
        assert_eq!(tree.run("lint --format json").exits(1).findings().len(), 2, "{code}");
    }
}

#[test]
fn a_backslash_that_changes_nothing_is_passed_over() {
    for code in
        ["// 可能\n\n", "// 可能\n// です\n", "// 可能です\n", "/* 可能\n   です */\n", "auto s = \"表示\\n\";\n"]
    {
        let tree = tree_with("", SHIFT_JIS.encode(&format!("{code}{FAULTY}")).0);
        assert!(!tree.run("lint").exits(1).stderr.contains("misread"), "{code}");
        tree.run("lint --fix").exits(0);
    }
}

#[test]
fn utf16_without_a_mark_is_refused_and_the_setting_named() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let outcome = tree_with("", utf16(FAULTY, order)).run("lint").exits(2);
        outcome.says("error: a.cu: is a binary file, or UTF-16 without a byte order mark").says("set `encoding");
    }
}

#[test]
fn a_wrong_utf16_setting_passes_no_file_as_clean() {
    for bytes in [FAULTY.into(), format!("{FAULTY}\n").into_bytes(), utf16(FAULTY, u16::to_be_bytes)] {
        let outcome = tree_with("encoding = 'utf-16le'", bytes).run("lint").exits(2);
        outcome.says("a.cu: is not valid UTF-16LE").says("`encoding`");
    }
}

#[test]
fn an_included_header_that_may_be_misread_is_named() {
    let header = "// 可能\n#define CHECK(call) call\n";
    for bytes in [SHIFT_JIS.encode(header).0.into_owned(), utf16(header, u16::to_le_bytes)] {
        let tree = tree_with("", "#include \"check.h\"\nvoid f(void* p) { CHECK(cudaFree(p)); }\n");
        tree.write("check.h", bytes);
        tree.run("lint a.cu").exits(0).says("warning: check.h:").says("set `encoding");
    }
}

#[test]
fn line_ends_and_control_characters_give_the_same_places() {
    for text in [
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace('\n', "\r"),
        SAMPLE.replacen('\n', "\r\n", 3),
        SAMPLE.replace("\\\n", "\\ \t\n"),
        SAMPLE.replace("\\\n", "\\ \r\n"),
        SAMPLE.replace("\n  ", "\n\x0c\x0b"),
        SAMPLE.replace("\n  ", "\n\t\t"),
        SAMPLE.trim_end().into(),
        format!("{SAMPLE}\x1a"),
        SAMPLE.replace("// ", "//\0"),
        format!("{SAMPLE}{}", "\0".repeat(500)),
    ] {
        assert_eq!(places("a.cu", &text), expected_places("WORDS"), "{text:?}");
    }
}

#[test]
fn any_name_and_letter_case_is_found() {
    for name in ["A.CU", "a.Cpp", "a.HPP", "my kernels/first try.cu", "données/é.cu", "-a.cu"] {
        assert_eq!(places(name, SAMPLE), expected_places("WORDS"));
    }
}

#[test]
fn a_header_in_another_encoding_is_understood() {
    for header in support::windows_encodings("#define CHECK(call) \\\n  call\n") {
        let tree = Tree::new(&[("a.cu", "#include \"check.h\"\nvoid f(void* p) { CHECK(cudaFree(p)); }\n")]);
        tree.write("check.h", header);
        assert_eq!(tree.findings("a.cu"), ["a.cu:2 unchecked-cleanup"]);
    }
}

#[test]
fn files_without_code_are_clean() {
    let tree = Tree::new(&[("empty.cu", ""), ("mark.cu", "\u{feff}"), ("comment.cu", "// cudaFree(p);")]);
    assert_eq!(tree.run("lint --format json").exits(0).json()["summary"]["files"], 3);
}

#[test]
fn include_cycles_end() {
    let tree = Tree::new(&[
        ("a.cu", "#include \"a.cu\"\n#include \"b.h\"\nvoid f(void* p) { PASS(cudaFree(p)); }\n"),
        ("b.h", "#include \"c.h\"\n#include \"b.h\"\n"),
        ("c.h", "#include \"b.h\"\n#include \"a.cu\"\n#define PASS(call) call\n"),
    ]);
    assert_eq!(tree.run("lint --format json").exits(1).findings(), ["a.cu:3 unchecked-cleanup"]);
}

#[test]
fn recursive_macros_and_helpers_end() {
    for definitions in [
        "#define A(x) A(x)\n",
        "#define A(x) B(x); B(x)\n#define B(x) A(x); A(x)\n",
        "#define A B\n#define B A\n",
        "void A(cudaError_t e) { B(e); B(e); }\nvoid B(cudaError_t e) { A(e); A(e); }\n",
    ] {
        let tree = Tree::new(&[("a.cu", &format!("{FAULTY}{definitions}void f(void* p) {{ A(cudaFree(p)); }}\n"))]);
        let outcome = tree.run("lint --format json");
        assert!(outcome.code == Some(1) || outcome.stderr.contains("expands past the limit"), "{outcome:?}");
        assert_eq!(outcome.findings()[0], "a.cu:2 unchecked-cleanup");
    }
}

#[cfg(unix)]
#[test]
fn link_loops_end() {
    let tree = Tree::new(&[("src/a.cu", &format!("{FAULTY}#include \"self.h\"\n#include \"up/src/up/none.h\"\n"))]);
    std::os::unix::fs::symlink("..", tree.path("src/up")).unwrap();
    std::os::unix::fs::symlink("self.h", tree.path("src/self.h")).unwrap();
    assert_eq!(tree.findings("."), ["src/a.cu:2 unchecked-cleanup"]);
    tree.run("lint src/self.h").exits(2).says("self.h");
}

#[cfg(unix)]
#[test]
fn a_fifo_is_never_opened() {
    let tree = Tree::new(&[("a.cu", &format!("{FAULTY}#include \"x.cu\"\nvoid f() {{ UNKNOWN(cuInit(0)); }}\n"))]);
    support::Outcome::of(std::process::Command::new("mkfifo").arg(tree.path("x.cu"))).exits(0);
    assert_eq!(tree.findings("."), ["a.cu:2 unchecked-cleanup"]);
    tree.run("lint a.cu x.cu").exits(2).says("x.cu: is not a regular file").prints("a.cu");
}

#[test]
fn what_is_not_source_is_named_and_the_rest_reported() {
    let conflict = "void f(void* p) {\n<<<<<<< HEAD\n  cudaFree(p);\n=======\n  cudaFreeHost(p);\n>>>>>>> topic\n}\n";
    let inputs: [(&[u8], &str); 4] = [
        (&[0; 64], "bad.cu: is a binary file"),
        (b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0cudaFree(p);\0\x01", "bad.cu: is a binary file"),
        (b"\xFF\xFEa\0\x00\xD8b\0", "bad.cu: is not valid UTF-16"),
        (conflict.as_bytes(), "bad.cu:2: was not analysed: it has an unresolved merge conflict"),
    ];
    for (bytes, message) in inputs {
        let tree = Tree::new(&[("good.cu", FAULTY)]);
        tree.write("bad.cu", bytes);
        assert_eq!(tree.run("lint --format json").exits(2).says(message).findings(), ["good.cu:2 unchecked-cleanup"]);
        tree.run("lint --fix").exits(2);
        assert_eq!(fs::read(tree.path("bad.cu")).unwrap(), bytes);
    }
}

#[test]
fn a_merge_marker_that_is_only_text_is_no_conflict() {
    for text in ["/*\n<<<<<<< HEAD\n*/\n", "auto text = R\"(\n<<<<<<< HEAD\n)\";\n", "#if 0\n<<<<<<< HEAD\n#endif\n"] {
        Tree::new(&[("a.cu", &format!("{text}{FAULTY}"))]).run("lint").exits(1);
    }
}

#[test]
fn half_typed_code_spares_the_finished_functions() {
    for half in [
        "void f(void* p) {\n  cudaMemset(p,",
        "void f(void* p) {\n  if (p\n}",
        "void f(void* p) {\n  puts(\"open\n}",
        "void f() {\n  k<<<1,\n}",
        "void f() { auto s = R\"x(",
        "struct S { ~",
        "}}))",
        "/* open",
        "#if",
        "#endif",
        "#else",
        "#define M(a,",
        "#define M == cudaFree(p)",
        "#include \"",
        "\\",
    ] {
        let tree = Tree::new(&[("a.cu", &format!("{FAULTY}{half}"))]);
        assert_eq!(tree.run("lint --format json").exits(1).findings()[0], "a.cu:2 unchecked-cleanup", "{half}");
    }
    for half in ["void f(void* p) {\n  if (p\n}", "void f() {\n  puts(\"open\n}", "void f() {\n  int n =\n}", "}"] {
        let tree = Tree::new(&[("a.cu", &format!("{half}\n{FAULTY}"))]);
        assert_eq!(tree.findings("."), [format!("a.cu:{} unchecked-cleanup", half.lines().count() + 2)], "{half}");
    }
}

#[test]
fn a_call_that_cannot_be_parsed_is_counted_and_named() {
    let tree = Tree::new(&[("a.cu", "void f(void* p) {\n  p = = cudaFree(p) +;\n}\n")]);
    let report = tree.run("lint --format json").exits(0).json();
    assert_eq!((&report["summary"]["sites_not_analysed"], &report["not_analysed"][0]["line"]), (&1.into(), &2.into()));
    tree.run("lint --statistics").exits(0).says("a.cu:2");
}
