//! The fixes that change what is written: a name, a code, a comparison, or a call inside an assertion.

use memchr::memmem::Finder;

use super::{Fixer, Refusal, insert, replace};
use crate::api::FamilyId;
use crate::ir::{Branch, Name};
use crate::lang::cpp::edit;
use crate::lang::cpp::syntax::Kind;
use crate::report::{Edit, Fix};
use crate::rules::Rewrite;
use crate::source::Span;

const UNREAD: Refusal = "the code is not written out here, so the change belongs in the macro that holds it";

impl Fixer<'_> {
    pub(super) fn rewrite(&self, rewrite: &Rewrite) -> Result<Fix, Refusal> {
        let (title, edits) = match *rewrite {
            Rewrite::Name { within, from, to, family } => {
                self.require_mapped(family, to)?;
                let arguments = self.source.text[within.end as usize..].split(';').next().unwrap_or_default();
                if from.is_none() && arguments.contains("void") {
                    return Err("the argument is cast to suit the wrong function");
                }
                let name = edit::with_tokens(&self.source.text, within, |code| {
                    let mut found = code.all().indices().filter(|&at| from.is_none_or(|from| code.text(at) == from));
                    found.next().filter(|_| found.next().is_none()).map(|at| code.tokens[at].span)
                });
                (format!("use `{to}`"), vec![replace(name.ok_or(UNREAD)?, to)])
            }
            Rewrite::DropComparison { comparison, status } => {
                let around = [Span { end: status.start, ..comparison }, Span { start: status.end, ..comparison }];
                let parts = around.into_iter().filter(|part| part.start < part.end);
                ("give the check the status itself".into(), parts.map(|part| replace(part, "")).collect())
            }
            Rewrite::Invert { test, call, branch, family } => {
                ("turn the test round".into(), self.invert(test, call, branch, family)?)
            }
            Rewrite::MoveOutOfAssertion { statement, call, family } => {
                ("make the call before the assertion".into(), self.move_out(statement, call, family)?)
            }
            Rewrite::StoreArgument(risky) => return self.store_argument(risky),
            Rewrite::PassStream { site, slot, stream } => return self.pass_stream(site, slot, stream),
            Rewrite::AddGuard { function, opening, guard } => return self.add_guard(function, opening, guard),
            Rewrite::Argument { site, position, edit } => return self.edit_argument(site, position, edit),
            Rewrite::SwapGridAndBlock(site) => return self.swap_grid_and_block(site),
        };
        Ok(Fix::new(title, false, edits))
    }

    fn invert(&self, test: Span, call: Span, branch: Option<Branch>, family: FamilyId) -> Result<Vec<Edit>, Refusal> {
        let (text, success) = (&self.source.text, family.status.get().success);
        self.require_mapped(family, success)?;
        let operator = edit::with_tokens(text, test, |code| {
            let found = code.outermost(code.all()).find(|&at| matches!(code.kind(at), Kind::Equal | Kind::NotEqual));
            found.map(|at| replace(code.tokens[at].span, if code.kind(at) == Kind::Equal { "!=" } else { "==" }))
        });
        let is_operand = test == call || edit::with_tokens(text, test, |code| code.tokens.len() == 1);
        let mut edits = match operator {
            Some(operator) => vec![operator],
            None if !is_operand => return Err("the test is too involved to turn round"),
            None if text[..test.start as usize].ends_with('!') && !text[..test.start as usize - 1].ends_with('!') => {
                vec![
                    replace(Span { start: test.start - 1, end: test.start }, ""),
                    insert(test.end, format!(" != {success}")),
                ]
            }
            None => vec![insert(test.end, format!(" == {success}"))],
        };
        // The side that now takes the failure must clear it.
        let failing = branch
            .map(|branch| Branch { then_is_equal: !branch.then_is_equal, ..branch })
            .filter(|it| !it.then_is_equal);
        let getter = family.status.get().last_error.filter(|_| self.unmapped(family, None).is_ok());
        if let Some((branch, getter)) =
            failing.zip(getter).filter(|(branch, _)| !self.source.slice(branch.then).contains("LastError"))
        {
            edits.extend(self.in_branch(branch, &format!("(void){}();", getter.get)).unwrap_or_default());
        }
        Ok(edits)
    }

    fn move_out(&self, statement: Span, call: Span, family: Option<FamilyId>) -> Result<Vec<Edit>, Refusal> {
        let text = &self.source.text;
        if !edit::evaluates_first(text, statement, call) || self.has_directive(statement) {
            return Err("the assertion makes the call only on some paths, or after other work");
        }
        let mut directives = self.parsed.conditionals.directives.iter().map(|(line, _)| self.source.slice(line.span));
        if directives.any(|line| line.contains("NDEBUG")) {
            return Err("a release build of this file may not declare what the call needs");
        }
        let is_unused = |name: &&str| {
            self.scope.file.uses(&Finder::new(name)).is_empty()
                && self
                    .scope
                    .field_names(Name::of(self.survey().around(call.start).scope))
                    .iter()
                    .all(|field| field.text() != *name)
        };
        let is_in_macro = self.survey().macro_at(call.start).is_some();
        let name = ["status", "call_status", "asserted_status_"]
            .into_iter()
            .skip(if is_in_macro { 2 } else { 0 })
            .find(|name| is_unused(name) || name.ends_with('_'));
        let name = name.ok_or("the names for the status are taken")?;
        let declared = family
            .map(|family| (family, &family.status.get().status_types[0]))
            .filter(|(family, it)| self.require_mapped(*family, it).is_ok());
        let status_type = declared
            .map(|(_, it)| it.as_str())
            .or((!self.is_c()).then_some("auto"))
            .ok_or("the type of the status is not known")?;
        let (before, after) = (
            self.source.slice(Span { end: call.start, ..statement }),
            self.source.slice(Span { start: call.end, ..statement }),
        );
        // The cast spares a release build the warning of an unused variable.
        let lines = [
            format!("const {status_type} {name} = {};", self.source.slice(call)),
            format!("{before}{name}{after}"),
            format!("(void){name};"),
        ];
        Ok(vec![replace(statement, self.block(statement, &lines))])
    }
}
