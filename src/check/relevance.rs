//! Picks the units worth lowering. Most code holds nothing that a rule could report.

use rustc_hash::FxHashSet;

use super::sites::Sites;
use super::traits::{Deleters, status_parameter};
use crate::api;
use crate::flow::{Callee, Definitions, Event, Handling, Meaning};
use crate::summary::Scope;
use crate::syntax::{Code, Kind, Unit, UnitKind, is_upper_case, name_key};

/// How many levels of a launching helper's callers are read.
const CALLER_ROUNDS: usize = 4;

pub fn relevant(units: &[(Code, Unit)], sites: &Sites, deleters: &Deleters, scope: &Scope) -> Vec<bool> {
    let key = |code: Code, span: crate::source::Span| name_key(code.source[span.range()].as_bytes());
    let has_site = |code: Code, unit: &Unit| sites.any_in(code.span(unit.run()));
    let classes: FxHashSet<u64> = units
        .iter()
        .filter(|(code, unit)| unit.is_member && has_site(*code, unit))
        .map(|(code, unit)| key(*code, unit.scope))
        .collect();
    let mut relevant: Vec<bool> = units
        .iter()
        .map(|&(code, ref unit)| {
            let uses_heap = || code.has_word(unit.run(), &["free", "delete", "malloc", "calloc", "new"]);
            let is_check = || match unit.kind {
                UnitKind::Macro => {
                    code.select(unit.body, |kind| kind == Kind::Name).any(|at| is_runtime_word(code.text(at)))
                }
                _ => status_parameter(code, unit).is_some(),
            };
            unit.kind != UnitKind::Prototype
                && (has_site(code, unit)
                    || (!code.has_word(unit.before_name, &["__global__"])
                        && (is_check()
                            || (!sites.fed.is_empty() && sites.fed.contains_key(&key(code, unit.name)))
                            || deleters.must_not_throw(code, unit).is_some()
                            || (unit.is_member && classes.contains(&key(code, unit.scope)) && uses_heap())
                            || code.call_starts(unit.body).any(|index| may_drop_status(code, unit, index, scope)))))
        })
        .collect();

    let mut launches: Vec<bool> = units.iter().map(|(code, unit)| sites.launch_in(code.span(unit.run()))).collect();
    let mut names = FxHashSet::default();
    for _ in 0..CALLER_ROUNDS {
        let known = names.len();
        let helpers = units
            .iter()
            .zip(&launches)
            .filter(|((code, unit), launches)| **launches && &code.source[unit.name.range()] != "main");
        names.extend(helpers.map(|((code, unit), _)| key(*code, unit.name)));
        if names.len() == known {
            break;
        }
        for (index, (code, unit)) in units.iter().enumerate().filter(|(_, (_, unit))| unit.kind != UnitKind::Prototype)
        {
            let followers = |kind| matches!(kind, Kind::OpenParen | Kind::Less | Kind::Semicolon);
            let mut called = code.select(unit.body.from(unit.body.start + 1), followers).map(|next| next - 1);
            let is_helper = |at| code.kind(at) == Kind::Name && names.contains(&name_key(code.bytes(at)));
            if !launches[index] && called.any(is_helper) {
                (launches[index], relevant[index]) = (true, true);
            }
        }
    }
    relevant
}

fn is_runtime_word(word: &str) -> bool {
    matches!(api::get().word(word), Some(api::Word::Code(family, _) | api::Word::StatusType(family) | api::Word::Decoder(family)) if family.last_error.is_some())
}

/// Whether the name at `index` starts a call that can yield a status, or hide a CUDA call, where that matters.
fn may_drop_status(code: Code, unit: &Unit, index: usize, scope: &Scope) -> bool {
    let Some(arguments) = code.call_arguments(index).filter(|_| code.kind(index) == Kind::Name) else { return false };
    let after = code.kind(arguments.end + 1);
    let ends = matches!(after, Kind::Semicolon | Kind::Equal | Kind::NotEqual);
    let is_condition = code.kind(index.wrapping_sub(2)) == Kind::If;
    // A macro that knows nothing of CUDA can still be given a status to drop.
    let wraps_call = code.kind(index + 2) == Kind::Name && code.kind(index + 3) == Kind::OpenParen;
    let may_matter = || {
        (wraps_call && (is_upper_case(code.text(index)) || code.text(index) == "assert"))
            || scope.may_involve_cuda(code.text(index))
    };
    if !(ends || is_condition) || code.kind_before(index) == Kind::Return || !may_matter() {
        return false;
    }
    let meaning = |name: usize| {
        scope.meaning(&Callee::at(scope.file.id, code, name, code.call_arguments(name), unit.scope), false)
    };
    match meaning(index) {
        // Only a runtime's failure needs clearing, so testing any other is the end of it.
        Meaning::StatusFunction(family) => family.last_error.is_some() || after == Kind::Semicolon,
        Meaning::Alias(..) => true,
        Meaning::Wrapper(summary) => {
            let is_risky = summary
                .parameters
                .first()
                .is_some_and(|first| first.is_ignored || first.handling != Handling::default());
            let wraps_status = || wraps_call && matches!(meaning(index + 2), Meaning::StatusFunction(_));
            (summary.parameters.iter().all(|parameter| parameter.family.is_none())
                && summary.graph.has(|event| matches!(event, Event::Call(_) | Event::Launch(..))))
                || (is_risky && wraps_status())
        }
        _ => false,
    }
}
