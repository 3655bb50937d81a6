//! Fixtures: sources whose lines carry `expect: RULE` marks.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Tree;

/// A file or a directory that is linted as a project of its own.
pub struct Case {
    pub name: String,
    /// Relative path and text.
    pub files: Vec<(String, String)>,
}

pub fn repository(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    assert!(!entries.is_empty(), "{} is empty", directory.display());
    entries
}

impl Case {
    pub fn all() -> Vec<Self> {
        let folders = entries(&repository("testdata/rules"));
        let folders = folders.into_iter().chain(["testdata/families", "testdata/fixes"].map(repository));
        folders.flat_map(|folder| entries(&folder)).map(|path| Self::read(&path)).collect()
    }

    /// They are apart, since many tests rewrite each case as C++.
    pub fn python() -> Vec<Self> {
        entries(&repository("testdata/python")).iter().map(|path| Self::read(path)).collect()
    }

    pub fn read(path: &Path) -> Self {
        let root = if path.is_dir() { path } else { path.parent().unwrap() };
        let relative = |path: &Path, root: &Path| path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/");
        let files = WalkDir::new(path).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
        let files = files.filter(|file| file.is_file());
        Self {
            name: relative(path, &repository("testdata")),
            files: files.map(|file| (relative(&file, root), fs::read_to_string(file).unwrap())).collect(),
        }
    }

    pub fn tree(&self) -> Tree {
        self.tree_with(str::to_owned)
    }

    /// With each source, but not the settings, rewritten by `change`.
    pub fn tree_with(&self, mut change: impl FnMut(&str) -> String) -> Tree {
        let tree = Tree::new(&[]);
        for (path, text) in &self.files {
            tree.write(path, if path.ends_with(".toml") { text.clone() } else { change(text) });
        }
        tree
    }

    /// `path:line rule` for each mark.
    pub fn expected(&self) -> Vec<String> {
        let mut expected = Vec::new();
        for (path, text) in &self.files {
            for (line, number) in text.lines().zip(1..) {
                let rules = line.split("expect: ").skip(1).filter_map(|mark| mark.split_whitespace().next());
                expected.extend(rules.map(|rule| format!("{path}:{number} {rule}")));
            }
        }
        expected
    }
}

/// What `left` holds more often than `right`.
pub fn surplus(left: &[String], right: &[String]) -> Vec<String> {
    let mut rest = right.to_vec();
    let mut is_matched =
        |item: &String| rest.iter().position(|other| other == item).map(|at| rest.remove(at)).is_some();
    left.iter().filter(|item| !is_matched(item)).cloned().collect()
}

pub fn differences(found: &[String], expected: &[String]) -> Vec<String> {
    let unexpected = surplus(found, expected).into_iter().map(|finding| format!("unexpected {finding}"));
    unexpected.chain(surplus(expected, found).into_iter().map(|finding| format!("missing {finding}"))).collect()
}

/// Runs `faults_of` on every case, so that one failure shows all that is wrong.
#[track_caller]
pub fn assert_each_case(mut faults_of: impl FnMut(&Case) -> Vec<String>) {
    let mut report = String::new();
    for case in Case::all() {
        report.extend(faults_of(&case).iter().map(|fault| format!("\n{}: {fault}", case.name)));
    }
    assert!(report.is_empty(), "{report}");
}
