//! Moves entries after their code, when a file was renamed or a function went to another file.
//!
//! An entry moves only once its own file has lost the function, so a copy is new. Where it goes is decided from the
//! whole project, so that a file gets the same answer alone as with its tree.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Baseline;
use crate::report::fingerprint::{Context, Essence, Identity};
use crate::source::{Source, Span};
use crate::{paths, vfs};

/// What following needs to know of the project.
pub trait Definitions {
    /// A file's text and the functions and macros of that name in it. `None` if it cannot be read.
    fn in_file(&self, path: &Path, function: &str) -> Option<(Arc<Source>, Vec<Span>)>;
    /// The files that may define the name, and are not excluded.
    fn definers(&self, function: &str) -> Vec<PathBuf>;
}

/// A function and the code of a statement in it, under any rule.
pub type Statement = (String, String);

/// By the new path and statement, the path under which its entries are stored.
pub type Moves = BTreeMap<(String, Statement), String>;

pub fn statement(identity: &Identity) -> Statement {
    (identity.function.clone(), identity.code.clone())
}

/// `unmatched` has the statements whose entries and findings are in different files, each with the files of those findings.
pub fn moves(
    baseline: &Baseline,
    unmatched: &BTreeMap<Statement, BTreeSet<PathBuf>>,
    root: &Path,
    project: &dyn Definitions,
) -> Moves {
    let mut stored = BTreeMap::<Statement, BTreeMap<&str, Vec<Context>>>::new();
    for (path, entries) in baseline.0.iter().filter(|_| !unmatched.is_empty()) {
        for (identity, accepted) in entries.iter().filter(|(it, _)| unmatched.contains_key(&statement(it))) {
            stored.entry(statement(identity)).or_default().entry(path).or_default().extend(&accepted.contexts);
        }
    }
    let (mut follower, mut moves) = (Follower { root, project, essences: BTreeMap::new() }, Moves::new());
    for (statement, homes) in &stored {
        for (new, old) in follower.pair(statement, homes, &unmatched[statement]) {
            moves.insert((new, statement.clone()), old);
        }
    }
    moves
}

struct Follower<'a> {
    root: &'a Path,
    project: &'a dyn Definitions,
    essences: BTreeMap<PathBuf, Essence>,
}

/// What a file has of a statement.
#[derive(Default)]
struct Holding {
    defines_function: bool,
    /// One for each place in that function where the code stands.
    contexts: Vec<Context>,
}

impl Follower<'_> {
    /// New and old paths. Each old one goes to one file at most, the most alike.
    fn pair(
        &mut self,
        statement: &Statement,
        homes: &BTreeMap<&str, Vec<Context>>,
        with_findings: &BTreeSet<PathBuf>,
    ) -> Vec<(String, String)> {
        let function = &statement.0;
        let left: Vec<_> = homes
            .iter()
            .map(|(&path, stored)| (path, stored, self.holding(&self.root.join(path), statement)))
            .collect();
        let left: Vec<_> =
            left.into_iter().filter(|(.., held)| held.as_ref().is_none_or(|it| it.contexts.is_empty())).collect();
        let mut candidates = with_findings.clone();
        candidates.extend(if left.is_empty() { Vec::new() } else { self.project.definers(function) });
        let mut pairs = Vec::new();
        for path in candidates {
            let new = paths::portable(self.root, &path);
            let is_open = !left.is_empty() && !homes.contains_key(new.as_str());
            let Some(held) = is_open.then(|| self.holding(&path, statement)).flatten() else { continue };
            for (old, stored, old_holding) in &left {
                let sides = shared_sides(&held.contexts, stored);
                let sides_needed = match old_holding {
                    // The statement was mended in place, or one of several functions of that name went away.
                    Some(it) if it.defines_function || !held.defines_function => 2,
                    // Every program has one.
                    _ if function == "main" && !stored.is_empty() => 1,
                    _ => 0,
                };
                let has_code = !held.contexts.is_empty() || with_findings.contains(&path);
                if has_code && sides >= sides_needed {
                    let same_end =
                        Path::new(old).iter().rev().zip(path.iter().rev()).take_while(|(it, other)| it == other);
                    let likeness = (sides, same_end.count(), vfs::nearness(&self.root.join(old), &path));
                    pairs.push((Reverse(likeness), new.clone(), old.to_string()));
                }
            }
        }
        pairs.sort();
        let mut taken = BTreeSet::new();
        let is_free = |(new, old): &(String, String)| {
            !taken.contains(new) && !taken.contains(old) && taken.insert(new.clone()) && taken.insert(old.clone())
        };
        pairs.into_iter().map(|(_, new, old)| (new, old)).filter(is_free).collect()
    }

    /// `None` if the file is gone.
    fn holding(&mut self, path: &Path, (function, code): &Statement) -> Option<Holding> {
        let Some((source, definitions)) = self.project.in_file(path, function) else {
            // A file that cannot be read now keeps its entries.
            return path.exists().then(|| Holding { defines_function: true, contexts: vec![Context::default()] });
        };
        let essence = self.essences.entry(path.to_owned()).or_insert_with(|| Essence::new(&source));
        let contexts = definitions.iter().flat_map(|&span| essence.contexts_of(code, span)).collect();
        Some(Holding { defines_function: !definitions.is_empty(), contexts })
    }
}

/// On how many sides, at best, the code around a statement is what it was.
fn shared_sides(present: &[Context], stored: &[Context]) -> usize {
    let shares = |side: usize| present.iter().any(|it| stored.iter().any(|old| it[side] == old[side]));
    if present.iter().any(|it| stored.contains(it)) { 2 } else { usize::from(shares(0) || shares(1)) }
}
