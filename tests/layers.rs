//! The shape of `src/`, as `docs/architecture.md` describes it.

mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use support::cases::repository;
use walkdir::WalkDir;

/// A module imports only from those before it.
const ORDER: [&str; 23] = [
    "limits",
    "paths",
    "spelling",
    "cache",
    "source",
    "api",
    "settings",
    "vfs",
    "ir",
    "lang",
    "index",
    "analysis",
    "lifetimes",
    "rules",
    "report",
    "fix",
    "config",
    "discover",
    "host",
    "output",
    "server",
    "cli",
    "fuzzing",
];
const LONGEST_RULE: usize = 120;

/// The path within `directory` and the text of each file.
fn files(directory: &str) -> Vec<(String, String)> {
    let root = repository(directory);
    let paths = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let relative = |path: &std::path::Path| path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
    let files: Vec<_> = paths.map(|path| (relative(&path), fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty());
    files
}

fn first_word(text: &str) -> &str {
    text.trim_start().split(|character: char| !character.is_alphanumeric() && character != '_').next().unwrap()
}

/// The first segment of each path that starts with `prefix`, also in `prefix{a, b::c}`.
fn named_after<'a>(prefix: &str, text: &'a str) -> BTreeSet<&'a str> {
    let segments = |rest: &'a str| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').map(first_word).collect(),
        None => vec![first_word(rest)],
    };
    text.split(prefix).skip(1).flat_map(segments).filter(|name| !name.is_empty()).collect()
}

#[test]
fn modules_import_only_from_those_before_them() {
    let rank = |module: &str| ORDER.iter().position(|known| *known == module);
    for (path, text) in files("src").iter().filter(|(path, _)| path != "lib.rs" && path != "main.rs") {
        let own = rank(first_word(path)).unwrap_or_else(|| panic!("{path} has no place in the order"));
        for imported in named_after("crate::", text) {
            assert!(rank(imported).is_none_or(|other| other <= own), "{path} imports `{imported}`");
        }
    }
}

#[test]
fn no_syntax_reaches_the_analysis_or_a_rule() {
    for (path, text) in [files("src/analysis"), files("src/lifetimes"), files("src/rules")].concat() {
        assert!(!named_after("crate::", &text).contains("lang"), "{path} imports `lang`");
        assert!(!text.contains("tree_sitter"), "{path} uses the parser");
    }
}

#[test]
fn each_rule_is_short() {
    for (path, text) in files("src/rules") {
        assert!(text.lines().count() <= LONGEST_RULE, "{path} has {} lines", text.lines().count());
    }
}

#[test]
fn the_files_of_the_analysis_and_the_rules_form_no_cycle() {
    for module in ["analysis", "rules"] {
        let files = files(&format!("src/{module}"));
        let mut imports = BTreeMap::new();
        for (path, text) in files.iter().filter(|(path, _)| path != "mod.rs") {
            assert!(!named_after("crate::", text).contains(module), "{path} must import its siblings by `super::`");
            imports.insert(first_word(path), named_after("super::", text));
        }
        // What imports nothing that is left comes off, until only cycles remain. An import from `mod.rs` is one.
        while let Some(leaf) = imports.iter().find(|(_, imported)| imported.is_empty()).map(|(name, _)| *name) {
            imports.remove(leaf);
            imports.values_mut().for_each(|imported| _ = imported.remove(leaf));
        }
        assert!(imports.is_empty(), "{module}: {imports:?}");
    }
}
