//! The rules on their fixtures and pages, and the conventions that all of them keep.

mod support;

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;
use support::Tree;
use support::cases::{Case, assert_each_case, differences, repository, surplus};

fn rule_names() -> Vec<String> {
    let listing = Tree::new(&[]).run("rules").exits(0).stdout;
    listing.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}

fn findings(report: &Value) -> &[Value] {
    report["findings"].as_array().unwrap()
}

#[test]
fn each_case_draws_exactly_its_marks() {
    assert_each_case(|case| {
        let outcome = case.tree().run("lint --format json");
        let report = outcome.json();
        let mut faults = differences(&outcome.findings(), &case.expected());
        for list in ["not_analysed", "failures"] {
            faults.extend(report[list].as_array().unwrap().iter().map(|entry| format!("{list}: {entry}")));
        }
        faults
    });
}

#[test]
fn fixes_remove_their_findings_and_add_none() {
    // Fixes move lines, so a finding is known by its place in the code.
    let identity = |finding: &Value| format!("{} in {} of {}", finding["rule"], finding["function"], finding["path"]);
    assert_each_case(|case| {
        let tree = case.tree();
        let before = tree.run("lint --format json").json();
        let fixing = tree.run("lint --fix --unsafe-fixes --exit-zero");
        let after = tree.run("lint --format json").json();

        let unfixable = findings(&before).iter().filter(|finding| finding["fix"].is_null());
        // A project that puts a check of the last error after each call gets one more, and that style is a note.
        let is_own_style = |finding: &Value| {
            let is_answered = |old: &Value| {
                old["fix"]["title"].as_str().is_some_and(|title| title.starts_with("add "))
                    && (&old["rule"], &old["function"]) == (&"unchecked-call".into(), &finding["function"])
            };
            finding["rule"] == "status-via-last-error" && findings(&before).iter().any(is_answered)
        };
        let remaining: Vec<String> = findings(&after).iter().filter(|it| !is_own_style(it)).map(identity).collect();
        let mut faults = surplus(&remaining, &unfixable.map(identity).collect::<Vec<_>>());
        if fixing.code != Some(0) {
            faults.push(fixing.stderr);
        }
        if after["summary"]["sites_not_analysed"] != before["summary"]["sites_not_analysed"] {
            faults.push(format!("the parse broke: {}", after["not_analysed"]));
        }
        let second = tree.run("lint --diff --unsafe-fixes");
        if second.code != Some(0) || !second.stdout.is_empty() {
            faults.push(format!("a second run would change:\n{}{}", second.stdout, second.stderr));
        }
        faults
    });
}

#[test]
fn a_file_alone_gets_the_findings_that_it_gets_with_its_tree() {
    assert_each_case(|case| {
        if case.files.len() == 1 {
            return Vec::new();
        }
        let tree = case.tree();
        let sources = case.files.iter().filter(|(path, _)| !path.ends_with(".toml"));
        let alone: Vec<String> = sources.flat_map(|(path, _)| tree.findings(path)).collect();
        differences(&alone, &tree.findings("."))
    });
}

/// Together, the cases define the same names in many ways, which is where the order of work could show.
#[test]
fn the_number_of_threads_changes_no_output() {
    let tree = Tree::new(&[]);
    for case in Case::all() {
        case.files.iter().for_each(|(path, text)| tree.write(format!("{}/{path}", case.name), text));
    }
    let single = tree.run("lint --format json -j 1").exits(1);
    for _ in 0..3 {
        assert_eq!(tree.run("lint --format json -j 4").stdout, single.stdout);
    }
}

#[test]
fn each_rule_has_a_page_and_a_fixture() {
    let rules = BTreeSet::from_iter(rule_names());
    let files = fs::read_dir(repository("rules")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = files.filter_map(|name| Some(name.to_str()?.strip_suffix(".md")?.to_owned()));
    assert_eq!(pages.collect::<BTreeSet<_>>(), rules);

    let marks = Case::all().into_iter().chain(Case::python()).flat_map(|case| case.expected());
    assert_eq!(marks.map(|mark| mark.rsplit(' ').next().unwrap().to_owned()).collect::<BTreeSet<_>>(), rules);
}

#[test]
fn the_examples_on_each_page_are_true() {
    for rule in rule_names() {
        let page = fs::read_to_string(repository(&format!("rules/{rule}.md"))).unwrap().replace("\r\n", "\n");
        let rules_drawn_by = |heading: &str| -> BTreeSet<String> {
            let (_, section) = page.split_once(heading).unwrap_or_else(|| panic!("{rule} lacks {heading}"));
            let (language, example) = section.split("```").nth(1).unwrap().split_once('\n').unwrap();
            let file = if language == "python" { "example.py" } else { "example.cu" };
            let settings = page.split_once("```toml\n").and_then(|(_, rest)| rest.split("```").next());
            let report = Tree::new(&[(file, example), ("cudacheck.toml", settings.unwrap_or_default())])
                .run("lint --format json")
                .json();
            assert_eq!(report["summary"]["sites_not_analysed"], 0, "{rule}");
            findings(&report).iter().map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
        };
        assert_eq!(rules_drawn_by("## Faulty\n"), BTreeSet::from([rule.clone()]));
        assert_eq!(rules_drawn_by("## Correct\n"), BTreeSet::new(), "{rule}");
    }
}

#[test]
fn messages_share_one_style() {
    let is_styled = |text: &str| {
        let mut start = text.chars();
        let is_capitalised =
            start.next().is_none_or(char::is_uppercase) && !start.next().is_some_and(char::is_uppercase);
        !is_capitalised
            && !text.ends_with(['.', '!', ' '])
            && !text.contains(['\n', '\t'])
            && !text.contains("``")
            && text.matches('`').count().is_multiple_of(2)
    };
    assert_each_case(|case| {
        let report = case.tree().run("lint --format json").json();
        let mut texts = Vec::new();
        for finding in findings(&report) {
            let remedy = if finding["fix"].is_null() { &finding["no_fix_reason"] } else { &finding["fix"]["title"] };
            texts.extend([&finding["message"], &finding["help"], remedy]);
            texts.extend(finding["labels"].as_array().unwrap().iter().map(|label| &label["message"]));
        }
        texts.into_iter().filter(|text| !text.as_str().is_some_and(is_styled)).map(Value::to_string).collect()
    });
}

#[test]
fn a_destructor_may_throw_where_that_of_its_base_may() {
    let derived = "struct Derived : Base { ~Derived() override { C10_CUDA_CHECK(cudaFree(p)); } };\n";
    let findings_under = |base: &str| Tree::new(&[("a.cu", &format!("{base}\n{derived}"))]).findings(".");
    assert_eq!(findings_under("struct Base { virtual ~Base(); };"), ["a.cu:2 throwing-cleanup"]);
    assert!(findings_under("struct Base { virtual ~Base() noexcept(false); };").is_empty());
}
