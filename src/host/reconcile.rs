//! Gives each cause one finding, though several passes or several copies of an argument saw it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{FileFacts, Function, Name};
use crate::rules::{Arms, Draft, RULES, Rule};

pub struct Claim {
    pub rule: &'static Rule,
    pub draft: Draft,
    pub function: Name,
}

/// Each claim comes with the index of its function.
pub fn reconcile(mut claims: Vec<(usize, Claim)>, functions: &[Function], facts: &dyn FileFacts) -> Vec<Claim> {
    let rank = |rule: &Rule| RULES.iter().position(|known| known.name == rule.name);
    claims.sort_by_cached_key(|(body, claim)| (claim.draft.span.start, rank(claim.rule), *body));
    claims.dedup_by_key(|(body, claim)| (claim.draft.span.start, claim.rule.name, *body));
    let mut variants: FxHashMap<u32, Vec<&Function>> = FxHashMap::default();
    functions.iter().for_each(|function| variants.entry(function.span.start).or_default().push(function));
    let holds = |function: &Function, at: u32| facts.is_in_configuration(function.configuration, at);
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

    // A call that may not run at all has that as its one fault, and a failure is left in one way.
    let at = |name: &str| {
        claims
            .iter()
            .filter(|(_, claim)| claim.rule.name == name)
            .map(|(_, claim)| claim.draft.span.start)
            .collect::<FxHashSet<_>>()
    };
    let (dropped, uncleared) = (at("call-in-assert"), at("uncleared-error"));
    let is_outranked = |claim: &Claim| match claim.rule.name {
        "unchecked-call" | "unchecked-cleanup" | "status-via-last-error" | "uncleared-error" => {
            dropped.contains(&claim.draft.span.start)
        }
        "uncleared-early-exit" => {
            dropped.contains(&claim.draft.span.start) || uncleared.contains(&claim.draft.span.start)
        }
        _ => false,
    };
    claims.into_iter().map(|(_, claim)| claim).filter(|claim| !is_outranked(claim)).collect()
}
