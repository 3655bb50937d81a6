//! Places new statements in the style of the lines around them.

use super::{Fixer, insert};
use crate::limits;
use crate::report::Edit;
use crate::source::{Source, Span};

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub source: &'a Source,
    pub is_in_macro: bool,
}

/// Inserts whole lines, with the file's line ends.
pub fn lines_at(source: &Source, at: u32, lines: &str) -> Edit {
    let opening = if at == 0 || source.text[..at as usize].ends_with('\n') { "" } else { "\n" };
    insert(at, format!("{opening}{lines}").replace('\n', source.newline()))
}

impl<'a> Layout<'a> {
    fn line_at(self, offset: u32) -> Span {
        self.source.line_span(self.source.line_of(offset))
    }

    pub fn indent_at(self, offset: u32) -> &'a str {
        let line = self.source.slice(self.line_at(offset));
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn starts_line(self, offset: u32) -> bool {
        self.line_at(offset).start as usize + self.indent_at(offset).len() == offset as usize
    }

    /// The start of the next line, if no code follows `offset` on its own.
    fn next_line(self, offset: u32) -> Option<u32> {
        let rest = &self.source.text[offset as usize..];
        let length = rest.find('\n')?;
        let tail = rest[..length].trim();
        let is_free = if self.is_in_macro {
            tail == "\\"
        } else {
            tail.is_empty() || (tail.starts_with("//") && !tail.ends_with('\\'))
        };
        is_free.then_some(offset + length as u32 + 1)
    }

    fn line(self, at: u32, indent: &str, statement: &str) -> Edit {
        let mut line = format!("{indent}{statement}");
        if self.is_in_macro {
            // Backslashes that are set off by more than one blank stand in a column.
            let above = self.source.slice(self.line_at(at - 1)).trim_end();
            let column = if above.ends_with("  \\") { above.len() - 2 } else { 0 };
            line = format!("{line:column$} \\");
        }
        insert(at, line + self.source.newline())
    }

    pub fn statement_before(self, next: u32, statement: &str) -> Edit {
        match self.starts_line(next) {
            true => self.line(self.line_at(next).start, self.indent_at(next), statement),
            false => insert(next, format!("{statement} ")),
        }
    }

    /// One level of indentation, as the lines above `offset` have it.
    fn step(self, offset: u32) -> &'a str {
        let own = self.indent_at(offset);
        let above = (1..self.source.line_of(offset))
            .rev()
            .take(limits::FIX_LAYOUT_LINES)
            .map(|line| self.source.line_span(line));
        let has_code =
            |line: &Span| self.source.slice(*line).trim_start().starts_with(|it: char| it.is_alphabetic() || it == '{');
        let outer = above.filter(has_code).map(|line| self.indent_at(line.start)).find(|outer| outer.len() < own.len());
        outer.and_then(|outer| own.strip_prefix(outer)).unwrap_or(if own.contains('\t') { "\t" } else { "  " })
    }
}

