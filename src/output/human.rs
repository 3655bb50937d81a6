//! Findings with their source, drawn by miette. It gets only an excerpt, as it is slow on large files and fails on long lines.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, Severity,
    SourceCode, SourceSpan, SpanContents,
};

use super::excerpt::{self, Block, Excerpt};
use super::groups::{self, Group};
use super::text::inert;
use super::{Listing, Located, Run, folded};
use crate::report::{Finding, Label, RootCause, Step};
use crate::settings::{Level, Priority};

/// A report with no more entries shows each in full. A longer one folds, and ends with what to look at first.
const MOST_IN_SHORT_REPORT: usize = 10;
const MOST_PLACES: usize = 3;

pub fn write(out: &mut dyn Write, run: &Run, color: bool) -> io::Result<()> {
    let theme = if color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).without_primary_span_start();
    let [style, heading] =
        [AnsiColor::Green.on_default(), Style::new().bold()].map(|style| if color { style } else { Style::new() });
    let listing = Listing::new(run.report, run.working_directory);
    let groups = groups::ranked(&listing.findings());
    let entries_in = |group: &Group| if group.shared_cause().is_some() { 1 } else { group.findings.len() };
    let is_long = groups.iter().map(entries_in).sum::<usize>() > MOST_IN_SHORT_REPORT;
    let is_shown = |group: &Group| !(is_long && run.folds_low && group.priority() == Priority::Low);
    let (shown, low) = groups.split_at(groups.partition_point(is_shown));
    let mut entries = Vec::new();
    for group in shown {
        match group.findings.len() > 1 && (is_long || group.shared_cause().is_some()) {
            true => entries.push((group.first(), Some(group))),
            false => entries.extend(group.findings.iter().map(|&located| (located, None))),
        }
    }
    super::write_each(out, &entries, "", |out, (located, group)| {
        let mut drawing = String::with_capacity(1024);
        let rendered = match group.and_then(|group| Some((group, group.shared_root()?))) {
            Some((group, root)) => {
                let (path, finding) = (&run.shown(&root.source.path), &at_definition(group, root));
                handler.render_report(&mut drawing, &Drawn::new(run, Located { path, source: &root.source, finding }))
            }
            None => handler.render_report(&mut drawing, &Drawn::new(run, located)),
        };
        rendered.map_err(io::Error::other)?;
        out.extend(drawing.as_bytes());
        group.map(|group| write_others(out, group)).transpose()?;
        let rank = &located.finding.rank;
        writeln!(out, "  {} priority: {}", rank.priority.name(), inert(&rank.reason))?;
        write_fix(out, located, style)?;
        writeln!(out)
    })?;
    if !low.is_empty() {
        folded::write(out, low, heading)?;
    }
    if is_long {
        groups::write_first(out, run, &groups, heading)?;
        writeln!(out)?;
    }
    Ok(())
}

/// A shared cause as one finding, which shows the first of its findings as an example.
fn at_definition(group: &Group, root: &RootCause) -> Finding {
    let Located { source, finding, .. } = group.first();
    let mut labels =
        vec![Label { span: root.name, message: format!("the cause of {} findings", group.findings.len()).into() }];
    let example = finding.trace.iter().find(|step| step.span == finding.span && step.source.path == source.path);
    let example = example.map(|step| Step { message: finding.message.clone().into(), ..step.clone() });
    let in_same_file = example.iter().filter(|step| step.source.path == root.source.path);
    labels.extend(in_same_file.map(|step| Label { span: step.span, message: step.message.clone() }));
    let message = group.shared_cause().unwrap_or_default();
    Finding { span: root.name, message, labels, trace: example.into_iter().collect(), ..finding.clone() }
}

/// The findings of `group` that were not drawn.
fn write_others(out: &mut Vec<u8>, group: &Group) -> io::Result<()> {
    let others = &group.findings[usize::from(group.shared_root().is_none())..];
    if group.shared_cause().is_none() {
        return others.iter().try_for_each(|it| writeln!(out, "  also {}: {}", it.place(), inert(&it.finding.message)));
    }
    let places: Vec<String> = others.iter().take(MOST_PLACES).map(Located::place).collect();
    write!(out, "  {}: {}", if group.shared_root().is_some() { "at" } else { "also at" }, places.join(", "))?;
    match others.len() - places.len() {
        0 => writeln!(out),
        more => writeln!(out, " and {more} more, which --format concise lists"),
    }
}

fn write_fix(out: &mut Vec<u8>, Located { source, finding, .. }: Located, style: Style) -> io::Result<()> {
    let fix = match &finding.fix {
        Ok(fix) => fix,
        Err(reason) => return writeln!(out, "  no fix: {}", inert(reason)),
    };
    let flags = super::flags_for(fix);
    writeln!(out, "  {style}fix:{style:#} {} ({flags})", inert(&fix.title))?;
    excerpt::preview(source, fix).iter().try_for_each(|line| writeln!(out, "     {style}+ {line}{style:#}"))
}

#[derive(Debug)]
struct Drawn<'a> {
    finding: &'a Finding,
    excerpt: Excerpt<'a>,
    /// `path:line:column` for each block. miette would count the column in bytes.
    titles: Vec<String>,
}

impl<'a> Drawn<'a> {
    fn new(run: &Run, Located { path, source, finding }: Located<'a>) -> Self {
        let excerpt = Excerpt::of(source, finding);
        let title = |block: &Block| {
            let path = if std::ptr::eq(block.source, source) { path } else { &run.shown(&block.source.path) };
            let place = block.source.position(block.focus);
            format!("{}:{}:{}", inert(path), place.line, place.column)
        };
        let titles = excerpt.blocks.iter().map(title).collect();
        Self { finding, excerpt, titles }
    }
}

impl Display for Drawn<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}[{}]: {}", self.finding.level.name(), self.finding.rule, inert(&self.finding.message))
    }
}

impl std::error::Error for Drawn<'_> {}

impl Diagnostic for Drawn<'_> {
    fn severity(&self) -> Option<Severity> {
        Some(match self.finding.level {
            Level::Note => Severity::Advice,
            Level::Warning => Severity::Warning,
            Level::Error => Severity::Error,
        })
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(inert(&self.finding.help)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpt.marks.iter().map(|mark| {
            let message = (!mark.message.is_empty()).then(|| inert(mark.message).into_owned());
            LabeledSpan::new_with_span(message, mark.bytes.clone())
        })))
    }
}

impl SourceCode for Drawn<'_> {
    /// Gives the whole block that holds `span`, whatever context is asked for. It refuses a span that leaves its block:
    /// miette joins blocks by their line numbers, even those of different files.
    fn read_span(&self, span: &SourceSpan, _: usize, _: usize) -> Result<Box<dyn SpanContents<'_> + '_>, MietteError> {
        let holds_span =
            |block: &Block| block.bytes.start <= span.offset() && span.offset() + span.len() < block.bytes.end;
        let mut blocks = self.excerpt.blocks.iter().zip(&self.titles);
        let (block, title) = blocks.find(|(block, _)| holds_span(block)).ok_or(MietteError::OutOfBounds)?;
        let text = self.excerpt.text[block.bytes.clone()].as_bytes();
        let (first_line, line_count) = (block.lines.start() - 1, block.lines.clone().count());
        Ok(Box::new(MietteSpanContents::new_named(
            title.clone(),
            text,
            block.bytes.clone().into(),
            first_line,
            0,
            line_count,
        )))
    }
}
