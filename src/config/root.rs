//! Decides which directory is the project's root.

use std::path::{Path, PathBuf};

use super::FILE_NAME;
use crate::paths::git_root;

/// The root for a run in `working_directory` on the absolute `paths`.
pub fn find(working_directory: &Path, paths: &[PathBuf]) -> PathBuf {
    // A mistyped path has no say, or it would widen the root.
    let directories: Vec<&Path> = paths.iter().filter_map(|path| directory_of(path)).collect();
    let common = directories.iter().copied().reduce(common_ancestor).unwrap_or(working_directory);
    let marked = marked_root(working_directory).filter(|root| common.starts_with(root)).or_else(|| marked_root(common));
    let root = match (marked, directories.first()) {
        (Some(root), _) => root,
        _ if common.starts_with(working_directory) && !holds_home(working_directory) => working_directory,
        // The root gets searched for headers, and paths in unrelated trees may have only `/` in common.
        (None, Some(first)) if holds_home(common) => marked_root(first).unwrap_or(first),
        (None, _) => common,
    };
    root.to_owned()
}

fn marked_root(start: &Path) -> Option<&Path> {
    let has_settings = |directory: &&Path| directory.join(FILE_NAME).symlink_metadata().is_ok();
    start.ancestors().find(has_settings).or_else(|| git_root(start))
}

fn directory_of(path: &Path) -> Option<&Path> {
    if path.metadata().ok()?.is_dir() { Some(path) } else { path.parent() }
}

fn common_ancestor<'a>(left: &'a Path, right: &'a Path) -> &'a Path {
    left.ancestors().find(|ancestor| right.starts_with(ancestor)).unwrap_or(left)
}

fn holds_home(directory: &Path) -> bool {
    directory.parent().is_none() || std::env::home_dir().is_some_and(|home| home.starts_with(directory))
}
