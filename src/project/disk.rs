//! Finds includes and definitions among the files under the root. Each listing is made on first need.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use crate::source::Source;
use crate::summary::{Cache, Tree};
use crate::{discover, paths, syntax};

pub struct Disk {
    root: PathBuf,
    include_dirs: Vec<PathBuf>,
    /// By file name. Ignore rules do not apply, since they hide generated headers.
    listing: OnceLock<FxHashMap<OsString, Vec<PathBuf>>>,
    /// The names that each source may define.
    definitions: OnceLock<Vec<(PathBuf, Vec<u32>)>>,
    in_include_dirs: Cache<String, Option<PathBuf>>,
}

impl Disk {
    pub fn new(root: PathBuf, include_dirs: Vec<PathBuf>) -> Self {
        Self {
            root,
            include_dirs,
            listing: OnceLock::new(),
            definitions: OnceLock::new(),
            in_include_dirs: Cache::default(),
        }
    }

    fn listing(&self) -> &FxHashMap<OsString, Vec<PathBuf>> {
        self.listing.get_or_init(|| {
            let mut listing: FxHashMap<OsString, Vec<PathBuf>> = FxHashMap::default();
            let entries =
                WalkDir::new(&self.root).into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten();
            for entry in entries.filter(|entry| !entry.file_type().is_dir() && discover::is_source(entry.path())) {
                listing.entry(entry.file_name().to_owned()).or_default().push(entry.into_path());
            }
            listing
        })
    }

    /// The one file whose path ends in `spelled`, or of several the one that is clearly nearest to `from`.
    fn by_suffix(&self, from: &Path, spelled: &Path) -> Option<PathBuf> {
        let suffix: PathBuf =
            spelled.components().skip_while(|part| !matches!(part, std::path::Component::Normal(_))).collect();
        let candidates =
            self.listing().get(suffix.file_name()?)?.iter().filter(|path| path.ends_with(&suffix) && *path != from);
        let from = from.as_os_str().as_encoded_bytes();
        let nearness = |path: &Path| {
            let shared = path.as_os_str().as_encoded_bytes().iter().zip(from).take_while(|(left, right)| left == right);
            shared.filter(|(byte, _)| std::path::is_separator(char::from(**byte))).count()
        };
        let mut ranked: Vec<(usize, &PathBuf)> = candidates.map(|path| (nearness(path), path)).collect();
        let nearest = ranked.iter().map(|&(nearness, _)| nearness).max()?;
        ranked.retain(|&(nearness, _)| nearness == nearest);
        (ranked.len() == 1).then(|| ranked[0].1.clone())
    }

    /// On threads of its own: a rayon job that waited here could otherwise be given a job that waits for it.
    fn read_definitions(&self) -> Vec<(PathBuf, Vec<u32>)> {
        let sources = discover::project_sources(&self.root);
        let names = |path: &PathBuf| Some((path.clone(), syntax::defined_names(&Source::read(path).ok()?.text)));
        let share = sources.len().div_ceil(rayon::current_num_threads()).max(64);
        std::thread::scope(|scope| {
            let workers: Vec<_> = sources
                .chunks(share)
                .map(|paths| scope.spawn(|| paths.iter().filter_map(names).collect::<Vec<_>>()))
                .collect();
            workers.into_iter().flat_map(|worker| worker.join().unwrap_or_default()).collect()
        })
    }
}

impl Tree for Disk {
    fn read(&self, path: &Path) -> Option<Source> {
        Source::read(path).ok()
    }

    fn find_include(&self, from: &Path, spelled: &str, is_quoted: bool) -> Option<PathBuf> {
        let spelled = spelled.replace('\\', "/");
        let in_folder = |folder: &Path| {
            Some(paths::absolute(folder, Path::new(&spelled))).filter(|path| path != from && path.is_file())
        };
        let beside = from.parent().filter(|_| is_quoted).and_then(in_folder);
        let by_flag = || {
            self.in_include_dirs.get_or(spelled.clone(), || {
                self.include_dirs
                    .iter()
                    .find_map(|folder| Some(paths::absolute(folder, Path::new(&spelled))).filter(|path| path.is_file()))
            })
        };
        beside.or_else(|| if self.include_dirs.is_empty() { None } else { by_flag() }).or_else(|| {
            discover::is_source(Path::new(&spelled)).then(|| self.by_suffix(from, Path::new(&spelled))).flatten()
        })
    }

    fn definers(&self, key: u32) -> Vec<PathBuf> {
        let definitions = self.definitions.get_or_init(|| self.read_definitions());
        definitions
            .iter()
            .filter(|(_, names)| names.binary_search(&key).is_ok())
            .map(|(path, _)| path.clone())
            .collect()
    }
}
