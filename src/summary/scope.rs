//! Resolves the names of one file: by the settings, its includes, the built-in table, then the whole project.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::declared::{self, built_in};
use super::definition::Made;
use super::effects::{by_names, either};
use super::guess::{Hint, Hints, guess};
use super::library::{File, Found, Library};
use super::wrapper;
use crate::api::{self, FamilyId, Function, Word};
use crate::flow::{CallStyle, Callee, Constant, Definitions, Duty, Effects, Meaning, Stop, Summary};
use crate::limits;
use crate::source::Span;
use crate::syntax::{self, Definition, Kind, MacroBody, UnitKind, name_key};

pub struct Scope<'a> {
    pub library: &'a Library,
    pub file: &'a File,
    /// How many macros and helpers lie between the linted code and this.
    depth: u8,
    /// A macro does not expand inside itself.
    own_macro: Option<&'a str>,
    managed_globals: Vec<u64>,
    meanings: RefCell<FxHashMap<(Question, bool), Meaning>>,
    effects: RefCell<FxHashMap<Question, Effects>>,
    includes_legacy_header: OnceCell<Vec<FamilyId>>,
}

/// A callee without its place, so that like calls share an answer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    file: crate::flow::FileId,
    name: u64,
    style: (u8, u64),
    arguments: Option<u32>,
}

impl<'a> Scope<'a> {
    pub fn new(library: &'a Library, file: &'a File, depth: u8) -> Self {
        let (managed_globals, meanings, effects, includes_legacy_header) = Default::default();
        Self { library, file, depth, own_macro: None, managed_globals, meanings, effects, includes_legacy_header }
    }

    pub fn within_macro(self, name: Span) -> Self {
        Self { own_macro: Some(self.file.source.slice(name)), ..self }
    }

    pub fn with_managed_globals(self, managed_globals: Vec<u64>) -> Self {
        Self { managed_globals, ..self }
    }

    fn question(&self, callee: &Callee) -> Question {
        let source = &self.library.file(callee.file).source;
        let key = |span| name_key(source.slice(span).as_bytes());
        let style = match callee.style {
            CallStyle::Plain => (0, key(callee.scope)),
            CallStyle::Qualified(owner) => (1, key(owner)),
            CallStyle::Member(object) => (2, key(object)),
            CallStyle::Local(lambda) => (3, u64::from(lambda.start)),
        };
        Question { file: callee.file, name: key(callee.name), style, arguments: callee.arguments }
    }

