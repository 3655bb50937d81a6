//! Turns a file, or one definition in it, into functions.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::lower::{self, Captures, Input};
use super::resolver::{Resolver, Translated, UnitKey};
use super::sites::Sites;
use super::syntax::{Code, Definition, Kind, MacroBody, Outline, Parsed, Unit, UnitKind, identity, needed_flags};
use super::traits::{self, Deleters};
use crate::api::{self, FamilyId};
use crate::ir::{BuildFlags, Function, FunctionId, FunctionKind, Name};
use crate::limits::{self, Limit};
use crate::source::Span;

/// A function that is past a limit.
pub struct Refusal {
    pub name: Name,
    pub span: Span,
    pub limit: Limit,
}

pub struct Translation {
    /// Each function, macro and initializer, followed by the lambdas in it.
    pub definitions: Vec<Arc<[Function]>>,
    pub refusals: Vec<Refusal>,
    /// Every CUDA call and launch, sorted, and whether it was understood.
    pub sites: Vec<(Span, bool)>,
    /// The runtime that the file calls most.
    pub runtime: Option<FamilyId>,
}

/// A unit that waits to be lowered.
struct Pending<'a> {
    configuration: usize,
    code: Code<'a>,
    unit: Unit,
    macro_parameters: &'a [u64],
    captures: Captures,
    /// For a lambda: its function's name, whether that is device code, and how many lie around it.
    outer: (Name, bool, usize),
}

impl<'a> Pending<'a> {
    fn new(configuration: usize, code: Code<'a>, unit: Unit) -> Self {
        Self { configuration, code, unit, macro_parameters: &[], captures: Vec::new(), outer: (Name::NONE, false, 0) }
    }
}

fn has_code(unit: &Unit) -> bool {
    matches!(unit.kind, UnitKind::Function | UnitKind::Initializer)
}

/// Code that has no CUDA call itself can hold a finding only if it calls or frees something on the host.
fn can_hold_finding(
    Pending { code, unit, .. }: &Pending,
    sites: &Sites,
    resolver: &dyn Resolver,
    parsed: &Parsed,
) -> bool {
    if unit.kind == UnitKind::Macro || sites.any_in(code.span(unit.run())) {
        return true;
    }
    let acts = || {
        code.call_starts(unit.run().from(unit.parameters.end)).next().is_some()
            || (unit.is_member && code.has_word(unit.body, &["delete"]))
    };
    let names_api =
        || code.select(unit.run(), |kind| kind == Kind::Name).any(|at| api::get().word(code.text(at)).is_some());
    !code.has_word(unit.before_name, &["__global__"])
        && acts()
        && (!traits::is_device(*code, unit, resolver, parsed) || names_api())
}

/// With `is_for_rules`, it leaves out the units that can hold no finding.
pub fn translate(
    text: &str,
    parsed: &Parsed,
    resolver: &dyn Resolver,
    is_for_rules: bool,
) -> Result<Translation, Limit> {
    let macros = macro_bodies(text, parsed);
    let macro_units = macros.iter().map(|(name, body)| {
        let code = body.code(text);
        let unit = Unit { kind: UnitKind::Macro, name: *name, body: code.all(), ..Unit::default() };
        Pending { macro_parameters: &body.parameter_keys, ..Pending::new(0, code, unit) }
    });
    let units = parsed.units(text).filter(|(.., unit)| has_code(unit));
    let units: Vec<Pending> =
        units.map(|(pass, code, unit)| Pending::new(pass, code, *unit)).chain(macro_units).collect();
    let sites = Sites::of(parsed.configurations(text).chain(macros.iter().map(|(_, body)| body.code(text))), resolver);
    let deleters = Deleters::of(text, parsed);
    let mut translator = Translator::new(parsed, resolver, &sites, &deleters);
    let (mut definitions, mut understood) = (Vec::new(), Vec::new());
    for unit in units.into_iter().filter(|unit| !is_for_rules || can_hold_finding(unit, &sites, resolver, parsed)) {
        let key = translator.is_standalone(&unit).then(|| translator.key_of(&unit));
        let translated = translator.translate(unit, key)?;
        understood.extend_from_slice(&translated.understood);
        definitions.push(translated.functions);
    }
    let refusals = translator.refusals;
    understood.sort_unstable();
    let listed = sites.spans.iter().map(|&site| (site, understood.binary_search(&site.start).is_ok())).collect();
    Ok(Translation { definitions, refusals, sites: listed, runtime: sites.most_used_runtime() })
}

