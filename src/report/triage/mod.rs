//! Decides which findings to mend first.

mod attributes;
mod origin;
mod priority;

use rayon::prelude::*;

use super::{FileReport, Report};
use crate::settings::{Origin, Priority, Settings};
pub use origin::Origins;

#[derive(Clone, Debug, Default)]
pub struct Rank {
    pub origin: Origin,
    pub priority: Priority,
    /// Orders the findings of one priority.
    pub points: i32,
    pub reason: String,
}

pub fn rank(report: &mut Report, settings: &Settings) {
    let origins = Origins::new(settings);
    report.files.par_iter_mut().for_each(|FileReport { source, findings, .. }| {
        let origin = origins.of(source);
        findings.iter_mut().for_each(|finding| finding.rank = priority::weigh(finding, &source.path, origin));
    });
}
