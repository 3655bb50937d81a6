//! Runs the analysis over files on disk, in parallel.

mod ambiguity;
mod definers;
mod disk;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::check::{self, Checked};
use crate::fix::{self, Fixer, Plan, ProjectMacros};
use crate::report::suppress;
use crate::report::{Failure, FileReport, Finding, Report, WrapperReport};
use crate::settings::Settings;
use crate::source::Source;
use crate::summary::{File, Library, is_header};
use crate::syntax::{Parsed, Skim};
use disk::Disk;

/// In bytes. A header up to this size is kept once read, since some file most likely includes it.
const LARGEST_KEPT_HEADER: usize = 4 << 20;
/// A header that defines this many names is all but sure to be searched.
const MANY_NAMES: usize = 400;
/// In bytes. Larger files are linted first, so that no thread is left alone with one at the end.
const LARGE_FILE: usize = 128 << 10;
/// Among this many files, one is sure to have an include that must be searched for.
const MANY_FILES: usize = 64;

type Opened<'a> = Result<Option<&'a File>, Failure>;

pub struct Project {
    disk: Arc<Disk>,
    library: Library,
    project_macros: ProjectMacros,
}

impl Project {
    pub fn new(settings: Settings) -> Self {
        let disk = Arc::new(Disk::new(settings.root.clone(), settings.include_dirs.clone(), settings.encoding));
        Self { library: Library::new(settings, disk.clone()), disk, project_macros: ProjectMacros::default() }
    }

    /// Spares a search of the project its own walk.
    pub fn know_sources(&self, sources: Vec<PathBuf>) {
        self.disk.definers.sources.get_or_init(|| sources);
    }

    /// `files` are absolute. Threads need `limits::STACK_BYTES` of stack. `tick` is called once for each file.
    pub fn lint(&self, files: &[PathBuf], tick: &(dyn Fn() + Sync)) -> Report {
        // All are read before any is linted, so that a search of the project need not read them again.
        let mut opened = self.open_all(files);
        opened.iter().flatten().flatten().for_each(|file| file.expect_lint());
        schedule(&mut opened);
        let lint = |opened: Opened| {
            let report = opened.and_then(|file| match file {
                Some(file) => guarded(&file.source.path, || self.lint_file(file)),
                None => Ok(Report::default()),
            });
            tick();
            report
        };
        gather(opened.into_iter().par_bridge().map(lint).collect())
    }

    pub fn lint_text(&self, source: Source) -> Report {
        let (path, skim) = (source.path.clone(), Skim::of(&source.text));
        gather(vec![guarded(&path, || self.lint_file(self.library.add(Arc::new(source), skim)))])
    }

    /// The files read so far, linted or not, that may be in another encoding.
    pub fn misread_files(&self) -> Vec<Failure> {
        self.disk.misread.lock().unwrap().iter().cloned().collect()
    }

    /// Applies the fixes of `report` in memory.
    pub fn plan_fixes(&self, report: &Report, unsafe_fixes: bool) -> Plan {
        fix::plan(report, unsafe_fixes, self.library.settings.encoding, &|before, after| {
            let verdict = guarded(&after.path, || self.reads_as_well(before, after));
            if matches!(verdict, Ok(true)) {
                Ok(())
            } else {
                Err("the fixed text does not parse as well as the original".into())
            }
        })
    }

    pub fn wrappers(&self, files: &[PathBuf]) -> (Vec<WrapperReport>, Vec<Failure>) {
        let list = |path: &Path| {
            let Some(file) = self.open(path)? else { return Ok(Vec::new()) };
            let parsed = check::parse(file)?;
            Ok(check::wrappers(&check::scope(&self.library, file, &parsed), &parsed))
        };
        let (lists, failures): (Vec<Vec<_>>, Vec<_>) =
            files.par_iter().partition_map(|path| match guarded(path, || list(path)) {
                Ok(reports) => rayon::iter::Either::Left(reports),
                Err(failure) => rayon::iter::Either::Right(failure),
            });
        let mut reports: Vec<WrapperReport> = lists.into_iter().flatten().collect();
        reports.sort();
        reports.dedup_by(|later, first| {
            (&later.name, &later.defined_at, later.origin) == (&first.name, &first.defined_at, first.origin)
        });
        (reports, failures)
    }

