//! Pairs old findings with present ones, in rounds. Each round asks for less than the one before, among those left.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::record::Record;
use crate::report::siblings;
use crate::rules;
use crate::settings::Level;
use crate::source::Span;

/// An old finding, as far as the rounds have followed it.
pub struct Old<'a> {
    pub record: &'a Record,
    /// Where its function is now, once another finding has shown that.
    pub path: String,
    pub function: String,
    /// `None` if its record does not say, and its code names no call of a present finding.
    pub call: Option<String>,
    pub left: usize,
}

pub struct Present {
    pub record: Record,
    pub statement: Span,
    /// Otherwise it is just code like that of an old finding: mended, or in a file that the run did not lint.
    pub is_finding: bool,
    /// Whether it takes part in the rounds yet.
    pub is_admitted: bool,
    /// The index of the old finding that it is.
    pub pair: Option<usize>,
}

impl Present {
    pub fn is_open(&self) -> bool {
        self.is_admitted && self.pair.is_none()
    }

    pub fn call(&self) -> &str {
        self.record.traits.as_ref().map_or("", |traits| &traits.call)
    }
}

/// Where both must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Function,
    /// A function of the same name, in a file of the same name.
    FileName,
    FunctionName,
    File,
    Anywhere,
}

/// What both must be about.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Code,
    Call,
    Any,
}

/// What else must be equal.
#[derive(Clone, Copy, PartialEq)]
pub enum Around {
    /// The whole function apart from its names, and the code on both sides.
    Everything,
    /// That function, and the place in it.
    Shape,
    BothSides,
    Before,
    After,
    Neighbours,
    Ways,
    Nothing,
}

pub const BY_CONTEXT: &[Around] = &[Around::BothSides, Around::Before, Around::After];
pub const BY_ANYTHING: &[Around] = &[
    Around::Everything,
    Around::Shape,
    Around::BothSides,
    Around::Before,
    Around::After,
    Around::Neighbours,
    Around::Ways,
    Around::Nothing,
];

pub struct Pairing<'a> {
    pub old: Vec<Old<'a>>,
    pub present: Vec<Present>,
}

impl Pairing<'_> {
    /// One round for each of `arounds`. Of several that fit, the first in order is taken.
    pub fn pair(&mut self, place: Place, subject: Subject, arounds: &[Around], fits: impl Fn(&Old, &Present) -> bool) {
        let mut open: Vec<usize> = (0..self.present.len()).filter(|&index| self.present[index].is_open()).collect();
        // By path, so that it does not matter which files were linted.
        open.sort_by_key(|&index| &self.present[index].record.path);
        for &around in arounds {
            let mut waiting = FxHashMap::<u64, Vec<usize>>::default();
            // In reverse, so that the first is the cheapest to remove.
            for (index, present) in open.iter().rev().map(|&it| (it, &self.present[it])).filter(|(_, it)| it.is_open())
            {
                let Record { path, identity, .. } = &present.record;
                let own = (path.as_str(), identity.function.as_str(), Some(present.call()));
                key(&present.record, own, place, subject, around)
                    .inspect(|&it| waiting.entry(it).or_default().push(index));
            }
            if waiting.is_empty() {
                continue;
            }
            for (index, old) in self.old.iter_mut().enumerate().filter(|(_, old)| old.left > 0) {
                let key = key(old.record, (&old.path, &old.function, old.call.as_deref()), place, subject, around);
                let Some(candidates) = key.and_then(|key| waiting.get_mut(&key)) else { continue };
                while old.left > 0 {
                    let is_match = |&it: &usize| {
                        is_same_fault(old.record, &self.present[it].record) && fits(old, &self.present[it])
                    };
                    let Some(position) = candidates.iter().rposition(is_match) else { break };
                    self.present[candidates.remove(position)].pair = Some(index);
                    old.left -= 1;
                }
            }
        }
    }
}

/// `None` if the record does not say.
fn key(
    record: &Record,
    (path, function, call): (&str, &str, Option<&str>),
    place: Place,
    subject: Subject,
    around: Around,
) -> Option<u64> {
    fn hash(value: impl Hash) -> u64 {
        FxBuildHasher.hash_one(value)
    }
    let place = match place {
        Place::Function => (path, function),
        Place::FileName => (path.rsplit('/').next()?, function),
        Place::FunctionName => ("", function),
        Place::File => (path, ""),
        Place::Anywhere => ("", ""),
    };
    let subject = match subject {
        Subject::Code => &record.identity.code,
        Subject::Call => call?,
        Subject::Any => "",
    };
    let around = match around {
        Around::Everything => hash((record.traits.as_ref()?.shape, record.context?)),
        Around::Shape => record.traits.as_ref().map(|it| hash((it.shape, &it.near, it.ways)))?,
        Around::BothSides => hash(record.context?),
        Around::Before => hash(record.context?[0]),
        Around::After => hash(record.context?[1]),
        Around::Neighbours => hash(&record.traits.as_ref()?.near),
        Around::Ways => hash(record.traits.as_ref()?.ways),
        Around::Nothing => 0,
    };
    Some(hash((place, subject, around)))
}

/// The same rule, or a sibling that is no graver.
fn is_same_fault(old: &Record, present: &Record) -> bool {
    let (old_rule, rule) = (old.identity.rule.as_str(), present.identity.rule.as_str());
    let level = |name| rules::find(name).map(|rule| rule.level);
    // The first release's analysis knew fewer verdicts, so a graver one on the same code need not come from an edit.
    let may_be_better_analysis =
        || old.traits.is_none() && old.identity.code == present.identity.code && level(old_rule) != Some(Level::Note);
    rule == old_rule
        || (siblings::of(rule).contains(&old_rule) && (level(rule) <= level(old_rule) || may_be_better_analysis()))
}
