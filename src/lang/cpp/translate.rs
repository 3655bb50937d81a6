//! Turns a file, or one definition in it, into functions.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::lower::{self, Captures, Input};
use super::resolver::Resolver;
use super::sites::Sites;
use super::syntax::{Code, Definition, Kind, MacroBody, Outline, Parsed, Unit, UnitKind, needed_flags};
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
    let mut definitions = Vec::new();
    for unit in units.into_iter().filter(|unit| !is_for_rules || can_hold_finding(unit, &sites, resolver, parsed)) {
        let is_standalone = translator.is_standalone(&unit);
        translator.lower_all(vec![unit])?;
        let functions = translator.functions.drain(..).map(|function| Function { is_standalone, ..function });
        definitions.push(functions.collect());
    }
    let Translator { refusals, mut understood, .. } = translator;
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
) -> Result<Vec<Function>, Limit> {
    let parsed = Parsed::of(text, definition.span, outline)?;
    let units = parsed.units(text).filter(|(.., unit)| has_code(unit));
    let (sites, deleters) = Default::default();
    let mut translator = Translator::new(&parsed, resolver, &sites, &deleters);
    translator
        .lower_all(units.map(|(pass, code, unit)| Pending::new(pass, code, definition.in_place(unit))).collect())?;
    translator.refusals.first().map_or(Ok(translator.functions), |refusal| Err(refusal.limit))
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
    functions: Vec<Function>,
    refusals: Vec<Refusal>,
    understood: Vec<u32>,
    /// What all units so far have taken of the limit on events.
    cost: usize,
}

impl<'a> Translator<'a> {
    fn new(parsed: &'a Parsed, resolver: &'a dyn Resolver, sites: &'a Sites, deleters: &'a Deleters) -> Self {
        Self {
            parsed,
            resolver,
            sites,
            deleters,
            functions: Vec::new(),
            refusals: Vec::new(),
            understood: Vec::new(),
            cost: 0,
        }
    }

    /// Whether the unit is lowered here just as [`translate_definition`] would, which sees nothing else of the file.
    fn is_standalone(&self, Pending { code, unit, .. }: &Pending) -> bool {
        let (conditionals, span) = (&self.parsed.conditionals, code.span(unit.run()));
        let next_line =
            conditionals.directives.get(conditionals.directives.partition_point(|(it, _)| it.span.start < span.start));
        let requirements = || conditionals.requirements(conditionals.arm_at(span.start));
        let next_arm = conditionals.arms.get(conditionals.arms.partition_point(|arm| arm.span.start <= span.start));
        unit.kind == UnitKind::Function
            && next_arm.is_none_or(|arm| arm.span.start >= span.end)
            && next_line.is_none_or(|(line, _)| line.span.start >= span.end)
            && self.sites.family_given_to(&code.source[unit.name.range()]).is_none()
            && requirements().all(|(condition, _)| condition != "__CUDA_ARCH__")
            && needed_flags(requirements(), &|name| self.resolver.is_macro(name)) == BuildFlags::NONE
    }

    /// Lowers the units, and the lambdas and local classes in them.
    fn lower_all(&mut self, mut stack: Vec<Pending>) -> Result<(), Limit> {
        stack.reverse();
        while let Some(pending) = stack.pop() {
            let (name, span) = (name_of(&pending), pending.code.span(pending.unit.run()));
            let cost = self.lower(pending, name, &mut stack).unwrap_or_else(|limit| {
                self.refusals.push(Refusal { name, span, limit });
                if limit == Limit::GraphSize { limits::GRAPH_NODES } else { 0 }
            });
            self.cost += limits::NODES_PER_UNIT + cost;
            if self.cost > limits::FILE_NODES {
                return Err(Limit::FileNodes);
            }
        }
        Ok(())
    }

    /// Returns how many events it cost.
    fn lower<'c>(&mut self, pending: Pending<'c>, name: Name, stack: &mut Vec<Pending<'c>>) -> Result<usize, Limit> {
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
        self.understood.extend(lowered.understood);

        let span = code.span(unit.run());
        let (kind, at) = match unit.kind {
            UnitKind::Function => (FunctionKind::Function, unit.name.start),
            UnitKind::Macro => (FunctionKind::Macro, unit.name.start),
            UnitKind::Lambda => (FunctionKind::Lambda, span.start),
            _ => (FunctionKind::Initializer, span.start),
        };
        self.functions.push(Function {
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
            is_standalone: false,
            graph: lowered.graph,
            whole: Some(lowered.whole),
        });
        Ok(lowered.cost)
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
