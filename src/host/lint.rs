//! Lints many files, a batch at a time, so that a project of any size holds only some of its text.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Project;
use super::findings::{Learned, Linted, Move};
use super::open::guarded;
use crate::analysis::Summaries;
use crate::index::File;
use crate::limits;
use crate::report::{Failure, Report, triage};
use crate::rules::UNCHECKED_LAUNCH;
use crate::source::Source;
use crate::vfs::{FileId, Tree, is_python};

impl Project {
    /// `files` are absolute. Threads need `limits::STACK_BYTES` of stack. `tick` is called once for each file.
    pub fn lint(&mut self, files: &[PathBuf], tick: &(dyn Fn() + Sync)) -> Report {
        let (mut report, mut relevant) = (Report::default(), Vec::new());
        for opened in self.opener().open_all(files) {
            match opened {
                Ok(Some(file)) => relevant.push(file),
                Ok(None) => {
                    report.files_checked += 1;
                    tick();
                }
                Err(failure) => report.failures.push(failure),
            }
        }
        self.lint_relevant(files, relevant, report, tick)
    }

    /// Lints text that is not saved.
    pub fn lint_text(&mut self, source: Source) -> Report {
        let path = source.path.clone();
        self.replace(source);
        self.lint(&[path], &|| {})
    }

    fn lint_relevant(
        &mut self,
        paths: &[PathBuf],
        files: Vec<FileId>,
        mut report: Report,
        tick: &(dyn Fn() + Sync),
    ) -> Report {
        let results = self.in_batches(files, |project, file| {
            let file = project.index().file(file);
            let linted = guarded(&file.source.path, || project.linter().lint(file, |_| true));
            tick();
            linted
        });
        let wanted: FxHashSet<&OsStr> = paths.iter().map(|path| path.as_os_str()).collect();
        let mut moves = self.moves_from_other_files(paths, &wanted);
        let mut work: BTreeMap<FileId, (Option<Linted>, Vec<Move>)> = BTreeMap::new();
        for result in results {
            match result {
                Ok(mut linted) => {
                    moves.append(&mut linted.moves);
                    work.insert(linted.file, (Some(linted), Vec::new()));
                }
                Err(failure) => report.failures.push(failure),
            }
        }
        report.files_checked += work.len();
        for (receiver, moves) in self.by_receiver(moves, &wanted, &report.failures) {
            work.entry(receiver).or_default().1 = moves;
        }
        let reports = self.in_batches(work.into_iter().collect(), |project, (file, (linted, moves))| {
            let (file, linter) = (project.index().file(file), project.linter());
            guarded(&file.source.path, || {
                // A caller need not show any CUDA, so it may not have been linted yet.
                let mut linted = linted.map_or_else(|| linter.lint(file, |_| false), Ok)?;
                if !moves.is_empty() {
                    linter.receive(&mut linted, moves)?;
                }
                Ok(linter.report(linted))
            })
        });
        let mut report = Report { limits_reached: self.limits_reached(), ..gather(report, reports) };
        triage::rank(&mut report, &self.index().settings);
        report
    }

    /// The results come in no fixed order.
    fn in_batches<T: Send, R: Send>(&mut self, items: Vec<T>, work: impl Fn(&Self, T) -> R + Sync) -> Vec<R> {
        let (mut items, mut results) = (items.into_iter(), Vec::new());
        while items.len() > 0 {
            if !results.is_empty() {
                self.learned = Learned::default();
                self.program.release();
            }
            let goes_on = |taken: &usize| *taken < limits::BATCH_FILES || !self.index().is_full();
            let batch = (0..).take_while(goes_on).zip(items.by_ref());
            results.par_extend(batch.par_bridge().map(|(_, item)| work(self, item)));
        }
        results
    }

    /// A launch in a file that is not linted can be reported at a call in one that is.
    fn moves_from_other_files(&mut self, paths: &[PathBuf], wanted: &FxHashSet<&OsStr>) -> Vec<Move> {
        let index = self.index();
        if paths.iter().all(|path| is_python(path)) || index.settings.disabled_rules.contains(UNCHECKED_LAUNCH) {
            return Vec::new();
        }
        let is_other = |path: &&Path| !wanted.contains(path.as_os_str()) && !is_python(path);
        let mut others: Vec<&Path> = self.disk.sources().iter().map(PathBuf::as_path).filter(is_other).collect();
        // Where most of the project is linted, to look at the rest costs less than to find what is called in it.
        if others.len() > paths.len() {
            let starts: Vec<&File> =
                paths.iter().filter(|path| !is_python(path)).filter_map(|path| index.load(path)).collect();
            let called = guarded(&paths[0], || Ok(Summaries::new(&self.program).files_launching_for(&starts)))
                .unwrap_or_default();
            let is_in_project =
                |path: &&Path| others.binary_search_by_key(&path.as_os_str(), |other| other.as_os_str()).is_ok();
            others = called.iter().map(|&file| index.file(file).source.path.as_path()).filter(is_in_project).collect();
        }
        let moves = self.in_batches(others.into_iter().map(Path::to_owned).collect(), |project, path| {
            let lint = |file| project.linter().lint(file, |rule| rule.name == UNCHECKED_LAUNCH);
            let linted = guarded(&path, || project.opener().open(&path)?.map(lint).transpose());
            linted.ok().flatten().map_or(Vec::new(), |linted| linted.moves)
        });
        moves.into_iter().flatten().collect()
    }

    /// The moves into each wanted file that did not fail, in an order that does not depend on the threads.
    fn by_receiver(
        &self,
        mut moves: Vec<Move>,
        wanted: &FxHashSet<&OsStr>,
        failures: &[Failure],
    ) -> FxHashMap<FileId, Vec<Move>> {
        moves.sort_by(|left, right| {
            let order = |it: &Move| (it.from.source.path.clone(), it.from.statement);
            left.to.draft.span.cmp(&right.to.draft.span).then_with(|| order(left).cmp(&order(right)))
        });
        let mut by_receiver: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for found in moves {
            let path = self.index().file(found.to.file).source.path.as_path();
            if wanted.contains(path.as_os_str())
                && self.index().settings.is_enabled(found.rule.name, path)
                && failures.iter().all(|failure| failure.path != path)
            {
                by_receiver.entry(found.to.file).or_default().push(found);
            }
        }
        by_receiver
    }

    fn limits_reached(&self) -> Vec<(PathBuf, usize)> {
        let places = self.index().limits_reached().into_iter().filter_map(|function| {
            let source = &self.index().file(function.file).source;
            guarded(&source.path, || Ok((source.path.clone(), source.line_of(function.at)))).ok()
        });
        let mut places: Vec<_> = places.collect();
        places.sort();
        places.dedup();
        places
    }
}

fn gather(mut total: Report, results: Vec<Result<Report, Failure>>) -> Report {
    for result in results {
        match result {
            Ok(report) => {
                total.sites += report.sites;
                total.suppressed += report.suppressed;
                total.profiles.extend(report.profiles);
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
        let report = gather(
            Report::default(),
            vec![
                guarded(Path::new("/a.cu"), || panic!("boom")),
                guarded(Path::new("/b.cu"), || Ok(Report { sites: 1, ..Report::default() })),
            ],
        );
        assert_eq!(report.sites, 1);
        assert_eq!(report.failures[0].path, Path::new("/a.cu"));
        assert!(report.failures[0].message.contains("boom"));
    }
}
