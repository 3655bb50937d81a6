//! Picks the units worth lowering. Most code holds nothing that a rule could report.

use rustc_hash::FxHashSet;

use super::listed;
use super::resolver::{Meaning, Resolver};
use super::sites::Sites;
use super::syntax::{Code, Kind, Type, Unit, UnitKind, is_upper_case};
use super::traits::{Deleters, status_parameter, takes_void_pointer};
use crate::api::{self, Role, Word};
use crate::ir::{Callee, Evaluation, Event, Lookup, Name, name_key};
use crate::limits;
use crate::source::Span;

pub fn relevant(units: &[(Code, &Unit)], sites: &Sites, deleters: &Deleters, resolver: &dyn Resolver) -> Vec<bool> {
    let has_site = |code: Code, unit: &Unit| sites.any_in(code.span(unit.run()));
    let launching_macros = launching_macros(units, sites);
    let may_have_functors = units.first().is_some_and(|(code, _)| api::get().names_status_namespace(code.source));
    let has_other_reason = |code: Code, unit: &Unit| {
        let is_check = || match unit.kind {
            UnitKind::Macro => {
                code.select(unit.body, |kind| kind == Kind::Name).any(|at| is_runtime_word(code.text(at)))
            }
            _ => status_parameter(code, unit).is_some(),
        };
        is_check()
            || sites.family_given_to(&code.source[unit.name.range()]).is_some()
            || deleters.no_throw(code, unit, resolver).is_some()
            || names_any(code, unit, &launching_macros)
            || may_call_indirectly(code, unit)
            || (may_have_functors && calls_own_object(code, unit, resolver))
            || code.call_starts(unit.body).any(|index| may_drop_status(code, unit, index, resolver))
    };
    let is_kernel = |code: Code, unit: &Unit| code.has_word(unit.before_name, &["__global__"]);
    units
        .iter()
        .map(|&(code, unit)| has_site(code, unit) || (!is_kernel(code, unit) && has_other_reason(code, unit)))
        .collect()
}

/// Whether the unit calls CUDA for more than a launch and its check, or calls something that may acquire or release.
pub fn may_bear_on_lifetimes(code: Code, unit: &Unit, sites: &Sites, resolver: &dyn Resolver) -> bool {
    // A callback may only call a helper.
    let is_like_callback = takes_void_pointer(code, unit) || code.text(unit.parameters.start).ends_with("Stream_t");
    let may_matter = |index: usize| match code.api_call(index) {
        Some(function) => !function.is(Role::ReadsLastError),
        None => {
            code.kind(index) == Kind::Name
                && (code.text(index) == "fork"
                    || resolver.may_handle_resources(Name::of(code.text(index)))
                    || listed::renamed(resolver, code.text(index)).next().is_some())
        }
    };
    // As in `TRY(cudaFree, p)`.
    let is_resource_function =
        |index| api::get().function(code.text(index)).is_some_and(api::Function::bears_on_lifetimes);
    let names_resource_function = || code.select(unit.body, |kind| kind == Kind::Name).any(is_resource_function);
    let frees_field = || unit.is_member && code.has_word(unit.body, &["free", "delete"]);
    !code.has_word(unit.before_name, &["__global__"])
        && (code.call_starts(unit.run().from(unit.parameters.end)).any(may_matter)
            || resolver.has_managed_globals()
            || names_resource_function()
            || (sites.has_managed_allocation && unit.is_member && sites.launch_in(code.span(unit.run())))
            || (sites.has_callback && is_like_callback)
            || (sites.has_acquisition && frees_field()))
}

fn key(code: Code, name: Span) -> u64 {
    name_key(code.source[name.range()].as_bytes())
}

/// The file's macros that launch, or use one that does. Whether the launch is checked shows at their uses.
fn launching_macros(units: &[(Code, &Unit)], sites: &Sites) -> FxHashSet<u64> {
    let mut names = FxHashSet::default();
    for _ in 0..limits::WRAPPER_DEPTH {
        let known = names.len();
        for &(code, unit) in units.iter().filter(|(_, unit)| unit.kind == UnitKind::Macro) {
            if sites.launch_in(code.span(unit.run())) || names_any(code, unit, &names) {
                names.insert(key(code, unit.name));
            }
        }
        if names.len() == known {
            break;
        }
    }
    names
}

fn names_any(code: Code, unit: &Unit, keys: &FxHashSet<u64>) -> bool {
    !keys.is_empty()
        && code.select(unit.body, |kind| kind == Kind::Name).any(|at| keys.contains(&name_key(code.bytes(at))))
}

fn is_runtime_word(word: &str) -> bool {
    matches!(api::get().word(word), Some(Word::Code(family, _) | Word::StatusType(family) | Word::Decoder(family)) if family.last_error.is_some())
}

