//! The files that names resolve in, and what is made of them. All of it is lazy and shared by threads.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::expansion::{Expansion, Key};
use super::file::File;
use super::mentions::Includers;
use super::names::ProjectNames;
use super::resources::{Called, Leads};
use crate::cache::Cache;
use crate::ir::{FunctionId, Wrapper};
use crate::lang::cpp::syntax::{ClassBody, Definition, Skim};
use crate::settings::{Declared, Settings};
use crate::source::Source;
use crate::vfs::{FileId, Tree};

/// Of the files that may define one name, only so many are read: those in the nearest directories.
const MOST_DEFINERS: usize = 24;

pub type Found<'a> = SmallVec<[(&'a File, &'a Definition); 2]>;

pub struct Index {
    pub settings: Settings,
    pub tree: Arc<dyn Tree>,
    pub names: ProjectNames,
    files: boxcar::Vec<File>,
    by_path: Cache<std::ffi::OsString, Option<FileId>>,
    /// For each name, the included files that may define it.
    included_definers: Cache<u32, SmallVec<[FileId; 4]>>,
    pub(super) includers: Cache<u32, Arc<Includers>>,
    pub(super) expansions: Cache<Key, Expansion>,
    /// By file and offset.
    pub(super) classes: Cache<(FileId, u32), Arc<ClassBody>>,
    pub(super) models: Cache<(Declared, u32), Option<Arc<Wrapper>>>,
    /// By file and offset.
    pub(super) called: Cache<(FileId, u32), Arc<Called>>,
    /// By file, offset and depth.
    pub(super) lead_to_resources: Cache<(FileId, u32, u8), Leads>,
    limits_reached: Cache<FunctionId, ()>,
}

impl Index {
    pub fn new(settings: Settings, tree: Arc<dyn Tree>) -> Self {
        Self {
            settings,
            tree,
            files: boxcar::Vec::new(),
            by_path: Cache::default(),
            included_definers: Cache::default(),
            names: ProjectNames::default(),
            includers: Cache::default(),
            expansions: Cache::default(),
            classes: Cache::default(),
            limits_reached: Cache::default(),
            models: Cache::default(),
            called: Cache::default(),
            lead_to_resources: Cache::default(),
        }
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    /// Adds text that no `#include` can reach, such as the result of a fix.
    pub fn add(&self, source: Arc<Source>, skim: Skim) -> &File {
        &self.files[self.files.push_with(|index| File::new(FileId(index as u32), source, skim))]
    }

    /// Notes a function or macro of which a limit left something unknown.
    pub fn note_limit(&self, function: FunctionId) {
        self.limits_reached.get_or(function, || ());
    }

    pub fn limits_reached(&self) -> Vec<FunctionId> {
        self.limits_reached.update(|all| all.keys().copied().collect())
    }

    pub fn loaded(&self, path: &Path) -> Option<&File> {
        self.by_path.get(path.as_os_str()).flatten().map(|id| self.file(id))
    }

    /// Adds a file under its path, unless another thread just did.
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
        let index = from.skim.listing.includes.iter().position(|(path, _)| **path == *spelled)?;
        self.includes(from)[index].map(|id| self.file(id))
    }

    fn includes<'a>(&self, file: &'a File) -> &'a [Option<FileId>] {
        file.includes.get_or_init(|| self.resolve_all(&file.source.path, &file.skim))
    }

    fn resolve_all(&self, from: &Path, skim: &Skim) -> Vec<Option<FileId>> {
        skim.listing
            .includes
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
                        for &key in &included.skim.listing.defined {
                            let definers = index.entry(key).or_default();
                            definers.insert(definers.partition_point(|&id| id < included.id), included.id);
                        }
                    });
                });
            }
            reach
        })
    }

    pub fn includes_file(&self, file: &File, other: FileId) -> bool {
        self.reach(file).binary_search(&other).is_ok()
    }

    /// The definitions and declarations of a name used `at` an offset, in `file` and the includes that are `wanted`.
    pub fn visible<'a>(&'a self, file: &'a File, key: u64, at: u32, wanted: impl Fn(&File) -> bool) -> Found<'a> {
        self.visible_by(file, key, key, at, wanted)
    }

    /// Like [`Self::visible`], in the files whose listing has another name, `listed`.
    pub(super) fn visible_by<'a>(
        &'a self,
        file: &'a File,
        listed: u64,
        key: u64,
        at: u32,
        wanted: impl Fn(&File) -> bool,
    ) -> Found<'a> {
        let mut found: Found = file.outline().named_before(key, at).map(|definition| (file, definition)).collect();
        let mut files = self.definers_in_reach(file, listed as u32);
        files.retain(|file| wanted(file));
        files.iter().for_each(|file| file.begin_outline());
        // Ids depend on which thread came first.
        files.sort_unstable_by_key(|file| file.source.path.as_os_str());
        for file in files {
            found.extend(file.outline().named(key).map(|definition| (file, definition)));
        }
        found
    }

    pub(super) fn definers_in_reach<'a>(&'a self, file: &'a File, key: u32) -> SmallVec<[&'a File; 4]> {
        let reach = self.reach(file);
        let in_reach = |definers: &SmallVec<[FileId; 4]>| {
            // Both are sorted, and either can be by far the longer.
            let (few, many) =
                if definers.len() < reach.len() { (&definers[..], reach) } else { (reach, &definers[..]) };
            few.iter().filter(|id| many.binary_search(id).is_ok()).map(|&id| self.file(id)).collect()
        };
        if reach.is_empty() { SmallVec::new() } else { self.included_definers.read(&key, in_reach).unwrap_or_default() }
    }

    /// The definitions of a name anywhere in the project, other than in `from`.
    pub fn anywhere(&self, from: &File, key: u64) -> Found<'_> {
        self.anywhere_by(from, key, key)
    }

    pub(super) fn anywhere_by(&self, from: &File, listed: u64, key: u64) -> Found<'_> {
        let files = self.nearest_definers(from, listed as u32);
        files.iter().for_each(|file| file.begin_outline());
        files.into_iter().flat_map(|file| file.outline().named(key).map(move |found| (file, found))).collect()
    }

    pub(super) fn nearest_definers(&self, from: &File, key: u32) -> Vec<&File> {
        let from = &from.source.path;
        let definers = self.names.definers(&*self.tree, key);
        // The paths are sorted, so those under one directory lie together.
        let under = |directory: &Path| {
            let mut start = directory.join("").into_os_string().into_encoded_bytes();
            let before = |start: &[u8]| definers.partition_point(|path| path.as_os_str().as_encoded_bytes() < start);
            let first = before(&start);
            start.push(u8::MAX);
            &definers[first..before(&start)]
        };
        let nearest = match definers.len() <= MOST_DEFINERS {
            true => &definers[..],
            false => from
                .ancestors()
                .skip(1)
                .map(under)
                .take_while(|paths| paths.len() <= MOST_DEFINERS)
                .last()
                .unwrap_or_default(),
        };
        nearest.iter().filter(|path| path.as_os_str() != from.as_os_str()).filter_map(|path| self.load(path)).collect()
    }
}
