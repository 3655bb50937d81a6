//! The files that names resolve in, and the summaries made from them. All of it is lazy and shared by threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::cache::Cache;
use super::definition::{Key, Made};
use super::file::File;
use super::objects::Objects;
use crate::flow::{Effects, FileId, Summary};
use crate::settings::{Declared, Settings};
use crate::source::Source;
use crate::syntax::{Definition, Skim};

/// More definitions of one name than this will not agree, so they are not read.
const MOST_DEFINERS: usize = 24;

/// The project's files on disk.
pub trait Tree: Send + Sync {
    fn read(&self, path: &Path) -> Option<Source>;
    fn find_include(&self, from: &Path, spelled: &str, is_quoted: bool) -> Option<PathBuf>;
    /// The files that may define a name, by a key of [`Skim::defined`], in order.
    fn definers(&self, key: u32) -> Vec<PathBuf>;
}

pub type Found<'a> = SmallVec<[(&'a File, &'a Definition); 2]>;

pub struct Library {
    pub settings: Settings,
    tree: Arc<dyn Tree>,
    files: boxcar::Vec<File>,
    by_path: Cache<std::ffi::OsString, Option<FileId>>,
    /// For each name, the included files that may define it.
    included_definers: Cache<u32, SmallVec<[FileId; 4]>>,
    project_definers: Cache<u32, Arc<[FileId]>>,
    pub(super) summaries: Cache<Key, Made>,
    pub(super) effects: Cache<Key, Effects>,
    /// By file and class, or for a large file by `None` and with every class.
    pub(super) objects: Cache<(FileId, Option<u64>), Arc<Objects>>,
    pub(super) models: Cache<(Declared, u32), Option<Arc<Summary>>>,
}

impl Library {
    pub fn new(settings: Settings, tree: Arc<dyn Tree>) -> Self {
        Self {
            settings,
            tree,
            files: boxcar::Vec::new(),
            by_path: Cache::default(),
            included_definers: Cache::default(),
            project_definers: Cache::default(),
            summaries: Cache::default(),
            effects: Cache::default(),
            objects: Cache::default(),
            models: Cache::default(),
        }
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    /// Adds text that no `#include` can reach, such as standard input or the result of a fix.
    pub fn add(&self, source: Arc<Source>, skim: Skim) -> &File {
        &self.files[self.files.push_with(|index| File::new(FileId(index as u32), source, skim))]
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

    /// The files that `direct` names and all that they include, nearest first. Each is read only when its turn comes.
    fn closure(&self, direct: &[Option<FileId>]) -> impl Iterator<Item = &File> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<FileId> = direct.iter().flatten().copied().filter(|&id| seen.insert(id)).collect();
        let (mut yielded, mut expanded) = (0, 0);
        std::iter::from_fn(move || {
            while yielded == found.len() {
                let includes = self.includes(self.file(*found.get(expanded)?));
                found.extend(includes.iter().flatten().filter(|&&id| seen.insert(id)));
                expanded += 1;
            }
            yielded += 1;
            Some(self.file(found[yielded - 1]))
        })
    }

    /// Whether `file` shows any CUDA, or includes one that does.
    pub fn reaches_cuda(&self, file: &File) -> bool {
        file.skim.mentions_cuda || self.leads_to_cuda(self.includes(file))
    }

    fn leads_to_cuda(&self, includes: &[Option<FileId>]) -> bool {
        self.closure(includes).any(|included| included.skim.mentions_cuda)
    }

    /// Like [`Self::keep`], for a file that shows no CUDA: it is dropped unless it includes one that does.
    pub fn keep_if_it_includes_cuda(&self, source: Source, skim: Skim) -> Option<&File> {
        let includes = self.resolve_all(&source.path, &skim);
        let file = self.leads_to_cuda(&includes).then(|| self.keep(source, skim))?;
        file.includes.get_or_init(|| includes);
        Some(file)
    }

    /// All that `file` includes, directly or not, sorted by id.
    pub fn reach<'a>(&'a self, file: &'a File) -> &'a [FileId] {
        file.reach.get_or_init(|| {
            let is_other = |other: &&File| other.source.path.as_os_str() != file.source.path.as_os_str();
            let mut reach: Vec<FileId> = self.closure(self.includes(file)).filter(is_other).map(|it| it.id).collect();
            reach.sort_unstable();
            for included in reach.iter().map(|&id| self.file(id)) {
                included.indexed.get_or_init(|| {
                    self.included_definers.update(|index| {
                        included.skim.defined.iter().for_each(|&key| index.entry(key).or_default().push(included.id))
                    });
                });
            }
            reach
        })
    }

    /// The definitions and declarations of a name used `at` an offset, in `file` and what it includes,
    /// of which `wanted` picks the files.
    pub fn visible<'a>(&'a self, file: &'a File, key: u64, at: u32, wanted: impl Fn(&File) -> bool) -> Found<'a> {
        let reach = self.reach(file);
        let mut found: Found = SmallVec::new();
        found.extend(file.outline().named_before(key, at).map(|definition| (file, definition)));
        if reach.is_empty() {
            return found;
        }
        let mut files: SmallVec<[&File; 4]> = SmallVec::new();
        self.included_definers.read(&(key as u32), |definers| {
            let in_reach = definers.iter().filter(|id| reach.binary_search(id).is_ok());
            files.extend(in_reach.map(|&id| self.file(id)).filter(|file| wanted(file)));
        });
        files.iter().for_each(|file| file.begin_outline());
        // Ids depend on which thread came first.
        files.sort_unstable_by_key(|file| file.source.path.as_os_str());
        for file in files {
            found.extend(file.outline().named(key).map(|definition| (file, definition)));
        }
        found
    }

    /// The definitions of a name anywhere in the project, other than in `from`.
    pub fn anywhere(&self, from: &File, key: u64) -> Found<'_> {
        let definers = self.project_definers.get_or(key as u32, || {
            let paths = Some(self.tree.definers(key as u32)).filter(|paths| paths.len() <= MOST_DEFINERS);
            paths.iter().flatten().filter_map(|path| Some(self.load(path)?.id)).collect()
        });
        let files = definers
            .iter()
            .map(|&id| self.file(id))
            .filter(|file| file.source.path.as_os_str() != from.source.path.as_os_str());
        files.clone().for_each(File::begin_outline);
        files.flat_map(|file| file.outline().named(key).map(move |found| (file, found))).collect()
    }
}
