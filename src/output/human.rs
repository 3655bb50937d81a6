//! Findings with their source, drawn by miette. It gets only an excerpt, as it is slow on large files and fails on long lines.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, Severity,
    SourceCode, SourceSpan, SpanContents,
};

use super::excerpt::{self, Block, Excerpt};
use super::text::inert;
use super::{Located, Run};
use crate::report::Finding;
use crate::settings::Level;

pub fn write(out: &mut dyn Write, run: &Run, color: bool) -> io::Result<()> {
    let theme = if color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).without_primary_span_start();
    let style = if color { AnsiColor::Green.on_default() } else { Style::new() };
    super::write_each(out, run, run.working_directory, "", |out, located| {
        let mut drawing = String::with_capacity(1024);
        handler.render_report(&mut drawing, &Drawn::new(run, located)).map_err(io::Error::other)?;
        out.extend(drawing.as_bytes());
        write_fix(out, located, style)?;
        writeln!(out)
    })
}

fn write_fix(out: &mut Vec<u8>, Located { source, finding, .. }: Located, style: Style) -> io::Result<()> {
    let fix = match &finding.fix {
        Ok(fix) => fix,
        Err(reason) => return writeln!(out, "  no fix: {}", inert(reason)),
    };
    let flags = if fix.safe { "--fix" } else { "--fix --unsafe-fixes" };
    writeln!(out, "  {style}fix:{style:#} {} ({flags})", inert(&fix.title))?;
    let mut lines = excerpt::preview(source, &fix.edits);
    for edits in fix.other_edits.chunk_by(|left, right| left.0.path == right.0.path) {
        lines.extend(excerpt::preview(&edits[0].0, &edits.iter().map(|(_, edit)| edit.clone()).collect::<Vec<_>>()));
    }
    lines.iter().try_for_each(|line| writeln!(out, "     {style}+ {line}{style:#}"))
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
