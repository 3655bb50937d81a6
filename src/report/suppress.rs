//! Comments that silence findings: `cudacheck: ignore[...]`, `cudacheck: file-ignore[...]` and clang-tidy's `NOLINT`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use memchr::memmem;

use super::nolint;
use crate::report::{Finding, Label, siblings};
use crate::rules::{self, RULES};
use crate::source::{Source, Span};
use crate::spelling;

const MARKER: &str = "cudacheck:";
const UNUSED_SUPPRESSION: &str = "unused-suppression";
const DISCARD_RULES: [&str; 3] = ["unchecked-cleanup", "unchecked-call", "status-via-last-error"];
const WHOLE_FILE: Lines = 1..=usize::MAX;

type Lines = RangeInclusive<usize>;

/// Whether a file might hold a comment that [`apply`] acts on.
pub fn is_mentioned(text: &str) -> bool {
    has_own_comment(text) || memmem::find(text.as_bytes(), nolint::MARKER.as_bytes()).is_some()
}

/// Only such a comment can be idle, and so be a finding in a file without CUDA.
pub fn has_own_comment(text: &str) -> bool {
    memmem::find(text.as_bytes(), MARKER.as_bytes()).is_some()
}

/// Removes the findings that `comments` silence and returns their number. Adds a note for each comment that is idle.
pub fn apply(
    source: &Source,
    comments: &[Span],
    findings: &mut Vec<Finding>,
    is_enabled: &dyn Fn(&str) -> bool,
) -> usize {
    if !is_mentioned(&source.text) {
        return 0;
    }
    let Directives { ignores, mut notes } = Directives::read(source, comments);
    let deliberate = nolint::read(source, comments).into_iter();
    let deliberate = deliberate.flat_map(|lines| DISCARD_RULES.map(|rule| (rule, lines.clone())));
    let silenced_rules = silenced_rules(source, &ignores, findings);
    let by_comments = ignores.iter().zip(&silenced_rules);
    let by_comments = by_comments.flat_map(|(ignore, rules)| rules.iter().map(|&rule| (rule, ignore.lines.clone())));
    let silenced = Coverage::new(by_comments.chain(deliberate));

    let before = findings.len();
    findings.retain(|finding| !silenced.touches(finding.rule, &statement_lines(source, finding)));
    let removed = before - findings.len();

    if is_enabled(UNUSED_SUPPRESSION) {
        let idle =
            ignores.iter().zip(&silenced_rules).filter(|(ignore, rules)| rules.is_empty() && is_enabled(ignore.rule));
        notes.extend(idle.map(|(ignore, _)| {
            let message = format!("this comment silences no `{}` finding", ignore.rule);
            note(ignore.name, message, "remove it, or move it onto or above the statement that it is meant for")
        }));
        findings.extend(
            notes.into_iter().filter(|note| !silenced.touches(UNUSED_SUPPRESSION, &statement_lines(source, note))),
        );
        findings.sort_by_key(|finding| (finding.span, finding.rule));
    }
    removed
}

/// For each of `ignores`, the rules whose findings it silences.
///
/// That is its own rule, where that has a finding. Otherwise the finding may have moved, so a comment on a statement
/// takes those of a sibling rule that have no comment of their own. A `file-ignore` would hide too much that way.
fn silenced_rules(source: &Source, ignores: &[Ignore], findings: &[Finding]) -> Vec<Vec<&'static str>> {
    let places = || findings.iter().map(|finding| (finding.rule, statement_lines(source, finding)));
    let on_statements = ignores.iter().filter(|ignore| ignore.lines != WHOLE_FILE);
    let commented = Coverage::new(on_statements.map(|ignore| (ignore.rule, ignore.lines.clone())));
    let found = Coverage::new(places());
    let uncommented = Coverage::new(places().filter(|(rule, lines)| !commented.touches(rule, lines)));
    let rules_of = |Ignore { rule, lines, .. }: &Ignore| {
        // The notes do not exist yet.
        if *rule == UNUSED_SUPPRESSION || found.touches(rule, lines) {
            vec![*rule]
        } else if *lines == WHOLE_FILE {
            Vec::new()
        } else {
            siblings::of(rule).iter().copied().filter(|sibling| uncommented.touches(sibling, lines)).collect()
        }
    };
    ignores.iter().map(rules_of).collect()
}

/// The lines on which a comment concerns `finding`.
fn statement_lines(source: &Source, finding: &Finding) -> Lines {
    let (start, statement) = (finding.span.start, finding.statement);
    source.line_of(statement.start.min(start))..=source.line_of(statement.end.max(start))
}

/// One rule named by one comment.
struct Ignore {
    rule: &'static str,
    name: Span,
    lines: Lines,
}

#[derive(Default)]
struct Directives {
    ignores: Vec<Ignore>,
    /// For comments that are malformed or name an unknown rule.
    notes: Vec<Finding>,
}

