//! Include directories, and the few flags that matter, from a build's `compile_commands.json`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::paths;
use crate::settings::{BuildIncludes, NO_EXCEPTIONS, SearchPath};
use crate::source::Source;

/// In the order in which compilers search the directories.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flag {
    Quoted,
    Include,
    System,
    After,
    /// CMake hands nvcc its include directories in such a file.
    OptionsFile,
}

/// No name is the start of a later one.
const FLAGS: [(&str, Flag); 17] = [
    ("-iquote", Flag::Quoted),
    ("-I", Flag::Include),
    ("/I", Flag::Include),
    ("--include-path", Flag::Include),
    ("--include-directory-after", Flag::After),
    ("--include-directory", Flag::Include),
    ("-isystem-after", Flag::After),
    ("-isystem", Flag::System),
    ("--system-include", Flag::System),
    ("-external:I", Flag::System),
    ("/external:I", Flag::System),
    ("-imsvc", Flag::System),
    ("/imsvc", Flag::System),
    ("-idirafter", Flag::After),
    ("--options-file", Flag::OptionsFile),
    ("-optf", Flag::OptionsFile),
    ("@", Flag::OptionsFile),
];

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    directory: Cow<'a, str>,
    #[serde(borrow, default)]
    file: Cow<'a, str>,
    #[serde(borrow, default)]
    command: Cow<'a, str>,
    #[serde(default)]
    arguments: Vec<String>,
}

pub fn find(root: &Path) -> Option<PathBuf> {
    [root.to_owned(), root.join("build")]
        .map(|place| place.join("compile_commands.json"))
        .into_iter()
        .find(|path| path.is_file())
}

/// Only the directories that exist.
pub fn read(database: &Path) -> Result<BuildIncludes> {
    let source = Source::read(database)?;
    let (mut build, mut scan) = (BuildIncludes::default(), Scan::default());
    let (mut distinct, mut seen) = (FxHashSet::<Arc<SearchPath>>::default(), FxHashSet::default());
    for entry in serde_json::from_str::<Vec<Entry>>(&source.text)? {
        let directory = paths::absolute(&database.with_file_name(""), Path::new(&*entry.directory));
        let arguments = if entry.arguments.is_empty() { words(&entry.command, cfg!(windows)) } else { entry.arguments };
        build.has_per_thread_stream |= arguments.iter().any(|it| {
            it == "per-thread"
                || it.ends_with("default-stream=per-thread")
                || it.contains("API_PER_THREAD_DEFAULT_STREAM")
        });
        let search = Arc::new(scan.search_path(&directory, &arguments));
        if distinct.insert(search.clone()) {
            build.all.extend(search.directories.iter().filter(|&it| seen.insert(it.clone())).cloned());
        }
        let shared = distinct.get(&search).cloned().unwrap_or(search);
        let file = paths::absolute(&directory, Path::new(&*entry.file));
        if arguments.iter().any(|it| NO_EXCEPTIONS.iter().any(|flag| it.contains(flag))) {
            build.without_exceptions.insert(file.clone());
        }
        build.by_file.entry(file).or_insert(shared);
    }
    Ok(build)
}

/// Thousands of commands name the same few directories and files.
#[derive(Default)]
struct Scan {
    directories: FxHashMap<PathBuf, Option<PathBuf>>,
    options_files: FxHashMap<PathBuf, Arc<[String]>>,
}

impl Scan {
    fn search_path(&mut self, base: &Path, arguments: &[String]) -> SearchPath {
        let mut found = Vec::new();
        self.collect(base, arguments, &mut found, &mut FxHashSet::default());
        found.sort_by_key(|&(flag, _)| flag);
        let quoted_only = found.iter().filter(|(flag, _)| *flag == Flag::Quoted).count();
        SearchPath { directories: found.into_iter().map(|(_, directory)| directory).collect(), quoted_only }
    }

    fn collect(
        &mut self,
        base: &Path,
        arguments: &[String],
        found: &mut Vec<(Flag, PathBuf)>,
        opened: &mut FxHashSet<PathBuf>,
    ) {
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let Some(&(name, flag)) = FLAGS.iter().find(|(name, _)| argument.starts_with(name)) else { continue };
            let value = match argument[name.len()..].trim_start_matches('=') {
                "" => arguments.next().map_or("", String::as_str),
                attached => attached,
            };
            // nvcc takes lists, and other compilers take a comma as part of the name.
            let is_list = value.contains(',') && !base.join(value).exists();
            for path in value.split(|it| is_list && it == ',').map(|name| base.join(name)) {
                if flag != Flag::OptionsFile {
                    let existing = |path: &PathBuf| Some(paths::absolute(base, path)).filter(|it| it.is_dir());
                    found
                        .extend(self.directories.entry(path).or_insert_with_key(existing).clone().map(|it| (flag, it)));
                } else if opened.insert(paths::absolute(base, &path)) {
                    let read = |path: &PathBuf| {
                        Source::read(path).map(|it| words(&it.text, cfg!(windows)).into()).unwrap_or_default()
                    };
                    let options = self.options_files.entry(path).or_insert_with_key(read).clone();
                    self.collect(base, &options, found, opened);
                }
            }
        }
    }
}

/// Splits a command line as a shell does. On Windows a backslash escapes only a quote, so paths stay whole.
fn words(command: &str, on_windows: bool) -> Vec<String> {
    let mut command = command.replace('\r', "");
    if on_windows {
        command = command.replace('\\', r"\\").replace(r#"\\""#, r#"\""#);
    }
    shlex::Shlex::new(&command).collect()
}

#[cfg(test)]
mod tests {
    use super::words;

    #[test]
    fn splits_quoted_words() {
        let command = r#" cc -DV=\"1\" -I"a b" '-Ic d' -Ie\ f "#;
        assert_eq!(words(command, false), ["cc", r#"-DV="1""#, "-Ia b", "-Ic d", "-Ie f"]);
        assert_eq!(words("-Ia\r\n-Ib\r\n", false), ["-Ia", "-Ib"]);
    }

    #[test]
    fn windows_paths_stay_whole() {
        let command = r#"cl -DV=\"1\" -IC:\x\y -I"\\host\a b""#;
        assert_eq!(words(command, true), ["cl", r#"-DV="1""#, r"-IC:\x\y", r"-I\\host\a b"]);
    }
}
