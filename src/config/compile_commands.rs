//! Include directories from a build's `compile_commands.json`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Deserialize;

use crate::paths;
use crate::source::Source;

const INCLUDE_FLAGS: [&str; 5] = ["-I", "-isystem", "-iquote", "--include-path", "--system-include"];
/// CMake hands nvcc its include directories in such a file.
const OPTIONS_FILE_FLAGS: [&str; 2] = ["--options-file", "@"];

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    directory: Cow<'a, str>,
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

/// The directories that exist, each once, in the order of their first use.
pub fn include_dirs(database: &Path) -> Result<Vec<PathBuf>> {
    let source = Source::read(database)?;
    let mut scan = Scan::default();
    for entry in serde_json::from_str::<Vec<Entry>>(&source.text)? {
        let directory = database.with_file_name("").join(&*entry.directory);
        scan.arguments(&directory, &mut entry.arguments.into_iter().chain(words(&entry.command, cfg!(windows))), true);
    }
    let mut seen = FxHashSet::default();
    scan.directories.retain(|directory| seen.insert(directory.clone()) && directory.is_dir());
    Ok(scan.directories)
}

#[derive(Default)]
struct Scan {
    directories: Vec<PathBuf>,
    seen: FxHashSet<std::ffi::OsString>,
}

impl Scan {
    fn arguments(&mut self, base: &Path, arguments: &mut dyn Iterator<Item = String>, follow_files: bool) {
        while let Some(argument) = arguments.next() {
            let mut flags = INCLUDE_FLAGS.iter().chain(&OPTIONS_FILE_FLAGS);
            let Some(flag) = flags.find(|flag| argument.starts_with(**flag)) else { continue };
            let path = match argument[flag.len()..].trim_start_matches('=') {
                "" => base.join(arguments.next().unwrap_or_default()),
                attached => base.join(attached),
            };
            if !self.seen.insert(path.clone().into_os_string()) {
                continue;
            }
            if INCLUDE_FLAGS.contains(flag) {
                self.directories.push(paths::absolute(base, &path));
            } else if follow_files && let Ok(options) = Source::read(&path) {
                self.arguments(base, &mut words(&options.text, cfg!(windows)).into_iter(), false);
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
