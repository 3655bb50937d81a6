//! Gives a discarded status to a check, or to another check than the one that it has.

use super::checks::Wanted;
use super::site::{READ_LATER, Site};
use super::warn::Choice;
use super::{Fixer, Refusal, insert};
use crate::api;
use crate::ir::Dropped;
use crate::lang::cpp::edit::{self, Fit};
use crate::report::{Edit, Fix};
use crate::rules::{Called, Intent, Wrap};
use crate::source::Span;

const NO_CHECK: Refusal = "no check of the project's that takes a status fits here: name one in `fix.check-macro`";

impl Fixer<'_> {
    pub(super) fn wrap(&self, wrap: &Wrap) -> Result<Fix, Refusal> {
        let (site, called) = (self.site(wrap.expression, wrap.setting)?, self.as_spelled(wrap));
        called.function.map_or(Ok(()), |function| self.require_status(function))?;
        if self.has_directive(wrap.expression) {
            return Err("a preprocessor line inside the call cannot be a macro's argument");
        }
        let warn = || self.warn_macro(called, &site).and_then(|choice| self.surround(wrap, &site, choice, true));
        let is_recorded = called.family.status.last_error.is_some();
        let may_warn = || !is_recorded || !self.may_be_read(&site);
        match wrap.intent {
            Intent::Release => warn(),
            Intent::Optional | Intent::Tolerant if may_warn() => warn(),
            Intent::Tolerant => {
                Err("a later check may rely on this failure, and a new one would stop code that is meant to go on")
            }
            _ if let Some(fix) = self.with_own_check(wrap, called, &site) => Ok(fix),
            Intent::Checked => Err(NO_CHECK),
            _ if let Some(fix) = is_recorded.then(|| self.with_check_after(wrap, called, &site)).flatten() => Ok(fix),
            _ if may_warn() => warn(),
            _ => Err(READ_LATER),
        }
    }

    /// hipCUB has CUB's names, and HIP's statuses.
    fn as_spelled(&self, wrap: &Wrap) -> Called {
        let is_hipcub = self.source.slice(wrap.expression).trim_start_matches(':').starts_with("hipcub");
        let hip = api::get().family("hip").filter(|_| is_hipcub);
        Called { family: hip.unwrap_or(wrap.called.family), ..wrap.called }
    }

    fn with_own_check(&self, wrap: &Wrap, called: Called, site: &Site) -> Option<Fix> {
        let (family, settings) = (called.family.status, self.scope.index.settings.fix.of(called.family));
        let configured = settings.and_then(|it| self.configured(it.check_macro.as_deref()?, family, site));
        let configured = configured.filter(|choice| self.keeps_stops(&choice.check, Wanted::Check(family), site));
        configured.and_then(|choice| self.surround(wrap, site, choice, true).ok()).or_else(|| {
            // A check that pastes onto the name calls through the project's own table of functions.
            let check = self.own_check(Wanted::Check(family), site).filter(|check| !check.reaction.pastes)?;
            self.surround(wrap, site, check.into(), false).ok()
        })
    }

    /// Some projects have no check but one of the last error, and put that after each call.
    fn with_check_after(&self, wrap: &Wrap, called: Called, site: &Site) -> Option<Fix> {
        let is_statement = matches!(wrap.position, Dropped::Statement(_)) && called.function.is_some();
        let check = is_statement.then(|| self.own_check(Wanted::LastErrorCheck(called.family.status), site))??;
        let statement = self.last_error_statement(&check, called.function?);
        let edits = self.statement_following(site, &statement, check.fit).ok()?;
        check.reaction.stops.then(|| Fix::new(format!("add `{statement}`"), false, edits))
    }

    fn surround(&self, wrap: &Wrap, site: &Site, choice: Choice, safe: bool) -> Result<Fix, Refusal> {
        let (text, statement) = (&self.source.text, wrap.setting.statement);
        let (mut before, mut after) = self.brackets(&choice.check);
        if edit::needs_parentheses(text, wrap.expression) {
            (before, after) = (before + "(", format!("){after}"));
        }
        let tail = statement
            .contains(wrap.whole)
            .then(|| self.source.slice(Span { start: wrap.whole.end, ..statement }).trim());
        let is_alone = statement.start == wrap.whole.start
            && !matches!(wrap.position, Dropped::Expression if !site.around.is_macro);
        let room = match tail.filter(|_| is_alone) {
            _ if let Dropped::Statement(in_block) = wrap.position => {
                if in_block {
                    Fit::InBlock
                } else {
                    Fit::Statement
                }
            }
            Some(";") if wrap.setting.in_block => Fit::InBlock,
            Some(";") => Fit::Statement,
            Some("")
                if !self.users(site).is_in_expression
                    && self.source.slice(Span { start: statement.end, ..site.around.callable }).trim().is_empty() =>
            {
                Fit::Statement
            }
            _ => Fit::Expression,
        };
        let needs_braces = choice.check.fit > room;
        if needs_braces && (!is_alone || tail != Some(";")) {
            return Err("the macro is a statement, and this call is part of an expression: put it on its own");
        }
        let opening = Edit {
            span: Span { end: wrap.expression.start, ..wrap.whole },
            text: format!("{}{before}", if needs_braces { "{ " } else { "" }),
        };
        let mut edits = vec![opening, Edit { span: Span { start: wrap.expression.end, ..wrap.whole }, text: after }];
        let shift = edits[0].text.len().saturating_sub(edits[0].span.range().len());
        edits.splice(1..1, self.realigned(wrap.expression, shift));
        edits.extend(needs_braces.then(|| insert(statement.end, " }")));
        let fix = Fix::new(format!("wrap it in `{}`", choice.check.name), safe, edits);
        Ok(Fix { include: choice.include, needs: choice.needs, ..fix })
    }

    pub(super) fn swap_check(&self, wrap: &Wrap) -> Result<Fix, Refusal> {
        let (site, called) = (self.site(wrap.expression, wrap.setting)?, self.as_spelled(wrap));
        edit::sole_wrapper(&self.source.text, wrap.setting.statement, wrap.expression)
            .ok_or("the check is more than one wrapper around the call")?;
        let (choice, title): (Choice, _) = match wrap.intent {
            Intent::Release => (self.warn_macro(called, &site)?, "which does not throw"),
            _ => (
                self.own_check(Wanted::Exact(called.family.status), &site).ok_or(NO_CHECK)?.into(),
                "which is of the right family",
            ),
        };
        let name = choice.check.name;
        let fix = self.surround(wrap, &site, choice, false)?;
        Ok(Fix { title: format!("use `{name}`, {title}").into(), ..fix })
    }
}
