//! The project's files: on disk, or as text that is not saved yet.

mod disk;

use std::path::{Path, PathBuf};

use crate::source::{Source, Span};

pub use disk::Disk;

pub const EXTENSIONS: [&str; 16] =
    ["cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl", "inc", "ipp", "tpp", "hip", "hu"];

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|found| found == "py")
}

pub fn is_header(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    !["c", "cc", "cpp", "cxx", "cu", "hip"].iter().any(|source| extension.eq_ignore_ascii_case(source))
}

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
