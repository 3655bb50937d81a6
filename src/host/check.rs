//! Runs the rules on one file.

use super::reconcile::{self, Claim};
use crate::analysis::{Body, Callers, FileAnalysis, Summaries};
use crate::execution::{AllFacts, Fields, Query};
use crate::index::{File, Scope};
use crate::ir::{FileFacts, Function};
use crate::lang::cpp::syntax::Parsed;
use crate::lang::cpp::{self, Facts, Refusal, Translation};
use crate::limits::{self, Limit};
use crate::report::{Failure, SkippedSite};
use crate::rules::{Check, Context, FileRun, Rule, Usage};
use crate::source::Span;

pub struct Checked {
    /// Sorted by place, then rule.
    pub claims: Vec<Claim>,
    pub sites: usize,
    pub usage: Usage,
    pub skipped: Vec<SkippedSite>,
    pub failures: Vec<Failure>,
}

pub fn file_refusal(file: &File, limit: Limit) -> Failure {
    Failure { path: file.source.path.clone(), line: None, message: format!("was not analysed: it {limit}") }
}

pub fn function_refusal(file: &File, Refusal { name, span, limit }: &Refusal) -> Failure {
    let what = if name.is_none() { "this code".into() } else { format!("`{name}`") };
    let message = format!("{what} was not analysed: it {limit}");
    Failure { path: file.source.path.clone(), line: Some(file.source.line_of(span.start)), message }
}

pub fn parse(file: &File) -> Result<Parsed, Failure> {
    let parsed = Parsed::whole(file.text()).map_err(|limit| file_refusal(file, limit))?;
    if let Some(marker) = parsed.merge_conflict(file.text()) {
        let message = "was not analysed: it has an unresolved merge conflict".into();
        return Err(Failure { path: file.source.path.clone(), line: Some(file.source.line_of(marker)), message });
    }
    file.adopt(&parsed);
    Ok(parsed)
}

pub fn translate(scope: &Scope, parsed: &Parsed, is_for_rules: bool) -> Result<Translation, Failure> {
    cpp::translate(scope.file.text(), parsed, scope, is_for_rules).map_err(|limit| file_refusal(scope.file, limit))
}

pub fn check(
    all_facts: &AllFacts,
    summaries: &Summaries,
    scope: &Scope,
    parsed: &Parsed,
    rules: &[&'static Rule],
) -> Result<Checked, Failure> {
    run_rules(
        all_facts,
        summaries,
        scope,
        &Facts::new(scope.file.text(), parsed),
        translate(scope, parsed, true)?,
        rules,
    )
}

pub fn run_rules(
    all_facts: &AllFacts,
    summaries: &Summaries,
    scope: &Scope,
    facts: &dyn FileFacts,
    Translation { definitions, mut refusals, sites, runtime }: Translation,
    rules: &[&'static Rule],
) -> Result<Checked, Failure> {
    let file = scope.file;
    let summaries = &Summaries::new(summaries.program);
    let functions: Vec<&Function> = definitions.iter().flat_map(|all| all.iter()).collect();
    let bodies: Vec<Body> = functions.iter().map(|function| Body::new(function, summaries)).collect();
    let usage = Usage::of(&bodies);
    let summaries = &Summaries::new(summaries.program);
    let lowered_callers = boxcar::Vec::new();
    let callers = Callers::new(summaries, &lowered_callers);
    let analysis = FileAnalysis::new(file, &bodies, &callers);
    let context = Context::new(&analysis, scope, facts, runtime.unwrap_or_else(|| file.likely_runtime()));

    let (mut claims, mut drafts, mut steps) = (Vec::new(), Vec::new(), 0);
    for (position, body) in bodies.iter().enumerate() {
        let (first, &Function { id, name, span, .. }) = (claims.len(), body.function);
        for &rule in rules {
            let Check::Statuses(check) = rule.check else { continue };
            check(&context, body, &mut drafts);
            claims.extend(drafts.drain(..).map(|draft| (position, Claim { rule, draft, function: name })));
        }
        steps += body.flow.steps();
        if steps > limits::FILE_STEPS {
            return Err(file_refusal(file, Limit::FileWork));
        }
        if body.flow.is_exhausted() {
            claims.truncate(first);
            refusals.push(Refusal { name, span, limit: Limit::Work });
        } else if body.flow.has_undecided_path() {
            scope.index.note_limit(id);
        }
    }
    let mut claims = reconcile::across_arms(claims, &functions, |function, at| {
        facts.is_in_configuration(function.configuration, at)
    });
    if rules.iter().any(|rule| !matches!(rule.check, Check::Statuses(_))) {
        let query = Query::new(summaries, all_facts);
        let fields = Fields::new(&query, scope);
        let run = FileRun::new(&fields, functions.iter().copied());
        for (ran, &rule) in run.each().flat_map(|ran| rules.iter().map(move |rule| (ran, rule))) {
            let Check::Values(check) = rule.check else { continue };
            check(&context, ran, &mut drafts);
            claims.extend(drafts.drain(..).map(|draft| Claim { rule, draft, function: ran.function.name }));
        }
        for &rule in rules {
            let Check::File(check) = rule.check else { continue };
            check(&context, &run, &mut drafts);
            let around =
                |at: Span| functions.iter().find(|it| it.span.contains(at)).map(|it| it.name).unwrap_or_default();
            claims.extend(drafts.drain(..).map(|draft| Claim { rule, function: around(draft.span), draft }));
        }
    }
    Ok(Checked {
        claims: reconcile::most_specific(claims),
        sites: sites.len(),
        usage,
        skipped: skipped(&sites, &refusals),
        failures: refusals.iter().map(|refusal| function_refusal(file, refusal)).collect(),
    })
}

/// The sites that no rule looked at.
pub fn skipped(sites: &[(Span, bool)], refusals: &[Refusal]) -> Vec<SkippedSite> {
    let mut refused: Vec<Span> = refusals.iter().map(|refusal| refusal.span).collect();
    refused.sort_unstable();
    // Each span takes the farthest end so far, so that the last one before a site decides.
    (1..refused.len()).for_each(|at| refused[at].end = refused[at].end.max(refused[at - 1].end));
    let skipped = |&(span, is_understood): &(Span, bool)| {
        let before = &refused[..refused.partition_point(|refused| refused.start <= span.start)];
        let reason = match before.last() {
            Some(refused) if refused.contains(span) => "its function is past a limit",
            _ if is_understood => return None,
            _ => "the code around it could not be parsed",
        };
        Some(SkippedSite { span, reason })
    };
    sites.iter().filter_map(skipped).collect()
}
