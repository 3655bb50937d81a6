//! Cuts the few, short, printable lines that show a finding out of files of any size.

use std::ops::{Range, RangeInclusive};

use super::text::inert;
use super::trace::{self, Step};
use crate::report::{Edit, Finding, Fix};
use crate::source::{Source, Span};

/// A longer line is cut to this many bytes around its label.
const LINE_BYTES: usize = 160;
const BYTES_BEFORE_LABEL: usize = 60;
/// Labels with at most this many lines between them share a block.
const GAP_LINES: usize = 2;
const MOST_LABELS: usize = 16;
const MOST_PREVIEW_LINES: usize = 8;
const CUT: &str = "…";

#[derive(Debug, Default)]
pub struct Excerpt<'a> {
    /// The lines of all blocks, each ending in a newline.
    pub text: String,
    /// The finding's own, the rest of its file from top to bottom, then one for each step in another file.
    pub blocks: Vec<Block<'a>>,
    pub marks: Vec<Mark<'a>>,
}

/// Consecutive lines.
#[derive(Debug)]
pub struct Block<'a> {
    pub source: &'a Source,
    pub lines: RangeInclusive<usize>,
    /// In [`Excerpt::text`].
    pub bytes: Range<usize>,
    /// The offset in the source that the block is about.
    pub focus: u32,
}

/// A label, cut to its first line.
#[derive(Debug)]
pub struct Mark<'a> {
    /// In [`Excerpt::text`].
    pub bytes: Range<usize>,
    pub message: &'a str,
}

impl<'a> Excerpt<'a> {
    pub fn of(source: &'a Source, finding: &'a Finding) -> Self {
        let mut excerpt = Self::default();
        excerpt.push_labels(source, finding);
        let elsewhere = trace::steps(source, finding).filter(|step| !step.is_in(source));
        elsewhere.take(MOST_LABELS).for_each(|step| excerpt.push_step(step));
        excerpt
    }

    fn push_labels(&mut self, source: &'a Source, finding: &'a Finding) {
        let own = finding.labels.iter().position(|label| label.span == finding.span);
        let others = finding.labels.iter().enumerate().filter(|&(index, _)| Some(index) != own).take(MOST_LABELS);
        let mut labels = vec![(finding.span, own.map_or("", |index| &finding.labels[index].message))];
        labels.extend(others.map(|(_, label)| (label.span, &*label.message)));
        labels.sort_by_key(|(span, _)| span.start);

        let line_of = |(span, _): &(Span, &str)| source.line_of(span.start);
        let focus_of = |labels: &[(Span, &str)]| {
            labels.iter().find(|(span, _)| *span == finding.span).or(labels.first()).map(|(span, _)| span.start)
        };
        let mut groups: Vec<_> =
            labels.chunk_by(|upper, lower| line_of(lower) - line_of(upper) <= GAP_LINES + 1).collect();
        // Readers and terminals take the first place shown for the finding's.
        groups.sort_by_key(|near| near.iter().all(|(span, _)| *span != finding.span));
        for mut near in groups {
            let lines = line_of(&near[0])..=line_of(&near[near.len() - 1]);
            let (start, focus) = (self.text.len(), focus_of(near).unwrap_or_default());
            for line in lines.clone() {
                let on_line;
                (on_line, near) = near.split_at(near.partition_point(|label| line_of(label) == line));
                self.push_line(source, source.line_span(line).range(), focus_of(on_line), on_line);
            }
            self.blocks.push(Block { source, lines, bytes: start..self.text.len(), focus });
        }
    }

    fn push_step(&mut self, Step { source, span, message }: Step<'a>) {
        let (start, line) = (self.text.len(), source.line_of(span.start));
        self.push_line(source, source.line_span(line).range(), Some(span.start), &[(span, message)]);
        self.blocks.push(Block { source, lines: line..=line, bytes: start..self.text.len(), focus: span.start });
    }

    fn push_line(&mut self, source: &Source, line: Range<usize>, focus: Option<u32>, labels: &[(Span, &'a str)]) {
        let shown = window(&source.text, line.clone(), focus.map_or(line.start, |offset| offset as usize));
        if shown.start > line.start {
            self.text += CUT;
        }
        let start = self.text.len();
        let printed = inert(&source.text[shown.clone()]);
        let place = |offset: u32| {
            let before = &source.text[shown.start..(offset as usize).clamp(shown.start, shown.end)];
            start + if printed.len() == shown.len() { before.len() } else { inert(before).len() }
        };
        self.marks
            .extend(labels.iter().map(|&(span, message)| Mark { bytes: place(span.start)..place(span.end), message }));
        self.text += &printed;
        if shown.end < line.end {
            self.text += CUT;
        }
        self.text.push('\n');
    }
}

/// The first line of `span`: what is before it, in it, and after it.
pub fn split_line(source: &Source, span: Span) -> [String; 3] {
    let line = source.line_span(source.line_of(span.start)).range();
    let shown = window(&source.text, line.clone(), span.start as usize);
    let [start, end] = [span.start, span.end].map(|offset| (offset as usize).clamp(shown.start, shown.end));
    let [before, marked, after] = [shown.start..start, start..end, end..shown.end].map(|it| inert(&source.text[it]));
    let cut = |is_cut: bool| if is_cut { CUT } else { "" };
    [
        format!("{}{before}", cut(shown.start > line.start)),
        marked.into(),
        format!("{after}{}", cut(shown.end < line.end)),
    ]
}

/// The lines that `fix` changes or adds, in any file, as they would read afterwards.
pub fn preview(source: &Source, fix: &Fix) -> Vec<String> {
    let mut lines = edited_lines(source, &fix.edits);
    for edits in fix.other_edits.chunk_by(|left, right| left.0.path == right.0.path) {
        lines.extend(edited_lines(&edits[0].0, &edits.iter().map(|(_, edit)| edit.clone()).collect::<Vec<_>>()));
    }
    lines
}

fn edited_lines(source: &Source, edits: &[Edit]) -> Vec<String> {
    let mut lines = Vec::new();
    for group in edits.chunk_by(|left, right| source.line_of(left.span.end) == source.line_of(right.span.start)) {
        let (start, end) = (group[0].span.start, group[group.len() - 1].span.end);
        let line_start = source.line_span(source.line_of(start)).start as usize;
        let line_end = source.line_span(source.line_of(end)).end.max(end) as usize;
        let mut copied = window(&source.text, line_start..line_end, start as usize).start;
        let mut text = String::from(if copied > line_start { CUT } else { "" });
        for edit in group {
            text += head(&source.text[copied..edit.span.start as usize], 2 * LINE_BYTES);
            text += &edit.text;
            copied = edit.span.end as usize;
        }
        text += head(&source.text[copied..line_end], 2 * LINE_BYTES);
        let original = &source.text[line_start..line_end];
        lines.extend(text.lines().filter(|&line| line != original).take(MOST_PREVIEW_LINES + 1).map(|line| {
            let shown = head(line, LINE_BYTES);
            inert(shown).replace('\t', "    ") + if shown.len() < line.len() { CUT } else { "" }
        }));
        if lines.len() > MOST_PREVIEW_LINES {
            lines.splice(MOST_PREVIEW_LINES.., [CUT.to_owned()]);
            break;
        }
    }
    lines
}

fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn window(text: &str, line: Range<usize>, focus: usize) -> Range<usize> {
    if line.len() <= LINE_BYTES {
        return line;
    }
    let start = text.ceil_char_boundary(focus.min(line.end).saturating_sub(BYTES_BEFORE_LABEL).max(line.start));
    start..text.floor_char_boundary(line.end.min(start + LINE_BYTES))
}
