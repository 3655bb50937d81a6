//! Makes a macro store the argument that it evaluated twice. The macro may be in another file.

use std::sync::Arc;

use super::layout::Layout;
use super::{Fixer, Refusal, insert};
use crate::index::{Expansion, File};
use crate::ir::{RiskyArgument, name_key};
use crate::lang::cpp::edit::{self, Repetition};
use crate::lang::cpp::syntax::{Definition, MacroBody, UnitKind};
use crate::limits;
use crate::report::{Edit, Fix};
use crate::source::{Source, Span};

const TOO_INVOLVED: Refusal = "the macro evaluates its argument under a condition, in a loop or as a value of its own";

impl Fixer<'_> {
    pub(super) fn store_argument(&self, risky: RiskyArgument) -> Result<Fix, Refusal> {
        let position = edit::argument_position(&self.source.text, risky.statement, risky.macro_name, risky.call);
        let name = self.source.slice(risky.macro_name);
        let mut edits = Vec::new();
        self.store_in_each(name, position.ok_or(TOO_INVOLVED)?, risky.macro_name.start, 0, &mut edits)?;
        let (own, other_edits): (Vec<_>, Vec<_>) =
            edits.into_iter().partition(|(source, _)| source.path == self.source.path);
        let mut own: Vec<Edit> = own.into_iter().map(|(_, edit)| edit).collect();
        own.sort_by_key(|edit| edit.span);
        Ok(Fix { other_edits, ..Fix::new(format!("store the argument in `{name}`"), false, own) })
    }

    fn store_in_each(
        &self,
        name: &str,
        position: usize,
        at: u32,
        depth: usize,
        edits: &mut Vec<(Arc<Source>, Edit)>,
    ) -> Result<(), Refusal> {
        let (index, known) = (self.scope.index, edits.len());
        let mut definitions = self.scope.macros(name, at);
        if definitions.is_empty() {
            definitions = index.anywhere(self.scope.file, name_key(name.as_bytes()));
            definitions.retain(|(file, definition)| file.is_header() && definition.kind == UnitKind::Macro);
        }
        for (file, definition) in definitions.into_iter().filter(|_| depth < limits::FIX_EDITED_MACROS) {
            let count = MacroBody::read(file.text(), definition.span, None).parameters.map(|count| count as u32);
            let Expansion::Wrapper(wrapper) = index.macro_expansion(file, definition, count, None, 0) else { continue };
            let Some(parameter) = wrapper.parameters.get(position).filter(|it| it.evaluation.may_repeat) else {
                continue;
            };
            if self.why_foreign(file).is_some() {
                return Err("the macro is in a file that is not the project's own");
            }
            match edit::repetition(file.text(), definition, position).ok_or(TOO_INVOLVED)? {
                Repetition::Forwarded(inner, position) => {
                    self.store_in_each(inner.text(), position, at, depth + 1, edits)?
                }
                own => {
                    let in_c = parameter.family.map(|family| family.get().status_types[0].as_str());
                    let status_type = if self.is_read_as_c(file) {
                        in_c.ok_or("the type of the status is not known")?
                    } else {
                        "auto"
                    };
                    let made = self.stored(file, definition, own, status_type)?;
                    edits.extend(made.into_iter().map(|edit| (file.source.clone(), edit)));
                }
            }
        }
        if edits.len() > known { Ok(()) } else { Err(TOO_INVOLVED) }
    }

    fn stored(
        &self,
        file: &File,
        definition: &Definition,
        repetition: Repetition,
        status_type: &str,
    ) -> Result<Vec<Edit>, Refusal> {
        let Repetition::Own { first_statement, bare_body, is_open_ended, is_at_start, evaluations } = repetition else {
            return Err(TOO_INVOLVED);
        };
        if status_type != "auto" && !is_at_start {
            return Err("C90 allows no declaration where the macro first needs its argument");
        }
        if bare_body.is_some() && self.find_users(file, definition).is_in_expression {
            return Err("some use of the macro goes on after it, so its body cannot become a block");
        }
        // A macro that this one gives the value to may get a variable too, so the two names must differ.
        let mut inner = edit::names(file.text(), definition.span).into_iter().skip(1);
        let name = match inner.any(|word| !self.scope.macros(word, u32::MAX).is_empty()) {
            true => format!("{}_status_", file.source.slice(definition.name).to_lowercase().trim_matches('_')),
            false => "status_once_".to_owned(),
        };
        let declaration = format!("{status_type} {name} = ({});", file.source.slice(evaluations[0]));
        let (open, close) = if is_open_ended { ("do { ", "; } while (0)") } else { ("{ ", " }") };
        let layout = Layout { source: &file.source, is_in_macro: true };
        let mut edits =
            vec![layout.statement_before(first_statement, &format!("{}{declaration}", bare_body.map_or("", |_| open)))];
        let without_parentheses = |use_: Span| {
            let (before, after) = (&file.text()[..use_.start as usize], &file.text()[use_.end as usize..]);
            let is_doubled = before.strip_suffix('(').is_some_and(|outer| outer.trim_end().ends_with(['(', '=', ',']))
                && after.starts_with(')');
            if is_doubled { Span { start: use_.start - 1, end: use_.end + 1 } } else { use_ }
        };
        edits.extend(evaluations.into_iter().map(|span| Edit { span: without_parentheses(span), text: name.clone() }));
        edits.extend(bare_body.map(|body| insert(body.end, close)));
        Ok(edits)
    }
}
