//! Turns the drafts of one file into findings, and those into its report.

use std::sync::Arc;

use super::ambiguity;
use super::check::{self, Checked};
use super::place;
use super::python;
use super::reconcile::Claim;
use crate::analysis::{Callers, Program, Summaries};
use crate::execution::AllFacts;
use crate::fix::{Fixer, ProjectStyle, PythonFixer, Refusal};
use crate::index::{File, Scope};
use crate::report::triage::Profile;
use crate::report::{Alias, Failure, FileReport, Finding, Fix, Label, Report, RootCause, SkippedSite, Step, suppress};
use crate::rules::{Clue, Moved, RULES, Remedy, Root, Rule};
use crate::source::Span;
use crate::vfs::FileId;

type WriteFix<'a> = &'a dyn Fn(&Remedy) -> Result<Fix, Refusal>;

/// A finding on its way to a call in any file, with the cause that it was moved from.
pub struct Move {
    pub rule: &'static Rule,
    pub to: Moved,
    pub from: Alias,
}

/// One file's results, before findings that other files move here are in, and before comments silence any.
pub struct Linted {
    pub file: FileId,
    pub moves: Vec<Move>,
    findings: Vec<Finding>,
    /// Only of a file that may suppress something.
    comments: Vec<Span>,
    sites: usize,
    profile: Option<Profile>,
    skipped: Vec<SkippedSite>,
    failures: Vec<Failure>,
    /// Set if its meaning depends on an encoding that the settings do not name.
    misread: Option<Failure>,
}

/// What one file's lint finds out for the others, beyond the [`Program`].
#[derive(Default)]
pub struct Learned {
    pub style: ProjectStyle,
    pub facts: AllFacts,
}

#[derive(Clone, Copy)]
pub struct Linter<'a> {
    pub program: &'a Program,
    pub learned: &'a Learned,
}

impl<'a> Linter<'a> {
    /// Runs those of the `wanted` rules that the settings leave on for the file.
    pub fn lint(self, file: &'a File, wanted: impl Fn(&Rule) -> bool) -> Result<Linted, Failure> {
        let index = &self.program.index;
        let rules: Vec<_> = RULES
            .iter()
            .filter(|rule| wanted(rule) && index.settings.is_enabled(rule.name, &file.source.path))
            .collect();
        let summaries = Summaries::new(self.program);
        let scope = Scope::new(index, file);
        if file.is_python() {
            let module = python::parse(file)?;
            let checked = python::check(&self.learned.facts, &summaries, &scope, &rules)?;
            let fixer = PythonFixer::new(index, module);
            return Ok(self.findings(file, checked, &module.comments, &|remedy| fixer.fix(remedy)));
        }
        let parsed = check::parse(file)?;
        let lowered_callers = boxcar::Vec::new();
        let callers = Callers::new(&summaries, &lowered_callers);
        let mut checked = check::check(&self.learned.facts, &summaries, &scope, &parsed, &rules)?;
        let built_calls = super::templates::built_calls(&file.source);
        checked.sites += built_calls.len();
        checked.skipped.extend(built_calls);
        let fixer = Fixer::new(&summaries, &callers, &scope, &parsed, &self.learned.style);
        Ok(self.findings(file, checked, &parsed.comments, &|remedy| fixer.fix(remedy)))
    }

    fn findings(self, file: &'a File, checked: Checked, comments: &[Span], fix: WriteFix) -> Linted {
        let Checked { claims, sites, usage, skipped, failures } = checked;
        let comments = if suppress::is_mentioned(file.text()) { comments.to_vec() } else { Vec::new() };
        let misread = ambiguity::find(&file.source);
        let mut linted = Linted {
            file: file.id,
            moves: Vec::new(),
            findings: Vec::new(),
            comments,
            sites,
            profile: Profile::of(&file.source, usage, place::has_main(file)),
            skipped,
            failures,
            misread,
        };
        let mut moving = Vec::new();
        for mut claim in claims {
            let (rule, moves_to) = (claim.rule, std::mem::take(&mut claim.draft.moves_to));
            let finding = self.finding(file, fix, claim);
            if moves_to.is_empty() { linted.findings.push(finding) } else { moving.push((finding, rule, moves_to)) }
        }
        // A comment at the cause silences it wherever it would be reported, so such a finding stays for that comment.
        let mut unsilenced: Vec<Finding> = moving.iter().map(|(finding, ..)| finding.clone()).collect();
        suppress::apply(&file.source, &linted.comments, &mut unsilenced, &|_| false);
        for (finding, rule, moves_to) in moving {
            if unsilenced.binary_search_by_key(&finding.span.start, |other| other.span.start).is_err() {
                linted.findings.push(finding);
                continue;
            }
            let from = Alias {
                rule: rule.name,
                source: file.source.clone(),
                statement: finding.statement,
                function: finding.function,
            };
            linted.moves.extend(moves_to.into_iter().map(|to| Move { rule, to, from: from.clone() }));
        }
        linted.findings.shrink_to_fit();
        linted
    }

