//! Reads licences and copyright notices, which tell a project's own code from a copy of another's.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::api::words;
use crate::limits;
use crate::source::Source;

const LICENCE_NAMES: [&str; 3] = ["license", "licence", "copying"];
/// With the licences, these say who has made a project.
const CREDIT_NAMES: [&str; 5] = ["copyright", "notice", "authors", "contributors", "readme"];
/// They stand between "Copyright" and the holder.
const FILLER_WORDS: [&str; 9] = ["c", "by", "the", "text", "present", "now", "copyright", "all", "www"];
/// With these, "copyright" is a word in the text of a licence.
const LICENCE_WORDS: [&str; 6] = ["notice", "holder", "holders", "owner", "ownership", "file"];

/// The texts of the licence files in `directory`, without their layout.
pub fn licences(directory: &Path) -> Vec<String> {
    texts(directory, &LICENCE_NAMES).iter().map(|text| text.split_whitespace().collect()).collect()
}

/// The words of the files in `directory` that say who has made the project, in lower case.
pub fn credits(directory: &Path) -> FxHashSet<String> {
    let texts = texts(directory, &[&LICENCE_NAMES[..], &CREDIT_NAMES].concat());
    texts.iter().flat_map(|text| words::lower_case(&text.to_ascii_lowercase())).collect()
}

pub fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn texts(directory: &Path, names: &[&str]) -> Vec<String> {
    let is_wanted = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let (stem, ending) = name.split_once('.').unwrap_or((&name, "txt"));
        // `copying.hpp` and `license.py` are code.
        matches!(ending, "txt" | "md" | "rst") && names.contains(&stem.split('-').next().unwrap_or(stem))
    };
    entries(directory).filter(|path| is_wanted(path)).filter_map(|path| Some(Source::read(&path).ok()?.text)).collect()
}

/// The first word of each holder that the top of a file names, in lower case.
pub fn holders(text: &str) -> Vec<String> {
    let head = text[..text.floor_char_boundary(limits::NOTICE_BYTES)].to_ascii_lowercase();
    let holder = |line: &str| {
        let (_, rest) = line.split_once("copyright")?;
        let word = words::lower_case(rest).into_iter().find(|word| !FILLER_WORDS.contains(&word.as_str()))?;
        (!LICENCE_WORDS.contains(&word.as_str())).then_some(word)
    };
    let mut holders: Vec<String> = head.lines().filter_map(holder).collect();
    holders.sort();
    holders.dedup();
    holders
}
