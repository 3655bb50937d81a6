//! Finds the functions that a call can mean, without knowing any types.

use std::sync::Arc;

use super::declared::{self, built_in};
use super::effects::{by_names, either};
use super::file::File;
use super::guess::{Hint, Hints, guess};
use super::library::Found;
use super::scope::Scope;
use super::wrapper;
use crate::api::FamilyId;
use crate::flow::{CallStyle, Callee, Effects, Stop, Summary};
use crate::limits;
use crate::source::Span;
use crate::syntax::{Definition, UnitKind, name_key};

impl<'a> Scope<'a> {
    /// The functions among `found` that a call written in `file` can mean.
    pub(super) fn functions(&self, file: &File, callee: &Callee, mut found: Found<'a>) -> Found<'a> {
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

    pub(super) fn returned_status(&self, callee: &Callee, functions: &Found) -> Option<FamilyId> {
        let family = functions.iter().find_map(|(_, definition)| definition.returns)?;
        let mut candidates = functions.iter().filter(|(home, definition)| match callee.style {
            CallStyle::Member(object) => self.is_declared_as(object, home.source.slice(definition.scope)),
            _ => true,
        });
        let mut returns = candidates.by_ref().map(|(_, definition)| definition.returns == Some(family)).peekable();
        (returns.peek().is_some() && returns.all(|same| same)).then_some(family)
    }

    /// The bodies that a call may run, and whether it is at least declared in reach.
    fn bodies(&self, file: &'a File, callee: &Callee, searches_undeclared: bool) -> (Found<'a>, Found<'a>) {
        let key = name_key(file.source.slice(callee.name).as_bytes());
        let declared = self.functions(file, callee, self.library.visible(file, key, callee.name.start, |_| true));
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

    pub(super) fn find_effects(&self, callee: &Callee) -> Effects {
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

    pub(super) fn find_helper(&self, callee: &Callee, position: u32, family: Option<FamilyId>) -> Option<Arc<Summary>> {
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
}
