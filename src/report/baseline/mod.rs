//! A stored list of accepted findings, so that only new ones are reported.

mod store;
#[cfg(test)]
mod tests;

use crate::report::Report;
use crate::report::comparison::{self, Coverage, Record};
pub use store::Unusable;

#[derive(Default)]
pub struct Baseline(Vec<Record>);

/// What a baseline did in one run.
#[derive(Default)]
pub struct Outcome {
    pub accepted: usize,
    /// Each entry that the run can speak for: its index, and how many findings it accepted.
    survivors: Vec<(usize, usize)>,
    /// By how many findings those entries are too large.
    pub stale: usize,
}

impl Baseline {
    /// Removes the accepted findings from `report`.
    pub fn subtract_from(&self, report: &mut Report, coverage: &Coverage) -> Outcome {
        let comparison = comparison::compare(&self.0, report, coverage);
        let mut is_old = comparison.is_old.into_iter();
        let accepted = report.retain(|_| is_old.next() == Some(false));
        let stale = comparison.survivors.iter().map(|&(index, found)| self.0[index].count - found);
        Outcome { accepted, stale: stale.fold(0, usize::saturating_add), survivors: comparison.survivors }
    }

    /// Drops what is stale. It adds nothing, and leaves the other entries as they are.
    pub fn prune(&mut self, outcome: &Outcome) {
        outcome.survivors.iter().for_each(|&(index, found)| self.0[index].count = found);
    }

    /// Accepts all of `report`, and keeps the entries that its run cannot speak for.
    pub fn rewrite(&mut self, report: &mut Report, coverage: &Coverage) {
        let survivors = comparison::compare(&self.0, report, coverage).survivors;
        survivors.into_iter().for_each(|(index, _)| self.0[index].count = 0);
        self.0.extend(comparison::records(report, coverage.root, coverage.project));
    }
}