/// A function or initializer, once for each pass over the `#if`s inside it, with its lambdas.
pub fn translate_definition(
    text: &str,
    outline: &Outline,
    definition: &Definition,
    resolver: &dyn Resolver,
) -> Result<Translated, Limit> {
    resolver.translated((definition.span.start, None), &mut || {
        let parsed = Parsed::of(text, definition.span, outline)?;
        let (sites, deleters) = Default::default();
        let mut translator = Translator::new(&parsed, resolver, &sites, &deleters);
        let mut variants = Vec::new();
        for (pass, code, unit) in parsed.units(text).filter(|(.., unit)| has_code(unit)) {
            let unit = Pending::new(pass, code, definition.in_place(unit));
            let key = Some(translator.key_of(&unit)).filter(|(_, choice)| choice.is_some());
            variants.push(translator.translate(unit, key)?);
        }
        translator.refusals.first().map_or(Ok(()), |refusal| Err(refusal.limit))?;
        Ok(Translated {
            functions: variants.iter().flat_map(|it| it.functions.iter().cloned()).collect(),
            understood: variants.iter().flat_map(|it| it.understood.iter().copied()).collect(),
            cost: translator.cost,
        })
    })
}

/// The `#define`s that may hold a call, each with its name.
pub fn macro_bodies(text: &str, parsed: &Parsed) -> Vec<(Span, MacroBody)> {
    let lines = parsed.conditionals.directives.iter().map(|(line, _)| line);
    // Most macros are constants, and every call has a parenthesis.
    let may_call = |line: &str| line.contains('(') || line.contains("<<");
    let defines = lines.filter(|line| line.word(text) == "define" && may_call(&text[line.span.range()]));
    let used_as_values = OnceCell::new();
    let read = |name: Span, end: u32| {
        let mut body = MacroBody::read(text, Span { start: name.start, end }, None);
        let code = body.code(text);
        // `return FREE(p);` takes the value of `cudaFree(p);`, semicolon or not.
        let is_one_call = code.api_call(0).is_some() && code.after(1) + 1 == code.tokens.len();
        if is_one_call && used_as_values.get_or_init(|| called_for_values(text, parsed)).contains(&text[name.range()]) {
            body.tokens.pop();
        }
        (name, body)
    };
    defines.map(|line| read(line.name(text), line.span.end)).collect()
}

/// The names that are called right after `=` or `return`.
fn called_for_values<'a>(text: &'a str, parsed: &'a Parsed) -> FxHashSet<&'a str> {
    let in_pass = |code: Code<'a>| {
        let names = code.call_starts(code.all());
        names
            .filter(move |&name| matches!(code.kind_before(name), Kind::Assign | Kind::Return))
            .map(move |name| code.text(name))
    };
    parsed.configurations(text).flat_map(in_pass).collect()
}

struct Translator<'a> {
    parsed: &'a Parsed,
    resolver: &'a dyn Resolver,
    sites: &'a Sites,
    deleters: &'a Deleters,
    refusals: Vec<Refusal>,
    /// What all units so far have taken of the limit on events.
    cost: usize,
}

impl<'a> Translator<'a> {
    fn new(parsed: &'a Parsed, resolver: &'a dyn Resolver, sites: &'a Sites, deleters: &'a Deleters) -> Self {
        Self { parsed, resolver, sites, deleters, refusals: Vec::new(), cost: 0 }
    }

    /// Whether the unit is lowered here just as [`translate_definition`] would, which sees nothing else of the file.
    fn is_standalone(&self, Pending { code, unit, .. }: &Pending) -> bool {
        let (conditionals, span) = (&self.parsed.conditionals, code.span(unit.run()));
        let arm = conditionals.arm_at(span.start);
        let requirements = || conditionals.requirements(arm);
        unit.kind == UnitKind::Function
            && arm == conditionals.arm_at(span.end - 1)
            && self.deleters.is_empty()
            && self.sites.family_given_to(&code.source[unit.name.range()]).is_none()
            && requirements().all(|(condition, _)| condition != "__CUDA_ARCH__")
            && needed_flags(requirements(), &|name| self.resolver.is_macro(name)) == BuildFlags::NONE
    }

    fn key_of(&self, Pending { code, unit, .. }: &Pending) -> UnitKey {
        let (arms, span) = (&self.parsed.conditionals.arms[1..], code.span(unit.run()));
        let next_arm = arms.get(arms.partition_point(|arm| arm.span.start <= span.start));
        (span.start, next_arm.is_some_and(|arm| arm.span.start < span.end).then(|| identity(*code, unit)))
    }

