//! Finds includes among the files under the root. Each listing is made on first need.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use encoding_rs::Encoding;
use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use super::{Snapshot, Tree, is_linted, nearness};
use crate::cache::Cache;
use crate::paths;
use crate::settings::{BuildIncludes, Settings};
use crate::source::{ReadError, Source};

/// From the root, and the extensions that the settings add.
type FindSources = fn(&Path, &[String]) -> Vec<PathBuf>;

pub struct Disk {
    root: PathBuf,
    snapshot: Arc<Snapshot>,
    include_dirs: Vec<PathBuf>,
    build: Arc<BuildIncludes>,
    encoding: &'static Encoding,
    /// The files read so far whose bytes do not fit the encoding.
    malformed: Mutex<BTreeSet<PathBuf>>,
    /// By [folded](paths::folded) file name. Ignore rules do not apply, since they hide generated headers.
    listing: OnceLock<FxHashMap<OsString, Vec<PathBuf>>>,
    sources: OnceLock<Vec<PathBuf>>,
    extensions: Vec<String>,
    find_sources: FindSources,
    /// By the address of the build's part of the search path, and the spelling.
    in_include_dirs: Cache<(usize, String), Option<PathBuf>>,
}

impl Disk {
    pub fn new(settings: &Settings, snapshot: Arc<Snapshot>, find_sources: FindSources) -> Self {
        Self {
            root: settings.root.clone(),
            snapshot,
            include_dirs: settings.include_dirs.clone(),
            build: settings.build_includes.clone(),
            encoding: settings.encoding,
            malformed: Mutex::default(),
            listing: OnceLock::new(),
            sources: OnceLock::new(),
            extensions: settings.extensions.clone(),
            find_sources,
            in_include_dirs: Cache::default(),
        }
    }

    pub fn source(&self, path: &Path) -> Result<Source, ReadError> {
        let source = self.snapshot.read(path, self.encoding);
        if source
            .as_ref()
            .map_or_else(|error| matches!(error, ReadError::Nuls | ReadError::NotUtf16(_)), Source::is_malformed)
        {
            self.malformed.lock().expect("no code panics under this lock").insert(path.to_owned());
        }
        source
    }

    pub fn malformed_files(&self) -> BTreeSet<PathBuf> {
        self.malformed.lock().expect("no code panics under this lock").clone()
    }

    /// Spares a search of the project its own walk.
    pub fn know_sources(&self, sources: Vec<PathBuf>) {
        self.sources.get_or_init(|| self.in_snapshot(sources));
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.snapshot.is_file(path)
    }

    /// The file at `path`, in the letter case that it has on disk: under two names it would count as two files.
    fn existing(&self, path: PathBuf) -> Option<PathBuf> {
        let path = Some(path).filter(|path| self.is_file(path))?;
        if !paths::IGNORES_CASE || self.named(&path).contains(&path) {
            return Some(path);
        }
        let listed = self.named(&path).iter().find(|listed| paths::folded(listed) == paths::folded(&path));
        Some(listed.cloned().unwrap_or(path))
    }

    /// The files that have the same name as `path`.
    fn named(&self, path: &Path) -> &[PathBuf] {
        paths::folded(path).file_name().and_then(|name| self.listing().get(name)).map_or(&[], Vec::as_slice)
    }

    /// The files whose path ends in `spelled`, less its leading `..`.
    fn ending_in(&self, spelled: &Path) -> impl Iterator<Item = &PathBuf> + use<'_> {
        let suffix: PathBuf =
            paths::folded(spelled).components().skip_while(|part| !matches!(part, Component::Normal(_))).collect();
        let is_bare_name = suffix.iter().count() == 1;
        self.named(spelled).iter().filter(move |path| is_bare_name || paths::folded(path).ends_with(&suffix))
    }

    fn in_snapshot(&self, sources: Vec<PathBuf>) -> Vec<PathBuf> {
        self.snapshot.adjust(sources, |path| path.starts_with(&self.root) && is_linted(path, &self.extensions))
    }

    /// Makes the listing now, so that no thread has to wait for it later.
    pub fn list(&self) {
        self.listing();
    }

    fn listing(&self) -> &FxHashMap<OsString, Vec<PathBuf>> {
        self.listing.get_or_init(|| {
            let mut listing: FxHashMap<OsString, Vec<PathBuf>> = FxHashMap::default();
            let entries =
                WalkDir::new(&self.root).into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten();
            let entries = entries.inspect(|entry| {
                let decides_sources = entry.file_type().is_dir() || entry.file_name() == ".gitignore";
                if let Some(live) = self.snapshot.live().filter(|_| decides_sources) {
                    live.note(entry.path());
                }
            });
            let files = entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path());
            for path in self.snapshot.adjust(files.collect(), |path| path.starts_with(&self.root)) {
                let name = paths::folded(&path).file_name().unwrap_or_default().to_owned();
                listing.entry(name).or_default().push(path);
            }
            listing
        })
    }

    /// The one file whose path ends in `spelled`, or of several the one that is clearly nearest to `from`.
    fn by_suffix(&self, from: &Path, spelled: &Path) -> Option<PathBuf> {
        let candidates = self.ending_in(spelled).filter(|path| path.as_os_str() != from.as_os_str());
        let mut ranked: Vec<(usize, &PathBuf)> = candidates.map(|path| (nearness(from, path), path)).collect();
        let nearest = ranked.iter().map(|&(nearness, _)| nearness).max()?;
        ranked.retain(|&(nearness, _)| nearness == nearest);
        (ranked.len() == 1).then(|| ranked[0].1.clone())
    }
}

impl Tree for Disk {
    fn read(&self, path: &Path) -> Option<Source> {
        self.source(path).ok()
    }

    fn find_include(&self, from: &Path, spelled: &str, is_quoted: bool) -> Option<PathBuf> {
        let spelled = spelled.replace('\\', "/");
        let in_folder = |folder: &Path| {
            let path =
                if spelled.contains('/') { paths::absolute(folder, spelled.as_ref()) } else { folder.join(&spelled) };
            self.existing(path).filter(|path| path.as_os_str() != from.as_os_str())
        };
        let beside = from.parent().filter(|_| is_quoted).and_then(in_folder);
        let from_build = match self.build.by_file.get(from) {
            Some(own) => &own.directories[if is_quoted { 0 } else { own.quoted_only }..],
            None => &self.build.all[..],
        };
        let by_flag = || {
            self.in_include_dirs.get_or((from_build.as_ptr().addr(), spelled.clone()), || {
                let mut folders = self.include_dirs.iter().chain(from_build);
                folders.find_map(|folder| self.existing(paths::absolute(folder, Path::new(&spelled))))
            })
        };
        // `<random>` is the standard library's, even if a program in the tree has that name.
        let may_be_ours = is_quoted || spelled.contains(['/', '.']);
        beside
            .or_else(|| if self.include_dirs.is_empty() && from_build.is_empty() { None } else { by_flag() })
            .or_else(|| may_be_ours.then(|| self.by_suffix(from, Path::new(&spelled))).flatten())
    }

    fn namesakes(&self, spelled: &str) -> Vec<&Path> {
        self.ending_in(Path::new(spelled)).map(PathBuf::as_path).collect()
    }

    fn sources(&self) -> &[PathBuf] {
        self.sources.get_or_init(|| {
            // The listing notes each directory, where a further source may appear.
            if self.snapshot.live().is_some() {
                self.list();
            }
            self.in_snapshot((self.find_sources)(&self.root, &self.extensions))
        })
    }
}
