//! Finds the files to lint.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use rustc_hash::FxHashSet;

use crate::api;
use crate::config::{Config, Excludes};
use crate::paths::{self, git_root};
use crate::report::Failure;
use crate::source::{ReadError, Source};
use crate::vfs::{Git, is_linted, unsupported_language};

/// Every source under `root` that a walk finds, excluded or not, sorted. It runs on threads of its own.
pub fn project_sources(root: &Path, extensions: &[String], threads: usize) -> Vec<PathBuf> {
    let is_wanted = |path: &Path| is_linted(path, extensions);
    sorted_paths(walk(root, &Excludes::default(), &is_wanted, threads).0.iter().flatten())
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
    /// The files in a language that is not supported, if they were named or name a CUDA call. Also the links in a
    /// directory that lead to no file: builds often make their targets later.
    pub skipped: Vec<Failure>,
    /// What [`project_sources`] would give, if this walk was the same.
    pub project_sources: Option<Vec<PathBuf>>,
    /// Some of the files were taken out since.
    pub is_narrowed: bool,
}

/// The files that the absolute `paths` stand for. `force_exclude` applies the excludes to `paths` themselves.
pub fn files(config: &Config, paths: &[PathBuf], force_exclude: bool, threads: usize) -> Discovered {
    let (root, extensions, excludes) = (config.settings.root.as_path(), &config.settings.extensions, &config.excludes);
    let mut found = Vec::new();
    let (mut failures, mut skipped) = (Vec::new(), Vec::new());
    for path in paths.iter().filter(|path| !(force_exclude && excludes.cover(path))) {
        let is_wanted = |file: &Path| {
            is_linted(file, extensions) || (unsupported_language(file, extensions).is_some() && names_a_call(file))
        };
        let (results, unlisted) =
            if path.is_dir() { walk(path, excludes, &is_wanted, threads) } else { (vec![resolve(path)], Vec::new()) };
        skipped.extend(unlisted);
        for result in results {
            match result {
                Ok(file) if let Some(why) = unsupported_language(&file.path, extensions) => {
                    skipped.push(failure(&file.path, why))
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
    let files = found.into_iter().map(|file| file.path).collect();
    Discovered { files, failures, skipped, project_sources, is_narrowed: false }
}

fn names_a_call(path: &Path) -> bool {
    let is_call = |word: &str| api::get().function(word).is_some();
    Source::read(path).is_ok_and(|source| {
        api::get().is_mentioned(&source.text)
            && source.text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').any(is_call)
    })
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
    let real_path = paths::real(path).map_err(|error| match error.kind() {
        _ if path.is_symlink() => failure(path, format!("is a link that leads to no file: {error}")),
        std::io::ErrorKind::NotFound => failure(path, "does not exist".into()),
        _ => failure(path, ReadError::Io(error).to_string()),
    })?;
    if !real_path.is_file() {
        return Err(failure(path, ReadError::NotRegular.to_string()));
    }
    Ok(Found { path: path.to_owned(), real_path: (real_path != path).then_some(real_path) })
}

type Wanted<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

/// The wanted files under `directory` that git tracks, or that are neither ignored nor hidden. Also each repository
/// that git could not list.
fn walk(
    directory: &Path,
    excludes: &Excludes,
    is_wanted: Wanted,
    threads: usize,
) -> (Vec<Result<Found, Failure>>, Vec<Failure>) {
    let (mut results, mut repositories) = walk_visible(directory, excludes, is_wanted, threads);
    repositories.extend(git_root(directory).map(|_| directory.to_owned()));
    let path_of =
        |result: &Result<Found, Failure>| result.as_ref().map_or_else(|it| it.path.clone(), |it| it.path.clone());
    let mut seen: FxHashSet<PathBuf> = results.iter().map(path_of).collect();
    let is_excluded =
        |file: &Path| file.ancestors().take_while(|it| *it != directory).any(|it| excludes.match_exactly(it));
    // A file that was deleted, or that a sparse checkout leaves out, is still in the index.
    let is_there = |file: &Path| file.symlink_metadata().is_ok() && !file.is_dir() && !is_colour_profile(file);
    let mut unlisted = Vec::new();
    for repository in repositories {
        match Git::at(&repository).tracked() {
            Ok(mut files) => {
                files.retain(|file| {
                    seen.insert(file.clone()) && !is_excluded(file) && is_wanted(file) && is_there(file)
                });
                results.extend(files.iter().map(|file| resolve(file)));
            }
            Err(error) => {
                let cause = format!("{error:#}");
                let cause = cause.lines().next().unwrap_or_default();
                unlisted.push(failure(
                    &repository,
                    format!("may hold tracked files that `.gitignore` hid from this run: {cause}"),
                ));
            }
        }
    }
    (results, unlisted)
}

/// As with git, links to directories are not followed: the walk cannot loop or leave the tree. Also gives the
/// repositories below `directory`.
fn walk_visible(
    directory: &Path,
    excludes: &Excludes,
    is_wanted: Wanted,
    threads: usize,
) -> (Vec<Result<Found, Failure>>, Vec<PathBuf>) {
    let real_directory = paths::real(directory).ok().filter(|real| real != directory);
    // Outside a repository nothing marks where the `.gitignore` files above stop applying.
    let in_repository = git_root(directory).is_some();
    let (repository_sender, repositories) = mpsc::channel();
    let inspect = |entry: DirEntry| match entry.file_type()? {
        kind if kind.is_dir() => {
            // A submodule has a file there, and is listed with the repository above it.
            if entry.depth() > 0 && entry.path().join(".git/HEAD").exists() {
                repository_sender.send(entry.into_path()).expect("the receiver outlives the walk");
            }
            None
        }
        _ if !is_wanted(entry.path()) || is_colour_profile(entry.path()) => None,
        kind if kind.is_file() => {
            let inside = |real: &PathBuf| Some(real.join(entry.path().strip_prefix(directory).ok()?));
            Some(Ok(Found { real_path: real_directory.as_ref().and_then(inside), path: entry.into_path() }))
        }
        _ if entry.path().is_dir() => None,
        _ => Some(resolve(entry.path())),
    };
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
    (receiver.try_iter().collect(), repositories.try_iter().collect())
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
