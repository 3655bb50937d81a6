//! Runs the rules on one file.

use rustc_hash::FxHashSet;

use super::findings::Linter;
use super::reconcile::{self, Claim};
use crate::analysis::{Body, Callers, FileAnalysis, Summaries};
use crate::index::{File, Index, Scope};
use crate::ir::{FileFacts, Function, FunctionId};
use crate::lang::cpp::syntax::Parsed;
use crate::lang::cpp::{self, Facts, Refusal, Resolver, Translation, Wanted};
use crate::lifetimes::{Answers, Lifetimes, Tracked};
use crate::limits::{self, Limit};
use crate::report::{Failure, SkippedSite};
use crate::rules::{Check, Context, Rule};
use crate::source::Span;

pub struct Checked {
    /// Sorted by place, then rule.
    pub claims: Vec<Claim>,
    pub sites: usize,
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

pub fn scope<'a>(index: &'a Index, file: &'a File, parsed: &Parsed) -> Scope<'a> {
    Scope::new(index, file).with_managed_globals(cpp::managed_globals(file.text(), parsed))
}

pub fn translate(scope: &Scope, parsed: &Parsed, wanted: Wanted) -> Result<Translation, Failure> {
    cpp::translate(scope.file.text(), parsed, scope, wanted).map_err(|limit| file_refusal(scope.file, limit))
}

pub fn check(linter: Linter, scope: &Scope, parsed: &Parsed, rules: &[&'static Rule]) -> Result<Checked, Failure> {
    let wanted = if has_lifetime_rule(rules) { Wanted::StatusesAndLifetimes } else { Wanted::Statuses };
    run_rules(linter, scope, &Facts::new(scope.file.text(), parsed), translate(scope, parsed, wanted)?, rules)
}

fn has_lifetime_rule(rules: &[&Rule]) -> bool {
    rules.iter().any(|rule| matches!(rule.check, Check::Lifetimes(_)))
}

pub fn run_rules(
    linter: Linter,
    scope: &Scope,
    facts: &dyn FileFacts,
    Translation { functions, mut refusals, with_lifetimes, sites, runtime }: Translation,
    rules: &[&'static Rule],
) -> Result<Checked, Failure> {
    let file = scope.file;
    let summaries = &Summaries::new(linter.program);
    let bodies: Vec<Body> = functions.iter().map(|function| Body::new(function, summaries)).collect();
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
    if has_lifetime_rule(rules) {
        // Other files read this one's functions without its managed globals, so their answers could differ.
        let own_answers = scope.has_managed_globals().then(Answers::default);
        let answers = own_answers.as_ref().unwrap_or(&linter.learned.lifetimes);
        let lifetimes = Lifetimes::new(summaries, answers, scope, &with_lifetimes);
        let mut seen = FxHashSet::default();
        let start = |id: FunctionId| file.outline().holding(id.at).map_or(id.at, |holder| holder.span.start);
        for &id in with_lifetimes.iter().filter(|&&id| seen.insert(start(id))) {
            match steps <= limits::FILE_STEPS {
                true => claims.extend(check_lifetimes(&context, &lifetimes, id, rules, &mut steps)),
                false => scope.index.note_limit(id),
            }
        }
    }
    Ok(Checked {
        claims: reconcile::most_specific(claims),
        sites: sites.len(),
        skipped: skipped(&sites, &refusals),
        failures: refusals.iter().map(|refusal| function_refusal(file, refusal)).collect(),
    })
}

/// Runs the rules about lifetimes on one definition. Past a limit they stay silent, and the function is counted.
fn check_lifetimes(
    context: &Context,
    lifetimes: &Lifetimes,
    id: FunctionId,
    rules: &[&'static Rule],
    steps: &mut usize,
) -> Vec<Claim> {
    let Some(functions) = lifetimes.functions(id) else { return Vec::new() };
    let (mut claims, mut drafts) = (Vec::new(), Vec::new());
    for (position, function) in functions.iter().enumerate().filter(|(_, function)| !function.is_device) {
        let (first, tracked) = (claims.len(), Tracked::new(function, lifetimes, 0));
        for &rule in rules {
            let Check::Lifetimes(check) = rule.check else { continue };
            check(context, &tracked, &mut drafts);
            claims.extend(drafts.drain(..).map(|draft| (position, Claim { rule, draft, function: function.name })));
        }
        *steps += tracked.flow.steps();
        if tracked.flow.is_exhausted() {
            claims.truncate(first);
        }
        if tracked.flow.is_exhausted() || tracked.flow.has_undecided_path() {
            context.scope.index.note_limit(function.id);
        }
    }
    let holds = |function: &Function, at: u32| function.graph.nodes.iter().any(|node| node.span.start == at);
    reconcile::across_arms(claims, &functions, holds)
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
