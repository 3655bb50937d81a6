//! Finds the macros of a file that a fix could use: checks, launch checks, and those that only warn.

use std::sync::Arc;

use super::Fixer;
use super::header::MARK;
use crate::analysis::Reaction;
use crate::api::{self, FamilyId};
use crate::index::{File, Scope, built_in};
use crate::ir::{Callee, Lookup, Name};
use crate::lang::cpp::syntax::{Definition, MacroBody, UnitKind};
use crate::lang::cpp::{Meaning, Resolver};
use crate::limits;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub name: Name,
    /// Where its last definition ends.
    pub end: u32,
    /// Else it checks the last error.
    pub takes_status: bool,
    pub is_generated: bool,
    pub reaction: Reaction,
}

impl<'a> Fixer<'a> {
    /// In the order of the source.
    pub(super) fn candidates(&self, file: &File) -> Arc<[Candidate]> {
        if !file.skim.mentions_cuda && !file.source.path.ends_with(super::header::FILE_NAME) {
            return Arc::default();
        }
        self.style.candidates.get_or(file.id, || self.find_candidates(file))
    }

    fn find_candidates(&self, file: &File) -> Arc<[Candidate]> {
        let mentions = |word: &str| memchr::memmem::find(file.text().as_bytes(), word.as_bytes()).is_some();
        if !mentions("define") || !["Success", "SUCCESS", "Error", MARK].into_iter().any(mentions) {
            return Arc::default();
        }
        let is_function_like =
            |it: &&Definition| it.kind == UnitKind::Macro && file.text()[it.name.end as usize..].starts_with('(');
        let with_parameters = |definition: &'_ Definition| {
            let body = MacroBody::read(file.text(), definition.span, None);
            body.parameters.filter(|&count| count <= 1 || (count == 2 && body.is_variadic))
        };
        let macros = file.outline().all().filter(is_function_like).filter_map(|it| Some((it, with_parameters(it)?)));
        let scope = self.summaries.scope(file.id);
        let candidate = |(definition, parameters): (&Definition, usize)| {
            let (name, takes_status) = (Name::of(file.source.slice(definition.name)), parameters > 0);
            let is_generated = file.source.slice(definition.span).contains(MARK);
            let reaction = match is_generated {
                true => Reaction::default(),
                false if api::get().word(name.text()).is_some() => return None,
                false => self.read_reaction(
                    &scope,
                    name,
                    definition.span.end,
                    u32::from(takes_status),
                    takes_status.then_some(None),
                )?,
            };
            (is_generated
                || reaction.family.is_some()
                || (reaction.stops && api::Hints::of(name.text()).has(api::Hint::Gpu)))
            .then_some(Candidate { name, end: definition.span.end, takes_status, is_generated, reaction })
        };
        let mut found: Vec<Candidate> = macros.take(limits::FIX_CANDIDATES).filter_map(candidate).collect();
        found.reverse();
        found.dedup_by_key(|candidate| candidate.name);
        found.sort_by_key(|candidate| candidate.end);
        found.into()
    }

    /// What `name` does at `at`: with a status of this family in its first argument, or without one to the last error.
    pub(super) fn reaction(&self, name: Name, at: u32, arguments: u32, family: Option<FamilyId>) -> Option<Reaction> {
        let key = (name, self.definition_key(name, at), arguments, family);
        self.known.reactions.get_or(key, || match self.own_namesake(name) {
            Some((header, it)) => {
                self.read_reaction(&self.summaries.scope(header.id), name, it.span.end, arguments, family.map(Some))
            }
            None => self.read_reaction(self.scope, name, at, arguments, family.map(Some)),
        })
    }

    /// A header that leans on its includer may mean the project's own macro by a well-known name.
    fn own_namesake(&self, name: Name) -> Option<(&'a File, &'a Definition)> {
        built_in(name.text()).filter(|_| self.scope.file.is_header() && self.scope.visible(name.text()).is_empty())?;
        let found = self.scope.index.anywhere(self.scope.file, name.key()).into_iter();
        found
            .filter(|(file, it)| file.is_header() && it.kind == UnitKind::Macro)
            .max_by_key(|(file, _)| file.nearness(&self.source.path))
    }

    /// Differs between two places where the name means different macros.
    pub(super) fn definition_key(&self, name: Name, at: u32) -> u32 {
        let own = self.scope.file.outline().named_before(name.key(), at).filter(|it| it.name.start <= at);
        own.last().map_or(0, |it| it.undefined_at.filter(|&end| end <= at).unwrap_or(it.name.start))
    }

    fn read_reaction(
        &self,
        scope: &Scope,
        name: Name,
        at: u32,
        arguments: u32,
        status: Option<Option<FamilyId>>,
    ) -> Option<Reaction> {
        let callee =
            Callee { file: scope.file.id, name, lookup: Lookup::InScope(Name::NONE), arguments: Some(arguments) };
        let hints = api::Hints::of(name.text());
        let is_named_as_check = hints.is_about_errors() || (hints.has(api::Hint::Gpu) && !hints.only_logs());
        match (scope.meaning(&callee, at, true), status) {
            // A macro such as `DEFER` or `TIMED` is given a call too, and does nothing known with its status.
            (Meaning::Wrapper(wrapper), Some(_)) => self.summaries.reaction(&wrapper).filter(|it| {
                it.family.is_some() || it.stops || is_named_as_check || wrapper.parameters[0].is_branched_on
            }),
            (Meaning::Wrapper(wrapper), None) => self.summaries.last_error_reaction(&wrapper.graph, true),
            (Meaning::Alias(..) | Meaning::TooLarge | Meaning::Class, _) => None,
            (_, None) => self.summaries.last_error_reaction_of(&callee),
            (meaning, Some(family)) => match scope.helper(&callee, 0, family) {
                Some(helper) => self.summaries.reaction(&helper),
                None => is_named_as_check.then(|| Reaction::unknown(matches!(meaning, Meaning::Unknown))),
            },
        }
    }
}
