//! The files as a commit or the index has them: those on disk, overlaid with what git says is different.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use encoding_rs::Encoding;

use super::Live;
use super::git::{Git, path_from};
use crate::source::{ReadError, Source};
use crate::{limits, paths};

const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";
const ABSENT_MODE: &str = "000000";
/// Plumbing, which leaves the index as it is and heeds no setting for diffs.
const RAW: [&str; 5] = ["--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

/// The default is the disk as it is.
#[derive(Default)]
pub struct Snapshot {
    /// By path without links. What is absent may be a directory.
    overlay: BTreeMap<PathBuf, Content>,
    /// The project's root as it is spelled, and without links.
    root: (PathBuf, PathBuf),
    /// Each submodule that lacks the commit, and so counts as absent, with that commit.
    pub unfetched: Vec<(PathBuf, String)>,
    /// The first file that git could not give.
    lost: OnceLock<String>,
    /// Set in the language server.
    live: Option<Arc<Live>>,
}

#[derive(Clone)]
enum Content {
    Absent,
    Blob(Arc<Git>, String),
    Link(PathBuf),
    Text(Arc<Source>),
}

/// One record of a raw diff: a path, and its mode and object on the older side.
struct Difference {
    path: PathBuf,
    mode: String,
    object: String,
    is_submodule_now: bool,
}

impl Snapshot {
    pub fn of_commit(git: &Arc<Git>, commit: &str, root: &Path) -> Result<Self> {
        Self::of(git, Some(commit), root)
    }

    pub fn of_index(git: &Arc<Git>, root: &Path) -> Result<Self> {
        Self::of(git, None, root)
    }

    /// The disk as it would be with these files written.
    pub fn with_texts(sources: impl Iterator<Item = Source>, root: &Path) -> Result<Self> {
        let mut snapshot = Self { root: (root.to_owned(), root.canonicalize()?), ..Self::default() };
        for source in sources {
            let path = source.path.canonicalize().unwrap_or_else(|_| snapshot.real(&source.path));
            snapshot.overlay.insert(path, Content::Text(source.into()));
        }
        Ok(snapshot)
    }

    pub fn of_editor(live: Arc<Live>) -> Self {
        Self { live: Some(live), ..Self::default() }
    }

    pub(super) fn live(&self) -> Option<&Live> {
        self.live.as_deref()
    }

    fn of(git: &Arc<Git>, commit: Option<&str>, root: &Path) -> Result<Self> {
        let mut snapshot = Self { root: (root.to_owned(), root.canonicalize()?), ..Self::default() };
        snapshot.add_repository(git, commit)?;
        Ok(snapshot)
    }

    fn add_repository(&mut self, git: &Arc<Git>, commit: Option<&str>) -> Result<()> {
        self.overlay.extend(git.untracked()?.into_iter().map(|path| (path, Content::Absent)));
        let differences = differences(git, commit)?;
        for Difference { path, mode, object, is_submodule_now } in &differences {
            let content = match mode.as_str() {
                _ if (*is_submodule_now || mode == SUBMODULE_MODE) && path.join(".git").exists() => {
                    self.add_submodule(path, (mode == SUBMODULE_MODE).then_some(object), &differences)?;
                    continue;
                }
                SUBMODULE_MODE => continue,
                ABSENT_MODE => Content::Absent,
                LINK_MODE => {
                    Content::Link(paths::absolute(path.parent().unwrap_or(path), &path_from(&git.blob(object)?)))
                }
                _ => Content::Blob(git.clone(), object.clone()),
            };
            self.overlay.insert(path.clone(), content);
        }
        Ok(())
    }

    /// One without a `recorded` commit is new, unless it was moved here from another of the `differences`.
    fn add_submodule(&mut self, path: &Path, recorded: Option<&String>, differences: &[Difference]) -> Result<()> {
        let git = Arc::new(Git::at(path));
        let removed = differences.iter().filter(|it| recorded.is_none() && it.mode == SUBMODULE_MODE);
        let removed = removed.filter(|it| !it.is_submodule_now).map(|it| &it.object);
        if let Some(commit) = recorded.into_iter().chain(removed).find_map(|commit| git.commit(commit)) {
            self.overlay.remove(path);
            return self.add_repository(&git, Some(&commit));
        }
        self.unfetched.extend(recorded.map(|commit| (self.spelled(path).unwrap_or(path.to_owned()), commit.clone())));
        self.overlay.insert(path.to_owned(), Content::Absent);
        Ok(())
    }

    /// The files under the root that it has, and that the disk may lack or have with another text.
    pub fn own_files(&self) -> impl Iterator<Item = PathBuf> {
        let present = self.overlay.iter().filter(|(_, content)| !matches!(content, Content::Absent));
        present.filter_map(|(path, _)| self.spelled(path))
    }

    /// Turns a list of the files on disk into one of its own, to which it adds only the `wanted`.
    pub fn adjust(&self, mut files: Vec<PathBuf>, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        if !self.overlay.is_empty() {
            files.retain(|path| !self.lacks(path));
            files.extend(self.own_files().filter(|path| wanted(path)));
            files.sort_unstable_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
            files.dedup();
        }
        files
    }

    /// Whether the disk has a file of that name, and this does not.
    pub fn lacks(&self, path: &Path) -> bool {
        matches!(self.at(&self.real(path)), Some(Content::Absent))
    }

    /// Whether the file is other than on disk, apart from its line ends.
    pub fn differs(&self, path: &Path) -> bool {
        let text = |bytes: Vec<u8>| bytes.into_iter().filter(|&byte| byte != b'\r');
        match self.through_links(path) {
            (_, None) => false,
            (_, Some(Content::Blob(git, object))) if path.is_file() => {
                let mut now = Vec::new();
                let read = File::open(path).and_then(|it| it.take(limits::READ_BYTES as u64 + 1).read_to_end(&mut now));
                !(read.is_ok() && git.blob(object).is_ok_and(|before| text(before).eq(text(now))))
            }
            _ => true,
        }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.live.iter().for_each(|live| _ = live.note(path));
        match self.through_links(path) {
            (path, None) => path.is_file(),
            (_, Some(content)) => matches!(content, Content::Blob(..) | Content::Text(_)),
        }
    }

    pub fn read(&self, path: &Path, encoding: &'static Encoding) -> Result<Source, ReadError> {
        if let Some(buffer) = self.live.as_ref().and_then(|live| live.note(path)) {
            let mut source = Source::clone(&buffer);
            source.path = path.to_owned();
            return Ok(source);
        }
        match self.through_links(path) {
            (target, None) => Source::read_as(target, encoding).map(|mut source| {
                source.path = path.to_owned();
                source
            }),
            (_, Some(Content::Blob(git, object))) => {
                let note = |error: &io::Error| _ = self.lost.set(format!("{}: {error}", path.display()));
                Source::decode(path.to_owned(), git.blob(object).inspect_err(note)?, encoding)
            }
            (_, Some(Content::Text(source))) => Source::decode(path.to_owned(), source.bytes().to_vec(), encoding),
            _ => Err(io::Error::from(io::ErrorKind::NotFound).into()),
        }
    }

    /// Fails if a read went without a file that the commit has, as it can in a partial clone.
    pub fn ensure_complete(&self) -> Result<()> {
        match self.lost.get() {
            Some(lost) => bail!("the earlier text of {lost}; `git fetch --refetch --no-filter` gets it"),
            None => Ok(()),
        }
    }

    fn through_links<'a>(&'a self, mut path: &'a Path) -> (&'a Path, Option<&'a Content>) {
        for _ in 0..limits::LINKS {
            match self.content(path) {
                Some(Content::Link(target)) => path = target,
                content => return (path, content),
            }
        }
        (path, Some(&Content::Absent))
    }

    /// `None` where the disk decides.
    fn content(&self, path: &Path) -> Option<&Content> {
        if self.overlay.is_empty() {
            return None;
        }
        // A link that did not change may lead to a file that did.
        self.at(&self.real(path))
            .or_else(|| self.at(&path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
            .or_else(|| self.at(&self.real(&paths::absolute(path.parent()?, &path.read_link().ok()?))))
            .or_else(|| self.at(&path.canonicalize().ok()?))
    }

    fn at(&self, real: &Path) -> Option<&Content> {
        let mut above = real.ancestors().skip(1).filter_map(|directory| self.overlay.get(directory));
        self.overlay.get(real).or_else(|| above.find(|content| matches!(content, Content::Absent)))
    }

    fn real(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root.0).map_or_else(|_| path.to_owned(), |inside| self.root.1.join(inside))
    }

    fn spelled(&self, real: &Path) -> Option<PathBuf> {
        Some(self.root.0.join(real.strip_prefix(&self.root.1).ok()?))
    }
}

/// From `commit`, or without one from the index, to the work tree. A file whose time changed may be among them.
fn differences(git: &Git, commit: Option<&str>) -> Result<Vec<Difference>> {
    let command = if commit.is_some() { "diff-index" } else { "diff-files" };
    let output = git.run(&[&[command][..], &RAW, commit.as_slice(), &["--"]].concat())?;
    let fields: Vec<&[u8]> = output.split(|&byte| byte == 0).collect();
    let difference = |[header, name]: &[&[u8]; 2]| {
        let mut words = str::from_utf8(header).ok()?.strip_prefix(':')?.split(' ');
        let (mode, mode_now, object) = (words.next()?.to_owned(), words.next()?, words.next()?.to_owned());
        Some(Difference { path: git.path(name), mode, object, is_submodule_now: mode_now == SUBMODULE_MODE })
    };
    Ok(fields.as_chunks().0.iter().filter_map(difference).collect())
}
