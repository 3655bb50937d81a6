//! Which of the project's files may define each name, and which include each file name. It is made on first need.

use std::ffi::OsString;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::cache::Cache;
use crate::ir::name_key;
use crate::lang::cpp::syntax::Listing;
use crate::vfs::Tree;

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
    includers: FileLists,
}

/// For each key a linked list of files, which is quicker to make than a vector for each.
#[derive(Default)]
struct FileLists {
    first: FxHashMap<u32, u32>,
    /// A position among the sources, and the next link.
    links: Vec<(u32, Option<u32>)>,
}

impl FileLists {
    fn prepend(&mut self, key: u32, file: usize) {
        self.links.push((file as u32, self.first.insert(key, self.links.len() as u32)));
    }

    fn of(&self, key: u32) -> impl Iterator<Item = usize> {
        let link = |at: u32| self.links[at as usize];
        let first = self.first.get(&key).copied().map(link);
        std::iter::successors(first, move |(_, next)| next.map(link)).map(|(file, _)| file as usize)
    }
}

/// The key of the last part of an `#include`'s path.
pub fn file_name_key(spelled: &str) -> u32 {
    name_key(spelled.rsplit(['/', '\\']).next().unwrap_or(spelled).as_bytes()) as u32
}

impl ProjectNames {
    pub fn note(&self, path: &Path, listing: &Arc<Listing>) {
        let entry = (path.into(), listing.clone());
        self.noted.update(|noted| noted.extend([entry]));
    }

    /// The files that may define the name with this key, in order.
    pub fn definers<'a>(&self, tree: &'a dyn Tree, key: u32) -> Vec<&'a Path> {
        self.tables(tree).definers.of(key).map(|file| tree.sources()[file].as_path()).collect()
    }

    /// The files that include a file of the name with this key, in order.
    pub fn includers<'a>(&'a self, tree: &'a dyn Tree, key: u32) -> impl Iterator<Item = (&'a Path, &'a Listing)> {
        let tables = self.tables(tree);
        tables.includers.of(key).map(|file| (tree.sources()[file].as_path(), &*tables.listings[file]))
    }

    fn tables(&self, tree: &dyn Tree) -> &Tables {
        self.tables.get_or_init(|| {
            let listings = self.read_all(tree);
            let (mut definers, mut includers) = (FileLists::default(), FileLists::default());
            for (file, listing) in listings.iter().enumerate().rev() {
                listing.defined.iter().for_each(|&key| definers.prepend(key, file));
                listing.includes.iter().for_each(|(spelled, _)| includers.prepend(file_name_key(spelled), file));
            }
            Tables { listings, definers, includers }
        })
    }

    fn read_all(&self, tree: &dyn Tree) -> Vec<Arc<Listing>> {
        let listing_of = |path: &PathBuf| {
            let read = || Arc::new(tree.read(path).map(|source| Listing::of(&source.text)).unwrap_or_default());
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
