//! Summarises one definition of a macro or helper, once.

use std::sync::Arc;

use super::file::File;
use super::library::Library;
use super::scope::Scope;
use super::wrapper;
use crate::flow::{self, FileId, Graph, Summary};
use crate::limits;
use crate::syntax::{Code, Definition, Kind, MacroBody, Parsed, Unit, UnitKind};

/// A larger helper is more than a check, and would swamp the graphs of its users.
const HELPER_NODES: usize = 200;

/// The depth is part of the key, so that a summary does not depend on who asked first, even in a cycle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    file: FileId,
    offset: u32,
    /// A variadic macro's number of arguments, or the position of a helper's status.
    variant: u32,
    depth: u8,
}

impl Key {
    pub fn new(file: &File, definition: &Definition, variant: u32, depth: u8) -> Self {
        Self { file: file.id, offset: definition.name.start, variant, depth }
    }
}

#[derive(Clone)]
pub enum Made {
    Summary(Arc<Summary>),
    /// A macro that is one name, at this place.
    Alias(crate::source::Span),
    TooLarge,
    /// It does not fit the use, or is a fragment.
    Unusable,
}

impl Library {
    pub fn macro_summary(&self, file: &File, definition: &Definition, arguments: Option<u32>, depth: u8) -> Made {
        if depth >= limits::SUMMARY_DEPTH {
            return Made::TooLarge;
        }
        self.summaries.get_or(Key::new(file, definition, arguments.unwrap_or(u32::MAX), depth), || {
            let body = MacroBody::read(file.text(), definition.span, arguments.map(|count| count as usize));
            let code = body.code(file.text());
            let fits = match (body.parameters, arguments.map(|count| count as usize)) {
                (None, Some(_)) if is_path(code) => return Made::Alias(code.tokens[code.tokens.len() - 1].span),
                (Some(wanted), Some(given)) if body.is_variadic => given + 1 >= wanted,
                (Some(wanted), Some(given)) => given == wanted || (given == 0 && wanted == 1),
                (wanted, given) => wanted == given,
            };
            if !fits || body.is_fragment {
                return Made::Unusable;
            }
            let scope = Scope::new(self, file, depth + 1).within_macro(definition.name);
            let unit = Unit { kind: UnitKind::Macro, name: definition.name, body: code.all(), ..Unit::default() };
            match flow::lower(file.id, code, &unit, None, limits::MACRO_NODES, &scope) {
                Ok(lowered) if !lowered.graph.is_truncated => Made::Summary(Arc::new(wrapper::summarise(
                    lowered.graph,
                    code,
                    &unit,
                    arguments.unwrap_or(0),
                    &scope,
                ))),
                _ => Made::TooLarge,
            }
        })
    }

    pub fn helper_summary(
        &self,
        file: &File,
        definition: &Definition,
        position: u32,
        depth: u8,
    ) -> Option<Arc<Summary>> {
        let make = || {
            let scope = Scope::new(self, file, depth + 1);
            let variants = with_bodies(file, definition, |code, unit| {
                let parameters = flow::parameters(code, unit.parameters);
                parameters
                    .get(position as usize)
                    .filter(|parameter| !parameter.is_pointer && parameter.name.is_some())?;
                let graph: Graph =
                    flow::lower(file.id, code, unit, Some(position), 8 * HELPER_NODES, &scope).ok()?.graph;
                (graph.nodes.len() <= HELPER_NODES)
                    .then(|| Arc::new(wrapper::summarise(graph, code, unit, parameters.len() as u32, &scope)))
            });
            let variants: Option<Vec<_>> = variants.into_iter().map(|variant| Some((variant?, definition))).collect();
            variants.as_deref().and_then(wrapper::merge).map_or(Made::Unusable, Made::Summary)
        };
        match (depth < limits::SUMMARY_DEPTH)
            .then(|| self.summaries.get_or(Key::new(file, definition, position, depth), make))
        {
            Some(Made::Summary(summary)) => Some(summary),
            _ => None,
        }
    }
}

fn is_path(code: Code) -> bool {
    code.tokens.last().is_some_and(|last| last.kind == Kind::Name)
        && code.tokens.iter().all(|token| matches!(token.kind, Kind::Name | Kind::Scope))
}

/// Reads a function again, once for each pass over the `#if`s inside it.
pub fn with_bodies<T>(file: &File, definition: &Definition, mut read: impl FnMut(Code, &Unit) -> T) -> Vec<T> {
    let Ok(parsed) = Parsed::of(file.text(), definition.span) else { return Vec::new() };
    let bodies =
        parsed.units(file.text()).filter(|(_, unit)| unit.kind == UnitKind::Function && unit.name == definition.name);
    bodies
        .map(|(code, unit)| read(code, &Unit { scope: definition.scope, is_member: definition.is_member, ..*unit }))
        .collect()
}
