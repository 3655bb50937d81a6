//! Chooses a macro that logs a failure and carries on: the settings', then the project's own, then a generated one.

use std::sync::Arc;

use super::checks::{Check, Choice, Wanted};
use super::header::{ALTERNATE_PREFIX, Form, MARK};
use super::site::Site;
use super::{Fixer, Refusal};
use crate::analysis::Reaction;
use crate::index::File;
use crate::ir::Name;
use crate::lang::cpp::edit::{self, Fit, Parallel};
use crate::lang::cpp::syntax::{Definition, UnitKind};
use crate::report::GeneratedMacro;
use crate::rules::Called;

const CLASH: Refusal =
    "the code gives its own meaning to a name of `<stdio.h>` or `<errno.h>`, which a generated macro needs";

impl Fixer<'_> {
    /// One that also clears the error, as only a failed release may be.
    pub(super) fn warn_macro(&self, called: Called, site: &Site) -> Result<Choice, Refusal> {
        let (family, settings) = (called.family.status, self.scope.index.settings.fix.of(called.family));
        let named = settings.and_then(|it| it.warn_macro.as_deref());
        let configured = named.and_then(|name| self.configured(name, family, site));
        match configured.or_else(|| self.own_check(Wanted::Warning(family), site)) {
            Some(choice) => Ok(choice),
            None if family.has_numeric_status() => self.generated(self.warn_form(called), called, site),
            None if settings.is_some_and(|it| named.is_some() || it.check_macro.is_some()) => {
                Err(site.unfit.get().unwrap_or(
                    "the project's macros do not fit here, and a generated one cannot test this type of status",
                ))
            }
            None => Err("a generated macro cannot test this type of status: name your own under `[fix.FAMILY]`"),
        }
    }

    /// One that leaves the error recorded, so that whatever stopped on it still stops.
    pub(super) fn log_macro(&self, called: Called, site: &Site) -> Result<Choice, Refusal> {
        let family = if called.family.warn.is_some() { called.family } else { called.family.status };
        if family.status.last_error.is_none() {
            return self.warn_macro(called, site);
        }
        let has_runtime = site.is_launch || self.require_runtime(family, site.code.start, called.is_indirect).is_ok();
        let has_names = has_runtime && self.unmapped(family, called.function).is_ok();
        self.generated(if has_names { Form::Log(family) } else { Form::WarnByNumber }, called, site)
    }

    fn warn_form(&self, Called { family, function, is_indirect }: Called) -> Form {
        let family = if family.warn.is_some() { family } else { family.status };
        // A function of the project's own may come without the library that knows the name of its status.
        let has_library = |called: &'static str| {
            !is_indirect
                && self.unmapped(family, Some(called)) == Ok(Vec::new())
                && !self.may_lack_library(family, called)
        };
        match family.warn.is_some() && (family.last_error.is_some() || function.is_some_and(has_library)) {
            true => Form::Warn(family),
            false => Form::WarnByNumber,
        }
    }

    pub(super) fn generated(&self, form: Form, called: Called, site: &Site) -> Result<Choice, Refusal> {
        let at = site.code.start;
        let prints = !matches!(form, Form::Clear(_));
        if prints && site.around.parallel == Parallel::ListsVariables {
            return Err("a warning would name `stderr`, which a `default(none)` region does not list");
        }
        let unmapped = match form {
            Form::Warn(family) | Form::Log(family) | Form::Clear(family) if family.status.last_error.is_some() => {
                // Whatever compiles a launch declares the runtime.
                if !site.is_launch {
                    self.require_runtime(family, at, called.is_indirect)?;
                }
                self.unmapped(family, called.function)?
            }
            _ => Vec::new(),
        };
        let uses_unmapped = |file: &File, name: Name| {
            let mut words = file.outline().named(name.key()).flat_map(|it| edit::names(file.text(), it.span));
            words.any(|word| unmapped.contains(&word))
        };
        let check = |name: Name, fit: Fit| Check { name, fit, reaction: Reaction::default(), model: None };
        if prints && self.hides_printing() {
            return Err(CLASH);
        }
        let usual = form.name();
        for reached in self.reached(at) {
            let is_it = |it: &super::candidates::Candidate| {
                it.is_generated
                    && it.name.text().ends_with(&usual)
                    && self.is_defined_by(reached.file, it.name, at)
                    && !self.may_be_undefined(it.name)
                    && !uses_unmapped(reached.file, it.name)
            };
            if let Some(known) = self.candidates(reached.file).iter().find(|it| is_it(it)) {
                return Ok(check(known.name, form.fit()).into());
            }
        }
        if self.clashes(self.scope.file) {
            return Err(CLASH);
        }
        let home = self.home(site)?;
        let names =
            [format!("{}{usual}", home.prefix), format!("{ALTERNATE_PREFIX}{usual}")].map(|name| Name::of(&name));
        let is_free = |name: &Name| {
            !self.is_taken(*name)
                && !self.may_be_undefined(*name)
                && home.file.is_none_or(|file| !uses_unmapped(file, *name))
        };
        let name =
            names.into_iter().find(is_free).ok_or("the project uses both names that the generated macro can have")?;
        let include = home.spelled.as_deref().map(|spelled| self.include_line(spelled, at)).transpose()?.flatten();
        let licence =
            || self.known.licence.get_or_init(|| edit::licence_comment(self.source, self.parsed).into()).clone();
        let generated = GeneratedMacro {
            name: name.to_string(),
            form,
            unmapped,
            existing: home.file.map(|file| file.source.clone()),
            after: home.after,
            licence: home.file.is_none().then(licence).unwrap_or_default(),
            header: home.path,
        };
        Ok(Choice { check: check(name, form.fit()), include, needs: Some(Arc::new(generated)) })
    }

    pub(super) fn is_generated(&self, name: Name, at: u32) -> bool {
        self.scope
            .macros(name.text(), at)
            .iter()
            .any(|(file, definition)| file.source.slice(definition.span).contains(MARK))
    }

    fn is_taken(&self, name: Name) -> bool {
        self.known.taken_names.get_or(name, || {
            let is_foreign = |(file, it): &(&File, &Definition)| {
                it.kind != UnitKind::Macro || !file.source.slice(it.span).contains(MARK)
            };
            let elsewhere = self.scope.index.anywhere(self.scope.file, name.key());
            self.scope.visible(name.text()).iter().any(is_foreign)
                || elsewhere.iter().filter(|(file, _)| file.is_header()).any(is_foreign)
        })
    }
}
