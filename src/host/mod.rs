//! Holds a project and answers for its files, in parallel. The commands are thin users of it.

mod ambiguity;
mod check;
mod dump;
mod findings;
mod open;
mod reconcile;
mod wrappers;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::analysis::Program;
use crate::discover;
use crate::fix::{self, Plan, ProjectStyle};
use crate::index::{File, Index};
use crate::ir::{Detail, name_key};
use crate::lang::cpp::syntax::{Skim, UnitKind};
use crate::report::{Failure, Report, WrapperReport, triage};
use crate::rules::UNCHECKED_LAUNCH;
use crate::settings::Settings;
use crate::source::{Source, Span};
use crate::vfs::{Disk, Tree};
use findings::Move;
use open::{Opened, Opener, guarded, unreadable};

pub use findings::Linter;

pub struct Project {
    disk: Arc<Disk>,
    program: Program,
    style: ProjectStyle,
}

impl Project {
    pub fn new(settings: Settings) -> Self {
        let disk = Arc::new(Disk::new(&settings, |root| discover::project_sources(root, rayon::current_num_threads())));
        Self { program: Program::new(Index::new(settings, disk.clone())), disk, style: ProjectStyle::default() }
    }

    fn index(&self) -> &Index {
        &self.program.index
    }

    fn opener(&self) -> Opener<'_> {
        Opener { disk: &self.disk, index: self.index() }
    }

    fn linter(&self) -> Linter<'_> {
        Linter { program: &self.program, style: &self.style }
    }

    /// Spares a search of the project its own walk.
    pub fn know_sources(&self, sources: Vec<PathBuf>) {
        self.disk.know_sources(sources);
    }

    /// `files` are absolute. Threads need `limits::STACK_BYTES` of stack. `tick` is called once for each file.
    pub fn lint(&self, files: &[PathBuf], tick: &(dyn Fn() + Sync)) -> Report {
        self.lint_opened(files, self.opener().open_all(files), tick)
    }

    /// Lints text that is not saved. It stands for its file wherever the project's other files include or call it.
    pub fn lint_text(&self, source: Source) -> Report {
        let (path, skim) = (source.path.clone(), Skim::of(&source.text));
        self.index().names.note(&path, &skim.listing);
        self.lint_opened(&[path], vec![Ok(Some(self.index().keep(source, skim)))], &|| {})
    }

    fn lint_opened<'a>(&'a self, paths: &[PathBuf], opened: Vec<Opened<'a>>, tick: &(dyn Fn() + Sync)) -> Report {
        let linter = self.linter();
        let lint = |opened: Opened<'a>| {
            let linted = opened.and_then(|file| {
                file.map(|file| guarded(&file.source.path, || linter.lint(file, |_| true))).transpose()
            });
            tick();
            linted
        };
        let mut results: Vec<_> = opened.into_iter().par_bridge().map(lint).collect();
        let files_checked = results.iter().flatten().count();
        let wanted: FxHashSet<&OsStr> = paths.iter().map(|path| path.as_os_str()).collect();
        let mut moves = self.moves_from_other_files(paths, &wanted);
        results.iter_mut().flatten().flatten().for_each(|linted| moves.append(&mut linted.moves));

        let mut moves = self.by_receiver(moves, &wanted);
        let mut work: Vec<_> = results.into_iter().filter_map(Result::transpose).collect();
        for failure in work.iter().filter_map(|result| result.as_ref().err()) {
            moves.remove(failure.path.as_path());
        }
        // A caller need not show any CUDA, so it may not have been linted yet.
        let linted: FxHashSet<_> = work.iter().flatten().map(|linted| linted.file.id).collect();
        let unlinted =
            moves.values().map(|moves| self.index().file(moves[0].to.file)).filter(|file| !linted.contains(&file.id));
        work.extend(
            unlinted.map(|file| guarded(&file.source.path, || linter.lint(file, |_| false))).collect::<Vec<_>>(),
        );
        let work: Vec<_> = work
            .into_iter()
            .map(|result| result.map(|linted| (moves.remove(linted.file.source.path.as_path()), linted)))
            .collect();
        let reports = work.into_par_iter().map(|result| {
            let (moves, mut linted) = result?;
            guarded(&linted.file.source.path, || {
                moves.map(|moves| linter.receive(&mut linted, moves)).transpose()?;
                Ok(linter.report(linted))
            })
        });
        let mut report = Report { files_checked, limits_reached: self.limits_reached(), ..gather(reports.collect()) };
        triage::rank(&mut report, &self.index().settings);
        report
    }

    /// A launch in a file that is not linted can be reported at a call in one that is.
    fn moves_from_other_files(&self, paths: &[PathBuf], wanted: &FxHashSet<&OsStr>) -> Vec<Move> {
        let index = self.index();
        if paths.is_empty() || index.settings.disabled_rules.contains(UNCHECKED_LAUNCH) {
            return Vec::new();
        }
        let is_other = |path: &&Path| !wanted.contains(path.as_os_str());
        let mut others: Vec<&Path> = self.disk.sources().iter().map(PathBuf::as_path).filter(is_other).collect();
        // Where most of the project is linted, to look at the rest costs less than to find what is called in it.
        if others.len() > paths.len() {
            let starts: Vec<&File> = paths.iter().filter_map(|path| index.load(path)).collect();
            let called = guarded(&paths[0], || Ok(index.files_called_from(&starts))).unwrap_or_default();
            let is_in_project =
                |path: &&Path| others.binary_search_by_key(&path.as_os_str(), |other| other.as_os_str()).is_ok();
            others = called.iter().map(|file| file.source.path.as_path()).filter(is_in_project).collect();
        }
        let moves_from = |path: &&Path| {
            let lint = |file| self.linter().lint(file, |rule| rule.name == UNCHECKED_LAUNCH);
            guarded(path, || self.opener().open(path)?.map(lint).transpose())
                .ok()
                .flatten()
                .map_or(Vec::new(), |linted| linted.moves)
        };
        others.par_iter().flat_map_iter(moves_from).collect()
    }

    /// The moves into each wanted file, in an order that does not depend on the threads.
    fn by_receiver(&self, mut moves: Vec<Move>, wanted: &FxHashSet<&OsStr>) -> BTreeMap<&Path, Vec<Move>> {
        moves.sort_by(|left, right| {
            let order = |it: &Move| (it.to.draft.span, it.from.source.path.clone(), it.from.statement);
            left.to.draft.span.cmp(&right.to.draft.span).then_with(|| order(left).cmp(&order(right)))
        });
        let mut by_receiver: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for found in moves {
            let path = self.index().file(found.to.file).source.path.as_path();
            if wanted.contains(path.as_os_str()) && self.index().settings.is_enabled(found.rule.name, path) {
                by_receiver.entry(path).or_default().push(found);
            }
        }
        by_receiver
    }

    fn limits_reached(&self) -> Vec<(PathBuf, usize)> {
        let sources = self
            .index()
            .limits_reached()
            .into_iter()
            .map(|function| (&self.index().file(function.file).source, function.at));
        let mut places: Vec<_> = sources.map(|(source, at)| (source.path.clone(), source.line_of(at))).collect();
        places.sort();
        places.dedup();
        places
    }

    /// A file's text, and the functions and macros of that name in it.
    pub fn definitions_in(&self, path: &Path, name: &str) -> Option<(Arc<Source>, Vec<Span>)> {
        let file = self.index().load(path)?;
        let named = file.outline().named(name_key(name.as_bytes()));
        Some((file.source.clone(), named.filter(|it| it.kind != UnitKind::Prototype).map(|it| it.span).collect()))
    }

    /// The files that may define `name`.
    pub fn definers(&self, name: &str) -> Vec<&Path> {
        self.index().names.definers(&*self.index().tree, name_key(name.trim_start_matches('~').as_bytes()) as u32)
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
        let faults = |source: &Source| {
            let file = self.index().add(Arc::new(source.clone()), Skim::of(&source.text));
            let parsed = check::parse(file)?;
            let translation = check::translate(&check::scope(self.index(), file, &parsed), &parsed, false)?;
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
        detail: Detail,
    ) -> Result<(Vec<String>, Vec<Failure>), Failure> {
        guarded(path, || {
            let (source, skim) = self.opener().read(path)?;
            dump::dump(&self.program, self.index().keep(source, skim), only, detail)
        })
    }
}

fn gather(results: Vec<Result<Report, Failure>>) -> Report {
    let mut total = Report::default();
    for result in results {
        match result {
            Ok(report) => {
                total.sites += report.sites;
                total.suppressed += report.suppressed;
                total.files.extend(report.files);
                total.failures.extend(report.failures);
            }
            Err(failure) => total.failures.push(failure),
        }
    }
    total.files.sort_by(|left, right| left.source.path.as_os_str().cmp(right.source.path.as_os_str()));
    total.failures.sort();
    total.failures.dedup();
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_costs_one_file() {
        let report = gather(vec![
            guarded(Path::new("/a.cu"), || panic!("boom")),
            guarded(Path::new("/b.cu"), || Ok(Report { sites: 1, ..Report::default() })),
        ]);
        assert_eq!(report.sites, 1);
        assert_eq!(report.failures[0].path, Path::new("/a.cu"));
        assert!(report.failures[0].message.contains("boom"));
    }
}
