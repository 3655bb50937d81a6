//! Finds the names and patterns in the settings that match nothing in the project, which is usually a typing mistake.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use globset::GlobSet;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use crate::settings::{NamePattern, Renaming, split_name};
use crate::vfs::Tree;
use crate::{api, paths, spelling};

/// A word that is longer or shorter by more is not what was meant.
const TYPO_CHARACTERS: usize = 3;

/// Something that the settings expect the project to have.
pub struct Expected {
    /// `file:line:column`.
    pub place: String,
    pub text: String,
    pub kind: Kind,
}

pub enum Kind {
    Directory(PathBuf),
    Path(GlobSet),
    Name(NamePattern),
    Renaming(Renaming),
}

/// One for each of `expected` that nothing under `root` matches.
pub fn warnings(expected: &[Expected], root: &Path, tree: &dyn Tree) -> Vec<String> {
    let is_met: Vec<AtomicBool> = expected.iter().map(|it| it.is_met_without_reading(root, tree).into()).collect();
    let unmet = || expected.iter().zip(&is_met).filter(|(_, is_met)| !is_met.load(Ordering::Relaxed));
    let lacks_name = || unmet().any(|(it, _)| it.is_name());
    if lacks_name() {
        tree.sources().par_iter().filter(|_| lacks_name()).filter_map(|path| tree.read(path)).for_each(|source| {
            let words = words(&source.text).collect();
            unmet().filter(|(it, _)| it.is_among(&words)).for_each(|(_, is_met)| is_met.store(true, Ordering::Relaxed));
        });
    }
    let unmet: Vec<&Expected> = unmet().map(|(it, _)| it).collect();
    let similar = similar_words(&unmet, tree);
    let warning = |&Expected { place, text, kind }: &&Expected| match kind {
        Kind::Directory(_) => format!("{place}: `{text}` is not a directory"),
        Kind::Path(_) => format!("{place}: `{text}` matches no file{}", path_hint(text, root, tree)),
        _ => format!("{place}: `{text}` matches no name in the project{}", name_hint(text, &similar)),
    };
    unmet.iter().map(warning).collect()
}

impl Expected {
    fn is_name(&self) -> bool {
        matches!(self.kind, Kind::Name(_) | Kind::Renaming(_))
    }

    fn is_met_without_reading(&self, root: &Path, tree: &dyn Tree) -> bool {
        match &self.kind {
            Kind::Directory(path) => path.is_dir(),
            Kind::Path(patterns) => {
                let matches = |path: &Path| path.strip_prefix(root).is_ok_and(|it| patterns.is_match(it));
                // It may be meant for files that git ignores, or for those of another language.
                let others = WalkDir::new(root).min_depth(1).into_iter().filter_entry(|it| it.file_name() != ".git");
                tree.sources().iter().any(|it| matches(it)) || others.flatten().any(|it| matches(it.path()))
            }
            // That nobody calls a forbidden CUDA function is the very aim.
            Kind::Name(pattern) => api::get().function_names().any(|name| pattern.matches(name)),
            Kind::Renaming(_) => false,
        }
    }

    /// For the words of one file.
    fn is_among(&self, words: &FxHashSet<&str>) -> bool {
        let has = |owner: Option<&str>| owner.is_none_or(|owner| words.contains(owner));
        match &self.kind {
            Kind::Name(pattern) => has(pattern.owner()) && words.iter().any(|word| pattern.matches_last_part(word)),
            Kind::Renaming(it) => has(it.owner.as_deref()) && words.iter().any(|word| it.renamed(word).is_some()),
            Kind::Directory(_) | Kind::Path(_) => false,
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// The words of the project and the API that a part of an unmet name could be a slip for.
fn similar_words(unmet: &[&Expected], tree: &dyn Tree) -> BTreeSet<String> {
    let typed: Vec<&str> = unmet.iter().filter(|it| it.is_name()).flat_map(|it| words(&it.text)).collect();
    if typed.is_empty() {
        return BTreeSet::new();
    }
    let is_similar = |word: &&str| {
        let ends =
            |text: &str| [text.bytes().next(), text.bytes().last()].map(|it| it.map(|it| it.to_ascii_lowercase()));
        let shares_an_end = |other: &str| ends(other).iter().zip(ends(word)).any(|(one, other)| *one == other);
        typed.iter().any(|it| it.len().abs_diff(word.len()) <= TYPO_CHARACTERS && shares_an_end(it))
    };
    let of_file = |path: &PathBuf| Some(words(&tree.read(path)?.text).filter(is_similar).map(str::to_owned).collect());
    let of_files = tree.sources().par_iter().filter_map(of_file).flat_map_iter(|words: FxHashSet<String>| words);
    let mut similar: BTreeSet<String> = of_files.collect();
    similar.extend(api::get().function_names().filter(is_similar).map(str::to_owned));
    similar
}

fn name_hint(text: &str, similar: &BTreeSet<String>) -> String {
    let mend = |part: &str| {
        let word = part.trim_matches('*');
        let nearest = spelling::mistyped(word, similar.iter().map(String::as_str)).filter(|_| !similar.contains(word));
        nearest.map_or_else(|| part.to_owned(), |nearest| part.replace(word, nearest))
    };
    let mended = match split_name(text) {
        (Some(owner), name) => format!("{}::{}", mend(owner), mend(name)),
        (None, name) => mend(name),
    };
    if text.ends_with(&mended) { String::new() } else { format!("; did you mean `{mended}`?") }
}

fn path_hint(text: &str, root: &Path, tree: &dyn Tree) -> String {
    let all = tree.sources().iter().flat_map(|file| file.ancestors().take_while(|it| *it != root));
    let all: BTreeSet<String> = all.map(|path| paths::portable(root, path)).collect();
    // A pattern without a slash stands for a name at any depth.
    let is_name = !text.trim_end_matches('/').contains('/');
    let candidates = all.iter().filter_map(|path| if is_name { path.rsplit('/').next() } else { Some(path.as_str()) });
    spelling::mistyped(text, candidates).map_or_else(String::new, |path| format!("; did you mean `{path}`?"))
}
