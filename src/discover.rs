//! Finds the files to lint.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use rustc_hash::FxHashSet;

use crate::config::{Config, Excludes};
use crate::paths::git_root;
use crate::report::Failure;
use crate::source::ReadError;
use crate::vfs::{is_python, is_source_with, unsupported_language};

/// Every source under `root` that `.gitignore` does not hide, sorted. It runs on threads of its own.
pub fn project_sources(root: &Path, extensions: &[String], threads: usize) -> Vec<PathBuf> {
    sorted_paths(walk(root, &Excludes::default(), extensions, threads).iter().flatten())
}

fn sorted_paths<'a>(found: impl Iterator<Item = &'a Found>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = found.map(|file| file.path.clone()).collect();
    paths.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
    paths
}

#[derive(Default)]
pub struct Discovered {
    /// Each file once.
    pub files: Vec<PathBuf>,
    pub failures: Vec<Failure>,
    /// The named files in a language that is not supported, and the links in a directory that lead to no file.
    /// Builds often make their targets later.
    pub skipped: Vec<Failure>,
    /// What [`project_sources`] would give, if this walk was the same.
    pub project_sources: Option<Vec<PathBuf>>,
}

/// The files that the absolute `paths` stand for. `force_exclude` applies the excludes to `paths` themselves.
pub fn files(config: &Config, paths: &[PathBuf], force_exclude: bool, threads: usize) -> Discovered {
    let (root, extensions, excludes) = (config.settings.root.as_path(), &config.settings.extensions, &config.excludes);
    let mut found = Vec::new();
    let (mut failures, mut skipped) = (Vec::new(), Vec::new());
    for path in paths.iter().filter(|path| !(force_exclude && excludes.cover(path))) {
        let results = if path.is_dir() { walk(path, excludes, extensions, threads) } else { vec![resolve(path)] };
        for result in results {
            match result {
                Ok(file)
                    if file.path == *path
                        && let Some(why) = unsupported_language(path, extensions) =>
                {
                    skipped.push(failure(path, why))
                }
                Ok(file) => found.push(file),
                Err(failure) if failure.path != *path && is_dangling(&failure.path) => skipped.push(failure),
                Err(failure) => failures.push(failure),
            }
        }
    }
    let project_sources = (paths == [root] && excludes.is_empty()).then(|| sorted_paths(found.iter()));
    // Of several names for one file, its real one wins.
    found.sort_unstable_by(|left, right| left.preference().cmp(&right.preference()));
    if paths.len() > 1 || found.iter().any(|file| file.real_path.is_some()) {
        let mut seen = FxHashSet::default();
        found.retain(|file| seen.insert(file.real_path.as_ref().unwrap_or(&file.path).clone().into_os_string()));
    }
    for list in [&mut failures, &mut skipped] {
        list.sort();
        list.dedup();
    }
    Discovered { files: found.into_iter().map(|file| file.path).collect(), failures, skipped, project_sources }
}

fn is_dangling(path: &Path) -> bool {
    path.is_symlink() && path.metadata().is_err_and(|error| error.kind() != std::io::ErrorKind::PermissionDenied)
}

struct Found {
    path: PathBuf,
    /// Set when `path` goes through a link.
    real_path: Option<PathBuf>,
}

impl Found {
    fn preference(&self) -> impl Ord {
        (self.real_path.is_some(), self.path.as_os_str())
    }
}

fn resolve(path: &Path) -> Result<Found, Failure> {
    let real_path = fs::canonicalize(path).map_err(|error| match error.kind() {
        _ if path.is_symlink() => failure(path, format!("is a link that leads to no file: {error}")),
        std::io::ErrorKind::NotFound => failure(path, "does not exist".into()),
        _ => failure(path, ReadError::Io(error).to_string()),
    })?;
    if !real_path.is_file() {
        return Err(failure(path, ReadError::NotRegular.to_string()));
    }
    Ok(Found { path: path.to_owned(), real_path: (real_path != path).then_some(real_path) })
}

/// As with git, links to directories are not followed: the walk cannot loop or leave the tree.
fn walk(directory: &Path, excludes: &Excludes, extensions: &[String], threads: usize) -> Vec<Result<Found, Failure>> {
    let real_directory = fs::canonicalize(directory).ok().filter(|real| real != directory);
    let inspect = |entry: DirEntry| match entry.file_type()? {
        kind if kind.is_dir() || !(is_source_with(entry.path(), extensions) || is_python(entry.path())) => None,
        _ if is_colour_profile(entry.path()) => None,
        kind if kind.is_file() => {
            let inside = |real: &PathBuf| Some(real.join(entry.path().strip_prefix(directory).ok()?));
            Some(Ok(Found { real_path: real_directory.as_ref().and_then(inside), path: entry.into_path() }))
        }
        _ if entry.path().is_dir() => None,
        _ => Some(resolve(entry.path())),
    };
    // Outside a repository nothing marks where the `.gitignore` files above stop applying.
    let in_repository = git_root(directory).is_some();
    let mut builder = WalkBuilder::new(directory);
    builder.ignore(false).git_global(false).require_git(in_repository).parents(in_repository).threads(threads);
    if !excludes.is_empty() {
        let excludes = excludes.clone();
        builder.filter_entry(move |entry| !excludes.match_exactly(entry.path()));
    }
    let (sender, receiver) = mpsc::channel();
    builder.build_parallel().run(|| {
        Box::new(|entry| {
            if let Some(result) = entry.map_or_else(|error| walk_failure(directory, &error).map(Err), inspect) {
                sender.send(result).expect("the receiver outlives the walk");
            }
            WalkState::Continue
        })
    });
    receiver.try_iter().collect()
}

/// Those share the extension `.icc` with inline C++.
fn is_colour_profile(path: &Path) -> bool {
    let mut header = [0; 40];
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("icc"))
        && path.is_file()
        && fs::File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header.ends_with(b"acsp")
}

/// A line of `.gitignore` that is no glob is passed over, as git does.
fn walk_failure(path: &Path, error: &ignore::Error) -> Option<Failure> {
    match error {
        ignore::Error::WithPath { path, err } => walk_failure(path, err),
        ignore::Error::WithDepth { err, .. } => walk_failure(path, err),
        ignore::Error::Io(error) => Some(failure(path, format!("cannot be read: {error}"))),
        _ => None,
    }
}

fn failure(path: &Path, message: String) -> Failure {
    Failure { path: path.to_owned(), line: None, message }
}
