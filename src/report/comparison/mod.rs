//! Which findings are new? This answers for a baseline, for `--changed-since` and for the hook.
//!
//! Each old finding stands for one present finding at most, so a copy or a further call is always new.

mod likeness;
mod pairing;
mod record;
mod recorder;
mod rounds;
mod whereabouts;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::pairing::{Old, Pairing, Present};
use self::recorder::Recorder;
use self::rounds::Rounds;
use self::whereabouts::Whereabouts;
use crate::report::fingerprint::Cause;
use crate::report::{Alias, FileReport, Finding, Label, Report, Step};
use crate::rules::UNCHECKED_LAUNCH;
use crate::source::{Source, Span};
pub use record::{Record, Traits};

/// What the comparison needs to know of the project.
pub trait Definitions: Sync {
    /// A file's text and the functions and macros of that name in it. `None` if it cannot be read.
    fn in_file(&self, path: &Path, function: &str) -> Option<(Arc<Source>, Vec<Span>)>;
    /// The files that may define the name, and are not excluded.
    fn definers(&self, function: &str) -> Vec<PathBuf>;
    fn exists(&self, path: &Path) -> bool;
}

/// What a run looked at.
pub struct Coverage<'a> {
    pub root: &'a Path,
    pub project: &'a dyn Definitions,
    /// Whether the run would have found a finding of that rule in that file.
    pub includes: &'a dyn Fn(&Path, &str) -> bool,
    pub is_whole_project: bool,
}

#[derive(Default)]
pub struct Comparison {
    /// For each finding, in the report's order.
    pub is_old: Vec<bool>,
    /// For each old record that the run can speak for: its index, and how many of its findings are still there.
    pub survivors: Vec<(usize, usize)>,
}

/// In the report's order.
pub fn records(report: &Report, root: &Path, project: &dyn Definitions) -> Vec<Record> {
    let of_file = |file: &FileReport| {
        let mut recorder = Recorder::new(&file.source, root, project);
        file.findings.iter().map(|finding| recorder.finding(finding)).collect::<Vec<_>>()
    };
    report.files.par_iter().filter(|file| !file.findings.is_empty()).flat_map_iter(of_file).collect()
}

/// The findings that are marked as preexisting take their records first, so that two comparisons cannot each pass one
/// of two twins. A finding that has grown is told to show how.
pub fn compare(old: &[Record], report: &mut Report, coverage: &Coverage) -> Comparison {
    let (present, aliases) = present(report, coverage);
    let old_findings = old.iter().map(|record| Old {
        record,
        path: record.path.clone(),
        function: record.identity.function.clone(),
        call: record.traits.as_ref().map(|traits| traits.call.clone()),
        left: record.count,
    });
    let whereabouts = Whereabouts::new(coverage, &present);
    let mut rounds = Rounds::new(Pairing { old: old_findings.collect(), present }, coverage, &whereabouts);
    if rounds.pairing.present.iter().any(|it| it.is_admitted) {
        rounds.run();
    }
    rounds.pairing.present.iter_mut().for_each(|it| it.is_admitted = true);
    rounds.run();

    let present = &rounds.pairing.present;
    let mut is_old = Vec::new();
    for file in &mut report.files {
        for finding in &mut file.findings {
            let (own, aliases) = (&present[is_old.len()], &aliases[is_old.len()]);
            let has_grown = own.pair.is_some_and(|index| likeness::has_grown(&old[index], &own.record));
            if has_grown {
                show_exits(finding, &file.source);
            }
            let has_old_causes = !aliases.is_empty() && aliases.iter().all(|&alias| present[alias].pair.is_some());
            is_old.push((own.pair.is_some() && !has_grown) || has_old_causes);
        }
    }
    Comparison { is_old, survivors: survivors(&rounds.pairing, coverage, &whereabouts) }
}

/// The findings in order, then the causes that some were moved from. Also, for each finding, the indices of its causes.
/// A cause comes once, however many findings moved from it, so that it takes one record.
fn present(report: &Report, coverage: &Coverage) -> (Vec<Present>, Vec<Vec<usize>>) {
    let findings = || report.files.iter().flat_map(|file| file.findings.iter().map(move |finding| (file, finding)));
    let new = |record, statement, is_admitted| Present { record, statement, is_finding: true, is_admitted, pair: None };
    let own = records(report, coverage.root, coverage.project).into_iter().zip(findings());
    let mut present: Vec<_> = own.map(|(record, (_, it))| new(record, it.statement, it.is_preexisting)).collect();

    let places =
        findings().enumerate().map(|(index, (file, it))| ((file.source.path.as_path(), Cause::from(it)), index));
    let mut indices: FxHashMap<_, _> = places.collect();
    let (mut recorders, mut aliases) = (BTreeMap::new(), Vec::new());
    for (_, finding) in findings() {
        let mut own = Vec::new();
        for alias @ Alias { source, statement, .. } in &finding.moved_from {
            own.push(*indices.entry((&source.path, alias.into())).or_insert_with(|| {
                let recorder = recorders.entry(&source.path);
                let recorder = recorder.or_insert_with(|| Recorder::new(source, coverage.root, coverage.project));
                present.push(new(recorder.alias(alias), *statement, false));
                present.len() - 1
            }));
        }
        aliases.push(own);
    }
    (present, aliases)
}

/// A finding shows one exit, which need not be the new one.
fn show_exits(finding: &mut Finding, source: &Arc<Source>) {
    const MESSAGE: &str = "and here; one of these exits is new";
    for &span in &finding.exits {
        if finding.labels.iter().all(|label| label.span != span) {
            finding.labels.push(Label { span, message: MESSAGE.into() });
            finding.trace.push(Step { source: source.clone(), span, message: MESSAGE.into() });
        }
    }
}

fn survivors(pairing: &Pairing, coverage: &Coverage, whereabouts: &Whereabouts) -> Vec<(usize, usize)> {
    let is_covered = |path: &str, record: &Record| (coverage.includes)(&whereabouts.file(path), &record.identity.rule);
    let (mut found, mut is_out_of_sight) = (vec![0; pairing.old.len()], vec![false; pairing.old.len()]);
    for Present { record, is_finding, pair, .. } in &pairing.present {
        let Some(index) = *pair else { continue };
        found[index] += usize::from(*is_finding);
        is_out_of_sight[index] |= !is_covered(&record.path, record);
    }
    let is_judged = |&(index, Old { record, path, function, .. }): &(usize, &Old)| {
        // A record of a launch also stands for the calls that leave it unchecked, in files that may not have been linted.
        let may_serve_other_files = || {
            record.identity.rule == UNCHECKED_LAUNCH
                && !coverage.is_whole_project
                && !whereabouts.home(path, function).statements_with(&record.identity.code).is_empty()
        };
        !is_out_of_sight[index]
            && (found[index] == record.count || (is_covered(path, record) && !may_serve_other_files()))
    };
    pairing.old.iter().enumerate().filter(is_judged).map(|(index, _)| (index, found[index])).collect()
}
