//! Gives each cause one finding, though several passes or several copies of an argument saw it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Function, Name};
use crate::rules::{Arms, Draft, RULES, Rule};

pub struct Claim {
    pub rule: &'static Rule,
    pub draft: Draft,
    pub function: Name,
}

/// Each claim comes with the index of its function. `holds` tells whether a variant of a function has the code at an offset.
pub fn across_arms(
    mut claims: Vec<(usize, Claim)>,
    functions: &[&Function],
    holds: impl Fn(&Function, u32) -> bool,
) -> Vec<Claim> {
    claims.sort_by_cached_key(|(body, claim)| (claim.draft.span.start, rank(claim.rule), *body));
    claims.dedup_by_key(|(body, claim)| (claim.draft.span.start, claim.rule.name, *body));
    let mut variants: FxHashMap<u32, Vec<&Function>> = FxHashMap::default();
    functions.iter().for_each(|function| variants.entry(function.span.start).or_default().push(function));

    let stands = |same: &[(usize, Claim)]| {
        let (body, claim) = &same[0];
        let others = &variants[&functions[*body].span.start];
        claim.rule.arms == Arms::Any
            || others.len() == 1
            || same.len() >= others.iter().filter(|other| holds(other, claim.draft.span.start)).count()
    };
    let groups = claims.chunk_by(|(_, left), (_, right)| {
        (left.draft.span.start, left.rule.name) == (right.draft.span.start, right.rule.name)
    });
    let mut keeps = groups
        .flat_map(|same| (0..same.len()).map(move |index| index == 0 && stands(same)))
        .collect::<Vec<_>>()
        .into_iter();
    claims.retain(|_| keeps.next() == Some(true));

    claims.into_iter().map(|(_, claim)| claim).collect()
}

fn rank(rule: &Rule) -> Option<usize> {
    RULES.iter().position(|known| known.name == rule.name)
}

/// The rules that say more of the same call, so that this one gives way to them.
fn betters(rule: &str) -> &'static [&'static str] {
    match rule {
        // A call that may not run at all has that as its one fault.
        "unchecked-call" | "unchecked-cleanup" | "status-via-last-error" => &["call-in-assert", "ineffective-clear"],
        "unread-status" => &["ineffective-clear"],
        "call-in-assert" => &["ineffective-check"],
        "uncleared-error" => &["call-in-assert", "inverted-status", "error-as-not-ready"],
        "uncleared-early-exit" => &["call-in-assert", "inverted-status", "error-as-not-ready", "uncleared-error"],
        "missing-free" | "leak-on-failure" => &["inverted-status", "ineffective-check"],
        "member-not-freed" => &["missing-free", "overwritten-resource"],
        "wrong-stream" => &["call-during-capture", "stream-race"],
        "pageable-copy-in-flight" => &["copy-in-flight", "wrong-memory-space"],
        _ => &[],
    }
}

/// Sorts the claims by place and rule, and leaves out those that another at the same place outranks.
pub fn most_specific(mut claims: Vec<Claim>) -> Vec<Claim> {
    claims.sort_by_cached_key(|claim| (claim.draft.span.start, rank(claim.rule)));
    claims.dedup_by_key(|claim| (claim.draft.span.start, claim.rule.name));
    let made: FxHashSet<(u32, &str)> = claims.iter().map(|claim| (claim.draft.span.start, claim.rule.name)).collect();
    claims.retain(|claim| {
        betters(claim.rule.name).iter().all(|&better| !made.contains(&(claim.draft.span.start, better)))
    });
    claims
}
