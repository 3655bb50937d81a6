//! Decides which findings to mend first.

mod attributes;
mod habits;
mod origin;
mod ownership;
mod priority;

use std::borrow::Cow;

use rayon::prelude::*;

use super::{FileReport, Report};
use crate::settings::{Origin, Priority, Settings};
use habits::Habits;
pub use habits::{Habit, Profile};
pub use origin::Origins;

#[derive(Clone, Debug, Default)]
pub struct Rank {
    pub origin: Origin,
    pub priority: Priority,
    /// Orders the findings of one priority.
    pub points: i32,
    pub reason: String,
    /// The part of the reason that gives the fewest points.
    pub drawback: Cow<'static, str>,
    /// The project's one decision not to check, of which this is an instance.
    pub neglect: Option<Habit>,
}

pub fn rank(report: &mut Report, settings: &Settings) {
    let profiles = std::mem::take(&mut report.profiles);
    if report.files.is_empty() {
        return;
    }
    let origins = Origins::new(settings);
    report.files.par_iter_mut().for_each(|FileReport { source, findings, .. }| {
        let origin = origins.of(source);
        findings.iter_mut().for_each(|finding| finding.rank.origin = origin);
    });
    let habits = Habits::of(profiles, &report.files, &origins);
    report.files.par_iter_mut().for_each(|FileReport { source, findings, .. }| {
        let place = priority::Place::of(&source.path, &settings.root, &habits);
        findings.iter_mut().for_each(|finding| finding.rank = priority::weigh(finding, &place, &habits));
    });
}
