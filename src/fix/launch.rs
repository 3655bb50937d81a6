//! Adds a check of the last error after a launch.

use super::checks::{Check, Wanted};
use super::layout::lines_at;
use super::site::Site;
use super::warn::Choice;
use super::{Fixer, Refusal, insert};
use crate::analysis::Later;
use crate::lang::cpp::edit::{self, Checked, Fit};
use crate::report::{Edit, Fix};
use crate::rules::{Called, CheckLaunch};
use crate::source::Span;

const READ_LATER: Refusal = "a later check of the last error may rely on this launch's, and no launch check of the \
                             project's fits here: name one in `fix.launch-check`";

impl Fixer<'_> {
    pub(super) fn check_launch(&self, launch: &CheckLaunch) -> Result<Fix, Refusal> {
        let mut site = self.site(launch.code, launch.setting)?;
        site.is_launch = true;
        if launch.setting.later.is_some_and(Later::is_read_at_once) {
            return Err("a check follows, but only in some builds: give it to all of them");
        }
        let fix = |statement: String, fit, include, needs| {
            let edits = self.statement_following(&site, &statement, fit)?;
            Ok(Fix { include, needs, ..Fix::new(format!("add `{statement}`"), false, edits) })
        };
        let runtime = self.runtime_at(launch.code.start);
        let family = runtime.unwrap_or(launch.family);
        if let Some(statement) = self.scope.index.settings.fix.of(family).and_then(|it| it.launch_check.as_ref()) {
            let Choice { check, include, .. } = self.configured_launch_check(statement, family, &site)?;
            return fix(statement.clone(), check.fit, include, None);
        }
        let kernel = self.source.slice(launch.code).split(['<', '(']).next().unwrap_or_default().trim();
        if let Some(check) =
            self.own_check(Wanted::LaunchCheck(family), &site).filter(|it| it.model.is_some() || runtime.is_ok())
        {
            return fix(self.last_error_statement(&check, kernel), check.fit, None, None);
        }
        let family = runtime?;
        let getter = &family.get().last_error.ok_or("this family records no last error")?.get;
        self.unmapped(family, None)?;
        let configured = self
            .scope
            .index
            .settings
            .fix
            .of(family)
            .and_then(|it| self.configured(it.check_macro.as_deref()?, family, &site));
        let own = configured.or_else(|| self.own_check(Wanted::Check(family), &site).map(Choice::from));
        let Choice { check, include, needs } = match own
            .filter(|it| !it.check.reaction.pastes && self.keeps_stops(&it.check, Wanted::LaunchCheck(family), &site))
        {
            Some(choice) => choice,
            None if self.may_be_read(&site) => return Err(READ_LATER),
            None => self.warn_macro(Called { family, function: Some(getter), is_indirect: false }, &site)?,
        };
        let (before, after) = self.brackets(&check);
        fix(format!("{before}{getter}(){after}"), check.fit, include, needs)
    }

    /// A use of `check`, without its semicolon. A message that it takes names `what` has failed.
    pub(super) fn last_error_statement(&self, check: &Check, what: &str) -> String {
        let (before, after) = self.brackets(check);
        let is_plain =
            !what.is_empty() && what.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte));
        let first = match check.model.map(|used| (used.checked, self.source.slice(used.first))) {
            Some((Checked::Nothing, first)) if first.starts_with('"') => {
                format!("\"{} failed\"", if is_plain { what } else { "launch" })
            }
            Some((_, first)) => first.to_owned(),
            None => String::new(),
        };
        format!("{before}{first}{after}")
    }

    /// For a statement that each arm of an `#if` ends in its own way.
    fn after_each_ending(&self, whole: Span, statement: &str) -> Result<Vec<Edit>, Refusal> {
        let (conditionals, arm) = (&self.parsed.conditionals, self.arm_at(whole.end - 1));
        let last = conditionals.arm_at(conditionals.group_end(arm) - 1);
        let rest = Span { start: whole.end, end: conditionals.arms[last].span.end };
        let ends = self.source.slice(rest).matches(';').count();
        let later_arms = conditionals
            .arms
            .iter()
            .filter(|it| it.parent == conditionals.arms[arm].parent && rest.contains(it.span))
            .count();
        if conditionals.arms[arm].parent != self.arm_at(whole.start) || ends != later_arms {
            return Err("a preprocessor line splits the launch");
        }
        let at = self.source.next_line(conditionals.group_end(arm));
        Ok(vec![lines_at(
            self.source,
            at,
            &format!("{}{statement}\n", self.layout(whole.start).indent_at(whole.start)),
        )])
    }

    /// The edits that run `statement` right after the site's code.
    pub(super) fn statement_following(&self, site: &Site, statement: &str, fit: Fit) -> Result<Vec<Edit>, Refusal> {
        let (code, whole) = (site.code, site.setting.statement);
        let tail = (whole.start == code.start)
            .then(|| self.source.slice(Span { start: code.end, end: whole.end.max(code.end) }).trim());
        let ends_macro = site.around.is_macro
            && self
                .source
                .slice(Span { start: whole.end.min(site.around.callable.end), ..site.around.callable })
                .trim()
                .is_empty();
        let statement = if fit == Fit::InOwnBlock { format!("{{ {statement}; }}") } else { format!("{statement};") };
        match tail {
            _ if self.source.text[whole.end as usize..].trim_start().starts_with(&statement) => {
                Err("that check follows already")
            }
            Some(";") if site.setting.in_block && self.arm_at(whole.start) != self.arm_at(whole.end - 1) => {
                self.after_each_ending(whole, &statement)
            }
            Some(";") if site.setting.in_block => Ok(vec![self.statement_after(whole, &statement)]),
            _ if self.has_directive(code) => Err("a preprocessor line splits the launch"),
            Some(";") => Ok(self.in_braces(whole, &statement)),
            _ if self.source.slice(code).ends_with('>') => Err("the macro's user supplies the launch's arguments"),
            Some("") if ends_macro && !self.users(site).is_in_expression && edit::is_call(&self.source.text, code) => {
                Ok(vec![insert(code.start, "do { "), insert(code.end, format!("; {statement} }} while (0)"))])
            }
            _ => Err("the launch is part of an expression, so no statement fits after it"),
        }
    }
}
