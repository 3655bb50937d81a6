//! Findings that depend on other functions and files. Set `CUDACHECK_TEST_SEED` to try other programs.

mod support;

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;
use support::Tree;
use support::cases::differences;

const FUNCTIONS: usize = 14;
const PROGRAMS: usize = 25;
const CHECK: &str =
    "#define CHECK(x) do { if ((x) != cudaSuccess) { (void)cudaGetLastError(); throw 1; } } while (0)\n";

/// `#` stands for the number of some function. Those that call are listed twice, so that chains and cycles form.
const STATEMENTS: [&str; 16] = [
    "step#(p, n);",
    "step#(p, n);",
    "step#(p, n); CHECK(cudaGetLastError());",
    "if (n > 2) step#(p, n - 1);",
    "k<<<1, 1>>>(); step#(p, n);",
    "k<<<1, 1>>>();",
    "CHECK(cudaGetLastError());",
    "(void)cudaGetLastError();",
    "cudaFree(p);",
    "cudaMemset(p, 0, 4); step#(p, n);",
    "if (cudaHostRegister(p, 4, 0) != cudaSuccess) step#(p, n);",
    "if (cudaMalloc(&p, 4) != cudaSuccess) return;",
    "{ cudaError_t e = cudaMemset(p, 0, 4); judge(e); }",
    "{ struct Guard { ~Guard() { step#(0, 0); } } guard; }",
    "if (n == 7) abort();",
    "if (n == 9) return;",
];

/// The definitions of a random program. `@` marks where filler may go.
fn program(rng: &mut Rng) -> Vec<String> {
    let reactions = ["abort();", "puts(\"failed\");", "{ (void)cudaGetLastError(); throw 1; }"];
    let reaction = reactions[rng.usize(..reactions.len())];
    let mut definitions = vec![format!("void judge(cudaError_t e) {{ @ if (e != cudaSuccess) {reaction} @ }}\n")];
    for number in 0..FUNCTIONS {
        let mut body = String::new();
        for _ in 0..rng.usize(1..4) {
            body += &STATEMENTS[rng.usize(..STATEMENTS.len())].replace('#', &rng.usize(..FUNCTIONS).to_string());
            body += "\n";
        }
        definitions.push(format!("void step{number}(void* p, int n) {{\n@\n{body}}}\n"));
    }
    definitions
}

/// Each definition goes to the file that `place` picks.
fn laid_out(definitions: &[String], filler: &str, mut place: impl FnMut() -> usize) -> (Tree, Vec<String>) {
    let declarations: String = (0..FUNCTIONS).map(|number| format!("void step{number}(void* p, int n);\n")).collect();
    let header = format!("#include <cuda_runtime.h>\n{CHECK}void judge(cudaError_t e);\n{declarations}");
    let mut texts = std::collections::BTreeMap::new();
    for definition in definitions {
        let text = texts.entry(format!("part{}.cu", place())).or_insert("#include \"steps.h\"\n".to_owned());
        *text += &definition.replace('@', filler);
    }
    let tree = Tree::new(&[("steps.h", &header), ("cudacheck.toml", "")]);
    texts.iter().for_each(|(path, text)| tree.write(path, text));
    (tree, texts.into_keys().collect())
}

/// Each finding without its place.
fn unplaced(tree: &Tree) -> Vec<String> {
    let report = tree.run("lint --format json --exit-zero").exits(0).json();
    let describe = |finding: &Value| {
        let message = finding["message"].as_str().unwrap().split(" line ").next().unwrap();
        format!("{} in {}: {message}", finding["rule"], finding["function"])
    };
    report["findings"].as_array().unwrap().iter().map(describe).collect()
}

/// `change` lays a program out in another way, which must draw the findings of the plain one.
#[track_caller]
fn assert_findings_survive(mut change: impl FnMut(&[String], &mut Rng) -> Tree) {
    let mut rng = support::seeded();
    let mut rules = BTreeSet::new();
    for _ in 0..PROGRAMS {
        let definitions = program(&mut rng);
        let plain = unplaced(&laid_out(&definitions, "", || 0).0);
        let faults = differences(&unplaced(&change(&definitions, &mut rng)), &plain);
        assert!(faults.is_empty(), "{faults:#?}\n{}", definitions.concat());
        rules.extend(plain.iter().map(|finding| finding.split(' ').next().unwrap().to_owned()));
    }
    assert!(rules.len() >= 5, "the programs draw only {rules:?}");
}

#[test]
fn moving_a_function_to_another_file_changes_no_finding() {
    assert_findings_survive(|definitions, rng| laid_out(definitions, "", || rng.usize(..5)).0);
}

#[test]
fn comments_in_a_callee_change_no_finding() {
    let comments = "// This may exit, throw or call cudaGetLastError() on the day that it dies.\n".repeat(300);
    assert_findings_survive(|definitions, _| laid_out(definitions, &comments, || 0).0);
}

#[test]
fn the_length_of_a_callee_changes_no_finding() {
    let statements = "if (counter > 3) counter += 2;\n".repeat(300);
    assert_findings_survive(|definitions, _| laid_out(definitions, &statements, || 0).0);
}

