//! A stored list of accepted findings, so that only new ones are reported.

mod follow;
mod matching;
mod store;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::paths;
use crate::report::Report;
use crate::report::fingerprint::{Cause, Context, Essence, Identity};
use crate::rules::UNCHECKED_LAUNCH;
pub use follow::Definitions;
use follow::{Moves, Statement, statement};
pub use store::Unusable;

/// By path from the root.
#[derive(Clone, Default)]
pub struct Baseline(BTreeMap<String, Entries>);

/// What is accepted in one file.
type Entries = BTreeMap<Identity, Accepted>;

#[derive(Clone, Default)]
struct Accepted {
    count: usize,
    contexts: Vec<Context>,
}

/// What a run looked at.
pub struct Coverage<'a> {
    pub root: &'a Path,
    pub project: &'a dyn Definitions,
    /// Whether the run would have found a finding of that rule in that file.
    pub includes: &'a dyn Fn(&Path, &str) -> bool,
    pub is_whole_project: bool,
}

/// What a baseline did in one run.
#[derive(Default)]
pub struct Outcome {
    pub accepted: usize,
    /// Each entry that the run can speak for: its stored path, and the contexts of the findings that it accepted.
    judged: Vec<(String, Identity, Vec<Context>)>,
    /// By how many findings those entries are too large.
    pub stale: usize,
}

impl Baseline {
    pub fn of(report: &Report, root: &Path) -> Self {
        let files = report.files.par_iter().map(|file| {
            let essence = Essence::new(&file.source);
            let mut groups = Entries::new();
            for cause in file.findings.iter().map(Cause::from) {
                let accepted = groups.entry(essence.identity(cause)).or_default();
                accepted.count += 1;
                accepted.contexts.push(essence.context(cause));
            }
            (paths::portable(root, &file.source.path), groups)
        });
        Self(files.collect())
    }

    /// Removes the accepted findings from `report`.
    pub fn subtract_from(&self, report: &mut Report, coverage: &Coverage) -> Outcome {
        let root = coverage.root;
        let moves = follow::moves(self, &self.unmatched(report, coverage), root, coverage.project);
        let current = self.after(&moves);
        let claims: Vec<_> = report.files.par_iter_mut().map(|file| matching::subtract(&current, file, root)).collect();
        let mut outcome = Outcome { accepted: claims.iter().map(|(count, _)| count).sum(), ..Outcome::default() };
        let mut used = BTreeMap::<(&str, &Identity), &[Context]>::new();
        for (path, identity, contexts) in claims.iter().flat_map(|(_, claims)| claims) {
            // Findings in several files can stand for one launch.
            let known = used.entry((path, identity)).or_default();
            *known = if contexts.len() > known.len() { contexts } else { known };
        }
        for (path, entries) in &current.0 {
            let file = root.join(path);
            for (identity, accepted) in entries.iter().filter(|(it, _)| (coverage.includes)(&file, &it.rule)) {
                let claimed = used.get(&(path.as_str(), identity)).copied().unwrap_or_default();
                if claimed.len() < accepted.count && may_serve_other_files(&file, identity, coverage) {
                    continue;
                }
                outcome.stale += accepted.count - claimed.len();
                let stored = moves.get(&(path.clone(), statement(identity))).unwrap_or(path);
                outcome.judged.push((stored.clone(), identity.clone(), claimed.to_vec()));
            }
        }
        outcome
    }

    /// Drops what is stale. It adds nothing, and leaves the other entries as they are.
    pub fn prune(&mut self, outcome: &Outcome) {
        for (path, identity, claimed) in &outcome.judged {
            let Some(accepted) = self.0.get_mut(path).and_then(|entries| entries.get_mut(identity)) else { continue };
            if claimed.len() < accepted.count {
                accepted.count = claimed.len();
                accepted.contexts.retain(|context| claimed.contains(context));
                accepted.contexts.truncate(claimed.len());
            }
        }
    }

    /// Accepts all of `report`, and keeps the entries that its run cannot speak for.
    pub fn rewrite(&mut self, report: &mut Report, coverage: &Coverage) {
        let fresh = Self::of(report, coverage.root);
        for (path, identity, _) in self.subtract_from(report, coverage).judged {
            self.0.get_mut(&path).and_then(|entries| entries.remove(&identity));
        }
        for (path, entries) in fresh.0 {
            self.0.entry(path).or_default().extend(entries);
        }
    }

    /// The statements that have a finding and no entry in some file, with those files, or an entry and no finding.
    fn unmatched(&self, report: &Report, coverage: &Coverage) -> BTreeMap<Statement, BTreeSet<PathBuf>> {
        let found: BTreeSet<(&Path, Statement)> = report.files.par_iter().flat_map_iter(matching::statements).collect();
        let mut unmatched = BTreeMap::<Statement, BTreeSet<PathBuf>>::new();
        let mut stored = BTreeSet::new();
        for (path, entries) in &self.0 {
            let file = paths::absolute(coverage.root, Path::new(path));
            for identity in entries.keys() {
                if (coverage.includes)(&file, &identity.rule) && !found.contains(&(&file, statement(identity))) {
                    unmatched.entry(statement(identity)).or_default();
                }
                stored.insert((file.clone(), statement(identity)));
            }
        }
        for new in found.into_iter().map(|(path, it)| (path.to_owned(), it)).filter(|it| !stored.contains(it)) {
            unmatched.entry(new.1).or_default().insert(new.0);
        }
        unmatched
    }

    /// With each entry under the path where its code is now.
    fn after(&self, moves: &Moves) -> Self {
        let mut current = self.clone();
        for ((new, moved), old) in moves {
            let entries = current.0.entry(old.clone()).or_default();
            let taken: Vec<_> =
                entries.extract_if(.., |it, _| (&it.function, &it.code) == (&moved.0, &moved.1)).collect();
            current.0.entry(new.clone()).or_default().extend(taken);
        }
        current
    }
}

/// An entry for a launch also accepts the calls that leave it unchecked, which may be in files that were not linted.
fn may_serve_other_files(file: &Path, identity: &Identity, coverage: &Coverage) -> bool {
    let is_still_there = || {
        coverage.project.in_file(file, &identity.function).is_some_and(|(source, definitions)| {
            let essence = Essence::new(&source);
            definitions.iter().any(|&span| !essence.contexts_of(&identity.code, span).is_empty())
        })
    };
    identity.rule == UNCHECKED_LAUNCH && !coverage.is_whole_project && is_still_there()
}
