//! Runs the rules on one file. It reads no file itself and prints nothing.

mod reconcile;
mod relevance;
mod sites;
mod traits;
mod wrappers;

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::flow::{self, Flow, Graph};
use crate::limits::{self, Limit};
use crate::report::{Failure, SkippedSite};
use crate::rules::{Body, Context, Draft, RULES, Rule};
use crate::source::Span;
use crate::summary::{File, Library, Scope};
use crate::syntax::{Code, MacroBody, Parsed, Unit, UnitKind, is_name_byte, name_key};
use reconcile::reconcile;
use sites::Sites;
use traits::Deleters;
pub use wrappers::wrappers;

pub struct Claim {
    pub rule: &'static Rule,
    pub draft: Draft,
    pub function: Arc<str>,
}

#[derive(Default)]
pub struct Checked {
    /// Sorted by place, then rule.
    pub claims: Vec<Claim>,
    pub sites: usize,
    pub skipped: Vec<SkippedSite>,
    pub failures: Vec<Failure>,
}

fn refusal(file: &File, limit: Limit) -> Failure {
    Failure { path: file.source.path.clone(), line: None, message: format!("was not analysed: it {limit}") }
}

pub fn parse(file: &File) -> Result<Parsed, Failure> {
    let parsed = file.parse().map_err(|limit| refusal(file, limit))?;
    if let Some(marker) = parsed.merge_conflict(file.text()) {
        let message = "was not analysed: it has an unresolved merge conflict".into();
        return Err(Failure { path: file.source.path.clone(), line: Some(file.source.line_of(marker)), message });
    }
    file.adopt(&parsed);
    Ok(parsed)
}

pub fn scope<'a>(library: &'a Library, file: &'a File, parsed: &Parsed) -> Scope<'a> {
    Scope::new(library, file, 0).with_managed_globals(traits::managed_globals(file.text(), parsed))
}

fn macro_bodies(text: &str, parsed: &Parsed) -> Vec<(Span, MacroBody)> {
    let defines =
        parsed.conditionals.directives.iter().map(|(line, _)| line).filter(|line| line.word(text) == "define");
    // Most macros are constants, and every call has a parenthesis.
    let defines =
        defines.filter(|line| text[line.span.range()].contains('(') || text[line.span.range()].contains("<<"));
    let used_as_values = OnceCell::new();
    let read = |name: Span, end: u32| {
        let mut body = MacroBody::read(text, Span { start: name.start, end }, None);
        let code = body.code(text);
        // `return FREE(p);` takes the value of `cudaFree(p);`, semicolon or not.
        let is_one_call = code.api_call(0).is_some() && code.after(1) + 1 == code.tokens.len();
        if is_one_call && used_as_values.get_or_init(|| called_for_values(text)).contains(&text[name.range()]) {
            body.tokens.pop();
        }
        (name, body)
    };
    defines.map(|line| read(line.name(text), line.span.end)).collect()
}

/// The names that are called right after `= ` or `return `.
fn called_for_values(text: &str) -> FxHashSet<&str> {
    let rests = ["= ", "return "]
        .into_iter()
        .flat_map(|lead| text.match_indices(lead).map(|(at, lead)| &text[at + lead.len()..]));
    let parts = rests.map(|rest| rest.split_at(rest.bytes().take_while(|&byte| is_name_byte(byte)).count()));
    parts.filter(|(_, after)| after.starts_with('(')).map(|(name, _)| name).collect()
}

pub fn check(scope: &Scope, parsed: &Parsed) -> Result<Checked, Failure> {
    let text = scope.file.text();
    let macros = macro_bodies(text, parsed);
    let macro_units = macros.iter().map(|(name, body)| {
        let code = body.code(text);
        (code, Unit { kind: UnitKind::Macro, name: *name, body: code.all(), ..Unit::default() })
    });
    let units: Vec<(Code, Unit)> = parsed.units(text).map(|(code, unit)| (code, *unit)).chain(macro_units).collect();
    let sites = Sites::of(parsed.configurations(text).chain(macros.iter().map(|(_, body)| body.code(text))), scope);
    let deleters = Deleters::of(text, parsed);
    let relevant = relevance::relevant(&units, &sites, &deleters, scope);

    let mut run =
        Run { scope, parsed, sites: &sites, understood: Vec::new(), refused: Vec::new(), failures: Vec::new() };
    let lowered = run
        .lower_all(units.into_iter().zip(relevant).filter_map(|(unit, is_relevant)| is_relevant.then_some(unit)))
        .map_err(|limit| refusal(scope.file, limit))?;
    let bodies: Vec<Body> = lowered
        .iter()
        .map(|LoweredUnit { code, unit, name, is_device, graph }| Body {
            code: *code,
            unit: *unit,
            name: name.clone(),
            graph,
            flow: Flow::new(graph, scope, None),
            is_device: *is_device,
            must_not_throw: deleters.must_not_throw(*code, unit),
            fed_family: run.fed_family(unit),
            leftovers: Default::default(),
        })
        .collect();
    let launch_family = sites.launch_family(scope);
    let context = Context {
        source: &scope.file.source,
        file: scope.file.id,
        scope,
        parsed,
        bodies: &bodies,
        launch_family,
        links: Default::default(),
        classes: Default::default(),
    };
    let claims = run.apply_rules(&context).map_err(|limit| refusal(scope.file, limit))?;
    Ok(Checked { claims, sites: sites.spans.len(), skipped: run.skipped(), failures: run.failures })
}

