//! Reads the files to lint, and drops those that have nothing to do with CUDA.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::index::{File, Index};
use crate::lang::cpp::syntax::Skim;
use crate::report::{Failure, suppress};
use crate::source::{ReadError, Source};
use crate::vfs::{Disk, is_header};

/// In bytes. A header up to this size is kept once read, since some file most likely includes it.
const LARGEST_KEPT_HEADER: usize = 4 << 20;
/// A header that defines this many names is all but sure to be searched.
const MANY_NAMES: usize = 400;
/// In bytes. Larger files are linted first, so that no thread is left alone with one at the end.
const LARGE_FILE: usize = 128 << 10;
/// Among this many files, one is sure to have an include that must be searched for.
const MANY_FILES: usize = 64;

/// `None` for a file that has nothing to do with CUDA.
pub type Opened<'a> = Result<Option<&'a File>, Failure>;

#[derive(Clone, Copy)]
pub struct Opener<'a> {
    pub disk: &'a Disk,
    pub index: &'a Index,
}

impl<'a> Opener<'a> {
    /// All are read before any is linted, so that a search of the project need not read them again.
    /// They come in the order in which the threads should take them.
    pub fn open_all(self, files: &[PathBuf]) -> Vec<Opened<'a>> {
        let (headers, sources): (Vec<&PathBuf>, Vec<_>) = files.iter().partition(|path| is_header(path));
        if files.len() >= MANY_FILES {
            rayon::join(
                || self.disk.list(),
                || headers.par_iter().with_max_len(16).for_each(|path| self.preload(path)),
            );
        }
        let open = |path: &&PathBuf| {
            guarded(path, || {
                let opened = self.open(path)?;
                if opened.is_none() && files.len() >= MANY_FILES {
                    self.outline_early(path);
                }
                Ok(opened)
            })
        };
        let mut opened: Vec<_> = [headers, sources].concat().par_iter().with_max_len(16).map(open).collect();
        opened.iter().flatten().flatten().for_each(|file| file.expect_lint());
        schedule(&mut opened);
        opened
    }

    pub fn open(self, path: &Path) -> Opened<'a> {
        if let Some(file) = self.index.loaded(path) {
            self.index.names.note(path, &file.skim.listing);
            return Ok((self.index.reaches_cuda(file) || self.is_of_interest(file.text())).then_some(file));
        }
        let (source, skim) = self.read(path)?;
        self.index.names.note(path, &skim.listing);
        Ok(match skim.mentions_cuda || self.is_of_interest(&source.text) {
            true => Some(self.index.keep(source, skim)),
            false => self.index.keep_if_it_includes_cuda(source, skim),
        })
    }

    /// For a file that shows no CUDA.
    fn is_of_interest(self, text: &str) -> bool {
        let mut declared =
            self.index.settings.resources.iter().flat_map(|it| it.resource.acquire.iter().chain(&it.resource.release));
        suppress::has_own_comment(text) || declared.any(|name| text.contains(name.as_str()))
    }

    pub fn read(self, path: &Path) -> Result<(Source, Skim), Failure> {
        let source = self.disk.source(path).map_err(|error| unreadable(path, &error))?;
        let skim = Skim::of(&source.text);
        Ok((source, skim))
    }

    /// Reads a header without following its includes. [`Self::open`] reports what goes wrong.
    fn preload(self, path: &Path) {
        _ = guarded(path, || {
            let (source, skim) = self.read(path)?;
            Ok((source.text.len() <= LARGEST_KEPT_HEADER).then(|| self.index.keep(source, skim)))
        });
    }

    /// Made on first need, the outline of a large library would hold up every thread that asks for one of its names.
    fn outline_early(self, path: &Path) {
        if let Some(file) = self.index.loaded(path).filter(|file| file.skim.listing.defined.len() >= MANY_NAMES) {
            file.outline();
        }
    }
}

fn schedule(opened: &mut [Opened]) {
    // A header that is linted before its users need not be parsed again for them.
    // Neighbours need the same definitions, so each thread gets a part of the tree rather than wait for them.
    let mut places = (0..opened.len().div_ceil(rayon::current_num_threads())).cycle();
    opened.sort_by_cached_key(|opened| {
        let (file, place) = (opened.as_ref().ok().copied().flatten(), places.next());
        file.map(|file| (!file.is_header(), file.text().len() < LARGE_FILE, place))
    });
}

pub fn unreadable(path: &Path, error: &ReadError) -> Failure {
    Failure { path: path.into(), line: None, message: error.to_string() }
}

/// A panic costs one file.
pub fn guarded<T>(path: &Path, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = format!("was not analysed: cudacheck has a bug ({})", cause.unwrap_or("no message"));
        Err(Failure { path: path.into(), line: None, message })
    })
}
