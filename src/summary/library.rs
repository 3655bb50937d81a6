//! The files that names resolve in, and the summaries made from them. All of it is lazy and shared by threads.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::definition::{Key, Made};
use crate::flow::{Effects, FileId, Summary};
use crate::limits::Limit;
use crate::settings::{Declared, Settings};
use crate::source::Source;
use crate::syntax::{self, Definition, Outline, Parsed, Skim};

/// More definitions of one name than this will not agree, so they are not read.
const MOST_DEFINERS: usize = 24;
/// In bytes of text. Keeping the tokens of larger files would cost more memory than it saves time.
const LARGEST_SPARE: usize = 48 << 10;

/// The project's files on disk.
pub trait Tree: Send + Sync {
    fn read(&self, path: &Path) -> Option<Source>;
    fn find_include(&self, from: &Path, spelled: &str, is_quoted: bool) -> Option<PathBuf>;
    /// The files that may define a name, by the key of [`syntax::defined_names`], in order.
    fn definers(&self, key: u32) -> Vec<PathBuf>;
}

pub struct File {
    pub id: FileId,
    pub source: Arc<Source>,
    pub skim: Skim,
    outline: OnceLock<Outline>,
    /// What each of the skim's includes resolves to.
    includes: OnceLock<Vec<Option<FileId>>>,
    reach: OnceLock<Vec<FileId>>,
    indexed: OnceLock<()>,
    /// A parse made for the outline, kept for the lint that is still to come.
    spare: Mutex<Option<Parsed>>,
    awaits_lint: bool,
}

impl File {
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// A file past the limits defines nothing; it is refused when it is linted itself.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let Ok(parsed) = Parsed::whole(self.text()) else { return Outline::default() };
            let outline = Outline::of(self.text(), &parsed);
            if self.awaits_lint
                && self.text().len() <= LARGEST_SPARE
                && let Ok(mut spare) = self.spare.lock()
            {
                *spare = Some(parsed);
            }
            outline
        })
    }

    pub fn parse(&self) -> Result<Parsed, Limit> {
        self.spare.lock().ok().and_then(|mut spare| spare.take()).map_or_else(|| Parsed::whole(self.text()), Ok)
    }

    /// Spares the outline a second parse.
    pub fn adopt(&self, parsed: &Parsed) {
        self.outline.get_or_init(|| Outline::of(self.text(), parsed));
    }

    pub fn is_header(&self) -> bool {
        is_header(&self.source.path)
    }
}

pub fn is_header(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    !["c", "cc", "cpp", "cxx", "cu", "hip"].iter().any(|source| extension.eq_ignore_ascii_case(source))
}

/// Computes outside its lock, since computing asks for other entries. A race repeats work and changes nothing.
pub struct Cache<K, V>(RwLock<FxHashMap<K, V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: std::borrow::Borrow<Q>,
    {
        self.0.read().expect("no code panics under this lock").get(key).cloned()
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut FxHashMap<K, V>) -> T) -> T {
        change(&mut self.0.write().expect("no code panics under this lock"))
    }

    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| {
            let value = compute();
            self.update(|entries| entries.entry(key).or_insert(value).clone())
        })
    }
}

pub type Found<'a> = SmallVec<[(&'a File, &'a Definition); 2]>;

pub struct Library {
    pub settings: Settings,
    tree: Box<dyn Tree>,
    files: boxcar::Vec<File>,
    to_lint: OnceLock<FxHashSet<std::ffi::OsString>>,
    by_path: Cache<std::ffi::OsString, Option<FileId>>,
    /// For each name, the included files that may define it.
    included_definers: Cache<u32, SmallVec<[FileId; 4]>>,
    project_definers: Cache<u32, Arc<[FileId]>>,
    pub(super) summaries: Cache<Key, Made>,
    pub(super) effects: Cache<Key, Effects>,
    pub(super) models: Cache<(Declared, u32), Option<Arc<Summary>>>,
}

impl Library {
    pub fn new(settings: Settings, tree: Box<dyn Tree>) -> Self {
        Self {
            settings,
            tree,
            files: boxcar::Vec::new(),
            to_lint: OnceLock::new(),
            by_path: Cache::default(),
            included_definers: Cache::default(),
            project_definers: Cache::default(),
            summaries: Cache::default(),
            effects: Cache::default(),
            models: Cache::default(),
        }
    }

