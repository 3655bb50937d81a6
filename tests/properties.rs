//! Seeded changes to the fixtures. Set `CUDACHECK_TEST_SEED` to try others.

mod support;

use std::collections::BTreeSet;

use fastrand::Rng;
use support::{Tree, seeded};

use support::cases::{Case, assert_each_case, differences};

/// Words, and single characters between them.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let pieces = text.as_bytes().chunk_by(|left, right| is_word(left) && is_word(right));
    pieces.map(|piece| std::str::from_utf8(piece).unwrap()).collect()
}

/// Puts one of `fillers` after some of the punctuation that no token continues from.
fn padded(text: &str, fillers: &[&str], rng: &mut Rng) -> String {
    let mut result = String::new();
    let mut is_in_comment = false;
    for line in text.split_inclusive('\n') {
        let code_end = if is_in_comment { 0 } else { line.find(['"', '\'', '/', '#']).unwrap_or(line.len()) };
        is_in_comment = line.rfind("/*").map_or(is_in_comment && !line.contains("*/"), |at| !line[at..].contains("*/"));
        // A template's tag is one token.
        let has_tag = ["{{", "{%", "{#", "${"].iter().any(|start| line.contains(start));
        for character in line[..code_end].chars() {
            result.push(character);
            if "(){};,".contains(character) && !has_tag && rng.bool() {
                result += fillers[rng.usize(..fillers.len())];
            }
        }
        result += &line[code_end..];
    }
    result
}

#[track_caller]
fn assert_findings_survive(mut change: impl FnMut(&str) -> String) {
    assert_each_case(|case| differences(&case.tree_with(&mut change).findings("."), &case.expected()));
}

#[test]
fn comments_change_no_finding() {
    let mut rng = seeded();
    let comments = ["/**/", "/* cudaFree(p); */", "/* } \" ' ( */", "/* k<<<1, 1>>>(); é // #endif */"];
    let is_python = |text: &str| text.contains("# expect:");
    assert_findings_survive(|text| if is_python(text) { text.to_owned() } else { padded(text, &comments, &mut rng) });
}

#[test]
fn whitespace_changes_no_finding() {
    let mut rng = seeded();
    assert_findings_survive(|text| padded(text, &[" ", "\t", "     ", "\x0c"], &mut rng));
    assert_findings_survive(|text| text.lines().map(|line| format!("{}\n", line.trim())).collect());
}

#[test]
fn line_ends_change_no_finding() {
    let mut rng = seeded();
    let mut end = || ["\n", "\r\n", " \r\n"][rng.usize(..3)];
    assert_findings_survive(|text| text.lines().flat_map(|line| [line, end()]).collect());
}

#[test]
fn line_breaks_move_findings_and_change_none() {
    let mut rng = seeded();
    let rules = |findings: Vec<String>| -> Vec<String> {
        findings.iter().map(|finding| finding.rsplit(' ').next().unwrap().to_owned()).collect()
    };
    assert_each_case(|case| {
        // A comment that speaks for its line would lose its statement.
        if case.files.iter().any(|(_, text)| text.contains("cudacheck:") || text.contains("NOLINT")) {
            return Vec::new();
        }
        let tree = case.tree_with(|text| padded(text, &["\\\n", "/*\n*/"], &mut rng));
        differences(&rules(tree.findings(".")), &rules(case.expected()))
    });
}

#[test]
fn renamed_locals_change_no_finding() {
    let mut rng = seeded();
    let locals = ["p", "q", "n", "e", "s", "rc", "rc_", "err", "status", "result", "ok", "saved", "call", "peer"];
    let names = locals.map(|_| (0..8).map(|_| rng.lowercase()).collect::<String>());
    let renamed =
        |piece: &str| locals.iter().position(|local| *local == piece).map_or(piece, |at| &names[at]).to_owned();
    let rule = format!("forbidden-{}", renamed("call"));
    assert_findings_survive(|text| {
        pieces(text).into_iter().map(renamed).collect::<String>().replace(&rule, "forbidden-call")
    });
}

/// Deletes, repeats and moves runs of pieces, as an edit in progress does.
fn mutated(text: &str, rng: &mut Rng) -> String {
    let mut pieces = pieces(text);
    for _ in 0..rng.usize(1..6) {
        let start = rng.usize(..=pieces.len());
        let run = start..pieces.len().min(start + rng.usize(1..12));
        let taken: Vec<&str> = if rng.bool() { pieces.drain(run).collect() } else { pieces[run].to_vec() };
        if rng.bool() {
            let at = rng.usize(..=pieces.len());
            pieces.splice(at..at, taken);
        }
    }
    pieces.concat()
}

