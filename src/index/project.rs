//! The files that names resolve in, and what is made of them. All of it is lazy and shared by threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use smallvec::SmallVec;

use super::file::File;
use super::file_set::word_of;
use super::kept::{Expansion, Includers, Key, Lead, Mentioned, Question};
use super::names::ProjectNames;
use super::text::{Store, Text};
use crate::cache::{Cache, Derived, Recent};
use crate::ir::{FunctionId, Wrapper};
use crate::lang::cpp::syntax::{ClassBody, Definition, Skim};
use crate::lang::cpp::{Translated, UnitKey};
use crate::limits;
use crate::settings::{Declared, Settings};
use crate::source::Source;
use crate::vfs::{FileId, Tree};

pub type Found<'a> = SmallVec<[(&'a File, &'a Definition); 2]>;

pub struct Index {
    pub settings: Settings,
    pub tree: Arc<dyn Tree>,
    pub names: ProjectNames,
    store: Arc<Store>,
    pub(super) files: boxcar::Vec<File>,
    by_path: Cache<std::ffi::OsString, Option<FileId>>,
    /// For each name, the included files that may define it, sorted.
    pub(super) included_definers: Cache<u32, SmallVec<[FileId; 4]>>,
    /// For a word of a [`super::file_set::FileSet`], the files that were asked a question, and those that passed.
    pub(super) answers: Cache<(Question, u32), (u64, u64)>,
    pub(super) includers: Cache<u32, Arc<Includers>>,
    /// Each with the number of wrappers that lie below it.
    pub(super) expansions: Recent<Key, (Expansion, u8)>,
    pub(super) translated: Recent<(FileId, UnitKey), Translated>,
    /// By file and offset.
    pub(super) classes: Derived<(FileId, u32), Arc<ClassBody>>,
    pub(super) models: Cache<(Declared, u32), Option<Arc<Wrapper>>>,
    /// By file and offset.
    pub(super) mentioned: Derived<(FileId, u32), Arc<Mentioned>>,
    /// Whether each leads to CUDA.
    pub(super) leads: Derived<Lead, bool>,
    /// Whether each, or a file that includes it, may queue a callback.
    pub(super) above_callbacks: Derived<FileId, bool>,
    /// By a module's path: its file, and whether that names a CUDA function.
    pub(super) python_files: Cache<PathBuf, Option<(PathBuf, bool)>>,
    pub(super) cython_includers: Cache<PathBuf, Arc<[PathBuf]>>,
    pub(super) limits_reached: Cache<FunctionId, ()>,
}

impl Index {
    pub fn new(settings: Settings, tree: Arc<dyn Tree>) -> Self {
        Self {
            settings,
            store: Arc::new(Store { tree: tree.clone(), held_bytes: 0.into() }),
            tree,
            answers: Cache::default(),
            files: boxcar::Vec::new(),
            by_path: Cache::default(),
            included_definers: Cache::default(),
            names: ProjectNames::default(),
            includers: Cache::default(),
            expansions: Recent::new(
                limits::KEPT_GRAPHS,
                |(it, _)| if let Expansion::Wrapper(it) = it { it.weight() } else { 1 },
            ),
            translated: Recent::new(limits::KEPT_GRAPHS, |it| {
                it.functions.iter().map(|it| it.graph.weight() + it.whole().weight()).sum()
            }),
            classes: Derived::default(),
            limits_reached: Cache::default(),
            models: Cache::default(),
            mentioned: Derived::default(),
            python_files: Cache::default(),
            cython_includers: Cache::default(),
            leads: Derived::default(),
            above_callbacks: Derived::default(),
        }
    }

    pub fn file(&self, id: FileId) -> &File {
        &self.files[id.0 as usize]
    }

    /// Adds text that no `#include` can reach, such as the result of a fix.
    pub fn add(&self, source: Arc<Source>, skim: Skim) -> &File {
        let original = self.loaded(&source.path).map(|file| file.id);
        self.file(self.push(|id| {
            let mut file = File::new(id, Text::new(source, None), skim);
            file.original = original.unwrap_or(id);
            file
        }))
    }

    fn push(&self, make: impl FnOnce(FileId) -> File) -> FileId {
        FileId(self.files.push_with(|index| make(FileId(index as u32))) as u32)
    }