struct LoweredUnit<'a> {
    code: Code<'a>,
    unit: Unit,
    name: Arc<str>,
    is_device: bool,
    graph: Graph,
}

struct Run<'a> {
    scope: &'a Scope<'a>,
    parsed: &'a Parsed,
    sites: &'a Sites,
    understood: Vec<u32>,
    refused: Vec<Span>,
    failures: Vec<Failure>,
}

impl Run<'_> {
    fn fed_family(&self, unit: &Unit) -> Option<crate::api::FamilyId> {
        self.sites.fed.get(&name_key(self.scope.file.source.slice(unit.name).as_bytes())).copied()
    }

    fn refuse(&mut self, name: &str, span: Span, limit: Limit) {
        let source = &self.scope.file.source;
        let what = if name.is_empty() { "this code".into() } else { format!("`{name}`") };
        let message = format!("{what} was not analysed: it {limit}");
        self.failures.push(Failure { path: source.path.clone(), line: Some(source.line_of(span.start)), message });
        self.refused.push(span);
    }

    /// Lowers the units, and the lambdas and local classes in them.
    fn lower_all<'c>(&mut self, units: impl Iterator<Item = (Code<'c>, Unit)>) -> Result<Vec<LoweredUnit<'c>>, Limit> {
        let (scope, mut lowered, mut total) = (self.scope, Vec::new(), 0);
        let mut pending: Vec<_> = units.map(|(code, unit)| (code, unit, Arc::from(""), false, 0)).collect();
        pending.reverse();
        while let Some((code, unit, outer_name, in_device, depth)) = pending.pop() {
            let own_name = scope.file.source.slice(unit.name);
            let name: Arc<str> = if own_name.is_empty() {
                outer_name
            } else if unit.is_destructor {
                format!("~{own_name}").into()
            } else {
                own_name.into()
            };
            let subject = traits::status_parameter(code, &unit).or(self.fed_family(&unit).map(|_| 0));
            let own_scope = (unit.kind == UnitKind::Macro)
                .then(|| Scope::new(scope.library, scope.file, 0).within_macro(unit.name));
            let result = flow::lower(
                scope.file.id,
                code,
                &unit,
                subject,
                limits::GRAPH_NODES,
                own_scope.as_ref().unwrap_or(scope),
            );
            total += limits::NODES_PER_UNIT
                + match &result {
                    Ok(lowered) => lowered.cost,
                    Err(Limit::GraphSize) => limits::GRAPH_NODES,
                    Err(_) => 0,
                };
            if total > limits::FILE_NODES {
                return Err(Limit::FileNodes);
            }
            match result.and_then(|result| if depth > limits::NESTING { Err(Limit::Nesting) } else { Ok(result) }) {
                Ok(mut result) => {
                    let is_device = in_device || traits::is_device(code, &unit, scope, self.parsed);
                    result.nested.sort_by_key(|inner| inner.body.start);
                    result.nested.dedup_by_key(|inner| inner.body.start);
                    pending.extend(
                        result.nested.into_iter().map(|inner| (code, inner, name.clone(), is_device, depth + 1)),
                    );
                    self.understood.extend(result.understood);
                    lowered.push(LoweredUnit { code, unit, name, is_device, graph: result.graph });
                }
                Err(limit) => self.refuse(&name, code.span(unit.run()), limit),
            }
        }
        Ok(lowered)
    }

    fn apply_rules(&mut self, context: &Context) -> Result<Vec<Claim>, Limit> {
        let (settings, path) = (&self.scope.library.settings, &context.source.path);
        let rules: Vec<&Rule> = RULES.iter().filter(|rule| settings.is_enabled(rule.name, path)).collect();
        let mut claims: Vec<(usize, Claim)> = Vec::new();
        let (mut drafts, mut steps) = (Vec::new(), 0);
        for (index, body) in context.bodies.iter().enumerate() {
            let first = claims.len();
            for &rule in &rules {
                (rule.check)(context, body, &mut drafts);
                claims
                    .extend(drafts.drain(..).map(|draft| (index, Claim { rule, draft, function: body.name.clone() })));
            }
            steps += body.flow.steps();
            if steps > limits::FILE_STEPS {
                return Err(Limit::FileWork);
            }
            if body.flow.is_exhausted() {
                claims.truncate(first);
                self.refuse(&body.name, body.span(), Limit::Work);
            }
        }
        Ok(reconcile(claims, context.bodies))
    }

    fn skipped(&mut self) -> Vec<SkippedSite> {
        self.understood.sort_unstable();
        // Each span takes the farthest end so far, so that the last one before a site decides.
        self.refused.sort_unstable();
        (1..self.refused.len())
            .for_each(|at| self.refused[at].end = self.refused[at].end.max(self.refused[at - 1].end));
        let is_refused = |site: Span| {
            let before = &self.refused[..self.refused.partition_point(|refused| refused.start <= site.start)];
            before.last().is_some_and(|refused| refused.contains(site))
        };
        let skipped = |&span: &Span| {
            let reason = match self.understood.binary_search(&span.start) {
                _ if is_refused(span) => "its function is past a limit",
                Ok(_) => return None,
                Err(_) => "the code around it could not be parsed",
            };
            Some(SkippedSite { span, reason })
        };
        self.sites.spans.iter().filter_map(skipped).collect()
    }
}
