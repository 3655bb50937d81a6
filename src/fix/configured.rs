//! The macros that the settings name. The settings vouch for the names that they use, but not for their way out.

use super::checks::{Check, Choice, Wanted};
use super::fits::HIDES_FAILURE;
use super::site::Site;
use super::{Fixer, Refusal};
use crate::analysis::Reaction;
use crate::api::FamilyId;
use crate::index::File;
use crate::ir::Name;
use crate::lang::cpp::edit::Parallel;
use crate::lang::cpp::syntax::Definition;
use crate::report::Edit;

const UNDEFINED: Refusal = "the macro that the settings name is not defined here, and its header cannot be included";

impl Fixer<'_> {
    /// A macro that takes a status, if it fits.
    pub(super) fn configured(&self, name: &str, family: FamilyId, site: &Site) -> Option<Choice> {
        let name = Name::of(name);
        let choice =
            self.if_configured_fits(name, self.reaction(name, site.code.start, 1, Some(family)), 1, family, site);
        choice.inspect_err(|&reason| site.unfit.set(site.unfit.get().or(Some(reason)))).ok()
    }

    pub(super) fn configured_launch_check(
        &self,
        statement: &str,
        family: FamilyId,
        site: &Site,
    ) -> Result<Choice, Refusal> {
        let (name, arguments) = statement.split_once('(').unwrap_or((statement, ")"));
        let (name, count) = (Name::of(name.trim()), u32::from(arguments.trim() != ")"));
        let given = arguments.contains("LastError").then_some(family);
        let choice =
            self.if_configured_fits(name, self.reaction(name, site.code.start, count, given), count, family, site)?;
        let is_unread = choice.check.reaction.family.is_none();
        (is_unread || self.keeps_stops(&choice.check, Wanted::LaunchCheck(family), site))
            .then_some(choice)
            .ok_or(HIDES_FAILURE)
    }

    fn if_configured_fits(
        &self,
        name: Name,
        reaction: Option<Reaction>,
        arguments: u32,
        family: FamilyId,
        site: &Site,
    ) -> Result<Choice, Refusal> {
        let (at, reaction) = (site.code.start, reaction.filter(|it| it.family.is_some()).unwrap_or_default());
        let habits = self
            .habits()
            .iter()
            .filter(|it| self.source.slice(it[0].name) == name.text() && it[0].arguments == arguments);
        let model = habits
            .flatten()
            .min_by_key(|used| (!site.around.callable.contains(used.path), used.path.start.abs_diff(at)));
        let needs = self.needs(name, at);
        let check = Check { name, fit: needs.fit, reaction, model: model.copied() };
        let depends_on_place = reaction.may_return
            || reaction.may_jump
            || site.around.parallel != Parallel::No
            || !needs.variables.is_empty()
            || !needs.members.is_empty();
        if depends_on_place && reaction.family.is_some() {
            self.require_in_scope(&check, site)?;
        }
        self.require_usable(&check, site, depends_on_place && reaction.family.is_some())?;
        Ok(Choice { check, include: self.include_for(name, family, site)?, needs: None })
    }

    /// The `#include` that brings the macro, if the file lacks it. One that the project does not define is taken to be in reach.
    fn include_for(&self, name: Name, family: FamilyId, site: &Site) -> Result<Option<Edit>, Refusal> {
        let (index, own, at) = (self.scope.index, self.scope.file, site.code.start);
        let conditionals = &self.parsed.conditionals;
        let is_sure = |start: u32| start < at && self.holds_at(conditionals.requirements(self.arm_at(start)), at);
        let is_used = self
            .habits()
            .iter()
            .any(|habit| self.source.slice(habit[0].name) == name.text() && is_sure(habit[0].path.start));
        let in_sight = self.scope.visible(name.text());
        let is_defined = |&(file, definition): &(&File, &Definition)| match file.id == own.id {
            true => definition.name.start < at,
            false => self.has_reached(file, at),
        };
        if is_used || in_sight.iter().any(is_defined) {
            return Ok(None);
        }
        if in_sight.iter().any(|(file, _)| file.id == own.id) {
            return Err(UNDEFINED);
        }
        let definers = in_sight.into_iter().chain(index.anywhere(own, name.key())).map(|(file, _)| file);
        let header = definers
            .filter(|file| file.is_header())
            .max_by_key(|file| (own.nearness(&file.source.path), &file.source.path));
        let is_for_cpp = |file: &File| file.source.path.extension().is_some_and(|extension| extension != "h");
        if header.is_some_and(|header| index.includes_file(header, own.id) || (is_for_cpp(header) && self.is_c())) {
            return Err(UNDEFINED);
        }
        match (index.settings.fix.of(family).and_then(|it| it.include.as_deref()), header) {
            (Some(spelled), _) => self.include_line(spelled, at),
            (None, Some(header)) => self.include_line(&self.spelled(&header.source.path)?, at),
            (None, None) => Ok(None),
        }
    }
}
