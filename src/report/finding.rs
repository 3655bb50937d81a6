//! What a run reports, independent of any output format.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::triage::{Profile, Rank};
use crate::api::{FamilyId, Function};
use crate::ir::Name;
use crate::rules::Evidence;
use crate::settings::Level;
use crate::source::{Source, Span};

/// A place in the finding's own file that helps to make it one.
#[derive(Clone, Debug)]
pub struct Label {
    pub span: Span,
    pub message: Cow<'static, str>,
}

/// One step of a finding's story, in any file.
#[derive(Clone, Debug)]
pub struct Step {
    pub source: Arc<Source>,
    pub span: Span,
    pub message: Cow<'static, str>,
}

/// A rule and place under which the same cause can also be reported. What accepts it there accepts it here.
#[derive(Clone, Debug)]
pub struct Alias {
    pub rule: &'static str,
    pub source: Arc<Source>,
    pub statement: Span,
    pub function: Arc<str>,
}

/// The macro or function whose one fault is behind a finding, and perhaps behind many.
#[derive(Clone, Debug)]
pub struct RootCause {
    pub source: Arc<Source>,
    /// Its name, in its definition.
    pub name: Span,
    /// Reads well after that name.
    pub fault: &'static str,
}

/// Replaces `span` of the finding's file with `text`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: Cow<'static, str>,
    /// Applied by `--fix` alone; otherwise it needs `--unsafe-fixes`.
    pub safe: bool,
    /// Sorted and disjoint.
    pub edits: Vec<Edit>,
    /// Edits in other files, in order. Several fixes may share them: apply them once.
    pub other_edits: Vec<(Arc<Source>, Edit)>,
    /// Adds an `#include` that the edits need. Fixes of one file share this edit: apply it once.
    pub include: Option<Edit>,
    /// The generated macro that the edits use, if it may not be defined yet.
    pub needs: Option<Arc<GeneratedMacro>>,
}

impl Fix {
    pub fn new(title: impl Into<Cow<'static, str>>, safe: bool, edits: Vec<Edit>) -> Self {
        Self { title: title.into(), safe, edits, other_edits: Vec::new(), include: None, needs: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Warn(FamilyId),
    /// Logs a failure, and leaves it recorded as the last error.
    Log(FamilyId),
    /// Prints only the number, and so needs no name of any library.
    WarnByNumber,
    /// Clears on failure and yields the status.
    Clear(FamilyId),
}

/// A macro that `--fix` defines.
#[derive(Clone, Debug)]
pub struct GeneratedMacro {
    pub name: String,
    pub form: Form,
    /// The family's names that some build of the fixed file lacks.
    pub unmapped: Vec<&'static str>,
    /// Where the definition goes.
    pub header: PathBuf,
    /// That file, if it exists, and the offset in it after which the definition belongs.
    pub existing: Option<Arc<Source>>,
    pub after: Option<u32>,
    /// The comment that a new header starts with.
    pub licence: Arc<str>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub level: Level,
    pub span: Span,
    pub message: String,
    /// The failing path, in the order in which it runs. One label has the finding's own span.
    pub labels: Vec<Label>,
    /// The labels and the steps in other files together, in the order in which they run.
    pub trace: Vec<Step>,
    /// The causes that this finding was moved from, such as the launches that a call leaves unchecked.
    pub moved_from: Vec<Alias>,
    /// Every exit at which the fault shows, such as each `return` that leaks.
    pub exits: Vec<Span>,
    pub help: Cow<'static, str>,
    /// The fix, or why there is none.
    pub fix: Result<Fix, Cow<'static, str>>,
    /// The statement or condition that holds `span`. Suppression comments and baselines attach to it.
    pub statement: Span,
    /// The enclosing function or macro; empty at file scope.
    pub function: Arc<str>,
    /// The class of that function, if it is a method.
    pub class: Name,
    /// The API function that it is about.
    pub called: Option<&'static Function>,
    pub root: Option<RootCause>,
    /// A later check of the last error sees the failure that it loses.
    pub is_seen_later: bool,
    pub evidence: Evidence,
    pub rank: Rank,
    /// The commit that a change is compared with has it too.
    pub is_preexisting: bool,
}

impl Finding {
    /// Its function, as `Class::method` where that is one.
    pub fn full_function(&self) -> Cow<'_, str> {
        if self.class.is_none() { (*self.function).into() } else { format!("{}::{}", self.class, self.function).into() }
    }
}

/// A call or launch that no rule could look at.
#[derive(Clone, Debug)]
pub struct SkippedSite {
    pub span: Span,
    pub reason: &'static str,
}

/// A file that has findings or skipped sites.
#[derive(Clone, Debug)]
pub struct FileReport {
    pub source: Arc<Source>,
    /// Sorted by span, then rule.
    pub findings: Vec<Finding>,
    pub skipped: Vec<SkippedSite>,
}

/// A file or function that could not be read, analysed or written. Any of these makes the exit code 2.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub path: PathBuf,
    pub line: Option<usize>,
    /// Reads well after `path: `.
    pub message: String,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Sorted by path.
    pub files: Vec<FileReport>,
    pub failures: Vec<Failure>,
    /// What was passed over with a warning, such as a file in another language.
    pub skipped_files: Vec<Failure>,
    pub files_checked: usize,
    /// CUDA calls and launches, the skipped ones included.
    pub sites: usize,
    /// Findings that a comment silenced.
    pub suppressed: usize,
    /// The file and line of each function or macro of which a limit left something unknown. Sorted.
    pub limits_reached: Vec<(PathBuf, usize)>,
    /// Ranking takes them.
    pub profiles: Vec<Profile>,
}

impl Report {
    /// Adds the report of other files.
    pub fn merge(&mut self, other: Report) {
        self.files.extend(other.files);
        self.files.sort_by(|left, right| left.source.path.as_os_str().cmp(right.source.path.as_os_str()));
        self.failures.extend(other.failures);
        self.failures.sort();
        self.skipped_files.extend(other.skipped_files);
        self.files_checked += other.files_checked;
        self.sites += other.sites;
        self.suppressed += other.suppressed;
        self.limits_reached.extend(other.limits_reached);
        self.limits_reached.sort();
        self.limits_reached.dedup();
    }

    /// The files and calls that were passed over without failing the run.
    pub fn gaps(&self) -> impl Iterator<Item = Failure> {
        let calls = self.files.iter().flat_map(|FileReport { source, skipped, .. }| {
            skipped.iter().map(|site| Failure {
                path: source.path.clone(),
                line: Some(source.line_of(site.span.start)),
                message: format!("not analysed: {}", site.reason),
            })
        });
        self.skipped_files.iter().cloned().chain(calls)
    }

    /// Returns how many findings it removed.
    pub fn retain(&mut self, mut keep: impl FnMut(&Finding) -> bool) -> usize {
        self.files.iter_mut().map(|file| file.findings.extract_if(.., |finding| !keep(finding)).count()).sum()
    }
}

/// What one check macro or helper was understood to do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct WrapperReport {
    pub name: String,
    /// The file and line of the definition; `None` when `origin` is not `"definition"`.
    pub defined_at: Option<(PathBuf, usize)>,
    /// `"definition"`, `"settings"`, `"built-in"` or `"unknown"`.
    pub origin: &'static str,
    /// The status family that it expects, where it shows one.
    pub family: Option<&'static str>,
    /// For example "on failure: logs, clears, returns".
    pub behaviour: String,
    /// The key under `[fix.FAMILY]` that could name it.
    #[serde(skip)]
    pub fix_key: Option<&'static str>,
    /// How many files use or define it.
    #[serde(skip)]
    pub files: usize,
}