impl Directives {
    fn read(source: &Source, comments: &[Span]) -> Self {
        let mut directives = Self::default();
        let gap = |left: &Span, right: &Span| source.text.get(left.end as usize..right.start as usize).unwrap_or("");
        let has_marker = |comment: &Span| source.slice(*comment).contains(MARKER);
        for run in comments.chunk_by(|left, right| gap(left, right).chars().all(is_blank)) {
            if !run.iter().any(has_marker) {
                continue;
            }
            let shared_line = line_with_code_before(source, run[0]);
            let below = last_line_of_next_code(source, run[run.len() - 1]);
            for &comment in run {
                let line = source.line_of(comment.start);
                let lines = line..=if shared_line == Some(line) { line } else { below };
                let mut start = comment.start as usize;
                for (index, text) in source.slice(comment).split(MARKER).enumerate() {
                    if index > 0 {
                        directives.parse(text, start, &lines);
                    }
                    start += text.len() + MARKER.len();
                }
            }
        }
        directives
    }

    /// `text` follows a marker, at offset `start`.
    fn parse(&mut self, text: &str, start: usize, target: &Lines) {
        const FORM: &str = "write `cudacheck: ignore[RULE] reason` or `cudacheck: file-ignore[RULE] reason`";
        let span_of = |part: &str| {
            let offset = start + (part.as_ptr().addr() - text.as_ptr().addr());
            Span::new(offset, offset + part.len())
        };
        let words = text.trim_start();
        let verb_length = words.find(|c: char| !(c.is_ascii_alphabetic() || "-_".contains(c))).unwrap_or(words.len());
        let (verb, rest) = words.split_at(verb_length);
        let list = rest.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(list, _)| list);
        let lines = match verb {
            "ignore" => target.clone(),
            "file-ignore" => WHOLE_FILE,
            _ if verb.is_empty() || !rest.starts_with('[') => return,
            _ => return self.notes.push(note(span_of(verb), format!("`{verb}` is not a kind of suppression"), FORM)),
        };
        let is_separator = |c: char| c == ',' || is_blank(c);
        let mut names = list.unwrap_or("").split(is_separator).filter(|name| !name.is_empty()).peekable();
        if names.peek().is_none() {
            self.notes.push(note(span_of(verb), "this comment names no rule, so it silences nothing".into(), FORM));
        }
        for name in names {
            match rules::find(name) {
                Some(rule) => self.ignores.push(Ignore { rule: rule.name, name: span_of(name), lines: lines.clone() }),
                None => {
                    let hint = spelling::hint(name, RULES.iter().map(|rule| rule.name));
                    let message = format!("`{name}` is not a rule{hint}");
                    self.notes.push(note(span_of(name), message, "`cudacheck rules` lists the rules"));
                }
            }
        }
    }
}

/// A backslash between tokens can only continue a line.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\\'
}

fn line_with_code_before(source: &Source, comment: Span) -> Option<usize> {
    let line = source.line_of(comment.start);
    let before = Span { start: source.line_span(line).start, end: comment.start };
    (!source.slice(before).chars().all(is_blank)).then_some(line)
}

/// A `#define` counts with all of its lines, and other code with its first.
fn last_line_of_next_code(source: &Source, comment: Span) -> usize {
    let code = source.text[comment.end as usize..].trim_start_matches(is_blank);
    let first = source.line_of((source.text.len() - code.len()) as u32);
    let continued = || code.lines().take_while(|line| line.trim_end().ends_with('\\')).count();
    first + if code.starts_with('#') { continued() } else { 0 }
}

fn note(span: Span, message: String, help: &'static str) -> Finding {
    Finding {
        rule: UNUSED_SUPPRESSION,
        level: rules::find(UNUSED_SUPPRESSION).expect("the rule is in the table").level,
        span,
        message,
        trace: Vec::new(),
        moved_from: Vec::new(),
        exits: Vec::new(),
        labels: vec![Label { span, message: "has no effect".into() }],
        help: help.into(),
        fix: Err("only its author knows what the comment was meant for".into()),
        statement: span,
        function: "".into(),
        class: Default::default(),
        called: None,
        root: None,
        is_seen_later: false,
        evidence: Default::default(),
        is_preexisting: false,
        rank: Default::default(),
    }
}

/// For each rule, sorted and disjoint ranges of lines.
struct Coverage(BTreeMap<&'static str, Vec<Lines>>);

impl Coverage {
    fn new(ranges: impl Iterator<Item = (&'static str, Lines)>) -> Self {
        let mut ranges: Vec<_> = ranges.collect();
        ranges.sort_by_key(|(_, lines)| *lines.start());
        let mut by_rule = BTreeMap::<_, Vec<Lines>>::new();
        for (rule, lines) in ranges {
            let merged = by_rule.entry(rule).or_default();
            match merged.last_mut() {
                Some(last) if lines.start() <= last.end() => *last = *last.start()..=*last.end().max(lines.end()),
                _ => merged.push(lines),
            }
        }
        Self(by_rule)
    }

    fn touches(&self, rule: &str, lines: &Lines) -> bool {
        let ranges = self.0.get(rule).map_or(&[][..], Vec::as_slice);
        let candidate = ranges.partition_point(|range| range.end() < lines.start());
        ranges.get(candidate).is_some_and(|range| range.start() <= lines.end())
    }
}
