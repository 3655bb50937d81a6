//! Adds a check of the last error after a launch.

use super::checks::{Check, Choice, Wanted};
use super::layout::lines_at;
use super::site::Site;
use super::{Fixer, Refusal, insert};
use crate::api::FamilyId;
use crate::index::{File, Question};
use crate::ir::name_key;
use crate::lang::cpp::edit::{self, Checked, Fit};
use crate::limits;
use crate::report::{Edit, Fix};
use crate::rules::{Called, CheckLaunch};
use crate::source::Span;

const ONLY_LOGS: Refusal =
    "the project stops on such failures and has no check for use here, so a line that only logs would be no cure";

impl Fixer<'_> {
    pub(super) fn check_launch(&self, launch: &CheckLaunch) -> Result<Fix, Refusal> {
        let mut site = self.site(launch.code, launch.setting)?;
        site.is_launch = true;
        let fix = |statement: String, Choice { check, include, needs }, is_safe| {
            let edits = self.statement_following(&site, &statement, check.fit)?;
            Ok(Fix { include, needs, ..Fix::new(format!("add `{statement}`"), is_safe, edits) })
        };
        let runtime = self.runtime_at(launch.code.start);
        let family = runtime.unwrap_or(launch.family);
        let settings = self.scope.index.settings.fix.of(family);
        if let Some(statement) = settings.and_then(|it| it.launch_check.as_ref()) {
            return fix(statement.clone(), self.configured_launch_check(statement, family, &site)?, true);
        }
        let kernel = self.source.slice(launch.code).split(['<', '(']).next().unwrap_or_default().trim();
        let own = self.own_check(Wanted::LaunchCheck(family), &site);
        if let Some(choice) = own.filter(|it| it.check.model.is_some() || runtime.is_ok()) {
            return fix(self.last_error_statement(&choice.check, kernel), choice, false);
        }
        let family = runtime?;
        let last_error = family.get().last_error.ok_or("this family records no last error")?;
        self.unmapped(family, None)?;
        let can_read =
            |it: &Choice| !it.check.reaction.pastes && self.keeps_stops(&it.check, Wanted::LaunchCheck(family), &site);
        let configured = settings.and_then(|it| self.configured(it.check_macro.as_deref()?, family, &site));
        let (choice, reader, is_safe) = match configured.filter(can_read) {
            Some(choice) => (choice, &last_error.get, true),
            None if let Some(choice) = self.own_check(Wanted::Check(family), &site).filter(can_read) => {
                (choice, &last_error.get, false)
            }
            None if self.known.stops_on_failure.get_or(family, || self.project_stops_on_failure(family)) => {
                return Err(site.unfit.get().unwrap_or(ONLY_LOGS));
            }
            None => {
                self.require_mapped(family, &last_error.peek)?;
                let called = Called { family, function: Some(&last_error.peek), is_indirect: false };
                (self.log_macro(called, &site)?, &last_error.peek, false)
            }
        };
        let (before, after) = self.brackets(&choice.check);
        fix(format!("{before}{reader}(){after}"), choice, is_safe)
    }

    /// Whether this file, a header of it or a neighbour in its library throws or exits when a call fails.
    fn project_stops_on_failure(&self, family: FamilyId) -> bool {
        let (index, path, success) = (self.scope.index, &self.source.path, family.get().success);
        let stops = |file: &File| file.skim.mentions_cuda && edit::stops_on_failure(file.text(), success);
        let (sources, library) = (index.tree.sources(), self.library_of(path));
        let position = sources.partition_point(|other| other.as_os_str() < path.as_os_str());
        let near = &sources[position.saturating_sub(limits::FIX_NEIGHBOURS)..];
        let near = near.iter().take(2 * limits::FIX_NEIGHBOURS).filter(|other| other.starts_with(library));
        let question = Question("stops on a failure", name_key(success.as_bytes()));
        let uses_library_check = |file: &File| super::libraries::stopping_checks().any(|it| file.text().contains(it));
        self.scope.any_file(question, stops)
            || near.filter_map(|other| index.load(other)).any(|file| {
                self.style.stopping_files.get_or((file.id, family), || stops(file) || uses_library_check(file))
            })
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
