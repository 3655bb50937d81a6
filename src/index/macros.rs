//! Resolves a name: by the settings, the file's includes, the built-in table, then the whole project.

use super::declared::built_in;
use super::file::File;
use super::kept::Expansion;
use super::project::Found;
use super::scope::Scope;
use super::wrapper::{self, Variant};
use crate::api::{self, Hints, Word};
use crate::ir::{Callee, Constant, Event, FunctionId, Lookup, Name, Usage, Wrapper, name_key};
use crate::lang::cpp::Resolver;
use crate::lang::cpp::syntax::{Definition, Kind, MacroBody, UnitKind, is_upper_case, with_code};
use crate::lang::cpp::{Meaning, lower};
use crate::limits;
use crate::settings::Role;
use crate::source::Span;

impl<'a> Scope<'a> {
    /// The `#define`s that can be in force at `at`.
    pub fn macros(&self, name: &str, at: u32) -> Found<'a> {
        let mut found = self.index.visible(self.file, name_key(name.as_bytes()), at, |_| true);
        found.retain(|(_, definition)| definition.kind == UnitKind::Macro);
        let is_own = |file: &File| file.id == self.file.id;
        let is_current =
            |definition: &Definition| definition.name.start <= at && definition.undefined_at.is_none_or(|end| at < end);
        if found.iter().any(|(file, definition)| is_own(file) && is_current(definition)) {
            // A definition in an arm that also holds the use replaces all that came before it.
            let is_certain = |definition: &Definition| {
                is_current(definition) && definition.arm.contains(Span::at(at)) && !definition.is_default
            };
            let latest = found
                .iter()
                .filter(|(file, definition)| is_own(file) && is_certain(definition))
                .map(|(_, definition)| definition.name)
                .max();
            found.retain(|(file, definition)| {
                if is_own(file) { is_current(definition) && Some(definition.name) >= latest } else { latest.is_none() }
            });
        } else if found.iter().any(|(_, definition)| definition.undefined_at.is_none()) {
            found.retain(|(_, definition)| definition.undefined_at.is_none());
        }
        let is_built = |&(home, definition): &(&File, &Definition)| !self.is_ruled_out(home, definition);
        if found.len() > 1 && found.iter().any(is_built) {
            found.retain(|it| is_built(it));
        }
        found
    }

    pub(super) fn resolve(&self, callee: &Callee, at: u32, search: bool, hops: u8) -> Meaning {
        let name = callee.name.text();
        let model = |declared| self.index.model(declared, callee.arguments).map_or(Meaning::Unknown, Meaning::Wrapper);
        if let Some(declared) = self.index.declared_wrapper(callee) {
            return model(declared);
        }
        let known = || built_in(name).filter(|_| matches!(callee.lookup, Lookup::InScope(_) | Lookup::Qualified(_)));
        let may_be_macro = matches!(callee.lookup, Lookup::InScope(_));
        if may_be_macro && let Some(meaning) = self.expand(&self.macros(name, at), callee, hops) {
            // The table knows what a well-known macro does in a function that is out of reach.
            let is_unread = matches!(&meaning, Meaning::Wrapper(wrapper) if hides_status(wrapper));
            return known().filter(|declared| is_unread && declared.role == Role::Check).map_or(meaning, model);
        }
        let in_sight =
            self.non_macro_meaning(callee).or_else(|| known().map(model)).or_else(|| self.table_entry(callee));
        in_sight.unwrap_or_else(|| {
            if search && may_be_macro { self.search_macro(name, callee, hops) } else { Meaning::Unknown }
        })
    }

    /// For a member that nothing in sight declares as a function. With an API function's name, it is that function, unless
    /// the project has a method of its own by that name.
    pub(super) fn table_entry(&self, callee: &Callee) -> Option<Meaning> {
        let function =
            matches!(callee.lookup, Lookup::Member(_)).then(|| api::get().function(callee.name.text()))??;
        let mut namesakes =
            self.visible(function.name).into_iter().chain(self.index.anywhere(self.file, callee.name.key()));
        let has_own = namesakes.any(|(_, it)| it.is_member && it.returns != Some(function.family.status));
        (!has_own && self.is_api(function)).then_some(Meaning::Alias(function, false))
    }

    /// Whether a `#define` without a condition, in another file, turns off the arm that holds `definition`.
    fn is_ruled_out(&self, home: &File, definition: &Definition) -> bool {
        let is_set = |flag: &str| match self.visible(flag)[..] {
            [(file, only)]
                if only.kind == UnitKind::Macro && only.conditions.is_none() && only.undefined_at.is_none() =>
            {
                let value = file.source.slice(Span { start: only.name.end, ..only.span }).split('/').next();
                file.id != home.id && matches!(value.map(str::trim), Some("" | "1"))
            }
            _ => false,
        };
        definition.requirements().any(|(flag, holds)| !holds && is_set(flag))
    }

    /// Whether the macro only spells a variable or a field, as `#define BINS impl->bins` does.
    pub(super) fn spells_variable(&self, name: Span) -> bool {
        let [(home, definition)] = self.macros(self.file.source.slice(name), name.start)[..] else { return false };
        let value = Span { start: definition.name.end, ..definition.span };
        home.source.slice(value).contains(char::is_lowercase)
            && home.source.slice(value).starts_with([' ', '\t'])
            && with_code(home.text(), value, |code| {
                let path = code.without_parens(code.all());
                let is_part = |at: usize| {
                    matches!(code.kind(at), Kind::Name | Kind::Dot | Kind::Arrow | Kind::OpenParen | Kind::CloseParen)
                };
                let last = code.text(path.end.wrapping_sub(1));
                code.kind_before(path.end) == Kind::Name
                    && path.indices().all(is_part)
                    && code.is_chain(path)
                    && !is_upper_case(last)
                    && api::get().word(last).is_none()
            })
    }

    /// A macro that the includes do not reach means what the project's definitions agree on.
    fn search_macro(&self, name: &str, callee: &Callee, hops: u8) -> Meaning {
        let mut found = self.index.anywhere(self.file, name_key(name.as_bytes()));
        // Only a header can get a macro from a source file, by being included in it.
        found.retain(|(file, _)| file.is_header() || self.file.is_header());
        if found.iter().any(|(_, definition)| definition.kind != UnitKind::Macro) {
            let all_functions = found.iter().all(|(_, definition)| definition.kind != UnitKind::Macro);
            return if all_functions { Meaning::Function } else { Meaning::Unknown };
        }
        let by_file = found.chunk_by(|left, right| left.0.id == right.0.id);
        let mut meanings = by_file.map(|definitions| self.expand(definitions, callee, hops).unwrap_or_default());
        let first = meanings.next().unwrap_or_default();
        let agree = meanings.all(|other| match (&first, &other) {
            (Meaning::Wrapper(first), Meaning::Wrapper(other)) => wrapper::are_alike(first, other),
            (Meaning::Alias(first, _), Meaning::Alias(other, _)) => first.name == other.name,
            _ => false,
        });
        // The real one may be outside the project, and an unrelated namesake must not explain a check away.
        let hides_check = callee.arguments.is_none_or(|count| count == 0)
            && Hints::of(name).is_about_errors()
            && matches!(&first, Meaning::Wrapper(wrapper) if wrapper.graph.calls().next().is_none());
        if agree && !hides_check { first } else { Meaning::Unknown }
    }

    /// `None` without any definition.
    fn expand(&self, definitions: &[(&File, &Definition)], callee: &Callee, hops: u8) -> Option<Meaning> {
        let (mut variants, mut others) = (Vec::new(), Vec::new());
        for &(file, definition) in definitions {
            let meaning =
                match self.index.macro_expansion(file, definition, callee.arguments, self.given_code, self.depth) {
                    Expansion::Wrapper(wrapper) => Meaning::Wrapper(wrapper),
                    Expansion::Alias(target) => match api::get().function(target.text()) {
                        Some(function) => Meaning::Alias(function, false),
                        None if target == callee.name => Meaning::Unknown,
                        None if hops < limits::MACRO_ALIASES => {
                            let callee =
                                Callee { file: file.id, name: target, lookup: Lookup::InScope(Name::NONE), ..*callee };
                            Scope::new(self.index, file).at_depth(self.depth).resolve(
                                &callee,
                                definition.span.end,
                                false,
                                hops + 1 + u8::from(definitions.len() > 1),
                            )
                        }
                        None => {
                            self.index.note_limit(FunctionId { file: file.id, at: definition.name.start });
                            Meaning::Unknown
                        }
                    },
                    Expansion::TooLarge => return Some(Meaning::TooLarge),
                    Expansion::Unusable => Meaning::Unknown,
                };
            match meaning {
                Meaning::Wrapper(wrapper) => {
                    let needs = if definitions.len() > 1 { self.needed_flags(definition) } else { Default::default() };
                    variants.push(Variant { wrapper, definition, needs });
                }
                other => others.push(other),
            }
        }
        let name_of =
            |meaning: &Meaning| if let Meaning::Alias(function, false) = meaning { Some(function.name) } else { None };
        let varies = !variants.is_empty() || others.iter().any(|other| name_of(other) != name_of(&others[0]));
        Some(match others.iter().find(|other| matches!(other, Meaning::Alias(..))).or(others.first()) {
            Some(&Meaning::Alias(function, varied)) => Meaning::Alias(function, varied || varies),
            Some(Meaning::Function) if variants.is_empty() => Meaning::Function,
            Some(_) => Meaning::Unknown,
            None => Meaning::Wrapper(wrapper::merge(&variants)?),
        })
    }

    pub(super) fn find_constant(&self, name: Span) -> Option<Constant> {
        let macros = self.macros(self.file.source.slice(name), name.start);
        let mut codes = macros.iter().map(|(home, definition)| {
            let body = MacroBody::read(home.text(), definition.span, None);
            let code = body.code(home.text());
            let value = code.without_parens(code.all());
            match api::get().word(code.text(value.start)) {
                Some(&Word::Code(family, number)) if value.len() == 1 => Some(Constant::Code(family, number)),
                _ => lower::literal(code, value).filter(|_| code.kind(value.start) == Kind::Number),
            }
        });
        let first = codes.next()??;
        codes.try_fold(first, |known, other| {
            if other? == known {
                Some(known)
            } else {
                known.number().filter(|&number| other.and_then(Constant::number) == Some(number)).map(Constant::Number)
            }
        })
    }
}

/// Whether it only hands its first argument to code that is out of reach.
fn hides_status(wrapper: &Wrapper) -> bool {
    wrapper.parameters.first().is_some_and(|first| !first.is_branched_on)
        && wrapper.graph.has(|event| matches!(event, Event::Use { usage: Usage::Escape, .. }))
}
