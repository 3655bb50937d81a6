//! Lowers one definition on demand: a macro or helper to a [`Wrapper`], anything else to its functions.

use std::cell::Cell;
use std::sync::Arc;

use super::file::File;
use super::kept::{Expansion, Key};
use super::project::Index;
use super::scope::Scope;
use super::wrapper::{self, Variant};
use crate::api::{self, Word};
use crate::cache::watch;
use crate::ir::{BuildFlags, Constant, Function, FunctionId, Name, Wrapper};
use crate::lang::cpp::lower::{self, Input};
use crate::lang::cpp::syntax::{Code, Definition, Kind, MacroBody, Parsed, Unit, UnitKind};
use crate::lang::cpp::{Resolver, Translated, translate_definition};
use crate::limits::{self, Limit};

// The greatest depth that the wrapper which this thread is expanding has led to.
thread_local!(static DEEPEST: Cell<u8> = const { Cell::new(0) });

impl Index {
    pub fn macro_expansion(
        &self,
        file: &File,
        definition: &Definition,
        arguments: Option<u32>,
        given_code: Option<(u32, Constant)>,
        depth: u8,
    ) -> Expansion {
        let key = Key {
            file: file.id,
            offset: definition.name.start,
            variant: arguments,
            given_code,
            is_surely_status: false,
            depth: None,
        };
        self.expansion(key, depth, || {
            let mut body = MacroBody::read(file.text(), definition.span, arguments.map(|count| count as usize));
            if is_lambda_call_statement(body.code(file.text())) {
                body.tokens.pop();
            }
            let code = body.code(file.text());
            let fits = match (body.parameters, arguments.map(|count| count as usize)) {
                (None, Some(_)) if is_path(code) => {
                    return Expansion::Alias(Name::of(code.text(code.tokens.len() - 1)));
                }
                (Some(wanted), Some(given)) if body.is_variadic => given + 1 >= wanted,
                (Some(wanted), Some(given)) => given == wanted || (given == 0 && wanted == 1),
                (wanted, given) => wanted == given,
            };
            if !fits || body.is_fragment {
                return Expansion::Unusable;
            }
            let unit = &Unit { kind: UnitKind::Macro, name: definition.name, body: code.all(), ..Unit::default() };
            let macro_parameters = &body.parameter_keys;
            let input = Input {
                code,
                unit,
                conditionals: None,
                macro_parameters,
                subject: None,
                given_code,
                most_nodes: limits::MACRO_NODES,
            };
            match lower::lower(input, Vec::new(), &Scope::new(self, file).at_depth(depth + 1)) {
                Ok(lowered) if !lowered.graph.is_truncated => {
                    let defaults = vec![None; arguments.unwrap_or(0) as usize];
                    Expansion::Wrapper(Arc::new(wrapper::describe(lowered, file.id, unit, defaults)))
                }
                _ => Expansion::TooLarge,
            }
        })
    }

