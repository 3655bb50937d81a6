//! The edits that an old finding is followed through, from the surest to the least sure.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Coverage;
use super::likeness::{
    has_grown, has_moved, is_callee_renamed, is_in_the_same_spot, is_own_name, may_be_edited, names, wraps,
};
use super::pairing::{Around, BY_ANYTHING, BY_CONTEXT, Old, Pairing, Place, Present, Subject};
use super::record::Record;
use super::whereabouts::Whereabouts;
use crate::paths;
use crate::source::Span;

pub struct Rounds<'a> {
    pub pairing: Pairing<'a>,
    coverage: &'a Coverage<'a>,
    whereabouts: &'a Whereabouts<'a>,
    /// The path, rule and statement of each lookalike so far.
    lookalikes: FxHashSet<(String, String, Span)>,
}

impl<'a> Rounds<'a> {
    pub fn new(pairing: Pairing<'a>, coverage: &'a Coverage<'a>, whereabouts: &'a Whereabouts<'a>) -> Self {
        Self { pairing, coverage, whereabouts, lookalikes: FxHashSet::default() }
    }

    pub fn run(&mut self) {
        self.in_place();
        self.moved();
        self.follow_functions();
        self.in_place();
    }

    /// Within a function.
    fn in_place(&mut self) {
        let is_finding = |_: &Old, it: &Present| it.is_finding;
        let has_rule = |old: &Old, it: &Present| it.is_finding && old.record.identity.rule == it.record.identity.rule;
        self.pairing.pair(Place::Function, Subject::Code, BY_CONTEXT, has_rule);

        // Where the old statement now has a check or a milder verdict, its twin further down is the new one.
        self.add_mended();
        self.pairing.pair(Place::Function, Subject::Code, BY_CONTEXT, |old, _| old.record.traits.is_some());
        self.pairing.pair(Place::Function, Subject::Code, BY_ANYTHING, has_rule);
        self.pairing.pair(Place::Function, Subject::Code, BY_ANYTHING, is_finding);

        self.name_calls();
        self.pairing.pair(Place::Function, Subject::Call, BY_ANYTHING, |old, it| {
            let (before, now) = (&old.record.identity.code, &it.record.identity.code);
            it.is_finding && (wraps(now, before) || wraps(before, now))
        });
        self.pairing.pair(Place::Function, Subject::Call, &[Around::BothSides, Around::Neighbours], may_be_edited);
        // What still stands there was not edited into anything else.
        self.pairing.pair(Place::Function, Subject::Code, &[Around::Nothing], |_, it| !it.is_finding);
        self.pairing.pair(Place::Function, Subject::Call, BY_ANYTHING, |old, it| {
            may_be_edited(old, it) && (is_own_name(it.call()) || is_in_the_same_spot(old.record, &it.record))
        });
        let coverage = self.coverage;
        self.pairing.pair(Place::Function, Subject::Any, BY_ANYTHING, |old, it| {
            // Such as a read of memory, for which a record without traits has no more to go by.
            let is_no_call = || old.call.is_none() && it.is_finding && !names(&it.record, it.call());
            is_callee_renamed(old, it, coverage) || is_no_call()
        });
    }

    /// With its function, to another name or file, or out of it.
    fn moved(&mut self) {
        self.add_unlinted();
        let (coverage, whereabouts) = (self.coverage, self.whereabouts);
        // Functions can be alike enough to be mixed up, so a finding counts as grown only if no other record fits it.
        for may_grow in [false, true] {
            let fits = |old: &Old, it: &Present| {
                (may_grow || !has_grown(old.record, &it.record)) && has_moved(old, it, whereabouts)
            };
            let is_renamed = |old: &Old, it: &Present| is_callee_renamed(old, it, coverage) && fits(old, it);
            for place in [Place::FileName, Place::FunctionName, Place::File, Place::Anywhere] {
                self.pairing.pair(place, Subject::Code, BY_ANYTHING, fits);
                self.pairing.pair(place, Subject::Call, BY_ANYTHING, |old, it| it.is_finding && fits(old, it));
            }
            self.pairing.pair(Place::FunctionName, Subject::Any, BY_ANYTHING, is_renamed);
            self.pairing.pair(Place::File, Subject::Any, BY_ANYTHING, is_renamed);
            self.pairing.pair(Place::Anywhere, Subject::Any, &[Around::Shape], is_renamed);
        }
    }

