//! Gives a discarded status to a check, or to another check than the one that it has.

use super::checks::{Choice, Wanted};
use super::site::Site;
use super::{Fixer, Refusal, insert};
use crate::api;
use crate::ir::Dropped;
use crate::lang::cpp::edit::{self, CheckUse, Checked, Fit};
use crate::report::{Edit, Fix};
use crate::rules::{Called, Intent, Wrap};
use crate::source::Span;

const NO_CHECK: Refusal = "the project has no check for this library that fits here";

impl Fixer<'_> {
    pub(super) fn wrap(&self, wrap: &Wrap) -> Result<Fix, Refusal> {
        let (site, called) = (self.site(wrap.expression, wrap.setting)?, self.as_spelled(wrap));
        called.function.map_or(Ok(()), |function| self.require_status(function))?;
        if self.has_directive(wrap.expression) {
            return Err("a preprocessor line inside the call cannot be a macro's argument");
        }
        let choice = match wrap.intent {
            Intent::Release => self.warn_macro(called, &site)?,
            Intent::Required | Intent::Checked if let Some(fix) = self.with_own_check(wrap, called, &site) => {
                return Ok(fix);
            }
            Intent::Required if let Some(fix) = self.with_check_after(wrap, called, &site) => return Ok(fix),
            Intent::Checked if self.is_followed_by_check(wrap.setting.statement) => {
                return Err("the project's check of the last error follows, and none that takes a status fits here");
            }
            _ => self.log_macro(called, &site)?,
        };
        self.surround(wrap, &site, choice, true)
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
            let choice = self.own_check(Wanted::Check(family), site).filter(|it| !it.check.reaction.pastes)?;
            self.surround(wrap, site, choice, false).ok()
        })
    }

    /// Some projects have no check but one of the last error, and put that after each call.
    fn with_check_after(&self, wrap: &Wrap, called: Called, site: &Site) -> Option<Fix> {
        let (family, function) = (called.family.status, called.function?);
        if family.last_error.is_none() || !matches!(wrap.position, Dropped::Statement(_)) {
            return None;
        }
        let Choice { check, include, .. } =
            self.own_check(Wanted::LastErrorCheck(family), site).filter(|it| it.check.reaction.stops)?;
        let statement = self.last_error_statement(&check, function);
        let edits = self.statement_following(site, &statement, check.fit).ok()?;
        Some(Fix { include, ..Fix::new(format!("add `{statement}`"), false, edits) })
    }

    /// Whether a statement like `CHECK_LAST();` comes next.
    fn is_followed_by_check(&self, statement: Span) -> bool {
        let is_next = |used: &CheckUse| !self.parsed.has_token_in(Span { start: statement.end, end: used.path.start });
        self.habits()
            .iter()
            .filter(|habit| habit[0].checked == Checked::Nothing)
            .any(|habit| habit.get(habit.partition_point(|used| used.path.start < statement.end)).is_some_and(is_next))
    }

    fn surround(&self, wrap: &Wrap, site: &Site, choice: Choice, safe: bool) -> Result<Fix, Refusal> {
        let (text, statement) = (&self.source.text, wrap.setting.statement);
        let (mut before, mut after) = self.brackets(&choice.check);
        if edit::needs_parentheses(text, wrap.expression) {
            (before, after) = (before + "(", format!("){after}"));
        }
        if self.yields_to_user(wrap.whole, site) {
            return Err("a use of this macro takes the call's status as its value");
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

    /// As in `status = FREE(p);` after `#define FREE(p) cudaFree(p);`.
    fn yields_to_user(&self, code: Span, site: &Site) -> bool {
        let is_first = || !self.source.slice(Span { end: code.start, ..site.around.callable }).contains([';', '{']);
        site.around.is_macro && self.users(site).is_operand && is_first()
    }

    pub(super) fn swap_check(&self, wrap: &Wrap) -> Result<Fix, Refusal> {
        let (site, called) = (self.site(wrap.expression, wrap.setting)?, self.as_spelled(wrap));
        edit::sole_wrapper(&self.source.text, wrap.setting.statement, wrap.expression)
            .ok_or("the check is more than one wrapper around the call")?;
        let (choice, title): (Choice, _) = match wrap.intent {
            Intent::Release => (self.warn_macro(called, &site)?, "which does not throw"),
            _ => (
                self.own_check(Wanted::Exact(called.family.status), &site).ok_or(NO_CHECK)?,
                "which is of the right family",
            ),
        };
        let name = choice.check.name;
        let fix = self.surround(wrap, &site, choice, false)?;
        Ok(Fix { title: format!("use `{name}`, {title}").into(), ..fix })
    }
}