    /// With a `key`, the work is shared with whoever else asks for this unit.
    fn translate(&mut self, unit: Pending, key: Option<UnitKey>) -> Result<Translated, Limit> {
        let (configuration, resolver, refusals) = (unit.configuration, self.resolver, self.refusals.len());
        let (mut unit, mut own) = (Some(unit), None);
        let mut lower = || {
            let translated = own.insert(self.lower_all(unit.take().into_iter().collect())?).clone();
            self.refusals.get(refusals).map_or(Ok(translated), |refusal| Err(refusal.limit))
        };
        let shared = if let Some(key) = key { resolver.translated(key, &mut lower) } else { lower() };
        let mut translated = shared.or_else(|limit| own.ok_or(limit))?;
        self.cost += translated.cost;
        if translated.functions.iter().any(|it| it.configuration != configuration) {
            translated.functions =
                translated.functions.iter().map(|it| Function { configuration, ..it.clone() }).collect();
        }
        if self.cost > limits::FILE_NODES { Err(Limit::FileNodes) } else { Ok(translated) }
    }

    /// Lowers a unit, and the lambdas and local classes in it.
    fn lower_all(&mut self, mut stack: Vec<Pending>) -> Result<Translated, Limit> {
        let (mut functions, mut understood, mut total) = (Vec::new(), Vec::new(), 0);
        while let Some(pending) = stack.pop() {
            let (name, span) = (name_of(&pending), pending.code.span(pending.unit.run()));
            total += limits::NODES_PER_UNIT;
            match self.lower(pending, name, &mut stack, &mut understood) {
                Ok((function, cost)) => {
                    functions.push(function);
                    total += cost;
                }
                Err(limit) => {
                    self.refusals.push(Refusal { name, span, limit });
                    total += if limit == Limit::GraphSize { limits::GRAPH_NODES } else { 0 };
                }
            }
            if total > limits::FILE_NODES {
                return Err(Limit::FileNodes);
            }
        }
        Ok(Translated { functions: functions.into(), understood: understood.into(), cost: total })
    }

    /// Also returns how many events it cost.
    fn lower<'c>(
        &self,
        pending: Pending<'c>,
        name: Name,
        stack: &mut Vec<Pending<'c>>,
        understood: &mut Vec<u32>,
    ) -> Result<(Function, usize), Limit> {
        let Pending { configuration, code, unit, macro_parameters, captures, outer: (_, in_device, depth) } = pending;
        if depth > limits::NESTING {
            return Err(Limit::Nesting);
        }
        let given_family = self.sites.family_given_to(&code.source[unit.name.range()]);
        let input = Input {
            code,
            unit: &unit,
            conditionals: (unit.kind != UnitKind::Macro).then_some(&self.parsed.conditionals),
            macro_parameters,
            subject: traits::status_parameter(code, &unit).or(given_family.map(|_| 0)),
            given_code: None,
            most_nodes: limits::GRAPH_NODES,
        };
        let mut lowered = lower::lower(input, captures, self.resolver)?;
        let is_device = in_device || traits::is_device(code, &unit, self.resolver, self.parsed);
        // A macro may evaluate the same lambda several times.
        lowered.nested.sort_by_key(|(inner, _)| inner.body.start);
        lowered.nested.dedup_by_key(|(inner, _)| inner.body.start);
        stack.extend(lowered.nested.into_iter().map(|(inner, captures)| Pending {
            macro_parameters,
            captures,
            outer: (name, is_device, depth + 1),
            ..Pending::new(configuration, code, inner)
        }));
        understood.extend(lowered.understood);

        let span = code.span(unit.run());
        let (kind, at) = match unit.kind {
            UnitKind::Function => (FunctionKind::Function, unit.name.start),
            UnitKind::Macro => (FunctionKind::Macro, unit.name.start),
            UnitKind::Lambda => (FunctionKind::Lambda, span.start),
            _ => (FunctionKind::Initializer, span.start),
        };
        let function = Function {
            id: FunctionId { file: self.resolver.file(), at },
            kind,
            name,
            scope: Name::of(&code.source[unit.scope.range()]),
            is_member: unit.is_member,
            span,
            opening: code.span(unit.body.until(unit.body.start + 1)),
            configuration,
            has_return_type: !unit.before_name.is_empty(),
            returns: unit.returned_status(code),
            is_device,
            is_stream_callback: !unit.parameters.is_empty() && code.text(unit.parameters.start).ends_with("Stream_t"),
            takes_void_pointer: traits::takes_void_pointer(code, &unit),
            no_throw: self.deleters.no_throw(code, &unit, self.resolver),
            given_family,
            returns_reference: code.outermost(unit.before_name).any(|at| code.kind(at) == Kind::Ampersand)
                && !code.has_word(unit.before_name, &["const"]),
            graph: lowered.graph.into(),
            whole: Some(lowered.whole.into()),
        };
        Ok((function, lowered.cost))
    }
}

/// Baselines store this name.
fn name_of(Pending { code, unit, outer: (outer_name, ..), .. }: &Pending) -> Name {
    match &code.source[unit.name.range()] {
        "" => *outer_name,
        class if unit.is_destructor => Name::of(&format!("~{class}")),
        name => Name::of(name),
    }
}
