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
    "execution",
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
    for (path, text) in [files("src/analysis"), files("src/execution"), files("src/rules")].concat() {
        assert!(!named_after("crate::", &text).contains("lang"), "{path} imports `lang`");
        assert!(!text.contains("tree_sitter"), "{path} uses the parser");
    }
}

#[test]
fn the_files_of_a_folder_form_no_cycle() {
    let files = files("src");
    let mut folders: BTreeMap<&str, BTreeMap<&str, BTreeSet<&str>>> = BTreeMap::new();
    for (path, text) in &files {
        let Some((folder, name)) = path.rsplit_once('/').filter(|&(_, name)| name != "mod.rs") else { continue };
        folders.entry(folder).or_default().insert(first_word(name), named_after("super::", text));
    }
    for (folder, mut imports) in folders {
        // What imports no file that is left comes off, until only cycles remain.
        let is_leaf = |all: &BTreeMap<&str, BTreeSet<&str>>, name| all[name].iter().all(|it| !all.contains_key(it));
        while let Some(leaf) = imports.keys().copied().find(|&name| is_leaf(&imports, name)) {
            imports.remove(leaf);
        }
        assert!(imports.is_empty(), "{folder}: {:?}", imports.keys());
    }
}
