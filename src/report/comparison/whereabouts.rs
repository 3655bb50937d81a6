//! Looks up whether the code of an old finding is still where it was. One whose code stays has not moved, so its copy is new.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Coverage;
use super::pairing::Present;
use super::record::Record;
use super::recorder::Recorder;
use crate::paths;
use crate::report::fingerprint::{Essence, Identity, Word};
use crate::report::siblings;
use crate::source::{Source, Span};

struct Text {
    source: Arc<Source>,
    essence: OnceCell<Essence>,
}

impl Text {
    fn essence(&self) -> &Essence {
        self.essence.get_or_init(|| Essence::new(&self.source))
    }
}

/// What a file now has under one function's name.
#[derive(Default)]
pub struct Home {
    /// `None` if the file is gone or cannot be read.
    text: Option<Rc<Text>>,
    definitions: Vec<Span>,
    pub is_unreadable: bool,
    statements: RefCell<FxHashMap<String, Rc<[Span]>>>,
    names: OnceCell<FxHashSet<String>>,
}

impl Home {
    pub fn has_file(&self) -> bool {
        self.text.is_some()
    }

    pub fn has_function(&self) -> bool {
        !self.definitions.is_empty()
    }

    /// Each statement of the function that holds `code`, bare or inside a check.
    pub fn statements_with(&self, code: &str) -> Rc<[Span]> {
        let Some(text) = &self.text else { return Rc::default() };
        let find = || self.definitions.iter().flat_map(|&span| text.essence().statements_with(code, span)).collect();
        self.statements.borrow_mut().entry(code.to_owned()).or_insert_with(find).clone()
    }

    pub fn calls(&self, function: &str) -> bool {
        let Some(text) = &self.text else { return false };
        let names = || {
            let words = self.definitions.iter().flat_map(|&span| text.essence().words(span, &text.source));
            words.filter(Word::is_called).map(|word| word.text.to_owned()).collect()
        };
        // Most files do not hold the name at all, which is cheaper to see.
        (self.names.get().is_some() || text.source.text.contains(function))
            && self.names.get_or_init(names).contains(function)
    }
}

pub struct Whereabouts<'a> {
    coverage: &'a Coverage<'a>,
    /// By path, the statement and rule of each present finding, in order.
    found: FxHashMap<String, Vec<(Span, String)>>,
    texts: RefCell<FxHashMap<String, Rc<Text>>>,
    homes: RefCell<FxHashMap<(String, String), Rc<Home>>>,
}

impl<'a> Whereabouts<'a> {
    pub fn new(coverage: &'a Coverage<'a>, present: &[Present]) -> Self {
        let mut found = FxHashMap::<_, Vec<_>>::default();
        for Present { record, statement, .. } in present {
            found.entry(record.path.clone()).or_default().push((*statement, record.identity.rule.clone()));
        }
        found.values_mut().for_each(|findings| findings.sort());
        Self { coverage, found, texts: RefCell::default(), homes: RefCell::default() }
    }

    /// Whether a finding of `rule` or of a sibling is at that statement.
    pub fn is_found(&self, path: &str, statement: Span, rule: &str) -> bool {
        let findings = self.found.get(path).map_or(&[][..], Vec::as_slice);
        let earlier = &findings[..findings.partition_point(|(span, _)| span.start < statement.end)];
        let mut overlapping = earlier.iter().rev().take_while(|(span, _)| span.end > statement.start);
        overlapping.any(|(_, other)| other == rule || siblings::of(rule).contains(&other.as_str()))
    }

    pub fn file(&self, path: &str) -> PathBuf {
        paths::absolute(self.coverage.root, path.as_ref())
    }

    pub fn home(&self, path: &str, function: &str) -> Rc<Home> {
        let look_up = || {
            let file = self.file(path);
            let Some((source, mut definitions)) = self.coverage.project.in_file(&file, function) else {
                return Rc::new(Home { is_unreadable: self.coverage.project.exists(&file), ..Home::default() });
            };
            if function.is_empty() {
                definitions = vec![Span::new(0, source.text.len())];
            }
            let read = || Rc::new(Text { source, essence: OnceCell::new() });
            let text = Some(self.texts.borrow_mut().entry(path.to_owned()).or_insert_with(read).clone());
            Rc::new(Home { text, definitions, ..Home::default() })
        };
        self.homes.borrow_mut().entry((path.to_owned(), function.to_owned())).or_insert_with(look_up).clone()
    }

    /// The statements of `path` that are like one of `records`, in a function of the same name.
    pub fn lookalikes(&self, path: &str, records: &[Record]) -> Vec<(Record, Span)> {
        let mut seen = FxHashSet::<&Identity>::default();
        let homes = records.iter().filter(|record| seen.insert(&record.identity));
        let homes: Vec<_> = homes.map(|record| (record, self.home(path, &record.identity.function))).collect();
        let Some(text) = homes.iter().find_map(|(_, home)| home.text.as_deref()) else { return Vec::new() };
        let mut recorder = None;
        let mut found = Vec::new();
        for (record, home) in &homes {
            for &statement in home.statements_with(&record.identity.code).iter() {
                let new = || Recorder::new(&text.source, self.coverage.root, self.coverage.project);
                found.push((recorder.get_or_insert_with(new).lookalike(record, statement), statement));
            }
        }
        found
    }
}