    /// Adds findings that were moved to this file. They are sorted by place, and those at one place become one.
    pub fn receive(self, linted: &mut Linted, moves: Vec<Move>) -> Result<(), Failure> {
        let file = self.program.index.file(linted.file);
        let parsed = check::parse(file)?;
        let (scope, summaries) = (Scope::new(&self.program.index, file), Summaries::new(self.program));
        let lowered_callers = boxcar::Vec::new();
        let callers = Callers::new(&summaries, &lowered_callers);
        let fixer = Fixer::new(&summaries, &callers, &scope, &parsed, &self.learned.style);
        let mut received: Vec<Finding> = Vec::new();
        for Move { rule, to: Moved { function, draft, .. }, from } in moves {
            if received.last().is_none_or(|last| last.span != draft.span) {
                received.push(self.finding(file, &|remedy| fixer.fix(remedy), Claim { rule, draft, function }));
            }
            received.last_mut().into_iter().for_each(|finding| finding.moved_from.push(from.clone()));
        }
        received.retain(|new| linted.findings.iter().all(|own| (own.span, own.rule) != (new.span, new.rule)));
        linted.findings.extend(received);
        Ok(())
    }

    fn finding(self, file: &File, fix: WriteFix, Claim { rule, draft, function }: Claim) -> Finding {
        let (mut trace, mut labels) = (Vec::<Step>::new(), Vec::<Label>::new());
        for (other, span, message) in draft.steps {
            let source = &other.map_or(file, |id| self.program.index.file(id)).source;
            if Arc::ptr_eq(source, &file.source) {
                if labels.iter().any(|label| label.span == span) {
                    continue;
                }
                labels.push(Label { span, message: message.clone() });
            }
            // What the settings describe has no file.
            trace.extend((!source.path.as_os_str().is_empty()).then(|| Step {
                source: Arc::clone(source),
                span,
                message,
            }));
        }
        let is_unused = place::is_in_unused_macro(&self.program.index, file, draft.span.start);
        Finding {
            rule: rule.name,
            level: rule.level,
            span: draft.span,
            message: draft.message,
            labels,
            trace,
            moved_from: Vec::new(),
            exits: draft.exits,
            help: draft.help,
            fix: fix(&draft.remedy).map_err(Into::into),
            statement: draft.statement,
            function: function.text().into(),
            class: place::class_at(file, draft.span.start),
            called: draft.called,
            root: draft.root.and_then(|Root { name, fault }| {
                let source = self.program.index.file(name.file).source.clone();
                (!source.path.as_os_str().is_empty()).then_some(RootCause { source, name: name.span, fault })
            }),
            is_seen_later: draft.is_seen_later,
            evidence: draft.evidence.with(Clue::InUnusedMacro, is_unused),
            rank: Default::default(),
            is_preexisting: false,
        }
    }

    pub fn report(
        self,
        Linted { file, mut findings, comments, sites, profile, skipped, mut failures, misread, .. }: Linted,
    ) -> Report {
        let (settings, file) = (&self.program.index.settings, self.program.index.file(file));
        if let Some(failure) = misread {
            findings.iter_mut().for_each(|finding| finding.fix = Err(ambiguity::NO_FIX.into()));
            failures.push(failure);
        }
        let is_enabled = |rule: &str| settings.is_enabled(rule, &file.source.path);
        let suppressed =
            if comments.is_empty() { 0 } else { suppress::apply(&file.source, &comments, &mut findings, &is_enabled) };
        for finding in &mut findings {
            finding.level = settings.level(finding.rule, &file.source.path).unwrap_or(finding.level);
        }
        findings.sort_by_key(|finding| (finding.span.start, finding.rule));
        let has_news = !findings.is_empty() || !skipped.is_empty();
        let files =
            has_news.then(|| FileReport { source: file.source.clone(), findings, skipped }).into_iter().collect();
        Report { files, failures, sites, suppressed, profiles: profile.into_iter().collect(), ..Report::default() }
    }
}