    pub fn visible(&self, name: &str) -> Found<'a> {
        self.library.visible(self.file, name_key(name.as_bytes()), |_| true)
    }

    /// A cheap test that spares most names a look-up: a file that shows no CUDA defines none that does.
    pub fn may_involve_cuda(&self, name: &str) -> bool {
        let found = self.library.visible(self.file, name_key(name.as_bytes()), |file| file.skim.mentions_cuda);
        found.iter().any(|(_, definition)| definition.kind == UnitKind::Macro || definition.returns.is_some())
    }

    /// The `#define`s that can be in force at `at`.
    pub fn macros(&self, name: &str, at: u32) -> Found<'a> {
        let mut found = self.visible(name);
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

    fn resolve(&self, callee: &Callee, search: bool, hops: u8) -> Meaning {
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
                .filter(|declared| {
                    !is_understood && declared.role == crate::settings::Role::Check && self.hides_status(&meaning)
                })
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
        let escapes = |event: &crate::flow::Event| {
            matches!(event, crate::flow::Event::Use { usage: crate::flow::Usage::Escape, .. })
        };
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

    /// The functions among `found` that a call written in `file` can mean.
    fn functions(&self, file: &File, callee: &Callee, mut found: Found<'a>) -> Found<'a> {
        let written = |span| file.source.slice(span);
        found.retain(|(_, definition)| {
            let fits = callee
                .arguments
                .is_some_and(|given| definition.arguments.0 <= given && given <= definition.arguments.1);
            definition.kind != UnitKind::Macro && !definition.is_kernel && fits
        });
        let is_in = |scope: Span| {
            move |(home, definition): &(&File, &Definition)| home.source.slice(definition.scope) == written(scope)
        };
        match callee.style {
            CallStyle::Local(_) => found.clear(),
            CallStyle::Member(_) => found.retain(|(_, definition)| definition.is_member),
            CallStyle::Qualified(owner) => found.retain(|found| is_in(owner)(found)),
            CallStyle::Plain if found.iter().any(is_in(callee.scope)) => {
                found.retain(|found| is_in(callee.scope)(found))
            }
            CallStyle::Plain => found.retain(|(_, definition)| !definition.is_member),
        }
        found
    }

    fn returned_status(&self, callee: &Callee, functions: &Found) -> Option<FamilyId> {
        let family = functions.iter().find_map(|(_, definition)| definition.returns)?;
        let mut candidates = functions.iter().filter(|(home, definition)| match callee.style {
            CallStyle::Member(object) => self.is_declared_as(object, home.source.slice(definition.scope)),
            _ => true,
        });
        let mut returns = candidates.by_ref().map(|(_, definition)| definition.returns == Some(family)).peekable();
        (returns.peek().is_some() && returns.all(|same| same)).then_some(family)
    }

    /// Whether this file declares `object` with the type `class`, as a value, pointer, reference or smart pointer.
    fn is_declared_as(&self, object: Span, class: &str) -> bool {
        let (text, object) = (self.file.text(), self.file.source.slice(object));
        let is_whole = |rest: &str| !rest.bytes().next().is_some_and(syntax::is_name_byte);
        !object.is_empty()
            && !class.is_empty()
            && memmem::find_iter(text.as_bytes(), class).take(4096).any(|at| {
                let rest = &text[at + class.len()..];
                let after_type = rest
                    .strip_prefix('<')
                    .and_then(|arguments| arguments.split_once('>'))
                    .map_or(rest, |(_, after)| after);
                let declared = after_type.trim_start_matches([' ', '*', '&', '>']).strip_prefix(object);
                (at == 0 || !syntax::is_name_byte(text.as_bytes()[at - 1]))
                    && is_whole(rest)
                    && declared.is_some_and(is_whole)
            })
    }

    /// The bodies that a call may run, and whether it is at least declared in reach.
    fn bodies(&self, file: &'a File, callee: &Callee, searches_undeclared: bool) -> (Found<'a>, Found<'a>) {
        let key = name_key(file.source.slice(callee.name).as_bytes());
        let declared = self.functions(file, callee, self.library.visible(file, key, |_| true));
        let has_body = |(_, definition): &(&File, &Definition)| definition.kind == UnitKind::Function;
        let mut bodies: Found = declared.iter().copied().filter(has_body).collect();
        if bodies.is_empty()
            && (searches_undeclared || !declared.is_empty())
            && !matches!(callee.style, CallStyle::Local(_))
        {
            bodies = self.functions(file, callee, self.library.anywhere(file, key));
            bodies.retain(|found| has_body(found) && (found.0.is_header() || found.1.is_member || !found.1.is_static));
        }
        (bodies, declared)
    }

    fn find_effects(&self, callee: &Callee) -> Effects {
        let file = self.library.file(callee.file);
        let name = file.source.slice(callee.name);
        if let Some(declared) = self.library.settings.wrappers.get(name) {
            return declared::effects_of(declared);
        }
        if let CallStyle::Local(lambda) = callee.style
            && lambda.start < lambda.end
        {
            return by_names(file, lambda);
        }
        let is_member = matches!(callee.style, CallStyle::Member(_) | CallStyle::Local(_));
        let guessed = |is_declared| guess(name, is_declared, is_member);
        if self.depth >= limits::CALL_DEPTH {
            return guessed(true);
        }
        let if_declared = guessed(true);
        let is_suspect = !is_member && (if_declared.checks_last_error || if_declared.may_stop);
        let (bodies, declared) = self.bodies(file, callee, is_suspect);
        let from_bodies =
            bodies.iter().take(8).map(|(home, body)| self.library.effects_of(home, body, self.depth)).reduce(either);
        let known = || built_in(name).filter(|_| !is_member).map(declared::effects_of);
        let mut effects = from_bodies
            .or_else(known)
            .unwrap_or_else(|| if declared.is_empty() { guessed(false) } else { if_declared });
        if !declared.is_empty() && declared.iter().any(|(_, definition)| definition.never_returns) {
            let throws = effects.stops == Some(Stop::Throw)
                || (bodies.is_empty() && name.to_ascii_lowercase().contains("throw"));
            (effects.stops, effects.may_stop) = (Some(if throws { Stop::Throw } else { Stop::Abort }), true);
        }
        // What a `printf`-like logger asserts is about its format, not about the failure that it reports.
        if bodies.iter().all(|(_, body)| body.arguments.1 == u32::MAX)
            && !bodies.is_empty()
            && !if_declared.may_stop
            && Hints::of(name).has(Hint::Logs)
        {
            effects.may_stop = effects.stops.is_some();
            effects.clears_last_error &= !effects.is_guess;
            effects.checks_last_error &= !effects.is_guess;
        }
        // Without types, a method of this name may belong to another class.
        if let CallStyle::Member(object) = callee.style {
            let is_sure = file.id == self.file.id
                && bodies.iter().any(|(home, body)| self.is_declared_as(object, home.source.slice(body.scope)));
            effects.throws_on_failure &= is_sure;
            effects.is_guess |= !is_sure;
        }
        effects
    }
}

impl Definitions for Scope<'_> {
    fn meaning(&self, callee: &Callee, search: bool) -> Meaning {
        let question = (self.question(callee), search);
        if let Some(known) = self.meanings.borrow().get(&question) {
            return known.clone();
        }
        let meaning = self.resolve(callee, search, 0);
        // A macro that this file defines again means something else at each place.
        let mut own = self
            .file
            .outline()
            .named(question.0.name)
            .filter(|definition| definition.kind == UnitKind::Macro)
            .enumerate();
        if !own.any(|(index, definition)| index > 0 || definition.undefined_at.is_some()) {
            self.meanings.borrow_mut().insert(question, meaning.clone());
        }
        meaning
    }

    fn helper(&self, callee: &Callee, position: u32, family: Option<FamilyId>) -> Option<Arc<Summary>> {
        let (mut bodies, declared) = self.bodies(self.file, callee, !matches!(callee.style, CallStyle::Member(_)));
        // What a function does with a variable number of arguments does not show in its flow.
        if bodies.iter().any(|(_, body)| body.arguments.1 == u32::MAX && body.status_parameter.is_none())
            && Hints::of(self.file.source.slice(callee.name)).has(Hint::Logs)
        {
            return None;
        }
        let takes = |definition: &Definition| {
            definition.status_parameter.filter(|&(at, _)| at == position).map(|(_, family)| family)
        };
        let is_overloaded = declared
            .iter()
            .chain(&bodies)
            .any(|(_, definition)| takes(definition) != bodies.first().and_then(|first| takes(first.1)));
        if is_overloaded {
            let has_exact =
                family.is_some() && declared.iter().chain(&bodies).any(|(_, definition)| takes(definition) == family);
            bodies.retain(|(_, body)| takes(body) == family.filter(|_| has_exact));
            // A macro's argument can be of any family, and the runtime's is the one that the rules follow.
            if family.is_none() && bodies.is_empty() {
                return None;
            }
        }
        let summaries: Option<Vec<_>> =
            bodies.iter().map(|(home, body)| self.library.helper_summary(home, body, position, self.depth)).collect();
        let summaries = summaries?;
        let is_one_file = bodies.iter().all(|(home, _)| home.id == bodies[0].0.id);
        let agree = is_one_file || summaries.iter().all(|summary| summary.digest() == summaries[0].digest());
        let is_sure = !matches!(callee.style, CallStyle::Member(object) if !bodies.iter().all(|(home, body)| self.is_declared_as(object, home.source.slice(body.scope))));
        let variants: Vec<_> = summaries.into_iter().zip(bodies.iter().map(|&(_, body)| body)).collect();
        wrapper::merge(&variants).filter(|_| agree && is_sure)
    }

    fn constant(&self, name: Span) -> Option<Constant> {
        let macros = self.macros(self.file.source.slice(name), name.start);
        let mut codes = macros.iter().map(|(home, definition)| {
            let body = MacroBody::read(home.text(), definition.span, None);
            let code = body.code(home.text());
            let value = code.without_parens(code.all());
            match api::get().word(code.text(value.start)) {
                Some(&Word::Code(family, number)) if value.len() == 1 => Some(Constant::Code(family, number)),
                _ => crate::flow::literal(code, value).filter(|_| code.kind(value.start) == Kind::Number),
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

    fn is_api(&self, function: &Function, name: Span) -> bool {
        let is_legacy = !function.family.unless_included.is_empty() && {
            let legacy = self.includes_legacy_header.get_or_init(|| {
                let files = std::iter::once(self.file)
                    .chain(self.library.reach(self.file).iter().map(|&id| self.library.file(id)));
                let spelled: Vec<&str> = files.flat_map(|file| &file.skim.includes).map(|(path, _)| &**path).collect();
                api::get()
                    .family_ids()
                    .filter(|family| family.unless_included.iter().any(|header| spelled.contains(&header.as_str())))
                    .collect()
            });
            legacy.contains(&function.family)
        };
        // A function of the project's own may share the name and return nothing.
        let key = name_key(self.file.source.slice(name).as_bytes());
        let is_shadowed = || {
            self.file
                .outline()
                .named(key)
                .any(|own| own.kind == UnitKind::Function && own.returns.is_none() && !own.is_member)
        };
        !is_legacy && (function.name.contains(':') || !is_shadowed())
    }

    fn only_logs(&self, callee: &Callee) -> bool {
        let hints = Hints::of(self.file.source.slice(callee.name));
        let does_more = |effects: Effects| {
            effects.stops.is_some() || effects.clears_last_error || (effects.may_stop && !effects.is_guess)
        };
        hints.has(Hint::Describes)
            || (hints.has(Hint::Logs) && !hints.has(Hint::Fatal) && !does_more(self.effects(callee)))
    }

    fn is_managed_global(&self, key: u64) -> bool {
        self.managed_globals.contains(&key)
    }

    fn effects(&self, callee: &Callee) -> Effects {
        let question = self.question(callee);
        if let Some(&known) = self.effects.borrow().get(&question) {
            return known;
        }
        let effects = self.find_effects(callee);
        self.effects.borrow_mut().insert(question, effects);
        effects
    }
}
