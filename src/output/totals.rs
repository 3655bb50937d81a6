//! The totals of a run, and the lines about them on standard error.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use serde::Serialize;

use super::Run;
use super::text::{counted, inert_path};
use crate::report::Finding;
use crate::settings::Level;

#[derive(Serialize)]
pub struct Totals {
    files: usize,
    sites: usize,
    sites_not_analysed: usize,
    limits_reached: usize,
    findings: usize,
    errors: usize,
    warnings: usize,
    notes: usize,
    fixable: usize,
    fixable_unsafely: usize,
    fixed: usize,
    suppressed: usize,
    baselined: usize,
    preexisting: usize,
    below_minimum: usize,
    other_origins: usize,
    stale_baseline_entries: usize,
    skipped_files: usize,
    failures: usize,
}

impl Totals {
    pub fn of(run: &Run) -> Self {
        let report = run.report;
        let count = |wanted: fn(&Finding) -> bool| super::findings(report).filter(|finding| wanted(finding)).count();
        Self {
            files: report.files_checked,
            sites: report.sites,
            sites_not_analysed: report.files.iter().map(|file| file.skipped.len()).sum(),
            limits_reached: report.limits_reached.len(),
            findings: count(|_| true),
            errors: count(|finding| finding.level == Level::Error),
            warnings: count(|finding| finding.level == Level::Warning),
            notes: count(|finding| finding.level == Level::Note),
            fixable: count(|finding| finding.fix.as_ref().is_ok_and(|fix| fix.safe)),
            fixable_unsafely: count(|finding| finding.fix.as_ref().is_ok_and(|fix| !fix.safe)),
            fixed: run.left_out.fixed,
            suppressed: report.suppressed,
            baselined: run.left_out.baselined,
            preexisting: run.left_out.preexisting,
            below_minimum: run.left_out.below_minimum,
            other_origins: run.left_out.other_origins,
            stale_baseline_entries: run.left_out.stale,
            skipped_files: report.skipped_files.len(),
            failures: report.failures.len(),
        }
    }
}

impl Display for Totals {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let levels = [(self.errors, "error"), (self.warnings, "warning"), (self.notes, "note")];
        let found = list(levels, counted).unwrap_or_else(|| "no findings".into());
        write!(out, "Checked {} in {}: {found}", counted(self.sites, "CUDA call"), counted(self.files, "file"))?;
        let numbered = |count: usize, what: &str| format!("{count} {what}");
        let gone = [
            (self.fixed, "fixed"),
            (self.suppressed, "suppressed"),
            (self.baselined, "in the baseline"),
            (self.preexisting, "from before the change"),
            (self.below_minimum, "below the minimum"),
            (self.other_origins, "of other origins"),
        ];
        if let Some(gone) = list(gone, numbered) {
            write!(out, " ({gone})")?;
        }
        writeln!(out, ".")?;
        let fixable = [(self.fixable, "with --fix"), (self.fixable_unsafely, "with --fix --unsafe-fixes")];
        if let Some(fixable) = list(fixable, numbered) {
            writeln!(out, "Fixable: {fixable}.")?;
        }
        if self.sites_not_analysed > 0 {
            writeln!(out, "{} not analysed.", counted(self.sites_not_analysed, "call"))?;
        }
        if self.limits_reached > 0 {
            let functions = counted(self.limits_reached, "function");
            writeln!(out, "Too complex to analyse fully: {functions}; --statistics says where.")?;
        }
        if self.skipped_files > 0 {
            writeln!(out, "{} skipped.", counted(self.skipped_files, "file"))?;
        }
        if self.stale_baseline_entries > 0 {
            let stale = counted(self.stale_baseline_entries, "stale finding");
            writeln!(out, "The baseline holds {stale}, which --prune-baseline removes.")?;
        }
        Ok(())
    }
}

/// Findings by rule, most first, and each limit that was reached.
pub fn statistics(run: &Run) -> String {
    let mut by_rule = BTreeMap::<&str, (usize, usize)>::new();
    for finding in super::findings(run.report) {
        let (count, fixable) = by_rule.entry(finding.rule).or_default();
        *count += 1;
        *fixable += usize::from(finding.fix.is_ok());
    }
    let mut rows: Vec<_> = by_rule.into_iter().collect();
    rows.sort_by_key(|&(_, (count, _))| std::cmp::Reverse(count));
    let mut text = String::new();
    for (rule, (count, fixable)) in rows {
        let _ = writeln!(text, "{count:>7}  {rule:<26} {fixable:>7} with a fix");
    }
    for (path, line) in &run.report.limits_reached {
        let _ = writeln!(text, "{}:{line}: too complex to analyse fully", inert_path(&run.shown(path)));
    }
    text
}

/// The parts whose count is not zero.
fn list<const N: usize>(parts: [(usize, &str); N], word: impl Fn(usize, &str) -> String) -> Option<String> {
    let parts = parts.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| word(count, what));
    parts.reduce(|left, right| format!("{left}, {right}"))
}
