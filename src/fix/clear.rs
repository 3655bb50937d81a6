//! Clears the last error on every failing path and on no other, in the plainest way that fits the code.

use super::header::Form;
use super::site::Site;
use super::{Fixer, Refusal, insert};
use crate::analysis::Later;
use crate::ir::Branch;
use crate::lang::cpp::edit;
use crate::limits;
use crate::report::{Edit, Fix};
use crate::rules::Clear;
use crate::source::Span;

impl Fixer<'_> {
    pub(super) fn clear(&self, clear: &Clear) -> Result<Fix, Refusal> {
        let (called, site) = (clear.called, self.site(clear.origin, clear.setting)?);
        let getter = &called.family.get().last_error.ok_or("this family records no last error")?.get;
        self.require_runtime(called.family, clear.origin.start, called.is_indirect)?;
        let unmapped = self.unmapped(called.family, called.function)?;
        let stops = |branch: Branch| {
            edit::names(&self.source.text, branch.then).iter().any(|word| ["exit", "abort"].contains(word))
        };
        if clear.branch.is_some_and(|branch| branch.then_is_equal && branch.otherwise.is_none() && stops(branch)) {
            return Err("the program ends where the call succeeds, so the test may be the wrong way round");
        }
        let only_at_once = clear.is_expected || clear.exits_early;
        if clear.setting.later.is_some_and(|later| later.is_read_here(only_at_once)) {
            return Err("the code goes on to read the last error, and a clear would hide this failure from that check");
        }
        let is_safe = clear.carries_on && (clear.is_harmless || !self.may_pass_on(clear));
        if !is_safe && self.is_read_by_users(clear, &site, only_at_once) {
            return Err(
                "code that uses this goes on to read the last error, and a clear would hide the failure from it",
            );
        }
        let statement = format!("(void){getter}();");
        let fix = |edits| Fix::new(format!("add `{statement}` where it fails"), is_safe, edits);
        if let Some(edit) = self.after_last_read(clear, &statement) {
            return Ok(fix(vec![edit]));
        }
        if clear.last_read.is_some() {
            return Err("the failing path goes on to read the last error, and no clear fits after that");
        }
        if let Some(edits) = clear.branch.and_then(|branch| self.in_branch(branch, &statement)) {
            return Ok(fix(edits));
        }
        if let Some((previous, variable)) =
            clear.stored.filter(|&(previous, _)| !self.precedes_declaration(previous.end))
        {
            let success = Some(called.family.success).filter(|it| !unmapped.contains(it)).unwrap_or("0");
            let guarded = format!("if ({} != {success}) {statement}", self.source.slice(variable));
            return Ok(fix(vec![self.statement_after(previous, &guarded)]));
        }
        if !clear.is_expression || self.has_directive(clear.origin) {
            return Err("the status arrives in a way that no edit can wrap");
        }
        let choice = self.generated(Form::Clear(called.family), called, &site)?;
        let (open, close) =
            if edit::needs_parentheses(&self.source.text, clear.origin) { ("((", "))") } else { ("(", ")") };
        let edits =
            vec![insert(clear.origin.start, format!("{}{open}", choice.check.name)), insert(clear.origin.end, close)];
        Ok(Fix {
            include: choice.include,
            needs: choice.needs,
            ..Fix::new(format!("wrap it in `{}`", choice.check.name), is_safe, edits)
        })
    }

    /// Whether the function may keep the outcome of its test, as in `ok = false`, for a caller to act on.
    fn may_pass_on(&self, clear: &Clear) -> bool {
        let Some(branch) = clear.branch else { return true };
        let text = &self.source.text;
        let falls_back = clear.is_expected && failing_side(branch).is_some_and(|it| edit::stores_result(text, it));
        let mut sides = [Some(branch.then), branch.otherwise].into_iter().flatten();
        failing_side(branch).is_some_and(|failing| edit::has_goto(text, failing))
            || (!falls_back && sides.any(|side| edit::sets_flag(text, side)))
    }

    fn is_read_by_users(&self, clear: &Clear, site: &Site, only_at_once: bool) -> bool {
        let (own, is_macro) = (self.scope.file, site.around.is_macro);
        if is_macro && clear.exits_early && self.source.slice(site.around.callable).contains("return") {
            return self.users(site).laters.iter().any(|it| self.callers.is_read(Later::on_return(it.within), true));
        }
        // A helper that is given a status is spliced into its users, so no search for calls finds them.
        let helper = own.outline().holding(site.code.start).filter(|_| !is_macro && !clear.is_expression);
        let users = helper.map(|it| self.find_users(own, it).laters).unwrap_or_default();
        self.is_read_later(site, only_at_once) || users.iter().any(|&it| self.callers.is_read(it, only_at_once))
    }

    /// In C90 no statement may come before a declaration.
    fn precedes_declaration(&self, at: u32) -> bool {
        self.declarations_from(at, self.survey().around(at).callable.end).is_some()
    }

    fn declarations_from(&self, start: u32, end: u32) -> Option<Span> {
        let end = self.source.text.floor_char_boundary(end.clamp(start, start + limits::FIX_DECLARATION_BYTES) as usize)
            as u32;
        edit::leading_declarations(&self.source.text, Span { start, end }).filter(|_| self.is_c())
    }

    /// For a failing branch that reports the last error before it does anything conditional.
    fn after_last_read(&self, clear: &Clear, statement: &str) -> Option<Edit> {
        let (read, in_block) = clear.last_read?;
        let failing = failing_side(clear.branch?).filter(|failing| in_block && failing.contains(read))?;
        edit::is_straight(&self.source.text, Span { start: failing.start + 1, end: read.end })
            .then(|| self.statement_after(read, statement))
    }

    pub(super) fn in_branch(&self, branch: Branch, statement: &str) -> Option<Vec<Edit>> {
        let is_complete = |span: Span| {
            edit::is_whole_statement(&self.source.text, span)
                && !self.has_directive(Span { start: branch.keyword.start, ..span })
        };
        match failing_side(branch) {
            Some(failing) if self.source.slice(failing).starts_with('{') => {
                let declarations = self.declarations_from(failing.start + 1, failing.end);
                Some(vec![
                    self.statement_after(declarations.unwrap_or(Span { end: failing.start + 1, ..failing }), statement),
                ])
            }
            Some(failing) => is_complete(failing)
                .then(|| vec![insert(failing.start, format!("{{ {statement} ")), insert(failing.end, " }")]),
            None => {
                // After anything else, the `else` could attach to an `if` inside the branch.
                let then = self.source.slice(branch.then);
                let takes_else = then.starts_with('{')
                    || ["return", "break", "continue", "goto"]
                        .iter()
                        .any(|word| then.split([' ', ';', '(']).next() == Some(word));
                (takes_else && is_complete(branch.then)).then(|| vec![self.else_after(branch.then.end, statement)])
            }
        }
    }
}

fn failing_side(branch: Branch) -> Option<Span> {
    if branch.then_is_equal { branch.otherwise } else { Some(branch.then) }
}
