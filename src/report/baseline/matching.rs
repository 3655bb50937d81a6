//! Decides which findings a baseline's entries cover.
//!
//! Each file's findings are matched on their own, so that a file gets the same answer alone as with its tree.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::follow::{Statement, statement};
use super::{Baseline, Entries};
use crate::paths;
use crate::report::fingerprint::{Cause, Context, Essence, Identity};
use crate::report::{Alias, FileReport, siblings};
use crate::source::Source;

/// The path and identity of an entry, and the context of each finding that it covers.
pub type Claim = (String, Identity, Vec<Context>);

/// Each statement that an entry could cover a finding of `file` at.
pub fn statements(file: &FileReport) -> Vec<(&Path, Statement)> {
    let mut all = Vec::new();
    for (path, (source, causes)) in causes_by_file(file) {
        let essence = Essence::new(source);
        all.extend(causes.into_iter().map(|cause| (path, statement(&essence.identity(cause)))));
    }
    all
}

/// Removes the findings of `file` that are accepted. Returns their number, and the entries that were used.
pub fn subtract(baseline: &Baseline, file: &mut FileReport, root: &Path) -> (usize, Vec<Claim>) {
    let mut claims = Vec::new();
    let mut is_accepted = vec![false; file.findings.len()];
    let mut accepted_causes = FxHashSet::default();
    for (path, (source, causes)) in causes_by_file(file) {
        let Some((stored_path, entries)) = baseline.0.get_key_value(&paths::portable(root, path)) else { continue };
        let (is_covered, used) = cover(entries, source, &causes);
        claims.extend(used.into_iter().map(|(identity, contexts)| (stored_path.clone(), identity.clone(), contexts)));
        if path == file.source.path {
            is_accepted.copy_from_slice(&is_covered[..file.findings.len()]);
        }
        let covered = causes.into_iter().zip(is_covered).filter(|&(_, is_covered)| is_covered);
        accepted_causes.extend(covered.map(|(cause, _)| (path.as_os_str(), cause)));
    }
    let was_accepted = |alias: &Alias| accepted_causes.contains(&(alias.source.path.as_os_str(), Cause::from(alias)));
    for (finding, is_accepted) in file.findings.iter().zip(&mut is_accepted) {
        *is_accepted |= !finding.moved_from.is_empty() && finding.moved_from.iter().all(was_accepted);
    }
    let mut verdicts = is_accepted.iter();
    file.findings.retain(|_| verdicts.next() == Some(&false));
    (is_accepted.len() - file.findings.len(), claims)
}

/// The findings of `file` in order, then their aliases. An alias comes once, however many findings moved from it, so
/// that it uses up one entry.
fn causes_by_file(file: &FileReport) -> BTreeMap<&Path, (&Source, Vec<Cause<'_>>)> {
    let own_path = file.source.path.as_path();
    let own: Vec<Cause> = file.findings.iter().map(Cause::from).collect();
    let mut seen: FxHashSet<_> = own.iter().map(|&cause| (own_path.as_os_str(), cause)).collect();
    let mut by_file = BTreeMap::from([(own_path, (&*file.source, own))]);
    for alias in file.findings.iter().flat_map(|finding| &finding.moved_from) {
        if seen.insert((alias.source.path.as_os_str(), alias.into())) {
            let (_, causes) = by_file.entry(&alias.source.path).or_insert((&alias.source, Vec::new()));
            causes.push(alias.into());
        }
    }
    by_file
}

/// For each of `causes`, which are in `source`, whether an entry covers it. And for each entry, what it covers.
fn cover<'a>(
    entries: &'a Entries,
    source: &Source,
    causes: &[Cause],
) -> (Vec<bool>, FxHashMap<&'a Identity, Vec<Context>>) {
    let essence = Essence::new(source);
    let mut twins = BTreeMap::<Identity, Vec<usize>>::new();
    for (index, &cause) in causes.iter().enumerate() {
        twins.entry(essence.identity(cause)).or_default().push(index);
    }
    let mut is_covered = vec![false; causes.len()];
    let mut used = FxHashMap::<&Identity, Vec<Context>>::default();
    let mut claim = |identity: &Identity, indices: &[usize]| {
        let Some((identity, accepted)) = entries.get_key_value(identity) else { return };
        let used = used.entry(identity).or_default();
        let open: Vec<usize> = indices.iter().copied().filter(|&index| !is_covered[index]).collect();
        let contexts: Vec<_> = open.iter().map(|&index| essence.context(causes[index])).collect();
        for old in oldest_first(&contexts, &accepted.contexts).into_iter().take(accepted.count - used.len()) {
            is_covered[open[old]] = true;
            used.push(contexts[old]);
        }
    };
    // An entry goes to its own rule first, and only what is left of it to a sibling.
    for (identity, indices) in &twins {
        claim(identity, indices);
    }
    for (identity, indices) in &twins {
        for &sibling in siblings::of(&identity.rule) {
            claim(&Identity { rule: sibling.to_owned(), ..identity.clone() }, indices);
        }
    }
    for (identity, indices) in &twins {
        in_other_encodings(entries, identity).for_each(|stored| claim(stored, indices));
    }
    (is_covered, used)
}

/// The entries that agree with `identity` up to its first character beyond ASCII. How the rest reads depends on the
/// encoding that was in force when the baseline was written.
fn in_other_encodings<'a>(entries: &'a Entries, identity: &Identity) -> impl Iterator<Item = &'a Identity> {
    let beyond_ascii = identity.code.find(|character: char| !character.is_ascii());
    let range = beyond_ascii.map(|at| {
        let ending_in = |last: char| Identity { code: format!("{}{last}", &identity.code[..at]), ..identity.clone() };
        ending_in('\u{80}')..ending_in(char::MAX)
    });
    range.into_iter().flat_map(|range| entries.range(range)).map(|(stored, _)| stored)
}

/// Indices into `present`: first those with an accepted finding's code on both sides, then on one, then the rest.
fn oldest_first(present: &[Context], accepted: &[Context]) -> Vec<usize> {
    let likenesses: [fn(Context) -> Context; 3] = [|both| both, |[before, _]| [before, 0], |[_, after]| [0, after]];
    let mut order = Vec::with_capacity(present.len());
    let mut unmatched: Vec<usize> = (0..present.len()).collect();
    let mut unclaimed = accepted.to_vec();
    for likeness in likenesses {
        let mut by_likeness = BTreeMap::<Context, Vec<Context>>::new();
        for context in unclaimed {
            by_likeness.entry(likeness(context)).or_default().push(context);
        }
        let mut claims =
            |index: &mut usize| by_likeness.get_mut(&likeness(present[*index])).and_then(Vec::pop).is_some();
        order.extend(unmatched.extract_if(.., &mut claims));
        unclaimed = by_likeness.into_values().flatten().collect();
    }
    order.extend(unmatched);
    order
}