/// Each mutant of a case is a file in one tree.
fn mutants(case: &Case, rng: &mut Rng) -> Tree {
    let tree = Tree::new(&[]);
    for (index, (_, text)) in case.files.iter().cycle().take(12).enumerate() {
        tree.write(format!("{index}.cu"), mutated(text, rng));
    }
    tree
}

#[test]
fn no_mutant_panics() {
    let mut rng = seeded();
    assert_each_case(|case| {
        let outcome = mutants(case, &mut rng).run("lint");
        let has_crashed = !matches!(outcome.code, Some(0..=2)) || outcome.stderr.contains("cudacheck has a bug");
        Vec::from_iter(has_crashed.then_some(outcome.stderr))
    });
}

#[test]
fn a_file_of_directives_alone_is_analysed() {
    let runner = "#define MAKE_RUNNER(NAME) void run_##NAME() { stir<<<1, 1>>>(); }\n";
    for (before, after) in
        [("", ""), ("#pragma once\n// Why.\n", "#if 0\nint a;\n#endif\n"), ("#ifndef G\n#define G\n", "#endif")]
    {
        let outcome = Tree::new(&[("a.cuh", &format!("{before}{runner}{after}"))]).run("lint --format json");
        assert_eq!(
            (&outcome.json()["summary"]["sites"], &outcome.json()["summary"]["failures"]),
            (&1.into(), &0.into())
        );
    }
    assert_each_case(|case| {
        // Each line once as a macro's body, and no code outside the macros.
        let as_macros = |text: &str| {
            let lines = text.lines().filter(|line| !line.starts_with('#')).enumerate();
            lines.map(|(number, line)| format!("#define M{number}(x) {}\n", line.trim_end_matches('\\'))).collect()
        };
        let outcome = case.tree_with(as_macros).run("lint --diff --unsafe-fixes");
        Vec::from_iter(outcome.stderr.contains("cudacheck has a bug").then_some(outcome.stderr))
    });
}

#[test]
fn a_fix_never_breaks_the_parse_of_a_mutant() {
    let mut rng = seeded();
    let unparsed = |tree: &Tree| -> BTreeSet<String> {
        let report = tree.run("lint --format json").json();
        let entries = ["not_analysed", "failures"].into_iter().flat_map(|list| report[list].as_array().unwrap());
        entries.map(|entry| entry["path"].as_str().unwrap().to_owned()).collect()
    };
    assert_each_case(|case| {
        let tree = mutants(case, &mut rng);
        let before = unparsed(&tree);
        let fixing = tree.run("lint --fix --unsafe-fixes");
        assert!(matches!(fixing.code, Some(0..=2)) && !fixing.stderr.contains("cudacheck has a bug"), "{fixing:?}");
        unparsed(&tree).difference(&before).map(|path| tree.read(path)).collect()
    });
}

#[test]
fn a_function_has_the_same_findings_at_any_length() {
    let mut rng = seeded();
    let statements = [
        "(void)cudaMalloc(&p#, 4);",
        "(void)cudaFree(p#);",
        "(void)cudaFreeHost(p#);",
        "if (p#) (void)cudaFree(p#);",
        "if (f#) (void)cudaMalloc(&p#, 4);",
        "if (f#) (void)cudaFree(p#);",
        "if (f#) goto done;",
        "if (f#) return 1;",
        "if (f#) abort();",
        "f# = false;",
        "copy = p#;",
        "e# = cudaMemset(0, 0, 4);",
        "if (e#) return 1;",
        "if (e#) puts(\"no\");",
        "k<<<1, 1>>>();",
        "if (f# && cudaGetLastError()) abort();",
        "for (int i = 0; i < n; i++) { (void)cudaFree(p#); (void)cudaMalloc(&p#, 4); }",
    ];
    let head = "(int n, bool f0, bool f1, bool f2) { void *p0, *p1, *p2, *copy; cudaError_t e0, e1, e2;";
    let mut text = "void idle() {}\n".to_owned();
    for function in 0..200 {
        let mut statement =
            |_| statements[rng.usize(..statements.len())].replace('#', &rng.usize(..3).to_string()) + "@\n";
        let (first, last): (String, String) = ((0..12).map(&mut statement).collect(), (0..3).map(statement).collect());
        let last = last.replace("goto done", "return 2");
        text += &format!("int f{function}{head}\n{first}done:\n{last}return 0;\n}}\n");
    }
    let findings = |filler: &str| Tree::new(&[("a.cu", &text.replace('@', filler))]).findings(".");
    let short = findings(" idle();");
    assert!(short.len() > 300);
    assert_eq!(differences(&findings(&" idle();".repeat(110)), &short), Vec::<String>::new());
}
