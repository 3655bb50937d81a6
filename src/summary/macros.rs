//! Resolves a name: by the settings, the file's includes, the built-in table, then the whole project.

use super::declared::built_in;
use super::definition::Made;
use super::file::File;
use super::library::Found;
use super::scope::Scope;
use super::wrapper;
use crate::api::{self, Word};
use crate::flow::{self, CallStyle, Callee, Constant, Duty, Event, Meaning, Usage};
use crate::settings::Role;
use crate::source::Span;
use crate::syntax::{Definition, Kind, MacroBody, UnitKind, name_key};

impl<'a> Scope<'a> {
    /// The `#define`s that can be in force at `at`.
    pub fn macros(&self, name: &str, at: u32) -> Found<'a> {
        let mut found = self.library.visible(self.file, name_key(name.as_bytes()), at, |_| true);
        found.retain(|(_, definition)| definition.kind == UnitKind::Macro && Some(name) != self.own_macro);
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
        found
    }

    pub(super) fn resolve(&self, callee: &Callee, search: bool, hops: u8) -> Meaning {
        let name = self.file.source.slice(callee.name);
        let model =
            |declared| self.library.model(declared, callee.arguments).map_or(Meaning::Unknown, Meaning::Wrapper);
        if let Some(declared) = self.library.settings.wrappers.get(name) {
            return model(declared);
        }
        let known = || built_in(name).filter(|_| matches!(callee.style, CallStyle::Plain | CallStyle::Qualified(_)));
        if callee.style == CallStyle::Plain
            && let Some(meaning) = self.expand(&self.macros(name, callee.name.start), callee, hops)
        {
            // The table knows what a well-known macro does in a function that is out of reach.
            let is_understood = !matches!(&meaning, Meaning::Wrapper(summary) if summary.parameters.first().is_some_and(|first| first.duty == Duty::Leaves));
            return known()
                .filter(|declared| !is_understood && declared.role == Role::Check && self.hides_status(&meaning))
                .map_or(meaning, model);
        }
        let functions = self.functions(self.file, callee, self.visible(name));
        if matches!(callee.style, CallStyle::Local(_)) || !functions.is_empty() {
            return self.returned_status(callee, &functions).map_or(Meaning::Function, Meaning::StatusFunction);
        }
        if let Some(declared) = known() {
            return model(declared);
        }
        if search && callee.style == CallStyle::Plain && Some(name) != self.own_macro {
            self.search_macro(name, callee, hops)
        } else {
            Meaning::Unknown
        }
    }

    fn hides_status(&self, meaning: &Meaning) -> bool {
        let escapes = |event: &Event| matches!(event, Event::Use { usage: Usage::Escape, .. });
        matches!(meaning, Meaning::Wrapper(summary) if summary.graph.has(escapes))
    }

    /// A macro that the includes do not reach means what the project's definitions agree on.
    fn search_macro(&self, name: &str, callee: &Callee, hops: u8) -> Meaning {
        let mut found = self.library.anywhere(self.file, name_key(name.as_bytes()));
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
            (Meaning::Wrapper(first), Meaning::Wrapper(other)) => first.digest() == other.digest(),
            (Meaning::Alias(first, _), Meaning::Alias(other, _)) => first.name == other.name,
            _ => false,
        });
        if agree { first } else { Meaning::Unknown }
    }

    /// `None` without any definition.
    fn expand(&self, definitions: &[(&File, &Definition)], callee: &Callee, hops: u8) -> Option<Meaning> {
        let (mut summaries, mut others) = (Vec::new(), Vec::new());
        for &(file, definition) in definitions {
            let meaning = match self.library.macro_summary(file, definition, callee.arguments, self.depth) {
                Made::Summary(summary) => Meaning::Wrapper(summary),
                Made::Alias(target) => match api::get().function(file.source.slice(target)) {
                    Some(function) => Meaning::Alias(function, false),
                    None if hops < 4 => {
                        let callee = Callee { file: file.id, name: target, scope: Span::default(), ..*callee };
                        Scope::new(self.library, file, self.depth).resolve(&callee, false, hops + 1)
                    }
                    None => Meaning::Unknown,
                },
                Made::TooLarge => return Some(Meaning::TooLarge),
                Made::Unusable => Meaning::Unknown,
            };
            match meaning {
                Meaning::Wrapper(summary) => summaries.push((summary, definition)),
                other => others.push(other),
            }
        }
        let name_of =
            |meaning: &Meaning| if let Meaning::Alias(function, false) = meaning { Some(function.name) } else { None };
        let varies = !summaries.is_empty() || others.iter().any(|other| name_of(other) != name_of(&others[0]));
        Some(match others.iter().find(|other| matches!(other, Meaning::Alias(..))).or(others.first()) {
            Some(&Meaning::Alias(function, varied)) => Meaning::Alias(function, varied || varies),
            Some(Meaning::Function) if summaries.is_empty() => Meaning::Function,
            Some(_) => Meaning::Unknown,
            None => Meaning::Wrapper(wrapper::merge(&summaries)?),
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
                _ => flow::literal(code, value).filter(|_| code.kind(value.start) == Kind::Number),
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