impl Fixer<'_> {
    pub(super) fn layout(&self, offset: u32) -> Layout<'_> {
        Layout { source: self.source, is_in_macro: self.survey().macro_at(offset).is_some() }
    }

    pub(super) fn has_directive(&self, span: Span) -> bool {
        self.source.slice(span).lines().skip(1).any(|line| line.trim_start().starts_with('#'))
            && !self.layout(span.start).is_in_macro
    }

    /// Adds `statement` after another that a block holds.
    pub(super) fn statement_after(&self, previous: Span, statement: &str) -> Edit {
        let layout = self.layout(previous.start);
        match layout.next_line(previous.end) {
            _ if self.source.slice(previous) == "{" => self.first_statement(previous.start, statement),
            Some(at) if layout.starts_line(previous.start) => {
                layout.line(at, layout.indent_at(previous.start), statement)
            }
            _ => insert(previous.end, format!(" {statement}")),
        }
    }

    /// Adds `statement` at the start of the block whose `{` is at `brace`.
    pub(super) fn first_statement(&self, brace: u32, statement: &str) -> Edit {
        let layout = self.layout(brace);
        let Some(at) = layout.next_line(brace + 1) else { return insert(brace + 1, format!(" {statement}")) };
        let (outer, next) = (layout.indent_at(brace), layout.indent_at(at));
        match next.len() > outer.len() {
            true => layout.line(at, next, statement),
            false => layout.line(at, &format!("{outer}{}", layout.step(brace)), statement),
        }
    }

    /// Puts the body of an `if` or a loop in braces, with `statement` after it.
    pub(super) fn in_braces(&self, body: Span, statement: &str) -> Vec<Edit> {
        let (layout, text) = (self.layout(body.start), &self.source.text);
        let head = text[..body.start as usize].trim_end();
        let head_line = self.source.slice(layout.line_at(head.len().saturating_sub(1) as u32)).trim();
        let is_plain_head =
            (head.ends_with(')') || head.ends_with("else")) && !head_line.starts_with('#') && !head_line.contains("//");
        match layout
            .next_line(body.end)
            .filter(|_| layout.starts_line(body.start) && is_plain_head && !layout.is_in_macro)
        {
            Some(at) => {
                let inner = layout.indent_at(body.start);
                let outer = inner.strip_suffix(layout.step(body.start)).unwrap_or(inner);
                let closing = format!("{inner}{statement}\n{outer}}}\n");
                vec![insert(head.len() as u32, " {"), lines_at(self.source, at, &closing)]
            }
            None => vec![insert(body.start, "{ "), insert(body.end, format!(" {statement} }}"))],
        }
    }

    /// Moves the lines of a call that are aligned with its first argument `shift` columns to the right.
    pub(super) fn realigned(&self, call: Span, shift: usize) -> Vec<Edit> {
        let (layout, text) = (self.layout(call.start), self.source.slice(call));
        let first_line = text.lines().next().unwrap_or_default();
        let Some(open) = first_line.find('(').filter(|_| first_line.len() < text.len() && shift > 0) else {
            return Vec::new();
        };
        let column = (call.start - layout.line_at(call.start).start) as usize + open + 1;
        let starts = text.match_indices('\n').map(|(at, _)| call.start + at as u32 + 1);
        // Blanks inside a string that goes on over lines would change it.
        let has_string = text.contains("R\"") || (text.contains('"') && text.contains("\\\n"));
        let is_aligned = |&start: &u32| {
            !has_string && layout.indent_at(start).len() >= column && !layout.indent_at(start).contains('\t')
        };
        starts.filter(is_aligned).map(|start| insert(start, " ".repeat(shift))).collect()
    }

    /// An `else` with `statement`, after a branch that ends at `end`.
    pub(super) fn else_after(&self, end: u32, statement: &str) -> Edit {
        let layout = self.layout(end - 1);
        if layout.is_in_macro || !layout.starts_line(end - 1) {
            return insert(end, format!(" else {{ {statement} }}"));
        }
        let (outer, newline) = (layout.indent_at(end - 1), self.source.newline());
        let inner = layout.indent_at(layout.line_at(end - 1).start.saturating_sub(1));
        let inner =
            if inner.len() > outer.len() { inner.to_owned() } else { format!("{outer}{}", layout.step(end - 1)) };
        insert(end, format!(" else {{{newline}{inner}{statement}{newline}{outer}}}"))
    }

    /// A block of `statements`, to stand in the place of `replaced`.
    pub(super) fn block(&self, replaced: Span, statements: &[String]) -> String {
        let layout = self.layout(replaced.start);
        if layout.is_in_macro || !layout.starts_line(replaced.start) || layout.next_line(replaced.end).is_none() {
            return format!("{{ {} }}", statements.join(" "));
        }
        let (outer, step, newline) =
            (layout.indent_at(replaced.start), layout.step(replaced.start), self.source.newline());
        let lines: String = statements.iter().map(|statement| format!("{outer}{step}{statement}{newline}")).collect();
        format!("{{{newline}{lines}{outer}}}")
    }
}

/// The edits that keep a macro's backslashes in their column, where `edits` make its lines longer or shorter.
pub fn keep_backslashes(source: &Source, edits: &[(Span, &str)]) -> Vec<(Span, String)> {
    let line_of = |(span, _): &(Span, &str)| source.line_of(span.start);
    let is_inline = |edit: &&(Span, &str)| !edit.1.contains('\n') && !source.slice(edit.0).contains('\n');
    let pad = |same_line: &[(Span, &str)]| {
        let line = source.line_span(line_of(&same_line[0]));
        let code = source.slice(line).trim_end().strip_suffix('\\').filter(|code| code.ends_with("  "))?;
        let blanks =
            Span::new(line.start as usize + code.trim_end_matches(' ').len(), line.start as usize + code.len());
        let growth: isize = same_line
            .iter()
            .filter(is_inline)
            .map(|(span, text)| text.len() as isize - span.range().len() as isize)
            .sum();
        let is_clear = same_line.iter().all(|(span, _)| span.end <= blanks.start);
        (growth != 0 && is_clear)
            .then(|| (blanks, " ".repeat(blanks.range().len().saturating_add_signed(-growth).max(1))))
    };
    edits.chunk_by(|left, right| line_of(left) == line_of(right)).filter_map(pad).collect()
}
