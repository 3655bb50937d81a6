//! Which of the project's files may define each name, and which include each file name. It is made on first need.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::cache::Cache;
use crate::ir::name_key;
use crate::lang::cpp::syntax::Listing;
use crate::vfs::{Tree, is_python};

#[derive(Default)]
pub struct ProjectNames {
    /// The listings of files that were read anyway.
    noted: Cache<OsString, Arc<Listing>>,
    tables: OnceLock<Tables>,
}

struct Tables {
    /// In the order of [`Tree::sources`].
    listings: Vec<Arc<Listing>>,
    definers: FileLists,
    /// It lists positions in `includes`, since an umbrella header has too many lines to search for each of them.
    includers: FileLists,
    /// Each `#include`'s file, and its position in that file's listing.
    includes: Vec<(u32, u32)>,
    /// The files whose listing changed after the lists were made. They are searched one by one.
    edited: BTreeSet<usize>,
}

/// For each key a linked list of files, which is quicker to make than a vector for each.
#[derive(Default)]
struct FileLists {
    first: FxHashMap<u32, Link>,
    /// A position among the sources, and the next link.
    links: Vec<(u32, Option<Link>)>,
}

/// One more than an index into the links.
type Link = NonZeroU32;

impl FileLists {
    fn prepend(&mut self, key: u32, file: usize) {
        let link = Link::MIN.saturating_add(self.links.len() as u32);
        self.links.push((file as u32, self.first.insert(key, link)));
    }

    fn of(&self, key: u32) -> impl Iterator<Item = usize> {
        let link = |at: Link| self.links[at.get() as usize - 1];
        let first = self.first.get(&key).copied().map(link);
        std::iter::successors(first, move |(_, next)| next.map(link)).map(|(file, _)| file as usize)
    }
}

/// The key of the last part of an `#include`'s path.
pub fn file_name_key(spelled: &str) -> u32 {
    // In lower case, since Windows and macOS find an include in any.
    name_key(spelled.rsplit(['/', '\\']).next().unwrap_or(spelled).to_ascii_lowercase().as_bytes()) as u32
}

impl ProjectNames {
    pub fn note(&self, path: &Path, listing: &Arc<Listing>) {
        if self.tables.get().is_none() {
            let entry = (path.into(), listing.clone());
            self.noted.update(|noted| noted.extend([entry]));
        }
    }

    pub fn replace(&mut self, tree: &dyn Tree, path: &Path, listing: &Arc<Listing>) {
        let Some(tables) = self.tables.get_mut() else { return self.note(path, listing) };
        if let Ok(file) = tree.sources().binary_search_by_key(&path.as_os_str(), |source| source.as_os_str()) {
            tables.listings[file] = listing.clone();
            tables.edited.insert(file);
        }
    }

    /// The files that may define the name with this key, in order.
    pub fn definers<'a>(&self, tree: &'a dyn Tree, key: u32) -> Vec<&'a Path> {
        let tables = self.tables(tree);
        let mut files: Vec<usize> = tables.definers.of(key).filter(|file| !tables.edited.contains(file)).collect();
        if !tables.edited.is_empty() {
            let defines_it = |file: &&usize| tables.listings[**file].defined.binary_search(&key).is_ok();
            files.extend(tables.edited.iter().filter(defines_it));
            files.sort_unstable();
        }
        files.into_iter().map(|file| tree.sources()[file].as_path()).collect()
    }

    /// The `#include`s of a file of the name with this key, in order: who has it, its path, and whether that is quoted.
    pub fn includers<'a>(&'a self, tree: &'a dyn Tree, key: u32) -> impl Iterator<Item = (&'a Path, &'a str, bool)> {
        let tables = self.tables(tree);
        let listed = tables.includers.of(key).map(|at| tables.includes[at]);
        let mut places: Vec<(usize, usize)> = listed.map(|(file, line)| (file as usize, line as usize)).collect();
        places.retain(|(file, _)| !tables.edited.contains(file));
        for &file in &tables.edited {
            let lines = tables.listings[file].includes.iter().enumerate();
            places
                .extend(lines.filter(|(_, (spelled, _))| file_name_key(spelled) == key).map(|(line, _)| (file, line)));
        }
        places.sort_unstable();
        places.into_iter().map(|(file, line)| {
            let (spelled, is_quoted) = &tables.listings[file].includes[line];
            (tree.sources()[file].as_path(), &**spelled, *is_quoted)
        })
    }

    fn tables(&self, tree: &dyn Tree) -> &Tables {
        self.tables.get_or_init(|| {
            let listings = self.read_all(tree);
            let (mut definers, mut includers) = (FileLists::default(), FileLists::default());
            let mut includes = Vec::new();
            definers.links.reserve_exact(listings.iter().map(|listing| listing.defined.len()).sum());
            for (file, listing) in listings.iter().enumerate().rev() {
                listing.defined.iter().for_each(|&key| definers.prepend(key, file));
                for (line, (spelled, _)) in (0..).zip(&listing.includes) {
                    includers.prepend(file_name_key(spelled), includes.len());
                    includes.push((file as u32, line));
                }
            }
            self.noted.update(|noted| *noted = FxHashMap::default());
            Tables { listings, definers, includers, includes, edited: BTreeSet::new() }
        })
    }

    fn read_all(&self, tree: &dyn Tree) -> Vec<Arc<Listing>> {
        let listing_of = |path: &PathBuf| {
            let source = || if is_python(path) { None } else { tree.read(path) };
            let read = || Arc::new(source().map(|source| Listing::of(&source.text)).unwrap_or_default());
            self.noted.get(path.as_os_str()).unwrap_or_else(read)
        };
        let paths = tree.sources();
        // On threads of its own: a rayon job that waited here could otherwise be given a job that waits for it.
        std::thread::scope(|scope| {
            let shares = paths.chunks(paths.len().div_ceil(rayon::current_num_threads()).max(64));
            let workers: Vec<_> =
                shares.map(|share| scope.spawn(|| share.iter().map(listing_of).collect::<Vec<_>>())).collect();
            workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
        })
    }
}
