//! Clears the last error on every failing path and on no other, in the plainest way that fits the code.

use super::header::Form;
use super::{Fixer, Refusal, insert};
use crate::ir::Branch;
use crate::lang::cpp::edit;
use crate::report::{Edit, Fix};
use crate::rules::Clear;
use crate::source::Span;

impl Fixer<'_> {
    pub(super) fn clear(&self, clear: &Clear) -> Result<Fix, Refusal> {
        let getter = &clear.family.get().last_error.ok_or("this family records no last error")?.get;
        self.require_runtime(
            clear.family,
            clear.expression.or(clear.stored.map(|(after, _)| after)).unwrap_or_default(),
        )?;
        let statement = format!("(void){getter}();");
        let fix =
            |edits, safe| Fix { title: format!("add `{statement}` where it fails").into(), safe, edits, needs: None };
        if let Some(edit) = self.after_last_read(clear, &statement) {
            return Ok(fix(vec![edit], true));
        }
        // A clear that comes first leaves nothing for a later read to report.
        let safe = clear.last_read.is_none();
        if let Some(edits) = clear.branch.and_then(|branch| self.in_branch(branch, &statement)) {
            return Ok(fix(edits, safe));
        }
        if let Some((previous, variable)) = clear.stored {
            let guarded = format!("if ({} != {}) {statement}", self.source.slice(variable), clear.family.success);
            return Ok(fix(vec![self.statement_after(previous, &guarded)], safe));
        }
        let expression = clear.expression.ok_or("the status arrives in a way that no edit can wrap")?;
        Ok(Fix { safe, ..self.surround(expression, self.generated(Form::Clear(clear.family), Some(getter))?)? })
    }

    /// For a failing branch that reports the last error before it does anything conditional.
    fn after_last_read(&self, clear: &Clear, statement: &str) -> Option<Edit> {
        let (read, in_block) = clear.last_read?;
        let failing = failing_side(clear.branch?).filter(|failing| in_block && failing.contains(read))?;
        edit::is_straight(&self.source.text, Span { start: failing.start + 1, end: read.end })
            .then(|| self.statement_after(read, statement))
    }

    fn in_branch(&self, branch: Branch, statement: &str) -> Option<Vec<Edit>> {
        let is_complete = |span: Span| {
            edit::is_whole_statement(&self.source.text, span)
                && !self.has_directive(Span { start: branch.keyword.start, ..span })
        };
        match failing_side(branch) {
            Some(failing) if self.source.slice(failing).starts_with('{') => {
                Some(vec![self.first_statement(failing.start, statement)])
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
                (takes_else && is_complete(branch.then))
                    .then(|| vec![insert(branch.then.end, format!(" else {{ {statement} }}"))])
            }
        }
    }
}

fn failing_side(branch: Branch) -> Option<Span> {
    if branch.then_is_equal { branch.otherwise } else { Some(branch.then) }
}
