//! The files as an editor has them: its buffers over the disk, which may change without a word.
//!
//! Editors differ in which changes they report, and none knows every name that links give a file. So each path that
//! the analysis looks at is noted here, and compared with the disk later.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use super::is_linted;
use crate::source::Source;

#[derive(Default)]
pub struct Live {
    /// Those that the settings add.
    extensions: Vec<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    seen: BTreeMap<PathBuf, Seen>,
    /// By identity: the paths under which each file was looked at.
    names: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    /// By identity.
    buffers: BTreeMap<PathBuf, Arc<Source>>,
}

#[derive(Clone, PartialEq)]
enum Seen {
    Nothing,
    File { stamp: Stamp, identity: PathBuf },
    Directory { stamp: Stamp, entries: BTreeSet<OsString> },
}

/// The time of the last change, and the size.
type Stamp = (Option<SystemTime>, u64);

/// What all the paths of one file have in common, whatever their links and letter case.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|metadata| (metadata.modified().ok(), metadata.len()))
}

impl Seen {
    fn stamp(&self) -> Option<Stamp> {
        match self {
            Self::Nothing => None,
            Self::File { stamp, .. } | Self::Directory { stamp, .. } => Some(*stamp),
        }
    }
}

impl Live {
    pub fn new(extensions: Vec<String>) -> Self {
        Self { extensions, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no code panics under this lock")
    }

    /// To be called before `path` is read, listed or tested for. Gives the buffer that stands for it.
    pub fn note(&self, path: &Path) -> Option<Arc<Source>> {
        if !self.state().seen.contains_key(path) {
            let seen = self.look(path);
            let mut state = self.state();
            if let Seen::File { identity, .. } = &seen {
                state.names.entry(identity.clone()).or_default().insert(path.to_owned());
            }
            state.seen.entry(path.to_owned()).or_insert(seen);
        }
        let state = self.state();
        let Seen::File { identity, .. } = &state.seen[path] else { return None };
        state.buffers.get(identity).cloned()
    }

    /// From now on `buffer`, or without one the disk, has the text of `path`. Returns the file's names so far.
    pub fn set_buffer(&self, path: &Path, buffer: Option<Arc<Source>>) -> BTreeSet<PathBuf> {
        self.note(path);
        let (identity, mut state) = (identity(path), self.state());
        let mut names = state.names.get(&identity).cloned().unwrap_or_default();
        names.insert(path.to_owned());
        match buffer {
            Some(buffer) => state.buffers.insert(identity, buffer),
            None => state.buffers.remove(&identity),
        };
        names
    }

    /// Whether the disk still has what was noted, as far as an analysis could tell.
    pub fn is_current(&self) -> bool {
        let State { seen, buffers, .. } = &mut *self.state();
        seen.iter_mut().filter(|(path, seen)| stamp(path) != seen.stamp()).all(|(path, seen)| {
            let now = self.look(path);
            let is_alike = match (&*seen, &now) {
                (Seen::Directory { entries: old, .. }, Seen::Directory { entries: new, .. }) => old == new,
                (Seen::File { identity: old, .. }, Seen::File { identity: new, .. }) => {
                    old == new && buffers.contains_key(new)
                }
                _ => false,
            };
            if is_alike {
                *seen = now;
            }
            is_alike
        })
    }

    fn look(&self, path: &Path) -> Seen {
        let Some(stamp) = stamp(path) else { return Seen::Nothing };
        let Ok(entries) = path.read_dir() else { return Seen::File { stamp, identity: identity(path) } };
        // Object files, and the hidden files of editors, come and go all the time.
        let matters = |entry: &std::fs::DirEntry| match entry.file_name().as_encoded_bytes() {
            [b'.', rest @ ..] => rest == b"gitignore",
            _ => is_linted(&entry.path(), &self.extensions) || entry.file_type().is_ok_and(|kind| !kind.is_file()),
        };
        Seen::Directory { stamp, entries: entries.flatten().filter(matters).map(|entry| entry.file_name()).collect() }
    }
}
