//! Places new statements in the style of the lines around them.

use super::{Fixer, insert};
use crate::report::Edit;
use crate::source::Span;

impl Fixer<'_> {
    pub(super) fn has_directive(&self, span: Span) -> bool {
        self.source.slice(span).lines().skip(1).any(|line| line.trim_start().starts_with('#'))
            && !self.is_in_macro(span.start)
    }

    pub(super) fn is_in_macro(&self, offset: u32) -> bool {
        let directives = &self.parsed.conditionals.directives;
        let before = directives.partition_point(|(line, _)| line.span.start <= offset);
        before > 0 && offset <= directives[before - 1].0.span.end
    }

    fn indent_at(&self, offset: u32) -> &str {
        let line = self.source.slice(self.source.line_span(self.source.line_of(offset)));
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// The start of the next line, if no code follows `offset` on its own.
    fn next_line(&self, offset: u32) -> Option<u32> {
        let rest = &self.source.text[offset as usize..];
        let length = rest.find('\n')?;
        let tail = rest[..length].trim();
        let is_free = if self.is_in_macro(offset) {
            tail == "\\"
        } else {
            tail.is_empty() || (tail.starts_with("//") && !tail.ends_with('\\'))
        };
        is_free.then_some(offset + length as u32 + 1)
    }

    fn line(&self, at: u32, indent: &str, statement: &str) -> Edit {
        let mut line = format!("{indent}{statement}");
        if self.is_in_macro(at - 1) {
            // Backslashes that are set off by more than one blank stand in a column.
            let above = self.source.slice(self.source.line_span(self.source.line_of(at - 1))).trim_end();
            let column = if above.ends_with("  \\") { above.len() - 2 } else { 0 };
            line = format!("{line:column$} \\");
        }
        insert(at, line + self.source.newline())
    }

    /// Adds `statement` after another that a block holds.
    pub(super) fn statement_after(&self, previous: Span, statement: &str) -> Edit {
        if self.source.slice(previous) == "{" {
            return self.first_statement(previous.start, statement);
        }
        match self.next_line(previous.end) {
            Some(at) => self.line(at, self.indent_at(previous.start), statement),
            None => insert(previous.end, format!(" {statement}")),
        }
    }

    /// Adds `statement` at the start of the block whose `{` is at `brace`.
    pub(super) fn first_statement(&self, brace: u32, statement: &str) -> Edit {
        let Some(at) = self.next_line(brace + 1) else { return insert(brace + 1, format!(" {statement}")) };
        let (outer, next) = (self.indent_at(brace), self.indent_at(at));
        match next.len() > outer.len() {
            true => self.line(at, next, statement),
            false => self.line(at, &format!("{outer}{}", if outer.contains('\t') { "\t" } else { "  " }), statement),
        }
    }
}