/// Whether it names an API function other than in a plain call, or declares a pointer to a function with a status.
fn may_call_indirectly(code: Code, unit: &Unit) -> bool {
    let is_hint = |index: usize| match api::get().word(code.text(index)) {
        Some(Word::Function(_)) => true,
        Some(Word::StatusType(_)) => code.kind(index + 1) == Kind::OpenParen,
        _ => code.bytes(index).starts_with(b"PFN_"),
    };
    code.select(unit.run(), |kind| kind == Kind::Name).any(is_hint)
}

/// Whether host code has a statement like `gemm(arguments);`, where `gemm` is a local or a parameter.
fn calls_own_object(code: Code, unit: &Unit, resolver: &dyn Resolver) -> bool {
    if code.outermost(unit.before_name).any(|index| resolver.marks_device(code.tokens[index].span)) {
        return false;
    }
    let is_declared = |&at: &usize| {
        matches!(code.kind_before(at), Kind::Name | Kind::Greater | Kind::Ampersand)
            && matches!(code.kind(at + 1), Kind::Semicolon | Kind::OpenBrace | Kind::Comma | Kind::CloseParen)
    };
    let names = code.select(unit.run(), |kind| kind == Kind::Name);
    let objects: FxHashSet<&[u8]> = names.filter(is_declared).map(|at| code.bytes(at)).collect();
    let ends_statement = |at: usize| code.kind(code.after(at + 1)) == Kind::Semicolon;
    code.call_starts(unit.body).any(|at| objects.contains(code.bytes(at)) && ends_statement(at))
}

/// Whether the name at `index` is a parameter whose type is an alias for a function with a status.
fn is_status_callback(code: Code, unit: &Unit, index: usize, resolver: &dyn Resolver) -> bool {
    const LONGEST_HEAD: usize = 128;
    let declared = unit.parameters.indices().take(LONGEST_HEAD).find(|&at| code.bytes(at) == code.bytes(index));
    declared.filter(|&at| code.kind_before(at) == Kind::Name).is_some_and(|at| {
        let (scope, spelled) = (Name::of(&code.source[unit.scope.range()]), Name::of(code.text(at - 1)));
        resolver.without_aliases(scope, Type::of_class(spelled)).callable.is_some()
    })
}

/// Whether the name at `index` starts a call that can yield a status, or hide a CUDA call, where that matters.
fn may_drop_status(code: Code, unit: &Unit, index: usize, resolver: &dyn Resolver) -> bool {
    let Some(arguments) = code.call_arguments(index).filter(|_| code.kind(index) == Kind::Name) else { return false };
    let after = code.kind(arguments.end + 1);
    let ends = matches!(after, Kind::Semicolon | Kind::Equal | Kind::NotEqual | Kind::OpenParen);
    let is_condition = code.kind(index.wrapping_sub(2)) == Kind::If;
    // A macro that knows nothing of CUDA can still be given a status to drop.
    let wraps_call = code.kind(index + 2) == Kind::Name && code.kind(index + 3) == Kind::OpenParen;
    let may_matter = || {
        (wraps_call && (is_upper_case(code.text(index)) || code.text(index) == "assert"))
            || listed::may_matter(resolver, code.text(index))
            || resolver.may_involve_cuda(code.text(index))
    };
    if after == Kind::Semicolon && is_status_callback(code, unit, index, resolver) {
        return true;
    }
    if !(ends || is_condition) || code.kind_before(index) == Kind::Return || !may_matter() {
        return false;
    }
    let meaning = |name: usize| {
        let lookup = match code.kind_before(name) {
            Kind::Scope if code.is_qualified(name) => Lookup::Qualified(Name::of(code.text(name - 2))),
            _ => Lookup::InScope(Name::of(&code.source[unit.scope.range()])),
        };
        let arguments = code.call_arguments(name).map(|list| code.split_commas(list).len() as u32);
        let callee = Callee { file: resolver.file(), name: Name::of(code.text(name)), lookup, arguments };
        listed::meaning(resolver, &callee, code.tokens[name].span.start, false)
    };
    match meaning(index) {
        // Only lowering knows the object's class.
        _ if matches!(code.kind_before(index), Kind::Dot | Kind::Arrow) => true,
        // Only a runtime's failure needs clearing, so testing any other is the end of it.
        Meaning::StatusFunction(family, _) => family.last_error.is_some() || after == Kind::Semicolon,
        Meaning::Alias(..) => true,
        Meaning::Wrapper(wrapper) => {
            let first = wrapper.parameters.first();
            let is_risky = first.is_some_and(|first| first.is_ignored || first.evaluation != Evaluation::default());
            let calls_cuda = || {
                wrapper.graph.status_calls().next().is_some()
                    || wrapper.graph.has(|event| matches!(event, Event::Launch(_)))
            };
            (wrapper.parameters.iter().all(|parameter| parameter.family.is_none()) && calls_cuda())
                || wrapper.pastes_api_names()
                || (is_risky && wraps_call && matches!(meaning(index + 2), Meaning::StatusFunction(..)))
        }
        _ => false,
    }
}
