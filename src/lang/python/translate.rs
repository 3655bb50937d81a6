//! Lowers a whole module, and accounts for each CUDA call in it.

use rustc_hash::FxHashSet;

use super::bindings::call_names;
use super::lower::{self, Lowered};
use super::meaning::Definition;
use super::names::Names;
use super::resolve::Imports;
use super::syntax::Module;
use crate::ir::{FileFacts, Function, Name};
use crate::limits::{self, Limit};
use crate::source::Span;

const UNPARSED: &str = "the code around it could not be parsed";
const PAST_A_LIMIT: &str = "its function is past a limit";
const UNKNOWN_RECEIVER: &str = "its result is dropped, and it is not known whether this object returns or raises";
const UNDECLARED: &str = "no declaration was found that shows it to be CUDA's function";

#[derive(Default)]
pub struct Translation {
    pub functions: Vec<Function>,
    /// The functions with CUDA calls that are past a limit.
    pub refusals: Vec<(Name, Span, Limit)>,
    /// The name in each call that was understood.
    pub sites: Vec<Span>,
    /// The calls that were not, and why.
    pub skipped: Vec<(Span, &'static str)>,
}

pub fn translate(module: &Module, imports: &dyn Imports) -> Result<Translation, Limit> {
    let (names, mut translation) = (Names::new(imports), Translation::default());
    let (mut seen, mut nodes) = (FxHashSet::default(), 0);
    let unresolved_reason = if module.is_cython() { UNDECLARED } else { UNKNOWN_RECEIVER };
    for id in module.units().filter(|&unit| !module.is_broken(unit)) {
        let unit = Definition { module, id };
        match lower::function(unit, &names) {
            Ok(Lowered { function, sites, unresolved, callees }) => {
                nodes += function.graph.nodes.len() + limits::NODES_PER_UNIT;
                seen.extend(callees);
                translation.functions.push(function);
                translation.sites.extend(sites);
                translation.skipped.extend(unresolved.into_iter().map(|name| (name, unresolved_reason)));
            }
            Err(limit) if call_names(module.text(unit.scope().span), module.is_cython()).next().is_some() => {
                translation.refusals.push((lower::name_of(unit), unit.scope().span, limit))
            }
            Err(_) => {}
        }
        if nodes > limits::FILE_NODES {
            return Err(Limit::FileNodes);
        }
    }
    if !module.errors.is_empty() || !translation.refusals.is_empty() {
        let reason = if module.errors.is_empty() { PAST_A_LIMIT } else { UNPARSED };
        let unseen = written_calls(module).filter(|name| !seen.contains(name));
        translation.skipped.extend(unseen.map(|name| (name, reason)));
    }
    translation.skipped.sort_unstable();
    Ok(translation)
}

/// The function whose [`FunctionId`](crate::ir::FunctionId) has the offset `at`. One with a syntax error may do anything.
pub fn translate_function(module: &Module, at: u32, imports: &dyn Imports) -> Result<Option<Function>, Limit> {
    let unit = module.unit_at(at).filter(|&unit| !module.is_broken(unit));
    unit.map(|id| Ok(lower::function(Definition { module, id }, &Names::new(imports))?.function)).transpose()
}

/// The names in what looks like a CUDA call, found without the syntax tree.
fn written_calls(module: &Module) -> impl Iterator<Item = Span> {
    let text = &module.source.text;
    let is_within = |sorted: &[Span], name: Span| {
        sorted[..sorted.partition_point(|other| other.start <= name.start)].last().is_some_and(|it| it.contains(name))
    };
    call_names(text, module.is_cython()).map(|(start, name)| Span::new(start, start + name.len())).filter(
        move |&name| {
            let is_called = text[name.end as usize..].trim_start().starts_with('(');
            let is_defined = text[..name.start as usize].trim_end_matches(' ').ends_with("def");
            is_called && !is_defined && !is_within(&module.comments, name) && !is_within(&module.strings, name)
        },
    )
}

/// Python has no `#if`, so only the question about assertions has more than one answer.
pub struct Facts<'a>(pub &'a Module);

impl FileFacts for Facts<'_> {
    fn are_compiled_together(&self, _: Span, _: Span) -> bool {
        true
    }

    /// A test is made of assertions, so nobody runs one under `python -O`.
    fn keeps_assertions(&self, _: Span) -> bool {
        let stem = self.0.source.path.file_stem().unwrap_or_default().to_string_lossy();
        stem.starts_with("test_") || stem.ends_with("_test") || stem == "conftest"
    }

    fn ends_conditional(&self, _: Span) -> bool {
        false
    }

    fn is_in_configuration(&self, _: usize, _: u32) -> bool {
        true
    }
}