    fn open_all(&self, files: &[PathBuf]) -> Vec<Opened<'_>> {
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
        [headers, sources].concat().par_iter().with_max_len(16).map(open).collect()
    }

    fn read(&self, path: &Path) -> Result<(Source, Skim), Failure> {
        let source = self.disk.source(path)?;
        let skim = Skim::of(&source.text);
        Ok((source, skim))
    }

    /// Reads a header without following its includes. [`Self::open`] reports what goes wrong.
    fn preload(&self, path: &Path) {
        _ = guarded(path, || {
            let (source, skim) = self.read(path)?;
            Ok((source.text.len() <= LARGEST_KEPT_HEADER).then(|| self.library.keep(source, skim)))
        });
    }

    /// Made on first need, the outline of a large library would hold up every thread that asks for one of its names.
    fn outline_early(&self, path: &Path) {
        if let Some(file) = self.library.loaded(path).filter(|file| file.skim.defined.len() >= MANY_NAMES) {
            file.outline();
        }
    }

    /// `None` for a file that has nothing to do with CUDA.
    fn open(&self, path: &Path) -> Opened<'_> {
        if let Some(file) = self.library.loaded(path) {
            self.disk.definers.note(path, &file.skim);
            return Ok((self.library.reaches_cuda(file) || suppress::is_mentioned(file.text())).then_some(file));
        }
        let (source, skim) = self.read(path)?;
        self.disk.definers.note(path, &skim);
        Ok(match skim.mentions_cuda || suppress::is_mentioned(&source.text) {
            true => Some(self.library.keep(source, skim)),
            false => self.library.keep_if_it_includes_cuda(source, skim),
        })
    }

    fn lint_file(&self, file: &File) -> Result<Report, Failure> {
        let settings = &self.library.settings;
        let parsed = check::parse(file)?;
        let scope = check::scope(&self.library, file, &parsed);
        let Checked { claims, sites, skipped, mut failures } = check::check(&scope, &parsed)?;
        let fixer = Fixer::new(&scope, &parsed, &self.project_macros);

        let mut findings: Vec<Finding> = claims.into_iter().map(|claim| fixer.finding(claim)).collect();
        if let Some(failure) = ambiguity::find(&file.source) {
            findings.iter_mut().for_each(|finding| finding.fix = Err(ambiguity::NO_FIX.into()));
            failures.push(failure);
        }
        let is_enabled = |rule: &str| settings.is_enabled(rule, &file.source.path);
        let suppressed = if suppress::is_mentioned(file.text()) {
            suppress::apply(&file.source, &parsed.comments, &mut findings, &is_enabled)
        } else {
            0
        };
        findings
            .iter_mut()
            .for_each(|finding| finding.level = *settings.levels.get(finding.rule).unwrap_or(&finding.level));
        findings.sort_by_key(|finding| (finding.span.start, finding.rule));
        let has_news = !findings.is_empty() || !skipped.is_empty();
        let files =
            has_news.then(|| FileReport { source: file.source.clone(), findings, skipped }).into_iter().collect();
        Ok(Report { files, failures, files_checked: 0, sites, suppressed })
    }

    /// Whether fixed text has no more stray brackets or unread sites than the original.
    fn reads_as_well(&self, before: &FileReport, after: &Source) -> Result<bool, Failure> {
        let file = self.library.add(Arc::new(after.clone()), Skim::of(&after.text));
        let parsed = check::parse(file)?;
        let checked = check::check(&check::scope(&self.library, file, &parsed), &parsed)?;
        let strays = parsed.strays();
        let is_balanced = |original: Parsed| strays <= original.strays();
        Ok(checked.skipped.len() <= before.skipped.len()
            && (strays == 0 || Parsed::whole(&before.source.text).is_ok_and(is_balanced)))
    }
}

/// Puts files in the order in which the threads take them.
fn schedule(opened: &mut [Opened]) {
    // A header that is linted before its users need not be parsed again for them.
    // Neighbours need the same definitions, so each thread gets a part of the tree rather than wait for them.
    let mut places = (0..opened.len().div_ceil(rayon::current_num_threads())).cycle();
    opened.sort_by_cached_key(|opened| {
        let (file, place) = (opened.as_ref().ok().copied().flatten(), places.next());
        file.map(|file| (!file.is_header(), file.text().len() < LARGE_FILE, place))
    });
}

/// A panic costs one file.
fn guarded<T>(path: &Path, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        Err(Failure {
            path: path.into(),
            line: None,
            message: format!("was not analysed: cudacheck has a bug ({cause})"),
        })
    })
}

fn gather(results: Vec<Result<Report, Failure>>) -> Report {
    let mut total = Report::default();
    for result in results {
        match result {
            Ok(report) => {
                total.files_checked += 1;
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
            guarded(Path::new("/b.cu"), || Ok(Report::default())),
        ]);
        assert_eq!(report.files_checked, 1);
        assert_eq!(report.failures[0].path, Path::new("/a.cu"));
        assert!(report.failures[0].message.contains("boom"));
    }
}
