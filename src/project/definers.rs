//! Which of the project's files may define each name. The index is made on first need.

use std::ffi::OsString;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use encoding_rs::Encoding;
use rustc_hash::FxHashMap;

use crate::source::Source;
use crate::summary::Cache;
use crate::syntax::Skim;
use crate::{discover, syntax};

#[derive(Default)]
pub struct Definers {
    /// The names in files that were read anyway.
    noted: Cache<OsString, Arc<[u32]>>,
    pub sources: OnceLock<Vec<PathBuf>>,
    index: OnceLock<Index>,
}

/// For each name a linked list of files, which is quicker to make than a vector for each.
struct Index {
    first: FxHashMap<u32, u32>,
    /// A position among the sources, and the next link.
    links: Vec<(u32, Option<u32>)>,
}

impl Definers {
    pub fn note(&self, path: &Path, skim: &Skim) {
        let entry = (path.into(), skim.defined.clone());
        self.noted.update(|noted| noted.extend([entry]));
    }

    /// The files under `root` that may define the name with this key, in order.
    pub fn of(&self, root: &Path, encoding: &'static Encoding, key: u32) -> Vec<PathBuf> {
        let paths = self.sources.get_or_init(|| discover::project_sources(root, rayon::current_num_threads()));
        let Index { first, links } = self.index.get_or_init(|| self.make_index(paths, encoding));
        let link = |at: u32| links[at as usize];
        let found = std::iter::successors(first.get(&key).copied().map(link), |(_, next)| next.map(link));
        found.map(|(file, _)| paths[file as usize].clone()).collect()
    }

    fn make_index(&self, paths: &[PathBuf], encoding: &'static Encoding) -> Index {
        let threads = rayon::current_num_threads();
        let names_in = |path: &PathBuf| {
            self.noted
                .get(path.as_os_str())
                .or_else(|| Some(syntax::defined_names(&Source::read_as(path, encoding).ok()?.text)))
        };
        // On threads of its own: a rayon job that waited here could otherwise be given a job that waits for it.
        let names: Vec<_> = std::thread::scope(|scope| {
            let shares = paths.chunks(paths.len().div_ceil(threads).max(64));
            let workers: Vec<_> =
                shares.map(|share| scope.spawn(|| share.iter().map(names_in).collect::<Vec<_>>())).collect();
            workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
        });
        let (mut first, mut links) = (FxHashMap::default(), Vec::new());
        for (file, names) in names.iter().enumerate().rev() {
            for &key in names.as_deref().unwrap_or_default() {
                links.push((file as u32, first.insert(key, links.len() as u32)));
            }
        }
        Index { first, links }
    }
}