    /// A function as a wrapper of its argument at `position`, which may be known to be a status.
    pub(super) fn helper_wrapper(
        &self,
        file: &File,
        definition: &Definition,
        position: u32,
        is_surely_status: bool,
        depth: u8,
    ) -> Option<Arc<Wrapper>> {
        let key = Key {
            file: file.id,
            offset: definition.name.start,
            variant: Some(position),
            given_code: None,
            is_surely_status,
            depth: None,
        };
        let expansion = self.expansion(key, depth, || {
            let Ok(parsed) = Parsed::of(file.text(), definition.span, file.outline()) else {
                return Expansion::TooLarge;
            };
            let scope = Scope::new(self, file).at_depth(depth + 1);
            let mut variants = Vec::new();
            for (_, code, unit) in parsed
                .units(file.text())
                .filter(|(.., unit)| unit.kind == UnitKind::Function && unit.name == definition.name)
            {
                let unit = &definition.in_place(unit);
                let parameters = lower::parameters(code, unit.parameters);
                if parameters
                    .get(position as usize)
                    .is_none_or(|parameter| parameter.is_pointer || parameter.name.is_none())
                {
                    return Expansion::Unusable;
                }
                // Any argument of a macro may be a status, and most functions that are given one are no checks.
                let is_code =
                    |index| matches!(api::get().word(code.text(index)), Some(Word::Code(..) | Word::Decoder(_)));
                let is_check = is_surely_status || unit.body.indices().any(is_code);
                let most_nodes = if is_check { limits::MACRO_NODES } else { 8 * limits::SHORT_HELPER_NODES };
                let conditionals = Some(&parsed.conditionals);
                let input = Input {
                    code,
                    unit,
                    conditionals,
                    macro_parameters: &[],
                    subject: Some(position),
                    given_code: None,
                    most_nodes,
                };
                match lower::lower(input, Vec::new(), &scope) {
                    Ok(lowered) if is_check || lowered.graph.nodes.len() <= limits::SHORT_HELPER_NODES => {
                        let defaults = scope.constant_defaults(file, definition, parameters.len());
                        let wrapper = Arc::new(wrapper::describe(lowered, file.id, unit, defaults));
                        variants.push(Variant { wrapper, definition, needs: BuildFlags::NONE });
                    }
                    _ => return if is_check { Expansion::TooLarge } else { Expansion::Unusable },
                }
            }
            wrapper::merge(&variants).map_or(Expansion::Unusable, Expansion::Wrapper)
        });
        if let Expansion::Wrapper(wrapper) = expansion { Some(wrapper) } else { None }
    }

    fn expansion(&self, key: Key, depth: u8, expand: impl FnOnce() -> Expansion) -> Expansion {
        let (at_depth, outer) = (Key { depth: Some(depth), ..key }, DEEPEST.replace(depth));
        let is_whole = |height: u8| depth + height < limits::WRAPPER_DEPTH;
        let known = self.expansions.get(key).filter(|&(_, height)| is_whole(height));
        let (expansion, height) = known.or_else(|| self.expansions.get(at_depth)).unwrap_or_else(|| {
            let (expansion, depends_on_unsaved) = watch(|| if is_whole(0) { expand() } else { Expansion::TooLarge });
            if matches!(expansion, Expansion::TooLarge) {
                self.note_limit(FunctionId { file: key.file, at: key.offset });
            }
            let found = (expansion, DEEPEST.get() - depth);
            self.expansions.insert(if is_whole(found.1) { key } else { at_depth }, (found.clone(), depends_on_unsaved));
            found
        });
        DEEPEST.set(outer.max(depth + height));
        expansion
    }
}

impl Scope<'_> {
    /// The function or initializer of this file that holds `offset`, with its lambdas.
    pub fn functions_at(&self, offset: u32) -> Result<Arc<[Function]>, Limit> {
        if self.file.is_python() {
            let mut lower =
                || Ok(Translated { functions: self.python_function_at(offset)?.into(), ..Default::default() });
            return Ok(self.translated((offset, None), &mut lower)?.functions);
        }
        let Some(definition) = self.file.outline().holding(offset).filter(|found| found.kind != UnitKind::Macro) else {
            return Ok(Arc::default());
        };
        translate_definition(self.file.text(), self.file.outline(), definition, self)
            .map(|it| it.functions)
            .inspect_err(|_| self.index.note_limit(FunctionId { file: self.file.id, at: definition.name.start }))
    }
}

/// As in `([] { ... })();`, whose user gets the value in spite of the semicolon.
fn is_lambda_call_statement(code: Code) -> bool {
    let last = code.tokens.len().saturating_sub(1);
    code.kind(last) == Kind::Semicolon
        && code.kind_before(last) == Kind::CloseParen
        && code.is_lambda(code.without_parens(code.all().until(code.partner(last - 1))))
}

fn is_path(code: Code) -> bool {
    code.tokens.last().is_some_and(|last| last.kind == Kind::Name)
        && code.tokens.iter().all(|token| matches!(token.kind, Kind::Name | Kind::Scope))
}
