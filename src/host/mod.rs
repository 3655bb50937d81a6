//! Holds a project and answers for its files, in parallel. The commands are thin users of it.

mod ambiguity;
mod check;
mod dump;
mod findings;
mod included;
mod lint;
mod open;
mod place;
mod python;
mod reconcile;
mod templates;
mod wrappers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::analysis::Program;
use crate::discover;
use crate::fix::{self, Plan};
use crate::index::{Index, Scope, skim};
use crate::lang::cpp::syntax::Parsed;
use crate::report::{Failure, Report, WrapperReport};
use crate::settings::Settings;
use crate::source::Source;
use crate::vfs::{Disk, Snapshot, Tree, is_python};
use open::{Opener, guarded, unreadable};

pub use findings::{Learned, Linter};
pub use included::Included;

pub struct Project {
    disk: Arc<Disk>,
    program: Program,
    learned: Learned,
}

impl Project {
    pub fn new(settings: Settings) -> Self {
        Self::in_snapshot(settings, Arc::default())
    }

    pub fn in_snapshot(settings: Settings, snapshot: Arc<Snapshot>) -> Self {
        let disk = Arc::new(Disk::new(&settings, snapshot, |root, extensions| {
            discover::project_sources(root, extensions, rayon::current_num_threads())
        }));
        Self { program: Program::new(Index::new(settings, disk.clone())), disk, learned: Learned::default() }
    }

    fn index(&self) -> &Index {
        &self.program.index
    }

    fn opener(&self) -> Opener<'_> {
        Opener { disk: &self.disk, index: self.index() }
    }

    fn linter(&self) -> Linter<'_> {
        Linter { program: &self.program, learned: &self.learned }
    }

    /// Spares a search of the project its own walk.
    pub fn know_sources(&self, sources: Vec<PathBuf>) {
        self.disk.know_sources(sources);
    }

    /// From now on `source` is its file's text, wherever the project's other files include or call it.
    pub fn replace(&mut self, source: Source) {
        let outdated = self.program.replace(source);
        self.learned.facts.forget(outdated);
        self.learned.style = Default::default();
    }

    pub fn tree(&self) -> &dyn Tree {
        &*self.disk
    }

    pub fn has_read(&self, path: &Path) -> bool {
        self.index().loaded(path).is_some()
    }

    /// The brackets without a partner, and the like, in a C++ text. Code that is being typed has them.
    pub fn strays(text: &str) -> usize {
        Parsed::whole(text).map_or(0, |parsed| parsed.strays())
    }

    /// The files read so far, linted or not, that may be in another encoding.
    pub fn misread_files(&self) -> Vec<Failure> {
        let misread = |path: PathBuf| {
            self.disk
                .source(&path)
                .map_or_else(|error| Some(unreadable(&path, &error)), |source| ambiguity::find(&source))
        };
        self.disk.malformed_files().into_iter().filter_map(misread).collect()
    }

    /// Applies the fixes of `report` in memory.
    pub fn plan_fixes(&self, report: &Report, unsafe_fixes: bool) -> Plan {
        fix::plan(report, unsafe_fixes, self.index().settings.encoding, &|before, after| match guarded(
            &after.path,
            || self.reads_as_well(before, after),
        ) {
            Ok(true) => Ok(()),
            _ => Err("the fixed text does not parse as well as the original".into()),
        })
    }

    /// Whether fixed text has no more stray brackets or unread sites than the original.
    fn reads_as_well(&self, before: &Source, after: &Source) -> Result<bool, Failure> {
        if is_python(&after.path) {
            return Ok(python::reads_as_well(before, after));
        }
        let faults = |source: &Source| {
            let file = self.index().add(Arc::new(source.clone()), skim(source));
            let parsed = check::parse(file)?;
            let translation = check::translate(&Scope::new(self.index(), file), &parsed, true)?;
            Ok((check::skipped(&translation.sites, &translation.refusals).len(), parsed.strays()))
        };
        let (skipped, strays) = faults(after)?;
        Ok((skipped, strays) == (0, 0) || faults(before).map(|old| skipped <= old.0 && strays <= old.1)?)
    }

    pub fn wrappers(&self, files: &[PathBuf]) -> (Vec<WrapperReport>, Vec<Failure>) {
        let list = |path: &Path| {
            self.opener().open(path)?.map_or(Ok(Vec::new()), |file| wrappers::wrappers(&self.program, file))
        };
        let (lists, failures): (Vec<Vec<_>>, Vec<_>) =
            files.par_iter().partition_map(|path| match guarded(path, || list(path)) {
                Ok(reports) => rayon::iter::Either::Left(reports),
                Err(failure) => rayon::iter::Either::Right(failure),
            });
        let mut reports: Vec<WrapperReport> = lists.into_iter().flatten().collect();
        reports.sort();
        reports.dedup_by(|later, first| {
            let is_same =
                (&later.name, &later.defined_at, later.origin) == (&first.name, &first.defined_at, first.origin);
            first.files += if is_same { later.files } else { 0 };
            is_same
        });
        (reports, failures)
    }

    /// The lines that show a file's graphs and summaries, and the functions that were refused.
    pub fn dump(
        &self,
        path: &Path,
        only: Option<&str>,
        is_whole: bool,
    ) -> Result<(Vec<String>, Vec<Failure>), Failure> {
        guarded(path, || {
            let (source, skim) = self.opener().read(path)?;
            dump::dump(self.linter(), self.index().keep(source, skim), only, is_whole)
        })
    }
}
