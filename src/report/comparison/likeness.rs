//! Whether an old finding and a present one that differ may be the same.

use super::Coverage;
use super::pairing::{Old, Present};
use super::record::{Record, Traits};
use super::whereabouts::Whereabouts;
use crate::{api, vfs};

/// Whether the statement `outer` is `inner` with a check around it.
pub fn wraps(outer: &str, inner: &str) -> bool {
    inner.strip_suffix(';').is_some_and(|call| call.ends_with(')') && outer.contains(call))
}

/// Whether the code of `record` calls or launches `call`.
pub fn names(record: &Record, call: &str) -> bool {
    // Python's code is kept without its brackets.
    let ends: &[&str] = if vfs::is_python(record.path.as_ref()) { &[""] } else { &["(", "<", ","] };
    !call.is_empty() && ends.iter().any(|end| record.identity.code.contains(&format!("{call}{end}")))
}

/// A kernel or helper of the project. Two calls of one have more in common than two of `cudaFree`.
pub fn is_own_name(call: &str) -> bool {
    !call.is_empty() && api::get().function(call).is_none()
}

fn traits<'a>(old: &'a Record, present: &'a Record) -> Option<(&'a Traits, &'a Traits)> {
    old.traits.as_ref().zip(present.traits.as_ref())
}

/// Whether it is the same finding, but worse.
pub fn has_grown(old: &Record, present: &Record) -> bool {
    old.identity.rule == present.identity.rule && traits(old, present).is_some_and(|(before, now)| now.exceeds(before))
}

/// Whether `present` is a finding that the statement of `old` could be edited into, given that both make the same call.
pub fn may_be_edited(old: &Old, present: &Present) -> bool {
    present.is_finding && traits(old.record, &present.record).is_none_or(|(before, now)| !now.is_kin_of(before))
}

fn sides_unchanged(old: &Record, present: &Record) -> usize {
    let contexts = old.context.zip(present.context);
    contexts.map_or(0, |(old, present)| usize::from(old[0] == present[0]) + usize::from(old[1] == present[1]))
}

/// Tells an edited statement from one that was deleted while another was added elsewhere in the function.
pub fn is_in_the_same_spot(old: &Record, present: &Record) -> bool {
    sides_unchanged(old, present) > 0
        || traits(old, present).is_none_or(|(old, present)| old.shape == present.shape || old.sides_shared(present) > 0)
}

/// Whether the code around both is much the same: at least half of the calls, with the finding's own.
fn is_in_like_code(old: &Record, present: &Record) -> bool {
    let (sides, is_same_code) = (sides_unchanged(old, present), old.identity.code == present.identity.code);
    let Some((before, now)) = traits(old, present) else {
        return sides == 2 || (old.path == present.path && (sides == 1 || is_same_code));
    };
    let (both, either) = before.overlap(now);
    // A function of one or two calls shows too little by itself.
    let has_kept_a_name = old.path == present.path || old.identity.function == present.identity.function;
    let shows_enough = both > 0 || is_same_code || is_own_name(&now.call) || (either == 0 && has_kept_a_name);
    sides == 2 || before.shape == now.shape || (2 * (both + 1) > either && shows_enough)
}

/// The call has another name, and the project no longer defines the old one.
pub fn is_callee_renamed(old: &Old, present: &Present, coverage: &Coverage) -> bool {
    let Some((before, now)) = traits(old.record, &present.record) else { return false };
    let has_same_arguments =
        || old.record.identity.code.replace(&before.call, &now.call) == present.record.identity.code;
    present.is_finding
        && before.call != now.call
        && is_own_name(&before.call)
        && is_own_name(&now.call)
        && (before.shape == now.shape || before.sides_shared(now) == 2 || has_same_arguments())
        && coverage.project.definers(&before.call).is_empty()
}

/// Whether the old statement left its place, and may be the present one in another function or file.
pub fn has_moved(old: &Old, present: &Present, whereabouts: &Whereabouts) -> bool {
    let (before, now) = (old.record, &present.record);
    let (is_same_file, is_same_name) = (old.path == now.path, old.function == now.identity.function);
    let (is_same_code, is_alike) = (before.identity.code == now.identity.code, is_in_like_code(before, now));
    let neighbours_kept = traits(before, now).map_or(0, |(before, now)| before.overlap(now).0);
    let is_close = is_same_code || is_same_file || is_own_name(present.call()) || neighbours_kept > 2;
    if (is_same_file && is_same_name) || !(is_close || is_alike) {
        return false;
    }
    let (home, sides) = (whereabouts.home(&old.path, &old.function), sides_unchanged(before, now));
    let is_plausible = if home.has_function() {
        // Part of the function went to a helper, or to another place with all that was around it.
        let took_its_neighbours =
            neighbours_kept > 1 || traits(before, now).is_some_and(|(it, now)| it.shape == now.shape);
        is_close
            && (sides == 2
                || (is_alike && took_its_neighbours)
                || (!is_same_name && home.calls(&now.identity.function)))
    } else if is_same_name {
        // Every program has a `main`.
        is_alike || (is_same_code && (old.function != "main" || before.context.is_none() || sides > 0))
    } else {
        is_alike && (is_close || !home.has_file())
    };
    let is_mended = |&statement| !whereabouts.is_found(&old.path, statement, &before.identity.rule);
    is_plausible && !home.is_unreadable && !home.statements_with(&before.identity.code).iter().any(is_mended)
}