#[test]
fn a_file_alone_gets_the_findings_that_it_gets_with_its_callers() {
    let mut rng = support::seeded();
    for _ in 0..PROGRAMS {
        let definitions = program(&mut rng);
        let (tree, paths) = laid_out(&definitions, "", || rng.usize(..5));
        let alone: Vec<String> = paths.iter().flat_map(|path| tree.findings(path)).collect();
        let faults = differences(&alone, &tree.findings("."));
        assert!(faults.is_empty(), "{faults:#?}\n{}", definitions.concat());
    }
}

const LAUNCHER: &str = "#include \"fill.h\"\nvoid fill() {\n  k<<<1, 1>>>();\n}\n";
const CAREFUL: &str = "#include \"fill.h\"\nvoid careful() {\n  fill();\n  if (cudaGetLastError()) abort();\n}\n";
const CARELESS: &str = "#include \"fill.h\"\nvoid careless() {\n  fill();\n}\n";

fn launcher_with(callers: &[(&str, &str)]) -> Tree {
    Tree::new(&[&[("cudacheck.toml", ""), ("fill.h", "void fill();\n"), ("fill.cu", LAUNCHER)], callers].concat())
}

fn with_both_callers() -> Tree {
    launcher_with(&[("careful.cpp", CAREFUL), ("careless.cpp", CARELESS)])
}

#[test]
fn a_launch_is_reported_where_the_check_is_missing() {
    assert_eq!(launcher_with(&[("careful.cpp", CAREFUL)]).findings("."), [""; 0]);
    assert_eq!(launcher_with(&[("careless.cpp", CARELESS)]).findings("."), ["fill.cu:3 unchecked-launch"]);
    assert_eq!(with_both_callers().findings("."), ["careless.cpp:3 unchecked-launch"]);
    assert_eq!(with_both_callers().findings("careless.cpp"), ["careless.cpp:3 unchecked-launch"]);
    assert_eq!(with_both_callers().findings("fill.cu"), [""; 0]);
}

#[test]
fn the_trace_of_a_moved_finding_names_the_other_files() {
    for format in ["human", "json", "sarif"] {
        with_both_callers().run(&format!("lint --format {format}")).exits(1).prints("fill.cu").prints("careful.cpp");
    }
}

#[test]
fn the_human_output_opens_with_the_unchecked_call() {
    let tree = launcher_with(&[("both.cpp", &format!("{CAREFUL}\n\n{CARELESS}"))]);
    let output = tree.run("lint").exits(1).prints("both.cpp:3:3").stdout;
    assert!(output.lines().nth(1).unwrap().contains("both.cpp:10:3"), "{output}");
}

#[test]
fn what_accepts_a_launch_also_accepts_its_moved_finding() {
    let tree = launcher_with(&[("careless.cpp", CARELESS)]);
    tree.run("lint --write-baseline base.json").exits(0);
    tree.write("careful.cpp", CAREFUL);
    tree.run("lint --baseline base.json").exits(0).says("1 in the baseline");

    tree.write("fill.cu", LAUNCHER.replace("();\n", "();  // cudacheck: ignore[unchecked-launch] cannot fail\n"));
    assert_eq!(tree.findings("."), [""; 0]);
}

#[test]
fn unsaved_text_stands_for_its_file() {
    let tree = with_both_callers();
    let lint = |text: &str| tree.pipe(text, "lint --format json --stdin-filename careless.cpp -").findings();
    assert_eq!(lint(&format!("\n{CARELESS}")), ["careless.cpp:4 unchecked-launch"]);
    assert_eq!(lint(&CAREFUL.replace("careful", "careless")), [""; 0]);
}

#[test]
fn dump_shows_the_graph_and_the_callers() {
    let tree = with_both_callers();
    let outcome = tree.run("dump fill.cu --function fill").exits(0).prints("launch");
    outcome.prints("careful at careful.cpp:3 checks").prints("careless at careless.cpp:3 does not check");
    tree.run("dump absent.cu").exits(2).says("absent.cu");
}

#[test]
fn dump_shows_the_uses_of_memory_in_any_function() {
    let tree = Tree::new(&[("a.cu", "void clear(float* cells) {\n  cells[0] = 0;\n}\n")]);
    let plain = tree.run("dump a.cu --function clear").exits(0).stdout;
    assert!(!plain.contains("cells"), "{plain}");
    tree.run("dump a.cu --function clear --memory").exits(0).prints("cells");
}

#[test]
fn dump_shows_the_cases_of_each_function() {
    let tree = Tree::new(&[("a.cu", include_str!("../testdata/summaries.cu"))]);
    let dump = tree.run("dump a.cu").exits(0).stdout;
    // The lines of the graph start with their number.
    let lines: Vec<&str> = dump.lines().filter(|line| !line.trim_start().starts_with(char::is_numeric)).collect();
    insta::with_settings!({snapshot_path => "summary_snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("cases", lines.join("\n"));
    });
}