    /// Whether so much text is in memory that it is time for [`Self::release`].
    pub fn is_full(&self) -> bool {
        self.store.is_full()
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

    /// Adds a file under its path, unless another thread just did. Where memory is full, its text is read again on need.
    pub fn keep(&self, source: Source, skim: Skim) -> &File {
        let mut text = Text::new(Arc::new(source), Some(self.store.clone()));
        if self.is_full() {
            text.release();
        }
        self.keep_text(text, skim)
    }

    pub(super) fn keep_text(&self, text: Text, skim: Skim) -> &File {
        let path = text.path.clone().into_os_string();
        let add = || self.push(|id| File::new(id, text, skim));
        self.file(self.by_path.update(|paths| *paths.entry(path).or_default().get_or_insert_with(add)))
    }

    pub fn load(&self, path: &Path) -> Option<&File> {
        if let Some(known) = self.by_path.get(path.as_os_str()) {
            return known.map(|id| self.file(id));
        }
        let Some(source) = self.tree.read(path) else {
            self.by_path.update(|paths| _ = paths.entry(path.into()).or_default());
            return None;
        };
        let skim = super::skim(&source);
        Some(self.keep(source, skim))
    }

    /// Like [`Self::keep`], for a file that shows no CUDA: it is dropped unless it includes one that does.
    pub fn keep_if_it_includes_cuda(&self, source: Source, skim: Skim) -> Option<&File> {
        let includes = self.resolve_all(&source.path, &skim);
        let file = self.includes_cuda(&includes).then(|| self.keep(source, skim))?;
        file.includes.get_or_init(|| includes);
        Some(file)
    }

    /// Notes the names that each file in reach of `file` may define.
    fn index_closure(&self, file: &File) {
        let index = |included: &File| {
            self.included_definers.update(|index| {
                for &key in &included.skim.listing.defined {
                    let definers = index.entry(key).or_default();
                    if let Err(at) = definers.binary_search(&included.id) {
                        definers.insert(at, included.id);
                    }
                }
            });
            false
        };
        file.is_closure_indexed.get_or_init(|| self.included_where(file, Question("indexed", 0), index).for_each(drop));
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
        // Ids depend on which thread came first.
        files.sort_unstable_by_key(|file| file.source.path.as_os_str());
        for file in files {
            found.extend(file.outline().named(key).map(|definition| (file, definition)));
        }
        found
    }

    pub(super) fn definers_in_reach<'a>(&'a self, file: &'a File, key: u32) -> SmallVec<[&'a File; 4]> {
        self.index_closure(file);
        let in_reach = |definers: &SmallVec<[FileId; 4]>| {
            let words = self.closure(file).words();
            // Both are sorted, and either can be by far the longer.
            let mut found: SmallVec<[FileId; 4]> = match definers.len() <= 4 * words.len() {
                true => definers.clone(),
                false => words.iter().flat_map(|&(position, _)| in_word(definers, position)).copied().collect(),
            };
            found.retain(|id| self.includes_file(file, *id));
            found.into_iter().map(|id| self.file(id)).collect()
        };
        self.included_definers.read(&key, in_reach).unwrap_or_default()
    }

    /// The definitions of a name anywhere in the project, other than in `from`.
    pub fn anywhere(&self, from: &File, key: u64) -> Found<'_> {
        definitions_in(self.nearest_definers(from, key as u32), key).collect()
    }

    /// The same for the bodies of what `declared` holds. A tree may hold several programs, so the files that include
    /// one of the declarations come first, and the others are read only if those have no `wanted` definition.
    /// Also returns whether the first did.
    pub(super) fn bodies_anywhere<'a>(
        &'a self,
        from: &File,
        (listed, key): (u64, u64),
        declared: &Found,
        wanted: impl Fn(&(&'a File, &'a Definition)) -> bool,
    ) -> (Found<'a>, bool) {
        let files = self.nearest_definers(from, listed as u32);
        let sees_declaration = |file: &&File| declared.iter().any(|(home, _)| self.includes_file(file, home.id));
        let (seeing, others): (Vec<&File>, _) = files.into_iter().partition(sees_declaration);
        let read = |files| -> Found { definitions_in(files, key).filter(&wanted).collect() };
        let found = read(seeing);
        if found.is_empty() { (read(others), false) } else { (found, true) }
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
        let nearest = match definers.len() <= limits::DEFINERS {
            true => &definers[..],
            false => from
                .ancestors()
                .skip(1)
                .map(under)
                .take_while(|paths| paths.len() <= limits::DEFINERS)
                .last()
                .unwrap_or_default(),
        };
        nearest.iter().filter(|path| path.as_os_str() != from.as_os_str()).filter_map(|path| self.load(path)).collect()
    }
}

fn definitions_in(files: Vec<&File>, key: u64) -> impl Iterator<Item = (&File, &Definition)> {
    files.into_iter().flat_map(move |file| file.outline().named(key).map(move |found| (file, found)))
}

fn in_word(sorted: &[FileId], position: u32) -> &[FileId] {
    let rest = &sorted[sorted.partition_point(|&id| word_of(id).0 < position)..];
    &rest[..rest.iter().take_while(|&&id| word_of(id).0 == position).count()]
}
