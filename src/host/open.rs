//! Reads the files to lint, and drops those that have nothing to do with CUDA.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::index::{ChangedOnDisk, File, Index, skim};
use crate::lang::cpp::syntax::Skim;
use crate::report::{Failure, suppress};
use crate::source::{Dialect, ReadError, Source};
use crate::vfs::{Disk, FileId, is_header};

/// Among this many files, one is sure to have an include that must be searched for.
const MANY_FILES: usize = 64;

/// `None` for a file that has nothing to do with CUDA.
pub type Opened = Result<Option<FileId>, Failure>;

#[derive(Clone, Copy)]
pub struct Opener<'a> {
    pub disk: &'a Disk,
    pub index: &'a Index,
}

impl<'a> Opener<'a> {
    /// All are read before any is linted, so that a search of the project need not read them again.
    pub fn open_all(self, files: &[PathBuf]) -> Vec<Opened> {
        let mut is_idle = vec![false; files.len()];
        if files.len() >= MANY_FILES {
            let preload = |(path, is_idle): (&PathBuf, &mut bool)| *is_idle = is_header(path) && self.preload(path);
            rayon::join(|| self.disk.list(), || files.par_iter().zip(&mut is_idle).with_max_len(16).for_each(preload));
        }
        let open = |(path, is_idle): (&PathBuf, bool)| {
            guarded(path, || {
                let opened = match self.index.loaded(path).filter(|_| is_idle) {
                    Some(file) => self.index.reaches_cuda(file).then_some(file),
                    None => self.open(path)?,
                };
                Ok(opened.map(|file| file.id))
            })
        };
        files.par_iter().zip(is_idle).with_max_len(16).map(open).collect()
    }

    pub fn open(self, path: &Path) -> Result<Option<&'a File>, Failure> {
        if let Some(file) = self.index.loaded(path) {
            self.index.names.note(path, &file.skim.listing);
            return Ok((self.index.reaches_cuda(file) || self.is_of_interest(&file.source)).then_some(file));
        }
        let (source, skim) = self.read(path)?;
        self.index.names.note(path, &skim.listing);
        Ok(match skim.mentions_cuda || self.is_of_interest(&source) {
            true => Some(self.index.keep(source, skim)),
            false => self.index.keep_if_it_includes_cuda(source, skim),
        })
    }

    /// For a file that shows no CUDA.
    fn is_of_interest(self, source: &Source) -> bool {
        let text = &source.text;
        self.index.settings.declares_calls()
            || Dialect::of(&source.path).is_some()
            || suppress::has_own_comment(text)
            || self.index.settings.has_name_in(text)
    }

    pub fn read(self, path: &Path) -> Result<(Source, Skim), Failure> {
        let source = self.disk.source(path).map_err(|error| unreadable(path, &error))?;
        let skim = skim(&source);
        Ok((source, skim))
    }

    /// Reads a header without following its includes. [`Self::open`] reports what goes wrong.
    /// Returns whether only an include could make it matter, so that its text need not be seen again.
    fn preload(self, path: &Path) -> bool {
        let is_idle = guarded(path, || {
            let (source, skim) = self.read(path)?;
            let is_idle = !skim.mentions_cuda && !self.is_of_interest(&source);
            self.index.names.note(path, &skim.listing);
            self.index.keep(source, skim);
            Ok(is_idle)
        });
        is_idle.unwrap_or(false)
    }
}

pub fn unreadable(path: &Path, error: &ReadError) -> Failure {
    Failure { path: path.into(), line: None, message: error.to_string() }
}

/// A panic costs one file.
pub fn guarded<T>(path: &Path, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        if let Some(ChangedOnDisk(changed)) = panic.downcast_ref() {
            let name = changed.file_name().unwrap_or_default().display();
            let message = format!("was not analysed: {name} changed during the run");
            return Err(Failure { path: path.into(), line: None, message });
        }
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message = format!("was not analysed: cudacheck has a bug ({})", cause.unwrap_or("no message"));
        Err(Failure { path: path.into(), line: None, message })
    })
}