    /// Tells which files will be linted, so that none of them is parsed twice.
    pub fn expect(&self, paths: &[&PathBuf]) {
        self.to_lint.get_or_init(|| paths.iter().map(|path| path.as_os_str().to_owned()).collect());
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    /// Adds text that no `#include` can reach, such as standard input or the result of a fix.
    pub fn add(&self, source: Arc<Source>, skim: Skim) -> &File {
        let new = |index| {
            let (outline, includes, reach, indexed, spare) = Default::default();
            let awaits_lint = self.to_lint.get().is_some_and(|paths| paths.contains(source.path.as_os_str()));
            File { id: FileId(index as u32), source, skim, outline, includes, reach, indexed, spare, awaits_lint }
        };
        &self.files[self.files.push_with(new)]
    }

    pub fn loaded(&self, path: &Path) -> Option<&File> {
        self.by_path.get(path.as_os_str()).flatten().map(|id| self.file(id))
    }

    /// Adds a file that was read from disk, unless another thread just did.
    pub fn keep(&self, source: Source, skim: Skim) -> &File {
        let path = source.path.clone().into_os_string();
        let id = self
            .by_path
            .update(|paths| *paths.entry(path).or_default().get_or_insert_with(|| self.add(Arc::new(source), skim).id));
        self.file(id)
    }

    pub fn load(&self, path: &Path) -> Option<&File> {
        if let Some(known) = self.by_path.get(path.as_os_str()) {
            return known.map(|id| self.file(id));
        }
        let Some(source) = self.tree.read(path) else {
            self.by_path.update(|paths| _ = paths.entry(path.into()).or_default());
            return None;
        };
        let skim = Skim::of(&source.text);
        Some(self.keep(source, skim))
    }

    /// The file that one of `from`'s includes names.
    pub fn include(&self, from: &File, spelled: &str) -> Option<&File> {
        let index = from.skim.includes.iter().position(|(path, _)| **path == *spelled)?;
        self.includes(from)[index].map(|id| self.file(id))
    }

    fn includes<'a>(&self, file: &'a File) -> &'a [Option<FileId>] {
        file.includes.get_or_init(|| self.resolve_all(&file.source.path, &file.skim))
    }

    fn resolve_all(&self, from: &Path, skim: &Skim) -> Vec<Option<FileId>> {
        skim.includes
            .iter()
            .map(|(spelled, is_quoted)| Some(self.load(&self.tree.find_include(from, spelled, *is_quoted)?)?.id))
            .collect()
    }

    fn closure(&self, direct: &[Option<FileId>]) -> Vec<FileId> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<FileId> = direct.iter().flatten().copied().filter(|&id| seen.insert(id)).collect();
        let mut index = 0;
        while let Some(file) = found.get(index).map(|&id| self.file(id)) {
            found.extend(self.includes(file).iter().flatten().filter(|&&id| seen.insert(id)));
            index += 1;
        }
        found
    }

    /// Whether text at `path` that itself shows no CUDA includes any that does.
    pub fn includes_cuda(&self, path: &Path, skim: &Skim) -> bool {
        self.closure(&self.resolve_all(path, skim)).into_iter().any(|id| self.file(id).skim.mentions_cuda)
    }

    /// All that `file` includes, directly or not, sorted by id.
    pub fn reach<'a>(&'a self, file: &'a File) -> &'a [FileId] {
        file.reach.get_or_init(|| {
            let mut reach = self.closure(self.includes(file));
            reach.retain(|&id| self.file(id).source.path.as_os_str() != file.source.path.as_os_str());
            reach.sort_unstable();
            for included in reach.iter().map(|&id| self.file(id)) {
                included.indexed.get_or_init(|| {
                    let names = syntax::defined_names(included.text());
                    self.included_definers.update(|index| {
                        names.into_iter().for_each(|key| index.entry(key).or_default().push(included.id))
                    });
                });
            }
            reach
        })
    }

    /// The definitions and declarations of a name in `file` and what it includes, of which `wanted` picks the files.
    pub fn visible<'a>(&'a self, file: &'a File, key: u64, wanted: impl Fn(&File) -> bool) -> Found<'a> {
        let reach = self.reach(file);
        let definers = if reach.is_empty() { None } else { self.included_definers.get(&(key as u32)) };
        let in_reach = definers.into_iter().flatten().filter(|id| reach.binary_search(id).is_ok());
        let mut files: SmallVec<[&File; 4]> = in_reach.map(|id| self.file(id)).filter(|file| wanted(file)).collect();
        // Ids depend on which thread came first.
        files.sort_unstable_by_key(|file| file.source.path.as_os_str());
        std::iter::once(file)
            .chain(files)
            .flat_map(|file| file.outline().named(key).map(move |found| (file, found)))
            .collect()
    }

    /// The definitions of a name anywhere in the project, other than in `from`.
    pub fn anywhere(&self, from: &File, key: u64) -> Found<'_> {
        let definers = self.project_definers.get_or(key as u32, || {
            let paths = Some(self.tree.definers(key as u32)).filter(|paths| paths.len() <= MOST_DEFINERS);
            paths.iter().flatten().filter_map(|path| Some(self.load(path)?.id)).collect()
        });
        let files = definers.iter().map(|&id| self.file(id)).filter(|file| file.source.path != from.source.path);
        files.flat_map(|file| file.outline().named(key).map(move |found| (file, found))).collect()
    }
}
