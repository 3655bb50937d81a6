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
        let arguments = entry.arguments.iter().map(|argument| Cow::from(argument.as_str()));
        scan.arguments(&directory, &mut arguments.chain(words(&entry.command)), true);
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
    fn arguments<'a>(&mut self, base: &Path, arguments: &mut dyn Iterator<Item = Cow<'a, str>>, follow_files: bool) {
        while let Some(argument) = arguments.next() {
            let mut flags = INCLUDE_FLAGS.iter().chain(&OPTIONS_FILE_FLAGS);
            let Some(flag) = flags.find(|flag| argument.starts_with(**flag)) else { continue };
            let path = match argument[flag.len()..].trim_start_matches('=') {
                "" => base.join(&*arguments.next().unwrap_or_default()),
                attached => base.join(attached),
            };
            if !self.seen.insert(path.clone().into_os_string()) {
                continue;
            }
            if INCLUDE_FLAGS.contains(flag) {
                self.directories.push(paths::absolute(base, &path));
            } else if follow_files && let Ok(options) = Source::read(&path) {
                self.arguments(base, &mut words(&options.text), false);
            }
        }
    }
}

/// Splits a command line. A backslash escapes only a quote or a space, so Windows paths stay whole.
fn words(mut command: &str) -> impl Iterator<Item = Cow<'_, str>> {
    std::iter::from_fn(move || {
        command = command.trim_ascii_start();
        let is_special = |byte: u8| byte.is_ascii_whitespace() || matches!(byte, b'"' | b'\'' | b'\\');
        let (plain, rest) = command.split_at(command.bytes().position(is_special).unwrap_or(command.len()));
        if !rest.starts_with(['"', '\'', '\\']) {
            command = rest;
            return (!plain.is_empty()).then_some(plain.into());
        }
        let (mut word, mut quote, mut characters) = (plain.to_owned(), None, rest.chars());
        while let Some(character) = characters.next() {
            match character {
                '\\' if characters.as_str().starts_with(['"', '\'', ' ']) => word.extend(characters.next()),
                '"' | '\'' if quote.is_none() => quote = Some(character),
                _ if quote == Some(character) => quote = None,
                _ if quote.is_none() && character.is_ascii_whitespace() => break,
                _ => word.push(character),
            }
        }
        command = characters.as_str();
        Some(word.into())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_quoted_words() {
        let words: Vec<_> = super::words(r#" cc -DV=\"1\" -I"a b" '-Ic d' -Ie\ f -IC:\x\y "#).collect();
        assert_eq!(words, ["cc", r#"-DV="1""#, "-Ia b", "-Ic d", "-Ie f", r"-IC:\x\y"]);
    }
}
