//! cudacheck's own JSON. A field may be added within a version, but never changed or removed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::totals::Totals;
use super::{Listing, Located, Run, groups, trace};
use crate::fix::header;
use crate::settings::{Level, Origin, Priority};
use crate::source::{Source, Span};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    level: Level,
    path: &'a str,
    #[serde(flatten)]
    range: Range,
    message: &'a str,
    function: &'a str,
    priority: Priority,
    priority_reason: &'a str,
    origin: Origin,
    cause: Option<String>,
    help: &'a str,
    labels: Vec<Label<'a>>,
    trace: Vec<Step<'a>>,
    fix: Option<Fix<'a>>,
    no_fix_reason: Option<&'a str>,
}

#[derive(Serialize)]
struct Range {
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Serialize)]
struct Label<'a> {
    #[serde(flatten)]
    range: Range,
    message: &'a str,
}

#[derive(Serialize)]
struct Step<'a> {
    path: Cow<'a, str>,
    #[serde(flatten)]
    range: Range,
    message: &'a str,
}

#[derive(Serialize)]
struct Fix<'a> {
    title: &'a str,
    safe: bool,
    edits: Vec<Edit<'a>>,
    other_edits: Vec<OtherEdit<'a>>,
    /// An index into `generated_macros`.
    generated_macro: Option<usize>,
}

#[derive(Serialize)]
struct Edit<'a> {
    #[serde(flatten)]
    range: Range,
    text: &'a str,
}

#[derive(Serialize)]
struct OtherEdit<'a> {
    path: String,
    #[serde(flatten)]
    edit: Edit<'a>,
}

#[derive(Serialize)]
struct GeneratedMacro<'a> {
    name: &'a str,
    header: String,
    definition: String,
}

#[derive(Serialize)]
struct NotAnalysed<'a> {
    path: String,
    #[serde(flatten)]
    range: Range,
    reason: &'a str,
}

#[derive(Serialize)]
struct Failure<'a> {
    path: String,
    line: Option<usize>,
    message: &'a str,
}

pub fn write(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    let needed = super::findings(run.report).filter_map(|finding| finding.fix.as_ref().ok()?.needs.as_deref());
    let mut macros = Vec::new();
    let mut macro_indices = BTreeMap::new();
    for generated in needed {
        macro_indices.entry((generated.header.as_os_str(), &generated.name)).or_insert_with(|| {
            let (header, definition) = (run.shown(&generated.header), header::definition(generated));
            macros.push(GeneratedMacro { name: &generated.name, header, definition });
            macros.len() - 1
        });
    }

    write!(out, "{{\"version\":{VERSION},\"findings\":[")?;
    let listing = Listing::new(run.report, run.working_directory);
    super::write_each(out, &listing.findings(), ",", |out, located| {
        let needs = located.finding.fix.as_ref().ok().and_then(|fix| fix.needs.as_deref());
        let generated_macro = needs.map(|generated| macro_indices[&(generated.header.as_os_str(), &generated.name)]);
        out.push(b'\n');
        Ok(serde_json::to_writer(out, &finding(run, located, generated_macro))?)
    })?;
    write!(out, "\n]")?;

    let not_analysed = run.report.files.iter().flat_map(|file| {
        file.skipped.iter().map(|site| NotAnalysed {
            path: run.shown(&file.source.path),
            range: range(&file.source, site.span),
            reason: site.reason,
        })
    });
    field(out, "generated_macros", &macros)?;
    field(out, "not_analysed", &not_analysed.collect::<Vec<_>>())?;
    field(out, "skipped_files", &failures(run, &run.report.skipped_files))?;
    field(out, "failures", &failures(run, &run.report.failures))?;
    field(out, "summary", &Totals::of(run))?;
    writeln!(out, "}}")
}

fn failures<'a>(run: &Run, all: &'a [crate::report::Failure]) -> Vec<Failure<'a>> {
    all.iter().map(|it| Failure { path: run.shown(&it.path), line: it.line, message: &it.message }).collect()
}

fn field(out: &mut dyn Write, name: &str, value: &impl Serialize) -> io::Result<()> {
    write!(out, ",\n\"{name}\":")?;
    Ok(serde_json::to_writer(out, value)?)
}

fn finding<'a>(run: &Run, located: Located<'a>, generated_macro: Option<usize>) -> Finding<'a> {
    let Located { path, source, finding } = located;
    let labels = finding.labels.iter().map(|label| Label { range: range(source, label.span), message: &label.message });
    let trace = trace::steps(source, finding).map(|step| Step {
        path: if step.is_in(source) { path.into() } else { run.shown(&step.source.path).into() },
        range: range(step.source, step.span),
        message: step.message,
    });
    let fix = finding.fix.as_ref().ok().map(|fix| {
        let edits = super::all_edits(fix).into_iter();
        let edits = edits.map(|edit| Edit { range: range(source, edit.span), text: &edit.text }).collect();
        let others = fix.other_edits.iter().map(|(other, edit)| OtherEdit {
            path: run.shown(&other.path),
            edit: Edit { range: range(other, edit.span), text: &edit.text },
        });
        Fix { title: &fix.title, safe: fix.safe, edits, other_edits: others.collect(), generated_macro }
    });
    Finding {
        rule: finding.rule,
        level: finding.level,
        path,
        range: range(source, finding.span),
        message: &finding.message,
        function: &finding.function,
        priority: finding.rank.priority,
        priority_reason: &finding.rank.reason,
        origin: finding.rank.origin,
        cause: groups::cause(finding, run.repository),
        help: &finding.help,
        labels: labels.collect(),
        trace: trace.collect(),
        fix,
        no_fix_reason: finding.fix.as_ref().err().map(|reason| &**reason),
    }
}

fn range(source: &Source, span: Span) -> Range {
    let (start, end) = (source.position(span.start), source.position(span.end));
    Range { line: start.line, column: start.column, end_line: end.line, end_column: end.column }
}
