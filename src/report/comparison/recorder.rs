//! Makes the records of one file's findings. Baselines store them, so what they hash must not change.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::Definitions;
use super::record::{Record, Traits};
use crate::report::fingerprint::{Cause, Essence, Word, hash};
use crate::report::{Alias, Finding};
use crate::source::{Source, Span};
use crate::{api, paths};

/// The calls on each side of a statement that are kept.
const NEIGHBOURS: usize = 3;
/// How much of a call or a returned value counts.
const WORDS: usize = 64;

pub struct Recorder<'a> {
    path: String,
    source: &'a Source,
    essence: Essence,
    project: &'a dyn Definitions,
    definitions: FxHashMap<String, Vec<Span>>,
    bodies: FxHashMap<Span, Body>,
}

/// What the findings of one function share.
struct Body {
    shape: u32,
    /// In order, without the calls in their arguments and the checks around them.
    calls: Vec<Call>,
    /// Where each `return` starts, and the hash of its value.
    returns: Vec<(u32, u16)>,
}

struct Call {
    start: u32,
    name: u16,
    /// With its arguments. Python's words have no brackets to show where those end.
    text: Option<u16>,
}

impl<'a> Recorder<'a> {
    pub fn new(source: &'a Source, root: &Path, project: &'a dyn Definitions) -> Self {
        let (definitions, bodies) = Default::default();
        let path = paths::portable(root, &source.path);
        Self { path, source, essence: Essence::new(source), project, definitions, bodies }
    }

    pub fn finding(&mut self, finding: &Finding) -> Record {
        let call = finding.called.map_or_else(|| self.first_call(finding.span), |function| function.name.to_owned());
        self.record(finding.into(), call, &finding.exits, finding.moved_from.len())
    }

    pub fn alias(&mut self, alias: &Alias) -> Record {
        self.record(alias.into(), self.first_call(alias.statement), &[], 0)
    }

    /// For a statement that is like `like`, though no finding is known there.
    pub fn lookalike(&mut self, like: &Record, statement: Span) -> Record {
        let cause = Cause { rule: "", statement, function: &like.identity.function };
        let call = like.traits.as_ref().map_or_else(String::new, |traits| traits.call.clone());
        Record { identity: like.identity.clone(), ..self.record(cause, call, &[], 0) }
    }

    fn record(&mut self, cause: Cause, call: String, exits: &[Span], launches: usize) -> Record {
        let (identity, context) = (self.essence.identity(cause), Some(self.essence.context(cause)));
        let Body { shape, calls, returns } = self.body(cause);
        let [first, end] =
            [cause.statement.start, cause.statement.end].map(|at| calls.partition_point(|it| it.start < at));
        let (before, after) = (calls[..first].iter().rev(), calls[end..].iter());
        let name = short_hash([call.as_str()]);
        let text_if_kin = |it: &Call| it.text.filter(|_| it.name == name);
        let is_exit = |at: u32| exits.iter().any(|exit| exit.range().contains(&(at as usize)));
        let those =
            |wanted: bool| returns.iter().filter(|it| is_exit(it.0) == wanted).map(|it| it.1).collect::<Vec<_>>();
        let traits = Traits {
            call,
            ways: exits.len() + launches,
            shape: *shape,
            near: [
                before.clone().take(NEIGHBOURS).map(|it| it.name).collect(),
                after.clone().take(NEIGHBOURS).map(|it| it.name).collect(),
            ],
            kin: before
                .filter_map(text_if_kin)
                .take(NEIGHBOURS)
                .chain(after.filter_map(text_if_kin).take(NEIGHBOURS))
                .collect(),
            text: calls[first..end].iter().find_map(text_if_kin),
            returns: (!exits.is_empty()).then(|| [those(true), those(false)]).filter(|[faulty, _]| !faulty.is_empty()),
        };
        Record { path: self.path.clone(), identity, context, traits: Some(traits), count: 1 }
    }

    fn first_call(&self, span: Span) -> String {
        let mut words = self.essence.words(span, self.source);
        let called = words.find(Word::is_called).and_then(|word| kernel_of(word, words));
        called.map_or_else(String::new, |word| word.text.to_owned())
    }

    fn body(&mut self, Cause { statement, function, .. }: Cause) -> &Body {
        let (source, essence) = (self.source, &self.essence);
        let definitions = self.definitions.entry(function.to_owned()).or_insert_with(|| {
            self.project.in_file(&source.path, function).map(|(_, spans)| spans).unwrap_or_default()
        });
        let holders = definitions.iter().copied().filter(|span| span.contains(statement));
        let span = holders.min_by_key(|span| span.range().len()).unwrap_or(Span::new(0, source.text.len()));
        self.bodies.entry(span).or_insert_with(|| Body::of(&essence.words(span, source).collect::<Vec<_>>(), function))
    }
}

impl Body {
    fn of(words: &[Word], function: &str) -> Self {
        let is_api = |word: &Word| api::get().function(word.text).is_some();
        let (mut blind, mut calls, mut returns, mut end_of_call) = (Vec::new(), Vec::new(), Vec::new(), 0);
        // A formatter may add braces.
        for (index, word) in words.iter().enumerate().filter(|(_, word)| !matches!(word.text, "{" | "}")) {
            blind.push(if word.is_name() && !is_api(word) { &b"_"[..] } else { word.text.as_bytes() });
            let rest = &words[index..words.len().min(index + WORDS)];
            if word.text == "return" {
                returns.push((word.start, short_hash(rest.iter().map(|it| it.text).take_while(|&it| it != ";"))));
            }
            if index >= end_of_call
                && word.is_called()
                && word.text != function
                && (is_api(word) || !word.wraps_call())
                && let Some(name) = kernel_of(*word, rest[1..].iter().copied())
            {
                let length = call_length(rest);
                end_of_call = index + length.unwrap_or(0);
                let text = length.map(|length| short_hash(rest[..length].iter().map(|it| it.text)));
                calls.push(Call { start: word.start, name: short_hash([name.text]), text });
            }
        }
        Self { shape: hash(&blind) as u32, calls, returns }
    }
}

/// How many of `words` the call that they start with takes, unless a block comes first.
fn call_length(words: &[Word]) -> Option<usize> {
    let mut depth = 0;
    let closes = |word: &Word| {
        depth += i32::from(word.text == "(") - i32::from(word.text == ")");
        word.text == ")" && depth == 0
    };
    words.iter().take_while(|word| !matches!(word.text, "{" | ";")).position(closes).map(|last| last + 1)
}

/// What is `called`, or for a macro such as `hipLaunchKernelGGL` the kernel among the `later` words.
fn kernel_of<'a>(called: Word<'a>, mut later: impl Iterator<Item = Word<'a>>) -> Option<Word<'a>> {
    match api::get().word(called.text) {
        Some(api::Word::LaunchMacro) => later.find(|word| word.is_name() && !word.text.ends_with("KERNEL_NAME")),
        _ => Some(called),
    }
}

fn short_hash<'a>(words: impl IntoIterator<Item = &'a str>) -> u16 {
    let whole = hash(&words.into_iter().map(str::as_bytes).collect::<Vec<_>>());
    (whole >> 32 ^ whole) as u16
}
