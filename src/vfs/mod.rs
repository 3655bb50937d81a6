//! The project's files: on disk, in git, or as text that is not saved yet.

mod disk;
mod git;
mod history;
mod languages;
mod live;
mod snapshot;

use std::path::{Path, PathBuf};

use crate::source::{Source, Span};

pub use disk::Disk;
pub use git::Git;
pub use history::Base;
pub use languages::{is_cython, is_header, is_linted, is_python, is_source, unsupported_language};
pub use live::{Live, identity};
pub use snapshot::Snapshot;

/// How many directories two paths start with alike.
pub fn nearness(one: &Path, other: &Path) -> usize {
    let [one, other] = [one, other].map(|path| path.as_os_str().as_encoded_bytes());
    let shared = one.iter().zip(other).take_while(|(left, right)| left == right);
    shared.filter(|(byte, _)| std::path::is_separator(char::from(**byte))).count()
}

/// Ids depend on which thread read a file first, so nothing is ever sorted by them for output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: FileId,
    pub span: Span,
}

/// The only way in which the analysis reaches a file, so it also runs on text in memory.
pub trait Tree: Send + Sync {
    fn read(&self, path: &Path) -> Option<Source>;
    fn find_include(&self, from: &Path, spelled: &str, is_quoted: bool) -> Option<PathBuf>;
    /// The files whose path ends in `spelled`, ignored ones too.
    fn namesakes(&self, spelled: &str) -> Vec<&Path>;
    /// Every source of the project, sorted.
    fn sources(&self) -> &[PathBuf];
}