    /// Where most findings of a function went, the others went too.
    fn follow_functions(&mut self) {
        let Pairing { old, present } = &mut self.pairing;
        let mut votes = FxHashMap::<_, BTreeMap<_, usize>>::default();
        for (old, Present { record, .. }) in present.iter().filter_map(|it| Some((&old[it.pair?], it))) {
            let (from, to) = ((&old.path, &old.function), (&record.path, &record.identity.function));
            if from != to && !self.whereabouts.home(from.0, from.1).has_function() {
                *votes.entry((from.0.clone(), from.1.clone())).or_default().entry(to).or_default() += 1;
            }
        }
        for old in old.iter_mut().filter(|old| old.left > 0 && !votes.is_empty()) {
            let successors = votes.get(&(old.path.clone(), old.function.clone())).into_iter().flatten();
            if let Some((&(path, function), _)) = successors.max_by_key(|&(_, count)| count) {
                (old.path, old.function) = (path.clone(), function.clone());
            }
        }
    }

    fn open_findings(&self) -> impl Iterator<Item = &Present> {
        self.pairing.present.iter().filter(|it| it.is_open() && it.is_finding)
    }

    /// A record without traits is about the call that its code names.
    fn name_calls(&mut self) {
        let calls = self.open_findings().map(|it| (it.record.identity.rule.clone(), it.call().to_owned()));
        let calls: BTreeSet<(String, String)> = calls.collect();
        for old in self.pairing.old.iter_mut().filter(|old| old.left > 0 && old.call.is_none()) {
            let named = calls.iter().filter(|(_, call)| names(old.record, call));
            let best = named.max_by_key(|(rule, call)| (*rule == old.record.identity.rule, call.len()));
            old.call = best.map(|(_, call)| call.clone());
        }
    }

    /// The old statements that still stand in a function with unpaired findings.
    fn add_mended(&mut self) {
        let functions: FxHashSet<_> =
            self.open_findings().map(|it| (&it.record.path, &it.record.identity.function)).collect();
        let mut by_path = BTreeMap::<String, Vec<Record>>::new();
        for old in self.pairing.old.iter().filter(|old| old.left > 0 && functions.contains(&(&old.path, &old.function)))
        {
            let mut record = old.record.clone();
            record.identity.function.clone_from(&old.function);
            by_path.entry(old.path.clone()).or_default().push(record);
        }
        self.add_lookalikes(by_path);
    }

    /// A function may have gone to a file that the run did not lint. Its findings are then neither stale nor free for a copy.
    fn add_unlinted(&mut self) {
        let Coverage { root, project, includes, is_whole_project } = *self.coverage;
        let names: FxHashSet<_> = self.open_findings().map(|it| &it.record.identity.function).collect();
        let mut by_path = BTreeMap::<String, Vec<Record>>::new();
        for Old { record, path, function, .. } in
            self.pairing.old.iter().filter(|old| old.left > 0 && !is_whole_project)
        {
            let rule = &record.identity.rule;
            let matters = names.contains(function) || includes(&self.whereabouts.file(path), rule);
            if matters && !self.whereabouts.home(path, function).has_function() {
                for file in project.definers(function).iter().filter(|file| !includes(file, rule)) {
                    by_path.entry(paths::portable(root, file)).or_default().push((*record).clone());
                }
            }
        }
        self.add_lookalikes(by_path);
        // Those that have records of their own take them.
        self.pairing.pair(Place::Function, Subject::Code, &[Around::Nothing], |_, it| !it.is_finding);
    }

    fn add_lookalikes(&mut self, by_path: BTreeMap<String, Vec<Record>>) {
        for (path, records) in by_path {
            for (record, statement) in self.whereabouts.lookalikes(&path, &records) {
                let rule = &record.identity.rule;
                if !self.whereabouts.is_found(&path, statement, rule)
                    && self.lookalikes.insert((path.clone(), rule.clone(), statement))
                {
                    self.pairing.present.push(Present {
                        record,
                        statement,
                        is_finding: false,
                        is_admitted: true,
                        pair: None,
                    });
                }
            }
        }
    }
}
